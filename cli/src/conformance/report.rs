//! What `conformance` prints.

use anyhow::{Result, bail, ensure};

use super::{compare::Outcome, suite::Case};
use crate::ui::{self, Table};

/// One program for one target.
pub(super) struct Row {
    program: &'static str,
    target: String,
    finding: Finding,
}

pub(super) enum Finding {
    Compared(Outcome),
    /// The driver builds the source, but it refused the binary or crashed on it.
    Failed(String),
    /// The driver builds the source, but the target's tools do not.
    NotBaked(String),
    /// The device runs it neither from source nor baked.
    Unsupported,
}

impl Row {
    pub fn new(case: &Case, target: String, finding: Finding) -> Self {
        Self {
            program: case.name,
            target,
            finding,
        }
    }
}

pub(super) fn warn_not_baked(program: &str, target: &str, why: &str) {
    ui::warning(format_args!(
        "`{program}` is not baked for {target}: {why}\n"
    ));
}

/// Prints the table and the details.
///
/// # Errors
/// A result differs, a binary failed, or nothing was compared.
pub(super) fn conclude(rows: &[Row], is_verbose: bool) -> Result<()> {
    ui::print(table(rows))?;
    let (mut compared, mut failures) = (0, 0);
    for row in rows {
        let (program, target) = (row.program, row.target.as_str());
        match &row.finding {
            Finding::Compared(outcome) => {
                let details = [("close", &outcome.close), ("left out", &outcome.left_out)];
                for (how, parts) in details.into_iter().filter(|_| is_verbose) {
                    if let Some(list) = ui::bullets(parts) {
                        ui::note(format_args!("{how} in `{program}` as {target}:{list}"));
                    }
                }
                if let Some(list) = ui::bullets(&outcome.different) {
                    ui::error(format_args!(
                        "`{program}` as {target} gives other results:{list}"
                    ));
                    failures += 1;
                }
                compared += outcome.equal + outcome.close.len();
            }
            Finding::Failed(why) => {
                ui::error(format_args!(
                    "`{program}` runs from source, and not as {target}: {why}"
                ));
                failures += 1;
            }
            Finding::NotBaked(why) => warn_not_baked(program, target, why),
            Finding::Unsupported => {}
        }
    }
    if failures > 0 {
        bail!(
            "{} did not run as the source does",
            ui::count(failures, "baked program")
        );
    }
    ensure!(
        compared > 0,
        "no program ran both baked and from source, so nothing was tested"
    );
    ui::status(
        "Finished",
        format_args!("{} agree with the source", ui::count(compared, "result")),
    );
    Ok(())
}

fn table(rows: &[Row]) -> Table {
    let headings = [
        "Program",
        "Target",
        "State",
        "Equal",
        "Close",
        "Left out",
        "Different",
    ];
    let mut table = Table::new(headings).align_right(&[3, 4, 5, 6]);
    let mut totals: Vec<(&str, [usize; 4])> = Vec::new();
    let mut add = |words: [&str; 3], counts: &[usize]| {
        let counts = counts.iter().map(usize::to_string);
        table.row(words.map(str::to_owned).into_iter().chain(counts));
    };
    for row in rows {
        let (program, target) = (row.program, row.target.as_str());
        match &row.finding {
            Finding::Compared(outcome) => {
                let counts = outcome.counts();
                let state = if outcome.different.is_empty() {
                    "ok"
                } else {
                    "wrong"
                };
                add([program, target, state], &counts);
                match totals.iter_mut().find(|(own, _)| *own == target) {
                    Some((_, sums)) => sums
                        .iter_mut()
                        .zip(counts)
                        .for_each(|(sum, count)| *sum += count),
                    None => totals.push((target, counts)),
                }
            }
            Finding::Failed(_) => add([program, target, "failed"], &[]),
            Finding::NotBaked(_) => add([program, target, "not baked"], &[]),
            Finding::Unsupported => add([program, target, "unsupported"], &[]),
        }
    }
    for (target, sums) in totals {
        add(["(all)", target, ""], &sums);
    }
    table
}
