//! Conditions, and what they tell of each way out of a branch.

use std::rc::Rc;

use clbake_frontend::{
    Scalar,
    symbol::{Sym, sym},
};

use super::{
    Analysis, Analyzed,
    atoms::Definition,
    facts::{Fact, Facts},
    guards::Object,
    state::{Split, State},
    sum::Sum,
    value::{Kind, Pointer, Value},
};
use crate::{
    tokens::Span,
    typed::{ExprId, ExprKind},
    types::{Class, TypeKind},
};

/// The states in which a condition is true and false; `None` for one that is never reached.
pub(super) type Ways = [Option<State>; 2];

pub(super) fn is_comparison(operator: Sym) -> bool {
    matches!(
        operator,
        sym::LESS
            | sym::GREATER
            | sym::LESS_EQUAL
            | sym::GREATER_EQUAL
            | sym::EQUAL
            | sym::NOT_EQUAL
    )
}

impl Analysis<'_> {
    /// Evaluates the condition `id`. At least one way is reached.
    pub(super) fn branch(&mut self, state: State, id: ExprId) -> Analyzed<Ways> {
        self.descend(self.program.expressions[id].span)?;
        let ways = self.branch_unchecked(state, id);
        self.depth -= 1;
        ways
    }

    fn branch_unchecked(&mut self, mut state: State, id: ExprId) -> Analyzed<Ways> {
        let (expression, types) = (self.program.expressions[id], &self.program.types);
        let is_scalar = matches!(types.class(expression.ty), Class::Number(_));
        match expression.kind {
            ExprKind::Unary(sym::NOT, operand) if is_scalar => {
                let [yes, no] = self.branch(state, operand)?;
                Ok([no, yes])
            }
            ExprKind::Binary(operator @ (sym::AND | sym::OR), left, right) if is_scalar => {
                let (goes_on, decided) = if operator == sym::AND { (0, 1) } else { (1, 0) };
                let mut first = self.branch(state, left)?;
                let Some(state) = first[goes_on].take() else {
                    return Ok(first);
                };
                let mut ways = self.branch(state, right)?;
                ways[decided] = self.join(first[decided].take(), ways[decided].take());
                Ok(ways)
            }
            ExprKind::Binary(operator, left, right) if is_scalar && is_comparison(operator) => {
                let operands = self.operands(&mut state, &[left, right])?;
                Ok(self.compare(
                    state,
                    operator,
                    [&operands[0], &operands[1]],
                    expression.span,
                ))
            }
            ExprKind::Convert(operand) | ExprKind::Cast(operand)
                if types.kind(expression.ty) == TypeKind::Bool =>
            {
                self.branch(state, operand)
            }
            _ => {
                let value = self.value(&mut state, id)?;
                let zero = Value::constant(0, Scalar::Int);
                Ok(self.compare(state, sym::NOT_EQUAL, [&value, &zero], expression.span))
            }
        }
    }

    /// The value of the condition `id`, as 0 or 1 of the type `scalar`.
    pub(super) fn truth(
        &mut self,
        state: &mut State,
        id: ExprId,
        scalar: Scalar,
    ) -> Analyzed<Value> {
        let [yes, no] = self.branch(state.clone(), id)?;
        let results = [(yes, 1), (no, 0)];
        let results = results.map(|(way, truth)| Some((way?, Value::constant(truth, scalar))));
        Ok(self.rejoin(state, results))
    }

    /// Goes on from `state` with whichever of the results of a branch is reached.
    pub(super) fn rejoin(
        &mut self,
        state: &mut State,
        [yes, no]: [Option<(State, Value)>; 2],
    ) -> Value {
        let Some((mut after, value)) = self.join_results(yes, no) else {
            return self.opaque(false);
        };
        let was_split = after.reunite(state);
        *state = after;
        value.uniform_if(!was_split)
    }

    pub(super) fn compare(
        &mut self,
        state: State,
        operator: Sym,
        [left, right]: [&Value; 2],
        span: Span,
    ) -> Ways {
        let mut ways = [state.facts.clone(), state.facts.clone()];
        let possible = match self.difference(&state.facts, operator, left, right) {
            Some(excess) => self.learn(&mut ways, operator, &excess),
            None => [true; 2],
        };
        let mut splits = state.splits.clone();
        if possible == [true; 2] && !(left.is_uniform && right.is_uniform) {
            let ways = ways.clone();
            splits.push(Rc::new(Split { span, ways }));
        }
        let [yes, no] = ways.map(|facts| State {
            variables: state.variables.clone(),
            facts,
            splits: splits.clone(),
        });
        self.atoms.effort += 1 + state.variables.len() / 4;
        let [can_be_true, can_be_false] = possible;
        [
            can_be_true.then_some(yes),
            (can_be_false || !can_be_true).then_some(no),
        ]
    }

    /// A number that compares with zero as `left` does with `right`.
    fn difference(
        &mut self,
        facts: &Facts,
        operator: Sym,
        left: &Value,
        right: &Value,
    ) -> Option<Sum> {
        let is_null = |value: &Value| match &value.kind {
            Kind::Pointer(pointer) => *pointer == Pointer::to(Object::Null),
            Kind::Integer(sum, _) => *sum == Sum::ZERO,
            _ => false,
        };
        let pointer = match (&left.kind, &right.kind) {
            (Kind::Integer(..), Kind::Integer(..)) => {
                return Some(&self.number(facts, left)? - &self.number(facts, right)?);
            }
            _ if !matches!(operator, sym::EQUAL | sym::NOT_EQUAL) => return None,
            (Kind::Pointer(pointer), _) if is_null(right) => pointer,
            (_, Kind::Pointer(pointer)) if is_null(left) => pointer,
            _ => return None,
        };
        // A kernel sees `NULL` for a buffer exactly if that is empty.
        match (
            &pointer.objects[..],
            pointer.offset.as_ref()?.as_constant()?,
        ) {
            ([Object::Null], 0) => Some(Sum::ZERO),
            (&[object], 0) if self.is_buffer(object) => Some(self.size_of(object)),
            _ => None,
        }
    }

    /// Adds to `ways` what follows if `excess` does and does not compare so with zero, and says
    /// which of the two are possible.
    fn learn(&mut self, ways: &mut [Facts; 2], operator: Sym, excess: &Sum) -> [bool; 2] {
        let margin = match operator {
            sym::GREATER_EQUAL => excess.clone(),
            sym::GREATER => excess - 1,
            sym::LESS_EQUAL => -excess,
            sym::LESS => &-excess - 1,
            _ => {
                let [equal, unequal] = if operator == sym::EQUAL {
                    [0, 1]
                } else {
                    [1, 0]
                };
                let mut possible = [true; 2];
                possible[equal] = self.learn_zero(&mut ways[equal], excess);
                possible[unequal] = self.learn_nonzero(&mut ways[unequal], excess);
                return possible;
            }
        };
        [
            ways[0].assume(&mut self.atoms, &margin),
            ways[1].assume(&mut self.atoms, &(&-&margin - 1)),
        ]
    }

    fn learn_zero(&mut self, facts: &mut Facts, sum: &Sum) -> bool {
        for fact in self.implied_by(sum, 0) {
            facts.insert(fact);
        }
        facts.assume(&mut self.atoms, sum) && facts.assume(&mut self.atoms, &-sum)
    }

    fn learn_nonzero(&mut self, facts: &mut Facts, sum: &Sum) -> bool {
        for fact in self.implied_by(sum, 1) {
            facts.insert(fact);
        }
        if self.atoms.is_known(sum) {
            let magnitude = self.atoms.max(sum, &-sum);
            return facts.assume(&mut self.atoms, &(&magnitude - 1));
        }
        // This says something only of a value that may be zero at one of its ends.
        for sum in [sum.clone(), -sum] {
            let limit = facts.limit(&mut self.atoms, &sum);
            if limit.sources & !self.atoms.sources(&sum) != 0 {
                continue;
            }
            if limit.always == 0 {
                return facts.assume(&mut self.atoms, &(&-&sum - 1));
            }
            if let Some(most) = limit.at_launch.filter(|most| !most.terms.is_empty()) {
                let magnitude = self.atoms.max(&most, &-&most);
                let tighter = &(&most - 1) + &self.atoms.min(&magnitude, &Sum::constant(1));
                facts.assume(&mut self.atoms, &(&tighter - &sum));
            }
        }
        true
    }

    /// What holds if `sum` is the value of a condition, and that value is `truth`.
    pub(super) fn implied_by(&self, sum: &Sum, truth: usize) -> Vec<Fact> {
        match sum
            .as_atom()
            .map(|atom| self.atoms.definition(atom))
            .as_deref()
        {
            Some(Definition::Truth(implied)) => implied[truth].clone(),
            _ => Vec::new(),
        }
    }
}
