//! Calls of the standard functions. One that is not described here, and takes anything but numbers,
//! is refused.

use clbake_frontend::{Scalar, symbol::sym};
use clbake_interface::proof::{GROUP_LIMIT, ID_LIMIT, Input};
use clbake_lean::Collect;

use super::{
    Analysis, Analyzed, Signed,
    demand::{Outcome, Remedy},
    facts::Facts,
    guards::{CheckKind, Extent},
    interval::Interval,
    limit::Ends,
    state::State,
    sum::Sum,
    value::{Kind, Value},
};
use crate::{
    typed::ExprId,
    types::{Class, Ty, is_integer},
};

/// A call with its arguments evaluated.
pub(super) struct BuiltIn<'c> {
    pub at: ExprId,
    pub name: &'c str,
    pub ids: &'c [ExprId],
    pub values: Vec<Value>,
}

/// How a built-in goes through a pointer.
#[derive(Clone, Copy)]
struct Use {
    pointer: usize,
    /// The index of the argument that moves the pointer, and how many elements it counts in.
    offset: Option<(usize, u64)>,
    /// How many elements are touched, and how many the address must be aligned to.
    count: u64,
    aligned_to: u64,
    reads: bool,
    writes: bool,
}

impl Use {
    const RESULT: Self = Self {
        pointer: 0,
        offset: None,
        count: 1,
        aligned_to: 1,
        reads: false,
        writes: true,
    };

    fn of(name: &str, arguments: usize) -> Option<Self> {
        let (rest, writes) = match (name.strip_prefix("vload"), name.strip_prefix("vstore")) {
            (Some(rest), _) => (rest, false),
            (_, Some(rest)) => (rest, true),
            _ if name.starts_with("atomic_compare_exchange") => return None,
            _ if name.starts_with("atom") => {
                return Some(Self {
                    reads: true,
                    writes: !name.starts_with("atomic_load"),
                    ..Self::RESULT
                });
            }
            _ => {
                let names = ["fract", "modf", "sincos", "frexp", "lgamma_r", "remquo"];
                let pointer = arguments.checked_sub(1).filter(|_| names.contains(&name))?;
                return Some(Self {
                    pointer,
                    ..Self::RESULT
                });
            }
        };
        let digits = rest.trim_matches(|c: char| !c.is_ascii_digit());
        let width: u64 = digits.parse().unwrap_or(1);
        let is_aligned = rest.starts_with("a_");
        // An aligned vector of three takes the room of four, and some drivers load all of that.
        let count = if is_aligned {
            width.next_power_of_two()
        } else {
            width
        };
        Some(Self {
            pointer: 1 + usize::from(writes),
            offset: Some((usize::from(writes), count)),
            count,
            aligned_to: if is_aligned { count } else { 1 },
            reads: !writes,
            writes,
        })
    }
}

impl Analysis<'_> {
    pub(super) fn call_built_in(
        &mut self,
        state: &mut State,
        at: ExprId,
        name: &str,
        ids: &[ExprId],
    ) -> Analyzed<Value> {
        let unsupported = |this: &Self| {
            this.refuse(
                at,
                &format!("calls `{name}`, which the analysis does not follow"),
            )
        };
        if name == "printf" {
            self.check_printf(state, at, ids)?;
            return Ok(self.opaque(false));
        }
        if name.starts_with("async_") || name.ends_with("_broadcast") {
            return Err(unsupported(self));
        }
        let values = self.operands(state, ids)?;
        let call = BuiltIn {
            at,
            name,
            ids,
            values,
        };
        let is_plain = |&id: &ExprId| {
            matches!(
                self.program.types.class(self.program.expressions[id].ty),
                Class::Number(_) | Class::Vector(..)
            )
        };
        if name.contains("_image") {
            self.image_function(state, &call)
        } else if name == "prefetch" {
            Ok(self.opaque(true))
        } else if !ids.iter().all(is_plain) {
            let how = Use::of(name, ids.len()).filter(|how| how.pointer < ids.len());
            let how = how.ok_or_else(|| unsupported(self))?;
            self.through_pointer(state, &call, how)
        } else if name == "barrier"
            || name.starts_with("work_group_")
            || name.starts_with("sub_group_")
        {
            self.demand_company(state, at);
            Ok(self.opaque(false))
        } else if name.starts_with("get_") {
            self.work_item_function(&state.facts, &call)
        } else {
            Ok(self.pure_function(state, &call))
        }
    }

    fn through_pointer(
        &mut self,
        state: &mut State,
        call: &BuiltIn<'_>,
        how: Use,
    ) -> Analyzed<Value> {
        let pointee = self.pointee(call.ids[how.pointer]);
        let pointee = pointee.ok_or_else(|| self.refuse_unknown(call.at))?;
        let mut pointer = self.pointer(&call.values[how.pointer], call.at)?;
        self.check_space(call.at, &pointer.objects, pointee)?;
        let element = self.element_size(call, pointee)?;
        let offset = how.offset.map(|(index, count)| (index, count * element));
        if let Some((index, unit)) = offset {
            let distance = self.distance(&state.facts, &call.values[index], unit);
            pointer = pointer.moved(distance.as_ref());
        }
        let extent = Extent {
            objects: pointer.objects.clone(),
            size: how.count * element,
            align: how.aligned_to * element,
        };
        let kind = CheckKind::BuiltIn {
            pointer: how.pointer,
            offset,
            extent: extent.clone(),
        };
        let site = self.site(call.at, Remedy::Check(kind, pointer.offset.is_none()));
        let outcome = self.reach_extent(&state.facts, &site, &pointer, &extent, how.writes);
        if how.reads {
            self.note_read(state, &pointer, extent.size, call.at)?;
        }
        if how.writes {
            // `vstorea_half3` need not write its fourth element.
            let size = extent.size
                - if call.name.starts_with("vstorea_half3") {
                    element
                } else {
                    0
                };
            let value = self.opaque(false);
            self.write_bytes(
                state,
                &pointer,
                size,
                value,
                call.at,
                outcome == Outcome::Proved,
            )?;
        }
        Ok(self.opaque(false))
    }

    /// The size of the elements that a built-in takes its pointer to point to. Compilers only warn
    /// of a pointer to another type, so the pointee must agree with the other types of the call.
    fn element_size(&self, call: &BuiltIn<'_>, pointee: Ty) -> Analyzed<u64> {
        let types = &self.program.types;
        let result = self.program.expressions[call.at].ty;
        let data = match call.ids.get(usize::from(call.name.starts_with("atom"))) {
            Some(&first) if result.is(Ty::VOID) => self.program.expressions[first].ty,
            _ => result,
        };
        let expected = match (call.name, types.class(data)) {
            (name, _) if name.contains("_half") => Some(2),
            ("frexp" | "lgamma_r" | "remquo", Class::Number(_)) => Some(4),
            ("frexp" | "lgamma_r" | "remquo", Class::Vector(_, width)) => {
                Some(4 * u64::from(width.next_power_of_two()))
            }
            (name, Class::Vector(scalar, _)) if name.starts_with('v') => Some(scalar.size()),
            _ => self.bytes_of(data),
        };
        let size = self
            .bytes_of(pointee)
            .filter(|&size| Some(size) == expected);
        size.ok_or_else(|| {
            self.refuse(
                call.at,
                &format!("gives `{}` a pointer to the wrong type", call.name),
            )
        })
    }

    fn work_item_function(&mut self, facts: &Facts, call: &BuiltIn<'_>) -> Analyzed<Value> {
        let scalar = self.integer_type(self.program.expressions[call.at].ty);
        let (sum, is_uniform) = match (call.name, &call.values[..], scalar) {
            ("get_work_dim", ..) => (
                self.atoms.input(Input::Dimensions, Interval::new(1, 3)),
                true,
            ),
            ("get_global_linear_id", ..) => {
                (self.linear_id("get_global_id", "get_global_size"), false)
            }
            ("get_local_linear_id", ..) => {
                (self.linear_id("get_local_id", "get_local_size"), false)
            }
            (name, [dimension], _) => {
                let dimension = self
                    .number(facts, dimension)
                    .and_then(|sum| sum.as_constant());
                let dimension = dimension
                    .filter(|dimension| (0..3).contains(dimension))
                    .ok_or_else(|| {
                        self.refuse(
                            call.at,
                            &format!(
                                "calls `{name}` with something other than the constant 0, 1 or 2"
                            ),
                        )
                    })?;
                let is_uniform = !matches!(name, "get_global_id" | "get_local_id");
                (self.work_item_number(name, dimension as u8), is_uniform)
            }
            (_, _, Some(scalar)) => (self.any_of(Interval::of(scalar), &[]), false),
            _ => return Ok(self.opaque(false)),
        };
        Ok(self.integer(Some(sum), scalar.unwrap_or(Scalar::Ulong), is_uniform))
    }

    fn linear_id(&mut self, id: &'static str, size: &'static str) -> Sum {
        let mut linear = Sum::ZERO;
        for dimension in (0..3).rev() {
            let [mut own, size] = [id, size].map(|name| self.work_item_number(name, dimension));
            if id == "get_global_id" {
                own = &own - &self.work_item_number("get_global_offset", dimension);
            }
            linear = &self.atoms.multiply(&linear, &size) + &own;
        }
        linear
    }

    fn work_item_number(&mut self, name: &str, dimension: u8) -> Sum {
        let ids = Interval::new(0, i128::from(ID_LIMIT) - 1);
        let (index, first, count) = match name {
            "get_global_size" => {
                return self.atoms.input(
                    Input::GlobalSize(dimension),
                    Interval::new(1, ID_LIMIT.into()),
                );
            }
            "get_global_offset" => return self.atoms.input(Input::GlobalOffset(dimension), ids),
            "get_num_groups" => {
                let [global, local] = ["get_global_size", "get_local_size"]
                    .map(|name| self.work_item_number(name, dimension));
                // The host demands full work-groups, so there is at least one.
                let groups = self.atoms.divide(&global, &local);
                return self.atoms.max(&groups, &Sum::constant(1));
            }
            "get_global_id" => (
                0,
                self.work_item_number("get_global_offset", dimension),
                "get_global_size",
            ),
            "get_local_id" => (1, Sum::ZERO, "get_local_size"),
            "get_group_id" => (2, Sum::ZERO, "get_num_groups"),
            _ => {
                self.needs_local_size = true;
                return match self.required_size {
                    Some(sizes) => Sum::constant(sizes[usize::from(dimension)].into()),
                    None => self.atoms.input(
                        Input::LocalSize(dimension),
                        Interval::new(1, GROUP_LIMIT.into()),
                    ),
                };
            }
        };
        if let Some(known) = &self.ids[index][usize::from(dimension)] {
            return known.clone();
        }
        let last = &(&first + &self.work_item_number(count, dimension)) - 1;
        let id = match last == Sum::ZERO {
            true => Sum::ZERO,
            false => self
                .atoms
                .unknown(Ends::between(&self.atoms, &first, &last).within(ids)),
        };
        self.ids[index][usize::from(dimension)].insert(id).clone()
    }

    fn pure_function(&mut self, state: &mut State, call: &BuiltIn<'_>) -> Value {
        let (types, ty) = (&self.program.types, self.program.expressions[call.at].ty);
        let is_uniform = call.values.iter().all(|value| value.is_uniform);
        let (scalar, width) = match types.class(ty) {
            Class::Vector(scalar, width) if is_integer(scalar) => (scalar, width),
            _ => match self.integer_type(ty) {
                Some(scalar) => (scalar, 1),
                None => return self.opaque(is_uniform),
            },
        };
        let mut arguments = Vec::new();
        for (&id, value) in call.ids.iter().zip(&call.values) {
            arguments.push(match types.class(self.program.expressions[id].ty) {
                Class::Vector(own, count) if count == width => self.lanes(value, own, width),
                Class::Number(own) if !call.name.starts_with("as_") || width == 1 => {
                    self.lanes(value, own, width)
                }
                _ => return self.opaque(is_uniform),
            });
        }
        let mut lanes = Vec::new();
        for lane in 0..usize::from(width) {
            let operands = arguments.iter().map_vec(|lanes| &lanes[lane]);
            let sum = self.integer_function(&state.facts, call, &operands, scalar);
            let mut result = self.integer(sum, scalar, is_uniform);
            result.fits = matches!(call.name, "min" | "max" | "clamp")
                && matches!(&result.kind, Kind::Integer(sum, _) if !sum.terms.is_empty());
            lanes.push(result);
        }
        match width {
            1 => lanes.remove(0),
            _ => self.vector(lanes, scalar),
        }
    }

    /// One component of the result of a function of integers; `None` if it is erratic.
    fn integer_function(
        &mut self,
        facts: &Facts,
        call: &BuiltIn<'_>,
        operands: &[&Value],
        scalar: Scalar,
    ) -> Option<Sum> {
        let (name, all) = (call.name, Interval::of(scalar));
        if let ([value], true) = (
            operands,
            name.starts_with("as_") || name.starts_with("convert_"),
        ) && !name.contains("_sat")
        {
            return self.sum_as(facts, value, scalar);
        }
        let numbers = operands.iter().map(|value| self.number(facts, value));
        let numbers: Vec<Sum> = numbers.collect_some()?;
        let atoms = &mut self.atoms;
        Some(match (name, &numbers[..]) {
            ("min", [left, right]) => atoms.min(left, right),
            ("max", [left, right]) => atoms.max(left, right),
            ("abs", [value]) if atoms.interval(value).low > -all.count() / 2 => {
                atoms.max(value, &-value)
            }
            ("abs", [value]) => {
                // Compilers take the result for undefined if the least signed number is given.
                let risk = || "may give `abs` the least number of its type".to_owned();
                let safe = Interval::new(1 - all.count() / 2, all.high);
                self.can_fit(facts, call.at, value, safe, &risk)
                    .then_some(())?;
                self.atoms.max(value, &-value)
            }
            ("clamp", [value, low, high]) => {
                let raised = atoms.max(value, low);
                let clamped = atoms.min(&raised, high);
                let risk = || "may give `clamp` a minimum above its maximum".to_owned();
                let ordered = Interval::new(0, all.count());
                self.can_fit(facts, call.at, &(high - low), ordered, &risk)
                    .then_some(clamped)?
            }
            ("select", [no, yes, _]) => {
                let [no, yes] = [no, yes].map(|sum| facts.ends(atoms, sum));
                let ends = no.hull(atoms, &yes);
                atoms.unknown(ends)
            }
            ("mul24" | "mad24", [left, right, ..]) => {
                let low = all.low >> 8;
                let risk = || format!("may give `{name}` a factor of more than 24 bits");
                for factor in [left, right] {
                    let narrow = Interval::new(low, low + (1 << 24) - 1);
                    self.can_fit(facts, call.at, factor, narrow, &risk)
                        .then_some(())?;
                }
                // Drivers write these with the plain operators, which guards cannot make wrap round.
                if self.signed == Signed::Wraps && all.low < 0 {
                    return None;
                }
                let mut result = self.arithmetic(
                    facts,
                    call.at,
                    sym::STAR,
                    [operands[0], operands[1]],
                    scalar,
                );
                if let Some(addend) = operands.get(2) {
                    result = self.arithmetic(facts, call.at, sym::PLUS, [&result, addend], scalar);
                }
                let Kind::Integer(sum, _) = result.kind else {
                    return None;
                };
                sum
            }
            ("clz" | "ctz" | "popcount", [value]) => {
                self.any_of(Interval::new(0, 8 * i128::from(scalar.size())), &[value])
            }
            ("mul_hi" | "rotate" | "bitselect" | "add_sat" | "sub_sat" | "hadd" | "rhadd", _) => {
                self.any_of(all, &numbers.iter().collect_vec())
            }
            (_, [value]) if name.starts_with("convert_") => {
                let raised = atoms.max(value, &Sum::constant(all.low));
                atoms.min(&raised, &Sum::constant(all.high))
            }
            _ => return None,
        })
    }
}
