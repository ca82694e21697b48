//! `load_tuned`: loads the first of the winners that suits the device, else the default.

use std::io;

use clbake_lean::{Collect, Order, PushAll};
use clbake_tuning::{
    Point, Winner,
    winners::{self, Match},
};

use super::tunable::{Tunable, device_names};
use crate::{
    cache::files,
    error::{Error, Result},
    program::{Program, WinnerKind},
    queue::Context,
};

/// Chooses a point of `tunable`, and gives the program that `load` makes for it.
#[inline]
pub fn load_tuned(
    context: &Context,
    tunable: &Tunable,
    key: Option<&str>,
    load: &dyn Fn(&[usize]) -> Result<Program>,
) -> Result<(Program, Point)> {
    let space = tunable.space()?;
    let mut passed_over = Vec::new();
    let explain = |what: &str, point: &[usize], passed_over: &[String]| {
        let values = winners::label(&space.values(point));
        let reasons = passed_over.iter().map(|why| format!("; {why}"));
        format!("{what}: {values}{}", String::from_iter(reasons))
    };

    for (kind, winner) in offers(context, tunable, key, &mut passed_over) {
        let what = describe(tunable, kind, &winner);
        let attempt = || {
            if winner.is_stale(tunable.source) {
                return Err("is stale: the source has changed".to_owned());
            }
            let point = space
                .point(&winner.values)
                .map_err(|why| format!("is stale: {why}"))?;
            let program = load(&point)
                .map_err(|error| format!("cannot be loaded: {}", first_line(&error)))?;
            let was_measured_here = matches!(kind, WinnerKind::Machine | WinnerKind::Device);
            match was_measured_here || fits(&program) {
                true => Ok((program, point)),
                false => Err("does not fit this device".to_owned()),
            }
        };
        match attempt() {
            Ok((program, point)) => {
                return Ok((
                    program.with_winner(kind, explain(&what, &point, &passed_over)),
                    point,
                ));
            }
            Err(why) => passed_over.push(format!("{what} {why}")),
        }
    }
    if passed_over.is_empty() {
        passed_over.push("there is no winner for this device".to_owned());
    }
    let explanation = explain("the default", tunable.default, &passed_over);
    let program = load(tunable.default)?.with_winner(WinnerKind::Default, explanation);
    Ok((program, tunable.default.to_vec()))
}

/// The winners that are meant for the device, the closest first. Those with `key` come before those
/// with none.
#[inline]
fn offers(
    context: &Context,
    tunable: &Tunable,
    key: Option<&str>,
    passed_over: &mut Vec<String>,
) -> Vec<(WinnerKind, Winner)> {
    let device = device_names(context.device());
    // The macro has read the same text.
    let committed = winners::parse(tunable.winners).unwrap_or_default();
    let mut offers = Vec::new();
    for key in key.map(Some).into_iter().chain([None]) {
        match own_winner(context, tunable, key) {
            Ok(own) => offers.push_all(own.map(|winner| (WinnerKind::Machine, winner))),
            Err(why) => passed_over.push(format!("this machine's winner cannot be read: {why}")),
        }
        let with_key = committed
            .iter()
            .map(|(_, winner)| winner)
            .filter(|winner| winner.key.as_deref() == key);
        let matching =
            with_key.filter_map(|winner| Some((winner.device.matches(&device)?, winner)));
        // A line for a whole group comes before that of another member, and a later line first.
        let mut matching = matching.rev().collect_vec();
        matching.order_by_key(|(shared, winner)| (*shared, winner.device.narrowest().0 != *shared));
        offers.push_all(
            matching
                .into_iter()
                .map(|(shared, winner)| (kind_of(shared), winner.clone())),
        );
    }
    offers
}

#[inline]
fn own_winner(
    context: &Context,
    tunable: &Tunable,
    key: Option<&str>,
) -> Result<Option<Winner>, String> {
    let Ok(path) = tunable.own_winner_path(context, key) else {
        return Ok(None);
    };
    let bytes = match files::read_private(&path) {
        Ok((_, bytes)) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(format!("{}: {error}", path.display())),
    };
    let winners = winners::parse(&String::from_utf8_lossy(&bytes));
    let mut winners = winners.map_err(|damage| format!("{}:{damage}", path.display()))?;
    Ok(winners.pop().map(|(_, winner)| winner))
}

#[inline]
fn kind_of(shared: Match) -> WinnerKind {
    match shared {
        Match::Device => WinnerKind::Device,
        Match::Architecture => WinnerKind::Architecture,
        Match::Vendor => WinnerKind::Vendor,
        Match::Any => WinnerKind::AnyDevice,
    }
}

#[inline]
fn describe(tunable: &Tunable, kind: WinnerKind, winner: &Winner) -> String {
    let (path, name) = (winners::path(tunable.module()), winner.device.narrowest().1);
    let what = match kind {
        WinnerKind::Machine => "this machine's winner".to_owned(),
        WinnerKind::Device => format!("the winner for this device in {path}"),
        WinnerKind::Architecture => {
            format!("the winner for {name} in {path}, of this architecture")
        }
        WinnerKind::Vendor => format!("the winner for {name} in {path}, of this vendor"),
        WinnerKind::AnyDevice | WinnerKind::Default => {
            format!("the winner for any device in {path}")
        }
    };
    match &winner.key {
        Some(key) => format!("{what} (key {key:?})"),
        None => what,
    }
}

/// Whether the device has the local memory and the work-group size that each kernel needs.
#[inline]
fn fits(program: &Program) -> bool {
    let device = program.context().device();
    let mut kernels = program
        .kernel_names()
        .iter()
        .filter_map(|name| program.kernel(name).ok());
    kernels.all(|kernel| {
        let items = kernel
            .required_work_group_size()
            .map_or(1, |size| size.iter().product());
        kernel.local_mem_size() <= device.local_mem_size()
            && items
                <= device
                    .max_work_group_size()
                    .max(kernel.max_work_group_size())
    })
}

/// The driver's first error, or else the first line of the message.
#[inline]
pub(super) fn first_line(error: &Error) -> String {
    let log = error.build_logs().iter().flat_map(|log| log.text().lines());
    let mut lines = log
        .filter(|line| line.contains("error"))
        .chain(error.message().lines());
    lines.next().unwrap_or_default().trim().to_owned()
}
