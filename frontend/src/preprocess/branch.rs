//! Conditional inclusion (C99 6.10.1): choosing a branch, and skipping the others.

use std::sync::Arc;

use super::{DirectiveLine, Preprocessor, device, skipped::Skipped};
use crate::{
    source::{File, Verb},
    token::{Dep, Pos},
    unit::Problem,
};

/// An open conditional.
pub(super) struct Group {
    pub pos: Pos,
    /// What the current branch depends on, with the branches around it.
    pub dep: Dep,
    /// The innermost branch, this or one around it, that some builds do not take.
    pub uncertain: Option<BranchId>,
    /// What the group's own conditions so far depend on.
    own: Dep,
    taken: bool,
    /// Whether every build takes one of the branches so far.
    decided: bool,
    has_else: bool,
    /// Whether the host sees the same code whichever branch is taken.
    only_hints: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BranchId {
    /// The group's index among the open ones.
    pub depth: usize,
    serial: u32,
}

impl Preprocessor<'_> {
    pub(super) fn branch_dep(&self) -> Dep {
        self.groups.last().map_or(Dep::NONE, |group| group.dep)
    }

    pub(super) fn open_group(&mut self, line: &DirectiveLine) {
        let only_hints = self.holds_only_hints(line);
        self.groups.push(Group {
            only_hints,
            pos: line.pos(),
            dep: self.branch_dep(),
            uncertain: self.groups.last().and_then(|outer| outer.uncertain),
            own: Dep::NONE,
            taken: false,
            decided: false,
            has_else: false,
        });
        self.choose(line.clone());
    }

    /// Handles the `#elif`, `#else` or `#endif` that ends a branch which was taken.
    pub(super) fn end_branch(&mut self, line: &DirectiveLine) {
        if self
            .frames
            .last()
            .is_some_and(|frame| frame.outer_groups == self.groups.len())
        {
            let word = self.unit.sources.positions.token_at(line.pos());
            let problem = Problem::error(line.pos(), format!("this `#{word}` has no `#if`"));
            // After an error, its `#if` may be the directive that was not understood.
            if self.unit.errors == 0 {
                self.unit.report(problem);
            }
            return;
        }
        self.choose(line.clone());
    }

    /// Goes from branch to branch of the innermost group until one is taken or the group ends.
    fn choose(&mut self, mut line: DirectiveLine) {
        let depth = self.groups.len() - 1;
        while line.directive.verb != Verb::Endif {
            if self.groups[depth].has_else {
                self.unit.report(Problem::error(
                    line.pos(),
                    "this branch comes after the `#else`",
                ));
            }
            let (truth, dep) = match &self.groups[depth] {
                group if group.decided => (false, Dep::NONE),
                group if group.taken => (false, group.own),
                _ => self.test(&line),
            };
            let group = &mut self.groups[depth];
            group.has_else |= line.directive.verb == Verb::Else;
            group.own = group.own.or(dep);
            if truth {
                (group.taken, group.decided) = (true, !dep.is_some());
                return self.take_branch(depth);
            }
            match self.skip_branch(dep) {
                Some(next) => line = next,
                None => return,
            }
        }
        if let Some(group) = self.groups.pop() {
            self.cross_boundary(group.own, group.only_hints);
        }
    }

    fn take_branch(&mut self, depth: usize) {
        let group = &mut self.groups[depth];
        let (own, only_hints) = (group.own, group.only_hints);
        if own.is_some() {
            self.branches += 1;
            group.dep = own.or(group.dep);
            group.uncertain = Some(BranchId {
                depth,
                serial: self.branches,
            });
        }
        self.cross_boundary(own, only_hints);
    }

    fn cross_boundary(&mut self, dep: Dep, only_hints: bool) {
        if dep.is_some() {
            if !only_hints {
                self.expansion.seam = self.expansion.seam.or(dep);
            }
            self.output
                .regions
                .push((self.output.tokens.len(), self.branch_dep()));
        }
    }

    fn note_skipped(&mut self, text: Option<(Arc<File>, usize, usize)>) {
        let tokens_before = self.output.tokens.len();
        self.output.skipped.push(Skipped {
            tokens_before,
            text,
        });
    }

    /// Skips to the directive that ends the branch. `dep` is set if other builds may take it.
    fn skip_branch(&mut self, dep: Dep) -> Option<DirectiveLine> {
        let mut depth = 0_usize;
        while !self.unit.stopped {
            let frame = self.frames.last()?;
            let (file, cursor) = (frame.file.clone(), frame.cursor);
            if dep.is_some() {
                self.output
                    .untaken
                    .add(&file, Some(cursor.base), cursor.at, cursor.end, dep);
                self.note_skipped(Some((file.clone(), cursor.at, cursor.end)));
                self.expansion.seam_binds |=
                    device::is_work_group_attribute(&file.text.code()[cursor.at..cursor.end]);
            }
            let Some(directive) = self.pass_directive() else {
                let joined = self.frames.len() == 1 && !self.queue.is_empty();
                self.leave();
                if joined {
                    continue;
                }
                break;
            };
            if directive.verb.opens() {
                depth += 1;
            } else if depth == 0 && (directive.verb.continues() || directive.verb == Verb::Endif) {
                return Some(DirectiveLine {
                    file,
                    base: cursor.base,
                    directive,
                });
            } else if directive.verb == Verb::Endif {
                depth -= 1;
            } else if dep.is_some() {
                if matches!(directive.verb, Verb::Include | Verb::IncludeNext) {
                    self.note_skipped(None);
                }
                self.note_untaken(&file, directive, dep);
            }
        }
        None
    }
}
