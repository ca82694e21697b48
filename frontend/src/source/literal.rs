//! Kernel files that a C or C++ host includes as string literals.

use crate::{
    lexer::{quoted, skip_space},
    token::Kind,
};

/// The code in a file that holds only string literals and comments; `None` for any other file.
///
/// Raw strings keep their lines and columns. Plain ones keep their lines if each line ends in `\n`.
pub(super) fn unwrap(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut code = Vec::new();
    let (mut at, mut found) = (0, false);
    // How many more newlines the file has had than the code.
    let mut owed = 0_isize;
    let newlines = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count() as isize;
    loop {
        let start = skip_space(bytes, at, bytes.len());
        let rest = &text[start..];
        if !rest.starts_with('"') && !rest.starts_with("R\"") {
            let done = found && matches!(rest.trim_end(), "" | ";");
            return done.then(|| String::from_utf8_lossy(&code).into_owned());
        }
        owed += newlines(&bytes[at..start]);
        let continued = code.ends_with(b"\\\n");
        while owed > 0 && !continued && matches!(code.last(), None | Some(b'\n')) {
            code.push(b'\n');
            owed -= 1;
        }
        let before = code.len();
        if let Some(raw) = rest.strip_prefix("R\"") {
            let (delimiter, body) = raw.split_once('(')?;
            let length = body.find(&format!("){delimiter}\""))?;
            if !found {
                code.resize(before + delimiter.len() + 3, b' ');
            }
            code.extend_from_slice(&body.as_bytes()[..length]);
            at = start + 2 * delimiter.len() + length + 5;
        } else {
            let (Kind::String, end) = quoted(bytes, start, bytes.len()) else {
                return None;
            };
            unescape(&bytes[start + 1..end - 1], &mut code)?;
            owed -= newlines(&code[before..]);
            at = end;
        }
        found = true;
    }
}

fn unescape(literal: &[u8], code: &mut Vec<u8>) -> Option<()> {
    let mut bytes = literal.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            code.push(byte);
            continue;
        }
        match bytes.next()? {
            b'n' => code.push(b'\n'),
            b't' => code.push(b'\t'),
            b'r' => {}
            plain @ (b'\\' | b'"' | b'\'' | b'?') => code.push(plain),
            _ => return None,
        }
    }
    Some(())
}
