//! Splits text without line splices into preprocessing tokens (C99 6.4).

use crate::{
    symbol::{Sym, Symbols, sym},
    token::{Dep, Kind, Pos, Token},
};

/// A stretch of a text that is being read.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub at: usize,
    pub end: usize,
    /// The position of the text's first byte.
    pub base: Pos,
}

impl Cursor {
    pub fn new(at: usize, end: usize) -> Self {
        Self { at, end, base: 0 }
    }

    pub fn next(&mut self, text: &str, symbols: &mut Symbols) -> Token {
        let bytes = text.as_bytes();
        let start = skip_space(bytes, self.at, self.end);
        let flags = if start > self.at { Token::SPACED } else { 0 };
        let pos = self.base + start as Pos;
        if start >= self.end {
            self.at = self.end;
            return Token::end(pos);
        }
        let (kind, end, mut sym) = scan(bytes, start, self.end);
        if sym.0 == sym::EMPTY.0 {
            sym = symbols.intern_part(text, start, end);
        }
        self.at = end;
        Token {
            kind,
            flags,
            dep: Dep::NONE,
            sym,
            pos,
        }
    }
}

/// The offset of the first token at or after `at`.
pub fn skip_space(bytes: &[u8], mut at: usize, end: usize) -> usize {
    while at < end {
        match bytes[at] {
            b' ' | b'\n' | b'\t' | 0x0b | 0x0c => at += 1,
            b'/' if at + 1 < end && bytes[at + 1] == b'/' => at = line_end(bytes, at, end),
            b'/' if at + 1 < end && bytes[at + 1] == b'*' => {
                at = comment_end(bytes, at, end).unwrap_or(end);
            }
            0x80.. => match wide_space(&bytes[at..end]) {
                0 => break,
                length => at += length,
            },
            _ => break,
        }
    }
    at
}

/// The length of a no-break or ideographic space, which clang takes for a space.
fn wide_space(bytes: &[u8]) -> usize {
    match bytes {
        [0xc2, 0xa0, ..] => 2,
        [0xe3, 0x80, 0x80, ..] | [0xe2, 0x80, 0x80..=0x8a | 0xaf, ..] => 3,
        _ => 0,
    }
}

/// The offset of the next newline.
pub(crate) fn line_end(bytes: &[u8], mut at: usize, end: usize) -> usize {
    while at < end && bytes[at] != b'\n' {
        at += 1;
    }
    at
}

/// The offset after the block comment that opens at `start`.
pub(crate) fn comment_end(bytes: &[u8], start: usize, end: usize) -> Option<usize> {
    let mut at = start + 3;
    while at < end {
        if bytes[at] == b'/' && bytes[at - 1] == b'*' {
            return Some(at + 1);
        }
        at += 1;
    }
    None
}

/// The kind and end of the literal whose quote is at `start`. An open one takes the rest of its line.
pub(crate) fn quoted(bytes: &[u8], start: usize, end: usize) -> (Kind, usize) {
    let quote = bytes[start];
    let mut at = start + 1;
    while at < end && bytes[at] != b'\n' {
        if bytes[at] == quote {
            let kind = if quote == b'"' {
                Kind::String
            } else {
                Kind::Character
            };
            return (kind, at + 1);
        }
        let escapes = bytes[at] == b'\\' && at + 1 < end && bytes[at + 1] != b'\n';
        at += if escapes { 2 } else { 1 };
    }
    (Kind::Stray, at)
}

/// The offset after the letters and digits at `at`.
pub(crate) fn word_end(bytes: &[u8], mut at: usize, end: usize) -> usize {
    while at < end {
        match bytes[at] {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'0'..=b'9' | b'$' => at += 1,
            0x80.. if wide_space(&bytes[at..end]) == 0 => at += 1,
            b'\\' if at + 1 < end && bytes[at + 1] | 0x20 == b'u' => at += 2,
            _ => break,
        }
    }
    at
}

/// The kind and end of the token at `start`, and its symbol if it is a punctuator.
pub fn scan(bytes: &[u8], start: usize, end: usize) -> (Kind, usize, Sym) {
    let second = if start + 1 < end { bytes[start + 1] } else { 0 };
    let (kind, stop) = match (bytes[start], second) {
        (b'"' | b'\'', _) => quoted(bytes, start, end),
        (b'L', b'"' | b'\'') => quoted(bytes, start + 1, end),
        (b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., _) | (b'\\', b'u' | b'U') => {
            (Kind::Identifier, word_end(bytes, start + 1, end))
        }
        (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => (Kind::Number, number_end(bytes, start, end)),
        (first, _) => {
            let third = if start + 2 < end { bytes[start + 2] } else { 0 };
            let fourth = if start + 3 < end { bytes[start + 3] } else { 0 };
            let (symbol, length) = punctuator(first, second, third, fourth);
            if length > 0 {
                return (Kind::Punctuator, start + length, symbol);
            }
            (Kind::Stray, start + 1)
        }
    };
    (kind, stop, sym::EMPTY)
}

fn number_end(bytes: &[u8], mut at: usize, end: usize) -> usize {
    loop {
        at = word_end(bytes, at + 1, end);
        let continues = at < end
            && match bytes[at] {
                b'.' => true,
                b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E' | b'p' | b'P'),
                _ => false,
            };
        if !continues {
            return at;
        }
    }
}

fn punctuator(first: u8, second: u8, third: u8, fourth: u8) -> (Sym, usize) {
    match (first, second) {
        (b'(', _) => (sym::L_PAREN, 1),
        (b')', _) => (sym::R_PAREN, 1),
        (b'[', _) => (sym::L_BRACKET, 1),
        (b']', _) => (sym::R_BRACKET, 1),
        (b'{', _) => (sym::L_BRACE, 1),
        (b'}', _) => (sym::R_BRACE, 1),
        (b',', _) => (sym::COMMA, 1),
        (b';', _) => (sym::SEMICOLON, 1),
        (b'?', _) => (sym::QUESTION, 1),
        (b'~', _) => (sym::TILDE, 1),
        (b':', b'>') => (sym::R_BRACKET, 2),
        (b':', _) => (sym::COLON, 1),
        (b'.', b'.') if third == b'.' => (sym::ELLIPSIS, 3),
        (b'.', _) => (sym::DOT, 1),
        (b'#', b'#') => (sym::HASH_HASH, 2),
        (b'#', _) => (sym::HASH, 1),
        (b'!', b'=') => (sym::NOT_EQUAL, 2),
        (b'!', _) => (sym::NOT, 1),
        (b'=', b'=') => (sym::EQUAL, 2),
        (b'=', _) => (sym::ASSIGN, 1),
        (b'+', b'+') => (sym::INCREMENT, 2),
        (b'+', b'=') => (sym::ADD_ASSIGN, 2),
        (b'+', _) => (sym::PLUS, 1),
        (b'-', b'-') => (sym::DECREMENT, 2),
        (b'-', b'=') => (sym::SUB_ASSIGN, 2),
        (b'-', b'>') => (sym::ARROW, 2),
        (b'-', _) => (sym::MINUS, 1),
        (b'*', b'=') => (sym::MUL_ASSIGN, 2),
        (b'*', _) => (sym::STAR, 1),
        (b'/', b'=') => (sym::DIV_ASSIGN, 2),
        (b'/', _) => (sym::SLASH, 1),
        (b'%', b'=') => (sym::REM_ASSIGN, 2),
        (b'%', b'>') => (sym::R_BRACE, 2),
        (b'%', b':') if third == b'%' && fourth == b':' => (sym::HASH_HASH, 4),
        (b'%', b':') => (sym::HASH, 2),
        (b'%', _) => (sym::PERCENT, 1),
        (b'&', b'&') => (sym::AND, 2),
        (b'&', b'=') => (sym::AND_ASSIGN, 2),
        (b'&', _) => (sym::AMPERSAND, 1),
        (b'|', b'|') => (sym::OR, 2),
        (b'|', b'=') => (sym::OR_ASSIGN, 2),
        (b'|', _) => (sym::BAR, 1),
        (b'^', b'=') => (sym::XOR_ASSIGN, 2),
        (b'^', _) => (sym::CARET, 1),
        (b'<', b'<') if third == b'=' => (sym::LEFT_ASSIGN, 3),
        (b'<', b'<') => (sym::SHIFT_LEFT, 2),
        (b'<', b'=') => (sym::LESS_EQUAL, 2),
        (b'<', b':') => (sym::L_BRACKET, 2),
        (b'<', b'%') => (sym::L_BRACE, 2),
        (b'<', _) => (sym::LESS, 1),
        (b'>', b'>') if third == b'=' => (sym::RIGHT_ASSIGN, 3),
        (b'>', b'>') => (sym::SHIFT_RIGHT, 2),
        (b'>', b'=') => (sym::GREATER_EQUAL, 2),
        (b'>', _) => (sym::GREATER, 1),
        _ => (sym::EMPTY, 0),
    }
}
