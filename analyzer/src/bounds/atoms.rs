//! The atoms that sums are made of, and the operations that are not linear.
//!
//! An atom is *known* if the host can compute it at a launch. The others *vary*: with the work-item,
//! the round of a loop or the contents of memory. Equal operations give the same atom, so what is
//! learnt of one use of an expression holds for the others.

use std::rc::Rc;

use clbake_interface::proof::{Input, Operation};
use rustc_hash::FxHashMap;

use super::{
    facts::Fact,
    interval::{INFINITE, Interval, add_highs, multiply},
    limit::{Ends, LARGEST_USEFUL},
    memo::{AtomSet, Memo, set_of},
    sum::{Atom, Sum, greatest_common_divisor},
};

/// How many `min`s and `max`s deep [`Atoms::is_never_negative`] looks.
const CASES: u32 = 2;

/// A set of the kernel's first 64 parameters.
pub(super) type Params = u64;

pub(super) enum Definition {
    Input(Input),
    Result(Operation, Sum, Sum),
    /// Only its ends are known.
    Unknown(Ends),
    /// Zero or one, with what each implies.
    Truth([Vec<Fact>; 2]),
}

struct Entry {
    definition: Rc<Definition>,
    interval: Interval,
    is_known: bool,
    sources: Params,
    /// `None` until they are asked for.
    consequences: Option<Rc<[Fact]>>,
}

#[derive(Default)]
pub(super) struct Atoms {
    entries: Vec<Entry>,
    inputs: FxHashMap<Input, Atom>,
    results: FxHashMap<(Operation, Sum, Sum), Atom>,
    pub memo: Memo,
    /// How much work has been done, in steps of roughly equal cost.
    pub effort: usize,
}

impl Atoms {
    pub fn input(&mut self, input: Input, interval: Interval) -> Sum {
        if let Some(&atom) = self.inputs.get(&input) {
            return Sum::of(atom);
        }
        let atom = self.add(Definition::Input(input.clone()), interval, true, 0);
        self.inputs.insert(input, atom);
        Sum::of(atom)
    }

    /// A new atom between `ends`.
    pub fn unknown(&mut self, ends: Ends) -> Sum {
        let (interval, sources) = (ends.interval(), ends.sources());
        Sum::of(self.add(Definition::Unknown(ends), interval, false, sources))
    }

    /// A new atom, where the facts at index 0 hold if it is zero and the others if it is one.
    pub fn truth(&mut self, implied: [Vec<Fact>; 2]) -> Sum {
        Sum::of(self.add(Definition::Truth(implied), Interval::new(0, 1), false, 0))
    }

    fn add(
        &mut self,
        definition: Definition,
        interval: Interval,
        is_known: bool,
        sources: Params,
    ) -> Atom {
        self.entries.push(Entry {
            definition: Rc::new(definition),
            interval,
            is_known,
            sources,
            consequences: None,
        });
        Atom(self.entries.len() as u32 - 1)
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    fn entry(&self, atom: Atom) -> &Entry {
        &self.entries.as_slice()[atom.0 as usize]
    }

    pub fn definition(&self, atom: Atom) -> Rc<Definition> {
        self.entry(atom).definition.clone()
    }

    pub fn varies(&self, atom: Atom) -> bool {
        !self.entry(atom).is_known
    }

    /// Whether `atom` comes from memory, and may have as many values as `all`.
    pub fn is_data_that_fills(&self, atom: Atom, all: Interval) -> bool {
        let Entry {
            sources, interval, ..
        } = self.entry(atom);
        *sources != 0 && interval.high.saturating_sub(interval.low) >= all.high - all.low
    }

    pub fn count_varying(&self, sum: &Sum) -> usize {
        let mut count = 0;
        for term in &sum.terms {
            count += usize::from(self.varies(term.0));
        }
        count
    }

    /// The atoms of `sum` that vary.
    pub fn varying(&self, sum: &Sum) -> AtomSet {
        let mut set = 0;
        for &(atom, _) in &sum.terms {
            if self.varies(atom) {
                set |= set_of(atom);
            }
        }
        set
    }

    pub fn is_known(&self, sum: &Sum) -> bool {
        !sum.is_lost && self.count_varying(sum) == 0
    }

    /// The parameters from whose memory some part of `sum` was read.
    pub fn sources(&self, sum: &Sum) -> Params {
        let mut sources = 0;
        for term in &sum.terms {
            sources |= self.entry(term.0).sources;
        }
        sources
    }

    /// The part of `sum` that varies, and the part that is known.
    pub fn split(&self, sum: &Sum) -> (Sum, Sum) {
        let mut varying = Sum::ZERO;
        let mut known = Sum::constant(sum.constant);
        known.is_lost = sum.is_lost;
        for &term in &sum.terms {
            if self.varies(term.0) {
                varying.terms.push(term);
            } else {
                known.terms.push(term);
            }
        }
        (varying, known)
    }

    /// The values that `sum` can have in any launch.
    pub fn interval(&self, sum: &Sum) -> Interval {
        if sum.is_lost {
            return Interval::ALL;
        }
        let (mut negated_low, mut high) = (-sum.constant, sum.constant);
        for &(atom, coefficient) in &sum.terms {
            let own = self.entry(atom).interval;
            let (down, up) = match coefficient {
                1 => (-own.low, own.high),
                -1 => (own.high, -own.low),
                2.. => (
                    multiply(-own.low, coefficient),
                    multiply(own.high, coefficient),
                ),
                _ => (
                    multiply(own.high, -coefficient),
                    multiply(own.low, coefficient),
                ),
            };
            negated_low = add_highs(negated_low, down);
            high = add_highs(high, up);
        }
        Interval::new(-negated_low, high)
    }

    pub fn is_never_negative(&mut self, sum: &Sum) -> bool {
        self.is_never_negative_in_cases(sum, CASES)
    }

    fn is_never_negative_in_cases(&mut self, sum: &Sum, depth: u32) -> bool {
        self.effort += 1;
        let interval = self.interval(sum);
        if interval.low >= 0 || interval.high < 0 || depth == 0 {
            return interval.low >= 0;
        }
        for &(atom, coefficient) in sum.terms.iter().rev() {
            if let Definition::Result(operation @ (Operation::Min | Operation::Max), left, right) =
                &*self.definition(atom)
            {
                let mut holds_for = |operand: &Sum| {
                    self.is_never_negative_in_cases(&sum.replace(atom, operand), depth - 1)
                };
                return match (*operation == Operation::Max) == (coefficient > 0) {
                    true => holds_for(left) || holds_for(right),
                    false => holds_for(left) && holds_for(right),
                };
            }
        }
        false
    }

    pub fn min(&mut self, left: &Sum, right: &Sum) -> Sum {
        self.extreme(Operation::Min, left, right)
    }

    pub fn max(&mut self, left: &Sum, right: &Sum) -> Sum {
        self.extreme(Operation::Max, left, right)
    }

    fn extreme(&mut self, operation: Operation, left: &Sum, right: &Sum) -> Sum {
        let excess = left - right;
        let left_is_greater = if self.is_never_negative(&excess) {
            true
        } else if self.is_never_negative(&-&excess) {
            false
        } else {
            // The constant stays outside, so that bounds which differ only in it share the atom.
            let shift = left.constant;
            return &self.result(operation, left - shift, right - shift) + shift;
        };
        match left_is_greater == (operation == Operation::Max) {
            true => left.clone(),
            false => right.clone(),
        }
    }

    /// Zero if `sum` is zero or more, and else minus one.
    pub fn minus_one_if_negative(&mut self, sum: &Sum) -> Sum {
        let not_positive = self.min(sum, &Sum::ZERO);
        self.max(&not_positive, &Sum::constant(-1))
    }

    pub fn multiply(&mut self, left: &Sum, right: &Sum) -> Sum {
        match (left.as_constant(), right.as_constant()) {
            (Some(factor), _) => return right * factor,
            (_, Some(factor)) => return left * factor,
            _ if left.is_lost || right.is_lost => return Sum::LOST,
            _ => {}
        }
        match (self.is_known(left), self.is_known(right)) {
            (true, false) => self.multiply(right, left),
            (false, true) => {
                // So `(y + 1) * width` and `y * width` share an atom.
                let (varying, known) = self.split(left);
                &self.product(&varying, right) + &self.multiply(&known, right)
            }
            _ if left.terms <= right.terms => self.product(left, right),
            _ => self.product(right, left),
        }
    }

    fn product(&mut self, left: &Sum, right: &Sum) -> Sum {
        let [(left, a), (right, b)] = [left, right].map(|sum| {
            let factor = greatest_common_divisor(sum.common_factor(), sum.constant);
            (sum.divided(factor), factor)
        });
        &(&self.result(Operation::Multiply, left, right) * a) * b
    }

    /// The quotient, rounded down. If the dividend or the divisor varies, the divisor must be
    /// positive wherever the result is used.
    pub fn divide(&mut self, dividend: &Sum, divisor: &Sum) -> Sum {
        if let Some(divisor) = divisor.as_constant() {
            let divisor = divisor.max(1);
            if dividend.common_factor() % divisor == 0 {
                return dividend.divided(divisor);
            }
        }
        self.result(Operation::Divide, dividend.clone(), divisor.clone())
    }

    /// What [`divide`](Self::divide) leaves over.
    pub fn remainder(&mut self, dividend: &Sum, divisor: &Sum) -> Sum {
        let quotient = self.divide(dividend, divisor);
        dividend - &self.multiply(&quotient, divisor)
    }

    /// The number in `interval` that differs from `sum` by a multiple of the interval's length.
    pub fn wrap(&mut self, sum: &Sum, interval: Interval) -> Sum {
        if self.is_known(sum) {
            return self.low_bits(sum, interval);
        }
        &self.remainder(&(sum - interval.low), &Sum::constant(interval.count())) + interval.low
    }

    /// The same number as one atom, which keeps no relation to the atoms of `sum`.
    pub fn low_bits(&mut self, sum: &Sum, interval: Interval) -> Sum {
        let mask = Sum::constant(interval.count() - 1);
        &self.result(Operation::And, sum - interval.low, mask) + interval.low
    }

    /// The result of `operation`, with no simplification but that of constants.
    pub fn result(&mut self, operation: Operation, left: Sum, right: Sum) -> Sum {
        self.effort += 4;
        if left.is_lost || right.is_lost {
            return Sum::LOST;
        }
        if let Some((left, right)) = left.as_constant().zip(right.as_constant()) {
            return operation
                .apply(left, right)
                .map_or(Sum::LOST, Sum::constant);
        }
        let key = (operation, left, right);
        if let Some(&atom) = self.results.get(&key) {
            return Sum::of(atom);
        }
        let (_, left, right) = key.clone();
        let interval = self.interval(&left).apply(operation, self.interval(&right));
        if interval.low == interval.high && interval.low.abs() != INFINITE {
            return Sum::constant(interval.low);
        }
        let is_known = self.is_known(&left) && self.is_known(&right);
        let sources = self.sources(&left) | self.sources(&right);
        let definition = Definition::Result(operation, left, right);
        let atom = self.add(definition, interval, is_known, sources);
        self.results.insert(key, atom);
        Sum::of(atom)
    }

    /// The facts that follow from the definition of `atom`.
    pub fn consequences(&mut self, atom: Atom) -> Rc<[Fact]> {
        if let Some(facts) = &self.entry(atom).consequences {
            return facts.clone();
        }
        let sums = self.margins(atom).into_iter();
        let facts = Rc::from_iter(sums.map(|sum| {
            let is_about_type = sum.constant > LARGEST_USEFUL;
            Fact::new(self, sum, is_about_type)
        }));
        self.entries[atom.0 as usize].consequences = Some(facts.clone());
        facts
    }

    /// Sums that the definition of `atom` keeps from being negative.
    fn margins(&mut self, atom: Atom) -> Vec<Sum> {
        let own = Sum::of(atom);
        let of_remainder =
            |remainder: Sum, divisor: &Sum| vec![&(divisor - &remainder) - 1, remainder];
        match &*self.definition(atom) {
            Definition::Result(Operation::Min, left, right) => vec![left - &own, right - &own],
            Definition::Result(Operation::Max, left, right) => vec![&own - left, &own - right],
            Definition::Result(Operation::Divide, dividend, divisor)
                if divisor.terms.is_empty() =>
            {
                of_remainder(dividend.plus_times(-divisor.constant, &own), divisor)
            }
            Definition::Result(Operation::Multiply, left, right) => {
                let quotients = [left, right].into_iter().filter_map(Sum::as_atom);
                for quotient in quotients {
                    if self.varies(quotient)
                        && let Definition::Result(Operation::Divide, dividend, divisor) =
                            &*self.definition(quotient)
                    {
                        return of_remainder(self.remainder(dividend, divisor), divisor);
                    }
                }
                Vec::new()
            }
            _ => Vec::new(),
        }
    }
}
