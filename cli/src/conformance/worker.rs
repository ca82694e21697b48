//! The launches of one program, as a child process does them.

use anyhow::Result;
use clbake::{Context, Device};
use serde::{Deserialize, Serialize};

use super::{
    launch::{self, Code, Output},
    suite::{Case, Launch},
};
use crate::worker::{DeviceAddress, Work};

#[derive(Serialize, Deserialize)]
pub(crate) struct LaunchWork {
    device: DeviceAddress,
    code: Code,
    options: String,
    launches: Vec<Launch>,
}

impl LaunchWork {
    pub(super) fn new(device: &Device, code: Code, case: &Case) -> Self {
        Self {
            device: DeviceAddress::of(device),
            code,
            options: case.options.to_owned(),
            launches: case.launches.clone(),
        }
    }
}

impl Work for LaunchWork {
    const NAME: &str = "conformance";
    type Reply = Vec<Output>;

    fn perform(self) -> Result<Vec<Output>> {
        let context = Context::from_device(&self.device.find()?)?;
        // SAFETY: the code is a program of the suite, or a binary of it whose target the parent has
        // matched with this device. The launches are that program's.
        unsafe { launch::run(&context, &self.code, &self.options, &self.launches) }
    }
}
