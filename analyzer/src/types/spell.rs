//! Writes types as OpenCL C.

use clbake_frontend::{Access, RecordKind, Scalar, symbol::Symbols};

use super::{Length, MOST_DERIVATIONS, Qualifiers, ScalarName, Ty, TypeKind, Types};

#[derive(Clone, Copy)]
pub(crate) struct Speller<'a> {
    pub types: &'a Types,
    pub symbols: &'a Symbols,
}

impl Speller<'_> {
    /// `ty` for a prototype at the end of the program; `None` if nothing there can name it.
    pub fn exact(self, ty: Ty) -> Option<String> {
        // The outermost qualifiers are no part of a function's type.
        let style = |qualifiers| {
            keywords(
                Qualifiers {
                    is_restrict: false,
                    ..qualifiers
                },
                "__",
            )
        };
        self.declaration(ty.unqualified(), "", &style, &|base| self.base(base))
    }

    /// `ty` for the interface, without qualifiers.
    pub fn plain(self, ty: Ty) -> String {
        let spelling = self.declaration(ty, "", &|_| String::new(), &|base| self.familiar(base));
        spelling.unwrap_or_else(|| "?".to_owned())
    }

    /// `ty` for a message, in backticks, with the qualifiers that belong to a value's type.
    pub fn quoted(self, ty: Ty) -> String {
        let style = |qualifiers| {
            keywords(
                Qualifiers {
                    is_restrict: false,
                    ..qualifiers
                },
                "",
            )
        };
        let base = |base| match self.types.kind(base) {
            TypeKind::Image(_) => Some(self.base(base)?.replace("__", "")),
            _ if self
                .types
                .origin(base)
                .is_some_and(|origin| origin.typedef.is_none()) =>
            {
                self.base(base).or_else(|| self.familiar(base))
            }
            _ => self.familiar(base),
        };
        let spelling = self.declaration(ty.unqualified(), "", &style, &base);
        let spelling: String = spelling
            .as_deref()
            .unwrap_or("?")
            .chars()
            .take(120)
            .collect();
        format!(
            "`{}`",
            spelling.replace(" *", "*").replace(" )", ")").trim_end()
        )
    }

    /// A declaration of `name`, which may be empty. `base` spells what is neither a pointer nor an
    /// array.
    pub fn declaration(
        self,
        mut ty: Ty,
        name: &str,
        qualifiers: &dyn Fn(Qualifiers) -> String,
        base: &dyn Fn(Ty) -> Option<String>,
    ) -> Option<String> {
        let mut declarator = name.to_owned();
        for _ in 0..=MOST_DERIVATIONS {
            match self.types.kind(ty) {
                TypeKind::Pointer(pointee) => {
                    declarator = format!("*{}{declarator}", qualifiers(ty.qualifiers));
                    ty = pointee;
                }
                TypeKind::Array(element, length) => {
                    if declarator.starts_with('*') {
                        declarator = format!("({declarator})");
                    }
                    declarator += &match length {
                        Length::Known(length) => format!("[{length}]"),
                        Length::Open | Length::Unknown => "[]".to_owned(),
                    };
                    ty = element;
                }
                _ => {
                    let gap = if name.is_empty() { "" } else { " " };
                    return Some(format!(
                        "{}{}{gap}{declarator}",
                        qualifiers(ty.qualifiers),
                        base(ty)?
                    ));
                }
            }
        }
        None
    }

    /// The typedef name of a struct, union or enum, else its tag.
    pub fn name(self, ty: Ty) -> Option<String> {
        let origin = self.types.origin(ty)?;
        let name = origin.typedef.map(|(name, _)| name).or(origin.tag)?;
        Some(self.symbols.text(name.sym).to_owned())
    }

    /// What a reader calls a type that is neither a pointer nor an array.
    fn familiar(self, ty: Ty) -> Option<String> {
        let unnamed = || match self.types.kind(ty) {
            TypeKind::Record(_) => Some("struct".to_owned()),
            _ => None,
        };
        self.name(ty).or_else(|| self.base(ty)).or_else(unnamed)
    }

    /// An unqualified type that is neither a pointer nor an array.
    pub fn base(self, ty: Ty) -> Option<String> {
        let text = |symbol| self.symbols.text(symbol);
        let keyword = match self.types.kind(ty) {
            TypeKind::Void => return Some("void".to_owned()),
            TypeKind::Bool => return Some("bool".to_owned()),
            TypeKind::Sampler => return Some("sampler_t".to_owned()),
            TypeKind::Event => return Some("event_t".to_owned()),
            TypeKind::Scalar(scalar) => return Some(scalar.name().to_owned()),
            TypeKind::Named(scalar, name) => return Some(name.spelling(scalar).to_owned()),
            TypeKind::Vector(scalar, width) => return Some(format!("{}{width}", scalar.name())),
            TypeKind::Atomic(_, name) | TypeKind::Opaque(name) => {
                return Some(text(name).to_owned());
            }
            TypeKind::Image(kind) => {
                let access = match ty.qualifiers.access {
                    None | Some(Access::ReadOnly) => "__read_only",
                    Some(Access::WriteOnly) => "__write_only",
                    Some(Access::ReadWrite) => "__read_write",
                };
                return Some(format!("{access} {}", kind.name()));
            }
            TypeKind::Enum(_) => "enum",
            TypeKind::Record(id) if self.types.records[id].kind == RecordKind::Union => "union",
            TypeKind::Record(_) => "struct",
            TypeKind::Unknown | TypeKind::Function | TypeKind::Pointer(_) | TypeKind::Array(..) => {
                return None;
            }
        };
        let origin = self.types.origin(ty)?;
        match (origin.tag, origin.typedef) {
            (Some(tag), _) => Some(format!("{keyword} {}", text(tag.sym))),
            (_, Some((name, alias))) if self.types.origin(alias).is_some() => {
                Some(text(name.sym).to_owned())
            }
            (_, Some((pointer, _))) => Some(format!("__typeof__(*({})0)", text(pointer.sym))),
            (None, None) => None,
        }
    }
}

impl ScalarName {
    fn spelling(self, scalar: Scalar) -> &'static str {
        match self {
            Self::SignedChar => "signed char",
            Self::Size => "size_t",
            Self::Ptrdiff => "ptrdiff_t",
            Self::Uintptr => "uintptr_t",
            Self::Intptr => "intptr_t",
            Self::LongLong if scalar == Scalar::Ulong => "unsigned long long",
            Self::LongLong => "long long",
            Self::UnsuffixedDouble => "double",
        }
    }
}

/// The keywords of `qualifiers`, each with a space after it. `prefix` goes before an address space.
pub(crate) fn keywords(qualifiers: Qualifiers, prefix: &str) -> String {
    let mut text = qualifiers
        .space
        .map_or(String::new(), |space| format!("{prefix}{} ", space.name()));
    for (is_set, keyword) in [
        (qualifiers.is_const, "const "),
        (qualifiers.is_volatile, "volatile "),
        (qualifiers.is_restrict, "restrict "),
    ] {
        if is_set {
            text += keyword;
        }
    }
    text
}
