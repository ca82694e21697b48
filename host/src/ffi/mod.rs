//! The only code that calls the OpenCL library, in three steps:
//!
//! 1. [`calls`] has the C functions as they are. It is private to this module.
//! 2. [`handle`] has a type for each kind of object, which owns one reference to it.
//! 3. The other files give those types methods that take handles and slices and return a `Result`.
//!
//! A method is `unsafe` only if no type can state what it needs: that a binary is intact, that an
//! argument suits its parameter, that a kernel stays in bounds, or that memory outlives a copy.
//! Nothing here asks which driver it is calling.
//!
//! The crate calls the driver through its own table, not through `opencl3`, which cannot load a
//! library by path, allocates on every launch and panics in `Drop`.

mod admission;
mod calls;
mod context;
mod device;
mod event;
mod handle;
mod host;
mod image;
mod info;
mod interop;
#[cfg(unix)]
mod interrupt;
mod kernel;
pub(crate) mod library;
mod memory;
mod pin;
mod program;
mod queue;
mod recording;
mod rect;
mod stacks;
pub(crate) mod system;

use std::ffi::c_void;

pub(crate) use admission::{refuse_calls_after_fork, serialise_calls};
pub(crate) use device::{DeviceHandle, PlatformHandle};
pub(crate) use event::{Clock, EventRef};
pub(crate) use handle::{
    OwnedContext, OwnedEvent, OwnedKernel, OwnedMem, OwnedProgram, OwnedQueue, OwnedSampler,
};
pub(crate) use host::{Direction, Host};
pub(crate) use info::Info;
#[cfg(unix)]
pub(crate) use interrupt::InterruptNote;
pub(crate) use kernel::{ArgValue, Shape};
pub(crate) use memory::{Area, ImageDescription, Mapping};
pub(crate) use pin::keep_code_loaded;
pub(crate) use rect::Layout;
pub(crate) use stacks::{usual_stack_size, with_large_stacks};
#[cfg(not(unix))]
pub(crate) use system::InterruptNote;

use crate::error::{Error, ErrorKind, Result};

/// Turns the status that `call` returned into a result.
#[inline]
fn check(call: &'static str, status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(failure(call, status)),
    }
}

#[cold]
fn failure(call: &'static str, status: i32) -> Error {
    match status {
        calls::REFUSED_AFTER_FORK => fork_error(),
        _ => Error::driver(call, status),
    }
}

/// The error for any use of a driver that the parent of this process had started.
pub(crate) fn fork_error() -> Error {
    let message = "this process was made by `fork` after its parent had started the OpenCL driver, \
                   which does not survive that. Fork before the first use of OpenCL, or start the \
                   child with `exec`, as `std::process::Command` does.";
    Error::new(ErrorKind::Unsupported, message)
}

/// Checks the status and the pointer that `call` gave. The pointer that it passes on is not null.
fn check_pointer(call: &'static str, status: i32, pointer: *mut c_void) -> Result<*mut c_void> {
    check(call, status)?;
    if pointer.is_null() {
        let message = format!("{call} reported success but returned nothing");
        return Err(Error::new(ErrorKind::Driver, message));
    }
    Ok(pointer)
}

/// Calls a C function that returns a status. An error names the function.
macro_rules! call {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::ffi::check(stringify!($name), $crate::ffi::calls::$name($($arg),*))
    };
}
use call;

/// Calls a C function that returns a pointer, and whose last argument is the place for its status.
macro_rules! create {
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let mut status = 0;
        let pointer = $crate::ffi::calls::$name($($arg,)* &mut status);
        $crate::ffi::check_pointer(stringify!($name), status, pointer)
    }};
}
use create;
