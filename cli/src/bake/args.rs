//! The command line of `bake`.

use std::path::PathBuf;

use clbake::Selector;

use super::import::Import;
use crate::{
    command::examples,
    discover::Selection,
    pool::Pool,
    targets::{Offline, Options},
};

/// The options that change bundles or make a release, for the modes that do neither.
const CHANGES: [&str; 6] = ["out", "no_build", "no_device", "drop", "merge", "import"];

/// Build the programs for their targets, then a release with no kernel source in it
#[derive(clap::Args)]
#[command(after_help = examples(&[
    ("bake --out dist", "bake for the default device, and copy the release to `dist`"),
    ("bake --for nvidia:sm_90 --for spirv --no-build", "add two targets, with no GPU at hand"),
    ("bake --check --for nvidia:sm_90", "in CI: fail if a bundle is stale or lacks this target"),
    ("bake --export-job app.cljob", "write a job for a machine that has the device"),
    ("bake --from-job app.cljob", "bake it there, with no Rust installed"),
    ("bake --merge app.results.cljob", "add what came back, and make the release"),
]))]
pub(crate) struct Args {
    /// Copy the release to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "no_build")]
    pub(super) out: Option<PathBuf>,

    /// Write the bundles, and make no release
    #[arg(long)]
    pub(super) no_build: bool,

    /// Change nothing, and fail if a bundle is stale, damaged, missing or without a named target
    #[arg(long, conflicts_with_all = ["out", "drop", "merge", "import"])]
    pub(super) check: bool,

    /// Also drop the programs, entries and bundles that nothing uses any more
    #[arg(long)]
    pub(super) prune: bool,

    #[command(flatten)]
    pub(super) pool: Pool,

    /// Bake for these devices: gpu, cpu, accelerator, PLATFORM:DEVICE, or part of a name
    #[arg(long, value_name = "SELECTOR", help_heading = "Targets")]
    pub(super) device: Vec<Selector>,

    /// Bake with no device at hand: nvidia:sm_90 (any architecture) or spirv
    #[arg(id = "for", long, value_name = "TARGET", help_heading = "Targets")]
    pub(super) offline: Vec<Offline>,

    /// Leave out the default device: use the bundles as they are
    #[arg(long, conflicts_with_all = ["device", "from_job"], help_heading = "Targets")]
    pub(super) no_device: bool,

    /// Drop a target from the bundles: nvidia:sm_90, spirv, or part of its name in the table
    #[arg(long, value_name = "TARGET", help_heading = "Targets")]
    pub(super) drop: Vec<String>,

    #[command(flatten, next_help_heading = "Targets")]
    pub(super) options: Options,

    /// Write all that it takes to bake the programs elsewhere, source included
    #[arg(long, value_name = "FILE", help_heading = "Other machines")]
    #[arg(conflicts_with_all = CHANGES)]
    #[arg(conflicts_with_all = ["check", "prune", "device", "for", "from_job"])]
    pub(super) export_job: Option<PathBuf>,

    /// Bake an exported job; this needs no Cargo and no workspace
    #[arg(long, value_name = "FILE", help_heading = "Other machines")]
    #[arg(conflicts_with_all = CHANGES, conflicts_with_all = ["check", "prune", "Selection"])]
    pub(super) from_job: Option<PathBuf>,

    /// Where `--from-job` adds its results [default: NAME.results.cljob beside the job]
    #[arg(long, value_name = "FILE", requires = "from_job")]
    #[arg(help_heading = "Other machines")]
    pub(super) results: Option<PathBuf>,

    /// Add the entries of results, or of bundles baked elsewhere
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Other machines")]
    pub(super) merge: Vec<PathBuf>,

    /// Write each program as the one file that a vendor's compiler needs
    #[arg(long, value_name = "DIR", help_heading = "Other compilers")]
    #[arg(conflicts_with_all = CHANGES)]
    #[arg(conflicts_with_all = ["check", "prune", "device", "for", "from_job", "export_job"])]
    pub(super) export_source: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Other compilers")]
    pub(super) import: Import,

    #[command(flatten)]
    pub(super) selection: Selection,
}

impl Args {
    /// Whether the run ends with a release.
    pub(super) fn makes_release(&self) -> bool {
        !(self.no_build || self.reads_only())
    }

    /// Whether the run leaves the bundles as they are.
    pub(super) fn reads_only(&self) -> bool {
        self.check || self.export_job.is_some() || self.export_source.is_some()
    }

    /// Whether no option says where entries are to come from, or to go.
    pub(super) fn wants_default_device(&self) -> bool {
        self.device.is_empty()
            && self.offline.is_empty()
            && self.merge.is_empty()
            && self.drop.is_empty()
            && self.import.import.is_none()
            && !self.no_device
    }
}
