//! Contexts, their command queues, and the events of commands.

mod abandoned;
mod context;
mod event;
mod exit;
mod failures;
mod future;
mod overlap;
mod report;
mod signal;
mod state;

use std::{fmt, sync::Arc};

pub use context::Context;
pub(crate) use context::Deferred;
pub use event::{Event, Profile};
pub(crate) use exit::wait_at_exit;
use failures::Failures;
pub(crate) use failures::WatchedLaunch;
pub use future::EventFuture;
use opencl3::command_queue::{self as cl, CommandQueue};
pub(crate) use overlap::{Gate, Patience, while_idle};
pub(crate) use report::Report;
pub(crate) use state::QueueState;

use crate::{
    device::Device,
    error::{Error, Result},
    ffi::OwnedQueue,
};

/// An in-order command queue on one device. Cheap to clone.
///
/// A context has one of its own, which is all that most programs need. Make further ones to
/// overlap transfers with kernels, to use the context's other devices, or to time commands, and
/// pass them to [`Kernel::on`](crate::Kernel::on) and [`Buffer::on`](crate::Buffer::on).
///
/// Commands that share a buffer or an image run in the order of their calls, also across queues;
/// only reads overlap. No events are needed for that.
///
/// ```
/// use clbake::{Context, Queue};
///
/// let ctx = Context::new()?;
/// let a = ctx.upload(&[1, 2, 3])?;
/// let mut b = ctx.zeros(3)?.on(&Queue::new(&ctx)?)?;
/// b.copy_from(&a)?;
/// assert_eq!(b.to_vec()?, [1, 2, 3]);
/// # Ok::<(), clbake::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue {
    state: Arc<QueueState>,
    _open: Arc<()>,
    context: Context,
}

impl Queue {
    /// A further queue on [`Context::device`].
    ///
    /// # Errors
    /// The driver refuses it.
    pub fn new(context: &Context) -> Result<Self> {
        Self::create(context, context.device(), 0)
    }

    /// A further queue on [`Context::device`] whose events have a [`profile`](Event::profile).
    ///
    /// # Errors
    /// The driver refuses it.
    pub fn profiled(context: &Context) -> Result<Self> {
        Self::profiled_for_device(context, context.device())
    }

    /// A further queue on one of [`Context::devices`].
    ///
    /// # Errors
    /// The device is not one of them, or the driver refuses the queue.
    pub fn for_device(context: &Context, device: &Device) -> Result<Self> {
        Self::create(context, device, 0)
    }

    /// Like [`profiled`](Self::profiled), on one of [`Context::devices`].
    ///
    /// # Errors
    /// The device is not one of them, or the driver refuses the queue.
    pub fn profiled_for_device(context: &Context, device: &Device) -> Result<Self> {
        Self::create(context, device, cl::CL_QUEUE_PROFILING_ENABLE)
    }

    /// Adopts a further queue of `opencl3`, which stays usable there.
    ///
    /// # Errors
    /// The queue is out-of-order, or belongs to another context.
    #[inline]
    pub fn from_opencl3(context: &Context, queue: &CommandQueue) -> Result<Self> {
        let handle = OwnedQueue::from_opencl3(queue)?;
        if handle.address() == context.own_queue().handle().address() {
            return Ok(context.queue());
        }
        let address: usize = handle.info(cl::CL_QUEUE_DEVICE).value()?;
        let mut devices = context.devices().iter();
        let device = devices.find(|device| device.handle().address() == address);
        let is_ours =
            handle.info(cl::CL_QUEUE_CONTEXT).value::<usize>()? == context.handle().address();
        let Some(device) = device.filter(|_| is_ours) else {
            return Err(Error::invalid(
                "cannot adopt a queue that belongs to another context",
            ));
        };
        check_in_order(&handle)?;
        Ok(Self::wrap(context, handle, device))
    }

    /// This queue as `opencl3` wraps it, with a reference of its own.
    ///
    /// # Errors
    /// `opencl3` cannot load the OpenCL library that clbake uses.
    pub fn to_opencl3(&self) -> Result<CommandQueue> {
        let dimensions = self.device().max_work_item_dimensions();
        self.state.handle().to_opencl3(dimensions.unwrap_or(3))
    }

    /// The context that the queue belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device that runs the commands.
    #[inline]
    pub fn device(&self) -> &Device {
        self.state.device()
    }

    /// Makes sure that the commands so far start, without waiting for them.
    ///
    /// # Errors
    /// The driver fails to submit them.
    pub fn flush(&self) -> Result<()> {
        self.state.handle().flush()
    }

    /// Waits for the commands so far.
    ///
    /// # Errors
    /// One of them has failed.
    pub fn finish(&self) -> Result<()> {
        let finished = self.state.handle().finish();
        self.context.after_wait().and(finished)
    }

    /// An event that is done when the commands so far are.
    ///
    /// # Errors
    /// The driver refuses the marker.
    pub fn marker(&self) -> Result<Event> {
        Ok(Event::new(
            self.state.handle().marker()?,
            &self.context,
            &self.state,
        ))
    }

    /// Holds back later commands until `event` is done. The host does not wait.
    ///
    /// # Errors
    /// The event belongs to another context.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.state.wait_for(event.awaited_by(self)?)
    }

    #[inline]
    pub(crate) fn state(&self) -> &Arc<QueueState> {
        &self.state
    }

    /// A clone, if the queue belongs to `context`. `what` names the object that is to use it.
    pub(crate) fn within(&self, context: &Context, what: &str) -> Result<Self> {
        if self.context != *context {
            return Err(Error::invalid(format!(
                "the queue and the {what} belong to different contexts"
            )));
        }
        Ok(self.clone())
    }

    fn create(context: &Context, device: &Device, properties: u64) -> Result<Self> {
        if !context.devices().contains(device) {
            return Err(Error::invalid(format!(
                "cannot create a queue on {device}, which is not in the context. List it in \
                 `Context::from_devices`."
            )));
        }
        let handle = context.handle().create_queue(device.handle(), properties)?;
        Ok(Self::wrap(context, handle, device))
    }

    fn wrap(context: &Context, handle: OwnedQueue, device: &Device) -> Self {
        let open = Arc::new(());
        Self {
            state: QueueState::further(handle, device, &open),
            _open: open,
            context: context.clone(),
        }
    }
}

fn check_in_order(queue: &OwnedQueue) -> Result<()> {
    let properties: u64 = queue.info(cl::CL_QUEUE_PROPERTIES).value()?;
    if properties & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 {
        return Ok(());
    }
    Err(Error::invalid(
        "cannot adopt an out-of-order queue: clbake relies on commands running in order. \
         Create one without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE.",
    ))
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", self.device())
            .finish_non_exhaustive()
    }
}
