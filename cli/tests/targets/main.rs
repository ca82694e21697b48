//! What each kind of target makes of a program, through `bake --from-job`, which needs no Cargo.
//!
//! What needs a GPU or a driver with SPIR-V is run by hand, with `cargo clbake conformance`.

#![cfg(unix)]

mod amd;
mod intel;
mod newer_clang;
mod nvidia;
mod nvidia_speed;
mod oven;
mod pocl;
mod reproducible;
mod spirv;
#[path = "../support/mod.rs"]
mod support;
mod tools;

use clbake_cli::conformance;
