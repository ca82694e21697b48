//! Kernels, their arguments, ranges, queues and events.

mod arg;
mod declared;
mod event;
mod kernel;
mod limits;
mod line;
mod overlap;
mod param;
mod queue;
mod range;
mod watch;

pub use arg::{Arg, AsArg, Local};
pub use event::{Event, Profile};
pub use kernel::{Kernel, Signature};
pub(crate) use line::Line;
pub(crate) use overlap::while_idle;
pub use queue::Queue;
pub(crate) use queue::Queues;
pub use range::{Extent, Range};
