//! Compares what a candidate's workload returns with what the default's did.

use std::{fmt::Debug, slice};

use self::numbers::{Element, Number};
use crate::types::{Half, Lane, Vector};

/// What a workload returns, so that a candidate that computes something else cannot win.
///
/// It is implemented for numbers, for `Vec`s and arrays of numbers or of vectors such as
/// [`Float4`](crate::Float4), and for tuples of outputs. `()` checks nothing.
///
/// A number is right if it is within the tolerance of the default's, relative to the larger of that
/// number's magnitude and the mean magnitude in its list. Sums that nearly cancel pass that way. NaN
/// and infinity must be where the default has them. Without
/// [`Options::tolerance`](super::Options::tolerance), the tolerance is 0 for integers, 10⁻² for
/// `half`, 10⁻⁴ for `f32` and 10⁻⁹ for `f64`.
pub trait Output {
    /// Says how `self` differs from the result of the default, if it does by more than `tolerance`.
    fn difference(&self, default: &Self, tolerance: Option<f64>) -> Option<String>;
}

mod numbers {
    pub trait Number: Copy + PartialEq + super::Debug {
        const TOLERANCE: f64;

        fn to_f64(self) -> f64;
    }

    /// A number, or a few of them.
    pub trait Element {
        type Number: Number;

        fn numbers(&self) -> &[Self::Number];
    }
}

macro_rules! numbers {
    ($($($ty:ty),+ => $tolerance:literal, $to_f64:expr;)*) => {$($(
        impl Number for $ty {
            const TOLERANCE: f64 = $tolerance;

            #[inline]
            fn to_f64(self) -> f64 {
                let convert: fn(Self) -> f64 = $to_f64;
                convert(self)
            }
        }

        impl Element for $ty {
            type Number = Self;

            #[inline]
            fn numbers(&self) -> &[Self] {
                slice::from_ref(self)
            }
        }

        impl Output for $ty {
            #[inline]
            fn difference(&self, default: &Self, tolerance: Option<f64>) -> Option<String> {
                [*self].difference(&[*default], tolerance)
            }
        }
    )+)*};
}

numbers! {
    bool, i8, u8, i16, u16, i32, u32 => 0.0, f64::from;
    i64, u64, usize => 0.0, |number| number as f64;
    Half => 1e-2, f64::from;
    f32 => 1e-4, f64::from;
    f64 => 1e-9, f64::from;
}

#[cfg(feature = "half")]
numbers! {
    half::f16 => 1e-2, f64::from;
}

impl<T: Number + Lane<N>, const N: usize> Element for Vector<T, N> {
    type Number = T;

    fn numbers(&self) -> &[T] {
        &self[..]
    }
}

impl<T: Number, const N: usize> Element for [T; N] {
    type Number = T;

    fn numbers(&self) -> &[T] {
        self
    }
}

impl<T: Element> Output for Vec<T> {
    fn difference(&self, default: &Self, tolerance: Option<f64>) -> Option<String> {
        first_difference(self, default, tolerance)
    }
}

impl<T: Element, const N: usize> Output for [T; N] {
    #[inline]
    fn difference(&self, default: &Self, tolerance: Option<f64>) -> Option<String> {
        first_difference(self, default, tolerance)
    }
}

impl Output for () {
    #[inline]
    fn difference(&self, (): &Self, _: Option<f64>) -> Option<String> {
        None
    }
}

macro_rules! tuples {
    ($(($($index:tt $name:ident),+))*) => {$(
        impl<$($name: Output),+> Output for ($($name,)+) {
            fn difference(&self, default: &Self, tolerance: Option<f64>) -> Option<String> {
                $(if let Some(difference) = self.$index.difference(&default.$index, tolerance) {
                    return Some(format!("in field {}, {difference}", $index));
                })+
                None
            }
        }
    )*};
}

tuples!((0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));

fn first_difference<T: Element>(
    found: &[T],
    default: &[T],
    tolerance: Option<f64>,
) -> Option<String> {
    if found.len() != default.len() {
        return Some(format!(
            "it has {} elements, not {}",
            found.len(),
            default.len()
        ));
    }
    let tolerance = tolerance.unwrap_or(T::Number::TOLERANCE);
    let mut mean = None;
    for (index, (found, expected)) in found.iter().zip(default).enumerate() {
        for (found, expected) in found.numbers().iter().zip(expected.numbers()) {
            if found == expected {
                continue;
            }
            let (real, right) = (found.to_f64(), expected.to_f64());
            let scale = right
                .abs()
                .max(*mean.get_or_insert_with(|| mean_magnitude(default)));
            // Large integers that differ can be the same `f64`, so a tolerance of 0 allows nothing.
            let is_close =
                tolerance > 0.0 && right.is_finite() && (real - right).abs() <= tolerance * scale;
            if !(is_close || real.is_nan() && right.is_nan()) {
                return Some(format!("element {index} is {found:?}, not {expected:?}"));
            }
        }
    }
    None
}

fn mean_magnitude<T: Element>(elements: &[T]) -> f64 {
    let numbers = elements.iter().flat_map(Element::numbers);
    let magnitudes = numbers
        .map(|number| number.to_f64().abs())
        .filter(|size| size.is_finite());
    let (sum, count) = magnitudes.fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
    sum / f64::max(count, 1.0)
}
