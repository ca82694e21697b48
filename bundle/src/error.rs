//! Why stored bytes could not be read or written.

use std::fmt;

use crate::{FORMAT_VERSION, MAX_LEN};

/// Why stored bytes could not be read or written. Displays as the end of a sentence whose subject
/// is the file: "`baked/a.clbake` is damaged: …".
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The bytes are something else than the named kind of file.
    NotA(&'static str),
    /// A Git LFS pointer stands in for the file.
    LfsPointer,
    /// A tool has converted the file's line ends.
    ConvertedAsText,
    /// A later release wrote the file, in this format version.
    Newer(u32),
    /// The bytes were changed or cut short.
    Damaged(&'static str),
    /// The file, or one binary in it, is past [`MAX_LEN`].
    TooLarge,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotA(kind) => write!(f, "is not a clbake {kind}"),
            Self::LfsPointer => {
                f.write_str("is a Git LFS pointer (`git lfs pull` fetches the file)")
            }
            Self::ConvertedAsText => f.write_str(
                "is damaged: its line ends were converted (mark it `binary` in .gitattributes)",
            ),
            Self::Newer(version) => write!(
                f,
                "has format {version}, and this clbake reads up to {FORMAT_VERSION} (update clbake)"
            ),
            Self::Damaged(why) => write!(f, "is damaged: {why}"),
            Self::TooLarge => write!(f, "is past the limit of {} MiB", MAX_LEN >> 20),
        }
    }
}

impl std::error::Error for Error {}
