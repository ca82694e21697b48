//! What decides which binaries a device may be offered.

use std::env;

use clbake_bundle::{DeviceIdentity, Driver, SpirvVersion};
use clbake_lean::Collect;

use super::Device;

impl Device {
    pub(crate) fn identity(&self) -> &DeviceIdentity {
        self.0.identity.get_or_init(|| self.read_identity())
    }

    fn read_identity(&self) -> DeviceIdentity {
        let ip_version = self.intel_ip_version();
        DeviceIdentity {
            driver: Driver {
                platform: self.platform().name().to_owned(),
                platform_version: self.platform().version().to_owned(),
                vendor: self.vendor().to_owned(),
                device: self.name().to_owned(),
                device_version: self.version().to_owned(),
                driver_version: self.driver_version().to_owned(),
                address_bits: self.address_bits().unwrap_or(0),
                isa: ip_version.map_or_else(|| self.hidden_instruction_set(), Driver::isa_of_chip),
            },
            compute_capability: self.cuda_capability(),
            ip_version,
            spirv: self.spirv_versions(),
        }
    }

    fn intel_ip_version(&self) -> Option<u32> {
        const CL_DEVICE_IP_VERSION_INTEL: u32 = 0x4250;
        if !self.quirks().name_hides_chip {
            return None;
        }
        self.handle().info(CL_DEVICE_IP_VERSION_INTEL).value().ok()
    }

    fn cuda_capability(&self) -> Option<u32> {
        if !self.quirks().binary_is_ptx {
            return None;
        }
        let major = self.compute_capability_major_nv()?;
        major
            .checked_mul(10)?
            .checked_add(self.compute_capability_minor_nv()?)
    }

    fn spirv_versions(&self) -> Vec<SpirvVersion> {
        // Before 2.1, an extension may report versions while the loader's slot for
        // `clCreateProgramWithIL` is empty.
        let version = self.opencl_version();
        if (version.major, version.minor) < (2, 1) {
            return Vec::new();
        }
        let version = |name: &String| {
            let (major, minor) = name.strip_prefix("SPIR-V_")?.split_once('.')?;
            let (major, minor) = (major.parse().ok()?, minor.parse().ok()?);
            Some(SpirvVersion { major, minor })
        };
        let names = self.il_version().unwrap_or_default();
        names.iter().filter_map(version).collect_vec()
    }

    /// The vector extensions that the driver compiles for, where the device's name does not show
    /// them. A virtual machine can hide some from it, and a variable can too.
    fn hidden_instruction_set(&self) -> String {
        if !self.quirks().name_hides_instruction_set {
            return String::new();
        }
        match env::var("CL_CONFIG_CPU_TARGET_ARCH") {
            Ok(target) if !target.is_empty() => target,
            _ => host_vector_extension().to_owned(),
        }
    }
}

fn host_vector_extension() -> &'static str {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    for (name, present) in [
        ("avx512", is_x86_feature_detected!("avx512f")),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx", is_x86_feature_detected!("avx")),
    ] {
        if present {
            return name;
        }
    }
    env::consts::ARCH
}
