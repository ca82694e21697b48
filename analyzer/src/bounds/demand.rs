//! What must hold for a kernel to be safe, and who makes sure of it.

use clbake_interface::proof::Risk;

use super::{
    Analysis, Signed,
    facts::Facts,
    guards::{CallId, CheckKind, Object},
    limit::Limit,
    state::State,
    sum::Sum,
};
use crate::{tokens::Span, typed::ExprId};

/// Something that is not true in every launch.
pub(super) struct Demand {
    pub site: Site,
    /// What holds wherever it matters.
    pub facts: Facts,
    /// Two known values, of which the first must not be the greater. `None` if there is no such
    /// test.
    pub test: Option<[Sum; 2]>,
    pub risk: Risk,
}

/// The code that makes a demand.
#[derive(Clone)]
pub(super) struct Site {
    pub call: CallId,
    pub expression: ExprId,
    pub span: Span,
    pub remedy: Remedy,
}

/// What a guarded copy can do about a demand.
#[derive(Clone, PartialEq)]
pub(super) enum Remedy {
    Nothing,
    /// The copy in which signed numbers wrap round does not make this demand.
    OtherPlan,
    /// With whether the checked value is erratic.
    Check(CheckKind, bool),
    Clear(Object),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Proved,
    /// The host tests it at each launch.
    Tested,
    Unproved,
}

type Describe<'d, 'a> = &'d dyn Fn(&Analysis<'a>) -> Risk;

impl<'a> Analysis<'a> {
    pub(super) fn site(&self, expression: ExprId, remedy: Remedy) -> Site {
        Site {
            call: self.call,
            expression,
            span: self.program.expressions[expression].span,
            remedy,
        }
    }

    /// Whether a value with `limit` is at most the known value `most`.
    pub(super) fn outcome(&mut self, site: &Site, limit: &Limit, most: &Sum) -> Outcome {
        if limit.always <= self.atoms.interval(most).low {
            return Outcome::Proved;
        }
        let Some(at_launch) = &limit.at_launch else {
            return Outcome::Unproved;
        };
        let room = most - at_launch;
        if self.atoms.is_never_negative(&room) {
            Outcome::Proved
        } else if self.signed == Signed::Wraps && site.remedy != Remedy::Nothing {
            // The last plan must take every launch that guards can make safe.
            Outcome::Unproved
        } else if room.is_lost || self.atoms.is_never_negative(&(&-&room - 1)) {
            Outcome::Unproved
        } else {
            Outcome::Tested
        }
    }

    /// Demands that a value with `limit` is at most the known value `most`.
    pub(super) fn demand(
        &mut self,
        facts: &Facts,
        site: &Site,
        limit: &Limit,
        most: &Sum,
        risk: Describe<'_, 'a>,
    ) -> Outcome {
        self.trusted |= limit.sources;
        let outcome = self.outcome(site, limit, most);
        if outcome == Outcome::Proved {
            return outcome;
        }
        let value = limit.at_launch.clone();
        let value = value.filter(|_| outcome == Outcome::Tested);
        self.demands.push(Demand {
            site: site.clone(),
            facts: facts.clone(),
            test: value.map(|value| [value, most.clone()]),
            risk: risk(self),
        });
        outcome
    }

    /// Demands something that only a guard can make sure of.
    pub(super) fn unproved(&mut self, facts: &Facts, site: &Site, risk: Describe<'_, 'a>) {
        self.demands.push(Demand {
            site: site.clone(),
            facts: facts.clone(),
            test: None,
            risk: risk(self),
        });
    }

    /// Demands that all work-items of a group get to the barrier `at` together, or none does.
    pub(super) fn demand_company(&mut self, state: &State, at: ExprId) {
        self.barriers.push(at);
        let site = self.site(at, Remedy::Nothing);
        for split in &state.splits {
            // A branch that every work-item of the launch takes the same way splits nothing.
            let [yes, no] = split
                .ways
                .each_ref()
                .map(|way| way.possibility(&mut self.atoms));
            let both = self.atoms.min(&yes, &no);
            let limit = Limit::known(&self.atoms, both);
            let risk = |this: &Self| {
                let branch = this.cx.place_of(split.span);
                Risk::Other(format!(
                    "waits for the whole work-group, but not all work-items may get there after \
                     the branch at {branch}"
                ))
            };
            self.demand(&Facts::default(), &site, &limit, &Sum::constant(-1), &risk);
        }
    }
}
