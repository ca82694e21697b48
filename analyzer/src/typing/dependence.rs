//! What a declaration depends on: a device macro, a run-time define, or nothing.
//!
//! The preprocessor has marked the tokens. A declaration depends on its own tokens, and on whatever
//! the names in it depend on.

use clbake_frontend::{
    preprocess::SkippedDeclarations,
    symbol::sym,
    token::{Dep, Token},
};

use super::Typer;
use crate::{
    tokens::{Name, Span},
    types::{Layout, Ty},
};

#[derive(Clone, Copy, Default)]
pub(super) struct Dependence {
    /// What values and layouts depend on. The interface must not.
    pub values: Dep,
    /// What it depends on which uses are valid. A finding that does is only a warning.
    pub types: Dep,
}

impl Dependence {
    pub const NONE: Self = Self {
        values: Dep::NONE,
        types: Dep::NONE,
    };

    pub fn add(&mut self, more: Self) {
        if more.values.is_some() || more.types.is_some() {
            self.values = self.values.or(more.values);
            self.types = self.types.or(more.types);
        }
    }
}

impl Typer<'_, '_> {
    /// What the tokens of `span` that matter to the host depend on.
    pub(super) fn token_dep(&self, span: Span) -> Dep {
        let mut dep = Dep::NONE;
        for index in span.indices() {
            let token = self.cx.tokens[index];
            if token.dep.is_some() && !self.hidden_from_host[index] {
                let is_gap_before = index == span.start as usize && token.has(Token::SEAM);
                dep = if is_gap_before {
                    dep
                } else {
                    dep.or(token.dep)
                };
            }
        }
        dep
    }

    pub(super) fn hide_from_host(&mut self, span: Span) {
        self.hidden_from_host[span.indices()].fill(true);
    }

    /// What a declaration depends on, if `span` is its tokens and its names were just resolved.
    pub(super) fn dependence(&self, span: Span) -> Dependence {
        Dependence {
            values: self.token_dep(span).or(self.uses.values),
            types: self.cx.declared_type_dep(span).or(self.uses.types),
        }
    }

    /// The layout of `ty`, on which the current declaration then depends.
    pub(super) fn layout(&mut self, ty: Ty) -> Option<Layout> {
        let types = &self.program.types;
        let origin = types.origin(types.leaf(ty));
        self.uses.values = self
            .uses
            .values
            .or(origin.map_or(Dep::NONE, |origin| origin.dep));
        let layout = types.layout(ty)?;
        if layout.has_address {
            self.uses.values = self.uses.values.or(self.cx.unit.cause(sym::SIZE_T));
        }
        Some(layout)
    }

    /// Compares the declaration of `name` in `span` with those in the branches that we skipped.
    pub(super) fn compare_with_skipped(&mut self, name: Name, span: Span) -> SkippedDeclarations {
        if self.function.is_some() || !self.cx.region(span.end - 1).is_some() {
            return SkippedDeclarations::None;
        }
        let (token, bounds, unit) = (
            self.cx.token(name.at),
            self.cx.bounds(span),
            &mut *self.cx.unit,
        );
        self.cx
            .output
            .untaken
            .compare_with_skipped(token, bounds, &unit.sources, &mut unit.symbols)
    }

    /// What it depends on whether `name` means what `span` declares, or something else.
    pub(super) fn dep_of_alternatives(&mut self, name: Name, span: Span) -> Dep {
        match self.compare_with_skipped(name, span) {
            SkippedDeclarations::Different => self.cx.region(span.end - 1),
            SkippedDeclarations::None | SkippedDeclarations::Same => Dep::NONE,
        }
    }
}
