//! The module `consts`.

use clbake_interface::{Constant, Number};
use proc_macro2::TokenStream;
use quote::quote;

use crate::names::Scope;

pub fn module(constants: &[Constant]) -> TokenStream {
    let names = Scope::distinct(constants.iter().map(|constant| &constant.name));
    let items = std::iter::zip(names, constants).map(|(name, constant)| {
        let (ty, value) = typed(constant.value);
        let doc = format!("`{}` in OpenCL C.", constant.value);
        quote! { #[doc = #doc] pub const #name: #ty = #value; }
    });
    quote! {
        /// The numeric macros and enum constants that are the same on every device.
        pub mod consts { #(#items)* }
    }
}

/// The Rust type and the value.
pub fn typed(number: Number) -> (TokenStream, TokenStream) {
    match number {
        Number::Bool(value) => (quote!(::core::primitive::bool), quote!(#value)),
        Number::I8(value) => (quote!(::core::primitive::i8), quote!(#value)),
        Number::U8(value) => (quote!(::core::primitive::u8), quote!(#value)),
        Number::I16(value) => (quote!(::core::primitive::i16), quote!(#value)),
        Number::U16(value) => (quote!(::core::primitive::u16), quote!(#value)),
        Number::I32(value) => (quote!(::core::primitive::i32), quote!(#value)),
        Number::U32(value) => (quote!(::core::primitive::u32), quote!(#value)),
        Number::I64(value) => (quote!(::core::primitive::i64), quote!(#value)),
        Number::U64(value) => (quote!(::core::primitive::u64), quote!(#value)),
        Number::F32(value) if value.is_finite() => (quote!(::core::primitive::f32), quote!(#value)),
        Number::F64(value) if value.is_finite() => (quote!(::core::primitive::f64), quote!(#value)),
        // Infinities and NaN have no literals.
        Number::F32(value) => {
            let bits = value.to_bits();
            (
                quote!(::core::primitive::f32),
                quote!(::core::primitive::f32::from_bits(#bits)),
            )
        }
        Number::F64(value) => {
            let bits = value.to_bits();
            (
                quote!(::core::primitive::f64),
                quote!(::core::primitive::f64::from_bits(#bits)),
            )
        }
    }
}
