//! The settings of one search.

use std::{num::NonZero, thread, time::Duration};

use crate::error::{Error, Result};

const DEFAULT_EVALUATIONS: usize = 200;
/// Each build can take a gigabyte, and the search chooses worse the more results it is waiting for.
const MOST_DEFAULT_BUILDS: usize = 12;

/// How `tune_with` searches. The flags of `cargo clbake tune` override the budget.
///
/// ```
/// use std::time::Duration;
///
/// let options = clbake::tuning::Options::new().key("large").time(Duration::from_secs(60));
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options {
    pub(super) key: Option<String>,
    pub(super) evaluations: Option<usize>,
    pub(super) time: Option<Duration>,
    pub(super) seed: u64,
    pub(super) tolerance: Option<f64>,
    parallel_builds: Option<usize>,
    pub(super) progress: Option<bool>,
    pub(super) is_fresh: bool,
}

impl Options {
    /// The options of `tune`.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the workload, such as by its size, so that a program can have a winner for each.
    /// `load_tuned_for` takes the same key.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Tries at most this many candidates, the default among them. It is 200 unless a
    /// [`time`](Self::time) is set. A space with no more points than this is searched whole.
    #[inline]
    pub fn evaluations(mut self, count: usize) -> Self {
        self.evaluations = Some(count);
        self
    }

    /// Tries no further candidate after this time. The finalists are still measured.
    #[inline]
    pub fn time(mut self, time: Duration) -> Self {
        self.time = Some(time);
        self
    }

    /// Seeds the search's random choices. It is 0 unless set.
    #[inline]
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// How far a number may be from the default's, relative to its size; see [`Output`](super::Output).
    #[inline]
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// Builds this many candidates at once. It is the number of processors, up to 12, unless set.
    #[inline]
    pub fn parallel_builds(mut self, count: usize) -> Self {
        self.parallel_builds = Some(count);
        self
    }

    /// Whether to show progress on stderr. Unless set, it is shown on a terminal and under
    /// `cargo clbake tune`.
    #[inline]
    pub fn progress(mut self, is_shown: bool) -> Self {
        self.progress = Some(is_shown);
        self
    }

    /// Forgets what earlier searches have left: their times, and the candidates that ended them.
    #[inline]
    pub fn fresh(mut self) -> Self {
        self.is_fresh = true;
        self
    }

    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        let problem = match self {
            Self {
                evaluations: Some(0),
                ..
            } => "`evaluations` must be at least 1",
            Self {
                parallel_builds: Some(0),
                ..
            } => "`parallel_builds` must be at least 1",
            _ if self
                .tolerance
                .is_some_and(|tolerance| tolerance.is_nan() || tolerance < 0.0) =>
            {
                "`tolerance` must be 0 or more"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(problem))
    }

    /// `None` if only the time limits them.
    #[inline]
    pub(super) fn most_evaluations(&self) -> Option<usize> {
        self.evaluations
            .or(self.time.is_none().then_some(DEFAULT_EVALUATIONS))
    }

    #[inline]
    pub(super) fn most_builds(&self) -> usize {
        let processors = || thread::available_parallelism().map_or(1, NonZero::get);
        self.parallel_builds
            .unwrap_or_else(|| processors().min(MOST_DEFAULT_BUILDS))
    }
}
