//! The tables that `profile` prints.

use std::{cmp::Reverse, collections::BTreeMap};

use anyhow::Result;

use super::records::{Command, Process, Work};
use crate::ui::{self, STRONG, Table};

/// Prints a table of commands for each device, and one of the loads.
pub(super) fn print(processes: &[Process]) -> Result<()> {
    let mut devices: BTreeMap<&str, BTreeMap<&Work, Tally>> = BTreeMap::new();
    for queue in processes.iter().flat_map(|process| process.queues.values()) {
        for (work, commands) in &queue.commands {
            let tally = devices
                .entry(&queue.device)
                .or_default()
                .entry(work)
                .or_default();
            commands.iter().for_each(|command| tally.add(command));
        }
    }
    for (device, tallies) in devices {
        let device = ui::printable(device);
        let untimed = tallies
            .values()
            .map(|tally| tally.count - tally.times.len())
            .sum();
        ui::print(format_args!(
            "\n{STRONG}{device}{STRONG:#}{}",
            commands(tallies).indented()
        ))?;
        if untimed > 0 {
            ui::warning(format_args!(
                "{device} gave no times for {}, so those are only counted\n\
                 Either its driver does not support timing, or they failed, or their queue was \
                 adopted from `opencl3` without CL_QUEUE_PROFILING_ENABLE.",
                ui::count(untimed, "command")
            ));
        }
    }

    let mut loads = processes
        .iter()
        .flat_map(|process| &process.loads)
        .peekable();
    if loads.peek().is_none() {
        return Ok(());
    }
    let mut table = Table::new(["Program", "Time", "Origin"]).align_right(&[1]);
    loads.for_each(|load| table.row([&load.name, &time(load.span.length), &load.origin]));
    ui::print(format_args!(
        "\n{STRONG}Loads{STRONG:#}{}",
        table.indented()
    ))
}

/// All runs of one kernel, or all transfers of one kind.
#[derive(Default)]
struct Tally {
    count: usize,
    bytes: u64,
    /// Of those that have times.
    timed_bytes: u64,
    times: Vec<u64>,
}

impl Tally {
    fn add(&mut self, command: &Command) {
        self.count += 1;
        self.bytes += command.bytes;
        if let Some(span) = command.span {
            self.timed_bytes += command.bytes;
            self.times.push(span.length);
        }
    }

    fn total(&self) -> u64 {
        self.times.iter().copied().fold(0, u64::saturating_add)
    }

    fn median(&mut self) -> Option<u64> {
        self.times.sort_unstable();
        let last = self.times.len().checked_sub(1)?;
        Some(self.times[last / 2].midpoint(self.times[last.div_ceil(2)]))
    }
}

/// The most time comes first.
fn commands(tallies: BTreeMap<&Work, Tally>) -> Table {
    let all: f64 = tallies.values().map(|tally| tally.total() as f64).sum();
    let mut rows = Vec::from_iter(tallies);
    rows.sort_by_cached_key(|(_, tally)| Reverse(tally.total()));

    let headings = [
        "Kernel or transfer",
        "Count",
        "Total",
        "Median",
        "Share",
        "Bytes",
        "Rate",
    ];
    let mut table = Table::new(headings).align_right(&[1, 2, 3, 4, 5, 6]);
    for (work, mut tally) in rows {
        let (total, median) = (tally.total(), tally.median());
        let is_transfer = matches!(work, Work::Transfer(_));
        let per_second = || tally.timed_bytes as f64 * 1e9 / total as f64;
        let cells = [
            Some(work.name().to_owned()),
            Some(tally.count.to_string()),
            median.map(|_| time(total)),
            median.map(time),
            (median.is_some() && all > 0.0).then(|| format!("{:.1}%", 100.0 * total as f64 / all)),
            is_transfer.then(|| ui::size(tally.bytes)),
            (is_transfer && total > 0).then(|| format!("{}/s", ui::size(per_second() as u64))),
        ];
        table.row(cells.map(|cell| cell.unwrap_or("-".into())));
    }
    table
}

/// Such as `1.25 ms`.
fn time(nanoseconds: u64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    match units.iter().find(|(size, _)| nanoseconds as f64 >= *size) {
        Some((size, unit)) => format!("{:.2} {unit}", nanoseconds as f64 / size),
        None => format!("{nanoseconds} ns"),
    }
}
