//! The one text that a driver gets, and the way back to the user's files.

use std::{borrow::Cow, fmt::Write};

use clbake_lean::Collect;

use crate::{
    DefineValue,
    request::{is_identifier, text_lines},
};

/// What the lines with the request's defines are called.
pub(crate) const DEFINES_FILE: &str = "<defines>";
/// What the lines with the run-time defines are called.
pub(crate) const RUNTIME_DEFINES_FILE: &str = "<run-time defines>";
/// What `#line` calls the lines that check the interface.
pub(crate) const CHECKS_FILE: &str = "<checks>";
/// How the names start of the macros that stand in for `#pragma once`.
pub(crate) const ONCE_MARKER: &str = "__clbake_once_";
/// What Oclgrind calls the flat source in a log that ignores `#line`.
const FLAT_FILE: &str = "input.cl";
/// What the lines with the guarded copies of kernels are called, and the lines around them.
const GUARDS_FILE: &str = "<guards>";
const GUARDS_START: &str = "// clbake: guarded copies";
const GUARDS_END: &str = "// clbake: end of the guarded copies";
const FORMAT: &str = "lines 1";

/// A program as one text, with includes inlined and defines written in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flat {
    /// OpenCL C for the driver. It holds no absolute path.
    pub text: String,
    /// Where each line of `text` came from.
    pub lines: LineMap,
}

impl Flat {
    /// The same program with values for its run-time defines.
    #[must_use]
    pub fn define(&self, values: &[(&str, impl Clone + Into<DefineValue>)]) -> Flat {
        let mut head = Head::default();
        for (index, (name, value)) in (1..).zip(values) {
            head.continue_in(RUNTIME_DEFINES_FILE, index);
            match value.clone().into() {
                _ if !is_identifier(name) => {
                    head.line("#error the name of a run-time define must be an identifier");
                }
                DefineValue::Number(number) => head.line(&format!("#define {name} {number}")),
                DefineValue::Flag(true) => head.line(&format!("#define {name} 1")),
                DefineValue::Flag(false) => head.line(&format!("#undef {name}")),
                DefineValue::Text(text) => match text_lines(name, &text) {
                    Err(why) => head.line(&format!("#error {why:?}")),
                    // Splices keep its lines and columns, for the driver's log.
                    Ok(lines) => {
                        head.line(&format!("#define {name} \\"));
                        head.continue_in(&format!("<{name}>"), 1);
                        lines
                            .iter()
                            .for_each(|line| head.line(&format!("{line} \\")));
                        head.line("");
                    }
                },
            }
        }
        head.before(self)
    }

    /// Adds the guarded copies of its kernels. They come first, where no macro of the source can
    /// change them.
    pub fn add_guards(&mut self, text: &str) {
        let mut head = Head::default();
        head.line(GUARDS_START);
        head.continue_in(GUARDS_FILE, 1);
        text.lines().for_each(|line| head.line(line));
        head.line(GUARDS_END);
        *self = head.before(self);
    }

    /// Lets run-time defines choose what the parameter `index` of `kernel` points to, in the check
    /// that the driver makes. It was read as `pointee`. Each case is a condition for `#if`, and the
    /// type that it then is.
    pub fn vary_pointee(
        &mut self,
        kernel: &str,
        index: usize,
        pointee: &str,
        cases: &[(String, String)],
    ) {
        let start = format!("\n__kernel void {kernel}(");
        let checks = self.text.rfind(&format!("\n#line 1 \"{CHECKS_FILE}\"\n"));
        let find = |checks: usize| {
            let list = checks + self.text[checks..].find(&start)? + start.len();
            let mut params = self.text[list..].split_inclusive(',');
            let at = list + params.by_ref().take(index).map(str::len).sum::<usize>();
            Some(at + params.next()?.find(pointee)?)
        };
        let Some(at) = checks.and_then(find) else {
            return;
        };
        let name = format!("__clbake_pointee_{kernel}_{index}");
        let (before, after) = (&self.text[..at], &self.text[at + pointee.len()..]);
        self.text = format!("{before}{name}{after}");

        // This comes first, as the source may undefine or redefine the defines.
        let mut head = Head::default();
        head.line("#if 0");
        for (condition, ty) in cases {
            head.line(&format!("#elif {condition}"));
            head.line(&format!("#define {name} {ty}"));
        }
        head.line("#else");
        head.line(&format!("#define {name} {pointee}"));
        head.line("#endif");
        *self = head.before(self);
    }

    /// The lines before the program that its [`checks`](Self::checks) rely on.
    pub(crate) fn prelude(&self) -> impl Iterator<Item = &str> {
        let is_of_a_file = |line: &&str| line.starts_with("#line ") || line.contains(ONCE_MARKER);
        let mut is_in_guards = false;
        let is_outside_guards = move |line: &&str| {
            let is_inside = is_in_guards || *line == GUARDS_START;
            is_in_guards = is_inside && *line != GUARDS_END;
            !is_inside
        };
        let lines = self.text.lines().filter(is_outside_guards);
        lines.take_while(move |line| !is_of_a_file(line))
    }

    /// Each line that checks the interface and, if it can fail, what that means.
    pub(crate) fn checks(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let LineMap { spans, checks, .. } = &self.lines;
        let lines = (1..).zip(self.text.lines());
        let lines = lines.filter(|(number, _)| checks.is_some_and(|first| *number >= first));
        lines.map(|(number, text)| {
            let span = spans.binary_search_by_key(&number, |span| span.start).ok();
            (text, span.and_then(|at| spans[at].failed_check.as_deref()))
        })
    }
}

/// Lines to put before a flat source.
#[derive(Default)]
struct Head {
    text: String,
    lines: u32,
    /// From which line on it stands for which line of which file.
    places: Vec<(u32, String, u32)>,
}

impl Head {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "{line}");
        self.lines += 1;
    }

    fn continue_in(&mut self, file: &str, line: u32) {
        self.places.push((self.lines + 1, file.to_owned(), line));
    }

    fn before(self, flat: &Flat) -> Flat {
        let mut map = flat.lines.clone();
        let starts = map.spans.iter_mut().map(|span| &mut span.start);
        for start in starts.chain(&mut map.checks) {
            *start = start.saturating_add(self.lines);
        }
        let spans = self.places.into_iter().map(|(start, name, line)| {
            let file = map
                .files
                .iter()
                .position(|known| *known == name)
                .unwrap_or_else(|| {
                    map.files.push(name);
                    map.files.len() - 1
                });
            Span {
                start,
                file: file as u32,
                line,
                failed_check: None,
            }
        });
        let mut spans = spans.collect_vec();
        spans.append(&mut map.spans);
        map.spans = spans;
        Flat {
            text: self.text + &flat.text,
            lines: map,
        }
    }
}

/// Maps the positions in a driver's log to the user's files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LineMap {
    pub(crate) files: Vec<String>,
    /// In the order of the text. Each reaches to the next.
    pub(crate) spans: Vec<Span>,
    /// The line of the text that is line 1 of [`CHECKS_FILE`].
    pub(crate) checks: Option<u32>,
}

/// Lines of the flat source that follow each other in one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Span {
    /// The first line in the flat source.
    pub start: u32,
    /// An index into [`LineMap::files`].
    pub file: u32,
    pub line: u32,
    pub failed_check: Option<String>,
}

/// What `#line` calls the file `name`: never what a driver calls the flat source.
pub(crate) fn driver_name(name: &str) -> Cow<'_, str> {
    if name == FLAT_FILE {
        format!("./{name}").into()
    } else {
        name.into()
    }
}

impl LineMap {
    /// Finds the place that a driver means by `file` and `line`, whether or not it follows `#line`.
    ///
    /// `None` for a place in the driver's own headers.
    pub fn resolve<'a>(&'a self, file: &'a str, line: u32) -> Option<Place<'a>> {
        if let Some(file) = self.files.iter().find(|name| driver_name(name) == file) {
            return Some(Place {
                file,
                line,
                failed_check: None,
            });
        }
        let line = match file {
            CHECKS_FILE => self.checks?.checked_add(line.checked_sub(1)?)?,
            "<built-in>" | "<command line>" | "<scratch space>" => return None,
            _ if file.ends_with(".h") => return None,
            _ => line,
        };
        let span = self.spans[..self.spans.partition_point(|span| span.start <= line)].last()?;
        let within = if span.failed_check.is_some() {
            0
        } else {
            line - span.start
        };
        Some(Place {
            file: &self.files[span.file as usize],
            line: span.line.saturating_add(within),
            failed_check: span.failed_check.as_deref(),
        })
    }

    /// The map as text, for embedding. Jobs store it, so [`LineMap::decode`] must keep reading it.
    pub fn encode(&self) -> String {
        let mut text = format!("{FORMAT}\n");
        for file in &self.files {
            _ = writeln!(text, "f {file}");
        }
        if let Some(checks) = self.checks {
            _ = writeln!(text, "c {checks}");
        }
        for Span {
            start,
            file,
            line,
            failed_check,
        } in &self.spans
        {
            _ = match failed_check {
                Some(message) => writeln!(text, "s {start} {file} {line} {message}"),
                None => writeln!(text, "s {start} {file} {line}"),
            };
        }
        text
    }

    /// Reads what [`LineMap::encode`] wrote; `None` for anything else.
    pub fn decode(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        lines.next().filter(|&first| first == FORMAT)?;
        let mut map = Self::default();
        for line in lines {
            match line.split_once(' ')? {
                ("f", name) => map.files.push(name.to_owned()),
                ("c", start) => map.checks = Some(start.parse().ok()?),
                ("s", fields) => {
                    let mut fields = fields.splitn(4, ' ');
                    let mut number = || fields.next()?.parse::<u32>().ok();
                    let (start, file, line) = (number()?, number()?, number()?);
                    if file as usize >= map.files.len()
                        || map.spans.last().is_some_and(|last| last.start > start)
                    {
                        return None;
                    }
                    map.spans.push(Span {
                        start,
                        file,
                        line,
                        failed_check: fields.next().map(str::to_owned),
                    });
                }
                _ => return None,
            }
        }
        Some(map)
    }
}

/// A line of one of the user's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place<'a> {
    /// The file's path.
    pub file: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// For a line that checks the interface: what it means that the driver refused it. `file` and
    /// `line` are then those of the declaration that it checks.
    pub failed_check: Option<&'a str>,
}
