//! Searches bytes for the source text of programs.
//!
//! A name, a string or a single line proves nothing: binaries keep names, `printf` formats and
//! inline assembly, and the Rust code may quote a line. So the source is cut into passages of
//! several statements, and one passage found whole is a leak. White space is ignored on both sides,
//! which also finds a copy with other line ends or indentation.

use std::{collections::BTreeMap, fs};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::{Context, Result};

use crate::{discover::RecordedProgram, ui::show};

// All lengths leave out white space.
/// The least code in a passage of three lines or more.
const MIN_CODE: usize = 60;
/// The least code in a passage of fewer lines.
const MIN_CODE_IN_LONG_LINES: usize = 240;
/// A shorter file, or a shorter line of a comment, is not searched for: it could match by chance.
const MIN_TEXT: usize = 24;

/// The pieces of some source texts, ready to be searched for.
pub(super) struct SourceSearch {
    searcher: AhoCorasick,
    pieces: Vec<Piece>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Piece {
    pub kind: PieceKind,
    /// For a message: "`a.cl`, from line 3".
    pub place: String,
    is_excused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PieceKind {
    Code,
    Comment,
}

/// Gathers the texts for a [`SourceSearch`].
#[derive(Default)]
pub(super) struct Texts {
    /// Each with the order in which it was added, which is the order of preference for messages.
    pieces: BTreeMap<Vec<u8>, (usize, Piece)>,
}

impl Texts {
    /// Adds the files of `program`.
    pub fn add_files(&mut self, program: &RecordedProgram) -> Result<()> {
        for input in program
            .inputs
            .iter()
            .filter(|_| !program.task.builds.is_empty())
        {
            let path = program.folder.join(input);
            let text = fs::read(&path).with_context(|| format!("cannot read `{}`", show(&path)))?;
            self.add(&text, |line| format!("`{}`, from line {line}", show(&path)));
        }
        Ok(())
    }

    /// Adds the texts that a driver gets for `task`.
    pub fn add_builds(&mut self, task: &clbake_bundle::Task) {
        for build in &task.builds {
            let name = crate::ui::printable(&task.program.name);
            self.add(build.text.as_bytes(), |_| format!("`{name}`"));
        }
    }

    fn add(&mut self, text: &[u8], place: impl Fn(usize) -> String) {
        let mut add = |bytes: Vec<u8>, kind, line| {
            let order = self.pieces.len();
            self.pieces.entry(bytes).or_insert_with(|| {
                let piece = Piece {
                    kind,
                    place: place(line),
                    is_excused: false,
                };
                (order, piece)
            });
        };
        let lines = lines(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text));
        for passage in passages(&lines) {
            let bytes = passage.iter().flat_map(|line| &line.text).copied();
            add(bytes.collect(), PieceKind::Code, passage[0].number);
        }
        for line in &lines {
            // Rules of dashes and the like are in many comments.
            let letters = line
                .comment
                .iter()
                .filter(|byte| byte.is_ascii_alphanumeric());
            if letters.count() >= MIN_TEXT {
                let start = line.comment.iter().position(u8::is_ascii_alphanumeric);
                let words = line.comment[start.unwrap_or(0)..].to_vec();
                add(words, PieceKind::Comment, line.number);
            }
        }
    }

    pub fn finish(self) -> Result<SourceSearch> {
        let mut pieces = Vec::from_iter(self.pieces);
        pieces.sort_by_key(|(_, (order, _))| *order);
        // The other kinds take long to build when this tool is not optimised, as an xtask is not.
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(pieces.iter().map(|(bytes, _)| bytes))?;
        let pieces = pieces.into_iter().map(|(_, (_, piece))| piece).collect();
        Ok(SourceSearch { searcher, pieces })
    }
}

impl SourceSearch {
    /// Stops searching for the pieces of this kind that `text` has too.
    pub fn excuse(&mut self, kind: PieceKind, text: &[u8]) {
        for index in self.matches(text) {
            self.pieces[index].is_excused |= self.pieces[index].kind == kind;
        }
    }

    /// The first piece of code that is in `bytes`, or else the first comment.
    pub fn find(&self, bytes: &[u8]) -> Option<&Piece> {
        let found = self.matches(bytes).into_iter();
        let found = found.filter(|index| !self.pieces[*index].is_excused);
        let first = found.min_by_key(|index| (self.pieces[*index].kind != PieceKind::Code, *index));
        first.map(|index| &self.pieces[index])
    }

    fn matches(&self, bytes: &[u8]) -> Vec<usize> {
        let mut found = Vec::new();
        for run in bytes.split(|byte| *byte == 0) {
            if run.len() >= MIN_TEXT {
                let mut text = run.to_vec();
                text.retain(|byte| !byte.is_ascii_whitespace());
                let matches = self.searcher.find_overlapping_iter(&text);
                found.extend(matches.map(|found| found.pattern().as_usize()));
            }
        }
        found
    }
}

/// A line that is not blank, without its white space.
#[derive(Default)]
struct SourceLine {
    number: usize,
    text: Vec<u8>,
    /// How much of it is neither a comment nor a literal.
    code: usize,
    semicolons: usize,
    comment: Vec<u8>,
}

fn lines(text: &[u8]) -> Vec<SourceLine> {
    enum In {
        Code,
        Literal(u8),
        LineComment,
        BlockComment,
    }
    let mut state = In::Code;
    let mut lines = Vec::new();
    for (index, source) in text.split(|byte| *byte == b'\n').enumerate() {
        let mut line = SourceLine {
            number: index + 1,
            text: source.to_vec(),
            ..SourceLine::default()
        };
        line.text.retain(|byte| !byte.is_ascii_whitespace());
        let mut rest = source;
        while let [byte, after @ ..] = rest {
            (state, rest) = match (state, rest) {
                (state, _) if byte.is_ascii_whitespace() => (state, after),
                (In::Code, [b'/', b'/', after @ ..]) => (In::LineComment, after),
                (In::Code, [b'/', b'*', after @ ..]) => (In::BlockComment, after),
                (In::Code, [b'"' | b'\'', ..]) => (In::Literal(*byte), after),
                (In::Code, _) => {
                    line.code += 1;
                    line.semicolons += usize::from(*byte == b';');
                    (In::Code, after)
                }
                (state @ In::Literal(_), [b'\\', _, after @ ..]) => (state, after),
                (In::Literal(quote), _) if *byte == quote => (In::Code, after),
                (state @ In::Literal(_), _) => (state, after),
                (In::BlockComment, [b'*', b'/', after @ ..]) => (In::Code, after),
                (state, _) => {
                    line.comment.push(*byte);
                    (state, after)
                }
            };
        }
        if !matches!(state, In::BlockComment) && !line.text.ends_with(b"\\") {
            state = In::Code;
        }
        if !line.text.is_empty() {
            lines.push(line);
        }
    }
    lines
}

/// Cuts `lines` into passages, each of which starts with a line of code. A short file is one passage.
fn passages(lines: &[SourceLine]) -> Vec<&[SourceLine]> {
    let mut passages = Vec::new();
    let (mut start, mut code, mut code_lines, mut semicolons) = (0, 0, 0, 0);
    for (index, line) in lines.iter().enumerate() {
        if code == 0 {
            start = index;
        }
        code += line.code;
        code_lines += usize::from(line.code > 0);
        semicolons += line.semicolons;
        let least = match code_lines {
            0..3 => MIN_CODE_IN_LONG_LINES,
            _ => MIN_CODE,
        };
        // A kernel's signature is part of its interface, and has no semicolon however long it is.
        if code >= least && semicolons >= 2 {
            passages.push(&lines[start..=index]);
            (code, code_lines, semicolons) = (0, 0, 0);
        }
    }
    let has_body = || lines.iter().any(|line| line.text.contains(&b'{'));
    if passages.is_empty() && code >= MIN_TEXT && (code_lines > 1 || has_body()) {
        passages.push(&lines[start..]);
    }
    passages
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = r#"// Scales every element by the factor that the host has chosen.
kernel void scale(global float* samples_of_the_left_channel,
                  global const float* gains_of_the_left_channel,
                  uint number_of_samples) {
    size_t i = get_global_id(0);
    if (i >= number_of_samples) return;
    printf("item %d; it is scaled; /* this is no comment, however long it may be */\n", i);
    samples_of_the_left_channel[i] *= gains_of_the_left_channel[i];
    asm("mov.u32 %r1, %laneid;"
        "mov.u32 %r2, %warpid; add.u32 %r3, %r1, %r2;"
        "mul.lo.u32 %r4, %r3, %r3; mul.lo.u32 %r5, %r4, %r4;");
    samples_of_the_left_channel[i] += 1.0f;
}
"#;

    fn source(text: &str) -> SourceSearch {
        let mut texts = Texts::default();
        texts.add(text.as_bytes(), |line| line.to_string());
        texts.finish().unwrap()
    }

    fn found(source: &SourceSearch, text: &str) -> Option<(PieceKind, String)> {
        let piece = source.find(format!("\0\x01{text}\x02\0").as_bytes())?;
        Some((piece.kind, piece.place.clone()))
    }

    fn part(lines: std::ops::Range<usize>) -> String {
        KERNEL.lines().collect::<Vec<_>>()[lines].join("\n")
    }

    #[test]
    fn finds_copies_however_they_were_saved() {
        let saved = format!("\u{feff}{}", KERNEL.replace('\n', "\r\n"));
        for copy in [KERNEL, &saved, &KERNEL.replace("    ", "\t")] {
            assert_eq!(
                found(&source(KERNEL), copy),
                Some((PieceKind::Code, "2".into()))
            );
            assert_eq!(
                found(&source(copy), KERNEL),
                Some((PieceKind::Code, "2".into()))
            );
        }
    }

    #[test]
    fn finds_a_part_of_a_file() {
        let found = found(&source(KERNEL), &part(5..13));
        assert_eq!(found, Some((PieceKind::Code, "7".into())));
    }

    #[test]
    fn finds_short_and_minified_files() {
        let short = "kernel void f(global int* a) { *a = 1; }";
        let minified = "float f(float x) { x += 1; return x * x; } ".repeat(20);
        for text in [short, &minified] {
            assert_eq!(
                found(&source(text), text),
                Some((PieceKind::Code, "1".into()))
            );
        }
    }

    #[test]
    fn passes_a_line_a_signature_and_strings() {
        let source = source(KERNEL);
        for text in KERNEL.lines().skip(1) {
            assert_eq!(found(&source, text), None, "{text}");
        }
        assert_eq!(found(&source, &part(1..4)), None);
        assert_eq!(found(&source, &part(8..11).replace('"', "")), None);
    }

    #[test]
    fn a_comment_can_be_excused_without_the_code() {
        let mut source = source(KERNEL);
        let comment = "Scales every element by the factor that the host has chosen.";
        assert_eq!(
            found(&source, comment),
            Some((PieceKind::Comment, "1".into()))
        );
        source.excuse(PieceKind::Comment, KERNEL.as_bytes());
        assert_eq!(found(&source, comment), None);
        assert_eq!(found(&source, KERNEL), Some((PieceKind::Code, "2".into())));
    }
}
