//! Write a kernel in a `.cl` file, call it from Rust with named and typed arguments, and ship
//! machine code that starts at once and holds no source text.
//!
//! ```
//! use clbake::{Context, cl_program};
//!
//! cl_program!("kernels/vec_add.cl"); // `mod vec_add`, named after the file
//!
//! fn main() -> clbake::Result<()> {
//!     let ctx = Context::new()?; // the best device; CLBAKE_DEVICE overrides
//!     let program = vec_add::load(&ctx)?; // baked, else cached, else built from source
//!     let mut kernel = program.vec_add()?; // a typo does not compile
//!
//!     let a = ctx.upload(&[1.0f32; 1024])?;
//!     let b = ctx.upload(&[2.0f32; 1024])?;
//!     let mut out = ctx.zeros::<f32>(1024)?;
//!     let args = vec_add::VecAddArgs { a: &a, b: &b, out: &mut out, n: 1024 };
//!     // SAFETY: each buffer holds `n` elements, and the kernel checks its index against `n`.
//!     unsafe { kernel.launch(1024, args)? };
//!
//!     assert_eq!(out.to_vec()?[0], 3.0);
//!     println!("{}", program.origin());
//!     Ok(())
//! }
//! ```
//!
//! Building needs no OpenCL SDK. The library is opened when the program runs, and a machine without
//! one gives an [`Error`] that says what to install. `cargo clbake bake`, from the crate
//! `clbake-cli`, makes the binaries.
//!
//! # Where things are
//!
//! | To | See |
//! |---|---|
//! | embed a program and get typed kernels | [`cl_program!`] |
//! | choose a device and ask about it | [`Device`], [`Selector`], [`Platform`], [`Context`] |
//! | make a program at run time | [`Program`], [`ProgramBuilder`], [`args!`] |
//! | learn where a program came from, and what the driver said | [`Origin`], [`BuildLog`], [`Cache`] |
//! | hold data | [`Buffer`], [`Image2d`], [`Sampler`], [`Local`], [`Float4`], [`Half`] |
//! | launch, wait and time | [`Kernel`], [`Range`], [`Queue`], [`Event`] |
//! | share objects with [`opencl3`] | [`Context::from_opencl3`], [`Context::to_opencl3`] |
//!
//! # Safety
//!
//! Launching is `unsafe`, because no type can keep a kernel within its buffers. So is loading code
//! that the application supplies, as a binary or a library. All else is safe.
//!
//! # Environment variables
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CLBAKE_DEVICE` | the device of [`Context::new`], as a [`Selector`] |
//! | `CLBAKE_CACHE_DIR` | the cache's folder |
//! | `CLBAKE_CACHE_LIMIT` | its size, such as `500M`; the default is `1G` |
//! | `CLBAKE_NO_CACHE=1` | no cache |
//! | `CLBAKE_FROM_SOURCE=1` | build from source wherever there is source |
//! | `OPENCL_DYLIB_PATH` | the OpenCL library; see [`load_library`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `half` | `half::f16` wherever a kernel takes `half` |
//! | `mint` | conversions between the vector types and those of `mint` |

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
