//! Runs statements. Each takes the state before it and gives that after it, or `None` if it never
//! gets to its end. A jump leaves its state among the *exits*, for its target to pick up.

use clbake_frontend::{AddressSpace, symbol::sym};
use clbake_lean::Collect;

use super::{
    Analysis, Analyzed, Refusal,
    guards::Object,
    loops::Loop,
    state::State,
    value::{Cells, Value},
};
use crate::typed::{Body, ExprId, Item, StatementId, StatementKind, VariableId};

pub(super) struct Exit {
    pub kind: ExitKind,
    pub state: State,
    pub value: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExitKind {
    Break,
    Continue,
    Return,
}

impl Exit {
    pub fn new(kind: ExitKind, state: State) -> Self {
        Self {
            kind,
            state,
            value: None,
        }
    }
}

impl Analysis<'_> {
    pub(super) fn statement(
        &mut self,
        body: &Body,
        id: StatementId,
        state: State,
    ) -> Analyzed<Option<State>> {
        self.descend(body.get(id).span)?;
        let after = self.statement_unchecked(body, id, state);
        self.depth -= 1;
        after
    }

    fn statement_unchecked(
        &mut self,
        body: &Body,
        id: StatementId,
        mut state: State,
    ) -> Analyzed<Option<State>> {
        let (statement, inner) = (body.get(id), StatementId(id.0 + 1));
        let repeat = |condition, step, tests_first| Loop {
            body,
            id,
            condition,
            step,
            tests_first,
        };
        let kind = match &statement.kind {
            kind @ (StatementKind::Empty
            | StatementKind::Declaration(_)
            | StatementKind::Expression(_)) => {
                self.simple_statement(&mut state, kind)?;
                return Ok(Some(state));
            }
            StatementKind::Block => return self.block(body, id, state),
            &StatementKind::If(condition) => return self.choice(body, id, condition, state),
            &StatementKind::Switch(selector) => return self.switch(body, id, selector, state),
            &StatementKind::While(condition) => {
                return self.repeat(repeat(Some(condition), None, true), state);
            }
            &StatementKind::Do(condition) => {
                return self.repeat(repeat(Some(condition), None, false), state);
            }
            StatementKind::For(header) => {
                let outer = state.variables.len();
                self.simple_statement(&mut state, &header.start)?;
                let after = self.repeat(repeat(header.condition, header.step, true), state)?;
                return Ok(leave_scope(after, outer));
            }
            StatementKind::Label(_) if inner == statement.next => return Ok(Some(state)),
            StatementKind::Label(_) => return self.statement(body, inner, state),
            StatementKind::Break => ExitKind::Break,
            StatementKind::Continue => ExitKind::Continue,
            StatementKind::Return(_) => ExitKind::Return,
            _ => {
                return Err(Refusal::new(
                    statement.span,
                    "has code that only the driver understands",
                ));
            }
        };
        let mut value = None;
        if let StatementKind::Return(Some(result)) = statement.kind {
            let function = &self.program.functions[self.calls[self.call as usize].function];
            value = Some(self.value_as(&mut state, result, function.result)?);
        }
        self.exits.push(Exit { kind, state, value });
        Ok(None)
    }

    fn simple_statement(&mut self, state: &mut State, kind: &StatementKind) -> Analyzed {
        match kind {
            &StatementKind::Expression(id) => _ = self.value(state, id)?,
            StatementKind::Declaration(items) => {
                for &item in items {
                    if let Item::Variable(id) = item {
                        self.declare(state, id, None)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Brings a variable into scope, with its initialiser or with the argument of a call.
    pub(super) fn declare(
        &mut self,
        state: &mut State,
        id: VariableId,
        argument: Option<Value>,
    ) -> Analyzed {
        let (variable, object) = (&self.program.variables[id], Object::Variable(self.call, id));
        let size = self.bytes_of(variable.ty).ok_or_else(|| {
            Refusal::new(variable.span, "has a type whose size only the driver knows")
        })?;
        if self.space_of(object) != AddressSpace::Private {
            return Ok(());
        }
        if self.declared.insert(object) {
            self.private_bytes = self.private_bytes.saturating_add(size);
        }
        let index = state.variables.len();
        state.variables.push((object, Cells::default()));
        let value = match &variable.initializer {
            Some(items) => Some(self.initial_value(state, items, variable.ty, variable.span)?),
            None => argument,
        };
        if let Some(value) = value {
            state.variables[index].1 = Cells::of(value, size);
        }
        Ok(())
    }

    fn block(&mut self, body: &Body, id: StatementId, mut state: State) -> Analyzed<Option<State>> {
        let outer = state.variables.len();
        for inner in body.inside(id) {
            match self.statement(body, inner, state)? {
                Some(after) => state = after,
                None => return Ok(None),
            }
        }
        Ok(leave_scope(Some(state), outer))
    }

    fn choice(
        &mut self,
        body: &Body,
        id: StatementId,
        condition: ExprId,
        state: State,
    ) -> Analyzed<Option<State>> {
        let (parts, exits) = (body.inside(id), self.exits.len());
        let mut after = None;
        for (index, way) in self
            .branch(state.clone(), condition)?
            .into_iter()
            .enumerate()
        {
            let end = match (way, parts.get(index)) {
                (Some(way), Some(&part)) => self.statement(body, part, way)?,
                (way, _) => way,
            };
            after = self.join(after, end);
        }
        Ok(self.finish(after, &state, exits))
    }

    /// Ends a statement that began in the state `start`, when there were so many `exits`.
    pub(super) fn finish(
        &mut self,
        after: Option<State>,
        start: &State,
        exits: usize,
    ) -> Option<State> {
        let mut after = leave_scope(after, start.variables.len())?;
        if self.exits.len() == exits {
            after.reunite(start);
        }
        // Those who have jumped out of it are missing from here on.
        for exit in &self.exits[exits..] {
            after.add_splits(&exit.state.splits);
        }
        Some(after)
    }

    /// Removes the exits of `kind` that came after the first `count`.
    pub(super) fn take_exits(&mut self, count: usize, kind: ExitKind) -> Vec<Exit> {
        let taken = self.exits.extract_if(count.., |exit| exit.kind == kind);
        taken.collect_vec()
    }

    /// Joins those exits with `state`.
    pub(super) fn land(
        &mut self,
        mut state: Option<State>,
        count: usize,
        kind: ExitKind,
        start: &State,
    ) -> Option<State> {
        for exit in self.take_exits(count, kind) {
            state = self.join(state, leave_scope(Some(exit.state), start.variables.len()));
        }
        state
    }

    fn switch(
        &mut self,
        body: &Body,
        id: StatementId,
        selector: ExprId,
        mut start: State,
    ) -> Analyzed<Option<State>> {
        let (value, exits) = (self.value(&mut start, selector)?, self.exits.len());
        let (span, block) = (
            self.program.expressions[selector].span,
            StatementId(id.0 + 1),
        );
        let items = match body.get(block).kind {
            StatementKind::Block => body.inside(block),
            _ => vec![block],
        };
        // A label holds the statement that it labels, so a chain of them is consecutive.
        let labels = |item: StatementId| {
            let chain = (item.0..body.get(item).next.0).map(StatementId);
            chain.take_while(|&id| {
                matches!(
                    body.get(id).kind,
                    StatementKind::Case(_) | StatementKind::Default
                )
            })
        };
        let (mut entries, mut unmatched) = (Vec::new(), Some(start.clone()));
        for label in items.iter().flat_map(|&item| labels(item)) {
            if let (StatementKind::Case(case), Some(_)) = (&body.get(label).kind, &unmatched) {
                let ty = self.program.expressions[selector].ty;
                let mut state = unmatched.take().unwrap_or_default();
                let number = match case.last {
                    None => self.value_as(&mut state, case.first, ty)?,
                    Some(_) => self.opaque(true),
                };
                let [yes, no] = self.compare(state, sym::EQUAL, [&value, &number], span);
                entries.push((label, yes));
                unmatched = no;
            }
        }

        let mut current = None;
        for item in items {
            let mut inner = item;
            for label in labels(item) {
                let entry = match body.get(label).kind {
                    StatementKind::Default => unmatched.take(),
                    _ => entries
                        .iter_mut()
                        .find(|entry| entry.0 == label)
                        .and_then(|entry| entry.1.take()),
                };
                current = self.join(current, entry);
                inner = StatementId(label.0 + 1);
            }
            if inner != body.get(item).next
                && let Some(state) = current.take()
            {
                current = self.statement(body, inner, state)?;
            }
        }
        let after = self.join(current, unmatched);
        let after = self.land(after, exits, ExitKind::Break, &start);
        Ok(self.finish(after, &start, exits))
    }
}

fn leave_scope(state: Option<State>, outer: usize) -> Option<State> {
    let mut state = state?;
    state.variables.truncate(outer);
    Some(state)
}
