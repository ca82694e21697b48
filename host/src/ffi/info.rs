//! The `clGet*Info` functions.

use std::{ffi::c_void, ptr};

use bytemuck::Pod;

use super::{
    DeviceHandle, OwnedContext, OwnedEvent, OwnedKernel, OwnedMem, OwnedProgram, OwnedQueue,
    PlatformHandle, call,
};
use crate::error::Result;

/// One property of one object, which can be read as a value, a list or text.
#[derive(Clone, Copy)]
pub(crate) struct Info<'a> {
    subject: Subject<'a>,
    name: u32,
}

/// What is asked about. Each has a C function of its own.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Platform(&'a PlatformHandle),
    Device(&'a DeviceHandle),
    Context(&'a OwnedContext),
    Queue(&'a OwnedQueue),
    Memory(&'a OwnedMem),
    Image(&'a OwnedMem),
    Program(&'a OwnedProgram),
    Build(&'a OwnedProgram, &'a DeviceHandle),
    Kernel(&'a OwnedKernel),
    Parameter(&'a OwnedKernel, u32),
    WorkGroup(&'a OwnedKernel, &'a DeviceHandle),
    Event(&'a OwnedEvent),
    Profiling(&'a OwnedEvent),
}

macro_rules! subjects {
    ($($handle:ident::$method:ident($($arg:ident: $ty:ty)?) => $subject:ident;)*) => {$(
        impl $handle {
            pub(crate) fn $method<'a>(&'a self, $($arg: $ty,)? name: u32) -> Info<'a> {
                Info { subject: Subject::$subject(self $(, $arg)?), name }
            }
        }
    )*};
}

subjects! {
    PlatformHandle::info() => Platform;
    DeviceHandle::info() => Device;
    OwnedContext::info() => Context;
    OwnedQueue::info() => Queue;
    OwnedMem::info() => Memory;
    OwnedMem::image_info() => Image;
    OwnedProgram::info() => Program;
    OwnedProgram::build_info(device: &'a DeviceHandle) => Build;
    OwnedKernel::info() => Kernel;
    OwnedKernel::parameter_info(index: u32) => Parameter;
    OwnedKernel::work_group_info(device: &'a DeviceHandle) => WorkGroup;
    OwnedEvent::info() => Event;
    OwnedEvent::profiling_info() => Profiling;
}

impl Info<'_> {
    /// A value of fixed size. Ask for an object as a `usize`, which gives its address.
    pub(crate) fn value<T: Pod>(self) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: `value` has this size, and any bytes are a valid `T`.
        unsafe { self.get(size_of::<T>(), (&raw mut value).cast(), ptr::null_mut())? };
        Ok(value)
    }

    /// An array of any length.
    pub(crate) fn list<T: Pod>(self) -> Result<Vec<T>> {
        let mut size = 0;
        // SAFETY: only the size is asked for.
        unsafe { self.get(0, ptr::null_mut(), &raw mut size)? };
        let mut list = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
        if size > 0 {
            // SAFETY: `list` has at least this size, and any bytes are a valid `T`.
            unsafe { self.get(size, list.as_mut_ptr().cast(), ptr::null_mut())? };
        }
        Ok(list)
    }

    /// A C string.
    pub(crate) fn text(self) -> Result<String> {
        let bytes = self.list::<u8>()?;
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    /// # Safety
    /// `value` has `room` bytes that can be written, and `size` is null or can be written.
    pub(super) unsafe fn get(
        self,
        room: usize,
        value: *mut c_void,
        size: *mut usize,
    ) -> Result<()> {
        macro_rules! ask {
            ($function:ident($($object:expr),*)) => {
                // SAFETY: the subject borrows its handles, and the caller vouches for the rest.
                unsafe { call!($function($($object,)* self.name, room, value, size)) }
            };
        }
        match self.subject {
            Subject::Platform(platform) => ask!(clGetPlatformInfo(platform.raw())),
            Subject::Device(device) => ask!(clGetDeviceInfo(device.raw())),
            Subject::Context(context) => ask!(clGetContextInfo(context.raw())),
            Subject::Queue(queue) => ask!(clGetCommandQueueInfo(queue.raw())),
            Subject::Memory(memory) => ask!(clGetMemObjectInfo(memory.raw())),
            Subject::Image(image) => ask!(clGetImageInfo(image.raw())),
            Subject::Program(program) => ask!(clGetProgramInfo(program.raw())),
            Subject::Build(program, device) => {
                ask!(clGetProgramBuildInfo(program.raw(), device.raw()))
            }
            Subject::Kernel(kernel) => ask!(clGetKernelInfo(kernel.raw())),
            Subject::Parameter(kernel, index) => ask!(clGetKernelArgInfo(kernel.raw(), index)),
            Subject::WorkGroup(kernel, device) => {
                ask!(clGetKernelWorkGroupInfo(kernel.raw(), device.raw()))
            }
            Subject::Event(event) => ask!(clGetEventInfo(event.raw())),
            Subject::Profiling(event) => ask!(clGetEventProfilingInfo(event.raw())),
        }
    }
}
