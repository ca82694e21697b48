//! `profile`: runs a command, and reports the time of every kernel, transfer and load in it.

mod records;
mod summary;
mod timeline;

use std::{ffi::OsString, path::PathBuf, process::Command, sync::Arc};

use anyhow::{Context, Result, bail};

use crate::{file, ui};

/// Each process that uses the runtime writes its [`records`] into this folder.
const FOLDER_VARIABLE: &str = "CLBAKE_PROFILE_DIR";

/// Run a program, and show the time that its kernels, transfers and loads take
///
/// The program needs no change, and its child processes count too. Times are the device's own. Ctrl-C
/// stops the program and reports what it has done so far.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("profile -- cargo run --release", "print a table for one run"),
    ("profile --trace run.json -- target/release/app", "also write a timeline for Perfetto"),
]))]
pub(crate) struct Args {
    /// Also write a timeline with a row for each queue, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    // A path that cannot be written should not cost a whole run.
    args.trace
        .as_deref()
        .map(file::check_writable)
        .transpose()?;
    let folder = tempfile::Builder::new().prefix("clbake-").tempdir();
    let folder = folder.context("cannot create a temporary folder")?;

    let words: Vec<_> = args
        .command
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let shown = words.join(" ");
    ui::status("Profiling", format_args!("`{shown}`"));
    // The terminal sends Ctrl-C to the command too. The first leaves this process to report, and a
    // second ends it.
    let (signal, interrupted) = (signal_hook::consts::SIGINT, Arc::default());
    signal_hook::flag::register_conditional_shutdown(signal, 130, Arc::clone(&interrupted))?;
    signal_hook::flag::register(signal, interrupted)?;
    let status = Command::new(&args.command[0])
        .args(&args.command[1..])
        .env(FOLDER_VARIABLE, folder.path())
        .status()
        .with_context(|| format!("cannot run `{}`", words[0]))?;

    let processes = records::read_folder(folder.path())?;
    let is_empty = processes.iter().all(records::Process::is_idle);
    if !is_empty {
        summary::print(&processes)?;
        if let Some(path) = &args.trace {
            timeline::write(path, &processes)?;
        }
    }
    if !status.success() {
        bail!("`{shown}` failed ({status})");
    }
    if is_empty {
        bail!(
            "nothing was recorded: `{shown}` loaded no program and ran no command\n\
             Only work that goes through clbake counts. Does the command reach some, is its clbake \
             as new as this tool, and do its child processes keep their environment?"
        );
    }
    Ok(())
}
