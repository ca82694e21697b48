//! Runs builds in children of this executable, so that a driver that crashes or hangs is an error
//! to report and not the end of the command.
//!
//! A command describes what a child is to do as a type that implements [`Work`], and hands values
//! of it to a [`Pool`]. The child is started with [`SUBCOMMAND`], which calls [`serve`].

mod device;
mod pool;
mod process;
mod protocol;

pub(crate) use device::DeviceAddress;
pub(crate) use pool::{Pool, Request};
pub(crate) use process::{Cause, Failure, SUBCOMMAND, serve};
pub(crate) use protocol::Work;
