//! An `opencl3` program that has moved one of its two kernels to clbake. Both run on the same
//! context, queue and buffers, in the order of the calls.
//!
//! `cargo run --example adopt_opencl3`

use std::{error::Error, ptr};

// An existing program keeps its own dependency on `opencl3`. This is the same crate.
use clbake::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::Device,
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_READ_WRITE},
    program::Program,
    types::CL_BLOCKING,
};

clbake::cl_program!("kernels/vec_add.cl");

const SQUARE: &str = "kernel void square(global float *x) {
    x[get_global_id(0)] *= x[get_global_id(0)];
}";

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::new(clbake::Device::best()?.raw());
    let squares = squared_sums(&device, &[1.0, 2.0, 3.0], &[10.0, 20.0, 30.0])?;
    println!("{squares:?}");
    Ok(())
}

/// The square of each sum of `left` and `right`.
pub(crate) fn squared_sums(
    device: &Device,
    left: &[f32],
    right: &[f32],
) -> Result<Vec<f32>, Box<dyn Error>> {
    assert_eq!(left.len(), right.len());
    let (len, n) = (left.len(), u32::try_from(left.len())?);

    // As it was: the context, the queue, the buffers and the kernel that has not moved.
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let (a, b) = (
        upload(&context, &queue, left)?,
        upload(&context, &queue, right)?,
    );
    let sums = upload(&context, &queue, &vec![0.0; len])?;
    let program = Program::create_and_build_from_source(&context, SQUARE, "")?;
    let square = Kernel::create(&program, "square")?;

    // New: clbake takes references of its own to the same objects, and copies nothing.
    let ctx = clbake::Context::from_opencl3(&context, &queue)?;
    let mut add = vec_add::load(&ctx)?.vec_add()?;
    // SAFETY: the buffers have been written, and are never mapped.
    let adopt = |buffer| unsafe { clbake::Buffer::from_opencl3(&ctx, buffer) };
    let (a, b, out) = (&adopt(&a)?, &adopt(&b)?, &mut adopt(&sums)?);
    add.run(len, vec_add::VecAddArgs { a, b, out, n })?;

    // As it was. The queue is shared, so this runs after the addition.
    let mut squares = vec![0.0; len];
    // SAFETY: there is one work-item for each element, and the read blocks.
    unsafe {
        let mut launch = ExecuteKernel::new(&square);
        launch
            .set_arg(&sums)
            .set_global_work_size(len)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&sums, CL_BLOCKING, 0, &mut squares, &[])?;
    }
    Ok(squares)
}

fn upload(
    context: &Context,
    queue: &CommandQueue,
    data: &[f32],
) -> Result<Buffer<f32>, Box<dyn Error>> {
    // SAFETY: no host memory is kept, and the write blocks.
    unsafe {
        let mut buffer = Buffer::create(context, CL_MEM_READ_WRITE, data.len(), ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, data, &[])?;
        Ok(buffer)
    }
}
