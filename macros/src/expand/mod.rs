//! Writes the module. The code stays thin: every decision at run time is the runtime's.
//!
//! Paths are absolute, as a struct in the source may be named `Result` or `u32`.

mod constants;
mod doc;
mod kernel;
mod mirror;
mod types;

use std::path::Path;

use clbake_bundle::{BINARY_ONLY_VARIABLE, RECORD_VARIABLE};
use clbake_interface::Interface;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use self::types::Types;
use crate::{
    invocation::Invocation,
    resolve::{Baked, Resolved, ResolvedProgram},
};

pub fn module(invocation: &Invocation, resolved: &Resolved) -> TokenStream {
    let Invocation {
        attributes,
        visibility,
        module,
        request,
        ..
    } = invocation;
    let has_doc = attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("doc"));
    let files = request.files.join(", ");
    let doc = (!has_doc).then(|| doc::attribute(&format!("The OpenCL program in {files}."), ""));

    let programs = resolved.programs.iter().map(|program| {
        let items = match &program.interface {
            Some(interface) => program_items(invocation, resolved, program, interface),
            // The compiler prints an error once however often it stands, and reports no name as
            // missing from a module that has one.
            None => resolved.report.errors().collect(),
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
    let (errors, warnings) = (resolved.report.errors(), resolved.report.warnings());

    quote! {
        #doc
        #[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]
        #[allow(clippy::all, clippy::pedantic, rustdoc::all)]
        #(#attributes)*
        #visibility mod #module {
            #(#errors)*
            #(#warnings)*
            #(static __BUNDLE: &[::core::primitive::u8] = #bundle;)*
            #(#programs)*

            // In this form the compiler watches the files and leaves them out of every artifact.
            const _: () = {
                fn _watch() {
                    #(let _ = #watched;)*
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

fn program_items(
    invocation: &Invocation,
    resolved: &Resolved,
    program: &ResolvedProgram,
    interface: &Interface,
) -> TokenStream {
    let clbake = &invocation.clbake;
    let types = Types::new(clbake, interface);
    let mirrors = mirror::all(&types);
    let constants = constants::module(&interface.constants);
    let (methods, handles) = kernel::all(&types);

    let name = &program.name;
    let options = program.request.driver_options();
    let source = match program.source.as_ref().filter(|_| !resolved.binary_only) {
        Some(source) => {
            let (text, lines) = (&source.flat.text, source.flat.lines.encode());
            quote!(Some(#clbake::__private::Source { text: #text, lines: #lines }))
        }
        None => quote!(None),
    };
    let baked = match program.baked {
        Baked::Fresh => {
            let parent = program.variant.as_ref().map(|_| quote!(super::));
            let id = Literal::byte_string(&program.id);
            quote!(Bundle { bytes: #parent __BUNDLE, id: *#id })
        }
        Baked::Missing => quote!(Missing),
        Baked::Stale => quote!(Stale),
    };
    let (defines, parameter) = defines(invocation);
    let values = std::iter::zip(
        &invocation.runtime_defines,
        &program.request.runtime_defines,
    );
    let values = values.map(|(setting, define)| {
        let (field, name) = (&setting.name, &define.name);
        quote!((#name, ::core::convert::From::from(defines.#field)))
    });

    quote! {
        /// Loads the program on the context's devices: baked, else cached, else built from source.
        pub fn load(ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program> {
            static __EMBEDDED: #clbake::__private::Embedded = #clbake::__private::Embedded {
                name: #name,
                source: ::core::option::Option::#source,
                options: #options,
                baked: #clbake::__private::Baked::#baked,
            };
            // SAFETY: the macro has verified the bundle.
            #[allow(unused_unsafe)]
            ::core::result::Result::Ok(Program {
                program: unsafe { #clbake::__private::load(ctx, &__EMBEDDED, &[#(#values),*]) }?,
            })
        }

        /// The loaded program, with a method for each kernel. It is cheap to clone.
        #[derive(::core::clone::Clone, ::core::fmt::Debug)]
        pub struct Program {
            program: #clbake::Program,
        }

        impl Program {
            #methods
        }

        impl ::core::ops::Deref for Program {
            type Target = #clbake::Program;

            fn deref(&self) -> &#clbake::Program {
                &self.program
            }
        }

        #defines
        #handles
        #mirrors
        #constants
    }
}

/// The struct `Defines` and the parameter of `load` that takes it, if there are run-time defines.
fn defines(invocation: &Invocation) -> (TokenStream, TokenStream) {
    if invocation.runtime_defines.is_empty() {
        return Default::default();
    }
    let fields = invocation.runtime_defines.iter().map(|setting| {
        let (name, ty) = (&setting.name, &setting.ty);
        let doc = format!("The value of the macro `{name}`.");
        quote! { #[doc = #doc] pub #name: ::core::primitive::#ty }
    });
    let item = quote! {
        /// The values of the run-time defines. Each choice is a build of its own.
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
        pub struct Defines { #(#fields),* }
    };
    (item, quote!(defines: Defines))
}
