//! Chooses among the devices.

use std::{env, fmt, fmt::Write, str::FromStr};

use clbake_lean::Collect;

use super::{Device, DeviceType, Platform, discover, unregistered};
use crate::error::{Error, ErrorKind, Result};

const VARIABLE: &str = "CLBAKE_DEVICE";

/// Says which devices are wanted. Text matches in any letter case.
///
/// It parses from what `CLBAKE_DEVICE` holds: `gpu`, `cpu`, `accelerator`, `simulator`,
/// `PLATFORM:DEVICE` indices, or [`Text`](Self::Text).
///
/// ```
/// use clbake::{DeviceType, Selector};
///
/// assert_eq!("GPU".parse::<Selector>()?, Selector::Type(DeviceType::Gpu));
/// assert_eq!("1:0".parse::<Selector>()?, Selector::Indices { platform: 1, device: 0 });
/// assert_eq!("H100".parse::<Selector>()?, Selector::Text("H100".into()));
/// # Ok::<(), clbake::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selector {
    /// Devices of this type. Where there is nothing but simulators, they stand in for any type.
    Type(DeviceType),
    /// The device that `cargo clbake info` lists under these indices.
    Indices {
        /// [`Platform::index`](crate::Platform::index).
        platform: usize,
        /// [`Device::index`].
        device: usize,
    },
    /// Devices with this text in their name.
    Name(String),
    /// Devices with this text in their vendor.
    Vendor(String),
    /// Devices with this text in their name or vendor; if there are none, in their platform's.
    Text(String),
}

impl Device {
    /// The device that [`Context::new`](crate::Context::new) uses: the best that `CLBAKE_DEVICE`
    /// selects, or the best of all.
    ///
    /// A discrete GPU is best, then any GPU, then the rest, then a simulator. A device older than
    /// OpenCL 1.2 is last. Of equals, the first that is listed wins.
    ///
    /// # Errors
    /// There is no device, or `CLBAKE_DEVICE` selects none; the error lists the candidates.
    pub fn best() -> Result<Device> {
        let text = env::var_os(VARIABLE).unwrap_or_default();
        let text = text.to_string_lossy();
        if text.trim().is_empty() {
            let best = first_discrete_gpu(&|_| true).map_or_else(|| Self::find(|_| true), Ok)?;
            if log::log_enabled!(target: "clbake", log::Level::Warn)
                && best.device_type() != DeviceType::Gpu
                && let Some(note) = unregistered::gpu_drivers(&Platform::all()?)
            {
                log::warn!(target: "clbake", "using {best}. {note}");
            }
            return Ok(best);
        }
        let selector: Selector = text
            .parse()
            .map_err(|error: Error| error.context(VARIABLE))?;
        selector.best_or(&format!("{VARIABLE}={text}"))
    }

    /// The best device that `selector` selects. `CLBAKE_DEVICE` has no say.
    ///
    /// # Errors
    /// It selects none; the error lists the candidates.
    pub fn select(selector: &Selector) -> Result<Device> {
        selector.best_or(&format!("`{selector}`"))
    }

    /// The best device for which `predicate` holds. `CLBAKE_DEVICE` has no say.
    ///
    /// ```no_run
    /// let device = clbake::Device::find(|device| device.has_extension("cl_khr_fp64"))?;
    /// # Ok::<(), clbake::Error>(())
    /// ```
    ///
    /// # Errors
    /// It holds for none; the error lists the candidates.
    pub fn find(mut predicate: impl FnMut(&Device) -> bool) -> Result<Device> {
        let all = Self::all()?;
        let matches = all.iter().filter(|device| predicate(device));
        let best = matches.min_by_key(|device| device.rank()).cloned();
        best.ok_or_else(|| no_match("the predicate", &all))
    }

    /// Lower is better.
    fn rank(&self) -> u8 {
        match self.device_type() {
            _ if self.available() == Some(false) => 6,
            _ if self.is_too_old() => 5,
            DeviceType::Gpu if self.host_unified_memory() == Some(false) => 0,
            DeviceType::Gpu => 1,
            DeviceType::Cpu | DeviceType::Accelerator => 2,
            DeviceType::Custom => 3,
            DeviceType::Simulator => 4,
        }
    }
}

impl Selector {
    /// Every device that is selected, the best first.
    ///
    /// # Errors
    /// None is; the error lists the candidates.
    pub fn devices(&self) -> Result<Vec<Device>> {
        self.devices_or(&format!("`{self}`"))
    }

    fn best_or(&self, wanted: &str) -> Result<Device> {
        let found = match *self {
            Self::Indices { platform, .. } => {
                let platforms = Platform::all()?;
                let devices = platforms.get(platform).and_then(|it| it.devices().ok());
                devices.and_then(|devices| devices.into_iter().find(|device| self.matches(device)))
            }
            _ => first_discrete_gpu(&|device| self.matches(device)),
        };
        found.map_or_else(|| Ok(self.devices_or(wanted)?.swap_remove(0)), Ok)
    }

    fn devices_or(&self, wanted: &str) -> Result<Vec<Device>> {
        let all = Device::all()?;
        let those = |keep: &dyn Fn(&Device) -> bool| -> Vec<Device> {
            all.iter()
                .filter(|device| keep(device))
                .cloned()
                .collect_vec()
        };
        let mut devices = those(&|device| self.matches(device));
        if devices.is_empty() {
            let simulated = |device: &Device| device.device_type() == DeviceType::Simulator;
            devices = match self {
                Self::Type(_) if all.iter().all(simulated) => all.clone(),
                Self::Text(text) => those(&|device| {
                    let platform = device.platform();
                    contains(platform.name(), text) || contains(platform.vendor(), text)
                }),
                _ => Vec::new(),
            };
        }
        if devices.is_empty() {
            return Err(no_match(wanted, &all));
        }
        // There are few, and every application would have to compile a general sort.
        let mut ranked: Vec<Device> = Vec::new();
        for device in devices {
            let place = ranked.partition_point(|other| other.rank() <= device.rank());
            ranked.insert(place, device);
        }
        Ok(ranked)
    }

    fn matches(&self, candidate: &Device) -> bool {
        match self {
            Self::Type(kind) => candidate.device_type() == *kind,
            Self::Indices { platform, device } => {
                candidate.platform().index() == *platform && candidate.index() == Some(*device)
            }
            Self::Name(text) => contains(candidate.name(), text),
            Self::Vendor(text) => contains(candidate.vendor(), text),
            Self::Text(text) => {
                contains(candidate.name(), text) || contains(candidate.vendor(), text)
            }
        }
    }
}

/// The first suitable device of rank 0. No other can be better, so later platforms need not be
/// asked for their devices, which can be slow.
fn first_discrete_gpu(is_suitable: &dyn Fn(&Device) -> bool) -> Option<Device> {
    Platform::all().ok()?.iter().find_map(|platform| {
        let mut devices = platform.devices().ok()?.into_iter();
        devices.find(|device| device.rank() == 0 && is_suitable(device))
    })
}

fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

fn no_match(wanted: &str, all: &[Device]) -> Error {
    let mut message = format!("no OpenCL device matches {wanted}. The devices are:");
    for device in all {
        let (platform, index) = (device.platform().index(), device.index().unwrap_or(0));
        let (kind, vendor) = (device.device_type(), device.vendor());
        let _ = write!(
            message,
            "\n  {platform}:{index}  {kind}  {device}, by {vendor}"
        );
    }
    let reasons = discover::platforms_without_devices().unwrap_or_default();
    if !reasons.is_empty() {
        let _ = write!(message, "\nThese platforms offer no device:{reasons}");
    }
    let platforms = Platform::all().unwrap_or_default();
    if let Some(note) = unregistered::gpu_drivers(&platforms) {
        let _ = write!(message, "\n{note}");
    }
    Error::new(ErrorKind::NoDevice, message)
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use DeviceType::{Accelerator, Cpu, Gpu, Simulator};

        let text = text.trim();
        let mut types = [Gpu, Cpu, Accelerator, Simulator].into_iter();
        if let Some(kind) = types.find(|kind| kind.to_string().eq_ignore_ascii_case(text)) {
            return Ok(Self::Type(kind));
        }
        if let Some((platform, device)) = text.split_once(':')
            && let (Ok(platform), Ok(device)) = (platform.trim().parse(), device.trim().parse())
        {
            return Ok(Self::Indices { platform, device });
        }
        // `1` or `0:` is meant as an index, and would match some name by chance. `4090` is a name.
        let numeric = text.chars().all(|c| c.is_ascii_digit() || c == ':');
        if numeric && (text.len() < 2 || text.contains(':')) {
            let message = format!(
                "`{text}` is not a device selector; write gpu, cpu, accelerator, PLATFORM:DEVICE \
                 indices such as 0:1, or part of a name or vendor"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Ok(Self::Text(text.to_owned()))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(kind) => kind.fmt(f),
            Self::Indices { platform, device } => write!(f, "{platform}:{device}"),
            Self::Name(text) | Self::Vendor(text) | Self::Text(text) => f.write_str(text),
        }
    }
}
