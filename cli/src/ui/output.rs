//! Lines on stdout and stderr, and the progress bar below them.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::style::{BAD, DOUBTFUL, GOOD, NOTABLE};

static QUIET: AtomicBool = AtomicBool::new(false);
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Applies `--color` and `--quiet`.
pub(crate) fn configure(color: Option<clap::ColorChoice>, quiet: bool) {
    let from_cargo = || std::env::var("CARGO_TERM_COLOR").ok()?.parse().ok();
    match color.or_else(from_cargo).unwrap_or_default() {
        clap::ColorChoice::Auto => ColorChoice::Auto,
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
    }
    .write_global();
    QUIET.store(quiet, Ordering::Relaxed);
}

/// Whether `--quiet` was given.
pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Whether stderr is coloured, for telling the tools that we run.
pub(crate) fn is_colored() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// Writes a result and a line end to stdout. A reader that has gone away is no error.
pub fn print(result: impl Display) -> Result<()> {
    let text = format!("{result}\n");
    match BARS.suspend(|| anstream::stdout().write_all(text.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Writes JSON to stdout.
pub(crate) fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format_args!("{value:#}"))
}

/// Writes a line such as `   Compiling vec_add`.
pub fn status(verb: &str, message: impl Display) {
    if !is_quiet() {
        chatter(format_args!("{GOOD}{verb:>12}{GOOD:#} {message}"));
    }
}

/// Writes `note: …`.
pub fn note(message: impl Display) {
    if !is_quiet() {
        chatter(format_args!("{NOTABLE}note{NOTABLE:#}: {message}"));
    }
}

/// Writes `warning: …`.
pub fn warning(message: impl Display) {
    chatter(format_args!("{DOUBTFUL}warning{DOUBTFUL:#}: {message}"));
}

/// Writes `error: …`, for a command that goes on after it.
pub fn error(message: impl Display) {
    chatter(format_args!("{BAD}error{BAD:#}: {message}"));
}

/// Writes a line to stderr, above any progress bar.
pub(crate) fn chatter(line: impl Display) {
    let text = format!("{line}\n");
    // There is nowhere left to report that stderr failed.
    let _ = BARS.suspend(|| anstream::stderr().write_all(text.as_bytes()));
}

/// A bar of `steps` steps, drawn on a terminal only and cleared when it is dropped.
pub(crate) fn progress(verb: &'static str, steps: usize) -> ProgressBar {
    if is_quiet() || BARS.is_hidden() {
        return ProgressBar::hidden();
    }
    let colour = if is_colored() { ".cyan.bold" } else { "" };
    let template = format!("{{prefix:>12{colour}}} [{{bar:25}}] {{pos}}/{{len}} {{wide_msg}}");
    let style = ProgressStyle::with_template(&template).expect("the template is well formed");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style.progress_chars("=> "))
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear);
    let bar = BARS.add(bar);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}
