//! `bake`, through the real binary, on crates outside the repository.
//!
//! Besides PoCL these need rusticl, as a second device that builds fast, and the tools of `--for`.

mod families;
mod jobs;
mod project;
mod release;
mod safe;
mod staying_true;
#[path = "../support/mod.rs"]
mod support;
mod targets;
mod tuning;
#[cfg(unix)]
mod workers;
mod workspace;
