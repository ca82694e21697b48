//! The parser: tokens in, [`Syntax`] out.
//!
//! It reports syntax errors and undeclared names. After a name that only a driver knows, the syntax
//! may be a vendor's own, so the declaration or function is left to the driver without an error.
//! Only brackets make it recurse.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod recover;
mod scope;
mod specifiers;
mod statement;
mod tagged;
mod undeclared;

use clbake_frontend::{
    limit::{self, Limit},
    symbol::{Sym, sym},
    token::{Kind, Token},
};

use self::{expression::Waiting, scope::Scopes};
use crate::{
    context::Context,
    syntax::{Expression, Node, Syntax, TypeOrExpression},
    tokens::{Name, Span},
};

/// Parses the program, and then the expansions of `macros`, each from the index given with it.
pub(crate) fn parse(cx: Context<'_, '_>, macros: &[(Sym, u32)]) -> Syntax {
    let mut parser = Parser {
        token: cx.token(0),
        cx,
        at: 0,
        depth: 0,
        place: Place::File,
        trust: Trust::default(),
        members: 0,
        nodes: Vec::new(),
        waiting: Vec::new(),
        jumps: statement::Jumps::default(),
        scopes: Scopes::default(),
        syntax: Syntax::default(),
    };
    parser.translation_unit();
    let first_error = parser.syntax.first_error;
    parser.trust.searches = usize::MAX;
    for &(name, start) in macros {
        parser.macro_expansion(name, start);
    }
    Syntax {
        first_error,
        ..parser.syntax
    }
}

/// A syntax error, which has been reported if it should be.
struct Failed;

type Parsed<T = ()> = Result<T, Failed>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    File,
    Parameters,
    KernelParameters,
    Body,
}

/// How far the parser believes its own complaints.
#[derive(Default)]
struct Trust {
    /// Whether the current statement has a name that we do not know, and so may have syntax that we
    /// do not know.
    saw_unknown_name: bool,
    /// Set from a syntax error until the next function, while more errors would be its echoes.
    is_lost: bool,
    /// How many searches for a similar name were made.
    searches: usize,
}

struct Parser<'c, 'a> {
    cx: Context<'c, 'a>,
    /// The index of the next token.
    at: u32,
    /// The next token.
    token: Token,
    /// How many brackets are open.
    depth: usize,
    place: Place,
    trust: Trust,
    /// How many structs, unions and enums, and members of them, there are.
    members: usize,
    /// The nodes of the expressions that are being read.
    nodes: Vec<Node>,
    waiting: Vec<Waiting>,
    jumps: statement::Jumps,
    scopes: Scopes,
    syntax: Syntax,
}

impl Parser<'_, '_> {
    /// Notes the macro `name` if what starts at `start` is one type or one expression.
    fn macro_expansion(&mut self, name: Sym, start: u32) {
        self.syntax.macro_names.push(name);
        let mark = self.cx.unit.mark();
        self.seek(start);
        self.return_to_file();
        self.place = Place::Body;
        self.scopes.enter();
        let parsed = self.type_or(Self::expression);
        if let Ok(parsed) = parsed
            && self.token.is_end()
            && !self.cx.unit.has_errors_since(mark)
        {
            self.syntax.macros.push((name, parsed));
        }
        self.cx.unit.roll_back(mark);
    }

    /// A type name if one comes next, and otherwise what `expression` parses.
    fn type_or(
        &mut self,
        expression: fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<TypeOrExpression> {
        if self.starts_type(0) {
            self.type_name().map(TypeOrExpression::Type)
        } else {
            expression(self).map(TypeOrExpression::Expression)
        }
    }

    /// Prepares for something new at file scope.
    fn return_to_file(&mut self) {
        (self.depth, self.place) = (0, Place::File);
        self.trust.saw_unknown_name = false;
        self.nodes.clear();
        self.waiting.clear();
        self.scopes.return_to_file();
    }

    fn seek(&mut self, index: u32) {
        self.at = index;
        self.token = self.cx.token(index);
    }

    /// Consumes the next token, and gives its symbol.
    fn bump(&mut self) -> Sym {
        let symbol = self.token.sym;
        if !matches!(self.token.kind, Kind::End) {
            self.at += 1;
            self.token = self.cx.tokens[self.at as usize];
        }
        symbol
    }

    /// The token `ahead` of the next one. Callers look past no [`Kind::End`] that matters to them.
    fn peek(&self, ahead: u32) -> Token {
        let index = (self.at + ahead) as usize;
        if index < self.cx.tokens.len() {
            self.cx.tokens[index]
        } else {
            Token::end(self.token.pos)
        }
    }

    /// The tokens consumed from the one at `start` on.
    fn since(&self, start: u32) -> Span {
        Span {
            start,
            end: self.at,
        }
    }

    fn eat(&mut self, symbol: Sym) -> bool {
        let found = self.token.is(symbol);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, symbol: Sym) -> Parsed {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.missing(symbol))
        }
    }

    /// Consumes the next token as a name.
    fn take_name(&mut self) -> Name {
        let at = self.at;
        Name {
            sym: self.bump(),
            at,
        }
    }

    fn identifier(&mut self) -> Parsed<Name> {
        if self.token.is_identifier() {
            Ok(self.take_name())
        } else {
            Err(self.expected("a name"))
        }
    }

    /// Consumes an opening bracket, and goes one level down.
    ///
    /// The preprocessor has counted brackets, but a stray closing one can hide some from it.
    fn open(&mut self, bracket: Sym) -> Parsed {
        self.depth += 1;
        if self.depth > limit::BRACKET_DEPTH {
            self.cx.unit.exceed(Limit::Brackets, Some(self.token.pos));
            return Err(Failed);
        }
        self.expect(bracket)
    }

    fn close(&mut self, bracket: Sym) -> Parsed {
        self.depth -= 1;
        self.expect(bracket)
    }

    /// Consumes the bracket that comes next, and everything up to its partner.
    fn skip_brackets(&mut self) -> Parsed {
        let mut open = Vec::new();
        loop {
            match self.token.sym {
                sym::L_PAREN => open.push(sym::R_PAREN),
                sym::L_BRACKET => open.push(sym::R_BRACKET),
                sym::L_BRACE => open.push(sym::R_BRACE),
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE | sym::EMPTY => match open.pop() {
                    Some(wanted) if wanted == self.token.sym => {}
                    wanted => return Err(self.missing(wanted.unwrap_or(sym::L_PAREN))),
                },
                _ if open.is_empty() => return Err(self.missing(sym::L_PAREN)),
                _ => {}
            }
            self.bump();
            if open.is_empty() {
                return Ok(());
            }
        }
    }

    fn count_member(&mut self) -> Parsed {
        self.members += 1;
        if self.members > limit::MEMBERS {
            self.cx.unit.exceed(Limit::Members, Some(self.token.pos));
            return Err(Failed);
        }
        Ok(())
    }
}
