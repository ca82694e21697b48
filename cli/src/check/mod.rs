//! `check`: builds programs on the real drivers, and reports what each made of them.

mod compiler;
mod finding;
mod matrix;
mod outcome;
mod report;
mod subject;
pub(crate) mod worker;

use anyhow::{Result, bail};
use clbake::Selector;

use self::{compiler::Compilers, report::Report};
use crate::{command, discover::Selection, exit::Reported, pool::Pool, source, ui};

/// Build programs on the real drivers, and show their errors and their kernels' limits
///
/// With no file, it builds every program and variant of the workspace. Files are joined in order
/// into one program, as in `cl_program!`. On a machine with no device, clang stands in.
#[derive(clap::Args)]
#[command(after_help = command::examples(&[
    ("check", "every program of the workspace, on every device"),
    ("check kernels/gemm.cl -D REAL=double --device gpu", "one file on the GPUs"),
    ("check --each kernels/*.cl", "each file as a program of its own"),
    ("check kernels/gemm.cl --matrix options.txt --json", "once for each line of options, for CI"),
]))]
pub(crate) struct Args {
    /// OpenCL C files [default: the workspace's programs]
    #[arg(value_name = "FILE", conflicts_with = "Selection", value_hint = clap::ValueHint::FilePath)]
    files: Vec<String>,

    /// Build each file on its own
    #[arg(long, requires = "files")]
    each: bool,

    /// Build once for each line of compiler options in this file
    #[arg(long, value_name = "FILE", requires = "files", value_hint = clap::ValueHint::FilePath)]
    matrix: Option<String>,

    /// `gpu`, `cpu`, `0:1` or part of a name [default: CLBAKE_DEVICE, else every device]
    #[arg(long, value_name = "SELECTOR")]
    device: Vec<Selector>,

    /// Print JSON instead of the tables
    #[arg(long)]
    json: bool,

    /// Show each build's whole log
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    pool: Pool,

    #[command(flatten)]
    source: source::Options,

    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let compilers = Compilers::find(&args.device)?;
    let subjects = match args.files.as_slice() {
        [] => subject::of_workspace(&args.selection)?,
        _ => subject::of_files(&args)?,
    };
    let columns = compilers.columns();
    let work = format!("{} on {compilers}", ui::count(subjects.len(), "program"));
    ui::status("Building", &work);
    let outcomes = compilers.build(&subjects, &args.pool);

    let report = Report::new(&subjects, &columns, &outcomes);
    if args.json {
        ui::print_json(&report.json())?;
    } else {
        ui::print(report.tables())?;
    }
    if args.verbose {
        report.show_logs();
    }
    report.show_diagnostics();
    if report.passed() {
        ui::status("Finished", format_args!("{work}, with no error"));
        return Ok(());
    }
    report.show_failures();
    if args.files.len() > 1 && !args.each {
        ui::note("the files were joined into one program; `--each` builds them one by one");
    }
    bail!(Reported(1))
}
