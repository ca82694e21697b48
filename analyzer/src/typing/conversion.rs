//! Implicit conversions: from places to values, and as by assignment (C99 6.3 and 6.5.16.1).

use clbake_frontend::{Access, AddressSpace, Scalar, Std, value::Value};

use super::{
    Operand, Typer,
    expression::{Category, Constness},
};
use crate::{
    finding::{Doubt, Finding},
    tokens::Name,
    typed::ExprKind,
    types::{Class, ScalarName, Ty, TypeKind, is_integer},
};

/// How well a value fits a type, best first. Overloads are chosen by this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// A pointee gains qualifiers, or becomes generic.
    Qualification,
    Promotion,
    Conversion,
    /// A scalar goes to each component of a vector.
    Widening,
    /// Clang warns of it: a pointer to another type, or one that loses qualifiers.
    Lax,
    /// Clang refuses this since version 15, and only warned before.
    IntegerAndPointer,
    OtherAddressSpace,
    Never,
}

impl Fit {
    pub fn is_allowed(self) -> bool {
        self as u8 <= Self::Lax as u8
    }
}

impl Typer<'_, '_> {
    /// Reads a place, or turns an array into a pointer.
    pub(super) fn value(&mut self, operand: Operand) -> Operand {
        let (kind, ty, constness) = match (operand.category, self.program.types.kind(operand.ty)) {
            (Category::Functions(_) | Category::BuiltInFunction(_), _) => {
                return self.function_as_value(operand);
            }
            (_, TypeKind::Array(element, _)) => (
                ExprKind::Decay(operand.id),
                self.program.types.pointer_to(element),
                Constness::Unknown,
            ),
            (Category::Value, _) => return operand,
            _ => (
                ExprKind::Load(operand.id),
                operand.ty.unqualified(),
                operand.constness,
            ),
        };
        Operand {
            declaration: operand.declaration,
            ..self.add(kind, ty, operand.span, constness)
        }
    }

    pub(super) fn function_as_value(&mut self, function: Operand) -> Operand {
        self.refuse(function.span, &|this| {
            let name = match function.category {
                Category::BuiltInFunction(name) => Some(name),
                _ => function.declaration.map(|name| name.sym),
            };
            let name = name.map_or("this".to_owned(), |name| this.quote(name));
            Finding::new(
                function.span,
                format!("{name} is a function, which can only be called"),
            )
            .declared(function.declaration)
            .help("put its arguments after it; if a variable is meant, declare it first")
            .doubt(
                this.cx
                    .output
                    .foreign_extension
                    .then_some(Doubt::Extension)
                    .filter(|_| function.declaration.is_some()),
            )
        })
    }

    /// The value `operand` as a `ty`, without asking whether that is allowed.
    pub(super) fn converted(&mut self, operand: Operand, ty: Ty) -> Operand {
        if operand.ty.is(ty) {
            return operand;
        }
        let constness = self.constness_as(operand.constness, ty);
        if self.program.types.is_unknown(operand.ty) || self.program.types.is_unknown(ty) {
            return Operand {
                constness,
                ..operand
            };
        }
        self.add(
            ExprKind::Convert(operand.id),
            ty.unqualified(),
            operand.span,
            constness,
        )
    }

    pub(super) fn constness_as(&self, constness: Constness, ty: Ty) -> Constness {
        let Constness::Known(value) = constness else {
            return constness.without_value();
        };
        Constness::of(match self.program.types.host_scalar(ty) {
            Some(scalar) => value.convert(scalar),
            None => ty.is(Ty::BOOL).then(|| Value::Bool(value.is_true())),
        })
    }

    /// The type that the integer promotions give a number (C99 6.3.1.1).
    pub(super) fn promotion(&self, ty: Ty, scalar: Scalar) -> Ty {
        match self.program.types.kind(ty) {
            _ if (scalar as u8) < Scalar::Int as u8 => Ty::INT,
            TypeKind::Enum(_) => Ty::scalar(scalar),
            _ => ty,
        }
    }

    pub(super) fn promoted(&mut self, operand: Operand) -> Operand {
        match self.program.types.class(operand.ty) {
            Class::Number(scalar) => self.converted(operand, self.promotion(operand.ty, scalar)),
            _ => operand,
        }
    }

    /// The value `operand` as the `ty` that `declaration` asks for.
    pub(super) fn assigned(
        &mut self,
        operand: Operand,
        ty: Ty,
        declaration: Option<Name>,
    ) -> Operand {
        let fit = self.fit(operand, ty);
        if fit.is_allowed() {
            return self.converted(operand, ty);
        }
        self.refuse(operand.span, &|this| {
            this.mismatch(operand, ty, fit).declared(declaration)
        })
    }

    pub(super) fn fit(&self, operand: Operand, to: Ty) -> Fit {
        let (types, from) = (&self.program.types, operand.ty);
        match (types.class(from), types.class(to)) {
            (Class::Unknown, _) | (_, Class::Unknown) => Fit::Exact,
            (Class::Other, _) if from.is(to) => {
                let access = |ty: Ty| ty.qualifiers.access.unwrap_or(Access::ReadOnly);
                let is_other_image =
                    matches!(types.kind(to), TypeKind::Image(_)) && access(from) != access(to);
                if is_other_image {
                    Fit::Never
                } else {
                    Fit::Exact
                }
            }
            _ if from.is(to) => Fit::Exact,
            (Class::Number(ours), Class::Number(theirs)) => self.number_fit(from, ours, to, theirs),
            (Class::Number(_), Class::Vector(..)) => Fit::Widening,
            (Class::Number(_) | Class::Pointer(_), Class::Pointer(_)) if operand.is_null() => {
                Fit::Conversion
            }
            (Class::Pointer(ours), Class::Pointer(theirs)) => self.pointee_fit(ours, theirs),
            (Class::Pointer(_), _) if to.is(Ty::BOOL) => Fit::Conversion,
            (Class::Pointer(_), Class::Number(scalar))
            | (Class::Number(scalar), Class::Pointer(_))
                if is_integer(scalar) =>
            {
                Fit::IntegerAndPointer
            }
            (class, Class::Other) => match (types.kind(to), class) {
                (TypeKind::Sampler, Class::Number(scalar)) if is_integer(scalar) => Fit::Conversion,
                (TypeKind::Event, _) if operand.is_null() => Fit::Conversion,
                _ => Fit::Never,
            },
            _ => Fit::Never,
        }
    }

    fn number_fit(&self, from: Ty, ours: Scalar, to: Ty, theirs: Scalar) -> Fit {
        // Whether it is just another name for its scalar.
        let is_plain = |ty| match self.program.types.kind(ty) {
            TypeKind::Named(_, name) => {
                !matches!(name, ScalarName::SignedChar | ScalarName::LongLong)
            }
            kind => matches!(kind, TypeKind::Scalar(_)),
        };
        if !is_plain(to) {
            Fit::Conversion
        } else if ours == theirs && is_plain(from) {
            Fit::Exact
        } else if self.promotion(from, ours).is(to)
            || (ours == Scalar::Float && theirs == Scalar::Double)
        {
            Fit::Promotion
        } else {
            Fit::Conversion
        }
    }

    fn pointee_fit(&self, ours: Ty, theirs: Ty) -> Fit {
        let (had, has) = (ours.qualifiers, theirs.qualifiers);
        if !self.reaches(theirs, ours) {
            Fit::OtherAddressSpace
        } else if (had.is_const && !has.is_const) || (had.is_volatile && !has.is_volatile) {
            Fit::Lax
        } else if ours.is(Ty::VOID) != theirs.is(Ty::VOID) {
            Fit::Conversion
        } else if self.program.types.surely_differ(ours, theirs) {
            Fit::Lax
        } else {
            Fit::Qualification
        }
    }

    pub(super) fn has_generic_space(&self) -> bool {
        self.cx.request.std as u8 >= Std::Cl20 as u8
    }

    /// The address space of a pointee or a place; `None` for the generic one.
    pub(super) fn space(&self, ty: Ty) -> Option<AddressSpace> {
        ty.qualifiers
            .space
            .or((!self.has_generic_space()).then_some(AddressSpace::Private))
    }

    /// Whether a pointer to `outer` can point to what lies in the address space of `inner`.
    pub(super) fn reaches(&self, outer: Ty, inner: Ty) -> bool {
        let types = &self.program.types;
        let is_unknown = |ty| {
            matches!(types.kind(types.leaf(ty)), TypeKind::Unknown) || ty.qualifiers.is_uncertain
        };
        match (self.space(outer), self.space(inner)) {
            (None, inner) if inner != Some(AddressSpace::Constant) => true,
            (ours, theirs) => ours == theirs || is_unknown(outer) || is_unknown(inner),
        }
    }

    /// Why a value of type `operand.ty` is no `to`.
    pub(super) fn mismatch(&self, operand: Operand, to: Ty, fit: Fit) -> Finding {
        let types = &self.program.types;
        let (expected, found) = (self.show(to), self.show(operand.ty));
        let finding = Finding::new(
            operand.span,
            format!("mismatched types: expected {expected}, found {found}"),
        );
        let is_pointer_to = |pointee: Ty, other: Ty| !types.surely_differ(pointee, other);
        match (types.class(operand.ty), types.class(to)) {
            (Class::Pointer(ours), Class::Pointer(theirs)) => {
                let is_private =
                    self.space(ours).is_none() && self.space(theirs) == Some(AddressSpace::Private);
                let doubt = match self.cx.request.std {
                    _ if self.is_string(operand) => Some(Doubt::OlderCompilers),
                    Std::Cl20 => None,
                    _ => is_private.then_some(Doubt::NoGenericSpace),
                };
                self.with_spaces(finding, ours, theirs).doubt(doubt)
            }
            (Class::Vector(_, ours), Class::Vector(_, theirs)) if ours == theirs => {
                finding.help(format!(
                    "convert it with `convert_{}(...)`",
                    expected.trim_matches('`')
                ))
            }
            (Class::Vector(_, ours), Class::Vector(_, theirs)) if ours < theirs => {
                finding.help(format!(
                    "supply the other components, as in `({})(v, ...)`",
                    expected.trim_matches('`')
                ))
            }
            (Class::Vector(..), Class::Vector(_, width)) => finding.help(format!(
                "pick {width} components, as in `.s{}`",
                &"01234567"[..width.into()]
            )),
            (Class::Vector(..), Class::Number(_)) => finding.help("pick one component, as in `.x`"),
            (Class::Pointer(pointee), _) if is_pointer_to(pointee, to) => {
                finding.help("read what it points to, with `*` or `[...]`")
            }
            (_, Class::Pointer(pointee)) if is_pointer_to(pointee, operand.ty) => {
                finding.help("take its address with `&`")
            }
            _ => finding,
        }
        .doubt((fit == Fit::IntegerAndPointer).then_some(Doubt::OlderCompilers))
    }

    /// Explains that a pointer to `ours` cannot become one to `theirs`.
    pub(super) fn with_spaces(&self, finding: Finding, ours: Ty, theirs: Ty) -> Finding {
        let [found, expected] =
            [ours, theirs].map(|ty| self.space(ty).map_or("generic", AddressSpace::name));
        let finding = finding.note(format!(
            "a pointer to {found} memory cannot become one to {expected} memory"
        ));
        let help = format!(
            "a pointer without an address space points to {expected} memory; write `{found}` before its type"
        );
        finding.maybe_help(theirs.qualifiers.space.is_none().then_some(help))
    }

    /// The type that `ty` is on devices where it is narrower than on the typical one, and which
    /// devices those are.
    pub(super) fn narrower(&self, ty: Ty) -> Option<(Scalar, Doubt)> {
        match self.program.types.kind(ty) {
            TypeKind::Named(_, ScalarName::UnsuffixedDouble) => {
                Some((Scalar::Float, Doubt::NoDoubles))
            }
            TypeKind::Named(Scalar::Ulong, name) if name.is_address_sized() => {
                Some((Scalar::Uint, Doubt::ShortAddresses))
            }
            TypeKind::Named(Scalar::Long, name) if name.is_address_sized() => {
                Some((Scalar::Int, Doubt::ShortAddresses))
            }
            TypeKind::Named(scalar, ScalarName::LongLong) => Some((scalar, Doubt::OlderCompilers)),
            _ => None,
        }
    }
}
