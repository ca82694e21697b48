//! The cost of a launch: batches of a tiny kernel whose buffers change each time, and a wait.

use anyhow::{Context, Result, ensure};

use super::{timed, turns};
use crate::{
    bench::{Bench, Driver},
    heap,
    peers::{Code, Library, Peer, Visitor},
    probe::Input,
    programs::{Program, VEC_ADD},
    report::{Limit, Report},
};

/// The elements of each buffer: so few that the kernel takes no time.
const LEN: usize = 64;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (batch, batches) = bench.full_or_quick((1000, 20), (10, 1));
    let mut samples = vec![Vec::new(); Library::ALL.len()];
    let mut allocations = 0;
    // One context can be a little faster than another for as long as it lives.
    for round in 0..bench.samples() {
        let mut counters = Vec::new();
        for index in 0..Library::ALL.len() {
            let index = (round + index) % Library::ALL.len();
            let library = Library::ALL[index];
            let mut counter = library.visit(Open {
                bench,
                code: &vec_add(bench, library)?,
            })?;
            counter.count(batch)?;
            counters.push((index, counter));
        }
        for turn in turns(counters.len(), batches) {
            let (index, counter) = &mut counters[turn];
            let (time, allocated) = heap::watch(|| timed(|| counter.count(batch)));
            samples[*index].push(time?.1.as_secs_f64() / batch as f64);
            if Library::ALL[*index] == Library::Clbake {
                allocations += allocated.calls;
            }
        }
        for (index, counter) in counters {
            counter
                .verify()
                .with_context(|| Library::ALL[index].to_string())?;
        }
    }

    let medians = Library::ALL.iter().zip(samples);
    let medians: Vec<_> = medians
        .map(|(library, samples)| report.seconds("Launch", library, samples))
        .collect();
    let against = |other: Library| medians[Library::Clbake as usize] / medians[other as usize];
    report.judge(
        "Launch / raw calls",
        Limit::AtMost(1.03),
        against(Library::Raw),
    );
    let is_nvidia = bench.driver() == Driver::Nvidia;
    report.judge_if(
        is_nvidia,
        "Launch / ExecuteKernel",
        Limit::AtMost(0.8),
        against(Library::Opencl3),
    );
    report.judge(
        "Heap allocations in all launches",
        Limit::AtMost(0.0),
        allocations as f64,
    );
    Ok(())
}

/// The source of `vec_add`, as `library` takes it.
pub(super) fn vec_add(bench: &Bench, library: Library) -> Result<Code> {
    match library {
        Library::Clbake => Input::flat(bench, &Program::read("vec_add", VEC_ADD)?)?.read(),
        _ => Ok(Code::Source(VEC_ADD.to_owned())),
    }
}

pub(super) trait Count {
    /// Makes an even number of launches, and waits for them.
    fn count(&mut self, launches: usize) -> Result<()>;

    /// Fails unless every launch so far has had its effect.
    fn verify(&self) -> Result<()>;
}

/// Counts launches on the device, by adding a step from one buffer to the other and back.
pub(super) struct Counter<P: Peer> {
    adder: P::Adder,
    sums: [P::Buffer; 2],
    steps: P::Buffer,
    step: u8,
    launches: usize,
    peer: P,
}

impl<P: Peer> Counter<P> {
    /// The count is exact up to 2²⁴ divided by `step`.
    pub fn new(peer: P, program: &P::Program, step: u8) -> Result<Self> {
        let steps = peer.upload(&[step.into(); LEN])?;
        Ok(Self {
            adder: peer.adder(program, &steps, LEN)?,
            sums: [peer.upload(&[0.0; LEN])?, peer.upload(&[0.0; LEN])?],
            steps,
            step,
            launches: 0,
            peer,
        })
    }
}

impl<P: Peer> Count for Counter<P> {
    fn count(&mut self, launches: usize) -> Result<()> {
        let Self {
            peer,
            adder,
            steps,
            sums: [even, odd],
            ..
        } = self;
        for _ in 0..launches / 2 {
            // SAFETY: each buffer has `LEN` elements, and the adder was made with `steps`.
            unsafe {
                peer.add(adder, even, steps, odd, LEN)?;
                peer.add(adder, odd, steps, even, LEN)?;
            }
        }
        self.launches += launches;
        peer.finish()
    }

    fn verify(&self) -> Result<()> {
        let expected = (self.launches * usize::from(self.step)) as f32;
        let sums = self.peer.download(&self.sums[0])?;
        ensure!(
            sums == [expected; LEN],
            "wrong result: {sums:?}, not {expected}"
        );
        Ok(())
    }
}

pub(super) struct Open<'a> {
    pub bench: &'a Bench,
    pub code: &'a Code,
}

impl Visitor for Open<'_> {
    type Output = Box<dyn Count>;

    fn visit<P: Peer>(self) -> Result<Self::Output> {
        let peer = P::open(self.bench.address)?;
        let program = peer.load(self.code)?;
        Ok(Box::new(Counter::new(peer, &program, 1)?))
    }
}
