//! What the analysis reads of a program besides its tree.

use clbake_frontend::{
    Check, Request,
    preprocess::Output,
    source::Positions,
    symbol::{Sym, Symbols},
    token::{Dep, Token},
};

use crate::{context::Context, tokens::Span};

/// A [`Context`] that can only be read, and so needs only one lifetime and can be shared by threads.
pub(super) struct Source<'a> {
    pub request: &'a Request,
    pub output: &'a Output,
    pub tokens: &'a [Token],
    pub check: Check,
    symbols: &'a Symbols,
    positions: &'a Positions,
    causes: &'a [Sym],
}

impl<'a> Source<'a> {
    pub fn new(cx: &'a Context<'_, '_>) -> Self {
        Self {
            request: cx.request,
            output: cx.output,
            tokens: cx.tokens,
            check: cx.check(),
            symbols: &cx.unit.symbols,
            positions: &cx.unit.sources.positions,
            causes: &cx.unit.causes,
        }
    }

    pub fn text(&self, symbol: Sym) -> &'a str {
        self.symbols.text(symbol)
    }

    /// `file:line:column`.
    pub fn place_of(&self, span: Span) -> String {
        let pos = self.tokens[span.start as usize].pos;
        let place = self.positions.location(pos, pos);
        // Bundles hold this, so it must not be a path of this machine.
        let file = &self.positions.split(pos).0.file;
        let name = if place.file == file.path {
            &*file.name
        } else {
            &place.file
        };
        format!("{name}:{}:{}", place.line, place.column)
    }

    /// The device macro or run-time define that `dep` stands for.
    pub fn cause_name(&self, dep: Dep) -> String {
        self.text(self.causes[dep.cause_index()]).to_owned()
    }
}
