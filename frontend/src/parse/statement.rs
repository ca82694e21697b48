//! Statements (C99 6.8). They nest on a stack of their own, so no chain of them is too long.

use super::{Failed, Parsed, Parser, scope::Outer};
use crate::{
    symbol::sym,
    token::{Kind, Token},
    unit::Problem,
};

/// A statement that waits for the one inside it.
#[derive(Clone, Copy)]
enum Open {
    Block(Outer),
    If,
    Do,
    For(Outer),
    /// `else`, `while` or `switch`, which end with that statement.
    Plain,
}

impl Parser<'_, '_> {
    /// Parses from `{` to its `}`.
    pub(super) fn block(&mut self) -> Parsed {
        self.open(sym::L_BRACE)?;
        let mut open = vec![Open::Block(self.scopes.enter())];
        loop {
            if let [.., Open::Block(outer)] = *open
                && self.token.is(sym::R_BRACE)
            {
                self.scopes.leave(outer);
                open.pop();
                if open.is_empty() {
                    return self.close(sym::R_BRACE);
                }
                self.bump();
            } else if let Some(inner) = self.statement_start()? {
                open.push(inner);
                continue;
            }
            self.finish_statements(&mut open)?;
        }
    }

    /// Ends the statements that waited for the one just parsed.
    fn finish_statements(&mut self, open: &mut Vec<Open>) -> Parsed {
        while let [.., top] = &mut **open {
            match *top {
                Open::Block(_) => break,
                Open::If if self.eat(sym::ELSE) => {
                    *top = Open::Plain;
                    break;
                }
                Open::If | Open::Plain => {}
                Open::For(outer) => self.scopes.leave(outer),
                Open::Do => {
                    self.expect(sym::WHILE)?;
                    self.condition()?;
                    self.expect(sym::SEMICOLON)?;
                }
            }
            open.pop();
        }
        Ok(())
    }

    /// Parses a whole statement, or the start of one that holds another.
    fn statement_start(&mut self) -> Parsed<Option<Open>> {
        self.unsure = false;
        if self.labels()? && self.token.is(sym::R_BRACE) {
            return Ok(None);
        }
        let keyword = self.token.sym;
        match keyword {
            sym::L_BRACE => {
                self.bump();
                return Ok(Some(Open::Block(self.scopes.enter())));
            }
            sym::IF | sym::WHILE | sym::SWITCH => {
                self.bump();
                self.condition()?;
                return Ok(Some(if keyword == sym::IF {
                    Open::If
                } else {
                    Open::Plain
                }));
            }
            sym::DO => {
                self.bump();
                return Ok(Some(Open::Do));
            }
            sym::FOR => return self.for_header().map(Some),
            sym::KERNEL if !self.starts_kernel(self.at) => return Err(self.expected("a statement")),
            sym::KERNEL | sym::EMPTY => return Err(self.unclosed(self.at)),
            sym::BREAK | sym::CONTINUE => _ = self.bump(),
            sym::GOTO | sym::RETURN => {
                self.bump();
                if keyword == sym::GOTO && !self.token.is(sym::STAR) {
                    let label = self.identifier()?;
                    self.gotos.push(label);
                } else if !self.token.is(sym::SEMICOLON) {
                    self.expression()?;
                }
            }
            sym::LABEL => {
                self.bump();
                while self.identifier().map(|_| self.eat(sym::COMMA))? {}
            }
            _ if self.static_assertion()? || self.assembly()? => return Ok(None),
            _ => return self.declaration_or_expression().map(|()| None),
        }
        self.expect(sym::SEMICOLON).map(|()| None)
    }

    /// Consumes labels and attributes, and says whether there were any.
    fn labels(&mut self) -> Parsed<bool> {
        let start = self.at;
        loop {
            match self.token.sym {
                sym::ATTRIBUTE => self.ignore_attributes()?,
                sym::L_BRACKET if self.peek(1).is(sym::L_BRACKET) => self.ignore_attributes()?,
                sym::EXTENSION => _ = self.bump(),
                sym::CASE => {
                    self.bump();
                    self.range()?;
                    self.expect(sym::COLON)?;
                }
                name if name.0 == sym::DEFAULT.0
                    || (self.token.is_identifier() && self.peek(1).is(sym::COLON)) =>
                {
                    self.bump();
                    self.expect(sym::COLON)?;
                }
                _ => return Ok(self.at > start),
            }
        }
    }

    fn condition(&mut self) -> Parsed {
        self.open(sym::L_PAREN)?;
        self.expression()?;
        self.close(sym::R_PAREN)
    }

    fn for_header(&mut self) -> Parsed<Open> {
        self.bump();
        let outer = self.scopes.enter();
        self.open(sym::L_PAREN)?;
        self.declaration_or_expression()?;
        if !self.token.is(sym::SEMICOLON) {
            self.expression()?;
        }
        self.expect(sym::SEMICOLON)?;
        if !self.token.is(sym::R_PAREN) {
            self.expression()?;
        }
        self.close(sym::R_PAREN)?;
        Ok(Open::For(outer))
    }

    fn declaration_or_expression(&mut self) -> Parsed {
        if self.starts_type(0) || (self.is_unknown_name(0) && self.declares_something()) {
            return self.declaration();
        }
        if !self.token.is(sym::SEMICOLON) {
            self.expression()?;
        }
        self.expect(sym::SEMICOLON)
    }

    /// Whether the tokens after an unknown name make sense only if that name is a type.
    fn declares_something(&mut self) -> bool {
        let mut ahead = 1;
        while self.peek(ahead).is(sym::STAR) && ahead < 16 {
            ahead += 1;
        }
        let (next, after) = (self.peek(ahead), self.peek(ahead + 1));
        next.sym.is_specifier()
            || (next.is_identifier()
                && (ahead == 1
                    || matches!(
                        after.sym,
                        sym::ASSIGN | sym::SEMICOLON | sym::COMMA | sym::L_BRACKET
                    )))
    }

    /// Reports each of `gotos` without a label in the body from `open` to the last token consumed.
    pub(super) fn check_labels(&mut self, gotos: &[Token], open: usize) {
        if gotos.is_empty() {
            return;
        }
        for index in open..self.at {
            if self.tokens[index + 1].is(sym::COLON) {
                self.labels.set(self.tokens[index].sym, index as u32 + 1);
            }
        }
        for &label in gotos {
            if self.labels.get(label.sym) as usize <= open
                && !self
                    .output
                    .untaken
                    .may_declare(label.sym, &mut self.unit.symbols)
            {
                self.labels.set(label.sym, open as u32 + 1);
                let message = format!("this function has no label {}", self.unit.quote(label.sym));
                let problem = self.with_expansion(Problem::error(label.pos, message), label);
                self.unit.report(problem);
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
    pub(super) fn unclosed(&mut self, index: usize) -> Failed {
        let token = self.tokens[index];
        let message = match token.kind {
            Kind::End => "expected `}` before the end of the program",
            _ => "expected `}` before this function, to close the one above",
        };
        self.syntax_error(token, token.pos, message.to_owned())
    }
}
