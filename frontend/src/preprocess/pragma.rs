//! The pragmas that change what a program means to the host. The rest are the driver's.

use std::rc::Rc;

use super::{Mode, Preprocessor, macros::Macro, predefined};
use crate::{
    Scalar,
    lexer::Cursor,
    literal,
    symbol::{Sym, sym},
    token::{Dep, Kind, Token},
    unit::Problem,
};

/// How far down its stack a pop looks for a label or a macro.
const DEEPEST_POP: usize = 256;

#[derive(Default)]
pub(super) struct Pragmas {
    pack: u64,
    /// How many more of the pragmas in uncertain branches have started packing than ended it.
    uncertain_packs: i32,
    pack_dep: Dep,
    /// The values that `pack(push)` saved, with their labels.
    packs: Vec<(Option<Sym>, u64)>,
    /// What `push_macro` saved.
    macros: Vec<(Sym, Option<Rc<Macro>>)>,
}

impl Preprocessor<'_> {
    /// Runs `_Pragma("...")` (C99 6.10.9).
    pub(super) fn pragma_operator(&mut self, operator: Token) {
        let [open, string, close] = [(); 3].map(|()| self.next_expanded());
        if !open.is(sym::L_PAREN) || string.kind != Kind::String || !close.is(sym::R_PAREN) {
            return self.unit.report(Problem::error(
                operator.pos,
                "`_Pragma` takes a string in parentheses",
            ));
        }
        let quoted = self.unit.symbols.text(string.sym).trim_start_matches('L');
        let text = quoted[1..quoted.len() - 1]
            .replace("\\\"", "\"")
            .replace("\\\\", "\\");
        self.spend(text.len(), operator.pos);
        let mut cursor = Cursor::new(0, text.len());
        let mut tokens = Vec::new();
        loop {
            let token = cursor.next(&text, &mut self.unit.symbols);
            if token.is_end() || !self.has_room(tokens.len(), operator.pos) {
                return self.pragma(&tokens);
            }
            tokens.push(Token {
                pos: operator.pos,
                ..token
            });
        }
    }

    /// Keeps a pragma for the printer. Only the count of an `unroll` may hold macros.
    fn keep_pragma(&mut self, first: Token, tokens: &[Token]) {
        let text = match self.unit.symbols.text(first.sym) {
            "once" | "pack" | "push_macro" | "pop_macro" => return,
            "unroll" => {
                let (mark, seam) = (self.unit.mark(), self.expansion.seam);
                let count = self.expand_all(&tokens[1..], first.pos);
                self.unit.roll_back(mark);
                self.expansion.seam = seam;
                format!("unroll {}", self.spell(&count))
            }
            _ => self.spell(tokens),
        };
        self.output.pragmas.push((self.output.tokens.len(), text));
    }

    pub(super) fn pragma(&mut self, tokens: &[Token]) {
        if let Some(&first) = tokens.first().filter(|_| self.mode == Mode::Full) {
            self.keep_pragma(first, tokens);
        }
        let word = |index: usize| {
            tokens
                .get(index)
                .map_or("", |token| self.unit.symbols.text(token.sym))
        };
        match word(0) {
            "once" => self.include_once(),
            "pack" => {
                let operands = self.expand_all(&tokens[1..], tokens[0].pos);
                self.pack(&operands);
            }
            "OPENCL" if word(1) == "EXTENSION" && word(4) != "disable" => {
                self.output.foreign_extension |= !predefined::is_known_extension(word(2));
            }
            verb @ ("push_macro" | "pop_macro") => {
                let (is_push, name) = (verb == "push_macro", word(2).trim_matches('"').to_owned());
                let name = self.unit.symbols.intern(&name);
                let saved = &mut self.pragmas.macros;
                if is_push {
                    saved.push((name, self.macros.definition(name).cloned()));
                } else if let Some(depth) = saved
                    .iter()
                    .rev()
                    .take(DEEPEST_POP)
                    .position(|entry| entry.0 == name)
                {
                    let (_, definition) = saved.remove(saved.len() - 1 - depth);
                    self.note_change(
                        name,
                        definition.as_ref().map(|definition| definition.fingerprint),
                    );
                    self.macros.slot(name).definition = definition;
                }
            }
            _ => {}
        }
    }

    /// Like clang, ignores a `#pragma pack` that is malformed.
    fn pack(&mut self, operands: &[Token]) -> Option<()> {
        let [open, inner @ .., close] = operands else {
            return None;
        };
        if !open.is(sym::L_PAREN) || !close.is(sym::R_PAREN) {
            return None;
        }
        let (mut action, mut label, mut value) = ("", None, None);
        for item in inner.split(|token| token.is(sym::COMMA)) {
            match *item {
                [] if inner.is_empty() => value = Some(0),
                [token] if token.kind == Kind::Number && value.is_none() => {
                    let number = literal::number(
                        self.unit.symbols.text(token.sym),
                        Scalar::Int,
                        Scalar::Double,
                    )?
                    .integer()?;
                    value =
                        Some(matches!(number, 0 | 1 | 2 | 4 | 8 | 16).then_some(number as u64)?);
                }
                [token] if action.is_empty() && value.is_none() => {
                    action = self.unit.symbols.text(token.sym)
                }
                [token] if token.is_identifier() && value.is_none() && label.is_none() => {
                    label = Some(token.sym)
                }
                _ => return None,
            }
        }
        let Pragmas { pack, packs, .. } = &mut self.pragmas;
        match action {
            "push" => packs.push((label, *pack)),
            "pop" => {
                let mut saved = packs.iter().rev().take(DEEPEST_POP);
                if let Some(depth) = saved.position(|entry| label.is_none() || entry.0 == label) {
                    let index = packs.len() - 1 - depth;
                    *pack = packs[index].1;
                    packs.truncate(index);
                }
            }
            "" => {}
            _ => return None,
        }
        *pack = value.unwrap_or(*pack);
        let starts = action != "pop" && *pack != 0;
        match self.branch_dep() {
            Dep::NONE => self.record_pack(),
            dep => self.note_uncertain_pack(starts, dep),
        }
        Some(())
    }

    /// Records a `#pragma pack` that only some builds run.
    pub(super) fn note_uncertain_pack(&mut self, starts: bool, dep: Dep) {
        self.pragmas.uncertain_packs += if starts { 1 } else { -1 };
        self.pragmas.pack_dep = dep;
        self.record_pack();
    }

    fn record_pack(&mut self) {
        let Pragmas {
            pack,
            uncertain_packs,
            pack_dep,
            ..
        } = self.pragmas;
        let dep = if uncertain_packs > 0 {
            pack_dep
        } else {
            Dep::NONE
        };
        self.output
            .packs
            .push((self.output.tokens.len(), pack, dep));
    }
}
