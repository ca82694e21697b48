//! Writes the flat text, with a `#line` and an entry in the line map wherever the numbering jumps.

use std::sync::Arc;

use crate::{
    Flat,
    flat::{self, CHECKS_FILE, Span},
    symbol::Symbols,
};

/// A line of one of the user's files.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Origin {
    pub name: Arc<str>,
    pub line: u32,
}

#[derive(Default)]
pub(super) struct Writer {
    flat: Flat,
    lines: u32,
    /// The indices of the names in the line map.
    names: Symbols,
    /// What every driver that follows `#line` takes the next line to be.
    place: Option<Origin>,
    pub renumberings: usize,
}

impl Writer {
    pub fn len(&self) -> usize {
        self.flat.text.len()
    }

    /// Writes `lines` whole lines that start at `origin`.
    pub fn write(&mut self, mut origin: Origin, text: &str, lines: u32) {
        if self.place.as_ref() != Some(&origin) {
            // Clang refuses line zero and lines beyond this.
            self.renumber(
                origin.line.clamp(1, i32::MAX as u32),
                &flat::driver_name(&origin.name),
            );
            self.add_span(&origin, None);
        }
        self.flat.text.push_str(text);
        self.lines += lines;
        origin.line = origin.line.saturating_add(lines);
        self.place = Some(origin);
    }

    /// Writes a line of our own, which cannot fail.
    pub fn generate(&mut self, line: &str) {
        self.flat.text.push_str(line);
        self.flat.text.push('\n');
        self.lines += 1;
        self.lose_place();
    }

    pub fn lose_place(&mut self) {
        self.place = None;
    }

    pub fn start_checks(&mut self) {
        self.renumber(1, CHECKS_FILE);
        self.flat.lines.checks = Some(self.lines + 1);
    }

    pub fn check(&mut self, line: &str, failure: Option<(Origin, String)>) {
        if let Some((origin, message)) = failure {
            self.add_span(&origin, Some(message));
        }
        self.generate(line);
    }

    pub fn finish(self) -> Flat {
        self.flat
    }

    fn renumber(&mut self, line: u32, name: &str) {
        self.generate(&format!("#line {line} {}", string_literal(name)));
        self.renumberings += 1;
    }

    fn add_span(&mut self, origin: &Origin, failed_check: Option<String>) {
        let map = &mut self.flat.lines;
        let file = self.names.intern(&origin.name).0;
        if file as usize == map.files.len() {
            map.files.push(origin.name.to_string());
        }
        map.spans.push(Span {
            start: self.lines + 1,
            file,
            line: origin.line,
            failed_check,
        });
    }
}

pub(super) fn string_literal(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('?', "\\?");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}
