//! OpenCL C files that are named on the command line.

use std::{
    env,
    fs::File,
    io,
    path::{MAIN_SEPARATOR, Path},
};

use anyhow::{Result, bail};
use clbake_frontend::{Define, Reading, Request, Std};

use crate::exit::misuse;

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

    /// Compiler options, as one word: "-cl-mad-enable -D N=4"
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, value_parser = readable)]
    options: Option<String>,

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
        let mut request = Request {
            files: files.iter().map(with_slashes).collect(),
            include: self.include.iter().map(with_slashes).collect(),
            defines: self.defines.clone(),
            std: self.std.unwrap_or_default(),
            check: match self.interface_only {
                true => clbake_frontend::Check::Interface,
                false => clbake_frontend::Check::Bodies,
            },
            ..Request::default()
        };
        let options = self.options.as_deref().unwrap_or_default();
        request.add_options(options).expect("clap has read them");
        request
    }
}

fn readable(options: &str) -> Result<String, String> {
    Request::default().add_options(options)?;
    Ok(options.to_owned())
}

/// Refuses a folder, of which the front end would say that it is not there.
pub(crate) fn ensure_files(paths: &[String]) -> Result<()> {
    match paths.iter().find(|path| Path::new(path).is_dir()) {
        Some(folder) => Err(misuse(format!(
            "`{folder}` is a folder; name the files in it, as in `{}`",
            Path::new(folder).join("*.cl").display()
        ))),
        None => Ok(()),
    }
}

/// Reads a program whose paths start at the current folder.
pub(crate) fn read(request: &Request) -> Reading {
    clbake_analyzer::read(request, &mut open)
}

/// The same, with the proofs that `run` would have without guards.
pub(crate) fn prove(request: &Request) -> Reading {
    clbake_analyzer::prove(request, &Default::default(), &mut open).reading
}

/// A file's text as the front end decodes it, for showing lines of it.
pub(crate) fn text(path: &str) -> Result<String> {
    let request = Request {
        files: vec![path.to_owned()],
        ..Request::default()
    };
    let reading = clbake_frontend::flatten(&request, &mut |asked| match asked == path {
        true => open(path),
        false => Err(io::ErrorKind::NotFound.into()),
    });
    match (reading.inputs.first(), reading.errors().next()) {
        (Some(input), _) => Ok(input.text.clone()),
        (None, Some(error)) => bail!("{}", error.message),
        (None, None) => bail!("cannot read `{path}`"),
    }
}

/// The way from the current folder to `file` of `folder`, for messages that an editor can follow.
pub(crate) fn shown_path(folder: &Path, file: &str) -> String {
    let path = folder.join(file);
    let from_here = env::current_dir().ok();
    let from_here = from_here.and_then(|here| pathdiff::diff_paths(&path, here));
    let from_here = from_here.filter(|_| folder.is_absolute() && Path::new(file).is_relative());
    from_here.unwrap_or(path).display().to_string()
}

fn open(path: &str) -> io::Result<Box<dyn io::Read>> {
    clbake_frontend::Link::answer_for_folder(Path::new(""), path)?;
    Ok(Box::new(File::open(path)?))
}
