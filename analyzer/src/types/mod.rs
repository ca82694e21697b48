//! The types of OpenCL C. They are interned, so two are the same if their ids are.

mod layout;
mod spell;

use std::collections::HashMap;

use clbake_frontend::{
    Access, AddressSpace, ImageKind, RecordKind, Scalar, limit,
    symbol::Sym,
    token::{Dep, Pos},
};

pub(crate) use self::{
    layout::{Layout, Packing},
    spell::{Speller, keywords},
};
use crate::{
    arena::id,
    tokens::{Name, Span},
};

/// A type with more pointers and arrays than this is left to the driver.
pub(crate) const MOST_DERIVATIONS: usize = limit::BRACKET_DEPTH;

pub(crate) const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [
        Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double,
    ]
};

/// The widths of vectors, after 1 for a scalar.
pub(crate) const WIDTHS: [u8; 6] = [1, 2, 3, 4, 8, 16];

/// A type with its qualifiers. Those of an array are its elements' (C99 6.7.3).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Ty {
    id: u32,
    pub qualifiers: Qualifiers,
    /// The base-two logarithm of the alignment that a typedef gave it.
    pub aligned: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Whether something that we do not follow changes the type, such as a vendor's qualifier or
    /// the width of a bit-field.
    pub is_uncertain: bool,
    /// The address space as it is written.
    pub space: Option<AddressSpace>,
    pub access: Option<Access>,
}

impl Qualifiers {
    pub const NONE: Self = Self {
        is_const: false,
        is_volatile: false,
        is_restrict: false,
        is_uncertain: false,
        space: None,
        access: None,
    };

    pub const fn in_space(space: AddressSpace) -> Self {
        Self {
            space: Some(space),
            ..Self::NONE
        }
    }

    /// Whether an object with these qualifiers cannot be written.
    pub fn is_read_only(self) -> bool {
        self.is_const || matches!(self.space, Some(AddressSpace::Constant))
    }
}

impl Ty {
    /// The type of what we do not follow. Nothing that depends on it is reported.
    pub const UNKNOWN: Self = Self::at(0);
    pub const VOID: Self = Self::at(1);
    pub const BOOL: Self = Self::at(2);
    pub const INT: Self = Self::scalar(Scalar::Int);
    pub const SIZE: Self = Self::at(3);
    pub const PTRDIFF: Self = Self::at(4);
    pub const UNSUFFIXED_DOUBLE: Self = Self::at(5);
    const FIRST_SCALAR: u32 = 6;

    const fn at(id: u32) -> Self {
        Self {
            id,
            qualifiers: Qualifiers::NONE,
            aligned: None,
        }
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::at(Self::FIRST_SCALAR + scalar as u32)
    }

    /// The vector of one of the [`WIDTHS`], or the scalar for a width of 1.
    pub const fn vector(scalar: Scalar, width: u8) -> Self {
        let row = match width {
            16 => 5,
            8 => 4,
            _ => width as u32 - 1,
        };
        Self::at(Self::FIRST_SCALAR + row * SCALARS.len() as u32 + scalar as u32)
    }

    /// Whether it is `other` but for qualifiers.
    pub fn is(self, other: Self) -> bool {
        self.id == other.id
    }

    #[must_use]
    pub fn qualified(self, more: Qualifiers) -> Self {
        let own = self.qualifiers;
        let qualifiers = Qualifiers {
            is_const: own.is_const | more.is_const,
            is_volatile: own.is_volatile | more.is_volatile,
            is_restrict: own.is_restrict | more.is_restrict,
            is_uncertain: own.is_uncertain | more.is_uncertain,
            space: if more.space.is_some() {
                more.space
            } else {
                own.space
            },
            access: if more.access.is_some() {
                more.access
            } else {
                own.access
            },
        };
        Self { qualifiers, ..self }
    }

    /// The type of a value that is read from an object of this type. An image keeps its access.
    #[must_use]
    pub fn unqualified(self) -> Self {
        let Qualifiers {
            is_uncertain,
            access,
            ..
        } = self.qualifiers;
        Self {
            qualifiers: Qualifiers {
                is_uncertain,
                access,
                ..Qualifiers::NONE
            },
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TypeKind {
    Unknown,
    Void,
    Bool,
    Scalar(Scalar),
    /// What the host takes for a plain scalar, and some compiler does not.
    Named(Scalar, ScalarName),
    /// With its spelling.
    Atomic(Scalar, Sym),
    Vector(Scalar, u8),
    Image(ImageKind),
    Sampler,
    Event,
    /// A type of which we know only the spelling.
    Opaque(Sym),
    Pointer(Ty),
    Array(Ty, Length),
    /// OpenCL C has no pointers to functions, so signatures are kept with the functions.
    Function,
    Record(RecordId),
    Enum(EnumId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ScalarName {
    SignedChar,
    // These four have 32 bits on some devices.
    Size,
    Ptrdiff,
    Uintptr,
    Intptr,
    /// The type of `1LL`, which has 64 bits for some compilers and 128 for others.
    LongLong,
    /// The type of `1.0`, which is `float` on a device without doubles.
    UnsuffixedDouble,
}

impl ScalarName {
    pub fn is_address_sized(self) -> bool {
        matches!(
            self,
            Self::Size | Self::Ptrdiff | Self::Uintptr | Self::Intptr
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Known(u64),
    /// `[]`.
    Open,
    /// An expression that we cannot evaluate.
    Unknown,
}

/// What operators and conversions see in a type.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    /// Any use of it passes.
    Unknown,
    /// With the scalar that it is computed in. Enums and `bool` are numbers too.
    Number(Scalar),
    Vector(Scalar, u8),
    /// With the pointee.
    Pointer(Ty),
    /// No operator takes it: `void`, a struct, an image and so on.
    Other,
}

pub(crate) fn is_integer(scalar: Scalar) -> bool {
    (scalar as u8) < Scalar::Half as u8
}

/// Whether the usual arithmetic conversions prefer `left` to `right` (C99 6.3.1.8).
pub(crate) fn outranks(left: Scalar, right: Scalar) -> bool {
    left as u8 > right as u8
}

/// The signed integer of the same size, in which vector comparisons give their results.
pub(crate) fn signed_of_size(scalar: Scalar) -> Scalar {
    SCALARS[2 * scalar.size().ilog2() as usize]
}

pub(crate) fn unsigned_of_size(scalar: Scalar) -> Scalar {
    SCALARS[2 * scalar.size().ilog2() as usize + 1]
}

id!(RecordId of Record);
id!(EnumId of Enum);

/// What a struct, union or enum is called, and where it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub tag: Option<Name>,
    /// The first typedef of the type itself or, failing that, of a pointer to it.
    pub typedef: Option<(Name, Ty)>,
    /// The start of the declaration that defines it.
    pub pos: Pos,
    /// Whether it was first named in a parameter list, outside which it does not exist.
    pub in_prototype: bool,
    /// What its layout depends on.
    pub dep: Dep,
}

pub(crate) struct Record {
    pub kind: RecordKind,
    pub origin: Origin,
    /// Where it is first named.
    pub span: Span,
    pub state: RecordState,
    pub members: Vec<Member>,
    /// Each name that `.` reaches, in order, with the member that has it or holds it.
    pub names: Vec<(Sym, u32)>,
    /// Whether a member is `const`, or holds one that is.
    pub has_const_member: bool,
    pub packing: Packing,
    /// `None` unless it is complete and each of its members has one.
    pub layout: Option<Layout>,
    /// What the names and types of its members depend on.
    pub type_dep: Dep,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecordState {
    Incomplete,
    Complete,
    /// It is defined where we could not read it.
    Unread,
}

impl Record {
    /// The index of the member that is called `name`, or of the anonymous one that holds it.
    pub fn find(&self, name: Sym) -> Option<u32> {
        let index = self.names.partition_point(|entry| entry.0.0 < name.0);
        self.names
            .get(index)
            .filter(|entry| entry.0 == name)
            .map(|entry| entry.1)
    }
}

pub(crate) struct Member {
    /// `None` for an anonymous struct or union, and for a bit-field without a name.
    pub name: Option<Name>,
    pub ty: Ty,
    pub packing: Packing,
    pub offset: u64,
    /// The alignment that it has in its record.
    pub align: u64,
    /// The first token and the `;` of its declaration, unless a macro wrote it.
    pub bounds: Option<[Pos; 2]>,
}

pub(crate) struct Enum {
    pub origin: Origin,
    /// `None` while it is incomplete, and if one of its values is unknown.
    pub repr: Option<Scalar>,
    /// The constants that are the same on every device.
    pub constants: Vec<(Sym, i128)>,
}

pub(crate) struct Types {
    kinds: Vec<TypeKind>,
    ids: HashMap<TypeKind, u32>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    /// The complete records, each after those that it holds.
    pub completed: Vec<RecordId>,
}

impl Types {
    pub fn new() -> Self {
        // In the order of the constants of `Ty`.
        let mut kinds = vec![
            TypeKind::Unknown,
            TypeKind::Void,
            TypeKind::Bool,
            TypeKind::Named(Scalar::Ulong, ScalarName::Size),
            TypeKind::Named(Scalar::Long, ScalarName::Ptrdiff),
            TypeKind::Named(Scalar::Double, ScalarName::UnsuffixedDouble),
        ];
        let mut ids = HashMap::default();
        for (id, &kind) in kinds.iter().enumerate() {
            ids.insert(kind, id as u32);
        }
        for scalar in SCALARS {
            kinds.push(TypeKind::Scalar(scalar));
        }
        for &width in &WIDTHS[1..] {
            for scalar in SCALARS {
                kinds.push(TypeKind::Vector(scalar, width));
            }
        }
        Self {
            kinds,
            ids,
            records: Vec::new(),
            enums: Vec::new(),
            completed: Vec::new(),
        }
    }

    pub fn intern(&mut self, kind: TypeKind) -> Ty {
        let (kind, qualifiers) = match kind {
            TypeKind::Scalar(scalar) => return Ty::scalar(scalar),
            TypeKind::Vector(scalar, width) => return Ty::vector(scalar, width),
            TypeKind::Array(element, length) => {
                let plain = Ty {
                    qualifiers: Qualifiers::NONE,
                    ..element
                };
                (TypeKind::Array(plain, length), element.qualifiers)
            }
            _ => (kind, Qualifiers::NONE),
        };
        let next = self.kinds.len() as u32;
        let id = *self.ids.entry(kind).or_insert(next);
        if id == next {
            self.kinds.push(kind);
        }
        Ty {
            qualifiers,
            ..Ty::at(id)
        }
    }

    pub fn pointer_to(&mut self, pointee: Ty) -> Ty {
        self.intern(TypeKind::Pointer(pointee))
    }

    pub fn kind(&self, ty: Ty) -> TypeKind {
        match self.kinds.as_slice()[ty.id as usize] {
            TypeKind::Array(element, length) => TypeKind::Array(
                Ty {
                    qualifiers: ty.qualifiers,
                    ..element
                },
                length,
            ),
            kind => kind,
        }
    }

    pub fn class(&self, ty: Ty) -> Class {
        match self.kinds.as_slice()[ty.id as usize] {
            _ if ty.qualifiers.is_uncertain => Class::Unknown,
            TypeKind::Scalar(scalar) | TypeKind::Named(scalar, _) => Class::Number(scalar),
            TypeKind::Vector(scalar, width) => Class::Vector(scalar, width),
            TypeKind::Bool => Class::Number(Scalar::Char),
            TypeKind::Enum(id) => self.enums[id].repr.map_or(Class::Unknown, Class::Number),
            TypeKind::Pointer(pointee) if matches!(self.kind(pointee), TypeKind::Function) => {
                Class::Unknown
            }
            TypeKind::Pointer(pointee) => Class::Pointer(pointee),
            TypeKind::Record(id) if self.records[id].state == RecordState::Unread => Class::Unknown,
            TypeKind::Unknown | TypeKind::Opaque(_) | TypeKind::Atomic(..) | TypeKind::Function => {
                Class::Unknown
            }
            TypeKind::Void
            | TypeKind::Image(_)
            | TypeKind::Sampler
            | TypeKind::Event
            | TypeKind::Array(..)
            | TypeKind::Record(_) => Class::Other,
        }
    }

    pub fn is_unknown(&self, ty: Ty) -> bool {
        matches!(self.class(ty), Class::Unknown)
    }

    /// Whether `ty` is a struct or union that is declared but not defined.
    pub fn is_incomplete(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TypeKind::Record(id) if self.records[id].state == RecordState::Incomplete)
    }

    /// What is left of `ty` without its arrays; unknown if there are too many.
    pub fn leaf(&self, mut ty: Ty) -> Ty {
        for _ in 0..=MOST_DERIVATIONS {
            match self.kind(ty) {
                TypeKind::Array(element, _) => ty = element,
                _ => return ty,
            }
        }
        Ty::UNKNOWN
    }

    /// The scalar that a number of type `ty` is to the host.
    pub fn host_scalar(&self, ty: Ty) -> Option<Scalar> {
        match self.kind(ty) {
            TypeKind::Scalar(scalar) | TypeKind::Named(scalar, _) | TypeKind::Atomic(scalar, _) => {
                Some(scalar)
            }
            TypeKind::Enum(id) => self.enums[id].repr,
            _ => None,
        }
    }

    /// The member at `index`, if `ty` is a struct or union.
    pub fn member(&self, ty: Ty, index: u32) -> Option<&Member> {
        match self.kind(ty) {
            TypeKind::Record(id) => self.records[id].members.get(index as usize),
            _ => None,
        }
    }

    pub fn origin(&self, ty: Ty) -> Option<&Origin> {
        match self.kind(ty) {
            TypeKind::Record(id) => Some(&self.records[id].origin),
            TypeKind::Enum(id) => Some(&self.enums[id].origin),
            _ => None,
        }
    }

    pub fn origin_mut(&mut self, ty: Ty) -> Option<&mut Origin> {
        match self.kind(ty) {
            TypeKind::Record(id) => Some(&mut self.records[id].origin),
            TypeKind::Enum(id) => Some(&mut self.enums[id].origin),
            _ => None,
        }
    }

    /// Whether no compiler takes the two for one type (C99 6.2.7). Qualifiers count behind pointers.
    pub fn surely_differ(&self, mut left: Ty, mut right: Ty) -> bool {
        loop {
            if left.is(right) || self.is_unknown(left) || self.is_unknown(right) {
                return false;
            }
            (left, right) = match (self.kind(left), self.kind(right)) {
                (TypeKind::Pointer(left), TypeKind::Pointer(right)) => {
                    let [ours, theirs] = [left, right].map(|pointee| {
                        let Qualifiers {
                            is_const,
                            is_volatile,
                            space,
                            ..
                        } = pointee.qualifiers;
                        (
                            is_const,
                            is_volatile,
                            space.unwrap_or(AddressSpace::Private),
                        )
                    });
                    if ours != theirs {
                        return !self.is_unknown(self.leaf(left))
                            && !self.is_unknown(self.leaf(right));
                    }
                    (left, right)
                }
                (TypeKind::Array(left, _), TypeKind::Array(right, _)) => (left, right),
                (TypeKind::Named(..) | TypeKind::Enum(_), _)
                | (_, TypeKind::Named(..) | TypeKind::Enum(_)) => {
                    let is_integer = |ty| self.host_scalar(ty).map(is_integer);
                    return is_integer(left) != is_integer(right);
                }
                _ => return true,
            };
        }
    }
}
