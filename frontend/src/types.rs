//! The types of OpenCL C, and their layout on a 64-bit device.

use crate::{
    Access, AddressSpace, ImageKind, RecordKind, Scalar, limit,
    symbol::Sym,
    token::{Dep, Pos},
};

/// No layout is known for anything larger, which keeps sums of sizes from overflowing.
const LARGEST: u64 = 1 << 48;
/// How many members are searched for a name, so that many searches stay linear.
const SEARCHED_MEMBERS: usize = 1024;

/// A type with its qualifiers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ty {
    index: u32,
    pub is_const: bool,
    pub is_volatile: bool,
    pub space: Option<AddressSpace>,
    pub access: Option<Access>,
    /// The base-two logarithm of the alignment that a typedef gave it.
    pub aligned: Option<u8>,
}

impl Ty {
    /// The type of an expression that we do not follow.
    pub const UNKNOWN: Self = Self::at(0);
    pub const VOID: Self = Self::at(1);
    pub const BOOL: Self = Self::at(2);

    const fn at(index: u32) -> Self {
        Self {
            index,
            is_const: false,
            is_volatile: false,
            space: None,
            access: None,
            aligned: None,
        }
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::at(3 + scalar as u32)
    }

    /// This type with the qualifiers of `other` added.
    #[must_use]
    pub fn qualified(self, other: Self) -> Self {
        Self {
            is_const: self.is_const | other.is_const,
            is_volatile: self.is_volatile | other.is_volatile,
            space: other.space.or(self.space),
            access: other.access.or(self.access),
            ..self
        }
    }
}

pub(crate) const SCALARS: [Scalar; 11] = {
    use Scalar::*;
    [
        Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double,
    ]
};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Unknown,
    Void,
    Bool,
    Scalar(Scalar),
    /// A type of its own to the compiler, and a scalar to the host.
    Twin(Twin, Scalar, Sym),
    Vector(Scalar, u8),
    Image(ImageKind, Sym),
    Sampler,
    /// A type that the host cannot use, with its spelling.
    Opaque(Sym),
    Pointer(Ty),
    Array(Ty, Length),
    Function,
    Record(u32),
    Enum(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Twin {
    SignedChar,
    /// `size_t` and its kin.
    Address,
    Atomic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Length {
    Known(u64),
    /// `[]`.
    Open,
    /// An expression that we cannot evaluate.
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub size: u64,
    pub align: u64,
    /// How deep arrays and records nest in it. Bounding this bounds every walk over a type.
    depth: u16,
    /// Whether it would differ on a 32-bit device.
    pub has_address: bool,
}

impl Layout {
    fn plain(size: u64) -> Self {
        Self {
            size,
            align: size,
            depth: 0,
            has_address: false,
        }
    }

    fn bounded(self) -> Option<Self> {
        (self.size <= LARGEST && usize::from(self.depth) <= limit::BRACKET_DEPTH).then_some(self)
    }
}

/// What a struct, union or enum is called, and where it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Names {
    pub tag: Option<Sym>,
    /// The first typedef of the type itself or, failing that, of a pointer to it.
    pub typedef: Option<(Sym, Ty)>,
    /// The start of the declaration that defines it.
    pub pos: Pos,
    /// Whether it was first named in a parameter list, outside which it does not exist.
    pub in_prototype: bool,
    pub dep: Dep,
}

pub(crate) struct RecordDef {
    pub kind: RecordKind,
    pub names: Names,
    pub members: Vec<Member>,
    pub packing: Packing,
    pub is_defined: bool,
    /// `None` while it is incomplete, and if one of its members has none.
    pub layout: Option<Layout>,
}

/// The attributes that change a layout.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    pub packed: bool,
    pub aligned: Option<u64>,
    /// Set by a bit-field, and by an attribute whose effect we cannot compute.
    pub unknown: bool,
}

pub(crate) struct Member {
    pub name: Option<Sym>,
    pub ty: Ty,
    pub packing: Packing,
    pub offset: u64,
    /// The first token and the `;` of its declaration, unless a macro wrote it.
    pub span: Option<[Pos; 2]>,
}

pub(crate) struct EnumDef {
    pub names: Names,
    /// `None` while it is incomplete, and if one of its values is unknown.
    pub repr: Option<Scalar>,
    /// The constants that are the same on every device.
    pub constants: Vec<(Sym, i128)>,
}

pub(crate) struct Types {
    shapes: Vec<Shape>,
    pub records: Vec<RecordDef>,
    pub enums: Vec<EnumDef>,
}

impl Types {
    pub fn new() -> Self {
        let mut shapes = vec![Shape::Unknown, Shape::Void, Shape::Bool];
        shapes.extend(SCALARS.map(Shape::Scalar));
        Self {
            shapes,
            records: Vec::new(),
            enums: Vec::new(),
        }
    }

    pub fn add(&mut self, shape: Shape) -> Ty {
        self.shapes.push(shape);
        Ty::at(self.shapes.len() as u32 - 1)
    }

    /// The shape of `ty`. An array's qualifiers are its elements' (C99 6.7.3).
    pub fn shape(&self, ty: Ty) -> Shape {
        match self.shapes[ty.index as usize] {
            Shape::Array(element, length) => Shape::Array(element.qualified(ty), length),
            shape => shape,
        }
    }

    /// What is left of `ty` without its arrays; unknown if there are too many.
    pub fn leaf(&self, mut ty: Ty) -> Ty {
        for _ in 0..=limit::BRACKET_DEPTH {
            match self.shape(ty) {
                Shape::Array(element, _) => ty = element,
                _ => return ty,
            }
        }
        Ty::UNKNOWN
    }

    pub fn names(&self, ty: Ty) -> Option<&Names> {
        match self.shape(ty) {
            Shape::Record(index) => Some(&self.records[index as usize].names),
            Shape::Enum(index) => Some(&self.enums[index as usize].names),
            _ => None,
        }
    }

    pub fn names_mut(&mut self, ty: Ty) -> Option<&mut Names> {
        match self.shape(ty) {
            Shape::Record(index) => Some(&mut self.records[index as usize].names),
            Shape::Enum(index) => Some(&mut self.enums[index as usize].names),
            _ => None,
        }
    }

    pub fn layout(&self, ty: Ty) -> Option<Layout> {
        let address = Layout {
            has_address: true,
            ..Layout::plain(8)
        };
        let leaf = self.leaf(ty);
        let mut layout = match self.shape(leaf) {
            Shape::Bool => Layout::plain(1),
            Shape::Pointer(_) | Shape::Twin(Twin::Address, ..) => address,
            Shape::Scalar(scalar) | Shape::Twin(_, scalar, _) => Layout::plain(scalar.size()),
            Shape::Vector(scalar, width) => {
                Layout::plain(scalar.size() * u64::from(width.next_power_of_two()))
            }
            Shape::Record(index) => self.records[index as usize].layout?,
            Shape::Enum(index) => Layout::plain(self.enums[index as usize].repr?.size()),
            _ => return None,
        };
        let (mut level, mut aligned) = (ty, ty.aligned);
        while let Shape::Array(element, length) = self.shape(level) {
            layout.size = match length {
                Length::Known(length) => layout.size.checked_mul(length)?,
                Length::Open => 0,
                Length::Unknown => return None,
            };
            layout.depth += 1;
            (level, aligned) = (element, aligned.or(element.aligned));
        }
        layout.align = aligned.map_or(layout.align, |log| 1 << log);
        layout.bounded()
    }

    /// Lays out a record as clang does. `pack` is the value of `#pragma pack`, or zero.
    pub fn lay_out(&mut self, index: u32, pack: u64) -> Option<()> {
        let record = &self.records[index as usize];
        let (kind, packing) = (record.kind, record.packing);
        let mut whole = Layout {
            align: packing.aligned.unwrap_or(1),
            ..Layout::plain(0)
        };
        for number in 0..record.members.len() {
            let member = &self.records[index as usize].members[number];
            let part = self.layout(member.ty).filter(|_| !member.packing.unknown)?;
            let natural = if packing.packed || member.packing.packed {
                1
            } else {
                part.align
            };
            let wanted = natural.max(member.packing.aligned.unwrap_or(1));
            let align = if pack == 0 { wanted } else { wanted.min(pack) };
            let offset = match kind {
                RecordKind::Struct => whole.size.next_multiple_of(align),
                RecordKind::Union => 0,
            };
            self.records[index as usize].members[number].offset = offset;
            whole = Layout {
                size: whole.size.max(offset + part.size),
                align: whole.align.max(align),
                depth: whole.depth.max(part.depth + 1),
                has_address: whole.has_address || part.has_address,
            }
            .bounded()?;
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        self.records[index as usize].layout = Some(whole).filter(|_| !packing.unknown);
        Some(())
    }

    /// The type and offset of a member, which may be one of an anonymous member.
    pub fn member(&self, ty: Ty, name: Sym) -> Option<(Ty, u64)> {
        let Shape::Record(index) = self.shape(ty) else {
            return None;
        };
        let record = &self.records[index as usize];
        record.layout?;
        record
            .members
            .iter()
            .take(SEARCHED_MEMBERS)
            .find_map(|member| match member.name {
                Some(own) => (own == name).then_some((member.ty, member.offset)),
                None => self
                    .member(member.ty, name)
                    .map(|(ty, offset)| (ty, member.offset + offset)),
            })
    }
}
