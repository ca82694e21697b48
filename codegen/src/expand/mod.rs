//! Writes the module. The code stays thin: every decision at run time is the runtime's.
//!
//! Paths are absolute, as a struct in the source may be named `Result` or `u32`.

mod constants;
mod doc;
mod generic;
mod kernel;
mod mirror;
mod program;
mod refusal;
mod reload;
mod tuning;
mod types;

use std::path::Path;

use clbake_bundle::{BINARY_ONLY_VARIABLE, RECORD_VARIABLE};
use clbake_lean::Collect;
use proc_macro2::TokenStream;
use quote::quote;

use self::types::Types;
use crate::{invocation::Invocation, resolve::Resolved};

pub fn module(invocation: &Invocation, resolved: &Resolved) -> TokenStream {
    let Invocation {
        clbake,
        attributes,
        visibility,
        module,
        files,
        ..
    } = invocation;
    let has_doc = attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("doc"));
    let files = files.iter().map_vec(|file| &*file.spelling).join(", ");
    let doc = (!has_doc).then(|| doc::attribute(&format!("The OpenCL program in {files}."), ""));

    let programs = resolved.programs.iter();
    let types = programs.map(|program| Some(Types::new(clbake, program.interface.as_ref()?)));
    let mut types = types.collect_vec();
    let mut generic = None;
    if invocation.is_generic && !invocation.variants.is_empty() && types.iter().all(Option::is_some)
    {
        let mut variants = types.into_iter().flatten().collect_vec();
        types::share(
            &mut variants,
            invocation.variants.iter().map(|variant| &variant.name),
        );
        generic = Some(generic::items(invocation, resolved, &variants));
        types = variants.into_iter().map_vec(Some);
    }

    let programs = resolved
        .programs
        .iter()
        .zip(&types)
        .map(|(program, types)| {
            let items = match types {
                Some(types) => program::items(invocation, resolved, program, types),
                // The compiler prints an error once however often it stands, and reports no name as
                // missing from a module that has one.
                None => resolved.report.errors(),
            };
            let Some(variant) = &program.variant else {
                return items;
            };
            let doc = format!("The variant `{}`.", program.name);
            quote! { #[doc = #doc] pub mod #variant { #items } }
        });
    // One copy for all variants.
    let bundle = resolved.bundle.as_deref().map(include_bytes).into_iter();
    let watched = resolved.watched.iter().map(|path| include_bytes(path));
    let variables = invocation.variables();
    let (errors, warnings) = (resolved.report.errors(), resolved.report.warnings());

    quote! {
        #doc
        #[allow(dead_code, unused_imports, non_camel_case_types, non_snake_case, non_upper_case_globals)]
        #[allow(clippy::all, clippy::pedantic, rustdoc::all)]
        #(#attributes)*
        #visibility mod #module {
            #errors
            #warnings
            #(static __BUNDLE: &[::core::primitive::u8] = #bundle;)*
            #(#programs)*
            #generic

            // In this form the compiler watches the files and leaves them out of every artifact.
            const _: () = {
                fn _watch() {
                    #(let _ = #watched;)*
                    #(let _ = ::core::option_env!(#variables);)*
                    let _ = ::core::option_env!(#RECORD_VARIABLE);
                    let _ = ::core::option_env!(#BINARY_ONLY_VARIABLE);
                }
            };
        }
    }
}

fn include_bytes(path: &Path) -> TokenStream {
    let path = path.to_string_lossy();
    quote!(::core::include_bytes!(#path))
}
