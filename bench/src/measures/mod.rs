//! The measures. Each takes its ways in turns, so that drift in the machine falls on all alike, and
//! checks every result that it times.

mod build;
pub mod kernels;
mod launch;
#[cfg(feature = "safe")]
mod safe;
mod scaling;
mod soak;
pub mod startup;
mod transfer;

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::ValueEnum;
pub use kernels::programs as timed_programs;

use crate::{bench::Bench, report::Report};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Section {
    /// From source, caches and bakes to a first result, in fresh processes
    Startup,
    /// The cost of one launch
    Launch,
    /// `run` against unchecked launches, with proofs and with guards
    #[cfg(feature = "safe")]
    Safe,
    /// Uploads and downloads
    Transfer,
    /// Kernel speed, for each way of baking
    Kernels,
    /// Ten times the kernels, targets and cache entries
    Scaling,
    /// Memory and results under load
    Soak,
    /// A clean debug build of an application; needs Cargo
    Build,
}

impl Section {
    pub fn measure(self, bench: &Bench, report: &mut Report) -> Result<()> {
        match self {
            Self::Startup => startup::measure(bench, report),
            Self::Launch => launch::measure(bench, report),
            #[cfg(feature = "safe")]
            Self::Safe => safe::measure(bench, report),
            Self::Transfer => transfer::measure(bench, report),
            Self::Kernels => kernels::measure(bench, report),
            Self::Scaling => scaling::measure(bench, report),
            Self::Soak => soak::measure(bench, report),
            Self::Build => build::measure(bench, report),
        }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// The index of each of `ways`, `rounds` times over. Each round starts one way later.
fn turns(ways: usize, rounds: usize) -> impl Iterator<Item = usize> {
    (0..rounds).flat_map(move |round| (0..ways).map(move |way| (round + way) % ways))
}

/// How long `work` takes. What it returns is dropped by the caller, off the clock.
fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, Duration), E> {
    let start = Instant::now();
    let value = work()?;
    Ok((value, start.elapsed()))
}
