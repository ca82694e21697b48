//! The procedural macro behind [`clbake::cl_program!`](https://docs.rs/clbake), where it is
//! documented. Depend on `clbake`, which pins this crate's exact version.
//!
//! Its work is in `clbake-codegen`. Cargo can start on that library while the analyzer is still
//! being compiled, which it cannot on a procedural macro.

#![forbid(unsafe_code)]

use proc_macro::TokenStream;

/// Takes the path of the `clbake` crate, a `;`, and the arguments of `cl_program!`.
#[proc_macro]
pub fn cl_program(input: TokenStream) -> TokenStream {
    clbake_codegen::cl_program(input.into()).into()
}
