//! The parts of tuning that need no device: the [`Space`] of choices, the [`Search`] through it, and
//! the file of [`Winner`]s. The macro, the runtime and the command-line tool share them.
//!
//! It is a part of [clbake](https://docs.rs/clbake), which pins its exact version. Its API may
//! change in any release, so depend on `clbake` instead.

// The functions are `#[inline]`, so that rustc makes machine code for them only in a crate that calls
// them. Few applications tune.

#![forbid(unsafe_code)]

mod condition;
mod forest;
mod random;
mod search;
mod space;
pub mod winners;

pub use random::Random;
pub use search::Search;
pub use space::{Axis, Point, Space};
pub use winners::{DeviceNames, Winner};
