//! What a search has found, as a table and as JSON.

use std::{
    fmt::{self, Write},
    time::Duration,
};

use clbake_lean::Collect;
use clbake_tuning::winners;

/// How many of the fastest candidates the table shows, and how many failures of each kind.
const ROWS: usize = 6;
const FAILURES: usize = 3;

/// The result of a search. `D` is the module's `Defines`.
///
/// It displays as a table of the fastest candidates with their gain over the default, followed by
/// those that failed.
#[derive(Debug, Clone)]
pub struct Report<D> {
    pub(super) summary: Summary,
    /// The winner, the other finalists and the rest, each group by time, and then the failures.
    pub(super) trials: Vec<Trial<D>>,
}

#[derive(Debug, Clone)]
pub(super) struct Summary {
    pub program: &'static str,
    pub device: String,
    pub key: Option<String>,
    /// The number of points in the space, if they are few.
    pub space_size: Option<usize>,
    pub elapsed: Duration,
    pub default_time: Duration,
    pub is_timed_on_device: bool,
    /// Why the winner is not kept on this machine, if it is not.
    pub not_kept: Option<String>,
}

/// One candidate, and how it did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Trial<D> {
    /// Its run-time defines.
    pub defines: D,
    /// Whether it ran and was right.
    pub outcome: Outcome,
    /// The time of its launches in one run of the workload, if it passed.
    pub time: Option<Duration>,
    /// Why it failed, in one line. Empty if it passed.
    pub reason: String,
    /// Whether it was measured again, in turns with the other finalists.
    pub is_finalist: bool,
    /// How many candidates were tried before it. The default is the first.
    pub order: usize,
    pub(super) values: Vec<(String, String)>,
}

/// How a candidate did. Only one that passed can win.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran, and its result is the default's.
    Passed,
    /// The driver did not build it.
    NotBuilt,
    /// The workload returned an error, as it does when a launch does not fit the device.
    NotRun,
    /// Its result is not the default's.
    WrongResult,
    /// It ended the process or ruined the context in an earlier search, and was skipped.
    Fatal,
}

impl Outcome {
    pub(super) const ALL: [Self; 5] = [
        Self::Passed,
        Self::NotBuilt,
        Self::NotRun,
        Self::WrongResult,
        Self::Fatal,
    ];

    /// Its name in JSON and in a journal.
    #[inline]
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::NotBuilt => "not_built",
            Self::NotRun => "not_run",
            Self::WrongResult => "wrong_result",
            Self::Fatal => "fatal",
        }
    }

    #[inline]
    fn heading(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::NotBuilt => "did not build",
            Self::NotRun => "did not run",
            Self::WrongResult => "gave another result than the default",
            Self::Fatal => "ended an earlier search",
        }
    }
}

impl<D> Report<D> {
    /// The winner's run-time defines. It is the default unless another was clearly faster.
    #[inline]
    pub fn best(&self) -> &D {
        &self.trials[0].defines
    }

    /// How many times as fast as the default the winner is.
    #[inline]
    pub fn gain(&self) -> f64 {
        self.gain_of(&self.trials[0]).unwrap_or(1.0)
    }

    /// Every candidate that was tried: the winner, the other finalists, the rest by their times, and
    /// last those that failed.
    pub fn trials(&self) -> &[Trial<D>] {
        &self.trials
    }

    /// All of it as one JSON object. `docs/tuning.md` lists the keys.
    #[inline]
    pub fn to_json(&self) -> String {
        let summary = &self.summary;
        let trials = self.trials.iter().map(|trial| {
            let values = trial
                .values
                .iter()
                .map(|(name, value)| (&**name, json_text(value)));
            json_object([
                ("defines", json_object(values)),
                ("outcome", json_text(trial.outcome.name())),
                (
                    "seconds",
                    or_null(trial.time.map(|time| time.as_secs_f64())),
                ),
                ("gain", or_null(self.gain_of(trial))),
                ("reason", json_text(&trial.reason)),
                ("finalist", trial.is_finalist.to_string()),
                ("order", trial.order.to_string()),
            ])
        });
        json_object([
            ("program", json_text(summary.program)),
            ("device", json_text(&summary.device)),
            ("key", or_null(summary.key.as_deref().map(json_text))),
            ("space_size", or_null(summary.space_size)),
            ("search_seconds", summary.elapsed.as_secs_f64().to_string()),
            (
                "clock",
                json_text(if summary.is_timed_on_device {
                    "device"
                } else {
                    "host"
                }),
            ),
            ("gain", self.gain().to_string()),
            ("kept", summary.not_kept.is_none().to_string()),
            ("trials", format!("[{}]", trials.collect_vec().join(","))),
        ])
    }

    #[inline]
    fn gain_of(&self, trial: &Trial<D>) -> Option<f64> {
        Some(gain(self.summary.default_time, trial.time?))
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.trials[0].values.iter().map(|(name, _)| name.clone());
        let heading = names
            .chain(["Time", "Gain"].map(String::from))
            .collect_vec();
        let mut rows = vec![(heading, "")];
        for (rank, trial) in self.trials.iter().enumerate() {
            let Some(time) = trial.time.filter(|_| rank < ROWS || trial.order == 0) else {
                continue;
            };
            let values = trial.values.iter().map(|(_, value)| cell(value));
            let figures = [
                format!("{time:.2?}"),
                format!("{:.2}", gain(self.summary.default_time, time)),
            ];
            let remark = match (rank, trial.order) {
                (0, 0) => "  winner, default",
                (0, _) => "  winner",
                (_, 0) => "  default",
                _ => "",
            };
            rows.push((values.chain(figures).collect(), remark));
        }
        let width = |column: usize| {
            rows.iter()
                .map(|(cells, _)| cells[column].chars().count())
                .max()
        };
        for (cells, remark) in &rows {
            f.write_char('\n')?;
            for (column, cell) in cells.iter().enumerate() {
                write!(f, "  {cell:>0$}", width(column).unwrap_or(0))?;
            }
            f.write_str(remark)?;
        }
        Ok(())
    }

    fn write_failures(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcome in &Outcome::ALL[1..] {
            let failed = self
                .trials
                .iter()
                .filter(|trial| trial.outcome == *outcome)
                .collect_vec();
            if !failed.is_empty() {
                write!(f, "\n{} {}:", failed.len(), outcome.heading())?;
            }
            for trial in failed.iter().take(FAILURES) {
                write!(f, "\n  {}: {}", winners::label(&trial.values), trial.reason)?;
            }
            if failed.len() > FAILURES {
                write!(f, "\n  and {} more", failed.len() - FAILURES)?;
            }
        }
        Ok(())
    }
}

impl<D> fmt::Display for Report<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = &self.summary;
        write!(f, "Tuned `{}`", summary.program)?;
        if let Some(key) = &summary.key {
            write!(f, " for {key:?}")?;
        }
        write!(
            f,
            " on {} in {:.1?}, with {}",
            summary.device,
            summary.elapsed,
            self.trials.len()
        )?;
        match summary.space_size {
            Some(size) => write!(f, " of its {size} candidates:")?,
            None => f.write_str(" candidates:")?,
        }
        self.write_table(f)?;
        self.write_failures(f)?;
        if !summary.is_timed_on_device {
            f.write_str(
                "\nThe launches have no times of their own, so these are of the whole workload.",
            )?;
        }
        match &summary.not_kept {
            Some(why) => write!(f, "\nThe winner is not kept on this machine: {why}"),
            None => Ok(()),
        }
    }
}

/// How many times as fast as `default` a `time` is. A clock may give zero.
#[inline]
pub(super) fn gain(default: Duration, time: Duration) -> f64 {
    let tick = Duration::from_nanos(1);
    default.max(tick).div_duration_f64(time.max(tick))
}

/// A value on one line, and short enough for a column.
#[inline]
fn cell(value: &str) -> String {
    const WIDTH: usize = 24;
    let line = value.split_whitespace().collect_vec().join(" ");
    match line.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

pub(super) fn json_object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members = members
        .into_iter()
        .map(|(name, value)| format!("{}:{value}", json_text(name)));
    format!("{{{}}}", members.collect_vec().join(","))
}

#[inline]
pub(super) fn json_text(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '\0'..' ' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

fn or_null(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "null".to_owned(), |value| value.to_string())
}
