//! Rust mirrors of the structs, unions and enums that kernels take.
//!
//! Every gap gets a field of padding, so offsets never depend on how the host aligns a type. What
//! remains is to keep Rust from moving a field that OpenCL C has packed: see [`Repr`].

use clbake_interface::{Enum, Record, RecordKind, Type};
use clbake_lean::Collect;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};

use super::{doc, types::Types};
use crate::names::{self, Scope};

/// No host aligns a primitive of up to this size less strictly than OpenCL C does.
const PORTABLE_ALIGN: u64 = 4;

pub fn all(types: &Types<'_>) -> TokenStream {
    let mut tokens = TokenStream::new();
    for (index, item) in types.interface.enums.iter().enumerate() {
        let import = types.import(&Type::Enum(index));
        tokens.extend(import.unwrap_or_else(|| newtype(types, item, &types.names.enums[index])));
    }
    let mut shapes = Vec::new();
    for (record, name) in std::iter::zip(&types.interface.records, &types.names.records) {
        let mut mirror = Mirror::new(types, record, name, &shapes);
        let import = types.import(&Type::Record(shapes.len()));
        tokens.extend(import.unwrap_or_else(|| mirror.expand()));
        shapes.push(mirror.shape);
    }
    tokens
}

fn newtype(types: &Types<'_>, item: &Enum, name: &Ident) -> TokenStream {
    let (clbake, repr) = (types.clbake, types.scalar(item.repr));
    let doc = format!(
        "The enum `{}`. It is an integer, as a device may write any value.",
        item.name
    );
    let constants = Scope::distinct(item.constants.iter().map(|(name, _)| name));
    let values = item
        .constants
        .iter()
        .map(|(_, value)| Literal::i128_unsuffixed(*value));
    let docs = item
        .constants
        .iter()
        .map(|(_, value)| format!("The value {value}."));
    quote! {
        #[doc = #doc]
        #[repr(transparent)]
        #[derive(
            ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::default::Default,
            ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash,
        )]
        pub struct #name(pub #repr);

        impl #name {
            #(#[doc = #docs] pub const #constants: Self = Self(#values);)*
        }

        // SAFETY: it is a transparent integer.
        unsafe impl #clbake::bytemuck::Zeroable for #name {}
        unsafe impl #clbake::bytemuck::Pod for #name {}
    }
}

/// What a type's Rust mirror means for a record that contains it.
#[derive(Clone, Copy)]
struct Shape {
    size: u64,
    align: u64,
    /// It contains `repr(align)`, which `repr(packed)` may not.
    is_raised: bool,
    /// It contains a union, so some of its bytes may be uninitialised.
    has_union: bool,
}

impl Shape {
    fn of(types: &Types<'_>, ty: &Type, records: &[Shape]) -> Self {
        let size = types.interface.size_of(ty);
        match ty {
            Type::Scalar(_) | Type::Bool | Type::Enum(_) | Type::Vector(..) => Self {
                size,
                align: size,
                is_raised: matches!(ty, Type::Vector(..)),
                has_union: false,
            },
            Type::Array(element, _) => Self {
                size,
                ..Self::of(types, element, records)
            },
            Type::Record(index) => records[*index],
        }
    }
}

/// How a mirror gets its alignment. A field that neither form can hold is wrapped in `Unaligned`.
#[derive(Clone, Copy, PartialEq)]
enum Repr {
    /// `repr(C)`: from its fields.
    Natural,
    /// `repr(C, packed(N))`: less than its fields ask for.
    Packed,
    /// `repr(C, align(N))`.
    Raised,
}

struct Member {
    name: Ident,
    shape: Shape,
    is_wrapped: bool,
}

struct Mirror<'a> {
    types: &'a Types<'a>,
    record: &'a Record,
    name: &'a Ident,
    members: Vec<Member>,
    /// The members' names, so that padding can avoid them.
    scope: Scope,
    repr: Repr,
    shape: Shape,
}

impl<'a> Mirror<'a> {
    fn new(types: &'a Types<'a>, record: &'a Record, name: &'a Ident, records: &[Shape]) -> Self {
        // An attribute on a typedef can align a type to more than its size; Rust cannot.
        let align = record.align.min(1 << record.size.trailing_zeros().min(63));
        let fields = (record.fields.iter())
            .map_vec(|field| (Shape::of(types, &field.ty, records), field.offset));

        let stays_unpacked =
            |&(shape, offset): &(Shape, u64)| shape.align <= align && offset % shape.align == 0;
        let stays_packed = |&(shape, offset): &(Shape, u64)| {
            !shape.is_raised && offset % shape.align.min(align) == 0
        };
        let reaches_align = |stays: &dyn Fn(&(Shape, u64)) -> bool| {
            align == 1
                || fields
                    .iter()
                    .any(|field| stays(field) && field.0.align >= align)
        };
        let repr = if align > PORTABLE_ALIGN {
            Repr::Raised
        } else if !fields.iter().all(stays_unpacked) && reaches_align(&stays_packed) {
            Repr::Packed
        } else if reaches_align(&stays_unpacked) {
            Repr::Natural
        } else {
            Repr::Raised
        };

        let mut scope = Scope::default();
        let mut anonymous = names::anonymous_members();
        let names = record.fields.iter().map(|field| field.name.as_deref());
        let members: Vec<_> = std::iter::zip(scope.claim_all(names, |_| anonymous()), &fields)
            .map_vec(|(name, field)| {
                let stays = if repr == Repr::Packed {
                    stays_packed(field)
                } else {
                    stays_unpacked(field)
                };
                Member {
                    name,
                    shape: field.0,
                    is_wrapped: !stays,
                }
            });
        let shape = Shape {
            size: record.size,
            align,
            is_raised: repr == Repr::Raised
                || members
                    .iter()
                    .any(|member| member.shape.is_raised && !member.is_wrapped),
            has_union: record.kind == RecordKind::Union
                || members.iter().any(|member| member.shape.has_union),
        };
        Self {
            types,
            record,
            name,
            members,
            scope,
            repr,
            shape,
        }
    }

    fn expand(&mut self) -> TokenStream {
        let (clbake, name) = (self.types.clbake, self.name);
        let (keyword, kind) = match self.record.kind {
            RecordKind::Struct => (quote!(struct), "struct"),
            RecordKind::Union => (quote!(union), "union"),
        };
        let doc = doc::attribute(
            &self.record.doc,
            &format!("A {kind} of the program, laid out as on the device."),
        );
        let size = Literal::u64_unsuffixed(self.shape.size);
        let align = Literal::u64_unsuffixed(self.shape.align);
        let repr = match self.repr {
            Repr::Natural => quote!(C),
            Repr::Packed => quote!(C, packed(#align)),
            Repr::Raised => quote!(C, align(#align)),
        };
        let fields = self.fields();
        let members = self.members.iter().map(|member| &member.name);
        let offsets = self
            .record
            .fields
            .iter()
            .map(|field| Literal::u64_unsuffixed(field.offset));
        let bytes = if self.shape.has_union {
            quote!(AnyBitPattern)
        } else {
            quote!(Pod)
        };
        let comparisons = self.debug_and_eq();

        quote! {
            #doc
            #[repr(#repr)]
            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            pub #keyword #name { #fields }

            const _: () = {
                ::core::assert!(::core::mem::size_of::<#name>() == #size);
                ::core::assert!(::core::mem::align_of::<#name>() == #align);
                #(::core::assert!(::core::mem::offset_of!(#name, #members) == #offsets);)*
            };

            // SAFETY: it is made of numbers, and as the assertions show, its fields leave no gap.
            // Only a union's shorter member does, which is why such a type is not `Pod`.
            unsafe impl #clbake::bytemuck::Zeroable for #name {}
            unsafe impl #clbake::bytemuck::#bytes for #name {}

            impl ::core::default::Default for #name {
                fn default() -> Self {
                    #clbake::bytemuck::Zeroable::zeroed()
                }
            }

            #comparisons
        }
    }

    fn fields(&mut self) -> TokenStream {
        let clbake = self.types.clbake;
        let mut gaps = 0;
        let mut padding = |len: u64| {
            (len > 0).then(|| {
                let name = self.scope.claim(&format!("_pad{gaps}"));
                gaps += 1;
                let len = Literal::u64_unsuffixed(len);
                // Public, or `..Default::default()` would not compile.
                quote! { #[doc(hidden)] pub #name: [::core::primitive::u8; #len], }
            })
        };
        let mut tokens = TokenStream::new();
        let mut end = 0;
        for (field, member) in std::iter::zip(&self.record.fields, &self.members) {
            if self.record.kind == RecordKind::Struct {
                padding(field.offset.saturating_sub(end)).to_tokens(&mut tokens);
                end = field.offset.saturating_add(member.shape.size);
            }
            let (name, mut ty) = (&member.name, self.types.spell(&field.ty));
            if member.is_wrapped {
                ty = quote!(#clbake::Unaligned<#ty>);
            }
            let doc = doc::attribute(&field.doc, &format!("At byte {}.", field.offset));
            tokens.extend(quote! { #doc pub #name: #ty, });
        }
        // In a union this spans the whole, so that a copy keeps every byte.
        padding(self.shape.size.saturating_sub(end)).to_tokens(&mut tokens);
        if tokens.is_empty() && self.record.kind == RecordKind::Union {
            tokens.extend(quote!(_empty: (),));
        }
        tokens
    }

    /// Written out, as a device leaves anything in the padding.
    fn debug_and_eq(&self) -> TokenStream {
        let name = self.name;
        let label = name.to_string();
        let read = |owner: TokenStream| -> Vec<_> {
            let read = |Member { name, .. }: &Member| match self.repr {
                // A packed field can be copied but not borrowed.
                Repr::Packed => quote!(({ #owner.#name })),
                _ => quote!(#owner.#name),
            };
            self.members.iter().map_vec(read)
        };
        let (ours, theirs) = (read(quote!(self)), read(quote!(other)));
        let labels = self.members.iter().map(|member| member.name.to_string());
        let body = match self.record.kind {
            RecordKind::Struct => quote!(#(.field(#labels, &#ours))*.finish()),
            RecordKind::Union => quote!(.finish_non_exhaustive()),
        };
        let eq = (!self.shape.has_union).then(|| {
            quote! {
                impl ::core::cmp::PartialEq for #name {
                    fn eq(&self, other: &Self) -> ::core::primitive::bool {
                        let _ = other;
                        #(#ours == #theirs &&)* true
                    }
                }
            }
        });
        quote! {
            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_struct(#label) #body
                }
            }
            #eq
        }
    }
}
