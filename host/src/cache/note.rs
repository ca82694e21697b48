//! A small file in the place of an entry, which tells later runs why the program was not saved.

use std::{fmt, path::PathBuf};

use clbake_bundle::{Digest, Driver};

use super::{
    Cache,
    entry::Entry,
    files::{self, Draft, Readers},
};

pub(super) const NOTE_SUFFIX: &str = ".note";

/// Why a program is left to the driver's own cache.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Note {
    /// A later run that launches all its kernels saves it.
    Unlaunched,
    /// No later run saves it. They could not tell, since the driver's cache makes their launches quick.
    Costly,
}

impl Note {
    fn file_contents(self) -> &'static [u8] {
        match self {
            Self::Unlaunched => b"unlaunched",
            Self::Costly => b"costly",
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unlaunched => "left to PoCL's own cache until a run launches all its kernels",
            Self::Costly => "left to PoCL's own cache, since saving it would be slow",
        })
    }
}

impl Cache {
    pub(crate) fn read_note(&self, input_hash: &Digest, driver: &Driver) -> Option<Note> {
        let (_, bytes) = files::read_private(&self.note_path(input_hash, driver)).ok()?;
        [Note::Unlaunched, Note::Costly]
            .into_iter()
            .find(|note| note.file_contents() == bytes)
    }

    /// A note that cannot be written costs a later run some time, and nothing more.
    pub(super) fn write_note(&self, entry: &Entry, note: Note) {
        if self.read_note(&entry.input_hash, &entry.driver) == Some(note) {
            return;
        }
        log::debug!(target: "clbake", "{}: {note}", entry.name);
        let path = self.note_path(&entry.input_hash, &entry.driver);
        let _ = Draft::create(&path, Readers::Owner).and_then(|mut draft| {
            draft.write(note.file_contents())?;
            draft.commit()
        });
    }

    pub(super) fn note_path(&self, input_hash: &Digest, driver: &Driver) -> PathBuf {
        let mut path = self.path(input_hash, driver).into_os_string();
        path.push(NOTE_SUFFIX);
        path.into()
    }
}
