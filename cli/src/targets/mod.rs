//! Turns one flat source into bundle entries, through a device's driver or through clang.
//!
//! A [`Baker`] is what the user asked to bake with: a device, or a value of `--for`. It finds its
//! [`Toolchain`]. The parent process asks that for its [`Plan`] and lets it prepare a child
//! process. The child, which a driver may crash, finds the same toolchain and bakes.
//!
//! To add a kind of target, write a module with an [`OfflineKind`], and list that in
//! [`OFFLINE_KINDS`]. To treat one driver's binaries specially, write a module with a
//! [`DeviceKind`], and list that in [`DEVICE_KINDS`].

mod amd;
mod clang;
mod driver;
mod elf;
mod features;
mod intel;
mod ir;
mod kind;
mod nvidia;
mod options;
mod pocl;
mod spirv;
mod tool;
mod toolchain;

use std::{collections::BTreeSet, fmt, ops::Deref, str::FromStr, sync::Arc};

use anyhow::Result;
use clbake::Device;
use clbake_bundle::Target;

use self::kind::{DeviceKind, OfflineKind, OfflineTarget};
pub(crate) use self::{
    clang::Clang,
    options::Options,
    toolchain::{Baked, Plan, Toolchain, same_slot},
};

/// What `--for` can name.
const OFFLINE_KINDS: &[OfflineKind] = &[
    nvidia::OFFLINE,
    amd::OFFLINE,
    intel::OFFLINE,
    spirv::OFFLINE,
];

/// The drivers whose binaries are not stored as they come.
const DEVICE_KINDS: &[DeviceKind] = &[nvidia::on_device, pocl::on_device];

/// What `--import --as DEVICE_NAME` stores `binary` as.
///
/// # Errors
/// The name tells an architecture, and the binary is for another.
pub(crate) fn import_for_device(device_name: &str, binary: &[u8]) -> Result<Target> {
    amd::import_for_device(device_name, binary)
        .unwrap_or_else(|| Ok(Target::Named(device_name.to_owned())))
}

/// What to bake with.
#[derive(Clone)]
pub(crate) enum Baker {
    /// An offline compiler, for devices that need not be here.
    Offline(Offline),
    /// The driver of a device of this machine.
    Device(Device),
}

impl Baker {
    /// Finds the tools. Nothing is compiled.
    ///
    /// # Errors
    /// A tool is missing, and the error names its package; or `options` do not suit the device.
    pub fn toolchain(&self, options: &Options) -> Result<Box<dyn Toolchain>> {
        match self {
            Self::Offline(offline) => offline.toolchain(),
            Self::Device(device) => (DEVICE_KINDS.iter())
                .find_map(|kind| kind(device, options))
                .unwrap_or_else(|| Ok(Box::new(driver::Driver::new(device)))),
        }
    }
}

impl fmt::Display for Baker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Offline(offline) => offline.fmt(f),
            Self::Device(device) => device.fmt(f),
        }
    }
}

/// A value of `--for`. It displays as text that parses to the same value.
#[derive(Clone)]
pub(crate) struct Offline(Arc<dyn OfflineTarget>);

impl Offline {
    /// One value of each kind, for help and for errors: `nvidia:sm_90, amd:gfx1100`, and so on.
    pub fn examples() -> String {
        let examples = OFFLINE_KINDS.iter().map(|kind| kind.example);
        Vec::from_iter(examples).join(", ")
    }

    /// The values of a command line, each once and with families replaced by their members.
    pub fn expand(values: Vec<Self>) -> Vec<Self> {
        let expanded = values.into_iter().flat_map(|value| match value.members() {
            members if members.is_empty() => vec![value.0],
            members => members,
        });
        let mut seen = BTreeSet::new();
        let unique = expanded.filter(|value| seen.insert(value.to_string()));
        unique.map(Self).collect()
    }

    /// As [`FromStr`], but `None` if `text` is not meant as a value of any kind.
    pub fn recognise(text: &str) -> Option<Result<Self, String>> {
        let text = text.to_ascii_lowercase();
        let parsed = OFFLINE_KINDS.iter().find_map(|kind| (kind.parse)(&text))?;
        Some(parsed.map(Self))
    }
}

impl FromStr for Offline {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::recognise(text)
            .unwrap_or_else(|| Err(format!("write a target such as {}", Self::examples())))
    }
}

impl Deref for Offline {
    type Target = dyn OfflineTarget;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Display for Offline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(text: &str) -> Result<String, String> {
        text.parse::<Offline>().map(|offline| offline.to_string())
    }

    #[test]
    fn targets_read_back() {
        let examples = OFFLINE_KINDS.iter().map(|kind| kind.example);
        for text in examples.chain([
            "nvidia:sm_30",
            "nvidia:sm_120",
            "amd:gfx90a:sramecc+:xnack-",
            "intel:adl-p",
            "intel:12.55.4",
        ]) {
            assert_eq!(read_back(text).unwrap(), text);
        }
        assert_eq!(read_back("NVIDIA:SM_86").unwrap(), "nvidia:sm_86");
    }

    #[test]
    fn a_family_stands_for_its_chips() {
        let values = ["intel:12.56.5", "intel:dg2", "spirv", "SPIRV"];
        let values = Offline::expand(values.map(|text| text.parse().unwrap()).into());
        assert_eq!(
            Vec::from_iter(values.iter().map(Offline::to_string)),
            ["intel:dg2-g11", "intel:dg2-g10", "intel:dg2-g12", "spirv"]
        );
    }

    #[test]
    fn a_bad_target_says_how_to_write_it() {
        let error = |text: &str| read_back(text).unwrap_err();
        for text in ["", "nvidia", "sm_90", "apple:m1", "spirv:1.2"] {
            assert!(error(text).contains("such as nvidia:sm_90, "), "{text}");
        }
        for tail in ["", "9", "9.0", "+90", "20", "9000", "90x", "99999999999"] {
            assert!(error(&format!("nvidia:sm_{tail}")).contains("`nvidia:sm_86` for 8.6"));
        }
        for tail in [
            "",
            "navi31",
            "gfx",
            "gfx11",
            "gfx+900",
            "gfx11-generic",
            "gfx90a:xnack",
            "gfx90a:xnack+:xnack-",
        ] {
            assert!(error(&format!("amd:{tail}")).contains("`amd:gfx1100`"));
        }
        for tail in [
            "",
            "arc",
            "12.55",
            "12.55.8.1",
            "12.256.0",
            "12.+55.8",
            "dg2-",
        ] {
            assert!(error(&format!("intel:{tail}")).contains("dg2-g10, "));
        }
        assert_eq!(
            error("nvidia:sm_90a"),
            "code for `sm_90a` would not run on later GPUs; write `nvidia:sm_90`"
        );
    }
}
