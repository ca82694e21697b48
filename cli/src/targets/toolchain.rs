//! What every way of baking has in common: its plan, and its results.

use std::{path::Path, process::Command};

use anyhow::Result;
use clbake_bundle::{Build, Entry, Limits, Packed, Target, Task};

/// The installed tools, or the driver, that make the binaries for one target.
pub(crate) trait Toolchain: Sync {
    /// What a bake would make.
    fn plan(&self) -> Plan;

    /// Sets the variables and the working folder of the child process that will bake `build`.
    /// `scratch` is an empty folder that the caller removes afterwards.
    fn prepare(&self, _child: &mut Command, _task: &Task, _build: &Build, _scratch: &Path) {}

    /// Compiles `build`, in a process that [`Toolchain::prepare`] has set up.
    ///
    /// # Errors
    /// The source does not compile; the error holds the log.
    fn bake(&self, task: &Task, build: &Build) -> Result<Baked>;
}

/// What a [`Toolchain`] would make.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Plan {
    /// The [`Entry::made_by`] of each entry: tools, versions and settings, and no paths.
    pub made_by: String,
    /// The targets. The first is always made, but a SPIR-V module may turn out to need a later
    /// version; a cubin is lost if `ptxas` refuses a driver's PTX, or if the program prints.
    pub targets: Vec<Target>,
    /// Warnings for the user, such as what is lost because an optional tool is missing.
    pub notes: Vec<String>,
}

impl Plan {
    /// Whether these tools made `entry`, so that baking its source again would change nothing.
    pub fn made(&self, entry: &Entry<'_>) -> bool {
        let first = self.targets.first();
        entry.made_by == self.made_by && first.is_some_and(|first| same_slot(first, &entry.target))
    }

    /// Whether the new entries take the place of an old one for `target`.
    pub fn replaces(&self, target: &Target) -> bool {
        self.targets.iter().any(|own| same_slot(own, target))
    }
}

/// Whether a bundle holds one entry for the two targets, so that either replaces the other.
pub(crate) fn same_slot(a: &Target, b: &Target) -> bool {
    a == b || matches!((a, b), (Target::Spirv(_), Target::Spirv(_)))
}

/// The outcome of one build.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Baked {
    /// At least one entry.
    pub entries: Vec<Entry<'static>>,
    /// Warnings for the user, apart from those of the [`Plan`] and the entries' limits.
    pub notes: Vec<String>,
}

impl Baked {
    /// An entry of `build` for each of `binaries`.
    pub(super) fn new(
        build: &Build,
        made_by: &str,
        limits: &Limits,
        binaries: Vec<(Target, Vec<u8>)>,
    ) -> Result<Self> {
        let entry = |(target, binary): (Target, Vec<u8>)| {
            Ok(Entry {
                defines: build.defines.clone(),
                target,
                made_by: made_by.to_owned(),
                limits: limits.clone(),
                binary: Packed::new(&binary)?,
            })
        };
        Ok(Self {
            entries: binaries.into_iter().map(entry).collect::<Result<_>>()?,
            notes: Vec::new(),
        })
    }

    pub(super) fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }
}
