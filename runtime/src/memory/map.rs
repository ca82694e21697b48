//! Buffers mapped into the host's memory.
//!
//! A guard borrows the only handle to its allocation, so nothing can be enqueued on that memory
//! while it lives. The next command ends the mapping, whether the guard was dropped or forgotten.

use std::ffi::c_void;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::{fmt, slice};

use bytemuck::AnyBitPattern;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};

use super::order::Access;
use super::{Buffer, Region};
use crate::ffi::{self, CL_BLOCKING, cl_command_queue, cl_mem};
use crate::{Error, ErrorKind, Result};

/// A part of a buffer that the host reads as a slice; from [`Buffer::map`].
pub struct Mapped<'a, T> {
    data: NonNull<T>,
    len: usize,
    buffer: &'a mut Buffer<T>,
}

/// A part of a buffer that the host reads and writes as a slice; from [`Buffer::map_mut`].
pub struct MappedMut<'a, T>(Mapped<'a, T>);

impl<T: AnyBitPattern> Buffer<T> {
    /// Waits for the commands that use the buffer, and lends `range` of it as a slice. Where the
    /// device shares the host's memory, nothing is copied.
    ///
    /// It takes `&mut self` because no kernel may run on a buffer while it is mapped.
    ///
    /// # Errors
    /// Another handle to this memory is alive (an alias, slice, cast or image), the range does not
    /// lie within the buffer, or an earlier launch has failed.
    pub fn map(&mut self, range: impl RangeBounds<usize>) -> Result<Mapped<'_, T>> {
        self.map_for((range.start_bound(), range.end_bound()), CL_MAP_READ)
    }

    /// Like [`map`](Self::map), and later commands see what is written to the slice.
    ///
    /// ```
    /// let ctx = clbake::Context::new()?;
    /// let mut numbers = ctx.upload(&[3, 1, 2])?;
    /// numbers.map_mut(..)?.sort();
    /// assert_eq!(numbers.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), clbake::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`map`](Self::map).
    pub fn map_mut(&mut self, range: impl RangeBounds<usize>) -> Result<MappedMut<'_, T>> {
        let bounds = (range.start_bound(), range.end_bound());
        self.map_for(bounds, CL_MAP_READ | CL_MAP_WRITE)
            .map(MappedMut)
    }

    fn map_for(
        &mut self,
        bounds: (Bound<&usize>, Bound<&usize>),
        flags: u64,
    ) -> Result<Mapped<'_, T>> {
        let (address, len) = self.region.map(bounds, flags)?;
        let data = match address {
            Some(address) => aligned(address)?,
            None => NonNull::dangling(),
        };
        Ok(Mapped {
            data,
            len,
            buffer: self,
        })
    }
}

impl Region {
    /// The address, unless there are no bytes, and the number of elements.
    fn map(
        &mut self,
        bounds: (Bound<&usize>, Bound<&usize>),
        flags: u64,
    ) -> Result<(Option<NonNull<c_void>>, usize)> {
        let range = self.resolve(bounds)?;
        if Arc::get_mut(&mut self.allocation).is_none() {
            return Err(Error::invalid(
                "cannot map a buffer while an alias, slice, cast or image of the same memory is \
                 alive, since that could change it. Drop those first, or use `read` and `write`.",
            ));
        }
        let (offset, size) = (
            self.offset + range.start * self.element,
            range.len() * self.element,
        );
        let memory = self.allocation.handle.raw();
        let mut result = Ok(None);
        if size > 0 {
            result = self
                .allocation
                .enqueue(&self.line(), Access::Write, |queue| {
                    // SAFETY: the range lies within the buffer.
                    unsafe { map(queue, memory, flags, offset, size) }.map(Some)
                });
        }
        if let Ok(Some(address)) = result {
            self.allocation.usage.set_mapped(memory, address.as_ptr());
        }
        self.context().watch().check()?;
        Ok((result?, range.len()))
    }
}

/// Maps `size` bytes, and waits until they are there.
///
/// # Safety
/// The objects are live, and the buffer has `size` bytes at `offset`.
pub(super) unsafe fn map(
    queue: cl_command_queue,
    buffer: cl_mem,
    flags: u64,
    offset: usize,
    size: usize,
) -> Result<NonNull<c_void>> {
    let (wait, event) = (ptr::null(), ptr::null_mut());
    // SAFETY: the caller vouches for the arguments, and `create` does not return null.
    unsafe {
        ffi::create("clEnqueueMapBuffer", |status| {
            ffi::clEnqueueMapBuffer(
                queue,
                buffer,
                CL_BLOCKING,
                flags,
                offset,
                size,
                0,
                wait,
                event,
                status,
            )
        })
        .map(|address| NonNull::new_unchecked(address))
    }
}

/// Oclgrind 21.10 maps memory that is aligned to 16 bytes only.
fn aligned<T>(address: NonNull<c_void>) -> Result<NonNull<T>> {
    if address.cast::<T>().is_aligned() {
        return Ok(address.cast());
    }
    let (name, align) = (std::any::type_name::<T>(), align_of::<T>());
    Err(Error::new(
        ErrorKind::Unsupported,
        format!(
            "the driver mapped the buffer to an address that is not a multiple of {align}, as \
             `{name}` needs. Use `read` and `write`."
        ),
    ))
}

impl<T> Drop for Mapped<'_, T> {
    fn drop(&mut self) {
        let region = &self.buffer.region;
        // If this fails, the next command tries again and reports it.
        let _ = region.allocation.usage.claim(&region.line(), Access::Write);
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is aligned, takes any bytes, and lasts while the buffer is borrowed.
        unsafe { slice::from_raw_parts(self.data.as_ptr(), self.len) }
    }
}

impl<T> Deref for MappedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `Mapped`, and this mapping is for writing.
        unsafe { slice::from_raw_parts_mut(self.0.data.as_ptr(), self.0.len) }
    }
}

// SAFETY: a guard is a borrowed slice, and any thread may end a mapping.
unsafe impl<T: Send> Send for Mapped<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapped<'_, T> {}

impl<T: fmt::Debug> fmt::Debug for Mapped<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for MappedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
