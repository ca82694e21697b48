use std::ptr;

use clbake::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use clbake::opencl3::memory::{Buffer as TheirBuffer, CL_MEM_READ_WRITE, ClMem};
use clbake::opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use clbake::{Buffer, Context, Event, Queue, Result, args};

use crate::{SOURCE, assert_contains, build, refusal};

/// A new context, and `opencl3`'s handles to it and to its queue.
fn both() -> Result<(Context, clbake::opencl3::context::Context, CommandQueue)> {
    let ours = Context::new()?;
    let (theirs, queue) = (ours.to_opencl3()?, ours.queue().to_opencl3()?);
    Ok((ours, theirs, queue))
}

#[test]
fn a_program_of_opencl3_adopts_one_kernel() -> Result<()> {
    let (_, theirs, _) = both()?;
    let queue = CommandQueue::create_default(&theirs, 0)?;
    let context = Context::from_opencl3(&theirs, &queue)?;
    let mut bump = build(&context, SOURCE).kernel("bump")?;
    let mut read = [0; 4];
    // SAFETY: the buffer has four elements, which are written first, and is never mapped.
    unsafe {
        let mut buffer =
            TheirBuffer::<i32>::create(&theirs, CL_MEM_READ_WRITE, 4, ptr::null_mut())?;
        let written =
            queue.enqueue_write_buffer(&mut buffer, CL_NON_BLOCKING, 0, &[1, 2, 3, 4], &[])?;
        let written = Event::from_opencl3(&context, &written)?;
        let mut adopted = Buffer::from_opencl3(&context, &buffer)?;
        let done = bump
            .launch_after(&[&written], 4, args![&mut adopted, 10])?
            .to_opencl3()?;
        drop((adopted, bump, context));
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut read, &[done.get()])?;
    }
    assert_eq!(read, [11, 12, 13, 14]);
    Ok(())
}

#[test]
fn a_shared_buffer_outlives_ours_and_follows_other_queues() -> Result<()> {
    let (context, theirs, queue) = both()?;
    let further = Queue::from_opencl3(&context, &CommandQueue::create_default(&theirs, 0)?)?;
    let mut buffer = context.zeros::<u32>(1 << 16)?;
    buffer.alias().on(&further)?.fill(7)?;
    let shared = buffer.to_opencl3()?;
    let mut read = [0; 2];
    // SAFETY: the buffer is longer than both slices.
    unsafe { queue.enqueue_read_buffer(&shared, CL_BLOCKING, 0, &mut read, &[])? };
    assert_eq!(read, [7; 2]);
    buffer.fill(8)?;
    drop(buffer);
    // SAFETY: as above.
    unsafe { queue.enqueue_read_buffer(&shared, CL_BLOCKING, 0, &mut read, &[])? };
    assert_eq!((read, shared.size()?), ([8; 2], 4 << 16));
    Ok(())
}

#[test]
fn a_sub_buffer_goes_there_and_back() -> Result<()> {
    let context = Context::new()?;
    let step = context.device().mem_base_addr_align() as usize / 32;
    let whole = context.zeros::<i32>(3 * step)?;
    let theirs = whole.slice(step..)?.to_opencl3()?;
    assert_eq!((theirs.offset()?, theirs.size()?), (4 * step, 8 * step));
    // SAFETY: it is initialised, and never mapped.
    let back = unsafe { Buffer::from_opencl3(&context, &theirs)? };
    let mut bump = build(&context, SOURCE).kernel("bump")?;
    // SAFETY: the slice is longer than the range.
    unsafe { bump.launch(4, args![&mut back.slice(step..)?, 5])? };
    assert_eq!(whole.to_vec()?[2 * step - 1..][..2], [0, 5]);
    Ok(())
}

#[test]
fn what_cannot_be_shared_is_refused() -> Result<()> {
    let ((context, theirs, queue), other) = (both()?, Context::new()?);
    let buffer = context.zeros::<u8>(4)?;
    // SAFETY: it is initialised, and never mapped.
    refusal(unsafe { Buffer::from_opencl3(&other, &buffer.to_opencl3()?) });
    refusal(buffer.slice(..0)?.to_opencl3());
    refusal(Queue::from_opencl3(&other, &queue));
    refusal(Event::from_opencl3(
        &other,
        &context.queue().marker()?.to_opencl3()?,
    ));
    match CommandQueue::create_default(&theirs, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
        Ok(queue) => assert_contains(
            &refusal(Queue::from_opencl3(&context, &queue)),
            "out-of-order",
        ),
        Err(error) => assert_eq!(error.to_string(), "CL_INVALID_QUEUE_PROPERTIES"),
    }
    Ok(())
}
