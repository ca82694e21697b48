//! Windows programs under Wine, whose `opencl.dll` passes each call on to this machine's loader.

use std::{fs, path::Path, process::Command};

use clbake_cli::anyhow::{Context, Result};

use super::{Rust, add_bake, add_device_tests, expect_baked};
use crate::{
    drivers::Driver,
    install::{Manager::Apt, Need},
    shell,
    test::POCL,
};

const TARGET: &str = "x86_64-pc-windows-gnu";
const WINE: &str = "/usr/lib/wine/wine64";
const COMPILER: &str = "x86_64-w64-mingw32-gcc";

pub(super) const NEEDS: &[Need] = &[
    POCL,
    Need {
        what: "Wine",
        is_met: || Path::new(WINE).is_file(),
        packages: &[(Apt, &["wine", "wine64"])],
    },
    Need {
        what: COMPILER,
        is_met: || which::which(COMPILER).is_ok(),
        packages: &[(Apt, &["gcc-mingw-w64-x86-64-win32"])],
    },
];

pub(super) fn run(rust: &Rust, folder: &Path, test_args: &[String]) -> Result<()> {
    let prefix = folder.join("wine");
    let for_windows = |mut command: Command| {
        rust.select(&mut command);
        command
            // conda-forge has no standard library for this target, so Cargo builds it.
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_UNSTABLE_BUILD_STD", "std,panic_unwind")
            .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", WINE)
            .env("WINEPREFIX", &prefix)
            .env("WINEDEBUG", "-all");
        command
    };
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !library.is_file() {
        shell::run(for_windows(Command::new(WINE)).args(["wineboot", "--init"]))?;
        write_random_number_library(&library)?;
    }
    let pocl = Driver::pocl().context("PoCL is gone")?;

    let mut tests = for_windows(rust.cargo());
    add_device_tests(&mut tests, TARGET, test_args);
    // Wine 8 refuses `clSetEventCallback` and `clCompileProgram`, which these need.
    pocl.run(tests.args(["--skip", "awaiting::", "--skip", "linking::"]))?;

    // The device is this machine's, so this machine can bake for it.
    let out = tempfile::tempdir()?;
    let mut bake = for_windows(shell::xtask()?);
    add_bake(&mut bake, TARGET, out.path());
    pocl.run(bake.args(["--device", "cpu"]))?;
    let mut release = for_windows(Command::new(WINE));
    expect_baked(&pocl.output(release.arg(out.path().join("vec_add.exe")))?)
}

/// Rust's standard library imports `ProcessPrng`, which Wine 8 lacks. This library forwards it to
/// an older function that takes the same arguments.
fn write_random_number_library(library: &Path) -> Result<()> {
    let exports = library.with_extension("def");
    fs::write(
        &exports,
        "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n",
    )?;
    let mut link = Command::new(COMPILER);
    shell::run(link.arg("-shared").arg(exports).arg("-o").arg(library))
}
