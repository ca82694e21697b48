//! The steps of getting a program, with a record of those that were passed over.

use std::{
    env,
    sync::{Arc, OnceLock},
};

use clbake_bundle::{Digest, Limits, sha256, wire::Writer};
use clbake_frontend::Flat;
use clbake_lean::Collect;

use super::{
    BuildLog, Inner, Origin, OriginKind, Program,
    driver::{self, Built},
    interface::EmbeddedInterface,
    parameters::Parameters,
    proofs::Provenance,
    reload::Edits,
};
use crate::{
    cache::{
        Cache, Note,
        entry::Entry,
        pending::{FirstLaunches, PendingSave, Unsaved},
    },
    error::{Error, Result},
    queue::Context,
    settings,
    trace::profile,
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
    pub(super) interface: Option<&'static EmbeddedInterface>,
    pub(super) provenance: Provenance,
    pub(super) skipped: Vec<String>,
    /// The logs of the last binary that did not build.
    pub(super) refusal_logs: Vec<BuildLog>,
    pub(super) cache: Option<Cache>,
    /// On the profile's clock.
    start: i128,
}

/// A program that was got in one way or another.
pub(super) struct Loaded {
    pub built: Built,
    pub kind: OriginKind,
    pub detail: Option<String>,
    pub limits: Limits,
    pub input_hash: Option<Digest>,
    /// Whether its source is so short that it cannot take long to compile.
    pub is_tiny: bool,
}

impl Loaded {
    pub(super) fn new(built: Built, kind: OriginKind) -> Self {
        Self {
            built,
            kind,
            detail: None,
            limits: Limits::default(),
            input_hash: None,
            is_tiny: false,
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
            interface: None,
            provenance: Provenance::Other,
            skipped: Vec::new(),
            refusal_logs: Vec::new(),
            cache: None,
            start: profile::now(),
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
            is_tiny: is_tiny(&flat.text),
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
        let driver = &self.context.device().identity().driver;
        let note = cache
            .as_ref()
            .zip(loaded.input_hash)
            .and_then(|(cache, hash)| cache.read_note(&hash, driver));
        self.skipped.extend(note.map(|note| note.to_string()));
        let origin = Origin {
            kind: loaded.kind,
            detail: loaded.detail,
            skipped: self.skipped,
            winner: None,
        };
        log::info!(target: "clbake", "{}: {origin}", self.name);
        profile::load(self.name, self.start, &origin);
        for log in loaded
            .built
            .logs
            .iter()
            .filter(|log| !log.diagnostics().is_empty())
        {
            log::debug!(target: "clbake", "{}: {log}", self.name);
        }
        let program = Program(
            Arc::new(Inner {
                built: loaded.built,
                pending_save: OnceLock::new(),
                interface: self.interface,
                stopwatch: OnceLock::new(),
                name: self.name.to_owned(),
                origin,
                limits: loaded.limits,
                input_hash: loaded.input_hash,
                edits: Edits::default(),
                provenance: self.provenance,
            }),
            self.context.clone(),
        );
        match cache {
            Some(cache)
                if self
                    .context
                    .device()
                    .quirks()
                    .compiles_all_kernels_for_binary =>
            {
                let launches = FirstLaunches::new(program.kernel_names(), loaded.is_tiny);
                program.save_later(cache, (note != Some(Note::Costly)).then_some(launches));
            }
            Some(cache) => {
                let binaries = program.binaries();
                cache.save(
                    self.name,
                    binaries.map(|binaries| Entry::with_binaries(program.entries(), binaries)),
                );
            }
            None => {}
        }
        program
    }
}

/// Builds `flat` with exactly `options`, and with no cache.
pub fn build(context: &Context, name: &str, flat: &Flat, options: &str) -> Result<Program> {
    Load::new(context, name, options).source(flat, None)
}

/// Macros and unrolled loops can make a short text long.
fn is_tiny(source: &str) -> bool {
    source.len() <= 1024 && !source.contains("define") && !source.contains("unroll")
}

impl Program {
    fn save_later(&self, cache: Cache, launches: Option<FirstLaunches>) {
        // The context keeps the save, so the save cannot hold the program, which holds the context.
        let Ok(handle) = self.handle().try_clone() else {
            return;
        };
        let (devices, kernels) = (
            self.context().devices().to_vec(),
            self.0.built.all_kernels.clone(),
        );
        let unsaved = Unsaved {
            entries: self.entries(),
            fetch: Box::new(move |patience| {
                driver::binaries(&handle, &devices, &kernels, patience)
            }),
        };
        self.0
            .pending_save
            .get_or_init(|| PendingSave::new(self.context(), cache, unsaved, launches));
    }

    /// An entry for each device, still without its binary.
    pub(super) fn entries(&self) -> Vec<Entry> {
        let parameters = match &self.0.built.stored_parameters {
            stored if !stored.is_empty() => stored.encode(),
            _ => Parameters::ask_driver(self.handle(), self.kernel_names()).encode(),
        };
        let entry = |log: &BuildLog| Entry {
            name: self.name().to_owned(),
            input_hash: self.0.input_hash.unwrap_or_default(),
            driver: log.device().identity().driver.clone(),
            options: log.options().to_owned(),
            log: log.raw().to_owned(),
            parameters: parameters.clone(),
            binary: Vec::new(),
        };
        self.build_logs().iter().map_vec(entry)
    }
}
