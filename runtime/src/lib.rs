//! OpenCL from Rust.

// Until all parts of the runtime are in place.
#![allow(dead_code, unused_imports)]

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod cache;
mod context;
mod device;
mod error;
mod ffi;
mod launch;
mod memory;
mod program;
mod program_macro;
mod settings;
mod types;

pub use cache::{Cache, CacheEntry};
pub use context::Context;
pub use device::{Device, DeviceType, Flags, Platform, Property, PropertyValue, Selector, Version};
pub use error::{Error, ErrorKind, Result};
pub use ffi::library::load_library;
pub use launch::*;
pub use memory::*;
pub use program::{
    BuildLog, Diagnostic, Location, Origin, OriginKind, Program, ProgramBuilder, Severity,
};
pub use types::*;
pub use {bytemuck, opencl3};
