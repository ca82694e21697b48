//! Programs, and the ways to get one.
//!
//! [`embedded`] and [`builder`] each decide what to try, and in which order; [`load`] has the steps
//! that they share, [`binaries`] reads stored binaries, and [`driver`] has the driver build.

pub(crate) mod binaries;
pub(crate) mod build_log;
mod builder;
mod driver;
pub(crate) mod embedded;
mod error_logs;
pub(crate) mod interface;
pub(crate) mod load;
mod origin;
mod parameters;
mod pocl;
mod proofs;
pub(crate) mod reload;
mod shared;
mod shortfall;
mod spirv;
pub(crate) mod stopwatch;
mod unit;

use std::{
    fmt,
    path::Path,
    sync::{Arc, OnceLock},
};

pub use build_log::{BuildLog, Diagnostic, Location, Severity};
pub use builder::ProgramBuilder;
use clbake_bundle::{Digest, Limits};
use clbake_interface::Interface;
use driver::Built;
use interface::EmbeddedInterface;
pub use origin::{Origin, OriginKind, WinnerKind};
pub(crate) use parameters::ParameterInfo;
pub use unit::CompiledUnit;

use crate::{
    cache::pending::PendingSave,
    error::{Error, ErrorKind, Result},
    ffi::{OwnedEvent, OwnedProgram},
    queue::{Context, Patience},
};

/// OpenCL C that is built for every device of a context, and from which kernels are taken.
///
/// Cheap to clone, and shared freely between threads. What `cl_program!`
/// generates dereferences to this type.
#[derive(Clone)]
// Fields drop in order, and the program goes before its context.
pub struct Program(Arc<Inner>, Context);

/// It does not hold the context, so that the context can hold it; see [`shared`].
struct Inner {
    built: Built,
    /// Set where the program goes into the cache only after its launches.
    pending_save: OnceLock<Arc<PendingSave>>,
    /// Set if the program is from `cl_program!`.
    interface: Option<&'static EmbeddedInterface>,
    /// Set if the program is a candidate in tuning.
    stopwatch: OnceLock<Arc<stopwatch::Stopwatch>>,
    name: String,
    origin: Origin,
    limits: Limits,
    /// A hash of what it was built from, where that is known.
    input_hash: Option<Digest>,
    edits: reload::Edits,
    provenance: proofs::Provenance,
}

impl Program {
    /// Builds OpenCL C that is only known at run time, or takes it from the cache.
    ///
    /// # Errors
    /// As for [`ProgramBuilder::build`].
    #[inline]
    pub fn from_source(context: &Context, source: &str) -> Result<Self> {
        Self::builder().source(source).build(context)
    }

    /// Builds a file and what it includes, or takes them from the cache.
    ///
    /// # Errors
    /// As for [`ProgramBuilder::build`].
    pub fn from_file(context: &Context, path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().file(path).build(context)
    }

    /// Starts a program with defines, options, several sources or saved binaries.
    pub fn builder() -> ProgramBuilder {
        ProgramBuilder::default()
    }

    /// What errors, the log and the cache call this program.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The context that it is built for.
    pub fn context(&self) -> &Context {
        &self.1
    }

    /// Where it came from, and why not from somewhere quicker.
    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// The names of its kernels, sorted.
    pub fn kernel_names(&self) -> &[String] {
        &self.0.built.kernel_names
    }

    /// What the driver said, for each device of the context. After a cache hit these are the logs
    /// of the build that was cached, warnings included.
    pub fn build_logs(&self) -> &[BuildLog] {
        &self.0.built.logs
    }

    /// The driver's own binary for each device of the context, as other tools take it. PoCL
    /// compiles every kernel for this, which can take seconds.
    ///
    /// # Errors
    /// The driver gives none.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let fetch = || {
            if !self.0.built.compiles_late {
                // PoCL asserts that it has the intermediate code.
                let message = "PoCL gives none back for a program that is machine code alone";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            let devices = self.context().devices();
            driver::binaries(
                self.handle(),
                devices,
                &self.0.built.all_kernels,
                Patience::Unlimited,
            )
            .map(Option::unwrap_or_default)
        };
        fetch()
            .map_err(|error| error.context(format!("cannot get the binaries of `{}`", self.name())))
    }

    #[inline]
    pub(crate) fn handle(&self) -> &OwnedProgram {
        &self.0.built.handle
    }

    /// The descriptions of the kernel's parameters that were stored with the binary, if any were.
    pub(crate) fn stored_parameters(&self, kernel: &str) -> &[ParameterInfo] {
        self.0.built.stored_parameters.of_kernel(kernel)
    }

    /// Tells the cache of a launch that may be the first of `kernel`.
    pub(crate) fn launched(&self, kernel: &str, event: &OwnedEvent) {
        if let Some(pending) = self.0.pending_save.get() {
            pending.launched(self.context(), kernel, event);
        }
    }

    /// Says in the origin of a program that was just loaded how tuning chose its defines.
    #[inline]
    pub(crate) fn with_winner(mut self, kind: WinnerKind, explanation: String) -> Self {
        log::info!(target: "clbake", "{}: with {explanation}", self.name());
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            inner.origin.winner = Some((kind, explanation));
        }
        self
    }

    pub(crate) fn interface(&self) -> Option<&'static Interface> {
        self.0.interface.map(EmbeddedInterface::get)
    }

    /// The size that `kernel` requires, if the program is baked and run-time defines decide that.
    pub(crate) fn required_size(&self, kernel: &str) -> Option<[u64; 3]> {
        let mut sizes = self.0.limits.required_sizes.iter();
        sizes
            .find(|(name, _)| name == kernel)
            .map(|(_, size)| *size)
    }

    /// Why the binary cannot run `kernel`, if it cannot.
    pub(crate) fn kernel_limit(&self, kernel: &str) -> Option<&str> {
        let mut missing = self.0.limits.missing_kernels.iter();
        missing
            .find(|(name, _)| name == kernel)
            .map(|(_, why)| why.as_str())
    }

    /// Whether the binary heeds a global offset.
    pub(crate) fn offsets_work(&self) -> bool {
        !self.0.limits.no_global_offset
    }

    /// Fails if a launch of `kernel` would abort the process.
    pub(crate) fn check_runnable(&self, kernel: &str) -> Result<()> {
        if self.0.built.compiles_late {
            for device in self.context().devices() {
                pocl::check_linker(device)?;
                pocl::check_name(device, kernel)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("name", &self.name())
            .field("origin", self.origin())
            .field("kernels", &self.kernel_names())
            .finish_non_exhaustive()
    }
}
