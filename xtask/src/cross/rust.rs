//! A Rust toolchain of its own for other targets, so that the user's is left as it is.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use clbake_cli::anyhow::{Context, Result};

use super::{CHECKED_TARGETS, arm};
use crate::{install::Plan, shell};

/// conda-forge has the standard library of each of our targets in this version.
const VERSION: &str = "1.93.1";

pub(super) struct Rust {
    prefix: PathBuf,
    target_dir: PathBuf,
}

impl Rust {
    pub(super) fn new(folder: &Path) -> Self {
        Self {
            prefix: folder.join("rust"),
            target_dir: folder.join("build"),
        }
    }

    /// Adds its installation to `plan`, if it is missing.
    pub(super) fn plan(&self, plan: &mut Plan) -> Result<()> {
        if self.prefix.join("bin/cargo").is_file() {
            return Ok(());
        }
        let micromamba = which::which("micromamba")
            .context("micromamba is needed to install Rust for other targets; put it on PATH")?;
        let targets = [CHECKED_TARGETS, &[arm::TARGET, "x86_64-unknown-linux-gnu"]].concat();
        let libraries = targets.iter().map(|target| format!("rust-std-{target}"));
        let packages = libraries.chain(["rust".to_owned(), "rust-src".to_owned()]);
        let mut install = Command::new(micromamba);
        install.args(["create", "--yes", "--quiet", "--no-deps"]);
        install.args(["--channel", "conda-forge", "--prefix"]);
        install.arg(&self.prefix);
        install.args(packages.map(|name| format!("{name}={VERSION}")));
        plan.add("Rust for other targets", install);
        Ok(())
    }

    pub(super) fn cargo(&self) -> Command {
        let mut cargo = Command::new(self.prefix.join("bin/cargo"));
        self.select(cargo.current_dir(shell::root()));
        cargo
    }

    /// Makes `command`, and every Cargo that it starts, use this toolchain.
    pub(super) fn select(&self, command: &mut Command) {
        let programs = self.prefix.join("bin");
        command
            .env("CARGO", programs.join("cargo"))
            .env("RUSTC", programs.join("rustc"))
            .env("CARGO_TARGET_DIR", &self.target_dir)
            .env("CARGO_INCREMENTAL", "0");
    }

    /// A program that was built for `target` with the default profile.
    pub(super) fn built(&self, target: &str, name: &str) -> PathBuf {
        self.target_dir.join(target).join("debug").join(name)
    }
}
