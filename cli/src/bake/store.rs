//! The bundles on disk: reading them, and changing them so that nothing is lost half-way.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, bail};
use clbake_bundle::{Bundle, Entry, Error, Target};

use crate::{
    discover::RecordedProgram,
    file::{Draft, touch},
    targets::same_slot,
    ui::{self, show},
};

/// Some bundle files, as they were read and as they are to be.
pub(super) struct Store {
    pub files: BTreeMap<PathBuf, BundleFile>,
    /// Warnings that hold once the changes are written.
    losses: Vec<String>,
}

pub(super) struct BundleFile {
    /// What was read, or `None` if there is no such file.
    pub read: Option<Result<Bundle<'static>, Error>>,
    pub bundle: Bundle<'static>,
}

/// New entries for one program.
pub(super) struct Change {
    /// An index into the list of programs.
    pub program: usize,
    pub entries: Vec<Entry<'static>>,
    /// Old entries to remove, besides those for the same run-time defines and target.
    pub superseded: Vec<Entry<'static>>,
}

impl Change {
    pub fn adding(program: usize, entries: Vec<Entry<'static>>) -> Self {
        Self {
            program,
            entries,
            superseded: Vec::new(),
        }
    }

    /// Makes `changes`, in order, to the entries of one program.
    pub fn apply_all(changes: Vec<Self>, entries: &mut Vec<Entry<'static>>) {
        let slot = |entry: &Entry<'_>| (entry.defines.clone(), entry.target.clone());
        let group = |entries: Vec<Entry<'static>>| {
            let mut slots = BTreeMap::<_, Vec<_>>::new();
            for entry in entries {
                slots.entry(slot(&entry)).or_default().push(entry);
            }
            slots
        };
        let mut slots = group(std::mem::take(entries));
        for change in changes {
            for old in &change.superseded {
                // Another bake may have replaced it meanwhile.
                if let Some(held) = slots.get_mut(&slot(old)) {
                    held.retain(|entry| entry != old);
                }
            }
            slots.extend(group(change.entries));
        }
        entries.extend(slots.into_values().flatten());
    }

    /// The changes that add entries, by the index of their program.
    pub fn by_program(changes: Vec<Self>) -> BTreeMap<usize, Vec<Self>> {
        let mut by_program = BTreeMap::<_, Vec<_>>::new();
        for change in changes.into_iter().filter(|c| !c.entries.is_empty()) {
            by_program.entry(change.program).or_default().push(change);
        }
        by_program
    }
}

impl Store {
    /// Reads the bundles of `programs`.
    pub fn read(programs: &[RecordedProgram]) -> Result<Self> {
        let mut store = Self {
            files: BTreeMap::new(),
            losses: Vec::new(),
        };
        for program in programs {
            store.include(program.bundle_path())?;
        }
        Ok(store)
    }

    /// Reads one more bundle.
    pub fn include(&mut self, path: PathBuf) -> Result<()> {
        if self.files.contains_key(&path) {
            return Ok(());
        }
        let read = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            bytes => {
                let bytes = bytes.with_context(|| format!("cannot read `{}`", show(&path)))?;
                Some(Bundle::parse(&bytes).map(Bundle::into_owned))
            }
        };
        let bundle = read.clone().and_then(Result::ok).unwrap_or_default();
        self.files.insert(path, BundleFile { read, bundle });
        Ok(())
    }

    /// Fails if a file is of a newer format or is a Git LFS pointer. Unlike a damaged one, it holds
    /// entries that writing over it would lose.
    pub fn ensure_replaceable(&self) -> Result<()> {
        for (path, stored) in &self.files {
            if let Some(Err(error @ (Error::Newer(_) | Error::LfsPointer))) = &stored.read {
                bail!(
                    "`{}` {error}\n\
                     Baking would lose what it holds, so nothing was changed. \
                     Delete the file to start afresh.",
                    show(path)
                );
            }
        }
        Ok(())
    }

    /// The entries that were baked from the present source of `program`.
    pub fn entries(&self, program: &RecordedProgram) -> &[Entry<'static>] {
        let fresh = (self.baked(program)).filter(|b| program.task.is_source_of(b));
        fresh.map_or(&[], |baked| &baked.entries)
    }

    /// The entries of `program`, stale or not.
    pub fn entries_of_any_source(&self, program: &RecordedProgram) -> &[Entry<'static>] {
        self.baked(program).map_or(&[], |baked| &baked.entries)
    }

    fn baked(&self, program: &RecordedProgram) -> Option<&clbake_bundle::BakedProgram<'static>> {
        let stored = self.files.get(&program.bundle_path())?;
        stored.bundle.program(&program.task.program.id)
    }

    /// Makes `changes` to the bundles of `programs`. Entries that were baked from an earlier
    /// version of the source are removed.
    pub fn apply(&mut self, programs: &[RecordedProgram], changes: Vec<Change>) {
        for (index, changes) in Change::by_program(changes) {
            self.change(&programs[index], changes, programs);
        }
    }

    fn change(&mut self, program: &RecordedProgram, changes: Vec<Change>, all: &[RecordedProgram]) {
        let path = program.bundle_path();
        let Some(stored) = self.files.get_mut(&path) else {
            return;
        };
        let programs = &mut stored.bundle.programs;
        let mut new = program.task.program.clone();
        let name = &program.task.program.name;
        let old = programs.iter().position(|old| old.id == new.id);
        let old = old.map(|index| programs.remove(index));
        if let Some(old) = old.as_ref().filter(|old| program.task.is_source_of(old)) {
            new.entries.clone_from(&old.entries);
        }
        Change::apply_all(changes, &mut new.entries);

        let kept = targets(&new.entries);
        let is_lost = |old: &&Target| !kept.iter().any(|new| same_slot(old, new));
        let lost_from = |entries| ui::bullets(targets(entries).into_iter().filter(is_lost));
        if let Some(old) = &old {
            let why = match program.task.is_source_of(old) {
                true => "was rebuilt with other tools",
                false => "has changed",
            };
            self.losses.extend(lost_from(&old.entries).map(|lost| {
                format!("`{name}` {why}, so it lost these targets; bake it again for:{lost}")
            }));
        } else {
            // New options give a new id. The old program may also be another feature's, so it stays.
            let is_live = |id| all.iter().any(|live| live.task.program.id == id);
            let earlier = programs.iter();
            for earlier in earlier.filter(|old| old.name == *name && !is_live(old.id)) {
                self.losses.extend(lost_from(&earlier.entries).map(|lost| {
                    format!(
                        "`{name}` has other options than before; with these, it is not baked \
                         for:{lost}"
                    )
                }));
            }
        }
        programs.push(new);
    }

    /// Names the programs that share a name with one of `programs` and are none of them.
    pub fn held_with_other_options(&self, programs: &[RecordedProgram]) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for program in programs {
            let (path, name) = (program.bundle_path(), &program.task.program.name);
            let is_live = |id| programs.iter().any(|live| live.task.program.id == id);
            let mut held = self.files[&path].bundle.programs.iter();
            if held.any(|other| other.name == *name && !is_live(other.id)) {
                names.insert(format!("`{name}` in `{}`", show(&path)));
            }
        }
        names
    }

    /// Writes the bundles that have changed, and removes those that have become empty. No file is
    /// touched until all are ready.
    pub fn write(&mut self, programs: &[RecordedProgram]) -> Result<()> {
        let mut staged = Vec::new();
        for (path, stored) in &self.files {
            let too_large = |error| anyhow!("`{}` {error}", show(path));
            let bytes = stored.bundle.to_bytes().map_err(too_large)?;
            let before = stored.read.clone().and_then(Result::ok).unwrap_or_default();
            if before.to_bytes().as_ref() != Ok(&bytes) {
                let is_empty = stored.bundle.programs.is_empty();
                let file = (!is_empty).then(|| Draft::new(path, &bytes));
                staged.push((path, stored, file.transpose()?));
            }
        }
        for (path, stored, file) in staged {
            let Some(file) = file else {
                fs::remove_file(path).with_context(|| format!("cannot remove `{}`", show(path)))?;
                // Fails, as it should, while the folder holds anything else.
                let _ = path.parent().map(fs::remove_dir);
                ui::status("Removed", show(path));
                continue;
            };
            file.commit()?;
            ui::status("Wrote", show(path));
            match &stored.read {
                Some(Ok(_)) => {}
                Some(Err(error)) => ui::warning(format_args!(
                    "`{}` {error}\n\
                     It was replaced. If it held other targets, bake them again.",
                    show(path)
                )),
                None => {
                    let users = programs.iter().filter(|p| p.bundle_path() == *path);
                    users.flat_map(|p| &p.invoked_in).for_each(|f| touch(f));
                }
            }
        }
        self.losses.drain(..).for_each(ui::warning);
        Ok(())
    }
}

/// The entries for each choice of run-time defines and target. Those of one differ in their features,
/// and are replaced together.
pub(super) fn slots<'a, 'b>(
    entries: &'a [Entry<'b>],
) -> BTreeMap<(&'a str, &'a Target), Vec<&'a Entry<'b>>> {
    let mut slots = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        let slot = (entry.defines.as_str(), &entry.target);
        slots.entry(slot).or_default().push(entry);
    }
    slots
}

/// The targets of `entries`, each once.
pub(super) fn targets<'a>(entries: &'a [Entry<'_>]) -> BTreeSet<&'a Target> {
    entries.iter().map(|entry| &entry.target).collect()
}
