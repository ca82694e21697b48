//! What `tune(..)` adds: the program's space and winners, `tune` and `load_tuned`.

use clbake_interface::DefineValue;
use clbake_tuning::winners;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{constants, program::DefinesCode};
use crate::{
    invocation::Invocation,
    resolve::{Resolved, ResolvedProgram},
};

/// The static that describes one program or variant to the runtime.
pub fn tunable(
    invocation: &Invocation,
    resolved: &Resolved,
    program: &ResolvedProgram,
) -> Option<TokenStream> {
    let (clbake, tuning) = (
        &invocation.clbake,
        invocation.runtime_defines.tuning.as_ref()?,
    );
    let axes = tuning.space.axes().iter().map(|axis| {
        let (name, values) = (&axis.name, &axis.values);
        quote!((#name, &[#(#values),*]))
    });
    let configs = tuning.configs.iter().map(|config| {
        let allowed = config.iter().map(|indices| quote!(&[#(#indices),*]));
        quote!(&[#(#allowed),*])
    });
    let only = tuning
        .only
        .as_ref()
        .map_or(quote!(None), |only| quote!(Some(#only)));
    let (package, source, default) = (&resolved.package, &program.winners.source, &tuning.default);
    let winners = winners::write(&program.winners.all);
    let visibility = program.variant.as_ref().map(|_| quote!(pub(super)));
    Some(quote! {
        #visibility static __TUNABLE: #clbake::__private::Tunable = #clbake::__private::Tunable {
            program: &__EMBEDDED,
            package: #package,
            source: #source,
            axes: &[#(#axes),*],
            configs: &[#(#configs),*],
            only: ::core::option::Option::#only,
            default: &[#(#default),*],
            values: |__point| ::core::convert::From::from(Defines::__at(__point).__values()),
            winners: #winners,
        };
    })
}

/// The method that makes `Defines` from a point of the space.
pub fn defines_method(invocation: &Invocation) -> Option<TokenStream> {
    let (clbake, defines) = (&invocation.clbake, &invocation.runtime_defines);
    let columns = defines
        .declared
        .iter()
        .zip(&defines.tuning.as_ref()?.values);
    let fields = columns.enumerate().map(|(axis, (define, values))| {
        let literals = values.iter().map(|value| match value {
            DefineValue::Number(number) => constants::typed(*number).1,
            DefineValue::Flag(is_set) => quote!(#is_set),
            DefineValue::Text(text) => quote!(#text),
        });
        let (field, value) = (&define.ident, quote!([#(#literals),*][__point[#axis]]));
        match define.ty == "text" {
            true => quote!(#field: <#clbake::__private::String as ::core::convert::From<_>>::from(#value)),
            false => quote!(#field: #value),
        }
    });
    Some(quote! {
        fn __at(__point: &[::core::primitive::usize]) -> Self {
            Self { #(#fields),* }
        }
    })
}

/// How the functions are written for one program, or for all variants of a generic module.
pub struct Functions<'a> {
    /// As in [`TUNING_FUNCTIONS`](crate::names::TUNING_FUNCTIONS).
    pub names: &'a [Ident; 4],
    pub is_generic: bool,
    /// An expression for the `&'static Tunable`.
    pub tunable: TokenStream,
    /// The fields of `Program` besides the runtime's program and the defines.
    pub further_fields: TokenStream,
}

impl Functions<'_> {
    pub fn items(&self, invocation: &Invocation, defines: &DefinesCode) -> Option<TokenStream> {
        invocation.runtime_defines.tuning.as_ref()?;
        let Self {
            names,
            tunable,
            further_fields,
            ..
        } = self;
        let [tune, tune_with, load_tuned, load_tuned_for] = names;
        let (clbake, initializer) = (&invocation.clbake, &defines.initializer);
        let (bound, variant) = match self.is_generic {
            true => (quote!(V: Variant,), quote!(V,)),
            false => Default::default(),
        };
        let wrap = quote!(Program { program: __program, #initializer #further_fields });
        let workload = quote!(impl ::core::ops::FnMut(&Program<#variant>) -> #clbake::Result<__R>);
        let report = quote!(#clbake::Result<#clbake::tuning::Report<Defines>>);
        let load = |key: TokenStream| {
            quote! {
                let __tunable = #tunable;
                // SAFETY: the macro has verified the bundle.
                let __load = |__point: &[::core::primitive::usize]| unsafe {
                    #clbake::__private::load(ctx, __tunable.program, &(__tunable.values)(__point))
                };
                let (__program, __point) = #clbake::__private::load_tuned(ctx, __tunable, #key, &__load)?;
                let defines = Defines::__at(&__point);
                ::core::result::Result::Ok(#wrap)
            }
        };
        let without_key = load(quote!(::core::option::Option::None));
        let with_key = load(quote!(::core::option::Option::Some(__key)));
        Some(quote! {
            /// Searches for the run-time defines with which the launches of the workload are fastest on
            /// the context's device, and keeps the winner on this machine. What the workload returns must
            /// equal what it returns for the default.
            pub fn #tune<#bound __R: #clbake::tuning::Output>(ctx: &#clbake::Context, __workload: #workload) -> #report {
                #tune_with::<#variant __R>(ctx, &#clbake::tuning::Options::new(), __workload)
            }

            /// Like `tune`, with a key, a budget, a tolerance or a seed.
            pub fn #tune_with<#bound __R: #clbake::tuning::Output>(
                ctx: &#clbake::Context,
                __options: &#clbake::tuning::Options,
                mut __workload: #workload,
            ) -> #report {
                let __run = |__program, defines| __workload(&#wrap);
                #clbake::__private::tune(ctx, #tunable, ::core::file!(), __options, Defines::__at, __run)
            }

            /// Loads the program with this machine's winner, else the committed one for the device, its
            /// architecture or its vendor, else the default. It does not search.
            pub fn #load_tuned<#bound>(ctx: &#clbake::Context) -> #clbake::Result<Program<#variant>> {
                #without_key
            }

            /// Like `load_tuned`, but the winners that were tuned with this key come first.
            pub fn #load_tuned_for<#bound>(
                ctx: &#clbake::Context,
                __key: &::core::primitive::str,
            ) -> #clbake::Result<Program<#variant>> {
                #with_key
            }
        })
    }
}
