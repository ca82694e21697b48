//! `sanitize`: runs a command with Oclgrind as its only driver, and fails on what Oclgrind reports.

mod log;
mod oclgrind;
mod report;
mod sources;

use std::{collections::BTreeSet, ffi::OsString, fs, path::PathBuf, process::Command};

use anyhow::{Context, Result, bail};

use self::{oclgrind::Oclgrind, sources::Sources};
use crate::{exit::Reported, ui};

/// The runtime adds `KERNEL<tab>DEVICE TYPE` to this file for each kernel that it launches. Release
/// 0.1.0 writes the name alone, and only on a simulator.
const LAUNCH_LOG_VARIABLE: &str = "CLBAKE_LAUNCH_LOG";

/// Run a program or its tests under Oclgrind, and fail on a bad access or a data race
///
/// Programs are built from source, and tests run one at a time. Oclgrind is an interpreter, so keep
/// the inputs small. A run in which no kernel is launched fails too.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("sanitize -- cargo test", "check every kernel that the tests launch"),
    ("sanitize -- target/debug/blur small.png", "check one run of a program"),
]))]
pub(crate) struct Args {
    /// Oclgrind's driver, `liboclgrind-rt-icd` [default: the one that goes with `oclgrind`]
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,

    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let oclgrind = Oclgrind::find(args.library)?;
    let scratch = tempfile::Builder::new().prefix("clbake-").tempdir();
    let scratch = scratch.context("cannot create a temporary folder")?;
    let (log, launches) = (scratch.path().join("log"), scratch.path().join("launches"));

    let mut command = Command::new(&args.command[0]);
    oclgrind.make_only_driver(&mut command, scratch.path())?;
    command
        .args(&args.command[1..])
        .env("OCLGRIND_LOG", &log)
        .env("OCLGRIND_DATA_RACES", "1")
        // At the default of 1000, one bad launch would hide all that follow it.
        .env("OCLGRIND_MAX_ERRORS", i32::MAX.to_string())
        .env("CLBAKE_DEVICE", "oclgrind")
        .env("CLBAKE_FROM_SOURCE", "1")
        .env("CLBAKE_NO_CACHE", "1")
        .env(LAUNCH_LOG_VARIABLE, &launches)
        // Oclgrind 21.10 crashes when two threads use it.
        .env("RUST_TEST_THREADS", "1");

    let words: Vec<_> = args
        .command
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let shown = words.join(" ");
    ui::status("Sanitizing", format_args!("`{shown}` on Oclgrind"));
    let (status, findings) = log::collect(&log, || command.status())?;
    let status = status.with_context(|| format!("cannot run `{}`", words[0]))?;

    let sources = Sources::default();
    for finding in &findings {
        ui::diagnostic(&finding.diagnostic(&sources));
    }
    if !findings.is_empty() {
        let problems = ui::count(findings.len(), "problem");
        ui::error(format_args!("Oclgrind found {problems}"));
    }
    let launches = fs::read_to_string(launches).unwrap_or_default();
    let on_simulator = |line: &&str| line.ends_with("\tsimulator") || !line.contains('\t');
    let kernels = BTreeSet::from_iter(launches.lines().filter(on_simulator));
    if !status.success() {
        let advice = match kernels.is_empty() {
            true => {
                " before any launch\nIf it is binary-only, sanitize a build that has the source."
            }
            false => "",
        };
        bail!("`{shown}` failed ({status}){advice}");
    }
    if !findings.is_empty() {
        bail!(Reported(1));
    }
    if kernels.is_empty() {
        bail!(
            "nothing was checked: `{shown}` launched no kernel on Oclgrind\n\
             Only launches through clbake count. Does the command reach one, and do its child \
             processes keep their environment?"
        );
    }
    let kernels = ui::count(kernels.len(), "kernel");
    ui::status("Finished", format_args!("{kernels} ran, with no problem"));
    Ok(())
}
