//! OpenCL from Rust.

mod launch;
mod memory;
mod types;

pub use launch::*;
pub use memory::*;
pub use types::*;
pub use {bytemuck, opencl3};
