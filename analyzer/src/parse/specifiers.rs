//! Declaration specifiers (C99 6.7.1 to 6.7.4), in any order.

use clbake_frontend::{
    Access, AddressSpace, Scalar,
    symbol::{Sym, sym},
    token::Kind,
};

use super::{Parsed, Parser, Place, declarator::LONGEST_HEAD, scope::Meaning, undeclared::Role};
use crate::{
    syntax::{Attribute, AttributeKind, BaseType, Specifiers, Storage},
    tokens::{Name, Span},
    types::{Qualifiers, ScalarName, TypeKind},
};

/// The type specifiers so far.
#[derive(Default)]
struct TypeWords {
    /// A type that is whole in itself.
    whole: Option<BaseType>,
    /// `char`, `short` or `int`.
    integer: Option<Sym>,
    sign: Option<Sym>,
    longs: u8,
    /// The spelling of a keyword that makes the type one that only the driver knows.
    exotic: Option<&'static str>,
}

impl TypeWords {
    fn is_empty(&self) -> bool {
        matches!(
            self,
            Self {
                whole: None,
                integer: None,
                sign: None,
                longs: 0,
                ..
            }
        )
    }

    /// Adds `keyword`, and says whether it is a type specifier that can stand here.
    fn add(&mut self, keyword: Sym) -> bool {
        let is_free = self.whole.is_none();
        let is_double = matches!(
            self.whole,
            Some(BaseType::BuiltIn(TypeKind::Scalar(Scalar::Double)))
        );
        let whole = |kind| Some(BaseType::BuiltIn(kind));
        match keyword {
            sym::PIPE => self.exotic = Some("pipe"),
            sym::ATOMIC => self.exotic = Some("_Atomic"),
            sym::COMPLEX => self.exotic = Some("_Complex"),
            sym::SIGNED | sym::UNSIGNED if is_free => self.sign = Some(keyword),
            sym::LONG if is_free || is_double => self.longs = (self.longs + 1).min(2),
            sym::INT if is_free => self.integer = self.integer.or(Some(keyword)),
            sym::CHAR | sym::SHORT if is_free => self.integer = Some(keyword),
            sym::DOUBLE if is_free => self.whole = whole(TypeKind::Scalar(Scalar::Double)),
            _ if !self.is_empty() => return false,
            sym::FLOAT => self.whole = whole(TypeKind::Scalar(Scalar::Float)),
            sym::HALF => self.whole = whole(TypeKind::Scalar(Scalar::Half)),
            sym::VOID => self.whole = whole(TypeKind::Void),
            sym::BOOL => self.whole = whole(TypeKind::Bool),
            sym::AUTO_TYPE => self.whole = whole(TypeKind::Unknown),
            _ => return false,
        }
        true
    }

    /// Whether `keyword` contradicts an integer's keywords so far, as in `int int` or `char long`.
    fn contradicts(&self, keyword: Sym) -> bool {
        match (keyword, self.integer) {
            (sym::INT, Some(sym::INT | sym::CHAR)) | (sym::CHAR | sym::DOUBLE, Some(_)) => true,
            (sym::SHORT | sym::LONG, Some(sym::CHAR)) | (sym::LONG, Some(sym::SHORT)) => true,
            (sym::CHAR | sym::SHORT, _) => self.longs > 0,
            (sym::DOUBLE, _) => self.sign.is_some(),
            _ => false,
        }
    }
}

impl Specifiers {
    /// Specifiers at the token `at` that say nothing.
    pub(super) fn unknown(at: u32) -> Self {
        Self {
            span: Span { start: at, end: at },
            base: BaseType::BuiltIn(TypeKind::Unknown),
            base_at: at,
            qualifiers: Qualifiers::NONE,
            storage: Storage::default(),
            attributes: Vec::new(),
            conflict: None,
        }
    }
}

impl Parser<'_, '_> {
    /// Whether the token `ahead` of the next one is sure to start a type.
    pub(super) fn starts_type(&mut self, ahead: u32) -> bool {
        let token = self.peek(ahead);
        match token.kind {
            Kind::Keyword => token.sym.is_specifier(),
            Kind::Identifier => match self.meaning(token.sym) {
                Meaning::Typedef { .. } | Meaning::BuiltInType(_) => true,
                Meaning::Value(_) | Meaning::BuiltInValue => false,
                _ => token.is(sym::PLAIN_TYPEOF),
            },
            _ => false,
        }
    }

    /// Whether the token `ahead` is a name of which we know nothing.
    pub(super) fn is_unknown_name(&mut self, ahead: u32) -> bool {
        let token = self.peek(ahead);
        token.is_identifier()
            && matches!(
                self.meaning(token.sym),
                Meaning::Unknown | Meaning::Undeclared
            )
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.at;
        let mut result = Specifiers::unknown(start);
        let mut words = TypeWords::default();
        loop {
            if words.is_empty() {
                result.base_at = self.at;
            }
            if !self.specifier(&mut result, &mut words)? {
                break;
            }
        }
        if self.at == start && !self.is_implicit_int_function() {
            let is_outermost = self.place == Place::File && self.depth == 0;
            return Err(self.expected(if is_outermost {
                "a declaration"
            } else {
                "a type"
            }));
        }
        result.base = self.base_type(words);
        result.span = self.since(start);
        Ok(result)
    }

    /// Consumes one specifier if it comes next, and says whether to look for another.
    fn specifier(&mut self, result: &mut Specifiers, words: &mut TypeWords) -> Parsed<bool> {
        match self.token.sym {
            sym::ATTRIBUTE => self.attributes(&mut result.attributes)?,
            sym::ALIGNAS => {
                let span = self.take_name().span();
                let kind = self.alignment()?;
                result.attributes.push(Attribute { span, kind });
            }
            sym::STRUCT | sym::UNION | sym::ENUM if words.is_empty() => {
                words.whole = Some(BaseType::Tagged(self.tagged()?));
                // After a forgotten `;`, the next kernel should still be found.
                return Ok(!self.token.is(sym::KERNEL));
            }
            sym::TYPEOF => words.whole = Some(self.type_of()?),
            sym::ATOMIC if self.peek(1).is(sym::L_PAREN) => {
                words.whole = Some(self.type_of()?);
                words.exotic = Some("_Atomic");
            }
            _ if self.token.is_identifier() => return self.named_specifier(result, words),
            _ => return Ok(self.keyword_specifier(result, words)),
        }
        Ok(true)
    }

    fn keyword_specifier(&mut self, result: &mut Specifiers, words: &mut TypeWords) -> bool {
        let keyword = self.token.sym;
        let (space, mut conflicts) = (result.qualifiers.space, words.contradicts(keyword));
        let storage = &mut result.storage;
        match keyword {
            sym::TYPEDEF => storage.is_typedef = true,
            sym::KERNEL => storage.is_kernel = true,
            sym::STATIC => storage.is_static = true,
            sym::EXTERN => storage.is_extern = true,
            sym::INLINE => storage.is_inline = true,
            sym::AUTO | sym::REGISTER | sym::NORETURN | sym::EXTENSION => {}
            _ if qualify(&mut result.qualifiers, keyword) => {
                conflicts = space.is_some() && space != result.qualifiers.space;
            }
            _ if words.add(keyword) => {}
            _ => return false,
        }
        let name = self.take_name();
        if conflicts {
            result.conflict = Some(name);
        }
        true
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
    fn named_specifier(&mut self, result: &mut Specifiers, words: &mut TypeWords) -> Parsed<bool> {
        let name = self.token.sym;
        if !words.is_empty() && (words.sign.is_none() || self.cx.text(name) != "__int128") {
            return Ok(false);
        }
        words.whole = Some(match self.meaning(name) {
            Meaning::BuiltInType(kind) => BaseType::BuiltIn(kind),
            Meaning::Typedef { binding, .. } => BaseType::Typedef(binding),
            _ if name == sym::PLAIN_TYPEOF && self.peek(1).is(sym::L_PAREN) => {
                words.whole = Some(self.type_of()?);
                return Ok(true);
            }
            meaning => return self.unknown_specifier(meaning, result, words),
        });
        self.bump();
        Ok(true)
    }

    /// The same for an identifier that we do not know as a type, but that a driver may.
    fn unknown_specifier(
        &mut self,
        meaning: Meaning,
        result: &mut Specifiers,
        words: &mut TypeWords,
    ) -> Parsed<bool> {
        let (name, next) = (
            Name {
                sym: self.token.sym,
                at: self.at,
            },
            self.peek(1),
        );
        let is_first = self.at == result.span.start;
        let is_unknown = matches!(meaning, Meaning::Unknown | Meaning::Undeclared);
        if is_unknown && next.is(sym::L_PAREN) && self.cx.text(name.sym).starts_with("__") {
            // A vendor's attribute, such as `__declspec(...)`.
            self.trust.saw_unknown_name = true;
            result.qualifiers.is_uncertain = true;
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
            }
            // After a qualifier alone, this is the declared name, and the type is `int`.
            return Ok(false);
        }
        match meaning {
            Meaning::Unknown => self.trust.saw_unknown_name = true,
            Meaning::Undeclared => self.undeclared(name, Role::Type),
            _ => return Err(self.expected("a type")),
        }
        self.bump();
        result.qualifiers.is_uncertain = true;
        // What stands before another type can only be a qualifier, or a macro for one.
        let mut ahead = 0;
        while is_qualifier(self.peek(ahead).sym) && ahead < 16 {
            ahead += 1;
        }
        if !self.starts_type(ahead) || self.peek(ahead).is(sym::ATTRIBUTE) {
            words.whole = Some(BaseType::BuiltIn(TypeKind::Opaque(name.sym)));
        }
        Ok(true)
    }

    fn type_of(&mut self) -> Parsed<BaseType> {
        self.bump();
        self.open(sym::L_PAREN)?;
        let operand = self.type_or(Self::expression)?;
        self.close(sym::R_PAREN)?;
        Ok(BaseType::TypeOf(operand))
    }

    fn base_type(&mut self, words: TypeWords) -> BaseType {
        let exotic = words.exotic.or(match (&words.whole, words.longs) {
            (None, 2..) => Some("long long"),
            (Some(_), 1..) => Some("long double"),
            _ => None,
        });
        if let Some(spelling) = exotic {
            return BaseType::BuiltIn(TypeKind::Opaque(self.cx.unit.symbols.intern(spelling)));
        }
        if let Some(whole) = words.whole {
            return whole;
        }
        let [signed, unsigned] = match words.integer {
            Some(sym::CHAR) if words.sign == Some(sym::SIGNED) => {
                return BaseType::BuiltIn(TypeKind::Named(Scalar::Char, ScalarName::SignedChar));
            }
            Some(sym::CHAR) => [Scalar::Char, Scalar::Uchar],
            Some(sym::SHORT) => [Scalar::Short, Scalar::Ushort],
            _ if words.longs == 1 => [Scalar::Long, Scalar::Ulong],
            _ => [Scalar::Int, Scalar::Uint],
        };
        let is_unsigned = words.sign == Some(sym::UNSIGNED);
        BaseType::BuiltIn(TypeKind::Scalar(if is_unsigned {
            unsigned
        } else {
            signed
        }))
    }

    /// Whether `specifiers`, with the further `attributes` of a declarator, name a vector.
    pub(super) fn names_vector(
        &mut self,
        specifiers: &Specifiers,
        attributes: &[Attribute],
    ) -> bool {
        let is_base_vector = match specifiers.base {
            BaseType::BuiltIn(kind) => matches!(kind, TypeKind::Vector(..)),
            BaseType::Typedef(binding) => {
                let name = self.syntax.bindings[binding].name;
                matches!(
                    self.meaning(name.sym),
                    Meaning::Typedef {
                        is_vector: true,
                        ..
                    }
                )
            }
            _ => false,
        };
        let mut all = specifiers.attributes.iter().chain(attributes);
        is_base_vector
            || all.any(|attribute| matches!(attribute.kind, AttributeKind::VectorWidth(_)))
    }
}

pub(super) fn is_qualifier(keyword: Sym) -> bool {
    qualify(&mut { Qualifiers::NONE }, keyword)
}

/// Adds `keyword` to `qualifiers` if it is one, and says whether it is.
pub(super) fn qualify(qualifiers: &mut Qualifiers, keyword: Sym) -> bool {
    match keyword {
        sym::CONST => qualifiers.is_const = true,
        sym::VOLATILE => qualifiers.is_volatile = true,
        sym::RESTRICT => qualifiers.is_restrict = true,
        sym::GLOBAL => qualifiers.space = Some(AddressSpace::Global),
        sym::LOCAL => qualifiers.space = Some(AddressSpace::Local),
        sym::CONSTANT => qualifiers.space = Some(AddressSpace::Constant),
        sym::PRIVATE => qualifiers.space = Some(AddressSpace::Private),
        sym::READ_ONLY => qualifiers.access = Some(Access::ReadOnly),
        sym::WRITE_ONLY => qualifiers.access = Some(Access::WriteOnly),
        sym::READ_WRITE => qualifiers.access = Some(Access::ReadWrite),
        // Where there is a generic address space, it is that of a pointee that names none.
        sym::GENERIC => {}
        _ => return false,
    }
    true
}
