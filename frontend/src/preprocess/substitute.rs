//! Puts arguments into a replacement list, and applies `#` and `##` (C99 6.10.3.1 to 6.10.3.3).

use super::{Preprocessor, expand::Arguments, macros::Macro};
use crate::{
    lexer::Cursor,
    symbol::sym,
    token::{Dep, Kind, Token},
    unit::Problem,
};

/// The replacement so far.
struct Replacement {
    tokens: Vec<Token>,
    /// The use of the macro.
    name: Token,
    /// Whether `##` stands before the next operand.
    pasting: bool,
    /// Whether the last operand was empty: the standard's placemarker.
    placemarker: bool,
    /// The leading space of empty operands, which the next token inherits.
    spaced: u8,
}

impl Preprocessor<'_> {
    /// `body` is the replacement list of `definition`, or a part of it. Also gives the space
    /// that empty operands at its end leave to the token after it.
    pub(super) fn substitute(
        &mut self,
        name: Token,
        definition: &Macro,
        body: &[Token],
        arguments: &Arguments,
    ) -> (Vec<Token>, u8) {
        let mut result = Replacement {
            tokens: Vec::with_capacity(body.len()),
            name,
            pasting: false,
            placemarker: false,
            spaced: 0,
        };
        let count = definition.parameters.unwrap_or(0);
        let mut expanded: Vec<Option<Vec<Token>>> = Vec::new();
        // The `)` of the `__VA_OPT__` that is being kept.
        let mut optional_end = usize::MAX;
        let mut index = 0;
        self.spend(body.len(), name.pos);
        while index < body.len() && !self.unit.stopped {
            let mut token = body[index];
            index += 1;
            token.pos = name.pos;
            token.flags |= Token::EXPANDED;
            let parameter = token.sym.0 as usize;
            match token.kind {
                Kind::Paste => result.pasting = true,
                Kind::Stringify => {
                    let string = self.stringify(arguments.get(parameter), token);
                    self.append(&mut result, &[string], token);
                }
                Kind::Parameter
                    if result.pasting
                        || (index < body.len() && matches!(body[index].kind, Kind::Paste)) =>
                {
                    let argument = arguments.get(parameter);
                    let is_rest = definition.variadic && parameter + 1 == count;
                    // GNU: `, ## __VA_ARGS__` pastes nothing, and drops the comma of a missing list.
                    if is_rest
                        && result.pasting
                        && (!result.placemarker || arguments.omits_rest)
                        && result.tokens.last().is_some_and(|last| last.is(sym::COMMA))
                    {
                        result.pasting = false;
                        token.flags = argument.first().map_or(0, |first| first.flags);
                        if arguments.omits_rest && count > 1 {
                            result.tokens.pop();
                        }
                    }
                    self.spend(argument.len(), name.pos);
                    self.append(&mut result, argument, token);
                }
                Kind::Parameter => {
                    let argument =
                        self.expanded_argument(&mut expanded, arguments, parameter, &mut result);
                    self.spend(argument.len(), name.pos);
                    self.append(&mut result, argument, token);
                }
                _ if index - 1 == optional_end => {}
                _ if definition.variadic && token.is(sym::HASH) => {
                    let end = closing(body, index + 1).unwrap_or(index);
                    let (kept, _) =
                        self.substitute(name, definition, &body[index..=end], arguments);
                    let string = self.stringify(&kept, token);
                    self.append(&mut result, &[string], token);
                    index = end + 1;
                }
                _ if definition.variadic && token.is(sym::VA_OPT) => {
                    let Some(end) = closing(body, index) else {
                        let message = "`__VA_OPT__` must be followed by tokens in parentheses";
                        self.unit
                            .report(Problem::error(body[index - 1].pos, message));
                        break;
                    };
                    if self
                        .expanded_argument(&mut expanded, arguments, count - 1, &mut result)
                        .is_empty()
                        || end == index + 1
                    {
                        index = end + 1;
                        self.append(&mut result, &[], token);
                    } else {
                        (index, optional_end) = (index + 1, end);
                        result.spaced |= token.flags & Token::SPACED;
                    }
                }
                _ if result.pasting || result.spaced != 0 => {
                    self.append(&mut result, &[token], token)
                }
                _ => {
                    token.dep = name.dep;
                    result.tokens.push(token);
                    result.placemarker = false;
                }
            }
        }
        (result.tokens, result.spaced)
    }

    fn expanded_argument<'c>(
        &mut self,
        cache: &'c mut Vec<Option<Vec<Token>>>,
        arguments: &'c Arguments,
        index: usize,
        result: &mut Replacement,
    ) -> &'c [Token] {
        let argument = arguments.get(index);
        let mut at = 0;
        while at < argument.len() && self.macros.index.get(argument[at].sym) == 0 {
            at += 1;
        }
        if at == argument.len() && self.expansion.consulted.is_none() {
            return argument;
        }
        if cache.len() <= index {
            cache.resize(index + 1, None);
        }
        if cache[index].is_none() {
            let outer_seam = std::mem::take(&mut self.expansion.seam);
            let mut tokens = self.expand_all(argument, result.name.pos);
            // A macro that is empty here and not elsewhere may stand anywhere in the argument.
            let seam = std::mem::replace(&mut self.expansion.seam, outer_seam);
            match tokens.last_mut() {
                Some(last) => last.dep = last.dep.or(seam),
                None => result.name.dep = result.name.dep.or(seam),
            }
            cache[index] = Some(tokens);
        }
        cache[index].as_deref().unwrap_or_default()
    }

    /// Adds an operand that stands where `place` does in the replacement list.
    fn append(&mut self, result: &mut Replacement, operand: &[Token], place: Token) {
        let pasting = std::mem::take(&mut result.pasting);
        if !pasting {
            result.spaced |= place.flags & Token::SPACED;
        }
        let [first, rest @ ..] = operand else {
            result.placemarker |= !pasting;
            return;
        };
        if !self.has_room(result.tokens.len() + rest.len(), place.pos) {
            return;
        }
        let mut first = *first;
        first.flags = first.flags & !Token::SPACED | std::mem::take(&mut result.spaced);
        if pasting
            && !result.placemarker
            && let Some(left) = result.tokens.pop()
        {
            first = self.paste(left, first, result.name);
        }
        result.placemarker = false;
        let start = result.tokens.len();
        result.tokens.push(first);
        result.tokens.extend_from_slice(rest);
        if result.name.dep.is_some() {
            for token in &mut result.tokens[start..] {
                token.dep = token.dep.or(result.name.dep);
            }
        }
    }

    fn paste(&mut self, left: Token, right: Token, name: Token) -> Token {
        let symbols = &self.unit.symbols;
        let text = [symbols.text(left.sym), symbols.text(right.sym)].concat();
        self.spend(text.len() / 4, name.pos);
        let mut cursor = Cursor::new(0, text.len());
        let token = cursor.next(&text, &mut self.unit.symbols);
        if token.is_end() || token.has(Token::SPACED) || cursor.at < text.len() {
            let (left_text, right_text) = (self.unit.quote(left.sym), self.unit.quote(right.sym));
            let message = format!(
                "the macro {} pastes {left_text} and {right_text}, which do not form one token",
                self.unit.quote(name.sym)
            );
            self.unit
                .report(Problem::error(name.pos, message).help("remove the `##` between them"));
            return left;
        }
        Token {
            flags: left.flags & Token::SPACED | Token::EXPANDED,
            dep: left.dep.or(right.dep),
            pos: name.pos,
            ..token
        }
    }

    fn stringify(&mut self, argument: &[Token], place: Token) -> Token {
        let (mut text, mut dep) = (String::from('"'), Dep::NONE);
        for (index, token) in argument.iter().enumerate() {
            if index > 0 && token.has(Token::SPACED) {
                text.push(' ');
            }
            let (spelling, before) = (self.unit.symbols.text(token.sym), text.len());
            match token.kind {
                Kind::String | Kind::Character => {
                    text.push_str(&spelling.replace('\\', "\\\\").replace('"', "\\\""));
                }
                _ => text.push_str(spelling),
            }
            dep = dep.or(token.dep);
            if !self.spend(1 + (text.len() - before) / 4, place.pos) {
                break;
            }
        }
        text.push('"');
        Token {
            kind: Kind::String,
            sym: self.unit.symbols.intern(&text),
            dep,
            ..place
        }
    }

    /// Tokens as text, with a space wherever the source has some.
    pub(super) fn spell(&mut self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.has(Token::SPACED) && !text.is_empty() {
                text.push(' ');
            }
            let length = self.unit.symbols.text(token.sym).len();
            if !self.spend(length / 4, token.pos) {
                break;
            }
            text.push_str(self.unit.symbols.text(token.sym));
        }
        text
    }
}

/// The index of the `)` that closes the `(` at `open`.
fn closing(body: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, token) in body.iter().enumerate().skip(open) {
        match (token.kind, token.sym) {
            (Kind::Punctuator, sym::L_PAREN) => depth += 1,
            (Kind::Punctuator, sym::R_PAREN) if depth == 1 => return Some(index),
            (Kind::Punctuator, sym::R_PAREN) if depth > 1 => depth -= 1,
            (Kind::Identifier, sym::VA_OPT) => return None,
            _ if depth == 0 => return None,
            _ => {}
        }
    }
    None
}
