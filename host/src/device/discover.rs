//! Lists the platforms and their devices, once for the process. A driver can take tens of
//! milliseconds over its devices, so it is asked only when they are wanted.
//!
//! Loaders and drivers set themselves up in these calls, and some do so without a lock: a second
//! thread then sees no platform or no device.

use std::{
    env,
    fmt::Write,
    process,
    sync::{Mutex, OnceLock},
};

use clbake_lean::Collect;

use super::{Device, Platform, quirks, unregistered};
use crate::{
    error::{Error, ErrorKind, Result},
    ffi::{
        self, PlatformHandle,
        library::{self, System},
    },
};

struct Listing {
    platform: Platform,
    devices: OnceLock<Result<Vec<Device>>>,
    /// The id of the process in which the driver started its threads.
    started_in: OnceLock<u32>,
}

impl Listing {
    fn devices(&self) -> &Result<Vec<Device>> {
        self.devices.get_or_init(|| {
            // Two platforms may share a library.
            static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
            let platform = &self.platform;
            let turn = ONE_AT_A_TIME.lock();
            self.started_in.get_or_init(process::id);
            let devices = match quirks::needs_large_stacks(platform) {
                true => ffi::with_large_stacks(|| list_devices(platform)),
                false => list_devices(platform),
            };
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
    Ok(listings.map_vec(|listing| listing.platform.clone()))
}

pub(super) fn devices_of(platform: &Platform) -> Result<Vec<Device>> {
    listings()?[platform.index()].devices().clone()
}

/// Whether the platform's driver was started by a process that this one was forked from.
pub(super) fn is_inherited(platform: &Platform) -> bool {
    let started_in = listings()
        .ok()
        .and_then(|all| all[platform.index()].started_in.get());
    started_in.is_some_and(|&id| id != process::id())
}

pub(super) fn devices() -> Result<Vec<Device>> {
    let listings = listings()?;
    let lists = listings.iter().flat_map(Listing::devices);
    let devices = lists.flatten().cloned().collect_vec();
    if !devices.is_empty() {
        return Ok(devices);
    }
    let (reasons, advice) = (platforms_without_devices()?, advice(&platforms()?));
    let message = format!("found no OpenCL device. The platforms are:{reasons}\n{advice}");
    Err(Error::new(ErrorKind::NoDevice, message))
}

/// For each platform that offers no device, a line break and the reason.
pub(super) fn platforms_without_devices() -> Result<String> {
    let mut lines = String::new();
    for listing in listings()? {
        let (platform, index) = (&listing.platform, listing.platform.index());
        let state = match listing.devices() {
            Ok(devices) if devices.is_empty() => "no device".to_owned(),
            Ok(_) => continue,
            Err(error) => error.to_string(),
        };
        let _ = write!(lines, "\n  {index}  {platform}: {state}");
        if let Some(why) = quirks::why_no_device(platform) {
            let _ = write!(lines, " ({why})");
        }
    }
    Ok(lines)
}

fn listings() -> Result<&'static [Listing]> {
    static LISTINGS: OnceLock<Result<Vec<Listing>>> = OnceLock::new();
    // A missing library is not remembered, so that `load_library` can follow a failed search.
    let library = library::load().map_err(|error| match unregistered::gpu_drivers(&[]) {
        Some(note) => error.note(note),
        None => error,
    })?;
    let listings = LISTINGS.get_or_init(|| {
        // If there are several platforms, ocl-icd sorts them by their devices. That starts every
        // driver, before we can know which they are.
        let handles = ffi::with_large_stacks(PlatformHandle::all).map_err(|error| {
            let what = format!("the OpenCL library {} lists no platform", library.display());
            error.context(what).with_kind(ErrorKind::NoPlatform)
        })?;
        if handles.is_empty() {
            let message = format!(
                "found no OpenCL platform: the library {} is there, but no driver is registered \
                 with it.\n{}",
                library.display(),
                advice(&[])
            );
            return Err(Error::new(ErrorKind::NoPlatform, message));
        }
        let are_started = handles.len() > 1;
        let listings = handles.into_iter().enumerate().map(|(index, handle)| {
            let platform = Platform::read(handle, index);
            let devices = OnceLock::new();
            let started_in = if are_started {
                process::id().into()
            } else {
                OnceLock::new()
            };
            Listing {
                platform,
                devices,
                started_in,
            }
        });
        Ok(listings.collect_vec())
    });
    listings.as_deref().map_err(Error::clone)
}

fn list_devices(platform: &Platform) -> Result<Vec<Device>> {
    let (mut devices, mut failure) = (Vec::new(), None);
    for (index, handle) in platform.handle().devices()?.into_iter().enumerate() {
        match Device::read(handle, platform.clone(), Some(index)) {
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

fn advice(listed: &[Platform]) -> String {
    let mut advice = unregistered::gpu_drivers(listed).map_or(String::new(), |note| note + "\n");
    advice += System::CURRENT.install_advice();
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
