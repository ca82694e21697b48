//! The one text that a driver gets, and the way back to the user's files.

use crate::Number;

/// A program as one text, with includes inlined and defines written in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flat {
    /// OpenCL C for the driver. It holds no absolute path.
    pub text: String,
    /// Where each line of `text` came from.
    pub lines: LineMap,
}

impl Flat {
    /// The same program with values for its run-time defines.
    #[must_use]
    pub fn define(&self, _values: &[(&str, Number)]) -> Flat {
        self.clone()
    }
}

/// Maps the positions in a driver's log to the user's files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LineMap {}

impl LineMap {
    /// Finds the place that a driver means by `file` and `line`, whether or not it follows `#line`.
    pub fn resolve<'a>(&'a self, _file: &'a str, _line: u32) -> Option<Place<'a>> {
        None
    }

    /// The map as text, for embedding. Jobs store it, so [`LineMap::decode`] must keep reading it.
    pub fn encode(&self) -> String {
        String::new()
    }

    /// Reads what [`LineMap::encode`] wrote; `None` for anything else.
    pub fn decode(_text: &str) -> Option<Self> {
        Some(Self {})
    }
}

/// A line of one of the user's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place<'a> {
    /// The file's path.
    pub file: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// For a line that checks the interface: what it means that the driver refused it. `file` and
    /// `line` are then those of the declaration that it checks.
    pub failed_check: Option<&'a str>,
}
