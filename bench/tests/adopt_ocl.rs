//! The steps from `ocl` that docs/migrating.md gives. They are tested here, where `ocl` links.

#![cfg(has_ocl)]

use std::mem::ManuallyDrop;

use clbake::opencl3;

#[test]
fn objects_of_ocl_can_be_adopted() -> anyhow::Result<()> {
    let best = clbake::Device::best()?;
    let platform = ocl::Platform::list()[best.platform().index()];
    let device = ocl::Device::list_all(platform)?[best.index().unwrap()];
    let context = ocl::Context::builder()
        .platform(platform)
        .devices(device)
        .build()?;
    let queue = ocl::Queue::new(&context, device, None)?;
    let buffer = ocl::Buffer::builder()
        .queue(queue.clone())
        .len(2)
        .fill_val(1u32)
        .build()?;

    let ctx = clbake::Context::from_opencl3(
        &ManuallyDrop::new(opencl3::context::Context::new(
            context.as_ptr(),
            &[device.as_raw()],
        )),
        &ManuallyDrop::new(opencl3::command_queue::CommandQueue::new(queue.as_ptr(), 3)),
    )?;
    let wrapper = ManuallyDrop::new(opencl3::memory::Buffer::<u32>::new(buffer.as_ptr()));
    // SAFETY: the buffer has been filled, and is never mapped.
    unsafe { clbake::Buffer::from_opencl3(&ctx, &wrapper)? }
        .slice(1..)?
        .fill(7)?;
    drop(ctx);

    let mut values = vec![0; 2];
    buffer.read(&mut values).enq()?;
    assert_eq!(values, [1, 7]);
    Ok(())
}
