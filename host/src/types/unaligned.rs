//! Members of packed structs.

use std::fmt;

/// A `T` at any address: a member of a packed struct that sits below its type's alignment.
///
/// ```
/// use clbake::{Float4, Unaligned};
///
/// let mut position = Unaligned::from(Float4::splat(1.0));
/// position.set(Float4::splat(2.0));
/// assert_eq!(position.get(), [2.0; 4]);
/// assert_eq!(align_of_val(&position), 1);
/// ```
#[repr(C, packed)]
pub struct Unaligned<T>(pub(crate) T);

impl<T: Copy> Unaligned<T> {
    /// Wraps `value`.
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// A copy of the value.
    pub const fn get(self) -> T {
        self.0
    }

    /// Replaces the value.
    pub const fn set(&mut self, value: T) {
        self.0 = value;
    }
}

impl<T: Copy> Copy for Unaligned<T> {}

impl<T: Copy> Clone for Unaligned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Default> Default for Unaligned<T> {
    fn default() -> Self {
        Self(T::default())
    }
}

impl<T> From<T> for Unaligned<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T: Copy + PartialEq> PartialEq for Unaligned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Copy + Eq> Eq for Unaligned<T> {}

impl<T: Copy + fmt::Debug> fmt::Debug for Unaligned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
