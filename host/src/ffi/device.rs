//! Platforms and devices.

use std::{ffi::c_void, mem, ptr};

use clbake_lean::Collect;
use opencl3::{
    context::context::CL_CONTEXT_DEVICES,
    device::CL_DEVICE_TYPE_ALL,
    error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR},
};

use super::{OwnedContext, call, handle::OwnedDevice};
use crate::error::{Error, Result};

/// A platform that the library has listed. Platforms live as long as the process.
pub(crate) struct PlatformHandle(usize);

/// A live device.
pub(crate) struct DeviceHandle {
    address: usize,
    /// Keeps a sub-device alive. The devices that a platform lists live as long as the process.
    reference: Option<OwnedDevice>,
}

impl PlatformHandle {
    /// The platforms of the loaded library, of which there may be none.
    pub(crate) fn all() -> Result<Vec<Self>> {
        // SAFETY: `list` passes room for as many as it asks for.
        let addresses = list(CL_PLATFORM_NOT_FOUND_KHR, &|room, ids, count| unsafe {
            call!(clGetPlatformIDs(room, ids, count))
        })?;
        Ok(addresses.into_iter().map_vec(Self))
    }

    /// The platform's devices, of which there may be none.
    pub(crate) fn devices(&self) -> Result<Vec<DeviceHandle>> {
        // SAFETY: the platform is live, and `list` passes room for as many as it asks for.
        let addresses = list(CL_DEVICE_NOT_FOUND, &|room, ids, count| unsafe {
            call!(clGetDeviceIDs(
                self.raw(),
                CL_DEVICE_TYPE_ALL,
                room,
                ids,
                count
            ))
        })?;
        let handle = |address| DeviceHandle {
            address,
            reference: None,
        };
        Ok(addresses.into_iter().map_vec(handle))
    }

    pub(crate) fn address(&self) -> usize {
        self.0
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.0 as _
    }
}

impl DeviceHandle {
    pub(crate) fn address(&self) -> usize {
        self.address
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.address as _
    }

    /// Makes a sub-device live as long as the process, by a reference that is never released.
    pub(crate) fn keep_forever(&self) -> Result<()> {
        if let Some(reference) = &self.reference {
            mem::forget(reference.try_clone()?);
        }
        Ok(())
    }

    /// Divides the device into `count` sub-devices. `properties` lacks the 0 that ends it.
    #[inline]
    pub(crate) fn partition(&self, properties: &[isize], count: u32) -> Result<Vec<Self>> {
        // A list of counts ends in a 0 of its own.
        let properties = [properties, &[0, 0]].concat();
        let (mut ids, mut made) = (vec![ptr::null_mut(); count as usize], 0);
        // SAFETY: the properties end in 0, and there is room for `count` devices.
        unsafe {
            call!(clCreateSubDevices(
                self.raw(),
                properties.as_ptr(),
                count,
                ids.as_mut_ptr(),
                &raw mut made
            ))?
        };
        let handle = |id: *mut c_void| Self {
            address: id as usize,
            // SAFETY: the handle takes the new reference.
            reference: Some(unsafe { OwnedDevice::from_raw(id) }),
        };
        Ok(ids.into_iter().take(made as usize).map_vec(handle))
    }
}

impl OwnedContext {
    /// The addresses of the context's devices.
    pub(crate) fn device_addresses(&self) -> Result<Vec<usize>> {
        self.info(CL_CONTEXT_DEVICES).list()
    }

    /// Takes a reference to the device of this context that is at `address`.
    pub(crate) fn retain_device(&self, address: usize) -> Result<DeviceHandle> {
        if !self.device_addresses()?.contains(&address) {
            return Err(Error::invalid("the device is not one of its context's"));
        }
        // SAFETY: a context keeps its devices alive.
        let reference = unsafe { OwnedDevice::retain(address as _)? };
        Ok(DeviceHandle {
            address,
            reference: Some(reference),
        })
    }
}

/// Runs a `clGet*IDs` function, which fails with `code_for_none` instead of giving an empty list.
fn list(
    code_for_none: i32,
    get: &dyn Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>,
) -> Result<Vec<usize>> {
    let mut count = 0;
    match get(0, ptr::null_mut(), &raw mut count) {
        Err(error) if error.code() == Some(code_for_none) => return Ok(Vec::new()),
        outcome => outcome?,
    }
    let mut addresses = vec![0usize; count as usize];
    if count > 0 {
        get(count, addresses.as_mut_ptr().cast(), ptr::null_mut())?;
    }
    addresses.retain(|&address| address != 0);
    Ok(addresses)
}
