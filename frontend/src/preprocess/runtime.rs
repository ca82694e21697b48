//! What is particular to flags, `bool`s and text among the run-time defines.

use super::{DirectiveLine, Preprocessor, macros::Origin};
use crate::{
    DefineValue, Number, Request, RuntimeDefine,
    lexer::Cursor,
    source::{Directive, Verb},
    symbol::{Sym, sym},
    token::{Dep, Token},
    unit::Problem,
};

/// The names of the run-time defines that need more than their sample value.
#[derive(Default)]
pub(super) struct RuntimeNames {
    flags: Vec<Sym>,
    bools: Vec<Sym>,
}

impl Preprocessor<'_> {
    pub(super) fn note_runtime_defines(&mut self, request: &Request) {
        for define in &request.runtime_defines {
            let names = match define.sample {
                DefineValue::Flag(_) => &mut self.runtime.flags,
                DefineValue::Number(Number::Bool(_)) => &mut self.runtime.bools,
                _ => continue,
            };
            names.push(self.unit.symbols.intern(&define.name));
        }
    }

    /// Dependence on `name`, if it is a flag that the source has not redefined.
    pub(super) fn flag_dep(&mut self, name: Sym) -> Option<Dep> {
        let definition = self.macros.definition(name);
        let is_flag = self.runtime.flags.contains(&name)
            && definition.is_none_or(|definition| definition.origin == Origin::Runtime);
        is_flag.then(|| Dep(self.unit.cause(name).0 | Dep::RUNTIME))
    }

    /// Warns if `line` asks whether a `bool` is defined, which it always is, and not for its value.
    pub(super) fn warn_of_defined_bool(&mut self, name: Token, line: &DirectiveLine) {
        let definition = self.macros.definition(name.sym);
        if !self.runtime.bools.contains(&name.sym)
            || definition.is_none_or(|definition| definition.origin != Origin::Runtime)
        {
            return;
        }
        let (code, symbols) = (line.file.text.code(), &mut self.unit.symbols);
        let mut mentions = |directive: Directive| {
            let mut cursor: Cursor = directive.cursor();
            let tokens = std::iter::repeat_with(|| cursor.next(code, symbols));
            let tokens = tokens.take_while(|token| !token.is_end());
            tokens.filter(|token| token.is(name.sym)).count()
        };
        // The next directive may give a default, demand a value, or test the value.
        let next = self.frames.last().and_then(|frame| {
            let next = *line.file.outline.directives.get(frame.next_directive)?;
            let between = &code[line.directive.end as usize..next.start as usize];
            let is_adjacent = crate::lexer::skip_space(between.as_bytes(), 0, between.len());
            (is_adjacent == between.len()).then_some(next)
        });
        let is_meant = mentions(line.directive) > 1
            || next.is_some_and(|next| match next.verb {
                Verb::Error => true,
                Verb::Define | Verb::If => mentions(next) > 0,
                _ => false,
            });
        if !is_meant {
            let text = self.unit.symbols.text(name.sym);
            let message = format!(
                "the run-time define `{text}` is a `bool`, so it is defined for `false` as well as for `true`"
            );
            let help = format!(
                "write `{text}: flag`, which leaves it undefined for `false`, or test it with `#if {text}`"
            );
            self.unit
                .report(Problem::warning(name.pos, message).help(help));
        }
    }

    /// Whether `token` is unknown text that stands for whole declarations or statements. Then the
    /// parser does not get it, and cannot know which names it declares.
    pub(super) fn skips_unknown_text(&mut self, token: Token) -> bool {
        if !token.dep.is_runtime()
            || self.unit.symbols.text(token.sym) != RuntimeDefine::UNKNOWN_TEXT
        {
            return false;
        }
        let mut before = self.output.tokens.iter().rev().map(|token| token.sym);
        let starts_statement = match before.next() {
            None | Some(sym::SEMICOLON | sym::R_BRACE) => true,
            // Other braces are those of an initialiser.
            Some(sym::L_BRACE) => !matches!(
                before.find(|&symbol| symbol != sym::L_BRACE),
                Some(sym::ASSIGN | sym::COMMA)
            ),
            _ => false,
        };
        self.output.has_unknown_declarations |= starts_statement;
        starts_statement
    }
}
