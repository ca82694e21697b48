//! Finds the files that Oclgrind names. A program names them from its package's folder.

use std::{cell::LazyCell, env, path::PathBuf};

use cargo_metadata::MetadataCommand;

use crate::source;

/// The folders that a file's name may start from.
pub(super) struct Sources(LazyCell<Vec<PathBuf>>);

impl Default for Sources {
    fn default() -> Self {
        Self(LazyCell::new(|| {
            let metadata = MetadataCommand::new().no_deps().exec();
            let packages = metadata.into_iter().flat_map(|metadata| metadata.packages);
            let folders =
                packages.filter_map(|package| Some(package.manifest_path.parent()?.into()));
            let mut folders = Vec::from_iter(folders.chain(env::current_dir()));
            folders.sort();
            folders.dedup();
            folders
        }))
    }
}

impl Sources {
    /// The path to show for `file`, and its text, unless several packages could be meant.
    pub(super) fn find(&self, file: &str, kernel: &str) -> (String, Option<String>) {
        let paths = self.0.iter().map(|folder| source::shown_path(folder, file));
        let texts = paths.filter_map(|path| Some((source::text(&path).ok()?, path)));
        let mut candidates: Vec<_> = texts.collect();
        candidates.sort();
        candidates.dedup();
        if candidates.len() > 1 {
            candidates.retain(|(text, _)| text.contains(kernel));
        }
        match <[_; 1]>::try_from(candidates) {
            Ok([(text, path)]) => (path, Some(text)),
            Err(_) => (file.to_owned(), None),
        }
    }
}
