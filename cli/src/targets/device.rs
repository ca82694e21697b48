//! Baking with the driver of a device of this machine.

use std::{path::Path, process::Command};

use anyhow::{Context as _, Result};
use clbake::{__private, Context, Device};
use clbake_bundle::{Build, Limits, Target, Task};
use clbake_frontend::{Flat, LineMap};

use super::{Baked, Options, Plan, nvidia::Assembler, pocl};

/// What becomes of a driver's binary.
enum Kind {
    /// It is PTX, which serves a whole compute capability and can be assembled.
    Nvidia(u32),
    /// It is an archive of IR and machine code.
    Pocl,
    /// It is stored as it is.
    Other,
}

impl Kind {
    fn of(device: &Device) -> Self {
        match __private::identity(device).compute_capability {
            Some(capability) => Self::Nvidia(capability),
            None if pocl::drives(device) => Self::Pocl,
            None => Self::Other,
        }
    }
}

pub(super) fn plan(device: &Device, options: &Options) -> Result<Plan> {
    let recipe = format!("{} {}", device.platform().name(), device.driver_version());
    let recipe = match Kind::of(device) {
        Kind::Nvidia(capability) => return Ok(Assembler::find(capability)?.plan(recipe)),
        Kind::Pocl => format!("{recipe}, {}", pocl::recipe(device, options)?),
        Kind::Other => recipe,
    };
    Ok(Plan {
        recipe,
        targets: vec![Target::Device(__private::identity(device).driver)],
        notes: Vec::new(),
    })
}

pub(super) fn prepare(
    device: &Device,
    child: &mut Command,
    task: &Task,
    options: &Options,
    scratch: &Path,
) {
    if pocl::drives(device) {
        pocl::prepare(device, child, task, options, scratch);
    }
    // Oclgrind writes the working folder into its binary.
    if device.platform().name() == "Oclgrind" {
        child
            .current_dir(std::path::MAIN_SEPARATOR_STR)
            .env_remove("PWD");
    }
}

pub(super) fn bake(
    device: &Device,
    task: &Task,
    build: &Build,
    options: &Options,
) -> Result<Baked> {
    let Plan {
        recipe, targets, ..
    } = plan(device, options)?;
    let mut binary = driver_binary(device, task, build)?;
    let (mut cubin, mut notes) = (None, Vec::new());
    match Kind::of(device) {
        Kind::Nvidia(capability) => {
            match Assembler::find(capability)?.assemble(&binary, &task.options) {
                Ok(assembled) => cubin = assembled,
                Err(error) => notes.push(format!(
                    "nvidia:sm_{capability} gets PTX and no machine code, so the driver will \
                     compile it at the first start. Use a ptxas that is as new as the driver; \
                     {error:#}"
                )),
            }
        }
        Kind::Pocl => match pocl::machine_code(&binary, task, options) {
            Some(stripped) => binary = stripped,
            None => notes.push(format!(
                "the binary of PoCL {} has a format that this version of clbake does not know, \
                 and is stored as it is: it holds LLVM IR, and needs `ld` and a compile for \
                 each new local size",
                device.driver_version()
            )),
        },
        Kind::Other => {}
    }
    let binaries = [(targets[0].clone(), binary)]
        .into_iter()
        .chain(cubin)
        .collect();
    Ok(Baked::new(build, &recipe, &Limits::default(), binaries)?.with_notes(notes))
}

fn driver_binary(device: &Device, task: &Task, build: &Build) -> Result<Vec<u8>> {
    let flat = Flat {
        text: build.text.clone(),
        lines: LineMap::decode(&build.lines).unwrap_or_default(),
    };
    // Debug information holds paths, and with some drivers the source.
    let is_debug = |word: &&str| matches!(*word, "-g" | "-gline-tables-only" | "-cl-nv-line-info");
    let options: Vec<_> = task
        .options
        .split(' ')
        .filter(|word| !is_debug(word))
        .collect();
    let context = Context::from_device(device)?;
    let program = __private::build(&context, &task.program.name, &flat, &options.join(" "))?;
    program
        .binaries()?
        .pop()
        .context("the driver gave no binary")
}
