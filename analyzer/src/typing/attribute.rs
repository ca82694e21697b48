//! What attributes do to a declaration.

use clbake_frontend::token::Dep;

use super::Typer;
use crate::{
    syntax::{Attribute, AttributeKind, Expression, TypeOrExpression},
    tokens::Span,
    typed::WorkGroupSize,
    types::{Packing, Qualifiers, Ty, TypeKind},
};

/// What `aligned` means without an operand.
const DEFAULT_ALIGNMENT: u64 = 16;
const LARGEST_ALIGNMENT: u64 = 1 << 28;

/// The sum of some attributes.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    pub packing: Packing,
    pub work_group_size: WorkGroupSize,
    pub is_overloadable: bool,
    change: TypeChange,
}

#[derive(Clone, Copy, Default)]
enum TypeChange {
    #[default]
    None,
    Vector(u8),
    AddressSpace,
    Unknown,
}

impl Typer<'_, '_> {
    /// Adds `attributes` to `effects`.
    pub(super) fn attributes(&mut self, attributes: &[Attribute], effects: &mut Effects) {
        for attribute in attributes {
            match &attribute.kind {
                AttributeKind::Packed => effects.packing.packed = true,
                AttributeKind::Aligned(operand) => self.alignment(*operand, &mut effects.packing),
                AttributeKind::WorkGroupSize(sizes) => {
                    effects.work_group_size = self.work_group_size(sizes)
                }
                AttributeKind::VectorWidth(width) => {
                    effects.change = match self.count(*width) {
                        Some(width @ (2 | 3 | 4 | 8 | 16)) => TypeChange::Vector(width as u8),
                        _ => TypeChange::Unknown,
                    };
                }
                AttributeKind::OtherType => effects.change = TypeChange::Unknown,
                AttributeKind::AddressSpace => effects.change = TypeChange::AddressSpace,
                AttributeKind::Overloadable => effects.is_overloadable = true,
                AttributeKind::Other => self.hide_from_host(Span {
                    start: attribute.span.start + 1,
                    ..attribute.span
                }),
            }
        }
    }

    fn alignment(&mut self, operand: Option<TypeOrExpression>, packing: &mut Packing) {
        let alignment = match operand {
            None => Some(DEFAULT_ALIGNMENT),
            Some(TypeOrExpression::Expression(alignment)) => self.count(alignment),
            Some(TypeOrExpression::Type(id)) => {
                let ty = self.type_name(id);
                self.layout(ty).map(|layout| layout.align)
            }
        };
        match alignment {
            Some(0) => {}
            Some(alignment) if alignment.is_power_of_two() && alignment <= LARGEST_ALIGNMENT => {
                packing.aligned = packing.aligned.max(Some(alignment));
            }
            _ => packing.unknown = true,
        }
    }

    fn work_group_size(&mut self, operands: &[Expression; 3]) -> WorkGroupSize {
        let outer = std::mem::take(&mut self.uses);
        let (mut sizes, mut is_unknown, mut dep) = ([0; 3], false, Dep::NONE);
        for (size, &operand) in sizes.iter_mut().zip(operands) {
            let operand = self.expression(operand);
            is_unknown |= self.program.types.is_unknown(operand.ty);
            *size = operand
                .count()
                .and_then(|count| count.try_into().ok())
                .unwrap_or(0);
            dep = dep.or(self.token_dep(operand.span));
        }
        let inner = std::mem::replace(&mut self.uses, outer);
        if dep.or(inner.values).is_runtime() {
            self.hide_from_host(operands[0].span.to(operands[2].span));
            return WorkGroupSize::ChosenAtLoad;
        }
        self.uses.values = self.uses.values.or(inner.values);
        match (sizes.contains(&0), is_unknown) {
            (false, _) => WorkGroupSize::Fixed(sizes),
            (true, true) => WorkGroupSize::Unknown,
            (true, false) => WorkGroupSize::Invalid,
        }
    }

    /// `ty` after the attributes that turn it into another type.
    pub(super) fn changed_by(&self, ty: Ty, effects: &Effects) -> Ty {
        match (effects.change, self.program.types.kind(ty)) {
            (TypeChange::None, _) => ty,
            (TypeChange::AddressSpace, _) => ty.qualified(Qualifiers {
                is_uncertain: true,
                ..Qualifiers::NONE
            }),
            (TypeChange::Vector(width), TypeKind::Scalar(scalar)) => {
                Ty::vector(scalar, width).qualified(ty.qualifiers)
            }
            _ => Ty::UNKNOWN.qualified(ty.qualifiers),
        }
    }
}
