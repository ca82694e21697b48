//! What `generic = true` adds beside the variants' own modules: the trait `Variant`, one
//! `Program<V>`, and one handle and one `…Args<V>` for each kernel.

mod associated;

use std::collections::{HashMap, HashSet};

use clbake_interface::{Constant, Kernel, Type};
use clbake_lean::Collect;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use self::associated::{AssociatedTypes, TypePerVariant};
use super::{
    constants,
    kernel::Handle,
    program::{self, DefinesCode},
    refusal::Refusal,
    reload, tuning,
    types::Types,
};
use crate::{
    invocation::Invocation,
    names::{self, Scope},
    report::Report,
    resolve::Resolved,
};

/// The names that the generic items and their variables have.
const FIXED_NAMES: [&str; 16] = [
    "Program",
    "Defines",
    "consts",
    "Variant",
    "VariantId",
    "Visitor",
    "load",
    "load_shared",
    "ctx",
    "defines",
    "device",
    "visitor",
    "range",
    "args",
    "wait",
    "queue",
];

/// The generic items. `variants` has the types of each of the invocation's variants.
pub fn items(invocation: &Invocation, resolved: &Resolved, variants: &[Types<'_>]) -> TokenStream {
    let modules = invocation.variants.iter().map_vec(|variant| &variant.name);
    let module_names = modules.iter().map_vec(|module| module.unraw().to_string());
    let taken = module_names
        .iter()
        .map(String::as_str)
        .chain(FIXED_NAMES)
        .chain(["f"]);
    let mut scope = Scope::with_taken(taken);
    let shared_types = shared_types(variants, &mut scope);
    let markers = module_names
        .iter()
        .map(|name| scope.claim(&names::camel_case(name)));
    let markers = markers.collect_vec();

    let own_defines = invocation
        .variants
        .iter()
        .flat_map(|variant| &variant.own.defines);
    let own_defines = own_defines.map_vec(|define| define.name());
    let mut associated = AssociatedTypes::new(variants, &own_defines);
    let mut method_names = Scope::default();
    let (methods, handles) = kernels(
        invocation,
        variants,
        &mut associated,
        &mut scope,
        &mut method_names,
    );
    let (common, varying) = split_constants(variants);

    let family = Family {
        invocation,
        modules,
        markers,
        defines: DefinesCode::new(invocation, &mut method_names),
        varying,
    };
    let variant_trait = family.variant_trait(&mut associated);
    let variant_id = family.variant_id();
    let (defines, statics) = (&family.defines, family.statics_for_reload());
    let reload = reload::method(invocation, resolved, defines, &mut method_names, statics);
    let program = family.program(quote!(#methods #reload), &method_names.claim("variant"));
    let constants = constants::module(&common);
    let tuning = family.tuning(&names::TUNING_FUNCTIONS.map(|name| scope.claim(name)));
    quote!(#variant_trait #variant_id #program #tuning #handles #shared_types #constants)
}

/// Exports each struct, union and enum that is the same in all variants that have it.
fn shared_types(variants: &[Types<'_>], scope: &mut Scope) -> TokenStream {
    let (mut order, mut paths) = (Vec::new(), HashMap::<_, HashSet<_>>::new());
    for types in variants {
        let records = (0..types.interface.records.len()).map(Type::Record);
        for ty in records.chain((0..types.interface.enums.len()).map(Type::Enum)) {
            let (name, path) = (types.spell(&ty).to_string(), types.path(&ty));
            let homes = paths.entry(name.clone()).or_default();
            if homes.is_empty() {
                order.push((name, path.clone()));
            }
            homes.insert(path.to_string());
        }
    }
    let shared = order.into_iter().filter(|(name, _)| paths[name].len() == 1);
    let export = |(name, path): (String, _)| {
        let name = scope.claim(name.trim_start_matches("r#"));
        quote! { #[doc(inline)] pub use #path as #name; }
    };
    let exports = shared.map(export);
    quote!(#(#exports)*)
}

/// The methods of `Program<V>`, and the handles and arguments that they return and take.
fn kernels(
    invocation: &Invocation,
    variants: &[Types<'_>],
    associated: &mut AssociatedTypes<'_>,
    scope: &mut Scope,
    method_names: &mut Scope,
) -> (TokenStream, TokenStream) {
    let (mut order, mut by_name) = (Vec::new(), HashMap::new());
    for (index, types) in variants.iter().enumerate() {
        for kernel in types
            .interface
            .kernels
            .iter()
            .filter(|kernel| kernel.is_callable())
        {
            let per_variant: &mut Vec<_> = by_name.entry(&kernel.name).or_insert_with(|| {
                order.push(kernel);
                vec![None; variants.len()]
            });
            per_variant[index] = Some(kernel);
        }
    }
    let method_idents = method_names.claim_distinct(order.iter().map(|kernel| &kernel.name));
    let (mut methods, mut items, mut report) = (quote!(), quote!(), Report::default());
    for (first, method) in order.into_iter().zip(method_idents) {
        let (name, per_variant) = (&first.name, &by_name[&first.name]);
        if per_variant
            .iter()
            .flatten()
            .any(|other| !differ_only_in_types(first, other))
        {
            let text = format!(
                "the kernel `{name}` has no generic handle, because its parameters differ between \
                 the variants in more than their types\n\
                 help: call it through a variant's own module"
            );
            report.warning(invocation.span(), text);
            continue;
        }
        let stem = names::camel_case(name);
        let data_types = first.params.iter().enumerate().map(|(index, param)| {
            param.kind.data_type()?;
            let types: TypePerVariant<'_> = per_variant
                .iter()
                .map_vec(|kernel| (*kernel)?.params[index].kind.data_type());
            let unnamed = || {
                let doc = format!("The type of argument {index} of the kernel `{name}`.");
                (stem.clone() + &names::camel_case(&param.name), doc)
            };
            Some(associated.spell(&types, &param.written_type, &unnamed))
        });
        let handle = Handle {
            clbake: &invocation.clbake,
            kernel: first,
            data_types: data_types.collect_vec(),
            args: scope.claim(&format!("{stem}Args")),
            name: scope.claim(&format!("{stem}Kernel")),
            is_generic: true,
            refusal: variants
                .iter()
                .filter(|types| types.interface.kernel(name).is_some())
                .find_map(|types| Refusal::of(types.interface, name, invocation.span())),
        };
        methods.extend(handle.method(&method));
        items.extend(handle.items());
    }
    items.extend(report.warnings());
    (methods, items)
}

fn differ_only_in_types(first: &Kernel, second: &Kernel) -> bool {
    let without_type = |kernel: &Kernel| {
        let params = kernel.params.iter();
        params.map_vec(|param| {
            (
                param.name.clone(),
                param.kind.as_host_passes_it().with_data_type(Type::Bool),
            )
        })
    };
    without_type(first) == without_type(second)
}

/// A constant that every variant has, with its Rust type and value in each.
struct Varying {
    name: String,
    types: Vec<TokenStream>,
    values: Vec<TokenStream>,
}

impl Varying {
    fn type_spellings(&self) -> Vec<String> {
        self.types.iter().map_vec(TokenStream::to_string)
    }

    fn common_type(&self) -> Option<&TokenStream> {
        let spellings = self.type_spellings();
        spellings
            .iter()
            .all(|ty| *ty == spellings[0])
            .then_some(&self.types[0])
    }
}

/// The constants that are the same in all variants, and those that are not.
fn split_constants(variants: &[Types<'_>]) -> (Vec<Constant>, Vec<Varying>) {
    let by_name = variants.iter().map_vec(|types| {
        let mut by_name = HashMap::new();
        for constant in &types.interface.constants {
            by_name.insert(&constant.name, constant.value);
        }
        by_name
    });
    let (mut common, mut varying) = (Vec::new(), Vec::new());
    for constant in &variants[0].interface.constants {
        let values = by_name
            .iter()
            .map(|constants| constants.get(&constant.name).copied());
        match values.collect_some() {
            Some(values) if values.iter().all(|value| *value == constant.value) => {
                common.push(constant.clone())
            }
            Some(values) => {
                let (mut types, mut literals) = (Vec::new(), Vec::new());
                for value in values {
                    let (ty, literal) = constants::typed(value);
                    types.push(ty);
                    literals.push(literal);
                }
                let name = constant.name.clone();
                varying.push(Varying {
                    name,
                    types,
                    values: literals,
                });
            }
            None => {}
        }
    }
    (common, varying)
}

struct Family<'a> {
    invocation: &'a Invocation,
    modules: Vec<&'a Ident>,
    markers: Vec<Ident>,
    defines: DefinesCode,
    varying: Vec<Varying>,
}

impl Family<'_> {
    /// The trait, the markers, and its implementations.
    fn variant_trait(&self, associated: &mut AssociatedTypes<'_>) -> TokenStream {
        let clbake = &self.invocation.clbake;
        let mut declarations = associated.declarations();
        let mut bodies = (0..self.markers.len()).map_vec(|index| associated.definitions(index));
        for constant in &self.varying {
            let own_type = || {
                associated
                    .with_spellings(&constant.type_spellings())
                    .map(|ty| quote!(Self::#ty))
            };
            let Some(ty) = constant.common_type().cloned().or_else(own_type) else {
                continue;
            };
            let name = associated.scope.claim(&constant.name);
            let doc = format!("The constant `{}` in OpenCL C.", constant.name);
            declarations.extend(quote! { #[doc = #doc] const #name: #ty; });
            for (body, value) in bodies.iter_mut().zip(&constant.values) {
                body.extend(quote! { const #name: #ty = #value; });
            }
        }

        let mut tokens = TokenStream::new();
        for (index, (marker, body)) in self.markers.iter().zip(bodies).enumerate() {
            let doc = format!("Stands for the variant `{}`.", self.modules[index].unraw());
            tokens.extend(quote! {
                #[doc = #doc]
                #[derive(
                    ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug,
                    ::core::default::Default, ::core::cmp::PartialEq, ::core::cmp::Eq,
                )]
                pub struct #marker;

                // SAFETY: it has no bytes.
                unsafe impl #clbake::bytemuck::Zeroable for #marker {}
                unsafe impl #clbake::bytemuck::Pod for #marker {}
            });
            let key = associated.key().map(|key| key.paths[index].clone());
            for ty in [quote!(#marker)].into_iter().chain(key) {
                tokens.extend(quote! {
                    impl __sealed::Sealed for #ty {}
                    impl Variant for #ty {
                        const ID: VariantId = VariantId::#marker;
                        #body
                    }
                });
            }
        }
        let supertraits = associated.supertraits();
        quote! {
            mod __sealed {
                pub trait Sealed {}
            }

            /// A variant of the program, with the types and constants that are its own.
            pub trait Variant: __sealed::Sealed + #supertraits {
                /// The variant as a value.
                const ID: VariantId;

                #declarations

                /// Whether `device` has all that the variant requires.
                fn is_supported(device: &#clbake::Device) -> ::core::primitive::bool {
                    <Self as Variant>::ID.is_supported(device)
                }
            }

            #tokens
        }
    }

    /// The enum with which a variant is chosen at run time.
    fn variant_id(&self) -> TokenStream {
        let Self {
            modules, markers, ..
        } = self;
        let (clbake, count) = (&self.invocation.clbake, markers.len());
        let names = modules.iter().map_vec(|module| module.unraw().to_string());
        let docs = names.iter().map(|name| format!("The variant `{name}`."));
        let DefinesCode {
            parameter,
            values,
            initializer,
            ..
        } = &self.defines;

        let taken = [
            "ALL",
            "name",
            "is_supported",
            "load",
            "load_shared",
            "visit",
        ];
        let marker_names = markers.iter().map_vec(Ident::to_string);
        let mut scope = Scope::with_taken(marker_names.iter().map(String::as_str).chain(taken));
        let constants = self.varying.iter().filter_map(|constant| {
            let (ty, values) = (constant.common_type()?, &constant.values);
            let doc = format!("The variant's constant `{}`.", constant.name);
            let name = scope.claim(&constant.name);
            Some(quote! {
                #[doc = #doc]
                pub const fn #name(self) -> #ty {
                    match self { #(Self::#markers => #values,)* }
                }
            })
        });
        quote! {
            /// A variant as a value, for choosing one at run time.
            #[derive(
                ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug,
                ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash,
            )]
            pub enum VariantId { #(#[doc = #docs] #markers,)* }

            /// Code that is generic over the variant, for [`VariantId::visit`] to call.
            pub trait Visitor {
                /// What the code returns.
                type Output;

                /// Runs the code for the variant `V`.
                fn visit<V: Variant>(self) -> Self::Output;
            }

            impl VariantId {
                /// All variants, in the order of the invocation.
                pub const ALL: [Self; #count] = [#(Self::#markers),*];

                /// The name of the variant's module.
                pub const fn name(self) -> &'static ::core::primitive::str {
                    match self { #(Self::#markers => #names,)* }
                }

                /// Whether `device` has all that the variant requires.
                pub fn is_supported(self, device: &#clbake::Device) -> ::core::primitive::bool {
                    self.__embedded().is_supported(device)
                }

                /// Loads this variant with the handles of `V`. Asking for a handle is an error if its
                /// kernel takes other types in this variant than in `V`.
                pub fn load<V: Variant>(self, ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program<V>> {
                    ::core::result::Result::Ok(Program {
                        // SAFETY: the macro has verified the bundle.
                        program: unsafe { #clbake::__private::load(ctx, self.__embedded(), #values) }?,
                        #initializer
                        id: self,
                        handles: ::core::marker::PhantomData,
                    })
                }

                /// Like [`load`](Self::load), but loads only once for each context.
                pub fn load_shared<V: Variant>(self, ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program<V>> {
                    ::core::result::Result::Ok(Program {
                        // SAFETY: as in `load`.
                        program: unsafe { #clbake::__private::load_shared(ctx, self.__embedded(), #values) }?,
                        #initializer
                        id: self,
                        handles: ::core::marker::PhantomData,
                    })
                }

                /// Calls `visitor` with this variant as its type parameter.
                pub fn visit<T: Visitor>(self, visitor: T) -> T::Output {
                    match self { #(Self::#markers => visitor.visit::<self::#markers>(),)* }
                }

                #(#constants)*

                fn __embedded(self) -> &'static #clbake::__private::Embedded {
                    match self { #(Self::#markers => &self::#modules::__EMBEDDED,)* }
                }
            }

            impl ::core::fmt::Display for VariantId {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.pad(self.name())
                }
            }
        }
    }

    /// The statics of the variant that `self`, a `Program<V>`, has loaded.
    fn statics_for_reload(&self) -> TokenStream {
        let (modules, markers) = (&self.modules, &self.markers);
        quote!(match self.id {
            #(VariantId::#markers => (&self::#modules::__EMBEDDED, &self::#modules::__RELOADABLE),)*
        })
    }

    /// `tune` and `load_tuned` for any variant.
    fn tuning(&self, names: &[Ident; 4]) -> Option<TokenStream> {
        let (modules, markers) = (&self.modules, &self.markers);
        let functions = tuning::Functions {
            names,
            is_generic: true,
            tunable: quote!(match <V as Variant>::ID {
                #(VariantId::#markers => &self::#modules::__TUNABLE,)*
            }),
            further_fields: quote!(id: <V as Variant>::ID, handles: ::core::marker::PhantomData),
        };
        functions.items(self.invocation, &self.defines)
    }

    /// `load`, `Program<V>` and `Defines`.
    fn program(&self, methods: TokenStream, variant_method: &Ident) -> TokenStream {
        let clbake = &self.invocation.clbake;
        let DefinesCode {
            item,
            parameter,
            argument,
            field,
            method,
            ..
        } = &self.defines;
        let deref = program::deref(self.invocation, quote!(<V: Variant>), quote!(Program<V>));
        quote! {
            /// Loads the variant `V` on the context's devices: baked, else cached, else built from source.
            pub fn load<V: Variant>(ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program<V>> {
                <V as Variant>::ID.load(ctx, #argument)
            }

            /// Like [`load`], but loads only once for each context: later calls, from any thread, get
            /// the same program. The context keeps it.
            pub fn load_shared<V: Variant>(ctx: &#clbake::Context, #parameter) -> #clbake::Result<Program<V>> {
                <V as Variant>::ID.load_shared(ctx, #argument)
            }

            /// A loaded variant, with a method for each kernel. It is cheap to clone.
            #[derive(::core::clone::Clone, ::core::fmt::Debug)]
            pub struct Program<V: Variant> {
                program: #clbake::Program,
                #field
                id: VariantId,
                handles: ::core::marker::PhantomData<V>,
            }

            impl<V: Variant> Program<V> {
                #methods
                #method

                /// The variant that was loaded.
                pub fn #variant_method(&self) -> VariantId {
                    self.id
                }
            }

            #deref
            #item
        }
    }
}
