//! Symbolic links to folders. After one, `..` leads to the parent of the link's target.

use std::{error::Error, fmt, fs, io, path::Path};

use super::path;
use crate::Open;

/// Linux follows no more links in one path than this.
const MOST_LINKS: usize = 40;

/// The answer that the folder which the front end has asked [`Open`] about is a symbolic link.
#[derive(Debug)]
pub struct Link {
    target: String,
}

impl Link {
    /// For an [`Open`] that reads from disk to call first, with the path that it was given and
    /// the folder at which relative paths start.
    ///
    /// # Errors
    /// The answer to pass on, if `path` asks about a folder.
    pub fn answer_for_folder(root: &Path, path: &str) -> io::Result<()> {
        let Some(folder) = path.strip_suffix('/') else {
            return Ok(());
        };
        let target = fs::read_link(root.join(folder))?;
        let target = target.to_string_lossy().into_owned();
        Err(io::Error::other(Self { target }))
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it is a link to `{}`", self.target)
    }
}

impl Error for Link {}

/// [`path::join`], in which `..` leaves the folder that a link leads to, as it does on disk.
pub(super) fn join(folder: &str, name: &str, open: &mut Open<'_>) -> String {
    let mut whole = path::concatenate(folder, name);
    let (mut checked, mut links) = (0, 0);
    while links < MOST_LINKS
        && let Some(found) = whole[checked..].find("/../")
    {
        let (before, after) = whole.split_at(checked + found);
        let left = path::join("", before);
        let may_be_link = !matches!(path::file_name(&left), "" | "..");
        match may_be_link.then(|| target(&left, open)).flatten() {
            Some(target) => {
                whole = path::concatenate(path::parent(&left), &target) + after;
                (checked, links) = (0, links + 1);
            }
            None => checked += found + "/..".len(),
        }
    }
    path::join("", &whole)
}

fn target(folder: &str, open: &mut Open<'_>) -> Option<String> {
    let answer = open(&format!("{folder}/")).err()?;
    Some(answer.downcast::<Link>().ok()?.target)
}
