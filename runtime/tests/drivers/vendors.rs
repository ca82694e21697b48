//! The faults of drivers that are not installed here, as the fake driver plays them.

use std::env;

use clbake::{__private::identity, Context, Device, Program, Queue, Range, args};
use clbake_bundle::Target;

use crate::{
    child::{Child, assert_has},
    embed::{bundle, embed, entry, load},
};

const AMD: &str = "AMD Accelerated Parallel Processing";

fn launch(range: impl Into<Range>) -> clbake::Result<String> {
    let program = Program::from_source(&Context::new()?, "")?;
    // SAFETY: the fake driver runs nothing.
    unsafe { program.kernel("from_source")?.launch(range, args![])? };
    Ok("launched".into())
}

/// The commands on buffers that reach the driver.
fn commands(child: &Child, platforms: &str) -> Vec<String> {
    let output = child
        .command(&[("TEST_DRIVER_PLATFORMS", platforms)])
        .output()
        .unwrap();
    assert_eq!(crate::child::reported(&output), "");
    String::from_utf8(output.stderr)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn apple_gets_an_event_for_each_fill() {
    let child = child!(|| {
        Context::new()?.zeros::<u8>(64)?.slice(8..)?.fill(1)?;
        Ok(String::new())
    });
    let child = child.on_fake("");
    assert_eq!(
        commands(&child, "Apple=Apple M2"),
        ["fill 0..64 with an event", "fill 8..64 with an event"]
    );
    assert_eq!(
        commands(&child, "A=cpu"),
        ["fill 0..64 without an event", "fill 8..64 without an event"]
    );
}

#[test]
fn the_ticks_of_apples_own_gpus_become_nanoseconds() {
    let child = child!(|| {
        let profile = Queue::profiled(&Context::new()?)?.marker()?.profile()?;
        Ok(format!("{:?}", profile.duration()))
    });
    let child = child.on_fake("");
    let on = |platforms| child.run_with(&[("TEST_DRIVER_PLATFORMS", platforms)]);
    assert_eq!(
        [
            on("Apple=Apple M2"),
            on("Apple=AMD Radeon Pro"),
            on("A=Apple M2")
        ],
        ["125µs", "3µs", "3µs"]
    );
}

#[cfg(target_pointer_width = "64")]
#[test]
fn nvidia_fills_far_into_a_buffer_by_copying() {
    let child = child!(|| {
        Context::new()?.zeros::<u8>(5 << 30)?.slice(..9)?.fill(1)?;
        Ok(String::new())
    });
    let mut commands = commands(&child.on_fake(""), "NVIDIA CUDA=huge");
    assert_eq!(commands.pop().unwrap(), "fill 0..9 without an event");
    let mut end = 0u64;
    for copy in commands {
        let range = copy.strip_prefix(&format!("copy to {end}..")).expect(&copy);
        end = range.parse().unwrap();
    }
    assert_eq!(end, 5 << 30);
}

#[test]
fn a_required_size_may_exceed_the_devices_limit_up_to_the_kernels() {
    let child = child!(|| launch([64, 64])).on_fake(&format!("{AMD}=wide"));
    assert_eq!(child.run(), "launched");
}

#[cfg(target_pointer_width = "64")]
#[test]
fn amd_is_given_no_global_size_that_it_would_truncate() {
    let child = child!(|| {
        launch([1 << 16, 1 << 17])?;
        launch((1 << 32) - 1)?;
        launch(1 << 32)
    });
    let child = child.on_fake(&format!("{AMD}=discrete"));
    assert_has(
        child.run(),
        "the global size 4294967296 is more than the 4294967295 that this device takes in one dimension",
    );
    assert_eq!(
        child.run_with(&[("TEST_DRIVER_PLATFORMS", "A=discrete")]),
        "launched"
    );
}

#[test]
fn intel_chips_of_one_name_share_no_cache_entry() {
    let child = child!(|| Ok(Program::from_source(&Context::new()?, "")?
        .origin()
        .kind()
        .to_string()));
    let child = child.on_fake("");
    let on = |platforms| child.run_with(&[("TEST_DRIVER_PLATFORMS", platforms)]);
    assert_eq!(
        [on("Intel=ip7"), on("Intel=ip8"), on("Intel=ip7")],
        ["source", "source", "cache"]
    );
}

#[test]
fn an_intel_chip_takes_its_own_binary_or_one_of_format_1() {
    let child = child!(|| {
        let context = Context::new()?;
        let baked_for = |isa: &str| {
            let mut driver = identity(context.device()).driver;
            driver.isa = isa.into();
            entry(Target::Device(driver), format!("for '{isa}'").as_bytes())
        };
        let entries = env::var("BAKED")
            .unwrap()
            .split(',')
            .map(baked_for)
            .collect();
        Ok(load(&context, embed(None, bundle(entries)), &[])?.kernel_names()[0].clone())
    });
    let child = child.on_fake("Intel=ip7");
    let from = |baked| child.run_with(&[("BAKED", baked)]);
    assert_eq!(
        from(",IP version 0x00000007"),
        "for 'IP version 0x00000007'"
    );
    assert_eq!(from(",IP version 0x00000008"), "for ''");
    assert_has(from("IP version 0x00000008"), "NotBaked: ");
}

#[test]
fn binaries_that_were_saved_without_the_ip_version_still_load() {
    let child = child!(|| {
        let context = Context::new()?;
        if !std::fs::exists("saved").unwrap() {
            Program::from_source(&context, "")?.save_binaries("saved")?;
        }
        // SAFETY: the fake driver runs nothing.
        let builder = unsafe { Program::builder().saved_binaries("saved") };
        Ok(builder.build(&context)?.origin().kind().to_string())
    });
    let child = child.on_fake("Intel=Graphics");
    child.run();
    assert_eq!(
        child.run_with(&[("TEST_DRIVER_PLATFORMS", "Intel=ip7")]),
        "binary"
    );
}

#[test]
fn an_opencl_1_1_device_is_chosen_last_and_its_failure_names_the_version() {
    let child = child!(|| Ok(format!("{}, {}", Device::best()?, launch(1)?)));
    let child = child.on_fake("Clover=discrete cl11;B=simulator");
    assert_eq!(child.run(), "simulator (B), launched");
    assert_has(
        child.run_with(&[
            ("CLBAKE_DEVICE", "0:0"),
            ("TEST_DRIVER_FAIL", "clBuildProgram=-43"),
        ]),
        "discrete cl11 (Clover) has OpenCL 1.1, and clbake needs 1.2 or later",
    );
}

#[test]
fn the_library_of_pixel_phones_is_enabled_and_asked_for_its_functions() {
    let child = child!(|| launch(1)).on_fake("A=integrated");
    assert_eq!(child.set("TEST_DRIVER_WRAPPED", "1").run(), "launched");
}
