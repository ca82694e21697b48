//! One function for each entry point of the loaded library, under its C name and with its C contract.
//!
//! An entry point that the library lacks fails with [`MISSING_FUNCTION`].

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::{
    ffi::{CStr, c_char, c_void},
    mem, ptr,
};

use dlopen2::raw::Library;
use opencl3::types::*;

use super::{admission, library};

/// The status of a call that the library does not export; `opencl3` uses the same number.
pub(super) const MISSING_FUNCTION: cl_int = -2001;

/// The status of a call that a forked child may not make. No driver uses this number.
pub(super) const REFUSED_AFTER_FORK: cl_int = cl_int::MIN;

type Out = *mut c_void;
type In = *const c_void;
type Sizes = *const usize;
type Events = *const cl_event;

/// Finds the entry points of a library.
struct Lookup<'a> {
    library: &'a Library,
    /// `loadOpenCLPointer`. On Pixel phones, `libOpenCL-pixel.so` gives its entry points through this
    /// function, and only once `enableOpenCL` has been called.
    load_pointer: Option<unsafe extern "C" fn(*const c_char) -> In>,
}

impl<'a> Lookup<'a> {
    /// # Safety
    /// `library` is an OpenCL library.
    unsafe fn new(library: &'a Library) -> Self {
        // SAFETY: these are the signatures that TensorFlow Lite uses for the two functions.
        let load_pointer = unsafe {
            if let Ok(enable) = library.symbol::<unsafe extern "C" fn()>("enableOpenCL") {
                enable();
            }
            library.symbol("loadOpenCLPointer").ok()
        };
        Self {
            library,
            load_pointer,
        }
    }

    /// Null if the library lacks it. `name` ends in a NUL. One lookup for all signatures compiles
    /// sooner than one for each.
    fn address(&self, name: &str) -> In {
        let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
        // SAFETY: the function takes any name, and any symbol has an address.
        unsafe {
            let loaded = self.load_pointer.map(|load| load(name.as_ptr()));
            let loaded = loaded.filter(|address| !address.is_null());
            loaded
                .or_else(|| self.library.symbol_cstr(name).ok())
                .unwrap_or(ptr::null())
        }
    }
}

macro_rules! calls {
    (
        status { $($name:ident($($arg:ident: $ty:ty),*);)* }
        pointer { $($maker:ident($($maker_arg:ident: $maker_ty:ty),*);)* }
    ) => {
        pub(super) struct Table {
            $(pub(super) $name: Option<unsafe extern "system" fn($($ty),*) -> cl_int>,)*
            $($maker: Option<unsafe extern "system" fn($($maker_ty,)* *mut cl_int) -> Out>,)*
        }

        impl Table {
            /// # Safety
            /// `library` is an OpenCL library, and outlives the table.
            #[allow(clippy::missing_transmute_annotations)]
            pub(super) unsafe fn of(library: &Library) -> Self {
                // SAFETY: the signatures are those of the OpenCL headers, and null is `None`.
                unsafe {
                    let lookup = Lookup::new(library);
                    Self {
                        $($name: mem::transmute(lookup.address(concat!(stringify!($name), "\0"))),)*
                        $($maker: mem::transmute(lookup.address(concat!(stringify!($maker), "\0"))),)*
                    }
                }
            }
        }

        $(#[inline]
        pub(super) unsafe fn $name($($arg: $ty),*) -> cl_int {
            let Some(Table { $name: Some(call), .. }) = library::table() else {
                return MISSING_FUNCTION;
            };
            let Ok(_turn) = admission::enter() else {
                return REFUSED_AFTER_FORK;
            };
            // SAFETY: the caller keeps the C function's contract.
            unsafe { call($($arg),*) }
        })*

        $(#[inline]
        pub(super) unsafe fn $maker($($maker_arg: $maker_ty,)* status: &mut cl_int) -> Out {
            let Some(Table { $maker: Some(call), .. }) = library::table() else {
                *status = MISSING_FUNCTION;
                return ptr::null_mut();
            };
            let Ok(_turn) = admission::enter() else {
                *status = REFUSED_AFTER_FORK;
                return ptr::null_mut();
            };
            // SAFETY: the caller keeps the C function's contract.
            unsafe { call($($maker_arg,)* status) }
        })*
    };
}

calls! {
    status {
        clGetPlatformIDs(room: u32, platforms: *mut cl_platform_id, count: *mut u32);
        clGetPlatformInfo(platform: cl_platform_id, name: u32, room: usize, value: Out, size: *mut usize);
        clGetDeviceIDs(platform: cl_platform_id, kind: u64, room: u32, devices: *mut cl_device_id, count: *mut u32);
        clGetDeviceInfo(device: cl_device_id, name: u32, room: usize, value: Out, size: *mut usize);
        clCreateSubDevices(device: cl_device_id, properties: *const isize, room: u32, devices: *mut cl_device_id, count: *mut u32);
        clRetainDevice(device: cl_device_id);
        clReleaseDevice(device: cl_device_id);

        clRetainContext(context: cl_context);
        clReleaseContext(context: cl_context);
        clGetContextInfo(context: cl_context, name: u32, room: usize, value: Out, size: *mut usize);

        clRetainCommandQueue(queue: cl_command_queue);
        clReleaseCommandQueue(queue: cl_command_queue);
        clGetCommandQueueInfo(queue: cl_command_queue, name: u32, room: usize, value: Out, size: *mut usize);
        clFlush(queue: cl_command_queue);
        clFinish(queue: cl_command_queue);

        clRetainMemObject(memory: cl_mem);
        clReleaseMemObject(memory: cl_mem);
        clGetMemObjectInfo(memory: cl_mem, name: u32, room: usize, value: Out, size: *mut usize);
        clGetImageInfo(image: cl_mem, name: u32, room: usize, value: Out, size: *mut usize);
        clGetSupportedImageFormats(context: cl_context, flags: u64, kind: u32, room: u32, formats: *mut cl_image_format, count: *mut u32);
        clRetainSampler(sampler: cl_sampler);
        clReleaseSampler(sampler: cl_sampler);

        clRetainProgram(program: cl_program);
        clReleaseProgram(program: cl_program);
        clBuildProgram(program: cl_program, count: u32, devices: *const cl_device_id, options: *const c_char, notify: In, data: Out);
        clCompileProgram(program: cl_program, count: u32, devices: *const cl_device_id, options: *const c_char, headers: u32, header_programs: *const cl_program, header_names: *const *const c_char, notify: In, data: Out);
        clGetProgramInfo(program: cl_program, name: u32, room: usize, value: Out, size: *mut usize);
        clGetProgramBuildInfo(program: cl_program, device: cl_device_id, name: u32, room: usize, value: Out, size: *mut usize);

        clRetainKernel(kernel: cl_kernel);
        clReleaseKernel(kernel: cl_kernel);
        clSetKernelArg(kernel: cl_kernel, index: u32, size: usize, value: In);
        clGetKernelInfo(kernel: cl_kernel, name: u32, room: usize, value: Out, size: *mut usize);
        clGetKernelArgInfo(kernel: cl_kernel, index: u32, name: u32, room: usize, value: Out, size: *mut usize);
        clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, name: u32, room: usize, value: Out, size: *mut usize);

        clWaitForEvents(count: u32, events: Events);
        clRetainEvent(event: cl_event);
        clReleaseEvent(event: cl_event);
        clSetEventCallback(event: cl_event, status: cl_int, notify: extern "system" fn(cl_event, cl_int, Out), data: Out);
        clGetEventInfo(event: cl_event, name: u32, room: usize, value: Out, size: *mut usize);
        clGetEventProfilingInfo(event: cl_event, name: u32, room: usize, value: Out, size: *mut usize);

        clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: u32, offset: usize, size: usize, to: Out, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: u32, offset: usize, size: usize, from: In, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueFillBuffer(queue: cl_command_queue, buffer: cl_mem, pattern: In, pattern_size: usize, offset: usize, size: usize, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueCopyBuffer(queue: cl_command_queue, from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueReadBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row_pitch: usize, slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, to: Out, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueWriteBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row_pitch: usize, slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, from: In, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueCopyBufferRect(queue: cl_command_queue, from: cl_mem, to: cl_mem, from_origin: Sizes, to_origin: Sizes, region: Sizes, from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking: u32, origin: Sizes, region: Sizes, row_pitch: usize, slice_pitch: usize, to: Out, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking: u32, origin: Sizes, region: Sizes, row_pitch: usize, slice_pitch: usize, from: In, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueFillImage(queue: cl_command_queue, image: cl_mem, color: In, origin: Sizes, region: Sizes, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueCopyImage(queue: cl_command_queue, from: cl_mem, to: cl_mem, from_origin: Sizes, to_origin: Sizes, region: Sizes, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueCopyBufferToImage(queue: cl_command_queue, from: cl_mem, to: cl_mem, offset: usize, origin: Sizes, region: Sizes, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueCopyImageToBuffer(queue: cl_command_queue, from: cl_mem, to: cl_mem, origin: Sizes, region: Sizes, offset: usize, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueUnmapMemObject(queue: cl_command_queue, memory: cl_mem, mapped: Out, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueMarkerWithWaitList(queue: cl_command_queue, waits: u32, wait: Events, event: *mut cl_event);
        clEnqueueBarrierWithWaitList(queue: cl_command_queue, waits: u32, wait: Events, event: *mut cl_event);
    }
    // Each of these takes the place for its status as a further, last argument.
    pointer {
        clCreateContext(properties: *const isize, count: u32, devices: *const cl_device_id, notify: In, data: Out);
        clCreateCommandQueue(context: cl_context, device: cl_device_id, properties: u64);
        clCreateBuffer(context: cl_context, flags: u64, size: usize, host: Out);
        clCreateSubBuffer(buffer: cl_mem, flags: u64, kind: u32, region: In);
        clCreateImage(context: cl_context, flags: u64, format: *const cl_image_format, description: *const cl_image_desc, host: Out);
        clCreateSampler(context: cl_context, normalized: u32, addressing: u32, filter: u32);
        clCreateProgramWithSource(context: cl_context, count: u32, texts: *const *const c_char, lengths: Sizes);
        clCreateProgramWithBinary(context: cl_context, count: u32, devices: *const cl_device_id, lengths: Sizes, binaries: *const *const u8, statuses: *mut cl_int);
        clCreateProgramWithIL(context: cl_context, il: In, length: usize);
        clLinkProgram(context: cl_context, count: u32, devices: *const cl_device_id, options: *const c_char, units: u32, unit_programs: *const cl_program, notify: In, data: Out);
        clCreateKernel(program: cl_program, name: *const c_char);
        clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: u32, flags: u64, offset: usize, size: usize, waits: u32, wait: Events, event: *mut cl_event);
    }
}
