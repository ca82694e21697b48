//! Kernel speed: each way of baking against the driver's own build from source.
//!
//! Each way has processes and driver caches of its own, because PoCL would otherwise let a baked
//! program use the code that a source build of the same text has left behind.

pub(super) mod workloads;

use std::env;

use anyhow::{Context, Result, ensure};
use clbake::DeviceType;
use clbake_bundle::Target;
use workloads::{LOCAL_SIZES, Timed};
pub use workloads::{Request, programs, time_all};

use crate::{
    baking::{self, Baked},
    bench::{Bench, Caches, Driver},
    probe::{self, Input, Probe},
    programs::{Program, verify},
    report::{Limit, Report},
};

/// Compilers may contract and order floating-point operations differently.
const TOLERANCE: f64 = 1e-3;

struct Way {
    name: String,
    /// One for each program.
    inputs: Vec<Input>,
    caches: Caches,
}

/// The times of each program, or why it cannot run.
type Outcomes = Vec<Result<Timed, String>>;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let programs = programs()?;
    let ways = ways(bench, &programs, report)?;
    // For each way and round, the outcome of each program.
    let mut rounds: Vec<Vec<Outcomes>> = ways.iter().map(|_| Vec::new()).collect();
    for _ in 0..bench.samples().div_ceil(3) {
        for (rounds, outcomes) in rounds.iter_mut().zip(round(bench, &ways)?) {
            rounds.push(outcomes);
        }
    }

    for (index, Program { name, .. }) in programs.iter().enumerate() {
        let mut source = None;
        for (way, rounds) in ways.iter().zip(&rounds) {
            let target = format!("Speed of {name}, {} / source", way.name);
            let timed = match Result::<Vec<_>, _>::from_iter(
                rounds.iter().map(|round| round[index].as_ref()),
            ) {
                Ok(timed) => timed,
                Err(refusal) => {
                    report.note(format!("{name}, {}: {refusal}", way.name));
                    report.judge(target, Limit::AtMost(1.05), None);
                    continue;
                }
            };
            let samples = timed.iter().flat_map(|timed| &timed.samples).copied();
            let median = report.times(format_args!("Kernel {name}"), &way.name, samples);
            let Some((expected, from_source)) = source else {
                ensure!(
                    std::ptr::eq(way, &ways[0]),
                    "{name} runs baked, but not from source"
                );
                source = Some((&timed[0].output, median));
                continue;
            };
            for Timed { output, .. } in timed {
                verify(output, expected, TOLERANCE)
                    .with_context(|| format!("{name}, {}", way.name))?;
            }
            report.judge(target, Limit::AtMost(1.05), median / from_source);
        }
    }
    Ok(())
}

/// Times each way in a process of its own.
fn round(bench: &Bench, ways: &[Way]) -> Result<Vec<Outcomes>> {
    let is_gpu = bench.device.device_type() == DeviceType::Gpu;
    let start = |way: &Way| {
        let request = probe::Request::TimeKernels(Request {
            inputs: way.inputs.clone(),
            side: bench.full_or_quick(if is_gpu { 2048 } else { 512 }, 16),
            samples: bench.full_or_quick(7, 1),
            // A shared CPU's speed drifts within seconds. A GPU is steady, and may admit one process.
            takes_turns: !is_gpu,
        });
        Probe::start(bench, &env::current_exe()?, &way.caches, &request)
    };
    let mut probes = ways.iter().map(start).collect::<Result<Vec<_>>>()?;
    let mut answers: Vec<Option<Outcomes>> = ways.iter().map(|_| None).collect();
    while answers.iter().any(Option::is_none) {
        for ((way, probe), answer) in ways.iter().zip(&mut probes).zip(&mut answers) {
            if answer.is_none() {
                *answer = probe.give_turn().with_context(|| way.name.clone())?;
            }
        }
    }
    Ok(answers.into_iter().flatten().collect())
}

/// Source, and then each kind of binary that can be baked for the device.
fn ways(bench: &Bench, programs: &[Program], report: &mut Report) -> Result<Vec<Way>> {
    let inputs = programs.iter().map(|program| Input::flat(bench, program));
    let mut ways = vec![Way {
        name: "source".into(),
        inputs: inputs.collect::<Result<_>>()?,
        caches: bench.empty_caches()?,
    }];

    let selector = bench.selector();
    let mut flags = vec!["--device", &selector];
    ways.extend(split(
        bench,
        "bake",
        baking::bake(bench, programs, &flags)?,
    )?);
    if bench.driver() == Driver::Pocl {
        flags.extend(
            LOCAL_SIZES
                .into_iter()
                .flat_map(|size| ["--local-size", size]),
        );
        ways.extend(split(
            bench,
            "bake --local-size",
            baking::bake(bench, programs, &flags)?,
        )?);
    }

    let nvidia = bench
        .identity
        .compute_capability
        .map(|sm| format!("nvidia:sm_{sm}"));
    if let Some(target) = nvidia.or_else(|| bench.identity.spirv.first().map(|_| "spirv".into())) {
        let baked = match &bench.options.results {
            Some(path) => Ok(baking::read_results(path, programs)?),
            None => baking::bake(bench, programs, &["--for", &target]),
        };
        match baked {
            Ok(baked) => ways.extend(split(bench, &format!("bake --for {target}"), baked)?),
            Err(error) => report.note(format!("{error:#}")),
        }
    }
    Ok(ways)
}

/// A way for the machine code and one for the portable code, of those that a bake has made.
fn split(bench: &Bench, command: &str, baked: Vec<Baked>) -> Result<Vec<Way>> {
    let offered = baked[0].select(&bench.identity, |name| bench.device.supports(name), "");
    ensure!(
        !offered.is_empty(),
        "`{command}` made nothing for this device"
    );
    let way = |target: &Target| {
        let bundle = |baked: &Baked| {
            let mut baked = baked.clone();
            baked
                .entries
                .retain(|entry| entry.target.is_portable() == target.is_portable());
            baking::bundle(bench, baked)
        };
        let name = match target {
            Target::Cubin(_) => format!("{command} (cubin)"),
            Target::Ptx(_) => format!("{command} (PTX)"),
            _ => command.to_owned(),
        };
        Ok(Way {
            name,
            inputs: baked.iter().map(bundle).collect::<Result<_>>()?,
            caches: bench.empty_caches()?,
        })
    };
    offered
        .into_iter()
        .map(|entry| way(&entry.target))
        .collect()
}
