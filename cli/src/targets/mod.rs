//! Turns one flat source into bundle entries, through a device's driver or through clang.
//!
//! The parent process asks a [`Baker`] for its [`Plan`] and lets it [`prepare`](Baker::prepare) a
//! child. The child, which a driver may crash, calls [`Baker::bake`].

mod clang;
mod device;
mod ir;
mod nvidia;
mod options;
mod pocl;
mod spirv;
mod tool;

use std::{fmt, path::Path, process::Command};

use anyhow::Result;
pub use clang::{Checked, Clang};
use clbake::Device;
use clbake_bundle::{BakedProgram, Build, Entry, Limits, Packed, Target, Task};
pub use options::{LocalSize, Offline, Options};

/// A way to make binaries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Baker {
    /// With clang, for devices that need not be here.
    Offline(Offline),
    /// With the driver of a device of this machine.
    Device(Device),
}

impl Baker {
    /// What a bake would make. Nothing is compiled.
    ///
    /// # Errors
    /// A tool is missing; the error names its package.
    pub fn plan(&self, options: &Options) -> Result<Plan> {
        match self {
            Self::Offline(Offline::Nvidia(capability)) => {
                Ok(nvidia::Toolchain::find(*capability)?.plan())
            }
            Self::Offline(Offline::Spirv) => Ok(spirv::Toolchain::find()?.plan()),
            Self::Device(device) => device::plan(device, options),
        }
    }

    /// Sets the variables and the working folder of the child that will bake `task`. `scratch` is
    /// an empty folder that the caller removes afterwards.
    pub fn prepare(&self, child: &mut Command, task: &Task, options: &Options, scratch: &Path) {
        // A child that is stopped cannot remove its own temporary files.
        child.env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, scratch);
        if let Self::Device(device) = self {
            device::prepare(device, child, task, options, scratch);
        }
    }

    /// Compiles `build`, in a process that [`Baker::prepare`] has set up.
    ///
    /// # Errors
    /// A tool is missing, or the source does not compile; the error then holds the log.
    pub fn bake(&self, task: &Task, build: &Build, options: &Options) -> Result<Baked> {
        match self {
            Self::Offline(Offline::Nvidia(capability)) => {
                nvidia::Toolchain::find(*capability)?.bake(task, build)
            }
            Self::Offline(Offline::Spirv) => spirv::Toolchain::find()?.bake(task, build),
            Self::Device(device) => device::bake(device, task, build, options),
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

/// What a [`Baker`] would make with the tools that are at hand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    /// The [`Entry::made_by`] of each entry: tools, versions and settings, and no paths.
    pub recipe: String,
    /// The targets. The first is always made, but a SPIR-V module may turn out to need a later
    /// version; a cubin is lost if `ptxas` refuses a driver's PTX.
    pub targets: Vec<Target>,
    /// What is lost for want of a tool, for the user.
    pub notes: Vec<String>,
}

impl Plan {
    /// Whether baking `program` with these run-time defines would only repeat an earlier bake. The
    /// caller has checked that the source is unchanged.
    pub fn is_current(&self, program: &BakedProgram<'_>, defines: &str) -> bool {
        program.entries.iter().any(|entry| {
            entry.defines == defines
                && entry.made_by == self.recipe
                && self
                    .targets
                    .iter()
                    .take(1)
                    .any(|first| alike(first, &entry.target))
        })
    }

    /// Whether the new entries take the place of an old one for `target`.
    pub fn replaces(&self, target: &Target) -> bool {
        self.targets.iter().any(|own| alike(own, target))
    }
}

pub(crate) fn alike(a: &Target, b: &Target) -> bool {
    a == b || matches!((a, b), (Target::Spirv(_), Target::Spirv(_)))
}

/// The outcome of one build.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Baked {
    /// At least one entry.
    pub entries: Vec<Entry<'static>>,
    /// Warnings for the user, apart from those of the [`Plan`] and the entries' limits.
    pub notes: Vec<String>,
}

impl Baked {
    fn new(
        build: &Build,
        recipe: &str,
        limits: &Limits,
        binaries: Vec<(Target, Vec<u8>)>,
    ) -> Result<Self> {
        let entry = |(target, binary): (Target, Vec<u8>)| {
            Ok(Entry {
                defines: build.defines.clone(),
                target,
                made_by: recipe.to_owned(),
                limits: limits.clone(),
                binary: Packed::new(&binary)?,
            })
        };
        Ok(Self {
            entries: binaries.into_iter().map(entry).collect::<Result<_>>()?,
            notes: Vec::new(),
        })
    }

    fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }
}
