//! Turns positions into what a reader knows: file, line, column and snippet.

use std::sync::Arc;

use clbake_lean::Collect;

use super::Inclusion;
use crate::{Location, lexer, token::Pos};

/// How many bytes of a long line are shown on either side of the problem.
const CONTEXT: usize = 100;
/// How many links of a long include chain are shown.
const LINKS: usize = 8;

impl Inclusion {
    /// The line of a written offset after `#line`, and the file's name if `#line` gave it one.
    pub fn presumed(&self, offset: usize, written_offset: usize) -> (Option<&Arc<str>>, u32) {
        let text = &self.file.text;
        let line = text.line_at(written_offset);
        match self
            .renumberings
            .partition_point(|change| change.offset <= offset)
        {
            0 => (None, line),
            count => {
                let change = &self.renumberings[count - 1];
                let first = text.line_at(text.written_start(change.offset));
                (change.name.as_ref(), change.line + (line - first))
            }
        }
    }
}

/// All inclusions of a program, in the order of their positions.
#[derive(Default)]
pub struct Positions {
    pub inclusions: Vec<Inclusion>,
}

impl Positions {
    /// The inclusion that holds `pos`, and the offset in its file.
    pub fn split(&self, pos: Pos) -> (&Inclusion, usize) {
        let index = self
            .inclusions
            .partition_point(|inclusion| inclusion.base <= pos);
        let inclusion = &self.inclusions[index - 1];
        let offset = (pos - inclusion.base) as usize;
        (inclusion, offset.min(inclusion.file.text.code().len()))
    }

    pub fn file_and_line(&self, pos: Pos) -> (&str, u32) {
        let (inclusion, offset) = self.split(pos);
        let (name, line) = inclusion.presumed(offset, inclusion.file.text.written_offset(offset));
        (name.map_or(&inclusion.file.path, |name| name), line)
    }

    /// The source text of the token at `pos`.
    pub fn token_at(&self, pos: Pos) -> &str {
        let (inclusion, offset) = self.split(pos);
        let code = inclusion.file.text.code();
        match code.as_bytes().get(offset) {
            None | Some(b' ' | b'\t' | b'\n') => "",
            Some(_) => {
                let end = lexer::scan(code.as_bytes(), offset, code.len()).1;
                code.get(offset..end).unwrap_or_default()
            }
        }
    }

    /// The place from the token at `pos` to the one at `last`, as far as that is on one line.
    pub fn location(&self, pos: Pos, last: Pos) -> Location {
        let (inclusion, offset) = self.split(pos);
        let text = &inclusion.file.text;
        let written = text.written_offset(offset).min(text.written().len() - 1);
        let (whole, line_start) = text.line(text.line_at(written));
        let floor = |at: usize| {
            let at = at.min(whole.len());
            (0..=at)
                .rfind(|&at| whole.is_char_boundary(at))
                .unwrap_or(0)
        };
        let start = floor(written - line_start);
        let is_in_order = pos <= last && self.split(last).0.base == inclusion.base;
        let last = if is_in_order { last } else { pos };
        let length = (last - pos) as usize + self.token_at(last).len();
        let end = floor(start + length.min(CONTEXT));
        let (from, to) = (floor(start.saturating_sub(CONTEXT)), floor(end + CONTEXT));
        let (file, line) = self.file_and_line(pos);
        Location {
            file: file.to_owned(),
            line,
            column: whole[..start].chars().count() as u32 + 1,
            snippet: whole[from..to].to_owned(),
            highlight: start - from..end - from,
        }
    }

    /// The `#include`s that lead to `pos`, innermost first.
    fn ancestors(&self, pos: Pos) -> impl Iterator<Item = Pos> {
        std::iter::successors(Some(pos), |&pos| self.split(pos).0.parent).skip(1)
    }

    pub fn include_chain(&self, pos: Pos) -> Vec<String> {
        let link = |pos| {
            let (file, line) = self.file_and_line(pos);
            format!("included from {file}:{line}")
        };
        let mut notes = self.ancestors(pos).map_vec(link);
        if notes.len() > LINKS {
            let hidden = LINKS - 2..notes.len() - 1;
            let note = format!("included through {} more files", hidden.len());
            notes[hidden.start] = note;
            notes.drain(hidden.start + 1..hidden.end);
        }
        notes
    }

    /// A key that sorts positions in the order in which the preprocessor passed them.
    pub fn order(&self, pos: Pos) -> Vec<Pos> {
        let mut key = self.ancestors(pos).collect_vec();
        key.reverse();
        key.push(pos);
        key
    }
}
