//! The sub-buffers of one buffer, which stand for its slices in launches.
//!
//! Two drivers crash if one is freed at the wrong time, so there they are kept and reused:
//!
//! - PoCL 7.1 walks them without a lock at each enqueue, while its own threads may free one. They
//!   last as long as the buffer.
//! - NVIDIA 580 crashes unless those that overlap are freed in the reverse order of their first
//!   uses. So they are first used in the order in which they are made, and freed newest first, once
//!   no waiting command can hold one back.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use opencl3::memory::CL_BUFFER_CREATE_TYPE_REGION;

use super::allocation::{Allocation, Handle};
use super::order::Access;
use crate::Result;
use crate::ffi::{self, CL_BLOCKING, OwnedMem, cl_buffer_region};

/// On NVIDIA, a buffer with this many frees those that it can before it gets another.
const MANY: usize = 256;

/// The oldest comes first.
#[derive(Default)]
pub(super) struct SubBuffers(Mutex<Vec<Kept>>);

struct Kept {
    bytes: Range<usize>,
    handle: Arc<Handle>,
    is_touched: bool,
}

impl Allocation {
    /// A sub-buffer of `size` bytes at `origin`, which lie within this buffer and are aligned.
    pub(super) fn sub_buffer(&self, origin: usize, size: usize) -> Result<Arc<Handle>> {
        let device = self.context.device();
        let is_nvidia = device.platform().is_nvidia();
        let is_pocl_7 =
            device.platform().is_pocl() && device.pocl_version().is_none_or(|major| major >= 7);
        if !is_nvidia && !is_pocl_7 {
            return self.create_sub_buffer(origin, size);
        }

        let (mut kept, bytes) = (self.kept(), origin..origin + size);
        if let Some(old) = kept.iter().find(|old| old.bytes == bytes) {
            return Ok(old.handle.clone());
        }
        if is_nvidia && kept.len() >= MANY {
            self.free_newest(&mut kept)?;
        }
        let overlaps = |old: &Kept| old.bytes.start < bytes.end && bytes.start < old.bytes.end;
        let needs_order = is_nvidia && kept.iter().any(overlaps);
        let handle = self.create_sub_buffer(origin, size)?;
        kept.push(Kept {
            bytes: bytes.clone(),
            handle: handle.clone(),
            is_touched: false,
        });
        if needs_order {
            let mut involved = kept.iter_mut().filter(|one| overlaps(one));
            involved.try_for_each(|one| self.touch(one))?;
        }
        Ok(handle)
    }

    fn create_sub_buffer(&self, origin: usize, size: usize) -> Result<Arc<Handle>> {
        let (parent, region) = (self.handle.raw(), cl_buffer_region { origin, size });
        // SAFETY: the parent is live, and the handle takes the reference.
        Ok(Arc::new(Handle::new(unsafe {
            OwnedMem::from_raw(ffi::create("clCreateSubBuffer", |status| {
                let region = (&raw const region).cast();
                ffi::clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, region, status)
            })?)
        })))
    }

    /// Makes sure that `one` has had its first use, by reading a byte of it.
    fn touch(&self, one: &mut Kept) -> Result<()> {
        if mem::replace(&mut one.is_touched, true) {
            return Ok(());
        }
        let (memory, mut byte) = (one.handle.raw(), 0u8);
        let (to, wait, event) = ((&raw mut byte).cast(), ptr::null(), ptr::null_mut());
        self.enqueue(&self.line(None), Access::Read, |queue| {
            // SAFETY: no sub-buffer is empty, and a blocking call does not keep `byte`.
            ffi::check("clEnqueueReadBuffer", unsafe {
                ffi::clEnqueueReadBuffer(queue, memory, CL_BLOCKING, 0, 1, to, 0, wait, event)
            })
        })
    }

    /// Frees all that are newer than the newest one that a slice still has.
    fn free_newest(&self, kept: &mut Vec<Kept>) -> Result<()> {
        // Counted before the wait, as a slice may be launched and dropped during it.
        let is_unused = |one: &&Kept| Arc::strong_count(&one.handle) == 1;
        let count = kept.iter().rev().take_while(is_unused).count();
        if count > 0 {
            self.usage.finish()?;
        }
        for _ in 0..count {
            kept.pop();
        }
        Ok(())
    }

    fn kept(&self) -> MutexGuard<'_, Vec<Kept>> {
        let SubBuffers(kept) = &self.sub_buffers;
        kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut kept = self.kept();
        if self.context.device().platform().is_nvidia() && self.free_newest(&mut kept).is_err() {
            // A leak is better than a crash.
            mem::forget(mem::take(&mut *kept));
        }
    }
}
