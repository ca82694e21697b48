//! Reading and writing.
//!
//! Private variables are followed byte by byte. A buffer that the kernel never writes, and constant
//! memory, hold unknown but steady numbers. All other memory may be written by other work-items at
//! any time, so what is read from it is erratic.

use std::ops::Range;

use clbake_frontend::{AddressSpace, Scalar};
use clbake_interface::proof::Risk;
use clbake_lean::{Collect, PushAll};

use super::{
    Analysis, Analyzed,
    demand::Remedy,
    guards::Object,
    interval::Interval,
    limit::Ends,
    place::{Place, Step},
    state::State,
    sum::Sum,
    value::{Cells, Kind, Pointer, Value},
};
use crate::{
    typed::{ExprId, InitializerItem, VariableId},
    types::{Class, Ty, TypeKind},
};

/// Identifies a read of a buffer: the buffer, the offset and the type of what is read, and the
/// offset and size of the pointee that holds it.
pub(super) type ReadKey = (Object, Sum, Scalar, i128, u64);

/// A read or a write of a private variable.
pub(super) struct Touch {
    object: Object,
    bytes: Range<u64>,
    is_write: bool,
}

impl Analysis<'_> {
    /// Reads `place`, which is the expression `at`. `is_sure` is what [`Self::reach`] said of it.
    pub(super) fn read(
        &mut self,
        state: &State,
        place: &Place,
        at: ExprId,
        is_sure: bool,
    ) -> Analyzed<Value> {
        let ty = self.program.expressions[at].ty;
        let Some(lanes) = &place.lanes else {
            return self.read_whole(state, place, at, ty, is_sure);
        };
        let Class::Vector(scalar, _) = self.program.types.class(ty) else {
            return Err(self.refuse_unknown(at));
        };
        let mut values = Vec::new();
        for &lane in lanes {
            let part = Place {
                pointer: place.pointer.moved(Some(&Sum::constant(lane.into()))),
                is_uniform: place.is_uniform,
                lanes: None,
                steps: Vec::new(),
            };
            values.push(self.read_whole(state, &part, at, Ty::scalar(scalar), is_sure)?);
        }
        Ok(self.vector(values, scalar))
    }

    fn read_whole(
        &mut self,
        state: &State,
        place: &Place,
        at: ExprId,
        ty: Ty,
        is_sure: bool,
    ) -> Analyzed<Value> {
        let (objects, size) = (&place.pointer.objects, self.size(ty, at)?);
        let offset = place.pointer.offset.as_ref();
        if let (&[object], Some(start)) = (&objects[..], offset.and_then(Sum::as_constant))
            && is_sure
            && self.is_private(object)
        {
            let value = self.read_private(state, object, start as u64, size, at, ty)?;
            return Ok(value.uniform_if(place.is_uniform));
        }
        self.note_read(state, &place.pointer, size, at)?;
        let value = match (&objects[..], offset) {
            (&[Object::Variable(_, id)], Some(_))
                if self.space_of(objects[0]) == AddressSpace::Constant =>
            {
                self.read_constant(id, ty, place.steps.is_empty())?
            }
            (&[object], Some(offset)) if self.unchanging(object).is_some() => {
                self.read_buffer(place, object, offset, ty)
            }
            _ => self.opaque(false),
        };
        Ok(value.uniform_if(place.is_uniform))
    }

    /// Notes a read of `size` bytes whose value is not followed.
    pub(super) fn note_read(
        &mut self,
        state: &State,
        pointer: &Pointer,
        size: u64,
        at: ExprId,
    ) -> Analyzed {
        for &object in &pointer.objects {
            match (object, self.space_of(object)) {
                (_, AddressSpace::Private) => {
                    let offsets = pointer.offset.as_ref().map_or(Interval::ALL, |offset| {
                        state.facts.ends(&mut self.atoms, offset).interval()
                    });
                    let room = self.size_of(object).constant;
                    let start = offsets.low.clamp(0, room);
                    let end = offsets.high.saturating_add(size.into()).clamp(0, room);
                    let cells = self.cells(state, object, at)?;
                    self.touch(object, start as u64..end as u64, false);
                    if !cells.covers(start as u64, end as u64) {
                        self.demand_value(state, object, at);
                    }
                }
                (Object::Variable(_, id), AddressSpace::Local) => self.local_reads.push((id, at)),
                _ => {}
            }
        }
        Ok(())
    }

    fn cells(&self, state: &State, object: Object, at: ExprId) -> Analyzed<Cells> {
        let cells = state
            .position(object)
            .map(|index| state.variables[index].1.clone());
        cells.ok_or_else(|| self.refuse(at, "may use a variable outside its lifetime"))
    }

    /// A compiler may take a path on which a variable is used without a value for one that never
    /// runs, and drop the tests that lead there.
    fn demand_value(&mut self, state: &State, object: Object, at: ExprId) {
        let site = self.site(at, Remedy::Clear(object));
        self.unproved(&state.facts, &site, &|this| {
            Risk::Other(format!(
                "may read `{}` before it is set",
                this.name_of(object)
            ))
        });
    }

    fn read_private(
        &mut self,
        state: &State,
        object: Object,
        start: u64,
        size: u64,
        at: ExprId,
        ty: Ty,
    ) -> Analyzed<Value> {
        let (cells, class) = (self.cells(state, object, at)?, self.program.types.class(ty));
        self.touch(object, start..start + size, false);
        let is_record = matches!(self.program.types.kind(ty), TypeKind::Record(_));
        let used = match class {
            Class::Vector(scalar, width) => scalar.size() * u64::from(width),
            _ => size,
        };
        if !is_record && !cells.covers(start, start + used) {
            self.demand_value(state, object, at);
            return Ok(self.opaque(false));
        }
        let Object::Variable(_, id) = object else {
            return Ok(self.opaque(false));
        };
        let mut part = cells.part(start, start + size);
        if self.lessons.untracked.contains(&id) {
            part.forget();
        } else if part
            .0
            .iter()
            .any(|cell| !matches!(cell.value.kind, Kind::Opaque(_)))
        {
            self.relied_on[id.0 as usize] = true;
        }
        if is_record {
            return Ok(Value::uniform(Kind::Parts(part)));
        }
        Ok(self.value_in(&part, ty, size))
    }

    /// The value of type `ty` and of `size` bytes that `cells` hold. It is no struct.
    pub(super) fn value_in(&mut self, cells: &Cells, ty: Ty, size: u64) -> Value {
        let is_uniform = cells.0.iter().all(|cell| cell.value.is_uniform);
        let whole = cells.exactly(0, size);
        let kind = whole.map(|value| &value.kind);
        let kind = match (kind, self.program.types.kind(ty), self.integer_type(ty)) {
            (Some(Kind::Integer(sum, _)), _, Some(scalar)) => Kind::Integer(sum.clone(), scalar),
            (Some(kind @ Kind::Pointer(_)), TypeKind::Pointer(_), _)
            | (Some(kind @ Kind::Image(_)), TypeKind::Image(_), _)
            | (Some(kind @ Kind::Sampler(_)), TypeKind::Sampler, _) => kind.clone(),
            (None, TypeKind::Vector(..), _) => Kind::Parts(cells.clone()),
            _ => return self.opaque(is_uniform),
        };
        Value {
            fits: whole.is_some_and(|whole| whole.fits && whole.kind == kind),
            ..Value::new(kind, is_uniform)
        }
    }

    fn read_buffer(&mut self, place: &Place, object: Object, offset: &Sum, ty: Ty) -> Value {
        let sources = self.unchanging(object).unwrap_or_default();
        self.uniform_sources |= if place.is_uniform { sources } else { 0 };
        let fresh = |this: &mut Self, scalar| {
            let sum = this.atoms.unknown(Ends::of(Interval::of(scalar), sources));
            Value::uniform(Kind::Integer(sum, scalar))
        };
        let scalar = match (self.program.types.kind(ty), self.integer_type(ty)) {
            // Bytes other than 0 and 1 would be undefined.
            (TypeKind::Bool, _) => return self.opaque(true),
            (TypeKind::Vector(scalar, width @ ..=4), _) if crate::types::is_integer(scalar) => {
                let lanes = (0..width).map_vec(|_| fresh(self, scalar));
                return self.vector(lanes, scalar);
            }
            (_, Some(scalar)) => scalar,
            _ => return self.opaque(true),
        };
        // Two reads agree only if a guard would let both through, or neither.
        let [
            Step::Pointee(
                at,
                Pointer {
                    offset: Some(start),
                    ..
                },
            ),
        ] = &place.steps[..]
        else {
            return fresh(self, scalar);
        };
        let size = self.bytes_of(self.program.expressions[*at].ty).unwrap_or(0);
        let Some(within) = (offset - start).as_constant() else {
            return fresh(self, scalar);
        };
        let key = (object, offset.clone(), scalar, within, size);
        if let Some(value) = self.reads.get(&key) {
            // The two may cancel each other, and so leave no trace in a bound.
            self.trusted |= sources;
            return value.clone();
        }
        let value = fresh(self, scalar);
        self.reads.insert(key, value.clone());
        value
    }

    /// Reads a `ty` from a variable in constant memory, by its name alone if `is_direct`.
    fn read_constant(&mut self, id: VariableId, ty: Ty, is_direct: bool) -> Analyzed<Value> {
        let variable = &self.program.variables[id];
        let items = variable.initializer.as_deref().unwrap_or_default();
        if let (&[InitializerItem::Value(value)], true) = (items, is_direct && variable.ty.is(ty)) {
            return self.constant_value(value, ty);
        }
        let leaf = self.program.types.leaf(variable.ty);
        let Some(scalar) = self.integer_type(ty).filter(|_| !ty.is(Ty::BOOL)) else {
            return Ok(self.opaque(true));
        };
        let mut interval = Interval::of(scalar);
        if leaf.is(ty) && !items.is_empty() {
            interval = match self.tables.get(&id) {
                Some(&interval) => interval,
                None => self.table(items, scalar).unwrap_or(interval),
            };
            self.tables.insert(id, interval);
        }
        let sum = self.any_of(interval, &[]);
        Ok(Value::uniform(Kind::Integer(sum, scalar)))
    }

    /// The value of an initialiser that the compiler works out.
    fn constant_value(&mut self, id: ExprId, ty: Ty) -> Analyzed<Value> {
        let demands = self.demands.len();
        let value = self.value_as(&mut State::default(), id, ty)?;
        let is_plain = self.demands.drain(demands..).count() == 0;
        Ok(if is_plain { value } else { self.opaque(true) })
    }

    /// The range of the integers in an array's initialiser, and zero.
    fn table(&mut self, items: &[InitializerItem], scalar: Scalar) -> Option<Interval> {
        let mut all = Interval::new(0, 0);
        for &item in items {
            match item {
                InitializerItem::Value(id) => {
                    let value = self.constant_value(id, Ty::scalar(scalar)).ok()?;
                    let number = self
                        .exact_as(&Default::default(), &value, scalar)?
                        .as_constant()?;
                    all = Interval::new(all.low.min(number), all.high.max(number));
                }
                InitializerItem::Unknown => return None,
                _ => {}
            }
        }
        Some(all)
    }

    /// Writes `value` to `place`, which is the expression `at`.
    pub(super) fn write(
        &mut self,
        state: &mut State,
        place: &Place,
        at: ExprId,
        value: &Value,
        is_sure: bool,
    ) -> Analyzed {
        let ty = self.program.expressions[at].ty;
        let value = value.clone().uniform_if(place.is_uniform);
        let (Some(lanes), Class::Vector(scalar, width)) =
            (&place.lanes, self.program.types.class(ty))
        else {
            let size = self.size(ty, at)?;
            return self.write_bytes(state, &place.pointer, size, value, at, is_sure);
        };
        for (&lane, value) in lanes.iter().zip(self.lanes(&value, scalar, width)) {
            let pointer = place.pointer.moved(Some(&Sum::constant(lane.into())));
            self.write_bytes(state, &pointer, scalar.size(), value, at, is_sure)?;
        }
        Ok(())
    }

    pub(super) fn write_bytes(
        &mut self,
        state: &mut State,
        pointer: &Pointer,
        size: u64,
        value: Value,
        at: ExprId,
        is_sure: bool,
    ) -> Analyzed {
        let start = pointer.offset.as_ref().and_then(Sum::as_constant);
        let start = start.filter(|_| is_sure && pointer.objects.len() == 1);
        let new = Cells::of(value, size);
        for &object in &pointer.objects {
            if self.type_of(object).qualifiers.is_read_only() {
                let name = self.name_of(object);
                return Err(self.refuse(at, &format!("writes to `{name}`, which is read-only")));
            }
            match (object, self.space_of(object)) {
                (_, AddressSpace::Private) => {
                    let mut cells = self.cells(state, object, at)?;
                    self.touch(
                        object,
                        start.map_or(0..u64::MAX, |start| start as u64..start as u64 + size),
                        true,
                    );
                    self.atoms.effort += cells.0.len() / 8;
                    match start {
                        Some(start) => cells.write(start as u64, start as u64 + size, &new),
                        // A struct may bring uninitialised members to any element.
                        None if self.has_gaps(&new, at) => cells = Cells::default(),
                        None => cells.forget(),
                    }
                    if let Some(index) = state.position(object) {
                        state.variables[index].1 = cells;
                    }
                }
                (Object::Argument(index), AddressSpace::Global) => self.note_written(index),
                (Object::Variable(_, id), AddressSpace::Local) => self.local_writes.push(id),
                _ => {}
            }
        }
        Ok(())
    }

    fn has_gaps(&self, cells: &Cells, at: ExprId) -> bool {
        let ty = self.program.expressions[at].ty;
        matches!(self.program.types.kind(ty), TypeKind::Record(_))
            && Some(cells.initialised_bytes()) != self.bytes_of(ty)
    }

    pub(super) fn note_written(&mut self, index: u32) {
        if !self.lessons.written.contains(&index) {
            self.lessons.written.push(index);
        }
    }

    /// Takes all that is read from these variables for erratic, because a compiler may reorder
    /// their reads and writes.
    pub(super) fn stop_tracking(&mut self, objects: &[Object]) {
        for &object in objects {
            if let Object::Variable(_, id) = object
                && !self.lessons.untracked.contains(&id)
            {
                self.lessons.untracked.push(id);
            }
        }
    }

    fn touch(&mut self, object: Object, bytes: Range<u64>, is_write: bool) {
        self.touches.push(Touch {
            object,
            bytes,
            is_write,
        });
    }

    /// C leaves open the order of operands. `bounds` are the lengths of `touches` before and after
    /// each of some operands.
    pub(super) fn check_sequence(&mut self, state: &State, bounds: &[usize]) {
        let [first, .., last] = *bounds else { return };
        let mut contested = Vec::new();
        for own in bounds
            .windows(2)
            .filter(|own| own[1] - own[0] < last - first)
        {
            let others = self.touches[first..own[0]]
                .iter()
                .chain(&self.touches[own[1]..last]);
            self.atoms.effort += (own[1] - own[0]) / 32;
            for write in self.touches[own[0]..own[1]]
                .iter()
                .filter(|touch| touch.is_write)
            {
                // The variables of a function that has returned are no other operand's business.
                if state.position(write.object).is_some() {
                    self.atoms.effort += (last - first) / 32;
                    let meets = |other: &Touch| {
                        other.object == write.object
                            && other.bytes.start < write.bytes.end
                            && write.bytes.start < other.bytes.end
                    };
                    contested.push_all(others.clone().any(meets).then_some(write.object));
                }
            }
        }
        self.stop_tracking(&contested);
    }
}
