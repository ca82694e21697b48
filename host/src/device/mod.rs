//! Platforms and devices: finding them, choosing one, and what they say of themselves.

mod discover;
mod features;
mod identity;
mod partition;
mod platform;
mod properties;
mod query;
mod quirks;
mod select;
pub(crate) mod unregistered;
mod value;

use std::{
    fmt, hash,
    sync::{Arc, OnceLock},
};

use clbake_bundle::DeviceIdentity;
use opencl3::{device::*, types::cl_device_id};
pub use platform::Platform;
pub use quirks::Quirks;
pub use select::Selector;
pub(crate) use value::readable_size;
pub use value::{Flags, Property, PropertyValue, Version};

use crate::{
    error::{Error, Result},
    ffi::{Clock, DeviceHandle, OwnedContext},
};

/// An OpenCL device. Cheap to clone.
///
/// The properties that every device has are read once, and their methods return plain values. The
/// others ask the driver, and return `None` where the device lacks the property.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    handle: DeviceHandle,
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
    quirks: Quirks,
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
    /// sub-device has none.
    pub fn index(&self) -> Option<usize> {
        self.0.index
    }

    /// `CL_DEVICE_TYPE`, as one type.
    pub fn device_type(&self) -> DeviceType {
        let is = |bits| self.0.type_bits & bits == bits;
        if is(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) || self.quirks().is_simulator {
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

    /// Whether it reports a version before OpenCL 1.2, which clbake needs.
    pub(crate) fn is_too_old(&self) -> bool {
        Version::find(self.version()).is_some_and(|version| version < Version::new(1, 2))
    }

    /// `CL_DRIVER_VERSION`.
    pub fn driver_version(&self) -> &str {
        &self.0.driver_version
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
        self.handle().address() as cl_device_id
    }

    pub(crate) fn handle(&self) -> &DeviceHandle {
        &self.0.handle
    }

    #[inline]
    pub(crate) fn quirks(&self) -> &Quirks {
        &self.0.quirks
    }

    pub(crate) fn clock(&self) -> Clock {
        match self.quirks().profiles_in_ticks {
            true => Clock::Ticks,
            false => Clock::Nanoseconds,
        }
    }

    fn read(handle: DeviceHandle, platform: Platform, index: Option<usize>) -> Result<Self> {
        let text = |name| handle.info(name).text().map(|text| text.trim().to_owned());
        let sizes: Vec<usize> = handle.info(CL_DEVICE_MAX_WORK_ITEM_SIZES).list()?;
        let type_bits = handle.info(CL_DEVICE_TYPE).value()?;
        let (name, driver_version) = (text(CL_DEVICE_NAME)?, text(CL_DRIVER_VERSION)?);
        let quirks = Quirks::of(&quirks::Description {
            platform: &platform,
            type_bits,
            name: &name,
            driver_version: &driver_version,
        });
        if quirks.frees_sub_devices_early {
            handle.keep_forever()?;
        }
        Ok(Self(Arc::new(Inner {
            platform,
            index,
            type_bits,
            name,
            vendor: text(CL_DEVICE_VENDOR)?,
            version: text(CL_DEVICE_VERSION)?,
            driver_version,
            extensions: text(CL_DEVICE_EXTENSIONS)?,
            max_work_group_size: handle.info(CL_DEVICE_MAX_WORK_GROUP_SIZE).value()?,
            max_work_item_sizes: [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)),
            local_mem_size: handle.info(CL_DEVICE_LOCAL_MEM_SIZE).value()?,
            global_mem_size: handle.info(CL_DEVICE_GLOBAL_MEM_SIZE).value()?,
            max_mem_alloc_size: handle.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value()?,
            mem_base_addr_align: handle.info(CL_DEVICE_MEM_BASE_ADDR_ALIGN).value()?,
            image_support: handle.info(CL_DEVICE_IMAGE_SUPPORT).value::<u32>()? != 0,
            quirks,
            identity: OnceLock::new(),
            handle,
        })))
    }

    /// The device at `address` in a context that someone else made. It may be a sub-device, which no
    /// platform lists.
    #[inline]
    pub(crate) fn of_context(context: &OwnedContext, address: usize) -> Result<Self> {
        let mut listed = Self::all()?.into_iter();
        if let Some(device) = listed.find(|device| device.handle().address() == address) {
            return Ok(device);
        }
        let handle = context.retain_device(address)?;
        let owner: usize = handle.info(CL_DEVICE_PLATFORM).value()?;
        let mut platforms = Platform::all()?.into_iter();
        let platform = platforms.find(|platform| platform.handle().address() == owner);
        let platform = platform.ok_or_else(|| {
            Error::invalid("the device belongs to no platform that the OpenCL library lists")
        })?;
        Self::read(handle, platform, None)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

impl Eq for Device {}

impl hash::Hash for Device {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.handle().address().hash(state);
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
