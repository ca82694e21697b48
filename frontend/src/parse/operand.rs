//! The types and values of expressions, as far as constants and `sizeof` need them.

use super::Parser;
use crate::{
    Scalar, literal,
    symbol::{Sym, sym},
    token::{Kind, Token},
    types::{Layout, Length, Shape, Ty},
    value::{self, Value},
};

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub ty: Ty,
    pub value: Option<Value>,
}

impl Operand {
    pub const UNKNOWN: Self = Self::typed(Ty::UNKNOWN);

    pub const fn typed(ty: Ty) -> Self {
        Self { ty, value: None }
    }

    pub fn of(value: Option<Value>) -> Self {
        let ty = match value {
            None => Ty::UNKNOWN,
            Some(Value::Bool(_)) => Ty::BOOL,
            Some(Value::Integer(_, scalar)) => Ty::scalar(scalar),
            Some(real) => Ty::scalar(real.promoted()),
        };
        Self { ty, value }
    }

    pub fn size(size: Option<u64>) -> Self {
        Self::of(size.map(|size| Value::wrapped(size.into(), Scalar::Ulong)))
    }

    pub fn binary(self, operator: Sym, right: Self) -> Self {
        Self::of(match (operator, self.value) {
            (sym::AND, Some(left)) if !left.is_true() => Some(Value::truth(false)),
            (sym::OR, Some(left)) if left.is_true() => Some(Value::truth(true)),
            _ if value::precedence(operator) <= value::ASSIGNMENT => None,
            (_, left) => left
                .zip(right.value)
                .and_then(|(left, right)| left.binary(operator, right)),
        })
    }

    /// `self ? yes : no`.
    pub fn choose(self, yes: Self, no: Self) -> Self {
        let value = || {
            let (yes, no) = (yes.value?, no.value?);
            if self.value?.is_true() { yes } else { no }.convert(yes.common(no))
        };
        Self::of(value())
    }
}

impl Parser<'_, '_> {
    pub(super) fn literal(&mut self, token: Token) -> Operand {
        let text = self.unit.symbols.text(token.sym);
        Operand::of(match token.kind {
            Kind::Number => literal::number(text, Scalar::Int, self.unsuffixed),
            Kind::Character => literal::character(text),
            _ => Some(Value::Bool(token.is(sym::TRUE))),
        })
    }

    /// The string literals from the token at `start` to the last one consumed.
    pub(super) fn strings(&mut self, start: usize) -> Operand {
        let length = |token: &Token| {
            let text = self
                .unit
                .symbols
                .text(token.sym)
                .strip_prefix('"')?
                .strip_suffix('"')?;
            // One long literal, repeated by macros, must not be decoded without end.
            Some(literal::bytes(Some(text).filter(|text| text.len() <= 256)?)?.len() as u64)
        };
        let total: Option<u64> = self.tokens[start..self.at].iter().map(length).sum();
        let length = total.map_or(Length::Unknown, |total| Length::Known(total + 1));
        Operand::typed(
            self.program
                .types
                .add(Shape::Array(Ty::scalar(Scalar::Char), length)),
        )
    }

    pub(super) fn cast(&self, operand: Operand, ty: Ty) -> Operand {
        let types = &self.program.types;
        let value = operand.value.and_then(|value| match types.shape(ty) {
            Shape::Bool => Some(Value::Bool(value.is_true())),
            Shape::Scalar(scalar) | Shape::Twin(_, scalar, _) => value.convert(scalar),
            Shape::Enum(index) => value.convert(types.enums[index as usize].repr?),
            _ => None,
        });
        Operand { ty, value }
    }

    /// What `operand` points to, or its element.
    pub(super) fn target(&self, operand: Operand) -> Operand {
        match self.program.types.shape(operand.ty) {
            Shape::Pointer(ty) | Shape::Array(ty, _) => Operand::typed(ty),
            _ => Operand::UNKNOWN,
        }
    }

    /// The layout of `ty`, on which the current declaration then depends.
    pub(super) fn layout(&mut self, ty: Ty) -> Option<Layout> {
        let types = &self.program.types;
        self.dep = self.dep.or(types
            .names(types.leaf(ty))
            .map(|names| names.dep)
            .unwrap_or_default());
        let layout = types.layout(ty)?;
        if layout.has_address {
            self.dep = self.dep.or(self.unit.cause(sym::SIZE_T));
        }
        Some(layout)
    }

    /// Applies `sizeof`, `__alignof__` or `vec_step`.
    pub(super) fn measure(&mut self, operator: Sym, ty: Ty) -> Operand {
        match (operator, self.program.types.shape(ty)) {
            (sym::SIZEOF, _) => Operand::size(self.layout(ty).map(|layout| layout.size)),
            (sym::ALIGNOF, _) => Operand::size(self.layout(ty).map(|layout| layout.align)),
            (_, Shape::Vector(_, width)) => Operand::size(Some(width.next_power_of_two().into())),
            (_, Shape::Scalar(_)) => Operand::size(Some(1)),
            _ => Operand::UNKNOWN,
        }
    }
}
