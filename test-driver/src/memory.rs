//! Buffers without contents. Each command on one prints a line, for the test to read.

use opencl_sys::CL_SUCCESS;

use crate::{Handle, created, status_of};

#[unsafe(no_mangle)]
extern "system" fn clCreateBuffer(
    _: Handle,
    _: u64,
    _: usize,
    _: usize,
    status: Option<&mut i32>,
) -> Handle {
    created(1, status_of("clCreateBuffer"), status)
}

#[unsafe(no_mangle)]
extern "system" fn clEnqueueFillBuffer(
    _: Handle,
    _: Handle,
    _: usize,
    _: usize,
    offset: usize,
    size: usize,
    _: u32,
    _: usize,
    event: Option<&mut Handle>,
) -> i32 {
    let with = if event.is_some() { "with" } else { "without" };
    eprintln!("fill {offset}..{} {with} an event", offset + size);
    if let Some(event) = event {
        *event = 1;
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
extern "system" fn clEnqueueCopyBuffer(
    _: Handle,
    _: Handle,
    _: Handle,
    _: usize,
    to: usize,
    size: usize,
    _: u32,
    _: usize,
    _: usize,
) -> i32 {
    eprintln!("copy to {to}..{}", to + size);
    CL_SUCCESS
}
