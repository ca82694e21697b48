//! What a buffer is without its element type, so that applications compile this only once.

use std::{
    ops::{Bound, Range},
    sync::{Arc, OnceLock},
};

use opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::{
    Access,
    allocation::{Allocation, Handle, NULL, checked_size, create_buffer},
};
use crate::{
    device::Device,
    error::{Error, Result},
    ffi::{Direction, Host, OwnedMem},
    queue::{Context, Queue, QueueState},
};

/// `len` elements of `element` bytes each, `offset` bytes into an allocation.
pub struct Region {
    /// Only kernels need a sub-buffer. Transfers take an offset, which need not be aligned.
    sub_buffer: OnceLock<Arc<Handle>>,
    pub(crate) allocation: Arc<Allocation>,
    pub(super) offset: usize,
    pub(super) len: usize,
    pub(super) element: usize,
    pub(super) queue: Option<Queue>,
}

/// The largest pattern that `clEnqueueFillBuffer` takes.
const MAX_PATTERN: usize = 128;

/// How far into a buffer a driver that [overflows in large fills](crate::device::Quirks) may fill.
const LOW_FILLS_END: usize = 1 << 30;

impl Region {
    pub(super) fn new(
        allocation: Arc<Allocation>,
        offset: usize,
        len: usize,
        element: usize,
    ) -> Self {
        Self {
            allocation,
            offset,
            len,
            element,
            queue: None,
            sub_buffer: OnceLock::new(),
        }
    }

    pub(super) fn empty(context: &Context, element: usize) -> Self {
        Self::new(Allocation::new(context, OwnedMem::NULL, 0), 0, 0, element)
    }

    pub(super) fn zeros(context: &Context, len: usize, element: usize) -> Result<Self> {
        Self::undefined(context, len, element)?.cleared()
    }

    /// Zeros in the host's memory, if that is also the memory of every device.
    pub(super) fn mappable(context: &Context, len: usize, element: usize) -> Result<Self> {
        let shares_memory = |device: &Device| device.host_unified_memory() == Some(true);
        let flags = match context.devices().iter().all(shares_memory) {
            true => CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
            false => CL_MEM_READ_WRITE,
        };
        Self::allocate(context, flags, len, element)?.cleared()
    }

    fn cleared(self) -> Result<Self> {
        // Drivers fill faster with a longer pattern.
        let pattern = 1 << (self.size() | 16).trailing_zeros();
        self.fill(Host::source(&bytemuck::bytes_of(&0u128)[..pattern]))?;
        Ok(self)
    }

    pub(super) fn upload(context: &Context, data: Host<'_>, element: usize) -> Result<Self> {
        // With CL_MEM_COPY_HOST_PTR, a driver that allocates late makes a copy on the host first.
        let region = Self::undefined(context, data.len(), element)?;
        region.transfer(data)?;
        Ok(region)
    }

    pub(super) fn undefined(context: &Context, len: usize, element: usize) -> Result<Self> {
        Self::allocate(context, CL_MEM_READ_WRITE, len, element)
    }

    fn allocate(context: &Context, flags: u64, len: usize, element: usize) -> Result<Self> {
        let size = checked_size(context, len, element)?;
        let memory = create_buffer(context, flags, size)?;
        Ok(Self::new(
            Allocation::new(context, memory, size),
            0,
            len,
            element,
        ))
    }

    /// In bytes.
    #[inline]
    pub(super) fn size(&self) -> usize {
        self.len * self.element
    }

    /// Which bytes of its allocation it is.
    #[inline]
    pub(crate) fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.size()
    }

    pub(super) fn context(&self) -> &Context {
        &self.allocation.context
    }

    /// The whole buffer, and the byte of it at which the region starts.
    pub(super) fn start(&self) -> (&OwnedMem, usize) {
        (&self.allocation.handle.memory, self.offset)
    }

    pub(super) fn transfer_queue(&self) -> Arc<QueueState> {
        self.allocation.transfer_queue(self.queue.as_ref())
    }

    /// The same memory, with bytes for its elements.
    pub(super) fn as_bytes(&self) -> Self {
        self.view(self.offset, self.size(), 1)
    }

    /// Another handle on the same allocation and queue.
    pub(super) fn view(&self, offset: usize, len: usize, element: usize) -> Self {
        Self {
            queue: self.queue.clone(),
            ..Self::new(self.allocation.clone(), offset, len, element)
        }
    }

    pub(super) fn slice(&self, bounds: (Bound<&usize>, Bound<&usize>)) -> Result<Self> {
        let range = self.resolve(bounds)?;
        Ok(self.view(
            self.offset + range.start * self.element,
            range.len(),
            self.element,
        ))
    }

    pub(super) fn resolve(
        &self,
        (start, end): (Bound<&usize>, Bound<&usize>),
    ) -> Result<Range<usize>> {
        let len = self.len as u128;
        let start = match start {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match end {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::invalid(format!(
                "{start}..{end} is not a range within a buffer of {len} elements"
            )));
        }
        Ok(start as usize..end as usize)
    }

    pub(super) fn cast(&self, name: &str, element: usize, align: usize) -> Result<Self> {
        let (size, offset) = (self.size(), self.offset);
        let problem = if size.checked_rem(element) != Some(0) {
            format!("its {size} bytes are not a whole number of {element}-byte elements")
        } else if offset % align != 0 {
            format!("it starts at byte {offset}, which is not aligned to {align}")
        } else {
            return Ok(self.view(offset, size / element, element));
        };
        Err(Error::invalid(format!(
            "cannot cast a buffer to `{name}`: {problem}"
        )))
    }

    /// The memory object that stands for exactly this region on `device`.
    #[inline]
    pub(crate) fn handle(&self, device: &Device) -> Result<&Handle> {
        let size = self.size();
        match size {
            _ if size == self.allocation.size => Ok(&self.allocation.handle),
            0 => Ok(&NULL),
            _ => self.sub_buffer(device),
        }
    }

    fn sub_buffer(&self, device: &Device) -> Result<&Handle> {
        let (origin, size) = (self.offset, self.size());
        let align = (device.mem_base_addr_align() as usize / 8).max(1);
        if origin % align != 0 {
            return Err(Error::invalid(format!(
                "the slice starts at byte {origin} of its buffer, and {device} needs a multiple \
                 of {align}. Start it there, or pass the whole buffer and an offset."
            )));
        }
        if let Some(handle) = self.sub_buffer.get() {
            return Ok(handle);
        }
        let handle = self.allocation.sub_buffer(origin, size)?;
        Ok(self.sub_buffer.get_or_init(|| handle))
    }

    /// Copies to or from the host, and returns when the driver is done with the host's memory.
    pub(super) fn transfer(&self, host: Host<'_>) -> Result<()> {
        self.check_len(host)?;
        let result = match self.size() {
            // PoCL 7.1 refuses a transfer of no bytes.
            0 => Ok(()),
            _ => self
                .allocation
                .enqueue(&self.transfer_queue(), Access::of(host), |queue| {
                    queue.transfer(self.start(), host)
                }),
        };
        self.context().after_wait().and(result)
    }

    pub(super) fn check_len(&self, host: Host<'_>) -> Result<()> {
        let (held, len) = (self.len, host.len());
        let problem = match host.direction() {
            _ if len == held => return Ok(()),
            Direction::ToHost => {
                format!("cannot read a buffer of {held} elements into room for {len}")
            }
            Direction::ToDevice => format!("cannot write {len} elements to a buffer of {held}"),
        };
        Err(Error::invalid(format!(
            "{problem}. Use `slice` for a part of the buffer."
        )))
    }

    /// Repeats `pattern`, whose size divides the region's, over the region.
    pub(super) fn fill(&self, pattern: Host<'_>) -> Result<()> {
        let ((memory, offset), size, step) = (self.start(), self.size(), pattern.size());
        if size == 0 {
            return Ok(());
        }
        let transfer_queue = self.transfer_queue();
        self.allocation
            .enqueue(&transfer_queue, Access::Write, |queue| {
                let quirks = transfer_queue.device().quirks();
                let driver_can_fill = step.is_power_of_two()
                    && step <= MAX_PATTERN
                    && offset % step == 0
                    && !(quirks.overflows_in_large_fills && offset + size > LOW_FILLS_END);
                if driver_can_fill && quirks.needs_event_for_fill {
                    return queue.fill_with_event(self.start(), size, pattern).map(drop);
                }
                if driver_can_fill {
                    return queue.fill(self.start(), size, pattern);
                }
                // Place one element, and keep doubling it.
                let first = self.context().handle().create_buffer_from(pattern)?;
                queue.copy((&first, 0), self.start(), step)?;
                let mut done = step;
                while done < size {
                    let next = done.min(size - done);
                    queue.copy(self.start(), (memory, offset + done), next)?;
                    done += next;
                }
                Ok(())
            })
    }

    /// `source` has the same element size.
    pub(super) fn copy_from(&self, source: &Self) -> Result<()> {
        let size = self.size();
        if source.len != self.len {
            return Err(Error::invalid(format!(
                "cannot copy {} elements to a buffer of {}. Use `slice` for a part of a buffer.",
                source.len, self.len
            )));
        }
        if size == 0 {
            return Ok(());
        }
        if Arc::ptr_eq(&self.allocation, &source.allocation)
            && self.offset.abs_diff(source.offset) < size
        {
            // OpenCL refuses ranges that overlap.
            let mut between = Self::undefined(self.context(), self.len, self.element)?;
            between.queue.clone_from(&self.queue);
            return between
                .copy_from(source)
                .and_then(|()| self.copy_from(&between));
        }
        self.allocation
            .enqueue_copy(&self.transfer_queue(), &source.allocation, |queue| {
                queue.copy(source.start(), self.start(), size)
            })
    }
}
