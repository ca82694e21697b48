//! What the host needs to know of a program: its kernels, their types, and its constants.

use crate::{Number, proof::Proof};

/// The host's view of a program.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interface {
    /// The kernels that have a body, in source order.
    pub kernels: Vec<Kernel>,
    /// The structs and unions that kernels reach. A record comes after those that it contains.
    pub records: Vec<Record>,
    /// The named enums that kernels reach.
    pub enums: Vec<Enum>,
    /// Numeric macros and enum constants whose value is the same on every device.
    pub constants: Vec<Constant>,
    /// The macros, and then the typedefs, that name a number, a vector, or one of the records and
    /// enums above.
    pub aliases: Vec<Alias>,
    /// What the bounds analysis has found. A kernel that is not here cannot be run from safe code.
    pub proofs: Vec<Proof>,
}

impl Interface {
    /// Drops what only a generic module needs: the source's own names for types.
    pub fn forget_aliases(&mut self) {
        self.aliases.clear();
        for param in self
            .kernels
            .iter_mut()
            .flat_map(|kernel| &mut kernel.params)
        {
            param.written_type.clear();
        }
    }
}

/// Another name for a type.
#[derive(Debug, Clone, PartialEq)]
pub struct Alias {
    /// The name of the macro or typedef.
    pub name: String,
    /// The type that it stands for.
    pub ty: Type,
}

/// A kernel function.
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    /// The name after macro expansion.
    pub name: String,
    /// The comment above the kernel without its markers; empty if there is none.
    pub doc: String,
    /// The parameters of the definition.
    pub params: Vec<Param>,
    /// The value of the attribute of that name; `None` also if a run-time define decides it.
    pub reqd_work_group_size: Option<[u64; 3]>,
}

impl Kernel {
    /// Whether the host can supply every parameter.
    pub fn is_callable(&self) -> bool {
        !self
            .params
            .iter()
            .any(|param| matches!(param.kind, ParamKind::Unsupported { .. }))
    }
}

/// A kernel parameter.
#[derive(Debug, Clone, PartialEq)]
pub struct Param {
    /// The name; empty if the definition gives none.
    pub name: String,
    /// What the host passes.
    pub kind: ParamKind,
    /// The word in the source that gives its type or its elements' type, such as `REAL`.
    pub written_type: String,
}

/// What the host passes for a parameter.
#[derive(Debug, Clone, PartialEq)]
pub enum ParamKind {
    /// A scalar, vector, enum, struct or union, by value.
    Value(Type),
    /// A buffer or local memory.
    Pointer {
        /// Where it points; never [`AddressSpace::Private`].
        space: AddressSpace,
        /// The element type; `None` for `void` and for incomplete types.
        pointee: Option<Type>,
        /// Whether the elements are `const` or in the constant address space.
        is_const: bool,
    },
    /// An image.
    Image(ImageKind, Access),
    /// A `sampler_t`.
    Sampler,
    /// Something that the host cannot pass, such as a pipe or a struct with a bit-field.
    Unsupported {
        /// The type as OpenCL C spells it.
        spelling: String,
        /// The parameter's address space.
        space: AddressSpace,
    },
}

/// An OpenCL address space.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are OpenCL's keywords")]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
}

/// The shape of an image parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are OpenCL's type names")]
pub enum ImageKind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

/// An image's access qualifier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are OpenCL's keywords")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// A type whose values pass between host and device, with typedefs resolved.
///
/// Inside records and behind pointers, `size_t`, its kin and pointers are read as 64-bit integers
/// and atomic types as their plain counterparts. The driver's check refuses a device that differs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    /// A number.
    Scalar(Scalar),
    /// A one-byte `bool`.
    Bool,
    /// A vector of 2, 3, 4, 8 or 16 numbers.
    Vector(Scalar, u8),
    /// An array of known length; zero for a flexible array member.
    Array(Box<Type>, u64),
    /// An index into [`Interface::records`].
    Record(usize),
    /// An index into [`Interface::enums`].
    Enum(usize),
}

/// A numeric type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are OpenCL's type names")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// The name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Long => "long",
            Self::Ulong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// The size in bytes, which is also the alignment.
    pub fn size(self) -> u64 {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }
}

/// A struct or union with its exact layout.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// The typedef name, else the tag; `None` for a record written inside another without a tag.
    pub name: Option<String>,
    /// The comment above the record; empty if there is none.
    pub doc: String,
    /// Struct or union.
    pub kind: RecordKind,
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u64,
    /// The members, in source order.
    pub fields: Vec<Field>,
}

/// Whether members follow or overlay each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are OpenCL's keywords")]
pub enum RecordKind {
    Struct,
    Union,
}

/// A member of a record.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// The name; `None` for an anonymous struct or union.
    pub name: Option<String>,
    /// The comment above or beside the member; empty if there is none.
    pub doc: String,
    /// The member's type.
    pub ty: Type,
    /// Bytes from the start of the record.
    pub offset: u64,
}

/// An enum with a typedef name or a tag. One with neither is read as its [`Scalar`].
#[derive(Debug, Clone, PartialEq)]
pub struct Enum {
    /// The typedef name, else the tag.
    pub name: String,
    /// The integer type that holds it.
    pub repr: Scalar,
    /// The constants whose value is the same on every device; each fits `repr`.
    pub constants: Vec<(String, i128)>,
}

/// A named number.
#[derive(Debug, Clone, PartialEq)]
pub struct Constant {
    /// The macro's or enum constant's name.
    pub name: String,
    /// The value, in the type that OpenCL C gives the expression.
    pub value: Number,
}
