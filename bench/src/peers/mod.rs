//! The same work through each library, written as a careful user of that library would.
//!
//! Each opens a context of its own, with one in-order queue without profiling.

mod clbake;
#[cfg(has_ocl)]
mod ocl;
mod opencl3;
mod raw;

use std::fmt;

use ::clbake::__private::Embedded;
use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::{clbake::Clbake, raw::Raw};
use crate::programs::Call;

/// The index of a platform, and of a device in it.
pub type Address = [usize; 2];

/// What a program is loaded from. clbake takes `Embedded`, and the others take the rest.
pub enum Code {
    Source(String),
    Binary(Vec<u8>),
    Embedded {
        embedded: &'static Embedded,
        is_cached: bool,
    },
}

pub trait Peer: Sized + 'static {
    type Program;
    type Buffer;
    /// The kernel `vec_add`, ready to be launched many times.
    type Adder;

    fn open(address: Address) -> Result<Self>;

    fn load(&self, code: &Code) -> Result<Self::Program>;

    /// `CL_PROGRAM_BINARIES`.
    fn binary(&self, program: &Self::Program) -> Result<Vec<u8>>;

    fn origin(_program: &Self::Program) -> Option<String> {
        None
    }

    /// A new buffer, with `data` on the device when this returns.
    fn upload(&self, data: &[f32]) -> Result<Self::Buffer>;

    /// A new vector.
    fn download(&self, buffer: &Self::Buffer) -> Result<Vec<f32>>;

    /// Overwrites the buffer, which has the length of `data`, and waits for that.
    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]) -> Result<()>;

    /// Overwrites `data`, which has the length of the buffer.
    fn read(&self, buffer: &Self::Buffer, data: &mut [f32]) -> Result<()>;

    /// Creates a kernel and enqueues it once.
    ///
    /// # Safety
    /// The kernel takes these arguments, and stays within the buffers.
    unsafe fn call(
        &self,
        program: &Self::Program,
        call: &Call,
        inputs: [&Self::Buffer; 2],
        out: &mut Self::Buffer,
    ) -> Result<()>;

    /// Where a library lets arguments stay set, this sets those that never change.
    fn adder(
        &self,
        program: &Self::Program,
        step: &Self::Buffer,
        len: usize,
    ) -> Result<Self::Adder>;

    /// Enqueues `out = a + step`.
    ///
    /// # Safety
    /// Each buffer has `len` elements, and `step` and `len` are those of [`adder`](Self::adder).
    unsafe fn add(
        &self,
        adder: &mut Self::Adder,
        a: &Self::Buffer,
        step: &Self::Buffer,
        out: &mut Self::Buffer,
        len: usize,
    ) -> Result<()>;

    fn finish(&self) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Library {
    Clbake,
    Raw,
    Opencl3,
    #[cfg(has_ocl)]
    Ocl,
}

/// Work that is generic over the peer, for a library that is chosen at run time.
pub trait Visitor {
    type Output;

    fn visit<P: Peer>(self) -> Result<Self::Output>;
}

impl Library {
    pub const ALL: &[Self] = &[
        Self::Clbake,
        Self::Raw,
        Self::Opencl3,
        #[cfg(has_ocl)]
        Self::Ocl,
    ];

    pub fn visit<V: Visitor>(self, visitor: V) -> Result<V::Output> {
        match self {
            Self::Clbake => visitor.visit::<Clbake>(),
            Self::Raw => visitor.visit::<Raw>(),
            Self::Opencl3 => visitor.visit::<opencl3::Opencl3>(),
            #[cfg(has_ocl)]
            Self::Ocl => visitor.visit::<ocl::Ocl>(),
        }
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Clbake => "clbake",
            Self::Raw => "raw calls",
            Self::Opencl3 => "opencl3",
            #[cfg(has_ocl)]
            Self::Ocl => "ocl",
        })
    }
}
