//! `cargo xtask released`: programs that were written against a release still work.
//!
//! A release's files come out of the repository's history, so no later change can touch them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use clbake_cli::{
    anyhow::{Context, Result, ensure},
    clap,
};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Table, value};

use crate::{drivers::Driver, install::Plan, shell};

/// The released commits, oldest first.
const RELEASES: &[&str] = &["f2f0374"];

/// The crates whose documented items are promised to stay. `clbake` re-exports all of `clbake-host`,
/// and cargo-semver-checks does not follow a re-export into another crate.
const PUBLIC_CRATES: &[&str] = &["clbake-host", "clbake-cli"];

/// It reads rustdoc's JSON, whose format changes with Rust. This version knows that of Rust 1.95.
const SEMVER_CHECKS: &str = "cargo-semver-checks@0.51.0";

#[derive(clap::Args)]
pub struct Args {
    /// Install cargo-semver-checks if it is missing
    #[arg(long)]
    install: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut plan = Plan::default();
    if which::which("cargo-semver-checks").is_err() {
        let mut install = shell::cargo();
        install.args(["install", "--locked", "--debug", SEMVER_CHECKS]);
        plan.add("cargo-semver-checks", install);
    }
    plan.settle(args.install)?;

    for commit in RELEASES {
        compare_apis(&extract(commit, "api")?)?;
        run_tests(&extract(commit, "on-present-crates")?)?;
    }
    Ok(())
}

/// Writes the files of `commit` into a new folder under `target`.
fn extract(commit: &str, purpose: &str) -> Result<PathBuf> {
    let folder = work_dir()?.join(commit).join(purpose);
    shell::empty_folder(&folder)?;
    let mut archive = Command::new("git")
        .args(["archive", commit])
        .current_dir(shell::root())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start git")?;
    let files = archive.stdout.take().context("git has no output")?;
    let unpacked = tar::Archive::new(files).unpack(&folder);
    ensure!(
        archive.wait()?.success(),
        "cannot read the release {commit}; in a shallow clone, run `git fetch --unshallow`"
    );
    unpacked.with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(folder)
}

fn work_dir() -> Result<PathBuf> {
    Ok(shell::target_dir()?.join("released"))
}

/// Fails if the API has changed in a way that a minor version may not.
fn compare_apis(release: &Path) -> Result<()> {
    if !release.join("host").exists() {
        turn_runtime_into_host(release)?;
    }
    let mut command = shell::cargo();
    command.args(["semver-checks", "--all-features", "--release-type", "minor"]);
    // It ignores the lock files, and the newest dependencies may need a newer Rust.
    command.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback");
    command.args(PUBLIC_CRATES.iter().flat_map(|name| ["--package", name]));
    shell::run(command.arg("--baseline-root").arg(release))
}

/// In the first release, `clbake` itself holds the host API. This gives it the present name, and
/// takes out `cl_program!`, which the release's tests cover.
fn turn_runtime_into_host(release: &Path) -> Result<()> {
    edit_manifest(&release.join("runtime"), |manifest| {
        manifest["package"]["name"] = value("clbake-host");
        Ok(())
    })?;
    edit_manifest(release, |manifest| {
        manifest["workspace"]["dependencies"]["clbake"]["package"] = value("clbake-host");
        Ok(())
    })?;
    Ok(fs::write(release.join("runtime/src/program_macro.rs"), "")?)
}

fn edit_manifest(folder: &Path, edit: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    let path = folder.join("Cargo.toml");
    let mut manifest: DocumentMut = fs::read_to_string(&path)?.parse()?;
    edit(&mut manifest)?;
    Ok(fs::write(&path, manifest.to_string())?)
}

/// Runs the release's examples, its end-to-end and device tests, and the snippets of its manual.
fn run_tests(release: &Path) -> Result<()> {
    edit_manifest(release, depend_on_present_crates)?;
    fs::copy(shell::root().join("Cargo.lock"), release.join("Cargo.lock"))?;
    // The wording of the compiler's errors is free to improve.
    fs::remove_dir_all(release.join("tests/ui/fail"))?;
    leave_type_error_to_the_driver(release)?;

    let mut command = shell::cargo();
    command
        .args(["test", "--all-features"])
        .current_dir(release)
        .env("CARGO_TARGET_DIR", work_dir()?.join("build"));
    let no_pocl = "PoCL is missing; `cargo xtask test --install` installs it";
    Driver::pocl().context(no_pocl)?.run(&mut command)
}

/// One test wants the driver's error for a kernel that no driver builds. `cargo check` would refuse
/// that kernel first.
fn leave_type_error_to_the_driver(release: &Path) -> Result<()> {
    const FILE: &str = "\"tests/cases/error_type.cl\",";
    let test = release.join("tests/programs/driver_errors.rs");
    let unchecked = format!("{FILE} check = \"interface\",");
    let text = fs::read_to_string(&test)?.replacen(FILE, &unchecked, 1);
    Ok(fs::write(test, text)?)
}

/// Leaves the root package as the workspace's only member, with the runtime's device tests added.
fn depend_on_present_crates(manifest: &mut DocumentMut) -> Result<()> {
    let runtime = shell::root().join("runtime");
    manifest["workspace"]["members"] = value(Array::new());
    manifest["workspace"]["dependencies"]["clbake"]["path"] = value(shell::text(&runtime)?);

    // The device tests use the runtime's dependencies and features as their own.
    manifest["dev-dependencies"]["bytemuck"] = value("1");
    for (feature, version) in [("half", "2"), ("mint", "0.5")] {
        let forwarded = Array::from_iter([format!("clbake/{feature}")]);
        manifest["features"][feature] = value(forwarded);
        manifest["dev-dependencies"][feature] = value(version);
    }
    let device_tests = [("name", "device"), ("path", "runtime/tests/device/main.rs")];
    manifest["test"] = ArrayOfTables::from_iter([Table::from_iter(device_tests)]).into();
    Ok(())
}
