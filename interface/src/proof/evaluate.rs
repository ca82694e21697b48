//! Decides whether a launch meets the conditions of a plan.

use std::fmt;

use super::{Condition, Operation, Plan, Risk, Step, Target};

/// Why a launch is not covered by a plan.
#[derive(Debug, Clone, Copy)]
pub enum Failure<'a> {
    /// This condition does not hold.
    Unmet {
        /// The first such condition.
        condition: &'a Condition,
        /// What was in the slot of its value.
        value: i128,
        /// What was in the slot of its limit.
        limit: i128,
    },
    /// A step's result has more than 128 bits.
    TooLarge,
}

impl Plan {
    /// The slots for [`check`](Self::check), with the constants in place.
    pub fn slots(&self) -> Vec<i128> {
        let mut slots = vec![0; self.inputs.len()];
        slots.extend(&self.constants);
        slots.resize(slots.len() + self.steps.len(), 0);
        slots
    }

    /// Whether every step and condition names only slots that have a value by then.
    pub fn is_well_formed(&self) -> bool {
        let fixed = (self.inputs.len() + self.constants.len()) as u64;
        let (early, all) = (u64::from(self.first_steps), self.steps.len() as u64);
        let mut steps = (fixed..).zip(&self.steps);
        early <= all
            && steps.all(|(own, &Step(_, left, right))| u64::from(left.max(right)) < own)
            && self.conditions.iter().all(|condition| {
                u64::from(condition.value.max(condition.limit)) < fixed + early
                    && u64::from(condition.reached) < fixed + all
            })
    }

    /// Evaluates the conditions. `slots` is from [`slots`](Self::slots), and starts with the values
    /// of the inputs.
    ///
    /// # Errors
    /// A condition does not hold, or cannot be evaluated.
    #[inline]
    pub fn check(&self, slots: &mut [i128]) -> Result<(), Failure<'_>> {
        self.take_steps(0..self.first_steps as usize, slots)?;
        if self.conditions.iter().all(|one| one.is_within_limit(slots)) {
            return Ok(());
        }
        self.check_what_is_reached(slots)
    }

    fn check_what_is_reached(&self, slots: &mut [i128]) -> Result<(), Failure<'_>> {
        self.take_steps(self.first_steps as usize..self.steps.len(), slots)?;
        let is_unmet =
            |one: &&Condition| !one.is_within_limit(slots) && slots[one.reached as usize] >= 0;
        match self.conditions.iter().find(is_unmet) {
            None => Ok(()),
            Some(condition) => Err(Failure::Unmet {
                condition,
                value: slots[condition.value as usize],
                limit: slots[condition.limit as usize],
            }),
        }
    }

    #[inline]
    fn take_steps(
        &self,
        steps: std::ops::Range<usize>,
        slots: &mut [i128],
    ) -> Result<(), Failure<'_>> {
        let first = self.inputs.len() + self.constants.len() + steps.start;
        for (own, &Step(operation, left, right)) in (first..).zip(&self.steps[steps]) {
            let result = operation.apply(slots[left as usize], slots[right as usize]);
            slots[own] = result.ok_or(Failure::TooLarge)?;
        }
        Ok(())
    }
}

impl Condition {
    #[inline]
    fn is_within_limit(&self, slots: &[i128]) -> bool {
        slots[self.value as usize] <= slots[self.limit as usize]
    }
}

impl Operation {
    /// The result; `None` if it is too large.
    #[inline]
    pub fn apply(self, left: i128, right: i128) -> Option<i128> {
        // Processors multiply and divide 64 bits much faster than 128.
        let narrow = || i64::try_from(left).ok().zip(i64::try_from(right).ok());
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => match narrow() {
                Some((left, right)) => Some(i128::from(left) * i128::from(right)),
                None => left.checked_mul(right),
            },
            Self::Divide if right <= 1 => Some(left),
            Self::Divide if right & (right - 1) == 0 => Some(left >> right.trailing_zeros()),
            Self::Divide => Some(match narrow() {
                Some((left, right)) => left.div_euclid(right).into(),
                None => left.div_euclid(right),
            }),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
            Self::And => Some(left & right),
            Self::Or => Some(left | right),
            Self::Xor => Some(left ^ right),
            Self::ShiftLeft => left.checked_mul(1 << (right & 63)),
        }
    }
}

impl Failure<'_> {
    /// Whether it is about an access outside some memory.
    pub fn is_out_of_bounds(&self) -> bool {
        matches!(self, Self::Unmet { condition, .. } if !matches!(condition.risk, Risk::Other(_)))
    }
}

impl Target {
    /// "reads" or "writes".
    pub fn verb(&self) -> &'static str {
        if self.is_write { "writes" } else { "reads" }
    }
}

impl fmt::Display for Failure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self::Unmet {
            condition: Condition { place, risk, .. },
            value,
            limit,
        } = self
        else {
            return f.write_str("its arguments are too large to work out what it touches");
        };
        let (target, position) = match risk {
            Risk::Overrun(target) => (target, value.saturating_sub(1)),
            Risk::Underrun(target) => (target, value.saturating_neg()),
            Risk::Other(text) => return write!(f, "{place} {text}"),
        };
        let (name, unit, size) = (&target.name, &target.unit, target.unit_size.max(1).into());
        let (verb, index) = (target.verb(), position.div_euclid(size));
        write!(f, "{place} {verb} `{name}[{index}]`, ")?;
        match (risk, limit / size) {
            (Risk::Underrun(_), _) => write!(f, "which is before the first {unit} of `{name}`"),
            (_, 1) => write!(f, "and `{name}` has 1 {unit}"),
            (_, count) => write!(f, "and `{name}` has {count} {unit}s"),
        }
    }
}
