//! Typed numbers, and how they are written into OpenCL C.

use std::fmt;

macro_rules! numbers {
    ($($variant:ident($ty:ty),)*) => {
        /// The value of a constant or of a run-time define.
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub enum Number {
            $(#[doc = concat!("A `", stringify!($ty), "`.")] $variant($ty),)*
        }

        impl Number {
            /// The value as Rust prints it, with no suffix.
            pub fn plain(self) -> String {
                match self {
                    $(Self::$variant(value) => format!("{value:?}"),)*
                }
            }
        }

        $(impl From<$ty> for Number {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

numbers! {
    Bool(bool),
    I8(i8),
    U8(u8),
    I16(i16),
    U16(u16),
    I32(i32),
    U32(u32),
    I64(i64),
    U64(u64),
    F32(f32),
    F64(f64),
}

impl Number {
    /// The value of an integer or a `bool`.
    pub fn integer(self) -> Option<i128> {
        Some(match self {
            Self::Bool(value) => value.into(),
            Self::I8(value) => value.into(),
            Self::U8(value) => value.into(),
            Self::I16(value) => value.into(),
            Self::U16(value) => value.into(),
            Self::I32(value) => value.into(),
            Self::U32(value) => value.into(),
            Self::I64(value) => value.into(),
            Self::U64(value) => value.into(),
            Self::F32(_) | Self::F64(_) => return None,
        })
    }
}

/// Writes an OpenCL C expression of exactly this value. Integers also work in `#if`.
///
/// Bundles find their entries by this text, so it must be the same in every release.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match *self {
            Self::Bool(value) => u8::from(value).to_string(),
            Self::I8(value) => value.to_string(),
            Self::U8(value) => value.to_string(),
            Self::I16(value) => value.to_string(),
            Self::U16(value) => value.to_string(),
            // C has no negative literals, and the magnitude of the minimum has a wider type.
            Self::I32(i32::MIN) => format!("-{}-1", i32::MAX),
            Self::I64(i64::MIN) => format!("-{}l-1", i64::MAX),
            Self::I32(value) => value.to_string(),
            Self::U32(value) => format!("{value}u"),
            Self::I64(value) => format!("{value}l"),
            Self::U64(value) => format!("{value}ul"),
            Self::F32(value) if value.is_finite() => format!("{value:e}f"),
            Self::F64(value) if value.is_finite() => format!("{value:e}"),
            Self::F32(value) => non_finite(value.into()).to_owned(),
            Self::F64(value) => return write!(f, "((double){})", non_finite(value)),
        };
        if text.starts_with('-') {
            write!(f, "({text})")
        } else {
            f.write_str(&text)
        }
    }
}

fn non_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "INFINITY",
        f64::NEG_INFINITY => "-INFINITY",
        _ => "NAN",
    }
}
