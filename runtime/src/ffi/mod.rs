//! The raw OpenCL calls, and handles that release what they own.
//!
//! The crate calls the driver through its own table, not through `opencl3`, which cannot load a
//! library by path, allocates on every launch and panics in `Drop`.

mod calls;
mod handle;
pub(crate) mod library;
mod serial;

use std::{ffi::c_void, ptr};

use bytemuck::Pod;
pub(crate) use calls::*;
pub(crate) use handle::*;
pub(crate) use opencl3::types::*;
pub(crate) use serial::serialise_calls;

use crate::{Error, Result};

/// Turns the status that `call` returned into a result.
#[inline]
pub(crate) fn check(call: &'static str, status: cl_int) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::driver(call, status)),
    }
}

/// Runs a `clCreate*` function, which is handed the place for its status.
pub(crate) fn create(
    call: &'static str,
    create: impl FnOnce(*mut cl_int) -> *mut c_void,
) -> Result<*mut c_void> {
    let mut status = 0;
    let raw = create(&raw mut status);
    check(call, status)?;
    if raw.is_null() {
        let message = format!("{call} reported success but returned nothing");
        return Err(Error::new(crate::ErrorKind::Driver, message));
    }
    Ok(raw)
}

/// The last three arguments of a `clGet*Info` function: room, buffer, and the place for the size.
pub(crate) type Query<'a> = &'a dyn Fn(usize, *mut c_void, *mut usize) -> cl_int;

/// Asks for a value of fixed size. Handles are asked for as `usize`.
pub(crate) fn query<T: Pod>(call: &'static str, get: Query<'_>) -> Result<T> {
    let mut value = T::zeroed();
    let status = get(size_of::<T>(), (&raw mut value).cast(), ptr::null_mut());
    check(call, status).map(|()| value)
}

/// Asks for an array.
pub(crate) fn query_list<T: Pod>(call: &'static str, get: Query<'_>) -> Result<Vec<T>> {
    let mut size = 0;
    check(call, get(0, ptr::null_mut(), &raw mut size))?;
    let mut list = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
    if size > 0 {
        check(call, get(size, list.as_mut_ptr().cast(), ptr::null_mut()))?;
    }
    Ok(list)
}

/// Asks for a string.
pub(crate) fn query_text(call: &'static str, get: Query<'_>) -> Result<String> {
    let bytes = query_list::<u8>(call, get)?;
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(text).into_owned())
}
