//! A kernel's method, handle and arguments.

use clbake_interface::{Access, AddressSpace, ImageKind, Kernel, ParamKind};
use clbake_lean::Collect;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;

use super::{doc, refusal::Refusal, types::Types};
use crate::names::Scope;

/// The methods of `Program`, whose names go into `method_names`, and the items that they return
/// and take.
pub fn all(
    types: &Types<'_>,
    method_names: &mut Scope,
    invocation: Span,
) -> (TokenStream, TokenStream) {
    let kernels = &types.interface.kernels;
    let method_names = method_names.claim_distinct(kernels.iter().map(|kernel| &kernel.name));
    let (mut methods, mut items) = (TokenStream::new(), TokenStream::new());
    // The front end has warned of a kernel that the host cannot call.
    for (index, kernel) in kernels
        .iter()
        .enumerate()
        .filter(|(_, kernel)| kernel.is_callable())
    {
        let data_types = kernel
            .params
            .iter()
            .map(|param| Some(types.spell(param.kind.data_type()?)));
        let handle = Handle {
            clbake: types.clbake,
            kernel,
            data_types: data_types.collect_vec(),
            name: types.names.handles[index].clone(),
            args: types.names.args[index].clone(),
            is_generic: false,
            refusal: Refusal::of(types.interface, &kernel.name, invocation),
        };
        methods.extend(handle.method(&method_names[index]));
        items.extend(handle.items());
    }
    (methods, items)
}

/// A kernel that the host can call.
pub struct Handle<'a> {
    pub clbake: &'a TokenTree,
    pub kernel: &'a Kernel,
    /// For each parameter, the Rust type of its value or of its elements.
    pub data_types: Vec<Option<TokenStream>>,
    pub name: Ident,
    pub args: Ident,
    /// Whether the handle and the arguments take a `V: Variant`.
    pub is_generic: bool,
    /// Why `run` cannot be called, if it cannot.
    pub refusal: Option<Refusal>,
}

impl Handle<'_> {
    /// The method of `Program` that gives the handle.
    pub fn method(&self, method: &Ident) -> TokenStream {
        let (clbake, handle, name) = (self.clbake, &self.name, &self.kernel.name);
        let (doc, variant) = (self.doc(), self.is_generic.then(|| quote!(<V>)));
        quote! {
            #doc
            pub fn #method(&self) -> #clbake::Result<#handle #variant> {
                #clbake::Program::kernel_as(&self.program, #name)
            }
        }
    }

    /// The handle and the arguments.
    pub fn items(&self) -> TokenStream {
        let (clbake, handle, args, name) = (self.clbake, &self.name, &self.args, &self.kernel.name);
        let params = self.kernel.params.iter();
        let arguments = params.clone().zip(&self.data_types);
        let arguments =
            arguments.filter_map(|(param, ty)| argument(clbake, &param.kind, ty.as_ref()));
        let mut arguments = arguments.collect_vec();
        let names = params.map(|param| Some(&*param.name).filter(|name| !name.is_empty()));
        let fields = Scope::default().claim_all(names, |index| format!("arg{index}"));

        let borrows = arguments
            .iter()
            .any(|argument| !matches!(argument.pass, Pass::Value | Pass::Local));
        let (lifetime, elided) = if borrows {
            (quote!('a,), quote!('_,))
        } else {
            Default::default()
        };
        let (bound, variant) = if self.is_generic {
            (quote!(V: Variant), quote!(V))
        } else {
            Default::default()
        };
        // Rust refuses a type parameter that no field uses, and a field for it would be in the way.
        let unchanged = |ty| quote!(<#ty as #clbake::__private::Unchanged<V>>::Type);
        let uses_variant = |argument: &Argument| argument.ty.to_string().contains("as Variant");
        if self.is_generic
            && !arguments.iter().any(uses_variant)
            && let Some(first) = arguments.first_mut()
        {
            first.ty = unchanged(first.ty.clone());
        }

        let field_docs = (0..fields.len()).map(|index| format!("Argument {index}."));
        let field_types = arguments.iter().map(|argument| &argument.ty);
        let values = arguments
            .iter()
            .zip(&fields)
            .map(|(argument, field)| argument.pass.value(clbake, field));
        let (args_doc, count) = (
            format!("The arguments of the kernel `{name}`."),
            fields.len(),
        );
        let args_items = if self.is_generic && arguments.is_empty() {
            let none = unchanged(quote!(#clbake::__private::NoArgs));
            quote! { #[doc = #args_doc] pub type #args<V> = #none; }
        } else {
            quote! {
                #[doc = #args_doc]
                pub struct #args<#lifetime #bound> {
                    #(#[doc = #field_docs] pub #fields: #field_types,)*
                }

                impl<#bound> #args<#elided #variant> {
                    #[inline]
                    fn list(&self) -> [#clbake::Arg<'_>; #count] {
                        [#(#values),*]
                    }
                }
            }
        };
        let (generics, embedded) = match self.is_generic {
            true => (
                quote!(<V: Variant>),
                quote!(<V as Variant>::ID.__embedded()),
            ),
            false => (quote!(), quote!(&__EMBEDDED)),
        };
        let doc = self.doc();
        let refusal = self.refusal.as_ref().map(|own| own.item(name, handle));
        let (refusal, proof) = refusal.unzip();
        quote! {
            #args_items
            #refusal
            #clbake::__kernel_handle! { #doc #handle #generics, #args<#elided #variant>, #embedded, #name, #proof }
        }
    }

    fn doc(&self) -> TokenStream {
        doc::attribute(
            &self.kernel.doc,
            &format!("The kernel `{}`.", self.kernel.name),
        )
    }
}

/// A field of a kernel's arguments.
struct Argument {
    ty: TokenStream,
    pass: Pass,
}

enum Pass {
    Value,
    Local,
    Buffer,
    /// Launches on several queues may read it at once.
    ConstBuffer,
    /// A sampler, or an image that is written.
    Object,
    ConstImage,
}

impl Pass {
    /// The field of `self` as an `Arg`.
    fn value(&self, clbake: &TokenTree, field: &Ident) -> TokenStream {
        match self {
            Self::Value => quote!(#clbake::Arg::value(&self.#field)),
            Self::Local => quote!(#clbake::Arg::local(self.#field)),
            Self::Buffer => quote!(#clbake::Arg::buffer(&*self.#field)),
            Self::ConstBuffer => quote!(#clbake::Arg::buffer(self.#field).read_only()),
            Self::Object => quote!(::core::convert::From::from(&*self.#field)),
            Self::ConstImage => {
                quote!(#clbake::Arg::read_only(::core::convert::From::from(self.#field)))
            }
        }
    }
}

fn argument(
    clbake: &TokenTree,
    kind: &ParamKind,
    data_type: Option<&TokenStream>,
) -> Option<Argument> {
    let borrow = |is_shared| {
        if is_shared {
            quote!(&'a)
        } else {
            quote!(&'a mut)
        }
    };
    let (ty, pass) = match kind {
        ParamKind::Value(_) => (data_type?.clone(), Pass::Value),
        ParamKind::Pointer {
            space: AddressSpace::Local,
            ..
        } => {
            let byte = || quote!(::core::primitive::u8);
            let element = data_type.cloned().unwrap_or_else(byte);
            (quote!(#clbake::Local<#element>), Pass::Local)
        }
        ParamKind::Pointer { is_const, .. } => {
            let borrow = borrow(*is_const);
            let ty = match data_type {
                Some(element) => quote!(#borrow #clbake::Buffer<#element>),
                None => quote!(#borrow dyn #clbake::AnyBuffer),
            };
            (
                ty,
                if *is_const {
                    Pass::ConstBuffer
                } else {
                    Pass::Buffer
                },
            )
        }
        ParamKind::Image(kind, access) => {
            let borrow = borrow(*access == Access::ReadOnly);
            let image = match kind {
                ImageKind::Image1d => quote!(Image1d),
                ImageKind::Image1dArray => quote!(Image1dArray),
                ImageKind::Image1dBuffer => quote!(Image1dBuffer),
                ImageKind::Image2d => quote!(Image2d),
                ImageKind::Image2dArray => quote!(Image2dArray),
                ImageKind::Image3d => quote!(Image3d),
            };
            let pass = match access {
                Access::ReadOnly => Pass::ConstImage,
                _ => Pass::Object,
            };
            (quote!(#borrow #clbake::#image), pass)
        }
        ParamKind::Sampler => (quote!(&'a #clbake::Sampler), Pass::Object),
        ParamKind::Unsupported { .. } => return None,
    };
    Some(Argument { ty, pass })
}
