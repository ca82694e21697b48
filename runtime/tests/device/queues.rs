use std::time::Duration;

use clbake::{Buffer, Context, Device, DeviceType, Queue, Range, Result, args};

use crate::{SOURCE, assert_contains, build, context, kernel, refusal};

/// Some tens of milliseconds of `churn`.
fn rounds() -> u32 {
    match context().device().device_type() {
        DeviceType::Simulator => 1000,
        // llvmpipe ends any loop after 65535 rounds.
        _ if context().device().platform().name() == "rusticl" => 60_000,
        _ => 3_000_000,
    }
}

/// What `churn` makes of `input`.
fn churned(input: u32) -> u32 {
    (0..rounds()).fold(0u32, |x, _| x.wrapping_mul(1_664_525).wrapping_add(input))
}

fn start_churn(input: &Buffer<u32>, out: &mut Buffer<u32>, queue: &Queue) -> Result<()> {
    assert!(!input.is_empty() && !out.is_empty());
    // SAFETY: one work-item touches the first element of each buffer.
    unsafe {
        kernel("churn")
            .on(queue)?
            .launch(1, args![input, out, rounds()])
    }
}

/// Keeps `queue` busy with a write of `churned(1)` to the first element.
pub fn start_slow_write(out: &mut Buffer<u32>, queue: &Queue) -> Result<()> {
    start_churn(&context().upload(&[1])?, out, queue)
}

fn queues<const N: usize>() -> [Queue; N] {
    [(); N].map(|()| Queue::new(context()).unwrap())
}

#[test]
fn a_read_waits_for_a_write_on_another_queue() -> Result<()> {
    let [first, second, third] = queues();
    let mut data = context().zeros(1)?;
    let mut copy = context().zeros(1)?.on(&third)?;
    let elsewhere = data.alias().on(&second)?;
    start_slow_write(&mut data, &first)?;
    copy.copy_from(&data)?;
    let read = [elsewhere.to_vec()?, copy.to_vec()?, data.to_vec()?];
    assert_eq!(read, [[churned(1)]; 3]);
    Ok(())
}

#[test]
fn a_write_waits_for_every_read_and_write_on_other_queues() -> Result<()> {
    let [first, second, third] = queues();
    let mut input = context().upload(&[5])?.on(&third)?;
    let (mut a, mut b) = (context().zeros(1)?, context().zeros(1)?);
    start_churn(&input, &mut a, &first)?;
    start_churn(&input, &mut b, &second)?;
    input.write(&[6])?;
    assert_eq!([a.to_vec()?, b.to_vec()?], [[churned(5)]; 2]);

    start_churn(&input, &mut a, &first)?;
    a.alias().on(&second)?.fill(1)?;
    first.finish()?;
    assert_eq!(a.to_vec()?, [1]);
    Ok(())
}

#[test]
fn a_writer_that_reads_again_is_waited_for_again() -> Result<()> {
    let [first, second] = queues();
    let mut input = context().zeros(1)?.on(&first)?;
    let (mut elsewhere, mut out) = (input.alias().on(&second)?, context().zeros(1)?);
    input.write(&[5])?;
    assert_eq!(elsewhere.to_vec()?, [5]);
    start_churn(&input, &mut out, &first)?;
    elsewhere.write(&[6])?;
    assert_eq!(out.to_vec()?, [churned(5)]);
    Ok(())
}

#[test]
fn dropped_queues_are_still_waited_for() -> Result<()> {
    let mut input = context().upload(&[5])?;
    let mut outs = Vec::new();
    for queue in queues::<3>() {
        let mut out = context().zeros(1)?;
        start_churn(&input, &mut out, &queue)?;
        outs.push(out);
    }
    input.write(&[6])?;
    let expected = [churned(5)];
    outs.iter()
        .try_for_each(|out| out.to_vec().map(|out| assert_eq!(out, expected)))
}

#[test]
fn more_queues_than_a_set_has_bits_stay_in_order() -> Result<()> {
    let queues = queues::<70>();
    let mut data = context().zeros::<i32>(4)?;
    let mut bump = kernel("bump");
    for queue in queues.iter().chain(&queues[66..]) {
        bump = bump.on(queue)?;
        // SAFETY: one element for each work-item.
        unsafe { bump.launch(4, args![&mut data, 1])? };
    }
    assert_eq!(data.on(&queues[68])?.to_vec()?, [74; 4]);
    Ok(())
}

#[test]
fn a_buffer_moves_between_all_devices_of_a_context() -> Result<()> {
    let devices = Device::best()?.platform().devices()?;
    let context = Context::from_devices(&devices)?;
    let mut bump = build(&context, SOURCE).kernel("bump")?;
    let mut data = context.zeros::<i32>(4)?;
    for device in devices.iter().chain(&devices) {
        bump = bump.on(&Queue::for_device(&context, device)?)?;
        assert_eq!(bump.queue().device(), device);
        // SAFETY: one element for each work-item.
        unsafe { bump.launch(4, args![&mut data, 1])? };
    }
    assert_eq!(data.to_vec()?, [2 * devices.len() as i32; 4]);
    Ok(())
}

#[test]
fn events_order_commands_that_share_nothing() -> Result<()> {
    let [first, second, third] = queues();
    let mut nothing = crate::nothing().on(&second)?;
    for range in [Range::new(1), Range::new(0)] {
        start_slow_write(&mut context().zeros(1)?, &first)?;
        let slow = first.marker()?;
        // SAFETY: the kernel does nothing.
        unsafe { nothing.launch_after(&[&slow], range, args![])?.wait()? };
        assert!(slow.is_done()?);
    }
    start_slow_write(&mut context().zeros(1)?, &first)?;
    let slow = first.marker()?;
    third.wait_for(&slow)?;
    third.finish()?;
    assert!(slow.is_done()?);
    Ok(())
}

#[test]
fn only_a_profiled_queue_has_times() -> Result<()> {
    let (input, mut out) = (context().upload(&[1u32])?, context().zeros::<u32>(1)?);
    let mut profile = |queue: &Queue| {
        let mut churn = kernel("churn").on(queue)?;
        // SAFETY: one work-item touches the first element of each buffer.
        unsafe {
            churn
                .launch_with_event(1, args![&input, &mut out, rounds()])?
                .profile()
        }
    };
    assert_contains(&refusal(profile(&context().queue())), "`Queue::profiled`");
    match profile(&Queue::profiled(context())?) {
        Ok(times) => {
            assert!(times.queued <= times.started, "{times:?}");
            assert!(times.duration() > Duration::from_nanos(100), "{times:?}");
        }
        Err(error) => assert_contains(&error.to_string(), "(rusticl) does not time its commands"),
    }
    Ok(())
}

#[test]
fn queues_and_events_of_another_context_are_refused() -> Result<()> {
    let foreign = Context::new()?.queue();
    let event = foreign.marker()?;
    assert_eq!(
        refusal(kernel("bump").on(&foreign)),
        "the queue and the kernel `bump` belong to different contexts"
    );
    refusal(context().zeros::<u8>(1)?.on(&foreign));
    refusal(context().queue().wait_for(&event));
    // SAFETY: the kernel does nothing.
    let launched = unsafe { crate::nothing().launch_after(&[&event], 1, args![]) };
    assert_contains(
        &refusal(launched),
        "kernel `nothing`: cannot wait for an event of another context",
    );
    Ok(())
}
