//! `bool` as a member of a struct.

use std::fmt;
use std::hash::{Hash, Hasher};

/// OpenCL C's `bool` as a member of a struct: one byte, in which a device may leave any value.
///
/// Every value but zero is true, and all true values are equal.
///
/// ```
/// use clbake::Bool;
///
/// assert_eq!(Bool::from(true), Bool::TRUE);
/// assert!(bool::from(Bool(7)));
/// ```
#[derive(Clone, Copy, Default, Eq)]
#[repr(transparent)]
pub struct Bool(pub u8);

impl Bool {
    /// `true`.
    pub const TRUE: Self = Self(1);
    /// `false`.
    pub const FALSE: Self = Self(0);

    /// Whether this is true.
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.get()
    }
}

impl PartialEq for Bool {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Hash for Bool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get().hash(state);
    }
}

impl fmt::Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.get(), f)
    }
}

impl fmt::Display for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.get(), f)
    }
}
