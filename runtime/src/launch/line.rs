//! A queue without its context, so that the context and its buffers can hold one.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES};

use super::event::wait;
use crate::ffi::{self, OwnedEvent, OwnedQueue, cl_command_queue};
use crate::{Device, Result};

/// An in-order queue.
pub(crate) struct Line {
    handle: Arc<OwnedQueue>,
    bit: u64,
    device: Device,
    /// Shared by the [`Queue`](super::Queue)s through which the application can reach this one.
    handles: Weak<()>,
}

/// The bit of every context's own queue. An allocation only meets the queues of one context.
const OWN: u64 = 1;

/// The bits of the live queues.
static TAKEN: AtomicU64 = AtomicU64::new(OWN);

impl Line {
    /// A context's own queue.
    pub(super) fn own(handle: OwnedQueue, device: &Device, handles: &Arc<()>) -> Arc<Self> {
        Self::new(handle, OWN, device, handles)
    }

    /// Any other queue.
    pub(super) fn further(handle: OwnedQueue, device: &Device, handles: &Arc<()>) -> Arc<Self> {
        let lowest_free = |taken: u64| !taken & taken.wrapping_add(1);
        let take = |taken| Some(taken | lowest_free(taken));
        let taken = TAKEN.fetch_update(Ordering::AcqRel, Ordering::Acquire, take);
        Self::new(handle, taken.map_or(0, lowest_free), device, handles)
    }

    fn new(handle: OwnedQueue, bit: u64, device: &Device, handles: &Arc<()>) -> Arc<Self> {
        Arc::new(Self {
            handle: Arc::new(handle),
            bit,
            device: device.clone(),
            handles: Arc::downgrade(handles),
        })
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    pub(super) fn handle(&self) -> &Arc<OwnedQueue> {
        &self.handle
    }

    /// Stands for this queue in a set of queues. Once all bits are taken it is zero, and the queue
    /// is never found in a set, which is slower but still right.
    #[inline]
    pub(crate) fn bit(&self) -> u64 {
        self.bit
    }

    #[inline]
    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    /// Whether the application still has this queue.
    pub(crate) fn is_open(&self) -> bool {
        self.handles.strong_count() > 0
    }

    pub(super) fn is_profiled(&self) -> Result<bool> {
        let properties: u64 = super::queue::info(&self.handle, CL_QUEUE_PROPERTIES)?;
        Ok(properties & CL_QUEUE_PROFILING_ENABLE != 0)
    }

    pub(crate) fn flush(&self) -> Result<()> {
        flush(&self.handle)
    }

    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        ffi::check("clFinish", unsafe { ffi::clFinish(self.raw()) })
    }

    /// See [`marker`].
    pub(crate) fn marker(&self) -> Result<OwnedEvent> {
        marker(&self.handle)
    }

    /// The `basic` device of PoCL 3.1 runs a command within the call that enqueues it.
    pub(super) fn runs_on_caller(&self) -> bool {
        self.device.platform().is_pocl() && self.device.name().starts_with("basic")
    }

    /// Holds back later commands until `event`, which is of this context and flushed.
    pub(crate) fn wait_for(&self, event: &OwnedEvent) -> Result<()> {
        self.prepare_to_await(event)?;
        // SAFETY: the queue and the event are live.
        ffi::check("clEnqueueBarrierWithWaitList", unsafe {
            ffi::clEnqueueBarrierWithWaitList(self.raw(), 1, &event.raw(), ptr::null_mut())
        })
    }

    /// Precedes a command that waits for `event`, which is of this context and flushed.
    ///
    /// A device that [runs commands on the caller](Self::runs_on_caller) deadlocks over one that
    /// cannot start at once. So there the host does the waiting.
    pub(super) fn prepare_to_await(&self, event: &OwnedEvent) -> Result<()> {
        if !self.runs_on_caller() {
            return Ok(());
        }
        wait(event)
    }

    /// Holds back later commands until those now on `other` are done.
    pub(crate) fn follow(&self, other: &Self) -> Result<()> {
        if ptr::eq(self, other) {
            return Ok(());
        }
        self.wait_for(&other.marker()?)
    }
}

/// An event for everything enqueued so far, flushed so that another queue can wait for it.
pub(super) fn marker(queue: &OwnedQueue) -> Result<OwnedEvent> {
    let mut event = ptr::null_mut();
    // SAFETY: the queue is live, and the handle takes the event's reference.
    let marker = unsafe {
        let status = ffi::clEnqueueMarkerWithWaitList(queue.raw(), 0, ptr::null(), &raw mut event);
        ffi::check("clEnqueueMarkerWithWaitList", status)?;
        OwnedEvent::from_raw(event)
    };
    flush(queue).map(|()| marker)
}

fn flush(queue: &OwnedQueue) -> Result<()> {
    // SAFETY: the queue is live.
    ffi::check("clFlush", unsafe { ffi::clFlush(queue.raw()) })
}

impl Drop for Line {
    fn drop(&mut self) {
        // PoCL compiles kernels on its own threads, which crash if the process exits under them.
        let _ = self.finish();
        TAKEN.fetch_and(!self.bit | OWN, Ordering::AcqRel);
    }
}
