//! Arithmetic on ranges of numbers, which hold in every launch.

use clbake_frontend::{Scalar, value::is_signed};
use clbake_interface::proof::Operation;

/// Stands for "no limit", and stays that under every operation.
pub(super) const INFINITE: i128 = i128::MAX;

/// The numbers from `low` to `high`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ALL: Self = Self::new(-INFINITE, INFINITE);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// The values of an integer type.
    pub fn of(scalar: Scalar) -> Self {
        let count = 1 << (8 * scalar.size());
        let low = if is_signed(scalar) { -count / 2 } else { 0 };
        Self::new(low, low + count - 1)
    }

    pub fn count(self) -> i128 {
        self.high - self.low + 1
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    /// The results of `operation` on numbers from `self` and `other`.
    pub fn apply(self, operation: Operation, other: Self) -> Self {
        let (a, b) = (self, other);
        match operation {
            Operation::Add => Self::new(-add_highs(-a.low, -b.low), add_highs(a.high, b.high)),
            Operation::Subtract => a.apply(Operation::Add, Self::new(-b.high, -b.low)),
            Operation::Multiply => a.corners(b, multiply),
            Operation::Divide => a.corners(b, |left, right| match left.abs() {
                INFINITE => left,
                _ => left.div_euclid(right.max(1)),
            }),
            Operation::Min => Self::new(a.low.min(b.low), a.high.min(b.high)),
            Operation::Max => Self::new(a.low.max(b.low), a.high.max(b.high)),
            Operation::And if a.low >= 0 && b.low >= 0 => Self::new(0, a.high.min(b.high)),
            Operation::And if a.low >= 0 => Self::new(0, a.high),
            Operation::And if b.low >= 0 => Self::new(0, b.high),
            Operation::And | Operation::Or | Operation::Xor => {
                let largest = a.high.max(b.high).max(!a.low).max(!b.low).max(0);
                let ones = INFINITE >> (largest.leading_zeros() - 1);
                let low = if a.low.min(b.low) >= 0 { 0 } else { !ones };
                Self::new(low.max(-INFINITE), ones)
            }
            Operation::ShiftLeft if b.is_within(Self::new(0, 63)) => {
                a.corners(Self::new(1 << b.low, 1 << b.high), multiply)
            }
            Operation::ShiftLeft => a.corners(Self::new(1, 1 << 63), multiply),
        }
    }

    fn corners(self, other: Self, operate: fn(i128, i128) -> i128) -> Self {
        let (a, b) = (operate(self.low, other.low), operate(self.low, other.high));
        let (c, d) = (
            operate(self.high, other.low),
            operate(self.high, other.high),
        );
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

/// Adds two upper limits.
pub(super) fn add_highs(left: i128, right: i128) -> i128 {
    if left == INFINITE || right == INFINITE {
        return INFINITE;
    }
    match left.saturating_add(right) {
        i128::MIN => -INFINITE,
        total => total,
    }
}

pub(super) fn multiply(left: i128, right: i128) -> i128 {
    match left.overflowing_mul(right) {
        (product, false) if product != i128::MIN => product,
        _ if (left < 0) == (right < 0) => INFINITE,
        _ => -INFINITE,
    }
}
