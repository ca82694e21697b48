//! The code that we skipped and that other builds may compile.

use std::{collections::HashSet, sync::Arc};

use clbake_lean::{Collect, PushAll};

use crate::{
    lexer::Cursor,
    limit,
    source::{File, Sources},
    symbol::{Sym, SymbolTable, Symbols, sym},
    token::{Dep, Pos, Token},
};

/// How many places of one name are compared with a declaration before it counts as different.
const MOST_COMPARISONS: usize = 16;
/// How many tokens of a macro's use are compared.
const LONGEST_USE: usize = 64;
/// In place of an offset, stands for all of a file.
const WHOLE_FILE: usize = usize::MAX;

/// How the skipped declarations of a name compare with the one that we read.
pub enum SkippedDeclarations {
    None,
    Same,
    Different,
}

/// A kernel that only other builds define.
pub struct SkippedKernel {
    /// Where its keyword `kernel` stands.
    pub pos: Pos,
    pub name: Option<Sym>,
    /// What its branch depends on.
    pub dep: Dep,
}

/// Skipped text between two directives.
struct Stretch {
    file: Arc<File>,
    start: usize,
    end: usize,
    dep: Dep,
    /// The position of the file's start, if the preprocessor entered it.
    base: Option<Pos>,
}

/// A token of a stretch.
#[derive(Clone, Copy)]
struct Mention {
    sym: Sym,
    stretch: u32,
    /// The previous place, plus one, where the same name looks as if it is being declared.
    earlier: u32,
}

#[derive(Default)]
pub struct Untaken {
    stretches: Vec<Stretch>,
    /// The files and offsets of `stretches`, and whether they depend on a run-time define.
    known: HashSet<(usize, usize, bool)>,
    /// How many stretches are in `mentions`. They are only read when a question needs them.
    indexed: usize,
    mentions: Vec<Mention>,
    /// For each name, the last place in `mentions`, plus one, where it looks declared.
    declared: SymbolTable,
    named: SymbolTable,
}

impl Untaken {
    /// Adds text between two directives, and says whether it is new.
    pub(super) fn add(
        &mut self,
        file: &Arc<File>,
        base: Option<Pos>,
        start: usize,
        end: usize,
        dep: Dep,
    ) -> bool {
        let is_new = self.known.insert((file.id, start, dep.is_runtime()));
        if is_new && start < end {
            self.stretches.push(Stretch {
                file: file.clone(),
                start,
                end,
                dep,
                base,
            });
        }
        is_new
    }

    /// Adds all the text of a file, and says whether it is new.
    pub(super) fn add_file(&mut self, file: &Arc<File>, dep: Dep) -> bool {
        if !self.add(file, None, WHOLE_FILE, 0, dep) {
            return false;
        }
        let mut start = 0;
        for directive in &file.outline.directives {
            self.add(file, None, start, directive.start as usize, dep);
            start = directive.end as usize;
        }
        self.add(file, None, start, file.text.code().len(), dep);
        true
    }

    pub(super) fn add_macro(&mut self, name: Sym) {
        self.named.set(name, 1);
    }

    /// Whether another build may declare `name`, or define it as a macro.
    pub fn may_declare(&mut self, name: Sym, symbols: &mut Symbols) -> bool {
        self.index(symbols);
        self.named.get(name) != 0
    }

    /// What it depends on whether a build has code that looks as if it declares `name`.
    pub fn dep_of_declaration(&mut self, name: Sym, symbols: &mut Symbols) -> Dep {
        self.index(symbols);
        let mention = self.places(name).next().map(|index| self.mentions[index]);
        mention.map_or(Dep::NONE, |mention| {
            self.stretches[mention.stretch as usize].dep
        })
    }

    /// Compares the declaration of `name` from `first` to `last` with those that we skipped.
    pub fn compare_with_skipped(
        &mut self,
        name: Token,
        [first, last]: [Pos; 2],
        sources: &Sources<'_>,
        symbols: &mut Symbols,
    ) -> SkippedDeclarations {
        self.index(symbols);
        if self.declared.get(name.sym) == 0 {
            return SkippedDeclarations::None;
        }
        let ours = written(first, sources, symbols, &mut |token, _| token.pos >= last);
        let offset = ours.iter().position(|token| token.pos == name.pos);
        let is_same = |index: usize| {
            offset
                .and_then(|offset| index.checked_sub(offset))
                .is_some_and(|start| self.matches(start, &ours))
        };
        let mut places = self.places(name.sym).enumerate();
        if places.all(|(count, index)| count < MOST_COMPARISONS && is_same(index)) {
            SkippedDeclarations::Same
        } else {
            SkippedDeclarations::Different
        }
    }

    /// The kernels that skipped branches define, other than those that `is_known` accepts.
    /// `is_keyword` tells the spellings of `kernel`.
    pub fn kernels(
        &self,
        symbols: &mut Symbols,
        is_keyword: &dyn Fn(Sym) -> bool,
        is_known: &dyn Fn(Sym) -> bool,
    ) -> Vec<SkippedKernel> {
        let mut found = Vec::new();
        for stretch in &self.stretches {
            let Some(base) = stretch.base else { continue };
            let mut cursor = Cursor {
                at: stretch.start,
                end: stretch.end,
                base,
            };
            let mut head: Option<SkippedKernel> = None;
            let mut previous = sym::EMPTY;
            loop {
                let token = cursor.next(stretch.file.text.code(), symbols);
                match (token.sym, &mut head) {
                    (sym::EMPTY, _) => break,
                    (sym::L_BRACE, Some(_)) => found.push_all(head.take()),
                    (word, _) if is_keyword(word) => {
                        head = Some(SkippedKernel {
                            pos: token.pos,
                            name: None,
                            dep: stretch.dep,
                        });
                    }
                    (word, _) if word == sym::SEMICOLON || is_known(word) => head = None,
                    (word, Some(head)) if previous == sym::VOID && !word.is_keyword() => {
                        head.name = head.name.or(Some(word));
                    }
                    _ => {}
                }
                previous = token.sym;
            }
        }
        found
    }

    /// The files and offsets of the stretches that seem to define the kernel `name`: those with
    /// that name, or with the same use of a macro as the one that made it.
    pub fn definitions(
        &mut self,
        name: Token,
        first: Pos,
        sources: &Sources<'_>,
        symbols: &mut Symbols,
    ) -> Vec<(usize, usize)> {
        self.index(symbols);
        let opens = |index: usize| {
            self.mentions
                .get(index + 1)
                .is_some_and(|next| next.sym == sym::L_PAREN)
        };
        let mut found = self
            .places(name.sym)
            .filter(|&index| opens(index))
            .collect_vec();
        for pos in [name.pos, first] {
            let ours = written(pos, sources, symbols, &mut |token, count| {
                token.is(sym::R_PAREN) || count == LONGEST_USE
            });
            if let [head, open, ..] = ours[..]
                && open.is(sym::L_PAREN)
                && head.sym != name.sym
                && !head.sym.is_keyword()
            {
                found.push_all(
                    self.places(head.sym)
                        .take(MOST_COMPARISONS * 64)
                        .filter(|&index| self.matches(index, &ours)),
                );
            }
        }
        let stretch = |index: usize| &self.stretches[self.mentions[index].stretch as usize];
        found
            .into_iter()
            .map_vec(|index| (stretch(index).file.id, stretch(index).start))
    }

    fn places(&self, name: Sym) -> impl Iterator<Item = usize> {
        let index = |link: u32| (link as usize).checked_sub(1);
        std::iter::successors(index(self.declared.get(name)), move |&at| {
            index(self.mentions[at].earlier)
        })
    }

    fn matches(&self, start: usize, ours: &[Token]) -> bool {
        let theirs = self.mentions.get(start..start + ours.len());
        theirs.is_some_and(|theirs| {
            theirs
                .iter()
                .zip(ours)
                .all(|(theirs, ours)| theirs.sym == ours.sym)
        })
    }

    fn index(&mut self, symbols: &mut Symbols) {
        for (number, stretch) in self.stretches.iter().enumerate().skip(self.indexed) {
            let (mut cursor, code) = (
                Cursor::new(stretch.start, stretch.end),
                stretch.file.text.code(),
            );
            let mut token = cursor.next(code, symbols);
            while !token.is_end() && self.mentions.len() < limit::TOKENS {
                let next = cursor.next(code, symbols);
                let ends_declarator = matches!(
                    next.sym,
                    sym::SEMICOLON
                        | sym::COMMA
                        | sym::ASSIGN
                        | sym::ATTRIBUTE
                        | sym::L_PAREN
                        | sym::L_BRACKET
                        | sym::L_BRACE
                        | sym::R_BRACE
                        | sym::EMPTY
                );
                let earlier = self.declared.get(token.sym);
                self.mentions.push(Mention {
                    sym: token.sym,
                    stretch: number as u32,
                    earlier,
                });
                if token.is_identifier() {
                    self.named.set(token.sym, 1);
                    if ends_declarator {
                        self.declared.set(token.sym, self.mentions.len() as u32);
                    }
                }
                token = next;
            }
        }
        self.indexed = self.stretches.len();
    }
}

/// The unexpanded tokens from `pos` on, up to the one that `is_last` accepts with their count.
fn written(
    pos: Pos,
    sources: &Sources<'_>,
    symbols: &mut Symbols,
    is_last: &mut dyn FnMut(Token, usize) -> bool,
) -> Vec<Token> {
    const MOST: usize = 4096;
    let (inclusion, at) = sources.positions.split(pos);
    let code = inclusion.file.text.code();
    let mut cursor = Cursor {
        at,
        end: code.len(),
        base: inclusion.base,
    };
    let mut tokens = Vec::new();
    loop {
        let token = cursor.next(code, symbols);
        tokens.push(token);
        if token.is_end() || tokens.len() == MOST || is_last(token, tokens.len()) {
            return tokens;
        }
    }
}
