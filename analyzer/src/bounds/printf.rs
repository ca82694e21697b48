//! Calls of `printf`. A driver reads as many arguments as the format asks for, and of those types, so
//! the format must be a literal that matches them (OpenCL C 3.0, 6.15.14).

use clbake_frontend::{Scalar, literal};
use clbake_lean::PushAll;

use super::{Analysis, Analyzed, state::State};
use crate::{
    typed::{ExprId, ExprKind},
    types::{Class, is_integer},
};

/// Drivers format into buffers of a fixed size, so a width or a precision stays below 100.
const MOST_DIGITS: usize = 2;

impl Analysis<'_> {
    pub(super) fn check_printf(
        &mut self,
        state: &mut State,
        at: ExprId,
        ids: &[ExprId],
    ) -> Analyzed {
        let format = ids.first().and_then(|&id| self.string_literal(id));
        let format = format.ok_or_else(|| {
            self.refuse(
                at,
                "calls `printf` with a format that is not a string literal",
            )
        })?;
        let class = |&id: &ExprId| self.program.types.class(self.program.expressions[id].ty);
        if !matches_arguments(&format, ids[1..].iter().map(class)) {
            let text = "calls `printf` with a format that does not match its arguments, or that has \
                        `%c`, `%s`, `%p`, `*` or a width of 100 or more";
            return Err(self.refuse(at, text));
        }
        self.operands(state, &ids[1..]).map(drop)
    }

    fn string_literal(&self, id: ExprId) -> Option<String> {
        let expression = &self.program.expressions[id];
        match expression.kind {
            ExprKind::Decay(inner) | ExprKind::Convert(inner) => self.string_literal(inner),
            ExprKind::Verbatim => {
                let mut bytes = Vec::new();
                for token in &self.cx.tokens[expression.span.indices()] {
                    let text = self.cx.text(token.sym).strip_prefix('"')?;
                    bytes.push_all(literal::bytes(text.strip_suffix('"')?)?);
                }
                (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
            }
            _ => None,
        }
    }
}

/// Whether `format` has one conversion for each of `arguments`, which suits it.
fn matches_arguments(mut format: &str, mut arguments: impl Iterator<Item = Class>) -> bool {
    while let Some((_, conversion)) = format.split_once('%') {
        let rest = conversion.strip_prefix('%');
        match rest.or_else(|| after_conversion(conversion, arguments.next()?)) {
            Some(rest) => format = rest,
            None => return false,
        }
    }
    arguments.next().is_none()
}

/// What follows the conversion with which `text` starts, if that is one for `argument`.
fn after_conversion(text: &str, argument: Class) -> Option<&str> {
    let mut rest = after_number(text.trim_start_matches(['-', '+', ' ', '#', '0']))?;
    if let Some(precision) = rest.strip_prefix('.') {
        rest = after_number(precision)?;
    }
    let (scalar, lengths): (_, &[&str]) = match argument {
        Class::Number(scalar) if !is_integer(scalar) => (scalar, &[""]),
        Class::Number(scalar) if scalar.size() == 8 => (scalar, &["l"]),
        Class::Number(scalar) => (scalar, &["hh", "h", ""]),
        Class::Vector(scalar, width) => {
            rest = rest.strip_prefix(&format!("v{width}"))?;
            let length: &[&str] = match scalar.size() {
                1 => &["hh"],
                2 => &["h"],
                4 => &["hl"],
                _ => &["l"],
            };
            (scalar, length)
        }
        _ => return None,
    };
    let letters = match scalar {
        Scalar::Half => "",
        Scalar::Float | Scalar::Double => "fFeEgGaA",
        _ => "diouxX",
    };
    rest = lengths
        .iter()
        .find_map(|length| rest.strip_prefix(length))?;
    rest.strip_prefix(|letter| letters.contains(letter))
}

fn after_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    (text.len() - rest.len() <= MOST_DIGITS).then_some(rest)
}
