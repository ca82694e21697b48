//! Prints expressions, with only the parentheses that they need. A stack holds what is still to be
//! written, so no chain is too long.

use clbake_frontend::{
    AddressSpace,
    symbol::{Sym, sym},
    token::Kind,
    value::{ASSIGNMENT, COMMA, CONDITIONAL, precedence},
};
use clbake_lean::PushAll;

use self::Piece::{Operand, Text, Whole};
use super::{Printed, Printer, Unprintable};
use crate::{
    typed::{Arguments, Callee, Expr, ExprId, ExprKind},
    types::{Class, TypeKind},
};

pub(super) const PREFIX: u8 = 14;
const POSTFIX: u8 = 15;

pub(super) enum Piece {
    Text(String),
    /// An expression that needs parentheses unless it binds at least this tightly.
    Operand(ExprId, u8),
    /// An expression without operands.
    Whole(ExprId),
}

fn text(text: &str) -> Piece {
    Text(text.to_owned())
}

impl Printer<'_, '_> {
    pub(super) fn expression(&mut self, id: ExprId) -> Printed {
        self.write_operand(id, COMMA)
    }

    /// An expression in a list.
    pub(super) fn argument(&mut self, id: ExprId) -> Printed {
        self.write_operand(id, ASSIGNMENT)
    }

    fn write_operand(&mut self, id: ExprId, level: u8) -> Printed {
        let mut stack = vec![Operand(id, level)];
        while let Some(piece) = stack.pop() {
            match piece {
                Text(text) => self.text += &text,
                Whole(id) => self.whole(self.program.expressions[id])?,
                Operand(id, wanted) => {
                    let (level, pieces) = match self.guarded(id)? {
                        Some(pieces) => (POSTFIX, pieces),
                        None => self.pieces(id, wanted)?,
                    };
                    if level < wanted {
                        self.text.push('(');
                        stack.push(text(")"));
                    }
                    stack.push_all(pieces.into_iter().rev());
                }
            }
        }
        Ok(())
    }

    /// Whether a conversion from or to the type of `id` can be written as a cast. One would fix a
    /// width that differs between devices, and samplers and events allow none.
    fn is_castable(&self, id: ExprId) -> bool {
        let (types, ty) = (&self.program.types, self.program.expressions[id].ty);
        !matches!(types.kind(ty), TypeKind::Named(..)) && !matches!(types.class(ty), Class::Other)
    }

    /// How tightly an expression binds, and what it is written as, where `wanted` is asked for.
    fn pieces(&self, id: ExprId, wanted: u8) -> Printed<(u8, Vec<Piece>)> {
        let Expr { kind, ty, span } = self.program.expressions[id];
        let word = |symbol: Sym| text(self.cx.text(symbol));
        let spaced = |operator: Sym| Text(format!(" {} ", self.cx.text(operator)));
        let cast = || {
            Ok(Text(format!(
                "({})",
                self.spell(ty, "").ok_or(Unprintable(span))?
            )))
        };
        // The space keeps `- -x` from becoming `--x`.
        let prefix = |operator: Sym, operand| {
            (
                PREFIX,
                vec![word(operator), text(" "), Operand(operand, PREFIX)],
            )
        };
        Ok(match kind {
            ExprKind::Unknown => return Err(Unprintable(span)),
            ExprKind::Constant(..)
            | ExprKind::Verbatim
            | ExprKind::Variable(_)
            | ExprKind::CompoundLiteral(_)
            | ExprKind::Statements(_) => (POSTFIX, vec![Whole(id)]),
            ExprKind::Load(operand) | ExprKind::Decay(operand) => {
                (wanted, vec![Operand(operand, wanted)])
            }
            ExprKind::Convert(operand) if !self.is_castable(id) || !self.is_castable(operand) => {
                (wanted, vec![Operand(operand, wanted)])
            }
            // With parentheses after it, a cast to a vector is read as a literal, which ends there.
            ExprKind::Convert(operand) | ExprKind::Cast(operand)
                if matches!(self.program.types.class(ty), Class::Vector(..)) =>
            {
                (
                    PREFIX,
                    vec![cast()?, text("("), Operand(operand, ASSIGNMENT), text(")")],
                )
            }
            ExprKind::Convert(operand) | ExprKind::Cast(operand) => {
                (PREFIX, vec![cast()?, Operand(operand, PREFIX)])
            }
            ExprKind::Dereference(operand) => prefix(sym::STAR, operand),
            ExprKind::AddressOf(operand) => prefix(sym::AMPERSAND, operand),
            ExprKind::Unary(operator, operand)
            | ExprKind::Step {
                operator,
                place: operand,
                is_postfix: false,
            } => prefix(operator, operand),
            ExprKind::Step {
                operator, place, ..
            } => (POSTFIX, vec![Operand(place, POSTFIX), word(operator)]),
            ExprKind::Index { base, index } => (
                POSTFIX,
                vec![
                    Operand(base, POSTFIX),
                    text("["),
                    Operand(index, COMMA),
                    text("]"),
                ],
            ),
            ExprKind::Member { base, member } => (
                POSTFIX,
                vec![Operand(base, POSTFIX), Text(self.member(base, member))],
            ),
            ExprKind::Swizzle { base, components } => (
                POSTFIX,
                vec![
                    Operand(base, POSTFIX),
                    Text(self.swizzle(id, base, components)),
                ],
            ),
            ExprKind::Binary(operator, left, right) => {
                let level = precedence(operator);
                (
                    level,
                    vec![
                        Operand(left, level),
                        spaced(operator),
                        Operand(right, level + 1),
                    ],
                )
            }
            ExprKind::Assign {
                operator,
                place,
                value,
            } => (
                ASSIGNMENT,
                vec![
                    Operand(place, PREFIX),
                    spaced(operator),
                    Operand(value, ASSIGNMENT),
                ],
            ),
            ExprKind::Conditional { condition, yes, no } => (
                CONDITIONAL,
                vec![
                    Operand(condition, CONDITIONAL + 1),
                    text(" ? "),
                    Operand(yes, COMMA),
                    text(" : "),
                    Operand(no, CONDITIONAL),
                ],
            ),
            ExprKind::Call(Callee::Function(id), arguments) => (
                POSTFIX,
                self.list(word(self.program.functions[id].name.sym), arguments),
            ),
            ExprKind::Call(Callee::BuiltIn(name), arguments) => {
                (POSTFIX, self.list(word(name), arguments))
            }
            ExprKind::VectorLiteral(parts) => (PREFIX, self.list(cast()?, parts)),
        })
    }

    fn list(&self, head: Piece, arguments: Arguments) -> Vec<Piece> {
        let mut pieces = vec![head, text("(")];
        for (index, &argument) in self.program.arguments(arguments).iter().enumerate() {
            pieces.push_all([
                text(if index > 0 { ", " } else { "" }),
                Operand(argument, ASSIGNMENT),
            ]);
        }
        pieces.push(text(")"));
        pieces
    }

    /// The `.` and the name of a member of `base`; nothing for an anonymous one.
    pub(super) fn member(&self, base: ExprId, member: u32) -> String {
        let member = self
            .program
            .types
            .member(self.program.expressions[base].ty, member);
        let name = member.and_then(|member| member.name);
        name.map_or(String::new(), |name| format!(".{}", self.cx.text(name.sym)))
    }

    pub(super) fn swizzle(&self, id: ExprId, base: ExprId, components: u64) -> String {
        let [count, available] =
            [id, base].map(
                |id| match self.program.types.class(self.program.expressions[id].ty) {
                    Class::Vector(_, width) => u64::from(width),
                    _ => 1,
                },
            );
        match (available, count, components) {
            // The fourth component of a vector of three has no name of its own.
            (3, 2, 0x32) => ".hi".to_owned(),
            (3, 2, 0x31) => ".odd".to_owned(),
            _ => (0..count).fold(".s".to_owned(), |text, index| {
                format!("{text}{:x}", components >> (4 * index) & 0xf)
            }),
        }
    }

    fn whole(&mut self, Expr { kind, ty, span }: Expr) -> Printed {
        let is_literal = span.end == span.start + 1
            && !matches!(self.cx.token(span.start).kind, Kind::Identifier);
        match kind {
            ExprKind::Variable(id) => self.text += &self.variable_name(id),
            // A guarded copy stands after the run-time defines.
            ExprKind::Constant(_, dep)
                if dep.is_runtime() && is_literal && !self.prefix.is_empty() =>
            {
                self.text += &format!("({})", self.cx.unit.cause_name(dep));
            }
            ExprKind::Constant(_, dep) if dep.is_runtime() => return Err(Unprintable(span)),
            // An enum constant, or the result of `sizeof` or its kin.
            ExprKind::Constant(value, _) if !is_literal => {
                self.text += "((";
                self.write_type(ty, "", span)?;
                self.text += &format!("){})", value.number());
            }
            ExprKind::CompoundLiteral(id) => {
                let mut written = ty;
                written.qualifiers.space = ty
                    .qualifiers
                    .space
                    .filter(|&space| space != AddressSpace::Private);
                self.text.push('(');
                self.write_type(written, "", span)?;
                self.text.push(')');
                self.initializer(&self.program.initializers[id], span)?;
            }
            ExprKind::Statements(body) => {
                self.text.push('(');
                self.body(&self.program.bodies[body])?;
                self.text.push(')');
            }
            _ => self.write_tokens(span),
        }
        Ok(())
    }
}
