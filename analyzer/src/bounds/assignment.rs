//! The assignments in a program's text, which suggest how a loop changes its variables.

use clbake_frontend::symbol::{Sym, sym};
use clbake_lean::Order;

use crate::typed::{ExprId, ExprKind, Program, VariableId};

/// An expression that writes to a variable, or to a part of one.
#[derive(Clone, Copy)]
pub(super) struct Assignment {
    /// The index of its first token.
    pub start: u32,
    pub variable: VariableId,
    /// As in `+=`; `None` if only a part is written.
    pub operator: Option<Sym>,
    pub operand: Option<ExprId>,
}

/// All assignments of `program`, in source order.
pub(super) fn assignments(program: &Program) -> Vec<Assignment> {
    let mut found = Vec::new();
    for expression in &program.expressions {
        let (mut place, mut operator, mut operand) = match expression.kind {
            ExprKind::Assign {
                operator,
                place,
                value,
            } => (place, Some(operator), Some(value)),
            ExprKind::Step {
                operator: sym::INCREMENT,
                place,
                ..
            } => (place, Some(sym::ADD_ASSIGN), None),
            ExprKind::Step { place, .. } => (place, Some(sym::SUB_ASSIGN), None),
            _ => continue,
        };
        while let ExprKind::Index { base, .. }
        | ExprKind::Member { base, .. }
        | ExprKind::Swizzle { base, .. } = program.expressions[place].kind
        {
            (place, operator) = (base, None);
        }
        let ExprKind::Variable(variable) = program.expressions[place].kind else {
            continue;
        };
        // `i = i + 1` is `i += 1`.
        if let (Some(sym::ASSIGN), Some(value)) = (operator, operand)
            && let ExprKind::Binary(inner, left, right) = unconverted(program, value)
            && let ExprKind::Variable(first) = unconverted(program, left)
            && first == variable
        {
            operand = Some(right);
            operator = Some(match inner {
                sym::PLUS => sym::ADD_ASSIGN,
                sym::MINUS => sym::SUB_ASSIGN,
                sym::STAR | sym::SHIFT_LEFT => sym::MUL_ASSIGN,
                sym::SLASH | sym::SHIFT_RIGHT => sym::DIV_ASSIGN,
                _ => sym::ASSIGN,
            });
        }
        found.push(Assignment {
            start: expression.span.start,
            variable,
            operator: operator.map(|operator| match operator {
                sym::LEFT_ASSIGN => sym::MUL_ASSIGN,
                sym::RIGHT_ASSIGN => sym::DIV_ASSIGN,
                other => other,
            }),
            operand,
        });
    }
    found.order_by_key(|assignment| assignment.start);
    found
}

pub(super) fn unconverted(program: &Program, mut id: ExprId) -> ExprKind {
    while let ExprKind::Load(inner) | ExprKind::Convert(inner) = program.expressions[id].kind {
        id = inner;
    }
    program.expressions[id].kind
}
