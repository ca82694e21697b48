//! Handles that own one reference to an OpenCL object.

use super::*;

macro_rules! handles {
    ($($name:ident($raw:ty): $retain:ident, $release:ident;)*) => {$(
        #[derive(Debug)]
        pub(crate) struct $name($raw);

        #[allow(dead_code, reason = "not every kind of object is both made and adopted")]
        impl $name {
            /// Takes over a reference.
            ///
            /// # Safety
            /// `raw` is a live object of this kind, and the caller gives up one reference to it.
            #[inline]
            pub(crate) unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// Takes a further reference.
            ///
            /// # Safety
            /// `raw` is a live object of this kind.
            pub(crate) unsafe fn retain(raw: $raw) -> Result<Self> {
                // SAFETY: the caller vouches for `raw`.
                check(stringify!($retain), unsafe { $retain(raw) }).map(|()| Self(raw))
            }

            #[inline]
            pub(crate) fn raw(&self) -> $raw {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this handle owns the reference. A failure leaks it, and nothing more.
                unsafe { $release(self.0) };
            }
        }

        // SAFETY: OpenCL objects belong to no thread.
        unsafe impl Send for $name {}
        // SAFETY: a shared handle only gives out the pointer. Every call on it is thread-safe but
        // `clSetKernelArg`, whose callers vouch for having the kernel to themselves.
        unsafe impl Sync for $name {}
    )*};
}

handles! {
    OwnedDevice(cl_device_id): clRetainDevice, clReleaseDevice;
    OwnedContext(cl_context): clRetainContext, clReleaseContext;
    OwnedQueue(cl_command_queue): clRetainCommandQueue, clReleaseCommandQueue;
    OwnedMem(cl_mem): clRetainMemObject, clReleaseMemObject;
    OwnedSampler(cl_sampler): clRetainSampler, clReleaseSampler;
    OwnedProgram(cl_program): clRetainProgram, clReleaseProgram;
    OwnedKernel(cl_kernel): clRetainKernel, clReleaseKernel;
    OwnedEvent(cl_event): clRetainEvent, clReleaseEvent;
}
