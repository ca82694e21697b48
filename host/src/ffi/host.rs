//! The host's end of a transfer.

use std::{ffi::c_void, marker::PhantomData, mem::MaybeUninit};

use bytemuck::AnyBitPattern;

/// A borrowed slice, without its element type, that the driver copies from or into.
///
/// It is no slice of bytes, because the elements may have padding or be uninitialised.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub(super) address: *mut c_void,
    pub(super) size: usize,
    len: usize,
    direction: Direction,
    borrow: PhantomData<&'a mut ()>,
}

/// Which way a transfer goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
}

impl<'a> Host<'a> {
    /// Elements for the device to copy.
    #[inline]
    pub(crate) fn source<T: AnyBitPattern>(data: &'a [T]) -> Self {
        Self::new(data.as_ptr().cast_mut(), data.len(), Direction::ToDevice)
    }

    /// Elements for the device to overwrite, with whatever bytes it has.
    pub(crate) fn destination<T: AnyBitPattern>(data: &'a mut [T]) -> Self {
        Self::new(data.as_mut_ptr(), data.len(), Direction::ToHost)
    }

    /// Room for the device to fill.
    pub(crate) fn uninitialised<T>(room: &'a mut [MaybeUninit<T>]) -> Self {
        Self::new(room.as_mut_ptr(), room.len(), Direction::ToHost)
    }

    /// The number of elements.
    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// The number of bytes.
    pub(crate) fn size(self) -> usize {
        self.size
    }

    pub(crate) fn direction(self) -> Direction {
        self.direction
    }

    #[inline]
    fn new<T>(address: *mut T, len: usize, direction: Direction) -> Self {
        Self {
            address: address.cast(),
            size: len * size_of::<T>(),
            len,
            direction,
            borrow: PhantomData,
        }
    }
}
