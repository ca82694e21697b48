//! Buffers shared with `opencl3`, and buffers of the `half` crate's type.

use bytemuck::AnyBitPattern;
use opencl3::memory::{
    CL_MEM_CONTEXT, CL_MEM_OBJECT_BUFFER, CL_MEM_OFFSET, CL_MEM_SIZE, CL_MEM_TYPE,
};

use super::{Access, Allocation, Buffer, Region};
use crate::{
    error::{Error, Result},
    ffi::OwnedMem,
    queue::Context,
};

impl<T: AnyBitPattern> Buffer<T> {
    /// Adopts a buffer of `opencl3`, which stays usable there. Commands that are already on the
    /// context's own queue come before ours.
    ///
    /// # Safety
    /// The buffer's contents are initialised, or will be before they are read. If it is
    /// [mapped](Self::map) here, nothing uses its memory meanwhile through `opencl3` or through
    /// another adopted handle. Any host memory that it was made over outlives its last command, and
    /// starts at a multiple of 64 bytes. No launch gets it together with another adopted handle of
    /// the same memory.
    ///
    /// # Errors
    /// The buffer belongs to another context, or is not a whole number of elements.
    pub unsafe fn from_opencl3(
        context: &Context,
        buffer: &opencl3::memory::Buffer<T>,
    ) -> Result<Self> {
        adopt(context, OwnedMem::from_opencl3(buffer)?)?
            .cast(std::any::type_name::<T>(), size_of::<T>(), align_of::<T>())
            .map(Self::new)
    }

    /// The same memory as `opencl3` wraps it, with a reference of its own.
    ///
    /// Commands that `opencl3` then puts on the context's own queue (or on the one given to
    /// [`on`](Self::on)) are in order with ours, until another queue uses the buffer. They must
    /// not touch it while it is [mapped](Self::map).
    ///
    /// # Errors
    /// The buffer is empty, which OpenCL cannot express, or is a slice at an unaligned start.
    pub fn to_opencl3(&self) -> Result<opencl3::memory::Buffer<T>> {
        self.region.hand_over()?.to_opencl3()
    }
}

impl Region {
    /// The region's memory object, ready for commands that others put on the region's queue.
    fn hand_over(&self) -> Result<&OwnedMem> {
        if self.size() == 0 {
            return Err(Error::invalid("`opencl3` has no empty buffers"));
        }
        let queue = self
            .queue
            .as_ref()
            .map_or(self.context().own_queue(), |queue| queue.state());
        let handle = self.handle(queue.device())?;
        self.allocation.usage.claim(queue, Access::Write)?;
        Ok(&handle.memory)
    }
}

/// The bytes of `memory`. A sub-buffer becomes a slice of its parent, since OpenCL does not nest them.
fn adopt(context: &Context, memory: OwnedMem) -> Result<Region> {
    if memory.info(CL_MEM_CONTEXT).value::<usize>()? != context.handle().address() {
        return Err(Error::invalid(
            "cannot adopt a buffer that belongs to another context. Adopt that context with \
             `Context::from_opencl3`.",
        ));
    }
    if memory.info(CL_MEM_TYPE).value::<u32>()? != CL_MEM_OBJECT_BUFFER {
        return Err(Error::invalid(
            "cannot adopt an image or a pipe as a buffer",
        ));
    }
    let size = memory.info(CL_MEM_SIZE).value()?;
    let (whole, offset) = match memory.parent()? {
        Some(parent) => (parent, memory.info(CL_MEM_OFFSET).value()?),
        None => (memory, 0),
    };
    let whole_size = whole.info(CL_MEM_SIZE).value()?;
    Ok(Region::new(
        Allocation::new(context, whole, whole_size),
        offset,
        size,
        1,
    ))
}

/// Lets a buffer of `half::f16` go wherever a kernel takes `half*`.
#[cfg(feature = "half")]
impl std::ops::Deref for Buffer<half::f16> {
    type Target = Buffer<crate::types::Half>;

    fn deref(&self) -> &Self::Target {
        // SAFETY: both are a transparent `Region`, with elements of the same layout.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

#[cfg(feature = "half")]
impl std::ops::DerefMut for Buffer<half::f16> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: as for `deref`.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}
