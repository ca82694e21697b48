//! What safety costs: `run` against a launch that checks nothing.

mod guards;
mod proofs;

use anyhow::Result;

use crate::{bench::Bench, report::Report};

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    proofs::measure(bench, report)?;
    guards::measure(bench, report)
}

/// The two methods of a typed handle.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Run,
    Launch,
}

/// Enqueues a kernel by a [`Method`]. Use `Launch` only for what `Run` has let through.
macro_rules! enqueue {
    ($method:expr, $kernel:expr, $range:expr, $args:expr) => {
        match $method {
            Method::Run => $kernel.run($range, $args),
            // SAFETY: the same launch has been made with `run`, and had no error.
            Method::Launch => unsafe { $kernel.launch($range, $args) },
        }
    };
}
use enqueue;
