//! The record from which a search resumes after its process has ended.
//!
//! Each step is one line, `EVENT<tab>POINT<tab>DETAIL`, written before the search goes on. A point is
//! *in hand* from `start` until its next line. If the process ends with one point in hand, that point
//! is fatal. If it ends with several, as in parallel builds, or is interrupted, they are suspects,
//! and the next search tries each alone. A point that is interrupted twice is taken to hang.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use clbake_lean::{Collect, PushAll};
use clbake_tuning::{Point, Space};

use super::{
    Outcome,
    referee::{Failure, Verdict},
};
use crate::{
    cache::files,
    error::{Error, ErrorKind, Result},
    ffi::InterruptNote,
};

/// Parts the lines of one process from those of the one before.
const OPENED: &str = "opened\n";
const START: &str = "start";
/// The point is no longer in hand, and has no verdict yet.
const PAUSE: &str = "pause";
const SUSPECT: &str = "suspect";
/// The point is a suspect because of an interruption.
const STOPPED: &str = "stopped";

/// Without a file, it records nothing.
#[derive(Default)]
pub(super) struct Journal {
    file: Option<(File, PathBuf)>,
    _interrupt_note: Option<InterruptNote>,
}

/// What earlier processes have left.
#[derive(Default)]
pub(super) struct History {
    /// In order. A later verdict on a point replaces an earlier one.
    pub verdicts: Vec<(Point, Verdict)>,
    pub suspects: Vec<Point>,
}

impl Journal {
    /// Opens the file and holds it against other processes. With `is_fresh` it is emptied.
    #[inline]
    pub fn open(path: &Path, space: &Space, is_fresh: bool) -> Result<(Self, History)> {
        let open = || {
            let mut file = files::open_exclusive(path)?;
            if is_fresh {
                file.set_len(0)?;
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            // A line that was cut short would run into the next.
            let whole = bytes
                .iter()
                .rposition(|&byte| byte == b'\n')
                .map_or(0, |at| at + 1);
            truncate(&mut file, whole as u64)?;
            let text = String::from_utf8_lossy(&bytes[..whole]).into_owned();
            Ok((InterruptNote::new(file.try_clone()?), file, text))
        };
        let (note, file, text) = open().map_err(|error: io::Error| match error.kind() {
            io::ErrorKind::WouldBlock => Error::new(
                ErrorKind::Io,
                "the same search is already running; wait for it, as two would spoil each other's times",
            ),
            _ => Error::io("open", path, &error),
        })?;
        let mut journal = Self {
            file: Some((file, path.to_owned())),
            _interrupt_note: note,
        };
        let history = journal.replay(&text, space)?;
        Ok((journal, history))
    }

    #[inline]
    pub fn start(&mut self, point: &[usize]) -> Result<()> {
        self.write(START, point, "")
    }

    #[inline]
    pub fn pause(&mut self, point: &[usize]) -> Result<()> {
        self.write(PAUSE, point, "")
    }

    #[inline]
    pub fn record(&mut self, point: &[usize], verdict: &Verdict) -> Result<()> {
        match verdict {
            Ok(time) => self.write(Outcome::Passed.name(), point, &time.as_nanos().to_string()),
            Err(Failure { outcome, reason }) => self.write(outcome.name(), point, reason),
        }
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        self.file.is_some()
    }

    /// Ends the search. Only the fatal points are kept, for later searches to skip.
    #[inline]
    pub fn finish(mut self, verdicts: &[(Point, Verdict)]) -> Result<()> {
        if let Some((file, path)) = &mut self.file {
            truncate(file, 0).map_err(|error| Error::io("write", path, &error))?;
        }
        let mut fatal = verdicts.iter().filter(|(_, verdict)| is_fatal(verdict));
        fatal.try_for_each(|(point, verdict)| self.record(point, verdict))
    }

    /// Reads the lines, and settles the points that the last process had in hand.
    #[inline]
    fn replay(&mut self, text: &str, space: &Space) -> Result<History> {
        let (mut history, mut in_hand, mut stopped) = (History::default(), Vec::new(), Vec::new());
        let mut was_interrupted = false;
        for line in text.split_inclusive('\n') {
            was_interrupted = line == InterruptNote::LINE || was_interrupted && line != OPENED;
            let Some((event, point, detail)) = parse(line, space) else {
                continue;
            };
            in_hand.retain(|other| *other != point);
            history.suspects.retain(|other| *other != point);
            match event {
                START => in_hand.push(point),
                PAUSE => {}
                SUSPECT | STOPPED => {
                    stopped.push_all((event == STOPPED).then(|| point.clone()));
                    history.suspects.push(point);
                }
                _ => history
                    .verdicts
                    .push_all(verdict(event, detail).map(|verdict| (point, verdict))),
            }
        }

        let is_alone = in_hand.len() == 1;
        for point in in_hand {
            let reason = match (is_alone, was_interrupted) {
                (true, false) => "the process ended while it was being built or run",
                (true, true) if stopped.contains(&point) => {
                    "the search was interrupted at it twice, so it may hang"
                }
                _ => {
                    self.write(if was_interrupted { STOPPED } else { SUSPECT }, &point, "")?;
                    history.suspects.push(point);
                    continue;
                }
            };
            let verdict = Err(Failure {
                outcome: Outcome::Fatal,
                reason: reason.to_owned(),
            });
            self.record(&point, &verdict)?;
            history.verdicts.push((point, verdict));
        }
        self.append(OPENED)?;
        Ok(history)
    }

    #[inline]
    fn write(&mut self, event: &str, point: &[usize], detail: &str) -> Result<()> {
        let indices = point.iter().map_vec(usize::to_string).join(" ");
        self.append(&format!(
            "{event}\t{indices}\t{}\n",
            detail.replace('\n', " ")
        ))
    }

    #[inline]
    fn append(&mut self, line: &str) -> Result<()> {
        let Some((file, path)) = &mut self.file else {
            return Ok(());
        };
        file.write_all(line.as_bytes())
            .map_err(|error| Error::io("write", path, &error))
    }
}

impl History {
    /// Leaves out the default, which every search measures and none can skip.
    #[inline]
    pub fn without(mut self, default: &[usize]) -> Self {
        self.verdicts.retain(|(point, _)| point != default);
        self.suspects.retain(|point| point != default);
        self
    }

    /// Differs from that of every earlier start of the search, unless the search is stuck.
    #[inline]
    pub fn progress(&self) -> String {
        let settled = self
            .verdicts
            .iter()
            .map(|(point, verdict)| (point, is_fatal(verdict)));
        let settled = HashSet::<_>::from_iter(settled);
        format!(
            "{} settled, {} suspected",
            settled.len(),
            self.suspects.len()
        )
    }
}

#[inline]
fn truncate(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length)).map(drop)
}

#[inline]
fn is_fatal(verdict: &Verdict) -> bool {
    verdict
        .as_ref()
        .is_err_and(|failure| failure.outcome == Outcome::Fatal)
}

#[inline]
fn parse<'a>(line: &'a str, space: &Space) -> Option<(&'a str, Point, &'a str)> {
    let (event, rest) = line.split_once('\t')?;
    let (indices, detail) = rest.split_once('\t')?;
    let point: Point = indices
        .split(' ')
        .map(|index| index.parse().ok())
        .collect_some()?;
    space
        .contains(&point)
        .then_some((event, point, detail.trim_end()))
}

#[inline]
fn verdict(event: &str, detail: &str) -> Option<Verdict> {
    Some(
        match Outcome::ALL
            .into_iter()
            .find(|outcome| outcome.name() == event)?
        {
            Outcome::Passed => Ok(Duration::from_nanos(detail.parse().ok()?)),
            outcome => Err(Failure {
                outcome,
                reason: detail.to_owned(),
            }),
        },
    )
}
