//! What there is to build: the workspace's programs, or the given files.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clbake_frontend::{Diagnostic, Flat, LineMap, Location, Request, Severity};

use super::{args::Args, matrix};
use crate::{
    discover::{self, Workspace},
    source, ui,
};

/// One row of the grid: a program with one choice of options.
#[derive(Default)]
pub(super) struct Subject {
    pub name: String,
    pub package: Option<String>,
    /// The values of its run-time defines.
    pub defines: String,
    pub matrix_line: Option<matrix::OptionSet>,
    /// What the driver gets; `None` if the front end refused the program.
    pub flat: Option<Flat>,
    pub options: String,
    /// The extensions and features without which a device is skipped.
    pub requires: Vec<String>,
    /// What the front end said.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that it is made of, from `folder`.
    inputs: Vec<String>,
    folder: PathBuf,
}

pub(super) fn of(args: &Args) -> Result<Vec<Subject>> {
    match args.files.as_slice() {
        [] => of_workspace(args),
        _ => of_files(args),
    }
}

fn of_workspace(args: &Args) -> Result<Vec<Subject>> {
    let mut workspace = Workspace::open(&args.selection)?;
    if args.json {
        workspace = workspace.keeping_errors();
    }
    let found = discover::programs(&workspace)?;
    ensure!(
        !found.programs.is_empty(),
        "found no program to check in the selected targets\n{}\nOr name a `.cl` file.",
        found.advice(&workspace)
    );
    let programs = found.programs;
    let has_many_packages = (programs.iter()).any(|other| other.folder != programs[0].folder);
    let mut subjects = Vec::new();
    for program in programs {
        let task = program.task;
        let name = match has_many_packages {
            true => format!("{}/{}", task.package, task.program.name),
            false => task.program.name,
        };
        if task.builds.is_empty() {
            let why = match task.unlisted[..] {
                [] => "its source files are not here",
                _ => "a `text` define of it lists no value; list one with `in [\"..\"]`",
            };
            ui::warning(format_args!("`{name}` is not checked: {why}"));
        }
        for build in task.builds {
            let lines = LineMap::decode(&build.lines)
                .context("`clbake` and `clbake-cli` must be of the same version")?;
            let text = build.text;
            subjects.push(Subject {
                name: name.clone(),
                package: Some(task.package.clone()),
                defines: build.defines,
                flat: Some(Flat { text, lines }),
                options: task.options.clone(),
                requires: task.requires.clone(),
                inputs: program.inputs.clone(),
                folder: program.folder.clone(),
                ..Subject::default()
            });
        }
    }
    ensure!(!subjects.is_empty(), "found no program to check");
    Ok(subjects)
}

fn of_files(args: &Args) -> Result<Vec<Subject>> {
    source::ensure_files(&args.files)?;
    let lines = match &args.matrix {
        Some(path) => matrix::read(path)?.into_iter().map(Some).collect(),
        None => vec![None],
    };
    let programs = args
        .files
        .chunks(if args.each { 1 } else { args.files.len() });
    let subjects = programs.flat_map(|files| {
        (lines.iter()).map(|line| Subject::read(args.source.request(files), line.clone()))
    });
    Ok(subjects.collect())
}

impl Subject {
    fn read(mut request: Request, matrix_line: Option<matrix::OptionSet>) -> Self {
        let mut subject = Self {
            name: request.files.join(" + "),
            matrix_line,
            ..Self::default()
        };
        if let Some(line) = &subject.matrix_line
            && let Err(message) = request.add_options(&line.options)
        {
            subject.diagnostics.push(Diagnostic {
                severity: Severity::Error,
                message,
                location: Some(Location {
                    file: line.file.clone(),
                    line: line.number,
                    column: 1,
                    snippet: line.options.clone(),
                    highlight: 0..line.options.len(),
                }),
                notes: Vec::new(),
                help: None,
                related: Vec::new(),
                runtime_define: None,
            });
            return subject;
        }
        let reading = source::read(&request);
        let is_usable = reading.errors().next().is_none();
        Self {
            flat: is_usable.then_some(reading.flat),
            options: request.driver_options(),
            diagnostics: reading.diagnostics,
            inputs: reading.inputs.into_iter().map(|input| input.path).collect(),
            ..subject
        }
    }

    /// The place that a compiler means, with its snippet. `texts` remembers the files that were read.
    pub(super) fn locate(
        &self,
        at: &clbake::Location,
        texts: &mut BTreeMap<String, Option<String>>,
    ) -> Location {
        let column = at.column.unwrap_or(0);
        let Some(input) = self.input(&at.file) else {
            return ui::locate(&at.file, at.line, column, None);
        };
        let path = source::shown_path(&self.folder, input);
        let text = (texts.entry(path.clone())).or_insert_with(|| source::text(&path).ok());
        ui::locate(&path, at.line, column, text.as_deref())
    }

    /// The input that the line map calls `name`. It holds only the end of an absolute path.
    fn input(&self, name: &str) -> Option<&String> {
        let ending = format!("/{name}");
        let mut longer = self.inputs.iter().filter(|input| input.ends_with(&ending));
        let same = self.inputs.iter().find(|input| *input == name);
        same.or_else(|| longer.next().filter(|_| longer.next().is_none()))
    }
}

/// Writes `gemm::single [WIDTH=640u]`, or `gemm.cl [options.txt:3: -D TILE=8]`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.matrix_line {
            Some(line) => write!(f, " [{}:{}: {}]", line.file, line.number, line.options),
            None if self.defines.is_empty() => Ok(()),
            None => write!(f, " [{}]", self.defines),
        }
    }
}
