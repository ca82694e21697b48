//! Reading from a device into a new vector, without initialising that first.

use bytemuck::AnyBitPattern;

use super::{Pixel, Region, UntypedImage, untyped_image::PixelType};
use crate::{
    error::{Error, Result},
    ffi::{Host, system},
};

/// From this size glibc maps each block by itself, so advice about its pages ends when it is freed.
const SEPARATELY_MAPPED: usize = 32 << 20;

impl Region {
    pub(super) fn to_vec<T: AnyBitPattern>(&self) -> Result<Vec<T>> {
        // SAFETY: a transfer that succeeds has written all of its destination.
        unsafe { read_new(self.len, &|room| self.transfer(room)) }
    }
}

impl UntypedImage {
    pub(super) fn to_vec<P: Pixel>(&self) -> Result<Vec<P>> {
        let (area, pixels) = (self.whole(), PixelType::of::<P>());
        let len = self.len_of(area, pixels)?;
        // SAFETY: a transfer that succeeds has written all of its destination.
        unsafe { read_new(len, &|room| self.transfer(area, room, pixels)) }
    }
}

/// # Safety
/// If `read` succeeds, it has written every byte of the room that it was given.
unsafe fn read_new<T: AnyBitPattern>(
    len: usize,
    read: &dyn Fn(Host<'_>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut data = Vec::new();
    read(reserve(&mut data, len)?)?;
    // SAFETY: the caller vouches that the elements are written, and any bytes are valid ones.
    unsafe { data.set_len(len) };
    Ok(data)
}

/// Makes room for `len` elements in an empty vector, where `Vec::with_capacity` would abort for lack
/// of memory. The caller is about to fill all of it.
pub(super) fn reserve<T>(data: &mut Vec<T>, len: usize) -> Result<Host<'_>> {
    let is_new = data.capacity() < len;
    data.try_reserve_exact(len).map_err(|error| {
        Error::invalid(format!("cannot read {len} elements to the host: {error}"))
    })?;
    let room = Host::uninitialised(&mut data.spare_capacity_mut()[..len]);
    // A read into new memory spends more time on page faults than on copying, unless pages are huge.
    if is_new && room.size() >= SEPARATELY_MAPPED {
        system::prefer_huge_pages(room);
    }
    Ok(room)
}
