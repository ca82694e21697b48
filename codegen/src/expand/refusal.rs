//! The compile error for calling `run` on a kernel that has no proof.
//!
//! Such a kernel's `run` asks of its range a trait that nothing implements, and the trait carries
//! the message. So a program that never calls `run` hears nothing of it.

use std::fs;

use clbake_interface::{Interface, proof::Verdict};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

/// Why a kernel cannot be run from safe code.
pub struct Refusal {
    reason: String,
    help: &'static str,
    invocation: Span,
}

impl Refusal {
    /// `None` if `kernel` can be run with some values of the run-time defines.
    pub fn of(interface: &Interface, kernel: &str, invocation: Span) -> Option<Self> {
        let proofs = interface
            .proofs
            .iter()
            .filter(|proof| proof.kernel == kernel);
        let mut refusals = proofs.map(|proof| match &proof.verdict {
            Verdict::Runs(_) => None,
            Verdict::NeedsGuards(reason) => Some(Self {
                reason: reason.to_string(),
                help: "add `guard = true` to `cl_program!`, which makes this safe as the kernel runs",
invocation,
            }),
            Verdict::Refused(reason) => Some(Self {
                reason: reason.to_string(),
                help: "change the kernel, or call the unsafe `launch`",
invocation,
            }),
        });
        let first = refusals.next().unwrap_or(Some(Self {
            reason: "it was not analysed".to_owned(),
            help: "mend the program's errors or, if it is binary-only, bake it again",
            invocation,
        }));
        first.filter(|_| refusals.all(|refusal| refusal.is_some()))
    }

    /// The trait for the kernel of `handle`, and its name.
    pub fn item(&self, kernel: &str, handle: &Ident) -> (TokenStream, Ident) {
        let name = format_ident!("__Proof{handle}");
        // Braces would name type parameters.
        let message = format!(
            "cannot run kernel `{kernel}` from safe code: {}",
            self.reason
        );
        let (message, help) = (message.replace('{', "{{").replace('}', "}}"), self.help);
        let diagnostic = has_prelude(self.invocation).then(|| quote! {
            #[diagnostic::on_unimplemented(message = #message, label = "no proof covers this launch", note = #help)]
        });
        let item = quote! {
            #[doc(hidden)]
            #diagnostic
            pub trait #name {}
        };
        (item, name)
    }
}

/// `#[no_implicit_prelude]` hides `#[diagnostic]`, and no path leads to it. A macro cannot ask whether
/// that is in force, so this looks in the files that can hold the modules around the invocation.
fn has_prelude(invocation: Span) -> bool {
    let Some(file) = invocation.unwrap().local_file() else {
        return true;
    };
    let mut modules = vec![file.clone()];
    for folder in file.ancestors().skip(1) {
        modules.push(folder.with_extension("rs"));
        for name in &["mod.rs", "lib.rs", "main.rs"] {
            modules.push(folder.join(name));
        }
    }
    let hides_it =
        |path| fs::read_to_string(path).is_ok_and(|text| text.contains("no_implicit_prelude"));
    !modules.iter().any(hides_it)
}
