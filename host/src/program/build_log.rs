//! Build logs: kept whole, parsed, and mapped to the user's files.
//!
//! Drivers write a diagnostic's first line in one of these ways:
//!
//! ```text
//! FILE:3:7: error: text                          clang, in most drivers
//! error: FILE:3:7: text                          PoCL
//! error: FILE:3:7 <Spelling=FILE:1:9>: text      PoCL, inside a macro
//! "FILE", line 3: error: text                    AMD's older compiler
//! error: text                                    linkers
//! ```

use std::fmt::{self, Write};

use clbake_frontend::LineMap;

use crate::device::Device;

const CONSEQUENCE: &str = "this declaration cannot be checked until the error above is mended";

/// What a driver said while it built a program for one device.
///
/// It displays as the device, the options and the whole log, with every position in it changed to
/// the user's own file and line.
#[derive(Clone)]
pub struct BuildLog {
    device: Device,
    options: String,
    raw: String,
    text: String,
    diagnostics: Vec<Diagnostic>,
}

/// One error, warning or note in a [`BuildLog`]. It displays as `file:line:column: error: text`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// Where it is, if the driver says.
    pub location: Option<Location>,
    /// What is wrong, in one line.
    pub message: String,
}

/// How serious a [`Diagnostic`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It fails the build.
    Error,
    /// It does not fail the build.
    Warning,
    /// It adds to the one before it.
    Note,
}

/// A position in one of the user's files, or in a header of the driver's own.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's path, as the program named it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, if the driver gives one.
    pub column: Option<u32>,
}

impl BuildLog {
    /// The device that the program was built for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The options that the driver got.
    pub fn options(&self) -> &str {
        &self.options
    }

    /// The log exactly as the driver wrote it. It may be empty, even after a failure.
    pub fn raw(&self) -> &str {
        &self.raw
    }

    /// The log, with its positions changed to the user's files and lines. Of the errors in clbake's
    /// own checks that only follow from a mistake in the source, it shows the first.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The errors, warnings and notes in the log.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(super) fn new(device: &Device, options: &str, raw: String, map: Option<&LineMap>) -> Self {
        let (text, diagnostics) = read_log(&raw, map);
        Self {
            device: device.clone(),
            options: options.to_owned(),
            raw,
            text,
            diagnostics,
        }
    }
}

/// A log with its positions mapped to the user's files, and its diagnostics.
///
/// The flat source ends with checks that the driver sees the same interface as the macro did. A
/// mistake in the source also fails the check of every declaration that depends on it. Only the
/// first such failure is kept, and the others are counted.
pub fn read_log(raw: &str, map: Option<&LineMap>) -> (String, Vec<Diagnostic>) {
    let (mut text, mut diagnostics) = (String::new(), Vec::<Diagnostic>::new());
    let (mut has_mistake, mut consequences, mut is_left_out) = (false, 0, false);
    let mut lines = raw.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((diagnostic, spelling)) = parse(line) else {
            let is_excerpt = is_left_out && lines.next_if(|next| is_caret_line(next)).is_some();
            if !is_excerpt {
                let _ = writeln!(text, "{line}");
            }
            continue;
        };
        let (mut diagnostic, failed_check) = diagnostic.mapped(map);
        // A note goes with the diagnostic before it.
        is_left_out &= diagnostic.severity == Severity::Note;
        match failed_check {
            _ if diagnostic.severity != Severity::Error => {}
            None => has_mistake |= diagnostic.location.is_some(),
            Some(meaning) => {
                consequences += usize::from(has_mistake);
                is_left_out = consequences > 1;
                let meaning = if has_mistake { CONSEQUENCE } else { &meaning };
                diagnostic.message = format!("{meaning} (the driver says: {})", diagnostic.message);
            }
        }
        if is_left_out {
            continue;
        }
        let _ = write!(text, "{diagnostic}");
        if let Some(spelling) = spelling {
            let _ = write!(text, " (spelled at {})", spelling.mapped(map).0);
        }
        text.push('\n');
        // PoCL reports a `#warning` twice.
        if diagnostic.severity == Severity::Note || !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }
    if consequences > 1 {
        let more = consequences - 1;
        let _ = writeln!(
            text,
            "not shown: {more} more like it, which follow from the same error"
        );
    }
    (text, diagnostics)
}

/// Whether this is the line that points into the source line above it.
fn is_caret_line(line: &str) -> bool {
    line.contains('^') && line.chars().all(|character| " \t|^~".contains(character))
}

/// Reads the first line of a diagnostic, and where its macro was spelled.
fn parse(line: &str) -> Option<(Diagnostic, Option<Location>)> {
    let (severity, location, spelling, message) = if let Some((severity, rest)) = severity(line) {
        match position(rest) {
            Some((location, rest)) => {
                let spelled = rest.strip_prefix(" <Spelling=").and_then(|rest| {
                    let (spelling, rest) = position(rest)?;
                    Some((Some(spelling), rest.strip_prefix('>')?))
                });
                let (spelling, rest) = spelled.unwrap_or((None, rest));
                (
                    severity,
                    Some(location),
                    spelling,
                    rest.trim_start_matches(':'),
                )
            }
            None => (severity, None, None, rest),
        }
    } else {
        let (location, rest) = position(line).or_else(|| quoted_position(line))?;
        let (severity, rest) = severity(rest.strip_prefix(':')?.trim_start())?;
        (severity, Some(location), None, rest)
    };
    let message = message.trim().to_owned();
    Some((
        Diagnostic {
            severity,
            location,
            message,
        },
        spelling,
    ))
}

/// Splits `error: ` or the like off the start.
fn severity(text: &str) -> Option<(Severity, &str)> {
    let (word, rest) = text.split_once(':')?;
    let severity = match word.to_ascii_lowercase().as_str() {
        "error" | "fatal error" | "catastrophic error" => Severity::Error,
        "warning" => Severity::Warning,
        "note" | "remark" => Severity::Note,
        _ => return None,
    };
    Some((severity, rest.trim_start()))
}

/// Splits `FILE:3:7` off the start. The file's name may hold colons, and Intel's is a number.
fn position(text: &str) -> Option<(Location, &str)> {
    text.match_indices(':').find_map(|(at, _)| {
        let (line, rest) = number(&text[at + 1..])?;
        let (column, rest) = number(rest.strip_prefix(':')?)?;
        let ends = rest.starts_with(": ") || rest.starts_with(" <") || rest.starts_with('>');
        let (file, column) = (text[..at].to_owned(), Some(column));
        ends.then_some((Location { file, line, column }, rest))
    })
}

/// Splits `"FILE", line 3` off the start.
fn quoted_position(text: &str) -> Option<(Location, &str)> {
    let (file, rest) = text.strip_prefix('"')?.split_once("\", line ")?;
    let (line, rest) = number(rest)?;
    let (file, column) = (file.to_owned(), None);
    Some((Location { file, line, column }, rest))
}

fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

impl Diagnostic {
    /// As [`Location::mapped`].
    fn mapped(mut self, map: Option<&LineMap>) -> (Self, Option<String>) {
        let (location, failed_check) = self.location.map(|at| at.mapped(map)).unzip();
        self.location = location;
        (self, failed_check.flatten())
    }
}

impl Location {
    /// The user's position, and what it means if the line is one that checks the interface.
    fn mapped(self, map: Option<&LineMap>) -> (Self, Option<String>) {
        let Some(place) = map.and_then(|map| map.resolve(&self.file, self.line)) else {
            return (self, None);
        };
        let location = Self {
            file: place.file.to_owned(),
            line: place.line,
            // The column of a check is one in our own text.
            column: self.column.filter(|_| place.failed_check.is_none()),
        };
        (location, place.failed_check.map(str::to_owned))
    }
}

impl fmt::Display for BuildLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = &self.device;
        writeln!(f, "device: {device}, driver {}", device.driver_version())?;
        writeln!(f, "options: {}", self.options)?;
        match self.text.trim_end().trim_start_matches('\n') {
            "" => f.write_str("the driver's log is empty"),
            text => f.write_str(text),
        }
    }
}

impl fmt::Debug for BuildLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "{}: {}", self.severity, self.message)
    }
}

/// Writes `error`, `warning` or `note`.
impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// Writes `file:line:column`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}
