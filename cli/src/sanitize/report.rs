//! Reads Oclgrind's reports, and folds those about one place into one.
//!
//! A report is a title, then lines that start with a tab:
//!
//! ```text
//! Invalid write of size 4 at global memory address 0x1000000000010
//!     Kernel: fill
//!     Entity: Global(4,0,0) Local(0,0,0) Group(4,0,0)
//!       store i32 1, i32 addrspace(1)* %arrayidx, align 4, !dbg !23
//!     At line 2 (column 27) of kernels/fill.cl:
//! ```
#![cfg_attr(not(unix), allow(dead_code))]

use std::collections::BTreeMap;

use clbake_frontend::{Diagnostic, Severity};

use super::sources::Sources;
use crate::ui;

/// The first report of a problem, and how many there were.
pub(super) struct Finding {
    report: Report,
    count: usize,
}

#[derive(Default)]
struct Report {
    title: String,
    has_body: bool,
    kernel: String,
    /// A data race has two.
    places: Vec<Place>,
    work_items: Vec<String>,
    remark: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: String,
    line: u32,
    column: u32,
}

/// The problems in a log, by file and line.
pub(super) fn findings(lines: impl Iterator<Item = String>) -> Vec<Finding> {
    let mut findings = BTreeMap::new();
    let mut finish = |mut report: Report| {
        if let Some((title, _address)) = report.title.split_once(" address 0x") {
            report.title = title.replace(" at ", " in ");
        }
        // Which of two racing accesses comes first is chance.
        let mut places = report.places.clone();
        places.sort();
        let key = (places, report.kernel.clone(), report.title.clone());
        (findings.entry(key).or_insert(Finding { report, count: 0 })).count += 1;
    };
    let mut current: Option<Report> = None;
    for line in lines.filter(|line| !line.trim().is_empty()) {
        match (&mut current, line.strip_prefix('\t')) {
            (Some(report), Some(line)) => report.read(line),
            (Some(report), None) if !report.has_body => report.title += &format!(": {line}"),
            _ => {
                let report = Report {
                    title: line,
                    ..Report::default()
                };
                current.replace(report).map(&mut finish);
            }
        }
    }
    current.map(finish);
    findings.into_values().collect()
}

impl Report {
    fn read(&mut self, line: &str) {
        self.has_body = true;
        // Instructions and source lines are indented further.
        if line.starts_with(' ') {
            return;
        }
        if let Some(kernel) = line.strip_prefix("Kernel:") {
            kernel.trim().clone_into(&mut self.kernel);
        } else if let Some(place) = Place::parse(line) {
            self.places.push(place);
        } else if let Some((_, ids)) = line.split_once(" Global(") {
            let global = ids.split(')').next().unwrap_or(ids);
            self.work_items
                .push(format!("({})", global.replace(',', ", ")));
        } else if let Some(rest) = line.strip_prefix("Only ") {
            self.remark = Some(format!("only {rest}"));
        }
    }
}

impl Place {
    fn parse(line: &str) -> Option<Self> {
        let (line, rest) = line.strip_prefix("At line ")?.split_once(" (column ")?;
        let (column, file) = rest.split_once(") of ")?;
        Some(Self {
            file: file.strip_suffix(':')?.to_owned(),
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        })
    }
}

impl Finding {
    pub(super) fn diagnostic(&self, sources: &Sources) -> Diagnostic {
        let report = &self.report;
        let mut places = report.places.iter().map(|place| {
            let (file, text) = sources.find(&place.file, &report.kernel);
            ui::locate(&file, place.line, place.column, text.as_deref())
        });
        let location = places.next();
        let others = places.filter(|place| Some(place) != location.as_ref());
        let others = others.map(|at| {
            let place = format!("{}:{}:{}", at.file, at.line, at.column);
            let note = format!("the other is at {place}\n{}", at.snippet.trim());
            note.trim_end().to_owned()
        });

        let mut who = format!("in kernel `{}`", report.kernel);
        match report.work_items.as_slice() {
            [] => {}
            [one] => who += &format!(", by work-item {one}"),
            several => who += &format!(", by work-items {}", several.join(" and ")),
        }
        if self.count > 1 {
            who += &format!("; reported {} times in all", self.count);
        }
        let who = (!report.kernel.is_empty()).then_some(who);

        let mut message = report.title.clone();
        if !message.starts_with("OCLGRIND")
            && let Some(initial) = message.get_mut(..1)
        {
            initial.make_ascii_lowercase();
        }
        Diagnostic {
            severity: Severity::Error,
            message,
            notes: others.chain(report.remark.clone()).chain(who).collect(),
            location,
            help: None,
            related: Vec::new(),
            runtime_define: None,
        }
    }
}
