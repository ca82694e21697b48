//! Loops: guess what holds at the start of every round, and run one round to verify it, until the
//! guesses hold.

use clbake_frontend::symbol::sym;

use super::{
    Analysis, Analyzed, Refusal,
    assignment::{Assignment, unconverted},
    guards::Object,
    interval::Interval,
    limit::{Ends, MOST_EFFORT},
    state::State,
    statement::ExitKind,
    sum::Sum,
    value::{Cell, Cells, Kind},
};
use crate::{
    typed::{Body, ExprId, ExprKind, StatementId},
    types::Class,
};

/// No loop gets through more rounds.
const MOST_ROUNDS: i128 = 1 << 62;
/// How many rounds of one loop may be run one by one.
const MOST_UNROLLED: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Loop<'b> {
    pub body: &'b Body,
    pub id: StatementId,
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub tests_first: bool,
}

/// The states after one round: where it goes on, and where its condition has ended it.
type Round = [Option<State>; 2];

impl<'a> Analysis<'a> {
    pub(super) fn repeat(&mut self, own: Loop<'_>, start: State) -> Analyzed<Option<State>> {
        let (exits, barriers) = (self.exits.len(), self.barriers.len());
        let (mut after, rest) = self.unroll(own, start.clone())?;
        if let Some(entry) = rest {
            let end = self.all_rounds(own, &entry, barriers)?;
            after = self.join(after, end);
        }
        let after = self.land(after, exits, ExitKind::Break, &start);
        Ok(self.finish(after, &start, exits))
    }

    /// The assignments that are run in each round.
    pub(super) fn assignments_in(&self, own: Loop<'_>) -> &'a [Assignment] {
        let whole = own.body.get(own.id).span;
        let header = own.condition.or(own.step).filter(|_| own.tests_first);
        let first = header.map_or(own.body.get(StatementId(own.id.0 + 1)).span, |id| {
            self.program.expressions[id].span
        });
        let index = |token: u32| self.assignments.partition_point(|one| one.start < token);
        &self.assignments[index(first.start)..index(whole.end)]
    }

    fn round(&mut self, own: Loop<'_>, head: State) -> Analyzed<Round> {
        let test = |this: &mut Self, state| match own.condition {
            Some(condition) => this.branch(state, condition),
            None => Ok([Some(state), None]),
        };
        let (start, exits) = (head.clone(), self.exits.len());
        let [inside, ended] = match own.tests_first {
            true => test(self, head)?,
            false => [Some(head), None],
        };
        let Some(inside) = inside else {
            return Ok([None, ended]);
        };
        let end = self.statement(own.body, StatementId(own.id.0 + 1), inside)?;
        let Some(mut end) = self.land(end, exits, ExitKind::Continue, &start) else {
            return Ok([None, ended]);
        };
        if let Some(step) = own.step {
            self.value(&mut end, step)?;
        }
        match own.tests_first {
            true => Ok([Some(end), ended]),
            false => test(self, end),
        }
    }

    /// Runs the first rounds one by one, where a guess would lose too much: in a loop that doubles
    /// or halves a constant, or that fills an array. Gives the state after the loop, and that in
    /// which it goes on.
    fn unroll(
        &mut self,
        own: Loop<'_>,
        mut state: State,
    ) -> Analyzed<(Option<State>, Option<State>)> {
        let scales = self.assignments_in(own).iter().any(|one| {
            let cells = state.position(self.object_of(one.variable)).map(|index| &state.variables[index].1);
            let is_constant = |cell: &Cell| matches!(&cell.value.kind, Kind::Integer(sum, _) if sum.terms.is_empty());
            matches!(one.operator, Some(sym::MUL_ASSIGN | sym::DIV_ASSIGN))
                && cells.is_some_and(|cells| cells.0.first().is_some_and(is_constant))
        });
        let (mut after, mut unset) = (None, self.unset_bytes(&state));
        let mut goes_on = scales || unset > 0;
        for _ in 0..MOST_UNROLLED {
            if !goes_on || self.atoms.effort > MOST_EFFORT / 4 || !self.is_decided(own, &state)? {
                break;
            }
            let [next, ended] = self.round(own, state)?;
            after = self.join(after, ended);
            let Some(next) = next else {
                return Ok((after, None));
            };
            let before = std::mem::replace(&mut unset, self.unset_bytes(&next));
            (state, goes_on) = (next, scales || (0 < unset && unset < before));
        }
        Ok((after, Some(state)))
    }

    /// How many bytes of private arrays and structs have no value yet.
    fn unset_bytes(&self, state: &State) -> u64 {
        let unset = |(object, cells): &(Object, Cells)| {
            let ty = self.type_of(*object);
            let has_parts = matches!(self.program.types.class(ty), Class::Other);
            let size = self.bytes_of(ty).filter(|_| has_parts).unwrap_or(0);
            size.saturating_sub(cells.initialised_bytes())
        };
        state
            .variables
            .iter()
            .map(unset)
            .fold(0, u64::saturating_add)
    }

    /// Whether the loop's condition has a constant value in `state`.
    fn is_decided(&mut self, own: Loop<'_>, state: &State) -> Analyzed<bool> {
        let (Some(condition), true) = (own.condition, own.tests_first) else {
            return Ok(!own.tests_first && own.condition.is_some_and(|id| matches!(unconverted(self.program, id), ExprKind::Constant(value, _) if !value.is_true())));
        };
        let demands = self.demands.len();
        let ways = self.branch(state.clone(), condition)?;
        self.demands.truncate(demands);
        Ok(ways.iter().any(Option::is_none))
    }

    /// The state in which the loop's condition ends it. There were `barriers` before the loop.
    fn all_rounds(
        &mut self,
        own: Loop<'_>,
        entry: &State,
        barriers: usize,
    ) -> Analyzed<Option<State>> {
        let (demands, exits) = (self.demands.len(), self.exits.len());
        let mut guesses = self.first_guesses(own, entry);
        let (rounds, head, [next, ended]) = loop {
            let rounds = self
                .atoms
                .unknown(Ends::of(Interval::new(0, MOST_ROUNDS), 0));
            let head = self.head(entry, &guesses, &rounds);
            let round = self.round(own, head.clone())?;
            let Some(next) = &round[0] else {
                break (rounds, head, round);
            };
            if self.verify(own, &mut guesses, entry, &head, next) {
                break (rounds, head, round);
            }
            self.demands.truncate(demands);
            self.exits.truncate(exits);
        };
        let Some(next) = next else {
            return Ok(ended);
        };
        if let Some(&barrier) = self.barriers.get(barriers) {
            self.demand_company(&next, barrier);
        }
        // Work-items that have left in an earlier round are missing at each exit too.
        for exit in &mut self.exits[exits..] {
            exit.state.add_splits(&next.splits);
        }
        let Some(mut after) = ended else {
            return match self.exits.len() > exits {
                true => Ok(None),
                false => Err(Refusal::new(
                    own.body.get(own.id).span,
                    "has a loop that never ends",
                )),
            };
        };
        // A compiler may drop a loop that does nothing, so that it has ended says nothing.
        after.facts = after.facts.shared_with(&head.facts);
        after.add_splits(&next.splits);
        let last = next.facts.limit(&mut self.atoms, &rounds);
        if let (Some(last), 0) = (last.at_launch, last.sources) {
            let most = self.atoms.max(&(&last + 1), &Sum::ZERO);
            after.facts.assume(&mut self.atoms, &(&most - &rounds));
        }
        Ok(Some(after))
    }
}
