//! Buffers mapped into the host's memory.
//!
//! A guard borrows the only handle to its allocation, so nothing can be enqueued on that memory
//! while it lives. The next command ends the mapping, whether the guard was dropped or forgotten.

use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::ptr::NonNull;
use std::sync::Arc;
use std::{fmt, slice};

use bytemuck::AnyBitPattern;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};

use super::host::reserve;
use super::order::Access;
use super::{Buffer, Region};
use crate::error::{Error, Result};

/// A part of a buffer that the host reads as a slice; from [`Buffer::map`].
pub struct Mapped<'a, T> {
    mapping: NonNull<T>,
    /// Stands in for a mapping that is not aligned for `T`, as Oclgrind's need not be.
    copy: Option<NonNull<T>>,
    _room: Vec<T>,
    len: usize,
    buffer: &'a mut Buffer<T>,
}

/// A part of a buffer that the host reads and writes as a slice; from [`Buffer::map_mut`].
pub struct MappedMut<'a, T>(Mapped<'a, T>);

impl<T: AnyBitPattern> Buffer<T> {
    /// Waits for the commands that use the buffer, and lends `range` of it as a slice. Nothing is
    /// copied on a CPU, nor on an integrated GPU if the buffer is
    /// [`mappable`](crate::Context::mappable).
    ///
    /// It takes `&mut self` because no kernel may run on a buffer while it is mapped.
    ///
    /// # Errors
    /// Another handle to this memory is alive (an alias, slice, cast or image), the range does not
    /// lie within the buffer, or an earlier launch has failed.
    pub fn map(&mut self, range: impl RangeBounds<usize>) -> Result<Mapped<'_, T>> {
        self.map_for((range.start_bound(), range.end_bound()), CL_MAP_READ)
    }

    /// Like [`map`](Self::map), and later commands see what was written to the slice.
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
        let mapping = address.map_or(NonNull::dangling(), NonNull::cast::<T>);
        let (mut room, mut copy) = (Vec::<T>::new(), None);
        if !mapping.is_aligned() {
            reserve(&mut room, len)?;
            let start = NonNull::from(room.spare_capacity_mut()).cast::<T>();
            // SAFETY: both have room for `len` elements.
            unsafe {
                start
                    .cast::<u8>()
                    .copy_from_nonoverlapping(mapping.cast(), len * size_of::<T>())
            };
            copy = Some(start);
        }
        Ok(Mapped {
            mapping,
            copy,
            _room: room,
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
    ) -> Result<(Option<NonNull<u8>>, usize)> {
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
        let start = (&self.allocation.handle.memory, offset);
        let result = match size {
            0 => Ok(None),
            _ => self
                .allocation
                .enqueue(&self.transfer_queue(), Access::Write, |queue| {
                    queue.map(start, size, flags).map(Some)
                }),
        };
        let address = result.map(|mapping| {
            let mapping = mapping?;
            let address = mapping.start();
            self.allocation.usage.set_mapped(mapping);
            Some(address)
        });
        self.context().after_wait()?;
        Ok((address?, range.len()))
    }
}

impl<T> Mapped<'_, T> {
    fn data(&self) -> *mut T {
        self.copy.unwrap_or(self.mapping).as_ptr()
    }
}

impl<T> Drop for MappedMut<'_, T> {
    fn drop(&mut self) {
        let Mapped {
            mapping, copy, len, ..
        } = self.0;
        if let Some(copy) = copy {
            // SAFETY: both hold `len` elements, and the mapping is for writing.
            unsafe {
                mapping
                    .cast::<u8>()
                    .copy_from_nonoverlapping(copy.cast(), len * size_of::<T>())
            };
        }
    }
}

impl<T> Drop for Mapped<'_, T> {
    fn drop(&mut self) {
        let region = &self.buffer.region;
        // If this fails, the next command tries again and reports it.
        let _ = region
            .allocation
            .usage
            .claim(&region.transfer_queue(), Access::Write);
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the data is aligned, takes any bytes, and lasts while the buffer is borrowed.
        unsafe { slice::from_raw_parts(self.data(), self.len) }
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
        unsafe { slice::from_raw_parts_mut(self.0.data(), self.0.len) }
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
