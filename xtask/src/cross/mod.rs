//! `cargo xtask cross`: other systems, tried from Debian 12 on x86-64.

mod arm;
mod rust;
mod windows;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use clbake_cli::{
    anyhow::{Result, ensure},
    clap, ui,
};

use self::rust::Rust;
use crate::{install::Plan, shell, test::DEVICE_TESTS};

/// The systems for which the code is only compiled.
const CHECKED_TARGETS: &[&str] = &[
    "aarch64-apple-darwin",
    "aarch64-linux-android",
    "x86_64-pc-windows-msvc",
];

#[derive(clap::Args)]
pub struct Args {
    system: System,

    /// Install the toolchains and emulators that are missing
    #[arg(long)]
    install: bool,

    /// Passed on to the test binaries, such as the name of one test
    #[arg(last = true)]
    test_args: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum System {
    /// Run the device tests and a baked release under Wine, on this machine's PoCL
    Windows,
    /// Run the device tests and a baked release under QEMU, on PoCL for 64-bit Arm
    Arm,
    /// Only compile, for macOS, Android and Windows with MSVC
    Check,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = shell::target_dir()?.join("cross");
    let rust = Rust::new(&folder);
    let mut plan = Plan::new(match args.system {
        System::Windows => windows::NEEDS,
        System::Arm => arm::NEEDS,
        System::Check => &[],
    })?;
    rust.plan(&mut plan)?;
    plan.settle(args.install)?;

    match args.system {
        System::Windows => windows::run(&rust, &folder, &args.test_args),
        System::Arm => arm::run(&rust, &folder, &args.test_args),
        System::Check => check(&rust, &folder),
    }
}

fn check(rust: &Rust, folder: &Path) -> Result<()> {
    let targets = CHECKED_TARGETS.iter().flat_map(|name| ["--target", name]);
    let mut crates = rust.cargo();
    crates.args([
        "check",
        "--all-features",
        "-p",
        "clbake",
        "-p",
        "clbake-cli",
    ]);
    shell::run(crates.args(targets))?;

    // Our lock file could hide a dependency whose newest version does not compile there.
    let mut application = rust.cargo();
    application.args(["check", "--target", "aarch64-linux-android"]);
    shell::run(application.current_dir(new_application(folder)?))
}

/// Writes a crate that depends on clbake and has no lock file.
fn new_application(folder: &Path) -> Result<PathBuf> {
    let root = folder.join("application");
    shell::empty_folder(&root)?;
    let runtime = toml_edit::value(shell::text(&shell::root().join("runtime"))?);
    let manifest = format!(
        "[package]\nname = \"application\"\nedition = \"2024\"\n\n[lib]\npath = \"lib.rs\"\n\n\
         [dependencies]\nclbake = {{ path = {runtime}, features = [\"android\"] }}\n\n\
         [workspace]\n"
    );
    fs::write(root.join("Cargo.toml"), manifest)?;
    fs::write(root.join("lib.rs"), "pub use clbake::Context;\n")?;
    Ok(root)
}

/// Makes `cargo` run the device tests, which include those of the cache, for `target`.
fn add_device_tests(cargo: &mut Command, target: &str, test_args: &[String]) {
    cargo.args(["test", "--no-fail-fast", "--target", target]);
    cargo.args(["-p", "clbake", "-p", "clbake-examples"]);
    cargo.args(DEVICE_TESTS.iter().flat_map(|name| ["--test", name]));
    cargo.arg("--").args(test_args);
}

/// Makes `xtask` bake the example `vec_add` for `target`, and copy its release to `out`.
fn add_bake(xtask: &mut Command, target: &str, out: &Path) {
    xtask.args(["bake", "-p", "clbake-examples", "--example", "vec_add"]);
    // The tests' profile, whose dependencies are built already.
    xtask.args(["--profile", "dev", "--target", target]);
    xtask.arg("--out").arg(out);
}

/// Fails unless the example, which checks its own sums, printed that its program was baked.
fn expect_baked(printed: &str) -> Result<()> {
    ensure!(
        printed.starts_with("baked"),
        "expected the origin `baked`, not: {printed}"
    );
    ui::status("Passed", "the binary-only release runs");
    Ok(())
}
