//! Writes the Rust code of [`clbake::cl_program!`](https://docs.rs/clbake), where it is documented.
//! Depend on `clbake`, which pins this crate's exact version.
//!
//! An invocation is parsed (`invocation`), resolved against the crate's files and its bundle
//! (`resolve`, with `family` for run-time defines that reach a declaration), and written out as a
//! module (`expand`).

#![forbid(unsafe_code)]

mod expand;
mod family;
mod invocation;
mod names;
mod package;
mod proofs;
mod record;
mod report;
mod resolve;
mod winners;

use invocation::{Condition, Invocation};
use proc_macro2::TokenStream;
use quote::quote;

/// Expands the path of the `clbake` crate, a `;`, and the arguments of `cl_program!`. Only a
/// procedural macro can call it.
pub fn cl_program(input: TokenStream) -> TokenStream {
    match syn::parse2::<Invocation>(input.clone()) {
        Err(error) => error.into_compile_error(),
        Ok(invocation) => match &invocation.binary_only {
            // Only the compiler knows a `cfg`, so it picks one of two further invocations.
            Condition::Cfg(predicate) => {
                let clbake = &invocation.clbake;
                quote! {
                    #[cfg(#predicate)] #clbake::__private::cl_program! { true #input }
                    #[cfg(not(#predicate))] #clbake::__private::cl_program! { false #input }
                }
            }
            Condition::Known(binary_only) => {
                expand::module(&invocation, &resolve::resolve(&invocation, *binary_only))
            }
        },
    }
}
