//! The scalar types, as data, for checks that can only be made at run time.

use std::any::TypeId;

use super::Half;

/// One of OpenCL C's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub(crate) opencl: &'static str,
    pub(crate) rust: &'static str,
    pub(crate) size: usize,
    pub(crate) is_float: bool,
}

macro_rules! numbers {
    ($($name:ident: $opencl:literal, $rust:ty, $is_float:literal;)*) => {
        impl Number {
            $(pub(crate) const $name: Self = Self {
                opencl: $opencl,
                rust: stringify!($rust),
                size: size_of::<$rust>(),
                is_float: $is_float,
            };)*

            /// The scalar that OpenCL C calls `name`.
            pub(crate) fn named(name: &str) -> Option<Self> {
                [$(Self::$name),*].into_iter().find(|number| number.opencl == name)
            }

            /// The scalar that `T` is, if it is one.
            pub(crate) fn of<T: 'static>() -> Option<Self> {
                let id = TypeId::of::<T>();
                $(if id == TypeId::of::<$rust>() {
                    return Some(Self::$name);
                })*
                None
            }
        }
    };
}

numbers! {
    FLOAT: "float", f32, true;
    INT: "int", i32, false;
    UINT: "uint", u32, false;
    DOUBLE: "double", f64, true;
    CHAR: "char", i8, false;
    UCHAR: "uchar", u8, false;
    SHORT: "short", i16, false;
    USHORT: "ushort", u16, false;
    LONG: "long", i64, false;
    ULONG: "ulong", u64, false;
    HALF: "half", Half, true;
}
