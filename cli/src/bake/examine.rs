//! Looks in a new binary for what must not be shipped.

use std::{
    env,
    path::{MAIN_SEPARATOR, PathBuf},
};

use anyhow::{Result, bail};
use clbake_bundle::{Entry, Task};
use memchr::memmem;

use super::leak::{PieceKind, SourceSearch, Texts};

/// What to look for in the binaries of one program. Making it reads the text of every build, so
/// one serves all of the program's entries.
pub(super) struct Examiner {
    source: SourceSearch,
    /// Folders of this machine that the source does not name itself.
    folders: Vec<String>,
}

impl Examiner {
    pub fn new(task: &Task) -> Result<Self> {
        let mut texts = Texts::default();
        texts.add_builds(task);
        let folders = [
            env::current_dir().ok(),
            env::home_dir(),
            Some(env::temp_dir()),
        ];
        let folders = (folders.into_iter().flatten())
            .filter(|folder| folder.parent().is_some())
            .map(|folder| PathBuf::from_iter(folder.components()))
            .map(|folder| format!("{}{MAIN_SEPARATOR}", folder.display()))
            .filter(|folder| !task.builds.iter().any(|build| build.text.contains(folder)));
        Ok(Self {
            source: texts.finish()?,
            folders: folders.collect(),
        })
    }

    /// Fails if the binary holds source text. Returns a warning if it holds a path of this
    /// machine: that is the compiler's doing, and the user may have no way round it.
    pub fn examine(&self, entry: &Entry<'_>) -> Result<Option<String>> {
        let binary = entry.unpack()?;
        if (self.source.find(&binary)).is_some_and(|piece| piece.kind == PieceKind::Code) {
            bail!(
                "the binary holds the program's source text\n\
                 Some compilers put it there under a debugging option such as `-g`."
            );
        }
        let held = self.folders.iter().find(|folder| {
            memmem::find(&binary, folder.as_bytes()).is_some() || entry.made_by.contains(*folder)
        });
        Ok(held.map(|folder| format!("the compiler left a path under `{folder}` in the binary")))
    }
}
