//! What to read, and with which settings.

use std::{fmt, str::FromStr};

use clbake_lean::{Collect, PushAll};

use crate::{
    DefineValue,
    lexer::{comment_end, line_end, quoted},
    options,
};

/// One program, or one variant of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    /// The files to join, in order.
    pub files: Vec<String>,
    /// The folders that `#include` searches, in order.
    pub include: Vec<String>,
    /// Macros defined before the first file. Of two with one name, the later counts.
    pub defines: Vec<Define>,
    /// Macros that get their values when the program is loaded.
    pub runtime_defines: Vec<RuntimeDefine>,
    /// The extensions and features that every device of the program has.
    pub requires: Vec<String>,
    /// The language version.
    pub std: Std,
    /// The remaining compiler options, a word each.
    pub options: Vec<String>,
    /// How much of the source is checked.
    pub check: Check,
}

impl Request {
    /// Adds options as they stand on a command line, quotes included. `-D`, `-I` and `-cl-std` go
    /// to their own fields.
    ///
    /// # Errors
    /// A sentence that says which option is malformed, and how to write it.
    pub fn add_options(&mut self, text: &str) -> Result<(), String> {
        let mut changed = self.clone();
        options::add(&mut changed, text)?;
        *self = changed;
        Ok(())
    }

    /// Whether `option` is among [`Request::options`].
    pub fn has_option(&self, option: &str) -> bool {
        self.options.iter().any(|word| word == option)
    }

    /// The options for `clBuildProgram`, starting with `-cl-std`.
    pub fn driver_options(&self) -> String {
        let mut text = format!("-cl-std={}", self.std);
        for option in &self.options {
            text.push(' ');
            text.push_str(option);
        }
        text
    }
}

/// A macro given from outside the source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Define {
    name: String,
    value: String,
}

impl Define {
    /// A macro `name`, which may carry a parameter list (`MAX(a, b)`), that expands to `value`.
    ///
    /// # Errors
    /// A sentence that says why this cannot be one `#define`.
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        let name = name.trim();
        if !is_macro_head(name) {
            return Err(format!(
                "`{}` is not the name of a macro; write it like `TILE` or `MAX(a, b)`",
                name.escape_debug()
            ));
        }
        let value = one_line(value).map_err(|why| format!("the value of `{name}` {why}"))?;
        Ok(Self {
            name: name.to_owned(),
            value,
        })
    }

    /// The name without its parameter list.
    pub fn bare_name(&self) -> &str {
        self.name.split('(').next().unwrap_or_default()
    }

    /// The name, with its parameter list if it has one.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The replacement text.
    pub fn value(&self) -> &str {
        &self.value
    }
}

pub(crate) fn is_identifier(text: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    !text.is_empty() && !text.starts_with(char::is_numeric) && text.chars().all(is_part)
}

/// Whether `text` is a name that can be defined, with or without a parameter list.
fn is_macro_head(text: &str) -> bool {
    let (name, list) = text.split_once('(').unwrap_or((text, ")"));
    let Some(list) = list.strip_suffix(')') else {
        return false;
    };
    let list = list.trim_matches(' ');
    let named = match list
        .strip_suffix("...")
        .map(|rest| rest.trim_end_matches(' '))
    {
        Some(rest) if rest.len() > 1 => rest.strip_suffix(',').unwrap_or(rest),
        Some(rest) => rest,
        None => list,
    };
    let is_list = named.is_empty()
        || named
            .split(',')
            .all(|parameter| is_identifier(parameter.trim_matches(' ')));
    is_identifier(name) && name != "defined" && is_list
}

/// A macro's value as one line that ends where it seems to, or what prevents that.
fn one_line(value: &str) -> Result<String, &'static str> {
    let line = replace_gaps(value, |_, out| out.push(b' '))?
        .trim()
        .to_owned();
    if line.ends_with('\\') || crate::source::Text::new(line.clone()).code().trim_end() != line {
        return Err("ends with a backslash");
    }
    Ok(line)
}

/// `value` with what `replace` writes for each of its comments and line ends.
fn replace_gaps(
    value: &str,
    replace: impl Fn(&[u8], &mut Vec<u8>),
) -> Result<String, &'static str> {
    if value.contains('\0') {
        return Err("holds a NUL character");
    }
    // Trigraphs and splices go first, because they decide where quotes and comments end.
    let text = crate::source::Text::new(value.replace("\r\n", "\n").replace('\r', "\n") + " ;");
    let code = text.code().strip_suffix(" ;\n").unwrap_or_default();
    let (bytes, end) = (code.as_bytes(), code.len());
    let (mut line, mut at) = (Vec::new(), 0);
    while at < end {
        let (next, is_space) = match bytes[at..] {
            [b'/', b'/', ..] => (line_end(bytes, at, end), true),
            [b'/', b'*', ..] => (
                comment_end(bytes, at, end).ok_or("opens a comment that it does not close")?,
                true,
            ),
            [b'"' | b'\'', ..] => match quoted(bytes, at, end) {
                (crate::token::Kind::Stray, _) => {
                    return Err("opens a quote that it does not close on the same line");
                }
                (_, next) => (next, false),
            },
            _ => (at + 1, bytes[at] == b'\n'),
        };
        if is_space {
            replace(&bytes[at..next], &mut line);
        } else {
            line.extend_from_slice(&bytes[at..next]);
        }
        at = next;
    }
    Ok(String::from_utf8_lossy(&line).into_owned())
}

/// Reads `NAME=VALUE`, or `NAME` for the value 1, as `-D` does.
impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        Self::new(name, value)
    }
}

/// A macro that gets its value when the program is loaded.
#[derive(Debug, Clone, PartialEq)]
pub struct RuntimeDefine {
    /// The macro's name.
    pub name: String,
    /// The value that the source is read with. It is not written into the flat source.
    pub sample: DefineValue,
}

impl RuntimeDefine {
    /// The sample of text for which no value is known: a name that is left to the driver.
    pub const UNKNOWN_TEXT: &str = "__clbake_text";
}

/// Checks that `text` can be the value of the run-time define `name`.
///
/// # Errors
/// A sentence that says why it cannot.
pub fn check_text(name: &str, text: &str) -> Result<(), String> {
    text_lines(name, text).map(drop)
}

/// The lines of a text define, with blanks in place of its comments.
pub(crate) fn text_lines(name: &str, text: &str) -> Result<Vec<String>, String> {
    let refuse = |why: &str| format!("the value of `{name}` {why}");
    let text = text.trim_start_matches('\u{feff}').to_owned() + "\n\n";
    one_line(&text).map_err(refuse)?;
    let blank = |bytes: &[u8], out: &mut Vec<u8>| {
        out.push_all(
            bytes
                .iter()
                .map(|&byte| if byte == b'\n' { byte } else { b' ' }),
        );
    };
    let code = replace_gaps(&text, blank).map_err(refuse)?;
    let lines = code.trim_end().split('\n').map_vec(str::to_owned);
    match lines
        .iter()
        .position(|line| line.trim_start().starts_with('#'))
    {
        Some(index) => Err(refuse(&format!(
            "has a directive on line {}, which no macro can hold; write a pragma as `_Pragma(\"unroll\")`",
            index + 1
        ))),
        None => Ok(lines),
    }
}

/// A version of OpenCL C.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the variants are version numbers")]
pub enum Std {
    Cl10,
    Cl11,
    #[default]
    Cl12,
    Cl20,
    Cl30,
    Cl31,
}

/// Writes the value of `-cl-std`, such as `CL1.2`.
impl fmt::Display for Std {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cl10 => "CL1.0",
            Self::Cl11 => "CL1.1",
            Self::Cl12 => "CL1.2",
            Self::Cl20 => "CL2.0",
            Self::Cl30 => "CL3.0",
            Self::Cl31 => "CL3.1",
        })
    }
}

impl FromStr for Std {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Cl10, Self::Cl11, Self::Cl12, Self::Cl20, Self::Cl30, Self::Cl31]
            .into_iter()
            .find(|std| std.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a version of OpenCL C; use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1"
                )
            })
    }
}

/// How much of the source is checked before a driver sees it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Check {
    /// Declarations, and the syntax and identifiers of function bodies.
    #[default]
    Bodies,
    /// Declarations only.
    Interface,
}
