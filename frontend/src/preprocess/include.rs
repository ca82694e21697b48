//! `#include`, `__has_include` and `#pragma once`.

use std::sync::Arc;

use super::{DirectiveLine, Mode, Preprocessor, Visit, macros::Origin};
use crate::{
    limit::{self, Limit},
    source::{Directive, Failure, File, Header, Verb},
    symbol::{Sym, sym},
    token::{Dep, Token},
    unit::Problem,
};

/// How macros chose the header of a computed `#include`.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    /// Each name that was tried as a macro, and the fingerprint of its definition or zero.
    pub names: Vec<(Sym, u32)>,
    /// A macro among them whose value only the driver knows.
    pub unknown: Option<Sym>,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, line: &DirectiveLine) {
        let pos = line.base + line.directive.end - line.rest().len() as u32;
        let Some((header, choice, dep)) = self.header(line) else {
            return self.unit.report(Problem::error(
                line.pos(),
                "expected `\"file\"` or `<file>` after `#include`",
            ));
        };
        if dep.is_some() {
            self.report_uncertain_header(line, dep, &choice);
        }
        let file = match self.unit.sources.find(&header, &line.file) {
            Ok(file) => file,
            Err(Failure::Exceeds(limit)) => return self.unit.exceed(limit, Some(pos)),
            Err(failure) => {
                let problem = match failure {
                    Failure::Unreadable(path, why) => {
                        Problem::error(pos, format!("cannot read `{path}`: {why}"))
                    }
                    _ => self.missing(&header, line, pos),
                };
                // Without the device, we cannot tell that it takes the branches around this.
                if self.mode == Mode::Full || self.groups.len() <= self.guards() {
                    self.unit.report_even_if_quiet(problem);
                }
                return;
            }
        };
        let outer = self.frames.last().map_or(0, |frame| frame.inclusion);
        let inclusion = match self.seen(&file) {
            Some(dep) => {
                if dep.is_some() {
                    self.output.untaken.add_file(&file, dep);
                }
                None
            }
            None if self.frames.len() > limit::INCLUDE_DEPTH => {
                return self.unit.exceed(Limit::Includes, Some(pos));
            }
            None => self.enter(file.clone(), Some(pos)),
        };
        if inclusion.is_some() && self.unit.sources.positions.token_at(line.pos()) == "import" {
            self.include_once();
        }
        let visit = Visit::Include {
            file,
            inclusion,
            choice,
        };
        self.visits.add(outer, line.directive, visit);
    }

    /// How many of the open conditionals are include guards.
    fn guards(&self) -> usize {
        self.frames
            .iter()
            .filter(|frame| frame.file.outline.guard.is_some())
            .count()
    }

    fn missing(&mut self, header: &Header, line: &DirectiveLine, pos: u32) -> Problem {
        let name: String = header.name.chars().take(300).collect();
        let problem = Problem::error(pos, format!("cannot find the header `{name}`"));
        let paths = self.unit.sources.candidates(header, &line.file);
        let note = match &paths[..] {
            [] => "a name in `<>` is looked for only in the include folders, and there are none"
                .to_owned(),
            paths => format!("looked for {}", paths.join(", ")),
        };
        problem.note(note).help("name its folder in `include` or with `-I`; if only the host needs it, put it inside `#ifndef __OPENCL_VERSION__`")
    }

    fn report_uncertain_header(&mut self, line: &DirectiveLine, dep: Dep, choice: &Choice) {
        let kind = if dep.is_runtime() {
            "run-time define"
        } else {
            "device macro"
        };
        let message = format!(
            "which header this includes depends on the {kind} `{}`",
            self.unit.cause_name(dep)
        );
        let problem = if choice.unknown.is_some() {
            Problem::error(line.pos(), message)
        } else {
            Problem::warning(line.pos(), message)
                .note("a build that chooses another header is refused".to_owned())
        };
        self.unit
            .report(problem.help("write a plain `#include` in each branch of an `#if`"));
    }

    /// The header that a computed `#include` names with the macros as they are now.
    pub(crate) fn computed_header(
        &mut self,
        file: &Arc<File>,
        directive: Directive,
    ) -> Option<(Header, Choice)> {
        let mark = self.unit.mark();
        let found = self.header(&DirectiveLine {
            file: file.clone(),
            base: 0,
            directive,
        });
        let clean = self.unit.roll_back(mark);
        found
            .filter(|_| clean)
            .map(|(header, choice, _)| (header, choice))
    }

    fn header(&mut self, line: &DirectiveLine) -> Option<(Header, Choice, Dep)> {
        let next = line.directive.verb == Verb::IncludeNext;
        if line.rest().starts_with(['"', '<']) {
            return Some((
                Header::parse(line.rest(), next)?.0,
                Choice::default(),
                Dep::NONE,
            ));
        }
        let operands = self.operands(line);
        let outer_seam = std::mem::take(&mut self.expansion.seam);
        self.expansion.consulted = Some(Vec::new());
        let tokens = self.expand_all(&operands, line.pos());
        let seam = std::mem::replace(&mut self.expansion.seam, outer_seam);
        let mut choice = Choice::default();
        self.choices += 1;
        for name in self.expansion.consulted.take().unwrap_or_default() {
            if self.last_choice.get(name) == self.choices {
                continue;
            }
            self.last_choice.set(name, self.choices);
            let definition = self.macros.definition(name);
            choice.names.push((
                name,
                definition.map_or(0, |definition| definition.fingerprint),
            ));
            if definition.is_some_and(|definition| {
                definition.origin != Origin::Source && definition.dep.is_some()
            }) {
                choice.unknown = Some(name);
            }
        }
        let dep = tokens.iter().fold(seam, |dep, token| dep.or(token.dep));
        Some((Header::parse(&self.spell(&tokens), next)?.0, choice, dep))
    }

    pub(super) fn has_include(
        &mut self,
        operator: Token,
        operand: &[Token],
        line: &DirectiveLine,
    ) -> Result<(bool, Dep), Problem> {
        let tokens = match operand.first() {
            Some(first) if first.is_identifier() => self.expand_all(operand, operator.pos),
            _ => operand.to_vec(),
        };
        let Some((header, _)) =
            Header::parse(&self.spell(&tokens), operator.is(sym::HAS_INCLUDE_NEXT))
        else {
            return Err(Problem::error(
                operator.pos,
                "expected `\"file\"` or `<file>` in `__has_include`",
            ));
        };
        let found = !matches!(
            self.unit.sources.find(&header, &line.file),
            Err(Failure::Missing)
        );
        Ok((
            found,
            tokens
                .iter()
                .fold(Dep::NONE, |dep, token| dep.or(token.dep)),
        ))
    }

    pub(super) fn include_once(&mut self) {
        if let Some(frame) = self.frames.last() {
            self.once.set(frame.file.identity, Some(self.branch_dep()));
        }
    }

    /// If including `file` again would do nothing, what that depends on.
    pub(super) fn seen(&mut self, file: &File) -> Option<Dep> {
        if let Some(dep) = self.once.get(file.identity) {
            return Some(dep);
        }
        let guard = self.unit.symbols.intern(file.outline.guard.as_ref()?);
        self.macros.definition(guard)?;
        Some(self.existence_dep(guard))
    }
}
