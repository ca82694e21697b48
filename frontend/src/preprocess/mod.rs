//! The C99 preprocessor, run as a typical device would run it.
//!
//! Besides tokens, it records what another device could see differently (see `device`), and what
//! each `#include` led to, which the flat source is later built from.

mod branch;
mod condition;
mod device;
mod expand;
mod hints;
mod include;
mod macros;
mod pragma;
mod predefined;
mod runtime;
mod skipped;
mod substitute;
mod untaken;

use std::sync::Arc;

pub(crate) use include::Choice;
pub(crate) use macros::fingerprint;
pub use predefined::{DRIVER_CONSTANTS, is_optional_extension, is_typical};
pub use untaken::{SkippedDeclarations, Untaken};

use clbake_lean::PushAll;

use self::{
    branch::Group,
    macros::{Macros, Origin},
    pragma::Pragmas,
    runtime::RuntimeNames,
};
use crate::{
    Request,
    lexer::Cursor,
    limit::{self, Limit},
    source::{Directive, Failure, File, Renumbering, Verb, path},
    symbol::{Sym, SymbolTable, sym},
    table::Table,
    token::{Dep, Kind, Pos, Token},
    unit::{Problem, Unit},
};

/// How much the preprocessor does, and objects to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Produces tokens and reports every error.
    Full,
    /// Follows directives only, and leaves to the driver whatever it may see differently.
    Directives,
}

/// What the parser gets.
#[derive(Default)]
pub struct Output {
    pub tokens: Vec<Token>,
    /// From which token on `#pragma pack` has which value (zero for none), and what that depends on.
    pub packs: Vec<(usize, u64, Dep)>,
    /// From which token on the enclosing branches depend on what.
    pub regions: Vec<(usize, Dep)>,
    pub untaken: Untaken,
    /// Each use of a macro that only some builds define, with how many tokens come before it. Where
    /// it is undefined, its name might mean something else. Also each that leaves no token in only
    /// some builds.
    pub doubtful_macros: Vec<(usize, Dep)>,
    /// The names that a condition has taken for undefined on every device; and `__COUNTER__`, if
    /// it is used, as a driver's own headers may have counted too.
    pub undefined_names: Vec<Sym>,
    skipped: Vec<skipped::Skipped>,
    /// The macros that are defined at the end.
    pub macros: Vec<Sym>,
    /// Each `#define` of the program, in order.
    pub definitions: Vec<Definition>,
    /// The pragmas that only a driver acts on, each with how many tokens come before it.
    pub pragmas: Vec<(usize, String)>,
    /// Whether the program enables or requires an extension whose built-ins we cannot know.
    pub foreign_extension: bool,
    /// Whether a text define with no known value may declare names. No name can then be called
    /// undeclared, so only the interface is checked.
    pub has_unknown_declarations: bool,
}

/// Where a macro is defined.
pub struct Definition {
    pub name: Sym,
    pub pos: Pos,
    pub tokens_before: usize,
}

/// What a directive did, where its text alone does not say.
pub(crate) enum Visit {
    Include {
        file: Arc<File>,
        /// `None` if a guard made it needless to enter the file.
        inclusion: Option<usize>,
        choice: Choice,
    },
    /// The result of a condition with a computed `__has_include`.
    Condition(bool),
}

/// For each inclusion: the offsets of directives, in order, with what they did.
#[derive(Default)]
pub(crate) struct Visits(Vec<Vec<(u32, Visit)>>);

impl Visits {
    fn add(&mut self, inclusion: usize, directive: Directive, visit: Visit) {
        while self.0.len() <= inclusion {
            self.0.push(Vec::new());
        }
        self.0[inclusion].push((directive.start, visit));
    }

    pub fn get(&self, inclusion: Option<usize>, directive: Directive) -> Option<&Visit> {
        let visits = self.0.get(inclusion?)?;
        let (start, visit) =
            visits.get(visits.partition_point(|visit| visit.0 < directive.start))?;
        (*start == directive.start).then_some(visit)
    }
}

/// A file that is being read.
struct Frame {
    file: Arc<File>,
    inclusion: usize,
    /// The text up to the next directive.
    cursor: Cursor,
    next_directive: usize,
    /// How many of the open conditionals belong to the files around it.
    outer_groups: usize,
}

pub struct Preprocessor<'a> {
    pub unit: Unit<'a>,
    pub output: Output,
    /// The inclusions of the request's defines and files, in order.
    pub roots: Vec<usize>,
    pub(crate) visits: Visits,
    /// The files in which `once` took effect, by identity, and what that depends on.
    pub once: Table<Option<Dep>>,
    mode: Mode,
    /// The files still to be joined, last first.
    queue: Vec<(Arc<File>, Origin)>,
    origin: Origin,
    frames: Vec<Frame>,
    groups: Vec<Group>,
    branches: u32,
    /// How many computed includes there were, and for each name the last that consulted it.
    choices: u32,
    last_choice: SymbolTable,
    macros: Macros,
    pragmas: Pragmas,
    runtime: RuntimeNames,
    /// The device macros that the program requires, and that every device therefore defines.
    required: Vec<Sym>,
    expansion: expand::State,
}

impl<'a> Preprocessor<'a> {
    pub(crate) fn run(unit: Unit<'a>, request: &Request, mode: Mode) -> Self {
        let mut this = Self {
            unit,
            output: Output::default(),
            roots: Vec::new(),
            visits: Visits::default(),
            once: Table::default(),
            mode,
            queue: Vec::new(),
            origin: Origin::Source,
            frames: Vec::new(),
            groups: Vec::new(),
            branches: 0,
            choices: 0,
            last_choice: SymbolTable::default(),
            macros: Macros::default(),
            pragmas: Pragmas::default(),
            runtime: RuntimeNames::default(),
            required: Vec::new(),
            expansion: expand::State::default(),
        };
        this.note_runtime_defines(request);
        this.note_requirements(request);
        this.queue_roots(request);
        this.define_dynamic_macros();
        this.unit.quiet = mode == Mode::Directives;
        this.enter_next_root();
        this.collect();
        this.output.macros = this.macros.defined();
        this
    }

    fn queue_roots(&mut self, request: &Request) {
        for (path, code, origin) in predefined::files(request) {
            match self.unit.sources.add(path, code) {
                Ok(file) => self.queue.push((file, origin)),
                Err(_) => self.unit.exceed(Limit::Directives, None),
            }
        }
        for path in &request.files {
            match self.unit.sources.load_root(path) {
                Ok(file) => self.queue.push((file, Origin::Source)),
                Err(Failure::Missing) => {
                    self.unit
                        .report(Problem::error(None, format!("cannot find `{path}`")));
                }
                Err(Failure::Unreadable(_, why)) => {
                    self.unit
                        .report(Problem::error(None, format!("cannot read `{path}`: {why}")));
                }
                Err(Failure::Exceeds(limit)) => self.unit.exceed(limit, None),
            }
        }
        self.queue.reverse();
    }

    fn collect(&mut self) {
        let mut depth = 0_usize;
        loop {
            let mut token = self.next_expanded();
            match token.sym {
                sym::EMPTY => break,
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => depth += 1,
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE if depth > 0 => depth -= 1,
                sym::PRAGMA => {
                    self.pragma_operator(token);
                    continue;
                }
                _ => {}
            }
            if self.skips_unknown_text(token) {
                continue;
            }
            if depth > limit::BRACKET_DEPTH {
                return self.unit.exceed(Limit::Brackets, Some(token.pos));
            }
            if self.output.tokens.len() == limit::TOKENS {
                return self.unit.exceed(Limit::Tokens, Some(token.pos));
            }
            if matches!(token.kind, Kind::String | Kind::Character)
                && self
                    .unit
                    .symbols
                    .text(token.sym)
                    .contains(char::REPLACEMENT_CHARACTER)
            {
                let problem = Problem::warning(
                    token.pos,
                    "this literal holds bytes that are not UTF-8, and the device gets U+FFFD for them",
                );
                self.unit.report(
                    problem.help(
                        "write such bytes as escapes, like `\\xe9`, or save the file as UTF-8",
                    ),
                );
            }
            if self.expansion.seam.0 != 0 {
                self.mark_seam(&mut token);
            }
            self.output.tokens.push(token);
        }
    }

    /// The next token of the files, after running the directives before it.
    fn next_from_files(&mut self) -> Token {
        while !self.unit.stopped {
            let [.., frame] = &mut *self.frames else {
                break;
            };
            if matches!(self.mode, Mode::Full) {
                let token = frame
                    .cursor
                    .next(frame.file.text.code(), &mut self.unit.symbols);
                if !matches!(token.kind, Kind::End) {
                    return token;
                }
            }
            let (file, base) = (frame.file.clone(), frame.cursor.base);
            match self.pass_directive() {
                Some(directive) => self.run_directive(&DirectiveLine {
                    file,
                    base,
                    directive,
                }),
                None => self.leave(),
            }
        }
        Token::end(0)
    }

    /// Moves the current file to the text after its next directive.
    fn pass_directive(&mut self) -> Option<Directive> {
        let frame = self.frames.last_mut()?;
        let directives = &frame.file.outline.directives;
        let directive = *directives.get(frame.next_directive)?;
        frame.next_directive += 1;
        frame.cursor.at = directive.end as usize;
        frame.cursor.end = text_end(&frame.file, frame.next_directive);
        Some(directive)
    }

    fn enter(&mut self, file: Arc<File>, parent: Option<Pos>) -> Option<usize> {
        let entered = self.unit.sources.enter(&file, parent);
        let inclusion = entered
            .map_err(|limit| self.unit.exceed(limit, parent))
            .ok()?;
        self.frames.push(Frame {
            cursor: Cursor {
                at: 0,
                end: text_end(&file, 0),
                base: self.unit.sources.positions.inclusions[inclusion].base,
            },
            file,
            inclusion,
            next_directive: 0,
            // Joined files are one text, so a conditional may open in one and close in another.
            outer_groups: if parent.is_some() {
                self.groups.len()
            } else {
                0
            },
        });
        Some(inclusion)
    }

    fn enter_next_root(&mut self) {
        if let Some((file, origin)) = self.queue.pop() {
            self.origin = origin;
            let inclusion = self.enter(file, None);
            self.roots
                .push_all(inclusion.filter(|_| origin == Origin::Source));
        }
    }

    fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else {
            return;
        };

        if let Some(offset) = frame.file.outline.open_comment {
            let problem = Problem::error(
                frame.cursor.base + offset as Pos,
                "this comment is never closed",
            );
            self.unit.report(problem.help("end it with `*/`"));
        }
        if self.frames.is_empty() && !self.queue.is_empty() {
            return self.enter_next_root();
        }
        if let Some(group) = self.groups[frame.outer_groups..]
            .last()
            .filter(|_| self.unit.errors == 0)
        {
            self.unit.report(Problem::error(
                group.pos,
                "this conditional has no `#endif`",
            ));
        }
        self.groups.truncate(frame.outer_groups);
    }

    fn run_directive(&mut self, line: &DirectiveLine) {
        match line.directive.verb {
            Verb::If | Verb::Ifdef | Verb::Ifndef => self.open_group(line),
            Verb::Elif | Verb::Elifdef | Verb::Elifndef | Verb::Else | Verb::Endif => {
                self.end_branch(line);
            }
            Verb::Define => self.define(line),
            Verb::Undef => self.undefine(line),
            Verb::Include | Verb::IncludeNext => self.include(line),
            Verb::Line => self.renumber(line),
            Verb::Once => self.include_once(),
            Verb::Pragma => {
                let tokens = self.operands(line);
                self.pragma(&tokens);
            }
            // A program may well refuse a typical device, or the sample of a run-time define.
            Verb::Error if self.branch_dep().is_some() => {}
            Verb::Error => {
                let text = line.rest().lines().next().unwrap_or_default().trim_end();
                let text: String = text.chars().take(300).collect();
                self.unit.report(Problem::error(
                    line.pos(),
                    format!("#error {text}").trim_end(),
                ));
            }
            Verb::Unknown => {
                let word = self.unit.sources.positions.token_at(line.pos()).to_owned();
                let word = self.unit.symbols.intern(&word);
                let message = format!("{} is not a directive", self.unit.quote(word));
                self.unit.report(Problem::error(line.pos(), message));
            }
            Verb::Ignored => {}
        }
    }

    /// The tokens after the directive's name.
    fn operands(&mut self, line: &DirectiveLine) -> Vec<Token> {
        let mut cursor = line.directive.cursor();
        cursor.base = line.base;
        let code = line.file.text.code();
        let mut tokens = Vec::new();
        loop {
            let token = cursor.next(code, &mut self.unit.symbols);
            if token.is_end()
                || !self.spend(1, token.pos)
                || !self.has_room(tokens.len(), token.pos)
            {
                return tokens;
            }
            tokens.push(token);
        }
    }

    fn renumber(&mut self, line: &DirectiveLine) {
        let operands = self.operands(line);
        let tokens = self.expand_all(&operands, line.pos());
        let text = |index: usize| {
            tokens
                .get(index)
                .map(|token| self.unit.symbols.text(token.sym))
        };
        let number = text(0).and_then(|digits| digits.parse::<i32>().ok());
        let name = text(1).map(|quoted| {
            let bytes = crate::literal::bytes(quoted.strip_prefix('"')?.strip_suffix('"')?)?;
            let name = String::from_utf8_lossy(&bytes);
            Some(Arc::from(path::portable(&name, &mut std::iter::empty())))
        });
        let (Some(number), None | Some(Some(_)), Some(frame)) = (number, &name, self.frames.last())
        else {
            let message = "`#line` takes a line number, and may take a file name in quotes";
            return self.unit.report(Problem::error(line.pos(), message));
        };
        let changes = &mut self.unit.sources.positions.inclusions[frame.inclusion].renumberings;
        changes.push(Renumbering {
            offset: line.directive.end as usize,
            line: number as u32,
            name: name.flatten().or_else(|| changes.last()?.name.clone()),
        });
    }

    /// The object-like macros that are the same on every device, with their expansions.
    pub fn portable_macros(&mut self) -> Vec<(Sym, Vec<Token>)> {
        let mut expansions = Vec::new();
        for (name, pos) in self.macros.portable() {
            if let Some(tokens) = self.expand_constant(name, pos) {
                expansions.push((name, tokens));
            }
        }
        expansions
    }
}

/// A directive in one inclusion of its file.
#[derive(Clone)]
struct DirectiveLine {
    file: Arc<File>,
    base: Pos,
    directive: Directive,
}

impl DirectiveLine {
    /// The position of the directive's name.
    fn pos(&self) -> Pos {
        self.base + self.directive.word
    }

    fn rest(&self) -> &str {
        self.directive.rest(self.file.text.code())
    }
}

/// Where the text before a file's directive number `index` ends.
fn text_end(file: &File, index: usize) -> usize {
    match file.outline.directives.get(index) {
        Some(directive) => directive.start as usize,
        None => file.text.code().len(),
    }
}
