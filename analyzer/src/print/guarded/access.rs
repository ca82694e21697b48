//! Checked reads and writes.
//!
//! An access through a pointer does not use that pointer. Its distance from the start of the
//! object is worked out as an integer and tested, and the address is then made from that start and
//! that distance. So what is touched is what was tested, whatever became of the pointer.

use clbake_frontend::{
    AddressSpace, ImageKind, Scalar,
    symbol::{Sym, sym},
    value::ASSIGNMENT,
};
use clbake_lean::{Collect, PushAll};

use super::{STATE, function::byte_pointer, sequence::Sequence};
use crate::{
    bounds::guards::{Check, CheckKind, Extent, Object},
    print::{
        Printed, Printer, Unprintable,
        expression::Piece::{self, Operand, Text},
    },
    typed::{Callee, ExprId, ExprKind},
    types::{Class, Ty, TypeKind},
};

/// The tests of one access: for each, the variable that says whether it passed, and its number.
#[derive(Default)]
struct Tests(Vec<(String, usize)>);

impl Tests {
    /// `then` if all have passed; and otherwise `failed`, after noting which has not.
    fn choose(&self, then: Vec<Piece>, failed: &str) -> Vec<Piece> {
        let Some(((_, last), others)) = self.0.split_last() else {
            return then;
        };
        let all = self.0.iter().map_vec(|test| test.0.as_str()).join(" & ");
        let earlier = others
            .iter()
            .map(|(passed, number)| format!("!{passed} ? {number} : "));
        let number = String::from_iter(earlier) + &last.to_string();
        let mut pieces = vec![Text(format!("{all} ? ("))];
        pieces.push_all(then);
        pieces.push(Text(format!(") : ({STATE}->fault = {number}, {failed})")));
        pieces
    }
}

impl<'a> Printer<'a, '_> {
    /// The expression `id` in parentheses, if the copy writes it differently from the original.
    pub(in crate::print) fn guarded(&mut self, id: ExprId) -> Printed<Option<Vec<Piece>>> {
        if self.guarding.is_none() {
            return Ok(None);
        }
        let pieces = match self.program.expressions[id].kind {
            ExprKind::Load(place) if self.is_checked(place) => self.load(id, place)?,
            ExprKind::Assign {
                operator: sym::ASSIGN,
                place,
                value,
            } if self.is_checked(place) => self.store(place, value)?,
            ExprKind::Assign {
                operator: sym::ASSIGN,
                ..
            } => return Ok(None),
            ExprKind::Assign { place, .. } | ExprKind::Step { place, .. }
                if self.is_checked(place) || self.is_mended(id) =>
            {
                self.update(id, place)?
            }
            ExprKind::Call(Callee::Function(_), arguments) => {
                self.guarded_call(id, self.program.arguments(arguments))?
            }
            ExprKind::Call(Callee::BuiltIn(name), arguments) => match self.check_of(id) {
                Some(check) => {
                    self.checked_built_in(id, name, self.program.arguments(arguments), check)?
                }
                None => return Ok(None),
            },
            ExprKind::Binary(..) | ExprKind::Unary(..) if self.is_mended(id) => self.mended(id)?,
            _ => return Ok(None),
        };
        Ok(Some(pieces))
    }

    pub(super) fn check_of(&self, id: ExprId) -> Option<&'a Check> {
        self.guarding().current().checks.get(&id)
    }

    /// The place that `place` is a part of.
    fn whole_of(&self, place: ExprId) -> Option<ExprId> {
        match self.program.expressions[place].kind {
            ExprKind::Index { base, .. } if self.pointee(base).is_some() => None,
            ExprKind::Index { base, .. }
            | ExprKind::Member { base, .. }
            | ExprKind::Swizzle { base, .. } => Some(base),
            _ => None,
        }
    }

    fn pointee(&self, id: ExprId) -> Option<Ty> {
        match self.program.types.class(self.type_of(id)) {
            Class::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// `place`, and each place that it is a part of.
    fn chain(&self, place: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(place), |&place| self.whole_of(place))
    }

    fn is_checked(&self, place: ExprId) -> bool {
        let is_of_place =
            |check: &Check| matches!(check.kind, CheckKind::Pointee(_) | CheckKind::Subscript(_));
        self.chain(place)
            .filter_map(|id| self.check_of(id))
            .any(is_of_place)
    }

    fn load(&mut self, id: ExprId, place: ExprId) -> Printed<Vec<Piece>> {
        let mut steps = Sequence::default();
        let (place, tests) = self.locate(&mut steps, place)?;
        let read = tests.choose(vec![Text(place)], &self.zero(id)?);
        self.unpromoted(id, steps.give(read))
    }

    /// Like clang, this evaluates the value before the place.
    fn store(&mut self, place: ExprId, value: ExprId) -> Printed<Vec<Piece>> {
        let mut steps = Sequence::default();
        let new = self.temporary(self.type_of(place), place)?;
        steps.step_with(format!("{new} = "), [Operand(value, ASSIGNMENT)]);
        let (place, tests) = self.locate(&mut steps, place)?;
        write(&mut steps, &place, &tests, &new);
        Ok(steps.give([Text(new)]))
    }

    /// A compound assignment, `++` or `--`.
    fn update(&mut self, id: ExprId, place: ExprId) -> Printed<Vec<Piece>> {
        let (mut steps, kind) = (Sequence::default(), self.program.expressions[id].kind);
        let operand = match kind {
            ExprKind::Assign { value, .. } => self.later(&mut steps, value)?,
            _ => vec![Text("1".to_owned())],
        };
        let (ty, zero) = (self.type_of(place), self.zero(place)?);
        let (old, new) = (self.temporary(ty, id)?, self.temporary(ty, id)?);
        let (place, tests) = self.locate(&mut steps, place)?;
        steps.step_with(
            format!("{new} = {old} = "),
            tests.choose(vec![Text(place.clone())], &zero),
        );
        self.apply(&mut steps, id, &new, operand)?;
        write(&mut steps, &place, &tests, &new);
        let is_postfix = matches!(
            kind,
            ExprKind::Step {
                is_postfix: true,
                ..
            }
        );
        Ok(steps.give([Text(if is_postfix { old } else { new })]))
    }

    /// Evaluates the operands of `place` and tests them. Gives text that names the place and has
    /// no effect.
    fn locate(&mut self, steps: &mut Sequence, place: ExprId) -> Printed<(String, Tests)> {
        let (mut text, mut tests) = (String::new(), Tests::default());
        for id in self.chain(place).collect_vec().into_iter().rev() {
            let expression = self.program.expressions[id];
            match expression.kind {
                ExprKind::Variable(variable) => text = self.variable_name(variable),
                ExprKind::Dereference(pointer) => {
                    text = self.pointed_to(steps, &mut tests, id, pointer, None)?
                }
                ExprKind::Index { base, index } if self.pointee(base).is_some() => {
                    text = self.pointed_to(steps, &mut tests, id, base, Some(index))?
                }
                ExprKind::Index { index, .. } => {
                    let held = self.hold(steps, index)?;
                    if let Some(
                        check @ Check {
                            kind: CheckKind::Subscript(length),
                            ..
                        },
                    ) = self.check_of(id)
                    {
                        if check.is_erratic {
                            self.pin(steps, &held, self.type_of(index), index)?;
                        }
                        self.test(
                            steps,
                            &mut tests,
                            check,
                            &format!("(ulong){held} < {length}UL"),
                        )?;
                    }
                    text += &format!("[{held}]");
                }
                ExprKind::Member { base, member } => text += &self.member(base, member),
                ExprKind::Swizzle { base, components } => {
                    text += &self.swizzle(id, base, components)
                }
                _ => return Err(Unprintable(expression.span)),
            }
        }
        Ok((text, tests))
    }

    fn test(
        &mut self,
        steps: &mut Sequence,
        tests: &mut Tests,
        check: &Check,
        condition: &str,
    ) -> Printed {
        let passed = self.temporary_of("bool")?;
        steps.step(format!("{passed} = {condition}"));
        tests
            .0
            .push((passed, self.guarding_mut().report_number(&check.message)));
        Ok(())
    }

    /// The place `id`, which is `index` elements after where `pointer` points.
    fn pointed_to(
        &mut self,
        steps: &mut Sequence,
        tests: &mut Tests,
        id: ExprId,
        pointer: ExprId,
        index: Option<ExprId>,
    ) -> Printed<String> {
        let held = self.hold(steps, pointer)?;
        let index = index
            .map(|index| Ok((index, self.hold(steps, index)?)))
            .transpose()?;
        let Some(
            check @ Check {
                kind: CheckKind::Pointee(extent),
                ..
            },
        ) = self.check_of(id)
        else {
            return Ok(format!(
                "{held}[{}]",
                index.map_or("0".to_owned(), |index| index.1)
            ));
        };
        let index = index.map(|(id, held)| (id, held, extent.size));
        Ok(format!(
            "(*{})",
            self.address(steps, tests, (check, extent), (pointer, &held), index)?
        ))
    }

    /// Tests `extent` at a pointer plus an index, which counts in so many bytes. Both are held in
    /// variables. Gives the address to use, with the type of the pointer.
    fn address(
        &mut self,
        steps: &mut Sequence,
        tests: &mut Tests,
        (check, extent): (&Check, &Extent),
        (pointer, held): (ExprId, &str),
        index: Option<(ExprId, String, u64)>,
    ) -> Printed<String> {
        let bytes = byte_pointer(
            self.pointee(pointer)
                .and_then(|pointee| pointee.qualifiers.space),
        );
        let (start, offset) = (self.temporary_of(&bytes)?, self.temporary_of("ulong")?);
        let (mut distance, mut is_small) = (String::new(), String::new());
        if let Some((id, held, unit)) = index {
            distance = format!(" + (ulong){held} * {unit}UL");
            // An index so large that its product wraps round must not pass for a small one.
            if matches!(
                self.program.types.class(self.type_of(id)),
                Class::Number(Scalar::Long | Scalar::Ulong)
            ) {
                is_small = format!(" & ((ulong){held} + (1UL << 47) < 1UL << 48)");
            }
        }
        let mut choices = Vec::new();
        for &object in extent
            .objects
            .iter()
            .filter(|&&object| object != Object::Null)
        {
            let mut own = Sequence::default();
            let index = self
                .guarding()
                .objects
                .iter()
                .position(|&known| known == object);
            let index = index.expect("the objects of every check are listed");
            own.step(format!("{start} = ({bytes}){STATE}->start{index}"));
            own.step(format!("{offset} = (ulong){held} - (ulong){start}"));
            if matches!(
                self.space_of(object),
                AddressSpace::Local | AddressSpace::Private
            ) {
                // Such pointers have 32 bits on some devices, and a valid one may be below the start.
                own.step(format!(
                    "{offset} = sizeof {start} < 8 ? (ulong)(int){offset} : {offset}"
                ));
            }
            own.step(format!("{offset} = {offset}{distance}"));
            if check.is_erratic {
                self.pin(&mut own, &offset, Ty::scalar(Scalar::Ulong), pointer)?;
            }
            let Extent { size, align, .. } = extent;
            let room = format!("{STATE}->bytes{index}");
            // The host has made sure that a buffer starts at a multiple of this.
            let is_aligned = *align <= 64
                && matches!(object, Object::Argument(_))
                && self.space_of(object) != AddressSpace::Local;
            let address = if is_aligned {
                offset.clone()
            } else {
                format!("((ulong){start} + {offset})")
            };
            // Not `sub_sat`, nor a form that becomes it: Oclgrind 21.10 cannot run that.
            let limit = if is_aligned && size == align {
                format!("({room} & -{size}UL)")
            } else {
                format!("({room} < {size}UL ? 0UL : {room} - {size}UL + 1)")
            };
            choices.push_all(own.give([Text(format!(
                "({offset} < {limit}) & ({address} % {align} == 0){is_small}"
            ))]));
            choices.push(Text(" || ".to_owned()));
        }
        // No `||` follows the last object, and without one nothing is valid.
        if choices.pop().is_none() {
            choices.push(Text("0".to_owned()));
        }
        let passed = self.temporary_of("bool")?;
        steps.step_with(format!("{passed} = "), choices);
        tests
            .0
            .push((passed, self.guarding_mut().report_number(&check.message)));
        let ty = self.spell_value(self.type_of(pointer), "", pointer)?;
        Ok(format!("({ty})({start} + {offset})"))
    }

    fn guarded_call(&mut self, id: ExprId, arguments: &[ExprId]) -> Printed<Vec<Piece>> {
        let Some(&callee) = self.guarding().current().callees.get(&id) else {
            return Ok(vec![Text(self.zero(id)?)]);
        };
        let mut pieces = vec![Text(format!("{}({STATE}", self.function_name(callee)))];
        for &argument in arguments {
            pieces.push_all([Text(", ".to_owned()), Operand(argument, ASSIGNMENT)]);
        }
        pieces.push(Text(")".to_owned()));
        Ok(pieces)
    }

    fn checked_built_in(
        &mut self,
        id: ExprId,
        name: Sym,
        ids: &[ExprId],
        check: &Check,
    ) -> Printed<Vec<Piece>> {
        let (mut steps, mut tests) = (Sequence::default(), Tests::default());
        let is_write = self.cx.text(name).starts_with("write_");
        let tested = match check.kind {
            CheckKind::BuiltIn {
                pointer, offset, ..
            } => [pointer, offset.map_or(pointer, |offset| offset.0)],
            _ if is_write => [1; 2],
            _ => [ids.len() - 1; 2],
        };
        let (mut arguments, mut held) = (Vec::new(), vec![String::new(); ids.len()]);
        for (index, &argument) in ids.iter().enumerate() {
            arguments.push(if tested.contains(&index) {
                held[index] = self.hold(&mut steps, argument)?;
                vec![Text(held[index].clone())]
            } else {
                self.later(&mut steps, argument)?
            });
        }
        if let CheckKind::BuiltIn {
            pointer,
            offset,
            ref extent,
        } = check.kind
        {
            let index = offset.map(|(index, unit)| (ids[index], held[index].clone(), unit));
            let address = self.address(
                &mut steps,
                &mut tests,
                (check, extent),
                (ids[pointer], &held[pointer]),
                index,
            )?;
            arguments[tested[1]] = vec![Text("(size_t)0".to_owned())];
            arguments[pointer] = vec![Text(address)];
        } else {
            let (coordinates, held) = (ids[tested[0]], &held[tested[0]]);
            if check.is_erratic {
                self.pin(&mut steps, held, self.type_of(coordinates), coordinates)?;
            }
            let inside = self.is_inside_image(ids[0], held)?;
            self.test(&mut steps, &mut tests, check, &inside)?;
        }
        let mut call = vec![Text(self.cx.text(name).to_owned())];
        for (index, argument) in arguments.into_iter().enumerate() {
            call.push(Text(if index == 0 { "(" } else { ", " }.to_owned()));
            call.push_all(argument);
        }
        call.push(Text(")".to_owned()));
        let result = tests.choose(call, &self.zero(id)?);
        self.unpromoted(id, steps.give(result))
    }

    /// The condition that the coordinates in the variable `at` lie within `image`.
    fn is_inside_image(&self, image: ExprId, at: &str) -> Printed<String> {
        let expression = self.program.expressions[image];
        let (TypeKind::Image(kind), ExprKind::Load(place)) =
            (self.program.types.kind(expression.ty), expression.kind)
        else {
            return Err(Unprintable(expression.span));
        };
        let ExprKind::Variable(image) = self.program.expressions[place].kind else {
            return Err(Unprintable(expression.span));
        };
        let axes: &[_] = match kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer => &[("", "width")],
            ImageKind::Image1dArray => &[(".x", "width"), (".y", "array_size")],
            ImageKind::Image2d => &[(".x", "width"), (".y", "height")],
            ImageKind::Image2dArray => &[(".x", "width"), (".y", "height"), (".z", "array_size")],
            ImageKind::Image3d => &[(".x", "width"), (".y", "height"), (".z", "depth")],
        };
        let image = self.variable_name(image);
        let inside =
            |(axis, size): &(_, _)| format!("((uint){at}{axis} < (uint)get_image_{size}({image}))");
        Ok(axes.iter().map_vec(inside).join(" & "))
    }
}

/// Adds the step that writes the variable `value` to `place`.
fn write(steps: &mut Sequence, place: &str, tests: &Tests, value: &str) {
    let write = vec![Text(format!("(void)({place} = {value})"))];
    steps.step_with(String::new(), tests.choose(write, "(void)0"));
}
