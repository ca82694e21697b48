//! Rust's spelling of OpenCL C's types.

use clbake_interface::{Interface, Scalar, Type};
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};

use crate::names::TypeNames;

/// What it takes to spell the types of one program.
pub struct Types<'a> {
    pub clbake: &'a TokenTree,
    pub interface: &'a Interface,
    pub names: TypeNames,
}

impl<'a> Types<'a> {
    pub fn new(clbake: &'a TokenTree, interface: &'a Interface) -> Self {
        Self {
            clbake,
            interface,
            names: TypeNames::new(interface),
        }
    }

    pub fn spell(&self, ty: &Type) -> TokenStream {
        let clbake = self.clbake;
        match ty {
            Type::Scalar(scalar) => self.scalar(*scalar),
            Type::Bool => quote!(#clbake::Bool),
            Type::Vector(scalar, width) => {
                let (first, rest) = scalar.name().split_at(1);
                let name = format_ident!("{}{rest}{width}", first.to_uppercase());
                quote!(#clbake::#name)
            }
            Type::Array(element, len) => {
                let (element, len) = (self.spell(element), Literal::u64_unsuffixed(*len));
                quote!([#element; #len])
            }
            Type::Record(index) => TokenTree::from(self.names.records[*index].clone()).into(),
            Type::Enum(index) => TokenTree::from(self.names.enums[*index].clone()).into(),
        }
    }

    pub fn scalar(&self, scalar: Scalar) -> TokenStream {
        let clbake = self.clbake;
        let primitive = match scalar {
            Scalar::Half => return quote!(#clbake::Half),
            Scalar::Char => quote!(i8),
            Scalar::Uchar => quote!(u8),
            Scalar::Short => quote!(i16),
            Scalar::Ushort => quote!(u16),
            Scalar::Int => quote!(i32),
            Scalar::Uint => quote!(u32),
            Scalar::Long => quote!(i64),
            Scalar::Ulong => quote!(u64),
            Scalar::Float => quote!(f32),
            Scalar::Double => quote!(f64),
        };
        quote!(::core::primitive::#primitive)
    }
}
