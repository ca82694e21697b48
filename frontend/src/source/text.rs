//! From bytes to the text that the lexer reads (C99 5.1.1.2, phases 1 and 2).

use clbake_lean::Collect;

/// UTF-8 with `\n` line ends, or why the bytes are not text.
pub(super) fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes
            .chunks_exact(2)
            .map_vec(|pair| unit([pair[0], pair[1]]));
        String::from_utf16_lossy(&units)
    };
    let mut text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    // A C string's terminator and the end-of-file mark of DOS are not part of the text.
    text.truncate(text.trim_end_matches(['\0', '\x1a']).len());
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if text.contains('\0') {
        return Err(
            "it holds NUL bytes, so it is binary, UTF-32, or UTF-16 without a byte order mark; save it as UTF-8",
        );
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // Files that were joined into one each bring their byte order mark.
    if !text.is_ascii() {
        text = text.replace("\n\u{feff}", "\n");
    }
    Ok(text)
}

/// A file's text as written, and as code: with trigraphs replaced and line splices removed.
/// Offsets elsewhere in the crate are offsets into the code.
pub struct Text {
    written: String,
    /// `None` if it is the same as `written`.
    code: Option<String>,
    /// For each change: the offset in the code after it, and how many bytes are gone by then.
    changes: Vec<(u32, u32)>,
    /// The written offset of each line's start.
    lines: Vec<u32>,
}

impl Text {
    pub fn new(mut written: String) -> Self {
        // Whatever follows in the flat source must start on a line of its own.
        if !written.ends_with('\n') {
            written.push('\n');
        }
        let last_line = written[..written.len() - 1].trim_end_matches([' ', '\t', '\x0b', '\x0c']);
        if last_line.ends_with('\\') || last_line.ends_with("??/") {
            written.push('\n');
        }
        let bytes = written.as_bytes();
        let (mut code, mut changes, mut lines) = (String::new(), Vec::new(), vec![0]);
        let (mut at, mut copied, end) = (0, 0, bytes.len());
        while at < end {
            match bytes[at] {
                b'\n' => lines.push(at as u32 + 1),
                b'\\' | b'?' => {
                    if let Some((length, replacement)) = change(&bytes[at..]) {
                        code.push_str(&written[copied..at]);
                        code.push_str(replacement);
                        copied = at + length;
                        changes.push((code.len() as u32, (copied - code.len()) as u32));
                    }
                }
                _ => {}
            }
            at += 1;
            // The newline of a splice is still to be counted.
            if at + 1 < copied {
                at = copied - 1;
            }
        }
        let code = (!changes.is_empty()).then(|| code + &written[copied..]);
        Self {
            written,
            code,
            changes,
            lines,
        }
    }

    pub fn code(&self) -> &str {
        match &self.code {
            Some(code) => code,
            None => &self.written,
        }
    }

    pub fn written(&self) -> &str {
        &self.written
    }

    /// Where the byte at `offset` is written.
    pub fn written_offset(&self, offset: usize) -> usize {
        match self
            .changes
            .partition_point(|change| change.0 as usize <= offset)
        {
            0 => offset,
            count => offset + self.changes[count - 1].1 as usize,
        }
    }

    /// Where the line of code that starts at `offset` is written, splices at its start included.
    pub fn written_start(&self, offset: usize) -> usize {
        offset
            .checked_sub(1)
            .map_or(0, |newline| self.written_offset(newline) + 1)
    }

    /// The line, from 1, that holds a written offset.
    pub fn line_at(&self, written_offset: usize) -> u32 {
        self.lines
            .partition_point(|&start| start as usize <= written_offset) as u32
    }

    /// A written line without its newline, and its offset.
    pub fn line(&self, line: u32) -> (&str, usize) {
        let start = self.lines[line as usize - 1] as usize;
        let end = self
            .lines
            .get(line as usize)
            .map_or(start, |&next| next as usize - 1);
        (&self.written[start..end], start)
    }
}

/// The length and replacement of the trigraph or line splice that `bytes` starts with.
fn change(bytes: &[u8]) -> Option<(usize, &'static str)> {
    let (length, replacement) = match bytes {
        [b'\\', ..] => (1, "\\"),
        [b'?', b'?', third, ..] => {
            let index = b"=(/)'<!>-".iter().position(|known| known == third)?;
            (3, &"#[\\]^{|}~"[index..=index])
        }
        _ => return None,
    };
    if replacement == "\\" {
        // As in clang, blanks between the backslash and the newline do not spoil a splice.
        let mut at = length;
        while matches!(bytes[at], b' ' | b'\t' | 0x0b | 0x0c) {
            at += 1;
        }
        if bytes[at] == b'\n' {
            return Some((at + 1, ""));
        }
    }
    (length == 3).then_some((length, replacement))
}
