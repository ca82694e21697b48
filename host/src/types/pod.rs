//! Declares that the types which wrap one value are plain data, as that value is.

use bytemuck::{Pod, Zeroable};

use super::{Bool, Half, Unaligned};

// SAFETY: a transparent `u8` with no invariant.
unsafe impl Zeroable for Bool {}
// SAFETY: as above.
unsafe impl Pod for Bool {}

// SAFETY: a transparent `u16` with no invariant.
unsafe impl Zeroable for Half {}
// SAFETY: as above.
unsafe impl Pod for Half {}

// SAFETY: the same bytes as a `T`.
unsafe impl<T: Zeroable> Zeroable for Unaligned<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Unaligned<T> {}
