//! The OpenCL C front end of [clbake](https://docs.rs/clbake): source files in; interface, flat
//! source, line map and diagnostics out.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead.

#![forbid(unsafe_code)]

mod diagnostic;
mod flat;
mod interface;
mod number;
mod request;

use std::io;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use flat::{Flat, LineMap, Place};
pub use interface::{
    Access, AddressSpace, Constant, Enum, Field, ImageKind, Interface, Kernel, Param, ParamKind,
    Record, RecordKind, Scalar, Type,
};
pub use number::Number;
pub use request::{Check, Define, Request, RuntimeDefine, Std};

/// Opens a file for the front end, which never touches the file system itself.
///
/// The path is one of [`Request::files`] or an include joined to a search folder, with `/` between
/// its parts. [`io::ErrorKind::NotFound`] moves the search on to the next folder.
pub type Open<'a> = dyn FnMut(&str) -> io::Result<Box<dyn io::Read>> + 'a;

/// What the front end made of a program. After an error it holds whatever was understood.
#[derive(Debug, Default)]
pub struct Reading {
    /// The kernels, types and constants that the host sees.
    pub interface: Interface,
    /// The one text that the driver gets.
    pub flat: Flat,
    /// Every file that was opened, once each, ordered by path.
    pub inputs: Vec<Input>,
    /// Errors and warnings, in source order.
    pub diagnostics: Vec<Diagnostic>,
}

impl Reading {
    /// The diagnostics that make the program unusable.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

/// A file that a program was read from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// The path as it was given to [`Open`].
    pub path: String,
    /// The contents as UTF-8 with `\n` line ends and no byte order mark. Bundles hold a hash of
    /// this text, so the same file must give the same text in every release.
    pub text: String,
}

/// Reads a program: its interface, and a flat source that makes the driver check that interface.
pub fn read(_request: &Request, _open: &mut Open<'_>) -> Reading {
    todo!()
}

/// Joins a program into one text without parsing it; [`Reading::interface`] stays empty.
pub fn flatten(_request: &Request, _open: &mut Open<'_>) -> Reading {
    todo!()
}
