//! The same application with `opencl3` alone.

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices},
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_READ_WRITE},
    program::Program,
    types::CL_BLOCKING,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(get_all_devices(CL_DEVICE_TYPE_ALL)?[0]);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, include_str!("vec_add.cl"), "")?;
    let kernel = Kernel::create(&program, "vec_add")?;
    let mut values = [1.0f32, 2.0];
    // SAFETY: each buffer holds `n` elements, and the transfers block.
    unsafe {
        let mut a = Buffer::create(&context, CL_MEM_READ_WRITE, 2, std::ptr::null_mut())?;
        let out = Buffer::create(&context, CL_MEM_READ_WRITE, 2, std::ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut a, CL_BLOCKING, 0, &values, &[])?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&a).set_arg(&a).set_arg(&out).set_arg(&2u32);
        launch.set_global_work_size(2).enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut values, &[])?;
    }
    assert_eq!(values, [2.0, 4.0]);
    Ok(())
}
