//! Arithmetic that is defined for all operands: signed numbers that wrap round, and divisions that
//! cannot trap.

use clbake_frontend::{
    Scalar,
    symbol::{Sym, sym},
    value::is_signed,
};
use clbake_lean::Collect;

use super::sequence::Sequence;
use crate::{
    bounds::guards::{Check, CheckKind},
    print::{
        Printed, Printer, Unprintable,
        expression::{
            PREFIX,
            Piece::{self, Operand, Text},
        },
    },
    typed::{ExprId, ExprKind},
    types::{Class, ScalarName, Ty, TypeKind, is_integer, unsigned_of_size},
    typing::without_assignment,
};

impl<'a> Printer<'a, '_> {
    /// The binary operator that the expression `id` applies, and the type that it works in.
    fn operation(&self, id: ExprId) -> Option<(Sym, Ty)> {
        let ty = self.type_of(id);
        Some(match self.program.expressions[id].kind {
            ExprKind::Binary(operator, ..) | ExprKind::Unary(operator @ sym::MINUS, _) => {
                (operator, ty)
            }
            ExprKind::Assign { .. }
                if matches!(self.program.types.class(ty), Class::Pointer(_)) =>
            {
                return None;
            }
            ExprKind::Assign {
                operator, value, ..
            } => (without_assignment(operator), self.type_of(value)),
            ExprKind::Step {
                operator: sym::INCREMENT,
                ..
            } => (sym::PLUS, ty),
            ExprKind::Step { .. } => (sym::MINUS, ty),
            _ => return None,
        })
    }

    /// The scalar and the width of `ty`, if it is an integer or a vector of them.
    fn integers(&self, ty: Ty) -> Option<(Scalar, u8)> {
        match (self.program.types.kind(ty), self.program.types.class(ty)) {
            (TypeKind::Bool | TypeKind::Named(_, ScalarName::LongLong), _) => None,
            (_, Class::Number(scalar)) => Some((scalar, 1)),
            (_, Class::Vector(scalar, width)) => Some((scalar, width)),
            _ => None,
        }
        .filter(|&(scalar, _)| is_integer(scalar))
    }

    fn divisor_check(&self, id: ExprId) -> Option<&'a Check> {
        self.check_of(id)
            .filter(|check| check.kind == CheckKind::Divisor)
    }

    /// Whether the operator of the expression `id` needs more than C's own.
    pub(super) fn is_mended(&self, id: ExprId) -> bool {
        let Some((operator, ty)) = self.operation(id) else {
            return false;
        };
        let is_difference = matches!(self.program.expressions[id].kind, ExprKind::Binary(_, left, _) if matches!(self.program.types.class(self.type_of(left)), Class::Pointer(_)));
        let wraps = self.guarding().guards.wraps
            && matches!(operator, sym::PLUS | sym::MINUS | sym::STAR)
            && !is_difference
            && self
                .integers(ty)
                .is_some_and(|(scalar, _)| is_signed(scalar));
        wraps || self.divisor_check(id).is_some()
    }

    /// The binary or unary expression `id`, which [`Self::is_mended`].
    pub(super) fn mended(&mut self, id: ExprId) -> Printed<Vec<Piece>> {
        let [left, right] = match self.program.expressions[id].kind {
            ExprKind::Binary(_, left, right) => [Operand(left, PREFIX), Operand(right, PREFIX)],
            ExprKind::Unary(_, operand) => [Text("0".to_owned()), Operand(operand, PREFIX)],
            _ => return Err(Unprintable(self.program.expressions[id].span)),
        };
        self.result(id, [vec![left], vec![right]])
    }

    /// Adds the step that applies the assignment, `++` or `--` at `id` to `variable`.
    pub(super) fn apply(
        &mut self,
        steps: &mut Sequence,
        id: ExprId,
        variable: &str,
        operand: Vec<Piece>,
    ) -> Printed {
        match self.program.expressions[id].kind {
            _ if self.is_mended(id) => {
                let result = self.result(id, [vec![Text(variable.to_owned())], operand])?;
                steps.step_with(format!("{variable} = "), result);
            }
            ExprKind::Assign { operator, .. } => {
                steps.step_with(format!("{variable} {} ", self.cx.text(operator)), operand)
            }
            ExprKind::Step { operator, .. } => {
                steps.step(format!("{}{variable}", self.cx.text(operator)))
            }
            _ => return Err(Unprintable(self.program.expressions[id].span)),
        }
        Ok(())
    }

    /// What the operator at `id` makes of `operands`, in parentheses.
    fn result(&mut self, id: ExprId, operands: [Vec<Piece>; 2]) -> Printed<Vec<Piece>> {
        let unprintable = || Unprintable(self.program.expressions[id].span);
        let (operator, ty) = self.operation(id).ok_or_else(unprintable)?;
        let (scalar, width) = self.integers(ty).ok_or_else(unprintable)?;
        let (operator, name) = (self.cx.text(operator), self.spell_value(ty, "", id)?);
        let [left, right] = operands;
        let Some(check) = self.divisor_check(id) else {
            let unsigned = self.spell_value(Ty::vector(unsigned_of_size(scalar), width), "", id)?;
            let [start, middle, end] = match width {
                1 => [
                    format!("(({name})(({unsigned})"),
                    format!(" {operator} ({unsigned})"),
                    "))".to_owned(),
                ],
                _ => [
                    format!("as_{name}(as_{unsigned}(({name})("),
                    format!(")) {operator} as_{unsigned}(({name})("),
                    ")))".to_owned(),
                ],
            };
            let parts = [
                vec![Text(start)],
                left,
                vec![Text(middle)],
                right,
                vec![Text(end)],
            ];
            return Ok(parts.into_iter().flatten().collect_vec());
        };

        let mut steps = Sequence::default();
        let (dividend, divisor) = (self.temporary(ty, id)?, self.temporary(ty, id)?);
        for (variable, operand) in [(&dividend, left), (&divisor, right)] {
            steps.step_with(format!("{variable} = "), operand);
            if check.is_erratic {
                self.pin(&mut steps, variable, ty, id)?;
            }
        }
        let mut traps = format!("({divisor} == ({name})(0))");
        if is_signed(scalar) {
            let greatest = (1_u64 << (8 * scalar.size() - 1)) - 1;
            traps += &format!(
                " | (({divisor} == ({name})(-1)) & ({dividend} == ({name})(-{greatest}L - 1)))"
            );
        }
        Ok(steps.give([Text(format!(
            "{dividend} {operator} ({traps} ? ({name})(1) : {divisor})"
        ))]))
    }
}
