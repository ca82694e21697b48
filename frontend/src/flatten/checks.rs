//! Puts the driver's check into the flat source: the kernels' markers, and the lines at the end.

use std::collections::BTreeSet;

use super::{Instance, Walk, writer::Origin};
use crate::{
    Flat,
    assertions::{self, Presence},
    lexer::Cursor,
    limit::Limit,
    parse::KernelDef,
    preprocess::Preprocessor,
    spell::Speller,
    token::Token,
    types::Types,
};

/// Where the flat source says that a kernel is there.
pub(super) struct Markers {
    /// Each kernel's position and index, and whether its name is the same on every device.
    own: BTreeSet<(usize, usize, bool)>,
    /// The files and offsets of skipped text that seems to define a kernel, with its index.
    skipped: BTreeSet<(usize, usize, usize)>,
}

impl Markers {
    pub fn new(preprocessor: &mut Preprocessor<'_>, kernels: &[&KernelDef]) -> Self {
        let Preprocessor { unit, output, .. } = preprocessor;
        let mut markers = Self {
            own: BTreeSet::new(),
            skipped: BTreeSet::new(),
        };
        for (index, kernel) in kernels.iter().enumerate() {
            let is_certain = !kernel.name.dep.is_some() || kernel.name.has(Token::SEAM);
            markers
                .own
                .insert((kernel.name.pos as usize, index, is_certain));
            let places = output.untaken.definitions(
                kernel.name,
                kernel.first,
                &unit.sources,
                &mut unit.symbols,
            );
            for (file, offset) in places {
                markers.skipped.insert((file, offset, index));
            }
        }
        markers
    }
}

impl Walk<'_, '_> {
    /// Writes the markers of the kernels in the text from `start` to `end`.
    pub(super) fn mark_kernels(&mut self, copy: Instance<'_>, start: usize, end: usize) {
        let Markers { own, skipped } = self.markers;
        if let Some(base) = copy.base {
            let base = base as usize;
            for &(_, kernel, is_certain) in
                own.range((base + start, 0, false)..(base + end, 0, false))
            {
                match (is_certain, self.groups.is_empty()) {
                    (true, true) => self.presence[kernel] = Presence::Always,
                    (true, false) => self
                        .out
                        .generate(&format!("#define {}", assertions::sure_marker(kernel))),
                    (false, _) => self
                        .out
                        .generate(&format!("#define {}", assertions::likely_marker(kernel))),
                }
            }
        }
        if !skipped.is_empty() {
            for &(.., kernel) in
                skipped.range((copy.file.id, start, 0)..(copy.file.id, start + 1, 0))
            {
                self.out
                    .generate(&format!("#define {}", assertions::likely_marker(kernel)));
            }
        }
    }

    pub(super) fn finish(mut self, types: &Types, kernels: &[&KernelDef]) -> Flat {
        let unit = &mut self.preprocessor.unit;
        let kernels: Vec<_> = kernels.iter().copied().zip(self.presence).collect();
        let Some(lines) = assertions::lines(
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
