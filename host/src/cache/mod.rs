//! The disk cache of the binaries that drivers have built.
//!
//! An entry is one file, named by its key, and its modification time is its last use. There is no
//! index and no lock: files appear by rename, and a reader verifies what it gets.
//!
//! A program is saved by the thread that has built it, before its load returns. On PoCL that would be
//! too slow, and [`pending`] decides when to save.

pub(crate) mod entry;
pub(crate) mod files;
mod note;
pub(crate) mod pending;
mod setting;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use clbake_bundle::{Digest, Driver, sha256, wire::Writer};
use clbake_lean::{Order, PushAll};
use entry::Entry;
use files::{DRAFT_SUFFIX, Draft, Readers};
use note::NOTE_SUFFIX;
pub(crate) use note::Note;

use crate::{
    device::readable_size,
    error::{Error, ErrorKind, Result},
    settings,
};

const EXTENSION: &str = ".clcache";
const DEFAULT_LIMIT: u64 = 1 << 30;

/// A draft this old was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

/// A folder of binaries that drivers have built, so that the next run need not build them again.
///
/// Loading uses it without being asked, and no trouble with it ever fails a load.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cache {
    dir: PathBuf,
    limit: u64,
}

/// One file in a [`Cache`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheEntry {
    /// The file.
    pub path: PathBuf,
    /// Its size in bytes.
    pub size: u64,
    /// When it was last written or loaded.
    pub last_used: SystemTime,
    /// The program's name; `None` if the file is damaged.
    pub program: Option<String>,
    /// The device and driver that it is for; `None` if the file is damaged.
    pub device: Option<String>,
}

impl Cache {
    /// The cache in `CLBAKE_CACHE_DIR`, or else in the folder `clbake` of the user's cache folder,
    /// bounded by `CLBAKE_CACHE_LIMIT`. Contexts use it unless `CLBAKE_NO_CACHE` is set.
    ///
    /// # Errors
    /// The user has no cache folder, or the limit is not a size.
    pub fn from_env() -> Result<Self> {
        let dir = settings::path("CLBAKE_CACHE_DIR")
            .or_else(|| Some(user_cache_dir()?.join("clbake")))
            .ok_or_else(|| {
                let message = "the user has no cache folder; set CLBAKE_CACHE_DIR";
                Error::new(ErrorKind::Io, message)
            })?;
        let limit = settings::size("CLBAKE_CACHE_LIMIT")?;
        Ok(Self::new(dir).with_limit(limit.unwrap_or(DEFAULT_LIMIT)))
    }

    /// A cache of up to 1 GiB in `dir`, which is created when it is first needed. Give it to
    /// [`Context::set_cache`](crate::Context::set_cache).
    pub fn new(dir: impl AsRef<Path>) -> Self {
        // Saving happens later, perhaps in another working folder.
        let dir = std::path::absolute(&dir).unwrap_or_else(|_| dir.as_ref().to_owned());
        Self {
            dir,
            limit: DEFAULT_LIMIT,
        }
    }

    /// The same cache, bounded to `bytes`. The entries that were used longest ago go first.
    #[must_use]
    pub fn with_limit(mut self, bytes: u64) -> Self {
        self.limit = bytes;
        self
    }

    /// The folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The most bytes that the entries take together.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// The entries, the last used first.
    ///
    /// # Errors
    /// The folder exists and cannot be read.
    #[inline]
    pub fn entries(&self) -> Result<Vec<CacheEntry>> {
        let mut entries = self.scan()?;
        entries.retain(|entry| has_suffix(&entry.path, EXTENSION));
        for listed in &mut entries {
            if let Ok((_, bytes)) = files::read_private(&listed.path)
                && let Ok(entry) = Entry::decode(bytes)
            {
                listed.program = Some(entry.name);
                listed.device = Some(entry.driver.to_string());
            }
        }
        Ok(entries)
    }

    /// Deletes the entries and returns how many there were. Other files in the folder stay.
    ///
    /// # Errors
    /// The folder cannot be read, or an entry cannot be deleted.
    #[inline]
    pub fn clear(&self) -> Result<usize> {
        pending::discard(self);
        let mut count = 0;
        for CacheEntry { path, .. } in self.scan()? {
            match fs::remove_file(&path) {
                Ok(()) => count += usize::from(has_suffix(&path, EXTENSION)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(Error::io("delete", &path, &error)),
            }
        }
        Ok(count)
    }

    /// Saves now whatever the live contexts of this process have built and not saved, to any cache.
    ///
    /// That matters only on PoCL, where a program is saved by itself only once all its kernels have run,
    /// and only if that is quick. This call has PoCL compile every kernel, launched or not, which can
    /// take a minute.
    pub fn flush() {
        pending::save_all();
    }

    /// The verified entry for these build inputs and this driver, or why there is none.
    pub(crate) fn read(&self, input_hash: &Digest, driver: &Driver) -> Result<Entry, String> {
        let (file, bytes) =
            files::read_private(&self.path(input_hash, driver)).map_err(|error| {
                match error.kind() {
                    io::ErrorKind::NotFound => "not in the cache".to_owned(),
                    _ => format!("the cache entry cannot be used: {error}"),
                }
            })?;
        let entry = Entry::decode(bytes).map_err(|error| format!("the cache entry {error}"))?;
        if entry.input_hash != *input_hash || entry.driver != *driver {
            return Err("the cache entry is another program's".to_owned());
        }
        // Windows sets times only through a handle that may write.
        let now = SystemTime::now();
        let _ = file.set_modified(now).or_else(|_| {
            let file = fs::File::options()
                .append(true)
                .open(self.path(input_hash, driver))?;
            file.set_modified(now)
        });
        Ok(entry)
    }

    pub(crate) fn create(&self) -> Result<()> {
        files::create_private_dir(&self.dir).map_err(|error| Error::io("create", &self.dir, &error))
    }

    /// Fails if an entry could not be written now.
    fn check_writable(&self, entry: &Entry) -> Result<()> {
        self.draft(entry, &[0; 4096]).map(drop)
    }

    /// Writes the entries of the program `name`. A failure to get or to write them is only logged.
    pub(crate) fn save(&self, name: &str, entries: Result<Vec<Entry>>) {
        match entries.and_then(|entries| entries.iter().try_for_each(|entry| self.write(entry))) {
            Ok(()) => log::debug!(target: "clbake", "{name}: saved to the cache"),
            Err(error) => log::warn!(target: "clbake", "{name}: not saved to the cache: {error}"),
        }
    }

    fn write(&self, entry: &Entry) -> Result<()> {
        let bytes = entry.encode();
        if bytes.len() as u64 > self.limit {
            let message = format!(
                "it is larger than the limit of {}",
                readable_size(self.limit)
            );
            return Err(Error::new(ErrorKind::Io, message));
        }
        let written = self.draft(entry, &bytes)?.commit();
        written.map_err(|error| Error::io("write to", &self.dir, &error))?;
        let _ = fs::remove_file(self.note_path(&entry.input_hash, &entry.driver));
        self.evict()
    }

    fn draft(&self, entry: &Entry, bytes: &[u8]) -> Result<Draft> {
        Draft::create(&self.path(&entry.input_hash, &entry.driver), Readers::Owner)
            .and_then(|mut draft| draft.write(bytes).map(|()| draft))
            .map_err(|error| Error::io("write to", &self.dir, &error))
    }

    fn evict(&self) -> Result<()> {
        let mut total = 0u64;
        for entry in self.scan()? {
            let dead = if has_suffix(&entry.path, DRAFT_SUFFIX) {
                entry.last_used.elapsed().is_ok_and(|age| age > ABANDONED)
            } else {
                total = total.saturating_add(entry.size);
                total > self.limit
            };
            if dead {
                // Another process may have been first.
                let _ = fs::remove_file(&entry.path);
            }
        }
        Ok(())
    }

    /// Our own files, with drafts and notes, the last used first. Their contents are not read.
    fn scan(&self) -> Result<Vec<CacheEntry>> {
        let folder = match fs::read_dir(&self.dir) {
            Ok(folder) => folder,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(Error::io("read", &self.dir, &error)),
        };
        let ours = |file: fs::DirEntry| {
            file.file_name().to_str().filter(|name| is_ours(name))?;
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(CacheEntry {
                path: file.path(),
                size: metadata.len(),
                last_used: metadata.modified().ok()?,
                program: None,
                device: None,
            })
        };
        let mut entries = Vec::new();
        for file in folder {
            entries.push_all(file.ok().and_then(ours));
        }
        entries.order_by_key(|entry| std::cmp::Reverse(entry.last_used));
        Ok(entries)
    }

    fn path(&self, input_hash: &Digest, driver: &Driver) -> PathBuf {
        self.dir
            .join(key(entry::MAGIC, input_hash, driver) + EXTENSION)
    }
}

/// The SHA-256 of a format's magic, the hash of the build inputs and a driver, in hex.
pub(crate) fn key(magic: &[u8], input_hash: &Digest, driver: &Driver) -> String {
    let mut writer = Writer::default();
    driver.write(&mut writer);
    let digest = sha256(&[magic, input_hash, &writer.finish()]);
    digest.map(|byte| format!("{byte:02x}")).concat()
}

fn is_ours(name: &str) -> bool {
    name.split_once(EXTENSION).is_some_and(|(key, rest)| {
        key.len() == 2 * size_of::<Digest>()
            && key.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (rest.is_empty() || rest == NOTE_SUFFIX || rest.ends_with(DRAFT_SUFFIX))
    })
}

fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.to_string_lossy().ends_with(suffix)
}

fn user_cache_dir() -> Option<PathBuf> {
    let absolute = |name| Some(PathBuf::from(env::var_os(name)?)).filter(|path| path.is_absolute());
    if cfg!(windows) {
        absolute("LOCALAPPDATA")
    } else if cfg!(target_vendor = "apple") {
        Some(absolute("HOME")?.join("Library/Caches"))
    } else {
        absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
    }
}
