//! The values of run-time defines.

use crate::Number;

/// The value that a run-time define has in one build of a program.
#[derive(Debug, Clone, PartialEq)]
pub enum DefineValue {
    /// A number, or a `bool` as 0 or 1.
    Number(Number),
    /// Whether the macro is defined at all. If it is, it is 1.
    Flag(bool),
    /// OpenCL C.
    Text(String),
}

impl<T: Into<Number>> From<T> for DefineValue {
    fn from(number: T) -> Self {
        Self::Number(number.into())
    }
}
