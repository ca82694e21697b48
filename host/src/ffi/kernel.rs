//! Kernels: making one, setting its arguments and launching it.

use std::{ffi::CStr, mem::MaybeUninit, ptr};

use super::{
    EventRef, OwnedEvent, OwnedKernel, OwnedMem, OwnedProgram, OwnedQueue, OwnedSampler, call,
    create,
};
use crate::error::Result;

/// The work-items of a launch, as the driver takes them. Unused dimensions have size 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub(crate) dimensions: usize,
    pub(crate) global: [usize; 3],
    pub(crate) local: Option<[usize; 3]>,
    pub(crate) offset: Option<[usize; 3]>,
}

impl Shape {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        let [x, y, z] = self.global;
        x == 0 || y == 0 || z == 0
    }
}

/// What a kernel's parameter is set to.
#[derive(Clone, Copy)]
pub(crate) enum ArgValue<'a> {
    /// A scalar, a vector or a struct, whose padding may be uninitialised.
    Bytes(&'a [MaybeUninit<u8>]),
    Memory(&'a OwnedMem),
    /// This many bytes of local memory.
    Local(usize),
    Sampler(&'a OwnedSampler),
}

impl OwnedProgram {
    pub(crate) fn create_kernel(&self, name: &CStr) -> Result<OwnedKernel> {
        // SAFETY: the name ends in a NUL, and the handle takes the new reference.
        unsafe {
            create!(clCreateKernel(self.raw(), name.as_ptr())).map(|raw| OwnedKernel::from_raw(raw))
        }
    }
}

impl OwnedKernel {
    /// # Safety
    /// `value` is of the parameter's kind. A driver that expects an object follows whatever bytes it
    /// is given as a pointer.
    #[inline]
    pub(crate) unsafe fn set_arg(&mut self, index: u32, value: ArgValue<'_>) -> Result<()> {
        let object;
        let (size, data) = match value {
            ArgValue::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            ArgValue::Local(size) => (size, ptr::null()),
            ArgValue::Memory(memory) => {
                object = memory.raw();
                (size_of_val(&object), (&raw const object).cast())
            }
            ArgValue::Sampler(sampler) => {
                object = sampler.raw();
                (size_of_val(&object), (&raw const object).cast())
            }
        };
        // SAFETY: `data` is null or has `size` bytes, and the caller vouches for their kind.
        unsafe { call!(clSetKernelArg(self.raw(), index, size, data)) }
    }
}

impl OwnedQueue {
    /// Enqueues `kernel` behind the events in `wait`, and gives its own event if that is wanted.
    ///
    /// # Safety
    /// The objects that the kernel's arguments were set to are still live, `shape` has one to three
    /// dimensions and suits the kernel, and with these the kernel has no undefined behaviour.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        kernel: &OwnedKernel,
        shape: &Shape,
        wait: &[EventRef<'_>],
        wants_event: bool,
    ) -> Result<Option<OwnedEvent>> {
        let or_null = |sizes: &Option<[usize; 3]>| match sizes {
            Some(sizes) => sizes.as_ptr(),
            None => ptr::null(),
        };
        let wait_list = if wait.is_empty() {
            ptr::null()
        } else {
            wait.as_ptr().cast()
        };
        let mut event = ptr::null_mut();
        // SAFETY: the caller vouches for the launch, and the handle takes the new event's reference.
        unsafe {
            call!(clEnqueueNDRangeKernel(
                self.raw(),
                kernel.raw(),
                shape.dimensions as u32,
                or_null(&shape.offset),
                shape.global.as_ptr(),
                or_null(&shape.local),
                wait.len() as u32,
                wait_list,
                if wants_event {
                    &raw mut event
                } else {
                    ptr::null_mut()
                },
            ))?;
            Ok((!event.is_null()).then(|| OwnedEvent::from_raw(event)))
        }
    }
}
