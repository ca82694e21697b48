//! The items of one program or variant: what is embedded, `load`, `Program` and `Defines`.

use clbake_bundle::encode_interface;
use clbake_interface::Interface;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::{constants, kernel, mirror, reload, tuning, types::Types};
use crate::{
    invocation::Invocation,
    names::Scope,
    resolve::{Baked, Resolved, ResolvedProgram},
};

pub fn items(
    invocation: &Invocation,
    resolved: &Resolved,
    program: &ResolvedProgram,
    types: &Types<'_>,
) -> TokenStream {
    let clbake = &invocation.clbake;
    let embedded = embedded(invocation, resolved, program, types.interface);
    let mut method_names = Scope::default();
    let (methods, handles) = kernel::all(types, &mut method_names, invocation.span());
    let mirrors = mirror::all(types);
    let constants = constants::module(&types.interface.constants);

    let defines = DefinesCode::new(invocation, &mut method_names);
    let DefinesCode {
        parameter,
        values,
        field,
        initializer,
        method,
        ..
    } = &defines;
    let defines_item = match &defines.item {
        // The variants of a generic module share one.
        Some(_) if types.homes.is_some() => Some(quote!(
            pub use super::Defines;
        )),
        item => item.clone(),
    };
    let reloadable = reload::reloadable(invocation, resolved, program);
    let statics = quote!((&__EMBEDDED, &__RELOADABLE));
    let reload = reload::method(invocation, resolved, &defines, &mut method_names, statics);
    let tunable = tuning::tunable(invocation, resolved, program);
    let tuning_functions = tuning::Functions {
        names: &types.names.tuning,
        is_generic: false,
        tunable: quote!(&__TUNABLE),
        further_fields: quote!(),
    };
    let tuning_functions = tuning_functions.items(invocation, &defines);
    let load_shared = &types.names.load_shared;
    let deref = deref(invocation, quote!(), quote!(Program));

    quote! {
        #embedded
        #reloadable

        /// Loads the program on the context's devices: baked, else cached, else built from source.
        pub fn load(ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program> {
            ::core::result::Result::Ok(Program {
                // SAFETY: the macro has verified the bundle.
                program: unsafe { #clbake::__private::load(ctx, &__EMBEDDED, #values) }?,
                #initializer
            })
        }

        /// Like `load`, but loads only once for each context: later calls, from any thread, get the
        /// same program. The context keeps it.
        pub fn #load_shared(ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program> {
            ::core::result::Result::Ok(Program {
                // SAFETY: as in `load`.
                program: unsafe { #clbake::__private::load_shared(ctx, &__EMBEDDED, #values) }?,
                #initializer
            })
        }

        #tunable
        #tuning_functions

        /// The loaded program, with a method for each kernel. It is cheap to clone.
        #[derive(::core::clone::Clone, ::core::fmt::Debug)]
        pub struct Program {
            program: #clbake::Program,
            #field
        }

        impl Program {
            #methods
            #method
            #reload
        }

        #deref
        #defines_item
        #handles
        #mirrors
        #constants
    }
}

/// Lets the generated `program` type stand in for the runtime's.
pub fn deref(invocation: &Invocation, generics: TokenStream, program: TokenStream) -> TokenStream {
    let clbake = &invocation.clbake;
    quote! {
        impl #generics ::core::ops::Deref for #program {
            type Target = #clbake::Program;

            fn deref(&self) -> &#clbake::Program {
                &self.program
            }
        }
    }
}

fn embedded(
    invocation: &Invocation,
    resolved: &Resolved,
    program: &ResolvedProgram,
    interface: &Interface,
) -> TokenStream {
    let (clbake, name) = (&invocation.clbake, &program.name);
    let (options, requires) = (program.request.driver_options(), &program.request.requires);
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
    // The runtime reads only the kernels and their types.
    let mut interface = interface.clone();
    interface.constants.clear();
    interface.forget_aliases();
    let interface = Literal::byte_string(&encode_interface(&interface));
    let visibility = program.variant.as_ref().map(|_| quote!(pub(super)));
    quote! {
        #visibility static __EMBEDDED: #clbake::__private::Embedded = #clbake::__private::Embedded {
            name: #name,
            source: ::core::option::Option::#source,
            options: #options,
            requires: &[#(#requires),*],
            interface: #clbake::__private::EmbeddedInterface::new(#interface),
            baked: #clbake::__private::Baked::#baked,
        };
    }
}

/// The pieces of code that run-time defines add. All but the values are empty if there are none.
#[derive(Default)]
pub struct DefinesCode {
    /// The struct `Defines`.
    pub item: Option<TokenStream>,
    /// The parameter of `load`.
    pub parameter: TokenStream,
    /// That parameter as an argument.
    pub argument: TokenStream,
    /// That parameter as the runtime takes it.
    pub values: TokenStream,
    /// The same, of a `Program` that is `self`.
    pub own_values: TokenStream,
    /// The field of `Program`, what `load` puts in it, and the method that gives it.
    pub field: TokenStream,
    pub initializer: TokenStream,
    pub method: TokenStream,
}

impl DefinesCode {
    /// `method_names` holds the names of the kernels.
    pub fn new(invocation: &Invocation, method_names: &mut Scope) -> Self {
        let (clbake, declared) = (&invocation.clbake, &invocation.runtime_defines.declared);
        if declared.is_empty() {
            return Self {
                values: quote!(&[]),
                own_values: quote!(&[]),
                ..Self::default()
            };
        }
        let value_type = quote!(#clbake::__private::DefineValue);
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for define in declared {
            let (field, name, ty): (&Ident, _, _) = (&define.ident, &define.name, &define.ty);
            let (doc, ty, value) = match ty.to_string().as_str() {
                "flag" => (
                    format!("Whether the macro `{name}` is defined."),
                    quote!(::core::primitive::bool),
                    quote!(#value_type::Flag(self.#field)),
                ),
                "text" => (
                    format!("The OpenCL C that the macro `{name}` stands for."),
                    quote!(#clbake::__private::String),
                    quote!(#value_type::Text(::core::clone::Clone::clone(&self.#field))),
                ),
                _ => (
                    format!("The value of the macro `{name}`."),
                    quote!(::core::primitive::#ty),
                    quote!(::core::convert::From::from(self.#field)),
                ),
            };
            fields.push(quote! { #[doc = #doc] pub #field: #ty });
            values.push(quote!((#name, #value)));
        }
        let count = declared.len();
        let has_text = declared.iter().any(|define| define.ty == "text");
        let copy = (!has_text).then(|| quote!(::core::marker::Copy));
        let method = method_names.claim("defines");
        let at_point = tuning::defines_method(invocation);
        Self {
            item: Some(quote! {
                /// The values of the run-time defines. Each choice is a build of its own.
                #[derive(::core::clone::Clone, ::core::fmt::Debug, ::core::cmp::PartialEq, #copy)]
                pub struct Defines { #(#fields),* }

                impl Defines {
                    fn __values(&self) -> [(&'static ::core::primitive::str, #value_type); #count] {
                        [#(#values),*]
                    }

                    #at_point
                }
            }),
            parameter: quote!(defines: Defines),
            argument: quote!(defines),
            values: quote!(&defines.__values()),
            own_values: quote!(&self.defines.__values()),
            field: quote!(defines: #clbake::__private::Arc<Defines>,),
            initializer: quote!(defines: #clbake::__private::Arc::new(defines),),
            method: quote! {
                /// The values of the run-time defines that it was loaded with.
                pub fn #method(&self) -> &Defines {
                    &self.defines
                }
            },
        }
    }
}
