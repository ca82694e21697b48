//! `bake`: from a workspace's programs to bundles, and from those to a release with no source.

mod args;
mod build;
mod check;
mod import;
mod job;
mod leak;
mod prune;
mod release;
mod report;
mod store;
mod unseen;
mod worker;

use anyhow::{Result, bail};
use clbake_bundle::Task;

pub(crate) use args::Args;
pub(crate) use job::is_results;
pub(crate) use worker::main as worker_main;

use self::{
    report::Outcome,
    store::{Change, Store},
};
use crate::{
    discover::{self, Found, Program, Workspace},
    exit::misuse,
    ui,
};

pub(crate) fn run(args: Args) -> Result<()> {
    if let Some(job) = &args.from_job {
        return job::bake(job, &args);
    }
    let workspace = Workspace::open(&args.selection)?;
    // A missing device, tool or file is reported before the wait for Cargo.
    if let Some(out) = args.out.as_ref().filter(|out| out.is_file()) {
        let out = out.display();
        return Err(misuse(format!(
            "`--out` takes a folder, and `{out}` is a file"
        )));
    }
    let goals = build::goals(&args)?;
    let results = job::read_results(&args.merge)?;

    let found = discover::programs(&workspace)?;
    if found.programs.is_empty() && !args.prune {
        bail!(
            "found no `cl_program!` in the selected targets\n{}",
            found.advice(&workspace)
        );
    }
    explain_unlisted(&found.programs, &args)?;
    if let Some(folder) = &args.export_source {
        return import::export_source(&found.programs, folder);
    }
    if let Some(path) = &args.export_job {
        return job::export(&found.programs, path);
    }
    let live = args.prune.then(|| prune::Live::find(&workspace));
    let live = live.transpose()?;
    if args.check {
        return check::run(&found.programs, live.as_ref(), &args);
    }

    let programs = &found.programs;
    let before = Store::read(programs)?;
    before.ensure_replaceable()?;
    let mut changes = job::merge(&results, programs, &before)?;
    changes.extend(import::import(&args.import, programs)?);
    let tasks: Vec<_> = programs.iter().map(|p| with_entries(p, &before)).collect();
    changes.extend(build::build(&tasks, &goals, &args)?);
    let after = update(&workspace, programs, changes, live.as_ref(), &args)?;
    finish(&workspace, &found, [&before, &after], &args)
}

/// A run-time define with no listed values leaves nothing to bake.
fn explain_unlisted(programs: &[Program], args: &Args) -> Result<()> {
    for Program { task, .. } in programs {
        let Some(define) = task.unlisted.first() else {
            continue;
        };
        let problem = format!(
            "`{}` cannot be baked: its run-time define `{define}` lists no values\n\
             List them, as in `runtime_define({define}: u32 in [1, 2])`",
            task.program.name
        );
        if args.makes_release() {
            bail!("{problem}, or pass `--no-build` to bake the other programs.");
        }
        ui::warning(format_args!("{problem}."));
    }
    Ok(())
}

fn with_entries(program: &Program, store: &Store) -> Task {
    let mut task = program.task.clone();
    task.program.entries = store.entries(program).to_vec();
    task
}

/// Changes the bundles as they are now: another bake may have finished while this one built.
fn update(
    workspace: &Workspace,
    programs: &[Program],
    changes: Vec<Change>,
    live: Option<&prune::Live>,
    args: &Args,
) -> Result<Store> {
    let _lock = store::lock(&workspace.root)?;
    let mut store = Store::read(programs)?;
    store.ensure_replaceable()?;
    store.apply(programs, changes);
    let mut dropped = prune::drop_targets(&mut store, &args.drop)?;
    if let Some(live) = live {
        dropped.extend(live.prune(&mut store)?);
    }
    store.write(programs)?;
    for what in dropped {
        ui::status("Dropped", what);
    }
    if let (None, Some(list)) = (live, report::bullets(store.namesakes(programs))) {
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
    args: &Args,
) -> Result<()> {
    let programs = &found.programs;
    if programs.is_empty() {
        return Ok(());
    }
    check::warn_of_gaps(programs, after);
    let problems = check::unfit(programs, after);
    let mut artifacts = Vec::new();
    if !args.makes_release() {
        problems.iter().for_each(ui::warning);
    } else if let Some(problems) = report::bullets(problems) {
        bail!("no release can be made until every program is baked:{problems}");
    } else {
        artifacts = release::make(workspace, found, after, args.out.as_deref())?;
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
