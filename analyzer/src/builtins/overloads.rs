//! Turns the rows of the table into the overloads of one function.

use clbake_frontend::{Access, AddressSpace, ImageKind, Scalar};
use clbake_lean::Collect;

use super::{
    parts_of,
    table::{ROWS, Row, SAME_SIZE},
};
use crate::types::{SCALARS, Ty, TypeKind, Types, signed_of_size, unsigned_of_size};

/// How the calls of a function are checked.
pub(crate) enum Checking {
    Overloads(Vec<Overload>),
    /// It takes any one value of the size of this result.
    SameSize(Ty),
    Unchecked,
}

pub(crate) struct Overload {
    pub result: Ty,
    pub parameters: Vec<Accepts>,
    /// Whether it takes any further arguments.
    pub is_variadic: bool,
}

/// What one parameter takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Accepts {
    Value(Ty),
    Pointer(Pointee),
    /// An image of this kind if one is given, that allows this access if one is given.
    Image(Option<ImageKind>, Option<Access>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pointee {
    pub ty: Ty,
    /// `None` for any, though constant memory only if it is `is_const`.
    pub space: Option<AddressSpace>,
    pub is_const: bool,
    pub is_atomic: bool,
}

/// The overloads of the standard function `name`.
pub(crate) fn checking(name: &str, types: &mut Types) -> Checking {
    let mut overloads = Vec::new();
    for row in ROWS {
        let Some(parts) = parts_of(name, row.names) else {
            continue;
        };
        let named = parts
            .iter()
            .find_map(|part| scalar_named(part))
            .unwrap_or(Scalar::Int);
        let width = parts.iter().find_map(|part| part.parse().ok());
        match row.signatures {
            "" => return Checking::Unchecked,
            SAME_SIZE => return Checking::SameSize(Ty::vector(named, width.unwrap_or(1))),
            _ => add_row(&mut overloads, row, named, width, types),
        }
    }
    Checking::Overloads(overloads)
}

fn add_row(
    overloads: &mut Vec<Overload>,
    row: &Row,
    named: Scalar,
    width: Option<u8>,
    types: &mut Types,
) {
    let signatures: Vec<_> = row
        .signatures
        .split(';')
        .map_vec(|text| Signature::parse(text, named, types));
    for &width in if width.is_some() {
        width.as_slice()
    } else {
        row.widths
    } {
        for &scalar in row.scalars {
            let first = overloads.len();
            for signature in &signatures {
                let overload = signature.instantiate(scalar, width);
                // For scalars, `T(T, T)` and `T(T, T1)` are the same.
                if overloads[first..]
                    .iter()
                    .all(|other| other.parameters != overload.parameters)
                {
                    overloads.push(overload);
                }
            }
        }
    }
}

fn scalar_named(name: &str) -> Option<Scalar> {
    SCALARS.into_iter().find(|scalar| scalar.name() == name)
}

struct Signature {
    result: Generic,
    /// Each with a placeholder for the type that the [`Generic`] gives.
    parameters: Vec<(Accepts, Generic)>,
    is_variadic: bool,
}

/// A type that may follow the scalar and the width of an overload.
#[derive(Clone, Copy)]
enum Generic {
    Fixed(Ty),
    /// A scalar, with a width unless it is the overload's.
    Scalar(Scalar, Option<u8>),
    /// One of the table's letters, likewise.
    Letter(u8, Option<u8>),
}

impl Signature {
    fn parse(text: &str, named: Scalar, types: &mut Types) -> Self {
        let (result, list) = text
            .trim()
            .trim_end_matches(')')
            .split_once('(')
            .unwrap_or_default();
        let mut parameters = Vec::new();
        for parameter in list.split(", ").filter(|word| !matches!(*word, "" | "...")) {
            let (qualifiers, name) = parameter.rsplit_once(' ').unwrap_or(("", parameter));
            let has = |word| qualifiers.split(' ').any(|qualifier| qualifier == word);
            let accepts = if name.starts_with("image") {
                let access = [("read", Access::ReadOnly), ("write", Access::WriteOnly)];
                let access = access
                    .into_iter()
                    .find(|(word, _)| has(*word))
                    .map(|(_, access)| access);
                Accepts::Image(super::image_named(&format!("{name}_t")), access)
            } else if name.ends_with('*') {
                Accepts::Pointer(Pointee {
                    ty: Ty::UNKNOWN,
                    space: [AddressSpace::Global, AddressSpace::Local]
                        .into_iter()
                        .find(|space| has(space.name())),
                    is_const: has("const"),
                    is_atomic: has("atomic"),
                })
            } else {
                Accepts::Value(Ty::UNKNOWN)
            };
            parameters.push((
                accepts,
                Generic::parse(name.trim_end_matches('*'), named, types),
            ));
        }
        Self {
            result: Generic::parse(result, named, types),
            parameters,
            is_variadic: list.ends_with("..."),
        }
    }

    fn instantiate(&self, scalar: Scalar, width: u8) -> Overload {
        let mut parameters = Vec::new();
        for &(accepts, generic) in &self.parameters {
            let ty = generic.instantiate(scalar, width);
            parameters.push(match accepts {
                Accepts::Value(_) => Accepts::Value(ty),
                Accepts::Pointer(pointee) => Accepts::Pointer(Pointee { ty, ..pointee }),
                Accepts::Image(..) => accepts,
            });
        }
        Overload {
            result: self.result.instantiate(scalar, width),
            parameters,
            is_variadic: self.is_variadic,
        }
    }
}

impl Generic {
    fn parse(text: &str, named: Scalar, types: &mut Types) -> Self {
        let stem = text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '#');
        let width = text[stem.len()..].parse().ok();
        match (stem, scalar_named(stem)) {
            (_, Some(scalar)) if text.ends_with('#') => Self::Scalar(scalar, None),
            (_, Some(scalar)) => Self::Scalar(scalar, width.or(Some(1))),
            ("N", _) => Self::Scalar(named, width),
            ("T" | "I" | "U" | "R" | "W", _) => Self::Letter(stem.as_bytes()[0], width),
            ("void", _) => Self::Fixed(Ty::VOID),
            ("bool", _) => Self::Fixed(Ty::BOOL),
            ("size_t", _) => Self::Fixed(Ty::SIZE),
            ("event", _) => Self::Fixed(types.intern(TypeKind::Event)),
            ("sampler", _) => Self::Fixed(types.intern(TypeKind::Sampler)),
            _ => Self::Fixed(Ty::UNKNOWN),
        }
    }

    fn instantiate(self, scalar: Scalar, width: u8) -> Ty {
        let (element, own_width) = match self {
            Self::Fixed(ty) => return ty,
            Self::Scalar(scalar, own_width) => (scalar, own_width),
            Self::Letter(b'R', _) if width == 1 => return Ty::INT,
            Self::Letter(b'I' | b'R', own_width) => (signed_of_size(scalar), own_width),
            Self::Letter(b'U', own_width) => (unsigned_of_size(scalar), own_width),
            Self::Letter(b'W', own_width) => (SCALARS[scalar as usize + 2], own_width),
            Self::Letter(_, own_width) => (scalar, own_width),
        };
        Ty::vector(element, own_width.unwrap_or(width))
    }
}
