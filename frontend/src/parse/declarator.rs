//! Declarators and type names (C99 6.7.5 and 6.7.6).

use super::{
    ParamDef, Parsed, Parser, Place,
    attribute::Attributes,
    operand::Operand,
    scope::Meaning,
    specifiers::{Specifiers, qualify},
};
use crate::{
    symbol::sym,
    token::{Dep, Kind, Token},
    types::{Length, Shape, Ty},
};

/// A type with more pointers and arrays than this is left to the driver.
const MOST_STEPS: usize = crate::limit::BRACKET_DEPTH;

/// How many tokens ahead the body of a function in an outdated style is looked for.
pub(super) const LONGEST_HEAD: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    /// As in a parameter, where an array is also a pointer.
    Optional,
    Absent,
}

pub(super) struct Declarator {
    pub name: Option<Token>,
    pub ty: Ty,
    /// Its own and those of the specifiers.
    pub attributes: Attributes,
    /// The parameters, if it declares a function.
    pub params: Option<Vec<ParamDef>>,
}

/// One step from the type of the specifiers to the declared type.
#[derive(Clone, Copy)]
enum Step {
    /// With the pointer's own qualifiers.
    Pointer(Ty),
    Array(Length, Dep),
    Function,
}

impl Parser<'_, '_> {
    pub(super) fn type_name(&mut self) -> Parsed<Ty> {
        let specifiers = self.specifiers()?;
        Ok(self.declarator(&specifiers, Naming::Absent)?.ty)
    }

    pub(super) fn declarator(
        &mut self,
        specifiers: &Specifiers,
        naming: Naming,
    ) -> Parsed<Declarator> {
        let mut result = Declarator {
            name: None,
            ty: specifiers.ty,
            attributes: specifiers.attributes,
            params: None,
        };
        let mut steps = Vec::new();
        self.steps(&mut result, &mut steps, naming, specifiers.is_kernel)?;
        if self.token.is(sym::ASM)
            || (self.token.is(sym::PLAIN_ASM) && self.peek(1).is(sym::L_PAREN))
        {
            self.bump();
            self.skip_brackets()?;
        }
        self.attributes(&mut result.attributes)?;
        result.ty = self.retyped(result.ty, &result.attributes);
        if steps.len() > MOST_STEPS {
            steps.clear();
            result.ty = Ty::UNKNOWN;
        }
        while let Some(step) = steps.pop() {
            let types = &mut self.program.types;
            result.ty = match step {
                Step::Pointer(qualifiers) => {
                    types.add(Shape::Pointer(result.ty)).qualified(qualifiers)
                }
                Step::Function => types.add(Shape::Function),
                Step::Array(length, dep) => {
                    if !(steps.is_empty() && naming == Naming::Optional) {
                        self.dep = self.dep.or(dep);
                    }
                    types.add(Shape::Array(result.ty, length))
                }
            };
        }
        Ok(result)
    }

    /// Adds the steps of a declarator to `steps`, from the name outwards.
    fn steps(
        &mut self,
        result: &mut Declarator,
        steps: &mut Vec<Step>,
        naming: Naming,
        is_kernel: bool,
    ) -> Parsed {
        let mut pointers = Vec::new();
        self.attributes(&mut result.attributes)?;
        // `^` declares a block, which is as good as a pointer here.
        while self.eat(sym::STAR) || self.eat(sym::CARET) {
            let mut qualifiers = Ty::UNKNOWN;
            loop {
                self.attributes(&mut result.attributes)?;
                if !qualify(&mut qualifiers, self.token.sym) && !self.is_vendors_qualifier() {
                    break;
                }
                self.bump();
            }
            if pointers.len() <= MOST_STEPS {
                pointers.push(qualifiers);
            }
        }
        if self.token.is_identifier() && naming != Naming::Absent {
            result.name = Some(self.bump());
        } else if self.token.is(sym::L_PAREN)
            && (naming == Naming::Required || self.opens_declarator())
        {
            self.open(sym::L_PAREN)?;
            self.steps(result, steps, naming, is_kernel)?;
            self.close(sym::R_PAREN)?;
        } else if naming == Naming::Required {
            return Err(self.expected("a name"));
        }
        loop {
            if self.token.is(sym::L_BRACKET) {
                steps.push(self.array_step()?);
            } else if self.token.is(sym::L_PAREN) {
                let is_declared = steps.is_empty();
                let params = match (!is_kernel).then(|| self.old_style_parameters()).flatten() {
                    Some(params) => params,
                    None => self.parameters(is_kernel && is_declared)?,
                };
                if is_declared {
                    result.params = Some(params);
                }
                steps.push(Step::Function);
            } else {
                break;
            }
        }
        while let Some(qualifiers) = pointers.pop() {
            steps.push(Step::Pointer(qualifiers));
        }
        Ok(())
    }

    fn is_vendors_qualifier(&mut self) -> bool {
        self.token.is_identifier()
            && self.peek(1).is_identifier()
            && self.unit.symbols.text(self.token.sym).starts_with('_')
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

    fn array_step(&mut self) -> Parsed<Step> {
        self.open(sym::L_BRACKET)?;
        while qualify(&mut { Ty::UNKNOWN }, self.token.sym) || self.token.is(sym::STATIC) {
            self.bump();
        }
        let outer = std::mem::take(&mut self.dep);
        let length = if self.token.is(sym::R_BRACKET)
            || (self.peek(1).is(sym::R_BRACKET) && self.eat(sym::STAR))
        {
            Length::Open
        } else {
            self.count()?.map_or(Length::Unknown, Length::Known)
        };
        self.close(sym::R_BRACKET)?;
        Ok(Step::Array(length, std::mem::replace(&mut self.dep, outer)))
    }

    /// Consumes the `(a, b) int a, b;` of a definition in the style from before prototypes.
    fn old_style_parameters(&mut self) -> Option<Vec<ParamDef>> {
        let (mut params, mut ahead) = (Vec::new(), 0);
        while params.is_empty() || self.peek(ahead).is(sym::COMMA) {
            let name = self.peek(ahead + 1);
            if !name.is_identifier() || self.starts_type(ahead + 1) {
                return None;
            }
            params.push(ParamDef {
                name: Some(name.sym),
                ty: Ty::UNKNOWN,
                pos: name.pos,
                type_pos: name.pos,
            });
            ahead += 2;
        }
        if !self.peek(ahead).is(sym::R_PAREN)
            || !(self.starts_type(ahead + 1) || self.peek(ahead + 1).is(sym::L_BRACE))
        {
            return None;
        }
        let body =
            (ahead..ahead + LONGEST_HEAD).find(|&ahead| self.peek(ahead).is(sym::L_BRACE))?;
        (body == ahead + 1 || self.peek(body - 1).is(sym::SEMICOLON)).then(|| {
            self.seek(self.at + body);
            params
        })
    }

    fn parameters(&mut self, of_kernel: bool) -> Parsed<Vec<ParamDef>> {
        let mut params = Vec::new();
        let (scope, place) = (self.scopes.enter(), self.place);
        if place != Place::Body {
            self.place = if of_kernel {
                Place::KernelParameters
            } else {
                Place::Parameters
            };
        }
        self.open(sym::L_PAREN)?;
        let mut more = !self.token.is(sym::R_PAREN);
        while more && !self.eat(sym::ELLIPSIS) {
            params.push(self.parameter()?);
            more = self.eat(sym::COMMA);
        }
        if !self.token.is(sym::R_PAREN) {
            return Err(self.expected("`,` or `)`"));
        }
        self.close(sym::R_PAREN)?;
        self.scopes.leave(scope);
        self.place = place;
        if let [ParamDef { name: None, ty, .. }] = params[..]
            && matches!(self.program.types.shape(ty), Shape::Void)
        {
            params.clear();
        }
        Ok(params)
    }

    fn parameter(&mut self) -> Parsed<ParamDef> {
        let first = self.token;
        let start = self.at;
        let specifiers = self.specifiers()?;
        let written = self.tokens[start..self.at]
            .iter()
            .find(|token| token.is_identifier() || !qualify(&mut { Ty::UNKNOWN }, token.sym));
        let type_pos = written.unwrap_or(&first).pos;
        let Declarator { name, mut ty, .. } = self.declarator(&specifiers, Naming::Optional)?;
        if let Shape::Array(element, _) = self.program.types.shape(ty) {
            ty = self.program.types.add(Shape::Pointer(element));
        }
        if let Some(name) = name {
            self.scopes
                .bind(name.sym, Meaning::Value(Operand::typed(ty)), Dep::NONE);
        }
        Ok(ParamDef {
            name: name.map(|name| name.sym),
            ty,
            pos: name.unwrap_or(first).pos,
            type_pos,
        })
    }
}
