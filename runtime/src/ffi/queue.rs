//! The commands that a queue takes, but for launches.
//!
//! The driver refuses a range that does not lie within its buffer or image. What it cannot check is
//! the host's memory, so that is passed as a [`Host`], which knows its size.

use std::ptr::{self, NonNull};

use opencl3::{
    memory::CL_IMAGE_ELEMENT_SIZE,
    types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event},
};

use super::{Area, Direction, Host, Mapping, OwnedEvent, OwnedMem, OwnedQueue, call, create};
use crate::error::{Error, Result};

/// Enqueues a command whose C function ends in a wait list, which is left empty, and an event.
macro_rules! enqueue {
    ($name:ident($($arg:expr),*)) => {
        enqueue!($name($($arg),*), ptr::null_mut())
    };
    ($name:ident($($arg:expr),*), $event:expr) => {
        call!($name($($arg,)* 0, ptr::null(), $event))
    };
}

pub(super) use enqueue;

/// A buffer, and an offset into it in bytes.
type Position<'a> = (&'a OwnedMem, usize);

impl OwnedQueue {
    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(clFlush(self.raw())) }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(clFinish(self.raw())) }
    }

    /// An event for everything enqueued so far, flushed so that another queue can wait for it.
    pub(crate) fn marker(&self) -> Result<OwnedEvent> {
        let mut event = ptr::null_mut();
        // SAFETY: the handle takes the new event's reference.
        let marker = unsafe {
            enqueue!(clEnqueueMarkerWithWaitList(self.raw()), &raw mut event)?;
            OwnedEvent::from_raw(event)
        };
        self.flush().map(|()| marker)
    }

    /// Holds back later commands until `event` is done.
    pub(crate) fn barrier(&self, event: &OwnedEvent) -> Result<()> {
        // SAFETY: the list has the one event that is counted.
        unsafe {
            call!(clEnqueueBarrierWithWaitList(
                self.raw(),
                1,
                &event.raw(),
                ptr::null_mut()
            ))
        }
    }

    /// Copies between a buffer and the host, and returns when the driver is done with `host`.
    pub(crate) fn transfer(&self, buffer: Position<'_>, host: Host<'_>) -> Result<()> {
        // SAFETY: a blocking call does not keep the host's memory.
        unsafe { self.enqueue_transfer(buffer, host, CL_BLOCKING, ptr::null_mut()) }
    }

    /// Starts a copy between a buffer and the host.
    ///
    /// # Safety
    /// The memory of `host` stays where it is, and is left alone, until the event has ended.
    pub(crate) unsafe fn start_transfer(
        &self,
        buffer: Position<'_>,
        host: Host<'_>,
    ) -> Result<OwnedEvent> {
        let mut event = ptr::null_mut();
        // SAFETY: the caller vouches for `host`, and the handle takes the new event's reference.
        unsafe {
            self.enqueue_transfer(buffer, host, CL_NON_BLOCKING, &raw mut event)?;
            Ok(OwnedEvent::from_raw(event))
        }
    }

    /// # Safety
    /// `host` lasts for as long as the copy takes, and `event` is null or can be written.
    unsafe fn enqueue_transfer(
        &self,
        (buffer, offset): Position<'_>,
        host: Host<'_>,
        blocking: u32,
        event: *mut cl_event,
    ) -> Result<()> {
        let (queue, buffer, size, data) = (self.raw(), buffer.raw(), host.size, host.address);
        // SAFETY: `host` has `size` bytes, which may be written if they are a destination.
        unsafe {
            match host.direction() {
                Direction::ToHost => {
                    enqueue!(
                        clEnqueueReadBuffer(queue, buffer, blocking, offset, size, data),
                        event
                    )
                }
                Direction::ToDevice => {
                    enqueue!(
                        clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, data),
                        event
                    )
                }
            }
        }
    }

    /// Repeats `pattern` over `size` bytes.
    pub(crate) fn fill(
        &self,
        (buffer, offset): Position<'_>,
        size: usize,
        pattern: Host<'_>,
    ) -> Result<()> {
        let (queue, buffer, data) = (self.raw(), buffer.raw(), pattern.address);
        // SAFETY: the driver copies the pattern at once.
        unsafe {
            enqueue!(clEnqueueFillBuffer(
                queue,
                buffer,
                data,
                pattern.size,
                offset,
                size
            ))
        }
    }

    /// Like [`fill`](Self::fill), with an event.
    pub(crate) fn fill_with_event(
        &self,
        (buffer, offset): Position<'_>,
        size: usize,
        pattern: Host<'_>,
    ) -> Result<OwnedEvent> {
        let (queue, buffer, data) = (self.raw(), buffer.raw(), pattern.address);
        let mut event = ptr::null_mut();
        // SAFETY: the driver copies the pattern at once, and the handle takes the event's reference.
        unsafe {
            enqueue!(
                clEnqueueFillBuffer(queue, buffer, data, pattern.size, offset, size),
                &raw mut event
            )?;
            Ok(OwnedEvent::from_raw(event))
        }
    }

    pub(crate) fn copy(&self, from: Position<'_>, to: Position<'_>, size: usize) -> Result<()> {
        let (source, target) = (from.0.raw(), to.0.raw());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(clEnqueueCopyBuffer(
                self.raw(),
                source,
                target,
                from.1,
                to.1,
                size
            ))
        }
    }

    /// Maps `size` bytes into the host's memory, and waits until they are there.
    pub(crate) fn map(
        &self,
        (buffer, offset): Position<'_>,
        size: usize,
        flags: u64,
    ) -> Result<Mapping> {
        let buffer = buffer.try_clone()?;
        let (queue, raw, wait, event) = (self.raw(), buffer.raw(), ptr::null(), ptr::null_mut());
        // SAFETY: the handles are live, and `create!` gives no null pointer.
        let start = unsafe {
            NonNull::new_unchecked(create!(clEnqueueMapBuffer(
                queue,
                raw,
                CL_BLOCKING,
                flags,
                offset,
                size,
                0,
                wait,
                event
            ))?)
        };
        Ok(Mapping { buffer, start })
    }

    pub(crate) fn unmap(&self, mapping: &Mapping) -> Result<()> {
        let (buffer, start) = (mapping.buffer.raw(), mapping.start.as_ptr());
        // SAFETY: the handles are live, and the driver gave this address for this buffer.
        unsafe { enqueue!(clEnqueueUnmapMemObject(self.raw(), buffer, start)) }
    }

    /// Copies between an image and the host, and returns when the driver is done with `host`.
    pub(crate) fn transfer_image(
        &self,
        image: &OwnedMem,
        area: Area,
        host: Host<'_>,
    ) -> Result<()> {
        let pixel: usize = image.image_info(CL_IMAGE_ELEMENT_SIZE).value()?;
        let needed = area.size.into_iter().fold(pixel, usize::saturating_mul);
        if needed != host.size {
            return Err(Error::invalid(format!(
                "the driver counts {needed} bytes for these pixels, and the host has {}",
                host.size
            )));
        }
        let (queue, image, data) = (self.raw(), image.raw(), host.address);
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: `host` is as large as the area, and a blocking call does not keep it.
        unsafe {
            match host.direction() {
                Direction::ToHost => {
                    enqueue!(clEnqueueReadImage(
                        queue,
                        image,
                        CL_BLOCKING,
                        origin,
                        size,
                        0,
                        0,
                        data
                    ))
                }
                Direction::ToDevice => {
                    enqueue!(clEnqueueWriteImage(
                        queue,
                        image,
                        CL_BLOCKING,
                        origin,
                        size,
                        0,
                        0,
                        data
                    ))
                }
            }
        }
    }

    /// Sets `area` to a colour, which is given as the bits of its four channels.
    pub(crate) fn fill_image(&self, image: &OwnedMem, area: Area, color: &[u32; 4]) -> Result<()> {
        let (color, origin, size) = (
            color.as_ptr().cast(),
            area.origin.as_ptr(),
            area.size.as_ptr(),
        );
        // SAFETY: the driver copies the colour at once.
        unsafe {
            enqueue!(clEnqueueFillImage(
                self.raw(),
                image.raw(),
                color,
                origin,
                size
            ))
        }
    }

    /// Copies `area` of one image to the place in another that starts at `to_origin`.
    pub(crate) fn copy_image(
        &self,
        from: &OwnedMem,
        area: Area,
        to: &OwnedMem,
        to_origin: [usize; 3],
    ) -> Result<()> {
        let (queue, from, to) = (self.raw(), from.raw(), to.raw());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(clEnqueueCopyImage(
                queue,
                from,
                to,
                origin,
                to_origin.as_ptr(),
                size
            ))
        }
    }

    pub(crate) fn copy_buffer_to_image(
        &self,
        (buffer, offset): Position<'_>,
        image: &OwnedMem,
        area: Area,
    ) -> Result<()> {
        let (queue, buffer, image) = (self.raw(), buffer.raw(), image.raw());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(clEnqueueCopyBufferToImage(
                queue, buffer, image, offset, origin, size
            ))
        }
    }

    pub(crate) fn copy_image_to_buffer(
        &self,
        image: &OwnedMem,
        area: Area,
        (buffer, offset): Position<'_>,
    ) -> Result<()> {
        let (queue, buffer, image) = (self.raw(), buffer.raw(), image.raw());
        let (origin, size) = (area.origin.as_ptr(), area.size.as_ptr());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(clEnqueueCopyImageToBuffer(
                queue, image, buffer, origin, size, offset
            ))
        }
    }
}
