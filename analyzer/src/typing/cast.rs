//! Casts and vector literals.

use clbake_frontend::{RecordKind, symbol::sym};

use super::{Operand, Typer, expression::Constness};
use crate::{
    finding::{Doubt, Finding},
    syntax::TypeNameId,
    tokens::Span,
    typed::{Arguments, ExprKind},
    types::{Class, Ty, TypeKind, is_integer},
};

impl Typer<'_, '_> {
    pub(super) fn cast(&mut self, operand: Operand, to: Ty, span: Span) -> Operand {
        let (operand, to) = (self.value(operand), to.unqualified());
        let types = &self.program.types;
        let mut constness = self.constness_as(operand.constness, to);
        let is_allowed = match (types.class(operand.ty), types.class(to)) {
            (Class::Unknown, _) | (_, Class::Unknown) => true,
            _ if to.is(Ty::VOID) || to.is(operand.ty) && !operand.is_null() => true,
            // `(__typeof__(v))(a, b)` is a literal, which the parser could not see.
            (_, Class::Vector(..))
                if matches!(
                    self.program.expressions[operand.id].kind,
                    ExprKind::Binary(sym::COMMA, ..)
                ) =>
            {
                return self.unknown(span);
            }
            (Class::Number(_), Class::Number(_) | Class::Vector(..)) => true,
            (Class::Pointer(_), Class::Vector(..)) => operand.is_null(),
            (Class::Number(_) | Class::Pointer(_), Class::Pointer(pointee))
                if operand.is_null() =>
            {
                if pointee.is(Ty::VOID) && self.space(pointee) == self.space(Ty::VOID) {
                    constness = Constness::Null;
                }
                true
            }
            (Class::Pointer(ours), Class::Pointer(theirs)) => {
                self.reaches(ours, theirs) || self.reaches(theirs, ours)
            }
            (Class::Number(scalar), Class::Pointer(_))
            | (Class::Pointer(_), Class::Number(scalar)) => is_integer(scalar),
            // An integer takes the bits of a vector of its size.
            (Class::Vector(..), Class::Number(scalar)) => {
                is_integer(scalar) && self.has_size_of(operand.ty, to)
            }
            // GNU casts a value to a union that has a member of its type.
            (_, Class::Other) if matches!(types.kind(to), TypeKind::Record(id) if types.records[id].kind == RecordKind::Union) => {
                true
            }
            (_, Class::Other) => self.fit(operand, to).is_allowed(),
            _ => false,
        };
        if !is_allowed {
            return self.refuse(span, &|this| this.bad_cast(operand, to, span));
        }
        self.add(ExprKind::Cast(operand.id), to, span, constness)
    }

    pub(super) fn has_size_of(&self, ty: Ty, other: Ty) -> bool {
        let size = |ty| self.program.types.layout(ty).map(|layout| layout.size);
        size(ty)
            .zip(size(other))
            .is_none_or(|(ours, theirs)| ours == theirs)
    }

    fn bad_cast(&self, operand: Operand, to: Ty, span: Span) -> Finding {
        let (found, wanted) = (self.show(operand.ty), self.show(to));
        let finding = Finding::new(span, format!("cannot cast {found} to {wanted}"))
            .declared(operand.declaration);
        match (
            self.program.types.class(operand.ty),
            self.program.types.class(to),
        ) {
            (Class::Pointer(ours), Class::Pointer(theirs)) => self
                .with_spaces(finding, ours, theirs)
                .doubt(self.is_string(operand).then_some(Doubt::OlderCompilers)),
            (Class::Vector(_, ours), Class::Vector(_, theirs)) => {
                let name = wanted.trim_matches('`');
                let is_same_size = self.has_size_of(operand.ty, to);
                let help = match (ours == theirs, is_same_size) {
                    (true, _) => Some(format!("convert it with `convert_{name}(...)`")),
                    (_, true) => Some(format!("to keep its bits, use `as_{name}(...)`")),
                    _ => None,
                };
                finding.maybe_help(help)
            }
            (Class::Vector(..), Class::Number(_)) => finding
                .help("pick one component, as in `.x`")
                .doubt(self.narrower(to).map(|(_, doubt)| doubt)),
            _ => finding,
        }
    }

    /// `(type)(a, b, ...)`, whose `count` parts wait for it.
    pub(super) fn vector_literal(&mut self, ty: TypeNameId, count: u32, span: Span) -> Operand {
        let ty = self.type_name(ty).unqualified();
        if count == 1 {
            let operand = self.pop();
            return self.cast(operand, ty, span);
        }
        let mut parts = self.take_values(count);
        let mut components = Some(0);
        if let Class::Vector(scalar, width) = self.program.types.class(ty) {
            for part in &mut parts {
                let own_width = match self.program.types.class(part.ty) {
                    Class::Vector(_, width) => width,
                    _ => 1,
                };
                *part = self.assigned(*part, Ty::vector(scalar, own_width), None);
                components = components
                    .filter(|_| !self.program.types.is_unknown(part.ty))
                    .map(|sum| sum + u64::from(own_width));
            }
            if let Some(components) = components {
                self.check_components(ty, width, components, span);
            }
        }
        let (arguments, constness) = self.store(&parts);
        self.add(ExprKind::VectorLiteral(arguments), ty, span, constness)
    }

    /// Reports that the vector `ty` is given another number of components than its `width`.
    pub(super) fn check_components(&mut self, ty: Ty, width: u8, given: u64, span: Span) {
        if given != u64::from(width) {
            self.report(&|this| {
                Finding::new(
                    span,
                    format!(
                        "{} has {width} components, and this gives it {given}",
                        this.show(ty)
                    ),
                )
            });
        }
    }

    /// Takes the last `count` operands that wait for their node, as values.
    pub(super) fn take_values(&mut self, count: u32) -> Vec<Operand> {
        let mut operands = self
            .operands
            .split_off(self.operands.len() - count as usize);
        for operand in &mut operands {
            *operand = self.value(*operand);
        }
        operands
    }

    /// Puts a list of values into the tree, and gives the constness of a result that needs them all.
    pub(super) fn store(&mut self, values: &[Operand]) -> (Arguments, Constness) {
        let arguments = Arguments {
            first: self.program.arguments.len() as u32,
            count: values.len() as u32,
        };
        let mut constness = Constness::Unknown;
        for value in values {
            self.program.arguments.push(value.id);
            constness = constness.and(value.constness);
        }
        (arguments, constness)
    }
}
