//! The OpenCL C front end of [clbake](https://docs.rs/clbake): source files in; interface, flat
//! source, line map and diagnostics out.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead.

#![forbid(unsafe_code)]

mod assertions;
mod builtin;
mod comment;
mod diagnostic;
mod export;
mod flat;
mod flatten;
mod lexer;
mod limit;
mod literal;
mod options;
mod parse;
mod preprocess;
mod request;
mod source;
mod spell;
mod symbol;
mod table;
mod token;
mod types;
mod unit;
mod value;

use std::{collections::BTreeMap, io};

use self::{
    preprocess::{Mode, Preprocessor},
    source::Sources,
    types::Types,
    unit::Unit,
};

pub use clbake_interface::{
    Access, AddressSpace, Alias, Constant, DefineValue, Enum, Field, ImageKind, Interface, Kernel,
    Number, Param, ParamKind, Record, RecordKind, Scalar, Type,
};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use flat::{Flat, LineMap, Place};
pub use request::{Check, Define, Request, RuntimeDefine, Std, check_text};
pub use source::{Link, fingerprint};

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
    /// Whether a run-time define reaches the operands of some `reqd_work_group_size`.
    pub work_group_sizes_vary: bool,
}

impl Reading {
    fn new(mut unit: Unit<'_>, interface: Interface, flat: Flat) -> Self {
        let diagnostics = unit.diagnostics();
        let mut inputs = unit.sources.inputs;
        inputs.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Self {
            interface,
            flat,
            inputs,
            diagnostics,
            work_group_sizes_vary: false,
        }
    }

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
    pub lookups: BTreeMap<String, Option<String>>,
}

/// Reads a program: its interface, and a flat source that makes the driver check that interface.
pub fn read(request: &Request, open: &mut Open<'_>) -> Reading {
    let mut preprocessor =
        Preprocessor::run(Unit::new(Sources::new(request, open)), request, Mode::Full);
    let macros = preprocessor.portable_macros();
    let Preprocessor { unit, output, .. } = &mut preprocessor;
    // What a missing header or a broken macro leaves behind is not worth reporting.
    unit.quiet = unit.errors > 0;
    let program = parse::parse(unit, output, request, macros);
    let interface = export::export(unit, &program);
    let kernels = program.kernels.iter().zip(&interface.kernels);
    let callable: Vec<_> = kernels
        .filter_map(|(kernel, view)| view.is_callable().then_some(kernel))
        .collect();
    let flat = flatten::flatten(&mut preprocessor, &program.types, &callable);
    Reading {
        work_group_sizes_vary: program.work_group_sizes_vary,
        ..Reading::new(preprocessor.unit, interface, flat)
    }
}

/// Joins a program into one text without parsing it; [`Reading::interface`] stays empty.
pub fn flatten(request: &Request, open: &mut Open<'_>) -> Reading {
    let mut preprocessor = Preprocessor::run(
        Unit::new(Sources::new(request, open)),
        request,
        Mode::Directives,
    );
    let flat = flatten::flatten(&mut preprocessor, &Types::new(), &[]);
    Reading::new(preprocessor.unit, Interface::default(), flat)
}

/// The spelling of each token after preprocessing, for comparison with a real compiler.
#[doc(hidden)]
pub fn preprocess(request: &Request, open: &mut Open<'_>) -> (Vec<String>, Vec<Diagnostic>) {
    let Preprocessor {
        mut unit, output, ..
    } = Preprocessor::run(Unit::new(Sources::new(request, open)), request, Mode::Full);
    let spelling = |token: &token::Token| unit.symbols.text(token.sym).to_owned();
    (
        output.tokens.iter().map(spelling).collect(),
        unit.diagnostics(),
    )
}
