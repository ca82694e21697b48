//! A fake OpenCL library, for faults that no real driver gives on demand. It computes nothing.
//!
//! A test loads it through `OPENCL_DYLIB_PATH`, and describes the machine in variables:
//!
//! | Variable | Example | Meaning |
//! |---|---|---|
//! | `TEST_DRIVER_PLATFORMS` | `Acme=cpu,discrete sm90;Empty=;Bad=failing` | platforms and their devices |
//! | `TEST_DRIVER_FAIL` | `clCreateContext=-6,launch=-5` | calls that fail; `launch` fails in its event, `binaries` in their query |
//! | `TEST_DRIVER_LOG` | `f:3:7: error: text` | every build log, with `{device}` replaced |
//! | `TEST_DRIVER_WRAPPED` | `1` | it lists platforms only as `libOpenCL-pixel.so` would |
//! | `TEST_DRIVER_VERSION` | `2.0` | `CL_DRIVER_VERSION` |
//!
//! A device is named by its words: `discrete`, `integrated`, `cpu`, `accelerator`, `simulator`,
//! `unavailable`, `nocompiler`, `mute` (it answers no query), `images`, `spirv`, `cl11`, `cl12`, `huge` (64 GiB),
//! `wide` (its kernels take groups of 1024), `ip7` (an IP version), `cl_khr_fp16` (an extension) and `sm90` or the like.
//! Listing a platform's one device fails if it is `failing`, and aborts if `unwanted`.
//!
//! A binary is the name of its one kernel, so a test can see which bytes arrived. The binary
//! `refused` is refused, `unbuildable` fails to build, and `foreign` aborts, as real drivers do on
//! another's. Source gives the kernel `from_source`, and the SPIR-V module `x` gives `compiled_x`.

#![allow(non_snake_case)]

mod launch;
mod machine;
mod memory;
mod program;
mod wrapper;

use std::{env, ffi::c_void};

use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};

/// Every object is a number from 1 up, so that no handle is ever dereferenced.
type Handle = usize;

/// The status that `TEST_DRIVER_FAIL` gives `call`.
fn status_of(call: &str) -> i32 {
    let faults = env::var("TEST_DRIVER_FAIL").unwrap_or_default();
    let code = |fault: &str| fault.strip_prefix(call)?.strip_prefix('=')?.parse().ok();
    faults.split(',').find_map(code).unwrap_or(CL_SUCCESS)
}

/// Returns `handle` from a `clCreate*` function, or null if `code` is a failure.
fn created(handle: Handle, code: i32, status: Option<&mut i32>) -> Handle {
    if let Some(status) = status {
        *status = code;
    }
    if code == CL_SUCCESS { handle } else { 0 }
}

fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), b"\0"].concat()
}

fn uint(value: u32) -> Vec<u8> {
    value.to_ne_bytes().to_vec()
}

fn ulong(value: u64) -> Vec<u8> {
    value.to_ne_bytes().to_vec()
}

fn sizes(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|size| size.to_ne_bytes()).collect()
}

/// Answers a `clGet*Info` call.
///
/// # Safety
/// `value` is null, or has room for `room` bytes.
unsafe fn answer(
    bytes: Option<Vec<u8>>,
    room: usize,
    value: *mut c_void,
    size: Option<&mut usize>,
) -> i32 {
    let Some(bytes) = bytes.filter(|bytes| value.is_null() || bytes.len() <= room) else {
        return CL_INVALID_VALUE;
    };
    if let Some(size) = size {
        *size = bytes.len();
    }
    if !value.is_null() {
        // SAFETY: there is room.
        unsafe { value.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
    }
    CL_SUCCESS
}

/// Exports a `clGet*Info` function whose body gives the value's bytes, or `None`.
macro_rules! query {
    (fn $name:ident($($arg:ident: $ty:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name(
            $($arg: $ty,)*
            room: usize,
            value: *mut std::ffi::c_void,
            size: Option<&mut usize>,
        ) -> i32 {
            fn bytes($($arg: $ty),*) -> Option<Vec<u8>> $body
            match crate::status_of(stringify!($name)) {
                // SAFETY: the caller keeps OpenCL's contract.
                0 => unsafe { crate::answer(bytes($($arg),*), room, value, size) },
                code => code,
            }
        }
    };
}
use query;

/// Exports functions of one handle that do nothing, or fail as told.
macro_rules! idle {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "system" fn $name(_: Handle) -> i32 {
            status_of(stringify!($name))
        }
    )*};
}

idle! {
    clRetainContext clReleaseContext clRetainCommandQueue clReleaseCommandQueue clFlush clFinish
    clRetainProgram clReleaseProgram clReleaseKernel clRetainEvent clReleaseEvent
    clReleaseMemObject
}
