//! What a buffer is without its element type, so that applications compile this only once.

use std::ffi::c_void;
use std::ops::{Bound, Range};
use std::ptr;
use std::sync::{Arc, OnceLock};

use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};

use super::allocation::{Allocation, Handle, checked_size, create_buffer};
use super::order::Access;
use crate::ffi::{
    self, CL_BLOCKING, CL_NON_BLOCKING, OwnedMem, cl_command_queue, cl_event, cl_mem,
};
use crate::launch::{Event, Line, Queue};
use crate::{Context, Device, Error, Result};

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

/// The host's end of a transfer.
#[derive(Clone, Copy)]
pub(super) enum Host {
    To(*mut c_void),
    From(*const c_void),
}

/// The largest pattern that `clEnqueueFillBuffer` takes.
const MAX_PATTERN: usize = 128;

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

    pub(super) fn zeros(context: &Context, len: usize, element: usize) -> Result<Self> {
        let region = Self::undefined(context, len, element)?;
        // Drivers fill faster with a longer pattern.
        let size = region.size();
        let pattern = 1 << (size | 16).trailing_zeros();
        // SAFETY: the pattern is at most 16 bytes long, and divides the size.
        unsafe { region.fill(ptr::from_ref(&0u128).cast(), pattern)? };
        Ok(region)
    }

    /// # Safety
    /// `data` points to `len` elements.
    pub(super) unsafe fn upload(
        context: &Context,
        data: *const c_void,
        len: usize,
        element: usize,
    ) -> Result<Self> {
        // With CL_MEM_COPY_HOST_PTR, a driver that allocates late makes a copy on the host first.
        let region = Self::undefined(context, len, element)?;
        // SAFETY: the caller vouches for `data`.
        unsafe { region.transfer(Host::From(data), len)? };
        Ok(region)
    }

    fn undefined(context: &Context, len: usize, element: usize) -> Result<Self> {
        let size = checked_size(context, len, element)?;
        let memory = create_buffer(context, CL_MEM_READ_WRITE, size)?;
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

    pub(super) fn context(&self) -> &Context {
        &self.allocation.context
    }

    pub(super) fn line(&self) -> Arc<Line> {
        self.allocation.line(self.queue.as_ref())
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
        if size == self.allocation.size || size == 0 {
            return Ok(&self.allocation.handle);
        }
        self.sub_buffer(device)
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
    ///
    /// # Safety
    /// `host` points to `len` elements.
    pub(super) unsafe fn transfer(&self, host: Host, len: usize) -> Result<()> {
        self.check_len(host, len)?;
        let result = match self.size() {
            // PoCL 7.1 refuses a transfer of no bytes.
            0 => Ok(()),
            // SAFETY: the caller vouches for `host`, which a blocking call does not keep.
            _ => unsafe { self.enqueue_transfer(&self.line(), host, CL_BLOCKING, ptr::null_mut()) },
        };
        self.context().watch().check().and(result)
    }

    /// Starts a copy to or from the host.
    ///
    /// # Safety
    /// `host` points to `len` elements, and is left alone until the event has ended.
    pub(super) unsafe fn start_transfer(&self, host: Host, len: usize) -> Result<Event> {
        self.check_len(host, len)?;
        let line = self.line();
        if self.size() == 0 {
            return Ok(Event::new(line.marker()?, self.context(), &line));
        }
        let mut event = ptr::null_mut();
        // SAFETY: the caller vouches for `host`, and the handle takes the event's reference.
        let event = unsafe {
            self.enqueue_transfer(&line, host, CL_NON_BLOCKING, &raw mut event)?;
            ffi::OwnedEvent::from_raw(event)
        };
        // The copy is under way, so this must not fail; waiting flushes again and reports.
        let _ = line.flush();
        Ok(Event::new(event, self.context(), &line))
    }

    fn check_len(&self, host: Host, len: usize) -> Result<()> {
        let held = self.len;
        let problem = match host {
            _ if len == held => return Ok(()),
            Host::To(_) => format!("cannot read a buffer of {held} elements into room for {len}"),
            Host::From(_) => format!("cannot write {len} elements to a buffer of {held}"),
        };
        Err(Error::invalid(format!(
            "{problem}. Use `slice` for a part of the buffer."
        )))
    }

    /// # Safety
    /// `host` holds as many bytes as the region for as long as the copy takes, and `event` is null
    /// or can be written.
    unsafe fn enqueue_transfer(
        &self,
        line: &Arc<Line>,
        host: Host,
        blocking: u32,
        event: *mut cl_event,
    ) -> Result<()> {
        let (memory, offset, size) = (self.allocation.handle.raw(), self.offset, self.size());
        let wait = ptr::null();
        match host {
            Host::To(to) => self.allocation.enqueue(line, Access::Read, |queue| {
                // SAFETY: the region lies within the buffer, and the caller vouches for the rest.
                ffi::check("clEnqueueReadBuffer", unsafe {
                    ffi::clEnqueueReadBuffer(
                        queue, memory, blocking, offset, size, to, 0, wait, event,
                    )
                })
            }),
            Host::From(from) => self.allocation.enqueue(line, Access::Write, |queue| {
                // SAFETY: as above.
                ffi::check("clEnqueueWriteBuffer", unsafe {
                    ffi::clEnqueueWriteBuffer(
                        queue, memory, blocking, offset, size, from, 0, wait, event,
                    )
                })
            }),
        }
    }

    /// Repeats the `step` bytes at `pattern` over the region.
    ///
    /// # Safety
    /// `pattern` points to `step` bytes, and `step` divides the region's size.
    pub(super) unsafe fn fill(&self, pattern: *const c_void, step: usize) -> Result<()> {
        let (memory, offset, size) = (self.allocation.handle.raw(), self.offset, self.size());
        if size == 0 {
            return Ok(());
        }
        self.allocation
            .enqueue(&self.line(), Access::Write, |queue| {
                if step.is_power_of_two() && step <= MAX_PATTERN && offset % step == 0 {
                    let (wait, event) = (ptr::null(), ptr::null_mut());
                    // SAFETY: the region lies within the buffer, and the driver copies the pattern.
                    return ffi::check("clEnqueueFillBuffer", unsafe {
                        ffi::clEnqueueFillBuffer(
                            queue, memory, pattern, step, offset, size, 0, wait, event,
                        )
                    });
                }
                // OpenCL takes no other pattern, so place one element and keep doubling it.
                // SAFETY: the driver copies the pattern at once, and each copy stays in the region.
                unsafe {
                    let seed = OwnedMem::from_raw(ffi::create("clCreateBuffer", |status| {
                        let flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
                        ffi::clCreateBuffer(
                            self.context().raw(),
                            flags,
                            step,
                            pattern.cast_mut(),
                            status,
                        )
                    })?);
                    copy(queue, (seed.raw(), 0), (memory, offset), step)?;
                    let mut done = step;
                    while done < size {
                        let next = done.min(size - done);
                        copy(queue, (memory, offset), (memory, offset + done), next)?;
                        done += next;
                    }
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
        let [from, to] =
            [source, self].map(|region| (region.allocation.handle.raw(), region.offset));
        // SAFETY: both regions lie within their buffers.
        let copy = |queue| unsafe { copy(queue, from, to, size) };
        self.allocation
            .enqueue_copy(&self.line(), &source.allocation, copy)
    }
}

/// # Safety
/// The objects are live, and each buffer has `size` bytes at its offset.
unsafe fn copy(
    queue: cl_command_queue,
    from: (cl_mem, usize),
    to: (cl_mem, usize),
    size: usize,
) -> Result<()> {
    let (wait, event) = (ptr::null(), ptr::null_mut());
    // SAFETY: the caller vouches for all of it.
    ffi::check("clEnqueueCopyBuffer", unsafe {
        ffi::clEnqueueCopyBuffer(queue, from.0, to.0, from.1, to.1, size, 0, wait, event)
    })
}
