//! Syntax errors: wording them, and finding the place to go on from.

use super::{Failed, Parser, scope::Meaning};
use crate::{
    symbol::{Sym, sym},
    token::{Kind, Pos, Token},
    unit::Problem,
};

impl Parser<'_, '_> {
    /// Reports that the current token is not `what`.
    pub(super) fn expected(&mut self, what: &str) -> Failed {
        if let Some(keyword) = self.keyword_as_name() {
            let message = format!(
                "{} is a keyword of OpenCL C, so it cannot be a name",
                self.describe(keyword)
            );
            return self.syntax_error(keyword, keyword.pos, message);
        }
        let text = self.unit.symbols.text(self.token.sym);
        let message = match text.chars().next() {
            Some('"' | '\'') if self.token.kind == Kind::Stray => {
                "this quote is not closed on its line".to_owned()
            }
            _ => format!("expected {what}, found {}", self.describe(self.token)),
        };
        self.syntax_error(self.token, self.token.pos, message)
    }

    /// The current token or the one before, if it is one of OpenCL's own keywords in the place of
    /// a name.
    fn keyword_as_name(&self) -> Option<Token> {
        [self.at, self.at.saturating_sub(1)].into_iter().find(|&index| {
let keyword = self.tokens[index].sym;
(matches!(keyword, sym::KERNEL | sym::HALF | sym::PIPE) || (sym::GLOBAL..=sym::READ_WRITE).contains(&keyword)) && self.ends_name(index + 1)
// In `half[4] x` or `half;`, the type is what it seems.
&& (keyword != sym::HALF || index == self.at)
}).map(|index| self.tokens[index])
    }

    fn ends_name(&self, index: usize) -> bool {
        matches!(
            self.tokens[index].sym,
            sym::COMMA | sym::SEMICOLON | sym::ASSIGN | sym::L_BRACKET | sym::R_PAREN
        )
    }

    /// Whether the token at `index` is `kernel`, and not someone's name for a variable.
    pub(super) fn starts_kernel(&self, index: usize) -> bool {
        self.tokens[index].is(sym::KERNEL) && !self.ends_name(index + 1)
    }

    /// Reports that the punctuator `wanted` should come next.
    pub(super) fn missing(&mut self, wanted: Sym) -> Failed {
        let wanted_text = self.unit.quote(wanted);
        if wanted != sym::SEMICOLON
            || self.keyword_as_name().is_some()
            || self.at == 0
            || self.token.kind == Kind::Stray
        {
            return self.expected(&wanted_text);
        }
        // A missing `;` belongs to the line before, however far away the next token is.
        let previous = self.tokens[self.at - 1];
        let length = if previous.has(Token::EXPANDED) {
            0
        } else {
            self.unit.sources.token_at(previous.pos).len()
        };
        let message = format!(
            "expected {wanted_text} before {}",
            self.describe(self.token)
        );
        self.syntax_error(previous, previous.pos + length as Pos, message)
    }

    pub(super) fn syntax_error(&mut self, near: Token, pos: Pos, message: String) -> Failed {
        if !self.unsure && !self.lost {
            let problem = self.with_expansion(Problem::error(pos, message), near);
            self.unit.report(problem);
        }
        Failed
    }

    /// Adds the macro that `token` came from, since the snippet shows only its use.
    pub(super) fn with_expansion(&self, problem: Problem, token: Token) -> Problem {
        if !token.has(Token::EXPANDED) {
            return problem;
        }
        let name: String = self
            .unit
            .sources
            .token_at(token.pos)
            .chars()
            .take(80)
            .collect();
        problem.note(format!("this is in the expansion of the macro `{name}`"))
    }

    pub(super) fn describe(&self, token: Token) -> String {
        match token.kind {
            Kind::End => "the end of the program".to_owned(),
            Kind::Keyword if !token.has(Token::EXPANDED) => {
                format!("`{}`", self.unit.sources.token_at(token.pos))
            }
            _ => self.unit.quote(token.sym),
        }
    }

    /// Moves past the declaration or body that starts at `start`, in which parsing failed.
    pub(super) fn recover(&mut self, start: usize) {
        let failure = self.at;
        let is_body = self.tokens[start].is(sym::L_BRACE);
        let (mut index, mut depth) = (start, 0_usize);
        // Whether the outermost braces are followed by declarators, as those of a struct are.
        let mut continues = false;
        let closed = loop {
            let token = self.tokens[index];
            index += 1;
            match token.sym {
                // No declaration holds a kernel, so one is a safe place even when braces are off.
                sym::KERNEL
                    if index <= failure.max(start + 1) || !self.starts_kernel(index - 1) => {}
                sym::KERNEL | sym::EMPTY => {
                    index -= 1;
                    break false;
                }
                sym::STRUCT | sym::UNION | sym::ENUM | sym::ASSIGN if depth == 0 => {
                    continues = true
                }
                sym::L_BRACE => {
                    let after_parameters = index > 1 && self.tokens[index - 2].is(sym::R_PAREN);
                    continues &=
                        depth > 0 || !after_parameters || self.tokens[start].is(sym::TYPEDEF);
                    depth += 1;
                }
                sym::R_BRACE if depth <= 1 && !continues && index > failure => break true,
                sym::R_BRACE => depth = depth.saturating_sub(1),
                sym::SEMICOLON if depth == 0 && index > failure => break true,
                _ => {}
            }
        };
        if !(is_body && closed) {
            for at in start..index {
                let token = self.tokens[at];
                if token.is_identifier() && matches!(self.meaning(token.sym), Meaning::Undeclared) {
                    self.scopes.fall_back(token.sym, Meaning::Unknown);
                }
            }
        }
        self.lost |= !self.unsure;
        self.seek(index);
    }
}
