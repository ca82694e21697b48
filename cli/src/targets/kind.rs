//! What the module of one kind of target provides.

use std::{fmt::Display, sync::Arc};

use anyhow::{Result, bail};
use clbake::Device;
use clbake_bundle::Target;

use super::{options::Options, toolchain::Toolchain};

/// The values of `--for` that share a compiler, such as all that start with `nvidia:`.
pub(super) struct OfflineKind {
    /// One of the values.
    pub example: &'static str,
    /// Reads a value in lower case. It gives `None` for text that is not meant for this kind.
    pub parse: fn(&str) -> Option<Parsed>,
}

/// A value of `--for`, or advice on how to write it.
pub(super) type Parsed = Result<Arc<dyn OfflineTarget>, String>;

/// Gives the toolchain for a device of one driver, and `None` for every other device.
pub(super) type DeviceKind = fn(&Device, &Options) -> Option<Result<Box<dyn Toolchain>>>;

/// One value of `--for`. It displays as the user writes it.
pub(crate) trait OfflineTarget: Display + Send + Sync {
    /// The values that this one stands for, if it names a family. Only they are baked.
    fn members(&self) -> Vec<Arc<dyn OfflineTarget>> {
        Vec::new()
    }

    /// Finds the tools.
    ///
    /// # Errors
    /// One is missing; the error names its package.
    fn toolchain(&self) -> Result<Box<dyn Toolchain>>;

    /// Whether `--check` and `--drop` mean entries for `target` by this value. They need no tools.
    fn names(&self, target: &Target) -> bool;

    /// Whether `--import --as` takes this value.
    fn takes_imports(&self) -> bool {
        false
    }

    /// What a binary from the vendor's own compiler is stored as.
    ///
    /// # Errors
    /// It is not a whole binary for this value. The message continues "cannot import FILE".
    fn import(&self, _binary: &[u8]) -> Result<Target> {
        bail!("`{self}` takes no imported binary")
    }
}
