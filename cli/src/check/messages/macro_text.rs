//! Reads a diagnostic back from the text that the macro gave the compiler.
//!
//! That text is the only thing that a macro can leave in Cargo's messages, and the only thing that
//! Cargo repeats for a crate that it need not compile again.

use std::path::Path;

use clbake_frontend::{Diagnostic, Location, Related, Severity};

use crate::source;

/// The diagnostic that `text` displays, with paths that start at `folder`. `None` if it is other
/// text, or is about no file that can be read.
pub(super) fn read(text: &str, severity: Severity, folder: &Path) -> Option<Diagnostic> {
    // A warning is the note of a deprecated constant.
    let warning = text.strip_prefix("use of deprecated constant `");
    let warning = warning.and_then(|text| text.split_once("WARNING`: "));
    let lines: Vec<_> = warning.map_or(text, |(_, note)| note).lines().collect();

    let (first, mut rest) = lines.split_first()?;
    let Related { message, location } = place(first, &mut rest, folder)?;
    let mut diagnostic = Diagnostic {
        location: Some(location),
        ..Diagnostic::new(severity, message)
    };
    while let [line, after @ ..] = rest {
        rest = after;
        let line = line.trim_start().trim_start_matches("= ");
        if let Some(help) = line.strip_prefix("help: ") {
            diagnostic.help = Some(help.to_owned());
        } else if let Some(note) = line.strip_prefix("note: ") {
            match place(note, &mut rest, folder) {
                Some(related) => diagnostic.related.push(related),
                None => diagnostic.notes.push(note.to_owned()),
            }
        }
    }
    Some(diagnostic)
}

/// Reads `file:line:column: message`, and takes the three lines of its snippet from `rest`.
fn place(head: &str, rest: &mut &[&str], folder: &Path) -> Option<Related> {
    let [bar, _, marks, after @ ..] = *rest else {
        return None;
    };
    let marks = marks.trim_start().strip_prefix('|')?.trim();
    if bar.trim() != "|" {
        return None;
    }
    let (file, line, column, message) = head.match_indices(": ").find_map(|(end, _)| {
        let mut parts = head[..end].rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some((parts.next()?, line, column, &head[end + 2..]))
    })?;
    let location = underlined(&folder.join(file), line, column, marks.len())?;
    *rest = after;
    Some(Related {
        message: message.to_owned(),
        location,
    })
}

/// The place that `marks` marks underline from `column` on. A tab has four of them.
fn underlined(path: &Path, line: u32, column: u32, mut marks: usize) -> Option<Location> {
    let file = path.display().to_string();
    let text = source::text(&file).ok()?;
    let snippet = text.lines().nth((line as usize).checked_sub(1)?)?;
    let mut characters = snippet.chars();
    let before = characters.by_ref().take((column as usize).checked_sub(1)?);
    let start: usize = before.map(char::len_utf8).sum();
    let mut end = start;
    while let Some(character) = characters.next().filter(|_| marks > 0) {
        end += character.len_utf8();
        marks = marks.saturating_sub(if character == '\t' { 4 } else { 1 });
    }
    Some(Location {
        file,
        line,
        column,
        snippet: snippet.to_owned(),
        highlight: start..end,
    })
}
