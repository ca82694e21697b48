//! Finds the fastest run-time defines for a device, with the application's own call as the workload.
//!
//! The option `tune(..)` of `cl_program!` adds these functions to a module:
//!
//! | Function | Meaning |
//! |---|---|
//! | `tune(&ctx, workload)` | Searches, keeps the winner on this machine, and returns a [`Report`]. |
//! | `tune_with(&ctx, &options, workload)` | The same with [`Options`]. |
//! | `load_tuned(&ctx)` | Loads the winner for the device, else the default. It does not search. |
//! | `load_tuned_for(&ctx, key)` | The same for a [key](Options::key). |
//!
//! The workload gets a candidate's `Program`, launches its kernels, and returns an [`Output`] that
//! must equal the default's. The manual's page `docs/tuning.md` has an example and the details.

mod builders;
mod command;
mod journal;
mod load;
mod options;
mod output;
mod progress;
mod referee;
mod report;
mod session;
mod tunable;
mod tune;

pub(crate) mod entry_points {
    pub use super::{builders::serve_builds, load::load_tuned, tunable::Tunable, tune::tune};
}

pub use options::Options;
pub use output::Output;
pub use report::{Outcome, Report, Trial};

pub use crate::program::WinnerKind;
