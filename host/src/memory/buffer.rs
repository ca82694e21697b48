//! Typed buffers.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::slice;

use bytemuck::{AnyBitPattern, Pod};

use super::region::Region;
use crate::{
    error::Result,
    ffi::Host,
    queue::{Context, Queue},
    types::Number,
};

/// An array of `T` in device memory. It may be empty, and a kernel then sees `NULL`.
///
/// It is made by [`Context::upload`] or [`Context::zeros`], so it never holds undefined data. Its
/// methods and the kernels that take it run in the order of their calls, on whichever queues. It
/// may be dropped while they are still under way.
///
/// ```
/// let ctx = clbake::Context::new()?;
/// let mut numbers = ctx.upload(&[1, 2, 3, 4])?;
/// numbers.slice(2..)?.fill(9)?;
/// assert_eq!(numbers.to_vec()?, [1, 2, 9, 9]);
/// # Ok::<(), clbake::Error>(())
/// ```
#[repr(transparent)]
pub struct Buffer<T> {
    pub(super) region: Region,
    element: PhantomData<T>,
}

impl Context {
    /// A buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// The device cannot allocate as much.
    pub fn upload<T: AnyBitPattern>(&self, data: &[T]) -> Result<Buffer<T>> {
        Region::upload(self, Host::source(data), size_of::<T>()).map(Buffer::new)
    }

    /// A buffer of `len` elements with every byte zero. The device clears it, and the host does
    /// not wait for that.
    ///
    /// # Errors
    /// The device cannot allocate as much.
    pub fn zeros<T: AnyBitPattern>(&self, len: usize) -> Result<Buffer<T>> {
        Region::zeros(self, len, size_of::<T>()).map(Buffer::new)
    }

    /// Like [`zeros`](Self::zeros), for a buffer that the host will [map](Buffer::map).
    ///
    /// On a CPU or an integrated GPU it is placed in the host's memory, so that mapping copies
    /// nothing. Kernels on some integrated GPUs are slower in that memory. On a discrete GPU it is
    /// an ordinary buffer.
    ///
    /// # Errors
    /// The device cannot allocate as much.
    #[doc(alias = "zero_copy")]
    pub fn mappable<T: AnyBitPattern>(&self, len: usize) -> Result<Buffer<T>> {
        Region::mappable(self, len, size_of::<T>()).map(Buffer::new)
    }
}

impl<T> Buffer<T> {
    /// An empty buffer, for an optional argument. The kernel's pointer is `NULL`, as it is for every
    /// empty buffer or slice.
    pub fn null(context: &Context) -> Self {
        Self::new(Region::empty(context, size_of::<T>()))
    }

    pub(super) fn new(region: Region) -> Self {
        Self {
            region,
            element: PhantomData,
        }
    }

    pub(crate) fn memory(&self) -> &crate::ffi::OwnedMem {
        self.region.start().0
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.region.len == 0
    }

    /// The context that the buffer belongs to.
    pub fn context(&self) -> &Context {
        self.region.context()
    }

    /// A second handle to the same memory, for a kernel that works in place and so takes one
    /// buffer both as `&` and as `&mut`.
    pub fn alias(&self) -> Self {
        Self::new(
            self.region
                .view(self.region.offset, self.len(), size_of::<T>()),
        )
    }

    /// A handle to a part of the same memory: a sub-buffer.
    ///
    /// Any range can be read, written, filled and copied. To be a kernel's argument, it must start
    /// at a multiple of [`Device::mem_base_addr_align`](crate::Device::mem_base_addr_align).
    ///
    /// # Errors
    /// The range does not lie within the buffer.
    #[doc(alias = "sub_buffer")]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.region
            .slice((range.start_bound(), range.end_bound()))
            .map(Self::new)
    }

    /// Runs this handle's transfers on `queue`. Otherwise they go to the queue that last wrote the
    /// buffer.
    ///
    /// # Errors
    /// The queue belongs to another context.
    pub fn on(mut self, queue: &Queue) -> Result<Self> {
        self.region.queue = Some(queue.within(self.context(), "buffer")?);
        Ok(self)
    }
}

impl<T: AnyBitPattern> Buffer<T> {
    /// Waits for the commands that write the buffer, and returns its contents.
    ///
    /// # Errors
    /// The transfer or an earlier launch has failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.region.to_vec()
    }

    /// Like [`to_vec`](Self::to_vec), into memory that exists.
    ///
    /// # Errors
    /// The lengths differ, or the transfer or an earlier launch has failed.
    pub fn read(&self, into: &mut [T]) -> Result<()> {
        self.region.transfer(Host::destination(into))
    }

    /// Replaces the contents with `data`.
    ///
    /// # Errors
    /// The lengths differ, or the transfer or an earlier launch has failed.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        self.region.transfer(Host::source(data))
    }

    /// Sets every element to `value`, which may be of any size, without waiting.
    ///
    /// # Errors
    /// The driver refuses the command.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.region.fill(Host::source(slice::from_ref(&value)))
    }

    /// Replaces the contents with those of `source`, on the device and without waiting. The two
    /// may overlap.
    ///
    /// # Errors
    /// The lengths or the contexts differ.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.region.copy_from(&source.region)
    }
}

impl<T: Pod> Buffer<T> {
    /// An [alias](Self::alias) that takes the same bytes as elements of `U`.
    ///
    /// # Errors
    /// The bytes are not a whole number of `U`, or a slice does not start at `U`'s alignment.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        self.region
            .cast(type_name::<U>(), size_of::<U>(), align_of::<U>())
            .map(Buffer::new)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}> of {}", type_name::<T>(), self.len())
    }
}

/// A [`Buffer`] of any element type: what a kernel's `void*` takes.
pub trait AnyBuffer: sealed::Untyped + fmt::Debug {
    /// The size in bytes.
    fn byte_len(&self) -> usize {
        self.region().size()
    }
}

impl<T: AnyBitPattern> AnyBuffer for Buffer<T> {}

mod sealed {
    use super::{AnyBitPattern, Buffer, Number, Region};

    pub trait Untyped {
        fn region(&self) -> &Region;
        fn number(&self) -> Option<Number>;
    }

    impl<T: AnyBitPattern> Untyped for Buffer<T> {
        fn region(&self) -> &Region {
            &self.region
        }

        fn number(&self) -> Option<Number> {
            Number::of::<T>()
        }
    }
}
