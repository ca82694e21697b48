//! Finds how large a sum can get where some facts hold, in terms that the host can compute.
//!
//! Only upper limits are worked out: a lower limit is the upper limit of the negated sum. There are
//! two ways to one, and the tighter is kept:
//!
//! - Each varying atom is replaced by its own limit, from its definition and from the facts.
//! - A fact is added that cancels several varying atoms at once, and the rest is limited in turn.
//!
//! The limit of an atom uses facts that mention other atoms, whose limits use facts too. A *level*
//! counts how often that may still happen, which rules out cycles.

use std::mem;

use clbake_interface::proof::Operation;
use clbake_lean::Collect;

use super::{
    atoms::{Atoms, Definition, Params},
    facts::{Fact, Facts},
    interval::{INFINITE, Interval, add_highs, multiply},
    memo::{Answer, AtomSet, Question, set_of},
    sum::{Atom, Sum},
};

pub(super) const TOP_LEVEL: u8 = 2;
/// For each level, how many facts may be added to one sum.
const MOST_CANCELLATIONS: [u8; TOP_LEVEL as usize + 1] = [1, 1, 3];
/// How many definitions deep the search goes, which bounds its use of the stack.
const MOST_NESTING: usize = 24;
/// A constant limit above this comes from the range of a type. No real buffer would meet it.
pub(super) const LARGEST_USEFUL: i128 = (1 << 30) - 2;
/// With more effort spent, only the ranges of types are used, until the analysis gives up.
pub(super) const MOST_EFFORT: usize = 400_000;

/// Two numbers that a value does not exceed.
#[derive(Clone, PartialEq)]
pub(super) struct Limit {
    /// One that the host can compute at a launch. `None` if there is no useful one.
    pub at_launch: Option<Sum>,
    /// One that holds in every launch.
    pub always: i128,
    /// The parameters whose memory must not change for them to hold.
    pub sources: Params,
}

/// The limit of a value, and that of its negation.
#[derive(Clone, PartialEq)]
pub(super) struct Ends {
    pub down: Limit,
    pub up: Limit,
}

impl Limit {
    pub fn constant(always: i128) -> Self {
        Self {
            at_launch: (always.abs() <= LARGEST_USEFUL).then(|| Sum::constant(always)),
            always,
            sources: 0,
        }
    }

    /// The limit that is the known value `sum`.
    pub fn known(atoms: &Atoms, sum: Sum) -> Self {
        Self {
            always: atoms.interval(&sum).high,
            at_launch: (!sum.is_lost).then_some(sum),
            sources: 0,
        }
    }

    /// The limit at a launch, be it useful or not.
    pub fn or_always(&self) -> Sum {
        let always = || Sum::constant(self.always);
        self.at_launch.clone().unwrap_or_else(always)
    }

    /// The limit of `a + factor * b`, for a positive factor.
    fn plus_times(&self, factor: i128, other: &Self) -> Self {
        let both = self.at_launch.as_ref().zip(other.at_launch.as_ref());
        Self {
            at_launch: both.map(|(own, theirs)| own.plus_times(factor, theirs)),
            always: add_highs(self.always, multiply(other.always, factor)),
            sources: self.sources | other.sources,
        }
    }

    /// Drops a lost sum, and lets a small constant stand in for a missing one.
    fn tidy(mut self) -> Self {
        self.at_launch = self.at_launch.filter(|sum| !sum.is_lost);
        if self.at_launch.is_none() {
            self.at_launch = Self::constant(self.always).at_launch;
        }
        self
    }

    /// The limit of a value that has both limits.
    pub fn tighter(&self, atoms: &mut Atoms, other: &Self) -> Self {
        let at_launch = match (&self.at_launch, &other.at_launch) {
            (Some(own), Some(theirs)) => Some(atoms.min(own, theirs)),
            (own, theirs) => own.clone().or(theirs.clone()),
        };
        let always = self.always.min(other.always);
        let limit = Self {
            at_launch: at_launch.map(|sum| match Self::constant(always).at_launch {
                Some(small) if atoms.interval(&sum).high > always => atoms.min(&sum, &small),
                _ => sum,
            }),
            always,
            sources: self.sources | other.sources,
        };
        limit.tidy()
    }

    /// The limit of a value that has one of the two.
    pub fn looser(&self, atoms: &mut Atoms, other: &Self) -> Self {
        let both = self.at_launch.as_ref().zip(other.at_launch.as_ref());
        let limit = Self {
            at_launch: both.map(|(own, theirs)| atoms.max(own, theirs)),
            always: self.always.max(other.always),
            sources: self.sources | other.sources,
        };
        limit.tidy()
    }

    /// The limit of the quotient by a positive number, rounded down.
    pub fn divided(&self, atoms: &mut Atoms, divisor: i128) -> Self {
        let divide = |sum: &Sum| atoms.divide(sum, &Sum::constant(divisor));
        Self {
            at_launch: self.at_launch.as_ref().map(divide),
            always: match self.always {
                INFINITE => INFINITE,
                always => always.div_euclid(divisor),
            },
            sources: self.sources,
        }
    }
}

impl Ends {
    /// Those of any value in `interval` that is made from the memory of `sources`.
    pub fn of(interval: Interval, sources: Params) -> Self {
        let limit = |always| Limit {
            sources,
            ..Limit::constant(always)
        };
        Self {
            down: limit(-interval.low),
            up: limit(interval.high),
        }
    }

    /// From one known value to another.
    pub fn between(atoms: &Atoms, low: &Sum, high: &Sum) -> Self {
        Self {
            down: Limit::known(atoms, -low),
            up: Limit::known(atoms, high.clone()),
        }
    }

    pub fn interval(&self) -> Interval {
        Interval::new(-self.down.always, self.up.always)
    }

    pub fn sources(&self) -> Params {
        self.down.sources | self.up.sources
    }

    pub fn hull(&self, atoms: &mut Atoms, other: &Self) -> Self {
        Self {
            down: self.down.looser(atoms, &other.down),
            up: self.up.looser(atoms, &other.up),
        }
    }

    /// The ends of a value that is also known to lie in `interval`.
    pub fn within(mut self, interval: Interval) -> Self {
        self.down.always = self.down.always.min(-interval.low);
        self.up.always = self.up.always.min(interval.high);
        Self {
            down: self.down.tidy(),
            up: self.up.tidy(),
        }
    }

    /// The limit of the value if `is_up`, and else that of its negation.
    pub fn towards(&self, is_up: bool) -> &Limit {
        if is_up { &self.up } else { &self.down }
    }

    fn negated(self) -> Self {
        Self {
            down: self.up,
            up: self.down,
        }
    }
}

impl Facts {
    pub fn limit(&self, atoms: &mut Atoms, sum: &Sum) -> Limit {
        Search::new(atoms, self).sum(sum, TOP_LEVEL)
    }

    pub fn ends(&self, atoms: &mut Atoms, sum: &Sum) -> Ends {
        Search::new(atoms, self).ends(sum, TOP_LEVEL)
    }

    /// A known value that is negative only in launches in which the facts never all hold.
    pub fn possibility(&self, atoms: &mut Atoms) -> Sum {
        let mut least = Sum::ZERO;
        for fact in self.list.iter().filter(|fact| !fact.is_about_type) {
            // A deeper search, for each of many facts, would cost more than all else.
            let limit = Search::new(atoms, self).sum(&fact.sum, TOP_LEVEL - 1);
            if let Some(sum) = limit.at_launch.filter(|_| limit.sources == 0) {
                least = Some(atoms.min(&least, &sum))
                    .filter(|sum| !sum.is_lost)
                    .unwrap_or(least);
            }
        }
        least
    }
}

struct Search<'a> {
    atoms: &'a mut Atoms,
    facts: &'a Facts,
    /// The limits that are being worked out.
    open: Vec<Question>,
    /// The atoms that facts have been looked up for, since the last of those was asked for.
    consulted: AtomSet,
}

impl<'a> Search<'a> {
    fn new(atoms: &'a mut Atoms, facts: &'a Facts) -> Self {
        Self {
            atoms,
            facts,
            open: Vec::new(),
            consulted: 0,
        }
    }

    fn ends(&mut self, sum: &Sum, level: u8) -> Ends {
        Ends {
            down: self.sum(&-sum, level),
            up: self.sum(sum, level),
        }
    }

    fn sum(&mut self, sum: &Sum, level: u8) -> Limit {
        if sum.is_lost || self.atoms.count_varying(sum) < 2 {
            return self.atom_by_atom(sum, level);
        }
        // Neighbouring elements differ only in the constant, and so share one search.
        let question = self.atoms.memo.question_about(&sum.terms, level);
        let limit = match self.recall(question) {
            Some(limit) => limit,
            None => {
                let outer = mem::take(&mut self.consulted);
                let limit = self.by_cancelling(&(sum - sum.constant), level);
                self.remember(question, &limit, outer);
                limit
            }
        };
        let constant = Limit::known(self.atoms, Sum::constant(sum.constant));
        limit.plus_times(1, &constant).tidy()
    }

    fn recall(&mut self, question: Question) -> Option<Limit> {
        let answer = self.atoms.memo.find(question, self.facts)?;
        self.consulted |= answer.consulted;
        Some(answer.limit.clone())
    }

    /// `outer` is what had been consulted before the question was asked.
    fn remember(&mut self, question: Question, limit: &Limit, outer: AtomSet) {
        let answer = Answer {
            limit: limit.clone(),
            facts: self.facts.clone(),
            consulted: self.consulted,
        };
        self.atoms.memo.insert(question, answer);
        self.consulted |= outer;
    }

    fn by_cancelling(&mut self, sum: &Sum, level: u8) -> Limit {
        let mut facts = match level {
            0 => Vec::new(),
            _ => self.facts.list.to_vec(),
        };
        for &(atom, _) in &sum.terms {
            if self.atoms.varies(atom) {
                facts.extend_from_slice(&self.atoms.consequences(atom));
            }
        }
        self.cancelling(sum, level, &facts, MOST_CANCELLATIONS[usize::from(level)])
    }

    fn cancelling(&mut self, sum: &Sum, level: u8, facts: &[Fact], depth: u8) -> Limit {
        let mut best = self.atom_by_atom(sum, level);
        if depth == 0 || self.atoms.count_varying(sum) < 2 || self.atoms.effort > MOST_EFFORT {
            return best;
        }
        let own = self.atoms.varying(sum);
        for (index, fact) in facts.iter().enumerate() {
            if fact.varying & own != 0
                && let Some(factor) = self.cancelling_factor(sum, &fact.sum)
            {
                let rest = sum.plus_times(factor, &fact.sum);
                let limit = self.cancelling(&rest, level, &facts[index + 1..], depth - 1);
                best = self.improved(&best, limit, fact);
            }
        }
        best
    }

    /// The positive multiple of `fact` that cancels two varying atoms of `sum`, or else one without
    /// bringing in another.
    fn cancelling_factor(&self, sum: &Sum, fact: &Sum) -> Option<i128> {
        let (mut factors, mut shared, mut is_closed) = (Vec::new(), 0, true);
        for &(atom, theirs) in fact.terms.iter().filter(|term| self.atoms.varies(term.0)) {
            let own = sum.coefficient(atom);
            shared += usize::from(own != 0);
            is_closed &= own != 0;
            if own.signum() == -theirs.signum() && own % theirs == 0 {
                let factor = -own / theirs;
                if factors.contains(&factor) {
                    return Some(factor);
                }
                factors.push(factor);
            }
        }
        factors.first().copied().filter(|_| is_closed && shared > 1)
    }

    fn improved(&mut self, best: &Limit, mut candidate: Limit, fact: &Fact) -> Limit {
        if fact.is_about_type {
            candidate.at_launch = None;
        }
        candidate.sources |= self.atoms.sources(&fact.sum);
        best.tighter(self.atoms, &candidate)
    }

    fn atom_by_atom(&mut self, sum: &Sum, level: u8) -> Limit {
        self.atoms.effort += 1 + sum.terms.len();
        let (varying, known) = self.atoms.split(sum);
        let mut limit = Limit::known(self.atoms, known);
        for &(atom, coefficient) in &varying.terms {
            let own = self.atom(atom, coefficient > 0, level);
            limit = limit.plus_times(coefficient.abs(), &own);
        }
        if let Some(sum) = &limit.at_launch {
            limit.always = limit.always.min(self.atoms.interval(sum).high);
        }
        limit.tidy()
    }

    /// The limit of `atom` if `is_up`, and else that of its negation.
    fn atom(&mut self, atom: Atom, is_up: bool, level: u8) -> Limit {
        if level > 0 {
            self.consulted |= set_of(atom);
        }
        let question = Question::about_atom(atom, is_up, level);
        if let Some(limit) = self.recall(question) {
            return limit;
        }
        // A fact about an operand may mention the result.
        if level > 0 && self.open.contains(&question) {
            return self.atom(atom, is_up, level - 1);
        }
        let own = Sum::of(atom);
        let by_type = Ends::of(self.atoms.interval(&own), self.atoms.sources(&own));
        let by_type = by_type.towards(is_up);
        if self.atoms.effort > MOST_EFFORT || self.open.len() == MOST_NESTING {
            return by_type.clone();
        }
        self.open.push(question);
        let outer = mem::replace(
            &mut self.consulted,
            if level > 0 { set_of(atom) } else { 0 },
        );
        let mut best = match self.by_definition(atom, is_up, level) {
            Some(limit) => limit.tighter(self.atoms, by_type),
            None => by_type.clone(),
        };
        let facts = self.facts;
        for fact in facts.list.iter().filter(|_| level > 0) {
            let coefficient = fact.sum.coefficient(atom);
            if coefficient != 0 && (coefficient < 0) == is_up {
                let rest = fact.sum.plus_times(-coefficient, &own);
                let limit = self.sum(&rest, level - 1);
                let limit = limit.divided(self.atoms, coefficient.abs());
                best = self.improved(&best, limit, fact);
            }
        }
        self.open.pop();
        self.remember(question, &best, outer);
        best
    }

    fn by_definition(&mut self, atom: Atom, is_up: bool, level: u8) -> Option<Limit> {
        let definition = self.atoms.definition(atom);
        let (operation, left, right) = match &*definition {
            Definition::Unknown(ends) => return Some(ends.towards(is_up).clone()),
            Definition::Result(operation, left, right) => (*operation, left, right),
            Definition::Input(_) | Definition::Truth(_) => return None,
        };
        let signed = |sum: &Sum| if is_up { sum.clone() } else { -sum };
        match operation {
            Operation::Min | Operation::Max => {
                let [left, right] = [left, right].map(|sum| self.sum(&signed(sum), level));
                Some(match (operation == Operation::Min) == is_up {
                    true => left.tighter(self.atoms, &right),
                    false => left.looser(self.atoms, &right),
                })
            }
            Operation::Multiply => {
                let (left, right) = (self.ends(left, level), self.ends(right, level));
                Some(self.product(&if is_up { left } else { left.negated() }, &right))
            }
            Operation::Divide => {
                let dividend = self.sum(&signed(left), level);
                let divisor = self.ends(right, level);
                Some(self.quotient(&dividend, &divisor, is_up))
            }
            _ => None,
        }
    }

    fn product(&mut self, left: &Ends, right: &Ends) -> Limit {
        let (a, b) = (left.interval(), right.interval());
        // The ends of one factor that can give the greatest product, by the sign of the other.
        let mut corners = |own: &Ends, other: Interval| {
            let high = (other.high > 0 || other.low >= 0).then(|| match own.up.always {
                // The choice of the other factor's end relies on this sign.
                ..=0 => self.atoms.min(&own.up.or_always(), &Sum::ZERO),
                _ => own.up.or_always(),
            });
            let low = (other.low < 0).then(|| -&own.down.or_always());
            high.into_iter().chain(low).collect_vec()
        };
        let mut greatest: Option<Sum> = None;
        let (xs, ys) = (corners(left, b), corners(right, a));
        for x in &xs {
            for y in &ys {
                let product = self.atoms.multiply(x, y);
                greatest = Some(match greatest {
                    Some(greatest) => self.atoms.max(&greatest, &product),
                    None => product,
                });
            }
        }
        // A factor that may have either sign is most likely positive, which decides what matters.
        let is_useful =
            |own: &Ends, other: Interval| own.towards(other.high > 0).at_launch.is_some();
        Limit {
            at_launch: greatest.filter(|_| is_useful(left, b) && is_useful(right, a)),
            always: a.apply(Operation::Multiply, b).high,
            sources: left.sources() | right.sources(),
        }
    }

    /// The limit of a quotient that is rounded down if `is_up`, and else up.
    fn quotient(&mut self, dividend: &Limit, divisor: &Ends, is_up: bool) -> Limit {
        let mut divide = |dividend: &Sum, divisor: &Sum| match is_up {
            true => self.atoms.divide(dividend, divisor),
            false => -&self.atoms.divide(&-dividend, divisor),
        };
        let divisors = [-&divisor.down.or_always(), divisor.up.or_always()];
        let at_launch = dividend.at_launch.as_ref();
        let at_launch =
            at_launch.map(|sum| divisors.each_ref().map(|divisor| divide(sum, divisor)));
        let Interval { low, high } = divisor.interval();
        let always = [low, high].map(|divisor| {
            let quotient = divide(&Sum::constant(dividend.always), &Sum::constant(divisor));
            quotient.as_constant().unwrap_or(INFINITE)
        });
        let limit = Limit {
            at_launch: at_launch.map(|[by_least, by_most]| self.atoms.max(&by_least, &by_most)),
            always: always[0].max(always[1]),
            sources: dividend.sources | divisor.sources(),
        };
        limit.tidy()
    }
}
