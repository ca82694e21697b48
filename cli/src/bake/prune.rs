//! `--prune` and `--drop`: taking out of bundles what is no longer wanted.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clbake_bundle::{Bundle, Target};

use super::{
    report::label,
    store::{Store, targets},
    unseen,
};
use crate::{
    discover::{self, RecordedProgram, Workspace},
    exit::misuse,
    targets::Offline,
    ui::{self, bullets, show},
};

/// Every program of the selected packages, whichever targets and features are selected: a program
/// that this bake does not see may be another bake's.
pub(super) struct ProgramsInUse {
    programs: Vec<RecordedProgram>,
    /// The folders of the packages' manifests.
    folders: Vec<PathBuf>,
}

impl ProgramsInUse {
    pub fn find(workspace: &Workspace) -> Result<Self> {
        let programs = discover::programs_anywhere(workspace).context(
            "cannot tell which programs are dead, so nothing was changed\n\
             `--prune` checks every library, binary and example with no features, the default ones \
             and all of them. If those cannot compile, delete the bundle and bake again.",
        )?;
        let folders = workspace.members.iter().map(|m| m.folder.clone()).collect();
        Ok(Self { programs, folders })
    }

    /// Takes the dead programs and entries out of `store`, and names them.
    pub fn prune(&self, store: &mut Store) -> Result<Vec<String>> {
        for folder in &self.folders {
            let sample = folder.join(Bundle::path("sample"));
            let listing = sample.parent().and_then(|baked| fs::read_dir(baked).ok());
            for file in listing.into_iter().flatten() {
                let path = file?.path();
                if path.extension() == sample.extension() && path.is_file() {
                    store.include(path)?;
                }
            }
        }

        let mut dead = Vec::new();
        for (path, stored) in &mut store.files {
            let file = show(path);
            let users = self.programs.iter().filter(|p| p.bundle_path() == *path);
            let users = Vec::from_iter(users);
            let is_used = |id| users.iter().any(|user| user.task.program.id == id);
            let has_unused = stored
                .bundle
                .programs
                .iter()
                .any(|baked| !is_used(baked.id));
            let keeps_unused = has_unused && self.may_be_used_elsewhere(path, &users);
            let users: Vec<_> = users.iter().map(|program| &program.task).collect();
            if let (Some(Err(error)), []) = (&stored.read, users.as_slice()) {
                ui::warning(format_args!("`{file}` {error}, so it was left alone"));
            }
            stored.bundle.programs.retain_mut(|baked| {
                let Some(task) = users.iter().find(|task| task.program.id == baked.id) else {
                    if !keeps_unused {
                        dead.push(format!("`{}` in `{file}`", ui::printable(&baked.name)));
                    }
                    return keeps_unused;
                };
                // With the source files gone, nothing says which values are listed.
                if !task.builds.is_empty() && task.unlisted.is_empty() {
                    let listed = BTreeSet::from_iter(task.builds.iter().map(|b| &b.defines));
                    let unlisted = baked
                        .entries
                        .extract_if(.., |e| !listed.contains(&e.defines));
                    for defines in BTreeSet::from_iter(unlisted.map(|entry| entry.defines)) {
                        dead.push(format!("`{}` in `{file}`", label(task, &defines)));
                    }
                }
                !baked.entries.is_empty()
            });
        }
        Ok(dead)
    }

    /// Whether the bundle seems to have an invocation besides `users`. Warns if so.
    fn may_be_used_elsewhere(&self, bundle: &Path, users: &[&RecordedProgram]) -> bool {
        let module = bundle.file_stem().unwrap_or_default().to_string_lossy();
        let mut folders = self.folders.iter();
        let folder = folders.find(|folder| folder.join(Bundle::path(&module)) == bundle);
        let Some(file) = folder.and_then(|folder| unseen::find(folder, &module, users)) else {
            return false;
        };
        ui::warning(format_args!(
            "`{}` keeps its programs: `{}` has an invocation that is not compiled here, as under \
             another platform's `cfg`",
            show(bundle),
            show(&file)
        ));
        true
    }
}

/// Takes the targets that `--drop` names out of `store`, and names them.
pub(super) fn drop_targets(store: &mut Store, names: &[String]) -> Result<Vec<String>> {
    let programs = store.files.values().flat_map(|file| &file.bundle.programs);
    let held = programs.flat_map(|program| targets(&program.entries));
    let held = BTreeSet::from_iter(held.cloned());
    let mut retired = BTreeSet::new();
    for name in names {
        retired.extend(named(name, &held)?);
    }
    for stored in store.files.values_mut() {
        stored.bundle.programs.retain_mut(|program| {
            program.entries.retain(|e| !retired.contains(&e.target));
            !program.entries.is_empty()
        });
    }
    let retired = retired.iter().map(|target| target.to_string());
    Ok(retired.map(|target| ui::printable(&target)).collect())
}

fn named<'a>(name: &str, held: &'a BTreeSet<Target>) -> Result<Vec<&'a Target>> {
    let offline = name.parse::<Offline>().ok();
    let part = name.to_lowercase();
    let is_named = |target: &&Target| match &offline {
        Some(offline) => offline.names(target),
        None => !part.is_empty() && format!("{target:#}").to_lowercase().contains(&part),
    };
    let exact = held.iter().filter(|target| target.to_string() == name);
    let mut matches = Vec::from_iter(exact);
    if matches.is_empty() {
        matches.extend(held.iter().filter(is_named));
    }
    match matches.len() {
        0 => Err(misuse(format!(
            "the bundles hold no target `{name}`; they hold:{}",
            bullets(held).unwrap_or_else(|| " none".to_owned())
        ))),
        2.. if offline.is_none() => Err(misuse(format!(
            "`{name}` is part of the names of several targets; give more of one:{}",
            bullets(matches.iter().map(|target| format!("{target:#}"))).unwrap_or_default()
        ))),
        _ => Ok(matches),
    }
}
