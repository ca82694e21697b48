//! Rust's spelling of OpenCL C's types.

use std::collections::HashMap;

use clbake_interface::{Interface, Scalar, Type};
use clbake_lean::Collect;
use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};

use crate::names::TypeNames;

/// What it takes to spell the types of one program.
pub struct Types<'a> {
    pub clbake: &'a TokenTree,
    pub interface: &'a Interface,
    pub names: TypeNames,
    /// Set for a variant of a generic module.
    pub homes: Option<Homes>,
}

/// Which variant's module defines each record and enum of a variant: the first that has the same.
pub struct Homes {
    own: Ident,
    records: Vec<Ident>,
    enums: Vec<Ident>,
}

impl Homes {
    fn of(&self, ty: &Type) -> Option<&Ident> {
        match ty {
            Type::Record(index) => self.records.get(*index),
            Type::Enum(index) => self.enums.get(*index),
            _ => None,
        }
    }
}

/// Lets variants share the records and enums that are the same in them.
pub fn share<'m>(variants: &mut [Types<'_>], modules: impl Iterator<Item = &'m Ident>) {
    let mut definers = HashMap::new();
    for (types, module) in variants.iter_mut().zip(modules) {
        let mut home =
            |definition: String| Ident::clone(definers.entry(definition).or_insert(module));
        let enums = types.interface.enums.iter().zip(&types.names.enums);
        let mut homes = Homes {
            own: module.clone(),
            records: Vec::new(),
            enums: enums.map_vec(|(item, name)| home(format!("{name} {item:?}"))),
        };
        // A record comes after those that it contains, so they have their homes already.
        for (record, name) in types.interface.records.iter().zip(&types.names.records) {
            let fields = record.fields.iter().map(|field| {
                let ty = types.spell_from(&field.ty, Some(&homes));
                (&field.name, field.offset, ty.to_string())
            });
            let layout = (record.kind, record.size, record.align, fields.collect_vec());
            homes.records.push(home(format!("{name} {layout:?}")));
        }
        types.homes = Some(homes);
    }
}

impl<'a> Types<'a> {
    pub fn new(clbake: &'a TokenTree, interface: &'a Interface) -> Self {
        Self {
            clbake,
            interface,
            names: TypeNames::new(interface),
            homes: None,
        }
    }

    /// `ty` in the module of its program.
    pub fn spell(&self, ty: &Type) -> TokenStream {
        self.spell_from(ty, None)
    }

    /// `ty` in the generic module around its variant. Equal paths mean equal types.
    pub fn path(&self, ty: &Type) -> TokenStream {
        self.spell_from(ty, self.homes.as_ref())
    }

    /// The `use` with which this variant takes a record or enum from an earlier one, if it does.
    pub fn import(&self, ty: &Type) -> Option<TokenStream> {
        let homes = self.homes.as_ref()?;
        let (home, name) = (homes.of(ty)?, self.spell(ty));
        (*home != homes.own).then(|| quote!(pub use super::#home::#name;))
    }

    fn spell_from(&self, ty: &Type, homes: Option<&Homes>) -> TokenStream {
        let clbake = self.clbake;
        let home = homes.and_then(|homes| homes.of(ty));
        let named = |name: &Ident| match home {
            Some(home) => quote!(self::#home::#name),
            None => quote!(#name),
        };
        match ty {
            Type::Scalar(scalar) => self.scalar(*scalar),
            Type::Bool => quote!(#clbake::Bool),
            Type::Vector(scalar, width) => {
                let (first, rest) = scalar.name().split_at(1);
                let name = format_ident!("{}{rest}{width}", first.to_uppercase());
                quote!(#clbake::#name)
            }
            Type::Array(element, len) => {
                let (element, len) = (
                    self.spell_from(element, homes),
                    Literal::u64_unsuffixed(*len),
                );
                quote!([#element; #len])
            }
            Type::Record(index) => named(&self.names.records[*index]),
            Type::Enum(index) => named(&self.names.enums[*index]),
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
