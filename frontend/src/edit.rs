//! Reads a program again after an edit, and finds out whether its interface has changed.
//!
//! This runs inside applications, which do not compile the parser. So both texts are preprocessed
//! and cut into declarations, without the bodies of functions. The declarations that the interface
//! reaches must still be there, token for token. That covers the typical device. For the real one,
//! the new flat source ends in the checks of the old, which the driver then evaluates.

use std::collections::{HashMap, HashSet, VecDeque};

use clbake_lean::Collect;

use crate::{
    Diagnostic, Flat, Open, Reading, Request, Severity,
    flatten::{CheckLine, InterfaceChecks, KernelPlace, NoChecks, Presence},
    preprocess::Preprocessor,
    symbol::Symbols,
    token::Token,
};

/// A program as the host was compiled for it.
pub struct Original<'a, 'o> {
    /// Opens the files as they were.
    pub open: &'a mut Open<'o>,
    /// The flat source, without values for the run-time defines.
    pub flat: &'a Flat,
    /// The kernels that have a handle, in the order of the interface.
    pub kernels: &'a [&'a str],
    /// The constants of the interface.
    pub constants: &'a [&'a str],
}

/// Reads the edited program; [`Reading::interface`] stays empty. Also gives the first change to the
/// interface. A syntax error can look like such a change, so report it only if the program builds.
#[inline]
pub fn read_edited(
    request: &Request,
    open: &mut Open<'_>,
    original: Original<'_, '_>,
) -> (Reading, Option<Diagnostic>) {
    let before = Declarations::of(&mut Preprocessor::read(request, original.open));
    let mut preprocessor = Preprocessor::read(request, open);
    let after = Declarations::of(&mut preprocessor);

    let roots = original.kernels.iter().chain(original.constants).copied();
    let Some(name) = before.first_change(&after, roots) else {
        let checks = OriginalChecks {
            flat: original.flat,
            kernels: original.kernels,
            declarations: &after,
        };
        return (preprocessor.finish(&checks), None);
    };
    let place = after.last_named(name).map(|(token, _)| token.pos);
    let what = if place.is_some() {
        "has changed"
    } else {
        "is gone"
    };
    let message = format!("`{name}` {what}, and the Rust code was compiled for it as it was");
    let help = if original.constants.contains(&name) {
        "rebuild the application. Rust sees macros and enums in `consts`; a value that you want \
         to edit while it runs can be a variable, such as `constant float GAIN = 2.0f;`"
    } else {
        "rebuild the application, or undo this edit"
    };
    let change = Diagnostic {
        location: place.map(|pos| preprocessor.unit.sources.positions.location(pos, pos)),
        help: Some(help.to_owned()),
        ..Diagnostic::new(Severity::Error, message)
    };
    (preprocessor.finish(&NoChecks), Some(change))
}

/// A declaration at file scope without its function body, or a macro with its expansion.
struct Declaration {
    first: Token,
    words: Vec<String>,
    /// The value of `#pragma pack` where it starts.
    pack: u64,
    is_function: bool,
}

#[derive(Default)]
struct Declarations {
    all: Vec<Declaration>,
    /// For each name, the declarations that seem to declare it: its token there, and their index.
    /// One too many only makes the comparison stricter.
    by_name: HashMap<String, Vec<(Token, usize)>>,
}

impl Declarations {
    #[inline]
    fn of(preprocessor: &mut Preprocessor<'_>) -> Self {
        let macros = preprocessor.portable_macros();
        let Preprocessor { unit, output, .. } = preprocessor;
        let symbols = &unit.symbols;
        let mut declarations = Self::default();
        let mut start = 0;
        while start < output.tokens.len() {
            let head = Head::read(&output.tokens[start..], symbols);
            let mut packs = output.packs.iter();
            let pack = packs.rfind(|(from, ..)| *from <= start);
            let declaration = Declaration {
                pack: pack.map_or(0, |(_, value, _)| *value),
                is_function: head.is_function,
                ..Declaration::new(&output.tokens[start..][..head.len], symbols)
            };
            declarations.add(declaration, &head.names, symbols);
            start += head.len + head.body_len;
        }
        for (name, expansion) in macros.iter().filter(|(_, tokens)| !tokens.is_empty()) {
            let name = Token {
                sym: *name,
                ..expansion[0]
            };
            declarations.add(Declaration::new(expansion, symbols), &[name], symbols);
        }
        declarations
    }

    #[inline]
    fn add(&mut self, declaration: Declaration, names: &[Token], symbols: &Symbols) {
        for &name in names {
            let places = self.by_name.entry(symbols.text(name.sym).to_owned());
            places.or_default().push((name, self.all.len()));
        }
        self.all.push(declaration);
    }

    #[inline]
    fn named(&self, name: &str) -> impl Iterator<Item = (Token, &Declaration)> {
        let places = self.by_name.get(name).into_iter().flatten();
        places.map(|&(token, index)| (token, &self.all[index]))
    }

    /// A definition comes after its prototypes.
    #[inline]
    fn last_named(&self, name: &str) -> Option<(Token, &Declaration)> {
        self.named(name).last()
    }

    /// The first name, among `roots` and what their declarations mention, that `after` declares
    /// differently or not at all.
    #[inline]
    fn first_change<'a>(
        &'a self,
        after: &Self,
        roots: impl Iterator<Item = &'a str>,
    ) -> Option<&'a str> {
        let mut pending = VecDeque::from_iter(roots.map(|name| (name, true)));
        let mut seen = HashSet::new();
        while let Some((name, is_root)) = pending.pop_front() {
            if !seen.insert(name) {
                continue;
            }
            for (_, old) in self.named(name) {
                // No type depends on a function, but a parameter may share its name with one.
                if old.is_function && !is_root {
                    continue;
                }
                let mut candidates = after.named(name);
                if !candidates.any(|(_, new)| new.words == old.words && new.pack == old.pack) {
                    return Some(name);
                }
                pending.extend(old.words.iter().map(|word| (word.as_str(), false)));
            }
        }
        None
    }
}

impl Declaration {
    #[inline]
    fn new(tokens: &[Token], symbols: &Symbols) -> Self {
        let words = tokens.iter().map(|token| symbols.text(token.sym));
        // The host does not see it, and it is a likely thing to try in a running program.
        let words = words.filter(|word| word.trim_matches('_') != "restrict");
        Self {
            first: tokens[0],
            words: words.map_vec(str::to_owned),
            pack: 0,
            is_function: false,
        }
    }
}

/// The extent of one declaration, in tokens, and the names in it.
#[derive(Default)]
struct Head {
    /// At least 1.
    len: usize,
    body_len: usize,
    is_function: bool,
    names: Vec<Token>,
}

impl Head {
    /// Reads the declaration with which `tokens` start. They are not empty.
    #[inline]
    fn read(tokens: &[Token], symbols: &Symbols) -> Self {
        let text = |token: &Token| symbols.text(token.sym);
        let mut head = Self::default();
        // The last two tokens outside attributes.
        let (mut earlier, mut previous): (&str, Option<&Token>) = ("", None);
        let (mut depth, mut has_enum, mut has_initializer) = (0_usize, false, false);
        while let Some(token) = tokens.get(head.len) {
            let word = text(token);
            if word.starts_with("__attribute") {
                head.len += 1 + group_len(&tokens[head.len + 1..], symbols);
                continue;
            }
            let follows_parameters = previous.is_some_and(|token| text(token) == ")");
            if depth == 0 && follows_parameters && !has_initializer && matches!(word, "{" | ";") {
                head.is_function = true;
                head.body_len = group_len(&tokens[head.len..], symbols);
                return head;
            }
            let ends_name = match word {
                "{" => true,
                ";" | "," | "[" | "(" | "=" if depth == 0 => true,
                "," | "=" | "}" => has_enum && matches!(earlier, "{" | ","),
                _ => false,
            };
            let is_name = |token: &&Token| {
                token.is_identifier() && !matches!(text(token), "struct" | "union" | "enum")
            };
            head.names
                .extend(previous.filter(|_| ends_name).filter(is_name));
            head.len += 1;
            match word {
                ";" if depth == 0 => break,
                "=" if depth == 0 => has_initializer = true,
                "enum" => has_enum = true,
                _ => depth = depth.saturating_add_signed(nesting(word)),
            }
            (earlier, previous) = (previous.map_or("", text), Some(token));
        }
        head
    }
}

/// The number of tokens from the first to the bracket that closes it, or 1 if it opens none.
#[inline]
fn group_len(tokens: &[Token], symbols: &Symbols) -> usize {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += nesting(symbols.text(token.sym));
        depth <= 0
    });
    last.map_or(tokens.len(), |last| last + 1)
}

#[inline]
fn nesting(word: &str) -> isize {
    match word {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The checks of the original flat source, placed at the declarations of the edited program.
struct OriginalChecks<'a> {
    flat: &'a Flat,
    kernels: &'a [&'a str],
    declarations: &'a Declarations,
}

impl InterfaceChecks for OriginalChecks<'_> {
    #[inline]
    fn kernels(&self) -> Vec<KernelPlace> {
        let place = |kernel: &&str| {
            let (name, declaration) = self.declarations.last_named(kernel)?;
            let first = declaration.first.pos;
            Some(KernelPlace { name, first })
        };
        self.kernels.iter().filter_map(place).collect_vec()
    }

    #[inline]
    fn prelude(&self, _: &Symbols) -> Vec<String> {
        self.flat.prelude().map_vec(str::to_owned)
    }

    #[inline]
    fn lines(&self, _: &Symbols, _: &[Presence]) -> Option<Vec<CheckLine>> {
        let failure = |message: &str| {
            // Each message quotes the kernel or type that it is about.
            let quoted = message.split('`').nth(1);
            let mut names = quoted.iter().chain(self.kernels);
            let (name, _) = names.find_map(|name| self.declarations.last_named(name))?;
            Some((message.to_owned(), name.pos))
        };
        let line = |(text, message): (&str, Option<&str>)| CheckLine {
            text: text.to_owned(),
            failure: message.and_then(failure),
        };
        Some(self.flat.checks().map_vec(line))
    }
}
