//! Sums of multiples of atoms: the form that every integer has in the analysis.

use std::ops::{Add, Mul, Neg, Sub};

use clbake_lean::Collect;

/// An integer that is not split any further: an index into [`Atoms`](super::atoms::Atoms).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Atom(pub u32);

/// `constant + a * x + b * y + ...`, in unbounded integers.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub constant: i128,
    /// Ordered by atom. No coefficient is zero.
    pub terms: Vec<(Atom, i128)>,
    /// Whether a coefficient grew too large. Like a NaN, such a sum spoils all that is made from
    /// it, and nothing is known of its value.
    pub is_lost: bool,
}

/// Between these, adding two coefficients cannot overflow.
const LARGEST: i128 = 1 << 120;
const SMALLEST: i128 = -LARGEST;

impl Sum {
    pub const ZERO: Self = Self::constant(0);
    pub const LOST: Self = Self {
        constant: 0,
        terms: Vec::new(),
        is_lost: true,
    };

    pub const fn constant(constant: i128) -> Self {
        Self {
            constant,
            terms: Vec::new(),
            is_lost: !matches!(constant, SMALLEST..=LARGEST),
        }
    }

    pub fn of(atom: Atom) -> Self {
        Self {
            terms: vec![(atom, 1)],
            ..Self::ZERO
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.terms.is_empty() && !self.is_lost).then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match self.terms[..] {
            [(atom, 1)] if self.constant == 0 => Some(atom),
            _ => None,
        }
    }

    pub fn coefficient(&self, atom: Atom) -> i128 {
        for &(own, coefficient) in &self.terms {
            if own.0 == atom.0 {
                return coefficient;
            }
        }
        0
    }

    /// `self + factor * other`.
    pub fn plus_times(&self, factor: i128, other: &Self) -> Self {
        self.without_plus_times(None, factor, other)
    }

    /// The sum with `replacement` in the place of `atom`.
    pub fn replace(&self, atom: Atom, replacement: &Self) -> Self {
        self.without_plus_times(Some(atom), self.coefficient(atom), replacement)
    }

    /// `self + factor * other`, without the term that `self` has for the atom `dropped`.
    fn without_plus_times(&self, dropped: Option<Atom>, factor: i128, other: &Self) -> Self {
        let mut is_lost = self.is_lost || other.is_lost;
        let mut combine = |own: i128, theirs: i128| {
            let (product, overflows) = theirs.overflowing_mul(factor);
            let (result, total_overflows) = own.overflowing_add(product);
            is_lost |= overflows || total_overflows || !matches!(result, SMALLEST..=LARGEST);
            result
        };
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let (mut left, mut right) = (self.terms.as_slice(), other.terms.as_slice());
        loop {
            let term = match (left, right) {
                ([], []) => break,
                ([own, rest @ ..], _) if matches!(dropped, Some(atom) if atom.0 == own.0.0) => {
                    left = rest;
                    continue;
                }
                ([own, rest @ ..], [theirs, others @ ..]) if own.0.0 == theirs.0.0 => {
                    (left, right) = (rest, others);
                    (own.0, combine(own.1, theirs.1))
                }
                ([own, rest @ ..], [theirs, ..]) if own.0.0 < theirs.0.0 => {
                    left = rest;
                    *own
                }
                ([own, rest @ ..], []) => {
                    left = rest;
                    *own
                }
                (_, [theirs, others @ ..]) => {
                    right = others;
                    (theirs.0, combine(0, theirs.1))
                }
            };
            if term.1 != 0 {
                terms.push(term);
            }
        }
        let constant = combine(self.constant, other.constant);
        match is_lost {
            true => Self::LOST,
            false => Self {
                constant,
                terms,
                is_lost,
            },
        }
    }

    /// The greatest number that divides every coefficient; zero if there are none.
    pub fn common_factor(&self) -> i128 {
        let coefficients = self.terms.iter().map(|term| term.1);
        coefficients.fold(0, greatest_common_divisor)
    }

    /// Divides the constant and each coefficient, rounding down.
    pub fn divided(&self, divisor: i128) -> Self {
        let divide = |&(atom, coefficient): &(Atom, i128)| (atom, coefficient.div_euclid(divisor));
        Self {
            constant: self.constant.div_euclid(divisor),
            terms: self.terms.iter().map_vec(divide),
            is_lost: self.is_lost,
        }
    }

    /// Whether it is a multiple of `divisor` whatever its atoms are.
    pub fn is_multiple_of(&self, divisor: i128) -> bool {
        !self.is_lost && self.constant % divisor == 0 && self.common_factor() % divisor == 0
    }
}

pub(super) fn greatest_common_divisor(mut left: i128, mut right: i128) -> i128 {
    while right != 0 {
        (left, right) = (right, left % right);
    }
    left.abs()
}

impl Add for &Sum {
    type Output = Sum;

    fn add(self, other: Self) -> Sum {
        self.plus_times(1, other)
    }
}

impl Sub for &Sum {
    type Output = Sum;

    fn sub(self, other: Self) -> Sum {
        self.plus_times(-1, other)
    }
}

impl Add<i128> for &Sum {
    type Output = Sum;

    fn add(self, constant: i128) -> Sum {
        self.plus_times(1, &Sum::constant(constant))
    }
}

impl Sub<i128> for &Sum {
    type Output = Sum;

    fn sub(self, constant: i128) -> Sum {
        self.plus_times(-1, &Sum::constant(constant))
    }
}

impl Mul<i128> for &Sum {
    type Output = Sum;

    fn mul(self, factor: i128) -> Sum {
        Sum::ZERO.plus_times(factor, self)
    }
}

impl Neg for &Sum {
    type Output = Sum;

    fn neg(self) -> Sum {
        self * -1
    }
}
