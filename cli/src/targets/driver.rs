//! Baking with the driver of a device of this machine.

use std::{path::Path, process::Command};

use anyhow::{Context as _, Result};
use clbake::{__private, Context, Device};
use clbake_bundle::{Build, Limits, Target, Task};
use clbake_frontend::{Flat, LineMap};

use super::toolchain::{Baked, Plan, Toolchain};

/// A device's driver. As a toolchain, it stores the binary as the driver gives it.
pub(super) struct Driver {
    pub device: Device,
}

impl Driver {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
        }
    }

    /// What the driver compiles `build` to.
    pub fn binary(&self, task: &Task, build: &Build) -> Result<Vec<u8>> {
        let flat = Flat {
            text: build.text.clone(),
            lines: LineMap::decode(&build.lines).unwrap_or_default(),
        };
        // Debug information holds paths, and with some drivers the source.
        let is_debug =
            |word: &&str| matches!(*word, "-g" | "-gline-tables-only" | "-cl-nv-line-info");
        let options = Vec::from_iter(task.options.split(' ').filter(|word| !is_debug(word)));
        let context = Context::from_device(&self.device)?;
        let program = __private::build(&context, &task.program.name, &flat, &options.join(" "))?;
        let binary = program.binaries()?.pop();
        binary.context("the driver gave no binary")
    }

    /// The driver's part of `Entry::made_by`.
    pub fn name(&self) -> String {
        let platform = self.device.platform().name();
        format!("{platform} {}", self.device.driver_version())
    }

    /// Exactly this device on exactly this driver.
    pub fn target(&self) -> Target {
        Target::Device(__private::identity(&self.device).driver)
    }
}

impl Toolchain for Driver {
    fn plan(&self) -> Plan {
        Plan {
            made_by: self.name(),
            targets: vec![self.target()],
            notes: Vec::new(),
        }
    }

    fn prepare(&self, child: &mut Command, _task: &Task, _build: &Build, _scratch: &Path) {
        if __private::quirks(&self.device).binary_names_working_folder {
            child
                .current_dir(std::path::MAIN_SEPARATOR_STR)
                .env_remove("PWD");
        }
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let binaries = vec![(self.target(), self.binary(task, build)?)];
        Baked::new(build, &self.name(), &Limits::default(), binaries)
    }
}
