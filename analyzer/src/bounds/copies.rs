//! Chooses the guarded copies of a kernel.
//!
//! Checking every access in the kernel is slow, so there are up to two. If some access has no
//! bound, the first copy checks only those, and the host tests the conditions of all others. If there
//! are conditions, the last copy takes the launches that fail them, and checks all that does not hold
//! in every launch.

use clbake_interface::proof::{Plan, Reason, Verdict};
use clbake_lean::Collect;

use super::{guards::Guards, prover::KernelFindings};
use crate::{
    context::Context,
    print::guarded,
    typed::{FunctionId, Program},
};

/// The plans of one kernel, each with the guards of the copy that it needs.
pub(super) struct Candidates {
    /// The index of the kernel's proof.
    proof: usize,
    kernel: FunctionId,
    plans: Vec<(Plan, Option<Guards>)>,
}

impl Candidates {
    pub fn new(proof: usize, kernel: FunctionId, findings: KernelFindings) -> Self {
        let KernelFindings { exact, wrapping } = findings;
        let mut plans = vec![(exact.plan, exact.gap.map(|_| exact.guards))];
        if let Some(last) = wrapping {
            plans.push((last.plan, Some(last.guards)));
        }
        Self {
            proof,
            kernel,
            plans,
        }
    }
}

/// The text of all copies, and the verdict for each of `kernels` with the index of its proof.
pub(super) fn print(
    cx: &Context<'_, '_>,
    program: &Program,
    kernels: Vec<Candidates>,
    place_of: &dyn Fn(crate::tokens::Span) -> String,
) -> (String, Vec<(usize, Verdict)>) {
    let mut wanted = Vec::new();
    for own in &kernels {
        for (_, guards) in &own.plans {
            if let Some(guards) = guards {
                wanted.push((own.kernel, guards));
            }
        }
    }
    let (text, copies) = guarded::print(cx, program, &wanted);
    let mut copies = copies.into_iter();
    let verdict = |own: Candidates| {
        let (mut plans, mut unprintable) = (Vec::new(), None);
        for (mut plan, guards) in own.plans {
            match guards.and_then(|_| copies.next()).transpose() {
                Ok(copy) => {
                    plan.guarded = copy;
                    plans.push(plan);
                }
                Err(span) => unprintable = Some(span),
            }
        }
        let verdict = match unprintable.filter(|_| plans.is_empty()) {
            None => Verdict::Runs(plans),
            Some(span) => Verdict::Refused(Reason {
                place: place_of(span),
                text: "has code that cannot be written again with guards".to_owned(),
            }),
        };
        (own.proof, verdict)
    };
    (text, kernels.into_iter().map_vec(verdict))
}
