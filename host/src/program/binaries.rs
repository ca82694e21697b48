//! Programs from binaries that are not baked: those in the cache, those that an application keeps in
//! a folder of its own, and those that a tool hands over.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clbake_bundle::{DeviceIdentity, Digest, Driver, sha256};
use clbake_frontend::LineMap;
use clbake_lean::Collect;

use super::{
    BuildLog, OriginKind, Program,
    driver::{self, Built},
    load::{Load, Loaded},
    parameters::Parameters,
};
use crate::{
    cache::{
        self,
        entry::{Entry, MAGIC_1},
        files::{Draft, Readers},
    },
    error::{Error, ErrorKind, Result},
    queue::Context,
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
        Entry::with_binaries(self.entries(), self.binaries()?)
            .into_iter()
            .map(save)
            .collect()
    }
}

impl Load<'_> {
    /// The program that an earlier build of the same inputs left in the cache.
    pub(super) fn cached(&mut self, input_hash: &Digest, map: Option<&LineMap>) -> Option<Loaded> {
        let cache = self.cache.as_ref()?;
        let devices = self.context.devices().iter();
        let entries = devices.map(|device| cache.read(input_hash, &device.identity().driver));
        let entries = entries.collect_ok();
        let entries = entries.map_err(|why| self.skip(why)).ok()?;
        // SAFETY: these are verified files of this user's, for the same drivers and devices.
        let built = unsafe { self.build_entries(entries, map) };
        let built = built.map_err(|error| self.refused("the cache entry", &error));
        Some(Loaded {
            input_hash: Some(*input_hash),
            ..Loaded::new(built.ok()?, OriginKind::Cache)
        })
    }

    /// # Safety
    /// There is an entry for each device, whose binary that device's driver has made.
    unsafe fn build_entries(&self, entries: Vec<Entry>, map: Option<&LineMap>) -> Result<Built> {
        let binaries = entries.iter().map_vec(|entry| entry.binary.as_slice());
        // SAFETY: the caller's promise.
        let built = unsafe { driver::from_binaries(self.context, &binaries, &entries[0].options)? };
        let stored_parameters = Parameters::decode(&entries[0].parameters);
        let logs = entries.into_iter().zip(self.context.devices());
        let logs =
            logs.map(|(entry, device)| BuildLog::new(device, &entry.options, entry.log, map));
        Ok(Built {
            logs: logs.collect_vec(),
            stored_parameters,
            ..built
        })
    }

    /// The program saved in `dir`, if it was built from `source` or there is none to compare with.
    ///
    /// # Safety
    /// A file that passes its checksum was written by [`Program::save_binaries`].
    #[inline]
    pub(super) unsafe fn saved(
        &mut self,
        dir: &Path,
        source: Option<(&Digest, &LineMap)>,
    ) -> Option<Loaded> {
        let read = |identity: &DeviceIdentity| {
            let path_for = |driver| dir.join(file_name(self.name, driver));
            let older = identity.driver_without_chip();
            let driver = match &older {
                Some(older) if !path_for(&identity.driver).exists() && path_for(older).exists() => {
                    older
                }
                _ => &identity.driver,
            };
            let path = path_for(driver);
            let bytes =
                fs::read(&path).map_err(|error| Error::io("read", &path, &error).to_string())?;
            let path = path.display();
            let entry = Entry::decode(&bytes).map_err(|why| format!("{path} {why}"))?;
            if entry.driver != *driver {
                Err(format!("{path} is for {}", entry.driver))
            } else if source.is_some_and(|(input_hash, _)| *input_hash != entry.input_hash) {
                Err(format!("{path} was built from other source or options"))
            } else {
                Ok(entry)
            }
        };
        let devices = self.context.devices().iter();
        let entries = devices.map(|device| read(device.identity())).collect_ok();
        let entries = entries.map_err(|why| self.skip(why)).ok()?;
        let input_hash = Some(entries[0].input_hash);
        // SAFETY: the caller's promise, and each file is for its device's driver.
        let built = unsafe { self.build_entries(entries, source.map(|(_, map)| map)) };
        let built = built.map_err(|error| self.refused("the saved binary", &error));
        Some(Loaded {
            detail: Some(format!("saved in {}", dir.display())),
            input_hash,
            ..Loaded::new(built.ok()?, OriginKind::Binary)
        })
    }

    fn finish_binary(self, built: Result<Built>) -> Result<Program> {
        let built = built.map_err(|error| error.context(format!("cannot load `{}`", self.name)))?;
        Ok(self.finish(Loaded::new(built, OriginKind::Binary)))
    }
}

/// Hands a driver's binary, a cubin or PTX to every device of `context`.
///
/// # Safety
/// The binary is intact and made for those devices.
pub unsafe fn load_binary(
    context: &Context,
    name: &str,
    binary: &[u8],
    options: &str,
) -> Result<Program> {
    let binaries = vec![binary; context.devices().len()];
    // SAFETY: the caller's promise.
    let built = unsafe { driver::from_binaries(context, &binaries, options) };
    Load::new(context, name, options).finish_binary(built)
}

/// Builds SPIR-V, if every device of `context` takes it.
///
/// # Safety
/// The module is valid SPIR-V for OpenCL.
#[inline]
pub unsafe fn load_spirv(
    context: &Context,
    name: &str,
    module: &[u8],
    options: &str,
) -> Result<Program> {
    // SAFETY: the caller's promise.
    let built = unsafe { driver::from_spirv(context, module, options) };
    Load::new(context, name, options).finish_binary(built)
}

/// The words are for people; the hash keeps apart what they do not.
#[inline]
fn file_name(program: &str, driver: &Driver) -> String {
    let plain = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut words = words
            .filter(|word| !word.is_empty())
            .collect_vec()
            .join("-");
        words.truncate(64);
        words
    };
    // The name stays the same when the format changes, so that older files are found.
    let hash = cache::key(MAGIC_1, &sha256(&[program.as_bytes()]), driver);
    format!(
        "{}-{}-{}.clbin",
        plain(program),
        plain(&driver.device),
        &hash[..12]
    )
}
