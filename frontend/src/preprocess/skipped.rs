//! What stands between two declarations in the builds that take another branch there.

use std::sync::Arc;

use clbake_lean::Collect;

use super::Output;
use crate::{
    lexer::Cursor,
    source::File,
    symbol::{Sym, Symbols, sym},
};

/// Text between two directives that we skipped, and that other builds may compile.
pub(super) struct Skipped {
    pub tokens_before: usize,
    /// The file with the start and the end of the text; `None` for a header that is included there.
    pub text: Option<(Arc<File>, usize, usize)>,
}

impl Output {
    /// For each place where other builds have more text: how many tokens come before it, and the
    /// names that the text holds outside brackets. `None` if it may be anything but whole
    /// declarations.
    pub fn skipped_declarations(&self, symbols: &mut Symbols) -> Vec<(usize, Option<Vec<Sym>>)> {
        let places = self
            .skipped
            .chunk_by(|a, b| a.tokens_before == b.tokens_before);
        places.map_vec(|texts| (texts[0].tokens_before, outer_names(texts, symbols)))
    }
}

fn outer_names(texts: &[Skipped], symbols: &mut Symbols) -> Option<Vec<Sym>> {
    let (mut names, mut depth) = (Vec::new(), 0_usize);
    for skipped in texts {
        let (file, start, end) = skipped.text.as_ref()?;
        let (mut cursor, mut last) = (Cursor::new(*start, *end), sym::SEMICOLON);
        loop {
            let token = cursor.next(file.text.code(), symbols);
            match token.sym {
                _ if token.is_end() => break,
                sym::L_PAREN | sym::L_BRACE => depth += 1,
                sym::R_PAREN | sym::R_BRACE => depth = depth.checked_sub(1)?,
                name if depth == 0 && token.is_identifier() => names.push(name),
                _ => {}
            }
            last = token.sym;
        }
        if depth == 0 && !matches!(last, sym::SEMICOLON | sym::R_BRACE) {
            return None;
        }
    }
    (depth == 0).then_some(names)
}
