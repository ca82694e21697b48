//! The commands that order a queue, and those on buffers.
//!
//! The driver refuses a range that does not lie within its buffer. What it cannot check is
//! the host's memory, so that is passed as a [`Host`], which knows its size.

use std::ptr::{self, NonNull};

use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event};

use super::{Direction, Host, Mapping, OwnedEvent, OwnedMem, OwnedQueue, call, create, recording};
use crate::{error::Result, trace::profile::Work};

/// Enqueues a transfer, whose C function starts with the queue and ends in a wait list, which is left
/// empty, and an event. `$kind` and `$bytes` describe it in a profile.
macro_rules! enqueue {
    ($queue:ident, $kind:expr, $bytes:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $queue.recorded(&|| $crate::trace::profile::Work::Transfer($kind, $bytes), |event| {
            call!($name($queue.raw(), $($arg,)* 0, std::ptr::null(), event))
        })
    };
}
pub(super) use enqueue;

/// A buffer, and an offset into it in bytes.
pub(super) type Position<'a> = (&'a OwnedMem, usize);

impl OwnedQueue {
    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(clFlush(self.raw())) }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: the handle is live.
        let finished = unsafe { call!(clFinish(self.raw())) };
        recording::write_ended();
        finished
    }

    /// An event for everything enqueued so far, flushed so that another queue can wait for it.
    pub(crate) fn marker(&self) -> Result<OwnedEvent> {
        let mut event = ptr::null_mut();
        // SAFETY: the handle takes the new event's reference.
        let marker = unsafe {
            call!(clEnqueueMarkerWithWaitList(
                self.raw(),
                0,
                ptr::null(),
                &raw mut event
            ))?;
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
        unsafe {
            self.recorded(&|| work_of(host), |event| {
                self.enqueue_transfer(buffer, host, CL_BLOCKING, event)
            })
        }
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
        // SAFETY: the caller vouches for `host`.
        let started = unsafe {
            self.recorded_with_event(&|| work_of(host), |event| {
                self.enqueue_transfer(buffer, host, CL_NON_BLOCKING, event)
            })
        };
        started.map(|((), event)| event)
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
        let wait = ptr::null();
        // SAFETY: `host` has `size` bytes, which may be written if they are a destination.
        unsafe {
            match host.direction() {
                Direction::ToHost => call!(clEnqueueReadBuffer(
                    queue, buffer, blocking, offset, size, data, 0, wait, event
                )),
                Direction::ToDevice => call!(clEnqueueWriteBuffer(
                    queue, buffer, blocking, offset, size, data, 0, wait, event
                )),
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
        let (buffer, data) = (buffer.raw(), pattern.address);
        // SAFETY: the driver copies the pattern at once.
        unsafe {
            enqueue!(
                self,
                "fill",
                size,
                clEnqueueFillBuffer(buffer, data, pattern.size, offset, size)
            )
        }
    }

    /// Like [`fill`](Self::fill), with an event.
    pub(crate) fn fill_with_event(
        &self,
        (buffer, offset): Position<'_>,
        size: usize,
        pattern: Host<'_>,
    ) -> Result<OwnedEvent> {
        let (queue, buffer, data, wait) = (self.raw(), buffer.raw(), pattern.address, ptr::null());
        // SAFETY: the driver copies the pattern at once.
        let started = unsafe {
            self.recorded_with_event(&|| Work::Transfer("fill", size), |event| {
                call!(clEnqueueFillBuffer(
                    queue,
                    buffer,
                    data,
                    pattern.size,
                    offset,
                    size,
                    0,
                    wait,
                    event
                ))
            })
        };
        started.map(|((), event)| event)
    }

    pub(crate) fn copy(&self, from: Position<'_>, to: Position<'_>, size: usize) -> Result<()> {
        let (source, target) = (from.0.raw(), to.0.raw());
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(
                self,
                "copy",
                size,
                clEnqueueCopyBuffer(source, target, from.1, to.1, size)
            )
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
        let (queue, raw, wait) = (self.raw(), buffer.raw(), ptr::null());
        // SAFETY: the handles are live, and `create!` gives no null pointer.
        let start = unsafe {
            NonNull::new_unchecked(self.recorded(&|| Work::Transfer("map", size), |event| {
                create!(clEnqueueMapBuffer(
                    queue,
                    raw,
                    CL_BLOCKING,
                    flags,
                    offset,
                    size,
                    0,
                    wait,
                    event
                ))
            })?)
        };
        Ok(Mapping {
            buffer,
            start,
            size,
        })
    }

    pub(crate) fn unmap(&self, mapping: &Mapping) -> Result<()> {
        let (buffer, start) = (mapping.buffer.raw(), mapping.start.as_ptr());
        // SAFETY: the handles are live, and the driver gave this address for this buffer.
        unsafe {
            enqueue!(
                self,
                "unmap",
                mapping.size,
                clEnqueueUnmapMemObject(buffer, start)
            )
        }
    }
}

fn work_of(host: Host<'_>) -> Work {
    match host.direction() {
        Direction::ToHost => Work::Transfer("read", host.size),
        Direction::ToDevice => Work::Transfer("write", host.size),
    }
}
