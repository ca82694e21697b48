//! Replaces an `#include` with its header, or with an `#error` for a driver that gets there.
//!
//! A computed `#include` is replaced by the header that our macros chose. So that no driver
//! compiles that header when its macros choose another, each `#define` of those macros also
//! defines a marker with its fingerprint, which is tested at the `#include`.

use std::sync::Arc;

use clbake_lean::Collect;

use super::{Instance, Walk};
use crate::{
    limit,
    preprocess::{Choice, Visit, fingerprint},
    source::{Directive, Failure, File, Header, Verb, path},
};

const COMPUTED: &str = "here the macros choose another header than the one that was embedded; write a plain #include in each branch";

impl Walk<'_, '_> {
    pub(super) fn note_definition(&mut self, file: &File, directive: Directive) {
        let symbols = &mut self.preprocessor.unit.symbols;
        let name = directive.cursor().next(file.text.code(), symbols).sym;
        let definer = file.identity as u32 + 1;
        let is_only =
            directive.verb == Verb::Define && [0, definer].contains(&self.definitions.get(name));
        self.definitions
            .set(name, if is_only { definer } else { u32::MAX });
        if self.tracked.get(name) != 0 {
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

    pub(super) fn include(&mut self, copy: Instance<'_>, directive: Directive) {
        let (file, inclusion, choice) = match self.target(copy, directive) {
            Ok(target) => target,
            Err(why) => return self.refuse(copy, directive, &why),
        };
        for &(name, _) in &choice.names {
            if self.tracked.get(name) == 0 {
                self.choosers.push(name);
            }
        }
        self.overhead += choice.names.len();
        let tests: Vec<_> = choice
            .names
            .iter()
            .filter(|&&(name, _)| self.tracked.get(name) != 0)
            .map_vec(|&(name, value)| {
                let marker = definition_marker(self.preprocessor.unit.symbols.text(name));
                format!("(defined({marker}) ? {marker} : 0) != {value}")
            });
        if !tests.is_empty() {
            self.out.generate(&format!("#if {}", tests.join(" || ")));
            self.refuse(copy, directive, COMPUTED);
            self.out.generate("#endif");
        }
        let is_read = self.read.get(file.identity) && self.is_guarded(&file);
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
    ) -> Result<(Arc<File>, Option<usize>, Choice), String> {
        if let Some(Visit::Include {
            file,
            inclusion,
            choice,
        }) = self.preprocessor.visits.get(copy.inclusion, directive)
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

    pub(super) fn find(
        &mut self,
        header: &Header,
        copy: Instance<'_>,
    ) -> Result<Arc<File>, Failure> {
        self.preprocessor.unit.sources.find(header, copy.file)
    }
}

fn definition_marker(name: &str) -> String {
    format!("__clbake_macro_{name}")
}
