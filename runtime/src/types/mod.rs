//! Rust's side of OpenCL C's value types.

mod boolean;
mod half;
mod number;
mod unaligned;
mod vector;

pub use self::half::Half;
pub use boolean::Bool;
pub(crate) use number::Number;
pub use unaligned::Unaligned;
pub use vector::*;
