use std::collections::HashSet;

use clbake::{Context, Device, ErrorKind, Queue, Result, args};

use crate::{SOURCE, assert_contains, build, context, refusal};

/// Runs a kernel on each device of a new context.
fn bump_on_each(devices: &[Device]) -> Result<Vec<i32>> {
    let context = Context::from_devices(devices)?;
    let program = build(&context, SOURCE);
    let mut data = context.zeros::<i32>(64)?;
    for device in devices {
        let mut bump = program
            .kernel("bump")?
            .on(&Queue::for_device(&context, device)?)?;
        // SAFETY: one element for each work-item.
        unsafe { bump.launch(64, args![&mut data, 1])? };
    }
    data.to_vec()
}

#[test]
fn sub_devices_run_kernels_or_are_unsupported() -> Result<()> {
    let device = context().device();
    if device.partition_properties().unwrap_or_default().is_empty() {
        for parts in [
            device.partition_equally(1),
            device.partition_by_counts(&[1]),
        ] {
            let error = parts.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert_contains(&error.to_string(), "Use the whole device");
        }
        return Ok(());
    }
    let units = device.max_compute_units().unwrap();
    let half = units.div_ceil(2);
    let parts = device.partition_equally(half)?;
    assert_eq!(parts.len() as u32, units / half);
    for part in &parts {
        assert_eq!((part.max_compute_units(), part.index()), (Some(half), None));
        assert_ne!(part, device);
    }
    assert_eq!(bump_on_each(&parts)?, [parts.len() as i32; 64]);
    drop(parts);
    assert_eq!(bump_on_each(&device.partition_by_counts(&[1])?)?, [1; 64]);

    refusal(device.partition_equally(0));
    refusal(device.partition_equally(units + 1));
    for counts in [&[][..], &[1, 0], &[units, 1], &[u32::MAX, 2]] {
        refusal(device.partition_by_counts(counts));
    }
    Ok(())
}

/// Freeing an event reads its device, and a driver's own thread may be the last to hold the event.
#[test]
fn a_sub_device_lives_as_long_as_its_events() -> Result<()> {
    let device = context().device();
    if device.partition_properties().unwrap_or_default().is_empty() {
        // The test above covers these.
        return Ok(());
    }
    // A freed sub-device leaves its address to a later one.
    let (mut addresses, mut events) = (HashSet::new(), Vec::new());
    for _ in 0..20 {
        let parts = device.partition_by_counts(&[1])?;
        assert!(addresses.insert(parts[0].raw()), "a sub-device was freed");
        let event = Context::from_devices(&parts)?.queue().marker()?;
        event.wait()?;
        events.push(event.to_opencl3()?);
    }
    Ok(())
}
