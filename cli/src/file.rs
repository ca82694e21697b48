//! Files that appear whole or not at all.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result};

/// Writes `path` by renaming a finished file onto it, and makes the folders that lead there. A
/// file that was there keeps its permissions.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // Opened like any new file: a temporary one would be private to its owner.
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(bytes)?;
        if let Ok(old) = fs::metadata(path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(path).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))?;
    Ok(())
}
