//! Random macros and calls expand to the tokens that clang gives.

use clbake_frontend::Severity;
use fastrand::Rng;

use crate::{assert_none, cases, clang, one_in, pick, run};

#[test]
fn macros_expand_as_in_clang() {
    assert_same_tokens(&cases(2000, |rng, _| program(rng)));
}

/// Where clang accepts a source we give its tokens and no error; where it refuses, so do we.
#[track_caller]
pub fn assert_same_tokens(sources: &[String]) {
    let mut differences = Vec::new();
    let mut accepted = 0;
    for (source, clang) in sources.iter().zip(clang::preprocess(sources)) {
        let (tokens, mut errors) = run(clbake_frontend::preprocess, source);
        errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
        accepted += usize::from(clang.errors.is_empty());
        differences.push(match (clang.errors.first(), errors.first()) {
            (Some(_), Some(_)) => continue,
            (None, None) if tokens == clang.tokens => continue,
            (None, None) => {
                let (theirs, ours) = (clang.tokens.join(" "), tokens.join(" "));
                format!("{source}clang: {theirs}\nours:  {ours}")
            }
            (Some(error), None) => format!("{source}only clang refuses: {error}"),
            (None, Some(error)) => format!("{source}only we refuse: {error}"),
        });
    }
    assert_none(differences);
    assert!(
        accepted * 2 > sources.len(),
        "clang accepts only {accepted} cases, too few to compare tokens"
    );
}

/// So few names that macros often reach themselves and each other. Pasting `A` to `B` gives a third.
const NAMES: [&str; 5] = ["A", "B", "AB", "F", "G"];
const WORDS: [&str; 4] = ["a", "b", "1", "0x2"];
const OTHERS: [&str; 9] = [
    "+",
    "-",
    "<",
    "=",
    ".5e+1f",
    "[",
    r#""s \n""#,
    r#"'"'"#,
    r"'\\'",
];
const PARAMETER_LISTS: [&[&str]; 8] = [
    &[],
    &["x"],
    &["x"],
    &["x", "y"],
    &["x", "y"],
    &["..."],
    &["x", "..."],
    &["x", "rest..."],
];

/// A macro's parameters as they are declared; `None` if it is object-like.
type Parameters = Option<&'static [&'static str]>;

fn program(rng: &mut Rng) -> String {
    let macros = NAMES.map(|_| (!one_in(rng, 3)).then(|| pick(rng, &PARAMETER_LISTS)));
    let mut writer = Writer {
        rng,
        macros,
        scope: None,
    };
    let mut source = String::new();
    for (name, parameters) in NAMES.into_iter().zip(macros) {
        writer.scope = parameters;
        let list = parameters.map_or(String::new(), |list| format!("({})", list.join(", ")));
        let body = writer.replacement_list().replace('\n', " \\\n");
        source += &format!("#define {name}{list} {body}\n");
    }
    writer.scope = None;
    for _ in 0..2 {
        source += &writer.call(2);
        // A name at the end of the expansion may take these as its arguments.
        source += pick(writer.rng, &["", "", " ;", "(a)", " (A, b)", "\n()(1))"]);
        source.push('\n');
    }
    // Closes the calls that replacement lists have left open.
    source + ")))\n"
}

struct Writer<'a> {
    rng: &'a mut Rng,
    macros: [Parameters; NAMES.len()],
    /// The parameters of the macro whose replacement list is being written.
    scope: Parameters,
}

impl Writer<'_> {
    fn replacement_list(&mut self) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.usize(..=3) {
            text += &match self.rng.usize(..16) {
                0..=2 => self.paste(),
                3 => pick(self.rng, &[",", ",", "()", "(", ")"]).to_owned(),
                4 => self.call(0).trim_end_matches(')').to_owned(),
                _ => self.piece(1),
            };
            text += self.gap(&text);
        }
        text
    }

    fn paste(&mut self) -> String {
        if let Some(rest) = self.variadic().filter(|_| self.rng.bool()) {
            return format!(", ## {rest}");
        }
        let operands: Vec<_> = (0..self.rng.usize(2..=3))
            .map(|_| {
                self.parameter()
                    .filter(|_| !one_in(self.rng, 3))
                    .unwrap_or_else(|| pick(self.rng, &["A", "B", "a", "1"]))
            })
            .collect();
        operands.join(pick(self.rng, &["##", " ## "]))
    }

    fn call(&mut self, depth: usize) -> String {
        let index = self.rng.usize(..NAMES.len());
        let Some(parameters) = self.macros[index] else {
            return NAMES[index].to_owned();
        };
        let count = match parameters.last() {
            Some(last) if last.ends_with("...") => parameters.len() - 1 + self.rng.usize(..3),
            _ => parameters.len(),
        };
        let arguments: Vec<_> = (0..count).map(|_| self.argument(depth)).collect();
        let (gap, comma) = (self.gap(""), pick(self.rng, &[",", ", "]));
        format!("{}{gap}({})", NAMES[index], arguments.join(comma))
    }

    fn argument(&mut self, depth: usize) -> String {
        let mut text = String::new();
        for _ in 0..pick(self.rng, &[0, 1, 1, 1, 2]) {
            text += &self.piece(depth);
            text += self.gap(&text);
        }
        text
    }

    /// A few tokens with balanced brackets.
    fn piece(&mut self, depth: usize) -> String {
        match (self.rng.usize(..16), self.parameter()) {
            (0..=4, Some(parameter)) => parameter.to_owned(),
            (5, Some(parameter)) => format!("#{parameter}"),
            (0 | 6..=9, _) if depth > 0 => self.call(depth - 1),
            (10, _) if depth > 0 => format!("({})", self.argument(depth - 1)),
            (1 | 11..=13, _) => pick(self.rng, &NAMES).to_owned(),
            (14, _) => pick(self.rng, &OTHERS).to_owned(),
            _ => pick(self.rng, &WORDS).to_owned(),
        }
    }

    /// White space to follow `text`, or none where that cannot join two tokens.
    fn gap(&mut self, text: &str) -> &'static str {
        if (text.is_empty() || text.ends_with([')', '(', ',', '"'])) && !one_in(self.rng, 3) {
            ""
        } else {
            pick(self.rng, &[" ", " ", " ", " ", " ", "  ", "/**/", "\n"])
        }
    }

    fn parameter(&mut self) -> Option<&'static str> {
        self.rng.choice(self.scope?).copied().map(name_in_body)
    }

    fn variadic(&self) -> Option<&'static str> {
        let last = self.scope?.last()?;
        last.ends_with("...").then(|| name_in_body(last))
    }
}

fn name_in_body(parameter: &str) -> &str {
    match parameter {
        "..." => "__VA_ARGS__",
        named => named.trim_end_matches("..."),
    }
}
