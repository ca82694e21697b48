//! The stored formats of [clbake](https://docs.rs/clbake): bundles of baked programs, and the jobs
//! that say what to bake.
//!
//! To add a field to the newest format, write it always, and read it with
//! [`Reader::since`](wire::Reader::since), which gives its default in older files. A new kind of
//! [`Target`] takes the next free tag.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead. The formats themselves stay readable for ever.

#![forbid(unsafe_code)]

mod amd;
mod bundle;
mod container;
mod error;
mod features;
mod hash;
mod intel;
mod interface;
mod job;
mod packed;
mod proof;
mod target;
pub mod wire;

pub use amd::AmdIsa;
pub use bundle::{BakedProgram, Bundle, Entry, Limits};
pub use container::{Digest, FORMAT_VERSION, HEADER_LEN, MAX_LEN, seal, sha256};
pub use error::Error;
pub use features::Features;
pub use hash::{ProgramOptions, defines_label, source_hash, text_hash};
pub use intel::IpVersion;
pub use interface::{PackedInterface, RequiredSizes, decode_interface, encode_interface};
pub use job::{BINARY_ONLY_VARIABLE, Build, Job, RECORD_VARIABLE, Recording, Task};
pub use packed::Packed;
pub use target::{DeviceIdentity, Driver, SpirvVersion, Target};
