//! Builds the comma expressions in which checks stand. Operands go into temporary variables, so
//! that each is evaluated once, whether or not its check passes.

use clbake_frontend::{symbol::sym, value::ASSIGNMENT};
use clbake_lean::PushAll;

use crate::{
    print::{
        Printed, Printer, Unprintable,
        expression::{
            PREFIX,
            Piece::{self, Operand, Text},
        },
    },
    typed::{ExprId, ExprKind},
    types::{Class, Ty, is_integer},
};

/// The steps so far, each with its comma.
#[derive(Default)]
pub(super) struct Sequence(Vec<Piece>);

impl Sequence {
    pub fn step(&mut self, text: String) {
        self.0.push(Text(text + ", "));
    }

    /// The step `start`, followed by `rest`.
    pub fn step_with(&mut self, start: String, rest: impl IntoIterator<Item = Piece>) {
        self.0.push(Text(start));
        self.0.push_all(rest);
        self.step(String::new());
    }

    /// The whole expression in parentheses, which gives `result`.
    pub fn give(mut self, result: impl IntoIterator<Item = Piece>) -> Vec<Piece> {
        self.0.insert(0, Text("(".to_owned()));
        self.0.push_all(result);
        self.0.push(Text(")".to_owned()));
        self.0
    }
}

impl Printer<'_, '_> {
    pub(super) fn type_of(&self, id: ExprId) -> Ty {
        self.program.expressions[id].ty.unqualified()
    }

    /// A declaration of `name`, which may be empty, for a value of `ty` in the expression `at`.
    pub(super) fn spell_value(&self, ty: Ty, name: &str, at: ExprId) -> Printed<String> {
        if ty.is(Ty::UNSUFFIXED_DOUBLE) {
            return Ok(format!("__typeof__(1.0) {name}"));
        }
        let spelling = self.spell(ty.unqualified(), name);
        spelling.ok_or(Unprintable(self.program.expressions[at].span))
    }

    /// A new variable of the current function, which `declare` gets the name of.
    fn declare(&mut self, declare: &dyn Fn(&Self, &str) -> Printed<String>) -> Printed<String> {
        let name = format!("clbake_t{}", self.guarding().temporaries.len());
        let declaration = declare(self, &name)?;
        self.guarding_mut().temporaries.push(declaration);
        Ok(name)
    }

    pub(super) fn temporary(&mut self, ty: Ty, at: ExprId) -> Printed<String> {
        self.declare(&|this, name| this.spell_value(ty, name, at))
    }

    /// The same for a type that is written before the name.
    pub(super) fn temporary_of(&mut self, ty: &str) -> Printed<String> {
        self.declare(&|_, name| Ok(format!("{ty} {name}")))
    }

    /// Evaluates `id` into a new variable.
    pub(super) fn hold(&mut self, steps: &mut Sequence, id: ExprId) -> Printed<String> {
        let name = self.temporary(self.type_of(id), id)?;
        steps.step_with(format!("{name} = "), [Operand(id, ASSIGNMENT)]);
        Ok(name)
    }

    /// Makes the compiler use the value that is now in the variable `name`, and never compute it
    /// anew.
    pub(super) fn pin(&mut self, steps: &mut Sequence, name: &str, ty: Ty, at: ExprId) -> Printed {
        let pinned =
            self.declare(&|this, own| Ok(format!("volatile {}", this.spell_value(ty, own, at)?)))?;
        steps.step(format!("{pinned} = {name}, {name} = {pinned}"));
        Ok(())
    }

    /// `id` as the operand of a prefix operator, for a later step. Its effects happen now.
    pub(super) fn later(&mut self, steps: &mut Sequence, id: ExprId) -> Printed<Vec<Piece>> {
        let expression = self.program.expressions[id];
        let effects = self.guarding().effects;
        let next = effects.get(effects.partition_point(|&start| start < expression.span.start));
        if next.is_none_or(|&start| start >= expression.span.end) {
            return Ok(vec![Operand(id, PREFIX)]);
        }
        let is_float = matches!(self.program.types.class(expression.ty), Class::Number(scalar) | Class::Vector(scalar, _) if !is_integer(scalar));
        // A compiler fuses a product with the sum that it stands in, which changes the rounding.
        let (mut product, mut sign) = (expression.kind, "");
        if let ExprKind::Unary(sym::MINUS, inner) = product {
            (product, sign) = (self.program.expressions[inner].kind, "-");
        }
        let (ExprKind::Binary(sym::STAR, left, right), true) = (product, is_float) else {
            return Ok(vec![Text(self.hold(steps, id)?)]);
        };
        let [left, right] = [self.hold(steps, left)?, self.hold(steps, right)?];
        Ok(vec![Text(format!("{sign}({left} * {right})"))])
    }

    /// An expression of the type of `id` whose bits are all zero.
    pub(super) fn zero(&mut self, id: ExprId) -> Printed<String> {
        let ty = self.type_of(id);
        match self.program.types.class(ty) {
            Class::Other if !ty.is(Ty::VOID) => {
                self.declare(&|this, name| Ok(this.spell_value(ty, name, id)? + " = {}"))
            }
            _ => Ok(format!("(({})(0))", self.spell_value(ty, "", id)?)),
        }
    }

    /// `pieces`, which are in parentheses, with the type of `id` where `?:` may have promoted it.
    pub(super) fn unpromoted(&self, id: ExprId, mut pieces: Vec<Piece>) -> Printed<Vec<Piece>> {
        if let Class::Number(_) = self.program.types.class(self.type_of(id)) {
            pieces.insert(
                0,
                Text(format!(
                    "(({})",
                    self.spell_value(self.type_of(id), "", id)?
                )),
            );
            pieces.push(Text(")".to_owned()));
        }
        Ok(pieces)
    }
}
