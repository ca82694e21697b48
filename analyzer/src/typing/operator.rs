//! Operators, on scalars as in C99 6.5 and on vectors as in OpenCL C.

use clbake_frontend::{
    Scalar,
    symbol::{Sym, sym},
    value::Value,
};

use super::{
    Operand, Typer,
    expression::{Category, Constness},
};
use crate::{
    finding::{Doubt, Finding},
    syntax::NodeKind,
    tokens::Span,
    typed::ExprKind,
    types::{Class, ScalarName, Ty, TypeKind, is_integer, outranks, signed_of_size},
};

/// The types that a binary operator converts its operands to, and that of its result.
#[derive(Clone, Copy)]
struct Signature {
    left: Ty,
    right: Ty,
    result: Ty,
}

impl Typer<'_, '_> {
    /// Applies an operator, whose own tokens are `own`, to the operands that wait for it.
    pub(super) fn operator(&mut self, kind: NodeKind, own: Span) -> Operand {
        let last = self.pop();
        match kind {
            NodeKind::Binary(operator) => {
                let left = self.pop();
                self.binary(operator, own, left, last)
            }
            NodeKind::Index => {
                let base = self.pop();
                self.index(base, last, base.span.to(own))
            }
            NodeKind::Parentheses => Operand { span: own, ..last },
            NodeKind::Member(operator) => self.member(last, operator, own),
            NodeKind::Prefix(operator) => self.prefix(operator, last, own.to(last.span)),
            NodeKind::Postfix(operator) => self.step(operator, last, last.span.to(own)),
            NodeKind::Conditional => {
                let (yes, condition) = (self.pop(), self.pop());
                self.conditional(own, [condition, yes, last])
            }
            // GNU's `a ?: b` is followed only for its value.
            _ => {
                let first = self.pop();
                Operand {
                    constness: choice(first, first, last),
                    ..self.unknown(first.span.to(last.span))
                }
            }
        }
    }

    fn prefix(&mut self, operator: Sym, operand: Operand, span: Span) -> Operand {
        match operator {
            sym::STAR => self.dereference(operand, span),
            sym::AMPERSAND => self.address_of(operand, span),
            sym::INCREMENT | sym::DECREMENT => self.step(operator, operand, span),
            sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP => self.measure(operator, operand.ty, span),
            sym::EXTENSION => Operand { span, ..operand },
            sym::REAL | sym::IMAG => self.unknown(span),
            _ => self.unary(operator, operand, span),
        }
    }

    fn unary(&mut self, operator: Sym, operand: Operand, span: Span) -> Operand {
        let mut operand = self.value(operand);
        let constness = match operand.constness {
            Constness::Known(value) => Constness::of(value.unary(operator)),
            other => other.without_value(),
        };
        let ty = match (operator, self.program.types.class(operand.ty)) {
            (_, Class::Unknown) => Ty::UNKNOWN,
            (sym::NOT, Class::Number(_) | Class::Pointer(_)) => Ty::INT,
            (sym::NOT, Class::Vector(scalar, width)) => Ty::vector(signed_of_size(scalar), width),
            (_, Class::Number(scalar) | Class::Vector(scalar, _))
                if operator != sym::TILDE || is_integer(scalar) =>
            {
                operand = self.promoted(operand);
                operand.ty
            }
            _ => return self.refuse(span, &|this| this.inapplicable(operator, operand, span)),
        };
        self.add(ExprKind::Unary(operator, operand.id), ty, span, constness)
    }

    fn inapplicable(&self, operator: Sym, operand: Operand, span: Span) -> Finding {
        Finding::new(
            span,
            format!(
                "cannot apply {} to {}",
                self.quote(operator),
                self.show(operand.ty)
            ),
        )
        .declared(operand.declaration)
    }

    /// `++` or `--`, before or after `place`.
    fn step(&mut self, operator: Sym, place: Operand, span: Span) -> Operand {
        let is_postfix = span.start == place.span.start;
        let own = Span::of_token(if is_postfix { span.end - 1 } else { span.start });
        if !self.is_writable(place, operator, own) {
            return self.unknown(span);
        }
        match self.program.types.class(place.ty) {
            Class::Vector(scalar, _) if !is_integer(scalar) => {
                return self.refuse(span, &|this| {
                    this.inapplicable(operator, place, span)
                        .help("add or subtract 1 instead")
                        .doubt(Some(Doubt::OlderCompilers))
                });
            }
            Class::Pointer(pointee) if self.program.types.is_incomplete(pointee) => {
                return self.refuse_incomplete(pointee, span);
            }
            Class::Other => {
                return self.refuse(span, &|this| this.inapplicable(operator, place, span));
            }
            _ => {}
        }
        let kind = ExprKind::Step {
            operator,
            place: place.id,
            is_postfix,
        };
        self.add(kind, place.ty.unqualified(), span, Constness::Variable)
    }

    fn binary(&mut self, operator: Sym, own: Span, left: Operand, right: Operand) -> Operand {
        if operator.is_assignment() {
            return self.assignment(operator, own, left, right);
        }
        let (span, left, right) = (
            left.span.to(right.span),
            self.value(left),
            self.value(right),
        );
        if operator.0 == sym::COMMA.0 {
            if matches!(self.program.types.kind(left.ty), TypeKind::Image(_)) {
                self.report(&|_| {
                    Finding::new(left.span, "an image cannot be an operand of `,`")
                        .help("if these are arguments, write the function's name before them")
                        .doubt(Some(Doubt::OlderCompilers))
                });
            }
            return self.add(
                ExprKind::Binary(operator, left.id, right.id),
                right.ty,
                span,
                left.constness.and(right.constness),
            );
        }
        let Some(signature) = self.signature_of(operator, own, left, right) else {
            return self.unknown(span);
        };
        let kind = ExprKind::Binary(
            operator,
            self.converted(left, signature.left).id,
            self.converted(right, signature.right).id,
        );
        self.add(
            kind,
            signature.result,
            span,
            fold(operator, left.constness, right.constness),
        )
    }

    fn assignment(&mut self, operator: Sym, own: Span, place: Operand, value: Operand) -> Operand {
        let (span, ty, value) = (
            place.span.to(value.span),
            place.ty.unqualified(),
            self.value(value),
        );
        if !self.is_writable(place, operator, own) {
            return self.unknown(span);
        }
        let value = if operator.0 == sym::ASSIGN.0 {
            self.assigned(value, ty, place.declaration)
        } else {
            let old = Operand {
                ty,
                category: Category::Value,
                constness: Constness::Variable,
                ..place
            };
            let Some(signature) = self.signature_of(operator, own, old, value) else {
                return self.unknown(span);
            };
            let result = Operand {
                ty: signature.result,
                constness: Constness::Variable,
                ..value
            };
            let fit = self.fit(result, ty);
            if !fit.is_allowed() {
                return self.refuse(span, &|this| {
                    this.mismatch(result, ty, fit).declared(place.declaration)
                });
            }
            self.converted(value, signature.right)
        };
        self.add(
            ExprKind::Assign {
                operator,
                place: place.id,
                value: value.id,
            },
            ty,
            span,
            Constness::Variable,
        )
    }

    /// How the operator `written`, such as `+` or `+=`, works on two values; `None` after a report.
    fn signature_of(
        &mut self,
        written: Sym,
        own: Span,
        left: Operand,
        right: Operand,
    ) -> Option<Signature> {
        let operator = without_assignment(written);
        let classes = (
            self.program.types.class(left.ty),
            self.program.types.class(right.ty),
        );
        let needs_integers = matches!(
            operator,
            sym::PERCENT
                | sym::AMPERSAND
                | sym::BAR
                | sym::CARET
                | sym::SHIFT_LEFT
                | sym::SHIFT_RIGHT
        );
        let is_logical = matches!(operator, sym::AND | sym::OR);
        let compares = matches!(
            operator,
            sym::EQUAL
                | sym::NOT_EQUAL
                | sym::LESS
                | sym::GREATER
                | sym::LESS_EQUAL
                | sym::GREATER_EQUAL
        );
        let is_shift = matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT);
        let unconverted = |result| {
            Some(Signature {
                left: left.ty,
                right: right.ty,
                result,
            })
        };
        let found = match classes {
            (Class::Unknown, _) | (_, Class::Unknown) => unconverted(Ty::UNKNOWN),
            (Class::Number(a) | Class::Vector(a, _), Class::Number(b) | Class::Vector(b, _))
                if needs_integers && !(is_integer(a) && is_integer(b)) =>
            {
                None
            }
            (Class::Number(_) | Class::Pointer(_), Class::Number(_) | Class::Pointer(_))
                if is_logical =>
            {
                unconverted(Ty::INT)
            }
            (Class::Number(a), Class::Number(b)) if is_shift => {
                let result = self.promotion(left.ty, a);
                Some(Signature {
                    left: result,
                    right: self.promotion(right.ty, b),
                    result,
                })
            }
            (Class::Number(a), Class::Number(b)) => {
                let common = self.common_number(left.ty, a, right.ty, b);
                Some(Signature {
                    left: common,
                    right: common,
                    result: if compares { Ty::INT } else { common },
                })
            }
            (Class::Vector(..), Class::Number(_)) if is_shift => unconverted(left.ty),
            (Class::Vector(_, a), Class::Vector(_, b)) if is_shift && a == b => {
                unconverted(left.ty)
            }
            _ if is_shift => None,
            (Class::Vector(..), _) | (_, Class::Vector(..)) => {
                self.common_vector(left, right).map(|(scalar, width)| {
                    let common = Ty::vector(scalar, width);
                    let result = if compares || is_logical {
                        Ty::vector(signed_of_size(scalar), width)
                    } else {
                        common
                    };
                    Signature {
                        left: common,
                        right: common,
                        result,
                    }
                })
            }
            _ if compares => self
                .can_compare(left, right)
                .then_some(Ty::INT)
                .and_then(unconverted),
            _ => self
                .pointer_arithmetic(operator, left, right)
                .and_then(unconverted),
        };
        if found.is_none() {
            self.report(&|this| this.operand_mismatch(written, own, left, right));
        }
        found
    }

    /// The type of the usual arithmetic conversions (C99 6.3.1.8).
    fn common_number(&self, left: Ty, a: Scalar, right: Ty, b: Scalar) -> Ty {
        let (left, right) = (self.promotion(left, a), self.promotion(right, b));
        if left.is(right) {
            return left;
        }
        let is_long_long = |ty| {
            matches!(
                self.program.types.kind(ty),
                TypeKind::Named(_, ScalarName::LongLong)
            )
        };
        match (is_long_long(left), is_long_long(right)) {
            (true, false) if is_integer(b) => left,
            (false, true) if is_integer(a) => right,
            _ if outranks(a, b) => left,
            _ if outranks(b, a) => right,
            // `size_t` and `ulong`, say: the one that is as wide on every device.
            _ if self.narrower(left).is_some() => right,
            _ => left,
        }
    }

    /// The vector that a vector and another operand both become, if there is one.
    fn common_vector(&self, left: Operand, right: Operand) -> Option<(Scalar, u8)> {
        match (
            self.program.types.class(left.ty),
            self.program.types.class(right.ty),
        ) {
            (Class::Vector(scalar, width), Class::Vector(..)) if left.ty.is(right.ty) => {
                Some((scalar, width))
            }
            (Class::Vector(element, width), Class::Number(scalar))
            | (Class::Number(scalar), Class::Vector(element, width)) => {
                (!outranks(scalar, element)).then_some((element, width))
            }
            _ => None,
        }
    }

    fn can_compare(&self, left: Operand, right: Operand) -> bool {
        match (
            self.program.types.class(left.ty),
            self.program.types.class(right.ty),
        ) {
            (Class::Pointer(a), Class::Pointer(b)) => {
                self.reaches(a, b) || self.reaches(b, a) || left.is_null() || right.is_null()
            }
            // Clang only warns of this.
            (Class::Pointer(_), Class::Number(scalar))
            | (Class::Number(scalar), Class::Pointer(_)) => is_integer(scalar),
            _ => false,
        }
    }

    fn pointer_arithmetic(&self, operator: Sym, left: Operand, right: Operand) -> Option<Ty> {
        let types = &self.program.types;
        let (pointee, result) = match (operator, types.class(left.ty), types.class(right.ty)) {
            (sym::PLUS | sym::MINUS, Class::Pointer(pointee), Class::Number(scalar))
                if is_integer(scalar) =>
            {
                (pointee, left.ty)
            }
            (sym::PLUS, Class::Number(scalar), Class::Pointer(pointee)) if is_integer(scalar) => {
                (pointee, right.ty)
            }
            (sym::MINUS, Class::Pointer(a), Class::Pointer(b))
                if !types.surely_differ(a, b) && (self.reaches(a, b) || self.reaches(b, a)) =>
            {
                (a, Ty::PTRDIFF)
            }
            _ => return None,
        };
        (!types.is_incomplete(pointee) || self.record_dep(pointee).is_some()).then_some(result)
    }

    fn operand_mismatch(&self, operator: Sym, own: Span, left: Operand, right: Operand) -> Finding {
        let name = if operator == sym::QUESTION {
            "`?:`".to_owned()
        } else {
            self.quote(operator)
        };
        let message = format!(
            "cannot apply {name} to {} and {}",
            self.show(left.ty),
            self.show(right.ty)
        );
        let finding = Finding::new(own, message);
        let operator = without_assignment(operator);
        let is_bitwise = matches!(
            operator,
            sym::AMPERSAND | sym::BAR | sym::CARET | sym::SHIFT_LEFT | sym::SHIFT_RIGHT
        );
        match (
            self.program.types.class(left.ty),
            self.program.types.class(right.ty),
        ) {
            (Class::Number(a) | Class::Vector(a, _), Class::Number(b) | Class::Vector(b, _))
                if (is_bitwise || operator == sym::PERCENT)
                    && !(is_integer(a) && is_integer(b)) =>
            {
                let help = match operator {
                    sym::PERCENT => "for the remainder of floats, use `fmod`",
                    sym::CARET => "for a power, use `pow`; for the bits of a float, `as_int`",
                    _ => "for the bits of a float, use `as_int`",
                };
                finding
                    .declared(if is_integer(a) {
                        right.declaration
                    } else {
                        left.declaration
                    })
                    .help(help)
            }
            (Class::Vector(_, a), Class::Vector(_, b)) if a == b => finding.help(format!(
                "convert one, as with `convert_{}(...)`",
                self.show(left.ty).trim_matches('`')
            )),
            (Class::Number(_), Class::Vector(..))
                if matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT) =>
            {
                finding
            }
            (Class::Vector(element, _), Class::Number(_)) => {
                self.with_wider_scalar(finding, element, right)
            }
            (Class::Number(_), Class::Vector(element, _)) => {
                self.with_wider_scalar(finding, element, left)
            }
            _ => finding
                .declared(left.declaration)
                .declared(right.declaration),
        }
    }

    /// Explains that `scalar` outranks the `element`s of the vector that it meets.
    fn with_wider_scalar(&self, finding: Finding, element: Scalar, scalar: Operand) -> Finding {
        let narrower = self
            .narrower(scalar.ty)
            .filter(|&(narrower, _)| !outranks(narrower, element));
        let is_integer_constant = scalar
            .constness
            .value()
            .is_some_and(|value| value.integer().is_some());
        let help = if scalar.ty.is(Ty::UNSUFFIXED_DOUBLE) && element == Scalar::Float {
            "a literal without a suffix is a `double`; write `1.0f` for `1.0`".to_owned()
        } else {
            format!("convert the scalar, as in `({})(...)`", element.name())
        };
        finding
            .note(
                "a scalar may not be of a wider type than the components of the vector".to_owned(),
            )
            .help(help)
            .doubt(narrower.map(|(_, doubt)| doubt))
            .doubt(is_integer_constant.then_some(Doubt::OlderCompilers))
    }

    /// Says whether the value `operand` can be true or false, and reports it if not.
    pub(super) fn check_condition(&mut self, operand: Operand) -> bool {
        let class = self.program.types.class(operand.ty);
        let is_scalar = !matches!(class, Class::Vector(..) | Class::Other);
        if !is_scalar {
            self.report(&|this| {
                Finding::new(
                    operand.span,
                    format!(
                        "a condition must be a scalar, and this is {}",
                        this.show(operand.ty)
                    ),
                )
                .declared(operand.declaration)
                .maybe_help(
                    matches!(class, Class::Vector(..))
                        .then(|| "use `any(...)` or `all(...)`".to_owned()),
                )
            });
        }
        is_scalar
    }

    fn conditional(&mut self, own: Span, operands: [Operand; 3]) -> Operand {
        let [condition, yes, no] = operands.map(|operand| self.value(operand));
        let span = condition.span.to(no.span);
        let ty = match self.program.types.class(condition.ty) {
            Class::Unknown => Some(Ty::UNKNOWN),
            Class::Number(scalar) | Class::Vector(scalar, _) if !is_integer(scalar) => {
                self.report(&|this| {
                    Finding::new(
                        condition.span,
                        format!(
                            "the condition of `?:` cannot be {}",
                            this.show(condition.ty)
                        ),
                    )
                    .help("compare it with zero")
                    .doubt(Some(Doubt::OlderCompilers))
                });
                Some(Ty::UNKNOWN)
            }
            Class::Vector(scalar, width) => {
                self.selected_vector(own, [condition, yes, no], scalar, width)
            }
            _ if !self.check_condition(condition) => Some(Ty::UNKNOWN),
            _ => self.common_type(yes, no),
        };
        let Some(ty) = ty else {
            return self.refuse(span, &|this| {
                this.operand_mismatch(sym::QUESTION, own, yes, no)
            });
        };
        let kind = ExprKind::Conditional {
            condition: condition.id,
            yes: self.converted(yes, ty).id,
            no: self.converted(no, ty).id,
        };
        self.add(kind, ty, span, choice(condition, yes, no))
    }

    /// The type of `?:` with a condition of `width` `scalar`s, which chooses for each component.
    fn selected_vector(
        &mut self,
        own: Span,
        [condition, yes, no]: [Operand; 3],
        scalar: Scalar,
        width: u8,
    ) -> Option<Ty> {
        let (element, own_width) = match (
            self.program.types.class(yes.ty),
            self.program.types.class(no.ty),
        ) {
            (Class::Unknown, _) | (_, Class::Unknown) => return Some(Ty::UNKNOWN),
            (Class::Number(a), Class::Number(b)) => (if outranks(a, b) { a } else { b }, width),
            _ => self.common_vector(yes, no)?,
        };
        let ty = Ty::vector(element, own_width);
        if own_width == width && element.size() == scalar.size() {
            return Some(ty);
        }
        self.report(&|this| {
            let doubt = this
                .narrower(yes.ty)
                .or(this.narrower(no.ty))
                .map(|(_, doubt)| doubt);
            Finding::new(
                own,
                format!(
                    "a condition of type {} cannot choose the components of {}",
                    this.show(condition.ty),
                    this.show(ty)
                ),
            )
            .note("both need as many components, of the same size".to_owned())
            .doubt(doubt)
        });
        Some(Ty::UNKNOWN)
    }

    /// The type that both choices of `?:` become, if there is one.
    fn common_type(&mut self, yes: Operand, no: Operand) -> Option<Ty> {
        match (
            self.program.types.class(yes.ty),
            self.program.types.class(no.ty),
        ) {
            (Class::Unknown, _) | (_, Class::Unknown) => Some(Ty::UNKNOWN),
            (Class::Number(a), Class::Number(b)) => Some(self.common_number(yes.ty, a, no.ty, b)),
            (Class::Vector(..), _) | (_, Class::Vector(..)) => self
                .common_vector(yes, no)
                .map(|(scalar, width)| Ty::vector(scalar, width)),
            _ if yes.ty.is(no.ty) => Some(yes.ty),
            _ if yes.ty.is(Ty::VOID) || no.ty.is(Ty::VOID) => Some(Ty::VOID),
            (Class::Pointer(_), Class::Pointer(_)) if yes.is_null() => Some(no.ty),
            (Class::Pointer(_), Class::Pointer(_)) if no.is_null() => Some(yes.ty),
            (Class::Pointer(a), Class::Pointer(b)) => {
                let (outer, inner) = if self.reaches(a, b) {
                    (a, b)
                } else {
                    self.reaches(b, a).then_some((b, a))?
                };
                if !outer.is(inner) {
                    return Some(Ty::UNKNOWN);
                }
                let mut pointee = inner.qualified(outer.qualifiers);
                pointee.qualifiers.space = outer.qualifiers.space;
                Some(self.program.types.pointer_to(pointee))
            }
            // Clang only warns if the integer is not zero.
            (Class::Pointer(_), Class::Number(scalar)) => is_integer(scalar).then_some(yes.ty),
            (Class::Number(scalar), Class::Pointer(_)) => is_integer(scalar).then_some(no.ty),
            _ => None,
        }
    }
}

/// `+` for `+=`, and so on.
pub(crate) fn without_assignment(operator: Sym) -> Sym {
    match operator {
        sym::ADD_ASSIGN => sym::PLUS,
        sym::SUB_ASSIGN => sym::MINUS,
        sym::MUL_ASSIGN => sym::STAR,
        sym::DIV_ASSIGN => sym::SLASH,
        sym::REM_ASSIGN => sym::PERCENT,
        sym::AND_ASSIGN => sym::AMPERSAND,
        sym::OR_ASSIGN => sym::BAR,
        sym::XOR_ASSIGN => sym::CARET,
        sym::LEFT_ASSIGN => sym::SHIFT_LEFT,
        sym::RIGHT_ASSIGN => sym::SHIFT_RIGHT,
        _ => operator,
    }
}

fn fold(operator: Sym, left: Constness, right: Constness) -> Constness {
    match (operator, left, right) {
        (sym::AND, Constness::Known(left), _) if !left.is_true() => {
            Constness::Known(Value::truth(false))
        }
        (sym::OR, Constness::Known(left), _) if left.is_true() => {
            Constness::Known(Value::truth(true))
        }
        (_, Constness::Known(left), Constness::Known(right)) => {
            Constness::of(left.binary(operator, right))
        }
        // The left operand may decide alone.
        (sym::AND | sym::OR, ..) => left.without_value(),
        _ => left.and(right),
    }
}

/// The value of `condition ? yes : no`.
fn choice(condition: Operand, yes: Operand, no: Operand) -> Constness {
    match (condition.constness, yes.constness, no.constness) {
        (Constness::Known(condition), Constness::Known(yes), Constness::Known(no)) => {
            Constness::of(if condition.is_true() { yes } else { no }.convert(yes.common(no)))
        }
        (condition, ..) => condition.without_value(),
    }
}
