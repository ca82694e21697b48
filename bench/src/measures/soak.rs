//! Memory and results under load.

use std::thread;

use anyhow::{Context, Result};

use super::launch::{Count, Counter};
use crate::{
    baking,
    bench::Bench,
    peers::{Clbake, Code, Peer, Raw},
    programs::{Program, VEC_ADD},
    report::{Limit, Report},
};

/// Allocators and drivers move by some pages for no lasting reason. This is a byte for each launch,
/// and about a hundred for each load.
const FLAT_KIB: f64 = 1024.0;

const THREADS: u8 = 8;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let baked = baking::for_device(bench, &Program::read("vec_add", VEC_ADD)?)?;
    let bytes = Code::Binary(baking::chosen_entry(bench, &baked)?.unpack()?);
    let bundle = baking::bundle(bench, baked)?.read()?;

    let (batch, batches) = bench.full_or_quick((1000, 1000), (10, 10));
    let target = format!("Growth in KiB over {} launches", batch * batches);
    let of_driver = || launches::<Raw>(bench, &bytes, batch, batches);
    judge(
        report,
        &target,
        launches::<Clbake>(bench, &bundle, batch, batches)?,
        of_driver,
    )?;

    let cycles = bench.full_or_quick(10_000, 10);
    let target = format!("Growth in KiB over {cycles} loads and drops");
    let of_driver = || loads::<Raw>(bench, &bytes, cycles);
    judge(
        report,
        &target,
        loads::<Clbake>(bench, &bundle, cycles)?,
        of_driver,
    )?;

    let wrong = threads(bench, &bundle, batch, bench.full_or_quick(20, 2))?;
    report.judge(
        format_args!("Wrong results from {THREADS} threads on one program"),
        Limit::AtMost(0.0),
        wrong.len() as f64,
    );
    wrong.into_iter().next().map_or(Ok(()), Err)
}

/// If memory grows, the same is done with raw calls, to show whether it is the driver's.
fn judge(
    report: &mut Report,
    target: &str,
    growth: f64,
    of_driver: impl FnOnce() -> Result<f64>,
) -> Result<()> {
    report.judge(target, Limit::AtMost(FLAT_KIB), growth);
    if growth > FLAT_KIB {
        report.judge(
            format_args!("{target}, beyond that with raw calls"),
            Limit::AtMost(FLAT_KIB),
            growth - of_driver()?,
        );
    }
    Ok(())
}

fn launches<P: Peer>(bench: &Bench, code: &Code, batch: usize, batches: usize) -> Result<f64> {
    let peer = P::open(bench.address)?;
    let program = peer.load(code)?;
    let mut counter = Counter::new(peer, &program, 1)?;
    let growth = growth(batches, || counter.count(batch))?;
    counter.verify()?;
    Ok(growth)
}

fn loads<P: Peer>(bench: &Bench, code: &Code, cycles: usize) -> Result<f64> {
    let peer = P::open(bench.address)?;
    let buffer = peer.upload(&[0.0])?;
    growth(cycles, || {
        peer.adder(&peer.load(code)?, &buffer, 1).map(drop)
    })
}

/// The KiB that the process gains over `count` runs of `work`, once it has settled.
fn growth(count: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut resident_after = |count: usize| {
        (0..count).try_for_each(|_| work())?;
        let memory = memory_stats::memory_stats().context("cannot see the process's memory")?;
        anyhow::Ok(memory.physical_mem as f64 / 1024.0)
    };
    let before = resident_after(count / 20)?;
    Ok(resident_after(count)? - before)
}

/// Each thread counts in steps of its own, so that a launch with another's arguments shows.
fn threads(bench: &Bench, code: &Code, batch: usize, batches: usize) -> Result<Vec<anyhow::Error>> {
    let peer = Clbake::open(bench.address)?;
    let program = &peer.load(code)?;
    let count = |step: u8| {
        let mut counter = Counter::new(Clbake(program.context().clone()), program, step)?;
        (0..batches).try_for_each(|_| counter.count(batch).and_then(|()| counter.verify()))
    };
    Ok(thread::scope(|scope| {
        let threads = Vec::from_iter((1..=THREADS).map(|step| scope.spawn(move || count(step))));
        let outcomes = threads
            .into_iter()
            .map(|thread| thread.join().expect("a thread has panicked"));
        outcomes.filter_map(Result::err).collect()
    }))
}

#[test]
fn a_leak_shows_as_growth() {
    let mut kept = Vec::new();
    let leak = || {
        kept.push(vec![1u8; 100 << 10]);
        Ok(())
    };
    assert!(growth(100, leak).unwrap() > FLAT_KIB);
}
