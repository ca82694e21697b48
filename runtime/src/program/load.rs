//! The steps of getting a program, with a record of those that were passed over.

use std::{env, sync::Arc};

use clbake_bundle::{Digest, Limits, sha256, wire::Writer};
use clbake_frontend::{Flat, LineMap};

use super::{
    BuildLog, Inner, Origin, OriginKind, Program,
    driver::{self, Built},
};
use crate::{
    Cache, Context, Error, Result,
    cache::{
        entry::Entry,
        saver::{self, Save},
    },
    ffi::OwnedProgram,
    settings,
};

const FROM_SOURCE: &str = "CLBAKE_FROM_SOURCE";

/// Variables with which drivers let the user change what is built.
const DRIVER_VARIABLES: [&str; 6] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
    "POCL_WORK_GROUP_METHOD",
    "POCL_WORK_GROUP_SPECIALIZATION",
];

/// One attempt to get a program.
pub(crate) struct Load<'a> {
    pub(super) context: &'a Context,
    pub(super) name: &'a str,
    pub(super) options: &'a str,
    pub(super) skipped: Vec<String>,
    /// The logs of the last binary that did not build.
    pub(super) refusal_logs: Vec<BuildLog>,
    cache: Option<Cache>,
}

/// A program that was got in one way or another.
pub(super) struct Found {
    pub built: Built,
    pub kind: OriginKind,
    pub detail: Option<String>,
    pub limits: Limits,
    pub recipe: Option<Digest>,
}

impl Found {
    pub(super) fn new(built: Built, kind: OriginKind) -> Self {
        Self {
            built,
            kind,
            detail: None,
            limits: Limits::default(),
            recipe: None,
        }
    }
}

impl<'a> Load<'a> {
    /// Starts with no cache.
    pub(crate) fn new(context: &'a Context, name: &'a str, options: &'a str) -> Self {
        Self {
            context,
            name,
            options,
            skipped: Vec::new(),
            refusal_logs: Vec::new(),
            cache: None,
        }
    }

    /// Builds `flat`, and nothing else.
    pub(crate) fn source_only(self, flat: &Flat) -> Result<Program> {
        self.source(flat, None)
    }

    /// # Safety
    /// There is a binary for each device of the context, intact and made for that device.
    pub(crate) unsafe fn binaries_only(self, binaries: &[&[u8]]) -> Result<Program> {
        // SAFETY: the caller's promise.
        let built = unsafe { driver::from_binaries(self.context, binaries, self.options) };
        self.finish_or_fail(built)
    }

    /// # Safety
    /// `module` is valid SPIR-V for OpenCL.
    pub(crate) unsafe fn spirv_only(self, module: &[u8]) -> Result<Program> {
        // SAFETY: the caller's promise.
        let built = unsafe { driver::from_spirv(self.context, module, self.options) };
        self.finish_or_fail(built)
    }

    fn finish_or_fail(self, built: Result<Built>) -> Result<Program> {
        let built = built.map_err(|error| error.context(format!("cannot load `{}`", self.name)))?;
        Ok(self.finish(Found::new(built, OriginKind::Binary)))
    }

    /// Whether the user wants nothing but source to be used.
    pub(super) fn insists_on_source(&mut self) -> bool {
        let insists = settings::flag(FROM_SOURCE);
        if insists {
            self.skip(format!("{FROM_SOURCE} is set"));
        }
        insists
    }

    /// Uses the context's cache from here on, if it has one.
    pub(super) fn open_cache(&mut self) {
        match self.context.cache() {
            Ok(cache) => self.cache = Some(cache),
            Err(why) => self.skip(format!("no cache: {why}")),
        }
    }

    pub(super) fn skip(&mut self, why: impl Into<String>) {
        let why = why.into();
        if !self.skipped.contains(&why) {
            self.skipped.push(why);
        }
    }

    /// Records that the driver did not take `what`.
    pub(super) fn refused(&mut self, what: &str, error: &Error) {
        log::warn!(target: "clbake", "{}: {what} was refused: {error}", self.name);
        self.skip(format!("{what} was refused: {}", error.message()));
        self.refusal_logs = error.build_logs().to_vec();
    }

    /// A hash of `parts` and of all else that decides the binary, but for the device.
    pub(super) fn recipe(&self, parts: &[&[u8]]) -> Digest {
        let mut writer = Writer::default();
        writer.list(parts, |writer, part| writer.bytes(part));
        writer.text(self.options);
        for name in DRIVER_VARIABLES {
            writer.bytes(env::var_os(name).unwrap_or_default().as_encoded_bytes());
        }
        sha256(&[&writer.finish()])
    }

    /// The program that an earlier build of `recipe` left in the cache.
    pub(super) fn cached(&mut self, recipe: &Digest, map: Option<&LineMap>) -> Option<Found> {
        let cache = self.cache.as_ref()?;
        saver::settle(cache, recipe);
        let devices = self.context.devices().iter();
        let entries = devices.map(|device| cache.read(recipe, &device.identity().driver));
        let entries = entries.collect::<Result<Vec<_>, _>>();
        let entries = entries.map_err(|why| self.skip(why)).ok()?;
        // SAFETY: these are verified files of this user's, for the same drivers and devices.
        let built = unsafe { self.build_entries(entries, map) };
        let built = built.map_err(|error| self.refused("the cache entry", &error));
        Some(Found {
            recipe: Some(*recipe),
            ..Found::new(built.ok()?, OriginKind::Cache)
        })
    }

    /// # Safety
    /// There is an entry for each device, whose binary that device's driver has made.
    pub(super) unsafe fn build_entries(
        &self,
        entries: Vec<Entry>,
        map: Option<&LineMap>,
    ) -> Result<Built> {
        let binaries: Vec<_> = entries
            .iter()
            .map(|entry| entry.binary.as_slice())
            .collect();
        // SAFETY: the caller's promise.
        let built = unsafe { driver::from_binaries(self.context, &binaries, &entries[0].options)? };
        let logs = entries.into_iter().zip(self.context.devices());
        let logs =
            logs.map(|(entry, device)| BuildLog::new(device, &entry.options, entry.log, map));
        Ok(Built {
            logs: logs.collect(),
            ..built
        })
    }

    /// Builds `flat`, and caches it if it has a recipe.
    pub(super) fn source(self, flat: &Flat, recipe: Option<Digest>) -> Result<Program> {
        let built = driver::from_source(self.context, flat, self.options)
            .map_err(|error| error.context(format!("cannot build `{}`", self.name)))?;
        Ok(self.finish(Found {
            recipe,
            ..Found::new(built, OriginKind::Source)
        }))
    }

    /// Makes the program. If it has a recipe and is not from the cache, it goes there.
    pub(super) fn finish(mut self, found: Found) -> Program {
        let cache = self.cache.take();
        let cache = cache.filter(|_| found.recipe.is_some() && found.kind != OriginKind::Cache);
        let cache = cache.filter(|cache| {
            let created = cache.create();
            created
                .map_err(|error| self.skip(format!("no cache: {error}")))
                .is_ok()
        });
        let origin = Origin {
            kind: found.kind,
            detail: found.detail,
            skipped: self.skipped,
        };
        log::info!(target: "clbake", "{}: {origin}", self.name);
        for log in found
            .built
            .logs
            .iter()
            .filter(|log| !log.diagnostics().is_empty())
        {
            log::debug!(target: "clbake", "{}: {log}", self.name);
        }
        let program = Program(Arc::new(Inner {
            built: found.built,
            context: self.context.clone(),
            name: self.name.to_owned(),
            origin,
            limits: found.limits,
            recipe: found.recipe,
        }));
        if let Some(Err(error)) = cache.map(|cache| program.save_to(cache)) {
            log::warn!(target: "clbake", "{}: not saved to the cache: {error}", self.name);
        }
        program
    }
}

impl Program {
    fn save_to(&self, cache: Cache) -> Result<()> {
        let devices = self.context().devices().to_vec();
        let mut save = Save {
            cache,
            entries: Vec::new(),
            fetch: None,
            program: Arc::downgrade(&self.0) as _,
        };
        if devices[0].platform().is_pocl() {
            // SAFETY: the program is live.
            let handle = unsafe { OwnedProgram::retain(self.raw())? };
            save.entries = self.entries(vec![Vec::new(); devices.len()]);
            let kernels = self.kernel_names().to_vec();
            save.fetch = Some(Box::new(move || {
                driver::binaries(&handle, &devices, &kernels)
            }));
        } else {
            save.entries = self.entries(self.binaries()?);
        }
        saver::submit(save);
        Ok(())
    }

    /// Wraps each device's binary.
    pub(super) fn entries(&self, binaries: Vec<Vec<u8>>) -> Vec<Entry> {
        let entry = |(log, binary): (&BuildLog, _)| Entry {
            name: self.name().to_owned(),
            recipe: self.0.recipe.unwrap_or_default(),
            driver: log.device().identity().driver.clone(),
            options: log.options().to_owned(),
            log: log.raw().to_owned(),
            binary,
        };
        self.build_logs().iter().zip(binaries).map(entry).collect()
    }
}
