//! Literals and arithmetic, by the rules of OpenCL C.

use crate::{
    Number, Scalar,
    symbol::{Sym, sym},
};

/// A constant of a scalar type other than `half`.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Bool(bool),
    /// The bits are extended to 64 as the type's sign requires.
    Integer(i64, Scalar),
    Float(f32),
    Double(f64),
}

/// How tightly a binary operator binds; zero for any other token.
pub fn precedence(operator: Sym) -> u8 {
    match operator {
        sym::COMMA => COMMA,
        sym::QUESTION => CONDITIONAL,
        sym::OR => 4,
        sym::AND => 5,
        sym::BAR => 6,
        sym::CARET => 7,
        sym::AMPERSAND => 8,
        sym::EQUAL | sym::NOT_EQUAL => 9,
        sym::LESS | sym::GREATER | sym::LESS_EQUAL | sym::GREATER_EQUAL => 10,
        sym::SHIFT_LEFT | sym::SHIFT_RIGHT => 11,
        sym::PLUS | sym::MINUS => 12,
        sym::STAR | sym::SLASH | sym::PERCENT => 13,
        _ if operator.is_assignment() => ASSIGNMENT,
        _ => 0,
    }
}

pub const COMMA: u8 = 1;
pub const ASSIGNMENT: u8 = 2;
pub const CONDITIONAL: u8 = 3;

pub fn is_signed(scalar: Scalar) -> bool {
    matches!(
        scalar,
        Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long
    )
}

/// Whether the integer type `scalar` holds `value`.
pub fn fits(value: i128, scalar: Scalar) -> bool {
    Value::wrapped(value, scalar).integer() == Some(value)
}

impl Value {
    pub fn truth(value: bool) -> Self {
        Self::Integer(value.into(), Scalar::Int)
    }

    /// `value` modulo the range of the integer type `scalar`.
    pub fn wrapped(value: i128, scalar: Scalar) -> Self {
        let spare = 64 - 8 * scalar.size() as u32;
        let bits = (value as i64) << spare;
        let bits = if is_signed(scalar) {
            bits >> spare
        } else {
            (bits as u64 >> spare) as i64
        };
        Self::Integer(bits, scalar)
    }

    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Integer(bits, Scalar::Ulong) => Some((bits as u64).into()),
            Self::Integer(bits, _) => Some(bits.into()),
            Self::Float(_) | Self::Double(_) => None,
        }
    }

    fn real(self) -> f64 {
        match self {
            Self::Float(value) => value.into(),
            Self::Double(value) => value,
            _ => self.integer().unwrap_or_default() as f64,
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }

    /// The type after the integer promotions.
    pub fn promoted(self) -> Scalar {
        match self {
            Self::Integer(_, scalar) if scalar.size() >= 4 => scalar,
            Self::Bool(_) | Self::Integer(..) => Scalar::Int,
            Self::Float(_) => Scalar::Float,
            Self::Double(_) => Scalar::Double,
        }
    }

    /// The type of the usual arithmetic conversions (C99 6.3.1.8).
    pub fn common(self, other: Self) -> Scalar {
        let (left, right) = (self.promoted(), other.promoted());
        if left as u8 > right as u8 {
            left
        } else {
            right
        }
    }

    /// `None` where the result is undefined or a `half`.
    pub fn convert(self, to: Scalar) -> Option<Self> {
        Some(match (to, self.integer()) {
            (Scalar::Half, _) => return None,
            (Scalar::Float, Some(value)) => Self::Float(value as f32),
            (Scalar::Float, None) => Self::Float(self.real() as f32),
            (Scalar::Double, _) => Self::Double(self.real()),
            (_, Some(value)) => Self::wrapped(value, to),
            (_, None) if !self.real().is_nan() && fits(self.real() as i128, to) => {
                Self::wrapped(self.real() as i128, to)
            }
            (_, None) => return None,
        })
    }

    pub fn unary(self, operator: Sym) -> Option<Self> {
        Some(match (operator, self) {
            (sym::NOT, _) => Self::truth(!self.is_true()),
            (sym::PLUS, _) => self.convert(self.promoted())?,
            (sym::MINUS, Self::Float(value)) => Self::Float(-value),
            (sym::MINUS, Self::Double(value)) => Self::Double(-value),
            (sym::MINUS, _) => Self::wrapped(-self.integer()?, self.promoted()),
            (sym::TILDE, _) => Self::wrapped(!self.integer()?, self.promoted()),
            _ => return None,
        })
    }

    pub fn binary(self, operator: Sym, other: Self) -> Option<Self> {
        match operator {
            sym::AND => return Some(Self::truth(self.is_true() && other.is_true())),
            sym::OR => return Some(Self::truth(self.is_true() || other.is_true())),
            sym::SHIFT_LEFT | sym::SHIFT_RIGHT => {
                // Unlike C, OpenCL C takes the count modulo the width.
                let (value, scalar) = (self.integer()?, self.promoted());
                let count = other.integer()? & i128::from(8 * scalar.size() - 1);
                let shifted = if operator == sym::SHIFT_LEFT {
                    value << count
                } else {
                    value >> count
                };
                return Some(Self::wrapped(shifted, scalar));
            }
            _ => {}
        }
        let scalar = self.common(other);
        let (left, right) = (self.convert(scalar)?, other.convert(scalar)?);
        let (Some(a), Some(b)) = (left.integer(), right.integer()) else {
            // Doubles are wide enough that rounding twice gives the correctly rounded float.
            let (a, b) = (left.real(), right.real());
            return match operator {
                sym::PLUS => Self::Double(a + b).convert(scalar),
                sym::MINUS => Self::Double(a - b).convert(scalar),
                sym::STAR => Self::Double(a * b).convert(scalar),
                sym::SLASH => Self::Double(a / b).convert(scalar),
                _ => compare(operator, a.partial_cmp(&b)),
            };
        };
        let result = match operator {
            sym::PLUS => a + b,
            sym::MINUS => a - b,
            sym::STAR => a.wrapping_mul(b),
            sym::SLASH => a.checked_div(b)?,
            sym::PERCENT => a.checked_rem(b)?,
            sym::AMPERSAND => a & b,
            sym::BAR => a | b,
            sym::CARET => a ^ b,
            _ => return compare(operator, Some(a.cmp(&b))),
        };
        Some(Self::wrapped(result, scalar))
    }

    pub fn number(self) -> Number {
        match self {
            Self::Bool(value) => Number::Bool(value),
            Self::Float(value) => Number::F32(value),
            Self::Double(value) => Number::F64(value),
            Self::Integer(bits, Scalar::Char) => Number::I8(bits as i8),
            Self::Integer(bits, Scalar::Uchar) => Number::U8(bits as u8),
            Self::Integer(bits, Scalar::Short) => Number::I16(bits as i16),
            Self::Integer(bits, Scalar::Ushort) => Number::U16(bits as u16),
            Self::Integer(bits, Scalar::Int) => Number::I32(bits as i32),
            Self::Integer(bits, Scalar::Uint) => Number::U32(bits as u32),
            Self::Integer(bits, Scalar::Ulong) => Number::U64(bits as u64),
            Self::Integer(bits, _) => Number::I64(bits),
        }
    }
}

fn compare(operator: Sym, order: Option<std::cmp::Ordering>) -> Option<Value> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    Some(Value::truth(match operator {
        sym::EQUAL => order == Some(Equal),
        sym::NOT_EQUAL => order != Some(Equal),
        sym::LESS => order == Some(Less),
        sym::GREATER => order == Some(Greater),
        sym::LESS_EQUAL => matches!(order, Some(Less | Equal)),
        sym::GREATER_EQUAL => matches!(order, Some(Greater | Equal)),
        _ => return None,
    }))
}

pub fn is_comparison(operator: Sym) -> bool {
    compare(operator, None).is_some()
}
