//! What a run of `bake` is to do. Each mode holds only the options that apply to it.

use std::path::PathBuf;

use clbake::Selector;

use crate::{
    discover::Selection,
    targets::{Offline, Options},
    worker::Pool,
};

pub(super) enum Mode {
    /// Changes the bundles, and usually makes a release.
    Bake(Selection, Box<Bake>),
    /// `--check`.
    Check(Selection, Check),
    /// `--export-job FILE`.
    ExportJob(Selection, PathBuf),
    /// `--export-source DIR`.
    ExportSource(Selection, PathBuf),
    /// `--from-job`, which needs no workspace.
    FromJob(FromJob),
}

pub(super) struct Bake {
    pub build: BuildOptions,
    pub merge: Vec<PathBuf>,
    pub import: Option<Import>,
    pub drop: Vec<String>,
    pub prune: bool,
    /// `None` with `--no-build`.
    pub release: Option<Release>,
}

pub(super) struct Release {
    /// The folder to copy it to.
    pub out: Option<PathBuf>,
}

pub(super) struct Check {
    /// The targets that every program must be baked for.
    pub targets: NamedTargets,
    pub prune: bool,
}

pub(super) struct FromJob {
    pub job: PathBuf,
    pub results: PathBuf,
    pub build: BuildOptions,
}

/// What to compile for, and how.
pub(super) struct BuildOptions {
    pub targets: Targets,
    pub options: Options,
    pub pool: Pool,
    /// Whether what succeeded is written even if another build fails.
    pub keep_going: bool,
}

pub(super) enum Targets {
    /// The device that `Context::new()` would use. No option says where entries come from.
    DefaultDevice {
        /// Whether `--target` was given, so that this machine's device may not be what is meant.
        is_cross_build: bool,
    },
    /// These, which may be none.
    Named(NamedTargets),
}

/// `--device` and `--for`.
pub(super) struct NamedTargets {
    pub devices: Vec<Selector>,
    /// Each once.
    pub offline: Vec<Offline>,
}

/// `--import FILE --as TARGET --program NAME`.
pub(super) struct Import {
    pub file: PathBuf,
    pub target: ImportTarget,
    pub program: Option<String>,
}

#[derive(Clone)]
pub(super) enum ImportTarget {
    /// An architecture whose binaries we can verify.
    Offline(Offline),
    /// Every device of exactly this name.
    DeviceName(String),
}

impl NamedTargets {
    /// Every device that `--device` selects.
    pub fn find_devices(&self) -> anyhow::Result<Vec<clbake::Device>> {
        let mut devices = Vec::new();
        for selector in &self.devices {
            devices.extend(selector.devices()?);
        }
        Ok(devices)
    }
}
