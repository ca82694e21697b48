//! Platforms: one for each installed driver.

use std::{fmt, sync::Arc};

use cl3::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION};
use opencl3::types::cl_platform_id;

use super::{Device, discover};
use crate::{error::Result, ffi::PlatformHandle};

/// An installed OpenCL driver. Cheap to clone.
#[derive(Clone)]
pub struct Platform(Arc<Inner>);

struct Inner {
    handle: PlatformHandle,
    index: usize,
    name: String,
    vendor: String,
    version: String,
}

impl Platform {
    /// Every platform, also those with no device, in the order of their indices.
    ///
    /// # Errors
    /// There is no OpenCL library or no platform; the error says what to install.
    pub fn all() -> Result<Vec<Platform>> {
        discover::platforms()
    }

    /// The platform's devices, of which there may be none.
    ///
    /// # Errors
    /// The driver failed to list or describe them.
    pub fn devices(&self) -> Result<Vec<Device>> {
        discover::devices_of(self)
    }

    /// The place in the library's list: the `PLATFORM` of a `PLATFORM:DEVICE` selector.
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// `CL_PLATFORM_NAME`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// `CL_PLATFORM_VENDOR`.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// `CL_PLATFORM_VERSION`, such as `OpenCL 3.0 CUDA 13.0.97`.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// The `cl_platform_id`, valid for the life of the process.
    pub fn raw(&self) -> cl_platform_id {
        self.handle().address() as cl_platform_id
    }

    pub(crate) fn handle(&self) -> &PlatformHandle {
        &self.0.handle
    }

    /// Whether the driver was started by a process that this one was forked from.
    pub(crate) fn is_inherited(&self) -> bool {
        discover::is_inherited(self)
    }

    /// A platform that cannot describe itself keeps its index, under empty names.
    pub(super) fn read(handle: PlatformHandle, index: usize) -> Self {
        let text = |name| {
            handle
                .info(name)
                .text()
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        Self(Arc::new(Inner {
            index,
            name: text(CL_PLATFORM_NAME),
            vendor: text(CL_PLATFORM_VENDOR),
            version: text(CL_PLATFORM_VERSION),
            handle,
        }))
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

impl Eq for Platform {}

/// Writes the name.
impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Platform")
            .field("name", &self.name())
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}
