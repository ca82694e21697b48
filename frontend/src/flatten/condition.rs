//! Answers `__has_include` in the flat source, where a driver would look in the wrong places.

use super::{Instance, Walk};
use crate::{
    lexer::{Cursor, skip_space},
    preprocess::Visit,
    source::{Directive, Failure, Header, Verb},
    symbol::sym,
    token::Token,
};

/// Stands for a `__has_include` that only a driver's macros could answer. It is not defined, so a
/// driver that evaluates it reports an error with this name.
const UNANSWERED: &str = "__has_include_needs_a_plain_file_name_here";

impl Walk<'_, '_> {
    /// `directive` on one line with its answers, if it asks for any.
    pub(super) fn resolved(&mut self, copy: Instance<'_>, directive: Directive) -> Option<String> {
        let word = match directive.verb {
            Verb::If => "if",
            Verb::Elif => "elif",
            Verb::Define => "define",
            _ => return None,
        };
        if let Some(Visit::Condition(truth)) =
            self.preprocessor.visits.get(copy.inclusion, directive)
        {
            return Some(format!("#{word} {}", u8::from(*truth)));
        }
        let (code, mut cursor) = (copy.file.text.code(), directive.cursor());
        if !copy.file.outline.asks_for_headers {
            return None;
        }
        let (mut text, mut changed) = (format!("#{word} "), false);
        let mut is_defined_here = directive.verb == Verb::Define;
        loop {
            let token = cursor.next(code, &mut self.preprocessor.unit.symbols);
            if token.is_end() {
                return changed.then_some(text);
            }
            if token.has(Token::SPACED) {
                text.push(' ');
            }
            let is_operator =
                matches!(token.sym, sym::HAS_INCLUDE | sym::HAS_INCLUDE_NEXT) && !is_defined_here;
            let operand = after(code, cursor, '(').filter(|_| is_operator);
            is_defined_here = false;
            let Some(operand) = operand else {
                text.push_str(self.preprocessor.unit.symbols.text(token.sym));
                continue;
            };
            changed = true;
            let header = Header::parse(
                &code[operand.at..operand.end],
                token.is(sym::HAS_INCLUDE_NEXT),
            );
            let closed = header.and_then(|(header, length)| {
                Some((
                    header,
                    after(
                        code,
                        Cursor {
                            at: operand.at + length,
                            ..operand
                        },
                        ')',
                    )?,
                ))
            });
            match closed {
                Some((header, rest)) => {
                    text.push_str(
                        if matches!(self.find(&header, copy), Err(Failure::Missing)) {
                            "0 "
                        } else {
                            "1 "
                        },
                    );
                    cursor = rest;
                }
                None => text.push_str(UNANSWERED),
            }
        }
    }
}

/// The cursor at the token after `bracket`, if that comes next.
fn after(code: &str, cursor: Cursor, bracket: char) -> Option<Cursor> {
    let skip = |at| skip_space(code.as_bytes(), at, cursor.end);
    let at = skip(cursor.at);
    code[at..cursor.end].starts_with(bracket).then(|| Cursor {
        at: skip(at + 1),
        ..cursor
    })
}
