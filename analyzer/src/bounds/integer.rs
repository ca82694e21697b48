//! C's arithmetic on integers.
//!
//! Addition, multiplication and narrowing give the same result modulo the size of the type whether
//! or not an operand has wrapped round. So a value keeps its sum unwrapped until its exact value
//! matters, and by then a branch has often shown that it fits.

use clbake_frontend::{
    Scalar,
    symbol::{Sym, sym},
    value::is_signed,
};
use clbake_interface::proof::{Operation, Risk};
use clbake_lean::PushAll;

use super::{
    Analysis, Signed,
    demand::{Outcome, Remedy},
    facts::Facts,
    guards::CheckKind,
    interval::Interval,
    limit::Ends,
    sum::Sum,
    value::{Kind, Value},
};
use crate::typed::ExprId;

/// A longer sum is replaced by an atom, which keeps the cost of each operation bounded.
const MOST_TERMS: usize = 24;

impl Analysis<'_> {
    /// The value that a `scalar` has if it equals `sum` modulo its size.
    pub(super) fn exact(&mut self, facts: &Facts, sum: &Sum, scalar: Scalar) -> Sum {
        let all = Interval::of(scalar);
        if self.atoms.interval(sum).is_within(all) {
            return sum.clone();
        }
        if self.is_scrambled(facts, sum, all) {
            return self.atoms.low_bits(sum, all);
        }
        if !self.atoms.is_known(sum) && facts.ends(&mut self.atoms, sum).interval().is_within(all) {
            return sum.clone();
        }
        match self.atoms.wrap(sum, all) {
            wrapped if wrapped.is_lost => self.any_of(all, &[sum]),
            wrapped => wrapped,
        }
    }

    /// Whether `sum` adds up data that may fill `all`, and that no branch has tested. Hashes are made
    /// of such sums, and looking for their limits would take long and find none.
    fn is_scrambled(&self, facts: &Facts, sum: &Sum, all: Interval) -> bool {
        let mut untested = sum
            .terms
            .iter()
            .map(|term| term.0)
            .filter(|&atom| self.atoms.is_data_that_fills(atom, all) && !facts.mention(atom));
        untested.nth(1).is_some()
    }

    /// The exact value of an integer that is not erratic.
    pub(super) fn number(&mut self, facts: &Facts, value: &Value) -> Option<Sum> {
        match &value.kind {
            Kind::Integer(sum, _) if value.fits => Some(sum.clone()),
            Kind::Integer(sum, scalar) => Some(self.exact(facts, sum, *scalar)),
            _ => None,
        }
    }

    /// Some number in `interval` that is computed from `operands`.
    pub(super) fn any_of(&mut self, interval: Interval, operands: &[&Sum]) -> Sum {
        let sources = operands.iter().map(|sum| self.atoms.sources(sum));
        let sources = sources.fold(0, |all, more| all | more);
        self.atoms.unknown(Ends::of(interval, sources))
    }

    pub(super) fn integer(&mut self, sum: Option<Sum>, scalar: Scalar, is_uniform: bool) -> Value {
        let all = Interval::of(scalar);
        let sum = match sum {
            Some(sum) if sum.is_lost => return self.opaque(is_uniform),
            Some(sum) if sum.terms.len() > MOST_TERMS => self.any_of(all, &[&sum]),
            Some(sum) if sum.terms.is_empty() => {
                // `i + (size_t)-1` must come out as `i - 1`.
                let low = if scalar.size() < 4 {
                    all.low
                } else {
                    -all.count() / 2
                };
                Sum::constant((sum.constant - low).rem_euclid(all.count()) + low)
            }
            Some(sum) => sum,
            None => return self.opaque(is_uniform),
        };
        Value::new(Kind::Integer(sum, scalar), is_uniform)
    }

    /// The sum of `value` as a `scalar`, which is right modulo the size of that type.
    pub(super) fn sum_as(&mut self, facts: &Facts, value: &Value, scalar: Scalar) -> Option<Sum> {
        match &value.kind {
            Kind::Integer(sum, own) if own.size() >= scalar.size() => Some(sum.clone()),
            _ => self.number(facts, value),
        }
    }

    /// The exact value of `value` after a conversion to `scalar`.
    pub(super) fn exact_as(&mut self, facts: &Facts, value: &Value, scalar: Scalar) -> Option<Sum> {
        if matches!(value.kind, Kind::Integer(_, own) if own == scalar) {
            return self.number(facts, value);
        }
        let sum = self.sum_as(facts, value, scalar)?;
        Some(self.exact(facts, &sum, scalar))
    }

    /// Applies an operator that is no comparison, working in `scalar`. `at` is its expression.
    pub(super) fn arithmetic(
        &mut self,
        facts: &Facts,
        at: ExprId,
        operator: Sym,
        operands: [&Value; 2],
        scalar: Scalar,
    ) -> Value {
        let sum = match operator {
            sym::PLUS | sym::MINUS | sym::STAR => self.ring(facts, at, operator, operands, scalar),
            sym::SLASH | sym::PERCENT => self.division(facts, at, operator, operands, scalar),
            sym::SHIFT_LEFT | sym::SHIFT_RIGHT => self.shift(facts, operator, operands, scalar),
            _ => self.bitwise(facts, at, operator, operands, scalar),
        };
        let is_uniform = operands[0].is_uniform && operands[1].is_uniform;
        let mut result = self.integer(sum, scalar, is_uniform);
        result.fits = match operator {
            sym::PLUS | sym::MINUS | sym::STAR => {
                is_signed(scalar) && self.signed == Signed::MustFit
            }
            sym::SLASH | sym::PERCENT | sym::SHIFT_RIGHT => true,
            _ => false,
        } && matches!(&result.kind, Kind::Integer(sum, _) if !sum.terms.is_empty());
        result
    }

    fn ring(
        &mut self,
        facts: &Facts,
        at: ExprId,
        operator: Sym,
        operands: [&Value; 2],
        scalar: Scalar,
    ) -> Option<Sum> {
        let must_fit = is_signed(scalar) && self.signed == Signed::MustFit;
        let [left, right] = operands.map(|value| match must_fit {
            true => self.exact_as(facts, value, scalar),
            false => self.sum_as(facts, value, scalar),
        });
        let (left, right) = (left?, right?);
        let result = match operator {
            sym::PLUS => &left + &right,
            sym::MINUS => &left - &right,
            _ => self.atoms.multiply(&left, &right),
        };
        if result.is_lost && !must_fit {
            return Some(self.any_of(Interval::of(scalar), &[&left, &right]));
        }
        let risk = || format!("may overflow its type, `{}`", scalar.name());
        let fits = !must_fit || self.can_fit(facts, at, &result, Interval::of(scalar), &risk);
        fits.then_some(result)
    }

    /// Whether `sum` is always in `interval`, or the host will check that it is.
    pub(super) fn can_fit(
        &mut self,
        facts: &Facts,
        at: ExprId,
        sum: &Sum,
        interval: Interval,
        risk: &dyn Fn() -> String,
    ) -> bool {
        if self.atoms.interval(sum).is_within(interval) {
            return true;
        }
        let ends = facts.ends(&mut self.atoms, sum);
        let needs = [
            (ends.down, Sum::constant(-interval.low)),
            (ends.up, Sum::constant(interval.high)),
        ];
        let site = self.site(at, Remedy::OtherPlan);
        let mut outcomes = needs
            .iter()
            .map(|(limit, most)| self.outcome(&site, limit, most));
        if outcomes.any(|outcome| outcome == Outcome::Unproved) {
            return false;
        }
        for (limit, most) in &needs {
            self.demand(facts, &site, limit, most, &|_| Risk::Other(risk()));
        }
        true
    }

    fn division(
        &mut self,
        facts: &Facts,
        at: ExprId,
        operator: Sym,
        operands: [&Value; 2],
        scalar: Scalar,
    ) -> Option<Sum> {
        let [dividend, divisor] = operands.map(|value| self.exact_as(facts, value, scalar));
        let is_erratic = divisor.is_none() || (dividend.is_none() && is_signed(scalar));
        let site = self.site(at, Remedy::Check(CheckKind::Divisor, is_erratic));
        let risk = |_: &Self| Risk::Other("may divide by zero".to_owned());
        let Some(divisor) = divisor else {
            self.unproved(facts, &site, &risk);
            return None;
        };
        let ends = facts.ends(&mut self.atoms, &divisor);
        let Interval { low, high } = ends.interval();
        let any = |this: &mut Self| {
            let operands = [dividend.as_ref()?, &divisor];
            Some(this.any_of(Interval::of(scalar), &operands))
        };
        if high < -1 {
            return any(self);
        }
        let is_data = dividend
            .as_ref()
            .is_none_or(|sum| self.atoms.sources(sum) != 0);
        if low < 0 && is_data && self.atoms.is_known(&divisor) {
            // The quotient is of no use as an index, so the divisor may as well be negative.
            let margin = self.atoms.max(&(&divisor - 1), &(&-&divisor - 2));
            let limit = facts.limit(&mut self.atoms, &-&margin);
            let risk = |_: &Self| Risk::Other("divides by 0 or -1".to_owned());
            self.demand(facts, &site, &limit, &Sum::ZERO, &risk);
            return any(self);
        }
        let risk = |this: &Self| match low < 0 {
            true => Risk::Other("may divide by a number that is not positive".to_owned()),
            false => risk(this),
        };
        if self.demand(facts, &site, &ends.down, &Sum::constant(-1), &risk) == Outcome::Unproved {
            return any(self);
        }
        let dividend = dividend?;
        let is_never_negative = facts.limit(&mut self.atoms, &-&dividend).always <= 0;
        let atoms = &mut self.atoms;
        // C rounds towards zero, so a negative dividend is divided as its magnitude.
        let parts = match is_never_negative {
            true => [dividend, Sum::ZERO],
            false => [dividend.clone(), -&dividend].map(|part| atoms.max(&part, &Sum::ZERO)),
        };
        let [positive, negative] = parts.map(|part| match operator {
            _ if part == Sum::ZERO => part,
            sym::SLASH => atoms.divide(&part, &divisor),
            _ => atoms.remainder(&part, &divisor),
        });
        Some(&positive - &negative)
    }

    /// OpenCL C takes the count modulo the width, and lets a signed number lose bits.
    fn shift(
        &mut self,
        facts: &Facts,
        operator: Sym,
        [value, count]: [&Value; 2],
        scalar: Scalar,
    ) -> Option<Sum> {
        let count = self.number(facts, count)?;
        let counts = Interval::new(0, 8 * i128::from(scalar.size()) - 1);
        let factor = if self.atoms.is_known(&count) {
            let count = self.atoms.wrap(&count, counts);
            self.atoms
                .result(Operation::ShiftLeft, Sum::constant(1), count)
        } else {
            let own = facts.ends(&mut self.atoms, &count).interval();
            let fits = own.is_within(counts) && own.low <= own.high;
            let counts = if fits { own } else { counts };
            self.any_of(Interval::new(1 << counts.low, 1 << counts.high), &[&count])
        };
        if operator == sym::SHIFT_LEFT {
            let value = self.sum_as(facts, value, scalar)?;
            return Some(self.atoms.multiply(&value, &factor));
        }
        let value = self.exact_as(facts, value, scalar)?;
        Some(self.atoms.divide(&value, &factor))
    }

    fn bitwise(
        &mut self,
        facts: &Facts,
        at: ExprId,
        operator: Sym,
        operands: [&Value; 2],
        scalar: Scalar,
    ) -> Option<Sum> {
        let [left, right] = operands.map(|value| self.sum_as(facts, value, scalar));
        let (mut left, mut right) = (left?, right?);
        if self.atoms.is_known(&left) && !self.atoms.is_known(&right) {
            (left, right) = (right, left);
        }
        let all = Interval::of(scalar);
        if let (sym::AMPERSAND, Some(mask)) = (operator, right.as_constant()) {
            let bits = mask.rem_euclid(all.count());
            let [low_bits, other_bits] = [bits + 1, all.count() - bits].map(Sum::constant);
            if (bits + 1).count_ones() == 1 {
                return Some(self.atoms.remainder(&left, &low_bits));
            } else if other_bits.constant.count_ones() == 1 {
                return Some(&left - &self.atoms.remainder(&left, &other_bits));
            }
        }
        if operator == sym::AMPERSAND
            && !self.atoms.is_known(&left)
            && self.is_low_mask(facts, at, &right, all)
        {
            return Some(self.atoms.remainder(&left, &(&right + 1)));
        }
        let [left, right] = [left, right].map(|sum| self.exact(facts, &sum, scalar));
        let operation = match operator {
            sym::AMPERSAND => Operation::And,
            sym::BAR => Operation::Or,
            _ => Operation::Xor,
        };
        if self.atoms.is_known(&left) {
            return Some(self.atoms.result(operation, left, right));
        }
        let [own, theirs] = [&left, &right].map(|sum| facts.ends(&mut self.atoms, sum));
        let (a, b) = (own.interval(), theirs.interval());
        let sources = own.sources() | theirs.sources();
        let mut ends = Ends::of(a.apply(operation, b), sources).within(all);
        let mut implied = [Vec::new(), Vec::new()];
        for (operand, own) in [(&left, &own), (&right, &theirs)] {
            if operation == Operation::And && own.down.always <= 0 {
                ends.up = ends.up.tighter(&mut self.atoms, &own.up);
            }
            // `&` of truths is true only if both are, and `|` is false only if both are.
            let decided = usize::from(operation == Operation::And);
            implied[decided].push_all(self.implied_by(operand, decided));
        }
        if operation != Operation::Xor && ends.interval() == Interval::new(0, 1) && sources == 0 {
            let are_truths = [a, b].map(|own| own.is_within(Interval::new(0, 1))) == [true; 2];
            if are_truths {
                return Some(self.atoms.truth(implied));
            }
        }
        if operation != Operation::And && a.low >= 0 && b.low >= 0 {
            let total = facts.limit(&mut self.atoms, &(&left + &right));
            ends.up = ends.up.tighter(&mut self.atoms, &total);
        }
        Some(self.atoms.unknown(ends))
    }

    /// Whether `x & mask` can be taken for a remainder, because `mask` is written as one less than a
    /// number that the host can test for being a power of two.
    fn is_low_mask(&mut self, facts: &Facts, at: ExprId, mask: &Sum, all: Interval) -> bool {
        if mask.constant != -1 || !self.atoms.is_known(mask) || self.signed == Signed::Wraps {
            return false;
        }
        let stray_bits = self.atoms.result(Operation::And, mask.clone(), mask + 1);
        let risk = || "uses a mask that is not one less than a power of two".to_owned();
        self.can_fit(facts, at, mask, Interval::new(0, all.high), &risk)
            && self.can_fit(facts, at, &stray_bits, Interval::new(0, 0), &risk)
    }
}
