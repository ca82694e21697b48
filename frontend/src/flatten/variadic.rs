//! Variadic macros for drivers that refuse C99's spelling of them.
//!
//! OpenCL C has no variadic macros, and clang before 8 says so, as does NVIDIA's compiler (driver
//! 580). That check misses GNU's spelling, `NAME(rest...)`, so those compilers are given that one.

use super::{Instance, Walk};
use crate::{
    lexer::Cursor,
    source::Directive,
    symbol::{Symbols, sym},
    token::Token,
};

const IS_STRICT: &str =
    "#if defined(__NV_CL_C_VERSION) || (defined(__clang_major__) && __clang_major__ < 8)";
const REST: &str = "__clbake_rest";

impl Walk<'_, '_> {
    /// Writes a `#define`; `resolved` is its text if that is not what the file has.
    pub(super) fn define(
        &mut self,
        copy: Instance<'_>,
        directive: Directive,
        resolved: Option<&str>,
    ) {
        let operands = match resolved {
            Some(text) => text.trim_start_matches("#define"),
            None => &copy.file.text.code()[directive.operands as usize..directive.end as usize],
        };
        let Some(gnu) = gnu_spelling(operands, &mut self.preprocessor.unit.symbols) else {
            return self.keep(copy, directive, resolved);
        };
        self.out.generate(IS_STRICT);
        self.replace(copy, directive, &gnu);
        self.out.generate("#else");
        self.keep(copy, directive, resolved);
        self.out.generate("#endif");
    }
}

/// The `#define` with these operands in GNU's spelling, if its parameters end in a bare `...`.
fn gnu_spelling(operands: &str, symbols: &mut Symbols) -> Option<String> {
    let start = Cursor::new(0, operands.len());
    let mut cursor = start;
    cursor.next(operands, symbols);
    let mut last = cursor.next(operands, symbols);
    if !last.is(sym::L_PAREN) || last.has(Token::SPACED) {
        return None;
    }
    let ellipsis = loop {
        let token = cursor.next(operands, symbols);
        match token.sym {
            sym::ELLIPSIS if !last.is_identifier() => break token.pos,
            sym::R_PAREN | sym::EMPTY => return None,
            _ => last = token,
        }
    };
    let mut text = String::from("#define ");
    cursor = start;
    while let token = cursor.next(operands, symbols)
        && !token.is_end()
    {
        if token.has(Token::SPACED) && !text.ends_with(' ') {
            text.push(' ');
        }
        if token.pos == ellipsis || token.is(sym::VA_ARGS) {
            text.push_str(REST);
        }
        if !token.is(sym::VA_ARGS) {
            text.push_str(symbols.text(token.sym));
        }
    }
    Some(text)
}
