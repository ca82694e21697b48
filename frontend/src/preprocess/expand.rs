//! Macro expansion (C99 6.10.3).
//!
//! Tokens that wait to be rescanned lie on one stack, in reverse, above the files. An expansion
//! pushes a [`Kind::MacroEnd`] and then its result, and its macro is disabled until that marker is
//! popped. To expand a list alone, such as an argument, it is pushed on top of a [`Kind::End`].

use super::{
    Preprocessor,
    macros::{Macro, Origin},
};
use crate::{
    limit::{self, Limit},
    symbol::{Sym, sym},
    token::{Dep, Kind, Pos, Token},
    unit::Problem,
};

/// How much work a macro may take and still count as a constant.
const CONSTANT_STEPS: usize = 8192;
/// After this much work on constants in all, each gets only [`SMALL_CONSTANT_STEPS`], which keeps
/// a chain of macros that build on each other linear.
const ALL_CONSTANT_STEPS: usize = 2_000_000;
const SMALL_CONSTANT_STEPS: usize = 64;

#[derive(Default)]
pub(super) struct State {
    pub pending: Vec<Token>,
    /// What the gap before the next token depends on.
    pub seam: Dep,
    /// Whether what others have in that gap is part of the next declaration even if that starts there.
    pub seam_binds: bool,
    /// Set by `__LINE__` and its kin, whose values depend on where they are used.
    pub is_positional: bool,
    /// Set while a condition is expanded, where it also matters whether a macro exists.
    pub in_condition: bool,
    /// While set, collects every identifier that is tried as a macro.
    pub consulted: Option<Vec<Sym>>,
    /// How often `__COUNTER__` was used.
    pub counter: u32,
    /// Whether an empty expansion left its leading space to the next token.
    spaced: bool,
    depth: usize,
    steps: usize,
    constant_steps: usize,
}

/// The arguments of one use of a macro.
#[derive(Default)]
pub(super) struct Arguments {
    tokens: Vec<Token>,
    ends: Vec<usize>,
    /// Whether the variable arguments were left out, as opposed to written and empty.
    pub omits_rest: bool,
}

impl Arguments {
    pub fn get(&self, index: usize) -> &[Token] {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.tokens[start..self.ends[index]]
    }
}

impl Preprocessor<'_> {
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            if self.expansion.spaced {
                self.expansion.spaced = false;
                token.flags |= Token::SPACED;
            }
            if !matches!(token.kind, Kind::Identifier) || token.flags & Token::PAINTED != 0 {
                return token;
            }
            if let Some(consulted) = &mut self.expansion.consulted {
                consulted.push(token.sym);
            }
            let slot = self.macros.index.get(token.sym) as usize;
            if slot == 0 || !self.expand(&mut token, slot - 1) {
                return token;
            }
        }
    }

    /// The next token, unexpanded. An end stays on the stack for whoever put it there.
    pub(super) fn next_raw(&mut self) -> Token {
        let mut spaced = 0;
        while let [.., mut token] = *self.expansion.pending {
            if self.unit.stopped || matches!(token.kind, Kind::End) {
                return Token::end(token.pos);
            }
            self.expansion.pending.pop();
            token.flags |= spaced;
            if !matches!(token.kind, Kind::MacroEnd) {
                return token;
            }
            self.macros.slot(token.sym).expanding = false;
            spaced = token.flags;
        }
        let mut token = self.next_from_files();
        token.flags |= spaced;
        token
    }

    /// Makes `tokens` all that there is to read, until [`Self::end_list`].
    pub(super) fn begin_list(&mut self, tokens: &[Token], pos: Pos) {
        self.expansion.depth += 1;
        if self.expansion.depth > limit::BRACKET_DEPTH + 1 {
            self.unit.exceed(Limit::Brackets, Some(pos));
        }
        self.expansion.pending.push(Token::end(pos));
        self.push_reversed(tokens);
    }

    pub(super) fn end_list(&mut self) {
        self.expansion.depth -= 1;
        self.expansion.spaced = false;
        while let Some(token) = self.expansion.pending.pop() {
            match token.kind {
                Kind::End => break,
                Kind::MacroEnd => self.macros.slot(token.sym).expanding = false,
                _ => {}
            }
        }
    }

    fn push_reversed(&mut self, tokens: &[Token]) {
        let mut index = tokens.len();
        while index > 0 {
            index -= 1;
            self.expansion.pending.push(tokens[index]);
        }
    }

    pub(super) fn expand_all(&mut self, tokens: &[Token], pos: Pos) -> Vec<Token> {
        self.begin_list(tokens, pos);
        let mut result = Vec::with_capacity(tokens.len());
        loop {
            let token = self.next_expanded();
            if token.is_end() || !self.has_room(result.len(), pos) {
                break;
            }
            result.push(token);
        }
        self.end_list();
        result
    }

    /// What the macro `name` expands to at the end of the program, if that is short and plain.
    pub fn expand_constant(&mut self, name: Sym, pos: Pos) -> Option<Vec<Token>> {
        // Unused macros cost a driver nothing, so however large they are they pass no limit here.
        let mark = self.unit.mark();
        let state = &mut self.expansion;
        let allowed = if state.constant_steps < ALL_CONSTANT_STEPS {
            CONSTANT_STEPS
        } else {
            SMALL_CONSTANT_STEPS
        };
        let start = limit::EXPANSION_STEPS - allowed;
        let before = std::mem::replace(&mut state.steps, start);
        (state.seam, state.is_positional) = (Dep::NONE, false);
        let tokens = self.expand_all(&[Token::new(Kind::Identifier, name, pos)], pos);
        let state = &mut self.expansion;
        state.constant_steps += std::mem::replace(&mut state.steps, before) - start;
        let is_plain = self.unit.roll_back(mark) && !state.seam.is_some() && !state.is_positional;
        is_plain.then_some(tokens)
    }

    /// Counts work against the limit on tokens, and says whether to go on.
    pub(super) fn spend(&mut self, steps: usize, pos: Pos) -> bool {
        self.expansion.steps += steps;
        if self.expansion.steps > limit::EXPANSION_STEPS {
            self.unit.exceed(Limit::Tokens, Some(pos));
        }
        !self.unit.stopped
    }

    /// Whether a list of `length` tokens may grow.
    pub(super) fn has_room(&mut self, length: usize, pos: Pos) -> bool {
        if length >= limit::TOKENS {
            self.unit.exceed(Limit::Tokens, Some(pos));
        }
        !self.unit.stopped
    }

    /// Replaces the macro that `name` names, and says whether it did.
    fn expand(&mut self, name: &mut Token, slot: usize) -> bool {
        let slot = &self.macros.slots[slot];
        let (definition, expanding) = (slot.definition.clone(), slot.expanding);
        if slot.fork.is_some() {
            name.dep = name.dep.or(self.meaning_dep(name.sym));
        }
        let Some(definition) = definition else {
            return false;
        };
        if expanding {
            name.flags |= Token::PAINTED;
            return false;
        }
        if matches!(definition.origin, Origin::Dynamic) {
            return self.expand_dynamic(name);
        }
        let mut arguments = Arguments::default();
        if let Some(count) = definition.parameters {
            if !self.take_parenthesis() {
                return false;
            }
            if !self.read_arguments(*name, &definition, count, &mut arguments) {
                return true;
            }
        }
        name.dep = name.dep.or(definition.dep);
        let (mut result, spaced) =
            self.substitute(*name, &definition, &definition.body, &arguments);
        self.spend(1, name.pos);
        self.has_room(self.expansion.pending.len() + result.len(), name.pos);
        match &mut *result {
            [] => {
                self.expansion.seam = self.expansion.seam.or(name.dep);
                if name.dep.is_some() && !self.expansion.in_condition {
                    let before = self.output.tokens.len();
                    self.output.doubtful_macros.push((before, name.dep));
                }
                self.expansion.spaced = name.has(Token::SPACED);
            }
            [first, ..] => {
                first.flags = first.flags & !Token::SPACED | name.flags & Token::SPACED;
                self.macros.slot(name.sym).expanding = true;
                let end = Token::new(Kind::MacroEnd, name.sym, name.pos);
                self.expansion.pending.push(Token {
                    flags: spaced,
                    ..end
                });
                self.push_reversed(&result);
            }
        }
        true
    }

    /// Takes a `(` if that comes next. As in clang, it looks past no directive and no file's end.
    pub(super) fn take_parenthesis(&mut self) -> bool {
        let waiting = self
            .expansion
            .pending
            .iter()
            .rfind(|token| !matches!(token.kind, Kind::MacroEnd));
        let found = match (waiting, self.frames.last()) {
            (Some(token), _) => token.is(sym::L_PAREN),
            (None, Some(frame)) => {
                let mut cursor = frame.cursor;
                cursor
                    .next(frame.file.text.code(), &mut self.unit.symbols)
                    .is(sym::L_PAREN)
            }
            (None, None) => false,
        };
        if found {
            self.next_raw();
        }
        found
    }

    /// Reads up to the closing parenthesis, and says whether the arguments fit the macro.
    fn read_arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        count: usize,
        arguments: &mut Arguments,
    ) -> bool {
        let outer_seam = std::mem::take(&mut self.expansion.seam);
        let mut depth = 0_usize;
        loop {
            let mut token = self.next_raw();
            if !self.spend(1, name.pos) || token.is_end() {
                self.misused(name, definition, "has no closing `)`".to_owned());
                return false;
            }
            token.dep = token.dep.or(std::mem::take(&mut self.expansion.seam));
            match token.sym {
                sym::L_PAREN => depth += 1,
                sym::R_PAREN if depth == 0 => {
                    if let Some(last) = arguments.tokens.last_mut() {
                        last.dep = last.dep.or(token.dep);
                    }
                    break;
                }
                sym::R_PAREN => depth -= 1,
                sym::COMMA
                    if depth == 0
                        && !(definition.variadic && arguments.ends.len() + 1 == count) =>
                {
                    arguments.ends.push(arguments.tokens.len());
                    self.expansion.seam = token.dep;
                    continue;
                }
                name => {
                    let slot = self.macros.index.get(name) as usize;
                    if slot != 0 && self.macros.slots[slot - 1].expanding {
                        token.flags |= Token::PAINTED;
                    }
                }
            }
            if depth > limit::BRACKET_DEPTH {
                self.unit.exceed(Limit::Brackets, Some(token.pos));
            }
            self.has_room(arguments.tokens.len(), name.pos);
            arguments.tokens.push(token);
        }
        self.expansion.seam = outer_seam;
        if count > 0 || !arguments.ends.is_empty() || !arguments.tokens.is_empty() {
            arguments.ends.push(arguments.tokens.len());
        }
        let given = arguments.ends.len();
        if definition.variadic && given + 1 == count {
            arguments.omits_rest = true;
            arguments.ends.push(arguments.tokens.len());
        } else if given != count {
            let (least, needed) = if definition.variadic {
                ("at least ", count - 1)
            } else {
                ("", count)
            };
            let plural = if needed == 1 { "" } else { "s" };
            self.misused(
                name,
                definition,
                format!("needs {least}{needed} argument{plural}, but has {given}"),
            );
            return false;
        }
        true
    }

    fn misused(&mut self, name: Token, definition: &Macro, how: String) {
        let (file, line) = self.unit.sources.positions.file_and_line(definition.pos);
        let note = format!("the macro is defined at {file}:{line}");
        let message = format!("this use of the macro {} {how}", self.unit.quote(name.sym));
        self.unit
            .report(Problem::error(name.pos, message).note(note));
    }
}
