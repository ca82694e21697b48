//! What `reload` adds: the method, and what the runtime needs to read the files again.
//!
//! All of it but the method's signature stands under the option's condition, so that a build without
//! reloading holds no path and links none of the code.

use proc_macro2::TokenStream;
use quote::quote;

use super::program::DefinesCode;
use crate::{
    invocation::{Condition, Invocation},
    names::Scope,
    resolve::{Resolved, ResolvedProgram},
};

/// The predicate for `cfg` under which the program reloads; `None` if the option is not given.
fn predicate(invocation: &Invocation, resolved: &Resolved) -> Option<TokenStream> {
    Some(match invocation.reload.as_ref()? {
        _ if resolved.binary_only => quote!(any()),
        Condition::Known(false) => quote!(any()),
        Condition::Known(true) => quote!(all()),
        Condition::Cfg(predicate) => predicate.clone(),
    })
}

/// The static `__RELOADABLE`.
pub fn reloadable(
    invocation: &Invocation,
    resolved: &Resolved,
    program: &ResolvedProgram,
) -> Option<TokenStream> {
    let predicate = predicate(invocation, resolved)?;
    let source = program.source.as_ref()?;
    let (clbake, root) = (&invocation.clbake, resolved.root.to_string_lossy());
    let (files, include) = (&program.request.files, &program.request.include);
    let defines = program.request.defines.iter().map(|define| {
        let (name, value) = (define.name(), define.value());
        quote!((#name, #value))
    });
    let inputs = source.inputs.iter().map(|input| {
        let (path, text) = (&input.path, &input.text);
        quote!((#path, #text))
    });
    let constants = program.interface.as_ref()?.constants.iter();
    let constants = constants.map(|constant| &constant.name);
    Some(quote! {
        #[cfg(#predicate)]
        pub(super) static __RELOADABLE: #clbake::__private::Reloadable = #clbake::__private::Reloadable {
            root: #root,
            files: &[#(#files),*],
            include: &[#(#include),*],
            defines: &[#(#defines),*],
            inputs: &[#(#inputs),*],
            constants: &[#(#constants),*],
        };
    })
}

/// The method of `Program`. `statics` is an expression for its `(&__EMBEDDED, &__RELOADABLE)`.
pub fn method(
    invocation: &Invocation,
    resolved: &Resolved,
    defines: &DefinesCode,
    method_names: &mut Scope,
    statics: TokenStream,
) -> Option<TokenStream> {
    let predicate = predicate(invocation, resolved)?;
    let (clbake, name) = (&invocation.clbake, method_names.claim("reload"));
    let values = &defines.own_values;
    Some(quote! {
        /// Builds the program again if one of its files has been edited, and gives `None` if none
        /// has or this build does not reload. Handles keep the program that they were taken from, so
        /// take new ones.
        ///
        /// # Errors
        /// The edit has a mistake, or changes the interface. That is reported once for each edit, and
        /// `self` keeps working.
        pub fn #name(&self) -> #clbake::Result<::core::option::Option<Self>> {
            #[cfg(#predicate)]
            {
                let __statics = #statics;
                let __reloaded = #clbake::__private::reload(&self.program, __statics.0, __statics.1, #values)?;
                ::core::result::Result::Ok(__reloaded.map(|__program| Self {
                    program: __program,
                    ..::core::clone::Clone::clone(self)
                }))
            }
            #[cfg(not(#predicate))]
            ::core::result::Result::Ok(::core::option::Option::None)
        }
    })
}
