//! What every stage has at hand: the tokens, what the preprocessor knows of them, and the place
//! that problems go to.

use clbake_frontend::{
    Check, Request,
    preprocess::{Output, Preprocessor},
    symbol::{Sym, sym},
    token::{Dep, Pos, Token},
    unit::{Problem, Unit},
};

use crate::tokens::Span;

pub(crate) struct Context<'c, 'a> {
    pub unit: &'c mut Unit<'a>,
    pub output: &'c mut Output,
    pub request: &'c Request,
    pub tokens: &'c [Token],
}

impl<'c, 'a> Context<'c, 'a> {
    pub fn new(
        preprocessor: &'c mut Preprocessor<'a>,
        request: &'c Request,
        tokens: &'c [Token],
    ) -> Self {
        let Preprocessor { unit, output, .. } = preprocessor;
        Self {
            unit,
            output,
            request,
            tokens,
        }
    }

    /// How much of the program is checked.
    pub fn check(&self) -> Check {
        if self.output.has_unknown_declarations {
            Check::Interface
        } else {
            self.request.check
        }
    }

    pub fn token(&self, index: u32) -> Token {
        self.tokens[index as usize]
    }

    pub fn text(&self, symbol: Sym) -> &str {
        self.unit.symbols.text(symbol)
    }

    /// What the conditionals around the token at `index` depend on.
    pub fn region(&self, index: u32) -> Dep {
        let regions = &self.output.regions;
        let count = regions.partition_point(|region| region.0 <= index as usize);
        regions[..count].last().map_or(Dep::NONE, |region| region.1)
    }

    /// Whether a branch that only other builds take may declare `name`.
    pub fn may_be_declared_elsewhere(&mut self, name: Sym) -> bool {
        self.output
            .untaken
            .may_declare(name, &mut self.unit.symbols)
    }

    /// What the types in the code of `span` may depend on. The type of a run-time define is fixed.
    pub fn type_dep(&self, span: Span) -> Dep {
        self.type_dep_where(span, false)
    }

    /// The same for a declaration, where the lengths of arrays make no use of it valid or invalid.
    pub fn declared_type_dep(&self, span: Span) -> Dep {
        self.type_dep_where(span, true)
    }

    fn type_dep_where(&self, span: Span, skips_lengths: bool) -> Dep {
        let (mut dep, mut depth) = (self.region(span.start), 0);
        for index in span.indices() {
            let token = self.tokens[index];
            if token.dep.is_some() && depth == 0 {
                let is_gap_before = index == span.start as usize && token.has(Token::SEAM);
                if !is_gap_before && !token.has(Token::SAMPLE) {
                    dep = dep.or(token.dep);
                }
            }
            match token.sym {
                sym::L_BRACKET if skips_lengths => depth += 1,
                sym::R_BRACKET if skips_lengths => depth -= 1,
                _ => {}
            }
        }
        dep
    }

    /// The positions of the first and the last token of `span`.
    pub fn bounds(&self, span: Span) -> [Pos; 2] {
        [span.start, span.end.max(span.start + 1) - 1].map(|index| self.token(index).pos)
    }

    /// The macro whose use wrote the token at `index`.
    pub fn macro_of(&mut self, index: u32) -> Option<Sym> {
        let token = self.token(index);
        let name = token
            .has(Token::EXPANDED)
            .then(|| self.unit.sources.positions.token_at(token.pos).to_owned())?;
        Some(self.unit.symbols.intern(&name))
    }

    /// Adds the macro that the token at `index` came through, since a snippet shows only its use.
    pub fn with_expansion(&mut self, problem: Problem, index: u32) -> Problem {
        let Some(name) = self.macro_of(index) else {
            return problem;
        };
        let note = format!(
            "this is in the expansion of the macro {}",
            self.unit.quote(name)
        );
        let earlier = self
            .output
            .definitions
            .iter()
            .take_while(|definition| definition.tokens_before <= index as usize);
        match earlier.filter(|definition| definition.name == name).last() {
            Some(definition) => problem.related([definition.pos; 2], note),
            None => problem.note(note),
        }
    }
}
