//! The file of winners, which people read, edit and merge.
//!
//! ```text
//! version 1
//! gemm device="NVIDIA H100" architecture=nvidia:sm_90 source=3fa91c02be77 -> GROUP=16 WORK=8 # a note
//! ```
//!
//! A winner is one line that depends on no other, so any union of two files is a valid file.

use std::fmt::{self, Write};

use clbake_lean::Collect;

/// The format that this release writes.
const VERSION: u32 = 1;
const ARROW: &str = "->";

/// The path of a module's winners, from the folder of its package's manifest.
#[inline]
pub fn path(module: &str) -> String {
    format!("baked/{module}.tuned")
}

/// The fastest choice of run-time defines for one program, device and key.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Winner {
    /// The module, and the variant if there is one: `gemm::single`.
    pub program: String,
    /// What it is for.
    pub device: DeviceNames,
    /// The application's name for the workload, if it has several.
    pub key: Option<String>,
    /// A hash of the source and options that it was measured with. Without one it is never stale.
    pub source: Option<String>,
    /// The name and value of each define.
    pub values: Vec<(String, String)>,
    /// The comment at the end of its line.
    pub note: String,
}

/// A device and the wider groups that it belongs to. A line that people write may leave any out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DeviceNames {
    /// `CL_DEVICE_NAME`.
    pub device: Option<String>,
    /// Such as `nvidia:sm_90` or `amd:gfx1100`.
    pub architecture: Option<String>,
    /// The vendor and the type of device, such as `NVIDIA Corporation gpu`.
    pub vendor: Option<String>,
}

/// What a winner has in common with a device, from the most to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// The device's name.
    Device,
    /// Its architecture.
    Architecture,
    /// Its vendor and type.
    Vendor,
    /// The winner is for any device.
    Any,
}

impl DeviceNames {
    /// What these names have in common with those of `device`.
    #[inline]
    pub fn matches(&self, device: &Self) -> Option<Match> {
        let levels = [
            (&self.device, &device.device, Match::Device),
            (
                &self.architecture,
                &device.architecture,
                Match::Architecture,
            ),
            (&self.vendor, &device.vendor, Match::Vendor),
        ];
        let mut shared = levels
            .iter()
            .filter(|(ours, theirs, _)| ours.is_some() && ours == theirs);
        let any = (self.narrowest().0 == Match::Any).then_some(Match::Any);
        shared.next().map(|level| level.2).or(any)
    }

    /// The narrowest group that it names, and that name.
    #[inline]
    pub fn narrowest(&self) -> (Match, &str) {
        match (&self.device, &self.architecture, &self.vendor) {
            (Some(name), ..) => (Match::Device, name),
            (_, Some(name), _) => (Match::Architecture, name),
            (.., Some(name)) => (Match::Vendor, name),
            _ => (Match::Any, "any device"),
        }
    }
}

impl Winner {
    /// Whether it was measured with other source than the one with this hash.
    #[inline]
    pub fn is_stale(&self, source: &str) -> bool {
        self.source
            .as_ref()
            .is_some_and(|own| !own.eq_ignore_ascii_case(source))
    }

    /// What it is the winner for. Of several in one slot, the last counts.
    #[inline]
    pub fn slot(&self) -> (&str, (Match, &str), Option<&str>) {
        (&self.program, self.device.narrowest(), self.key.as_deref())
    }
}

/// Writes its line.
impl fmt::Display for Winner {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        for (name, value) in [
            ("device", &self.device.device),
            ("architecture", &self.device.architecture),
            ("vendor", &self.device.vendor),
            ("key", &self.key),
            ("source", &self.source),
        ] {
            if let Some(value) = value {
                write!(f, " {name}={}", quoted(value))?;
            }
        }
        write!(f, " {ARROW} {}", label(&self.values))?;
        match self.note.lines().next() {
            Some(note) => write!(f, " # {note}"),
            None => Ok(()),
        }
    }
}

/// `GROUP=16 WORK=8`, on one line whatever the values are.
#[inline]
pub fn label(values: &[(String, String)]) -> String {
    let pair = |(name, value): &(String, String)| format!("{name}={}", quoted(value));
    values.iter().map_vec(pair).join(" ")
}

/// A mistake in the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Damage {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong, and what to do.
    pub message: String,
}

/// Writes `LINE: MESSAGE`, to follow a path and a colon.
impl fmt::Display for Damage {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.line, self.message)
    }
}

impl std::error::Error for Damage {}

/// The winners in `text`, each with the number of its line.
#[inline]
pub fn parse(text: &str) -> Result<Vec<(usize, Winner)>, Damage> {
    let (mut winners, mut has_version) = (Vec::new(), false);
    for (line, text) in (1..).zip(lines(text)) {
        let damage = |message: String| Damage { line, message };
        match parse_line(text).map_err(damage)? {
            Line::Blank => {}
            Line::Version => has_version = true,
            Line::Winner(winner) if has_version => winners.push((line, *winner)),
            Line::Winner(_) => {
                return Err(damage(format!(
                    "the line `version {VERSION}` must come before the first winner"
                )));
            }
        }
    }
    Ok(winners)
}

/// `text` with `new` in the place of the winners in its slot. Every other line stays as it is.
///
/// A further winner goes where it sorts, so that those of two machines seldom meet in a merge.
#[inline]
pub fn insert(text: &str, new: &Winner) -> Result<String, Damage> {
    let old = parse(text)?;
    let mut kept = lines(text).map_vec(str::to_owned);
    if !lines(text).any(|line| matches!(parse_line(line), Ok(Line::Version))) {
        kept.push(
            "# The winners of `cargo clbake tune`, one on each line. Commit this file.".to_owned(),
        );
        kept.push(format!("version {VERSION}"));
    }
    let replaced = old
        .iter()
        .filter(|(_, old)| old.slot() == new.slot())
        .collect_vec();
    let later = || old.iter().find(|(_, old)| old.slot() > new.slot());
    let place = replaced.first().copied().or_else(later);
    for (line, _) in replaced.iter().rev() {
        kept.remove(line - 1);
    }
    kept.insert(
        place.map_or(kept.len(), |(line, _)| line - 1),
        new.to_string(),
    );
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(kept.join(line_end) + line_end)
}

/// A file with these winners and nothing else.
pub fn write<'a>(winners: impl IntoIterator<Item = &'a Winner>) -> String {
    let lines = winners.into_iter().map(|winner| format!("{winner}\n"));
    format!("version {VERSION}\n{}", String::from_iter(lines))
}

/// A lone carriage return ends a line too. Otherwise one comment could hide the whole file.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

enum Line {
    Blank,
    Version,
    Winner(Box<Winner>),
}

#[inline]
fn parse_line(text: &str) -> Result<Line, String> {
    // Files that were joined may each have a byte order mark.
    let mut line = Cursor(text.trim_start_matches('\u{feff}').trim_start());
    if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"]
        .iter()
        .any(|marker| line.0.starts_with(marker))
    {
        return Err("this is a marker of a merge conflict; delete the markers, and keep the lines of both sides".to_owned());
    }
    if line.is_at_end() {
        return Ok(Line::Blank);
    }
    let first = line.word("the name of a program")?;
    if first == "version" && line.0.starts_with(|next: char| next.is_ascii_digit()) {
        return match line.word("a version")?.parse::<u32>() {
            Ok(VERSION) if line.is_at_end() => Ok(Line::Version),
            Ok(newer) if newer > VERSION => Err(format!(
                "the file has version {newer}, and this clbake reads version {VERSION}; update clbake"
            )),
            _ => Err(format!("expected `version {VERSION}`")),
        };
    }
    parse_winner(first, line).map(|winner| Line::Winner(winner.into()))
}

#[inline]
fn parse_winner(program: &str, mut line: Cursor<'_>) -> Result<Winner, String> {
    let mut winner = Winner {
        program: program.to_owned(),
        ..Winner::default()
    };
    while !line.take(ARROW) {
        let (name, value) = line.pair("`->` and the values of the defines")?;
        let field = match name {
            "device" => &mut winner.device.device,
            "architecture" => &mut winner.device.architecture,
            "vendor" => &mut winner.device.vendor,
            "key" => &mut winner.key,
            "source" => &mut winner.source,
            _ => {
                return Err(format!(
                    "unknown field `{name}`; the fields are device, architecture, vendor, key and source, and the defines follow `->`"
                ));
            }
        };
        if field.replace(value).is_some() {
            return Err(format!("`{name}` is given twice"));
        }
    }
    while winner.values.is_empty() || !line.is_at_end() {
        let (name, value) = line.pair("a define and its value, such as `GROUP=16`")?;
        if winner.values.iter().any(|(earlier, _)| earlier == name) {
            return Err(format!("`{name}` is given twice"));
        }
        winner.values.push((name.to_owned(), value));
    }
    winner.note = line.0.trim_start_matches('#').trim().to_owned();
    Ok(winner)
}

/// The rest of a line, which never starts with white space.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    #[inline]
    fn is_at_end(&self) -> bool {
        self.0.is_empty() || self.0.starts_with('#')
    }

    #[inline]
    fn take(&mut self, token: &str) -> bool {
        let rest = self.0.strip_prefix(token);
        self.0 = rest.map_or(self.0, str::trim_start);
        rest.is_some()
    }

    #[inline]
    fn word(&mut self, expected: &str) -> Result<&'a str, String> {
        let before_arrow = self.0.split(ARROW).next().unwrap_or_default();
        let word = before_arrow.split(|letter| !is_in_word(letter)).next();
        match word.filter(|word| !word.is_empty()) {
            Some(word) if self.take(word) => Ok(word),
            _ => Err(match self.0.chars().next() {
                Some(found) => format!("expected {expected}, and found {found:?}"),
                None => format!("expected {expected} before the end of the line"),
            }),
        }
    }

    /// `NAME=VALUE`, and a comma if one follows.
    #[inline]
    fn pair(&mut self, expected: &str) -> Result<(&'a str, String), String> {
        let name = self.word(expected)?;
        if !self.take("=") {
            return Err(format!(
                "expected `=` after `{name}`; a value with spaces goes in double quotes"
            ));
        }
        let value = match self.0.strip_prefix('"') {
            Some(rest) => self.unquote(rest)?,
            None => self.word(&format!("a value for `{name}`"))?.to_owned(),
        };
        self.take(",");
        Ok((name, value))
    }

    /// Reads from after an opening quote to after the closing one.
    #[inline]
    fn unquote(&mut self, rest: &'a str) -> Result<String, String> {
        let (mut value, mut letters) = (String::new(), rest.chars());
        loop {
            value.push(match letters.next().ok_or("a quote is not closed")? {
                '"' => break,
                '\\' => match letters.next() {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some(escaped @ ('"' | '\\')) => escaped,
                    _ => {
                        return Err(
                            r#"in quotes, `\` must be followed by `\`, `"`, `n` or `r`"#.to_owned()
                        );
                    }
                },
                letter => letter,
            });
        }
        self.0 = letters.as_str().trim_start();
        Ok(value)
    }
}

#[inline]
fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_:.+-".contains(letter)
}

/// `value` as it is if it is one word, and else in quotes.
#[inline]
fn quoted(value: &str) -> String {
    if !value.is_empty() && value.chars().all(is_in_word) {
        return value.to_owned();
    }
    let mut text = String::from('"');
    for letter in value.chars() {
        match letter {
            '\n' => text += "\\n",
            '\r' => text += "\\r",
            '"' | '\\' => _ = write!(text, "\\{letter}"),
            _ => text.push(letter),
        }
    }
    text + "\""
}
