//! Baking on an NVIDIA GPU. The driver's binary is PTX, which serves every GPU of the same compute
//! capability on any driver, and which `ptxas` can assemble.

use anyhow::Result;
use clbake::Device;
use clbake_bundle::{Build, Features, Limits, Target, Task};

use super::ptxas::Assembler;
use crate::targets::{
    driver::Driver,
    options::Options,
    toolchain::{Baked, Plan, Toolchain},
};

struct Gpu {
    device: Device,
    driver: Driver,
    capability: u32,
    assembler: Assembler,
}

pub(in crate::targets) fn on_device(
    device: &Device,
    _options: &Options,
) -> Option<Result<Box<dyn Toolchain>>> {
    let capability = clbake::__private::identity(device).compute_capability?;
    Some(Assembler::find(capability).map(|assembler| {
        Box::new(Gpu {
            device: device.clone(),
            driver: Driver::new(device),
            capability,
            assembler,
        }) as _
    }))
}

impl Toolchain for Gpu {
    fn plan(&self) -> Plan {
        self.assembler.plan(self.driver.name())
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let ptx = self.driver.binary(task, build)?;
        let mut notes = Vec::new();
        let cubin = self.assembler.assemble(&ptx, &task.options, &mut notes);
        notes.extend(cubin.as_ref().err().map(|error| {
            format!(
                "nvidia:sm_{} gets PTX and no machine code, so the driver will compile it at the \
                 first start. Use a ptxas that is as new as the driver; {error:#}",
                self.capability
            )
        }));
        let mut binaries = vec![(Target::Ptx(self.capability), ptx)];
        binaries.extend(cubin.unwrap_or_default());
        // Other versions of the driver get these binaries too, and may have other extensions.
        let tested = Features::tested_in(&build.text);
        let limits = Limits {
            features: Some(Features::split(&tested, |name| self.device.supports(name))),
            ..Limits::default()
        };
        Ok(Baked::new(build, &self.plan().made_by, &limits, binaries)?.with_notes(notes))
    }
}
