//! The command line: the list of commands, and the options that all of them take.

use std::{env, path::PathBuf};

use anyhow::Result;
use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use crate::{
    bake::{self, BakeWork},
    cache,
    check::{self, CheckWork},
    conformance::{self, LaunchWork},
    exit::{Reported, misuse},
    info, init, inspect, profile, sanitize, tune,
    ui::{self, examples, invocation},
    worker::{self, Work},
};

/// Bake, check and inspect OpenCL programs
#[derive(Parser)]
#[command(version, arg_required_else_help = true, styles = ui::HELP_STYLES)]
#[command(after_help = examples(&[
    ("init", "set up `cargo xtask bake` in this workspace"),
    ("check", "build every program on the local drivers"),
    ("bake --out dist", "make a release with no kernel source in it"),
]))]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print results, warnings and errors only
    #[arg(short, long, global = true, help_heading = "Output")]
    quiet: bool,

    /// When to use colour [default: auto]
    #[arg(long, global = true, value_name = "WHEN", help_heading = "Output")]
    color: Option<ColorChoice>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Check(Box<check::Args>),
    Bake(Box<bake::Args>),
    Tune(tune::Args),
    Inspect(inspect::Args),
    Sanitize(sanitize::Args),
    Conformance(conformance::Args),
    Profile(profile::Args),
    Info(info::Args),
    Cache(cache::Args),

    /// Print a completion script for a shell
    #[command(after_help = examples(&[
        ("completions bash >> ~/.bash_completion", "for bash"),
        ("completions fish > ~/.config/fish/completions/cargo-clbake.fish", "for fish"),
    ]))]
    Completions {
        /// The shell to write for
        shell: Shell,
    },

    #[command(name = tune::HELPER_COMMAND, hide = true)]
    BuildAhead,

    #[command(name = worker::SUBCOMMAND, hide = true)]
    Worker {
        work: String,
        folder: PathBuf,
    },
}

/// Parses the process's arguments and runs the command; one of `extra` goes to `run_extra`.
pub(crate) fn run(
    extra: Vec<clap::Command>,
    run_extra: impl FnOnce(&str, &ArgMatches) -> Result<()>,
) -> Result<()> {
    let mut args: Vec<_> = env::args_os().collect();
    // Cargo runs `cargo clbake X` as `cargo-clbake clbake X`.
    if args.get(1).is_some_and(|word| word == "clbake") {
        args.remove(1);
    }
    let cli = Cli::command()
        .name("clbake")
        .bin_name(invocation())
        .subcommands(extra);
    let matches = cli.clone().try_get_matches_from(args).map_err(|error| {
        // A closed pipe is no reason for another status.
        let _ = error.print();
        Reported(if error.use_stderr() { 2 } else { 0 })
    })?;
    ui::configure(matches.get_one("color").copied(), matches.get_flag("quiet"));

    if let Some((name, matches)) = matches.subcommand()
        && !Command::has_subcommand(name)
    {
        return run_extra(name, matches);
    }
    match Command::from_arg_matches(&matches)? {
        Command::Init(args) => init::run(args),
        Command::Check(args) => check::run(*args),
        Command::Bake(args) => bake::run(*args),
        Command::Tune(args) => tune::run(args),
        Command::BuildAhead => Ok(clbake::__private::serve_builds()?),
        Command::Inspect(args) => inspect::run(args),
        Command::Sanitize(args) => sanitize::run(args),
        Command::Conformance(args) => conformance::run(args),
        Command::Profile(args) => profile::run(args),
        Command::Info(args) => info::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Completions { shell } => completions(shell, &cli),
        Command::Worker { work, folder } => match work.as_str() {
            BakeWork::NAME => worker::serve::<BakeWork>(folder),
            CheckWork::NAME => worker::serve::<CheckWork>(folder),
            LaunchWork::NAME => worker::serve::<LaunchWork>(folder),
            _ => Err(misuse("this command is for clbake's own use")),
        },
    }
}

fn completions(shell: Shell, cli: &clap::Command) -> Result<()> {
    // The scripts would offer hidden commands too.
    let visible = cli
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let mut cli = clap::Command::new("cargo-clbake")
        .version(env!("CARGO_PKG_VERSION"))
        .args(cli.get_arguments())
        .subcommands(visible);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "cargo-clbake", &mut script);
    ui::print(String::from_utf8_lossy(&script).trim_end())
}
