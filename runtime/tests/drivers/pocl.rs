//! The traps of PoCL, and real contexts of two devices, which it alone can give.

use std::{
    env, fs, thread,
    time::{Duration, Instant},
};

use clbake::{Cache, Context, Device, Program, ProgramBuilder, Queue, Selector, args};

use crate::{
    answer::{self, SOURCE, TEMPLATE, outcome},
    child::{Child, assert_has, files},
};

impl Child {
    /// The system's own PoCL, with an empty cache.
    pub fn on_pocl(self) -> Self {
        let cache = self.path("pocl");
        self.unset("OCL_ICD_VENDORS")
            .set("CLBAKE_DEVICE", "pocl")
            .set("POCL_CACHE_DIR", cache)
    }
}

fn load() -> clbake::Result<Program> {
    Program::from_source(&Context::new()?, SOURCE)
}

#[cfg(target_env = "gnu")]
#[test]
fn the_binary_is_fetched_after_the_result_and_at_the_latest_on_exit() {
    let child = child!(|| {
        let outcome = outcome(&load()?)?;
        Ok(format!(
            "{outcome}, {} saved",
            Cache::from_env()?.entries()?.len()
        ))
    });
    let child = child.on_pocl();
    assert_eq!(child.run(), "42 from source (not in the cache), 0 saved");
    fs::remove_dir_all(child.path("pocl")).unwrap();
    assert_eq!(child.run(), "42 from cache, 1 saved");
}

#[test]
fn a_process_that_keeps_running_saves_between_its_launches() {
    let child = child!(|| {
        let (program, start) = (load()?, Instant::now());
        while Cache::from_env()?.entries()?.is_empty() {
            assert!(start.elapsed() < Duration::from_secs(300), "it never saves");
            assert_eq!(answer::run(&program)?, 42);
            thread::sleep(Duration::from_millis(20));
        }
        outcome(&load()?)
    });
    assert_eq!(child.on_pocl().run(), "42 from cache");
}

#[test]
fn a_kernel_name_that_is_too_long_for_a_file_is_an_error_and_no_abort() {
    let child = child!(|| {
        let name = "k".repeat(253);
        let program = Program::from_source(&Context::new()?, &SOURCE.replace("answer", &name))?;
        Cache::flush();
        assert_has(program.binaries().unwrap_err(), "Shorten the name");
        Ok(format!("{:?}", program.kernel(&name)?))
    });
    assert_has(child.on_pocl().run(), "whose name is longer than 252 bytes");
}

#[test]
fn a_missing_linker_is_an_error_and_no_abort() {
    let child = child!(|| {
        let program = load()?;
        if env::var_os("FETCH").is_some() {
            program.binaries()?;
        }
        outcome(&program)
    });
    let child = child.on_pocl().set("PATH", "/nowhere");
    for error in [child.run(), child.run_with(&[("FETCH", "1")])] {
        assert_has(error, "PoCL needs the linker `ld`");
    }
    assert!(files(&child.path("cache")).is_empty());
}

#[test]
fn a_cache_folder_of_pocl_that_is_gone_at_exit_is_no_abort() {
    let child = child!(|| {
        let outcome = outcome(&load()?);
        fs::remove_dir_all("pocl").unwrap();
        outcome
    });
    assert_eq!(child.on_pocl().run(), "42 from source (not in the cache)");
}

/// The binary with its intermediate code out of PoCL's sight, as good as a baked one.
fn machine_code() -> clbake::Result<ProgramBuilder> {
    if !fs::exists("binary").unwrap() {
        let mut binary = Program::from_source(&answer::context(), SOURCE)?
            .binaries()?
            .remove(0);
        let at = binary.windows(11).position(|name| name == b"/program.bc");
        binary[at.unwrap() + 1] = b'x';
        fs::write("binary", binary).unwrap();
    }
    // SAFETY: it is the driver's own but for a file's name.
    Ok(unsafe { Program::builder().raw_binaries(vec![fs::read("binary").unwrap()]) })
}

#[test]
fn machine_code_needs_no_linker_and_cannot_be_fetched() {
    let child = child!(|| {
        let builder = machine_code()?;
        if env::var_os("PATH").is_some() {
            return Ok(String::new());
        }
        let program = builder.build(&answer::context())?;
        assert_has(program.binaries().unwrap_err(), "machine code alone");
        outcome(&program)
    });
    let child = child.on_pocl();
    child.run();
    fs::remove_dir_all(child.path("pocl")).unwrap();
    assert_eq!(child.unset("PATH").run(), "42 from binary");
}

#[test]
fn dropping_one_copy_of_a_binary_leaves_the_other_whole() {
    let child = child!(|| {
        let (builder, context) = (machine_code()?, answer::context());
        let (first, second) = (builder.build(&context)?, builder.build(&context)?);
        drop(first);
        outcome(&second)
    });
    assert_eq!(
        child.on_pocl().set("POCL_KERNEL_CACHE", "0").run(),
        "42 from binary"
    );
}

#[test]
fn two_devices_each_get_a_build_a_log_and_an_entry() {
    let child = child!(|| {
        let mut devices: Vec<Device> = "pocl".parse::<Selector>()?.devices()?;
        devices.reverse();
        let context = Context::from_devices(&devices)?;
        let error = Program::from_source(&context, TEMPLATE).unwrap_err();
        let logged: Vec<_> = error
            .build_logs()
            .iter()
            .map(|log| log.device().clone())
            .collect();
        assert_eq!(logged, devices);

        let program = Program::from_source(&context, SOURCE)?;
        let mut answers = Vec::new();
        for device in &devices {
            let mut kernel = program
                .kernel("answer")?
                .on(&Queue::for_device(&context, device)?)?;
            let mut out = context.zeros::<i32>(1)?;
            // SAFETY: the one work-item writes the one element.
            unsafe { kernel.launch(1, args![&mut out])? };
            answers.extend(out.to_vec()?);
        }
        program.save_binaries("saved")?;
        Ok(format!("{answers:?} from {}", program.origin().kind()))
    });
    let child = child.on_pocl().set("POCL_DEVICES", "pthread basic");
    assert_eq!(
        [child.run(), child.run()],
        ["[42, 42] from source", "[42, 42] from cache"]
    );
    assert_eq!(files(&child.path("cache")).len(), 2);
    assert_eq!(files(&child.path("saved")).len(), 2);
}

#[test]
fn the_basic_device_can_wait_for_a_busy_one() {
    let child = child!(|| {
        let mut devices: Vec<Device> = "pocl".parse::<Selector>()?.devices()?;
        devices.retain(|device| !device.name().starts_with("basic"));
        devices.extend("basic".parse::<Selector>()?.devices()?);
        let context = Context::from_devices(&devices)?;
        let source = "kernel void count(volatile global int *sum, int steps) {
            for (int i = 0; i < steps; i++) ++*sum;
        }";
        let program = Program::builder()
            .source(source)
            .no_cache()
            .build(&context)?;
        let basic = Queue::for_device(&context, &devices[1])?;
        let (mut busy, mut waiting) = (
            program.kernel("count")?,
            program.kernel("count")?.on(&basic)?,
        );
        let (sum, other) = (context.zeros::<i32>(1)?, context.upload(&[0])?);
        // SAFETY: the one work-item writes the one element.
        unsafe {
            for _ in 0..2 {
                busy.launch(1, args![&sum, 50_000_000])?;
                waiting.launch(1, args![&sum, 1])?;
                let done = busy.launch_with_event(1, args![&sum, 50_000_000])?;
                waiting.launch_after(&[&done], 1, args![&other, 1])?;
            }
        }
        Ok(format!("{:?}", [sum.to_vec()?, other.to_vec()?]))
    });
    let child = child.on_pocl().set("POCL_DEVICES", "pthread basic");
    assert_eq!(child.run(), "[[200000002], [2]]");
}
