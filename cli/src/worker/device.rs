//! Finding a device again in a child process.

use anyhow::{Context, Result};
use clbake::Device;
use serde::{Deserialize, Serialize};

/// A device's place in the list and its name, in case the child sees another list.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct DeviceAddress(String);

impl DeviceAddress {
    pub fn of(device: &Device) -> Self {
        let (platform, index) = (device.platform().index(), device.index().unwrap_or(0));
        Self(format!("{platform}:{index} {}", device.name()))
    }

    pub fn find(&self) -> Result<Device> {
        let mut devices = Device::all()?.into_iter();
        let device = devices.find(|device| Self::of(device) == *self);
        device.with_context(|| format!("a second process does not see the device `{}`", self.0))
    }
}
