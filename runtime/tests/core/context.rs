//! Finding devices, making contexts, and sharing them with `opencl3`.

use std::{sync::Barrier, thread};

use clbake::{
    Context, Device, Error, ErrorKind, Platform, Program, PropertyValue, Selector, Version,
    opencl3::{
        self,
        command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue},
        error_codes::ClError,
    },
};

use crate::{answer, child::assert_has};

#[test]
fn the_main_types_cross_threads_and_errors_are_small() {
    fn shared<T: Send + Sync + Clone + 'static>() {}
    shared::<(Context, Device, Platform, Program, Error)>();
    assert_eq!(size_of::<clbake::Result<()>>(), size_of::<usize>());
}

#[test]
fn every_selector_finds_the_device_that_it_describes() {
    let device = Device::best().unwrap();
    let (platform, index) = (device.platform().index(), device.index().unwrap());
    for selector in [
        Selector::Type(device.device_type()),
        Selector::Name(device.name().to_uppercase()),
        Selector::Vendor(device.vendor().to_lowercase()),
        format!("{platform}:{index}").parse().unwrap(),
        device.name()[1..].parse().unwrap(),
    ] {
        assert!(
            selector.devices().unwrap().contains(&device),
            "{selector:?}"
        );
    }
    assert_eq!(Device::find(|other| *other == device).unwrap(), device);
    assert_eq!(
        Platform::all().unwrap()[platform].devices().unwrap()[index],
        device
    );
}

#[test]
fn no_match_lists_the_candidates() {
    let child = child!(|| Ok(Context::new()?.device().to_string()));
    let error = child.run_with(&[("CLBAKE_DEVICE", "Abacus")]);
    assert_has(
        &error,
        "NoDevice: no OpenCL device matches CLBAKE_DEVICE=Abacus.",
    );
    for device in Device::all().unwrap() {
        assert_has(&error, device.name());
    }
}

#[test]
fn half_an_index_is_no_selector() {
    for text in [
        "",
        " ",
        "0",
        "0:",
        ":1",
        "0:1:2",
        "0:99999999999999999999999",
    ] {
        let error = text.parse::<Selector>().unwrap_err();
        assert_has(error, "PLATFORM:DEVICE");
    }
    assert_eq!(
        "4090".parse::<Selector>().unwrap(),
        Selector::Text("4090".into())
    );
    assert_eq!(" 1 : 2 ".parse::<Selector>().unwrap().to_string(), "1:2");
}

#[test]
fn threads_that_start_together_all_find_the_device() {
    let child = child!(|| {
        let barrier = Barrier::new(8);
        let work = || {
            barrier.wait();
            answer::run(&Program::from_source(&answer::context(), answer::SOURCE)?)
        };
        let answers: clbake::Result<Vec<_>> = thread::scope(|scope| {
            let threads = [(); 8].map(|()| scope.spawn(work));
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .collect()
        });
        Ok(format!("{:?}", answers?))
    });
    assert_eq!(child.run(), format!("{:?}", [42; 8]));
}

#[test]
fn typed_properties_agree_with_the_list() {
    let device = Device::best().unwrap();
    let properties = device.properties();
    let value = |name| &properties.iter().find(|p| p.name == name).unwrap().value;
    assert_eq!(
        *value("CL_DEVICE_NAME"),
        PropertyValue::Text(device.name().into())
    );
    assert_eq!(
        *value("CL_DEVICE_LOCAL_MEM_SIZE"),
        PropertyValue::Bytes(device.local_mem_size())
    );
    let units = device.max_compute_units().unwrap();
    assert_eq!(
        *value("CL_DEVICE_MAX_COMPUTE_UNITS"),
        PropertyValue::Number(units.into())
    );
    let sizes = device.max_work_item_sizes().to_vec();
    assert_eq!(
        *value("CL_DEVICE_MAX_WORK_ITEM_SIZES"),
        PropertyValue::Sizes(sizes)
    );
    assert!(
        device
            .single_fp_config()
            .unwrap()
            .contains(opencl3::device::CL_FP_INF_NAN)
    );
    assert!(device.opencl_version() >= Version::new(1, 2));
}

#[test]
fn sizes_are_readable() {
    for (bytes, text) in [
        (0, "0 B"),
        (1000, "1000 B"),
        (48 << 10, "48 KiB"),
        (100 << 20, "100 MiB"),
        (23_126_052_864, "21.54 GiB"),
        (u64::MAX, "16777216 TiB"),
    ] {
        assert_eq!(PropertyValue::Bytes(bytes).to_string(), text);
    }
}

#[test]
fn errors_of_opencl3_keep_their_name_and_number() {
    for (code, text) in [
        (-5, "CL_OUT_OF_RESOURCES (-5)"),
        (-1121, "CL_CONTEXT_TERMINATED_KHR (-1121)"),
        (-9999, "an unknown code (-9999)"),
    ] {
        let error = Error::from(ClError(code));
        assert_eq!(
            format!("{error:?}"),
            format!("an OpenCL call failed with {text}")
        );
        assert_eq!(error.code(), Some(code));
    }
    for code in (-72..0).filter(|code| !(-29..=-20).contains(code)) {
        assert!(Error::from(ClError(code)).code_name().is_some(), "{code}");
    }
}

#[test]
fn a_context_needs_distinct_devices() {
    let device = Device::best().unwrap();
    assert_has(
        Context::from_devices(&[]).unwrap_err(),
        "at least one device",
    );
    let twice = Context::from_devices(&[device.clone(), device]);
    assert_has(twice.unwrap_err(), "is listed twice");
}

// `opencl3` calls Oclgrind without taking turns, so these have a process to themselves.

#[test]
fn a_context_of_opencl3_is_adopted_and_outlived() {
    let child = child!(|| {
        let device = opencl3::device::Device::new(Device::best()?.raw());
        let theirs = opencl3::context::Context::from_device(&device)?;
        let queue = CommandQueue::create_default(&theirs, 0)?;
        let ours = Context::from_opencl3(&theirs, &queue)?;
        assert_eq!(ours.to_opencl3()?.get(), theirs.get());
        assert_eq!(*ours.device(), Device::best()?);
        drop((queue, theirs));
        Ok(answer::run(&Program::from_source(&ours, answer::SOURCE)?)?.to_string())
    });
    assert_eq!(child.run(), "42");
}

#[test]
fn a_foreign_or_out_of_order_queue_is_refused() {
    let child = child!(|| {
        let (first, second) = (Context::new()?, Context::new()?);
        let (theirs, other) = (first.to_opencl3()?, second.to_opencl3()?);
        let foreign = Context::from_opencl3(&theirs, &CommandQueue::create_default(&other, 0)?);
        let flag = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        match CommandQueue::create_default(&theirs, flag) {
            Ok(queue) => {
                let error = Context::from_opencl3(&theirs, &queue).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::InvalidArgument);
                assert_has(error, "out-of-order");
            }
            Err(_) => assert!(!first.device().queue_properties().unwrap().contains(flag)),
        }
        Ok(foreign.unwrap_err().to_string())
    });
    assert_eq!(
        child.run(),
        "cannot adopt a queue that belongs to another context"
    );
}

#[test]
fn a_missing_library_says_what_was_tried() {
    let child = child!(|| Ok(Context::new()?.device().to_string()));
    let error = child.run_with(&[("OPENCL_DYLIB_PATH", "./first.so;./second.so")]);
    assert_has(
        &error,
        "NoLibrary: found no OpenCL library. Tried:\n  ./first.so: ",
    );
    assert_has(&error, "\n  ./second.so: ");
    assert_has(&error, "Correct OPENCL_DYLIB_PATH");
}
