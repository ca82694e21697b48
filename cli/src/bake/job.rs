//! Baking on another machine: a job goes there, and results come back.
//!
//! The names in these files are only ever compared with those of the workspace's own programs.
//! None becomes a path.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use clbake_bundle::{BakedProgram, Bundle, Error, Job, Task};

use super::{
    build::{self, Built},
    goal,
    mode::FromJob,
    report::{self, Outcome},
    store::{Change, Store, slots},
};
use crate::{
    discover::RecordedProgram,
    file,
    ui::{self, invocation, show},
};

/// `--export-job`.
pub(super) fn export(programs: &[RecordedProgram], path: &Path) -> Result<()> {
    ensure_job_may_replace(path)?;
    let tasks = with_source(programs)?;
    let count = ui::count(tasks.len(), "program");
    write(path, tasks.into_iter().cloned().collect())?;
    ui::status("Exported", format_args!("{count} to {}", show(path)));
    ui::note(format_args!(
        "the job holds kernel source; bake it with `cargo-clbake bake --from-job {}`",
        as_argument(path)
    ));
    Ok(())
}

/// Fails if `path` holds anything but a job or its results.
pub(crate) fn ensure_job_may_replace(path: &Path) -> Result<()> {
    let is_a_job = |bytes: &[u8]| !matches!(Job::parse(bytes), Err(Error::NotA(_)));
    if path.is_file() && fs::read(path).is_ok_and(|old| !old.is_empty() && !is_a_job(&old)) {
        bail!(
            "`{}` is there already and is not a job; name another file",
            show(path)
        );
    }
    Ok(())
}

/// The programs that can be built elsewhere.
pub(super) fn with_source(programs: &[RecordedProgram]) -> Result<Vec<&Task>> {
    let tasks = programs.iter().map(|program| &program.task);
    let tasks: Vec<_> = tasks.filter(|task| task.unlisted.is_empty()).collect();
    if let Some(task) = tasks.iter().find(|task| task.builds.is_empty()) {
        bail!(
            "cannot export `{}`: its source files are gone",
            task.program.name
        );
    }
    if tasks.is_empty() {
        bail!("there is no program to export");
    }
    Ok(tasks)
}

/// `--from-job`. The results of earlier runs of the job are added to, as a bundle is.
pub(super) fn bake(mode: &FromJob) -> Result<()> {
    let path = &mode.job;
    let job = Job::parse(&read(path)?).map_err(|error| anyhow!("`{}` {error}", show(path)))?;
    if is_results(&job) {
        bail!(
            "`{}` holds results and no source; add them to the bundles with `{} bake --merge`",
            show(path),
            invocation()
        );
    }
    if let Some(task) = job.tasks.iter().find(|task| !task.unlisted.is_empty()) {
        let name = ui::printable(&task.program.name);
        bail!("`{name}` cannot be baked: a run-time define of it lists no values");
    }
    let out = std::path::absolute(&mode.results)?;
    let before = with_results(&job.tasks, &out)?;
    let Built { changes, verdict } = build::build(&before, &goal::find(&mode.build)?, &mode.build)?;

    let folder = out.parent().unwrap_or(&out);
    fs::create_dir_all(folder).with_context(|| format!("cannot create `{}`", show(folder)))?;
    let _lock = file::lock(folder)?;
    let mut after = with_results(&job.tasks, &out)?;
    if !changes.is_empty() {
        for (index, changes) in Change::by_program(changes) {
            Change::apply_all(changes, &mut after[index].program.entries);
        }
        let results = after.iter().map(|task| {
            let mut result = build::without_source(task);
            result.program.entries.clone_from(&task.program.entries);
            result
        });
        write(&out, results.collect())?;
        ui::status("Wrote", show(&out));
    }
    let outcomes = before.iter().zip(&after).map(|(task, after)| Outcome {
        task,
        before: &task.program.entries,
        after: &after.program.entries,
    });
    report::programs(&Vec::from_iter(outcomes))?;
    ui::note(format_args!(
        "back in the workspace, run `cargo clbake bake --merge {}`",
        as_argument(&out)
    ));
    verdict.ensure_success("; the others were written")
}

/// `tasks` with the entries that the results in `path` have for them.
fn with_results(tasks: &[Task], path: &Path) -> Result<Vec<Task>> {
    let mut tasks = tasks.to_vec();
    let earlier = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Job::default(),
        bytes => {
            let bytes = bytes.with_context(|| format!("cannot read `{}`", show(path)))?;
            let results = Job::parse(&bytes).ok().filter(is_results);
            results.with_context(|| in_the_way(path, "does not hold results"))?
        }
    };
    for task in &mut tasks {
        task.program.entries.clear();
    }
    for result in earlier.tasks {
        let is_same =
            |task: &&mut Task| is_for(&result, task) && task.is_source_of(&result.program);
        let task = tasks.iter_mut().find(is_same);
        let task = task.with_context(|| in_the_way(path, "holds the results of another job"))?;
        task.program.entries = result.program.entries;
    }
    Ok(tasks)
}

fn in_the_way(path: &Path, problem: &str) -> String {
    format!(
        "`{}` {problem}; delete it, or name another file with `--results`",
        show(path)
    )
}

/// A file that `--merge` names.
pub(super) struct Incoming {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    Results(Job),
    Bundle(Bundle<'static>),
}

/// Reads the files that `--merge` names.
pub(super) fn read_results(paths: &[PathBuf]) -> Result<Vec<Incoming>> {
    let files = paths.iter().map(|path| {
        let (bytes, file) = (read(path)?, show(path));
        let contents = match Job::parse(&bytes) {
            Err(Error::NotA(_)) => Bundle::parse(&bytes).map(|b| Contents::Bundle(b.into_owned())),
            Ok(job) if !is_results(&job) => {
                bail!("`{file}` is a job, not its results; bake it with `--from-job` first")
            }
            job => job.map(Contents::Results),
        };
        match contents {
            Ok(contents) => Ok(Incoming {
                path: path.clone(),
                contents,
            }),
            Err(Error::NotA(_)) => bail!("`{file}` holds neither results nor a bundle"),
            Err(error) => bail!("`{file}` {error}"),
        }
    });
    files.collect()
}

/// The entries in `files` that the bundles do not have yet.
pub(super) fn merge(
    files: &[Incoming],
    programs: &[RecordedProgram],
    store: &Store,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for Incoming { path, contents } in files {
        let refused = || format!("cannot merge `{}`, so nothing was changed", show(path));
        for (index, baked) in pair(contents, programs).with_context(refused)? {
            // Another machine's bundle repeats the committed entries. Those must not undo what a
            // third machine has rebuilt.
            let held = slots(store.entries(&programs[index]));
            let mut incoming = slots(&baked.entries);
            incoming.retain(|slot, entries| held.get(slot) != Some(entries));
            let entries = incoming.into_values().flatten();
            changes.push(Change::adding(index, entries.cloned().collect()));
        }
    }
    Ok(changes)
}

/// The incoming programs, each with the index of the one in `programs` that it was baked from.
fn pair<'a>(
    contents: &'a Contents,
    programs: &[RecordedProgram],
) -> Result<Vec<(usize, &'a BakedProgram<'static>)>> {
    let tasks = || programs.iter().map(|program| &program.task).enumerate();
    let mut pairs = Vec::new();
    match contents {
        Contents::Results(job) => {
            for result in &job.tasks {
                let Some((index, _)) = tasks().find(|(_, task)| is_for(result, task)) else {
                    bail!(
                        "it holds `{}` of the package `{}`, and the selected targets have no such \
                         program with the same options\n\
                         Select what the job was exported with, or export it again.",
                        ui::printable(&result.program.name),
                        ui::printable(&result.package)
                    );
                };
                pairs.push((index, &result.program));
            }
        }
        // A bundle names no package, and may hold dead programs beside the live ones.
        Contents::Bundle(bundle) => {
            pairs.extend(
                tasks()
                    .filter_map(|(index, task)| Some((index, bundle.program(&task.program.id)?))),
            );
            let is_fresh = |(index, baked): &(usize, &BakedProgram<'_>)| {
                programs[*index].task.is_source_of(baked)
            };
            let fresh: Vec<_> = pairs.iter().copied().filter(is_fresh).collect();
            // Two packages can have equal invocations of different files.
            pairs.retain(|pair| is_fresh(pair) || !fresh.iter().any(|(_, b)| b.id == pair.1.id));
        }
    }
    if pairs.is_empty() {
        bail!("it holds no program of the selected targets");
    }
    for (index, baked) in &pairs {
        let own = &programs[*index].task;
        if !own.is_source_of(baked) {
            bail!(
                "it is stale: `{}` was baked from another version of its source\n\
                 Bake the present source there again.",
                own.program.name
            );
        }
    }
    Ok(pairs)
}

/// Whether the file holds what was baked, and no source.
pub(crate) fn is_results(job: &Job) -> bool {
    job.tasks.iter().all(|task| task.builds.is_empty())
}

/// The file's name, written so that a shell takes it as one word and not as an option.
fn as_argument(path: &Path) -> String {
    let mut name = ui::printable(&path.file_name().unwrap_or_default().to_string_lossy());
    if name.starts_with('-') {
        name.insert_str(0, "./");
    }
    match name
        .chars()
        .all(|c| c.is_alphanumeric() || "./_-".contains(c))
    {
        true => name,
        false if cfg!(windows) => format!("\"{name}\""),
        false => format!("'{}'", name.replace('\'', r"'\''")),
    }
}

fn is_for(result: &Task, task: &Task) -> bool {
    (&result.package, &result.module, result.program.id)
        == (&task.package, &task.module, task.program.id)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read `{}`", show(path)))
}

fn write(path: &Path, tasks: Vec<Task>) -> Result<()> {
    let bytes = Job { tasks }.to_bytes();
    file::write(
        path,
        &bytes.map_err(|error| anyhow!("`{}` {error}", show(path)))?,
    )
}
