//! Errors and warnings on their way to the compiler.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

/// The problems of one invocation. One that several variants share is reported once.
#[derive(Clone, Default)]
pub struct Report {
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

#[derive(Clone)]
struct Problem {
    span: Span,
    text: String,
}

impl Report {
    pub fn error(&mut self, span: Span, text: String) {
        add(&mut self.errors, span, text);
    }

    pub fn warning(&mut self, span: Span, text: String) {
        add(&mut self.warnings, span, text);
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// An invocation of `compile_error!` for each error.
    pub fn errors(&self) -> impl Iterator<Item = TokenStream> {
        let error = |Problem { span, text }: &Problem| syn::Error::new(*span, text);
        self.errors
            .iter()
            .map(error)
            .map(syn::Error::into_compile_error)
    }

    /// An item for each warning. Deprecation is the only warning that stable Rust lets us word.
    pub fn warnings(&self) -> impl Iterator<Item = TokenStream> {
        self.warnings.iter().map(|Problem { span, text }| {
            quote_spanned! {*span=>
                const _: () = {
                    #[deprecated(note = #text)]
                    const WARNING: () = ();
                    WARNING
                };
            }
        })
    }
}

fn add(problems: &mut Vec<Problem>, span: Span, text: String) {
    if !problems.iter().any(|problem| problem.text == text) {
        problems.push(Problem { span, text });
    }
}
