//! The host API of [clbake](https://docs.rs/clbake): devices, programs, memory and launches.
//!
//! This crate is a part of `clbake`, which pins its exact version, exports all its items and adds
//! `cl_program!`. Depend on `clbake` instead.

// Functions that few applications call, such as those for tuning, are `#[inline]`. That is not for
// speed: rustc then makes machine code for them only in a crate that calls them.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

// The layers, from the bottom. Each imports only those before it, which `runtime/tests/layers.rs` checks.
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
