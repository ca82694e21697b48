//! Kernels, their arguments and their ranges.

mod admission;
mod arg;
mod declared;
mod guarded;
pub(crate) mod handle;
mod kernel;
mod limits;
mod param;
mod range;
mod signature;
mod watched;

pub use arg::{Arg, AsArg, Local};
pub use handle::KernelHandle;
pub use kernel::Kernel;
pub use range::{Extent, Range};
pub use signature::Signature;
