//! `inspect`: shows what is in OpenCL C files, or in a bundle.

mod bundle;
mod formula;
mod interface;
mod proof;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use crate::{exit::misuse, source, ui};

/// Show the kernels and types of OpenCL C files, or the binaries in a bundle
///
/// Several files are joined in order, as in `cl_program!`. No device is needed.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[
    ("inspect kernels/gemm.cl -D REAL=float", "the kernels, their parameters, and the structs' layout"),
    ("inspect baked/gemm.clbake", "the targets that a program is baked for, and its kernels"),
    ("inspect baked/gemm.clbake --extract binaries", "write one file for each target"),
]))]
pub(crate) struct Args {
    /// OpenCL C files, one bundle, or the results of one job
    #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    files: Vec<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Write a bundle's binaries into this folder
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,

    #[command(flatten)]
    source: source::Options,
}

pub(crate) fn run(args: Args) -> Result<()> {
    match args
        .files
        .iter()
        .map(Path::new)
        .find(|path| is_bundle(path))
    {
        Some(_) if args.files.len() > 1 => Err(misuse("a bundle is inspected on its own")),
        Some(_) if !args.source.is_empty() => Err(misuse(
            "`-D`, `-I` and the other source options are for OpenCL C files, and this is a bundle",
        )),
        Some(path) => bundle::inspect(path, &args),
        None if args.extract.is_some() => Err(misuse(format_args!(
            "`--extract` is for bundles, and `{}` is not one",
            args.files[0]
        ))),
        None => inspect_source(&args),
    }
}

fn is_bundle(path: &Path) -> bool {
    // Only a plain file is checked for the magic: reading from a pipe would use up its bytes.
    let starts_as_one = || {
        let mut start = [0; 7];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == *b"CLBAKE."
    };
    path.extension() == Some("clbake".as_ref()) || (path.is_file() && starts_as_one())
}

fn inspect_source(args: &Args) -> Result<()> {
    source::ensure_files(&args.files)?;
    let reading = source::prove(&args.source.request(&args.files));
    reading.diagnostics.iter().for_each(ui::diagnostic);
    let errors = reading.errors().count();
    if errors > 0 {
        let files = args.files.join("`, `");
        bail!("found {} in `{files}`", ui::count(errors, "error"));
    }
    if args.json {
        let mut json = interface::json(&reading.interface);
        json["files"] = reading.inputs.iter().map(|input| &*input.path).collect();
        ui::print_json(&json)
    } else {
        ui::print(interface::tables(&reading.interface))
    }
}
