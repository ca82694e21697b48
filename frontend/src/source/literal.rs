//! Kernel files that a C or C++ host includes as string literals.

use crate::lexer::{skip_space, word_end};

/// The code in a file that holds only comments and string literals, perhaps as the value of one
/// variable of the host; `None` for any other file.
///
/// The code keeps its lines. Where a line of code starts, it keeps its columns up to an escape.
pub fn unwrap(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut code = Code::default();
    let variable = variable_end(text);
    let (mut at, mut passed, mut found) = (variable.unwrap_or(0), 0, false);
    loop {
        let start = skip_space(bytes, at, bytes.len());
        let rest = &text[start..];
        if rest.starts_with("\\\n") {
            at = start + 2;
            continue;
        }
        if let Some(raw) = rest.strip_prefix("R\"") {
            let (delimiter, body) = raw.split_once('(')?;
            let length = body.find(&format!("){delimiter}\""))?;
            let inside = start + delimiter.len() + 3;
            code.pass(&text[passed..inside]);
            code.bytes.extend_from_slice(&body.as_bytes()[..length]);
            passed = inside + length;
            at = passed + delimiter.len() + 2;
        } else if rest.starts_with('"') {
            code.pass(&text[passed..=start]);
            passed = start + 1 + code.unescape(&bytes[start + 1..])?;
            at = passed + 1;
        } else {
            // A program may well be one `const char name[] = "text";`.
            let is_code = variable.is_none() || code.bytes.contains(&b'{');
            let done = found && is_code && is_end(rest);
            return done.then(|| String::from_utf8_lossy(&code.bytes).into_owned());
        }
        found = true;
    }
}

/// The offset after a `static const char *name =`, or the like, at the start of `text`.
fn variable_end(text: &str) -> Option<usize> {
    const WORDS: &str = "static const constexpr inline char auto std : string string_view * [ ]";
    let (bytes, end) = (text.as_bytes(), text.len());
    let (mut at, mut names) = (0, 0);
    while names < 2 {
        let start = skip_space(bytes, at, end);
        at = word_end(bytes, start, end).max(start + 1);
        match text.get(start..at)? {
            "=" => return Some(at),
            word => names += usize::from(!WORDS.split(' ').any(|known| known == word)),
        }
    }
    None
}

fn is_end(rest: &str) -> bool {
    let rest = rest.strip_prefix(';').unwrap_or(rest);
    skip_space(rest.as_bytes(), 0, rest.len()) == rest.len()
}

#[derive(Default)]
struct Code {
    bytes: Vec<u8>,
    /// How many more newlines the file has had than the code.
    owed: isize,
}

impl Code {
    /// Follows the file over text between the insides of two literals.
    fn pass(&mut self, text: &str) {
        self.owed += text.matches('\n').count() as isize;
        let starts_line =
            matches!(self.bytes.last(), None | Some(b'\n')) && !self.bytes.ends_with(b"\\\n");
        self.catch_up(if starts_line { "\n" } else { "\\\n" });
        if starts_line {
            let columns = text.chars().rev().take_while(|&c| c != '\n').count();
            self.bytes.resize(self.bytes.len() + columns, b' ');
        }
    }

    /// Adds the lines that are owed. Within a line of code they are splices, which change nothing.
    fn catch_up(&mut self, newline: &str) {
        while self.owed > 0 {
            self.bytes.extend_from_slice(newline.as_bytes());
            self.owed -= 1;
        }
    }

    /// Adds the inside of the literal that `text` starts in, and gives the offset of its end.
    fn unescape(&mut self, text: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            match text[at..] {
                [b'"', ..] => return Some(at),
                [b'\\', escape, ..] => {
                    match escape {
                        b'n' => {
                            self.bytes.push(b'\n');
                            self.owed -= 1;
                        }
                        b'\n' => {
                            self.owed += 1;
                            self.catch_up("\\\n");
                        }
                        b't' => self.bytes.push(b'\t'),
                        b'r' => {}
                        b'\\' | b'"' | b'\'' | b'?' => self.bytes.push(escape),
                        _ => return None,
                    }
                    at += 2;
                }
                [] | [b'\n', ..] => return None,
                [byte, ..] => {
                    self.bytes.push(byte);
                    at += 1;
                }
            }
        }
    }
}
