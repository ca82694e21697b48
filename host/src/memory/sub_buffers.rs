//! The sub-buffers of one buffer, which stand for its slices in launches.
//!
//! Two drivers crash if one is freed at the wrong time, so there they are kept and reused:
//!
//! - PoCL 7.1 walks them without a lock at each enqueue, while its own threads may free one. They
//!   last as long as the buffer.
//! - NVIDIA 580 crashes unless those that overlap are freed in the reverse order of their first
//!   uses. So they are first used in the order in which they are made, and freed newest first, once
//!   no waiting command can hold one back.

use std::{
    mem,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{Access, Allocation, Handle};
use crate::{error::Result, ffi::Host};

/// Where they may be freed, a buffer with this many frees the unused ones before it gets another.
const MANY: usize = 256;

/// The oldest comes first.
#[derive(Default)]
pub(super) struct SubBuffers(Mutex<Vec<Kept>>);

struct Kept {
    bytes: Range<usize>,
    handle: Arc<Handle>,
    has_been_used: bool,
}

impl Allocation {
    /// A sub-buffer of `size` bytes at `origin`, which lie within this buffer and are aligned.
    pub(super) fn sub_buffer(&self, origin: usize, size: usize) -> Result<Arc<Handle>> {
        let quirks = self.context.device().quirks();
        let frees_in_order = quirks.needs_sub_buffers_freed_in_order;
        if !frees_in_order && !quirks.races_on_freed_sub_buffers {
            return self.create_sub_buffer(origin, size);
        }

        let (mut kept, bytes) = (self.kept(), origin..origin + size);
        if let Some(old) = kept.iter().find(|old| old.bytes == bytes) {
            return Ok(old.handle.clone());
        }
        if frees_in_order && kept.len() >= MANY {
            self.free_newest(&mut kept)?;
        }
        let overlaps = |old: &Kept| old.bytes.start < bytes.end && bytes.start < old.bytes.end;
        let needs_order = frees_in_order && kept.iter().any(overlaps);
        let handle = self.create_sub_buffer(origin, size)?;
        kept.push(Kept {
            bytes: bytes.clone(),
            handle: handle.clone(),
            has_been_used: false,
        });
        if needs_order {
            let mut involved = kept.iter_mut().filter(|one| overlaps(one));
            involved.try_for_each(|one| self.use_once(one))?;
        }
        Ok(handle)
    }

    fn create_sub_buffer(&self, origin: usize, size: usize) -> Result<Arc<Handle>> {
        let memory = self.handle.memory.create_sub_buffer(origin, size)?;
        Ok(Arc::new(Handle::new(memory)))
    }

    /// Makes sure that `one` has had its first use, by reading a byte of it.
    fn use_once(&self, one: &mut Kept) -> Result<()> {
        if mem::replace(&mut one.has_been_used, true) {
            return Ok(());
        }
        self.enqueue(&self.transfer_queue(None), Access::Read, |queue| {
            queue.transfer((&one.handle.memory, 0), Host::destination(&mut [0u8]))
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
        if self
            .context
            .device()
            .quirks()
            .needs_sub_buffers_freed_in_order
            && self.free_newest(&mut kept).is_err()
        {
            // A leak is better than a crash.
            mem::forget(mem::take(&mut *kept));
        }
    }
}
