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
    pub fn errors(&self) -> TokenStream {
        let mut errors = TokenStream::new();
        for Problem { span, text } in &self.errors {
            errors.extend(syn::Error::new(*span, text).into_compile_error());
        }
        errors
    }

    /// An item for each warning. Deprecation is the only warning that stable Rust lets us word.
    pub fn warnings(&self) -> TokenStream {
        let mut warnings = TokenStream::new();
        for Problem { span, text } in &self.warnings {
            warnings.extend(quote_spanned! {*span=>
                const _: () = {
                    #[deprecated(note = #text)]
                    const WARNING: () = ();
                    WARNING
                };
            });
        }
        warnings
    }
}

fn add(problems: &mut Vec<Problem>, span: Span, text: String) {
    if !problems.iter().any(|problem| problem.text == text) {
        problems.push(Problem { span, text });
    }
}
