//! Host memory that a device reaches directly.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice, sync::Arc};

use bytemuck::AnyBitPattern;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::allocation::{checked_size, create_buffer};
use crate::{
    error::Result,
    ffi::Mapping,
    queue::{Context, QueueState},
};

/// A slice in page-locked host memory; from [`Context::pinned`].
///
/// A discrete GPU copies to and from it directly, where ordinary memory goes through a staging
/// area of the driver. Pass it to any transfer in place of a slice or a `Vec`. It is slow to
/// allocate, so keep it and fill it again.
///
/// ```
/// let ctx = clbake::Context::new()?;
/// let mut staging = ctx.pinned::<f32>(1024)?;
/// staging.fill(1.0);
/// let buffer = ctx.upload(&staging)?;
/// buffer.read(&mut staging)?;
/// # Ok::<(), clbake::Error>(())
/// ```
pub struct Pinned<T> {
    block: Block,
    len: usize,
    element: PhantomData<T>,
    _context: Context,
}

/// A buffer that stays mapped for life, and that no command ever names.
pub(super) struct Block {
    mapping: Mapping,
    /// The first aligned address in the mapping.
    data: *mut u8,
    queue: Arc<QueueState>,
}

impl Context {
    /// `len` zeroed elements of [`Pinned`] host memory.
    ///
    /// # Errors
    /// The driver cannot allocate as much.
    pub fn pinned<T: AnyBitPattern>(&self, len: usize) -> Result<Pinned<T>> {
        let block = Block::new(
            self,
            checked_size(self, len, size_of::<T>())?,
            align_of::<T>(),
        )?;
        Ok(Pinned {
            block,
            len,
            element: PhantomData,
            _context: self.clone(),
        })
    }
}

impl<T> Pinned<T> {
    /// The memory alone, which the context can keep without keeping itself alive.
    pub(super) fn into_block(self) -> Block {
        self.block
    }
}

impl Block {
    fn new(context: &Context, size: usize, align: usize) -> Result<Self> {
        // Not every driver aligns a mapping for the widest vectors.
        let room = size + align;
        let memory = create_buffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, room)?;
        let queue = context.own_queue().handle();
        let mapping = queue.map((&memory, 0), room, CL_MAP_READ | CL_MAP_WRITE)?;
        let skip = mapping.start().addr().get().wrapping_neg() % align;
        // SAFETY: the mapping has `room` bytes, so `size` are left after the first aligned address.
        let data = unsafe {
            let data = mapping.start().as_ptr().add(skip);
            data.write_bytes(0, size);
            data
        };
        Ok(Self {
            mapping,
            data,
            queue: context.own_queue().clone(),
        })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let queue = self.queue.handle();
        // A failure leaks the mapping, and nothing more.
        let _ = queue.unmap(&self.mapping);
        // The driver frees the memory only once that command has run.
        let _ = queue.flush();
    }
}

// SAFETY: a block owns its memory, as a `Box` does.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the block holds `len` aligned elements, of a type that takes any bytes.
        unsafe { slice::from_raw_parts(self.block.data.cast(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.block.data.cast(), self.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
