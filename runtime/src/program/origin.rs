//! Where a program came from.

use std::fmt;

/// Where a [`Program`](crate::Program) came from, and why not from somewhere quicker.
///
/// It displays as one line that starts with its [`kind`](Self::kind), such as
/// `source (not baked; not in the cache)`. The same line goes to [`log`] at the level `info`.
#[derive(Clone, PartialEq, Eq)]
pub struct Origin {
    pub(super) kind: OriginKind,
    /// Which binary it was, if there was one.
    pub(super) detail: Option<String>,
    pub(super) skipped: Vec<String>,
}

/// The places that a program can come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OriginKind {
    /// The bundle in the executable.
    Baked,
    /// The disk cache.
    Cache,
    /// The driver built it from source.
    Source,
    /// A binary that the application gave to a [`ProgramBuilder`](crate::ProgramBuilder).
    Binary,
}

impl Origin {
    /// The place that was used.
    pub fn kind(&self) -> OriginKind {
        self.kind
    }

    /// Why each earlier place was not used, in the order of trying. The wording may change.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = self.detail.iter().chain(&self.skipped);
        match notes.map(String::as_str).collect::<Vec<_>>().as_slice() {
            [] => self.kind.fmt(f),
            notes => write!(f, "{} ({})", self.kind, notes.join("; ")),
        }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Writes `baked`, `cache`, `source` or `binary`.
impl fmt::Display for OriginKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baked => "baked",
            Self::Cache => "cache",
            Self::Source => "source",
            Self::Binary => "binary",
        })
    }
}
