//! What ten times the kernels, targets or cache entries cost.

use std::{fs, time::Duration};

use anyhow::{Context, Result};
use clbake::Cache;
use clbake_bundle::{Entry, Packed, Target};

use super::{
    startup::{Sample, Starter, Way},
    timed, turns,
};
use crate::{
    baking,
    bench::Bench,
    probe::Input,
    programs::{self, Program, Workload},
    report::{Limit, Report},
};

/// Ten times, and a tenth more for noise.
const LINEAR: Limit = Limit::AtMost(11.0);

/// The size of each binary for another device.
const UNUSED_LEN: usize = 1 << 20;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    reading(bench, report)?;
    kernels(bench, report)?;
    let starter = Starter {
        bench,
        workload: &Workload::small()?,
    };
    targets(starter, report)?;
    cache_entries(starter, report)
}

/// The front end's share of compiling an application.
fn reading(bench: &Bench, report: &mut Report) -> Result<()> {
    let counts = bench.full_or_quick([100, 1000], [1, 10]);
    let sources = counts.map(|kernels| programs::generate(kernels, 4));
    let mut times = [Vec::new(), Vec::new()];
    for index in turns(2, 3 * bench.samples()) {
        times[index].push(timed(|| Program::read("generated", &sources[index]))?.1);
    }
    judge(report, "Reading source", "kernels", counts, times);
    Ok(())
}

fn kernels(bench: &Bench, report: &mut Report) -> Result<()> {
    let counts = bench.full_or_quick([4, 40], [1, 10]);
    let workloads = [
        Workload::generated(counts[0], 1)?,
        Workload::generated(counts[1], 1)?,
    ];
    let way = |workload: &Workload| {
        let bundle = baking::bundle(bench, baking::for_device(bench, &workload.program)?)?;
        anyhow::Ok(Way::clbake("baked", bundle, "baked"))
    };
    // Both have the same first kernel.
    let starter = Starter {
        bench,
        workload: &workloads[0],
    };
    let samples = starter.sample(&[way(&workloads[0])?, way(&workloads[1])?], bench.samples())?;
    judge(report, "Baked load", "kernels", counts, loads(&samples));
    Ok(())
}

fn targets(starter: Starter<'_>, report: &mut Report) -> Result<()> {
    let (bench, counts) = (starter.bench, [10, 100]);
    let baked = baking::for_device(bench, &starter.workload.program)?;
    let unused = Entry {
        binary: Packed::new(&vec![0; UNUSED_LEN])?,
        ..baking::chosen_entry(bench, &baked)?.clone()
    };
    let way = |count: usize| {
        let mut baked = baked.clone();
        for index in baked.entries.len()..count {
            baked.insert(Entry {
                target: Target::Named(format!("device {index}")),
                ..unused.clone()
            });
        }
        anyhow::Ok(Way::clbake("baked", baking::bundle(bench, baked)?, "baked"))
    };
    let samples = starter.sample(&[way(counts[0])?, way(counts[1])?], bench.samples())?;
    judge(report, "Baked load", "targets", counts, loads(&samples));
    let unpacked = samples[1][0].answer.value.allocated_by_load.bytes / UNUSED_LEN;
    report.judge(
        "Unused targets unpacked",
        Limit::AtMost(0.0),
        unpacked as f64,
    );
    Ok(())
}

fn cache_entries(starter: Starter<'_>, report: &mut Report) -> Result<()> {
    let (bench, counts) = (starter.bench, [100, 1000]);
    let input = Input::flat(bench, &starter.workload.program)?.cached();
    let first_run = starter.sample(&[Way::clbake("first run", input.clone(), "source")], 1)?;
    let entries = Cache::new(first_run[0][0].caches.of_clbake()).entries()?;
    let entry = &entries.first().context("the first run saved nothing")?.path;
    let (name, extension) = entry
        .file_name()
        .zip(entry.extension())
        .context("the entry has no name")?;

    let (mut hits, mut saves) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    let caches = [bench.empty_caches()?, bench.empty_caches()?];
    for (caches, count) in caches.iter().zip(counts) {
        for key in 1..count {
            fs::copy(
                entry,
                caches
                    .of_clbake()
                    .join(format!("{key:064x}"))
                    .with_extension(extension),
            )?;
        }
    }
    for index in turns(2, bench.samples()) {
        let ways = ["source", "cache"]
            .map(|origin| Way::clbake(origin, input.clone(), origin).with_caches(&caches[index]));
        let samples = starter.sample(&ways, 1)?;
        let (miss, hit) = (&samples[0][0].answer, &samples[1][0].answer);
        saves[index].push(miss.exited);
        hits[index].push(hit.value.load);
        fs::remove_file(caches[index].of_clbake().join(name))?;
    }
    judge(report, "Cache hit", "entries", counts, hits);
    judge(report, "Process that saves", "entries", counts, saves);
    Ok(())
}

fn loads(samples: &[Vec<Sample>]) -> [Vec<Duration>; 2] {
    [0, 1].map(|way| {
        samples[way]
            .iter()
            .map(|sample| sample.answer.value.load)
            .collect()
    })
}

fn judge(
    report: &mut Report,
    what: &str,
    things: &str,
    counts: [usize; 2],
    times: [Vec<Duration>; 2],
) {
    let [few, many] = [0, 1].map(|index| {
        let way = format!("{} {things}", counts[index]);
        report.times(
            format_args!("{what}, by {things}"),
            way,
            times[index].iter().copied(),
        )
    });
    report.judge(
        format_args!("{what}, ten times the {things}"),
        LINEAR,
        many / few,
    );
}
