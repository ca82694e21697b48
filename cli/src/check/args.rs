//! The command line of `check`.

use clbake::Selector;

use crate::{discover::Selection, source, ui, worker::Pool};

/// Build programs on the real drivers, and show their errors and their kernels' limits
///
/// With no file, it builds every program and variant of the workspace. Files are joined in order
/// into one program, as in `cl_program!`. On a machine with no device, clang stands in.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("check", "every program of the workspace, on every device"),
    ("check kernels/gemm.cl -D REAL=double --device gpu", "one file on the GPUs"),
    ("check --each kernels/*.cl", "each file as a program of its own"),
    ("check kernels/gemm.cl --matrix options.txt --json", "once for each line of options, for CI"),
]))]
pub(crate) struct Args {
    /// OpenCL C files [default: the workspace's programs]
    #[arg(value_name = "FILE", conflicts_with = "Selection", value_hint = clap::ValueHint::FilePath)]
    pub(super) files: Vec<String>,

    /// Build each file on its own
    #[arg(long, requires = "files")]
    pub(super) each: bool,

    /// Build once for each line of compiler options in this file
    #[arg(long, value_name = "FILE", requires = "files", value_hint = clap::ValueHint::FilePath)]
    pub(super) matrix: Option<String>,

    /// `gpu`, `cpu`, `0:1` or part of a name [default: CLBAKE_DEVICE, else every device]
    #[arg(long, value_name = "SELECTOR")]
    pub(super) device: Vec<Selector>,

    /// Print JSON instead of the tables
    #[arg(long)]
    pub(super) json: bool,

    /// Print the messages of `cargo check`, with spans in the OpenCL C files, for an editor
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["json", "verbose"])]
    pub(super) message_format: Option<MessageFormat>,

    /// With `--message-format`: report only what is found without a driver
    #[arg(long, requires = "message_format", conflicts_with = "device")]
    pub(super) no_drivers: bool,

    /// Show each build's whole log
    #[arg(short, long)]
    pub(super) verbose: bool,

    #[command(flatten)]
    pub(super) pool: Pool,

    #[command(flatten)]
    pub(super) source: source::Options,

    #[command(flatten)]
    pub(super) selection: Selection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum MessageFormat {
    Json,
}
