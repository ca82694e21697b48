//! Declaration specifiers (C99 6.7.1 to 6.7.4), in any order.

use super::{
    Parsed, Parser, Place, attribute::Attributes, declarator::LONGEST_HEAD, scope::Meaning,
    undeclared::Role,
};
use crate::{
    Access, AddressSpace, Scalar,
    symbol::{Sym, sym},
    token::Kind,
    types::{Shape, Twin, Ty},
};

pub(super) struct Specifiers {
    pub ty: Ty,
    pub attributes: Attributes,
    pub is_typedef: bool,
    pub is_kernel: bool,
    /// Whether they define a struct or union without a tag.
    pub is_untagged: bool,
}

/// The type specifiers so far.
#[derive(Default)]
struct Base {
    /// A type that is whole in itself.
    ty: Option<Ty>,
    /// `char`, `short` or `int`.
    integer: Option<Sym>,
    sign: Option<Sym>,
    longs: u8,
    /// The spelling of a keyword that makes the type one that the host cannot use.
    exotic: Option<&'static str>,
}

impl Base {
    fn is_empty(&self) -> bool {
        matches!(
            self,
            Self {
                ty: None,
                integer: None,
                sign: None,
                longs: 0,
                ..
            }
        )
    }
}

impl Parser<'_, '_> {
    /// Whether the token `ahead` of the current one is sure to start a type.
    pub(super) fn starts_type(&mut self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        match token.kind {
            Kind::Keyword => token.sym.is_specifier(),
            Kind::Identifier => match self.meaning(token.sym) {
                Meaning::Type(_) => true,
                Meaning::Value(_) => false,
                _ => token.is(sym::PLAIN_TYPEOF),
            },
            _ => false,
        }
    }

    /// Whether the token `ahead` is a name of which we know nothing.
    pub(super) fn is_unknown_name(&mut self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        token.is_identifier()
            && matches!(
                self.meaning(token.sym),
                Meaning::Unknown | Meaning::Undeclared
            )
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.at;
        let mut base = Base::default();
        let mut result = Specifiers {
            ty: Ty::UNKNOWN,
            attributes: Attributes::default(),
            is_typedef: false,
            is_kernel: false,
            is_untagged: false,
        };
        loop {
            match self.token.sym {
                sym::ATTRIBUTE => self.attributes(&mut result.attributes)?,
                sym::ALIGNAS => {
                    self.bump();
                    self.alignment(&mut result.attributes)?;
                }
                sym::STRUCT | sym::UNION | sym::ENUM if base.is_empty() => {
                    let ty = self.tagged(start)?;
                    result.is_untagged = matches!(self.program.types.shape(ty), Shape::Record(_))
                        && self
                            .program
                            .types
                            .names(ty)
                            .is_some_and(|names| names.tag.is_none());
                    base.ty = Some(ty);
                    // After a forgotten `;`, the next kernel should still be found.
                    if self.token.is(sym::KERNEL) {
                        break;
                    }
                }
                sym::TYPEOF => base.ty = Some(self.type_of()?),
                sym::ATOMIC if self.peek(1).is(sym::L_PAREN) => {
                    base.ty = Some(self.type_of()?);
                    base.exotic = Some("_Atomic");
                }
                _ if matches!(self.token.kind, Kind::Identifier) => {
                    let is_whole = !base.is_empty()
                        && (base.sign.is_none()
                            || self.unit.symbols.text(self.token.sym) != "__int128");
                    if is_whole || !self.named_type(&mut base, self.at == start)? {
                        break;
                    }
                }
                keyword
                    if qualify(&mut result.ty, keyword)
                        || simple(&mut base, &mut result, keyword) =>
                {
                    _ = self.bump()
                }
                _ => break,
            }
        }
        if self.at == start && !self.is_implicit_int_function() {
            return Err(
                self.expected(if self.place == Place::File && self.depth == 0 {
                    "a declaration"
                } else {
                    "a type"
                }),
            );
        }
        result.ty = self.base_type(&base).qualified(result.ty);
        Ok(result)
    }

    /// Whether a definition without a return type comes next, which clang before 16 accepts.
    fn is_implicit_int_function(&mut self) -> bool {
        let is_head = self.place == Place::File
            && self.depth == 0
            && self.token.is_identifier()
            && self.peek(1).is(sym::L_PAREN)
            && self.starts_type(2);
        let close = || (2..LONGEST_HEAD).find(|&ahead| self.peek(ahead).is(sym::R_PAREN));
        is_head && close().is_some_and(|close| self.peek(close + 1).is(sym::L_BRACE))
    }

    /// Takes the identifier that comes next as a type or a qualifier, and says whether it is one.
    fn named_type(&mut self, base: &mut Base, is_first: bool) -> Parsed<bool> {
        let (name, next) = (self.token, self.peek(1));
        let meaning = self.meaning(name.sym);
        if let Meaning::Type(ty) = meaning {
            self.use_name();
            base.ty = Some(ty);
            return Ok(true);
        }
        if name.is(sym::PLAIN_TYPEOF) && next.is(sym::L_PAREN) {
            base.ty = Some(self.type_of()?);
            return Ok(true);
        }
        let is_unknown = matches!(meaning, Meaning::Unknown | Meaning::Undeclared);
        if is_unknown && next.is(sym::L_PAREN) && self.unit.symbols.text(name.sym).starts_with("__")
        {
            // A vendor's attribute, such as `__declspec(...)`.
            self.unsure = true;
            self.bump();
            return self.skip_brackets().map(|()| true);
        }
        let before_declarator = next.is_identifier()
            || next.is(sym::STAR)
            || (next.sym.is_specifier() && !next.is(sym::ATTRIBUTE));
        let is_abstract = matches!(next.sym, sym::R_PAREN | sym::COMMA)
            && (is_first || self.place == Place::Body);
        if !before_declarator && !is_abstract {
            if is_first
                && matches!(meaning, Meaning::Undeclared)
                && !self.is_implicit_int_function()
            {
                // Most often a macro from a file that was not joined.
                self.undeclared(name, Role::Value);
                self.unsure = true;
            }
            // After a qualifier alone, this is the declared name, and the type is `int`.
            return Ok(false);
        }
        match meaning {
            Meaning::Unknown => self.unsure = true,
            Meaning::Undeclared => {
                self.undeclared(name, Role::Type);
                self.unsure = true;
            }
            _ => return Err(self.expected("a type")),
        }
        self.bump();
        // What stands before another type can only be a qualifier, or a macro for one.
        let mut ahead = 0;
        while qualify(&mut { Ty::UNKNOWN }, self.peek(ahead).sym) && ahead < 16 {
            ahead += 1;
        }
        if !self.starts_type(ahead) || self.peek(ahead).is(sym::ATTRIBUTE) {
            base.ty = Some(self.program.types.add(Shape::Opaque(name.sym)));
        }
        Ok(true)
    }

    fn type_of(&mut self) -> Parsed<Ty> {
        self.bump();
        self.open(sym::L_PAREN)?;
        let ty = if self.starts_type(0) {
            self.type_name()?
        } else {
            self.expression()?.ty
        };
        self.close(sym::R_PAREN)?;
        Ok(ty)
    }

    fn base_type(&mut self, base: &Base) -> Ty {
        let exotic = base.exotic.or(match (base.ty, base.longs) {
            (None, 2..) => Some("long long"),
            (Some(_), 1..) => Some("long double"),
            _ => None,
        });
        if let Some(spelling) = exotic {
            return self
                .program
                .types
                .add(Shape::Opaque(self.unit.symbols.intern(spelling)));
        }
        if let Some(ty) = base.ty {
            return ty;
        }
        let [signed, unsigned] = match base.integer {
            Some(sym::CHAR) if base.sign == Some(sym::SIGNED) => {
                let spelling = self.unit.symbols.intern("signed char");
                return self.program.types.add(Shape::Twin(
                    Twin::SignedChar,
                    Scalar::Char,
                    spelling,
                ));
            }
            Some(sym::CHAR) => [Scalar::Char, Scalar::Uchar],
            Some(sym::SHORT) => [Scalar::Short, Scalar::Ushort],
            _ if base.longs == 1 => [Scalar::Long, Scalar::Ulong],
            _ => [Scalar::Int, Scalar::Uint],
        };
        Ty::scalar(if base.sign == Some(sym::UNSIGNED) {
            unsigned
        } else {
            signed
        })
    }
}

/// Adds `keyword` to `ty` if it is a qualifier, and says whether it is.
pub(super) fn qualify(ty: &mut Ty, keyword: Sym) -> bool {
    match keyword {
        sym::CONST => ty.is_const = true,
        sym::VOLATILE => ty.is_volatile = true,
        sym::GLOBAL => ty.space = Some(AddressSpace::Global),
        sym::LOCAL => ty.space = Some(AddressSpace::Local),
        sym::CONSTANT => ty.space = Some(AddressSpace::Constant),
        sym::PRIVATE => ty.space = Some(AddressSpace::Private),
        sym::READ_ONLY => ty.access = Some(Access::ReadOnly),
        sym::WRITE_ONLY => ty.access = Some(Access::WriteOnly),
        sym::READ_WRITE => ty.access = Some(Access::ReadWrite),
        sym::RESTRICT | sym::GENERIC => {}
        _ => return false,
    }
    true
}

/// Records a specifier of one word, and says whether `keyword` is one that can stand here.
fn simple(base: &mut Base, result: &mut Specifiers, keyword: Sym) -> bool {
    let is_free = base.ty.is_none();
    match keyword {
        sym::TYPEDEF => result.is_typedef = true,
        sym::KERNEL => result.is_kernel = true,
        sym::EXTERN
        | sym::STATIC
        | sym::AUTO
        | sym::REGISTER
        | sym::INLINE
        | sym::NORETURN
        | sym::EXTENSION => {}
        sym::PIPE => base.exotic = Some("pipe"),
        sym::ATOMIC => base.exotic = Some("_Atomic"),
        sym::COMPLEX => base.exotic = Some("_Complex"),
        sym::SIGNED | sym::UNSIGNED if is_free => base.sign = Some(keyword),
        sym::LONG if is_free || base.ty == Some(Ty::scalar(Scalar::Double)) => {
            base.longs = (base.longs + 1).min(2)
        }
        sym::INT if is_free => base.integer = base.integer.or(Some(keyword)),
        sym::CHAR | sym::SHORT if is_free => base.integer = Some(keyword),
        sym::DOUBLE if is_free => base.ty = Some(Ty::scalar(Scalar::Double)),
        _ if !base.is_empty() => return false,
        sym::FLOAT => base.ty = Some(Ty::scalar(Scalar::Float)),
        sym::HALF => base.ty = Some(Ty::scalar(Scalar::Half)),
        sym::VOID => base.ty = Some(Ty::VOID),
        sym::BOOL => base.ty = Some(Ty::BOOL),
        sym::AUTO_TYPE => base.ty = Some(Ty::UNKNOWN),
        _ => return false,
    }
    true
}
