//! Code that only advises the compiler, such as `__attribute__((work_group_size_hint(8, 1, 1)))`.
//!
//! The host cannot see whether a device compiles such code, so a conditional or a macro that holds
//! nothing else does not make a kernel's interface depend on the device.

use super::{DirectiveLine, Preprocessor, text_end};
use crate::{
    lexer::Cursor,
    source::{Directive, File, Verb},
    symbol::{Sym, sym},
    token::Token,
};

/// A conditional with more directives is not looked through, which keeps nested ones linear.
const MOST_DIRECTIVES: usize = 64;

/// What all the definitions of a macro so far expand to, in whichever branch they stand.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Content {
    #[default]
    NeverDefined,
    /// Hints, or nothing.
    Hints,
    Code,
}

/// Whether the attribute `name` changes no type, layout or required work-group size.
fn is_hint(name: &str) -> bool {
    #[rustfmt::skip]
    const PREFIXES: &[&str] = &[
        "intel_", "amdgpu_", "arm_", "qcom_", "xcl_", "max_", "num_", "launch_bounds", "nosvm",
        "unused", "used", "convergent", "optnone", "noduplicate", "kernel_arg_",
    ];
    let name = name.trim_matches('_');
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || ["_hint", "inline", "sub_group_size"]
            .iter()
            .any(|suffix| name.ends_with(suffix))
}

impl Preprocessor<'_> {
    /// Records what the `#define` of `name` at `directive` expands to.
    pub(super) fn note_content(&mut self, name: Sym, file: &File, directive: Directive) {
        let (mut cursor, code) = (directive.cursor(), file.text.code());
        cursor.next(code, &mut self.unit.symbols);
        if code[cursor.at..].starts_with('(') {
            while !matches!(
                cursor.next(code, &mut self.unit.symbols).sym,
                sym::R_PAREN | sym::EMPTY
            ) {}
        }
        let content = if self.is_only_hints(cursor, code) {
            Content::Hints
        } else {
            Content::Code
        };
        let slot = self.macros.slot(name);
        slot.content = slot.content.max(content);
    }

    /// Whether every definition of `name` so far holds only hints.
    pub(super) fn is_hint_macro(&self, name: Sym) -> bool {
        let slot = self.macros.get(name);
        !name.is_keyword() && slot.is_some_and(|slot| slot.content == Content::Hints)
    }

    /// Whether every branch of the conditional that `line` opens holds only hints.
    pub(super) fn holds_only_hints(&mut self, line: &DirectiveLine) -> bool {
        let (file, mut depth) = (&line.file, 0);
        let directives = &file.outline.directives;
        let first = directives.partition_point(|other| other.start < line.directive.start);
        let inside = directives.iter().enumerate().skip(first);
        for (index, directive) in inside.take(MOST_DIRECTIVES) {
            match directive.verb {
                Verb::Include | Verb::IncludeNext => return false,
                Verb::Endif if depth == 1 => return true,
                Verb::Endif => depth -= 1,
                verb if verb.opens() => depth += 1,
                _ => {}
            }
            let text = Cursor::new(directive.end as usize, text_end(file, index + 1));
            if !self.is_only_hints(text, file.text.code()) {
                return false;
            }
        }
        false
    }

    fn is_only_hints(&mut self, mut cursor: Cursor, code: &str) -> bool {
        let mut depth = 0_usize;
        let mut outermost = Token::end(0);
        loop {
            let token = cursor.next(code, &mut self.unit.symbols);
            let text = self.unit.symbols.text(token.sym);
            let is_harmless = match (token.sym, depth) {
                (sym::EMPTY, _) => return depth == 0,
                (sym::L_PAREN, _) => {
                    depth += 1;
                    outermost.is(sym::ATTRIBUTE) || self.is_hint_macro(outermost.sym)
                }
                (sym::R_PAREN, 1..) => {
                    depth -= 1;
                    true
                }
                (name, 0) => {
                    outermost = token;
                    matches!(name, sym::ATTRIBUTE | sym::INLINE | sym::RESTRICT)
                        || matches!(text, "__restrict" | "__restrict__")
                        || self.is_hint_macro(name)
                }
                (name, 2) if outermost.is(sym::ATTRIBUTE) => name == sym::COMMA || is_hint(text),
                // The operands of a hint.
                _ => true,
            };
            if !is_harmless {
                return false;
            }
        }
    }
}
