//! What must hold for the launches of one program.

use std::{cell::LazyCell, fs::File, io};

use clbake_analyzer::Proving;
use clbake_frontend::Request;
use clbake_interface::proof::Verdict;
use fastrand::Rng;
use opencl3::program::Program;

use crate::{
    launch::{Launch, Outcome},
    oclgrind::Oclgrind,
};

const LAUNCHES: usize = 8;

pub struct Case {
    /// Where `source` is taken to be, for its includes.
    pub path: String,
    pub source: String,
    pub options: String,
    /// Whether an extreme argument may keep it running.
    pub has_endless_loops: bool,
    /// Whether its results are defined as long as its accesses are valid and signed numbers wrap.
    pub is_defined: bool,
}

/// How many kernels or launches came to each end.
#[derive(Debug, Default)]
pub struct Tally {
    pub kernels: usize,
    pub kernels_without_run: usize,
    /// A plan did not admit it.
    pub refused: usize,
    /// It ran without guards.
    pub proved: usize,
    /// A guard failed.
    pub reported: usize,
    /// It ran with guards, and none failed.
    pub compared: usize,
}

pub fn judge(
    oclgrind: &Oclgrind,
    case: &Case,
    rng: &mut Rng,
    tally: &mut Tally,
) -> Result<(), String> {
    let mut request = Request {
        files: vec![case.path.clone()],
        ..Request::default()
    };
    request.add_options(&case.options)?;
    let proving = Proving {
        guard: true,
        ..Proving::default()
    };
    let mut proved =
        clbake_analyzer::prove(&request, &proving, &mut |path| match path == case.path {
            true => Ok(Box::new(io::Cursor::new(case.source.clone()))),
            false => Ok(Box::new(File::open(path)?)),
        });
    proved.reading.flat.add_guards(&proved.guarded_text);
    let (interface, text) = (proved.reading.interface, proved.reading.flat.text);
    let build = |more: &str| {
        let options = format!("{} {more}", request.driver_options());
        let built = Program::create_and_build_from_source(&oclgrind.context, &text, &options);
        built.unwrap_or_else(|log| panic!("{text}\n{log}"))
    };
    // An optimiser shows what undefined behaviour leads to, and its absence shows every access.
    let (optimised, literal) = (
        LazyCell::new(|| build("")),
        LazyCell::new(|| build("-cl-opt-disable")),
    );
    let optimises = rng.usize(..3) == 0;

    for proof in &interface.proofs {
        tally.kernels += 1;
        let Verdict::Runs(plans) = &proof.verdict else {
            tally.kernels_without_run += 1;
            continue;
        };
        let kernel = interface
            .kernels
            .iter()
            .find(|kernel| kernel.name == proof.kernel)
            .unwrap();
        for plan in plans.iter().cycle().take(plans.len() * LAUNCHES) {
            let Some(mut launch) = Launch::random(rng, &interface, kernel, !case.has_endless_loops)
            else {
                break;
            };
            if !launch.is_admitted(plan) {
                tally.refused += 1;
                continue;
            }
            let copy = plan.guarded.as_ref();
            launch.cut_down(plan, (copy.is_some() && rng.u8(..4) > 0).then_some(rng));
            let run = |program: &Program, copy| {
                launch.run(oclgrind, program, &kernel.name, copy).unwrap()
            };
            let outcome = run(if optimises { &optimised } else { &literal }, copy);
            let fault = match copy {
                _ if !outcome.findings.is_empty() => {
                    Some(format!("it is not safe:{:.900}", outcome.findings))
                }
                // An optimiser may change the order of racing accesses.
                Some(_) if case.is_defined && !optimises => {
                    difference(&outcome, &run(&literal, None), &launch)
                }
                _ => None,
            };
            if let Some(fault) = fault {
                let name = copy.map_or(&kernel.name, |copy| &copy.name);
                return Err(format!("{name} with {launch}\n{fault}"));
            }
            *match (copy, outcome.report) {
                (None, _) => &mut tally.proved,
                (Some(_), Some(_)) => &mut tally.reported,
                (Some(_), None) => &mut tally.compared,
            } += 1;
        }
    }
    Ok(())
}

fn difference(guarded: &Outcome, plain: &Outcome, launch: &Launch) -> Option<String> {
    match (&guarded.report, plain.findings.as_str()) {
        (Some(report), "") if !launch.has_extremes => {
            Some(format!("it is valid, but a guard says: {report}"))
        }
        (None, "") if guarded.buffers != plain.buffers => Some("the results differ".to_owned()),
        (Some(_), _) | (None, "") => None,
        (None, findings) => Some(format!("no guard has reported this:{findings:.900}")),
    }
}
