//! Reads what the runtime has recorded. Its module `trace::profile` defines the format.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufRead, BufReader},
    mem,
    path::Path,
};

use anyhow::{Context, Result};

/// All that one process did. Times are in nanoseconds.
#[derive(Default)]
pub(super) struct Process {
    pub(super) id: u32,
    pub(super) executable: String,
    pub(super) queues: BTreeMap<u32, Queue>,
    pub(super) loads: Vec<Load>,
}

pub(super) struct Queue {
    pub(super) device: String,
    pub(super) commands: BTreeMap<Work, Vec<Command>>,
    /// How far the host's clock is ahead of the device's: the least bound that a command gives.
    pub(super) clock_offset: Option<i128>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    Kernel(String),
    Transfer(String),
}

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub(super) bytes: u64,
    /// On the device's clock, if the driver timed it.
    pub(super) span: Option<Span>,
}

pub(super) struct Load {
    pub(super) name: String,
    /// On the host's clock.
    pub(super) span: Span,
    pub(super) origin: String,
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u64,
    pub(super) length: u64,
}

/// The processes, in the order in which they started.
pub(super) fn read_folder(folder: &Path) -> Result<Vec<Process>> {
    let read = || {
        let entries = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
        let mut paths = entries.collect::<Result<Vec<_>, _>>()?;
        paths.sort();
        paths
            .iter()
            .map(|path| Process::read(path))
            .collect::<std::io::Result<_>>()
    };
    read().with_context(|| format!("cannot read the records in `{}`", folder.display()))
}

impl Process {
    pub(super) fn is_idle(&self) -> bool {
        self.loads.is_empty() && self.queues.values().all(|queue| queue.commands.is_empty())
    }

    fn read(path: &Path) -> std::io::Result<Self> {
        let (mut file, mut process, mut line) = (
            BufReader::new(File::open(path)?),
            Self::default(),
            Vec::new(),
        );
        // A process that was killed may have left half a line.
        while file.read_until(b'\n', &mut line)? > 0 && line.pop() == Some(b'\n') {
            // A record that is not understood is from a later release.
            let _ = process.add(&String::from_utf8_lossy(&mem::take(&mut line)));
        }
        Ok(process)
    }

    fn add(&mut self, line: &str) -> Option<()> {
        match *line.split('\t').collect::<Vec<_>>() {
            ["process", id, executable, ..] => {
                (self.id, self.executable) = (id.parse().ok()?, executable.into());
            }
            ["queue", number, device, ..] => {
                let queue = Queue {
                    device: device.into(),
                    commands: BTreeMap::new(),
                    clock_offset: None,
                };
                self.queues.insert(number.parse().ok()?, queue);
            }
            ["load", name, start, end, origin, ..] => self.loads.push(Load {
                name: name.into(),
                span: Span::parse(start, end)?,
                origin: origin.into(),
            }),
            [
                kind @ ("kernel" | "transfer"),
                queue,
                name,
                bytes,
                ref times @ ..,
            ] => {
                let queue = self.queues.get_mut(&queue.parse().ok()?)?;
                let mut command = Command {
                    bytes: bytes.parse().ok()?,
                    span: None,
                };
                if let [start, end, offset, ..] = *times {
                    let offset: i128 = offset.parse().ok()?;
                    queue.clock_offset = Some(offset.min(queue.clock_offset.unwrap_or(offset)));
                    command.span = Span::parse(start, end);
                }
                let work = if kind == "kernel" {
                    Work::Kernel
                } else {
                    Work::Transfer
                };
                queue
                    .commands
                    .entry(work(name.into()))
                    .or_default()
                    .push(command);
            }
            _ => return None,
        }
        Some(())
    }
}

impl Work {
    pub(super) fn name(&self) -> &str {
        let (Self::Kernel(name) | Self::Transfer(name)) = self;
        name
    }
}

impl Span {
    fn parse(start: &str, end: &str) -> Option<Self> {
        let (start, end): (u64, u64) = (start.parse().ok()?, end.parse().ok()?);
        Some(Self {
            start,
            length: end.saturating_sub(start),
        })
    }
}
