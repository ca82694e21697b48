//! What the analysis reads of a program besides its tree.

use clbake_frontend::{
    Check, Request,
    preprocess::Output,
    symbol::{Sym, Symbols},
    token::{Dep, Token},
};

use crate::{context::Context, tokens::Span};

/// A [`Context`] that can only be read, and so needs only one lifetime.
pub(super) struct Source<'a> {
    pub request: &'a Request,
    pub output: &'a Output,
    pub tokens: &'a [Token],
    pub check: Check,
    symbols: &'a Symbols,
    place: Box<dyn Fn(Span) -> String + 'a>,
    cause: Box<dyn Fn(Dep) -> String + 'a>,
}

impl<'a> Source<'a> {
    pub fn new(cx: &'a Context<'_, '_>) -> Self {
        let place = |span: Span| {
            let pos = cx.token(span.start).pos;
            let place = cx.unit.sources.location(pos, pos);
            // Bundles hold this, so it must not be a path of this machine.
            let file = &cx.unit.sources.split(pos).0.file;
            let name = if place.file == file.path {
                &*file.name
            } else {
                &place.file
            };
            format!("{name}:{}:{}", place.line, place.column)
        };
        Self {
            request: cx.request,
            output: cx.output,
            tokens: cx.tokens,
            check: cx.check(),
            symbols: &cx.unit.symbols,
            place: Box::new(place),
            cause: Box::new(|dep| cx.unit.cause_name(dep).to_owned()),
        }
    }

    pub fn text(&self, symbol: Sym) -> &'a str {
        self.symbols.text(symbol)
    }

    /// `file:line:column`.
    pub fn place_of(&self, span: Span) -> String {
        (self.place)(span)
    }

    /// The device macro or run-time define that `dep` stands for.
    pub fn cause_name(&self, dep: Dep) -> String {
        (self.cause)(dep)
    }
}
