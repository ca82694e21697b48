//! The diagnostics of all builds, each once.

use std::collections::{BTreeMap, BTreeSet};

use clbake_frontend::{Diagnostic, Severity};

use super::{
    compiler::Column,
    outcome::{Outcome, Status},
    subject::Subject,
};
use crate::ui;

/// A diagnostic, and where in the grid it came up.
pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    pub rows: BTreeSet<usize>,
    /// Empty for what the front end said.
    pub columns: BTreeSet<usize>,
}

/// The findings, in the order in which they first came up.
pub(super) fn gather(
    subjects: &[Subject],
    columns: &[Column],
    outcomes: &[Vec<Outcome>],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut known = BTreeMap::new();
    let mut add = |diagnostic: Diagnostic, row: usize, column: Option<usize>| {
        let place = (diagnostic.location.as_ref()).map(|at| (at.file.clone(), at.line, at.column));
        // With no place, only the notes tell two failures apart.
        let notes = place.is_none().then(|| diagnostic.notes.clone());
        let is_error = diagnostic.severity == Severity::Error;
        let key = (is_error, place, diagnostic.message.clone(), notes);
        let index = *known.entry(key).or_insert_with(|| {
            findings.push(Finding {
                diagnostic,
                rows: BTreeSet::new(),
                columns: BTreeSet::new(),
            });
            findings.len() - 1
        });
        findings[index].rows.insert(row);
        findings[index].columns.extend(column);
    };

    let mut texts = BTreeMap::new();
    for (row, (subject, outcomes)) in subjects.iter().zip(outcomes).enumerate() {
        for diagnostic in &subject.diagnostics {
            add(diagnostic.clone(), row, None);
        }
        for (column, outcome) in outcomes.iter().enumerate() {
            let logged = of_log(subject, outcome, &mut texts);
            for diagnostic in logged
                .into_iter()
                .chain(of_limits(&columns[column], outcome))
            {
                add(diagnostic, row, Some(column));
            }
        }
    }
    findings
}

/// A build's log with its positions in the user's files, and the diagnostics in it.
pub(super) fn read_log(subject: &Subject, outcome: &Outcome) -> (String, Vec<clbake::Diagnostic>) {
    let lines = subject.flat.as_ref().map(|flat| &flat.lines);
    clbake::__private::read_log(&outcome.log, lines)
}

fn of_log(
    subject: &Subject,
    outcome: &Outcome,
    texts: &mut BTreeMap<String, Option<String>>,
) -> Vec<Diagnostic> {
    let (log, entries) = read_log(subject, outcome);
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for entry in entries {
        let location = entry.location.map(|at| subject.locate(&at, texts));
        let severity = match entry.severity {
            clbake::Severity::Error => Severity::Error,
            clbake::Severity::Warning => Severity::Warning,
            _ => {
                let place = location.map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
                if let Some(last) = diagnostics.last_mut() {
                    last.notes.push(place.unwrap_or_default() + &entry.message);
                }
                continue;
            }
        };
        diagnostics.push(Diagnostic {
            location,
            ..Diagnostic::new(severity, entry.message)
        });
    }

    // If no error in the log has a position, the whole log is shown instead.
    let is_explained = (diagnostics.iter())
        .any(|diagnostic| diagnostic.severity == Severity::Error && diagnostic.location.is_some());
    if !is_explained
        && !matches!(
            outcome.status,
            Status::Ok | Status::NotBuilt | Status::Skipped
        )
    {
        diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Error);
        let error = outcome.error.as_deref().unwrap_or("the build failed");
        let (message, details) = error.split_once('\n').unwrap_or((error, ""));
        let mut failure = Diagnostic::new(Severity::Error, message.to_owned());
        failure.notes.push(match (details, log.trim()) {
            ("", "") => "the log is empty".to_owned(),
            ("", log) => format!("the log says:\n{log}"),
            (details, _) => details.to_owned(),
        });
        diagnostics.push(failure);
    }
    diagnostics
}

/// Warnings about kernels that build, but need more than the device has.
fn of_limits(column: &Column, outcome: &Outcome) -> Vec<Diagnostic> {
    let Some(device) = &column.device else {
        return Vec::new();
    };
    let mut messages = Vec::new();
    for kernel in &outcome.kernels {
        let cannot_run = format!("`{}` cannot be launched", kernel.name);
        if kernel.local_mem_size > device.local_mem_size() {
            let [needed, offered] = [kernel.local_mem_size, device.local_mem_size()].map(ui::size);
            messages.push(format!(
                "{cannot_run}: it takes {needed} of local memory, and the device has {offered}"
            ));
        }
        let required = kernel.reqd_work_group_size.into_iter().flatten();
        let required = required.fold(1, usize::saturating_mul);
        let limit = kernel.max_work_group_size.min(device.max_work_group_size());
        if required > limit {
            messages.push(format!(
                "{cannot_run}: it requires groups of {required} work-items, and the limit is {limit}"
            ));
        }
    }
    let messages = messages.into_iter();
    messages
        .map(|message| Diagnostic::new(Severity::Warning, message))
        .collect()
}
