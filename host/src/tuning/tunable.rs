//! What generated code tells the runtime about a program that can be tuned.

use std::path::PathBuf;

use clbake_interface::DefineValue;
use clbake_lean::Collect;
use clbake_tuning::{Axis, DeviceNames, Space, Winner};

use crate::{
    device::Device,
    error::{Error, Result},
    program::embedded::Embedded,
    queue::Context,
};

/// A program with its space and its committed winners.
#[derive(Debug)]
pub struct Tunable {
    /// The program.
    pub program: &'static Embedded,
    /// The name of its package.
    pub package: &'static str,
    /// A hash of its source and options.
    pub source: &'static str,
    /// The name and the values of each run-time define.
    pub axes: &'static [(&'static str, &'static [&'static str])],
    /// For each configuration and define, the indices of the values that it allows.
    pub configs: &'static [&'static [&'static [usize]]],
    /// The condition that cuts the space.
    pub only: Option<&'static str>,
    /// The point that all others are compared with.
    pub default: &'static [usize],
    /// The run-time defines at a point.
    pub values: fn(&[usize]) -> Vec<(&'static str, DefineValue)>,
    /// Its part of the winners' file.
    pub winners: &'static str,
}

impl Tunable {
    #[inline]
    pub(super) fn space(&self) -> Result<Space> {
        let axis = |(name, values): &(&str, &[&str])| Axis {
            name: (*name).to_owned(),
            values: values.iter().map_vec(|&value| value.to_owned()),
        };
        let config = |config: &&[&[usize]]| config.iter().map_vec(|allowed| allowed.to_vec());
        let (axes, configs) = (self.axes.iter().map(axis), self.configs.iter().map(config));
        Space::new(axes.collect_vec(), configs.collect_vec(), self.only).map_err(Error::invalid)
    }

    /// The module's name, which is also that of the winners' file.
    #[inline]
    pub(super) fn module(&self) -> &'static str {
        self.program.name.split("::").next().unwrap_or_default()
    }

    /// A winner for `device` and `key`, still without its values.
    #[inline]
    pub(super) fn blank_winner(&self, device: &Device, key: Option<&str>) -> Winner {
        Winner {
            program: self.program.name.to_owned(),
            device: device_names(device),
            key: key.map(str::to_owned),
            source: Some(self.source.to_owned()),
            ..Winner::default()
        }
    }

    /// A name for files about this program, device and key, and whatever else `more` says. A newer
    /// driver has the same, since an update seldom changes which choice is fast.
    #[inline]
    pub(super) fn file_stem(&self, device: &Device, key: Option<&str>, more: &str) -> String {
        let names = (
            self.package,
            self.program.name,
            device.to_string(),
            key,
            more,
        );
        let digest = clbake_bundle::sha256(&[format!("{names:?}").as_bytes()]);
        digest[..16]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    /// The file with this machine's winner, or why there can be none.
    #[inline]
    pub(super) fn own_winner_path(
        &self,
        context: &Context,
        key: Option<&str>,
    ) -> Result<PathBuf, String> {
        Ok(folder(context)?.join(self.file_stem(context.device(), key, "") + ".tuned"))
    }
}

/// Where this machine's winners and unfinished searches are, or why there is no such place.
#[inline]
pub(super) fn folder(context: &Context) -> Result<PathBuf, String> {
    let cache = context.cache().map_err(|why| format!("no cache: {why}"))?;
    Ok(cache.dir().join("tuning"))
}

#[inline]
pub(super) fn device_names(device: &Device) -> DeviceNames {
    DeviceNames {
        device: Some(device.name().to_owned()),
        architecture: device.identity().architecture(),
        // What suits a vendor's GPU says nothing about its CPU.
        vendor: Some(format!("{} {}", device.vendor(), device.device_type())),
    }
}
