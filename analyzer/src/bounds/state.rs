//! What is known at one point of a kernel, and what is left of it where two paths meet.

use std::rc::Rc;

use clbake_frontend::Scalar;

use super::{
    Analysis,
    facts::Facts,
    guards::Object,
    interval::Interval,
    limit::Ends,
    sum::{Sum, greatest_common_divisor},
    value::{Cell, Cells, Kind, Pointer, Value},
};
use crate::tokens::Span;

/// No type needs more alignment, so no more is tracked.
pub(super) const LARGEST_ALIGNMENT: i128 = 128;

#[derive(Clone, Default)]
pub(super) struct State {
    /// The private variables that are in scope, here or in a caller, oldest first.
    pub variables: Vec<(Object, Cells)>,
    pub facts: Facts,
    /// The branches at which other work-items of the group may have gone another way.
    pub splits: Vec<Rc<Split>>,
}

/// A branch on a value that is not uniform.
pub(super) struct Split {
    pub span: Span,
    /// What holds on each of its two ways.
    pub ways: [Facts; 2],
}

impl State {
    pub fn position(&self, object: Object) -> Option<usize> {
        self.variables.iter().rposition(|entry| entry.0 == object)
    }

    pub fn add_splits(&mut self, splits: &[Rc<Split>]) {
        for split in splits {
            if !self.splits.iter().any(|own| Rc::ptr_eq(own, split)) {
                self.splits.push(split.clone());
            }
        }
    }

    /// Notes that all work-items that were at `start` are together again, and says whether they
    /// may have been apart. If so, what they have changed meanwhile is not uniform.
    pub fn reunite(&mut self, start: &Self) -> bool {
        if self.splits.len() == start.splits.len() {
            return false;
        }
        self.splits.clone_from(&start.splits);
        for ((_, now), (_, before)) in self.variables.iter_mut().zip(&start.variables) {
            if !Rc::ptr_eq(&now.0, &before.0) {
                *now = now.map(|cell| {
                    let is_unchanged = before.exactly(cell.start, cell.end) == Some(&cell.value);
                    cell.value.clone().uniform_if(is_unchanged)
                });
            }
        }
        true
    }
}

impl Analysis<'_> {
    /// The state after either path; `None` stands for a path that is never taken.
    pub(super) fn join(&mut self, left: Option<State>, right: Option<State>) -> Option<State> {
        match (left, right) {
            (Some(left), Some(right)) => Some(self.join_both(left, &right)),
            (left, right) => left.or(right),
        }
    }

    pub(super) fn join_both(&mut self, mut left: State, right: &State) -> State {
        self.atoms.effort += 1 + left.variables.len() / 4;
        let pairs = left.variables.iter().zip(&right.variables);
        let shared = pairs.take_while(|(own, theirs)| own.0 == theirs.0).count();
        left.variables.truncate(shared);
        let facts = [&left.facts, &right.facts];
        for ((_, own), (_, theirs)) in left.variables.iter_mut().zip(&right.variables) {
            if own != theirs {
                *own = self.join_cells([own, theirs], facts);
            }
        }
        left.facts = left.facts.shared_with(&right.facts);
        left.add_splits(&right.splits);
        left
    }

    /// The same for paths that each give a value.
    pub(super) fn join_results(
        &mut self,
        left: Option<(State, Value)>,
        right: Option<(State, Value)>,
    ) -> Option<(State, Value)> {
        match (left, right) {
            (Some(left), Some(right)) => {
                let value = self.join_values([&left.1, &right.1], [&left.0.facts, &right.0.facts]);
                Some((self.join_both(left.0, &right.0), value))
            }
            (left, right) => left.or(right),
        }
    }

    fn join_cells(&mut self, [left, right]: [&Cells; 2], facts: [&Facts; 2]) -> Cells {
        let mut cells = Vec::new();
        self.atoms.effort += left.0.len();
        for own in left.0.iter() {
            for theirs in right.overlapping(own.start, own.end) {
                let parts = [
                    own.clipped(theirs.start, theirs.end),
                    theirs.clipped(own.start, own.end),
                ];
                if let [Some(own), Some(theirs)] = parts {
                    let value = self.join_values([&own.value, &theirs.value], facts);
                    cells.push(Cell { value, ..own });
                }
            }
        }
        Cells(Rc::new(cells))
    }

    /// A value that is one of two, each where its own facts hold.
    pub(super) fn join_values(&mut self, [left, right]: [&Value; 2], facts: [&Facts; 2]) -> Value {
        let is_uniform = left.is_uniform && right.is_uniform;
        let kind = match (&left.kind, &right.kind) {
            (own, theirs) if own == theirs => {
                return Value {
                    kind: own.clone(),
                    is_uniform,
                    fits: left.fits && right.fits,
                };
            }
            (&Kind::Integer(_, scalar), &Kind::Integer(_, other))
                if scalar.size() == other.size() && !self.has_wild_bool =>
            {
                let [left, right] = [(left, facts[0]), (right, facts[1])]
                    .map(|(value, facts)| self.exact_as(facts, value, scalar).unwrap_or(Sum::LOST));
                Kind::Integer(self.join_integers([&left, &right], scalar, facts), scalar)
            }
            (Kind::Pointer(own), Kind::Pointer(theirs)) => Kind::Pointer(Pointer {
                objects: own.objects_with(&theirs.objects),
                offset: match (&own.offset, &theirs.offset) {
                    _ if self.has_wild_bool => None,
                    (Some(own), Some(theirs)) => Some(self.join_offsets([own, theirs], facts)),
                    _ => None,
                },
            }),
            (Kind::Parts(own), Kind::Parts(theirs)) => {
                Kind::Parts(self.join_cells([own, theirs], facts))
            }
            // Bytes that one of them lacks must stay uninitialised.
            (Kind::Parts(cells), _) | (_, Kind::Parts(cells)) => {
                Kind::Parts(cells.map(|_| self.opaque(false)))
            }
            _ => self.opaque(is_uniform).kind,
        };
        Value::new(kind, is_uniform)
    }

    fn join_integers(&mut self, sums: [&Sum; 2], scalar: Scalar, facts: [&Facts; 2]) -> Sum {
        let implied = |way: usize| facts[way].beyond(facts[1 - way]);
        match sums.map(Sum::as_constant) {
            [Some(0), Some(1)] => return self.atoms.truth([implied(0), implied(1)]),
            [Some(1), Some(0)] => return self.atoms.truth([implied(1), implied(0)]),
            _ => {}
        }
        let ends = self.hull(sums, facts);
        self.atoms.unknown(ends.within(Interval::of(scalar)))
    }

    /// The common factor stays outside the new atom, where the check of alignment finds it.
    fn join_offsets(&mut self, offsets: [&Sum; 2], facts: [&Facts; 2]) -> Sum {
        if offsets[0] == offsets[1] {
            return offsets[0].clone();
        }
        let unit = greatest_common_divisor(alignment(offsets[0]), alignment(offsets[1]));
        let [left, right] = offsets.map(|offset| offset.divided(unit));
        let ends = self.hull([&left, &right], facts);
        &self.atoms.unknown(ends) * unit
    }

    fn hull(&mut self, sums: [&Sum; 2], facts: [&Facts; 2]) -> Ends {
        let [left, right] = [0, 1].map(|way| {
            let mut ends = facts[way].ends(&mut self.atoms, sums[way]);
            // A way that the launch's arguments rule out must not widen the result.
            for fact in facts[way].beyond(facts[1 - way]) {
                if self.atoms.is_known(&fact.sum) {
                    let ruled_out = self.atoms.minus_one_if_negative(&fact.sum);
                    for limit in [&mut ends.down, &mut ends.up] {
                        let lowered = |sum: Sum| sum.plus_times(1 << 40, &ruled_out);
                        limit.at_launch = limit.at_launch.take().map(lowered);
                    }
                }
            }
            ends
        });
        left.hull(&mut self.atoms, &right)
    }
}

/// The greatest power of two, up to the largest alignment, that `offset` is always a multiple of.
pub(super) fn alignment(offset: &Sum) -> i128 {
    [offset.constant, offset.common_factor()]
        .into_iter()
        .fold(LARGEST_ALIGNMENT, greatest_common_divisor)
}
