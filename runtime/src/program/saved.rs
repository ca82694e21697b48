//! Binaries that an application keeps in a folder of its own, one file for each device.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clbake_bundle::{Digest, Driver, sha256};
use clbake_frontend::LineMap;

use super::{
    OriginKind, Program,
    load::{Found, Load},
};
use crate::{
    Error, ErrorKind, Result,
    cache::{
        self,
        entry::Entry,
        files::{Draft, Readers},
    },
};

impl Program {
    /// Writes a file for each device into `dir`, which is created if need be, and returns their
    /// paths in the order of the devices. Equal devices share a file.
    ///
    /// A file holds the binary with its checksum and its driver's identity, for
    /// [`ProgramBuilder::saved_binaries`](crate::ProgramBuilder::saved_binaries). Its name comes
    /// from the program's name, the device and the driver.
    ///
    /// # Errors
    /// The driver gives no binary, or a file cannot be written.
    pub fn save_binaries(&self, dir: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let dir = dir.as_ref();
        if !self.0.limits.is_empty() {
            let message = format!(
                "cannot save `{}`: its baked binary has limits, which the file would not keep",
                self.name()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        fs::create_dir_all(dir).map_err(|error| Error::io("create", dir, &error))?;
        let save = |entry: Entry| {
            let path = dir.join(file_name(&entry.name, &entry.driver));
            Draft::create(&path, Readers::Default)
                .and_then(|mut draft| draft.write(&entry.encode()).and_then(|()| draft.commit()))
                .map_err(|error| Error::io("write", &path, &error))?;
            Ok(path)
        };
        self.entries(self.binaries()?)
            .into_iter()
            .map(save)
            .collect()
    }
}

impl Load<'_> {
    /// The program saved in `dir`, if it was built from `source` or there is none to compare with.
    ///
    /// # Safety
    /// A file that passes its checksum was written by [`Program::save_binaries`].
    pub(super) unsafe fn saved(
        &mut self,
        dir: &Path,
        source: Option<(&Digest, &LineMap)>,
    ) -> Option<Found> {
        let read = |driver: &Driver| {
            let path = dir.join(file_name(self.name, driver));
            let bytes =
                fs::read(&path).map_err(|error| Error::io("read", &path, &error).to_string())?;
            let path = path.display();
            let entry = Entry::decode(&bytes).map_err(|why| format!("{path} {why}"))?;
            if entry.driver != *driver {
                Err(format!("{path} is for {}", entry.driver))
            } else if source.is_some_and(|(recipe, _)| *recipe != entry.recipe) {
                Err(format!("{path} was built from other source or options"))
            } else {
                Ok(entry)
            }
        };
        let devices = self.context.devices().iter();
        let entries: Result<Vec<_>, _> = devices
            .map(|device| read(&device.identity().driver))
            .collect();
        let entries = entries.map_err(|why| self.skip(why)).ok()?;
        let recipe = Some(entries[0].recipe);
        // SAFETY: the caller's promise, and each file is for its device's driver.
        let built = unsafe { self.build_entries(entries, source.map(|(_, map)| map)) };
        let built = built.map_err(|error| self.refused("the saved binary", &error));
        Some(Found {
            detail: Some(format!("saved in {}", dir.display())),
            recipe,
            ..Found::new(built.ok()?, OriginKind::Binary)
        })
    }
}

/// The words are for people; the hash keeps apart what they do not.
fn file_name(program: &str, driver: &Driver) -> String {
    let plain = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut words = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        words.truncate(64);
        words
    };
    let hash = cache::key(&sha256(&[program.as_bytes()]), driver);
    format!(
        "{}-{}-{}.clbin",
        plain(program),
        plain(&driver.device),
        &hash[..12]
    )
}
