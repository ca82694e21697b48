//! Guesses of what holds at the start of every round of a loop.
//!
//! The loop's assignments only suggest the first guesses. What makes the result sound is that the
//! state at the end of a round is compared with the guesses, cell by cell. Those that fail are
//! weakened.

use clbake_frontend::{
    Scalar,
    symbol::{Sym, sym},
    value::is_signed,
};
use clbake_interface::proof::Risk;
use clbake_lean::{Collect, PushAll};

use super::{
    Analysis,
    assignment::Assignment,
    demand::{Outcome, Remedy},
    facts::Facts,
    guards::Object,
    interval::Interval,
    limit::{Ends, Limit},
    loops::Loop,
    state::{State, alignment},
    sum::{Sum, greatest_common_divisor},
    value::{Cell, Cells, Kind, Pointer, Value},
};
use crate::{
    tokens::Span,
    typed::ExprId,
    types::{Class, TypeKind},
};

/// What is taken to hold for one cell at the start of every round.
pub(super) struct Guess {
    /// The variable's index in the state.
    variable: usize,
    /// The cell before the loop.
    cell: Cell,
    shape: Shape,
    is_uniform: bool,
    /// For a pointer, where it may point.
    objects: Vec<Object>,
}

#[derive(Clone)]
enum Shape {
    /// It grows by this much in each round. With `stays_in_type`, it never wraps round.
    Steps {
        step: Sum,
        stays_in_type: bool,
    },
    /// A multiple of `unit` whose quotient lies between `ends`.
    Within {
        ends: Ends,
        unit: i128,
        basis: Basis,
    },
    /// An erratic integer, or a pointer with an erratic offset.
    Erratic,
    Opaque,
    Uninitialised,
}

/// Where the ends of a guess come from.
#[derive(Clone, Copy, PartialEq)]
enum Basis {
    /// The loop's operators suggest them, so the host may be left to confirm them.
    Operators,
    /// The values before the loop, and at the end of this many rounds.
    Rounds(u8),
}

/// The sum in a cell that holds an integer or a pointer, with the integer's type.
fn sum_in(value: &Value) -> Option<(&Sum, Option<Scalar>)> {
    match &value.kind {
        Kind::Integer(sum, scalar) => Some((sum, Some(*scalar))),
        Kind::Pointer(pointer) => Some((pointer.offset.as_ref()?, None)),
        _ => None,
    }
}

impl Analysis<'_> {
    pub(super) fn first_guesses(&mut self, own: Loop<'_>, entry: &State) -> Vec<Guess> {
        let (assignments, mut guesses) = (self.assignments_in(own), Vec::<Guess>::new());
        self.atoms.effort += assignments.len() / 4;
        for first in assignments {
            let Some(variable) = entry.position(self.object_of(first.variable)) else {
                continue;
            };
            if guesses.iter().any(|guess| guess.variable == variable) {
                continue;
            }
            let all = assignments
                .iter()
                .filter(|one| one.variable == first.variable)
                .collect_vec();
            for cell in entry.variables[variable].1.0.iter() {
                let shape = match sum_in(&cell.value) {
                    Some(_)
                        if self
                            .uneven
                            .contains(&(own.body.get(own.id).span.start, first.variable)) =>
                    {
                        self.shape_by_operators(entry, cell, &all)
                    }
                    Some(_) => match self.step_of(own, entry, &all) {
                        Some(shape) => shape,
                        None => self.shape_by_operators(entry, cell, &all),
                    },
                    None if matches!(cell.value.kind, Kind::Opaque(_)) => Shape::Opaque,
                    None => continue,
                };
                guesses.push(Guess::new(variable, cell, shape));
            }
        }
        guesses
    }

    /// The shape of a variable to which each of `assignments` adds something.
    fn step_of(
        &mut self,
        own: Loop<'_>,
        entry: &State,
        assignments: &[&Assignment],
    ) -> Option<Shape> {
        let variable = &self.program.variables[assignments.first()?.variable];
        let (unit, scalar) = match self.program.types.class(variable.ty) {
            Class::Pointer(pointee) => (self.bytes_of(pointee)?, Scalar::Long),
            _ => (1, self.integer_type(variable.ty)?),
        };
        let mut step = Sum::ZERO;
        for assignment in assignments {
            let sign = match assignment.operator? {
                sym::ADD_ASSIGN => 1,
                sym::SUB_ASSIGN => -1,
                _ => return None,
            };
            let amount = match assignment.operand {
                None => Sum::constant(1),
                Some(operand) => {
                    let value = self.try_value(entry, operand)?;
                    self.sum_as(&entry.facts, &value, scalar)?
                }
            };
            step = step.plus_times(sign * i128::from(unit), &amount);
        }
        // An unsigned number that the condition does not test may be meant to wrap round.
        let names = |span: Span| {
            let mut tokens = self.cx.tokens[span.indices()].iter();
            tokens.any(|token| Some(token.sym) == variable.name.map(|name| name.sym))
        };
        let is_tested = own
            .condition
            .is_some_and(|id| names(self.program.expressions[id].span));
        let is_pointer = matches!(self.program.types.kind(variable.ty), TypeKind::Pointer(_));
        Some(Shape::Steps {
            step,
            stays_in_type: !is_pointer && (is_tested || (is_signed(scalar) && scalar.size() >= 4)),
        })
    }

    /// The value that `id` would have in `state`, if that is cheap to find.
    fn try_value(&mut self, state: &State, id: ExprId) -> Option<Value> {
        let (demands, exits, calls) = (self.demands.len(), self.exits.len(), self.call);
        let value = self.value(&mut state.clone(), id).ok();
        self.demands.truncate(demands);
        self.exits.truncate(exits);
        self.call = calls;
        value
    }

    fn shape_by_operators(
        &mut self,
        entry: &State,
        cell: &Cell,
        assignments: &[&Assignment],
    ) -> Shape {
        let Some((mut ends, unit, all)) = self.ends_in(&entry.facts, &cell.value, None) else {
            return Shape::Erratic;
        };
        let all_are = |operators: &[Sym]| {
            assignments
                .iter()
                .all(|one| one.operator.is_some_and(|own| operators.contains(&own)))
        };
        // The host may confirm the ends, but not that they stay within a fixed range.
        for limit in [&mut ends.down, &mut ends.up] {
            if let Some(sum) = limit.at_launch.clone() {
                *limit = Limit {
                    sources: limit.sources,
                    ..Limit::known(&self.atoms, sum)
                };
            }
        }
        let (any, mut basis) = (Ends::of(all, 0), Basis::Operators);
        let is_step = |one: &&Assignment| one.operand.is_none();
        if assignments.is_empty() {
            basis = Basis::Rounds(0);
        } else if all_are(&[sym::DIV_ASSIGN]) {
            ends = ends.hull(&mut self.atoms, &Ends::of(Interval::new(0, 0), 0));
        } else if all_are(&[sym::MUL_ASSIGN])
            || (all_are(&[sym::ADD_ASSIGN]) && assignments.iter().all(is_step))
        {
            ends.up = any.up;
        } else {
            basis = Basis::Rounds(0);
        }
        Shape::Within {
            ends: ends.within(all),
            unit,
            basis,
        }
    }

    /// For an integer or a pointer: the ends of its value divided by a unit, that unit, and all the
    /// values that it can have. The unit divides `unit`, if that is given.
    fn ends_in(
        &mut self,
        facts: &Facts,
        value: &Value,
        unit: Option<i128>,
    ) -> Option<(Ends, i128, Interval)> {
        let (sum, unit, all) = match sum_in(value)? {
            (_, Some(scalar)) => (self.number(facts, value)?, 1, Interval::of(scalar)),
            (offset, None) => {
                let unit = greatest_common_divisor(alignment(offset), unit.unwrap_or(0));
                (offset.divided(unit), unit, Interval::ALL)
            }
        };
        Some((facts.ends(&mut self.atoms, &sum).within(all), unit, all))
    }

    /// The state at the start of a round that follows so many `rounds`.
    pub(super) fn head(&mut self, entry: &State, guesses: &[Guess], rounds: &Sum) -> State {
        let mut head = entry.clone();
        for guess in guesses {
            let Cell {
                start,
                end,
                ref value,
            } = guess.cell;
            let sum = match (&guess.shape, sum_in(value)) {
                (
                    Shape::Steps {
                        step,
                        stays_in_type,
                    },
                    Some((first, scalar)),
                ) => {
                    let scalar = scalar.filter(|_| *stays_in_type);
                    let first = scalar.map_or(first.clone(), |_| {
                        self.number(&entry.facts, value).unwrap_or(Sum::LOST)
                    });
                    let sum = &first + &self.atoms.multiply(rounds, step);
                    if let Some(all) = scalar.map(Interval::of) {
                        head.facts
                            .assume_of_type(&mut self.atoms, &(&sum - all.low));
                        head.facts
                            .assume_of_type(&mut self.atoms, &(&-&sum + all.high));
                    }
                    Some(sum)
                }
                (Shape::Within { ends, unit, .. }, _) => {
                    Some(&self.atoms.unknown(ends.clone()) * *unit)
                }
                _ => None,
            };
            let kind = match (&guess.shape, &value.kind, sum) {
                (Shape::Opaque, ..) => self.opaque(false).kind,
                (_, Kind::Pointer(_), offset) => Kind::Pointer(Pointer {
                    objects: guess.objects.clone(),
                    offset,
                }),
                (_, &Kind::Integer(_, scalar), Some(sum)) => Kind::Integer(sum, scalar),
                _ => self.opaque(false).kind,
            };
            let new = match guess.shape {
                Shape::Uninitialised => Cells::default(),
                _ => {
                    let fits = matches!(
                        guess.shape,
                        Shape::Steps {
                            stays_in_type: true,
                            ..
                        }
                    );
                    Cells::of(
                        Value {
                            kind,
                            is_uniform: guess.is_uniform,
                            fits,
                        },
                        end - start,
                    )
                }
            };
            head.variables[guess.variable].1.write(start, end, &new);
        }
        head
    }

    /// Whether the guesses hold again in `next`. If not, they are weakened.
    pub(super) fn verify(
        &mut self,
        own: Loop<'_>,
        guesses: &mut Vec<Guess>,
        entry: &State,
        head: &State,
        next: &State,
    ) -> bool {
        let mut holds = true;
        for (variable, (object, before)) in head.variables.iter().enumerate() {
            let now = &next.variables[variable].1;
            if before == now {
                // A guess about a variable that has not changed may be wrong all the same.
                let is_stepping = |guess: &Guess| {
                    guess.variable == variable && matches!(guess.shape, Shape::Steps { .. })
                };
                if !guesses.iter().any(is_stepping) {
                    continue;
                }
            }
            for cell in entry.variables[variable].1.0.iter() {
                let is_own =
                    |guess: &Guess| guess.variable == variable && guess.cell.start == cell.start;
                let index = guesses.iter().position(is_own);
                let is_set = now.covers(cell.start, cell.end);
                let value = now.exactly(cell.start, cell.end).cloned();
                let Some(guess) = index.map(|index| &mut guesses[index]) else {
                    if value.as_ref() != Some(&cell.value) {
                        let shape = match sum_in(&cell.value) {
                            Some(_) => self.shape_by_operators(entry, cell, &[]),
                            None if matches!(cell.value.kind, Kind::Pointer(_)) => Shape::Erratic,
                            None => Shape::Opaque,
                        };
                        guesses.push(Guess::new(variable, cell, shape));
                        holds = false;
                    }
                    continue;
                };
                if matches!(guess.shape, Shape::Uninitialised) {
                    continue;
                }
                let (Some(old), true) = (before.exactly(cell.start, cell.end), is_set) else {
                    (guess.shape, holds) = (Shape::Uninitialised, false);
                    continue;
                };
                let value = value.unwrap_or_else(|| self.opaque(false));
                let was_stepping = matches!(guess.shape, Shape::Steps { .. });
                if !self.verify_guess(own, guess, entry, old, (&value, &next.facts)) {
                    holds = false;
                    if let (Object::Variable(_, id), true) = (
                        *object,
                        was_stepping && !matches!(guess.shape, Shape::Steps { .. }),
                    ) {
                        self.uneven.push((own.body.get(own.id).span.start, id));
                    }
                }
            }
        }
        holds
    }

    /// The same for one cell, which has gone from `old` to `new`.
    fn verify_guess(
        &mut self,
        own: Loop<'_>,
        guess: &mut Guess,
        entry: &State,
        old: &Value,
        (new, facts): (&Value, &Facts),
    ) -> bool {
        let mut holds = new.is_uniform || !guess.is_uniform;
        guess.is_uniform &= new.is_uniform;
        let is_alike = match (&old.kind, &new.kind) {
            (Kind::Opaque(_), _) => return holds,
            (Kind::Pointer(_), Kind::Pointer(pointer)) => {
                let objects = pointer
                    .objects
                    .iter()
                    .filter(|object| !guess.objects.contains(object));
                let objects = objects.copied().collect_vec();
                holds &= objects.is_empty();
                guess.objects.push_all(objects);
                true
            }
            (Kind::Integer(_, own), Kind::Integer(_, theirs)) => own == theirs,
            _ => false,
        };
        let weaker = match (&guess.shape, sum_in(old), sum_in(new)) {
            _ if !is_alike => Shape::Opaque,
            (Shape::Erratic, ..) => return holds,
            (
                &Shape::Steps {
                    ref step,
                    stays_in_type,
                },
                Some((old, scalar)),
                Some((new, _)),
            ) => {
                let expected = old + step;
                let modulus = scalar.map_or(1 << 64, |scalar| Interval::of(scalar).count());
                let steps = (new - &expected).is_multiple_of(modulus);
                let fits = |this: &mut Self, scalar| {
                    let risk = || "may make a loop's counter wrap round".to_owned();
                    let at = own.step.or(own.condition);
                    at.is_some_and(|at| {
                        this.can_fit(facts, at, &expected, Interval::of(scalar), &risk)
                    })
                };
                match scalar.filter(|_| stays_in_type) {
                    Some(scalar) if steps && fits(self, scalar) => return holds,
                    None if steps => return holds,
                    _ => self.shape_by_operators(entry, &guess.cell, &[]),
                }
            }
            (Shape::Within { ends, unit, basis }, _, Some(_)) => {
                match self.widened(own, (ends, *unit, *basis), guess, entry, (new, facts)) {
                    Some(weaker) => weaker,
                    None => return holds,
                }
            }
            _ => Shape::Erratic,
        };
        guess.shape = weaker;
        false
    }

    /// A shape that also takes in `new`; `None` if the present one does.
    fn widened(
        &mut self,
        own: Loop<'_>,
        (ends, unit, basis): (&Ends, i128, Basis),
        guess: &Guess,
        entry: &State,
        (new, facts): (&Value, &Facts),
    ) -> Option<Shape> {
        let Some((seen, new_unit, all)) = self.ends_in(facts, new, Some(unit)) else {
            return Some(Shape::Erratic);
        };
        if new_unit != unit {
            let first = self.ends_in(&entry.facts, &guess.cell.value, Some(new_unit));
            let within = |(ends, unit, _)| Shape::Within {
                ends,
                unit,
                basis: Basis::Rounds(0),
            };
            return Some(first.map_or(Shape::Erratic, within));
        }
        let (mut wider, mut holds) = (ends.clone(), true);
        let sides = [
            (&mut wider.down, &seen.down, -all.low),
            (&mut wider.up, &seen.up, all.high),
        ];
        for (limit, seen, most) in sides {
            let sources = limit.sources | seen.sources;
            holds &= sources == limit.sources;
            if !self.stays_below(own, facts, seen, limit, basis, most) {
                holds = false;
                *limit = match basis {
                    Basis::Operators | Basis::Rounds(0) => limit.looser(&mut self.atoms, seen),
                    Basis::Rounds(1) if seen.always <= 0 && limit.always <= 0 => Limit::constant(0),
                    Basis::Rounds(_) => Limit::constant(most),
                };
            }
            limit.sources = sources;
        }
        let basis = match basis {
            Basis::Operators => Basis::Rounds(1),
            Basis::Rounds(count) => Basis::Rounds(count.saturating_add(1)),
        };
        (!holds).then_some(Shape::Within {
            ends: wider,
            unit,
            basis,
        })
    }

    /// Whether a value with the limit `seen` has `limit` too. None exceeds `most`.
    fn stays_below(
        &mut self,
        own: Loop<'_>,
        facts: &Facts,
        seen: &Limit,
        limit: &Limit,
        basis: Basis,
        most: i128,
    ) -> bool {
        let is_fixed = |bound: &&Sum| bound.as_constant() == Some(limit.always);
        let Some(bound) = limit
            .at_launch
            .as_ref()
            .filter(|bound| !is_fixed(bound) || seen.always > limit.always)
        else {
            return seen.always <= limit.always;
        };
        let is_implied = limit.always >= self.atoms.interval(bound).high.min(most);
        let Some(at) = own
            .step
            .or(own.condition)
            .filter(|_| is_implied || seen.always <= limit.always)
        else {
            return false;
        };
        let site = self.site(at, Remedy::OtherPlan);
        match self.outcome(&site, seen, bound) {
            Outcome::Proved => true,
            Outcome::Tested if basis == Basis::Operators => {
                let risk = |_: &Self| {
                    Risk::Other(
                        "may make a loop's counter wrap round or change its sign".to_owned(),
                    )
                };
                self.demand(facts, &site, seen, bound, &risk);
                true
            }
            _ => false,
        }
    }
}

impl Guess {
    fn new(variable: usize, cell: &Cell, shape: Shape) -> Self {
        Self {
            variable,
            cell: cell.clone(),
            // Few loops around a barrier are controlled by floats, and this saves most a round.
            is_uniform: cell.value.is_uniform && !matches!(shape, Shape::Opaque),
            shape,
            objects: match &cell.value.kind {
                Kind::Pointer(pointer) => pointer.objects.clone(),
                _ => Vec::new(),
            },
        }
    }
}
