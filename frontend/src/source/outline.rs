//! Where a file's directives are. Skipping a branch and flattening both work from this alone.

use crate::lexer::{Cursor, comment_end, line_end, quoted, skip_space, word_end};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Elifdef,
    Elifndef,
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    Line,
    Error,
    Once,
    Pragma,
    /// One that only the driver acts on, such as `#warning`.
    Ignored,
    Unknown,
}

impl Verb {
    pub fn opens(self) -> bool {
        matches!(self, Self::If | Self::Ifdef | Self::Ifndef)
    }

    pub fn continues(self) -> bool {
        matches!(
            self,
            Self::Elif | Self::Elifdef | Self::Elifndef | Self::Else
        )
    }
}

#[derive(Clone, Copy)]
pub struct Directive {
    pub verb: Verb,
    /// The start of its line.
    pub start: u32,
    /// Where the word after `#` starts.
    pub word: u32,
    /// Where that word ends.
    pub operands: u32,
    /// The start of the next line.
    pub end: u32,
}

impl Directive {
    pub(crate) fn cursor(self) -> Cursor {
        Cursor::new(self.operands as usize, self.end as usize)
    }

    /// The line from its first operand on.
    pub fn rest(self, code: &str) -> &str {
        let end = self.end as usize;
        &code[skip_space(code.as_bytes(), self.operands as usize, end)..end]
    }

    /// The first operand, if it is a word.
    pub fn name(self, code: &str) -> &str {
        let rest = self.rest(code);
        &rest[..word_end(rest.as_bytes(), 0, rest.len())]
    }
}

pub struct Outline {
    pub directives: Vec<Directive>,
    /// The macro of an `#ifndef` and `#define` that enclose the whole file.
    pub guard: Option<String>,
    pub has_once: bool,
    /// Whether `__has_include` occurs anywhere in it.
    pub asks_for_headers: bool,
    /// Whether every conditional that opens in the file also closes there.
    pub balanced: bool,
    /// The offset of a block comment that is never closed.
    pub open_comment: Option<usize>,
}

impl Outline {
    /// Whether `directive` is the `#ifndef` of the include guard.
    pub fn opens_guard(&self, directive: Directive) -> bool {
        self.guard.is_some()
            && self.directives[guard_index(&self.directives)].start == directive.start
    }

    /// `None` if there are more than `most` directives.
    pub fn new(code: &str, most: usize) -> Option<Self> {
        let bytes = code.as_bytes();
        let (mut at, end) = (0, bytes.len());
        let (mut directives, mut open_comment) = (Vec::new(), None);
        while at < end {
            let start = at;
            let first = skip_blanks(bytes, at);
            at = first;
            while at < end && bytes[at] != b'\n' {
                at = match bytes[at] {
                    b'"' | b'\'' => quoted(bytes, at, end).1,
                    b'/' if bytes[at + 1] == b'/' => line_end(bytes, at, end),
                    b'/' if bytes[at + 1] == b'*' => {
                        comment_end(bytes, at, end).unwrap_or_else(|| {
                            open_comment = Some(at);
                            end - 1
                        })
                    }
                    _ => at + 1,
                };
            }
            at += 1;
            let after_hash = match bytes[first] {
                b'#' => first + 1,
                b'%' if bytes[first + 1] == b':' => first + 2,
                _ => continue,
            };
            if directives.len() == most {
                return None;
            }
            directives.push(directive(code, start, after_hash, at));
        }
        let balanced = nesting(&directives).0;
        Some(Self {
            guard: guard(code, &directives),
            has_once: directives
                .iter()
                .any(|directive| directive.verb == Verb::Once),
            asks_for_headers: code.contains("__has_include"),
            balanced,
            open_comment,
            directives,
        })
    }
}

/// Skips white space and block comments, but no newline outside a comment.
fn skip_blanks(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at] {
            b' ' | b'\t' | 0x0b | 0x0c => at += 1,
            0xc2 if bytes[at + 1] == 0xa0 => at += 2,
            b'/' if bytes[at + 1] == b'*' => match comment_end(bytes, at, bytes.len()) {
                Some(end) => at = end,
                None => return at,
            },
            _ => return at,
        }
    }
}

fn directive(code: &str, start: usize, after_hash: usize, end: usize) -> Directive {
    let bytes = code.as_bytes();
    let word = skip_space(bytes, after_hash, end);
    let mut directive = Directive {
        verb: Verb::Unknown,
        start: start as u32,
        word: word as u32,
        operands: word_end(bytes, word, end) as u32,
        end: end as u32,
    };
    directive.verb = match &bytes[word..directive.operands as usize] {
        b"if" => Verb::If,
        b"ifdef" => Verb::Ifdef,
        b"ifndef" => Verb::Ifndef,
        b"elif" => Verb::Elif,
        b"elifdef" => Verb::Elifdef,
        b"elifndef" => Verb::Elifndef,
        b"else" => Verb::Else,
        b"endif" => Verb::Endif,
        b"define" => Verb::Define,
        b"undef" => Verb::Undef,
        b"include" | b"import" => Verb::Include,
        b"include_next" => Verb::IncludeNext,
        b"line" => Verb::Line,
        b"error" => Verb::Error,
        b"pragma" if directive.name(code) == "once" => Verb::Once,
        b"pragma" => Verb::Pragma,
        b"warning" | b"ident" | b"sccs" => Verb::Ignored,
        [] if word == end => Verb::Ignored,
        // `# 12 "file"`, as preprocessors write it.
        [b'0'..=b'9', ..] => {
            directive.operands = directive.word;
            Verb::Line
        }
        _ => Verb::Unknown,
    };
    directive
}

/// Whether conditionals balance, and the index of the directive that ends the first branch.
fn nesting(directives: &[Directive]) -> (bool, Option<usize>) {
    let (mut depth, mut first_end) = (0_usize, None);
    for (index, directive) in directives.iter().enumerate() {
        if directive.verb.opens() {
            depth += 1;
        } else if directive.verb.continues() || directive.verb == Verb::Endif {
            if depth == 0 {
                return (false, None);
            }
            if depth == 1 {
                first_end = first_end.or(Some(index));
            }
            depth -= usize::from(directive.verb == Verb::Endif);
        }
    }
    (depth == 0, first_end)
}

/// The index of the directive that opens an include guard, which may follow a `#pragma once`.
fn guard_index(directives: &[Directive]) -> usize {
    usize::from(
        directives
            .first()
            .is_some_and(|first| first.verb == Verb::Once),
    )
}

fn guard(code: &str, directives: &[Directive]) -> Option<String> {
    let start = guard_index(directives);
    let enclosed @ [open, define, .., close] = &directives[start..] else {
        return None;
    };
    if nesting(enclosed) != (true, Some(enclosed.len() - 1)) {
        return None;
    }
    let name = define.name(code);
    let tests_name = match open.verb {
        Verb::Ifndef => open.name(code) == name,
        Verb::If => {
            let test = open.rest(code).replace([' ', '\t', '\n', '(', ')'], "");
            test.strip_prefix("!defined") == Some(name)
        }
        _ => false,
    };
    let blank = |from: u32, to: usize| skip_space(code.as_bytes(), from as usize, to) == to;
    let lead = directives[0];
    let alone = blank(0, lead.start as usize)
        && (start == 0 || blank(lead.end, open.start as usize))
        && blank(close.end, code.len());
    (tests_name && alone && define.verb == Verb::Define && !name.is_empty())
        .then(|| name.to_owned())
}
