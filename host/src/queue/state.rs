//! The part of a queue that does not hold its context, so that the context itself can hold it.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES};

use crate::{
    device::Device,
    error::Result,
    ffi::{OwnedEvent, OwnedQueue},
};

/// An in-order queue, shared by its [`Queue`](super::Queue)s and by the memory that it has used.
pub(crate) struct QueueState {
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

impl QueueState {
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
        handle.start_recording(
            device,
            device.clock(),
            device.quirks().completes_events_late,
        );
        Arc::new(Self {
            handle: Arc::new(handle),
            bit,
            device: device.clone(),
            handles: Arc::downgrade(handles),
        })
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Arc<OwnedQueue> {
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
        let properties: u64 = self.handle.info(CL_QUEUE_PROPERTIES).value()?;
        Ok(properties & CL_QUEUE_PROFILING_ENABLE != 0)
    }

    /// Holds back later commands until `event`, which is of this context and flushed.
    pub(crate) fn wait_for(&self, event: &OwnedEvent) -> Result<()> {
        self.prepare_to_await(event)?;
        self.handle.barrier(event)
    }

    /// Call this before enqueueing a command that waits for `event`, which is of this context and
    /// flushed. On a device that would deadlock over such a command, the host waits here instead.
    pub(crate) fn prepare_to_await(&self, event: &OwnedEvent) -> Result<()> {
        if self.device.quirks().runs_commands_on_caller {
            event.wait()?;
        }
        Ok(())
    }

    /// Holds back later commands until those now on `other` are done.
    pub(crate) fn follow(&self, other: &Self) -> Result<()> {
        if ptr::eq(self, other) {
            return Ok(());
        }
        self.wait_for(&other.handle.marker()?)
    }
}

impl Drop for QueueState {
    fn drop(&mut self) {
        // PoCL compiles kernels on its own threads, which crash if the process exits under them.
        let _ = self.handle.finish();
        self.handle.stop_recording();
        TAKEN.fetch_and(!self.bit | OWN, Ordering::AcqRel);
    }
}
