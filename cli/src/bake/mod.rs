//! `bake`.

use std::ffi::OsString;

use anyhow::{Result, bail};

/// Build the programs for their targets, then a release with no kernel source in it
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args) -> Result<()> {
    bail!("`bake` is not available yet")
}

/// The child process that a driver runs in.
pub(crate) fn worker_main(_args: Vec<OsString>) -> Result<()> {
    bail!("`__worker` is not available yet")
}
