//! Files that appear whole or not at all.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Writes `path` by way of a [`Draft`], unless it is a stream.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if !is_stream(path) {
        return Draft::new(path, bytes)?.commit();
    }
    let stream = File::options().append(true).open(path);
    (stream.and_then(|mut stream| stream.write_all(bytes))).with_context(|| cannot_write(path))
}

/// Fails if [`write()`] would, and leaves any file at `path` as it is.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    if !is_stream(path) {
        Draft::new(path, &[])?;
    }
    Ok(())
}

/// Whether `path` is a pipe, a device or an open file of this process. After `> log`,
/// `/dev/stdout` leads to a plain file, which must not be replaced under the shell.
fn is_stream(path: &Path) -> bool {
    let open_files = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    open_files.iter().any(|start| path.starts_with(start))
        || fs::metadata(path).is_ok_and(|old| !old.is_file() && !old.is_dir())
}

/// A finished file that waits beside the one that it will replace. Dropping it deletes it.
pub(crate) struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    /// Makes the folders that lead to `path`, and the draft. A link at `path` stays a link, and a
    /// file that is there keeps its permissions.
    pub(crate) fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let write = || {
            let folder = real.parent().unwrap_or(&real);
            fs::create_dir_all(folder)?;
            // Opened like any new file: a temporary one would be private to its owner.
            let mut builder = tempfile::Builder::new();
            let mut file =
                (builder.prefix(".clbake-")).make_in(folder, |path| File::create_new(path))?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            match fs::metadata(&real) {
                Ok(old) if old.is_file() => file.as_file().set_permissions(old.permissions())?,
                // Renaming would replace a device or a pipe.
                Ok(_) => return Err(io::Error::other("it is not a plain file")),
                Err(_) => {}
            }
            Ok(file)
        };
        let file = write().with_context(|| cannot_write(path))?;
        Ok(Self { file, path: real })
    }

    pub(crate) fn with_permissions(self, permissions: Permissions) -> Result<Self> {
        (self.file.as_file().set_permissions(permissions))
            .with_context(|| cannot_write(&self.path))?;
        Ok(self)
    }

    /// Puts the file in its place.
    pub(crate) fn commit(self) -> Result<()> {
        let renamed = self.file.persist(&self.path).map_err(|failed| failed.error);
        renamed.map(drop).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write `{}`", path.display())
}
