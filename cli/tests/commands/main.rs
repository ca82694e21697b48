//! Every command but `bake`, through the `cargo-clbake` binary.

mod cache;
mod check;
mod conformance;
mod editor;
mod frame;
mod info;
mod init;
mod inspect;
mod profile;
mod sanitize;
#[path = "../support/mod.rs"]
mod support;
