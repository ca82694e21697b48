//! What each kind of target makes of a program, through `bake --from-job`, which needs no Cargo.
//!
//! What needs an NVIDIA GPU or a driver with SPIR-V is in `conformance/`, which is run by hand.

#![cfg(unix)]

mod amd;
#[allow(dead_code, reason = "the example uses the rest")]
mod conformance {
    pub mod builtins;
    pub mod expressions;
    pub mod features;
    pub mod kernels;
    pub mod launch;
    pub mod suite;
}
mod intel;
mod nvidia;
mod oven;
mod pocl;
mod reproducible;
mod spirv;
#[path = "../support/mod.rs"]
mod support;
mod tools;
