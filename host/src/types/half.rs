//! 16-bit floating point.

use std::cmp::Ordering;
use std::fmt;

/// OpenCL C's `half`: an IEEE 754 binary16 number, for storage. Convert it to compute.
///
/// It compares and prints as the number it holds. With the feature `half` it converts to and from
/// `half::f16`.
///
/// ```
/// use clbake::Half;
///
/// let third = Half::from_f32(1.0 / 3.0);
/// assert_eq!(third.to_bits(), 0x3555);
/// assert_eq!(format!("{third:.3}"), "0.333");
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Half(u16);

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET_NAN: u16 = 0x7e00;
const FRACTION: u16 = 0x03ff;

impl Half {
    /// The number with this encoding.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// The encoding.
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// The nearest `half`, ties to even. From 65520 up that is infinity.
    pub const fn from_f32(value: f32) -> Self {
        Self::from_f64(value as f64)
    }

    /// The nearest `half`, ties to even. It rounds once, which going through `f32` would not.
    pub const fn from_f64(value: f64) -> Self {
        let bits = value.to_bits();
        let sign = (bits >> 48) as u16 & SIGN;
        let exponent = (bits >> 52 & 0x7ff) as i32 - 1023;
        let fraction = bits & ((1 << 52) - 1);
        if value.is_nan() {
            return Self(sign | QUIET_NAN | (fraction >> 42) as u16);
        }
        if exponent > 15 {
            return Self(sign | INFINITY);
        }
        if exponent < -25 {
            return Self(sign);
        }
        // The significand keeps its leading one, which adds one to a normal number's exponent
        // field. A carry from rounding runs on into that field, up to infinity.
        let (field, dropped) = if exponent < -14 {
            (0, 28 - exponent)
        } else {
            ((exponent + 14) as u16, 42)
        };
        let significand = fraction | 1 << 52;
        let odd = significand >> dropped & 1;
        let rounded = (significand + (1 << (dropped - 1)) - 1 + odd) >> dropped;
        Self(sign | ((field << 10) + rounded as u16))
    }

    /// The same number, exactly.
    pub const fn to_f32(self) -> f32 {
        let fraction = (self.0 & FRACTION) as u32;
        let magnitude = match self.0 & INFINITY {
            0 => (fraction as f32 / (1 << 24) as f32).to_bits(),
            INFINITY => f32::INFINITY.to_bits() | fraction << 13,
            _ => (((self.0 & !SIGN) as u32) << 13) + ((127 - 15) << 23),
        };
        f32::from_bits(((self.0 & SIGN) as u32) << 16 | magnitude)
    }

    /// The same number, exactly.
    pub const fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }
}

impl From<Half> for f32 {
    fn from(value: Half) -> Self {
        value.to_f32()
    }
}

impl From<Half> for f64 {
    fn from(value: Half) -> Self {
        value.to_f64()
    }
}

#[cfg(feature = "half")]
impl From<half::f16> for Half {
    fn from(value: half::f16) -> Self {
        Self(value.to_bits())
    }
}

#[cfg(feature = "half")]
impl From<Half> for half::f16 {
    fn from(value: Half) -> Self {
        Self::from_bits(value.0)
    }
}

impl PartialEq for Half {
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for Half {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
}

impl fmt::Debug for Half {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_f32(), f)
    }
}

impl fmt::Display for Half {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_f32(), f)
    }
}
