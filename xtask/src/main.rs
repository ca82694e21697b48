//! `cargo xtask`: the commands of `cargo clbake`, and this repository's own.

mod cross;
mod demo;
mod drivers;
mod install;
mod released;
mod shell;
mod test;

use std::{ffi::OsString, process::ExitCode};

use clbake_cli::{
    anyhow::Result,
    clap::{self, ArgMatches, Args, Command, FromArgMatches},
};

fn main() -> ExitCode {
    let demo = demo::Args::augment_args(Command::new("demo"))
        .about("Run vec_add from source, then baked, and show both start-up times");
    let test = test::Args::augment_args(Command::new("test"))
        .about("Run every test, and the device tests on each driver");
    let released = released::Args::augment_args(Command::new("released"))
        .about("Check the present crates against the API and the tests of each release");
    let cross = cross::Args::augment_args(Command::new("cross"))
        .about("Test Windows under Wine or Arm under QEMU, or compile for further systems");
    let bench = BenchArgs::augment_args(Command::new("bench"))
        .about("Measure clbake beside opencl3, ocl and raw OpenCL calls")
        .disable_help_flag(true);
    clbake_cli::main_with(vec![demo, test, released, cross, bench], run)
}

fn run(name: &str, matches: &ArgMatches) -> Result<()> {
    match name {
        "demo" => demo::run(&demo::Args::from_arg_matches(matches)?),
        "test" => test::run(&test::Args::from_arg_matches(matches)?),
        "released" => released::run(&released::Args::from_arg_matches(matches)?),
        "cross" => cross::run(&cross::Args::from_arg_matches(matches)?),
        _ => bench(BenchArgs::from_arg_matches(matches)?),
    }
}

#[derive(Args)]
struct BenchArgs {
    /// Passed on to the benchmark
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn bench(BenchArgs { args }: BenchArgs) -> Result<()> {
    let mut cargo = shell::cargo();
    cargo.args(["run", "--release", "--package", "clbake-bench"]);
    cargo.args(["--all-features", "--"]);
    shell::run(cargo.args(args))
}
