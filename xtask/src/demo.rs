//! `cargo xtask demo`.

use std::{
    env::consts::EXE_SUFFIX,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use clbake_cli::{
    anyhow::{Result, ensure},
    clap,
    ui::{self, Table},
};

use crate::{
    install::{Manager, Need, Plan},
    shell,
};

const EXAMPLE: &str = "vec_add";

const DEVICE: Need = Need {
    what: "an OpenCL driver",
    is_met: || clbake::Device::all().is_ok_and(|devices| !devices.is_empty()),
    packages: &[
        (Manager::Apt, &["ocl-icd-libopencl1", "pocl-opencl-icd"]),
        (Manager::Dnf, &["ocl-icd", "pocl"]),
        (Manager::Pacman, &["ocl-icd", "pocl"]),
    ],
};

#[derive(clap::Args)]
pub struct Args {
    /// Install a CPU driver if there is no device
    #[arg(long)]
    install: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let plan = Plan::new(&[DEVICE])?;
    if args.install {
        plan.carry_out()?;
    } else {
        plan.demand_nothing()?;
    }

    let file_name = format!("{EXAMPLE}{EXE_SUFFIX}");
    shell::run(shell::cargo().args(["build", "--release", "--example", EXAMPLE]))?;
    let built = shell::target_dir()?
        .join("release/examples")
        .join(&file_name);
    // An earlier demo has left a bundle, which this build embeds beside the source.
    let source = first_run(Command::new(built).env("CLBAKE_FROM_SOURCE", "1"), "source")?;

    let out = shell::target_dir()?.join("demo");
    shell::run(
        shell::xtask()?
            .args(["bake", "--example", EXAMPLE, "--out"])
            .arg(&out),
    )?;
    let baked = first_run(
        Command::new(out.join(&file_name)).env_remove("CLBAKE_FROM_SOURCE"),
        "baked",
    )?;

    let mut table = Table::new(["Start-up", "Origin"]).align_right(&[0]);
    for (time, origin) in [&source, &baked] {
        table.row([
            format!("{:.0} ms", time.as_secs_f64() * 1e3),
            origin.clone(),
        ]);
    }
    let ratio = source.0.as_secs_f64() / baked.0.as_secs_f64();
    ui::print(format_args!("\n{table}"))?;
    ui::print(format_args!(
        "\nThe source build took {ratio:.1} times as long (whole process, empty caches, one run)."
    ))
}

/// Times a run as a new user gets it, and returns the origin that it printed.
fn first_run(command: &mut Command, expected: &str) -> Result<(Duration, String)> {
    let caches = tempfile::tempdir()?;
    for variable in ["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"] {
        command.env(variable, caches.path());
    }
    command.env("CLBAKE_NO_CACHE", "1");
    ui::status("Running", Path::new(command.get_program()).display());
    let start = Instant::now();
    let origin = shell::output(command)?;
    let time = start.elapsed();
    ensure!(
        origin.starts_with(expected),
        "expected the origin `{expected}`, not: {origin}"
    );
    Ok((time, origin.trim().to_owned()))
}
