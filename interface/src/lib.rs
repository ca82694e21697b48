//! The interface of an OpenCL program: its kernels, their types and its constants.
//!
//! The front end produces an [`Interface`], the macro turns it into Rust, bundles store it, and the
//! runtime and the command-line tool read it. This crate has no dependencies, so that all of those
//! can start to compile at once.
//!
//! It is a part of [clbake](https://docs.rs/clbake), which pins its exact version. Its API may
//! change in any release, so depend on `clbake` instead.

#![forbid(unsafe_code)]

mod compare;
mod define;
mod model;
mod number;
pub mod proof;
mod query;

pub use compare::Comparison;
pub use define::DefineValue;
pub use model::{
    Access, AddressSpace, Alias, Constant, Enum, Field, ImageKind, Interface, Kernel, Param,
    ParamKind, Record, RecordKind, Scalar, Type,
};
pub use number::Number;
