//! Puts the driver's check into the flat source: the kernels' markers, and the lines at the end.

use clbake_lean::Order;

use super::{Instance, Walk, writer::Origin};
use crate::{
    Flat,
    lexer::Cursor,
    limit::Limit,
    preprocess::Preprocessor,
    symbol::Symbols,
    token::{Pos, Token},
};

/// The code with which a driver confirms the interface that the host was compiled for.
pub trait InterfaceChecks {
    /// The kernels that are checked. Markers and [`Presence`]s go by the index in this list.
    fn kernels(&self) -> Vec<KernelPlace>;

    /// The lines that go before the program.
    fn prelude(&self, symbols: &Symbols) -> Vec<String>;

    /// The lines that go after it; `None` if they would be too long.
    fn lines(&self, symbols: &Symbols, presence: &[Presence]) -> Option<Vec<CheckLine>>;
}

/// The checks of a program that was not parsed.
pub(crate) struct NoChecks;

impl InterfaceChecks for NoChecks {
    fn kernels(&self) -> Vec<KernelPlace> {
        Vec::new()
    }

    fn prelude(&self, _: &Symbols) -> Vec<String> {
        Vec::new()
    }

    fn lines(&self, _: &Symbols, _: &[Presence]) -> Option<Vec<CheckLine>> {
        Some(Vec::new())
    }
}

/// Where a kernel is defined.
pub struct KernelPlace {
    pub name: Token,
    /// The start of the definition.
    pub first: Pos,
}

/// How sure we are that a device has a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// No conditional encloses it.
    Always,
    /// The markers say.
    Marked,
}

/// A macro that the flat source defines where a kernel is sure to be defined.
pub fn sure_marker(kernel: usize) -> String {
    format!("__clbake_has_{kernel}")
}

/// A macro that the flat source defines where a kernel seems to be defined.
pub fn likely_marker(kernel: usize) -> String {
    format!("__clbake_may_have_{kernel}")
}

pub struct CheckLine {
    pub text: String,
    /// For a line that can fail: what that means, and the declaration that it is about.
    pub failure: Option<(String, Pos)>,
}

/// Where the flat source says that a kernel is there. Both lists are sorted.
pub(super) struct Markers {
    /// Each kernel's position and index, and whether its name is the same on every device.
    own: Vec<(usize, usize, bool)>,
    /// The files and offsets of skipped text that seems to define a kernel, with its index.
    skipped: Vec<(usize, usize, usize)>,
}

impl Markers {
    pub fn new(preprocessor: &mut Preprocessor<'_>, kernels: &[KernelPlace]) -> Self {
        let Preprocessor { unit, output, .. } = preprocessor;
        let mut markers = Self {
            own: Vec::new(),
            skipped: Vec::new(),
        };
        for (index, kernel) in kernels.iter().enumerate() {
            let is_certain = !kernel.name.dep.is_some() || kernel.name.has(Token::SEAM);
            markers
                .own
                .push((kernel.name.pos as usize, index, is_certain));
            let places = output.untaken.definitions(
                kernel.name,
                kernel.first,
                &unit.sources,
                &mut unit.symbols,
            );
            for (file, offset) in places {
                markers.skipped.push((file, offset, index));
            }
        }
        markers.own.order();
        markers.skipped.order();
        markers.skipped.dedup();
        markers
    }
}

impl Walk<'_, '_> {
    /// Writes the markers of the kernels in the text from `start` to `end`.
    pub(super) fn mark_kernels(&mut self, copy: Instance<'_>, start: usize, end: usize) {
        let Markers { own, skipped } = self.markers;
        if let Some(base) = copy.base {
            let base = base as usize;
            let count_before = |offset: usize| own.partition_point(|own| own.0 < base + offset);
            for &(_, kernel, is_certain) in &own[count_before(start)..count_before(end)] {
                match (is_certain, self.groups.is_empty()) {
                    (true, true) => self.presence[kernel] = Presence::Always,
                    (true, false) => self
                        .out
                        .generate(&format!("#define {}", sure_marker(kernel))),
                    (false, _) => self
                        .out
                        .generate(&format!("#define {}", likely_marker(kernel))),
                }
            }
        }
        let count_before =
            |offset: usize| skipped.partition_point(|&own| own < (copy.file.id, offset, 0));
        for &(.., kernel) in &skipped[count_before(start)..count_before(start + 1)] {
            self.out
                .generate(&format!("#define {}", likely_marker(kernel)));
        }
    }

    pub(super) fn finish(mut self, checks: &dyn InterfaceChecks) -> Flat {
        let unit = &mut self.preprocessor.unit;
        let Some(lines) = checks.lines(&unit.symbols, &self.presence) else {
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
                let (inclusion, offset) = unit.sources.positions.split(pos);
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
