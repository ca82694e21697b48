//! Transfers that run while the host does something else.

use std::{
    fmt, mem,
    pin::Pin,
    task::{self, Poll, ready},
};

use bytemuck::AnyBitPattern;

use super::host::reserve;
use super::{Access, Buffer, Pinned, Region};
use crate::{
    error::Result,
    ffi::Host,
    queue::{Event, EventFuture},
};

/// A copy that is under way, and that owns the host's memory until it is done.
///
/// [`wait`](Self::wait) or `.await` hands the memory back. Dropping the transfer waits for the copy,
/// but dropping its [future](TransferFuture) does not. Forgetting either leaks the memory.
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<H: HostMemory> {
    /// `None` once `wait` has handed it back.
    host: Option<H>,
    len: usize,
    event: Event,
}

/// What `.await` makes of a [`Transfer`]. Its result is that of [`Transfer::wait`].
///
/// It works on any executor, and is woken by the driver. Dropping it does not wait: the copy goes on,
/// and the context keeps the memory until that is done.
#[must_use = "a future does nothing unless it is awaited"]
pub struct TransferFuture<H: HostMemory> {
    /// `None` once it has been handed back.
    host: Option<H>,
    len: usize,
    end: EventFuture,
}

/// Memory that a [`Transfer`] can own: a `Vec<T>` or a [`Pinned<T>`].
pub trait HostMemory: sealed::Stable {}

impl<T: AnyBitPattern> HostMemory for Vec<T> {}
impl<T: AnyBitPattern> HostMemory for Pinned<T> {}

impl<T: AnyBitPattern> Buffer<T> {
    /// Starts to replace the contents with `data`, which [`Transfer::wait`] hands back. Later
    /// commands on this buffer see the new contents.
    ///
    /// # Errors
    /// The lengths differ, or the driver refuses the command.
    pub fn write_async<H: HostMemory<Element = T>>(&mut self, data: H) -> Result<Transfer<H>> {
        let source = data.source();
        let len = source.len();
        // SAFETY: the transfer keeps `data`, whose elements do not move with it.
        let event = unsafe { self.region.start_transfer(source)? };
        Ok(Transfer {
            host: Some(data),
            len,
            event,
        })
    }

    /// Starts to copy the contents to `into`, which [`Transfer::wait`] hands back. A `Vec` takes
    /// on the buffer's length, and keeps its allocation if that is large enough.
    ///
    /// ```
    /// let ctx = clbake::Context::new()?;
    /// let mut numbers = ctx.upload(&[1, 2, 3])?;
    /// let transfer = numbers.read_async(Vec::new())?;
    /// numbers.fill(0)?;
    /// assert_eq!(transfer.wait()?, [1, 2, 3]);
    /// # Ok::<(), clbake::Error>(())
    /// ```
    ///
    /// # Errors
    /// Pinned memory has another length, or the driver refuses the command.
    pub fn read_async<H: HostMemory<Element = T>>(&self, mut into: H) -> Result<Transfer<H>> {
        let room = into.room_for(self.len())?;
        let len = room.len();
        // SAFETY: the transfer keeps `into`, whose elements do not move with it.
        let event = unsafe { self.region.start_transfer(room)? };
        Ok(Transfer {
            host: Some(into),
            len,
            event,
        })
    }
}

impl Region {
    /// Starts a copy to or from the host.
    ///
    /// # Safety
    /// The memory of `host` stays where it is, and is left alone, until the event has ended.
    unsafe fn start_transfer(&self, host: Host<'_>) -> Result<Event> {
        self.check_len(host)?;
        self.context().abandoned().sweep();
        let queue = self.transfer_queue();
        if self.size() == 0 {
            return Ok(Event::new(queue.handle().marker()?, self.context(), &queue));
        }
        let event = self.allocation.enqueue(&queue, Access::of(host), |queue| {
            // SAFETY: the caller vouches for `host`.
            unsafe { queue.start_transfer(self.start(), host) }
        })?;
        // The copy is under way, so this must not fail; waiting flushes again and reports.
        let _ = queue.handle().flush();
        Ok(Event::new(event, self.context(), &queue))
    }
}

impl<H: HostMemory> Transfer<H> {
    /// Waits for the copy, and hands back the memory.
    ///
    /// # Errors
    /// The copy or an earlier launch has failed.
    pub fn wait(mut self) -> Result<H> {
        self.event.wait()?;
        let mut host = self
            .host
            .take()
            .expect("only `wait` and `drop` take the memory");
        // SAFETY: the elements were there from the start, or the copy has written them.
        unsafe { host.set_len(self.len) };
        Ok(host)
    }

    /// The copy's event, to poll it, time it or launch after it.
    pub fn event(&self) -> &Event {
        &self.event
    }
}

impl<H: HostMemory> Drop for Transfer<H> {
    fn drop(&mut self) {
        if self.host.is_some() && !self.event.wait_until_ended() {
            mem::forget(self.host.take());
        }
    }
}

impl<H: HostMemory> fmt::Debug for Transfer<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

impl<H: HostMemory> IntoFuture for Transfer<H> {
    type Output = Result<H>;
    type IntoFuture = TransferFuture<H>;

    fn into_future(mut self) -> TransferFuture<H> {
        TransferFuture {
            end: self.event.clone().into_future(),
            host: self.host.take(),
            len: self.len,
        }
    }
}

impl<H: HostMemory> Future for TransferFuture<H> {
    type Output = Result<H>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<H>> {
        ready!(Pin::new(&mut self.end).poll(task))?;
        let mut host = self
            .host
            .take()
            .expect("a finished future is not polled again");
        // SAFETY: the elements were there from the start, or the copy has written them.
        unsafe { host.set_len(self.len) };
        Poll::Ready(Ok(host))
    }
}

/// The elements are on the heap, and do not move with the future.
impl<H: HostMemory> Unpin for TransferFuture<H> {}

impl<H: HostMemory> Drop for TransferFuture<H> {
    fn drop(&mut self) {
        if let Some(host) = self.host.take() {
            self.end.event().abandon(Some(host.into_owner()));
        }
    }
}

impl<H: HostMemory> fmt::Debug for TransferFuture<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransferFuture")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

mod sealed {
    use super::{AnyBitPattern, Host, Pinned, Result, reserve};

    /// Owns elements that stay where they are when it moves, and for ever if it is forgotten.
    pub trait Stable {
        type Element;

        /// The elements, for the device to copy.
        fn source(&self) -> Host<'_>;

        /// Room for the device to fill: `len` elements, unless the size is fixed.
        fn room_for(&mut self, len: usize) -> Result<Host<'_>>;

        /// # Safety
        /// `len` came from one of the other methods, and that many elements are initialised.
        unsafe fn set_len(&mut self, len: usize);

        /// Something that keeps the elements where they are, and frees them when it is dropped.
        fn into_owner(self) -> Box<dyn Send>;
    }

    /// A vector that is only ever dropped.
    struct Unreachable<T> {
        _elements: Vec<T>,
    }

    // SAFETY: the elements are never reached, and dropping those of a `Copy` type does nothing.
    unsafe impl<T: Copy> Send for Unreachable<T> {}

    impl<T: AnyBitPattern> Stable for Vec<T> {
        type Element = T;

        fn source(&self) -> Host<'_> {
            Host::source(self)
        }

        fn room_for(&mut self, len: usize) -> Result<Host<'_>> {
            if self.capacity() < len {
                // Growing would copy the old contents.
                *self = Vec::new();
            }
            self.clear();
            reserve(self, len)
        }

        unsafe fn set_len(&mut self, len: usize) {
            // SAFETY: the caller vouches for the elements.
            unsafe { Vec::set_len(self, len) }
        }

        fn into_owner(self) -> Box<dyn Send> {
            Box::new(Unreachable { _elements: self })
        }
    }

    impl<T: AnyBitPattern> Stable for Pinned<T> {
        type Element = T;

        fn source(&self) -> Host<'_> {
            Host::source(self)
        }

        fn room_for(&mut self, _: usize) -> Result<Host<'_>> {
            Ok(Host::destination(self))
        }

        unsafe fn set_len(&mut self, _: usize) {}

        fn into_owner(self) -> Box<dyn Send> {
            Box::new(self.into_block())
        }
    }
}
