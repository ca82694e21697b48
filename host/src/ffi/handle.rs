//! Handles that own one reference to an OpenCL object, which is therefore live while they are.

use std::ffi::c_void;

use super::{call, calls};
use crate::error::Result;

macro_rules! handles {
    ($($name:ident: $retain:ident, $release:ident;)*) => {$(
        #[derive(Debug)]
        pub(crate) struct $name(*mut c_void);

        #[allow(dead_code, reason = "not every kind of object is both made and shared")]
        impl $name {
            /// Takes over a reference.
            ///
            /// # Safety
            /// `raw` is a live object of this kind, and the caller gives up one reference to it.
            #[inline]
            pub(super) unsafe fn from_raw(raw: *mut c_void) -> Self {
                Self(raw)
            }

            /// Takes a further reference.
            ///
            /// # Safety
            /// `raw` is a live object of this kind.
            pub(super) unsafe fn retain(raw: *mut c_void) -> Result<Self> {
                // SAFETY: the caller vouches for `raw`.
                unsafe { call!($retain(raw)) }.map(|()| Self(raw))
            }

            /// A second handle to the same object.
            pub(crate) fn try_clone(&self) -> Result<Self> {
                // SAFETY: this handle keeps the object alive.
                unsafe { Self::retain(self.0) }
            }

            /// The object's address, to compare with one that the driver reports.
            #[inline]
            pub(crate) fn address(&self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub(super) fn raw(&self) -> *mut c_void {
                self.0
            }

            /// Leaves the reference for the caller to release.
            pub(super) fn into_raw(self) -> *mut c_void {
                std::mem::ManuallyDrop::new(self).0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if !self.0.is_null() {
                    // SAFETY: this handle owns the reference. A failure leaks it, and nothing more.
                    unsafe { calls::$release(self.0) };
                }
            }
        }

        // SAFETY: OpenCL objects belong to no thread.
        unsafe impl Send for $name {}
        // SAFETY: every OpenCL call is thread-safe but `clSetKernelArg`, whose wrapper takes `&mut`.
        unsafe impl Sync for $name {}
    )*};
}

handles! {
    OwnedDevice: clRetainDevice, clReleaseDevice;
    OwnedContext: clRetainContext, clReleaseContext;
    OwnedQueue: clRetainCommandQueue, clReleaseCommandQueue;
    OwnedMem: clRetainMemObject, clReleaseMemObject;
    OwnedSampler: clRetainSampler, clReleaseSampler;
    OwnedProgram: clRetainProgram, clReleaseProgram;
    OwnedKernel: clRetainKernel, clReleaseKernel;
    OwnedEvent: clRetainEvent, clReleaseEvent;
}

impl OwnedMem {
    /// No object. A kernel's argument may be set to it, and every other call refuses it.
    pub(crate) const NULL: Self = Self(std::ptr::null_mut());
}
