//! OpenCL from Rust.

// Until all parts of the runtime are in place.
#![allow(dead_code, unused_imports)]

mod context;
mod device;
mod error;
mod ffi;
mod launch;
mod memory;
mod types;

pub use context::Context;
pub use device::{Device, DeviceType, Platform};
pub use error::{Error, ErrorKind, Result};
pub use ffi::library::load_library;
pub use launch::*;
pub use memory::*;
pub use types::*;
pub use {bytemuck, opencl3};
