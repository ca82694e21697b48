//! Drivers that fail.

use clbake::{Context, Device, Program, args};

use crate::child::{assert_has, files};

fn build_and_launch() -> clbake::Result<String> {
    let context = Context::from_devices(&Device::all()?)?;
    let program = Program::from_source(&context, "\n\n\n")?;
    // SAFETY: the fake driver runs nothing.
    unsafe { program.kernel("from_source")?.launch(1, args![])? };
    context.finish()?;
    Ok(program.origin().to_string())
}

fn failing(calls: &str) -> [(&str, &str); 1] {
    [("TEST_DRIVER_FAIL", calls)]
}

#[test]
fn a_failed_call_is_named_with_its_code() {
    let child = child!(build_and_launch).on_fake("A=cpu");
    assert_eq!(
        child.run_with(&failing("clCreateContext=-9999")),
        "Driver: cannot create a context on cpu (A): clCreateContext failed with an unknown code (-9999)"
    );
    assert_has(
        child.run_with(&failing("clCreateCommandQueue=-1121")),
        "clCreateCommandQueue failed with CL_CONTEXT_TERMINATED_KHR (-1121)",
    );
}

#[test]
fn a_failed_release_does_not_panic() {
    let child = child!(build_and_launch).on_fake("A=cpu");
    let calls =
        "clReleaseContext=-5,clReleaseCommandQueue=-5,clReleaseProgram=-5,clReleaseKernel=-5";
    assert_eq!(child.run_with(&failing(calls)), "source (not in the cache)");
}

#[test]
fn a_launch_that_fails_only_in_its_event_is_no_success() {
    let error = child!(build_and_launch)
        .on_fake("A=cpu")
        .run_with(&failing("launch=-5"));
    assert_has(&error, "LaunchFailed: ");
    assert_has(&error, "CL_OUT_OF_RESOURCES (-5)");
}

#[test]
fn an_empty_or_missing_log_is_said_to_be_so() {
    let child = child!(build_and_launch).on_fake("A=cpu");
    assert_eq!(
        child.run_with(&failing("clBuildProgram=-11")),
        "Build: cannot build `program`: clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)
device: cpu (A), driver 1.0
options: -cl-std=CL1.2 -cl-kernel-arg-info
the driver's log is empty"
    );
    let error = child.run_with(&failing("clBuildProgram=-11,clGetProgramBuildInfo=-6"));
    assert_has(
        error,
        "clGetProgramBuildInfo failed with CL_OUT_OF_HOST_MEMORY",
    );
}

#[test]
fn pocl_7_gets_the_macro_that_its_image_functions_need() {
    let child = child!(build_and_launch).on_fake("Portable Computing Language=cpu images");
    let child = child.set("TEST_DRIVER_FAIL", "clBuildProgram=-11");
    let gets = |version| {
        child
            .run_with(&[("TEST_DRIVER_VERSION", version)])
            .contains("-D__opencl_c_images=1")
    };
    assert_eq!([gets("3.1+debian"), gets("7.1")], [false, true]);
}

#[test]
fn each_device_has_its_whole_log() {
    let log = format!(
        "{}error: the last line for {{device}}",
        "filler\n".repeat(4000)
    );
    let child = child!(build_and_launch)
        .on_fake("A=cpu,discrete")
        .set("TEST_DRIVER_LOG", log);
    let error = child.run_with(&failing("clBuildProgram=-11"));
    assert_eq!(error.matches("filler\n").count(), 8000);
    assert_has(&error, "the last line for cpu\ndevice: discrete (A)");
    assert!(error.ends_with("the last line for discrete"));
}

#[test]
fn a_driver_that_gives_or_takes_no_binary_fails_no_load() {
    let child = child!(build_and_launch).on_fake("A=cpu");
    assert_eq!(
        child.run_with(&failing("binaries=-5")),
        "source (not in the cache)"
    );
    assert!(files(&child.path("cache")).is_empty());
    child.run();
    assert_eq!(
        child.run_with(&failing("clCreateProgramWithBinary=-42")),
        "source (the cache entry was refused: clCreateProgramWithBinary failed with CL_INVALID_BINARY (-42))"
    );
}

#[test]
fn the_platform_device_and_driver_count_in_the_key() {
    let child = child!(build_and_launch).on_fake("A=cpu");
    assert_eq!(
        [child.run(), child.run()],
        ["source (not in the cache)", "cache"]
    );
    for change in [
        ("TEST_DRIVER_VERSION", "1.1"),
        ("TEST_DRIVER_PLATFORMS", "B=cpu"),
        ("TEST_DRIVER_PLATFORMS", "A=cpu two"),
        ("TEST_DRIVER_PLATFORMS", "A=cpu,discrete"),
        ("POCL_EXTRA_BUILD_FLAGS", "-DX"),
    ] {
        let runs = [(); 2].map(|()| child.run_with(&[change]));
        assert_eq!(runs, ["source (not in the cache)", "cache"], "{change:?}");
    }
}

/// A limit on the size of files stands in for a full disk, and its signal for a kill.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_in_mid_write_leaves_no_entry() {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    let child = child!(build_and_launch).on_fake("A=cpu");
    let limited = |on_signal| {
        let mut command = child.command(&[]);
        let limit = |size| libc::rlimit {
            rlim_cur: size,
            rlim_max: size,
        };
        // SAFETY: these calls may be made between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, on_signal);
                libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
                libc::setrlimit(libc::RLIMIT_FSIZE, &limit(40));
                Ok(())
            });
        }
        command.output().unwrap()
    };
    assert_eq!(
        crate::child::reported(&limited(libc::SIG_IGN)),
        "source (not in the cache)"
    );
    assert!(files(&child.path("cache")).is_empty());

    assert_eq!(limited(libc::SIG_DFL).status.signal(), Some(libc::SIGXFSZ));
    assert_eq!(files(&child.path("cache")).len(), 1);
    assert_eq!(
        [child.run(), child.run()],
        ["source (not in the cache)", "cache"]
    );
}
