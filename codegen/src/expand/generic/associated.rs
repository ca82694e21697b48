//! The associated types of `Variant`: one for each type that is not the same in all variants.

use std::collections::HashMap;

use clbake_interface::{Interface, RecordKind, Type};
use clbake_lean::{Collect, Order};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use crate::{expand::types::Types, names::Scope};

/// A type in each variant, or none in a variant that lacks what it is the type of.
pub type TypePerVariant<'t> = Vec<Option<&'t Type>>;

pub struct Associated {
    ident: Ident,
    doc: String,
    /// The macro or typedef that it stands for; empty if the source has no name for it.
    source_name: String,
    /// Whether a variant's own define names it.
    is_define: bool,
    /// The Rust type in each variant.
    pub paths: Vec<TokenStream>,
    /// Those as text, for comparing.
    spellings: Vec<String>,
    has_union: bool,
    has_array: bool,
}

impl Associated {
    /// Whether no two variants have the same type, so that the type can stand for its variant.
    fn tells_variants_apart(&self) -> bool {
        let mut spellings = self.spellings.iter().collect_vec();
        spellings.order();
        spellings.dedup();
        spellings.len() == self.spellings.len()
    }
}

/// The traits that a type has in every variant.
fn bounds(types: &Types<'_>, has_union: bool, has_array: bool) -> TokenStream {
    let clbake = types.clbake;
    let bytes = match has_union {
        true => quote!(#clbake::bytemuck::AnyBitPattern),
        false => quote!(#clbake::bytemuck::Pod + ::core::cmp::PartialEq),
    };
    // Long arrays have no default.
    let default = (!has_array).then(|| quote!(+ ::core::default::Default));
    quote!(#bytes + ::core::fmt::Debug + ::core::marker::Send + ::core::marker::Sync #default)
}

pub struct AssociatedTypes<'a> {
    variants: &'a [Types<'a>],
    list: Vec<Associated>,
    /// The names of the trait's items.
    pub scope: Scope,
}

impl<'a> AssociatedTypes<'a> {
    /// Finds the macros, typedefs and structs that vary. `defines` are the names that the variants
    /// define themselves, which count even if they are the same in all.
    pub fn new(variants: &'a [Types<'a>], defines: &[&str]) -> Self {
        let mut this = Self {
            variants,
            list: Vec::new(),
            scope: Scope::with_taken(["ID", "is_supported"]),
        };
        let named = variants
            .iter()
            .map_vec(|types| named_types(types.interface));
        let mut by_name = Vec::new();
        for types in &named {
            let mut first_of_each = HashMap::new();
            for (name, ty) in types {
                first_of_each.entry(*name).or_insert(ty);
            }
            by_name.push(first_of_each);
        }
        for &(name, _) in &named[0] {
            let types: TypePerVariant<'_> =
                by_name.iter().map_vec(|types| types.get(name).copied());
            let is_define = defines.contains(&name);
            if !types.contains(&None)
                && (is_define || this.common_path(&types).is_none())
                && this.list.iter().all(|other| other.source_name != name)
            {
                let doc = format!("The type `{name}` in OpenCL C.");
                let added = this.add(name, doc, &types);
                (added.source_name, added.is_define) = (name.to_owned(), is_define);
            }
        }
        this
    }

    /// The Rust type of a parameter's data, in terms of the variant `V`. `written` is its name in the
    /// source. If no associated type fits, one is added under the name and doc that `unnamed` gives.
    pub fn spell(
        &mut self,
        types: &TypePerVariant<'_>,
        written: &str,
        unnamed: &dyn Fn() -> (String, String),
    ) -> TokenStream {
        if let Some(ident) = self.find(types, written) {
            return quote!(<V as Variant>::#ident);
        }
        if let Some(path) = self.common_path(types) {
            return path;
        }
        if let Some((elements, len)) = array_elements(types) {
            let (element, len) = (
                self.spell(&elements, written, unnamed),
                Literal::u64_unsuffixed(len),
            );
            return quote!([#element; #len]);
        }
        let (name, doc) = unnamed();
        let ident = &self.add(&name, doc, types).ident;
        quote!(<V as Variant>::#ident)
    }

    /// The associated type that is `types`. A type that is the same in all variants has one only if
    /// the source calls it by that name.
    fn find(&self, types: &TypePerVariant<'_>, written: &str) -> Option<Ident> {
        let spellings = self.spellings(types);
        let is_common = self.common_path(types).is_some();
        let fitting = self.list.iter().filter(|associated| {
            let mut pairs = spellings.iter().zip(&associated.spellings);
            pairs.all(|(wanted, own)| wanted.as_ref().is_none_or(|wanted| wanted == own))
                && (!is_common || associated.source_name == written)
        });
        let best = fitting.min_by_key(|found| (!found.is_define, found.source_name != written));
        best.map(|associated| associated.ident.clone())
    }

    /// The associated type whose Rust types are `spellings`.
    pub fn with_spellings(&self, spellings: &[String]) -> Option<&Ident> {
        let found = self
            .list
            .iter()
            .find(|associated| associated.spellings == spellings);
        found.map(|associated| &associated.ident)
    }

    /// The types as the trait declares them.
    pub fn declarations(&self) -> TokenStream {
        let declare = |Associated {
                           ident,
                           doc,
                           has_union,
                           has_array,
                           ..
                       }: &Associated| {
            let bounds = bounds(&self.variants[0], *has_union, *has_array);
            quote! { #[doc = #doc] type #ident: #bounds; }
        };
        let declarations = self.list.iter().map(declare);
        quote!(#(#declarations)*)
    }

    /// The types as the variant at `index` defines them.
    pub fn definitions(&self, index: usize) -> TokenStream {
        let define = |Associated { ident, paths, .. }: &Associated| {
            let path = &paths[index];
            quote! { type #ident = #path; }
        };
        let definitions = self.list.iter().map(define);
        quote!(#(#definitions)*)
    }

    /// The supertraits of `Variant`, which the type that stands for a variant must have.
    pub fn supertraits(&self) -> TokenStream {
        match self.key() {
            Some(key) => bounds(&self.variants[0], key.has_union, key.has_array),
            None => bounds(&self.variants[0], false, false),
        }
    }

    /// The first type that tells the variants apart.
    pub fn key(&self) -> Option<&Associated> {
        self.list
            .iter()
            .find(|associated| associated.tells_variants_apart())
    }

    fn paths(&self, types: &TypePerVariant<'_>) -> Vec<Option<TokenStream>> {
        let pairs = self.variants.iter().zip(types);
        pairs.map_vec(|(variant, ty)| Some(variant.path((*ty)?)))
    }

    fn spellings(&self, types: &TypePerVariant<'_>) -> Vec<Option<String>> {
        let paths = self.paths(types).into_iter();
        paths.map_vec(|path| Some(path?.to_string()))
    }

    /// The one Rust type of all variants, if they agree.
    fn common_path(&self, types: &TypePerVariant<'_>) -> Option<TokenStream> {
        let mut paths = self.paths(types).into_iter().flatten();
        let first = paths.next()?;
        let spelling = first.to_string();
        paths
            .all(|path| path.to_string() == spelling)
            .then_some(first)
    }

    fn add(&mut self, name: &str, doc: String, types: &TypePerVariant<'_>) -> &mut Associated {
        let paths = self.paths(types);
        // A variant that lacks the kernel needs some type all the same.
        let filler = paths.iter().flatten().next().cloned().unwrap_or_default();
        let paths = paths
            .into_iter()
            .map_vec(|path| path.unwrap_or_else(|| filler.clone()));
        let present = || {
            self.variants
                .iter()
                .zip(types)
                .filter_map(|(variant, ty)| Some((variant, (*ty)?)))
        };
        let index = self.list.len();
        self.list.push(Associated {
            ident: self.scope.claim(name),
            doc,
            source_name: String::new(),
            is_define: false,
            spellings: paths.iter().map_vec(TokenStream::to_string),
            paths,
            has_union: present().any(|(variant, ty)| has_union(variant.interface, ty)),
            has_array: present().any(|(_, ty)| matches!(ty, Type::Array(..))),
        });
        &mut self.list[index]
    }
}

/// Every type that the source has a name for: macros, typedefs, and then the tags.
fn named_types(interface: &Interface) -> Vec<(&str, Type)> {
    let mut named = Vec::new();
    for alias in &interface.aliases {
        named.push((&*alias.name, alias.ty.clone()));
    }
    for (index, record) in interface.records.iter().enumerate() {
        if let Some(name) = &record.name {
            named.push((name, Type::Record(index)));
        }
    }
    for (index, item) in interface.enums.iter().enumerate() {
        named.push((&item.name, Type::Enum(index)));
    }
    named
}

/// The elements and the length, if the types are arrays of one length.
fn array_elements<'t>(types: &TypePerVariant<'t>) -> Option<(TypePerVariant<'t>, u64)> {
    let mut common = None;
    let element = |ty: &Option<&'t Type>| match ty {
        None => Some(None),
        Some(Type::Array(element, len)) if *common.get_or_insert(*len) == *len => {
            Some(Some(&**element))
        }
        Some(_) => None,
    };
    let elements = types.iter().map(element).collect_some()?;
    Some((elements, common?))
}

fn has_union(interface: &Interface, ty: &Type) -> bool {
    let holds = |known: &[bool], mut ty: &Type| {
        while let Type::Array(element, _) = ty {
            ty = element;
        }
        matches!(ty, Type::Record(index) if known[*index])
    };
    // A record comes after those that it contains.
    let mut known = Vec::new();
    for record in &interface.records {
        let mut fields = record.fields.iter();
        known
            .push(record.kind == RecordKind::Union || fields.any(|field| holds(&known, &field.ty)));
    }
    holds(&known, ty)
}
