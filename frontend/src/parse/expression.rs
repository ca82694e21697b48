//! Expressions (C99 6.5), with the GNU and clang forms that drivers accept.

use super::{Parsed, Parser, Place, operand::Operand, scope::Meaning, undeclared::Role};
use crate::{
    Check, literal,
    symbol::{Sym, sym},
    token::Kind,
    types::{Shape, Ty},
    unit::Problem,
    value::{self, Value},
};

/// A longer run of prefix operators is parsed but not evaluated, which bounds its memory.
const MOST_PREFIXES: usize = 1024;

/// An operator that waits for its last operand.
#[derive(Clone, Copy)]
pub(super) enum Waiting {
    Prefix(Sym),
    Cast(Ty),
    Binary(Sym, u8, Operand),
    /// `?`, after the condition.
    Question(Operand),
    /// `:`, after the condition and the first choice, which lies above it as a `Binary`.
    Colon(Operand),
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Operand> {
        self.binary(value::COMMA)
    }

    pub(super) fn constant(&mut self) -> Parsed<Operand> {
        self.binary(value::CONDITIONAL)
    }

    /// A constant expression's value, if it is known and a whole number that is not negative.
    pub(super) fn count(&mut self) -> Parsed<Option<u64>> {
        Ok(self
            .constant()?
            .value
            .and_then(Value::integer)
            .and_then(|count| count.try_into().ok()))
    }

    /// A constant, or GNU's `first ... last`.
    pub(super) fn range(&mut self) -> Parsed {
        self.constant()?;
        if self.eat(sym::ELLIPSIS) {
            self.constant()?;
        }
        Ok(())
    }

    /// An expression whose operators outside brackets bind at least as tightly as `lowest`.
    pub(super) fn binary(&mut self, lowest: u8) -> Parsed<Operand> {
        let base = self.waiting.len();
        loop {
            let mut right = self.unary()?;
            let operator = self.token.sym;
            let level = value::precedence(operator);
            // Assignments and conditionals group from the right.
            let binds = level + (level == value::ASSIGNMENT || level == value::CONDITIONAL) as u8;
            while let [.., Waiting::Binary(earlier, earlier_level, left)] = (*self.waiting)[base..]
                && earlier_level >= binds
            {
                self.waiting.pop();
                right = match (earlier, self.waiting.last()) {
                    (sym::COLON, Some(&Waiting::Colon(condition))) => {
                        self.waiting.pop();
                        condition.choose(left, right)
                    }
                    _ if self.evaluating => left.binary(earlier, right),
                    _ => Operand::UNKNOWN,
                };
            }
            let is_alone = self.waiting.len() == base;
            if level == 0 && !is_alone {
                self.expect(sym::COLON)?;
                if let Some(Waiting::Question(condition)) = self.waiting.pop() {
                    self.wait_for_second_choice(condition, right);
                }
            } else if level < lowest && is_alone {
                return Ok(right);
            } else if !self.bump().is(sym::QUESTION) {
                self.waiting.push(Waiting::Binary(operator, level, right));
            } else if self.eat(sym::COLON) {
                self.wait_for_second_choice(right, right);
            } else {
                self.waiting.push(Waiting::Question(right));
            }
        }
    }

    fn wait_for_second_choice(&mut self, condition: Operand, first: Operand) {
        self.waiting.push(Waiting::Colon(condition));
        self.waiting
            .push(Waiting::Binary(sym::COLON, value::CONDITIONAL, first));
    }

    fn unary(&mut self) -> Parsed<Operand> {
        let base = self.waiting.len();
        let mut operand = loop {
            let next = self.token.sym;
            match next {
                sym::PLUS
                | sym::MINUS
                | sym::NOT
                | sym::TILDE
                | sym::STAR
                | sym::AMPERSAND
                | sym::INCREMENT
                | sym::DECREMENT
                | sym::SIZEOF
                | sym::ALIGNOF
                | sym::VEC_STEP
                | sym::EXTENSION
                | sym::REAL
                | sym::IMAG => {
                    if self.waiting.len() > base + MOST_PREFIXES {
                        // The result of `++` is never a constant, whatever is inside it.
                        self.waiting[base] = Waiting::Prefix(sym::INCREMENT);
                        self.waiting.pop();
                    }
                    let operator = self.bump().sym;
                    self.waiting.push(Waiting::Prefix(operator));
                }
                sym::L_PAREN if self.opens_type_name() => {
                    if let Some(operand) = self.after_type_name(base)? {
                        break operand;
                    }
                }
                _ => {
                    let primary = self.primary()?;
                    break self.postfix(primary)?;
                }
            }
        };
        while self.waiting.len() > base {
            operand = match self.waiting.pop() {
                _ if !self.evaluating => Operand::UNKNOWN,
                Some(Waiting::Cast(ty)) => self.cast(operand, ty),
                Some(Waiting::Prefix(operator)) => self.prefix(operator, operand),
                _ => operand,
            };
        }
        Ok(operand)
    }

    fn prefix(&mut self, operator: Sym, operand: Operand) -> Operand {
        match operator {
            sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP => self.measure(operator, operand.ty),
            sym::STAR => self.target(operand),

            sym::EXTENSION => operand,
            _ => Operand::of(operand.value.and_then(|value| value.unary(operator))),
        }
    }

    /// Whether the `(` that comes next holds a type.
    fn opens_type_name(&mut self) -> bool {
        if self.starts_type(1) {
            return true;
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

    /// Parses `(type)`. Gives the operand that it makes, or `None` if it is a cast.
    fn after_type_name(&mut self, base: usize) -> Parsed<Option<Operand>> {
        self.open(sym::L_PAREN)?;
        let ty = self.type_name()?;
        self.close(sym::R_PAREN)?;
        if self.token.is(sym::L_BRACE) {
            self.braced_initializer()?;
            let is_sized = !matches!(self.program.types.shape(ty), Shape::Array(..));
            return self
                .postfix(if is_sized {
                    Operand::typed(ty)
                } else {
                    Operand::UNKNOWN
                })
                .map(Some);
        }
        if let [
            ..,
            Waiting::Prefix(sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP),
        ] = self.waiting[base..]
        {
            return Ok(Some(Operand::typed(ty)));
        }
        self.waiting.push(Waiting::Cast(ty));
        Ok(None)
    }

    fn primary(&mut self) -> Parsed<Operand> {
        let token = self.token;
        match (token.kind, token.sym) {
            (Kind::Identifier, _) => self.name(),
            (Kind::Number | Kind::Character, _) | (_, sym::TRUE | sym::FALSE) => {
                if matches!(token.kind, Kind::Number) && self.numbers.get(token.sym) == 0 {
                    self.check_number();
                }
                self.bump();
                Ok(if self.evaluating {
                    self.literal(token)
                } else {
                    Operand::UNKNOWN
                })
            }
            (_, sym::L_PAREN) => {
                self.open(sym::L_PAREN)?;
                let operand = if self.token.is(sym::L_BRACE) {
                    self.statement_expression()
                } else {
                    self.expression()
                }?;
                self.close(sym::R_PAREN)?;
                Ok(operand)
            }
            _ => self.rare_primary(),
        }
    }

    /// Reports the current token, a preprocessing number, if no compiler takes it for a number.
    fn check_number(&mut self) {
        let token = self.token;
        if literal::is_number(self.unit.symbols.text(token.sym)) {
            self.numbers.set(token.sym, 1);
        } else if self.check == Check::Bodies && !self.unsure {
            let problem = Problem::error(
                token.pos,
                format!("{} is not a number", self.unit.quote(token.sym)),
            )
            .help("OpenCL C writes numbers like `1000`, `10u`, `10l`, `0xff` and `1.0f`");
            let problem = self.with_expansion(problem, token);
            self.unit.report(problem);
        }
    }

    /// GNU's `({ ... })`, from its `{`.
    fn statement_expression(&mut self) -> Parsed<Operand> {
        let place = std::mem::replace(&mut self.place, Place::Body);
        self.block()?;
        self.place = place;
        Ok(Operand::UNKNOWN)
    }

    fn rare_primary(&mut self) -> Parsed<Operand> {
        let (start, first) = (self.at, self.token.sym);
        match first {
            _ if self.token.kind == Kind::String => {
                while self.token.kind == Kind::String {
                    self.bump();
                }
                if self.evaluating {
                    return Ok(self.strings(start));
                }
            }
            sym::OFFSETOF => return self.offset_of(),
            // GNU's address of a label.
            sym::AND if self.peek(1).is_identifier() && self.is_unknown_name(1) => {
                self.seek(start + 2)
            }
            // A block literal, whose inside is left to the driver.
            sym::CARET
                if matches!(self.peek(1).sym, sym::L_PAREN | sym::L_BRACE)
                    || self.starts_type(1) =>
            {
                while !matches!(self.token.sym, sym::L_BRACE | sym::SEMICOLON | sym::EMPTY) {
                    self.bump();
                }
                self.skip_brackets()?;
            }
            _ => return Err(self.expected("an expression")),
        }
        Ok(Operand::UNKNOWN)
    }

    fn name(&mut self) -> Parsed<Operand> {
        let name = self.token;
        let meaning = self.meaning(name.sym);
        match meaning {
            Meaning::Value(operand) => {
                self.use_name();
                return Ok(operand);
            }
            Meaning::Type(_) => return Err(self.expected("an expression")),
            _ => {}
        }
        let is_call = self.peek(1).is(sym::L_PAREN);
        if let Meaning::Undeclared = meaning {
            self.undeclared(name, if is_call { Role::Function } else { Role::Value });
        }
        self.unsure = true;
        self.bump();
        // It may be a macro or an operator such as `_Generic`, whose operands need not be values.
        if is_call {
            self.skip_brackets()?;
        }
        Ok(Operand::UNKNOWN)
    }

    fn offset_of(&mut self) -> Parsed<Operand> {
        self.bump();
        self.open(sym::L_PAREN)?;
        let whole = self.type_name()?;
        self.expect(sym::COMMA)?;
        let mut place = self.layout(whole).map(|_| (whole, 0));
        loop {
            let name = self.identifier()?.sym;
            place = place.and_then(|(ty, base)| {
                let (ty, offset) = self.program.types.member(ty, name)?;
                Some((ty, offset.checked_add(base)?))
            });
            while self.token.is(sym::L_BRACKET) {
                self.open(sym::L_BRACKET)?;
                let index = self.count()?;
                self.close(sym::R_BRACKET)?;
                place = place.and_then(|(ty, base)| {
                    let element = self.target(Operand::typed(ty)).ty;
                    Some((
                        element,
                        self.program
                            .types
                            .layout(element)?
                            .size
                            .checked_mul(index?)?
                            .checked_add(base)?,
                    ))
                });
            }
            if !self.eat(sym::DOT) {
                self.close(sym::R_PAREN)?;
                return Ok(Operand::size(place.map(|(_, offset)| offset)));
            }
        }
    }

    fn postfix(&mut self, mut operand: Operand) -> Parsed<Operand> {
        loop {
            operand = match self.token.sym {
                sym::L_BRACKET => {
                    self.open(sym::L_BRACKET)?;
                    self.expression()?;
                    self.close(sym::R_BRACKET)?;
                    self.target(operand)
                }
                sym::L_PAREN => {
                    self.arguments()?;
                    Operand::UNKNOWN
                }
                sym::DOT | sym::ARROW => {
                    let whole = if self.bump().is(sym::ARROW) {
                        self.target(operand)
                    } else {
                        operand
                    };
                    let name = self.identifier()?.sym;
                    let member = if self.evaluating {
                        self.program.types.member(whole.ty, name)
                    } else {
                        None
                    };
                    member.map_or(Operand::UNKNOWN, |(ty, _)| Operand::typed(ty))
                }
                sym::INCREMENT | sym::DECREMENT => {
                    self.bump();
                    Operand::UNKNOWN
                }
                _ => return Ok(operand),
            };
        }
    }

    fn arguments(&mut self) -> Parsed {
        self.open(sym::L_PAREN)?;
        let mut more = !self.token.is(sym::R_PAREN);
        while more {
            self.binary(value::ASSIGNMENT)?;
            more = self.eat(sym::COMMA);
        }
        self.close(sym::R_PAREN)
    }
}
