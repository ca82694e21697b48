//! The commands on images. The driver refuses an area that does not lie within its image.

use opencl3::{memory::CL_IMAGE_ELEMENT_SIZE, types::CL_BLOCKING};

use super::{
    Area, Direction, Host, OwnedMem, OwnedQueue, call,
    queue::{Position, enqueue},
};
use crate::error::{Error, Result};

impl OwnedQueue {
    /// Copies between an image and the host, and returns when the driver is done with `host`.
    #[inline]
    pub(crate) fn transfer_image(
        &self,
        image: &OwnedMem,
        area: Area,
        host: Host<'_>,
    ) -> Result<()> {
        let bytes = bytes_of(image, area)?;
        if bytes != host.size {
            return Err(Error::invalid(format!(
                "the driver counts {bytes} bytes for these pixels, and the host has {}",
                host.size
            )));
        }
        let (image, data) = (image.raw(), host.address);
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: `host` is as large as the area, and a blocking call does not keep it.
        unsafe {
            match host.direction() {
                Direction::ToHost => enqueue!(
                    self,
                    "read image",
                    bytes,
                    clEnqueueReadImage(image, CL_BLOCKING, origin, size, 0, 0, data)
                ),
                Direction::ToDevice => enqueue!(
                    self,
                    "write image",
                    bytes,
                    clEnqueueWriteImage(image, CL_BLOCKING, origin, size, 0, 0, data)
                ),
            }
        }
    }

    /// Sets `area` to a colour, which is given as the bits of its four channels.
    #[inline]
    pub(crate) fn fill_image(&self, image: &OwnedMem, area: Area, color: &[u32; 4]) -> Result<()> {
        let (bytes, color) = (bytes_of(image, area)?, color.as_ptr().cast());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the driver copies the colour at once.
        unsafe {
            enqueue!(
                self,
                "fill image",
                bytes,
                clEnqueueFillImage(image.raw(), color, origin, size)
            )
        }
    }

    /// Copies `area` of one image to the place in another that starts at `to_origin`.
    #[inline]
    pub(crate) fn copy_image(
        &self,
        from: &OwnedMem,
        area: Area,
        to: &OwnedMem,
        to_origin: [usize; 3],
    ) -> Result<()> {
        let (bytes, from, to) = (bytes_of(from, area)?, from.raw(), to.raw());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(
                self,
                "copy image",
                bytes,
                clEnqueueCopyImage(from, to, origin, to_origin.as_ptr(), size)
            )
        }
    }

    #[inline]
    pub(crate) fn copy_buffer_to_image(
        &self,
        (buffer, offset): Position<'_>,
        image: &OwnedMem,
        area: Area,
    ) -> Result<()> {
        let (bytes, buffer, image) = (bytes_of(image, area)?, buffer.raw(), image.raw());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(
                self,
                "copy buffer to image",
                bytes,
                clEnqueueCopyBufferToImage(buffer, image, offset, origin, size)
            )
        }
    }

    #[inline]
    pub(crate) fn copy_image_to_buffer(
        &self,
        image: &OwnedMem,
        area: Area,
        (buffer, offset): Position<'_>,
    ) -> Result<()> {
        let (bytes, buffer, image) = (bytes_of(image, area)?, buffer.raw(), image.raw());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(
                self,
                "copy image to buffer",
                bytes,
                clEnqueueCopyImageToBuffer(image, buffer, origin, size, offset)
            )
        }
    }
}

#[inline]
fn bytes_of(image: &OwnedMem, area: Area) -> Result<usize> {
    let pixel = image.image_info(CL_IMAGE_ELEMENT_SIZE).value()?;
    Ok(area.size.into_iter().fold(pixel, usize::saturating_mul))
}
