//! `tune`: sets a search up, and hands its winner to the application, the machine and the command.

use std::{path::Path, time::Instant};

use clbake_lean::{Collect, Order};
use clbake_tuning::{Point, Space, Winner, winners};

use super::{
    Options, Outcome, Output, Report, Trial,
    builders::Builder,
    command::Command,
    journal::{History, Journal},
    referee::{Failure, Referee, Workload},
    report::Summary,
    session::{Session, Standings},
    tunable::{self, Tunable},
};
use crate::{
    cache::files::{self, Draft, Readers},
    error::{Error, Result},
    program::Program,
    queue::Context,
};

/// Searches for the fastest point of `tunable`. `rust_file` holds the invocation, and `defines_at`
/// makes the module's `Defines`.
pub fn tune<D, R: Output>(
    context: &Context,
    tunable: &'static Tunable,
    rust_file: &str,
    options: &Options,
    defines_at: fn(&[usize]) -> D,
    mut workload: impl FnMut(Program, D) -> Result<R>,
) -> Result<Report<D>> {
    let mut workload = Checked {
        run: |program, point: &[usize]| workload(program, defines_at(point)),
        tolerance: options.tolerance,
        first: None,
        latest: None,
    };
    let report = tune_points(context, tunable, rust_file, options.clone(), &mut workload);
    let report =
        report.map_err(|error| error.context(format!("cannot tune `{}`", tunable.program.name)))?;
    let typed = |trial: Trial<Point>| Trial {
        defines: defines_at(&trial.defines),
        outcome: trial.outcome,
        time: trial.time,
        reason: trial.reason,
        is_finalist: trial.is_finalist,
        order: trial.order,
        values: trial.values,
    };
    Ok(Report {
        summary: report.summary,
        trials: report.trials.into_iter().map(typed).collect(),
    })
}

/// A workload with its results.
struct Checked<F, R> {
    run: F,
    tolerance: Option<f64>,
    first: Option<R>,
    latest: Option<R>,
}

impl<F: FnMut(Program, &[usize]) -> Result<R>, R: Output> Workload for Checked<F, R> {
    fn run(&mut self, program: Program, point: &[usize]) -> Result<()> {
        let result = Some((self.run)(program, point)?);
        match self.first {
            None => self.first = result,
            Some(_) => self.latest = result,
        }
        Ok(())
    }

    fn difference(&mut self) -> Option<String> {
        self.latest
            .take()?
            .difference(self.first.as_ref()?, self.tolerance)
    }
}

#[inline]
fn tune_points(
    context: &Context,
    tunable: &'static Tunable,
    rust_file: &str,
    mut options: Options,
    workload: &mut dyn Workload,
) -> Result<Report<Point>> {
    let start = Instant::now();
    let (space, key) = (tunable.space()?, options.key.clone());
    let (device, key) = (context.device(), key.as_deref());
    let command = Command::find(&tunable.file_stem(device, key, ""));
    command
        .iter()
        .try_for_each(|command| command.adjust(&mut options))?;
    options.check()?;
    tunable.program.check(context, &[])?;

    let helper_program = command
        .as_ref()
        .and_then(|command| command.helper_program.clone());
    let builder = Builder::new(context, tunable, helper_program);
    let default = builder.build(tunable.default)?;
    let (referee, default_time) = Referee::new(context, workload, &default, tunable.default)?;
    let is_timed_on_device = referee.is_timed_on_device;

    let (journal, history) = open_journal(context, tunable, &space, &options)?;
    let history = history.without(tunable.default);
    let progress = journal.is_kept().then(|| history.progress());
    command
        .iter()
        .try_for_each(|command| command.set_resumable(progress.as_deref()))?;
    let session = Session::new(tunable, &space, &options, &builder, referee, journal, start);
    let standings = session.run((default, default_time), history)?;
    command
        .iter()
        .try_for_each(|command| command.set_resumable(None))?;

    let mut report = Report {
        summary: Summary {
            program: tunable.program.name,
            device: device.to_string(),
            key: options.key.clone(),
            space_size: standings.space_size,
            elapsed: start.elapsed(),
            default_time: standings.verdicts[0].1.clone().unwrap_or(default_time),
            is_timed_on_device,
            not_kept: None,
        },
        trials: trials(standings, &space),
    };
    let winner = Winner {
        values: space.values(report.best()),
        note: format!("{:.2} times as fast as the default", report.gain()),
        ..tunable.blank_winner(device, key)
    };
    let kept = tunable
        .own_winner_path(context, key)
        .and_then(|path| keep(&winner, &path));
    report.summary.not_kept = kept.err();
    if let Some(command) = command {
        command.deliver(tunable, rust_file, &winner, report.to_json())?;
    }
    Ok(report)
}

/// The journal of the searches whose verdicts also hold for this one.
#[inline]
fn open_journal(
    context: &Context,
    tunable: &Tunable,
    space: &Space,
    options: &Options,
) -> Result<(Journal, History)> {
    let Ok(folder) = tunable::folder(context) else {
        return Ok(Default::default());
    };
    let created = files::create_private_dir(&folder);
    created.map_err(|error| Error::io("create", &folder, &error))?;
    let device = context.device();
    let conditions = (
        tunable.source,
        tunable.axes,
        tunable.default,
        options.tolerance,
        device.driver_version(),
    );
    let name = tunable.file_stem(device, options.key.as_deref(), &format!("{conditions:?}"));
    Journal::open(&folder.join(name + ".journal"), space, options.is_fresh)
}

#[inline]
fn keep(winner: &Winner, path: &Path) -> Result<(), String> {
    let write = || {
        let mut draft = Draft::create(path, Readers::Owner)?;
        draft.write(winners::write([winner]).as_bytes())?;
        draft.commit()
    };
    write().map_err(|error| Error::io("write", path, &error).to_string())
}

#[inline]
fn trials(standings: Standings, space: &Space) -> Vec<Trial<Point>> {
    let trial = |(order, (point, verdict)): (usize, (Point, _))| {
        let (time, outcome, reason) = match verdict {
            Ok(time) => (Some(time), Outcome::Passed, String::new()),
            Err(Failure { outcome, reason }) => (None, outcome, reason),
        };
        Trial {
            outcome,
            time,
            reason,
            is_finalist: standings.finalists.contains(&point),
            order,
            values: space.values(&point),
            defines: point,
        }
    };
    let mut trials = standings.verdicts.into_iter().enumerate().map_vec(trial);
    trials.order_by_key(|trial| {
        (
            trial.defines != standings.winner,
            trial.time.is_none(),
            !trial.is_finalist,
            trial.time,
        )
    });
    trials
}
