//! Moves a large block to the device and back: with new memory, with memory that exists, and pinned.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clbake_cli::ui;

use super::{timed, turns};
use crate::{
    bench::{Bench, Driver},
    heap::{self, Allocated},
    peers::{Clbake, Library, Peer, Visitor},
    report::{Limit, Report},
};

/// What a round trip times, in this order.
const STEPS: [&str; 4] = [
    "Upload to a new buffer",
    "Download to a new vector",
    "Write",
    "Read",
];

struct Trip {
    times: [Duration; 4],
    allocated: Allocated,
}

/// Sends the first block up and down with new memory, and the second with memory that exists.
type RoundTrip = Box<dyn FnMut([&[f32]; 2], &mut [f32]) -> Result<Trip>>;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let bytes = bench
        .full_or_quick(256 << 20, 1 << 20)
        .min(bench.device.max_mem_alloc_size());
    let len = bytes as usize / size_of::<f32>();
    let blocks = [1.0, -1.0].map(|sign| Vec::from_iter((0..len).map(|i| sign * i as f32)));
    let (blocks, mut back) = ([&blocks[0][..], &blocks[1]], vec![1.0; len]);

    let open = Library::ALL
        .iter()
        .map(|library| library.visit(Open(bench)));
    let mut peers = open.collect::<Result<Vec<_>>>()?;
    let mut trips: Vec<_> = peers.iter().map(|_| Vec::new()).collect();
    for index in turns(peers.len(), bench.full_or_quick(2 * bench.samples(), 1)) {
        let trip = peers[index](blocks, &mut back);
        trips[index].push(trip.with_context(|| Library::ALL[index].to_string())?);
    }
    drop(peers);
    let pinned = pinned(bench, blocks[0])?;

    let size = ui::size(bytes);
    for (step, name) in STEPS.into_iter().enumerate() {
        let measure = format!("{name}, {size}");
        let medians: Vec<_> = (Library::ALL.iter().zip(&trips))
            .map(|(library, trips)| {
                report.times(&measure, library, trips.iter().map(|trip| trip.times[step]))
            })
            .collect();
        let (ours, raw) = (
            medians[Library::Clbake as usize],
            medians[Library::Raw as usize],
        );
        report.judge(
            format_args!("{name} / raw calls"),
            Limit::AtMost(1.03),
            ours / raw,
        );
        if let Some(step) = step.checked_sub(2) {
            let pinned = report.times(
                &measure,
                "clbake, pinned",
                pinned.iter().map(|times| times[step]),
            );
            let (applies, target) = (
                bench.driver() == Driver::Nvidia,
                format!("{name}, pinned / raw calls"),
            );
            report.judge_if(applies, target, Limit::Below(1.0), pinned / raw);
        }
    }

    // The one block that a round trip has to allocate is the new vector.
    let blocks = |bytes: usize| (bytes / (len * size_of::<f32>())) as f64;
    let Allocated { bytes, zeroed, .. } = trips[Library::Clbake as usize][0].allocated;
    report.judge(
        "Extra copies on the heap",
        Limit::AtMost(0.0),
        blocks(bytes) - 1.0,
    );
    report.judge(
        "Blocks allocated zeroed",
        Limit::AtMost(0.0),
        blocks(zeroed),
    );
    Ok(())
}

struct Open<'a>(&'a Bench);

impl Visitor for Open<'_> {
    type Output = RoundTrip;

    fn visit<P: Peer>(self) -> Result<RoundTrip> {
        let peer = P::open(self.0.address)?;
        Ok(Box::new(move |blocks, back| {
            let (times, allocated) = heap::watch(|| round_trip(&peer, blocks, back));
            Ok(Trip {
                times: times?,
                allocated,
            })
        }))
    }
}

fn round_trip<P: Peer>(
    peer: &P,
    [first, second]: [&[f32]; 2],
    back: &mut [f32],
) -> Result<[Duration; 4]> {
    // A driver may return as soon as it has its own copy of the data, so writes end with a wait.
    let (mut buffer, upload) = timed(|| {
        peer.upload(first)
            .and_then(|new| peer.finish().map(|()| new))
    })?;
    let (vector, download) = timed(|| peer.download(&buffer))?;
    ensure!(vector == first, "wrong result: the download differs");
    back.fill(1.0);
    let ((), write) = timed(|| peer.write(&mut buffer, second).and_then(|()| peer.finish()))?;
    let ((), read) = timed(|| peer.read(&buffer, back))?;
    ensure!(back == second, "wrong result: the read differs");
    Ok([upload, download, write, read])
}

/// The times to write from pinned memory and to read into it.
fn pinned(bench: &Bench, block: &[f32]) -> Result<Vec<[Duration; 2]>> {
    let Clbake(ctx) = Clbake::open(bench.address)?;
    let (mut host, mut buffer) = (ctx.pinned::<f32>(block.len())?, ctx.zeros(block.len())?);
    host.copy_from_slice(block);
    let round_trip = |_| {
        buffer.fill(0.0)?;
        ctx.finish()?;
        let ((), write) = timed(|| buffer.write(&host).and_then(|()| ctx.finish()))?;
        host.fill(1.0);
        let ((), read) = timed(|| buffer.read(&mut host))?;
        ensure!(*host == *block, "wrong result: the pinned read differs");
        Ok([write, read])
    };
    (0..bench.samples()).map(round_trip).collect()
}
