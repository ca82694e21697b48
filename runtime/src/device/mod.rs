//! Platforms and devices: finding them, choosing one, and what they say of themselves.

mod discover;
mod identity;
mod platform;
mod properties;
mod query;
mod select;
pub(crate) mod unregistered;
mod value;

use std::{
    fmt, hash,
    sync::{Arc, OnceLock},
};

use clbake_bundle::DeviceIdentity;
use opencl3::device::*;
pub use platform::Platform;
pub use select::Selector;
pub(crate) use value::readable_size;
pub use value::{Flags, Property, PropertyValue, Version};

use crate::{
    Result,
    ffi::{self, OwnedDevice, cl_device_id},
};

/// An OpenCL device. Cheap to clone.
///
/// The properties that every device has are read once, and their methods return plain values. The
/// others ask the driver, and return `None` where the device lacks the property.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    id: usize,
    /// Keeps a sub-device alive; the devices that a platform lists live for ever.
    _reference: Option<OwnedDevice>,
    platform: Platform,
    index: Option<usize>,
    type_bits: u64,
    name: String,
    vendor: String,
    version: String,
    driver_version: String,
    extensions: String,
    max_work_group_size: usize,
    max_work_item_sizes: [usize; 3],
    local_mem_size: u64,
    global_mem_size: u64,
    max_mem_alloc_size: u64,
    mem_base_addr_align: u32,
    image_support: bool,
    identity: OnceLock<DeviceIdentity>,
}

/// The sort of hardware that a [`Device`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceType {
    /// A graphics processor, discrete or integrated.
    Gpu,
    /// The host's processor.
    Cpu,
    /// An FPGA, a DSP or the like.
    Accelerator,
    /// A device that does not run OpenCL C.
    Custom,
    /// A checker such as Oclgrind, which claims to be every type at once.
    Simulator,
}

impl Device {
    /// Every device of every platform, in the order of their indices. Platforms that are empty or
    /// fail are passed over.
    ///
    /// # Errors
    /// There is no OpenCL library, no platform or no device; the error says what to install.
    pub fn all() -> Result<Vec<Device>> {
        discover::devices()
    }

    /// The platform that lists this device.
    pub fn platform(&self) -> &Platform {
        &self.0.platform
    }

    /// The device's place in its platform's list: the `DEVICE` of a `PLATFORM:DEVICE` selector. A
    /// sub-device that was adopted from `opencl3` has none.
    pub fn index(&self) -> Option<usize> {
        self.0.index
    }

    /// `CL_DEVICE_TYPE`, as one type.
    pub fn device_type(&self) -> DeviceType {
        let is = |bits| self.0.type_bits & bits == bits;
        if is(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) || self.platform().is_oclgrind() {
            DeviceType::Simulator
        } else if is(CL_DEVICE_TYPE_GPU) {
            DeviceType::Gpu
        } else if is(CL_DEVICE_TYPE_CPU) {
            DeviceType::Cpu
        } else if is(CL_DEVICE_TYPE_ACCELERATOR) {
            DeviceType::Accelerator
        } else {
            DeviceType::Custom
        }
    }

    /// `CL_DEVICE_NAME`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// `CL_DEVICE_VENDOR`.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// `CL_DEVICE_VERSION`, such as `OpenCL 3.0 CUDA`.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// The version of OpenCL in [`version`](Self::version), for comparing.
    pub fn opencl_version(&self) -> Version {
        Version::find(self.version()).unwrap_or_default()
    }

    /// `CL_DRIVER_VERSION`.
    pub fn driver_version(&self) -> &str {
        &self.0.driver_version
    }

    /// PoCL's major version, or `None` for another driver.
    pub(crate) fn pocl_version(&self) -> Option<u32> {
        let version = Version::find(self.driver_version())?;
        self.platform().is_pocl().then_some(version.major)
    }

    /// `CL_DEVICE_EXTENSIONS`.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.0.extensions.split_whitespace()
    }

    /// Whether the device lists an extension, such as `cl_khr_fp64`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions().any(|extension| extension == name)
    }

    /// `CL_DEVICE_MAX_WORK_GROUP_SIZE`: the most work-items in a group. A kernel may allow fewer.
    pub fn max_work_group_size(&self) -> usize {
        self.0.max_work_group_size
    }

    /// `CL_DEVICE_MAX_WORK_ITEM_SIZES`: the largest local size in each dimension.
    pub fn max_work_item_sizes(&self) -> [usize; 3] {
        self.0.max_work_item_sizes
    }

    /// `CL_DEVICE_LOCAL_MEM_SIZE`, in bytes.
    pub fn local_mem_size(&self) -> u64 {
        self.0.local_mem_size
    }

    /// `CL_DEVICE_GLOBAL_MEM_SIZE`, in bytes.
    pub fn global_mem_size(&self) -> u64 {
        self.0.global_mem_size
    }

    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`: the largest buffer, in bytes.
    pub fn max_mem_alloc_size(&self) -> u64 {
        self.0.max_mem_alloc_size
    }

    /// `CL_DEVICE_MEM_BASE_ADDR_ALIGN`: the alignment of a sub-buffer's start, in **bits**.
    pub fn mem_base_addr_align(&self) -> u32 {
        self.0.mem_base_addr_align
    }

    /// `CL_DEVICE_IMAGE_SUPPORT`.
    pub fn image_support(&self) -> bool {
        self.0.image_support
    }

    /// The `cl_device_id`, valid for as long as this device or a clone lives.
    pub fn raw(&self) -> cl_device_id {
        self.0.id as cl_device_id
    }

    /// # Safety
    /// `raw` is a device of `platform` that lives for ever, or that `reference` keeps alive.
    unsafe fn read(
        raw: cl_device_id,
        platform: Platform,
        index: Option<usize>,
        reference: Option<OwnedDevice>,
    ) -> Result<Self> {
        let get = |name| {
            // SAFETY: the caller vouches for the device, and the queries describe their own buffers.
            move |room, value, size| unsafe { ffi::clGetDeviceInfo(raw, name, room, value, size) }
        };
        let text = |name| ffi::query_text(CALL, &get(name)).map(|text| text.trim().to_owned());
        let sizes = ffi::query_list::<usize>(CALL, &get(CL_DEVICE_MAX_WORK_ITEM_SIZES))?;
        Ok(Self(Arc::new(Inner {
            id: raw as usize,
            _reference: reference,
            platform,
            index,
            type_bits: ffi::query(CALL, &get(CL_DEVICE_TYPE))?,
            name: text(CL_DEVICE_NAME)?,
            vendor: text(CL_DEVICE_VENDOR)?,
            version: text(CL_DEVICE_VERSION)?,
            driver_version: text(CL_DRIVER_VERSION)?,
            extensions: text(CL_DEVICE_EXTENSIONS)?,
            max_work_group_size: ffi::query(CALL, &get(CL_DEVICE_MAX_WORK_GROUP_SIZE))?,
            max_work_item_sizes: [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)),
            local_mem_size: ffi::query(CALL, &get(CL_DEVICE_LOCAL_MEM_SIZE))?,
            global_mem_size: ffi::query(CALL, &get(CL_DEVICE_GLOBAL_MEM_SIZE))?,
            max_mem_alloc_size: ffi::query(CALL, &get(CL_DEVICE_MAX_MEM_ALLOC_SIZE))?,
            mem_base_addr_align: ffi::query(CALL, &get(CL_DEVICE_MEM_BASE_ADDR_ALIGN))?,
            image_support: ffi::query::<u32>(CALL, &get(CL_DEVICE_IMAGE_SUPPORT))? != 0,
            identity: OnceLock::new(),
        })))
    }

    /// The device behind a handle that someone else made.
    ///
    /// # Safety
    /// `raw` is a live device.
    pub(crate) unsafe fn adopt(raw: cl_device_id) -> Result<Self> {
        if let Some(listed) = Self::all()?.into_iter().find(|device| device.raw() == raw) {
            return Ok(listed);
        }
        // SAFETY: the caller vouches for the device, and the reference keeps it alive.
        unsafe {
            let owner: usize = ffi::query(CALL, &|room, value, size| {
                ffi::clGetDeviceInfo(raw, CL_DEVICE_PLATFORM, room, value, size)
            })?;
            let mut platforms = Platform::all()?.into_iter();
            let platform = platforms.find(|platform| platform.raw() as usize == owner);
            let platform = platform.ok_or_else(|| {
                let message = "the device belongs to no platform that the OpenCL library lists";
                crate::Error::new(crate::ErrorKind::InvalidArgument, message)
            })?;
            Self::read(raw, platform, None, Some(OwnedDevice::retain(raw)?))
        }
    }
}

const CALL: &str = "clGetDeviceInfo";

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Device {}

impl hash::Hash for Device {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

/// Writes the name and the platform's name.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.name(), self.platform().name()))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("name", &self.name())
            .field("type", &self.device_type())
            .field("platform", &self.platform().name())
            .finish_non_exhaustive()
    }
}

/// Writes the type in lower case, such as `gpu`.
impl fmt::Display for DeviceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Accelerator => "accelerator",
            Self::Custom => "custom",
            Self::Simulator => "simulator",
        })
    }
}
