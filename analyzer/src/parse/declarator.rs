//! Declarators and type names (C99 6.7.5 and 6.7.6).

use clbake_frontend::{Check, Scalar, symbol::sym, token::Kind, unit::Problem};

use super::{
    Parsed, Parser, Place,
    scope::Meaning,
    specifiers::{is_qualifier, qualify},
};
use crate::{
    builtins,
    syntax::{
        BaseType, Declarator, Derivation, Parameter, Parameters, Specifiers, TypeName, TypeNameId,
    },
    tokens::{Name, Span},
    types::{MOST_DERIVATIONS, Qualifiers, TypeKind},
};

/// How many tokens ahead the body of a function in an outdated style is looked for.
pub(super) const LONGEST_HEAD: u32 = 256;

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    Optional,
    Absent,
}

impl Declarator {
    fn empty(at: u32) -> Self {
        Self {
            span: Span { start: at, end: at },
            name: None,
            derivations: Vec::new(),
            attributes: Vec::new(),
        }
    }

    /// Adds a derivation, unless there are already too many for the type to be followed.
    fn derive(&mut self, derivation: Derivation) {
        if self.derivations.len() <= MOST_DERIVATIONS {
            self.derivations.push(derivation);
        }
    }
}

impl Parser<'_, '_> {
    pub(super) fn type_name(&mut self) -> Parsed<TypeNameId> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(Naming::Absent, false)?;
        Ok(TypeNameId::push(
            &mut self.syntax.type_names,
            TypeName {
                specifiers,
                declarator,
            },
        ))
    }

    pub(super) fn declarator(&mut self, naming: Naming, is_kernel: bool) -> Parsed<Declarator> {
        let mut result = Declarator::empty(self.at);
        self.derivations(&mut result, naming, is_kernel)?;
        if self.token.is(sym::ASM)
            || (self.token.is(sym::PLAIN_ASM) && self.peek(1).is(sym::L_PAREN))
        {
            self.bump();
            self.skip_brackets()?;
        }
        self.attributes(&mut result.attributes)?;
        result.span.end = self.at;
        Ok(result)
    }

    fn derivations(&mut self, result: &mut Declarator, naming: Naming, is_kernel: bool) -> Parsed {
        let mut pointers = self.pointers(result)?;
        if self.token.is_identifier() && naming != Naming::Absent {
            result.name = Some(self.take_name());
        } else if self.token.is(sym::L_PAREN)
            && (naming == Naming::Required || self.opens_declarator())
        {
            self.open(sym::L_PAREN)?;
            self.derivations(result, naming, is_kernel)?;
            self.close(sym::R_PAREN)?;
        } else if naming == Naming::Required {
            return Err(self.expected("a name"));
        }
        loop {
            let derivation = match self.token.sym {
                sym::L_BRACKET => self.array(),
                sym::L_PAREN => self.parameters(is_kernel && result.derivations.is_empty()),
                _ => break,
            };
            result.derive(derivation?);
        }
        while let Some(qualifiers) = pointers.pop() {
            result.derive(Derivation::Pointer(qualifiers));
        }
        Ok(())
    }

    /// The qualifiers of each `*` that comes next.
    fn pointers(&mut self, result: &mut Declarator) -> Parsed<Vec<Qualifiers>> {
        let mut pointers = Vec::new();
        self.attributes(&mut result.attributes)?;
        // `^` declares a block, which is as good as a pointer here.
        while self.eat(sym::STAR) || self.eat(sym::CARET) {
            let mut qualifiers = Qualifiers::NONE;
            loop {
                self.attributes(&mut result.attributes)?;
                if !qualify(&mut qualifiers, self.token.sym) && !self.is_vendors_qualifier() {
                    break;
                }
                self.bump();
            }
            if pointers.len() <= MOST_DERIVATIONS {
                pointers.push(qualifiers);
            }
        }
        Ok(pointers)
    }

    fn is_vendors_qualifier(&mut self) -> bool {
        self.token.is_identifier()
            && self.peek(1).is_identifier()
            && self.cx.text(self.token.sym).starts_with('_')
    }

    /// Whether the `(` that comes next holds a declarator, as opposed to parameters.
    fn opens_declarator(&mut self) -> bool {
        let next = self.peek(1);
        match next.kind {
            Kind::Identifier => !self.starts_type(1),
            _ => matches!(
                next.sym,
                sym::STAR | sym::CARET | sym::L_PAREN | sym::L_BRACKET
            ),
        }
    }

    fn array(&mut self) -> Parsed<Derivation> {
        let start = self.at;
        self.open(sym::L_BRACKET)?;
        while is_qualifier(self.token.sym) || self.token.is(sym::STATIC) {
            self.bump();
        }
        let is_open = self.token.is(sym::R_BRACKET)
            || (self.peek(1).is(sym::R_BRACKET) && self.eat(sym::STAR));
        let length = if is_open {
            None
        } else {
            Some(self.constant()?)
        };
        self.close(sym::R_BRACKET)?;
        Ok(Derivation::Array(length, self.since(start)))
    }

    /// Consumes the `(a, b) int a, b;` of a definition in the style from before prototypes.
    fn old_style_parameters(&mut self) -> Option<Derivation> {
        let (mut names, mut ahead) = (Vec::new(), 0);
        while names.is_empty() || self.peek(ahead).is(sym::COMMA) {
            let name = self.peek(ahead + 1);
            if !name.is_identifier() || self.starts_type(ahead + 1) {
                return None;
            }
            names.push(Name {
                sym: name.sym,
                at: self.at + ahead + 1,
            });
            ahead += 2;
        }
        if !self.peek(ahead).is(sym::R_PAREN)
            || !(self.starts_type(ahead + 1) || self.peek(ahead + 1).is(sym::L_BRACE))
        {
            return None;
        }
        let body = (ahead..ahead + LONGEST_HEAD)
            .find(|&ahead| matches!(self.peek(ahead).sym, sym::L_BRACE | sym::EMPTY))?;
        if self.peek(body).is_end() || (body > ahead + 1 && !self.peek(body - 1).is(sym::SEMICOLON))
        {
            return None;
        }
        self.seek(self.at + body);
        let (scope, mut list) = (self.scopes.enter(), Vec::new());
        for name in names {
            let declarator = Declarator {
                name: Some(name),
                ..Declarator::empty(name.at)
            };
            list.push(Parameter {
                type_name: TypeName {
                    specifiers: Specifiers::unknown(name.at),
                    declarator,
                },
                binding: Some(self.declare(name, &Meaning::Value)),
            });
        }
        self.scopes.leave(scope);
        Some(Derivation::Function(Parameters {
            list,
            is_exact: false,
        }))
    }

    fn parameters(&mut self, of_kernel: bool) -> Parsed<Derivation> {
        if !of_kernel && let Some(parameters) = self.old_style_parameters() {
            return Ok(parameters);
        }
        let (scope, place) = (self.scopes.enter(), self.place);
        if place != Place::Body {
            self.place = if of_kernel {
                Place::KernelParameters
            } else {
                Place::Parameters
            };
        }
        self.open(sym::L_PAREN)?;
        let mut list = Vec::new();
        let mut more = !self.token.is(sym::R_PAREN);
        while more && !self.eat(sym::ELLIPSIS) {
            self.parameter(&mut list)?;
            more = self.eat(sym::COMMA);
        }
        if !self.token.is(sym::R_PAREN) {
            return Err(self.expected("`,` or `)`"));
        }
        self.close(sym::R_PAREN)?;
        self.scopes.leave(scope);
        self.place = place;
        Ok(Derivation::Function(Parameters {
            list,
            is_exact: !more,
        }))
    }

    /// Whether a parameter comes next that is only a name, and no type for any driver.
    fn is_untyped_parameter(&mut self) -> bool {
        let name = self.token.sym;
        let may_be_of_extension = self.cx.output.foreign_extension
            && (self.place != Place::KernelParameters || self.cx.text(name).ends_with("_t"));
        self.token.is_identifier()
            && matches!(self.peek(1).sym, sym::COMMA | sym::R_PAREN)
            && matches!(self.meaning(name), Meaning::Undeclared)
            && self.cx.check() == Check::Bodies
            && !may_be_of_extension
            && !self.cx.region(self.at).is_some()
            && !builtins::is_vendors(self.cx.text(name))
            && !self.cx.may_be_declared_elsewhere(name)
    }

    /// The specifiers of such a parameter, which clang before 16 takes for an `int`.
    fn implicit_int(&mut self) -> Specifiers {
        let name = self.cx.unit.quote(self.token.sym);
        let message = format!("the parameter {name} has no type, so it is an `int`");
        let problem = Problem::warning(self.token.pos, message)
            .help("write its type; newer compilers refuse this");
        self.cx.unit.report(problem);
        Specifiers {
            base: BaseType::BuiltIn(TypeKind::Scalar(Scalar::Int)),
            ..Specifiers::unknown(self.at)
        }
    }

    fn parameter(&mut self, list: &mut Vec<Parameter>) -> Parsed {
        let specifiers = if !list.is_empty() && self.is_untyped_parameter() {
            self.implicit_int()
        } else {
            self.specifiers()?
        };
        let declarator = self.declarator(Naming::Optional, false)?;
        let binding = declarator
            .name
            .map(|name| self.declare(name, &Meaning::Value));
        list.push(Parameter {
            type_name: TypeName {
                specifiers,
                declarator,
            },
            binding,
        });
        Ok(())
    }
}
