//! The results of a check, as tables, diagnostics and JSON.

use clap::builder::styling::Style;
use clbake_frontend::{Diagnostic, Severity};
use serde_json::{Value, json};

use super::{
    compiler::Column,
    finding::{self, Finding},
    outcome::{Outcome, Status},
    subject::Subject,
};
use crate::{
    discover::CargoFailed,
    ui::{self, BAD, GOOD, Table},
};

/// How many programs a diagnostic names. The list of failures names them all.
const MAX_NAMED: usize = 3;

pub(super) struct Report<'a> {
    subjects: &'a [Subject],
    columns: &'a [Column],
    /// By subject, then by column.
    outcomes: &'a [Vec<Outcome>],
    findings: Vec<Finding>,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        subjects: &'a [Subject],
        columns: &'a [Column],
        outcomes: &'a [Vec<Outcome>],
    ) -> Self {
        Self {
            subjects,
            columns,
            outcomes,
            findings: finding::gather(subjects, columns, outcomes),
        }
    }

    pub(super) fn passed(&self) -> bool {
        self.outcomes.iter().flatten().all(is_ok)
    }

    fn rows(&self) -> impl Iterator<Item = (&Subject, &Vec<Outcome>)> {
        self.subjects.iter().zip(self.outcomes)
    }

    fn cells(&self) -> impl Iterator<Item = (&Subject, &Column, &Outcome)> {
        self.rows().flat_map(|(subject, outcomes)| {
            let cells = self.columns.iter().zip(outcomes);
            cells.map(move |(column, outcome)| (subject, column, outcome))
        })
    }

    /// The devices, the kernels, and the grid. The grid is last, next to the diagnostics.
    pub(super) fn tables(&self) -> String {
        let mut legend = Table::without_headings();
        for column in self.columns {
            legend.row([&column.id, &column.name]);
        }

        let headings = [
            "Program",
            "Kernel",
            "Device",
            "Work-group",
            "Local",
            "Private",
        ];
        let mut kernels = Table::new(headings).align_right(&[3, 4, 5]);
        for (subject, column, outcome) in self.cells() {
            for kernel in &outcome.kernels {
                kernels.row([
                    &subject.to_string(),
                    &kernel.name,
                    &column.id,
                    &kernel.max_work_group_size.to_string(),
                    &ui::size(kernel.local_mem_size),
                    &ui::size(kernel.private_mem_size),
                ]);
            }
        }
        let has_kernels = self
            .cells()
            .any(|(.., outcome)| !outcome.kernels.is_empty());

        let ids = self.columns.iter().map(|column| column.id.as_str());
        let mut grid = Table::new(["Program"].into_iter().chain(ids));
        for (subject, outcomes) in self.rows() {
            let cells = outcomes.iter().map(|outcome| {
                let style = if is_ok(outcome) { GOOD } else { BAD };
                match (outcome.status, &outcome.error) {
                    (Status::Skipped, Some(why)) => (format!("skipped: {why}"), Style::new()),
                    (status, _) => (status.word().to_owned(), style),
                }
            });
            grid.styled_row(
                [(subject.to_string(), Style::new())]
                    .into_iter()
                    .chain(cells),
            );
        }
        match has_kernels {
            true => format!("{legend}\n\n{kernels}\n\n{grid}\n"),
            false => format!("{legend}\n\n{grid}\n"),
        }
    }

    pub(super) fn show_logs(&self) {
        let cells = self
            .cells()
            .filter(|(.., outcome)| !matches!(outcome.status, Status::NotBuilt | Status::Skipped));
        for (subject, column, outcome) in cells {
            let (log, _) = finding::read_log(subject, outcome);
            let log = Some(log.trim()).filter(|log| !log.is_empty());
            ui::chatter(format_args!(
                "--- {subject} on {}, with {}\n{}\n",
                column.name,
                subject.options,
                log.unwrap_or("the log is empty")
            ));
        }
    }

    pub(super) fn show_diagnostics(&self) {
        for (diagnostic, _) in self.diagnostics() {
            ui::diagnostic(&diagnostic);
        }
    }

    /// Each diagnostic with notes on where it came up, and the first program that has it.
    pub(super) fn diagnostics(&self) -> impl Iterator<Item = (Diagnostic, &Subject)> {
        self.findings.iter().filter_map(|finding| {
            let mut diagnostic = finding.diagnostic.clone();
            if self.subjects.len() > 1 {
                let names = finding
                    .rows
                    .iter()
                    .map(|row| format!("in {}", self.subjects[*row]));
                let mut lines: Vec<_> = names.take(MAX_NAMED).collect();
                if finding.rows.len() > MAX_NAMED {
                    lines.push(format!("and {} more", finding.rows.len() - MAX_NAMED));
                }
                diagnostic.notes.push(lines.join("\n"));
            }
            if !finding.columns.is_empty() {
                let columns = finding.columns.iter().map(|column| &self.columns[*column]);
                let lines: Vec<_> = columns
                    .map(|column| format!("on {}", column.name))
                    .collect();
                diagnostic.notes.push(lines.join("\n"));
            }
            Some((diagnostic, &self.subjects[*finding.rows.first()?]))
        })
    }

    pub(super) fn show_failures(&self) {
        if let [only] = self.subjects {
            return ui::error(format_args!("could not build {only}"));
        }
        let failed = self
            .rows()
            .filter(|(_, outcomes)| !outcomes.iter().all(is_ok));
        let names: Vec<_> = failed
            .map(|(subject, _)| ui::printable(&subject.to_string()))
            .collect();
        ui::error(format_args!(
            "{} of {} failed:\n  {}",
            names.len(),
            ui::count(self.subjects.len(), "program"),
            names.join("\n  ")
        ));
    }

    pub(super) fn json(&self) -> Value {
        let devices =
            (self.columns.iter()).map(|column| json!({"id": column.id, "name": column.name}));
        let programs = self.rows().map(|(subject, outcomes)| {
            let builds = self.columns.iter().zip(outcomes).map(|(column, outcome)| {
                json!({
                    "device": column.id,
                    "status": outcome.status,
                    "error": outcome.error,
                    "log": finding::read_log(subject, outcome).0,
                    "kernels": outcome.kernels,
                })
            });
            let matrix = (subject.matrix_line.as_ref()).map(
                |line| json!({"file": line.file, "line": line.number, "options": line.options}),
            );
            json!({
                "name": subject.name,
                "package": subject.package,
                "defines": subject.defines,
                "matrix": matrix,
                "passed": outcomes.iter().all(is_ok),
                "builds": Value::from_iter(builds),
            })
        });
        let diagnostics = self.findings.iter().map(|finding| {
            let diagnostic = &finding.diagnostic;
            let at = diagnostic.location.as_ref();
            let devices = finding
                .columns
                .iter()
                .map(|column| self.columns[*column].id.as_str());
            json!({
                "severity": match diagnostic.severity {
                    Severity::Error => "error",
                    Severity::Warning => "warning",
                },
                "message": diagnostic.message,
                "file": at.map(|at| &at.file),
                "line": at.map(|at| at.line),
                "column": at.map(|at| at.column),
                "notes": diagnostic.notes,
                "help": diagnostic.help,
                "programs": finding.rows,
                "devices": Value::from_iter(devices),
            })
        });
        json!({
            "passed": self.passed(),
            "error": null,
            "devices": Value::from_iter(devices),
            "programs": Value::from_iter(programs),
            "diagnostics": Value::from_iter(diagnostics),
        })
    }
}

/// The JSON of a check that ended before anything was built. It has the keys of [`Report::json`].
pub(super) fn json_of_failure(error: &anyhow::Error) -> Value {
    let errors = error.downcast_ref::<CargoFailed>();
    let diagnostics = errors.iter().flat_map(|cargo| &cargo.errors).map(|error| {
        let at = error.spans.iter().find(|span| span.is_primary);
        let notes = error.children.iter().map(|child| child.message.as_str());
        json!({
            "severity": "error",
            "message": error.message,
            "file": at.map(|at| &at.file_name),
            "line": at.map(|at| at.line_start),
            "column": at.map(|at| at.column_start),
            "notes": Value::from_iter(notes),
            "help": null,
            "programs": [],
            "devices": [],
        })
    });
    json!({
        "passed": false,
        "error": format!("{error:#}"),
        "devices": [],
        "programs": [],
        "diagnostics": Value::from_iter(diagnostics),
    })
}

fn is_ok(outcome: &Outcome) -> bool {
    matches!(outcome.status, Status::Ok | Status::Skipped)
}
