//! Measures clbake beside `opencl3`, `ocl` and raw OpenCL calls. See docs/performance.md.
//!
//! The executable needs no other file. It runs itself again as a [`probe`], for whatever needs a
//! fresh process, and as `cargo-clbake`, to bake.

mod baking;
mod bench;
mod heap;
mod measures;
mod peers;
mod probe;
mod programs;
mod report;

use std::{env, fs, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, ensure};
use bench::Bench;
use clap::{Parser, ValueEnum};
use clbake_cli::ui;
use measures::Section;
use programs::Size;
use report::Report;

/// Measures clbake beside opencl3, ocl and raw OpenCL calls, on the device that CLBAKE_DEVICE names
/// or else the best one
#[derive(Parser)]
struct Options {
    /// Measure only these
    #[arg(long, value_name = "SECTION", value_delimiter = ',')]
    only: Vec<Section>,
    /// Measure start-up with only these programs
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',')]
    programs: Vec<Size>,
    /// The number of fresh processes for each start-up figure; other measures scale with it
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Use tiny sizes and one sample, to see that everything runs; the figures mean nothing
    #[arg(long)]
    quick: bool,
    /// Also write the report, with every sample, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also draw the start-up times as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// An unoptimised build of this executable [default: made with Cargo, if Cargo runs this]
    #[arg(long, value_name = "FILE")]
    debug_build: Option<PathBuf>,
    /// Write the timed kernels as a job for `cargo clbake bake --from-job`, and stop
    #[arg(long, value_name = "FILE")]
    write_job: Option<PathBuf>,
    /// Time these results of that job in place of a `bake --for`, on a machine without clang
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
}

fn main() -> ExitCode {
    let command = env::args_os().nth(1).unwrap_or_default();
    let outcome = match command.to_str() {
        Some("bake" | "__worker") => return clbake_cli::main(),
        Some(probe::COMMAND) => probe::serve(),
        _ => run(Options::parse()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            ui::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    if let Some(path) = &options.write_job {
        return write(path, baking::job(&measures::timed_programs()?)?);
    }
    let bench = Bench::new(options)?;
    let mut report = Report::new(&bench);
    let mut failed = Vec::new();
    for section in chosen(&bench.options.only) {
        ui::status("Measuring", section);
        // The other sections may have taken minutes, so their figures are still reported.
        if let Err(error) = section.measure(&bench, &mut report) {
            report.note(format!("{section} failed: {error:#}"));
            failed.push(section.to_string());
        }
    }

    ui::print(&report)?;
    if let Some(path) = &bench.options.json {
        write(path, serde_json::to_vec_pretty(&report)?)?;
    }
    if let Some(path) = &bench.options.chart {
        write(path, report::chart(&report)?)?;
    }
    ensure!(
        failed.is_empty(),
        "could not measure {}; see the notes above",
        failed.join(", ")
    );
    Ok(())
}

/// The listed values, or all if none is listed.
fn chosen<T: ValueEnum + PartialEq>(listed: &[T]) -> Vec<T> {
    let all = T::value_variants().iter();
    all.filter(|value| listed.is_empty() || listed.contains(value))
        .cloned()
        .collect()
}

fn write(path: &std::path::Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
