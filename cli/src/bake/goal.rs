//! From the targets that the user named to the tools that will bake them.

use anyhow::{Context, Result};
use clbake::Device;

use super::mode::{BuildOptions, Targets};
use crate::{
    targets::{Baker, Plan, Toolchain},
    ui,
};

/// A device or an offline target, with the tools that were found for it.
pub(super) struct Goal {
    pub baker: Baker,
    pub toolchain: Box<dyn Toolchain>,
    pub plan: Plan,
}

/// Finds the tools for each target. Devices come first, so their drivers win over offline tools.
pub(super) fn find(build: &BuildOptions) -> Result<Vec<Goal>> {
    let bakers = match &build.targets {
        Targets::DefaultDevice { is_cross_build } => {
            let device = default_device()?;
            if *is_cross_build {
                ui::warning(format_args!(
                    "`--target` is for the Rust code; the kernels are baked for this machine's \
                     {device}\n\
                     `--for`, `--merge` and `--import` give other targets, and `--device` says \
                     that this one is meant."
                ));
            }
            vec![Baker::Device(device)]
        }
        Targets::Named(named) => {
            let devices = named.find_devices()?.into_iter().map(Baker::Device);
            let offline = named.offline.iter().cloned().map(Baker::Offline);
            devices.chain(offline).collect()
        }
    };

    let mut goals: Vec<Goal> = Vec::new();
    for baker in bakers {
        let toolchain = baker.toolchain(&build.options)?;
        let plan = toolchain.plan();
        let overlaps = |goal: &&Goal| plan.targets.iter().any(|own| goal.plan.replaces(own));
        if let Some(earlier) = goals.iter().find(overlaps) {
            if earlier.plan != plan {
                ui::note(format_args!("{baker} is baked by {}", earlier.baker));
            }
            continue;
        }
        let is_new = |note: &&String| !goals.iter().any(|goal| goal.plan.notes.contains(note));
        plan.notes.iter().filter(is_new).for_each(ui::warning);
        goals.push(Goal {
            baker,
            toolchain,
            plan,
        });
    }
    Ok(goals)
}

fn default_device() -> Result<Device> {
    Device::best().context(
        "there is no device to bake for\n\
             `--for nvidia:sm_90` and the other offline targets need none, and `--no-device` uses \
         the bundles as they are.",
    )
}
