//! Other compilers: the source goes out as plain files, and a binary comes back for a named target.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result, anyhow, bail};
use clbake_bundle::{Build, Entry, Limits, Packed, Task};
use memchr::memmem;

use super::{
    examine::Examiner,
    job::with_source,
    mode::{Import, ImportTarget},
    report::label,
    store::Change,
};
use crate::{
    discover::RecordedProgram,
    exit::misuse,
    file, targets,
    ui::{self, Table, bullets, show},
};

/// One text to compile, under the name that it is exported with.
struct Exported<'a> {
    name: String,
    task: &'a Task,
    build: &'a Build,
}

/// `--export-source`.
pub(super) fn export_source(programs: &[RecordedProgram], folder: &Path) -> Result<()> {
    let exported = exported(programs)?;
    let path = |file: &Exported<'_>| folder.join(format!("{}.cl", file.name));
    let inputs = programs
        .iter()
        .flat_map(|p| p.inputs.iter().map(|input| p.folder.join(input)));
    let inputs = BTreeSet::from_iter(inputs.filter_map(|input| fs::canonicalize(input).ok()));
    for path in exported.iter().map(path) {
        if fs::canonicalize(&path).is_ok_and(|path| inputs.contains(&path)) {
            bail!(
                "`{}` is a source file; export to another folder",
                show(&path)
            );
        }
    }
    let mut table = Table::new(["File", "Program", "Options"]);
    for source in &exported {
        file::write(&path(source), source.build.text.as_bytes())?;
        let options = source.task.options.clone();
        table.row([
            show(&path(source)),
            label(source.task, &source.build.defines),
            options,
        ]);
    }
    ui::print(table)
}

fn exported(programs: &[RecordedProgram]) -> Result<Vec<Exported<'_>>> {
    let mut files = Vec::new();
    for task in with_source(programs)? {
        for build in &task.builds {
            let words = label(task, &build.defines);
            let words = words.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
            files.push(Exported {
                name: Vec::from_iter(words.filter(|word| !word.is_empty())).join("-"),
                task,
                build,
            });
        }
    }
    // Equal names are told apart by a hash. Unlike a number, it does not change when another
    // program is added or removed.
    let names: Vec<_> = files.iter().map(|file| file.name.to_lowercase()).collect();
    for file in &mut files {
        let own = file.name.to_lowercase();
        if names.iter().filter(|name| **name == own).count() > 1 {
            let (package, id) = (file.task.package.as_bytes(), &file.task.program.id);
            let [a, b, c, ..] =
                clbake_bundle::sha256(&[package, id, file.build.defines.as_bytes()]);
            file.name += &format!("-{a:02x}{b:02x}{c:02x}");
        }
    }
    Ok(files)
}

/// `--import`.
pub(super) fn import(args: &Import, programs: &[RecordedProgram]) -> Result<Option<Change>> {
    let (path, target) = (&args.file, &args.target);
    let exported = exported(programs)?;
    let Exported { task, build, .. } = choose(&exported, args.program.as_deref())?;
    let entry = read(path, target, task, build)
        .with_context(|| format!("cannot import `{}`", show(path)))?;
    let program = programs.iter().position(|program| program.task == **task);
    Ok(program.map(|program| Change::adding(program, vec![entry])))
}

fn choose<'a>(exported: &'a [Exported<'a>], name: Option<&str>) -> Result<&'a Exported<'a>> {
    let problem = match (name, exported) {
        (None, [only]) => return Ok(only),
        (None, _) => "`--program` must say which of these was compiled".to_owned(),
        (Some(name), _) => {
            let stem = name.strip_suffix(".cl").unwrap_or(name).replace("::", "-");
            if let Some(file) = exported.iter().find(|file| file.name == stem) {
                return Ok(file);
            }
            format!("there is no program `{name}`; there are")
        }
    };
    let names = bullets(exported.iter().map(|file| &file.name)).unwrap_or_default();
    Err(misuse(format!("{problem}:{names}")))
}

fn read(path: &Path, target: &ImportTarget, task: &Task, build: &Build) -> Result<Entry<'static>> {
    let binary = fs::read(path)?;
    if binary.is_empty() {
        bail!("it is empty");
    }
    let target = match target {
        ImportTarget::Offline(offline) => offline.import(&binary)?,
        ImportTarget::DeviceName(name) => targets::import_for_device(name, &binary)?,
    };
    let entry = Entry {
        defines: build.defines.clone(),
        target,
        made_by: Entry::IMPORTED.to_owned(),
        limits: Limits {
            required_sizes: build.required_sizes.clone(),
            ..Limits::default()
        },
        binary: Packed::new(&binary).map_err(|error| anyhow!("it {error}"))?,
    };
    if let Some(warning) = Examiner::new(task)?.examine(&entry)? {
        ui::warning(format_args!("`{}`: {warning}", show(path)));
    }
    // Only a warning: a format may compress its names, and a device may compile a kernel out.
    let names = task.kernels(build).into_iter().map(|kernel| kernel.name);
    let absent = names.filter(|name| memmem::find(&binary, name.as_bytes()).is_none());
    if let Some(absent) = bullets(absent) {
        ui::warning(format_args!(
            "`{}` may not be `{}`: it does not name these kernels:{absent}",
            show(path),
            task.program.name
        ));
    }
    Ok(entry)
}
