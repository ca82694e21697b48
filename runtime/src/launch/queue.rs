//! Command queues.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use opencl3::command_queue::{self as cl, CommandQueue};

use super::watch::Watch;
use super::{Event, Line};
use crate::ffi::{self, OwnedQueue, cl_command_queue, library};
use crate::memory::Samplers;
use crate::{Context, Device, Error, Result};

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
    line: Arc<Line>,
    _open: Arc<()>,
    context: Context,
}

/// A context's own queue, and what must outlast the commands on all its queues. Every further queue
/// has finished by the time that this is dropped, and `own` goes first.
pub(crate) struct Queues {
    own: Arc<Line>,
    open: Arc<()>,
    watch: Watch,
    samplers: Samplers,
}

impl Queues {
    pub(crate) fn new(own: OwnedQueue, device: &Device) -> Self {
        let open = Arc::new(());
        Self {
            own: Line::own(own, device, &open),
            open,
            watch: Watch::new(),
            samplers: Samplers::default(),
        }
    }
}

impl Context {
    /// The context's own queue, on which kernels start out.
    pub fn queue(&self) -> Queue {
        let Queues { own, open, .. } = &self.0.queues;
        Queue {
            line: own.clone(),
            _open: open.clone(),
            context: self.clone(),
        }
    }

    /// Waits for every command on the context's own queue. Reading a buffer needs no such call.
    ///
    /// # Errors
    /// A command has failed.
    pub fn finish(&self) -> Result<()> {
        self.queue().finish()
    }

    #[inline]
    pub(crate) fn line(&self) -> &Arc<Line> {
        &self.0.queues.own
    }

    #[inline]
    pub(crate) fn watch(&self) -> &Watch {
        &self.0.queues.watch
    }

    pub(crate) fn samplers(&self) -> &Samplers {
        &self.0.queues.samplers
    }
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
    pub fn from_opencl3(context: &Context, queue: &CommandQueue) -> Result<Self> {
        library::check_shared_with_opencl3()?;
        if queue.get() == context.line().raw() {
            return Ok(context.queue());
        }
        // SAFETY: the wrapper keeps its queue alive.
        let handle = unsafe { OwnedQueue::retain(queue.get())? };
        let id: usize = info(&handle, cl::CL_QUEUE_DEVICE)?;
        let device = context
            .devices()
            .iter()
            .find(|device| device.raw() as usize == id);
        let is_ours = info::<usize>(&handle, cl::CL_QUEUE_CONTEXT)? == context.raw() as usize;
        let Some(device) = device.filter(|_| is_ours) else {
            return Err(Error::invalid(
                "cannot adopt a queue that belongs to another context",
            ));
        };
        if info::<u64>(&handle, cl::CL_QUEUE_PROPERTIES)?
            & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            != 0
        {
            return Err(Error::invalid(
                "cannot adopt an out-of-order queue: clbake relies on commands running in order. \
                 Create one without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE.",
            ));
        }
        Ok(Self::wrap(context, handle, device))
    }

    /// This queue as `opencl3` wraps it, with a reference of its own.
    ///
    /// # Errors
    /// `opencl3` cannot load the OpenCL library that clbake uses.
    pub fn to_opencl3(&self) -> Result<CommandQueue> {
        library::check_shared_with_opencl3()?;
        let dimensions = self.device().max_work_item_dimensions();
        // SAFETY: the queue is live. The wrapper releases the reference that is taken here.
        ffi::check("clRetainCommandQueue", unsafe {
            ffi::clRetainCommandQueue(self.raw())
        })?;
        Ok(CommandQueue::new(self.raw(), dimensions.unwrap_or(3)))
    }

    /// The context that the queue belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device that runs the commands.
    #[inline]
    pub fn device(&self) -> &Device {
        self.line.device()
    }

    /// Makes sure that the commands so far start, without waiting for them.
    ///
    /// # Errors
    /// The driver fails to submit them.
    pub fn flush(&self) -> Result<()> {
        self.line.flush()
    }

    /// Waits for the commands so far.
    ///
    /// # Errors
    /// One of them has failed.
    pub fn finish(&self) -> Result<()> {
        let finished = self.line.finish();
        self.context.watch().check().and(finished)
    }

    /// An event that is done when the commands so far are.
    ///
    /// # Errors
    /// The driver refuses the marker.
    pub fn marker(&self) -> Result<Event> {
        Ok(Event::new(self.line.marker()?, &self.context, &self.line))
    }

    /// Holds back later commands until `event` is done. The host does not wait.
    ///
    /// # Errors
    /// The event belongs to another context.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.line.wait_for(event.awaited_by(self)?)
    }

    #[inline]
    pub(crate) fn line(&self) -> &Arc<Line> {
        &self.line
    }

    #[inline]
    pub(super) fn raw(&self) -> cl_command_queue {
        self.line.raw()
    }

    /// A clone, for use by `what` of `context`.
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
        // SAFETY: both objects are live, and the handle takes the reference.
        let handle = unsafe {
            OwnedQueue::from_raw(ffi::create("clCreateCommandQueue", |status| {
                ffi::clCreateCommandQueue(context.raw(), device.raw(), properties, status)
            })?)
        };
        Ok(Self::wrap(context, handle, device))
    }

    fn wrap(context: &Context, handle: OwnedQueue, device: &Device) -> Self {
        let open = Arc::new(());
        Self {
            line: Line::further(handle, device, &open),
            _open: open,
            context: context.clone(),
        }
    }
}

pub(super) fn info<T: Pod>(queue: &OwnedQueue, name: u32) -> Result<T> {
    // SAFETY: the queue is live, and `query` describes its own buffer.
    ffi::query("clGetCommandQueueInfo", &|room, value, size| unsafe {
        ffi::clGetCommandQueueInfo(queue.raw(), name, room, value, size)
    })
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", self.device())
            .finish_non_exhaustive()
    }
}
