//! Samples, verdicts, and the tables that show them.

mod chart;

use std::{fmt, thread, time::Duration};

pub use chart::chart;
use clbake_cli::ui::Table;
use serde::Serialize;

use crate::bench::Bench;

#[derive(Serialize)]
pub struct Report {
    device: String,
    /// The threads that the host can run at once.
    cores: usize,
    quick: bool,
    figures: Vec<Figure>,
    verdicts: Vec<Verdict>,
    notes: Vec<String>,
}

/// One way's times for one measure, in seconds.
#[derive(Serialize)]
struct Figure {
    measure: String,
    way: String,
    median: f64,
    /// The middle half of the samples lies between these.
    quartiles: [f64; 2],
    samples: Vec<f64>,
}

#[derive(Serialize)]
struct Verdict {
    target: String,
    limit: Limit,
    measured: Option<f64>,
    outcome: Outcome,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    AtLeast(f64),
    AtMost(f64),
    Below(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Met,
    Missed,
    /// The target is set for another driver. The figure is shown all the same.
    OtherDriver,
    NotMeasured,
}

impl Report {
    pub fn new(bench: &Bench) -> Self {
        let mut report = Self {
            device: bench.identity.driver.to_string(),
            cores: cores(),
            quick: bench.options.quick,
            figures: Vec::new(),
            verdicts: Vec::new(),
            notes: Vec::new(),
        };
        if bench.options.quick || cfg!(debug_assertions) {
            report.note("this is a quick run or an unoptimised build, so its times mean nothing");
        }
        if cfg!(not(has_ocl)) {
            report.note("ocl is left out: this was built with no OpenCL library to link it to");
        }
        report
    }

    /// Records times, of which there is at least one, and returns their median in seconds.
    pub fn times(
        &mut self,
        measure: impl fmt::Display,
        way: impl fmt::Display,
        times: impl IntoIterator<Item = Duration>,
    ) -> f64 {
        self.seconds(
            measure,
            way,
            times.into_iter().map(|time| time.as_secs_f64()).collect(),
        )
    }

    /// Like [`times`](Self::times), for what is too short for whole nanoseconds.
    pub fn seconds(
        &mut self,
        measure: impl fmt::Display,
        way: impl fmt::Display,
        samples: Vec<f64>,
    ) -> f64 {
        let [lower, median, upper] = quartiles(&samples);
        let (measure, way) = (measure.to_string(), way.to_string());
        self.figures.push(Figure {
            measure,
            way,
            median,
            quartiles: [lower, upper],
            samples,
        });
        median
    }

    /// Holds `measured` against a target that is set for every driver.
    pub fn judge(
        &mut self,
        target: impl fmt::Display,
        limit: Limit,
        measured: impl Into<Option<f64>>,
    ) {
        self.judge_if(true, target, limit, measured);
    }

    /// Holds `measured` against a target, if that is set for this driver.
    pub fn judge_if(
        &mut self,
        applies: bool,
        target: impl fmt::Display,
        limit: Limit,
        measured: impl Into<Option<f64>>,
    ) {
        let measured = measured.into();
        let outcome = match measured {
            _ if !applies => Outcome::OtherDriver,
            None => Outcome::NotMeasured,
            Some(value) if limit.allows(value) => Outcome::Met,
            Some(_) => Outcome::Missed,
        };
        self.verdicts.push(Verdict {
            target: target.to_string(),
            limit,
            measured,
            outcome,
        });
    }

    pub fn note(&mut self, note: impl fmt::Display) {
        self.notes.push(note.to_string());
    }

    /// The figures of each measure, in the order in which the measures were first named.
    fn measures(&self) -> Vec<Vec<&Figure>> {
        let mut measures: Vec<Vec<&Figure>> = Vec::new();
        for figure in &self.figures {
            match measures
                .iter_mut()
                .find(|ways| ways[0].measure == figure.measure)
            {
                Some(ways) => ways.push(figure),
                None => measures.push(vec![figure]),
            }
        }
        measures
    }
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

impl Limit {
    fn allows(self, value: f64) -> bool {
        match self {
            Self::AtLeast(limit) => value >= limit,
            Self::AtMost(limit) => value <= limit,
            Self::Below(limit) => value < limit,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = ["Measure", "Way", "Median", "Middle half", "Samples"];
        let mut figures = Table::new(headings).align_right(&[2, 4]);
        for ways in self.measures() {
            for (index, figure) in ways.into_iter().enumerate() {
                figures.row([
                    if index == 0 { &figure.measure } else { "" },
                    &figure.way,
                    &time(figure.median),
                    &figure.quartiles.map(time).join(" to "),
                    &figure.samples.len().to_string(),
                ]);
            }
        }

        let mut verdicts = Table::new(["Target", "Limit", "Measured", "Verdict"]).align_right(&[2]);
        for verdict in &self.verdicts {
            let limit = match verdict.limit {
                Limit::AtLeast(limit) => format!("at least {}", number(limit)),
                Limit::AtMost(limit) => format!("at most {}", number(limit)),
                Limit::Below(limit) => format!("below {}", number(limit)),
            };
            let outcome = match verdict.outcome {
                Outcome::Met => "met",
                Outcome::Missed => "MISSED",
                Outcome::OtherDriver => "set for another driver",
                Outcome::NotMeasured => "not measured",
            };
            let measured = verdict.measured.map(number).unwrap_or_default();
            verdicts.row([&verdict.target, &limit, &measured, outcome]);
        }

        write!(
            f,
            "{}, {} cores\n\n{figures}\n\n{verdicts}",
            self.device, self.cores
        )?;
        self.notes
            .iter()
            .try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}

/// The lower quartile, the median and the upper quartile, each between the two nearest samples.
fn quartiles(samples: &[f64]) -> [f64; 3] {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    [0.25, 0.5, 0.75].map(|fraction| {
        let rank = fraction * (sorted.len() - 1) as f64;
        let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
        below + (above - below) * rank.fract()
    })
}

fn time(seconds: f64) -> String {
    let (value, unit) = match seconds {
        1.0.. => (seconds, "s"),
        1e-3.. => (seconds * 1e3, "ms"),
        _ => (seconds * 1e6, "µs"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

fn number(value: f64) -> String {
    let decimals = match value.abs() {
        _ if value.fract() == 0.0 => 0,
        100.0.. => 0,
        10.0.. => 1,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

#[test]
fn quartiles_interpolate() {
    assert_eq!(quartiles(&[7.0]), [7.0; 3]);
    assert_eq!(quartiles(&[4.0, 1.0, 3.0, 2.0]), [1.75, 2.5, 3.25]);
}

#[test]
fn a_limit_allows_only_its_side() {
    let allowed = |limit: Limit| [0.9, 1.0, 1.1, f64::NAN].map(|value| limit.allows(value));
    assert_eq!(allowed(Limit::AtLeast(1.0)), [false, true, true, false]);
    assert_eq!(allowed(Limit::AtMost(1.0)), [true, true, false, false]);
    assert_eq!(allowed(Limit::Below(1.0)), [true, false, false, false]);
}
