//! Reads and writes files that only their owner can change, and that are never seen half-written.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process,
    sync::atomic::{AtomicU32, Ordering},
    time::SystemTime,
};

#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};

pub(super) const DRAFT_SUFFIX: &str = ".tmp";

/// Creates a folder, and the missing ones above it, for this user alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Reads a file that no other user can have written: a binary is code that this process will run.
pub(crate) fn read_private(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let mut options = OpenOptions::new();
    // Opening a named pipe would wait for a writer.
    #[cfg(unix)]
    options.custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW);
    let mut file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() > clbake_bundle::MAX_LEN as u64 {
        return Err(io::Error::other("it is not a file that clbake wrote"));
    }
    #[cfg(unix)]
    if metadata.uid() != crate::ffi::system::effective_user() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("another user can write to it"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((file, bytes))
}

/// Opens or creates a file to read and write, and keeps others from opening it so while it is open.
pub(crate) fn open_exclusive(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options
        .mode(0o600)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW);
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    let file = options.read(true).write(true).create(true).open(path)?;
    #[cfg(unix)]
    crate::ffi::system::try_lock(&file)?;
    Ok(file)
}

/// Who may read a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Readers {
    Owner,
    /// Whoever the process's umask allows.
    Default,
}

/// A file under a name of its own, which takes the place of its target in one step or is removed.
pub(crate) struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    pub(crate) fn create(target: &Path, readers: Readers) -> io::Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        // Containers that share a folder have equal process ids, so the time counts too.
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (id, count) = (process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let mut path = target.as_os_str().to_owned();
        path.push(format!(
            ".{id}-{count}-{}{DRAFT_SUFFIX}",
            time.subsec_nanos()
        ));
        let mut options = OpenOptions::new();
        if readers == Readers::Owner {
            #[cfg(unix)]
            options.mode(0o600);
        }
        Ok(Self {
            file: options.write(true).create_new(true).open(&path)?,
            path: path.into(),
            target: target.to_owned(),
        })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    /// There is no `fsync`: what a power cut leaves fails its checksum.
    pub(crate) fn commit(self) -> io::Result<()> {
        fs::rename(&self.path, &self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
