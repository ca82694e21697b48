//! Where a program came from.

use std::fmt;

use clbake_lean::Collect;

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
    /// After `load_tuned`, which winner it is and why.
    pub(super) winner: Option<(WinnerKind, String)>,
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

/// Whose run-time defines `load_tuned` has taken, in the order in which it looks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WinnerKind {
    /// The winner that `tune` has kept on this machine.
    Machine,
    /// The committed winner for a device of this name.
    Device,
    /// A committed winner for this architecture.
    Architecture,
    /// A committed winner for this vendor and type of device.
    Vendor,
    /// A committed line that names no device.
    AnyDevice,
    /// No winner, but the default.
    Default,
}

impl Origin {
    /// Which winner `load_tuned` took; `None` after any other load. The displayed line also has its
    /// values, and why closer winners were passed over.
    pub fn winner(&self) -> Option<WinnerKind> {
        self.winner.as_ref().map(|(kind, _)| *kind)
    }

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
        match notes.map_vec(String::as_str).as_slice() {
            [] => self.kind.fmt(f),
            notes => write!(f, "{} ({})", self.kind, notes.join("; ")),
        }?;
        match &self.winner {
            Some((_, explanation)) => write!(f, ", with {explanation}"),
            None => Ok(()),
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
