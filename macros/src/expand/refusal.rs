//! The compile error for calling `run` on a kernel that has no proof.
//!
//! Such a kernel's `run` asks of its range a trait that nothing implements, and the trait carries
//! the message. So a program that never calls `run` hears nothing of it.

use clbake_interface::{Interface, proof::Verdict};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// Why a kernel cannot be run from safe code.
pub struct Refusal {
    reason: String,
    help: &'static str,
}

impl Refusal {
    /// `None` if `kernel` can be run with some values of the run-time defines.
    pub fn of(interface: &Interface, kernel: &str) -> Option<Self> {
        let proofs = interface
            .proofs
            .iter()
            .filter(|proof| proof.kernel == kernel);
        let mut refusals = proofs.map(|proof| match &proof.verdict {
            Verdict::Runs(_) => None,
            Verdict::NeedsGuards(reason) => Some(Self {
                reason: reason.to_string(),
                help: "test the index in the kernel, or call the unsafe `launch`",
            }),
            Verdict::Refused(reason) => Some(Self {
                reason: reason.to_string(),
                help: "change the kernel, or call the unsafe `launch`",
            }),
        });
        let first = refusals.next().unwrap_or(Some(Self {
            reason: "it was not analysed".to_owned(),
            help: "mend the program's errors or, if it is binary-only, bake it again",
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
        let item = quote! {
            #[doc(hidden)]
            #[diagnostic::on_unimplemented(message = #message, label = "no proof covers this launch", note = #help)]
            pub trait #name {}
        };
        (item, name)
    }
}
