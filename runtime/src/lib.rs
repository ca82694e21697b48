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

// All else is in crates of its own, so that Cargo compiles the host API and the macro side by side.
pub use clbake_host::*;

mod program_macro;

/// What generated code and `cargo-clbake` call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use clbake_host::__private::*;
    pub use clbake_macros::cl_program;
}
