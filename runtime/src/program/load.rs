//! The steps of getting a program, with a record of those that were passed over.

use std::{env, sync::Arc};

use clbake_bundle::{Digest, Limits, sha256, wire::Writer};
use clbake_frontend::Flat;

use super::{
    BuildLog, Inner, Origin, OriginKind, Program,
    driver::{self, Built},
};
use crate::{
    cache::{
        Cache,
        entry::Entry,
        saver::{self, Save},
    },
    error::{Error, Result},
    queue::Context,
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
pub(super) struct Load<'a> {
    pub(super) context: &'a Context,
    pub(super) name: &'a str,
    pub(super) options: &'a str,
    pub(super) skipped: Vec<String>,
    /// The logs of the last binary that did not build.
    pub(super) refusal_logs: Vec<BuildLog>,
    pub(super) cache: Option<Cache>,
}

/// A program that was got in one way or another.
pub(super) struct Loaded {
    pub built: Built,
    pub kind: OriginKind,
    pub detail: Option<String>,
    pub limits: Limits,
    pub input_hash: Option<Digest>,
}

impl Loaded {
    pub(super) fn new(built: Built, kind: OriginKind) -> Self {
        Self {
            built,
            kind,
            detail: None,
            limits: Limits::default(),
            input_hash: None,
        }
    }
}

impl<'a> Load<'a> {
    /// Starts with no cache.
    pub(super) fn new(context: &'a Context, name: &'a str, options: &'a str) -> Self {
        Self {
            context,
            name,
            options,
            skipped: Vec::new(),
            refusal_logs: Vec::new(),
            cache: None,
        }
    }

    /// Whether the user has asked for source wherever there is some. The origin then says so.
    pub(super) fn source_is_forced(&mut self) -> bool {
        let is_forced = settings::flag(FROM_SOURCE);
        if is_forced {
            self.skip(format!("{FROM_SOURCE} is set"));
        }
        is_forced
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
    pub(super) fn input_hash(&self, parts: &[&[u8]]) -> Digest {
        let mut writer = Writer::default();
        writer.list(parts, |writer, part| writer.bytes(part));
        writer.text(self.options);
        for name in DRIVER_VARIABLES {
            writer.bytes(env::var_os(name).unwrap_or_default().as_encoded_bytes());
        }
        sha256(&[&writer.finish()])
    }

    /// Builds `flat`, and caches it if the hash of its inputs is given.
    pub(super) fn source(self, flat: &Flat, input_hash: Option<Digest>) -> Result<Program> {
        let built = driver::from_source(self.context, flat, self.options)
            .map_err(|error| error.context(format!("cannot build `{}`", self.name)))?;
        Ok(self.finish(Loaded {
            input_hash,
            ..Loaded::new(built, OriginKind::Source)
        }))
    }

    /// Makes the program. It goes into the cache, if its inputs are known and it did not come from there.
    pub(super) fn finish(mut self, loaded: Loaded) -> Program {
        let cache = self.cache.take();
        let cache =
            cache.filter(|_| loaded.input_hash.is_some() && loaded.kind != OriginKind::Cache);
        let cache = cache.filter(|cache| {
            let created = cache.create();
            created
                .map_err(|error| self.skip(format!("no cache: {error}")))
                .is_ok()
        });
        let origin = Origin {
            kind: loaded.kind,
            detail: loaded.detail,
            skipped: self.skipped,
        };
        log::info!(target: "clbake", "{}: {origin}", self.name);
        for log in loaded
            .built
            .logs
            .iter()
            .filter(|log| !log.diagnostics().is_empty())
        {
            log::debug!(target: "clbake", "{}: {log}", self.name);
        }
        let program = Program(Arc::new(Inner {
            built: loaded.built,
            context: self.context.clone(),
            name: self.name.to_owned(),
            origin,
            limits: loaded.limits,
            input_hash: loaded.input_hash,
        }));
        if let Some(Err(error)) = cache.map(|cache| program.save_to(cache)) {
            log::warn!(target: "clbake", "{}: not saved to the cache: {error}", self.name);
        }
        program
    }
}

/// Builds `flat` with exactly `options`, and with no cache.
pub fn build(context: &Context, name: &str, flat: &Flat, options: &str) -> Result<Program> {
    Load::new(context, name, options).source(flat, None)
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
        if devices[0].quirks().compiles_all_kernels_for_binary {
            let handle = self.handle().try_clone()?;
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
            input_hash: self.0.input_hash.unwrap_or_default(),
            driver: log.device().identity().driver.clone(),
            options: log.options().to_owned(),
            log: log.raw().to_owned(),
            binary,
        };
        self.build_logs().iter().zip(binaries).map(entry).collect()
    }
}
