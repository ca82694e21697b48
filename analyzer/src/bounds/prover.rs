//! Analyses the kernels of a program, side by side on the machine's cores.
//!
//! The outcome does not depend on the number of cores, or on which thread is first.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use super::{
    Analysis, Analyzed, Lessons, Refusal, Signed, assignment::Assignment, certainty::Certainty,
    limit::MOST_EFFORT, plan::Findings, source::Source,
};
use crate::{
    tokens::Span,
    typed::{FunctionId, Program},
};

/// Once the kernels before it have taken this effort, a kernel is not analysed.
const PROGRAM_EFFORT: usize = 4 * MOST_EFFORT;
/// The compiler has other work for a large machine's cores.
const MOST_THREADS: usize = 8;
/// The stack that rustc gives a macro.
const STACK_BYTES: usize = 8 << 20;

/// What the analyses of one program's kernels share.
pub(super) struct Prover<'a> {
    pub cx: &'a Source<'a>,
    pub program: &'a Program,
    pub certainty: &'a Certainty<'a>,
    pub assignments: &'a [Assignment],
    pub guard: bool,
}

/// What the analyses of one kernel come to.
pub(super) struct KernelFindings {
    /// For the kernel as it is written.
    pub exact: Findings,
    /// For a guarded copy in which signed numbers wrap round, if such a copy is of use.
    pub wrapping: Option<Findings>,
}

impl<'a> Prover<'a> {
    pub fn name_of(&self, kernel: FunctionId) -> &'a str {
        self.cx.text(self.program.functions[kernel].name.sym)
    }

    fn span_of(&self, kernel: FunctionId) -> Span {
        self.program.functions[kernel].name.span()
    }

    /// The findings for each of `kernels`, and the effort that they took.
    pub fn analyse_all(&self, kernels: &[FunctionId]) -> (Vec<Analyzed<KernelFindings>>, usize) {
        let mut all = Vec::new();
        // A doubt about the program holds for all kernels, but is reported at each.
        for &kernel in kernels {
            match self.certainty.check_program(self.span_of(kernel)) {
                Ok(()) => break,
                Err(refusal) => all.push(Err(refusal)),
            }
        }
        let kernels = &kernels[all.len()..];

        let mut done = Vec::new();
        done.resize_with(kernels.len(), OnceLock::new);
        let (next, spent) = (AtomicUsize::new(0), AtomicUsize::new(0));
        on_threads(kernels.len(), &|| {
            // `spent` counts only kernels before the next, so none is skipped that is needed below.
            while spent.load(SeqCst) <= PROGRAM_EFFORT {
                let index = next.fetch_add(1, SeqCst);
                let Some(&kernel) = kernels.get(index) else {
                    break;
                };
                let mut effort = 0;
                done[index].get_or_init(|| (self.analyse_kernel(kernel, &mut effort), effort));
                spent.fetch_add(effort, SeqCst);
            }
        });

        let mut total = 0;
        for (&kernel, done) in kernels.iter().zip(done) {
            all.push(match done.into_inner() {
                Some((findings, effort)) if total <= PROGRAM_EFFORT => {
                    total += effort;
                    findings
                }
                _ => Err(Refusal::new(
                    self.span_of(kernel),
                    "is not analysed, because the kernels before it have used up the time for that",
                )),
            });
        }
        (all, total)
    }

    fn analyse_kernel(&self, kernel: FunctionId, effort: &mut usize) -> Analyzed<KernelFindings> {
        let exact = self.analyse(kernel, Signed::MustFit, effort)?;
        let wrapping = match self.guard && exact.has_guardable_conditions {
            true => self.analyse(kernel, Signed::Wraps, effort).ok(),
            false => None,
        };
        Ok(KernelFindings { exact, wrapping })
    }

    /// Runs the analysis until a run has relied on nothing untrue, and adds its effort to `total`.
    fn analyse(&self, kernel: FunctionId, signed: Signed, total: &mut usize) -> Analyzed<Findings> {
        let (mut lessons, mut effort) = (Lessons::default(), 0);
        loop {
            let mut analysis = Analysis::new(self, kernel, signed, lessons);
            analysis.atoms.effort = effort;
            let outcome = analysis.run_kernel();
            if outcome.is_err() || !analysis.has_relied_on_mistakes() {
                let findings = outcome.and_then(|()| analysis.findings(self.guard));
                *total += analysis.atoms.effort;
                return findings;
            }
            (lessons, effort) = (analysis.lessons, analysis.atoms.effort);
        }
    }
}

/// Calls `work` on this thread, and at the same time on others that make `most` in all.
fn on_threads(most: usize, work: &(dyn Fn() + Sync)) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..most.min(cores).min(MOST_THREADS) {
            let helper = thread::Builder::new().stack_size(STACK_BYTES);
            // If a thread cannot be started, the others do its share.
            let _ = helper.spawn_scoped(scope, work);
        }
        work();
    });
}
