//! Turns the demands of an analysis into conditions for the host, and checks for a guarded copy.

use clbake_interface::proof::{Condition, Input, Operation, Plan, Risk, Step};
use clbake_lean::{Collect, PushAll};
use rustc_hash::FxHashMap;

use super::{
    Analysis, Analyzed, Refusal, Signed,
    atoms::{Atoms, Definition},
    demand::{Demand, Remedy},
    guards::{Check, CheckKind, Guards},
    object::param_set,
    sum::{Atom, Sum},
};

/// What an analysis comes to.
pub(super) struct Findings {
    /// It lacks only the name of its guarded copy.
    pub plan: Plan,
    pub guards: Guards,
    /// The first thing that only a guard can make safe.
    pub gap: Option<Box<Refusal>>,
    /// Whether guards could make a launch safe that fails the plan's conditions.
    pub has_guardable_conditions: bool,
}

impl Analysis<'_> {
    /// Without `guard`, a kernel that has a gap gets an empty plan.
    pub(super) fn findings(&mut self, guard: bool) -> Analyzed<Findings> {
        let (mut tested, mut gap, mut cleared) = (Vec::new(), None, Vec::new());
        for demand in std::mem::take(&mut self.demands) {
            if demand.test.is_some() {
                tested.push(demand);
                continue;
            }
            let has_remedy = !matches!(demand.site.remedy, Remedy::Nothing | Remedy::OtherPlan);
            if gap.is_some() && has_remedy && !guard {
                continue;
            }
            let possibility = demand.facts.possibility(&mut self.atoms);
            if self.atoms.interval(&possibility).high < 0 {
                continue;
            }
            let refusal = Refusal::new(demand.site.span, unproved_text(&demand.risk));
            match &demand.site.remedy {
                Remedy::Nothing | Remedy::OtherPlan => return Err(refusal),
                Remedy::Check(kind, is_erratic) => self.add_check(&demand, kind, *is_erratic),
                Remedy::Clear(object) if cleared.contains(object) => {}
                Remedy::Clear(object) => cleared.push(*object),
            }
            gap.get_or_insert(refusal);
        }
        for &(call, expression, object) in &self.reached {
            let check = self.calls[call as usize].checks.get_mut(&expression);
            if let Some(CheckKind::Pointee(extent) | CheckKind::BuiltIn { extent, .. }) =
                check.map(|check| &mut check.kind)
                && !extent.objects.contains(&object)
            {
                extent.objects.push(object);
            }
        }
        // A guard on an access makes its tests needless. A quotient's value has relied on its test.
        tested.retain(|Demand { site, .. }| {
            matches!(
                site.remedy,
                Remedy::Nothing | Remedy::OtherPlan | Remedy::Check(CheckKind::Divisor, _)
            ) || !self.calls[site.call as usize]
                .checks
                .contains_key(&site.expression)
        });
        let has_guardable_conditions = tested.iter().any(|one| one.site.remedy != Remedy::Nothing);
        let plan = match gap {
            Some(_) if !guard => Plan::default(),
            _ => self.plan(tested),
        };
        let guards = Guards {
            calls: std::mem::take(&mut self.calls),
            cleared,
            wraps: self.signed == Signed::Wraps,
        };
        Ok(Findings {
            plan,
            guards,
            gap,
            has_guardable_conditions,
        })
    }

    fn add_check(&mut self, demand: &Demand, kind: &CheckKind, is_erratic: bool) {
        let what = match &demand.risk {
            Risk::Overrun(target) | Risk::Underrun(target) => {
                format!("{} outside `{}`", target.verb(), target.name)
            }
            Risk::Other(_) => "uses a pointer that is out of bounds or not aligned".to_owned(),
        };
        let message = format!("{} {what}", self.cx.place_of(demand.site.span));
        let checks = &mut self.calls[demand.site.call as usize].checks;
        let check = checks.entry(demand.site.expression).or_insert(Check {
            kind: kind.clone(),
            is_erratic,
            message,
        });
        check.is_erratic |= is_erratic;
    }

    fn plan(&mut self, tested: Vec<Demand>) -> Plan {
        let kept = without_repeats(tested);
        let mut writer = Writer::default();
        let mut slots = Vec::new();
        for (_, [value, limit]) in &kept {
            slots.push([
                writer.sum(&self.atoms, value),
                writer.sum(&self.atoms, limit),
            ]);
        }
        let first_steps = writer.steps.len() as u32;
        let mut reached = Vec::new();
        for neighbours in kept.chunk_by(|one, next| one.0.facts.are_same(&next.0.facts)) {
            let possibility = neighbours[0].0.facts.possibility(&mut self.atoms);
            let slot = writer.sum(&self.atoms, &possibility);
            reached.resize(reached.len() + neighbours.len(), slot);
        }
        let mut conditions = Vec::new();
        for (index, (demand, _)) in kept.into_iter().enumerate() {
            let ([value, limit], reached) = (slots[index], reached[index]);
            conditions.push(Condition {
                value: writer.index(value),
                limit: writer.index(limit),
                reached: writer.index(reached),
                place: self.cx.place_of(demand.site.span),
                risk: demand.risk,
            });
        }
        let step = |&(operation, left, right): &_| {
            Step(operation, writer.index(left), writer.index(right))
        };
        let is_trusted =
            |&index: &u32| param_set(index).is_some_and(|own| self.all_trusted() & own != 0);
        Plan {
            guarded: None,
            conditions,
            steps: writer.steps.iter().map_vec(step),
            inputs: writer.inputs,
            constants: writer.constants,
            first_steps,
            unchanging: (0..self.kernel.parameters.len() as u32)
                .filter(is_trusted)
                .collect_vec(),
            written: self.lessons.written.clone(),
            required_size: self.required_size,
            private_bytes: self.private_bytes,
            needs_local_size: self.needs_local_size || !self.barriers.is_empty(),
        }
    }
}

fn unproved_text(risk: &Risk) -> String {
    match risk {
        Risk::Overrun(target) | Risk::Underrun(target) => format!(
            "{} `{}` at an index that cannot be shown to be in bounds before the launch",
            target.verb(),
            target.name
        ),
        Risk::Other(text) => text.clone(),
    }
}

/// The demands with their tests, less those that another implies.
fn without_repeats(tested: Vec<Demand>) -> Vec<(Demand, [Sum; 2])> {
    let mut kept: Vec<Option<(Demand, [Sum; 2])>> = Vec::new();
    // For tests that differ only in a constant: that constant, and where the test is kept.
    let mut alike: FxHashMap<_, Vec<(i128, usize)>> = FxHashMap::default();
    for mut demand in tested {
        let Some(test) = demand.test.take() else {
            continue;
        };
        let Sum {
            constant, terms, ..
        } = &test[0] - &test[1];
        let others = alike.entry(terms).or_default();
        let is_implied = others.iter().any(|&(theirs, index)| {
            theirs >= constant
                && kept[index]
                    .as_ref()
                    .is_some_and(|other| other.0.facts.are_among(&demand.facts))
        });
        if !is_implied {
            others.retain(|&(theirs, index)| {
                let is_weaker = |other: &mut (Demand, _)| {
                    theirs <= constant && demand.facts.are_among(&other.0.facts)
                };
                kept[index].take_if(is_weaker).is_none()
            });
            others.push((constant, kept.len()));
            kept.push(Some((demand, test)));
        }
    }
    let mut left = Vec::new();
    for demand in kept {
        left.push_all(demand);
    }
    left
}

/// A slot, before it is known how many there are of each kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Input(usize),
    Constant(usize),
    Step(usize),
}

/// Writes known values as steps, each only once.
#[derive(Default)]
struct Writer {
    inputs: Vec<Input>,
    constants: Vec<i128>,
    steps: Vec<(Operation, Slot, Slot)>,
    known_steps: FxHashMap<(Operation, Slot, Slot), Slot>,
    /// By the index of an atom, its slot once it is written.
    known_atoms: Vec<Option<Slot>>,
}

impl Writer {
    fn slot_of(&self, atom: Atom) -> Option<Slot> {
        self.known_atoms[atom.0 as usize]
    }

    fn index(&self, slot: Slot) -> u32 {
        (match slot {
            Slot::Input(index) => index,
            Slot::Constant(index) => self.inputs.len() + index,
            Slot::Step(index) => self.inputs.len() + self.constants.len() + index,
        }) as u32
    }

    fn constant(&mut self, number: i128) -> Slot {
        let index = self.constants.iter().position(|&known| known == number);
        Slot::Constant(index.unwrap_or_else(|| {
            self.constants.push(number);
            self.constants.len() - 1
        }))
    }

    fn step(&mut self, operation: Operation, left: Slot, right: Slot) -> Slot {
        *self
            .known_steps
            .entry((operation, left, right))
            .or_insert_with(|| {
                self.steps.push((operation, left, right));
                Slot::Step(self.steps.len() - 1)
            })
    }

    fn sum(&mut self, atoms: &Atoms, sum: &Sum) -> Slot {
        self.known_atoms.resize(atoms.count(), None);
        // An atom comes after those in its definition, whose chain can be of any length.
        let mut pending = sum.terms.iter().map_vec(|term| term.0);
        while let Some(&atom) = pending.last() {
            let slot = match &*atoms.definition(atom) {
                _ if self.slot_of(atom).is_some() => {
                    pending.pop();
                    continue;
                }
                Definition::Input(input) => {
                    self.inputs.push(input.clone());
                    Slot::Input(self.inputs.len() - 1)
                }
                Definition::Result(operation, left, right) => {
                    let count = pending.len();
                    for &(operand, _) in left.terms.iter().chain(&right.terms) {
                        if self.slot_of(operand).is_none() {
                            pending.push(operand);
                        }
                    }
                    if pending.len() > count {
                        continue;
                    }
                    let (left, right) = (self.sum_of_written(left), self.sum_of_written(right));
                    self.step(*operation, left, right)
                }
                Definition::Unknown(_) | Definition::Truth(_) => {
                    unreachable!("limits hold only known atoms")
                }
            };
            self.known_atoms[atom.0 as usize] = Some(slot);
        }
        self.sum_of_written(sum)
    }

    fn sum_of_written(&mut self, sum: &Sum) -> Slot {
        let mut total = None;
        for &(atom, coefficient) in &sum.terms {
            let mut slot = self.slot_of(atom).expect("its atoms are written first");
            let is_subtracted = coefficient < 0 && total.is_some();
            let factor = if is_subtracted {
                -coefficient
            } else {
                coefficient
            };
            if factor != 1 {
                let factor = self.constant(factor);
                slot = self.step(Operation::Multiply, slot, factor);
            }
            let operation = if is_subtracted {
                Operation::Subtract
            } else {
                Operation::Add
            };
            total = Some(total.map_or(slot, |total| self.step(operation, total, slot)));
        }
        match (total, sum.constant) {
            (Some(total), 0) => total,
            (Some(total), constant) => {
                let constant = self.constant(constant);
                self.step(Operation::Add, total, constant)
            }
            (None, constant) => self.constant(constant),
        }
    }
}
