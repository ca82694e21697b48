//! Finding a library, platforms and the right device on machines that we do not have.

use clbake::{Context, Device};

use crate::{child::assert_has, fake};

fn best() -> clbake::Result<String> {
    Ok(Context::new()?.device().to_string())
}

#[test]
fn the_default_is_a_discrete_gpu_then_any_gpu_and_a_simulator_last() {
    let child = child!(best).on_fake("");
    for (platforms, expected) in [
        (
            "A=simulator,cpu,integrated;B=discrete;C=discrete",
            "discrete (B)",
        ),
        ("A=simulator,cpu;B=accelerator,integrated", "integrated (B)"),
        ("A=simulator;B=cpu", "cpu (B)"),
        ("A=discrete unavailable;B=simulator", "simulator (B)"),
        ("A=failing;B=;C=mute,cpu", "cpu (C)"),
    ] {
        assert_eq!(
            child.run_with(&[("TEST_DRIVER_PLATFORMS", platforms)]),
            expected
        );
    }
}

#[test]
fn a_platform_that_cannot_win_is_not_started() {
    let child = child!(best).on_fake("A=cpu;B=discrete;C=unwanted");
    for (selector, expected) in [
        ("", "discrete (B)"),
        ("gpu", "discrete (B)"),
        ("0:0", "cpu (A)"),
    ] {
        assert_eq!(child.run_with(&[("CLBAKE_DEVICE", selector)]), expected);
    }
}

#[test]
fn the_variable_selects_by_type_indices_name_vendor_or_platform() {
    let child = child!(best).on_fake("A=simulator;B=;Zeta=mute,cpu,integrated;D=discrete Big");
    for (selector, expected) in [
        ("", "discrete Big (D)"),
        ("GPU", "discrete Big (D)"),
        ("cpu", "cpu (Zeta)"),
        ("simulator", "simulator (A)"),
        ("2:1", "cpu (Zeta)"),
        ("bIG", "discrete Big (D)"),
        ("vendor 2", "integrated (Zeta)"),
        ("zeta", "integrated (Zeta)"),
    ] {
        assert_eq!(child.run_with(&[("CLBAKE_DEVICE", selector)]), expected);
    }
    assert_has(
        child.run_with(&[("CLBAKE_DEVICE", "accelerator")]),
        "NoDevice: no OpenCL device matches CLBAKE_DEVICE=accelerator. The devices are:
  0:0  simulator  simulator (A), by Vendor 0
  2:1  cpu  cpu (Zeta), by Vendor 2
  2:2  gpu  integrated (Zeta), by Vendor 2
  3:0  gpu  discrete Big (D), by Vendor 3",
    );
    let alone = [
        ("CLBAKE_DEVICE", "gpu"),
        ("TEST_DRIVER_PLATFORMS", "A=simulator"),
    ];
    assert_eq!(child.run_with(&alone), "simulator (A)");
    let error = child.run_with(&[("CLBAKE_DEVICE", "1")]);
    assert_has(
        error,
        "InvalidArgument: CLBAKE_DEVICE: `1` is not a device selector",
    );
}

#[test]
fn no_platform_and_no_device_say_what_there_is() {
    let child = child!(best).on_fake("");
    assert_has(
        child.run(),
        "NoPlatform: found no OpenCL platform: the library ",
    );
    let failing = child.run_with(&[("TEST_DRIVER_FAIL", "clGetPlatformIDs=-6")]);
    assert_has(
        failing,
        "lists no platform: clGetPlatformIDs failed with CL_OUT_OF_HOST_MEMORY (-6)",
    );
    assert_has(
        child.run_with(&[("TEST_DRIVER_PLATFORMS", "A=;B=failing;rusticl=")]),
        "NoDevice: found no OpenCL device. The platforms are:
  0  A: no device
  1  B: clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY (-6)
  2  rusticl: no device (set RUSTICL_ENABLE",
    );
}

#[test]
fn no_match_says_why_other_platforms_offer_nothing() {
    let child = child!(best).on_fake("A=failing;B=cpu;NVIDIA CUDA=");
    let outcome = child.run_with(&[("CLBAKE_DEVICE", "gpu")]);
    assert!(!outcome.contains("`fork`"), "{outcome}");
    assert_has(
        outcome,
        "These platforms offer no device:
  0  A: clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY (-6)
  2  NVIDIA CUDA: no device",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_gpu_that_is_lost_in_a_fork_is_explained() {
    let child = child!(|| {
        clbake::Platform::all()?;
        Ok(crate::child::in_fork(best))
    });
    let child = child.on_fake("NVIDIA CUDA=;B=cpu");
    assert_has(
        child.run_with(&[("CLBAKE_DEVICE", "gpu")]),
        "NVIDIA CUDA: no device (it lists none in a child that `fork` made",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn an_unregistered_driver_is_pointed_out() {
    let child = child!(best).on_fake("");
    let (folder, driver) = (child.path(""), child.path("libnvidia-opencl.so.1"));
    std::fs::write(&driver, "").unwrap();
    let child = child
        .set("LD_LIBRARY_PATH", folder)
        .set("CLBAKE_DEVICE", "gpu");
    let note = format!("NVIDIA's driver is installed as {}", driver.display());

    assert_has(child.run(), &note);
    assert_has(child.run_with(&[("OPENCL_DYLIB_PATH", "./none.so")]), &note);
    assert_has(child.run_with(&[("TEST_DRIVER_PLATFORMS", "A=")]), &note);
    assert_has(child.run_with(&[("TEST_DRIVER_PLATFORMS", "A=cpu")]), &note);
    assert!(
        !child
            .run_with(&[("TEST_DRIVER_PLATFORMS", "NVIDIA CUDA=cpu")])
            .contains(&note)
    );
}

#[test]
fn an_explicit_library_is_used_and_opencl3_is_told_apart() {
    let child = child!(|| {
        // SAFETY: the one does not exist, and the other is the fake driver.
        let load = |path| unsafe { clbake::load_library(path) };
        assert_has(load("./none.so".into()).unwrap_err(), "./none.so: ");
        load(fake::library())?;
        load(fake::library())?;
        assert_has(
            load("./other.so".into()).unwrap_err(),
            "this process already uses ",
        );
        let context = Context::new()?;
        assert_eq!(context.device().to_string(), "cpu (A)");
        context.to_opencl3().map(|_| "shared".into())
    });
    let child = child.on_fake("A=cpu");
    assert_eq!(child.run(), "shared");
    let error = child.unset("OPENCL_DYLIB_PATH").run();
    assert_has(&error, "Unsupported: cannot share objects with opencl3");
    assert_has(
        &error,
        &format!("OPENCL_DYLIB_PATH={}", fake::library().display()),
    );
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn another_kind_of_library_is_passed_over() {
    let child = child!(best).on_fake("A=cpu");
    let error = child.run_with(&[("OPENCL_DYLIB_PATH", "libm.so.6")]);
    assert_has(error, "  libm.so.6: not an OpenCL library");
    let both = format!("libm.so.6;{}", fake::library().display());
    assert_eq!(child.run_with(&[("OPENCL_DYLIB_PATH", &both)]), "cpu (A)");
}

#[test]
fn devices_of_two_platforms_share_no_context() {
    let child = child!(|| Context::from_devices(&Device::all()?).map(|_| String::new()));
    let error = child.on_fake("A=cpu;B=discrete").run();
    assert_has(error, "cpu (A) and discrete (B) are of different platforms");
}

#[test]
fn a_property_that_a_device_lacks_is_absent() {
    let child = child!(|| {
        let device = Device::best()?;
        assert_eq!(device.max_compute_units(), None);
        let lines = device
            .properties()
            .into_iter()
            .map(|p| format!("{} {p}\n", p.name));
        Ok(lines.collect())
    });
    let list = child.on_fake("A=cpu").run();
    assert!(!list.contains("CL_DEVICE_MAX_COMPUTE_UNITS"));
    assert_has(
        &list,
        "CL_DEVICE_SINGLE_FP_CONFIG CL_FP_INF_NAN | CL_FP_FMA | 0x80000000\n",
    );
    assert_has(&list, "CL_DEVICE_GLOBAL_MEM_SIZE 1.5 GiB\n");
    assert_has(&list, "CL_DEVICE_MAX_WORK_ITEM_SIZES 256 x 256 x 64\n");
    assert_has(&list, "CL_DEVICE_EXTENSIONS none\n");
}
