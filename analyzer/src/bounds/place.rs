//! Expressions that name memory, and what an access through one demands.

use clbake_frontend::AddressSpace;
use clbake_interface::proof::{Operation, Risk, Target};
use clbake_lean::Collect;

use super::{
    Analysis, Analyzed,
    atoms::Definition,
    demand::{Outcome, Remedy, Site},
    facts::Facts,
    guards::{CheckKind, Extent, Object},
    limit::Limit,
    state::State,
    sum::Sum,
    value::{Kind, Pointer, Value},
};
use crate::{
    typed::{ExprId, ExprKind},
    types::{Class, Length, Ty, TypeKind},
};

pub(super) struct Place {
    pub pointer: Pointer,
    pub is_uniform: bool,
    /// For several components of a vector: the offset of each from `pointer`.
    pub lanes: Option<Vec<u64>>,
    /// How it was reached. Taking its address demands nothing of these steps, and an access does.
    pub steps: Vec<Step>,
}

pub(super) enum Step {
    Pointee(ExprId, Pointer),
    /// With the index and the length.
    Subscript(ExprId, Option<Sum>, u64),
}

impl Analysis<'_> {
    pub(super) fn is_place(&self, mut id: ExprId) -> bool {
        loop {
            id = match self.program.expressions[id].kind {
                ExprKind::Variable(_) | ExprKind::Dereference(_) => return true,
                ExprKind::Index { base, .. } if self.pointee(base).is_some() => return true,
                ExprKind::Index { base, .. }
                | ExprKind::Member { base, .. }
                | ExprKind::Swizzle { base, .. } => base,
                _ => return false,
            };
        }
    }

    /// What the expression `id` points to, if it is a pointer.
    pub(super) fn pointee(&self, id: ExprId) -> Option<Ty> {
        match self.program.types.class(self.program.expressions[id].ty) {
            Class::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// The size of a value of `ty`, which the expression `at` needs.
    pub(super) fn size(&self, ty: Ty, at: ExprId) -> Analyzed<u64> {
        let size = self.bytes_of(ty);
        size.ok_or_else(|| self.refuse(at, "has a type whose size only the driver knows"))
    }

    pub(super) fn pointer(&self, value: &Value, at: ExprId) -> Analyzed<Pointer> {
        match &value.kind {
            Kind::Pointer(pointer) => Ok(pointer.clone()),
            _ => Err(self.refuse(
                at,
                "uses a pointer that may point anywhere, such as one from memory or from an integer",
            )),
        }
    }

    /// How many bytes `index` elements of `size` bytes are, modulo the size of an address.
    pub(super) fn distance(&mut self, facts: &Facts, index: &Value, size: u64) -> Option<Sum> {
        let index = self.sum_as(facts, index, clbake_frontend::Scalar::Long)?;
        Some(&index * i128::from(size))
    }

    pub(super) fn place(&mut self, state: &mut State, id: ExprId) -> Analyzed<Place> {
        self.descend(self.program.expressions[id].span)?;
        let place = self.place_unchecked(state, id);
        self.depth -= 1;
        place
    }

    fn place_unchecked(&mut self, state: &mut State, id: ExprId) -> Analyzed<Place> {
        let (expression, types) = (self.program.expressions[id], &self.program.types);
        let behind = |pointer: Pointer, is_uniform| Place {
            steps: vec![Step::Pointee(id, pointer.clone())],
            pointer,
            is_uniform,
            lanes: None,
        };
        match expression.kind {
            ExprKind::Variable(variable) if self.program.variables[variable].storage.is_extern => {
                Err(self.refuse(id, "uses a variable that is defined elsewhere"))
            }
            ExprKind::Variable(variable) => Ok(Place {
                pointer: Pointer::to(self.object_of(variable)),
                is_uniform: true,
                lanes: None,
                steps: Vec::new(),
            }),
            ExprKind::Dereference(pointer) => {
                let value = self.value(state, pointer)?;
                Ok(behind(self.pointer(&value, id)?, value.is_uniform))
            }
            ExprKind::Index { base, index } if self.pointee(base).is_some() => {
                let operands = self.operands(state, &[base, index])?;
                let size = self.size(expression.ty, id)?;
                let distance = self.distance(&state.facts, &operands[1], size);
                let pointer = self.pointer(&operands[0], id)?.moved(distance.as_ref());
                Ok(behind(
                    pointer,
                    operands[0].is_uniform && operands[1].is_uniform,
                ))
            }
            ExprKind::Index { base, index } => {
                let start = self.touches.len();
                let mut place = self.place(state, base)?;
                let middle = self.touches.len();
                let value = self.value(state, index)?;
                self.check_sequence(state, &[start, middle, self.touches.len()]);
                if place.lanes.is_some() {
                    return Err(self.refuse(id, "indexes a swizzle"));
                }
                let size = self.size(expression.ty, id)?;
                let index = self.distance(&state.facts, &value, 1);
                let distance = index.as_ref().map(|index| index * i128::from(size));
                place.pointer = place.pointer.moved(distance.as_ref());
                place.is_uniform &= value.is_uniform;
                place
                    .steps
                    .push(Step::Subscript(id, index, self.length(base)?));
                Ok(place)
            }
            ExprKind::Member { base, member } => {
                let mut place = self.place(state, base)?;
                let whole = self.program.expressions[base].ty;
                let offset = self.member_offset(base, member)?;
                if matches!(types.kind(whole), TypeKind::Record(record)
                    if types.records[record].kind == clbake_frontend::RecordKind::Union)
                {
                    self.stop_tracking(&place.pointer.objects);
                }
                place.pointer = place.pointer.moved(Some(&Sum::constant(offset.into())));
                Ok(place)
            }
            ExprKind::Swizzle { base, components } => {
                let mut place = self.place(state, base)?;
                let (size, picked) = self.components(id, components)?;
                let offset = |component: u64| match &place.lanes {
                    Some(lanes) => lanes.get(component as usize).copied(),
                    None => Some(component * size),
                };
                let lanes: Option<Vec<u64>> = picked.into_iter().map(offset).collect_some();
                match lanes.ok_or_else(|| self.refuse(id, "names a missing component"))?[..] {
                    [only] => {
                        place.pointer = place.pointer.moved(Some(&Sum::constant(only.into())));
                        place.lanes = None;
                    }
                    ref lanes => place.lanes = Some(lanes.to_vec()),
                }
                Ok(place)
            }
            ExprKind::Unknown => Err(self.refuse_unknown(id)),
            _ => Err(self.refuse(id, "uses the address of a literal or a temporary value")),
        }
    }

    pub(super) fn member_offset(&self, base: ExprId, member: u32) -> Analyzed<u64> {
        let whole = self.program.expressions[base].ty;
        self.size(whole, base)?;
        let member = self.program.types.member(whole, member);
        Ok(member.ok_or_else(|| self.refuse_unknown(base))?.offset)
    }

    /// The size of one component of the swizzle `id`, and the index of each that it picks.
    pub(super) fn components(&self, id: ExprId, components: u64) -> Analyzed<(u64, Vec<u64>)> {
        let (scalar, count) = match self.program.types.class(self.program.expressions[id].ty) {
            Class::Vector(scalar, width) => (scalar, width),
            Class::Number(scalar) => (scalar, 1),
            _ => return Err(self.refuse_unknown(id)),
        };
        let picked = (0..count).map(|lane| components >> (4 * lane) & 0xf);
        Ok((scalar.size(), picked.collect_vec()))
    }

    /// The length of the array or vector `id`.
    pub(super) fn length(&self, id: ExprId) -> Analyzed<u64> {
        match self.program.types.kind(self.program.expressions[id].ty) {
            TypeKind::Array(_, Length::Known(length @ 1..)) => Ok(length),
            TypeKind::Vector(_, width) => Ok(width.into()),
            _ => Err(self.refuse(id, "indexes an array of unknown length")),
        }
    }

    /// Demands that `place` can be accessed, and says whether that holds in every launch.
    pub(super) fn reach(&mut self, facts: &Facts, place: &Place, is_write: bool) -> Analyzed<bool> {
        let mut worst = Outcome::Proved;
        for step in &place.steps {
            worst = worst.max(match step {
                Step::Pointee(at, pointer) => {
                    let ty = self.program.expressions[*at].ty;
                    let size = self.size(ty, *at)?;
                    let layout = self.program.types.layout(ty);
                    let extent = Extent {
                        objects: pointer.objects.clone(),
                        size,
                        align: layout.map_or(1, |layout| layout.align),
                    };
                    let kind = CheckKind::Pointee(extent.clone());
                    let site = self.site(*at, Remedy::Check(kind, pointer.offset.is_none()));
                    self.check_space(*at, &pointer.objects, ty)?;
                    self.reach_extent(facts, &site, pointer, &extent, is_write)
                }
                Step::Subscript(at, index, length) => {
                    self.reach_element(facts, *at, index.as_ref(), *length, is_write)
                }
            });
        }
        Ok(worst == Outcome::Proved)
    }

    /// Refuses a pointer that was cast to another address space than that of its objects.
    pub(super) fn check_space(&self, at: ExprId, objects: &[Object], pointee: Ty) -> Analyzed {
        let differs = |space: AddressSpace| {
            let mut objects = objects.iter().filter(|&&object| object != Object::Null);
            objects.any(|&object| self.space_of(object) != space)
        };
        match pointee.qualifiers.space.is_some_and(differs) {
            true => Err(self.refuse(at, "uses a pointer that was cast to another address space")),
            false => Ok(()),
        }
    }

    pub(super) fn reach_element(
        &mut self,
        facts: &Facts,
        at: ExprId,
        index: Option<&Sum>,
        length: u64,
        is_write: bool,
    ) -> Outcome {
        let site = self.site(
            at,
            Remedy::Check(CheckKind::Subscript(length), index.is_none()),
        );
        let target = |this: &Self| Target {
            is_write,
            name: this.indexed_name(at),
            unit: "element".to_owned(),
            unit_size: 1,
        };
        self.demand_span(
            facts,
            &site,
            index,
            1,
            &Sum::constant(length.into()),
            &target,
        )
    }

    /// What the user calls the array that `id` indexes, such as `tile[..]` or `body.masses`.
    fn indexed_name(&self, id: ExprId) -> String {
        let ExprKind::Index { mut base, .. } = self.program.expressions[id].kind else {
            return String::new();
        };
        let mut path = String::new();
        let name = loop {
            match self.program.expressions[base].kind {
                ExprKind::Variable(variable) => break self.name_of(self.object_of(variable)),
                ExprKind::Load(inner) | ExprKind::Dereference(inner) => base = inner,
                ExprKind::Index { base: inner, .. } => {
                    path.insert_str(0, "[..]");
                    base = inner;
                }
                ExprKind::Member {
                    base: inner,
                    member,
                } => {
                    let member = self
                        .program
                        .types
                        .member(self.program.expressions[inner].ty, member);
                    if let Some(name) = member.and_then(|member| member.name) {
                        path.insert_str(0, &format!(".{}", self.cx.text(name.sym)));
                    }
                    base = inner;
                }
                _ => break "(..)",
            }
        };
        format!("{name}{path}")
    }

    pub(super) fn reach_extent(
        &mut self,
        facts: &Facts,
        site: &Site,
        pointer: &Pointer,
        extent: &Extent,
        is_write: bool,
    ) -> Outcome {
        let mut worst = Outcome::Proved;
        for &object in &pointer.objects {
            self.reached.push((site.call, site.expression, object));
            let target = |this: &Self| {
                let element = match this.program.types.kind(this.type_of(object)) {
                    TypeKind::Array(..) if !matches!(object, Object::Argument(_)) => {
                        this.program.types.leaf(this.type_of(object))
                    }
                    _ => this.type_of(object),
                };
                let size = this.bytes_of(element).filter(|&size| size > 0);
                Target {
                    is_write,
                    name: this.name_of(object).to_owned(),
                    unit: if size.is_some() { "element" } else { "byte" }.to_owned(),
                    unit_size: size.unwrap_or(1),
                }
            };
            let (offset, room) = (pointer.offset.as_ref(), self.size_of(object));
            worst = worst.max(self.demand_span(facts, site, offset, extent.size, &room, &target));
            if let Some(offset) = offset {
                worst = worst.max(self.demand_alignment(facts, site, object, offset, extent.align));
            }
        }
        worst
    }

    /// Demands that the `size` units from `start` on lie within the first `room`.
    pub(super) fn demand_span(
        &mut self,
        facts: &Facts,
        site: &Site,
        start: Option<&Sum>,
        size: u64,
        room: &Sum,
        target: &dyn Fn(&Self) -> Target,
    ) -> Outcome {
        let overrun = |this: &Self| Risk::Overrun(target(this));
        let Some(start) = start else {
            self.unproved(facts, site, &overrun);
            return Outcome::Unproved;
        };
        let end = start + i128::from(size);
        let interval = self.atoms.interval(&end);
        if interval.low >= size.into() && interval.high <= self.atoms.interval(room).low {
            return Outcome::Proved;
        }
        let [down, up] = [&-start, &end].map(|sum| facts.limit(&mut self.atoms, sum));
        let above = self.demand(facts, site, &up, room, &overrun);
        let underrun = |this: &Self| Risk::Underrun(target(this));
        above.max(self.demand(facts, site, &down, &Sum::ZERO, &underrun))
    }

    fn demand_alignment(
        &mut self,
        facts: &Facts,
        site: &Site,
        object: Object,
        offset: &Sum,
        align: u64,
    ) -> Outcome {
        let is_object_aligned = self.alignment_of(object) >= align;
        if is_object_aligned && offset.is_multiple_of(align.into()) {
            return Outcome::Proved;
        }
        let risk = |this: &Self| {
            let name = this.name_of(object);
            Risk::Other(format!(
                "may use a pointer into `{name}` that is not aligned to {align} bytes"
            ))
        };
        // The offset is aligned if its known part is, and the known factor of each other term.
        let (varying, known) = self.atoms.split(offset);
        let mut factors = vec![known];
        for &(atom, coefficient) in &varying.terms {
            factors.push(match &*self.atoms.definition(atom) {
                Definition::Result(Operation::Multiply, _, right) if self.atoms.is_known(right) => {
                    right * coefficient
                }
                _ => Sum::constant(coefficient),
            });
        }
        let mut stray = Sum::constant((!is_object_aligned).into());
        for factor in factors {
            if !factor.is_multiple_of(align.into()) {
                let mask = Sum::constant(i128::from(align) - 1);
                stray = &stray + &self.atoms.result(Operation::And, factor, mask);
            }
        }
        let limit = Limit::known(&self.atoms, stray);
        self.demand(facts, site, &limit, &Sum::ZERO, &risk)
    }
}
