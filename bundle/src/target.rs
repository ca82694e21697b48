//! What a binary was made for, and which devices may be offered it.

use std::fmt;

use crate::{
    AmdIsa, Error, IpVersion,
    wire::{Reader, Writer},
};

/// What a binary was made for. The order is the order of entries in a bundle.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// A driver's own binary, for exactly that driver on exactly that device.
    Device(Driver),
    /// A binary from a vendor's offline compiler, for every device of exactly this name.
    Named(String),
    /// NVIDIA machine code for a compute capability, such as 90 for `sm_90`.
    Cubin(u32),
    /// NVIDIA PTX for a compute capability and every later one.
    Ptx(u32),
    /// SPIR-V with 64-bit addresses.
    Spirv(SpirvVersion),
    /// An AMD code object, for every driver version.
    Amd(AmdIsa),
    /// Machine code for one Intel GPU, for every driver version.
    Intel(IpVersion),
    /// SPIR-V that Intel's compiler made for this GPU. It also serves newer ones.
    IntelSpirv(IpVersion),
}

impl Target {
    /// Whether the driver has to compile the binary before it runs.
    pub fn is_portable(&self) -> bool {
        matches!(self, Self::Ptx(_)) || self.is_spirv()
    }

    /// Whether the binary goes to `clCreateProgramWithIL`.
    pub fn is_spirv(&self) -> bool {
        matches!(self, Self::Spirv(_) | Self::IntelSpirv(_))
    }

    /// The kind of target in one word, as `inspect --json` gives it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Device(_) => "device",
            Self::Named(_) => "named",
            Self::Cubin(_) => "cubin",
            Self::Ptx(_) => "ptx",
            Self::Spirv(_) => "spirv",
            Self::Amd(_) => "amd",
            Self::Intel(_) => "intel",
            Self::IntelSpirv(_) => "intel_spirv",
        }
    }

    /// The words that name the target in a file name, and that file's extension.
    #[inline]
    pub fn file_name_parts(&self) -> (String, &'static str) {
        match self {
            Self::Device(driver) => (
                format!("{} {}", driver.device, driver.driver_version),
                "bin",
            ),
            Self::Named(name) => (name.clone(), "bin"),
            Self::Cubin(capability) => (format!("sm_{capability}"), "cubin"),
            Self::Ptx(capability) => (format!("sm_{capability}"), "ptx"),
            Self::Spirv(version) => (format!("spirv {} {}", version.major, version.minor), "spv"),
            Self::Amd(isa) => (
                isa.to_string().replace('+', " on").replace('-', " off"),
                "hsaco",
            ),
            Self::Intel(chip) => (format!("intel {chip}"), "zebin"),
            Self::IntelSpirv(chip) => (format!("intel {chip}"), "spv"),
        }
    }

    /// `None` if the binary must not reach `device`; otherwise lower for a closer fit.
    pub(crate) fn fit(&self, device: &DeviceIdentity) -> Option<(u8, u32)> {
        let newer_by = |baked: u32| device.compute_capability?.checked_sub(baked);
        match self {
            Self::Device(driver) if *driver == device.driver => Some((0, 0)),
            Self::Device(driver) => (*driver == device.driver_without_chip()?).then_some((0, 1)),
            Self::Named(name) => (*name == device.driver.device).then_some((1, 0)),
            // Machine code runs on later minor revisions of its own major one.
            Self::Cubin(baked) => newer_by(*baked)
                .filter(|steps| (baked + steps) / 10 == baked / 10)
                .map(|steps| (2, steps)),
            Self::Ptx(baked) => newer_by(*baked).map(|steps| (3, steps)),
            Self::Spirv(version) => (device.driver.address_bits == 64
                && device.spirv.contains(version))
            .then_some((4, 0)),
            Self::Amd(isa) => Some((2, isa.fit(&device.amd_isa()?)?)),
            Self::Intel(chip) => Some((2, chip.machine_code_fit(device.intel_chip()?)?)),
            Self::IntelSpirv(_) if device.spirv.is_empty() => None,
            Self::IntelSpirv(chip) => Some((3, chip.portable_fit(device.intel_chip()?)?)),
        }
    }

    /// Whether a binary for this target may be offered to `device`.
    pub fn matches(&self, device: &DeviceIdentity) -> bool {
        self.fit(device).is_some()
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        match self {
            Self::Device(driver) => {
                writer.number(0u8);
                driver.write(writer);
            }
            Self::Named(name) => {
                writer.number(1u8);
                writer.text(name);
            }
            Self::Cubin(capability) => {
                writer.number(2u8);
                writer.number(*capability);
            }
            Self::Ptx(capability) => {
                writer.number(3u8);
                writer.number(*capability);
            }
            Self::Spirv(version) => {
                writer.number(4u8);
                writer.number(version.major);
                writer.number(version.minor);
            }
            Self::Amd(isa) => {
                writer.number(5u8);
                isa.write(writer);
            }
            Self::Intel(chip) => {
                writer.number(6u8);
                writer.number(chip.0);
            }
            Self::IntelSpirv(chip) => {
                writer.number(7u8);
                writer.number(chip.0);
            }
        }
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(match reader.number::<u8>()? {
            0 => Self::Device(Driver::read(reader)?),
            1 => Self::Named(reader.text()?),
            2 => Self::Cubin(reader.number()?),
            3 => Self::Ptx(reader.number()?),
            4 => Self::Spirv(SpirvVersion {
                major: reader.number()?,
                minor: reader.number()?,
            }),
            5 => Self::Amd(AmdIsa::read(reader)?),
            6 => Self::Intel(IpVersion(reader.number()?)),
            7 => Self::IntelSpirv(IpVersion(reader.number()?)),
            _ => return Err(Error::Damaged("it names an unknown kind of target")),
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(driver) => driver.fmt(f),
            Self::Named(name) => write!(f, "{name} (any driver)"),
            Self::Cubin(capability) => write!(f, "nvidia:sm_{capability} cubin"),
            Self::Ptx(capability) => write!(f, "nvidia:sm_{capability} PTX"),
            Self::Spirv(version) => version.fmt(f),
            Self::Amd(isa) => write!(f, "amd:{isa} code object"),
            Self::Intel(chip) => write!(f, "intel:{chip} machine code"),
            Self::IntelSpirv(chip) => write!(f, "intel:{chip} SPIR-V"),
        }
    }
}

/// A device as its binaries know it. Two with equal fields run each other's binaries.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Driver {
    /// `CL_PLATFORM_NAME`.
    pub platform: String,
    /// `CL_PLATFORM_VERSION`.
    pub platform_version: String,
    /// `CL_DEVICE_VENDOR`.
    pub vendor: String,
    /// `CL_DEVICE_NAME`.
    pub device: String,
    /// `CL_DEVICE_VERSION`.
    pub device_version: String,
    /// `CL_DRIVER_VERSION`.
    pub driver_version: String,
    /// `CL_DEVICE_ADDRESS_BITS`.
    pub address_bits: u32,
    /// What else decides the machine code and shows in no field above, such as a CPU's
    /// instruction set or an Intel GPU's IP version. Often empty.
    pub isa: String,
}

impl Driver {
    /// The [`isa`](Self::isa) of an Intel GPU with this IP version.
    pub fn isa_of_chip(ip_version: u32) -> String {
        format!("IP version {ip_version:#010x}")
    }

    /// Writes every field, so that no two drivers give the same bytes.
    pub fn write(&self, writer: &mut Writer) {
        writer.text(&self.platform);
        writer.text(&self.platform_version);
        writer.text(&self.vendor);
        writer.text(&self.device);
        writer.text(&self.device_version);
        writer.text(&self.driver_version);
        writer.number(self.address_bits);
        writer.text(&self.isa);
    }

    /// Reads [`Driver::write`].
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            platform: reader.text()?,
            platform_version: reader.text()?,
            vendor: reader.text()?,
            device: reader.text()?,
            device_version: reader.text()?,
            driver_version: reader.text()?,
            address_bits: reader.number()?,
            isa: reader.text()?,
        })
    }
}

/// Writes a short name; the alternate form (`{:#}`) has every field.
impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Oclgrind's version starts with its name.
        let version = self.driver_version.strip_prefix(&self.platform);
        let version = version.map_or(&*self.driver_version, str::trim_start);
        write!(f, "{} ({} {version}", self.device, self.platform)?;
        if !self.isa.is_empty() {
            write!(f, ", {}", self.isa)?;
        }
        if f.alternate() {
            write!(
                f,
                "; vendor {:?}, device version {:?}, platform version {:?}, {}-bit",
                self.vendor, self.device_version, self.platform_version, self.address_bits
            )?;
        }
        f.write_str(")")
    }
}

/// A version of SPIR-V.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpirvVersion {
    /// The 1 of 1.2.
    pub major: u8,
    /// The 2 of 1.2.
    pub minor: u8,
}

impl fmt::Display for SpirvVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SPIR-V {}.{}", self.major, self.minor)
    }
}

/// All that decides which binaries a device may be offered.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DeviceIdentity {
    /// The device and its driver.
    pub driver: Driver,
    /// Ten times the major plus the minor revision, on NVIDIA's own driver only: other drivers
    /// for the same GPU take neither cubins nor PTX.
    pub compute_capability: Option<u32>,
    /// `CL_DEVICE_IP_VERSION_INTEL`, on Intel's GPU driver only. One device name there covers several
    /// chips.
    pub ip_version: Option<u32>,
    /// The versions in `CL_DEVICE_IL_VERSION`.
    pub spirv: Vec<SpirvVersion>,
}

impl DeviceIdentity {
    /// The value of `bake --for` that suits this device best, if any does.
    pub fn offline_target(&self) -> Option<String> {
        let spirv = || (!self.spirv.is_empty()).then(|| "spirv".to_owned());
        self.architecture().or_else(spirv)
    }

    /// The GPU's architecture as `bake --for` names it, such as `nvidia:sm_90`.
    pub fn architecture(&self) -> Option<String> {
        let nvidia = self.compute_capability.map(|sm| format!("nvidia:sm_{sm}"));
        let amd = self
            .amd_isa()
            .map(|isa| format!("amd:{}", isa.without_features()));
        let intel = self.intel_chip().map(|chip| format!("intel:{chip}"));
        nvidia.or(amd).or(intel)
    }

    /// AMD's own driver names a GPU by its target ID. Mesa also drives these GPUs, and takes no
    /// code object.
    fn amd_isa(&self) -> Option<AmdIsa> {
        let is_amds = self.driver.platform == "AMD Accelerated Parallel Processing";
        AmdIsa::parse(&self.driver.device).filter(|_| is_amds && self.driver.address_bits == 64)
    }

    fn intel_chip(&self) -> Option<IpVersion> {
        self.ip_version
            .filter(|_| self.driver.address_bits == 64)
            .map(IpVersion)
    }

    /// How format 1 names this device, if that differs: it has no IP version. Intel's driver refuses or
    /// rebuilds a binary for another chip, so it is safe to go on offering those.
    pub fn driver_without_chip(&self) -> Option<Driver> {
        self.ip_version.map(|_| Driver {
            isa: String::new(),
            ..self.driver.clone()
        })
    }
}

impl fmt::Display for DeviceIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.driver.fmt(f)?;
        if let Some(architecture) = self.architecture() {
            write!(f, ", {architecture}")?;
        }
        match self.spirv.iter().max() {
            Some(newest) => write!(f, ", up to {newest}"),
            None => Ok(()),
        }
    }
}
