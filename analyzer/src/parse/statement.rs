//! Statements (C99 6.8). They nest on a stack of their own, so no chain of them is too long.

use std::collections::HashSet;

use clbake_frontend::{
    symbol::{Sym, sym},
    token::Kind,
    unit::Problem,
};

use super::{Failed, Parsed, Parser, scope::Outer};
use crate::{
    syntax::{Body, BodyId, Expression, ForHeader, Statement, StatementId, StatementKind},
    tokens::Name,
};

/// The labels of the current function, and its jumps to them.
#[derive(Default)]
pub(super) struct Jumps {
    labels: HashSet<u32>,
    gotos: Vec<Name>,
}

/// A statement that waits for those inside it.
#[derive(Clone, Copy)]
struct Open {
    id: StatementId,
    /// The scope to leave at its end.
    scope: Option<Outer>,
    may_have_else: bool,
}

impl Parser<'_, '_> {
    /// Parses from `{` to its `}`, in the current scope.
    pub(super) fn body(&mut self) -> Parsed<BodyId> {
        let (mut statements, mut open) = (Vec::new(), Vec::new());
        let start = self.at;
        self.open(sym::L_BRACE)?;
        self.add_statement(
            &mut statements,
            &mut open,
            start,
            StatementKind::Block,
            None,
        );
        while let Some(&innermost) = open.last() {
            let is_in_block = matches!(statements[innermost.id].kind, StatementKind::Block);
            let is_whole = if is_in_block && self.eat(sym::R_BRACE) {
                self.end_statement(&mut statements, &mut open);
                true
            } else {
                let start = self.at;
                let (kind, scope) = self.statement_start()?;
                self.add_statement(&mut statements, &mut open, start, kind, scope)
            };
            if is_whole {
                self.end_outer_statements(&mut statements, &mut open)?;
            }
        }
        self.depth -= 1;
        Ok(BodyId::push(&mut self.syntax.bodies, Body { statements }))
    }

    /// Adds a statement, and says whether it is whole, as opposed to waiting for others.
    fn add_statement(
        &mut self,
        statements: &mut Vec<Statement>,
        open: &mut Vec<Open>,
        start: u32,
        kind: StatementKind,
        scope: Option<Outer>,
    ) -> bool {
        use StatementKind::{Block, Case, Default, Do, For, If, Label, Switch, While};
        let may_have_else = matches!(kind, If(_));
        let holds_others = match kind {
            Block | If(_) | While(_) | Do(_) | For(_) | Switch(_) => true,
            // Newer compilers let a label end a block.
            Case(..) | Default | Label(_) => !self.token.is(sym::R_BRACE),
            _ => false,
        };
        let next = StatementId(statements.len() as u32 + 1);
        let id = StatementId::push(
            statements,
            Statement {
                span: self.since(start),
                next,
                kind,
            },
        );
        if holds_others {
            open.push(Open {
                id,
                scope,
                may_have_else,
            });
        }
        !holds_others
    }

    fn end_statement(&mut self, statements: &mut [Statement], open: &mut Vec<Open>) {
        if let Some(Open { id, scope, .. }) = open.pop() {
            let next = StatementId(statements.len() as u32);
            let statement = &mut statements[id.0 as usize];
            (statement.next, statement.span.end) = (next, self.at);
            if let Some(scope) = scope {
                self.scopes.leave(scope);
            }
        }
    }

    /// Ends the statements that waited for the one just parsed.
    fn end_outer_statements(
        &mut self,
        statements: &mut [Statement],
        open: &mut Vec<Open>,
    ) -> Parsed {
        while let Some(innermost) = open.last_mut() {
            match &mut statements[innermost.id.0 as usize].kind {
                StatementKind::Block => break,
                StatementKind::If(_) if innermost.may_have_else && self.eat(sym::ELSE) => {
                    innermost.may_have_else = false;
                    break;
                }
                StatementKind::Do(condition) => {
                    self.expect(sym::WHILE)?;
                    *condition = Some(self.condition()?);
                    self.expect(sym::SEMICOLON)?;
                }
                _ => {}
            }
            self.end_statement(statements, open);
        }
        Ok(())
    }

    /// Parses a whole statement, or the start of one that holds others and the scope that it opens.
    fn statement_start(&mut self) -> Parsed<(StatementKind, Option<Outer>)> {
        self.trust.saw_unknown_name = false;
        let start = self.at;
        while matches!(self.token.sym, sym::ATTRIBUTE | sym::EXTENSION)
            || (self.token.is(sym::L_BRACKET) && self.peek(1).is(sym::L_BRACKET))
        {
            if self.token.is(sym::ATTRIBUTE) && self.attributes_start_declaration() {
                break;
            }
            self.eat(sym::EXTENSION);
            self.ignore_attributes()?;
        }
        let first = self.token.sym;
        let kind = match first {
            sym::L_BRACE => {
                self.bump();
                return Ok((StatementKind::Block, Some(self.scopes.enter())));
            }
            sym::FOR => {
                let scope = self.scopes.enter();
                return Ok((self.for_header()?, Some(scope)));
            }
            sym::R_BRACE if self.at > start => Ok(StatementKind::Empty),
            sym::KERNEL if !self.starts_kernel(self.at) => Err(self.expected("a statement")),
            sym::KERNEL | sym::EMPTY => Err(self.unclosed(self.at)),
            sym::IF | sym::WHILE | sym::SWITCH | sym::DO => self.control_statement(),
            sym::BREAK | sym::CONTINUE | sym::GOTO | sym::RETURN | sym::LABEL => self.jump(),
            sym::CASE | sym::DEFAULT => self.label(),
            _ if self.token.is_identifier() && self.peek(1).is(sym::COLON) => self.label(),
            sym::STATIC_ASSERT => self.static_assertion().map(|_| StatementKind::Empty),
            sym::ASM | sym::PLAIN_ASM if self.assembly()? => Ok(StatementKind::Unread),
            _ => self.declaration_or_expression(),
        };
        Ok((kind?, None))
    }

    /// Whether a type follows the attributes that come next.
    fn attributes_start_declaration(&mut self) -> bool {
        let (mut ahead, mut depth) = (0, 0);
        loop {
            match self.peek(ahead).sym {
                sym::EMPTY => return false,
                sym::L_PAREN => depth += 1,
                sym::R_PAREN if depth > 0 => depth -= 1,
                sym::ATTRIBUTE => {}
                _ if depth == 0 => return self.starts_type(ahead),
                _ => {}
            }
            ahead += 1;
        }
    }

    fn control_statement(&mut self) -> Parsed<StatementKind> {
        Ok(match self.bump() {
            sym::IF => StatementKind::If(self.condition()?),
            sym::WHILE => StatementKind::While(self.condition()?),
            sym::SWITCH => StatementKind::Switch(self.condition()?),
            _ => StatementKind::Do(None),
        })
    }

    fn jump(&mut self) -> Parsed<StatementKind> {
        let kind = match self.bump() {
            sym::BREAK => StatementKind::Break,
            sym::CONTINUE => StatementKind::Continue,
            sym::RETURN => StatementKind::Return(self.expression_before(sym::SEMICOLON)?),
            sym::GOTO if self.eat(sym::STAR) => self.expression().map(|_| StatementKind::Unread)?,
            sym::GOTO => {
                let label = self.identifier()?;
                self.jumps.gotos.push(label);
                StatementKind::Goto(label)
            }
            // GNU's `__label__ a, b`.
            _ => {
                while self.identifier().map(|_| self.eat(sym::COMMA))? {}
                StatementKind::Unread
            }
        };
        self.expect(sym::SEMICOLON).map(|()| kind)
    }

    fn label(&mut self) -> Parsed<StatementKind> {
        let first = self.take_name();
        let kind = match first.sym {
            sym::CASE => self
                .range()
                .map(|(first, last)| StatementKind::Case(first, last))?,
            sym::DEFAULT => StatementKind::Default,
            name => {
                self.jumps.labels.insert(name.0);
                StatementKind::Label(first)
            }
        };
        self.expect(sym::COLON).map(|()| kind)
    }

    fn condition(&mut self) -> Parsed<Expression> {
        self.open(sym::L_PAREN)?;
        let condition = self.expression()?;
        self.close(sym::R_PAREN)?;
        Ok(condition)
    }

    /// An expression, unless `end` comes next.
    fn expression_before(&mut self, end: Sym) -> Parsed<Option<Expression>> {
        if self.token.is(end) {
            Ok(None)
        } else {
            self.expression().map(Some)
        }
    }

    fn for_header(&mut self) -> Parsed<StatementKind> {
        self.bump();
        self.open(sym::L_PAREN)?;
        let start = self.declaration_or_expression()?;
        let condition = self.expression_before(sym::SEMICOLON)?;
        self.expect(sym::SEMICOLON)?;
        let step = self.expression_before(sym::R_PAREN)?;
        self.close(sym::R_PAREN)?;
        Ok(StatementKind::For(Box::new(ForHeader {
            start,
            condition,
            step,
        })))
    }

    fn declaration_or_expression(&mut self) -> Parsed<StatementKind> {
        if self.starts_type(0) || (self.is_unknown_name(0) && self.declares_something()) {
            return self.declaration().map(StatementKind::Declaration);
        }
        let expression = self.expression_before(sym::SEMICOLON)?;
        self.expect(sym::SEMICOLON)?;
        Ok(expression.map_or(StatementKind::Empty, StatementKind::Expression))
    }

    /// Whether the tokens after an unknown name make sense only if that name is a type.
    fn declares_something(&mut self) -> bool {
        let mut ahead = 1;
        while self.peek(ahead).is(sym::STAR) && ahead < 16 {
            ahead += 1;
        }
        let (next, after) = (self.peek(ahead), self.peek(ahead + 1));
        let ends_declarator = matches!(
            after.sym,
            sym::ASSIGN | sym::SEMICOLON | sym::COMMA | sym::L_BRACKET
        );
        next.sym.is_specifier() || (next.is_identifier() && (ahead == 1 || ends_declarator))
    }

    /// Reports each label that a function jumps to and does not have.
    pub(super) fn check_labels(&mut self, mut jumps: Jumps) {
        for label in jumps.gotos {
            if jumps.labels.insert(label.sym.0) && !self.cx.may_be_declared_elsewhere(label.sym) {
                let message = format!(
                    "this function has no label {}",
                    self.cx.unit.quote(label.sym)
                );
                self.error(
                    label.at,
                    Problem::error(self.cx.token(label.at).pos, message),
                );
            }
        }
    }

    /// Consumes an `asm` statement, and says whether there was one.
    pub(super) fn assembly(&mut self) -> Parsed<bool> {
        let is_plain = self.token.is(sym::PLAIN_ASM) && self.is_unknown_name(0);
        if !is_plain && !self.token.is(sym::ASM) {
            return Ok(false);
        }
        self.bump();
        while self.token.kind == Kind::Keyword {
            self.bump();
        }
        self.skip_brackets()?;
        self.expect(sym::SEMICOLON).map(|()| true)
    }

    /// Reports that what starts at `index` cannot be inside the current function.
    pub(super) fn unclosed(&mut self, index: u32) -> Failed {
        let token = self.cx.token(index);
        let message = match token.kind {
            Kind::End => "expected `}` before the end of the program",
            _ => "expected `}` before this function, to close the one above",
        };
        self.syntax_error(index, token.pos, message.to_owned())
    }
}
