//! A file with one set of compiler options on each line.

use anyhow::{Context, Result, ensure};

use crate::source;

/// The options on one line of the file.
#[derive(Clone)]
pub(super) struct OptionSet {
    pub file: String,
    pub number: u32,
    pub options: String,
}

pub(super) fn read(path: &str) -> Result<Vec<OptionSet>> {
    let text = source::text(path).context("cannot read the matrix")?;
    let lines = text.lines().zip(1..).map(|(line, number)| OptionSet {
        file: path.to_owned(),
        number,
        options: without_comment(line).trim().to_owned(),
    });
    let lines: Vec<_> = lines.filter(|line| !line.options.is_empty()).collect();
    ensure!(
        !lines.is_empty(),
        "the matrix `{path}` holds no options; write one set on each line, such as `-D TILE=16`"
    );
    Ok(lines)
}

/// A comment starts with a word that starts with `#` or `//`, outside quotes.
fn without_comment(line: &str) -> &str {
    let mut quote = None;
    let mut previous = ' ';
    for (at, character) in line.char_indices() {
        match (quote, character) {
            _ if previous == '\\' => {}
            (None, '"' | '\'') => quote = Some(character),
            (Some(opening), _) if character == opening => quote = None,
            (None, _)
                if previous.is_whitespace()
                    && (character == '#' || line[at..].starts_with("//")) =>
            {
                return &line[..at];
            }
            _ => {}
        }
        previous = character;
    }
    line
}
