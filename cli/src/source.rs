//! OpenCL C files that are named on the command line.

use std::{fs::File, io, path::MAIN_SEPARATOR};

use clbake_frontend::{Define, Reading, Request, Std};

/// The options that stand for those of `cl_program!`.
#[derive(clap::Args)]
#[group(id = "source", requires = "files", multiple = true)]
#[command(next_help_heading = "Source")]
pub(crate) struct Options {
    /// Define a macro; NAME alone is NAME=1
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<Define>,

    /// Search a folder for includes
    #[arg(short = 'I', value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    include: Vec<String>,

    /// The version of OpenCL C [default: CL1.2]
    #[arg(long, value_name = "VERSION")]
    std: Option<Std>,

    /// Leave function bodies to the driver, as `check = "interface"` does
    #[arg(long)]
    interface_only: bool,
}

impl Options {
    /// Whether none was given.
    pub(crate) fn is_empty(&self) -> bool {
        self.request(&[]) == Request::default()
    }

    /// The program that is `files` joined in order.
    pub(crate) fn request(&self, files: &[String]) -> Request {
        let with_slashes = |path: &String| path.replace(MAIN_SEPARATOR, "/");
        Request {
            files: files.iter().map(with_slashes).collect(),
            include: self.include.iter().map(with_slashes).collect(),
            defines: self.defines.clone(),
            std: self.std.unwrap_or_default(),
            check: match self.interface_only {
                true => clbake_frontend::Check::Interface,
                false => clbake_frontend::Check::Bodies,
            },
            ..Request::default()
        }
    }
}

/// Reads a program whose paths start at the current folder.
pub(crate) fn read(request: &Request) -> Reading {
    clbake_frontend::read(request, &mut open)
}

fn open(path: &str) -> io::Result<Box<dyn io::Read>> {
    Ok(Box::new(File::open(path)?))
}
