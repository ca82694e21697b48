//! The conditions of `#if` and its kin, in 64-bit arithmetic, with what each result depends on.

use super::{DirectiveLine, Preprocessor, Visit, device};
use crate::{
    Scalar,
    limit::{self, Limit},
    literal,
    source::Verb,
    symbol::{Sym, sym},
    token::{Dep, Kind, Pos, Token},
    unit::{Problem, Unit},
    value::{self, Value},
};

impl Preprocessor<'_> {
    pub(super) fn test(&mut self, line: &DirectiveLine) -> (bool, Dep) {
        let verb = line.directive.verb;
        if verb == Verb::Else {
            return (true, Dep::NONE);
        }
        let tokens = self.operands(line);
        let (truth, dep) = if matches!(verb, Verb::If | Verb::Elif) {
            self.evaluate(line, &tokens)
        } else if let Some(name) = self.macro_name(line, tokens.first()) {
            self.warn_of_defined_bool(name, line);
            let wanted = matches!(verb, Verb::Ifdef | Verb::Elifdef);
            (
                self.macros.definition(name.sym).is_some() == wanted,
                self.existence_dep(name.sym),
            )
        } else {
            (false, Dep::NONE)
        };
        // Whether or not some build has seen a guarded file before, all have seen it after this.
        let is_guard = line.file.outline.opens_guard(line.directive)
            || (dep.is_some() && self.is_loose_guard(line));
        (truth, if is_guard { Dep::NONE } else { dep })
    }

    /// Whether this is an `#ifndef __NAME__` with a bare `#define` of that name next: an include
    /// guard that encloses less than its file, and no device macro.
    fn is_loose_guard(&self, line: &DirectiveLine) -> bool {
        let code = line.file.text.code();
        let name = line.directive.name(code);
        let next = self
            .frames
            .last()
            .and_then(|frame| line.file.outline.directives.get(frame.next_directive));
        line.directive.verb == Verb::Ifndef
            && name.ends_with("__")
            && next
                .is_some_and(|next| next.verb == Verb::Define && next.rest(code).trim_end() == name)
    }

    fn evaluate(&mut self, line: &DirectiveLine, operands: &[Token]) -> (bool, Dep) {
        let outer_seam = std::mem::take(&mut self.expansion.seam);
        self.expansion.in_condition = true;
        self.begin_list(operands, line.pos());
        let (mut tokens, mut computed) = (Vec::new(), false);
        let resolved = loop {
            let token = self.next_expanded();
            if token.is_end() || !self.has_room(tokens.len(), token.pos) {
                break Ok(());
            }
            match self.resolve(token, line, &mut computed) {
                Ok(token) => tokens.push(token),
                Err(problem) => break Err(problem),
            }
        };
        self.end_list();
        self.expansion.in_condition = false;
        let seam = std::mem::replace(&mut self.expansion.seam, outer_seam);
        let any_dep = tokens.iter().fold(seam, |dep, token| dep.or(token.dep));
        let mut parser = Parser {
            unit: &mut self.unit,
            tokens: &tokens,
            at: 0,
            depth: 0,
            pos: line.pos(),
        };
        let (truth, dep) = match resolved.and_then(|()| parser.whole()) {
            Ok(term) => (term.value.is_some_and(Value::is_true), term.dep.or(seam)),
            // With the real values, the condition may be fine.
            Err(_) if any_dep.is_some() => (false, any_dep),
            Err(problem) => {
                self.unit.report(problem);
                (false, Dep::NONE)
            }
        };
        if let Some(frame) = self.frames.last().filter(|_| computed && !dep.is_some()) {
            self.visits
                .add(frame.inclusion, line.directive, Visit::Condition(truth));
        }
        (truth, dep)
    }

    /// Turns an identifier that is left after expansion, and its operand, into 0 or 1.
    fn resolve(
        &mut self,
        token: Token,
        line: &DirectiveLine,
        computed: &mut bool,
    ) -> Result<Token, Problem> {
        if !token.is_identifier() {
            return Ok(token);
        }
        let (truth, dep) = match token.sym {
            sym::TRUE => (true, Dep::NONE),
            sym::DEFINED => {
                let parenthesised = self.take_parenthesis();
                let name = self.next_raw();
                if !name.is_identifier() || (parenthesised && !self.next_raw().is(sym::R_PAREN)) {
                    return Err(Problem::error(
                        token.pos,
                        "expected `defined NAME` or `defined(NAME)`",
                    ));
                }
                self.warn_of_defined_bool(name, line);
                (
                    self.macros.definition(name.sym).is_some(),
                    self.existence_dep(name.sym).or(name.dep),
                )
            }
            sym::HAS_INCLUDE | sym::HAS_INCLUDE_NEXT => {
                let operand = self.parenthesised(token)?;
                *computed |= token.has(Token::EXPANDED)
                    || operand.first().is_some_and(|first| first.is_identifier());
                self.has_include(token, &operand, line)?
            }
            name if device::is_query(self.unit.symbols.text(name)) => {
                let operand = self.parenthesised(token)?;
                let operand = operand
                    .first()
                    .map_or("", |first| self.unit.symbols.text(first.sym));
                (
                    device::answer(self.unit.symbols.text(name), operand),
                    self.unit.cause(name),
                )
            }
            name => (false, self.existence_dep(name)),
        };
        let sym = if truth { sym::ONE } else { sym::ZERO };
        Ok(Token {
            kind: Kind::Number,
            sym,
            dep: dep.or(token.dep),
            ..token
        })
    }

    /// The unexpanded tokens in the parentheses after `operator`.
    fn parenthesised(&mut self, operator: Token) -> Result<Vec<Token>, Problem> {
        let mut tokens = Vec::new();
        let mut depth = usize::from(self.take_parenthesis());
        while depth > 0 {
            let token = self.next_raw();
            match token.sym {
                sym::EMPTY => break,
                sym::R_PAREN if depth == 1 => return Ok(tokens),
                sym::R_PAREN => depth -= 1,
                sym::L_PAREN => depth += 1,
                _ => {}
            }
            tokens.push(token);
        }
        let message = format!(
            "{} needs an operand in parentheses",
            self.unit.quote(operator.sym)
        );
        Err(Problem::error(operator.pos, message))
    }
}

#[derive(Clone, Copy)]
struct Term {
    /// `None` after a division by zero, which is no error in an operand that does not count.
    value: Option<Value>,
    unsigned: bool,
    dep: Dep,
}

impl Term {
    fn new(value: Option<Value>, unsigned: bool, dep: Dep) -> Self {
        let scalar = if unsigned {
            Scalar::Ulong
        } else {
            Scalar::Long
        };
        Self {
            value: value.and_then(|value| value.convert(scalar)),
            unsigned,
            dep,
        }
    }

    /// `self ? yes : no`.
    fn choose(self, yes: Self, no: Self) -> Self {
        let chosen = if self.value.is_some_and(Value::is_true) {
            yes
        } else {
            no
        };
        Self::new(
            self.value.and(chosen.value),
            yes.unsigned || no.unsigned,
            self.dep.or(chosen.dep),
        )
    }

    fn binary(self, operator: Sym, right: Self) -> Self {
        let both = self.dep.or(right.dep);
        if matches!(operator, sym::AND | sym::OR) {
            let settling = operator == sym::OR;
            let settles = |term: Self| term.value.is_some_and(|value| value.is_true() == settling);
            let certain = [self, right]
                .iter()
                .any(|&term| settles(term) && !term.dep.is_some());
            let value = if settles(self) {
                self.value
            } else {
                self.value.and(right.value)
            };
            let value = value.map(|value| Value::truth(value.is_true()));
            return Self::new(value, false, if certain { Dep::NONE } else { both });
        }
        let unsigned = match value::precedence(operator) {
            value::COMMA => return Self::new(self.value.and(right.value), right.unsigned, both),
            _ if matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT) => self.unsigned,
            _ if value::is_comparison(operator) => false,
            _ => self.unsigned || right.unsigned,
        };
        let value = self
            .value
            .zip(right.value)
            .and_then(|(left, right)| left.binary(operator, right));
        Self::new(value, unsigned, both)
    }
}

/// A left operand and an operator that wait for the right one; for `?:`, also the middle.
type Waiting = (Term, Sym, Option<Term>);

/// Applies the waiting operators that bind at least as tightly as `level`.
fn reduce(waiting: &mut Vec<Waiting>, mut right: Term, level: u8) -> Term {
    while let Some((left, operator, middle)) =
        waiting.pop_if(|top| value::precedence(top.1) >= level)
    {
        right = match middle {
            None => left.binary(operator, right),
            Some(middle) => left.choose(middle, right),
        };
    }
    right
}

struct Parser<'p, 'a> {
    unit: &'p mut Unit<'a>,
    tokens: &'p [Token],
    at: usize,
    depth: usize,
    pos: Pos,
}

impl Parser<'_, '_> {
    fn whole(&mut self) -> Result<Term, Problem> {
        let term = self.expression()?;
        if self.at < self.tokens.len() {
            return Err(self.expected("an operator"));
        }
        match term.value {
            Some(_) => Ok(term),
            None => Err(Problem::error(self.pos, "this condition divides by zero")),
        }
    }

    fn peek(&self) -> Token {
        self.tokens
            .get(self.at)
            .copied()
            .unwrap_or(Token::end(self.pos))
    }

    fn expected(&self, what: &str) -> Problem {
        let token = self.peek();
        let found = if token.is_end() {
            "the end of the line".to_owned()
        } else {
            self.unit.quote(token.sym)
        };
        Problem::error(
            token.pos,
            format!("expected {what} in the condition, found {found}"),
        )
    }

    /// An expression that ends with `close`.
    fn enclosed(&mut self, close: Sym) -> Result<Term, Problem> {
        self.depth += 1;
        if self.depth > limit::BRACKET_DEPTH {
            self.unit.exceed(Limit::Brackets, Some(self.peek().pos));
            return Err(self.expected("less nesting"));
        }
        let term = self.expression()?;
        if !self.peek().is(close) {
            return Err(self.expected(&self.unit.quote(close)));
        }
        self.depth -= 1;
        self.at += 1;
        Ok(term)
    }

    fn expression(&mut self) -> Result<Term, Problem> {
        let mut waiting = Vec::new();
        loop {
            let mut right = self.unary()?;
            let operator = self.peek().sym;
            let level = if operator.is_assignment() {
                0
            } else {
                value::precedence(operator)
            };
            let from_right = u8::from(level == value::CONDITIONAL);
            right = reduce(&mut waiting, right, level + from_right);
            if level == 0 {
                return Ok(right);
            }
            self.at += 1;
            let middle = if operator == sym::QUESTION {
                Some(self.enclosed(sym::COLON)?)
            } else {
                None
            };
            waiting.push((right, operator, middle));
        }
    }

    fn unary(&mut self) -> Result<Term, Problem> {
        let first = self.at;
        while matches!(
            self.peek().sym,
            sym::PLUS | sym::MINUS | sym::TILDE | sym::NOT
        ) {
            self.at += 1;
        }
        let operators = &self.tokens[first..self.at];
        let mut term = self.primary()?;
        for operator in operators.iter().rev() {
            let value = term.value.and_then(|value| value.unary(operator.sym));
            term = Term::new(
                value,
                term.unsigned && !operator.is(sym::NOT),
                term.dep.or(operator.dep),
            );
        }
        Ok(term)
    }

    fn primary(&mut self) -> Result<Term, Problem> {
        if self.peek().is(sym::L_PAREN) {
            self.at += 1;
            self.enclosed(sym::R_PAREN)
        } else {
            self.integer()
        }
    }

    fn integer(&mut self) -> Result<Term, Problem> {
        let token = self.peek();
        let text = self.unit.symbols.text(token.sym);
        let value = match token.kind {
            Kind::Number => literal::number(text, Scalar::Long, Scalar::Double),
            Kind::Character => literal::character(text.trim_start_matches('L')),

            _ => None,
        };
        let Some(Value::Integer(_, scalar)) = value else {
            return Err(self.expected("an integer"));
        };
        self.at += 1;
        Ok(Term::new(value, scalar == Scalar::Ulong, token.dep))
    }
}
