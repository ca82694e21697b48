//! The parser and type checker of [clbake](https://docs.rs/clbake): OpenCL C in; interface, flat
//! source and diagnostics out.
//!
//! ```text
//! tokens -> parse -> syntax tree -> typing -> typed tree -> rules
//!                                                       |-> interface -> assertions
//!                                                       |-> bounds
//!                                                       `-> print
//! ```
//!
//! `clbake-frontend` makes the tokens, and puts the assertions into the flat source.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead.

#![forbid(unsafe_code)]

mod arena;
mod assertions;
mod bounds;
mod builtins;
mod comment;
mod context;
mod finding;
mod fingerprint;
mod interface;
mod parse;
mod print;
mod rules;
mod similar;
mod syntax;
mod tokens;
mod typed;
mod types;
mod typing;

use clbake_frontend::{Check, Diagnostic, Open, Reading, Request, preprocess::Preprocessor};

use self::{
    assertions::Assertions,
    bounds::Proofs,
    context::Context,
    finding::Findings,
    tokens::Tokens,
    typed::{FunctionId, Program},
};
pub use self::{bounds::Proving, fingerprint::fingerprint};

/// Reads a program: its interface, and a flat source that makes the driver check that interface.
pub fn read(request: &Request, open: &mut Open<'_>) -> Reading {
    read_with(request, open, &mut |_, _, _| {})
}

/// A reading whose interface has proofs.
#[derive(Debug)]
pub struct Proved {
    /// As from [`read`]. If it has errors, it has no proofs.
    pub reading: Reading,
    /// The kernels that are refused for what a run-time define does, and so might have a proof
    /// where that is an ordinary define.
    pub dependent_kernels: Vec<String>,
    /// The guarded copies that the proofs name, for [`Flat::add_guards`](clbake_frontend::Flat::add_guards).
    pub guarded_text: String,
    /// The work that this took, in steps of roughly equal cost.
    pub effort: usize,
}

/// Reads a program, and finds the conditions under which its kernels are safe to launch.
pub fn prove(request: &Request, proving: &Proving, open: &mut Open<'_>) -> Proved {
    let mut found = Proofs::default();
    let mut reading = read_with(request, open, &mut |cx, program, kernels| {
        found = bounds::prove(cx, program, kernels, proving);
    });
    reading.interface.proofs = found.proofs;
    Proved {
        reading,
        dependent_kernels: found.dependent_kernels,
        guarded_text: found.guarded_text,
        effort: found.effort,
    }
}

/// `inspect` gets the typed tree and the callable kernels of a program that has no mistakes.
fn read_with(
    request: &Request,
    open: &mut Open<'_>,
    inspect: &mut dyn FnMut(Context<'_, '_>, &Program, &[FunctionId]),
) -> Reading {
    let mut preprocessor = Preprocessor::read(request, open);
    let (tokens, program) = analyze(&mut preprocessor, request);
    let is_valid = preprocessor.unit.errors == 0;
    let host = interface::host_view(
        Context::new(&mut preprocessor, request, &tokens.all),
        &tokens,
        &program,
    );
    if is_valid && !preprocessor.unit.stopped {
        let cx = Context::new(&mut preprocessor, request, &tokens.all);
        inspect(cx, &program, &host.callable);
    }
    let assertions = Assertions {
        program: &program,
        tokens: &tokens.all,
        kernels: &host.callable,
    };
    Reading {
        interface: host.interface,
        work_group_sizes_vary: host.work_group_sizes_vary,
        ..preprocessor.finish(&assertions)
    }
}

/// Writes a program again from its typed tree: with no macros or typedefs, and with a cast for each
/// implicit conversion. It is the program that the typical device sees.
///
/// # Errors
/// The program's errors, or the first part of it that is left to the driver.
pub fn print(request: &Request, open: &mut Open<'_>) -> Result<String, Vec<Diagnostic>> {
    let mut preprocessor = Preprocessor::read(request, open);
    let (tokens, program) = analyze(&mut preprocessor, request);
    let is_valid = preprocessor.unit.errors == 0;
    let text = is_valid.then(|| {
        print::print(
            Context::new(&mut preprocessor, request, &tokens.all),
            &program,
        )
    });
    text.flatten()
        .ok_or_else(|| preprocessor.unit.diagnostics())
}

/// Builds the typed tree of what `preprocessor` has read, and reports its mistakes.
fn analyze(preprocessor: &mut Preprocessor<'_>, request: &Request) -> (Tokens, Program) {
    let expansions = preprocessor.portable_macros();
    let Preprocessor { unit, output, .. } = preprocessor;
    // What a missing header or a broken macro leaves behind is not worth reporting.
    unit.quiet = unit.errors > 0;
    let tokens = Tokens::new(
        std::mem::take(&mut output.tokens),
        expansions,
        &mut unit.symbols,
        request.std,
    );

    let cx = Context::new(preprocessor, request, &tokens.all);
    let check = cx.check();
    let syntax = parse::parse(cx, &tokens.macros);
    let mut findings = Findings::new(check == Check::Interface, syntax.first_error);
    let program = typing::build(
        Context::new(preprocessor, request, &tokens.all),
        &syntax,
        &mut findings,
    );
    rules::check(
        Context::new(preprocessor, request, &tokens.all),
        &program,
        &mut findings,
    );
    (tokens, program)
}
