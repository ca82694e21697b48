//! Changes files so that they appear whole or not at all, and so that Cargo sees them.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::ui::{self, show};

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

/// Cargo cannot watch a file that is absent, so it would keep what it compiled without one.
pub(crate) fn touch(rust_file: &Path) {
    // Unix lets the owner of a read-only file set its time, and Windows wants it open for writing.
    let file = File::options()
        .read(true)
        .write(cfg!(windows))
        .open(rust_file);
    if let Err(error) = file.and_then(|file| file.set_modified(SystemTime::now())) {
        ui::warning(format_args!(
            "cannot touch `{}` ({error}); Cargo will use the new file once that file changes",
            show(rust_file)
        ));
    }
}

/// Keeps other commands from changing the files under `folder` until the result is dropped. The lock
/// is on the folder, so it leaves no file behind and holds across target folders.
#[cfg(unix)]
pub(crate) fn lock(folder: &Path) -> Result<File> {
    use rustix::{
        fs::{FlockOperation, flock},
        io::{Errno, retry_on_intr},
    };
    let file = File::open(folder).with_context(|| format!("cannot open `{}`", show(folder)))?;
    // Other errors mean that the file system has no locks. Cargo too goes on without them.
    if flock(&file, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK) {
        ui::status("Blocking", "waiting for another command to write its files");
        retry_on_intr(|| flock(&file, FlockOperation::LockExclusive))
            .with_context(|| format!("cannot lock `{}`", folder.display()))?;
    }
    Ok(file)
}

/// Keeps other commands from changing the files under `folder` until the result is dropped.
#[cfg(windows)]
pub(crate) fn lock(folder: &Path) -> Result<File> {
    use std::{os::windows::fs::OpenOptionsExt, thread, time::Duration};
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let mut options = File::options();
    options.write(true).create(true).share_mode(0);
    options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let open = || options.open(folder.join(".clbake-lock"));
    for _ in 0..300 {
        match open() {
            Ok(file) => return Ok(file),
            Err(_) => thread::sleep(Duration::from_millis(100)),
        }
    }
    open().with_context(|| format!("cannot lock `{}`", folder.display()))
}
