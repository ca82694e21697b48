//! Transfers that run while the host does something else.

use std::{fmt, mem};

use bytemuck::AnyBitPattern;

use super::host::reserve;
use super::region::Host;
use super::{Buffer, Pinned};
use crate::{Event, Result};

/// A copy that is under way, and that owns the host's memory until it is done.
///
/// Dropping it waits for the copy. Forgetting it leaks the memory.
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<H: HostMemory> {
    /// `None` once `wait` has handed it back.
    host: Option<H>,
    len: usize,
    event: Event,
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
    pub fn write_async<H: HostMemory<Element = T>>(&mut self, mut data: H) -> Result<Transfer<H>> {
        let (address, len) = data.parts();
        // SAFETY: the transfer keeps `data`, whose elements do not move with it.
        let event = unsafe {
            self.region
                .start_transfer(Host::From(address.cast()), len)?
        };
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
        let (address, len) = into.room_for(self.len())?;
        // SAFETY: the transfer keeps `into`, whose elements do not move with it.
        let event = unsafe { self.region.start_transfer(Host::To(address.cast()), len)? };
        Ok(Transfer {
            host: Some(into),
            len,
            event,
        })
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
        if self.host.is_some() && !self.event.outlast() {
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

mod sealed {
    use super::{Pinned, Result, reserve};

    /// Owns elements that stay where they are when it moves, and for ever if it is forgotten.
    pub trait Stable {
        type Element;

        /// The address and number of the elements.
        fn parts(&mut self) -> (*mut Self::Element, usize);

        /// The address and number of elements that may be overwritten: `len`, if that can be had.
        fn room_for(&mut self, len: usize) -> Result<(*mut Self::Element, usize)>;

        /// # Safety
        /// `len` came from one of the other methods, and that many elements are initialised.
        unsafe fn set_len(&mut self, len: usize);
    }

    impl<T> Stable for Vec<T> {
        type Element = T;

        fn parts(&mut self) -> (*mut T, usize) {
            (self.as_mut_ptr(), self.len())
        }

        fn room_for(&mut self, len: usize) -> Result<(*mut T, usize)> {
            if self.capacity() < len {
                // Growing would copy the old contents.
                *self = Vec::new();
            }
            self.clear();
            reserve(self, len)?;
            Ok((self.as_mut_ptr(), len))
        }

        unsafe fn set_len(&mut self, len: usize) {
            // SAFETY: the caller vouches for the elements.
            unsafe { Vec::set_len(self, len) }
        }
    }

    impl<T> Stable for Pinned<T> {
        type Element = T;

        fn parts(&mut self) -> (*mut T, usize) {
            let len = self.len();
            (self.as_mut_ptr(), len)
        }

        fn room_for(&mut self, _: usize) -> Result<(*mut T, usize)> {
            Ok(self.parts())
        }

        unsafe fn set_len(&mut self, _: usize) {}
    }
}
