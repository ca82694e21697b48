//! Writes types as OpenCL C.

use crate::{
    Access, AddressSpace, RecordKind, limit,
    symbol::Symbols,
    types::{Length, Shape, Ty, Types},
};

#[derive(Clone, Copy)]
pub(crate) struct Speller<'a> {
    pub types: &'a Types,
    pub symbols: &'a Symbols,
}

impl Speller<'_> {
    /// `ty` for a prototype at the end of the program; `None` if nothing there can name it.
    pub fn exact(self, ty: Ty) -> Option<String> {
        self.derived(ty, true)
    }

    /// `ty` for a reader, without qualifiers.
    pub fn plain(self, ty: Ty) -> String {
        self.derived(ty, false).unwrap_or_else(|| "?".to_owned())
    }

    fn derived(self, mut ty: Ty, exact: bool) -> Option<String> {
        let mut declarator = String::new();
        // The outermost qualifiers are no part of a function's type.
        for level in 0..=limit::BRACKET_DEPTH {
            let qualifiers = if exact && level > 0 {
                qualifiers(ty)
            } else {
                String::new()
            };
            match self.types.shape(ty) {
                Shape::Pointer(pointee) => {
                    declarator = format!("*{qualifiers}{declarator}");
                    ty = pointee;
                }
                Shape::Array(element, length) => {
                    if declarator.starts_with('*') {
                        declarator = format!("({declarator})");
                    }
                    declarator += &match length {
                        Length::Known(length) => format!("[{length}]"),
                        _ => "[]".to_owned(),
                    };
                    ty = element;
                }
                _ if exact => return Some(format!("{qualifiers}{}{declarator}", self.base(ty)?)),
                shape => {
                    let unnamed = matches!(shape, Shape::Record(_)).then(|| "struct".to_owned());
                    return Some(
                        self.name(ty).or_else(|| self.base(ty)).or(unnamed)? + &declarator,
                    );
                }
            }
        }
        None
    }

    /// The typedef name of a struct, union or enum, else its tag.
    pub fn name(self, ty: Ty) -> Option<String> {
        let names = self.types.names(ty)?;
        let name = names.typedef.map(|(name, _)| name).or(names.tag)?;
        Some(self.symbols.text(name).to_owned())
    }

    /// An unqualified type that is neither a pointer nor an array.
    pub fn base(self, ty: Ty) -> Option<String> {
        let text = |symbol| self.symbols.text(symbol);
        let keyword = match self.types.shape(ty) {
            Shape::Void => return Some("void".to_owned()),
            Shape::Bool => return Some("bool".to_owned()),
            Shape::Sampler => return Some("sampler_t".to_owned()),
            Shape::Scalar(scalar) => return Some(scalar.name().to_owned()),
            Shape::Vector(scalar, width) => return Some(format!("{}{width}", scalar.name())),
            Shape::Twin(.., name) | Shape::Opaque(name) => return Some(text(name).to_owned()),
            Shape::Image(_, name) => {
                let access = match ty.access {
                    None | Some(Access::ReadOnly) => "__read_only",
                    Some(Access::WriteOnly) => "__write_only",
                    Some(Access::ReadWrite) => "__read_write",
                };
                return Some(format!("{access} {}", text(name)));
            }
            Shape::Enum(_) => "enum",
            Shape::Record(index)
                if self.types.records[index as usize].kind == RecordKind::Union =>
            {
                "union"
            }
            Shape::Record(_) => "struct",
            Shape::Unknown | Shape::Function | Shape::Pointer(_) | Shape::Array(..) => return None,
        };
        let names = self.types.names(ty)?;
        match (names.tag, names.typedef) {
            (Some(tag), _) => Some(format!("{keyword} {}", text(tag))),
            (_, Some((name, alias))) if self.types.names(alias).is_some() => {
                Some(text(name).to_owned())
            }
            (_, Some((pointer, _))) => Some(format!("__typeof__(*({})0)", text(pointer))),
            (None, None) => None,
        }
    }
}

fn qualifiers(ty: Ty) -> String {
    let space = match ty.space {
        None => "",
        Some(AddressSpace::Private) => "__private ",
        Some(AddressSpace::Global) => "__global ",
        Some(AddressSpace::Constant) => "__constant ",
        Some(AddressSpace::Local) => "__local ",
    };
    [
        space,
        if ty.is_const { "const " } else { "" },
        if ty.is_volatile { "volatile " } else { "" },
    ]
    .concat()
}
