//! What of a program's files can change its binaries, as bytes for a bundle to hash.
//!
//! That is each file's tokens, and where each search for a header ended. Comments and white space
//! are left out, except where a compiler can see them:
//!
//! - a directive ends with its line, and `#define f(x)` is not `#define f (x)`;
//! - `__LINE__` shows the line, so lines count wherever it, or a macro that leads to it, is used;
//! - `#x` shows where an argument has spaces, so spaces count in the uses of such a macro, and in
//!   the macros that those uses name;
//! - with `-g` the binary holds lines and columns, so the whole text counts.
//!
//! No macro is expanded and no conditional is decided: the result holds for every device. Bundles
//! store its hash, so every later release must give the same bytes for the same files.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use clbake_frontend::{
    Input, Request,
    lexer::{scan, skip_space},
    source::{Outline, Text, Verb, literal, path},
};
use clbake_lean::{Collect, PushAll};

/// The fingerprint of the program that was read from `inputs` with `request`.
pub fn fingerprint(request: &Request, inputs: &[Input]) -> String {
    let files = in_search_order(request, inputs);
    let texts = files.iter().map_vec(|file| code(file, request));
    let defines = request.defines.iter();
    let defines = defines.map(|define| format!("#define {} {}\n", define.name(), define.value()));
    let defines = Text::new(defines.collect());
    // The defines are last, so that the other indices are those of `files`.
    let (of_defines, mut phrases) = (phrases(&defines), texts.iter().map_vec(phrases));
    phrases.push(of_defines);

    let macros = Macros::new(phrases.iter().flatten());
    let names_files = macros.words.contains("__FILE__") || macros.words.contains("__FILE_NAME__");
    let keeps_text = request
        .options
        .iter()
        .any(|option| option.starts_with("-g"));
    let index_of = indices_by_path(&files);

    let mut out = String::new();
    for (index, file) in files.iter().enumerate() {
        out.push_str("file\n");
        if names_files {
            _ = writeln!(
                out,
                "named {}",
                path::portable(&file.path, &mut [].into_iter())
            );
        }
        for (header, found) in &file.lookups {
            let found: Option<&usize> = found.as_ref().and_then(|path| index_of.get(path));
            _ = match found {
                Some(index) => writeln!(out, "found {header} as {index}"),
                None => writeln!(out, "missed {header}"),
            };
        }
        if keeps_text {
            _ = writeln!(out, "text {} {}", file.text.len(), file.text);
        }
        for phrase in &phrases[index] {
            phrase.write(&mut out, &texts[index], &macros);
        }
    }
    out
}

/// The request's own files, and then each header when it is first found. Unlike the order of
/// paths, this is the same on every machine.
fn in_search_order<'a>(request: &Request, inputs: &'a [Input]) -> Vec<&'a Input> {
    let mut unplaced = indices_by_path(&inputs.iter().collect_vec());
    let (mut files, mut paths, mut next) = (Vec::new(), request.files.iter().collect_vec(), 0);
    while let Some(&path) = paths.get(next) {
        if let Some(index) = unplaced.remove(path) {
            files.push(&inputs[index]);
            for (_, found) in &inputs[index].lookups {
                paths.push_all(found.as_ref());
            }
        }
        next += 1;
    }
    files
}

fn indices_by_path<'a>(files: &[&'a Input]) -> HashMap<&'a String, usize> {
    let mut indices = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        indices.insert(&file.path, index);
    }
    indices
}

fn code(file: &Input, request: &Request) -> Text {
    let is_root = request.files.contains(&file.path);
    let unwrapped = is_root.then(|| literal::unwrap(&file.text)).flatten();
    Text::new(unwrapped.unwrap_or_else(|| file.text.clone()))
}

struct Word<'a> {
    text: &'a str,
    offset: usize,
    follows_space: bool,
}

/// Tokens that may be expanded together: a directive, or a token outside parentheses with the
/// parentheses that follow it. A directive within those parentheses comes before the phrase.
#[derive(Default)]
struct Phrase<'a> {
    verb: Option<Verb>,
    words: Vec<Word<'a>>,
}

fn phrases(text: &Text) -> Vec<Phrase<'_>> {
    let code = text.code();
    let outline = Outline::new(code, usize::MAX);
    let directives = outline.map_or(Vec::new(), |outline| outline.directives);
    let (mut phrases, mut open) = (Vec::new(), Phrase::default());
    let (mut at, mut depth) = (0, 0_usize);
    for directive in directives.iter().map(Some).chain([None]) {
        let end = directive.map_or(code.len(), |directive| directive.start as usize);
        for word in words(code, at, end) {
            if depth == 0 && word.text != "(" {
                phrases.push(std::mem::take(&mut open));
            }
            match word.text {
                "(" => depth += 1,
                ")" => depth = depth.saturating_sub(1),
                _ => {}
            }
            open.words.push(word);
        }
        if let Some(directive) = directive {
            at = directive.end as usize;
            phrases.push(Phrase {
                verb: Some(directive.verb),
                words: words(code, end, at).collect_vec(),
            });
            // This marks the directive's place among the other tokens.
            open.words.push(Word {
                text: "\n",
                offset: end,
                follows_space: false,
            });
        }
    }
    phrases.push(open);
    phrases
}

fn words(code: &str, mut at: usize, end: usize) -> impl Iterator<Item = Word<'_>> {
    std::iter::from_fn(move || {
        let offset = skip_space(code.as_bytes(), at, end);
        let follows_space = offset > at;
        at = (offset < end).then(|| scan(code.as_bytes(), offset, end).1)?;
        Some(Word {
            text: &code[offset..at],
            offset,
            follows_space,
        })
    })
}

impl<'a> Phrase<'a> {
    /// The macro that it defines.
    fn defined_name(&self) -> Option<&'a str> {
        let name = self
            .words
            .get(2)
            .filter(|_| self.verb == Some(Verb::Define));
        name.map(|name| name.text)
    }

    /// The tokens in which macros may be expanded.
    fn uses(&self) -> impl Iterator<Item = &'a str> {
        let head = if self.defined_name().is_some() { 3 } else { 0 };
        self.words[head..].iter().map(|word| word.text)
    }

    fn uses_any(&self, names: &HashSet<&str>) -> bool {
        !names.is_empty() && self.uses().any(|name| names.contains(name))
    }

    fn write(&self, out: &mut String, text: &Text, macros: &Macros<'_>) {
        let defined = self.defined_name();
        let has_lines = match self.verb {
            // `__LINE__` is the line where a macro is used, wherever it is defined.
            Some(Verb::Define) => false,
            Some(Verb::Line) => !macros.show_lines.is_empty(),
            _ => self.uses_any(&macros.show_lines),
        };
        let has_spaces = self.uses_any(&macros.stringify)
            || defined.is_some_and(|name| macros.stringified.contains(name));
        for (index, word) in self.words.iter().enumerate() {
            out.push_str(word.text);
            let may_open_parameters = defined.is_some() && index == 3 && word.text == "(";
            if word.follows_space && (may_open_parameters || (has_spaces && index > 0)) {
                out.push_str("\0spaced");
            }
            if has_lines && word.text != "\n" {
                _ = write!(out, "\0{}", text.line_at(text.written_offset(word.offset)));
            }
            // No token holds a NUL.
            out.push_str("\0\0");
        }
        if self.verb.is_some() {
            out.push_str("\0end\n");
        }
    }
}

/// The names whose use may let a compiler see white space, in any branch of any conditional.
struct Macros<'a> {
    /// Every token of the program.
    words: HashSet<&'a str>,
    /// `__LINE__`, and the macros that lead to it.
    show_lines: HashSet<&'a str>,
    /// The macros that have the operator `#`, or that lead to one that has.
    stringify: HashSet<&'a str>,
    /// The macros whose expansion may be turned into a string.
    stringified: HashSet<&'a str>,
}

impl<'a> Macros<'a> {
    fn new(phrases: impl Iterator<Item = &'a Phrase<'a>> + Clone) -> Self {
        let (mut words, mut users, mut used) = (HashSet::new(), Links::new(), Links::new());
        for phrase in phrases.clone() {
            for word in &phrase.words {
                words.insert(word.text);
            }
            let Some(name) = phrase.defined_name() else {
                continue;
            };
            for word in phrase.uses() {
                users.entry(word).or_default().push(name);
                used.entry(name).or_default().push(word);
            }
        }

        let line_names = vec!["__LINE__", "__builtin_LINE"];
        let show_lines = reach(line_names, &users, &words);
        let with_operator = |operator: &str| users.get(operator).map_or(&[][..], Vec::as_slice);
        let with_operator = [with_operator("#"), with_operator("%:")].concat();
        let stringify = reach(with_operator, &users, &words);
        let mut uses = Vec::new();
        for phrase in phrases.filter(|phrase| phrase.uses_any(&stringify)) {
            uses.push_all(phrase.uses());
        }
        let stringified = reach(uses, &used, &words);
        Self {
            words,
            show_lines,
            stringify,
            stringified,
        }
    }
}

type Links<'a> = HashMap<&'a str, Vec<&'a str>>;

/// Those of the names in `pending` that the program has, and all that `links` lead to from them.
/// If `##` could paste one of these together from two of `words`, its first half counts as well.
fn reach<'a>(
    mut pending: Vec<&'a str>,
    links: &Links<'a>,
    words: &HashSet<&'a str>,
) -> HashSet<&'a str> {
    /// Keeps the work on each name bounded.
    const LONGEST_FIRST_HALF: usize = 128;

    let pastes = words.contains("##") || words.contains("%:%:");
    let mut reached = HashSet::new();
    while let Some(name) = pending.pop() {
        if !words.contains(name) || !reached.insert(name) {
            continue;
        }
        pending.extend_from_slice(links.get(name).map_or(&[], Vec::as_slice));
        if pastes {
            for cut in 1..name.len().min(LONGEST_FIRST_HALF) {
                if let Some((first, second)) = name.split_at_checked(cut)
                    && words.contains(second)
                {
                    pending.push(first);
                }
            }
        }
    }
    reached
}
