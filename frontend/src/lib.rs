//! The OpenCL C preprocessor of [clbake](https://docs.rs/clbake): source files in; tokens, flat
//! source, line map and diagnostics out. `clbake-analyzer` parses the tokens.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead.

#![forbid(unsafe_code)]

mod diagnostic;
mod edit;
mod flat;
mod options;
mod request;

// What `clbake-analyzer` builds on.
#[doc(hidden)]
pub mod flatten;
#[doc(hidden)]
pub mod lexer;
#[doc(hidden)]
pub mod limit;
#[doc(hidden)]
pub mod literal;
#[doc(hidden)]
pub mod preprocess;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod symbol;
#[doc(hidden)]
pub mod table;
#[doc(hidden)]
pub mod token;
#[doc(hidden)]
pub mod unit;
#[doc(hidden)]
pub mod value;

use std::io;

use clbake_lean::{Collect, Order};

use self::{
    preprocess::{Mode, Preprocessor},
    source::Sources,
    unit::Unit,
};

pub use clbake_interface::{
    Access, AddressSpace, Alias, Constant, DefineValue, Enum, Field, ImageKind, Interface, Kernel,
    Number, Param, ParamKind, Record, RecordKind, Scalar, Type,
};
pub use diagnostic::{Diagnostic, Location, Related, Severity};
pub use edit::{Original, read_edited};
pub use flat::{Flat, LineMap, Place};
pub use request::{Check, Define, Request, RuntimeDefine, Std, check_text};
pub use source::Link;

/// Opens a file for the front end, which never touches the file system itself.
///
/// The path is one of [`Request::files`] or an include joined to a search folder, with `/` between
/// its parts. [`io::ErrorKind::NotFound`] moves the search on to the next folder.
///
/// A path that ends in `/` asks whether that folder is a symbolic link. Any answer but the one of
/// [`Link::answer_for_folder`] means that it is not.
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
    /// Whether a kernel's `reqd_work_group_size` depends on a run-time define. The interface then
    /// gives that kernel none.
    pub work_group_sizes_vary: bool,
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
    /// Each header that the file asks for, such as `<types.h>`, and the path at which it was found.
    /// They are sorted by header.
    pub lookups: Vec<(String, Option<String>)>,
}

/// Joins a program into one text without parsing it; [`Reading::interface`] stays empty.
pub fn flatten(request: &Request, open: &mut Open<'_>) -> Reading {
    let unit = Unit::new(Sources::new(request, open));
    Preprocessor::run(unit, request, Mode::Directives).finish(&flatten::NoChecks)
}

/// The spelling of each token after preprocessing, for comparison with a real compiler.
#[doc(hidden)]
#[inline]
pub fn preprocess(request: &Request, open: &mut Open<'_>) -> (Vec<String>, Vec<Diagnostic>) {
    let Preprocessor {
        mut unit, output, ..
    } = Preprocessor::read(request, open);
    let spelling = |token: &token::Token| unit.symbols.text(token.sym).to_owned();
    (output.tokens.iter().map_vec(spelling), unit.diagnostics())
}

impl<'a> Preprocessor<'a> {
    /// Preprocesses a program for the parser.
    pub fn read(request: &'a Request, open: &'a mut Open<'_>) -> Self {
        Self::run(Unit::new(Sources::new(request, open)), request, Mode::Full)
    }

    /// The reading without an interface, and with `checks` in its flat source.
    pub fn finish(mut self, checks: &dyn flatten::InterfaceChecks) -> Reading {
        let flat = flatten::flatten(&mut self, checks);
        let diagnostics = self.unit.diagnostics();
        let mut inputs = self.unit.sources.inputs;
        inputs.order_by(|a, b| a.path.cmp(&b.path));
        Reading {
            flat,
            inputs,
            diagnostics,
            ..Reading::default()
        }
    }
}
