//! Writes a timeline in the JSON form of the Trace Event Format, which Perfetto opens.
//!
//! A process has a row for each of its queues, and one for its loads, or more if those overlap.

use std::{io::Write, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use super::records::{Process, Queue, Work};
use crate::{file, ui};

/// One bar. Its times are in nanoseconds on the host's clock.
struct Bar<'a> {
    name: &'a str,
    start: i128,
    length: u64,
    detail: Detail<'a>,
}

enum Detail<'a> {
    Kernel,
    Transfer { bytes: u64 },
    Load { origin: &'a str },
}

/// Its title, and its bars in order.
type Row<'a> = (String, Vec<Bar<'a>>);

pub(super) fn write(path: &Path, processes: &[Process]) -> Result<()> {
    let mut text = Vec::new();
    write_events(&mut text, processes)?;
    file::write(path, &text)?;
    ui::status(
        "Wrote",
        format_args!("{}, a timeline for Perfetto", ui::show(path)),
    );
    Ok(())
}

fn write_events(mut out: impl Write, processes: &[Process]) -> Result<()> {
    let all_rows: Vec<_> = processes.iter().map(rows).collect();
    let firsts = all_rows
        .iter()
        .flatten()
        .filter_map(|(_, bars)| bars.first());
    let zero = firsts.map(|bar| bar.start).min().unwrap_or_default();

    let mut separator = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[";
    let mut emit =
        |event: Value| writeln!(out, "{}{event}", std::mem::replace(&mut separator, ","));
    // Viewers take these for the system's ids, which no two processes or threads share.
    let mut ids = 1u64..;
    for (process, rows) in processes.iter().zip(all_rows) {
        let (pid, name) = (
            ids.next(),
            format!("{} ({})", process.executable, process.id),
        );
        emit(json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}))?;
        for ((title, bars), tid) in rows.into_iter().zip(&mut ids) {
            emit(
                json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": title}}),
            )?;
            for bar in bars {
                let (category, args) = match bar.detail {
                    Detail::Kernel => ("kernel", json!({})),
                    Detail::Transfer { bytes } => ("transfer", json!({"bytes": bytes})),
                    Detail::Load { origin } => ("load", json!({"origin": origin})),
                };
                let (start, length) = ((bar.start - zero) as f64 / 1e3, bar.length as f64 / 1e3);
                emit(json!({
                    "ph": "X", "cat": category, "name": bar.name, "pid": pid, "tid": tid,
                    "ts": start, "dur": length, "args": args,
                }))?;
            }
        }
    }
    Ok(writeln!(out, "]}}")?)
}

fn rows(process: &Process) -> Vec<Row<'_>> {
    let mut loads = Vec::from_iter(&process.loads);
    loads.sort_by_key(|load| load.span.start);
    let mut rows: Vec<Row<'_>> = Vec::new();
    for load in loads {
        let bar = Bar {
            name: &load.name,
            start: load.span.start.into(),
            length: load.span.length,
            detail: Detail::Load {
                origin: &load.origin,
            },
        };
        // Bars that overlap cannot share a row.
        let is_free = |bars: &[Bar<'_>]| bars.last().is_none_or(|last| last.end() <= bar.start);
        match rows.iter_mut().find(|(_, bars)| is_free(bars)) {
            Some((_, bars)) => bars.push(bar),
            None => rows.push(("loads".into(), vec![bar])),
        }
    }
    let used = process
        .queues
        .iter()
        .filter(|(_, queue)| !queue.commands.is_empty());
    rows.extend(
        used.map(|(number, queue)| (format!("queue {number} on {}", queue.device), bars(queue))),
    );
    rows
}

fn bars(queue: &Queue) -> Vec<Bar<'_>> {
    let mut bars = Vec::new();
    for (work, commands) in &queue.commands {
        bars.extend(commands.iter().filter_map(|command| {
            Some(Bar {
                name: work.name(),
                start: i128::from(command.span?.start) + queue.clock_offset?,
                length: command.span?.length,
                detail: match work {
                    Work::Kernel(_) => Detail::Kernel,
                    Work::Transfer(_) => Detail::Transfer {
                        bytes: command.bytes,
                    },
                },
            })
        }));
    }
    bars.sort_by_key(|bar| bar.start);
    // A driver's clock can put the end of one command just after the start of the next.
    for next in 1..bars.len() {
        let room = (bars[next].start - bars[next - 1].start) as u64;
        bars[next - 1].length = bars[next - 1].length.min(room);
    }
    bars
}

impl Bar<'_> {
    fn end(&self) -> i128 {
        self.start + i128::from(self.length)
    }
}
