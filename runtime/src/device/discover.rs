//! Lists the platforms and their devices, once for the process. A driver can take tens of
//! milliseconds over its devices, so it is asked only when they are wanted.
//!
//! Loaders and drivers set themselves up in these calls, and some do so without a lock: a second
//! thread then sees no platform or no device.

use std::{
    env,
    fmt::Write,
    ptr,
    sync::{Mutex, OnceLock},
};

use opencl3::{
    device::CL_DEVICE_TYPE_ALL,
    error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR},
};

use super::{Device, Platform, unregistered};
use crate::{
    Error, ErrorKind, Result,
    ffi::{
        self,
        library::{self, System},
    },
};

struct Listing {
    platform: Platform,
    devices: OnceLock<Result<Vec<Device>>>,
}

impl Listing {
    fn devices(&self) -> &Result<Vec<Device>> {
        self.devices.get_or_init(|| {
            // Two platforms may share a library.
            static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
            let platform = &self.platform;
            let turn = ONE_AT_A_TIME.lock();
            let devices = list_devices(platform);
            drop(turn);
            if let Err(error) = &devices {
                log::warn!(target: "clbake", "passing over the platform {platform}: {error}");
            }
            devices
        })
    }
}

pub(super) fn platforms() -> Result<Vec<Platform>> {
    let listings = listings()?.iter();
    Ok(listings.map(|listing| listing.platform.clone()).collect())
}

pub(super) fn devices_of(platform: &Platform) -> Result<Vec<Device>> {
    listings()?[platform.index()].devices().clone()
}

pub(super) fn devices() -> Result<Vec<Device>> {
    let listings = listings()?;
    let lists = listings.iter().flat_map(Listing::devices);
    let devices: Vec<_> = lists.flatten().cloned().collect();
    if !devices.is_empty() {
        return Ok(devices);
    }
    let mut message = String::from("found no OpenCL device. The platforms are:\n");
    for listing in listings {
        let platform = &listing.platform;
        let state = match listing.devices() {
            Ok(_) => format!("no device{}", why_empty(platform)),
            Err(error) => error.to_string(),
        };
        let _ = writeln!(message, "  {}  {platform}: {state}", platform.index());
    }
    Err(Error::new(
        ErrorKind::NoDevice,
        message + &advice(&platforms()?),
    ))
}

fn listings() -> Result<&'static [Listing]> {
    static LISTINGS: OnceLock<Result<Vec<Listing>>> = OnceLock::new();
    // A missing library is not remembered, so that `load_library` can follow a failed search.
    let library = library::load().map_err(|error| match unregistered::gpu_drivers(&[]) {
        Some(note) => error.note(note),
        None => error,
    })?;
    let listings = LISTINGS.get_or_init(|| {
        // SAFETY: `list` describes its own buffer.
        let ids = list(
            "clGetPlatformIDs",
            CL_PLATFORM_NOT_FOUND_KHR,
            |room, ids, count| unsafe { ffi::clGetPlatformIDs(room, ids, count) },
        );
        let ids = ids.map_err(|error| {
            let what = format!("the OpenCL library {} lists no platform", library.display());
            error.context(what).with_kind(ErrorKind::NoPlatform)
        })?;
        if ids.is_empty() {
            let message = format!(
                "found no OpenCL platform: the library {} is there, but no driver is registered \
                 with it.\n{}",
                library.display(),
                advice(&[])
            );
            return Err(Error::new(ErrorKind::NoPlatform, message));
        }
        let listings = ids.into_iter().enumerate().map(|(index, id)| {
            // SAFETY: the library has just listed this platform.
            let platform = unsafe { Platform::read(id, index) };
            let devices = OnceLock::new();
            Listing { platform, devices }
        });
        Ok(listings.collect())
    });
    listings.as_deref().map_err(Error::clone)
}

fn list_devices(platform: &Platform) -> Result<Vec<Device>> {
    // SAFETY: the platform is live, and `list` describes its own buffer.
    let ids = list(
        "clGetDeviceIDs",
        CL_DEVICE_NOT_FOUND,
        |room, ids, count| unsafe {
            ffi::clGetDeviceIDs(platform.raw(), CL_DEVICE_TYPE_ALL, room, ids, count)
        },
    )?;
    let (mut devices, mut failure) = (Vec::new(), None);
    for (index, id) in ids.into_iter().enumerate() {
        // SAFETY: a device that its platform lists lives for ever.
        match unsafe { Device::read(id, platform.clone(), Some(index), None) } {
            Ok(device) => devices.push(device),
            Err(error) => {
                log::warn!(target: "clbake", "passing over device {index} of {platform}: {error}");
                failure = Some(error);
            }
        }
    }
    match failure {
        Some(error) if devices.is_empty() => Err(error),
        _ => Ok(devices),
    }
}

/// Runs a `clGet*IDs` function, to which the status `none` means an empty list.
fn list(
    call: &'static str,
    none: i32,
    get: impl Fn(u32, *mut *mut std::ffi::c_void, *mut u32) -> i32,
) -> Result<Vec<*mut std::ffi::c_void>> {
    let mut count = 0;
    let status = get(0, ptr::null_mut(), &raw mut count);
    if status == none || (status == 0 && count == 0) {
        return Ok(Vec::new());
    }
    ffi::check(call, status)?;
    let mut ids = vec![ptr::null_mut(); count as usize];
    ffi::check(call, get(count, ids.as_mut_ptr(), ptr::null_mut()))?;
    ids.retain(|id| !id.is_null());
    Ok(ids)
}

fn why_empty(platform: &Platform) -> &'static str {
    if platform.is_pocl() {
        " (PoCL lists none if it cannot create its cache folder; set POCL_CACHE_DIR)"
    } else if platform.name() == "rusticl" {
        " (set RUSTICL_ENABLE to a Mesa driver, such as llvmpipe, iris or radeonsi)"
    } else {
        ""
    }
}

fn advice(listed: &[Platform]) -> String {
    let mut advice = unregistered::gpu_drivers(listed)
        .unwrap_or_else(|| System::CURRENT.install_advice().to_owned());
    for variable in ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"] {
        if let Some(value) = env::var_os(variable) {
            let value = value.display();
            let _ = write!(
                advice,
                "\n{variable}={value} decides where the loader looks."
            );
        }
    }
    advice
}
