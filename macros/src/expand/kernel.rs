//! A kernel's method, handle and arguments.

use clbake_interface::{Access, AddressSpace, ImageKind, Kernel, ParamKind};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::{doc, types::Types};
use crate::names::Scope;

/// The methods of `Program`, and the items that they return and take.
pub fn all(types: &Types<'_>) -> (TokenStream, TokenStream) {
    let kernels = &types.interface.kernels;
    let method_names = Scope::distinct(kernels.iter().map(|kernel| &kernel.name));
    let (mut methods, mut items) = (TokenStream::new(), TokenStream::new());
    for (index, kernel) in kernels.iter().enumerate() {
        let arguments = kernel
            .params
            .iter()
            .map(|param| argument(types, &param.kind));
        // The front end has warned of a kernel that the host cannot call.
        let Some(arguments) = arguments.collect::<Option<Vec<_>>>() else {
            continue;
        };
        let (handle, args) = (&types.names.handles[index], &types.names.args[index]);
        methods.extend(method(types, kernel, &method_names[index], handle));
        items.extend(handle_and_args(types, kernel, &arguments, handle, args));
    }
    (methods, items)
}

fn documentation(kernel: &Kernel) -> TokenStream {
    doc::attribute(&kernel.doc, &format!("The kernel `{}`.", kernel.name))
}

fn method(types: &Types<'_>, kernel: &Kernel, method: &Ident, handle: &Ident) -> TokenStream {
    let (clbake, name, doc) = (types.clbake, &kernel.name, documentation(kernel));
    let params = kernel.params.iter().map(|param| &param.name);
    let required = match kernel.reqd_work_group_size {
        Some(size) => {
            let size = size.map(Literal::u64_unsuffixed);
            quote!(Some([#(#size),*]))
        }
        None => quote!(None),
    };
    let unpadded = (0u32..).zip(&kernel.params).filter_map(|(index, param)| {
        let ParamKind::Value(ty) = &param.kind else {
            return None;
        };
        let size = Literal::u64_unsuffixed(types.interface.unpadded_size(ty)?);
        Some(quote!((#index, #size)))
    });
    quote! {
        #doc
        pub fn #method(&self) -> #clbake::Result<#handle> {
            ::core::result::Result::Ok(#handle {
                kernel: self.program.__typed_kernel(&#clbake::Signature {
                    name: #name,
                    params: &[#(#params),*],
                    reqd_work_group_size: ::core::option::Option::#required,
                    unpadded: &[#(#unpadded),*],
                })?,
            })
        }
    }
}

fn handle_and_args(
    types: &Types<'_>,
    kernel: &Kernel,
    arguments: &[Argument],
    handle: &Ident,
    args: &Ident,
) -> TokenStream {
    let (clbake, doc) = (types.clbake, documentation(kernel));
    let names = kernel
        .params
        .iter()
        .map(|param| Some(&*param.name).filter(|name| !name.is_empty()));
    let fields = Scope::default().claim_all(names, |index| format!("arg{index}"));
    let field_docs = (0..fields.len()).map(|index| format!("Argument {index}."));
    let field_types = arguments.iter().map(|argument| &argument.ty);
    let values = std::iter::zip(arguments, &fields).map(|(argument, field)| match argument.pass {
        Pass::Value => quote!(#clbake::Arg::value(&self.#field)),
        Pass::Local => quote!(#clbake::Arg::local(self.#field)),
        Pass::Buffer => quote!(#clbake::Arg::buffer(&*self.#field)),
        Pass::ConstBuffer => quote!(#clbake::Arg::buffer(self.#field).read_only()),
        Pass::Object => quote!(::core::convert::From::from(&*self.#field)),
        Pass::ConstImage => {
            quote!(#clbake::Arg::read_only(::core::convert::From::from(self.#field)))
        }
    });
    let count = arguments.len();
    let borrows = arguments
        .iter()
        .any(|argument| !matches!(argument.pass, Pass::Value | Pass::Local));
    let (lifetime, elided) = if borrows {
        (quote!(<'a>), quote!(<'_>))
    } else {
        Default::default()
    };
    let args_doc = format!("The arguments of the kernel `{}`.", kernel.name);

    quote! {
        #[doc = #args_doc]
        pub struct #args #lifetime {
            #(#[doc = #field_docs] pub #fields: #field_types,)*
        }

        impl #args #elided {
            #[inline]
            fn list(&self) -> [#clbake::Arg<'_>; #count] {
                [#(#values),*]
            }
        }

        #clbake::__kernel_handle! { #doc #handle, #args #elided }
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

fn argument(types: &Types<'_>, kind: &ParamKind) -> Option<Argument> {
    let clbake = types.clbake;
    let borrow = |is_shared| {
        if is_shared {
            quote!(&'a)
        } else {
            quote!(&'a mut)
        }
    };
    let (ty, pass) = match kind {
        ParamKind::Value(ty) => (types.spell(ty), Pass::Value),
        ParamKind::Pointer {
            space: AddressSpace::Local,
            pointee,
            ..
        } => {
            let byte = || quote!(::core::primitive::u8);
            let element = pointee.as_ref().map_or_else(byte, |ty| types.spell(ty));
            (quote!(#clbake::Local<#element>), Pass::Local)
        }
        ParamKind::Pointer {
            pointee, is_const, ..
        } => {
            let borrow = borrow(*is_const);
            let ty = match pointee.as_ref().map(|ty| types.spell(ty)) {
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
