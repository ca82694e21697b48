//! The bounds analysis: derives the conditions under which a launch of a kernel is safe.
//!
//! It runs the kernel once for all work-items and all launches, on symbols in place of numbers.
//! Each integer is a [`sum`] of [`atoms`], and each branch adds [`facts`]. At an access, [`limit`]
//! turns the address into a bound that the host can compute, and that is a [`demand`]. At the end,
//! [`plan`] writes the demands as conditions, and lists as [`guards`] those that have no bound.
//! `docs/safe-launches.md` has the argument for its soundness.
//!
//! Whatever it does not know to be harmless, it refuses.

mod assignment;
mod atoms;
mod builtin;
mod call;
mod certainty;
mod condition;
mod copies;
mod demand;
mod expression;
mod facts;
pub(crate) mod guards;
mod image;
mod integer;
mod interval;
mod invariant;
mod limit;
mod loops;
mod memo;
mod memory;
mod object;
mod place;
mod plan;
mod printf;
mod prover;
mod source;
mod state;
mod statement;
mod sum;
mod value;
mod vector;

use std::collections::{HashMap, HashSet};

use clbake_interface::proof::{Proof, Reason, Verdict};

use self::{
    assignment::Assignment,
    atoms::{Atoms, Params},
    certainty::Certainty,
    copies::Candidates,
    demand::Demand,
    guards::{Call, CallId, Object},
    interval::Interval,
    limit::MOST_EFFORT,
    memory::{ReadKey, Touch},
    object::param_set,
    prover::{KernelFindings, Prover},
    source::Source,
    statement::Exit,
    sum::Sum,
    value::{Kind, Value},
};
use crate::{
    context::Context,
    tokens::Span,
    typed::{ExprId, Function, FunctionId, Program, VariableId, WorkGroupSize},
};

/// How deep expressions, statements and calls may nest, all counted together.
const MOST_DEPTH: usize = 160;

/// Why a kernel has no proof.
pub(crate) struct Refusal {
    span: Span,
    text: String,
    /// Whether there might be one for a fixed value of the run-time defines.
    is_about_define: bool,
}

type Analyzed<T = ()> = Result<T, Box<Refusal>>;

impl Refusal {
    fn new(span: Span, text: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            span,
            text: text.into(),
            is_about_define: false,
        })
    }
}

/// What signed arithmetic does when its result does not fit.
#[derive(Clone, Copy, PartialEq)]
enum Signed {
    /// It is undefined, as in the user's kernel.
    MustFit,
    /// As in the guarded copy that takes all launches.
    Wraps,
}

/// What one run of the analysis may find out too late, so that the next must know it from the start.
#[derive(Default)]
struct Lessons {
    /// The buffers and images that the kernel writes.
    written: Vec<u32>,
    /// The private variables whose contents cannot be followed.
    untracked: Vec<VariableId>,
}

/// What the analysis of a program is asked for.
#[derive(Debug, Default)]
pub struct Proving {
    /// The kernels to analyse; `None` for all.
    pub only: Option<Vec<String>>,
    /// Whether to make copies that check what is not proved.
    pub guard: bool,
}

/// What it finds.
#[derive(Default)]
pub(crate) struct Proofs {
    pub proofs: Vec<Proof>,
    /// The kernels that are refused for what a run-time define does.
    pub dependent_kernels: Vec<String>,
    pub guarded_text: String,
    pub effort: usize,
}

/// Analyses those of `kernels` that `proving` asks for.
pub(crate) fn prove(
    cx: Context<'_, '_>,
    program: &Program,
    kernels: &[FunctionId],
    proving: &Proving,
) -> Proofs {
    let skipped = cx.output.skipped_declarations(&mut cx.unit.symbols);
    let cx = &cx;
    let source = Source::new(cx);
    let (certainty, assignments) = (
        Certainty::new(&source, program, skipped),
        assignment::assignments(program),
    );
    let prover = Prover {
        cx: &source,
        program,
        certainty: &certainty,
        assignments: &assignments,
        guard: proving.guard,
    };
    let mut kernels = kernels.to_vec();
    if let Some(only) = &proving.only {
        kernels.retain(|&id| only.iter().any(|name| name == prover.name_of(id)));
    }
    let (analyses, effort) = prover.analyse_all(&kernels);

    let (mut found, mut guarded) = (Proofs::default(), Vec::new());
    let reason = |refusal: &Refusal| Reason {
        place: source.place_of(refusal.span),
        text: refusal.text.clone(),
    };
    for (id, analysis) in kernels.into_iter().zip(analyses) {
        let kernel = prover.name_of(id).to_owned();
        let verdict = match analysis {
            Ok(findings) if proving.guard => {
                guarded.push(Candidates::new(found.proofs.len(), id, findings));
                Verdict::Runs(Vec::new())
            }
            Ok(KernelFindings { exact, .. }) => match exact.gap {
                Some(gap) => Verdict::NeedsGuards(reason(&gap)),
                None => Verdict::Runs(vec![exact.plan]),
            },
            Err(refusal) => {
                if refusal.is_about_define {
                    found.dependent_kernels.push(kernel.clone());
                }
                Verdict::Refused(reason(&refusal))
            }
        };
        found.proofs.push(Proof {
            kernel,
            defines: Vec::new(),
            verdict,
        });
    }
    if !guarded.is_empty() {
        let (text, verdicts) = copies::print(cx, program, guarded, &|span| source.place_of(span));
        found.guarded_text = text;
        for (index, verdict) in verdicts {
            found.proofs[index].verdict = verdict;
        }
    }
    // Reading a token costs about as much as a step of the analysis.
    found.effort = effort + cx.tokens.len();
    found
}

/// One run over one kernel.
struct Analysis<'a> {
    cx: &'a Source<'a>,
    program: &'a Program,
    certainty: &'a Certainty<'a>,
    assignments: &'a [Assignment],
    kernel: &'a Function,
    required_size: Option<[u32; 3]>,
    signed: Signed,

    // Symbols.
    atoms: Atoms,
    /// The global, local and group id of each dimension, once it has been asked for.
    ids: [[Option<Sum>; 3]; 3],
    /// What has been read from buffers that do not change.
    reads: HashMap<ReadKey, Value>,
    /// The range of the integers in each array in constant memory.
    tables: HashMap<VariableId, Interval>,
    opaque_values: u32,

    // Where the run is.
    depth: usize,
    call: CallId,
    /// The names of the functions that are running, as indices of tokens.
    open_calls: Vec<u32>,
    exits: Vec<Exit>,
    touches: Vec<Touch>,
    /// By a loop's first token, the variables that have turned out not to grow in even steps there.
    uneven: Vec<(u32, VariableId)>,

    // What it has found.
    demands: Vec<Demand>,
    calls: Vec<Call>,
    /// Each object that an access may go to.
    reached: Vec<(CallId, ExprId, Object)>,
    barriers: Vec<ExprId>,
    local_reads: Vec<(VariableId, ExprId)>,
    local_writes: Vec<VariableId>,
    declared: HashSet<Object>,
    private_bytes: u64,
    needs_local_size: bool,
    /// Whether a `bool` has been read that may be neither 0 nor 1. A compiler turns a choice by a
    /// `bool` into arithmetic on it, so from then on the result of a choice is erratic.
    has_wild_bool: bool,
    lessons: Lessons,
    /// The buffers that bounds have taken to be unchanging.
    trusted: Params,
    /// The buffers from which a read has been taken to be uniform.
    uniform_sources: Params,
    /// For each variable, whether its followed contents have been used.
    relied_on: Vec<bool>,
}

impl<'a> Analysis<'a> {
    fn new(prover: &Prover<'a>, id: FunctionId, signed: Signed, lessons: Lessons) -> Self {
        let kernel = &prover.program.functions[id];
        Self {
            cx: prover.cx,
            program: prover.program,
            certainty: prover.certainty,
            assignments: prover.assignments,
            kernel,
            required_size: match kernel.work_group_size {
                WorkGroupSize::Fixed(sizes) => Some(sizes),
                _ => None,
            },
            signed,
            atoms: Atoms::default(),
            ids: Default::default(),
            reads: HashMap::new(),
            tables: HashMap::new(),
            opaque_values: 0,
            depth: 0,
            call: 0,
            open_calls: Vec::new(),
            exits: Vec::new(),
            touches: Vec::new(),
            uneven: Vec::new(),
            demands: Vec::new(),
            calls: vec![Call::of(id)],
            reached: Vec::new(),
            barriers: Vec::new(),
            local_reads: Vec::new(),
            local_writes: Vec::new(),
            declared: HashSet::new(),
            private_bytes: 0,
            needs_local_size: false,
            has_wild_bool: false,
            lessons,
            trusted: 0,
            uniform_sources: 0,
            relied_on: vec![false; prover.program.variables.len()],
        }
    }

    /// The buffers that must not change during the launch.
    fn all_trusted(&self) -> Params {
        self.trusted
            | if self.barriers.is_empty() {
                0
            } else {
                self.uniform_sources
            }
    }

    /// Whether the run took something for granted that it later found to be untrue.
    fn has_relied_on_mistakes(&self) -> bool {
        let Lessons { written, untracked } = &self.lessons;
        let mut written = written.iter().filter_map(|&index| param_set(index));
        written.any(|own| self.all_trusted() & own != 0)
            || untracked.iter().any(|id| self.relied_on[id.0 as usize])
    }

    /// Counts one more level of nesting, which the caller takes off again.
    fn descend(&mut self, span: Span) -> Analyzed {
        self.atoms.effort += 1;
        if self.atoms.effort > MOST_EFFORT {
            return Err(Refusal::new(
                self.kernel.name.span(),
                "is too large to analyse",
            ));
        }
        if self.depth == MOST_DEPTH {
            return Err(Refusal::new(span, "is nested too deeply to analyse"));
        }
        self.depth += 1;
        Ok(())
    }

    fn opaque(&mut self, is_uniform: bool) -> Value {
        self.opaque_values += 1;
        Value::new(Kind::Opaque(self.opaque_values), is_uniform)
    }

    fn refuse(&self, at: ExprId, text: &str) -> Box<Refusal> {
        Refusal::new(self.program.expressions[at].span, text)
    }

    fn refuse_unknown(&self, at: ExprId) -> Box<Refusal> {
        self.refuse(at, "has code that only the driver understands")
    }
}
