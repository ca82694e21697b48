//! Builds the flat source: the files as they are written, with each `#include` replaced.
//!
//! The driver decides the conditionals, so headers are inlined in every branch, also in those that
//! the preprocessor skipped. A guarded header is left out where an earlier copy is sure to have
//! been read, which keeps the text of a web of headers as short as its files.

mod condition;
mod writer;

use std::{collections::BTreeSet, rc::Rc};

use self::writer::{Origin, Writer};
use crate::{
    Flat,
    check::{self, Presence},
    lexer::Cursor,
    limit::{self, Limit},
    parse::KernelDef,
    preprocess::{Choice, Preprocessor, Visit, fingerprint},
    source::{Directive, Failure, File, Header, Verb, path},
    spell::Speller,
    symbol::{Sym, SymbolTable},
    token::Pos,
    types::Types,
};

/// The flat source of what `preprocessor` has read, with checks of `kernels` if there are `types`.
pub(crate) fn flatten(
    preprocessor: &mut Preprocessor<'_>,
    types: &Types,
    kernels: &[&KernelDef],
) -> Flat {
    let markers = Markers::new(preprocessor, kernels);
    let unit = &preprocessor.unit;
    let speller = Speller {
        types,
        symbols: &unit.symbols,
    };
    let prelude: BTreeSet<_> = kernels
        .iter()
        .flat_map(|kernel| check::forward_declarations(speller, kernel))
        .collect();
    let mut tracked = BTreeSet::new();
    // Which macros choose a header is known only after a walk, and they are tracked from the start.
    loop {
        let mut walk = Walk::new(preprocessor, &markers, &tracked, kernels.len());
        for line in &prelude {
            walk.out.generate(line);
        }
        for root in walk.preprocessor.roots.clone() {
            let file = walk.preprocessor.unit.sources.inclusions[root].file.clone();
            walk.file(&file, Some(root));
        }
        let choosers: BTreeSet<_> = walk
            .choosers
            .iter()
            .copied()
            .filter(|&name| walk.definitions.get(name) != 0)
            .collect();
        if choosers == tracked || walk.preprocessor.unit.stopped {
            return walk.finish(types, kernels);
        }
        tracked = choosers;
    }
}

/// Where the flat source says that a kernel is there.
struct Markers {
    /// By position: the kernel's index, and whether its name is the same on every device.
    own: Vec<(Pos, usize, bool)>,
    /// The files and offsets of skipped text that seems to define a kernel, with its index.
    rivals: BTreeSet<(usize, usize, usize)>,
}

impl Markers {
    fn new(preprocessor: &mut Preprocessor<'_>, kernels: &[&KernelDef]) -> Self {
        let Preprocessor { unit, output, .. } = preprocessor;
        let mut markers = Self {
            own: Vec::new(),
            rivals: BTreeSet::new(),
        };
        for (index, kernel) in kernels.iter().enumerate() {
            let is_certain =
                !kernel.name.dep.is_some() || kernel.name.has(crate::token::Token::SEAM);
            markers.own.push((kernel.name.pos, index, is_certain));
            let places = output.untaken.definitions(
                kernel.name,
                kernel.first,
                &unit.sources,
                &mut unit.symbols,
            );
            markers.rivals.extend(
                places
                    .into_iter()
                    .map(|(file, offset)| (file, offset, index)),
            );
        }
        markers.own.sort_unstable();
        markers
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
    tracked: &'w BTreeSet<Sym>,
    out: Writer,
    groups: Vec<Group>,
    /// The identities of the files being inlined.
    stack: Vec<usize>,
    /// The guarded files that a driver at this point is sure to have read.
    read: BTreeSet<usize>,
    read_order: Vec<usize>,
    /// For each macro: the identity plus one of the only file that defines it, or `u32::MAX`.
    definitions: SymbolTable,
    /// The names that computed includes were made from.
    choosers: BTreeSet<Sym>,
    /// What the copies of headers count for besides their text.
    overhead: usize,
    presence: Vec<Presence>,
}

impl<'w, 'a> Walk<'w, 'a> {
    fn new(
        preprocessor: &'w mut Preprocessor<'a>,
        markers: &'w Markers,
        tracked: &'w BTreeSet<Sym>,
        kernels: usize,
    ) -> Self {
        Self {
            preprocessor,
            markers,
            tracked,
            out: Writer::default(),
            groups: Vec::new(),
            stack: Vec::new(),
            read: BTreeSet::new(),
            read_order: Vec::new(),
            definitions: SymbolTable::default(),
            choosers: BTreeSet::new(),
            overhead: 0,
            presence: vec![Presence::Marked; kernels],
        }
    }

    /// Writes one copy of `file`. `inclusion` is the preprocessor's pass through that copy.
    fn file(&mut self, file: &Rc<File>, inclusion: Option<usize>) {
        let base = inclusion.map(|index| self.preprocessor.unit.sources.inclusions[index].base);
        let copy = Instance {
            file,
            inclusion,
            base,
        };
        let has_once = file.outline.has_once || self.preprocessor.once.contains_key(&file.identity);
        let is_guarded = self.is_guarded(file);
        if is_guarded && self.read.insert(file.identity) {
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
        for (index, &directive) in file.outline.directives.iter().enumerate() {
            if self.is_over_limit(copy.pos(directive.word)) {
                break;
            }
            self.text(copy, start, directive.start as usize);
            let is_guard = index == 0 && self.has_sound_guard(file);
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
            self.read.remove(&identity);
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
                self.preprocessor.unit.sources.inclusions[index].presumed(offset, written)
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
        let Markers { own, rivals } = self.markers;
        if let Some(base) = copy.base {
            let first = own.partition_point(|marker| marker.0 < base + start as Pos);
            for &(_, kernel, is_certain) in own[first..]
                .iter()
                .take_while(|marker| marker.0 < base + end as Pos)
            {
                match (is_certain, self.groups.is_empty()) {
                    (true, true) => self.presence[kernel] = Presence::Always,
                    (true, false) => self
                        .out
                        .generate(&format!("#define {}", check::sure_marker(kernel))),
                    (false, _) => self
                        .out
                        .generate(&format!("#define {}", check::likely_marker(kernel))),
                }
            }
        }
        if !rivals.is_empty() {
            for &(.., kernel) in
                rivals.range((copy.file.id, start, 0)..(copy.file.id, start + 1, 0))
            {
                self.out
                    .generate(&format!("#define {}", check::likely_marker(kernel)));
            }
        }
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
        match self.resolved(copy, directive) {
            Some(text) => self.replace(copy, directive, &text),
            None => self.copy(copy, directive.start as usize, directive.end as usize),
        }
        match directive.verb {
            Verb::Define | Verb::Undef => self.note_definition(copy.file, directive),
            verb if verb.opens() => self.open_group(is_guard),
            verb if verb.continues() || verb == Verb::Endif => self.end_branch(verb == Verb::Endif),
            _ => {}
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

    fn note_definition(&mut self, file: &File, directive: Directive) {
        let symbols = &mut self.preprocessor.unit.symbols;
        let name = directive.cursor().next(file.text.code(), symbols).sym;
        let definer = file.identity as u32 + 1;
        let is_only =
            directive.verb == Verb::Define && [0, definer].contains(&self.definitions.get(name));
        self.definitions
            .set(name, if is_only { definer } else { u32::MAX });
        if self.tracked.contains(&name) {
            let value = if directive.verb == Verb::Define {
                fingerprint(file, directive, symbols)
            } else {
                0
            };
            let marker = definition_marker(symbols.text(name));
            self.out.generate(&format!("#undef {marker}"));
            self.out.generate(&format!("#define {marker} {value}"));
        }
    }

    fn include(&mut self, copy: Instance<'_>, directive: Directive) {
        let (file, inclusion, choice) = match self.target(copy, directive) {
            Ok(target) => target,
            Err(why) => return self.refuse(copy, directive, &why),
        };
        self.choosers
            .extend(choice.names.iter().map(|&(name, _)| name));
        let tests: Vec<_> = choice
            .names
            .iter()
            .filter(|(name, _)| self.tracked.contains(name))
            .map(|&(name, value)| {
                let marker = definition_marker(self.preprocessor.unit.symbols.text(name));
                format!("(defined({marker}) ? {marker} : 0) != {value}")
            })
            .collect();
        if !tests.is_empty() {
            self.out.generate(&format!("#if {}", tests.join(" || ")));
            self.refuse(copy, directive, COMPUTED);
            self.out.generate("#endif");
        }
        let is_read = self.read.contains(&file.identity) && self.is_guarded(&file);
        if inclusion.is_none() {
            // A second copy inside the first lets a guard that we do not recognise do its work.
            let copies = self
                .stack
                .iter()
                .filter(|&&identity| identity == file.identity)
                .count();
            if is_read {
                return self.replace(copy, directive, "");
            } else if copies > 1 || self.stack.len() > limit::INCLUDE_DEPTH {
                return self.refuse(
                    copy,
                    directive,
                    &format!("{} includes itself; give it an include guard", file.name),
                );
            } else if !file.outline.balanced || file.outline.open_comment.is_some() {
                return self.refuse(
                    copy,
                    directive,
                    &format!("{} leaves a conditional or a comment open", file.name),
                );
            }
        }
        self.overhead += limit::INCLUSION_BYTES;
        self.file(&file, inclusion);
    }

    /// The header of an `#include`, or what to tell a driver that gets there.
    fn target(
        &mut self,
        copy: Instance<'_>,
        directive: Directive,
    ) -> Result<(Rc<File>, Option<usize>, Choice), String> {
        if let Some(Visit::Include {
            file,
            inclusion,
            choice,
        }) = copy
            .pos(directive.start)
            .and_then(|pos| self.preprocessor.visits.get(&pos))
        {
            return if choice.unknown.is_none() {
                Ok((file.clone(), *inclusion, choice.clone()))
            } else {
                Err(COMPUTED.to_owned())
            };
        }
        let found = self.preprocessor.computed_header(copy.file, directive);
        let (header, choice) = found
            .filter(|(_, choice)| choice.unknown.is_none())
            .ok_or(COMPUTED)?;
        let name = if path::is_absolute(&header.name) {
            path::file_name(&header.name)
        } else {
            &header.name
        };
        match self.find(&header, copy) {
            Ok(file) => Ok((file, None, choice)),
            Err(Failure::Missing) => Err(format!("cannot find the header {name}")),
            Err(_) => Err(format!("cannot read the header {name}")),
        }
    }

    fn find(&mut self, header: &Header, copy: Instance<'_>) -> Result<Rc<File>, Failure> {
        self.preprocessor.unit.sources.find(header, copy.file)
    }

    fn finish(mut self, types: &Types, kernels: &[&KernelDef]) -> Flat {
        let unit = &mut self.preprocessor.unit;
        let kernels: Vec<_> = kernels.iter().copied().zip(self.presence).collect();
        let Some(lines) = check::lines(
            Speller {
                types,
                symbols: &unit.symbols,
            },
            &kernels,
        ) else {
            unit.exceed(Limit::Source, None);
            return self.out.finish();
        };
        // The program's macros are still defined, and the checks must mean what they say.
        for line in lines.iter().filter(|line| line.failure.is_some()) {
            let mut cursor = Cursor::new(0, line.text.len());
            while let token = cursor.next(&line.text, &mut unit.symbols)
                && !token.is_end()
            {
                if token.is_identifier() && self.definitions.get(token.sym) != 0 {
                    self.definitions.set(token.sym, 0);
                    self.out
                        .generate(&format!("#undef {}", unit.symbols.text(token.sym)));
                }
            }
        }
        if !lines.is_empty() {
            self.out.start_checks();
        }
        for line in lines {
            let failure = line.failure.map(|(message, pos)| {
                let (inclusion, offset) = unit.sources.split(pos);
                let (name, line) =
                    inclusion.presumed(offset, inclusion.file.text.written_offset(offset));
                (
                    Origin {
                        name: name.unwrap_or(&inclusion.file.name).clone(),
                        line,
                    },
                    message,
                )
            });
            self.out.check(&line.text, failure);
        }
        self.out.finish()
    }
}

const COMPUTED: &str = "here the macros choose another header than the one that was embedded; write a plain #include in each branch";

/// A copy of a file in the flat source.
#[derive(Clone, Copy)]
struct Instance<'c> {
    file: &'c Rc<File>,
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
    format!("__clbake_once_{}", file.identity)
}

fn definition_marker(name: &str) -> String {
    format!("__clbake_macro_{name}")
}
