//! Every command but `bake`, through the `cargo-clbake` binary.

mod frame;
mod init;
mod inspect;
#[path = "../support/mod.rs"]
mod support;
