//! Buffers shared with `opencl3`.

use bytemuck::{AnyBitPattern, Pod};
use opencl3::memory::{
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_CONTEXT, CL_MEM_OBJECT_BUFFER, CL_MEM_OFFSET, CL_MEM_SIZE,
    CL_MEM_TYPE, ClMem,
};

use super::{Access, Allocation, Buffer, Region};
use crate::ffi::{self, OwnedMem, cl_mem, library};
use crate::{Context, Error, Result};

impl<T: AnyBitPattern> Buffer<T> {
    /// Adopts a buffer of `opencl3`, which stays usable there. Commands that are already on the
    /// context's own queue come before ours.
    ///
    /// # Safety
    /// The buffer's contents are initialised, or will be before they are read. If it is
    /// [mapped](Self::map) here, nothing uses its memory meanwhile through `opencl3` or through
    /// another adopted handle. Any host memory that it was made over outlives its last command.
    ///
    /// # Errors
    /// The buffer belongs to another context, or is not a whole number of elements.
    pub unsafe fn from_opencl3(
        context: &Context,
        buffer: &opencl3::memory::Buffer<T>,
    ) -> Result<Self> {
        library::check_shared_with_opencl3()?;
        // SAFETY: the wrapper keeps its object alive.
        let bytes = unsafe { adopt(context, buffer.get())? };
        bytes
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
        self.region.share().map(opencl3::memory::Buffer::new)
    }
}

impl Region {
    /// A reference for the caller to release.
    fn share(&self) -> Result<cl_mem> {
        library::check_shared_with_opencl3()?;
        if self.size() == 0 {
            return Err(Error::invalid("`opencl3` has no empty buffers"));
        }
        let line = self
            .queue
            .as_ref()
            .map_or(self.context().line(), |queue| queue.line());
        let memory = self.handle(line.device())?.raw();
        self.allocation.usage.claim(line, Access::Write)?;
        // SAFETY: the region keeps the object alive.
        ffi::check("clRetainMemObject", unsafe {
            ffi::clRetainMemObject(memory)
        })?;
        Ok(memory)
    }
}

/// The bytes of `memory`. A sub-buffer becomes a slice of its parent, since OpenCL does not nest them.
///
/// # Safety
/// `memory` is live.
unsafe fn adopt(context: &Context, memory: cl_mem) -> Result<Region> {
    // SAFETY: the caller vouches for the object, and a sub-buffer keeps its parent alive.
    unsafe {
        if info::<usize>(memory, CL_MEM_CONTEXT)? != context.raw() as usize {
            return Err(Error::invalid(
                "cannot adopt a buffer that belongs to another context. Adopt that context with \
                 `Context::from_opencl3`.",
            ));
        }
        if info::<u32>(memory, CL_MEM_TYPE)? != CL_MEM_OBJECT_BUFFER {
            return Err(Error::invalid(
                "cannot adopt an image or a pipe as a buffer",
            ));
        }
        let (root, offset) = match info::<usize>(memory, CL_MEM_ASSOCIATED_MEMOBJECT)? {
            0 => (memory, 0),
            parent => (parent as cl_mem, info(memory, CL_MEM_OFFSET)?),
        };
        let allocation =
            Allocation::new(context, OwnedMem::retain(root)?, info(root, CL_MEM_SIZE)?);
        Ok(Region::new(
            allocation,
            offset,
            info(memory, CL_MEM_SIZE)?,
            1,
        ))
    }
}

/// # Safety
/// `memory` is live.
unsafe fn info<T: Pod>(memory: cl_mem, name: u32) -> Result<T> {
    // SAFETY: the caller vouches for the object, and `query` describes its own buffer.
    ffi::query("clGetMemObjectInfo", &|room, value, size| unsafe {
        ffi::clGetMemObjectInfo(memory, name, room, value, size)
    })
}
