//! The closing tables.

use std::{fs, path::PathBuf};

use anyhow::Result;
use clbake_bundle::{Entry, Task};

use super::store::{slots, targets};
use crate::{
    requirements,
    targets::same_slot,
    ui::{self, Table, show},
};

/// A program's entries before and after a bake.
pub(super) struct Outcome<'a> {
    pub task: &'a Task,
    pub before: &'a [Entry<'static>],
    pub after: &'a [Entry<'static>],
}

/// Prints a row for each program and target. The size is what the entries add to an executable.
pub(super) fn programs(outcomes: &[Outcome<'_>]) -> Result<()> {
    let several_packages = outcomes
        .windows(2)
        .any(|two| two[0].task.package != two[1].task.package);
    let headings = ["Program", "Target", "Entries", "Size", "Unpacked", "State"];
    let mut table = Table::new(headings).align_right(&[2, 3, 4]);
    for Outcome {
        task,
        before,
        after,
    } in outcomes
    {
        let mut name = task.program.name.clone();
        if several_packages {
            name = format!("{}/{name}", task.package);
        }
        if after.is_empty() {
            table.row([&name, "-", "0", "-", "-", "not baked"]);
            continue;
        }
        let old = slots(before);
        let is_unchanged = |entry: &Entry<'static>| {
            let held = old.get(&(entry.defines.as_str(), &entry.target));
            held.is_some_and(|held| held.contains(&entry))
        };
        for target in targets(after) {
            let entries = || after.iter().filter(|entry| entry.target == *target);
            if let Some(skipped) = entries().find(|entry| entry.is_skipped()) {
                let state = format!("skipped: {}", requirements::reason(&skipped.limits.lacks));
                table.row([&name, &target.to_string(), "0", "-", "-", &state]);
                continue;
            }
            let size = |len: fn(&Entry<'_>) -> usize| {
                ui::size(entries().map(|entry| len(entry) as u64).sum())
            };
            let state = if entries().all(is_unchanged) {
                "unchanged"
            } else if targets(before).contains(target) {
                "updated"
            } else {
                "new"
            };
            table.row([
                name.clone(),
                target.to_string(),
                entries().count().to_string(),
                size(|entry| entry.binary.packed_len()),
                size(|entry| entry.binary.unpacked_len()),
                state.to_owned(),
            ]);
        }
        for old in targets(before) {
            if !after.iter().any(|entry| same_slot(old, &entry.target)) {
                table.row([&name, &old.to_string(), "0", "-", "-", "dropped"]);
            }
        }
    }
    ui::print(table)
}

/// Prints a row for each file to ship.
pub(super) fn artifacts(files: &[PathBuf]) -> Result<()> {
    let mut table = Table::new(["Artifact", "Size"]).align_right(&[1]);
    for file in files {
        table.row([show(file), ui::size(fs::metadata(file)?.len())]);
    }
    ui::print(format_args!("\n{table}"))
}

/// A program with a choice of its run-time defines: `blur (WIDTH=640u)`.
pub(super) fn label(task: &Task, defines: &str) -> String {
    let name = &task.program.name;
    ui::printable(&match defines {
        "" => name.clone(),
        defines => format!("{name} ({defines})"),
    })
}
