//! Syntax errors: wording them, and finding the place to go on from.

use clbake_frontend::{
    symbol::{Sym, sym},
    token::{Kind, Pos, Token},
    unit::Problem,
};

use super::{Failed, Parser, scope::Meaning};

impl Parser<'_, '_> {
    /// Reports that the next token is not `what`.
    pub(super) fn expected(&mut self, what: &str) -> Failed {
        if let Some(index) = self.keyword_as_name() {
            let keyword = self.cx.token(index);
            let message = format!(
                "{} is a keyword of OpenCL C, so it cannot be a name",
                self.describe(keyword)
            );
            return self.syntax_error(index, keyword.pos, message);
        }
        let is_open_quote =
            self.token.kind == Kind::Stray && self.cx.text(self.token.sym).starts_with(['"', '\'']);
        let message = if is_open_quote {
            "this quote is not closed on its line".to_owned()
        } else {
            format!("expected {what}, found {}", self.describe(self.token))
        };
        self.syntax_error(self.at, self.token.pos, message)
    }

    /// The index of the next token or the one before, if it is one of OpenCL's own keywords in the
    /// place of a name.
    fn keyword_as_name(&self) -> Option<u32> {
        let is_misused = |&index: &u32| {
            let keyword = self.cx.token(index).sym;
            let is_opencls = match keyword {
                sym::KERNEL | sym::PIPE => true,
                // In `half[4] x` or `half;`, the type is what it seems.
                sym::HALF => index == self.at,
                _ => (sym::GLOBAL..=sym::READ_WRITE).contains(&keyword),
            };
            is_opencls && self.ends_name(index + 1)
        };
        [self.at, self.at.saturating_sub(1)]
            .into_iter()
            .find(is_misused)
    }

    fn ends_name(&self, index: u32) -> bool {
        matches!(
            self.cx.token(index).sym,
            sym::COMMA | sym::SEMICOLON | sym::ASSIGN | sym::L_BRACKET | sym::R_PAREN
        )
    }

    /// Whether the token at `index` is `kernel`, and not someone's name for a variable.
    pub(super) fn starts_kernel(&self, index: u32) -> bool {
        self.cx.token(index).is(sym::KERNEL) && !self.ends_name(index + 1)
    }

    /// Reports that the punctuator `wanted` should come next.
    pub(super) fn missing(&mut self, wanted: Sym) -> Failed {
        if wanted == sym::SEMICOLON {
            return self.missing_at_end(wanted);
        }
        self.expected(&self.cx.unit.quote(wanted))
    }

    /// The same for a punctuator that belongs to the line before, however far away the next token is.
    pub(super) fn missing_at_end(&mut self, wanted: Sym) -> Failed {
        let wanted_text = self.cx.unit.quote(wanted);
        if self.keyword_as_name().is_some() || self.at == 0 || self.token.kind == Kind::Stray {
            return self.expected(&wanted_text);
        }
        let previous = self.cx.token(self.at - 1);
        let length = if previous.has(Token::EXPANDED) {
            0
        } else {
            self.cx.unit.sources.positions.token_at(previous.pos).len()
        };
        let message = format!(
            "expected {wanted_text} before {}",
            self.describe(self.token)
        );
        self.syntax_error(self.at - 1, previous.pos + length as Pos, message)
    }

    /// Reports that the `,` before the next token should be a `;`.
    pub(super) fn comma_for_semicolon(&mut self) -> Failed {
        let (comma, message) = (self.at - 1, "expected `;`, found `,`".to_owned());
        self.syntax_error(comma, self.cx.token(comma).pos, message)
    }

    /// Whether the next token is on a later line than the one before it.
    pub(super) fn starts_line(&self) -> bool {
        let line = |token: Token| self.cx.unit.sources.positions.file_and_line(token.pos);
        self.at > 0 && line(self.cx.token(self.at - 1)) != line(self.token)
    }

    /// Reports an error at `pos`, which is at or just after the token at `index`.
    pub(super) fn syntax_error(&mut self, index: u32, pos: Pos, message: String) -> Failed {
        if !self.trust.saw_unknown_name && !self.trust.is_lost {
            self.syntax.first_error.get_or_insert(index);
            self.error(index, Problem::error(pos, message));
        }
        Failed
    }

    /// Reports `problem`, which is about the token at `index`.
    pub(super) fn error(&mut self, index: u32, mut problem: Problem) {
        if self.cx.unit.shows_errors() {
            problem = self.cx.with_expansion(problem, index);
        }
        self.cx.unit.report(problem);
    }

    fn describe(&self, token: Token) -> String {
        match token.kind {
            Kind::End => "the end of the program".to_owned(),
            Kind::Keyword if !token.has(Token::EXPANDED) => {
                format!("`{}`", self.cx.unit.sources.positions.token_at(token.pos))
            }
            _ => self.cx.unit.quote(token.sym),
        }
    }

    /// Moves past the declaration or body that starts at `start`, in which parsing failed.
    pub(super) fn recover(&mut self, start: u32) {
        let (end, is_closed) = self.end_of_failed(start);
        // Any name in it may be one that it declares, unless it is a body and so has its own scope.
        if !(is_closed && self.cx.token(start).is(sym::L_BRACE)) {
            for index in start..end {
                let token = self.cx.token(index);
                if token.is_identifier() && matches!(self.meaning(token.sym), Meaning::Undeclared) {
                    self.scopes.fall_back(token.sym, Meaning::Unknown);
                }
            }
        }
        self.trust.is_lost |= !self.trust.saw_unknown_name;
        self.seek(end);
    }

    /// The index after what starts at `start`, and whether a `;` or `}` of its own ends it.
    fn end_of_failed(&self, start: u32) -> (u32, bool) {
        let failure = self.at;
        let (mut index, mut depth) = (start, 0_usize);
        // Whether the outermost braces are followed by declarators, as those of a struct are.
        let mut continues = false;
        loop {
            let is_past_failure = index >= failure;
            match self.cx.token(index).sym {
                sym::EMPTY => return (index, false),
                // No declaration holds a kernel, so one is a safe place even when braces are off.
                sym::KERNEL if is_past_failure && index > start && self.starts_kernel(index) => {
                    return (index, false);
                }
                sym::STRUCT | sym::UNION | sym::ENUM | sym::ASSIGN if depth == 0 => {
                    continues = true
                }
                sym::L_BRACE => {
                    let after_parameters = index > 0 && self.cx.token(index - 1).is(sym::R_PAREN);
                    continues &=
                        depth > 0 || !after_parameters || self.cx.token(start).is(sym::TYPEDEF);
                    depth += 1;
                }
                sym::R_BRACE if depth <= 1 && !continues && is_past_failure => {
                    return (index + 1, true);
                }
                sym::R_BRACE => depth = depth.saturating_sub(1),
                sym::SEMICOLON if depth == 0 && is_past_failure => return (index + 1, true),
                _ => {}
            }
            index += 1;
        }
    }
}
