//! `tune`: runs a program that calls `tune`, and adds its winners to the files in `baked`.

mod results;

use std::{
    collections::HashSet,
    env,
    ffi::OsString,
    fs,
    num::NonZero,
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
};

use anyhow::{Context, Result, bail};

use self::results::Destination;
use crate::{file, ui};

/// The hidden command with which a search has this executable build ahead of it.
pub(crate) const HELPER_COMMAND: &str = "__build-ahead";

/// Run a program that calls `tune`, and write its winners to `baked/MODULE.tuned`
///
/// Commit that file, and bake again to ship the winners. If a candidate kills the program, it is
/// started again and resumes without that candidate. After Ctrl-C, the same command resumes.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("tune -- cargo run --release -- --tune", "tune for this machine's device"),
    ("tune --seconds 60 --json tuned.json -- ./app", "with a budget, and a full report"),
    ("tune --out winners -- ./app", "on a machine without the workspace"),
]))]
pub(crate) struct Args {
    /// Try at most this many candidates in each search [default: the program's own budget]
    #[arg(long, value_name = "COUNT")]
    evaluations: Option<NonZero<usize>>,

    /// Try no further candidate after this time in each search
    #[arg(long, value_name = "SECONDS")]
    seconds: Option<NonZero<u64>>,

    /// Forget an interrupted search, and the candidates that ended earlier ones
    #[arg(long)]
    fresh: bool,

    /// Also write the reports, with every candidate, as a JSON array
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Keep the winners' files in this folder [default: each package's `baked`]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    // Nothing that can be known now should cost a whole search.
    args.json.as_deref().map(file::check_writable).transpose()?;
    let destination = Destination::find(args.out.clone())?;
    let folder = tempfile::Builder::new().prefix("clbake-").tempdir();
    let folder = folder.context("cannot create a temporary folder")?;

    let words = Vec::from_iter(args.command.iter().map(|word| word.to_string_lossy()));
    let shown = words.join(" ");
    ui::status("Running", format_args!("`{shown}`"));
    let status = run_until_no_search_resumes(args.command(folder.path())?, folder.path())
        .with_context(|| format!("cannot run `{}`", words[0]))?;

    let results = results::read_folder(folder.path())?;
    if let Some(path) = args.json.as_ref().filter(|_| !results.is_empty()) {
        let reports =
            serde_json::Value::from_iter(results.iter().map(|result| result.report.clone()));
        file::write(path, format!("{reports:#}\n").as_bytes())?;
    }
    destination.add(&results)?;
    if !status.success() {
        bail!("`{shown}` failed ({status})");
    }
    if results.is_empty() {
        bail!(
            "nothing was tuned: `{shown}` finished no call of `tune`\n\
             Give a program the option `tune(..)`, and run a command that calls its `tune` function."
        );
    }
    Ok(())
}

impl Args {
    /// The user's command, with the variables that the runtime reads.
    fn command(&self, folder: &Path) -> Result<Command> {
        let text = |number: Option<String>| number.unwrap_or_default();
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env("CLBAKE_TUNE_DIR", folder)
            .env(
                "CLBAKE_TUNE_HELPER",
                env::current_exe().context("cannot find this executable")?,
            )
            .env(
                "CLBAKE_TUNE_EVALUATIONS",
                text(self.evaluations.map(|count| count.to_string())),
            )
            .env(
                "CLBAKE_TUNE_SECONDS",
                text(self.seconds.map(|count| count.to_string())),
            )
            .env("CLBAKE_TUNE_FRESH", self.fresh.to_string())
            .env("CLBAKE_TUNE_QUIET", ui::is_quiet().to_string());
        Ok(command)
    }
}

/// Runs `command` again for as long as it ends inside a search that has got further than before.
fn run_until_no_search_resumes(mut command: Command, folder: &Path) -> Result<ExitStatus> {
    let mut seen = HashSet::new();
    loop {
        let status = command.status()?;
        let mut can_resume = false;
        for path in results::files(folder, "search")? {
            let progress = fs::read(&path)?;
            can_resume |= !progress.is_empty() && seen.insert((path, progress));
        }
        if !can_resume {
            return Ok(status);
        }
        ui::status(
            "Resuming",
            format_args!("the command ended during a search ({status})"),
        );
    }
}
