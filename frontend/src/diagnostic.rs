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
    /// Context, such as the include chain.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// For an error that says that the interface may change with a run-time define: its name. The
    /// reading is whole, so a caller that knows the define's values may compare them instead.
    pub runtime_define: Option<String>,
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
        let mut gutter = String::from(" ");
        match &self.location {
            None => f.write_str(&printable(&self.message))?,
            Some(Location {
                file,
                line,
                column,
                snippet,
                highlight,
            }) => {
                gutter = " ".repeat(line.to_string().len());
                let width = |range| {
                    snippet
                        .get(range)
                        .map_or(0, |part| printable(part).chars().count())
                };
                let (indent, carets) = (
                    " ".repeat(width(0..highlight.start)),
                    "^".repeat(width(highlight.clone()).max(1)),
                );
                writeln!(f, "{file}:{line}:{column}: {}", printable(&self.message))?;
                writeln!(f, "{gutter} |")?;
                writeln!(f, "{line} | {}", printable(snippet.trim_end()))?;
                write!(f, "{gutter} | {indent}{carets}")?;
            }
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

/// Source text with its tabs as spaces, and nothing that would steer a terminal.
fn printable(text: &str) -> String {
    text.replace('\t', "    ")
        .replace(char::is_control, "\u{fffd}")
}
