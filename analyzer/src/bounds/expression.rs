//! Evaluates expressions, in the order in which clang does.

use clbake_frontend::{
    Scalar,
    symbol::{Sym, sym},
    token::Dep,
    value::Value as Constant,
};
use clbake_interface::proof::Input;
use clbake_lean::{Collect, PushAll};

use super::{
    Analysis, Analyzed, Refusal,
    condition::is_comparison,
    demand::Outcome,
    guards::Object,
    interval::Interval,
    state::State,
    sum::Sum,
    value::{Cells, Kind, Pointer, Value},
};
use crate::{
    typed::{Arguments, Callee, Expr, ExprId, ExprKind, Initializer, InitializerItem},
    types::{Class, ScalarName, Ty, TypeKind, is_integer},
    typing::without_assignment,
};

impl Analysis<'_> {
    pub(super) fn value(&mut self, state: &mut State, id: ExprId) -> Analyzed<Value> {
        self.descend(self.program.expressions[id].span)?;
        let value = self.value_unchecked(state, id);
        if let Ok(Value {
            kind: Kind::Opaque(_),
            ..
        }) = value
        {
            let Expr { kind, ty, .. } = self.program.expressions[id];
            self.has_wild_bool |=
                ty.is(Ty::BOOL) && matches!(kind, ExprKind::Load(_) | ExprKind::Member { .. });
        }
        self.depth -= 1;
        value
    }

    /// The value of `id` where a `ty` is needed.
    pub(super) fn value_as(&mut self, state: &mut State, id: ExprId, ty: Ty) -> Analyzed<Value> {
        let own = self.program.expressions[id].ty;
        if self.program.types.kind(ty) == TypeKind::Sampler && !own.is(ty) {
            return self.sampler(state, id);
        }
        let value = self.value(state, id)?;
        Ok(self.convert(state, value, own, ty))
    }

    /// Evaluates expressions whose order C leaves open.
    pub(super) fn operands(&mut self, state: &mut State, ids: &[ExprId]) -> Analyzed<Vec<Value>> {
        let (mut values, mut bounds) = (Vec::new(), vec![self.touches.len()]);
        for &id in ids {
            values.push(self.value(state, id)?);
            bounds.push(self.touches.len());
        }
        self.check_sequence(state, &bounds);
        Ok(values)
    }

    /// The scalar that values of `ty` are followed in, if they are integers of a known width.
    pub(super) fn integer_type(&self, ty: Ty) -> Option<Scalar> {
        match (self.program.types.kind(ty), self.program.types.class(ty)) {
            (TypeKind::Named(_, ScalarName::LongLong), _) => None,
            (_, Class::Number(scalar)) if is_integer(scalar) => Some(scalar),
            _ => None,
        }
    }

    fn value_unchecked(&mut self, state: &mut State, id: ExprId) -> Analyzed<Value> {
        let expression = self.program.expressions[id];
        let (ty, class) = (expression.ty, self.program.types.class(expression.ty));
        let is_scalar = matches!(class, Class::Number(_));
        match expression.kind {
            _ if matches!(class, Class::Unknown) => Err(self.refuse_unknown(id)),
            ExprKind::Constant(constant, dep) => Ok(self.constant(constant, dep, ty)),
            ExprKind::Verbatim => Ok(self.opaque(true)),
            ExprKind::Load(operand) if !self.is_place(operand) => self.value(state, operand),
            ExprKind::Load(operand) => {
                let place = self.place(state, operand)?;
                let is_sure = self.reach(&state.facts, &place, false)?;
                self.read(state, &place, operand, is_sure)
            }
            ExprKind::Decay(operand) | ExprKind::AddressOf(operand) => {
                let place = self.place(state, operand)?;
                Ok(Value::new(Kind::Pointer(place.pointer), place.is_uniform))
            }
            ExprKind::Convert(_) | ExprKind::Cast(_) if ty.is(Ty::BOOL) => {
                self.truth(state, id, Scalar::Char)
            }
            ExprKind::Convert(operand) | ExprKind::Cast(operand) => {
                self.value_as(state, operand, ty)
            }
            ExprKind::Unary(sym::NOT, _) if is_scalar => self.truth(state, id, Scalar::Int),
            ExprKind::Unary(operator, operand) => self.unary(state, id, operator, operand),
            ExprKind::Binary(sym::COMMA, left, right) => {
                self.value(state, left)?;
                self.value(state, right)
            }
            ExprKind::Binary(operator, ..) if is_scalar && is_test(operator) => {
                self.truth(state, id, Scalar::Int)
            }
            ExprKind::Binary(operator, left, right) => {
                let operands = self.operands(state, &[left, right])?;
                let types = [left, right].map(|id| self.program.expressions[id].ty);
                self.binary(state, id, operator, [&operands[0], &operands[1]], types, ty)
            }
            ExprKind::Assign {
                operator,
                place,
                value,
            } => self.assign(state, id, operator, place, value),
            ExprKind::Step {
                operator,
                place,
                is_postfix,
            } => self.step(state, id, operator, place, is_postfix),
            ExprKind::Conditional { condition, yes, no } => {
                self.conditional(state, [condition, yes, no], ty)
            }
            ExprKind::Call(Callee::Function(function), arguments) => {
                self.call_function(state, id, function, self.program.arguments(arguments))
            }
            ExprKind::Call(Callee::BuiltIn(name), arguments) => self.call_built_in(
                state,
                id,
                self.cx.text(name),
                self.program.arguments(arguments),
            ),
            ExprKind::VectorLiteral(parts) => self.vector_literal(state, id, parts),
            ExprKind::CompoundLiteral(items) => {
                let size = self.size(ty, id)?;
                self.private_bytes = self.private_bytes.saturating_add(size);
                self.initial_value(
                    state,
                    &self.program.initializers[items],
                    ty,
                    expression.span,
                )
            }
            ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Swizzle { .. }
                if !self.is_place(id) =>
            {
                self.part_of_value(state, id)
            }
            ExprKind::Statements(_) => Err(self.refuse(id, "uses a statement expression")),
            _ => Err(self.refuse_unknown(id)),
        }
    }

    fn constant(&mut self, constant: Constant, dep: Dep, ty: Ty) -> Value {
        let (Some(number), Some(scalar)) = (constant.integer(), self.integer_type(ty)) else {
            return self.opaque(true);
        };
        if !dep.is_runtime() {
            return self.integer(Some(Sum::constant(number)), scalar, true);
        }
        let input = Input::Define(self.cx.cause_name(dep));
        let sum = self.atoms.input(input, Interval::of(scalar));
        self.integer(Some(sum), scalar, true)
    }

    pub(super) fn convert(&mut self, state: &State, value: Value, from: Ty, to: Ty) -> Value {
        let types = &self.program.types;
        match (types.class(from), types.class(to)) {
            (Class::Pointer(own), Class::Pointer(new)) => {
                // Compilers assume that pointers to different types never meet.
                if let (Kind::Pointer(pointer), false) = (&value.kind, own.is(new)) {
                    self.stop_tracking(&pointer.objects);
                }
                value
            }
            _ if from.is(to) => value,
            (Class::Number(_), Class::Pointer(_)) if matches!(&value.kind, Kind::Integer(sum, _) if *sum == Sum::ZERO) => {
                Value::uniform(Kind::Pointer(Pointer::to(Object::Null)))
            }
            (Class::Pointer(_), _) => {
                // Whoever has the address as a number could pass it on, but no access through that
                // is ever proved.
                self.opaque(false)
            }
            // `true` becomes -1 in a vector, and only 0 and 1 are `bool`s.
            (Class::Number(_), Class::Vector(scalar, width))
                if is_integer(scalar) && !from.is(Ty::BOOL) =>
            {
                let lane = self.convert(state, value, from, Ty::scalar(scalar));
                self.vector(vec![lane; width.into()], scalar)
            }
            (Class::Number(_), Class::Number(_)) if !to.is(Ty::BOOL) => match self.integer_type(to)
            {
                Some(scalar) => {
                    let sum = self.sum_as(&state.facts, &value, scalar);
                    self.integer(sum, scalar, value.is_uniform)
                }
                None => self.opaque(value.is_uniform),
            },
            _ => self.opaque(value.is_uniform),
        }
    }

    fn unary(
        &mut self,
        state: &mut State,
        id: ExprId,
        operator: Sym,
        operand: ExprId,
    ) -> Analyzed<Value> {
        let (value, ty) = (self.value(state, operand)?, self.program.expressions[id].ty);
        let (operator, left) = match operator {
            sym::PLUS => return Ok(value),
            sym::MINUS => (sym::MINUS, 0),
            sym::TILDE => (sym::CARET, -1),
            _ => return Ok(self.opaque(value.is_uniform)),
        };
        if let (sym::CARET, Kind::Integer(sum, scalar)) = (operator, &value.kind) {
            return Ok(self.integer(Some(&-sum - 1), *scalar, value.is_uniform));
        }
        let left = Value::constant(left, Scalar::Long);
        self.binary(state, id, operator, [&left, &value], [ty; 2], ty)
    }

    /// Applies an operator to operands of `types`, for a result of type `ty`.
    fn binary(
        &mut self,
        state: &mut State,
        at: ExprId,
        operator: Sym,
        [left, right]: [&Value; 2],
        types: [Ty; 2],
        ty: Ty,
    ) -> Analyzed<Value> {
        let is_uniform = left.is_uniform && right.is_uniform;
        let classes = types.map(|ty| self.program.types.class(ty));
        Ok(match (self.program.types.class(ty), classes) {
            _ if is_test(operator) => self.opaque(is_uniform),
            (Class::Pointer(pointee), _) => {
                let is_first = matches!(classes[0], Class::Pointer(_));
                let (base, index) = if is_first {
                    (left, right)
                } else {
                    (right, left)
                };
                let Kind::Pointer(pointer) = &base.kind else {
                    return Ok(self.opaque(false));
                };
                let size = if pointee.is(Ty::VOID) {
                    1
                } else {
                    self.size(pointee, at)?
                };
                let distance = self.distance(&state.facts, index, size);
                let sign = if operator == sym::MINUS { -1 } else { 1 };
                Value::new(
                    Kind::Pointer(pointer.moved(distance.map(|sum| &sum * sign).as_ref())),
                    is_uniform,
                )
            }
            (Class::Number(_), [Class::Pointer(_), _]) => self.opaque(false),
            (Class::Number(scalar), _) if is_integer(scalar) => {
                let erratic = self.opaque(is_uniform);
                let operands = match self.integer_type(ty) {
                    Some(_) => [left, right],
                    None => [&erratic; 2],
                };
                self.arithmetic(&state.facts, at, operator, operands, scalar)
            }
            (Class::Vector(scalar, width), [_, right_class]) if is_integer(scalar) => {
                // The count of a shift has a type of its own.
                let (Class::Vector(right_scalar, _) | Class::Number(right_scalar)) = right_class
                else {
                    return Err(self.refuse_unknown(at));
                };
                let (left, right) = (
                    self.lanes(left, scalar, width),
                    self.lanes(right, right_scalar, width),
                );
                let lanes = left.iter().zip(&right).map(|(left, right)| {
                    self.arithmetic(&state.facts, at, operator, [left, right], scalar)
                });
                let lanes = lanes.collect_vec();
                self.vector(lanes, scalar)
            }
            _ => self.opaque(is_uniform),
        })
    }

    fn assign(
        &mut self,
        state: &mut State,
        id: ExprId,
        operator: Sym,
        target: ExprId,
        source: ExprId,
    ) -> Analyzed<Value> {
        let (ty, start) = (self.program.expressions[id].ty, self.touches.len());
        let mut value = match operator {
            sym::ASSIGN => self.value_as(state, source, ty)?,
            _ => self.value(state, source)?,
        };
        let middle = self.touches.len();
        let place = self.place(state, target)?;
        let is_sure = self.reach(&state.facts, &place, true)?;
        if operator != sym::ASSIGN {
            let old = self.read(state, &place, target, is_sure)?;
            let operand = (&value, self.program.expressions[source].ty);
            value = self.updated(state, id, without_assignment(operator), old, operand)?;
        }
        self.check_sequence(state, &[start, middle, self.touches.len()]);
        self.write(state, &place, target, &value, is_sure)?;
        Ok(value)
    }

    fn step(
        &mut self,
        state: &mut State,
        id: ExprId,
        operator: Sym,
        target: ExprId,
        is_postfix: bool,
    ) -> Analyzed<Value> {
        let place = self.place(state, target)?;
        let is_sure = self.reach(&state.facts, &place, true)?;
        let old = self.read(state, &place, target, is_sure)?;
        let operator = if operator == sym::INCREMENT {
            sym::PLUS
        } else {
            sym::MINUS
        };
        let one = (
            &Value::constant(1, Scalar::Int),
            self.promoted(self.program.expressions[id].ty),
        );
        let new = self.updated(state, id, operator, old.clone(), one)?;
        self.write(state, &place, target, &new, is_sure)?;
        Ok(if is_postfix { old } else { new })
    }

    fn promoted(&self, ty: Ty) -> Ty {
        match self.program.types.class(ty) {
            Class::Number(scalar) if is_integer(scalar) && scalar.size() < 4 => Ty::INT,
            Class::Pointer(_) => Ty::INT,
            _ => ty,
        }
    }

    /// What the compound assignment `id` makes of the value `old`.
    fn updated(
        &mut self,
        state: &mut State,
        id: ExprId,
        operator: Sym,
        old: Value,
        (operand, operand_type): (&Value, Ty),
    ) -> Analyzed<Value> {
        let ty = self.program.expressions[id].ty;
        let working = match (operator, self.program.types.class(ty)) {
            (_, Class::Pointer(_) | Class::Vector(..)) => ty,
            (sym::SHIFT_LEFT | sym::SHIFT_RIGHT, _) => self.promoted(ty),
            _ => operand_type,
        };
        let old = self.convert(state, old, ty, working);
        let types = [working, operand_type];
        let new = self.binary(state, id, operator, [&old, operand], types, working)?;
        Ok(self.convert(state, new, working, ty))
    }

    fn conditional(&mut self, state: &mut State, parts: [ExprId; 3], ty: Ty) -> Analyzed<Value> {
        let [condition, yes, no] = parts;
        // With a vector for a condition, both results are evaluated.
        if let Class::Vector(..) = self
            .program
            .types
            .class(self.program.expressions[condition].ty)
        {
            let operands = self.operands(state, &parts)?;
            return Ok(self.opaque(operands.iter().all(|value| value.is_uniform)));
        }
        let ways = self.branch(state.clone(), condition)?;
        let mut results = [None, None];
        for ((way, id), result) in ways.into_iter().zip([yes, no]).zip(&mut results) {
            if let Some(mut way) = way {
                let value = self.value_as(&mut way, id, ty)?;
                *result = Some((way, value));
            }
        }
        Ok(self.rejoin(state, results))
    }

    fn vector_literal(
        &mut self,
        state: &mut State,
        id: ExprId,
        parts: Arguments,
    ) -> Analyzed<Value> {
        let Class::Vector(scalar, width) =
            self.program.types.class(self.program.expressions[id].ty)
        else {
            return Err(self.refuse_unknown(id));
        };
        let ids = self.program.arguments(parts);
        let values = self.operands(state, ids)?;
        let is_uniform = values.iter().all(|value| value.is_uniform);
        let mut lanes = Vec::new();
        for (&id, value) in ids.iter().zip(values).filter(|_| is_integer(scalar)) {
            let ty = self.program.expressions[id].ty;
            match self.program.types.class(ty) {
                Class::Vector(_, count) => lanes.push_all(self.lanes(&value, scalar, count)),
                _ => lanes.push(self.convert(state, value, ty, Ty::scalar(scalar))),
            }
        }
        Ok(match lanes.len() == usize::from(width) {
            true => self.vector(lanes, scalar),
            false => self.opaque(is_uniform),
        })
    }

    /// A member, component or element of something that is no place.
    fn part_of_value(&mut self, state: &mut State, id: ExprId) -> Analyzed<Value> {
        let expression = self.program.expressions[id];
        match expression.kind {
            ExprKind::Member { base, member } => {
                let whole = self.value(state, base)?;
                let (start, size) = (
                    self.member_offset(base, member)?,
                    self.size(expression.ty, id)?,
                );
                let part = Cells::of(whole, start + size).part(start, start + size);
                match self.program.types.kind(expression.ty) {
                    TypeKind::Record(_) => Ok(Value::uniform(Kind::Parts(part))),
                    TypeKind::Vector(scalar, 3) if part.covers(0, 3 * scalar.size()) => {
                        Ok(self.value_in(&part, expression.ty, size))
                    }
                    _ if part.covers(0, size) => Ok(self.value_in(&part, expression.ty, size)),
                    _ => Err(self.refuse(id, "may read a member that was never set")),
                }
            }
            ExprKind::Swizzle { base, components } => {
                let whole = self.value(state, base)?;
                let Class::Vector(scalar, width) =
                    self.program.types.class(self.program.expressions[base].ty)
                else {
                    return Err(self.refuse_unknown(id));
                };
                let lanes = self.lanes(&whole, scalar, width.next_power_of_two());
                let picked = self.components(id, components)?.1.into_iter();
                let mut picked = picked.map_vec(|lane| lanes[lane as usize].clone());
                Ok(match picked.len() {
                    1 => picked.remove(0),
                    _ => self.vector(picked, scalar),
                })
            }
            ExprKind::Index { base, index } => {
                let operands = self.operands(state, &[base, index])?;
                let (index, length) = (
                    self.distance(&state.facts, &operands[1], 1),
                    self.length(base)?,
                );
                match self.reach_element(&state.facts, id, index.as_ref(), length, false) {
                    Outcome::Proved => Ok(self.opaque(false)),
                    _ => Err(self.refuse(id, "indexes a temporary value")),
                }
            }
            _ => Err(self.refuse_unknown(id)),
        }
    }

    /// The value that `items` give an object of type `ty`, all of whose bytes are then set.
    pub(super) fn initial_value(
        &mut self,
        state: &mut State,
        items: &Initializer,
        ty: Ty,
        span: crate::tokens::Span,
    ) -> Analyzed<Value> {
        let is_array = matches!(self.program.types.kind(ty), TypeKind::Array(..));
        if let (&[InitializerItem::Value(id)], false) = (&items[..], is_array) {
            return self.value_as(state, id, ty);
        }
        let mut ids = Vec::new();
        for &item in items {
            match item {
                InitializerItem::Value(id) => ids.push(id),
                InitializerItem::Unknown => {
                    return Err(Refusal::new(
                        span,
                        "has an initialiser that only the driver understands",
                    ));
                }
                _ => {}
            }
        }
        let values = self.operands(state, &ids)?;
        let mut cells = Cells::of(self.opaque(true), self.bytes_of(ty).unwrap_or(0));
        let types = &self.program.types;
        let has_gaps = |(&id, value): (&ExprId, &Value)| match (
            &value.kind,
            types.kind(self.program.expressions[id].ty),
        ) {
            (Kind::Parts(cells), TypeKind::Record(record)) => {
                let is_set = |member: &crate::types::Member| {
                    cells.covers(
                        member.offset,
                        member.offset + self.bytes_of(member.ty).unwrap_or(1),
                    )
                };
                !types.records[record].members.iter().all(is_set)
            }
            _ => false,
        };
        if ids.iter().zip(&values).any(has_gaps) {
            return Ok(Value::uniform(Kind::Parts(Cells::default())));
        }
        // Only a plain list, with one value for each of the first parts, is followed.
        let part = |index: usize| match types.kind(ty) {
            TypeKind::Array(element, _) => Some((element, index as u64 * self.bytes_of(element)?)),
            TypeKind::Vector(scalar, _) => Some((Ty::scalar(scalar), index as u64 * scalar.size())),
            _ => types
                .member(ty, index as u32)
                .map(|member| (member.ty, member.offset)),
        };
        let place = |(index, &id): (usize, &ExprId)| {
            let (part, start) = part(index)?;
            let end = start + self.bytes_of(part)?;
            let is_array = matches!(types.kind(part), TypeKind::Array(..));
            let fits = part.is(self.program.expressions[id].ty) && Some(end) <= self.bytes_of(ty);
            (fits && !is_array).then_some((start, end))
        };
        let places = ids.iter().enumerate().map(place).collect_some();
        let Some(places) = places.filter(|_| items.len() == ids.len() + 2) else {
            return Ok(self.opaque(
                values
                    .iter()
                    .all(|value| value.is_uniform && !matches!(value.kind, Kind::Parts(_))),
            ));
        };
        for ((start, end), value) in places.into_iter().zip(values) {
            cells.write(start, end, &Cells::of(value, end - start));
        }
        let is_uniform = !matches!(types.kind(ty), TypeKind::Vector(..))
            || cells.0.iter().all(|cell| cell.value.is_uniform);
        Ok(Value::new(Kind::Parts(cells), is_uniform))
    }
}

fn is_test(operator: Sym) -> bool {
    is_comparison(operator) || matches!(operator, sym::AND | sym::OR)
}
