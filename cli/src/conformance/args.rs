//! The command line of `conformance`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clbake::{Device, Selector};

use super::suite::{self, Case};
use crate::{
    exit::misuse,
    targets::{Baker, Offline},
    ui,
    worker::Pool,
};

/// Test a target on a device: compare what is baked for it with the driver's own build
///
/// It bakes a suite of programs that cover the language and the built-in functions, and runs each
/// from its binary and from source. It needs no workspace.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("conformance --for amd:gfx1100", "test this target on the default device"),
    ("conformance --for intel:dg2 --export suite.cljob", "bake the suite where the tools are"),
    ("conformance --from suite.cljob --device gpu", "run that where the device is"),
]))]
pub(crate) struct Args {
    /// Only these programs of the suite [default: all]
    #[arg(value_name = "PROGRAM")]
    programs: Vec<String>,

    /// The target to test, as for `bake` [default: the binaries of the device's own driver]
    #[arg(id = "for", long, value_name = "TARGET")]
    pub(super) offline: Vec<Offline>,

    /// `gpu`, `cpu`, `0:1` or part of a name [default: CLBAKE_DEVICE, else the best device]
    #[arg(long, value_name = "SELECTOR")]
    device: Option<Selector>,

    /// Only bake, with no device at hand, and write the binaries to this file
    #[arg(long, value_name = "FILE", requires = "for", conflicts_with = "device")]
    pub(super) export: Option<PathBuf>,

    /// Run the binaries that `--export` wrote; this needs no compiler but the driver's
    #[arg(long, value_name = "FILE", conflicts_with_all = ["for", "export"])]
    pub(super) from: Option<PathBuf>,

    /// Also list the results that are close or left out
    #[arg(short, long)]
    pub(super) verbose: bool,

    #[command(flatten)]
    pub(super) pool: Pool,
}

impl Args {
    pub(super) fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = suite::all();
        let known = Vec::from_iter(cases.iter().map(|case| case.name));
        if let Some(name) = self
            .programs
            .iter()
            .find(|name| !known.contains(&name.as_str()))
        {
            let (name, known) = (ui::printable(name), known.join(", "));
            return Err(misuse(format!(
                "the suite has no program `{name}`; it has {known}"
            )));
        }
        if !self.programs.is_empty() {
            cases.retain(|case| self.programs.iter().any(|name| name == case.name));
        }
        Ok(cases)
    }

    pub(super) fn device(&self) -> Result<Device> {
        let device = match &self.device {
            Some(selector) => Device::select(selector),
            None => Device::best(),
        };
        device.context(
            "there is no device to test on\n`--export` bakes the suite for another machine.",
        )
    }

    /// The targets of `--for`, else `device`.
    pub(super) fn bakers(&self, device: Option<&Device>) -> Vec<Baker> {
        match Offline::expand(self.offline.clone()) {
            none if none.is_empty() => Vec::from_iter(device.cloned().map(Baker::Device)),
            targets => Vec::from_iter(targets.into_iter().map(Baker::Offline)),
        }
    }
}
