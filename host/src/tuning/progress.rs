//! Shows on stderr how far a search is.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

/// How often a log gets a line while no faster candidate is found.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    program: &'static str,
    /// How many candidates will be tried, if that is known.
    total: Option<usize>,
    style: Style,
    /// When the latest line was written, and the text of its gain.
    latest: Option<(Instant, String)>,
}

#[derive(PartialEq)]
enum Style {
    Hidden,
    /// One line that is written over.
    Terminal,
    Log,
}

impl Progress {
    #[inline]
    pub fn new(program: &'static str, total: Option<usize>, is_wanted: Option<bool>) -> Self {
        let style = match (is_wanted, io::stderr().is_terminal()) {
            (Some(false), _) | (None, false) => Style::Hidden,
            (_, true) => Style::Terminal,
            (Some(true), false) => Style::Log,
        };
        Self {
            program,
            total,
            style,
            latest: None,
        }
    }

    #[inline]
    pub fn show(&mut self, tried: usize, gain: f64, elapsed: Duration) {
        let gain = format!("{gain:.2}");
        let is_news =
            |(time, shown): &(Instant, String)| *shown != gain || time.elapsed() > LOG_INTERVAL;
        let ending = match self.style {
            Style::Terminal => "  \r",
            Style::Log if self.latest.as_ref().is_none_or(is_news) => "\n",
            _ => return,
        };
        let total = self
            .total
            .map(|total| format!("/{total}"))
            .unwrap_or_default();
        let (program, seconds) = (self.program, elapsed.as_secs_f64());
        write(&format!(
            "      Tuning {program}: {tried}{total} in {seconds:.1}s, best gain {gain}{ending}"
        ));
        self.latest = Some((Instant::now(), gain));
    }
}

impl Drop for Progress {
    #[inline]
    fn drop(&mut self) {
        if self.style == Style::Terminal && self.latest.is_some() {
            write("\n");
        }
    }
}

#[inline]
fn write(text: &str) {
    // The search matters more than the sight of it.
    let _ = io::stderr().write_all(text.as_bytes());
}
