//! The package being compiled: its files, and what Cargo and `bake` say of it.

use std::{
    env, fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use clbake_bundle::{BINARY_ONLY_VARIABLE, MAX_LEN, RECORD_VARIABLE};
use clbake_frontend::Link;

pub struct Package {
    pub name: String,
    /// The manifest's folder, where all paths start.
    pub dir: PathBuf,
    /// Whether `bake` has named this package as binary-only.
    pub binary_only: bool,
    /// Where to record invocations, while a command is finding them.
    pub record_dir: Option<PathBuf>,
    /// Whether this is an integration test or a benchmark, whose programs are never baked.
    pub is_test: bool,
}

impl Package {
    /// `None` if the compiler was not started by Cargo.
    pub fn current() -> Option<Self> {
        let text = |variable| env::var(variable).unwrap_or_default();
        let name = text("CARGO_PKG_NAME");
        let versioned = format!("{name}@{}", text("CARGO_PKG_VERSION"));
        let is_us = |item: &str| !item.is_empty() && (item == name || item == versioned);
        Some(Self {
            dir: env::var_os("CARGO_MANIFEST_DIR")?.into(),
            binary_only: text(BINARY_ONLY_VARIABLE)
                .split(',')
                .map(str::trim)
                .any(is_us),
            record_dir: env::var_os(RECORD_VARIABLE)
                .filter(|dir| !dir.is_empty())
                .map(Into::into),
            is_test: env::var_os("CARGO_TARGET_TMPDIR").is_some(),
            name,
        })
    }

    /// The full path of `path`, in which `\` is a separator on every system.
    pub fn locate(&self, path: &str) -> PathBuf {
        self.dir.join(path.replace('\\', "/"))
    }

    pub fn open(&self, path: &str) -> io::Result<Box<dyn Read>> {
        Link::answer_for_folder(&self.dir, path)?;
        Ok(Box::new(open_file(&self.locate(path))?))
    }

    /// The bytes of a bundle, cut just past the limit so that its parser reports the size.
    pub fn read_bundle(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        open_file(&self.dir.join(path))?
            .take(MAX_LEN as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn open_file(path: &Path) -> io::Result<fs::File> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => fs::File::open(path),
        // A folder does not hide a header of its name further along the search path.
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::NotFound.into()),
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
            Err(io::ErrorKind::NotFound.into())
        }
        // Opening a pipe would block the compiler.
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) => Err(error),
    }
}
