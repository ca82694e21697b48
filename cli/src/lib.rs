//! The commands of [clbake](https://docs.rs/clbake), as the binary `cargo-clbake` and as a library.
//!
//! Installing this package gives `cargo clbake`. The library gives a project the same commands
//! as `cargo xtask`, in the version that its lock file names and with nothing to install.
//! `cargo clbake init` sets that up; this is the whole of the xtask:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     clbake_cli::main()
//! }
//! ```

mod bake;
mod cache;
mod check;
mod command;
#[doc(hidden)]
pub mod conformance;
mod discover;
mod exit;
mod file;
mod info;
mod init;
mod inspect;
mod profile;
mod requirements;
mod sanitize;
mod source;
mod targets;
mod tune;
#[doc(hidden)]
pub mod ui;
mod worker;

use std::process::ExitCode;

#[doc(hidden)]
pub use {anyhow, clap};

/// Runs the command in the process's arguments.
///
/// The status is 0 if all is well, 1 for a finding or a failure, and 2 for misuse.
///
/// Some commands run drivers in child processes, which are the current executable with arguments
/// of their own. An xtask with further commands must therefore pass on every command that it does
/// not know.
pub fn main() -> ExitCode {
    main_with(Vec::new(), |_, _| Ok(()))
}

/// [`main`] with further commands. `run` gets the name and the arguments of the one that was chosen.
#[doc(hidden)]
pub fn main_with(
    extra: Vec<clap::Command>,
    run: impl FnOnce(&str, &clap::ArgMatches) -> anyhow::Result<()>,
) -> ExitCode {
    exit::status(command::run(extra, run))
}
