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
//!     kernel.run(1024, args)?;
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
//! | find the fastest run-time defines for a device | [`tuning`] |
//! | share objects with [`opencl3`] | [`Context::from_opencl3`], [`Context::to_opencl3`] |
//!
//! # Safety
//!
//! Three things are `unsafe`:
//!
//! - `launch`, which unlike a typed handle's `run` has no proof that the kernel stays within its buffers;
//! - loading code that the application supplies, as a binary or a library;
//! - adopting a buffer with [`Buffer::from_opencl3`], because other code can still reach its memory.
//!
//! # Environment variables
//!
//! Variables choose the device ([`Device::best`]), the cache ([`Cache::from_env`]) and the OpenCL
//! library ([`load_library`]). The manual's page `docs/commands.md` lists them all.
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
mod program_macro;

// The layers, from the bottom. Each imports only those before it, which `tests/layers.rs` checks.
mod error;
mod settings;
mod trace;
mod types;

mod ffi;

mod device;

mod queue;

mod memory;

mod cache;
mod program;

mod launch;

pub mod tuning;

pub use cache::{Cache, CacheEntry};
pub use device::{Device, DeviceType, Flags, Platform, Property, PropertyValue, Selector, Version};
pub use error::{Error, ErrorKind, Result};
pub use ffi::library::load_library;
pub use launch::{Arg, AsArg, Extent, Kernel, KernelHandle, Local, Range, Signature};
pub use memory::{
    Addressing, AnyBuffer, Buffer, ChannelOrder, ChannelType, Filter, HostMemory, Image1d,
    Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d, ImageFormat, Mapped, MappedMut,
    Pinned, Pixel, Rect, Sampler, Transfer, TransferFuture,
};
pub use program::{
    BuildLog, CompiledUnit, Diagnostic, Location, Origin, OriginKind, Program, ProgramBuilder,
    Severity,
};
pub use queue::{Context, Event, EventFuture, Profile, Queue};
pub use types::{
    Bool, Char2, Char3, Char4, Char8, Char16, Double2, Double3, Double4, Double8, Double16, Float2,
    Float3, Float4, Float8, Float16, Half, Half2, Half3, Half4, Half8, Half16, Int2, Int3, Int4,
    Int8, Int16, Long2, Long3, Long4, Long8, Long16, Short2, Short3, Short4, Short8, Short16,
    Uchar2, Uchar3, Uchar4, Uchar8, Uchar16, Uint2, Uint3, Uint4, Uint8, Uint16, Ulong2, Ulong3,
    Ulong4, Ulong8, Ulong16, Unaligned, Ushort2, Ushort3, Ushort4, Ushort8, Ushort16, Vector,
};
pub use {bytemuck, opencl3};
