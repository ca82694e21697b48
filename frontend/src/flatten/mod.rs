//! Builds the flat source: the files as they are written, with each `#include` replaced.
//!
//! The driver decides the conditionals, so headers are inlined in every branch, also in those that
//! the preprocessor skipped. A guarded header is left out where an earlier copy is sure to have
//! been read, which keeps the text of a web of headers as short as its files.

mod checks;
mod condition;
mod include;
mod variadic;
mod writer;

use std::sync::Arc;

pub(crate) use self::checks::NoChecks;
pub use self::checks::{
    CheckLine, InterfaceChecks, KernelPlace, Presence, likely_marker, sure_marker,
};
use self::{
    checks::Markers,
    writer::{Origin, Writer},
};
use crate::{
    Flat,
    flat::ONCE_MARKER,
    limit::{self, Limit},
    preprocess::Preprocessor,
    source::{Directive, File, Verb},
    symbol::{Sym, SymbolTable},
    table::Table,
    token::Pos,
};

/// The flat source of what `preprocessor` has read, with `checks`.
pub(crate) fn flatten(preprocessor: &mut Preprocessor<'_>, checks: &dyn InterfaceChecks) -> Flat {
    let kernels = checks.kernels();
    let markers = Markers::new(preprocessor, &kernels);
    let prelude = checks.prelude(&preprocessor.unit.symbols);
    let mut tracked = SymbolTable::default();
    // Which macros choose a header is known only after a walk, and they are tracked from the start.
    loop {
        let mut walk = Walk::new(preprocessor, &markers, &tracked, kernels.len());
        for line in &prelude {
            walk.out.generate(line);
        }
        for root in walk.preprocessor.roots.clone() {
            let file = walk.preprocessor.unit.sources.positions.inclusions[root]
                .file
                .clone();
            walk.file(&file, Some(root));
        }
        let mut choosers = std::mem::take(&mut walk.choosers);
        choosers.retain(|&name| walk.definitions.get(name) != 0);
        if choosers.is_empty() || walk.preprocessor.unit.stopped {
            return walk.finish(checks);
        }
        for name in choosers {
            tracked.set(name, 1);
        }
    }
}

/// An open conditional of the flat source.
struct Group {
    /// How long [`Walk::read_order`] was when it opened; `None` for an include guard, which does
    /// not make the includes inside it any less sure.
    read_before: Option<usize>,
    /// How many `#line`s had been written. A driver that skips a branch misses those in it.
    renumberings: usize,
}

struct Walk<'w, 'a> {
    preprocessor: &'w mut Preprocessor<'a>,
    markers: &'w Markers,
    /// The macros whose definition in force the flat source keeps track of.
    tracked: &'w SymbolTable,
    out: Writer,
    groups: Vec<Group>,
    /// The identities of the files being inlined.
    stack: Vec<usize>,
    /// The guarded files that a driver at this point is sure to have read.
    read: Table<bool>,
    read_order: Vec<usize>,
    /// For each macro: the identity plus one of the only file that defines it, or `u32::MAX`.
    definitions: SymbolTable,
    /// The names that computed includes were made from, and that are not yet tracked.
    choosers: Vec<Sym>,
    /// What the copies of headers count for besides their text.
    overhead: usize,
    presence: Vec<Presence>,
}

impl<'w, 'a> Walk<'w, 'a> {
    fn new(
        preprocessor: &'w mut Preprocessor<'a>,
        markers: &'w Markers,
        tracked: &'w SymbolTable,
        kernels: usize,
    ) -> Self {
        Self {
            preprocessor,
            markers,
            tracked,
            out: Writer::default(),
            groups: Vec::new(),
            stack: Vec::new(),
            read: Table::default(),
            read_order: Vec::new(),
            definitions: SymbolTable::default(),
            choosers: Vec::new(),
            overhead: 0,
            presence: vec![Presence::Marked; kernels],
        }
    }

    /// Writes one copy of `file`. `inclusion` is the preprocessor's pass through that copy.
    fn file(&mut self, file: &Arc<File>, inclusion: Option<usize>) {
        let base =
            inclusion.map(|index| self.preprocessor.unit.sources.positions.inclusions[index].base);
        let copy = Instance {
            file,
            inclusion,
            base,
        };
        let has_once = file.outline.has_once || self.preprocessor.once.get(file.identity).is_some();
        let is_guarded = self.is_guarded(file);
        if is_guarded && !self.read.get(file.identity) {
            self.read.set(file.identity, true);
            self.read_order.push(file.identity);
        }
        self.stack.push(file.identity);
        let wraps = has_once && file.outline.balanced;
        if wraps {
            self.out.generate(&format!("#ifndef {}", once_marker(file)));
            self.open_group(is_guarded);
            if !file.outline.has_once {
                self.out.generate(&format!("#define {}", once_marker(file)));
            }
        }
        let mut start = 0;
        for &directive in &file.outline.directives {
            if self.is_over_limit(copy.pos(directive.word)) {
                break;
            }
            self.text(copy, start, directive.start as usize);
            let is_guard = file.outline.opens_guard(directive) && self.has_sound_guard(file);
            self.directive(copy, directive, is_guard);
            start = directive.end as usize;
        }
        self.text(copy, start, file.text.code().len());
        if wraps {
            self.out.generate("#endif");
            self.end_branch(true);
        }
        self.stack.pop();
    }

    fn is_over_limit(&mut self, pos: Option<Pos>) -> bool {
        // Our own lines may make the text longer than its sources.
        if self.out.len() + self.overhead > limit::SOURCE_BYTES * 3 / 2 {
            self.preprocessor.unit.exceed(Limit::Source, pos);
        }
        self.preprocessor.unit.stopped
    }

    /// Whether a driver that has entered `file` is sure to skip every later copy.
    fn is_guarded(&mut self, file: &File) -> bool {
        let mut before_conditionals = file
            .outline
            .directives
            .iter()
            .take_while(|directive| !directive.verb.opens());
        before_conditionals.any(|directive| directive.verb == Verb::Once)
            || self.has_sound_guard(file)
    }

    /// Whether `file` has an include guard that nothing else has defined or undefined.
    fn has_sound_guard(&mut self, file: &File) -> bool {
        file.outline.guard.as_ref().is_some_and(|guard| {
            let definer = self
                .definitions
                .get(self.preprocessor.unit.symbols.intern(guard));
            definer == 0 || definer == file.identity as u32 + 1
        })
    }

    fn open_group(&mut self, is_guard: bool) {
        self.groups.push(Group {
            read_before: (!is_guard).then_some(self.read_order.len()),
            renumberings: self.out.renumberings,
        });
    }

    fn end_branch(&mut self, ends_group: bool) {
        let Some(group) = self.groups.last() else {
            return;
        };
        for identity in self
            .read_order
            .drain(group.read_before.unwrap_or(self.read_order.len())..)
        {
            self.read.set(identity, false);
        }
        if group.renumberings != self.out.renumberings {
            self.out.lose_place();
        }
        if ends_group {
            self.groups.pop();
        }
    }

    fn origin(&self, copy: Instance<'_>, offset: usize) -> Origin {
        let text = &copy.file.text;
        let written = text.written_start(offset);
        let (name, line) = match copy.inclusion {
            Some(index) => {
                self.preprocessor.unit.sources.positions.inclusions[index].presumed(offset, written)
            }
            None => (None, text.line_at(written)),
        };
        Origin {
            name: name.unwrap_or(&copy.file.name).clone(),
            line,
        }
    }

    /// Copies whole lines as they are written.
    fn copy(&mut self, copy: Instance<'_>, start: usize, end: usize) {
        let text = &copy.file.text;
        let (from, to) = (text.written_start(start), text.written_start(end));
        let origin = self.origin(copy, start);
        self.out.write(
            origin,
            &text.written()[from..to],
            text.line_at(to) - text.line_at(from),
        );
    }

    /// Copies the text between two directives, after the markers of the kernels in it.
    fn text(&mut self, copy: Instance<'_>, start: usize, end: usize) {
        if start == end || self.preprocessor.unit.stopped {
            return;
        }
        self.mark_kernels(copy, start, end);
        self.copy(copy, start, end);
    }

    fn directive(&mut self, copy: Instance<'_>, directive: Directive, is_guard: bool) {
        match directive.verb {
            Verb::Include | Verb::IncludeNext => return self.include(copy, directive),
            // The lines after it are numbered by a `#line` of ours.
            Verb::Line => return self.out.lose_place(),
            Verb::Once => {
                return self
                    .out
                    .generate(&format!("#define {}", once_marker(copy.file)));
            }
            _ => {}
        }
        let resolved = self.resolved(copy, directive);
        if directive.verb == Verb::Define {
            self.define(copy, directive, resolved.as_deref());
        } else {
            self.keep(copy, directive, resolved.as_deref());
        }
        match directive.verb {
            Verb::Define | Verb::Undef => self.note_definition(copy.file, directive),
            verb if verb.opens() => self.open_group(is_guard),
            verb if verb.continues() || verb == Verb::Endif => self.end_branch(verb == Verb::Endif),
            _ => {}
        }
    }

    /// Writes `directive` as the file has it, unless it has a `resolved` text.
    fn keep(&mut self, copy: Instance<'_>, directive: Directive, resolved: Option<&str>) {
        match resolved {
            Some(text) => self.replace(copy, directive, text),
            None => self.copy(copy, directive.start as usize, directive.end as usize),
        }
    }

    /// Writes one line in place of `directive`.
    fn replace(&mut self, copy: Instance<'_>, directive: Directive, line: &str) {
        let origin = self.origin(copy, directive.start as usize);
        self.out.write(origin, &format!("{line}\n"), 1);
    }

    fn refuse(&mut self, copy: Instance<'_>, directive: Directive, why: &str) {
        self.replace(
            copy,
            directive,
            &format!("#error {}", writer::string_literal(why)),
        );
    }
}

/// A copy of a file in the flat source.
#[derive(Clone, Copy)]
struct Instance<'c> {
    file: &'c Arc<File>,
    inclusion: Option<usize>,
    base: Option<Pos>,
}

impl Instance<'_> {
    /// The position of an offset, if the preprocessor read this copy.
    fn pos(self, offset: u32) -> Option<Pos> {
        Some(self.base? + offset)
    }
}

fn once_marker(file: &File) -> String {
    format!("{ONCE_MARKER}{}", file.identity)
}
