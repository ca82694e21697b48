//! One piece of device memory, shared by all the handles that refer to it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::order::{Access, Usage};
use super::sub_buffers::SubBuffers;
use crate::{
    error::{Error, Result},
    ffi::{OwnedMem, OwnedQueue},
    queue::{Context, Queue, QueueState},
};

/// A buffer or an image, with the queues that use it.
pub(crate) struct Allocation {
    pub(crate) usage: Usage,
    // Fields drop in order, and sub-buffers go before their buffer.
    pub(super) sub_buffers: SubBuffers,
    pub(crate) handle: Handle,
    /// In bytes; zero for an image.
    pub(crate) size: usize,
    pub(crate) context: Context,
}

impl Allocation {
    /// Starts out on the context's own queue.
    pub(crate) fn new(context: &Context, memory: OwnedMem, size: usize) -> Arc<Self> {
        Arc::new(Self {
            usage: Usage::new(context.own_queue()),
            sub_buffers: SubBuffers::default(),
            handle: Handle::new(memory),
            size,
            context: context.clone(),
        })
    }

    /// The queue for a transfer: the one `chosen`, or else the one that last wrote this memory.
    pub(crate) fn transfer_queue(&self, chosen: Option<&Queue>) -> Arc<QueueState> {
        match chosen {
            Some(queue) => queue.state().clone(),
            None => self
                .usage
                .writer()
                .unwrap_or_else(|| self.context.own_queue().clone()),
        }
    }

    /// Lets `enqueue` put commands on `queue`, in order with every other use of this memory.
    pub(crate) fn enqueue<R>(
        &self,
        queue: &Arc<QueueState>,
        access: Access,
        enqueue: impl FnOnce(&OwnedQueue) -> Result<R>,
    ) -> Result<R> {
        self.usage.claim(queue, access)?;
        let result = enqueue(queue.handle());
        self.usage.confirm(queue, access, &self.context);
        result
    }

    /// Like [`enqueue`](Self::enqueue), for commands that read `source` and write this memory.
    pub(super) fn enqueue_copy(
        &self,
        queue: &Arc<QueueState>,
        source: &Self,
        enqueue: impl FnOnce(&OwnedQueue) -> Result<()>,
    ) -> Result<()> {
        if source.context != self.context {
            return Err(Error::invalid(
                "cannot copy from memory of another context. Read it to the host and write it from \
                 there.",
            ));
        }
        self.enqueue(queue, Access::Write, |_| {
            source.enqueue(queue, Access::Read, enqueue)
        })
    }
}

/// A memory object with a number that, unlike its address, no later object will have.
pub(crate) struct Handle {
    pub(crate) memory: OwnedMem,
    pub(crate) id: u64,
}

/// What a kernel gets for an empty buffer or slice.
pub(super) static NULL: Handle = Handle {
    memory: OwnedMem::NULL,
    id: u64::MAX,
};

impl Handle {
    pub(crate) fn new(memory: OwnedMem) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Self { memory, id }
    }
}

/// The bytes that `len` elements take, if every device of the context can allocate as many.
pub(super) fn checked_size(context: &Context, len: usize, element: usize) -> Result<usize> {
    let bytes = len as u128 * element as u128;
    for device in context.devices() {
        let limit = device.max_mem_alloc_size().min(isize::MAX as u64);
        if bytes > limit.into() {
            return Err(Error::invalid(format!(
                "cannot allocate {len} elements of {element} bytes: that is {bytes} bytes, and \
                 {device} allows {limit} in one piece. Split the data."
            )));
        }
    }
    Ok(bytes as usize)
}

/// A buffer with undefined contents. OpenCL has no empty buffers, so `NULL` stands for one.
pub(super) fn create_buffer(context: &Context, flags: u64, size: usize) -> Result<OwnedMem> {
    if size == 0 {
        return Ok(OwnedMem::NULL);
    }
    let buffer = context.handle().create_buffer(flags, size);
    buffer.map_err(|error| error.context(format!("cannot allocate {size} bytes")))
}
