//! Expressions (C99 6.5), with the GNU and clang forms that drivers accept.
//!
//! This is the shunting-yard algorithm: an operand is written out at once, and an operator waits on
//! a stack until one that binds less tightly arrives.

use clbake_frontend::{
    symbol::{Sym, sym},
    token::Kind,
    value::{ASSIGNMENT, COMMA, CONDITIONAL, precedence},
};

use super::{Parsed, Parser, Place, scope::Meaning, undeclared::Role};
use crate::{
    syntax::{
        CompoundLiteral, CompoundLiteralId, Expression, InitializerItem, Node, NodeKind, OffsetOf,
        OffsetOfId, TypeNameId,
    },
    tokens::Span,
};

/// Tighter than any binary operator.
const PREFIX: u8 = u8::MAX;
/// The level of a `?` before its `:`, which no other operator can end.
const UNTIL_COLON: u8 = 0;

/// An operator that waits for its last operand.
#[derive(Clone, Copy)]
pub(super) struct Waiting {
    node: Node,
    level: u8,
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.whole_expression(COMMA)
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expression> {
        self.whole_expression(ASSIGNMENT)
    }

    pub(super) fn constant(&mut self) -> Parsed<Expression> {
        self.whole_expression(CONDITIONAL)
    }

    /// A constant, or GNU's `first ... last`.
    pub(super) fn range(&mut self) -> Parsed<(Expression, Option<Expression>)> {
        let first = self.constant()?;
        let last = if self.eat(sym::ELLIPSIS) {
            Some(self.constant()?)
        } else {
            None
        };
        Ok((first, last))
    }

    /// Reads an expression, and moves its nodes into the tree. Those of the expressions in its
    /// type names and initialisers have gone there before, so its own stay together.
    fn whole_expression(&mut self, lowest: u8) -> Parsed<Expression> {
        let (start, outer) = (self.at, self.nodes.len());
        self.operators(lowest)?;
        let first_node = self.syntax.nodes.len() as u32;
        let node_count = (self.nodes.len() - outer) as u32;
        self.syntax.nodes.extend_from_slice(&self.nodes[outer..]);
        self.nodes.truncate(outer);
        Ok(Expression {
            span: self.since(start),
            first_node,
            node_count,
        })
    }

    /// Writes out a node whose own tokens are those consumed from `start` on.
    fn emit(&mut self, start: u32, kind: NodeKind) {
        self.nodes.push(Node {
            span: Span {
                start,
                end: self.at,
            },
            kind,
        });
    }

    fn wait(&mut self, start: u32, kind: NodeKind, level: u8) {
        let node = Node {
            span: Span {
                start,
                end: self.at,
            },
            kind,
        };
        self.waiting.push(Waiting { node, level });
    }

    /// An expression whose operators outside brackets bind at least as tightly as `lowest`.
    fn operators(&mut self, lowest: u8) -> Parsed {
        let outer = self.waiting.len();
        loop {
            self.operand()?;
            let (start, operator) = (self.at, self.token.sym);
            let level = precedence(operator);
            // Assignments and conditionals group from the right.
            let binds = level + matches!(level, 0 | ASSIGNMENT | CONDITIONAL) as u8;
            while self.waiting.len() > outer
                && let &[.., top] = self.waiting.as_slice()
                && top.level >= binds
            {
                self.waiting.pop();
                self.nodes.push(top.node);
            }
            if self.waiting.len() == outer && level < lowest {
                return Ok(());
            }
            if level == 0 {
                self.expect(sym::COLON)?;
                if let [.., question] = self.waiting.as_mut_slice() {
                    question.level = CONDITIONAL;
                }
                continue;
            }
            self.bump();
            match operator {
                sym::QUESTION if self.eat(sym::COLON) => self.wait(start, NodeKind::OrElse, level),
                sym::QUESTION => self.wait(start, NodeKind::Conditional, UNTIL_COLON),
                sym::COMMA if self.starts_statement() && self.starts_line() => {
                    return Err(self.comma_for_semicolon());
                }
                _ => self.wait(start, NodeKind::Binary(operator), level),
            }
        }
    }

    /// Whether the next token starts a statement or ends a block, and so cannot start an operand.
    fn starts_statement(&self) -> bool {
        let next = self.token.sym;
        next == sym::R_BRACE || next.is_specifier() || (sym::IF..=sym::GOTO).contains(&next)
    }

    /// Prefix operators and casts, which are left waiting, and what they apply to.
    fn operand(&mut self) -> Parsed {
        loop {
            let (start, first) = (self.at, self.token.sym);
            match first {
                sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP => {
                    self.bump();
                    if self.token.is(sym::L_PAREN) && self.opens_type_name() {
                        return self.measured_type(start, first);
                    }
                    self.wait(start, NodeKind::Prefix(first), PREFIX);
                }
                sym::PLUS
                | sym::MINUS
                | sym::NOT
                | sym::TILDE
                | sym::STAR
                | sym::AMPERSAND
                | sym::INCREMENT
                | sym::DECREMENT
                | sym::EXTENSION
                | sym::REAL
                | sym::IMAG => {
                    self.bump();
                    self.wait(start, NodeKind::Prefix(first), PREFIX);
                }
                sym::L_PAREN if self.opens_type_name() => {
                    if self.literal_or_cast()? {
                        return self.postfix();
                    }
                }
                _ => {
                    self.primary()?;
                    return self.postfix();
                }
            }
        }
    }

    /// Whether the `(` that comes next holds a type.
    fn opens_type_name(&mut self) -> bool {
        if self.starts_type(1) {
            // A storage class is no part of a type.
            return !(sym::TYPEDEF..=sym::KERNEL).contains(&self.peek(1).sym);
        }
        if !self.is_unknown_name(1) {
            return false;
        }
        let mut ahead = 2;
        while self.peek(ahead).is(sym::STAR) && ahead < 16 {
            ahead += 1;
        }
        let after = self.peek(ahead + 1);
        let before_operand = matches!(
            after.kind,
            Kind::Identifier | Kind::Number | Kind::Character
        ) || matches!(after.sym, sym::L_BRACE | sym::L_PAREN);
        self.peek(ahead).sym.is_specifier()
            || (self.peek(ahead).is(sym::R_PAREN) && (ahead > 2 || before_operand))
    }

    fn parenthesised_type(&mut self) -> Parsed<TypeNameId> {
        self.open(sym::L_PAREN)?;
        let ty = self.type_name()?;
        self.close(sym::R_PAREN)?;
        Ok(ty)
    }

    /// The `(type)` after `sizeof` or its kin, which stands at `start`.
    fn measured_type(&mut self, start: u32, operator: Sym) -> Parsed {
        let ty = self.parenthesised_type()?;
        if !self.token.is(sym::L_BRACE) {
            self.emit(start, NodeKind::Measure(operator, ty));
            return Ok(());
        }
        self.wait(start, NodeKind::Prefix(operator), PREFIX);
        self.compound_literal(start + 1, ty)?;
        self.postfix()
    }

    /// Parses from `(type)` on, and says whether that starts a literal as opposed to a cast.
    fn literal_or_cast(&mut self) -> Parsed<bool> {
        let start = self.at;
        let ty = self.parenthesised_type()?;
        if self.token.is(sym::L_BRACE) {
            self.compound_literal(start, ty)?;
        } else if self.token.is(sym::L_PAREN)
            && self.is_vector(ty)
            && !self.opens_type_name()
            && !self.peek(1).is(sym::L_BRACE)
        {
            if self.peek(1).is(sym::R_PAREN) {
                self.bump();
                return Err(self.expected("an expression"));
            }
            let count = self.arguments()?;
            self.emit(start, NodeKind::VectorLiteral(ty, count));
        } else {
            self.wait(start, NodeKind::Cast(ty), PREFIX);
            return Ok(false);
        }
        Ok(true)
    }

    fn is_vector(&mut self, ty: TypeNameId) -> bool {
        let names = std::mem::take(&mut self.syntax.type_names);
        let declarator = &names[ty].declarator;
        let found = declarator.derivations.is_empty()
            && self.names_vector(&names[ty].specifiers, &declarator.attributes);
        self.syntax.type_names = names;
        found
    }

    fn compound_literal(&mut self, start: u32, ty: TypeNameId) -> Parsed {
        let literal = CompoundLiteral {
            ty,
            initializer: self.initializer()?,
        };
        let id = CompoundLiteralId::push(&mut self.syntax.compound_literals, literal);
        self.emit(start, NodeKind::CompoundLiteral(id));
        Ok(())
    }

    fn primary(&mut self) -> Parsed {
        let start = self.at;
        let kind = match (self.token.kind, self.token.sym) {
            (Kind::Identifier, _) => self.name()?,
            (Kind::Number | Kind::Character, _) | (_, sym::TRUE | sym::FALSE) => {
                self.bump();
                NodeKind::Literal
            }
            (_, sym::L_PAREN) if self.peek(1).is(sym::L_BRACE) => self.statement_expression()?,
            (_, sym::L_PAREN) => {
                self.open(sym::L_PAREN)?;
                self.operators(COMMA)?;
                self.close(sym::R_PAREN)?;
                NodeKind::Parentheses
            }
            _ => self.rare_primary()?,
        };
        self.emit(start, kind);
        Ok(())
    }

    fn statement_expression(&mut self) -> Parsed<NodeKind> {
        self.open(sym::L_PAREN)?;
        let (place, scope) = (
            std::mem::replace(&mut self.place, Place::Body),
            self.scopes.enter(),
        );
        let body = self.body()?;
        self.scopes.leave(scope);
        self.place = place;
        self.close(sym::R_PAREN)?;
        Ok(NodeKind::Statements(body))
    }

    fn rare_primary(&mut self) -> Parsed<NodeKind> {
        let first = self.token.sym;
        match first {
            _ if self.token.kind == Kind::String => {
                while self.token.kind == Kind::String {
                    self.bump();
                }
                return Ok(NodeKind::Strings);
            }
            sym::OFFSETOF => return self.offset_of(),
            // GNU's address of a label.
            sym::AND if self.is_unknown_name(1) => self.seek(self.at + 2),
            // A block literal.
            sym::CARET
                if matches!(self.peek(1).sym, sym::L_PAREN | sym::L_BRACE)
                    || self.starts_type(1) =>
            {
                let start = self.at;
                while !matches!(self.token.sym, sym::L_BRACE | sym::SEMICOLON | sym::EMPTY) {
                    self.bump();
                }
                if !self.token.is(sym::L_BRACE) {
                    self.seek(start);
                    return Err(self.expected("an expression"));
                }
                self.skip_brackets()?;
            }
            _ => return Err(self.expected("an expression")),
        }
        Ok(NodeKind::Unread)
    }

    fn name(&mut self) -> Parsed<NodeKind> {
        let meaning = self.meaning(self.token.sym);
        if matches!(meaning, Meaning::Typedef { .. } | Meaning::BuiltInType(_)) {
            return Err(self.expected("an expression"));
        }
        let name = self.take_name();
        let is_call = self.token.is(sym::L_PAREN);
        match meaning {
            Meaning::Value(binding) => return Ok(NodeKind::Name(binding)),
            Meaning::BuiltInValue => return Ok(NodeKind::BuiltIn),
            Meaning::Undeclared => {
                self.undeclared(name, if is_call { Role::Function } else { Role::Value })
            }
            _ => self.trust.saw_unknown_name = true,
        }
        if !is_call {
            return Ok(NodeKind::UnknownName);
        }
        // It may be a macro or an operator such as `_Generic`, whose operands need not be values.
        self.skip_brackets()?;
        Ok(NodeKind::Unread)
    }

    fn offset_of(&mut self) -> Parsed<NodeKind> {
        self.bump();
        self.open(sym::L_PAREN)?;
        let ty = self.type_name()?;
        self.expect(sym::COMMA)?;
        let mut path = vec![InitializerItem::Member(self.identifier()?)];
        self.designators(&mut path)?;
        self.close(sym::R_PAREN)?;
        Ok(NodeKind::OffsetOf(OffsetOfId::push(
            &mut self.syntax.offsets,
            OffsetOf { ty, path },
        )))
    }

    fn postfix(&mut self) -> Parsed {
        loop {
            let (start, operator) = (self.at, self.token.sym);
            let kind = match operator {
                sym::L_BRACKET => {
                    self.open(sym::L_BRACKET)?;
                    self.operators(COMMA)?;
                    self.close(sym::R_BRACKET)?;
                    NodeKind::Index
                }
                sym::L_PAREN => NodeKind::Call(self.arguments()?),
                sym::DOT | sym::ARROW => {
                    self.bump();
                    self.identifier()?;
                    NodeKind::Member(operator)
                }
                sym::INCREMENT | sym::DECREMENT => NodeKind::Postfix(self.bump()),
                _ => return Ok(()),
            };
            self.emit(start, kind);
        }
    }

    /// A list in parentheses, and how long it is.
    fn arguments(&mut self) -> Parsed<u32> {
        self.open(sym::L_PAREN)?;
        let (mut count, mut more) = (0, !self.token.is(sym::R_PAREN));
        while more {
            self.operators(ASSIGNMENT)?;
            count += 1;
            more = self.eat(sym::COMMA);
        }
        self.close(sym::R_PAREN)?;
        Ok(count)
    }
}
