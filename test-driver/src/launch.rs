//! Kernels without parameters, and launches that can fail as PoCL 7's do: in their event alone.

use opencl_sys::*;

use crate::{Handle, created, machine::device_name, query, sizes, status_of, uint, ulong};

#[unsafe(no_mangle)]
extern "system" fn clCreateKernel(_: Handle, _: usize, status: Option<&mut i32>) -> Handle {
    created(1, status_of("clCreateKernel"), status)
}

query! {
    fn clGetKernelInfo(_kernel: Handle, name: u32) {
        (name == CL_KERNEL_NUM_ARGS).then(|| uint(0))
    }
}

query! {
    fn clGetKernelWorkGroupInfo(_kernel: Handle, device: Handle, name: u32) {
        let is_wide = device_name(device).contains("wide");
        match name {
            CL_KERNEL_WORK_GROUP_SIZE if is_wide => Some(sizes(&[1024])),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE if is_wide => Some(sizes(&[32, 32, 1])),
            CL_KERNEL_WORK_GROUP_SIZE => Some(sizes(&[256])),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Some(sizes(&[32])),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Some(sizes(&[0; 3])),
            CL_KERNEL_LOCAL_MEM_SIZE | CL_KERNEL_PRIVATE_MEM_SIZE => Some(ulong(0)),
            _ => None,
        }
    }
}

#[unsafe(no_mangle)]
extern "system" fn clEnqueueNDRangeKernel(
    _: Handle,
    _: Handle,
    _: u32,
    _: usize,
    _: usize,
    _: usize,
    _: u32,
    _: usize,
    event: Option<&mut Handle>,
) -> i32 {
    if let Some(event) = event {
        *event = 1;
    }
    status_of("clEnqueueNDRangeKernel")
}

query! {
    fn clGetEventInfo(_event: Handle, name: u32) {
        (name == CL_EVENT_COMMAND_EXECUTION_STATUS).then(|| uint(status_of("launch") as u32))
    }
}

#[unsafe(no_mangle)]
extern "system" fn clEnqueueMarkerWithWaitList(
    _: Handle,
    _: u32,
    _: usize,
    event: &mut Handle,
) -> i32 {
    *event = 1;
    CL_SUCCESS
}

#[unsafe(no_mangle)]
extern "system" fn clWaitForEvents(_: u32, _: usize) -> i32 {
    CL_SUCCESS
}

query! {
    fn clGetCommandQueueInfo(_queue: Handle, name: u32) {
        (name == CL_QUEUE_PROPERTIES).then(|| ulong(CL_QUEUE_PROFILING_ENABLE))
    }
}

query! {
    fn clGetEventProfilingInfo(_event: Handle, name: u32) {
        Some(ulong(if name == CL_PROFILING_COMMAND_END { 9000 } else { 6000 }))
    }
}
