//! One search: candidates until the budget ends, and then a final among the fastest.

use std::{
    collections::HashMap,
    panic::{self, AssertUnwindSafe},
    thread,
    time::{Duration, Instant},
};

use clbake_lean::{Collect, Order};
use clbake_tuning::{Point, Search, Space, winners};

use super::{
    Options, Outcome,
    builders::{Builder, Builds},
    journal::{History, Journal},
    progress::Progress,
    referee::{Failure, Referee, Verdict},
    report::gain,
    tunable::Tunable,
};
use crate::{
    device::DeviceType,
    error::{Error, ErrorKind, Result},
    program::Program,
};

/// How many candidates meet the default in the final.
const FINALISTS: usize = 5;
/// How often each finalist runs. Its time is the median.
const ROUNDS: usize = 7;
/// A smaller gain is taken for noise, and the default wins.
const LEAST_GAIN: f64 = 1.01;

pub(super) struct Session<'a> {
    default: &'static [usize],
    space: &'a Space,
    options: &'a Options,
    builder: &'a Builder<'a>,
    referee: Referee<'a>,
    journal: Journal,
    search: Search<'a>,
    progress: Progress,
    start: Instant,
    /// In the order of trying, from the default on.
    verdicts: Vec<(Point, Verdict)>,
    /// Those of the default and of the fastest candidates.
    programs: HashMap<Point, Program>,
}

/// How a search has ended.
pub(super) struct Standings {
    /// In the order of trying, from the default on.
    pub verdicts: Vec<(Point, Verdict)>,
    pub finalists: Vec<Point>,
    pub winner: Point,
    pub space_size: Option<usize>,
}

impl<'a> Session<'a> {
    #[inline]
    pub fn new(
        tunable: &Tunable,
        space: &'a Space,
        options: &'a Options,
        builder: &'a Builder<'a>,
        referee: Referee<'a>,
        journal: Journal,
        start: Instant,
    ) -> Self {
        let search = Search::new(space, options.seed);
        let total = options
            .most_evaluations()
            .into_iter()
            .chain(search.size())
            .min();
        Self {
            default: tunable.default,
            space,
            options,
            builder,
            referee,
            journal,
            search,
            progress: Progress::new(tunable.program.name, total, options.progress),
            start,
            verdicts: Vec::new(),
            programs: HashMap::new(),
        }
    }

    #[inline]
    pub fn run(
        mut self,
        (default, time): (Program, Duration),
        history: History,
    ) -> Result<Standings> {
        let is_on_host = default.context().device().device_type() != DeviceType::Gpu;
        self.programs.insert(self.default.to_vec(), default);
        self.note(self.default.to_vec(), Ok(time));
        for (point, verdict) in history.verdicts {
            self.note(point, verdict);
        }
        self.show_progress();
        // One at a time, so that another crash has one suspect.
        for point in history.suspects {
            self.journal.start(&point)?;
            let built = self.builder.build(&point);
            self.evaluate(point, built)?;
        }
        let builder = self.builder;
        thread::scope(|scope| self.explore(Builds::new(builder, scope), is_on_host))?;

        let finalists = self.hold_final()?;
        let default_time = self.verdicts[0].1.as_ref().copied().unwrap_or(time);
        let fastest = self
            .ranking()
            .into_iter()
            .find(|(_, point)| finalists.contains(point));
        let winner = fastest.filter(|(time, _)| gain(default_time, *time) >= LEAST_GAIN);
        let winner = winner.map_or(self.default, |(_, point)| point).to_vec();
        self.journal.finish(&self.verdicts)?;
        Ok(Standings {
            verdicts: self.verdicts,
            finalists,
            winner,
            space_size: self.search.size(),
        })
    }

    /// Tries candidates until the budget or the space ends. If the device `is_on_host`, compilers
    /// would slow its kernels down, so none runs while a candidate does.
    #[inline]
    fn explore(&mut self, mut builds: Builds<'_, '_>, is_on_host: bool) -> Result<()> {
        let most_builds = self.options.most_builds();
        let most_evaluations = self.options.most_evaluations().unwrap_or(usize::MAX);
        loop {
            while builds.under_way.len() < most_builds
                && self.verdicts.len() + builds.under_way.len() < most_evaluations
                && self.has_time()
                && let Some(point) = self.search.propose()
            {
                self.journal.start(&point)?;
                builds.start(point)?;
            }
            let mut ready = Vec::new();
            while (ready.is_empty() || is_on_host)
                && let Some((point, built)) = builds.wait()
            {
                self.journal.pause(&point)?;
                ready.push((point, built));
            }
            if ready.is_empty() {
                return Ok(());
            }
            for (point, built) in ready {
                if self.has_time() {
                    self.evaluate(point, built)?;
                }
            }
        }
    }

    #[inline]
    fn has_time(&self) -> bool {
        self.options
            .time
            .is_none_or(|time| self.start.elapsed() < time)
    }

    #[inline]
    fn evaluate(&mut self, point: Point, built: Result<Program>) -> Result<()> {
        let best = self
            .ranking()
            .first()
            .map_or(Duration::ZERO, |(time, _)| *time);
        let verdict = match &built {
            Ok(program) => {
                self.attempt(&point, |referee| referee.measure(program, &point, best))?
            }
            Err(error) => Err(Failure::new(Outcome::NotBuilt, error)),
        };
        self.journal.record(&point, &verdict)?;
        self.programs
            .extend(built.map(|program| (point.clone(), program)));
        self.note(point, verdict);
        let leaders = self.leaders();
        self.programs.retain(|point, _| leaders.contains(point));
        self.show_progress();
        Ok(())
    }

    /// Runs a candidate with the journal saying so. It fails if the search cannot go on.
    #[inline]
    fn attempt(
        &mut self,
        point: &[usize],
        run: impl FnOnce(&mut Referee<'a>) -> Verdict,
    ) -> Result<Verdict> {
        self.journal.start(point)?;
        match panic::catch_unwind(AssertUnwindSafe(|| run(&mut self.referee))) {
            Ok(Err(failure)) if failure.outcome == Outcome::Fatal => {
                let label = winners::label(&self.space.values(point));
                let advice = match self.journal.is_kept() {
                    true => "Tune again with a new context, and the search resumes without it.",
                    false => "With a cache, the next search would resume without it.",
                };
                let message = format!(
                    "{label} has ruined the context: {}\n{advice}",
                    failure.reason
                );
                self.journal.record(point, &Err(failure))?;
                Err(Error::new(ErrorKind::LaunchFailed, message))
            }
            Ok(verdict) => Ok(verdict),
            Err(cause) => {
                let failure = Failure {
                    outcome: Outcome::Fatal,
                    reason: "the workload panicked".to_owned(),
                };
                // The panic says more than a failure to write would.
                let _ = self.journal.record(point, &Err(failure));
                panic::resume_unwind(cause)
            }
        }
    }

    #[inline]
    fn note(&mut self, point: Point, verdict: Verdict) {
        match self.verdicts.iter_mut().find(|(known, _)| *known == point) {
            Some((_, earlier)) => *earlier = verdict,
            None => {
                let seconds = verdict.as_ref().ok().map(Duration::as_secs_f64);
                self.search.observe(point.clone(), seconds);
                self.verdicts.push((point, verdict));
            }
        }
    }

    /// The candidates that have passed, the fastest first.
    #[inline]
    fn ranking(&self) -> Vec<(Duration, &Point)> {
        let timed = self
            .verdicts
            .iter()
            .filter_map(|(point, verdict)| Some((*verdict.as_ref().ok()?, point)));
        let mut ranking = timed.collect_vec();
        ranking.order();
        ranking
    }

    /// The default and the fastest others.
    #[inline]
    fn leaders(&self) -> Vec<Point> {
        let others = self
            .ranking()
            .into_iter()
            .map(|(_, point)| point)
            .filter(|point| *point != self.default);
        [self.default.to_vec()]
            .into_iter()
            .chain(others.take(FINALISTS).cloned())
            .collect_vec()
    }

    #[inline]
    fn show_progress(&mut self) {
        let default_time = self.verdicts[0].1.as_ref().ok();
        let best_gain = default_time
            .zip(self.ranking().first())
            .map(|(default, (best, _))| gain(*default, *best));
        self.progress.show(
            self.verdicts.len(),
            best_gain.unwrap_or(1.0),
            self.start.elapsed(),
        );
    }

    /// Measures the leaders again, in turns, so that a slow moment hits all alike. Gives those that
    /// passed every round.
    #[inline]
    fn hold_final(&mut self) -> Result<Vec<Point>> {
        let mut finalists = Vec::new();
        for point in self.leaders() {
            // After a resumption, an earlier process had built it.
            let kept = self.programs.remove(&point);
            match kept.map_or_else(|| self.builder.build(&point), Ok) {
                Ok(program) => finalists.push((point, program, Vec::new())),
                Err(error) => self.note(point, Err(Failure::new(Outcome::NotBuilt, &error))),
            }
        }
        for _ in 0..ROUNDS {
            let mut remaining = Vec::new();
            // Each round goes the other way, so that a drift favours none.
            for (point, program, mut times) in finalists.into_iter().rev() {
                let verdict = self.attempt(&point, |referee| referee.run(&program, &point))?;
                self.journal.pause(&point)?;
                match verdict {
                    Ok(time) => {
                        times.push(time);
                        remaining.push((point, program, times));
                    }
                    Err(failure) if point == self.default => {
                        let message =
                            format!("the default failed when it ran again: {}", failure.reason);
                        return Err(Error::invalid(message));
                    }
                    Err(failure) => self.note(point, Err(failure)),
                }
            }
            finalists = remaining;
        }
        let settle = |(point, _, mut times): (Point, _, Vec<Duration>)| {
            times.order();
            self.note(point.clone(), Ok(times[ROUNDS / 2]));
            point
        };
        Ok(finalists.into_iter().map_vec(settle))
    }
}
