//! The types that specifiers and declarators make (C99 6.7.2 to 6.7.6).

use clbake_frontend::{AddressSpace, Scalar};

use super::{EntityKind, Typer, attribute::Effects, expression::Constness};
use crate::{
    finding::{Doubt, Finding},
    syntax::{
        BaseType, Declarator, Derivation, Expression, Specifiers, TypeNameId, TypeOrExpression,
    },
    tokens::Span,
    types::{Class, Length, MOST_DERIVATIONS, Ty, TypeKind, is_integer},
};

/// A type, and the attributes that came with it.
#[derive(Clone, Copy)]
pub(super) struct Attributed {
    pub ty: Ty,
    pub effects: Effects,
}

impl Typer<'_, '_> {
    pub(super) fn type_name(&mut self, id: TypeNameId) -> Ty {
        let name = &self.syntax.type_names[id];
        let base = self.specifiers(&name.specifiers);
        self.declarator(base, &name.declarator, 0).ty
    }

    pub(super) fn specifiers(&mut self, specifiers: &Specifiers) -> Attributed {
        let mut effects = Effects::default();
        self.attributes(&specifiers.attributes, &mut effects);
        let base = match &specifiers.base {
            BaseType::BuiltIn(kind) => self.program.types.intern(*kind),
            BaseType::Typedef(binding) => match self.resolve(*binding).kind {
                EntityKind::Typedef(ty) => ty,
                _ => Ty::UNKNOWN,
            },
            BaseType::Tagged(tagged) => self.tagged(tagged, specifiers.span.start),
            BaseType::TypeOf(operand) => self.type_of(*operand),
        };
        Attributed {
            ty: self.qualified(base, specifiers),
            effects,
        }
    }

    fn type_of(&mut self, operand: TypeOrExpression) -> Ty {
        let mut ty = match operand {
            TypeOrExpression::Type(id) => return self.type_name(id),
            TypeOrExpression::Expression(expression) => self.expression(expression).ty,
        };
        if ty.is(Ty::UNSUFFIXED_DOUBLE) {
            return Ty::scalar(Scalar::Double);
        }
        // Compilers differ in whether the address space of a place comes along.
        ty.qualifiers.is_uncertain |= ty
            .qualifiers
            .space
            .take()
            .is_some_and(|space| space != AddressSpace::Private);
        ty
    }

    /// `base` with the qualifiers of `specifiers`, which are checked against it.
    fn qualified(&mut self, base: Ty, specifiers: &Specifiers) -> Ty {
        let (qualifiers, span) = (specifiers.qualifiers, specifiers.span);
        let ty = base.qualified(qualifiers);
        if let Some(keyword) = specifiers.conflict {
            self.report(&|this| {
                let written = this.quote(keyword.sym).replace("__", "");
                Finding::new(
                    keyword.span(),
                    format!("{written} contradicts the keywords before it"),
                )
            });
            return Ty::UNKNOWN;
        }
        if !qualifiers.is_restrict && qualifiers.access.is_none() {
            return ty;
        }
        let leaf = self.program.types.leaf(ty);
        match (
            self.program.types.class(leaf),
            self.program.types.kind(leaf),
        ) {
            (Class::Unknown, _) => {}
            (_, kind) if qualifiers.is_restrict && !matches!(kind, TypeKind::Pointer(_)) => self
                .report(&|this| {
                    Finding::new(
                        span,
                        format!(
                            "only a pointer can be `restrict`, and this is {}",
                            this.show(base)
                        ),
                    )
                    .help("write `restrict` after the `*`")
                }),
            (_, kind) if qualifiers.access.is_some() && !matches!(kind, TypeKind::Image(_)) => self
                .report(&|this| {
                    Finding::new(
                        span,
                        format!(
                            "only an image or a pipe has an access qualifier, and this is {}",
                            this.show(base)
                        ),
                    )
                    .help("for a buffer that the kernel only reads, write `const`")
                    .doubt(Some(Doubt::OlderCompilers))
                }),
            _ => {}
        }
        ty
    }

    /// The type that `declarator` derives from `base`, without its first `skipped` derivations.
    pub(super) fn declarator(
        &mut self,
        base: Attributed,
        declarator: &Declarator,
        skipped: usize,
    ) -> Attributed {
        let Attributed {
            mut ty,
            mut effects,
        } = base;
        self.attributes(&declarator.attributes, &mut effects);
        ty = self.changed_by(ty, &effects);
        if declarator.derivations.len() > MOST_DERIVATIONS {
            return Attributed {
                ty: Ty::UNKNOWN,
                effects,
            };
        }
        for derivation in declarator.derivations[skipped..].iter().rev() {
            ty = match derivation {
                Derivation::Pointer(qualifiers) => {
                    self.program.types.pointer_to(ty).qualified(*qualifiers)
                }
                Derivation::Function(_) => self.program.types.intern(TypeKind::Function),
                Derivation::Array(length, span) => self.array(ty, *length, *span),
            };
        }
        Attributed { ty, effects }
    }

    fn array(&mut self, element: Ty, length: Option<Expression>, brackets: Span) -> Ty {
        let length = length.map_or(Length::Open, |length| self.length(length));
        let types = &self.program.types;
        if element.is(Ty::VOID)
            || types.is_incomplete(element)
            || matches!(types.kind(element), TypeKind::Array(_, Length::Open))
        {
            self.report(&|this| {
                Finding::new(
                    brackets,
                    format!(
                        "the elements of an array need a size, and {} has none",
                        this.show(element)
                    ),
                )
            });
            return Ty::UNKNOWN;
        }
        self.program.types.intern(TypeKind::Array(element, length))
    }

    pub(super) fn length(&mut self, length: Expression) -> Length {
        let types_before = self.uses.types;
        let operand = self.constant(length, "the length of an array");
        if operand
            .constness
            .value()
            .and_then(|value| value.integer())
            .is_some_and(|length| length < 0)
        {
            self.report_value(length.span, &|_| {
                Finding::new(length.span, "the length of this array is negative")
            });
        }
        // No use of an array is valid for one length and invalid for another.
        self.uses.types = types_before;
        operand.count().map_or(Length::Unknown, Length::Known)
    }

    /// Types an expression that must be an integer constant, as `what` must.
    pub(super) fn constant(&mut self, expression: Expression, what: &str) -> super::Operand {
        let mut operand = self.value_of(expression);
        let is_integer = match self.program.types.class(operand.ty) {
            Class::Number(scalar) => is_integer(scalar),
            class => matches!(class, Class::Unknown),
        };
        if !is_integer {
            self.report(&|this| {
                Finding::new(
                    expression.span,
                    format!(
                        "{what} must be an integer, and this is {}",
                        this.show(operand.ty)
                    ),
                )
            });
        } else if let Constness::Variable = operand.constness {
            self.report(&|_| {
                Finding::new(expression.span, format!("{what} must be a constant"))
                    .declared(operand.declaration)
                    .help("use a macro; `runtime_define` gives one its value when the program is loaded")
            });
        } else {
            return operand;
        }
        operand.constness = Constness::Unknown;
        operand
    }

    /// The value of an expression, if it is a known whole number that is not negative.
    pub(super) fn count(&mut self, expression: Expression) -> Option<u64> {
        self.expression(expression).count()
    }
}
