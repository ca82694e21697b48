//! `bake`: from a workspace's programs to bundles, and from those to a release with no source.

mod args;
mod build;
mod check;
mod examine;
mod goal;
mod import;
mod job;
mod leak;
mod mode;
mod prune;
mod release;
mod report;
mod store;
mod unseen;
mod worker;

use anyhow::{Result, bail};
use clbake_bundle::Task;

pub(crate) use self::{
    args::Args,
    job::{ensure_job_may_replace, is_results},
    worker::BakeWork,
};
use self::{
    mode::{Bake, Mode, Release},
    prune::ProgramsInUse,
    report::Outcome,
    store::{Change, Store},
};
use crate::{
    discover::{self, Found, RecordedProgram, Selection, Workspace},
    exit::misuse,
    ui,
};

pub(crate) fn run(args: Args) -> Result<()> {
    match args.into_mode() {
        Mode::Bake(selection, mode) => bake(&selection, &mode),
        Mode::FromJob(mode) => job::bake(&mode),
        Mode::ExportJob(selection, file) => job::export(&programs_to_export(&selection)?, &file),
        Mode::ExportSource(selection, folder) => {
            import::export_source(&programs_to_export(&selection)?, &folder)
        }
        Mode::Check(selection, mode) => {
            let workspace = Workspace::open(&selection)?;
            let found = discover::programs(&workspace)?;
            if !mode.prune {
                ensure_programs(&workspace, &found)?;
            }
            warn_of_unlisted(&found.programs);
            let in_use = mode
                .prune
                .then(|| ProgramsInUse::find(&workspace))
                .transpose()?;
            check::run(&found.programs, in_use.as_ref(), &mode.targets)
        }
    }
}

fn bake(selection: &Selection, mode: &Bake) -> Result<()> {
    let workspace = Workspace::open(selection)?;
    // A missing device, tool or file is reported before the wait for Cargo.
    if let Some(Release { out: Some(out) }) = &mode.release
        && out.is_file()
    {
        let out = out.display();
        return Err(misuse(format!(
            "`--out` takes a folder, and `{out}` is a file"
        )));
    }
    let goals = goal::find(&mode.build)?;
    let results = job::read_results(&mode.merge)?;

    let found = discover::programs(&workspace)?;
    let programs = &found.programs;
    if !mode.prune {
        ensure_programs(&workspace, &found)?;
    }
    if mode.release.is_some()
        && let Some(problem) = unlisted(programs).next()
    {
        bail!("{problem}, or pass `--no-build` to bake the other programs.");
    }
    warn_of_unlisted(programs);
    let in_use = mode
        .prune
        .then(|| ProgramsInUse::find(&workspace))
        .transpose()?;

    let before = Store::read(programs)?;
    before.ensure_replaceable()?;
    let mut changes = job::merge(&results, programs, &before)?;
    if let Some(import) = &mode.import {
        changes.extend(import::import(import, programs)?);
    }
    let tasks: Vec<_> = programs.iter().map(|p| with_entries(p, &before)).collect();
    let built = build::build(&tasks, &goals, &mode.build)?;
    changes.extend(built.changes);
    let after = update(&workspace, programs, changes, in_use.as_ref(), &mode.drop)?;
    let release = mode
        .release
        .as_ref()
        .filter(|_| !built.verdict.has_failures());
    finish(&workspace, &found, [&before, &after], release)?;
    built
        .verdict
        .ensure_success("; the others were written, and no release was made")
}

fn programs_to_export(selection: &Selection) -> Result<Vec<RecordedProgram>> {
    let workspace = Workspace::open(selection)?;
    let found = discover::programs(&workspace)?;
    ensure_programs(&workspace, &found)?;
    warn_of_unlisted(&found.programs);
    Ok(found.programs)
}

fn ensure_programs(workspace: &Workspace, found: &Found) -> Result<()> {
    if found.programs.is_empty() {
        bail!(
            "found no `cl_program!` in the selected targets\n{}",
            found.advice(workspace)
        );
    }
    Ok(())
}

/// A message for each program that has a run-time define with no listed values.
fn unlisted(programs: &[RecordedProgram]) -> impl Iterator<Item = String> {
    programs.iter().filter_map(|RecordedProgram { task, .. }| {
        let define = task.unlisted.first()?;
        Some(format!(
            "`{}` cannot be baked: its run-time define `{define}` lists no values\n\
             List them, as in `runtime_define({define}: u32 in [1, 2])` or in `configs`",
            task.program.name
        ))
    })
}

fn warn_of_unlisted(programs: &[RecordedProgram]) {
    unlisted(programs).for_each(|problem| ui::warning(format_args!("{problem}.")));
}

fn with_entries(program: &RecordedProgram, store: &Store) -> Task {
    let mut task = program.task.clone();
    task.program.entries = store.entries(program).to_vec();
    task
}

/// Changes the bundles as they are now: another bake may have finished while this one built.
fn update(
    workspace: &Workspace,
    programs: &[RecordedProgram],
    changes: Vec<Change>,
    in_use: Option<&ProgramsInUse>,
    drop: &[String],
) -> Result<Store> {
    let _lock = crate::file::lock(&workspace.root)?;
    let mut store = Store::read(programs)?;
    store.ensure_replaceable()?;
    store.apply(programs, changes);
    let mut dropped = prune::drop_targets(&mut store, drop)?;
    if let Some(in_use) = in_use {
        dropped.extend(in_use.prune(&mut store)?);
    }
    store.write(programs)?;
    for what in dropped {
        ui::status("Dropped", what);
    }
    if let (None, Some(list)) = (in_use, ui::bullets(store.held_with_other_options(programs))) {
        ui::note(format_args!(
            "these are also held with other options; `--prune` drops those that nothing uses:{list}"
        ));
    }
    Ok(store)
}

/// Makes the release, if one is wanted, and prints the tables.
fn finish(
    workspace: &Workspace,
    found: &Found,
    [before, after]: [&Store; 2],
    release: Option<&Release>,
) -> Result<()> {
    let programs = &found.programs;
    if programs.is_empty() {
        return Ok(());
    }
    check::warn_of_gaps(programs, after);
    let problems = check::bundle_problems(programs, after);
    let mut artifacts = Vec::new();
    if let Some(Release { out }) = release {
        if let Some(problems) = ui::bullets(problems) {
            bail!("no release can be made until every program is baked:{problems}");
        }
        artifacts = release::make(workspace, found, after, out.as_deref())?;
    } else {
        problems.iter().for_each(ui::warning);
    }

    let outcomes = programs.iter().map(|program| Outcome {
        task: &program.task,
        before: before.entries_of_any_source(program),
        after: after.entries(program),
    });
    report::programs(&Vec::from_iter(outcomes))?;
    if !artifacts.is_empty() {
        report::artifacts(&artifacts)?;
    }
    Ok(())
}
