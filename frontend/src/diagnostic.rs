//! Problems in the source, as data.

use std::fmt;

/// Whether a diagnostic stops the program from being used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// The program cannot be used.
    Error,
    /// The program can be used.
    Warning,
}

/// A problem in the source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// Where it is; `None` if it is in no file, as when the first file is missing.
    pub location: Option<Location>,
    /// Other places that explain it, such as a declaration.
    pub related: Vec<Related>,
    /// Context, such as the include chain.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// For an error that says that the interface may change with a run-time define: its name. The
    /// reading is whole, so a caller that knows the define's values may compare them instead.
    pub runtime_define: Option<String>,
}

impl Diagnostic {
    /// A diagnostic that is only a message.
    pub fn new(severity: Severity, message: String) -> Self {
        Self {
            severity,
            message,
            location: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            runtime_define: None,
        }
    }
}

/// A place that explains a [`Diagnostic`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Related {
    /// What it has to do with the problem.
    pub message: String,
    /// Where it is.
    pub location: Location,
}

/// A stretch of one source line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The file's path.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The line's text, or the part around the problem if the line is very long.
    pub snippet: String,
    /// The bytes of `snippet` to underline.
    pub highlight: std::ops::Range<usize>,
}

/// Writes `file:line:column: message`, the snippet, the notes and the help, without the severity.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut last_line = self.location.as_ref().map_or(0, |location| location.line);
        for related in &self.related {
            last_line = last_line.max(related.location.line);
        }
        let gutter = " ".repeat(last_line.to_string().len());
        match &self.location {
            None => f.write_str(&printable(&self.message))?,
            Some(location) => location.draw(f, &self.message, &gutter, "^")?,
        }
        for Related { message, location } in &self.related {
            write!(f, "\n{gutter} = note: ")?;
            location.draw(f, message, &gutter, "-")?;
        }
        for note in &self.notes {
            write!(f, "\n{gutter} = note: {}", printable(note))?;
        }
        if let Some(help) = &self.help {
            write!(f, "\n{gutter} = help: {}", printable(help))?;
        }
        Ok(())
    }
}

impl Location {
    /// Writes this place and `message`, and below them the snippet, underlined with `mark`.
    fn draw(
        &self,
        f: &mut fmt::Formatter<'_>,
        message: &str,
        gutter: &str,
        mark: &str,
    ) -> fmt::Result {
        let Self {
            file,
            line,
            column,
            snippet,
            highlight,
        } = self;
        let width = |range| {
            snippet
                .get(range)
                .map_or(0, |part| printable(part).chars().count())
        };
        let (indent, marks) = (
            " ".repeat(width(0..highlight.start)),
            mark.repeat(width(highlight.clone()).max(1)),
        );
        writeln!(f, "{file}:{line}:{column}: {}", printable(message))?;
        writeln!(f, "{gutter} |")?;
        writeln!(
            f,
            "{line:>0$} | {1}",
            gutter.len(),
            printable(snippet.trim_end())
        )?;
        write!(f, "{gutter} | {indent}{marks}")
    }
}

/// Source text with its tabs as spaces, and nothing that would steer a terminal.
fn printable(text: &str) -> String {
    text.replace('\t', "    ")
        .replace(char::is_control, "\u{fffd}")
}
