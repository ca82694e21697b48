//! Random arithmetic, for `#if` and for constants.

use fastrand::Rng;

use crate::{one_in, pick};

/// An integer expression whose operands are literals and `leaves`, some of them after `casts`.
///
/// Brackets are often left out, so that precedence decides. Shifts go by at most `max_shift`.
pub struct Integers<'a> {
    pub leaves: &'a [&'a str],
    pub casts: &'a [&'a str],
    pub max_shift: u32,
}

const BINARY: [&str; 20] = [
    "+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "^", "<", ">", "<=", ">=", "==", "!=",
    "&&", "||",
];

impl Integers<'_> {
    pub fn expression(&self, rng: &mut Rng, depth: usize) -> String {
        if depth == 0 {
            return self.leaf(rng);
        }
        let left = self.operand(rng, depth);
        match rng.usize(..10) {
            0 => format!("{} {left}", pick(rng, &["-", "~", "!", "+"])),
            1 => {
                let (then, otherwise) = (self.operand(rng, depth), self.operand(rng, depth));
                format!("{left} ? {then} : {otherwise}")
            }
            2 => {
                let (shift, suffix) = (pick(rng, &["<<", ">>"]), pick(rng, &["", "u", "l"]));
                format!("({left} {shift} {}{suffix})", rng.u32(..=self.max_shift))
            }
            3 | 4 if !self.casts.is_empty() => format!("({}){left}", pick(rng, self.casts)),
            _ => format!("{left} {} {}", pick(rng, &BINARY), self.operand(rng, depth)),
        }
    }

    fn operand(&self, rng: &mut Rng, depth: usize) -> String {
        let depth = if one_in(rng, 4) { 0 } else { depth - 1 };
        let text = self.expression(rng, depth);
        if rng.bool() {
            format!("({text})")
        } else {
            text
        }
    }

    fn leaf(&self, rng: &mut Rng) -> String {
        match rng.usize(..10) {
            0 | 1 => pick(rng, self.leaves).to_owned(),
            2 => pick(rng, &["'a'", r"'\n'", r"'\0'", r"'\x7f'", r"'\377'"]).to_owned(),
            _ => literal(rng),
        }
    }
}

/// A small number, or one next to where a literal's type changes.
fn literal(rng: &mut Rng) -> String {
    let value = if one_in(rng, 3) {
        let limit = u64::MAX >> (64 - pick(rng, &[7, 8, 15, 16, 31, 32, 63, 64]));
        limit.wrapping_add(rng.u64(..2))
    } else {
        rng.u64(..20)
    };
    let suffix = pick(rng, &["", "", "", "", "u", "U", "l", "UL", "lu"]);
    match rng.usize(..4) {
        0 => format!("0{value:o}{suffix}"),
        // A decimal too large for `long` has no type in C99.
        1 | 2 if i64::try_from(value).is_ok() => format!("{value}{suffix}"),
        _ => format!("{value:#x}{suffix}"),
    }
}
