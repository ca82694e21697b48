//! Macro definitions.

use std::rc::Rc;

use clbake_lean::Collect;

use super::{Definition, DirectiveLine, Preprocessor, device::Fork, hints::Content};
use crate::{
    source::{Directive, File},
    symbol::{Sym, SymbolTable, Symbols, sym},
    token::{Dep, Kind, Pos, Token},
    unit::Problem,
};

/// What a definition counts for against the limit on tokens, for the memory that it takes.
const DEFINITION_STEPS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The user's files and defines.
    Source,
    /// The sample of a run-time define.
    Runtime,
    /// What the driver defines.
    BuiltIn,
    /// A built-in macro such as `__LINE__`, whose value is computed.
    Dynamic,
}

pub(super) struct Macro {
    /// How many parameters it has; `None` if it is object-like.
    pub parameters: Option<usize>,
    /// Whether the last parameter takes the remaining arguments.
    pub variadic: bool,
    pub body: Vec<Token>,
    pub origin: Origin,
    /// What its value depends on.
    pub dep: Dep,
    pub pos: Pos,
    pub fingerprint: u32,
}

/// What the preprocessor knows of one name.
#[derive(Default)]
pub(super) struct Slot {
    pub definition: Option<Rc<Macro>>,
    pub expanding: bool,
    pub fork: Option<Fork>,
    pub content: Content,
}

#[derive(Default)]
pub(super) struct Macros {
    /// Indices into `slots`, plus one.
    pub index: SymbolTable,
    pub slots: Vec<Slot>,
    names: Vec<Sym>,
    /// Each of the user's definitions that could be a constant, in order.
    candidates: Vec<(Sym, Pos)>,
    /// The parameters of the definition being read, numbered from one.
    parameters: SymbolTable,
}

impl Macros {
    pub fn get(&self, name: Sym) -> Option<&Slot> {
        self.slots
            .get((self.index.get(name) as usize).checked_sub(1)?)
    }

    pub fn definition(&self, name: Sym) -> Option<&Rc<Macro>> {
        self.get(name)?.definition.as_ref()
    }

    pub fn slot(&mut self, name: Sym) -> &mut Slot {
        if self.index.get(name) == 0 {
            self.slots.push(Slot::default());
            self.names.push(name);
            self.index.set(name, self.slots.len() as u32);
        }
        &mut self.slots[self.index.get(name) as usize - 1]
    }

    pub fn defined(&self) -> Vec<Sym> {
        self.names
            .iter()
            .copied()
            .filter(|&name| self.definition(name).is_some())
            .collect_vec()
    }

    pub fn portable(&self) -> Vec<(Sym, Pos)> {
        let mut found = Vec::new();
        for &(name, pos) in &self.candidates {
            if let Some(Slot {
                definition: Some(definition),
                fork: None,
                ..
            }) = self.get(name)
                && definition.pos == pos
            {
                found.push((name, pos));
            }
        }
        found
    }
}

/// A positive 31-bit number that is the same for `#define`s of the same meaning to the host.
pub(crate) fn fingerprint(file: &File, directive: Directive, symbols: &mut Symbols) -> u32 {
    let (mut cursor, code) = (directive.cursor(), file.text.code());
    cursor.next(code, symbols);
    let mut hash = u64::from(code.as_bytes()[cursor.at.min(code.len() - 1)] == b'(');
    loop {
        let token = cursor.next(code, symbols);
        if token.is_end() {
            return (hash >> 33) as u32 | 1;
        }
        if !matches!(
            symbols.text(token.sym),
            "restrict" | "__restrict" | "__restrict__"
        ) {
            hash =
                (hash.rotate_left(23) ^ u64::from(token.sym.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, line: &DirectiveLine) {
        let tokens = self.operands(line);
        let Some(name) = self.macro_name(line, tokens.first()) else {
            return;
        };
        self.spend(DEFINITION_STEPS, name.pos);
        let mut definition = Macro {
            parameters: None,
            variadic: false,
            body: Vec::new(),
            origin: self.origin,
            dep: Dep::NONE,
            pos: name.pos,
            fingerprint: 0,
        };
        if self.origin == Origin::Source {
            definition.fingerprint =
                fingerprint(&line.file, line.directive, &mut self.unit.symbols);
        } else {
            definition.dep = self.predefined_dep(name.sym);
        }
        let mut names = Vec::new();
        let result = self.parse_definition(&tokens[1..], &mut definition, &mut names);
        for name in names {
            self.macros.parameters.set(name, 0);
        }
        if let Err(problem) = result {
            return self.unit.report(problem);
        }
        if self
            .macros
            .definition(name.sym)
            .is_some_and(|old| old.origin == Origin::Runtime)
        {
            let quoted = self.unit.quote(name.sym);
            let problem = Problem::warning(
                name.pos,
                format!("this replaces the run-time define {quoted}"),
            );
            self.unit.report(problem.help(format!(
                "to give it a default, put this inside `#ifndef {}",
                &quoted[1..]
            )));
        }
        if self.origin == Origin::Source
            && definition.parameters.is_none()
            && !definition.body.is_empty()
        {
            self.macros.candidates.push((name.sym, name.pos));
        }
        match self.origin {
            Origin::Source => self.output.definitions.push(Definition {
                name: name.sym,
                pos: name.pos,
                tokens_before: self.output.tokens.len(),
            }),
            Origin::Runtime => {
                for token in &mut definition.body {
                    token.flags |= Token::SAMPLE;
                }
            }
            Origin::BuiltIn | Origin::Dynamic => {}
        }
        self.note_content(name.sym, &line.file, line.directive);
        self.note_change(name.sym, Some(definition.fingerprint));
        self.macros.slot(name.sym).definition = Some(Rc::new(definition));
    }

    pub(super) fn undefine(&mut self, line: &DirectiveLine) {
        let tokens = self.operands(line);
        if let Some(name) = self.macro_name(line, tokens.first()) {
            self.note_change(name.sym, None);
            self.macros.slot(name.sym).definition = None;
        }
    }

    pub(super) fn macro_name(
        &mut self,
        line: &DirectiveLine,
        token: Option<&Token>,
    ) -> Option<Token> {
        let name = token.filter(|token| token.is_identifier() && !token.is(sym::DEFINED));
        if name.is_none() {
            let pos = token.map_or(line.pos(), |token| token.pos);
            self.unit
                .report(Problem::error(pos, "expected the name of a macro"));
        }
        name.copied()
    }

    fn parse_definition(
        &mut self,
        mut tokens: &[Token],
        definition: &mut Macro,
        names: &mut Vec<Sym>,
    ) -> Result<(), Problem> {
        if tokens
            .first()
            .is_some_and(|open| open.is(sym::L_PAREN) && !open.has(Token::SPACED))
        {
            tokens = self.parse_parameters(tokens, definition, names)?;
            definition.parameters = Some(names.len());
        }
        definition.body.reserve_exact(tokens.len());
        let mut index = 0;
        while index < tokens.len() {
            let mut token = tokens[index];
            index += 1;
            if token.is(sym::HASH_HASH) {
                if index == 1 || index == tokens.len() {
                    return Err(Problem::error(
                        token.pos,
                        "`##` needs a token on both sides",
                    ));
                }
                token.kind = Kind::Paste;
            } else if token.is(sym::HASH)
                && definition.parameters.is_some()
                && !(definition.variadic
                    && tokens.get(index).is_some_and(|next| next.is(sym::VA_OPT)))
            {
                let operand = tokens
                    .get(index)
                    .map_or(0, |next| self.macros.parameters.get(next.sym));
                if operand == 0 {
                    return Err(Problem::error(
                        token.pos,
                        "`#` must be followed by a parameter of the macro",
                    ));
                }
                (token.kind, token.sym) = (Kind::Stringify, Sym(operand - 1));
                index += 1;
            } else if let number @ 1.. = self.macros.parameters.get(token.sym) {
                (token.kind, token.sym) = (Kind::Parameter, Sym(number - 1));
            }
            definition.body.push(token);
        }
        Ok(())
    }

    /// Reads from `(` to `)`, and gives the tokens that follow.
    fn parse_parameters<'t>(
        &mut self,
        tokens: &'t [Token],
        definition: &mut Macro,
        names: &mut Vec<Sym>,
    ) -> Result<&'t [Token], Problem> {
        let at = |index: usize| {
            tokens
                .get(index)
                .copied()
                .unwrap_or(Token::end(tokens[0].pos))
        };
        if at(1).is(sym::R_PAREN) {
            return Ok(&tokens[2..]);
        }
        let mut index = 1;
        loop {
            let token = at(index);
            let name = match token.sym {
                sym::ELLIPSIS => sym::VA_ARGS,
                name if token.is_identifier() => {
                    index += usize::from(at(index + 1).is(sym::ELLIPSIS));
                    name
                }
                _ => {
                    return Err(Problem::error(
                        token.pos,
                        "expected the name of a macro parameter",
                    ));
                }
            };
            if self.macros.parameters.get(name) != 0 {
                let message = format!(
                    "the macro has two parameters named {}",
                    self.unit.quote(name)
                );
                return Err(Problem::error(token.pos, message));
            }
            names.push(name);
            self.macros.parameters.set(name, names.len() as u32);
            definition.variadic = at(index).is(sym::ELLIPSIS);
            match at(index + 1).sym {
                sym::R_PAREN => return Ok(&tokens[index + 2..]),
                sym::COMMA if !definition.variadic => index += 2,
                _ => {
                    return Err(Problem::error(
                        at(index + 1).pos,
                        "expected `)` to end the macro's parameters",
                    ));
                }
            }
        }
    }
}
