//! Platforms: one for each installed driver.

use std::{fmt, sync::Arc};

use cl3::platform::*;

use super::{Device, discover};
use crate::{
    Result,
    ffi::{self, cl_platform_id},
};

/// An installed OpenCL driver. Cheap to clone.
#[derive(Clone)]
pub struct Platform(Arc<Inner>);

struct Inner {
    id: usize,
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
        self.0.id as cl_platform_id
    }

    pub(crate) fn is_pocl(&self) -> bool {
        self.name() == "Portable Computing Language"
    }

    pub(crate) fn is_nvidia(&self) -> bool {
        self.name() == "NVIDIA CUDA"
    }

    pub(crate) fn is_oclgrind(&self) -> bool {
        self.name() == "Oclgrind"
    }

    /// A platform that cannot describe itself keeps its index, under empty names.
    ///
    /// # Safety
    /// `raw` came from `clGetPlatformIDs`.
    pub(super) unsafe fn read(raw: cl_platform_id, index: usize) -> Self {
        let text = |name| {
            // SAFETY: the caller vouches for the platform, and the query describes its own buffer.
            let text = ffi::query_text("clGetPlatformInfo", &|room, value, size| unsafe {
                ffi::clGetPlatformInfo(raw, name, room, value, size)
            });
            text.unwrap_or_default().trim().to_owned()
        };
        Self(Arc::new(Inner {
            id: raw as usize,
            index,
            name: text(CL_PLATFORM_NAME),
            vendor: text(CL_PLATFORM_VENDOR),
            version: text(CL_PLATFORM_VERSION),
        }))
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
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
