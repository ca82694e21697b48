//! The command line of `bake`.

use std::path::PathBuf;

use clbake::Selector;

use super::mode::{
    Bake, BuildOptions, Check, FromJob, Import, ImportTarget, Mode, NamedTargets, Release, Targets,
};
use crate::{
    discover::Selection,
    targets::{Offline, Options},
    ui::examples,
    worker::Pool,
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
    out: Option<PathBuf>,

    /// Write the bundles, and make no release
    #[arg(long)]
    no_build: bool,

    /// If a build fails, write those that succeeded, make no release, and exit with 1
    #[arg(long, conflicts_with_all = ["check", "export_job", "export_source"])]
    keep_going: bool,

    /// Change nothing, and fail if a bundle is stale, damaged, missing or without a named target
    #[arg(long, conflicts_with_all = ["out", "drop", "merge", "import"])]
    check: bool,

    /// Also drop the programs, entries and bundles that nothing uses any more
    #[arg(long)]
    prune: bool,

    #[command(flatten)]
    pool: Pool,

    /// Bake for these devices: gpu, cpu, accelerator, PLATFORM:DEVICE, or part of a name
    #[arg(long, value_name = "SELECTOR", help_heading = "Targets")]
    device: Vec<Selector>,

    #[arg(help = format!("Bake with no device at hand, for a target such as {}", Offline::examples()))]
    #[arg(id = "for", long, value_name = "TARGET", help_heading = "Targets")]
    offline: Vec<Offline>,

    /// Leave out the default device: use the bundles as they are
    #[arg(long, conflicts_with_all = ["device", "from_job"], help_heading = "Targets")]
    no_device: bool,

    /// Drop a target from the bundles: nvidia:sm_90, spirv, or part of its name in the table
    #[arg(long, value_name = "TARGET", help_heading = "Targets")]
    drop: Vec<String>,

    #[command(flatten, next_help_heading = "Targets")]
    options: Options,

    /// Write all that it takes to bake the programs elsewhere, source included
    #[arg(long, value_name = "FILE", help_heading = "Other machines")]
    #[arg(conflicts_with_all = CHANGES)]
    #[arg(conflicts_with_all = ["check", "prune", "device", "for", "from_job"])]
    export_job: Option<PathBuf>,

    /// Bake an exported job; this needs no Cargo and no workspace
    #[arg(long, value_name = "FILE", help_heading = "Other machines")]
    #[arg(conflicts_with_all = CHANGES, conflicts_with_all = ["check", "prune", "Selection"])]
    from_job: Option<PathBuf>,

    /// Where `--from-job` adds its results [default: NAME.results.cljob beside the job]
    #[arg(long, value_name = "FILE", requires = "from_job")]
    #[arg(help_heading = "Other machines")]
    results: Option<PathBuf>,

    /// Add the entries of results, or of bundles baked elsewhere
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Other machines")]
    merge: Vec<PathBuf>,

    /// Write each program as the one file that a vendor's compiler needs
    #[arg(long, value_name = "DIR", help_heading = "Other compilers")]
    #[arg(conflicts_with_all = CHANGES)]
    #[arg(conflicts_with_all = ["check", "prune", "device", "for", "from_job", "export_job"])]
    export_source: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Other compilers")]
    import: ImportArgs,

    #[command(flatten)]
    selection: Selection,
}

/// The options of `--import`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct ImportArgs {
    /// Add a binary that a vendor's compiler made from the exported source
    #[arg(long, value_name = "FILE", requires = "import_as")]
    import: Option<PathBuf>,

    /// What it is for: a device's exact name, nvidia:sm_90 for a cubin, or gfx90a for a code object
    #[arg(long = "as", value_name = "TARGET", requires = "import", value_parser = import_target)]
    import_as: Option<ImportTarget>,

    /// Which exported file it was made from, if there are several
    #[arg(long, value_name = "NAME", requires = "import")]
    program: Option<String>,
}

impl Args {
    /// What the flags ask for. clap has refused those that contradict each other.
    pub(super) fn into_mode(self) -> Mode {
        let named = NamedTargets {
            devices: self.device,
            offline: Offline::expand(self.offline),
        };
        let (selection, prune) = (self.selection, self.prune);
        if let Some(file) = self.export_job {
            return Mode::ExportJob(selection, file);
        }
        if let Some(folder) = self.export_source {
            return Mode::ExportSource(selection, folder);
        }
        if self.check {
            let targets = named;
            return Mode::Check(selection, Check { targets, prune });
        }

        let import = self.import.into_import();
        let names_targets = !named.devices.is_empty() || !named.offline.is_empty();
        let edits_bundles = !self.merge.is_empty() || !self.drop.is_empty() || import.is_some();
        let build = BuildOptions {
            targets: if names_targets || edits_bundles || self.no_device {
                Targets::Named(named)
            } else {
                let is_cross_build = selection.target.is_some();
                Targets::DefaultDevice { is_cross_build }
            },
            options: self.options,
            pool: self.pool,
            keep_going: self.keep_going,
        };
        if let Some(job) = self.from_job {
            let beside_the_job = job.with_extension("results.cljob");
            let results = self.results.unwrap_or(beside_the_job);
            return Mode::FromJob(FromJob {
                job,
                results,
                build,
            });
        }
        let bake = Bake {
            build,
            merge: self.merge,
            import,
            drop: self.drop,
            prune,
            release: (!self.no_build).then_some(Release { out: self.out }),
        };
        Mode::Bake(selection, Box::new(bake))
    }
}

impl ImportArgs {
    fn into_import(self) -> Option<Import> {
        Some(Import {
            file: self.import?,
            target: self.import_as?,
            program: self.program,
        })
    }
}

fn import_target(text: &str) -> Result<ImportTarget, String> {
    let text = text.trim();
    match Offline::recognise(text).transpose()? {
        Some(offline) if offline.takes_imports() => Ok(ImportTarget::Offline(offline)),
        Some(offline) => Err(format!("this target is baked with `--for {offline}`")),
        None if text.is_empty() => Err("give the name that `info` shows".to_owned()),
        None => Ok(ImportTarget::DeviceName(text.to_owned())),
    }
}
