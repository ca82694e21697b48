//! What every stage shares while one program is read: symbols, files and problems.

use clbake_lean::{Collect, PushAll};

use crate::{
    Diagnostic, Related, Severity,
    limit::Limit,
    source::Sources,
    symbol::{Sym, Symbols},
    token::{Dep, Pos},
};

/// Errors, and warnings, beyond this many tell the reader nothing new.
const MOST_PROBLEMS: usize = 20;
const MOST_CAUSES: usize = 1024;

pub struct Unit<'a> {
    pub symbols: Symbols,
    pub sources: Sources<'a>,
    /// Set when a limit is passed. Every stage then winds down.
    pub stopped: bool,
    /// How many errors were reported, shown or not.
    pub errors: usize,
    /// While set, problems are counted but not shown.
    pub quiet: bool,
    pub causes: Vec<Sym>,
    problems: Vec<Details>,
}

impl<'a> Unit<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        Self {
            symbols: Symbols::with_known(),
            sources,
            stopped: false,
            errors: 0,
            quiet: false,
            causes: Vec::new(),
            problems: Vec::new(),
        }
    }

    pub fn report(&mut self, problem: Problem) {
        if !self.quiet {
            self.report_even_if_quiet(problem);
        } else if problem.0.severity == Severity::Error {
            self.errors += 1;
        }
    }

    /// Whether one more error would be shown.
    pub fn shows_errors(&self) -> bool {
        !self.quiet && self.errors < MOST_PROBLEMS
    }

    /// Reports a problem even while the unit is quiet.
    pub fn report_even_if_quiet(&mut self, Problem(problem): Problem) {
        self.errors +=
            usize::from(problem.severity == Severity::Error && problem.runtime_define.is_none());
        let alike = || {
            self.problems
                .iter()
                .filter(|p| p.severity == problem.severity)
        };
        let repeats =
            alike().any(|earlier| earlier.pos == problem.pos && earlier.message == problem.message);
        if !self.stopped && !repeats && alike().count() < MOST_PROBLEMS {
            self.problems.push(*problem);
        }
    }

    pub fn exceed(&mut self, limit: Limit, pos: Option<Pos>) {
        if !self.stopped {
            let (message, help) = limit.describe();
            self.problems
                .push(*Problem::error(pos, message).help(help).0);
            self.errors += 1;
            self.stopped = true;
        }
    }

    /// Dependence on the device macro `name`.
    pub fn cause(&mut self, name: Sym) -> Dep {
        let index = self
            .causes
            .iter()
            .position(|&known| known == name)
            .unwrap_or_else(|| {
                self.causes.truncate(MOST_CAUSES);
                self.causes.push(name);
                self.causes.len() - 1
            });
        Dep(index as u16 + 1)
    }

    pub fn cause_name(&self, dep: Dep) -> &str {
        self.symbols.text(self.causes[dep.cause_index()])
    }

    /// A symbol in backticks, with invisible characters escaped, and cut short if it is long.
    pub fn quote(&self, symbol: Sym) -> String {
        let text = self.symbols.text(symbol);
        let mut quoted = String::from('`');
        for (count, character) in text.chars().enumerate() {
            match character {
                _ if count == 80 => return quoted + "...`",
                ' '..='~' => quoted.push(character),
                _ => quoted.extend(character.escape_debug()),
            }
        }
        quoted + "`"
    }

    /// Starts an attempt whose problems are not the user's.
    pub fn mark(&self) -> Mark {
        Mark {
            problems: self.problems.len(),
            errors: self.errors,
            stopped: self.stopped,
        }
    }

    pub fn has_errors_since(&self, mark: Mark) -> bool {
        self.errors != mark.errors
    }

    /// Forgets the problems since `mark`, and says whether there was no error among them.
    pub fn roll_back(&mut self, mark: Mark) -> bool {
        let clean = !self.has_errors_since(mark);
        self.problems.truncate(mark.problems);
        (self.errors, self.stopped) = (mark.errors, mark.stopped);
        clean
    }

    pub fn diagnostics(&mut self) -> Vec<Diagnostic> {
        let order = |problem: &Details| problem.pos.map(|pos| self.sources.positions.order(pos));
        let mut problems = Vec::new();
        for problem in std::mem::take(&mut self.problems) {
            let key = order(&problem);
            let index = problems.partition_point(|earlier| order(earlier) <= key);
            problems.insert(index, problem);
        }
        let render = |mut problem: Details| {
            if let Some(pos) = problem.pos {
                problem
                    .notes
                    .push_all(self.sources.positions.include_chain(pos));
            }
            let related = problem
                .related
                .into_iter()
                .map(|([first, last], message)| Related {
                    location: self.sources.positions.location(first, last),
                    message,
                });
            Diagnostic {
                severity: problem.severity,
                message: problem.message,
                location: problem.pos.map(|pos| {
                    self.sources
                        .positions
                        .location(pos, problem.last.unwrap_or(pos))
                }),
                related: related.collect_vec(),
                notes: problem.notes,
                help: problem.help,
                runtime_define: problem.runtime_define,
            }
        };
        problems.into_iter().map_vec(render)
    }
}

#[derive(Clone, Copy)]
pub struct Mark {
    problems: usize,
    errors: usize,
    stopped: bool,
}

/// A diagnostic whose position is not yet turned into a file, line and snippet.
pub struct Problem(Box<Details>);

struct Details {
    severity: Severity,
    pos: Option<Pos>,
    /// The position of the last token to underline, if that is not the one at `pos`.
    last: Option<Pos>,
    message: String,
    related: Vec<([Pos; 2], String)>,
    notes: Vec<String>,
    help: Option<String>,
    runtime_define: Option<String>,
}

impl Problem {
    pub fn error(pos: impl Into<Option<Pos>>, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            pos: pos.into(),
            message: message.into(),
            last: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            runtime_define: None,
        }))
    }

    pub fn warning(pos: Pos, message: impl Into<String>) -> Self {
        let mut problem = Self::error(pos, message);
        problem.0.severity = Severity::Warning;
        problem
    }

    /// Underlines up to the end of the token at `last`.
    pub fn up_to(mut self, last: Pos) -> Self {
        self.0.last = Some(last);
        self
    }

    /// Shows another place, from its first token to its last.
    pub fn related(mut self, bounds: [Pos; 2], message: String) -> Self {
        self.0.related.push((bounds, message));
        self
    }

    pub fn note(mut self, note: String) -> Self {
        self.0.notes.push(note);
        self
    }

    /// Marks it as saying only that the interface may change with this run-time define.
    pub fn about_runtime_define(mut self, name: &str) -> Self {
        self.0.runtime_define = Some(name.to_owned());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}
