//! Statements (C99 6.8). Each keeps its place in its body, so a plain loop types them all.

use clbake_frontend::token::Dep;

use super::{Dependence, Typer};
use crate::{
    finding::Finding,
    syntax::{self, Expression},
    tokens::Span,
    typed::{Body, BodyId, Case, ExprId, ForHeader, Statement, StatementKind},
    types::{Class, Ty, is_integer},
};

impl Typer<'_, '_> {
    pub(super) fn body(&mut self, id: syntax::BodyId) -> BodyId {
        let written = &self.syntax.bodies[id].statements;
        let mut statements = Vec::with_capacity(written.len());
        for statement in written {
            let kind = self.statement(&statement.kind, statement.span);
            statements.push(Statement {
                span: statement.span,
                next: statement.next,
                kind,
            });
        }
        BodyId::push(&mut self.program.bodies, Body { statements })
    }

    fn statement(&mut self, kind: &syntax::StatementKind, span: Span) -> StatementKind {
        use syntax::StatementKind as Written;
        (self.uses, self.subject) = (Dependence::NONE, span);
        match kind {
            Written::Empty => StatementKind::Empty,
            Written::Declaration(declaration) => {
                StatementKind::Declaration(self.declaration(declaration))
            }
            Written::Expression(expression) => {
                StatementKind::Expression(self.discarded(*expression))
            }
            Written::Block => StatementKind::Block,
            Written::If(condition) => StatementKind::If(self.condition(*condition)),
            Written::While(condition) => StatementKind::While(self.condition(*condition)),
            Written::Do(Some(condition)) => StatementKind::Do(self.condition(*condition)),
            Written::For(header) => self.for_header(header, span),
            Written::Switch(selector) => StatementKind::Switch(self.selector(*selector)),
            Written::Case(first, last) => StatementKind::Case(self.case(*first, *last)),
            Written::Default => StatementKind::Default,
            Written::Label(name) => StatementKind::Label(*name),
            Written::Goto(name) => StatementKind::Goto(*name),
            Written::Break => StatementKind::Break,
            Written::Continue => StatementKind::Continue,
            Written::Return(value) => StatementKind::Return(self.returned(*value, span)),
            Written::Unread | Written::Do(None) => StatementKind::Unknown,
        }
    }

    /// Starts on an expression that is no part of another.
    fn begin(&mut self, expression: Expression) {
        self.subject = Span {
            end: expression.span.end + 1,
            ..expression.span.with_gap_before()
        };
        self.uses = Dependence::NONE;
    }

    fn discarded(&mut self, expression: Expression) -> ExprId {
        self.subject = Span {
            end: expression.span.end + 1,
            ..expression.span
        };
        self.value_of(expression).id
    }

    fn condition(&mut self, expression: Expression) -> ExprId {
        self.begin(expression);
        let operand = self.value_of(expression);
        self.check_condition(operand);
        operand.id
    }

    fn for_header(&mut self, header: &syntax::ForHeader, span: Span) -> StatementKind {
        let start = self.statement(&header.start, span);
        let condition = header.condition.map(|condition| self.condition(condition));
        let step = header.step.map(|step| self.discarded(step));
        StatementKind::For(Box::new(ForHeader {
            start,
            condition,
            step,
        }))
    }

    fn selector(&mut self, expression: Expression) -> ExprId {
        self.begin(expression);
        let operand = self.value_of(expression);
        match self.program.types.class(operand.ty) {
            Class::Number(scalar) if is_integer(scalar) => return self.promoted(operand).id,
            Class::Unknown => {}
            _ => self.report(&|this| {
                Finding::new(
                    operand.span,
                    format!(
                        "`switch` needs an integer, and this is {}",
                        this.show(operand.ty)
                    ),
                )
                .declared(operand.declaration)
            }),
        }
        operand.id
    }

    fn case(&mut self, first: Expression, last: Option<Expression>) -> Case {
        self.begin(first);
        let operand = self.constant(first, "the value of a `case`");
        let is_fixed = !self.token_dep(self.subject).or(self.uses.values).is_some();
        Case {
            first: operand.id,
            last: last.map(|last| self.constant(last, "the value of a `case`").id),
            value: operand.constness.value().filter(|_| is_fixed),
        }
    }

    fn returned(&mut self, value: Option<Expression>, span: Span) -> Option<ExprId> {
        let operand = value.map(|value| self.value_of(value));
        let function = self.function.map(|id| &self.program.functions[id]);
        let (name, result, dep) = function.map_or((None, Ty::UNKNOWN, Dep::NONE), |function| {
            (Some(function.name), function.result, function.type_dep)
        });
        self.uses.types = self.uses.types.or(dep);
        let is_unknown = |ty| self.program.types.is_unknown(ty);
        match operand {
            Some(operand) if !result.is(Ty::VOID) => {
                return Some(self.assigned(operand, result, name).id);
            }
            Some(operand) if !operand.ty.is(Ty::VOID) && !is_unknown(operand.ty) => {
                self.report(&|this| {
                    Finding::new(
                        operand.span,
                        format!(
                            "this returns {} from a function that returns `void`",
                            this.show(operand.ty)
                        ),
                    )
                    .declared(name)
                })
            }
            None if !result.is(Ty::VOID) && !is_unknown(result) => self.report(&|this| {
                Finding::new(
                    span,
                    format!(
                        "this returns nothing from a function that returns {}",
                        this.show(result)
                    ),
                )
                .declared(name)
            }),
            _ => {}
        }
        operand.map(|operand| operand.id)
    }
}
