//! The stored formats of [clbake](https://docs.rs/clbake): bundles of baked programs, and the jobs
//! that say what to bake.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead. The formats themselves stay readable for ever.

#![forbid(unsafe_code)]

mod bundle;
mod container;
mod error;
mod job;
mod packed;
mod target;
pub mod wire;

pub use bundle::{Bundle, Entry, Limits, Program};
pub use container::{Digest, FORMAT_VERSION, HEADER_LEN, MAX_LEN, seal, sha256};
pub use error::Error;
pub use job::{BINARY_ONLY_VARIABLE, Build, Job, KernelHint, RECORD_VARIABLE, Recording, Task};
pub use packed::Packed;
pub use target::{DeviceIdentity, Driver, SpirvVersion, Target};
