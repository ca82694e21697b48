//! Runs the workload with one candidate, checks its result and times its launches.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Outcome, load::first_line};
use crate::{
    error::{Error, Result},
    program::{Program, stopwatch::Stopwatch},
    queue::Context,
};

/// A candidate is run again only while its time is within these multiples of the best so far. The
/// first bound is wide, because a first run finds cold caches and a device that has been idle.
const WORTH_ANOTHER_RUN: [f64; 2] = [3.0, 1.15];

/// The application's workload, without its types.
pub(super) trait Workload {
    /// Runs it with the program of `point`, and keeps the result.
    fn run(&mut self, program: Program, point: &[usize]) -> Result<()>;

    /// How the latest result differs from the first.
    fn difference(&mut self) -> Option<String>;
}

/// A candidate's time, or why it has none.
pub(super) type Verdict = Result<Duration, Failure>;

#[derive(Clone)]
pub(super) struct Failure {
    pub outcome: Outcome,
    pub reason: String,
}

impl Failure {
    #[inline]
    pub fn new(outcome: Outcome, error: &Error) -> Self {
        Self {
            outcome,
            reason: first_line(error),
        }
    }
}

pub(super) struct Referee<'a> {
    workload: &'a mut dyn Workload,
    stopwatch: Arc<Stopwatch>,
    /// Otherwise the host's clock times the whole workload.
    pub is_timed_on_device: bool,
}

/// The times of one run.
struct Times {
    on_device: Result<Duration>,
    on_host: Duration,
}

impl<'a> Referee<'a> {
    /// Runs the default, whose result all others must equal, and gives its time.
    #[inline]
    pub fn new(
        context: &Context,
        workload: &'a mut dyn Workload,
        default: &Program,
        point: &[usize],
    ) -> Result<(Self, Duration)> {
        let mut referee = Self {
            workload,
            stopwatch: Stopwatch::new(context)?,
            is_timed_on_device: true,
        };
        let failed = |error: Error| error.context("the workload fails with the default");
        referee.is_timed_on_device = referee
            .times(default, point)
            .map_err(failed)?
            .on_device
            .is_ok();

        let times = referee.times(default, point).map_err(failed)?;
        referee.stopwatch.forget_unused_buffers();
        if let Some(difference) = referee.workload.difference() {
            return Err(Error::invalid(format!(
                "the default gives another result each time: {difference}\n\
                 Give every run of the workload the same inputs, or set a wider tolerance."
            )));
        }
        let time = referee.read(times)?;
        Ok((referee, time))
    }

    /// The least time of a few runs, or of fewer if the candidate is clearly slower than `best`.
    #[inline]
    pub fn measure(&mut self, program: &Program, point: &[usize], best: Duration) -> Verdict {
        let mut time = self.run(program, point)?;
        for (earlier_runs, factor) in (1..).zip(WORTH_ANOTHER_RUN) {
            // On the host's clock, a first run may include the driver's compiler.
            let is_doubtful = earlier_runs == 1 && !self.is_timed_on_device;
            if !is_doubtful && time > best.mul_f64(factor) {
                break;
            }
            time = time.min(self.run(program, point)?);
        }
        Ok(time)
    }

    #[inline]
    pub fn run(&mut self, program: &Program, point: &[usize]) -> Verdict {
        let time = self
            .times(program, point)
            .and_then(|times| self.read(times));
        let time = time.map_err(|error| match self.stopwatch.queue().finish() {
            Ok(()) => Failure::new(Outcome::NotRun, &error),
            Err(_) => Failure::new(Outcome::Fatal, &error),
        })?;
        match self.workload.difference() {
            None => Ok(time),
            Some(reason) => Err(Failure {
                outcome: Outcome::WrongResult,
                reason,
            }),
        }
    }

    #[inline]
    fn times(&mut self, program: &Program, point: &[usize]) -> Result<Times> {
        program.time_with(&self.stopwatch);
        self.stopwatch.start();
        let start = Instant::now();
        let ran = self.workload.run(program.clone(), point);
        let launches = self.stopwatch.stop();
        // Even after an error, the next candidate must find the device idle.
        let waited = launches.iter().try_for_each(|launch| launch.wait());
        let on_host = start.elapsed();
        ran.and(waited)?;
        if launches.is_empty() {
            return Err(Error::invalid(
                "it launched no kernel of the program that it was given, so there is nothing to time",
            ));
        }
        let durations = launches
            .iter()
            .map(|launch| Ok(launch.profile()?.duration()));
        Ok(Times {
            on_device: durations.sum(),
            on_host,
        })
    }

    #[inline]
    fn read(&self, times: Times) -> Result<Duration> {
        match self.is_timed_on_device {
            true => times.on_device,
            false => Ok(times.on_host),
        }
    }
}
