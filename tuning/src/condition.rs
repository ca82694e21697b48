//! The expression of `only`: C's arithmetic, comparisons and logic, on integers that do not wrap.
//!
//! It can be evaluated while some defines have no value yet. That is how a search skips a whole part
//! of the space without visiting its points.

use std::{iter::Peekable, vec::IntoIter};

/// Bounds the depth of the recursion.
const MOST_TOKENS: usize = 1000;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[(&str, Operator)]; 6] = {
    use Operator::*;
    [
        &[("||", Or)],
        &[("&&", And)],
        &[("==", Equal), ("!=", Unequal)],
        &[("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder)],
    ]
};

#[derive(Debug, Clone)]
pub(crate) enum Condition {
    Number(i128),
    /// The define with this index.
    Define(usize),
    Binary(Operator, Box<[Condition; 2]>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Known(i128),
    /// It depends on a define that has no value yet.
    Open,
    /// It divides by zero or overflows.
    Undefined,
}

/// Gives the index of the define with a name, or says why it may not be used.
type Resolve<'a> = &'a dyn Fn(&str) -> Result<usize, String>;

impl Condition {
    #[inline]
    pub(crate) fn parse(text: &str, resolve: Resolve<'_>) -> Result<Self, String> {
        let mut parser = Parser {
            tokens: tokens(text)?.into_iter().peekable(),
            resolve,
        };
        let condition = parser.binary(0)?;
        match parser.tokens.next() {
            None => Ok(condition),
            found => Err(expected("an operator", found)),
        }
    }

    /// Whether it is true, or may still be once every define has a value.
    #[inline]
    pub(crate) fn may_hold(&self, value_of: &dyn Fn(usize) -> Option<i128>) -> bool {
        !matches!(self.evaluate(value_of), Value::Known(0) | Value::Undefined)
    }

    #[inline]
    fn evaluate(&self, value_of: &dyn Fn(usize) -> Option<i128>) -> Value {
        use Value::{Known, Open, Undefined};
        let (operator, [left, right]) = match self {
            Self::Number(number) => return Known(*number),
            Self::Define(index) => return value_of(*index).map_or(Open, Known),
            Self::Binary(operator, operands) => (*operator, &**operands),
        };
        match (operator, left.evaluate(value_of), right.evaluate(value_of)) {
            (_, Known(left), Known(right)) => operator.apply(left, right).map_or(Undefined, Known),
            (Operator::And, Known(0), _) | (Operator::And, _, Known(0)) => Known(0),
            (Operator::Or, Known(one), _) | (Operator::Or, _, Known(one)) if one != 0 => Known(1),
            (_, Open, _) | (_, _, Open) => Open,
            _ => Undefined,
        }
    }

    #[inline]
    fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }
}

impl Operator {
    #[inline]
    fn apply(self, left: i128, right: i128) -> Option<i128> {
        Some(i128::from(match self {
            Self::Or => left != 0 || right != 0,
            Self::And => left != 0 && right != 0,
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::AtMost => left <= right,
            Self::AtLeast => left >= right,
            Self::Less => left < right,
            Self::Greater => left > right,
            Self::Add => return left.checked_add(right),
            Self::Subtract => return left.checked_sub(right),
            Self::Multiply => return left.checked_mul(right),
            Self::Divide => return left.checked_div(right),
            Self::Remainder => return left.checked_rem(right),
        }))
    }
}

/// An integer as Rust writes it in decimal, or `true` or `false`.
#[inline]
pub(crate) fn integer(text: &str) -> Option<i128> {
    let truth = || text.parse::<bool>().ok().map(i128::from);
    text.parse().ok().or_else(truth)
}

#[inline]
fn tokens(text: &str) -> Result<Vec<&str>, String> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let mut operators = LEVELS.iter().copied().flatten();
        let length = match operators.find(|(spelling, _)| rest.starts_with(spelling)) {
            Some((spelling, _)) => spelling.len(),
            None if is_in_word(first) => rest.len() - rest.trim_start_matches(is_in_word).len(),
            None if "!()".contains(first) => 1,
            None => {
                return Err(format!(
                    "it cannot use `{first}`; the operators are + - * / % == != < <= > >= && || and !"
                ));
            }
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    if tokens.len() > MOST_TOKENS {
        return Err(format!("it is longer than {MOST_TOKENS} tokens"));
    }
    Ok(tokens)
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    resolve: Resolve<'a>,
}

impl Parser<'_> {
    /// Operands joined by operators of the level `loosest` or of tighter ones.
    #[inline]
    fn binary(&mut self, loosest: usize) -> Result<Condition, String> {
        let mut left = self.operand()?;
        while let Some((level, operator)) = self.next_operator(loosest) {
            left = Condition::binary(operator, left, self.binary(level + 1)?);
        }
        Ok(left)
    }

    #[inline]
    fn next_operator(&mut self, loosest: usize) -> Option<(usize, Operator)> {
        (loosest..LEVELS.len()).find_map(|level| {
            let mut operators = LEVELS[level].iter();
            let found = operators.find(|(spelling, _)| self.tokens.next_if_eq(spelling).is_some());
            Some((level, found?.1))
        })
    }

    #[inline]
    fn operand(&mut self) -> Result<Condition, String> {
        let zero = Condition::Number(0);
        match self.tokens.next() {
            Some("!") => Ok(Condition::binary(Operator::Equal, zero, self.operand()?)),
            Some("-") => Ok(Condition::binary(Operator::Subtract, zero, self.operand()?)),
            Some("(") => match (self.binary(0)?, self.tokens.next()) {
                (inner, Some(")")) => Ok(inner),
                (_, found) => Err(expected("`)`", found)),
            },
            Some(word) if word.starts_with(|first: char| first.is_alphabetic() || first == '_') => {
                let define = || (self.resolve)(word).map(Condition::Define);
                integer(word).map_or_else(define, |truth| Ok(Condition::Number(truth)))
            }
            found => found
                .and_then(integer)
                .map(Condition::Number)
                .ok_or_else(|| expected("a define or a decimal integer", found)),
        }
    }
}

#[inline]
fn expected(what: &str, found: Option<&str>) -> String {
    match found {
        Some(token) => format!("expected {what}, and found `{token}`"),
        None => format!("expected {what} at its end"),
    }
}
