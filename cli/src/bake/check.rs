//! `--check`: whether the bundles are up to date with the source.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use clbake_bundle::{Entry, Target};

use super::{
    mode::NamedTargets,
    prune::ProgramsInUse,
    report::label,
    store::{Store, targets},
};
use crate::{
    discover::RecordedProgram,
    requirements,
    targets::same_slot,
    ui::{self, bullets, invocation, show},
};

pub(super) fn run(
    programs: &[RecordedProgram],
    in_use: Option<&ProgramsInUse>,
    wanted: &NamedTargets,
) -> Result<()> {
    let mut store = Store::read(programs)?;
    let mut problems = bundle_problems(programs, &store);
    for offline in &wanted.offline {
        let is_for = |entry: &Entry<'_>| offline.names(&entry.target);
        problems.extend(lacking(
            bakeable(programs),
            &store,
            &offline.to_string(),
            is_for,
        ));
    }
    for device in wanted.find_devices()? {
        let identity = clbake::__private::identity(&device);
        let is_for = |entry: &Entry<'_>| {
            let is_settled =
                !entry.is_skipped() || entry.limits.lacks == [requirements::FOR_WINNER];
            is_settled && entry.target.matches(&identity)
        };
        let supported = bakeable(programs).filter(|program| {
            let lacked = requirements::lacked_by_device(&device, &program.task.requires);
            if !lacked.is_empty() {
                let (name, reason) = (label(&program.task, ""), requirements::reason(&lacked));
                ui::status(
                    "Skipped",
                    format_args!("{name} for {device}, which {reason}"),
                );
            }
            lacked.is_empty()
        });
        problems.extend(lacking(supported, &store, &device.to_string(), is_for));
    }
    warn_of_gaps(programs, &store);
    if let Some(in_use) = in_use {
        let dead = in_use.prune(&mut store)?.into_iter();
        problems.extend(dead.map(|what| format!("nothing uses {what}")));
    }

    if let Some(list) = bullets(problems) {
        bail!(
            "the bundles are not up to date:{list}\n\
             Run `{} bake` for every target that you ship, with the same other options but \
             `--check`, and commit the `baked` folder.",
            invocation()
        );
    }
    let count = ui::count(bakeable(programs).count(), "program");
    ui::status("Fresh", count);
    Ok(())
}

/// What keeps the programs from being binary-only: bundles that are missing, stale or damaged.
pub(super) fn bundle_problems(programs: &[RecordedProgram], store: &Store) -> Vec<String> {
    let mut problems = Vec::new();
    for program in bakeable(programs) {
        let path = program.bundle_path();
        let (file, wanted) = (show(&path), &program.task.program);
        let name = &wanted.name;
        let stored = &store.files[&path];
        let problem = match (stored.bundle.program(&wanted.id), &stored.read) {
            (Some(baked), _) if !program.task.is_source_of(baked) => {
                let held = targets(&baked.entries).into_iter().map(Target::to_string);
                format!(
                    "`{file}` is stale: the source of `{name}` has changed since it was baked for {}",
                    Vec::from_iter(held).join(", ")
                )
            }
            (Some(baked), _) => match unbaked_choices(program, &baked.entries, |_| true) {
                Some(what) => format!("`{file}` is stale: it has no entry for {what}"),
                None => continue,
            },
            (None, None) => format!("`{file}` is missing"),
            (None, Some(Err(error))) => format!("`{file}` {error}"),
            (None, Some(Ok(_))) => {
                format!("`{file}` is stale: it does not hold `{name}` with its present options")
            }
        };
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }
    problems
}

/// Warns of a target that has entries for some listed values of run-time defines and not for all.
pub(super) fn warn_of_gaps(programs: &[RecordedProgram], store: &Store) {
    for program in bakeable(programs) {
        let entries = store.entries(program);
        for target in targets(entries) {
            if let Some(what) =
                unbaked_choices(program, entries, |other| same_slot(&other.target, target))
            {
                let target = ui::printable(&target.to_string());
                ui::warning(format_args!("{what} is not baked for {target}"));
            }
        }
    }
}

fn lacking<'a>(
    programs: impl Iterator<Item = &'a RecordedProgram>,
    store: &Store,
    goal: &str,
    is_for: impl Fn(&Entry<'_>) -> bool,
) -> Vec<String> {
    let lacks = programs.filter_map(|p| unbaked_choices(p, store.entries(p), &is_for));
    let lacks = lacks.map(|what| format!("{what} is not baked for {goal}"));
    lacks.collect()
}

/// Names the choices of run-time defines that have no entry for a target that `is_for` accepts.
fn unbaked_choices(
    program: &RecordedProgram,
    entries: &[Entry<'_>],
    is_for: impl Fn(&Entry<'_>) -> bool,
) -> Option<String> {
    let task = &program.task;
    let mut choices = BTreeSet::from_iter(task.builds.iter().map(|build| build.defines.as_str()));
    if choices.is_empty() {
        // The source files are gone, so the bundle is all that says what was listed.
        choices.extend(entries.iter().map(|entry| entry.defines.as_str()));
    }
    if choices.is_empty() {
        choices.insert("");
    }
    for entry in entries.iter().filter(|entry| is_for(entry)) {
        choices.remove(entry.defines.as_str());
    }
    let labels = choices
        .iter()
        .map(|defines| format!("`{}`", label(task, defines)));
    (!choices.is_empty()).then(|| Vec::from_iter(labels).join(", "))
}

fn bakeable(programs: &[RecordedProgram]) -> impl Iterator<Item = &RecordedProgram> {
    programs.iter().filter(|p| p.task.unlisted.is_empty())
}
