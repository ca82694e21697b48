//! The traps of PoCL, and real contexts of two devices, which it alone can give.

use std::{env, fs};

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

/// Loads the program in `SOURCE`, launches the kernels in `LAUNCH`, and says where it came from.
fn launch_some() -> clbake::Result<String> {
    let context = Context::new()?;
    let program = Program::from_source(&context, &env::var("SOURCE").unwrap())?;
    let mut out = context.zeros::<i32>(2)?;
    for kernel in env::var("LAUNCH").unwrap().split_whitespace() {
        // SAFETY: the one work-item uses the first two elements at most.
        unsafe { program.kernel(kernel)?.launch(1, args![&mut out])? };
        out.to_vec()?;
    }
    if env::var_os("FLUSH").is_some() {
        Cache::flush();
    }
    Ok(program.origin().to_string())
}

#[test]
fn a_kernel_that_is_not_launched_is_not_compiled() {
    let child = child!(launch_some).on_pocl().set("LAUNCH", "good");
    let long_name = format!(
        "kernel void good(global int *x) {{}} kernel void {}(void) {{}}",
        "k".repeat(261)
    );
    for source in [
        include_str!("recursion.cl"),
        include_str!("endless.cl"),
        &long_name,
    ] {
        assert_eq!(
            child.run_with(&[("SOURCE", source)]),
            "source (not in the cache)"
        );
    }
    let programs = files(&child.path("pocl"))
        .into_iter()
        .flat_map(|dir| files(&dir));
    let compiled = programs
        .flat_map(|program| files(&program))
        .filter(|path| path.is_dir());
    let compiled: Vec<_> = compiled
        .map(|path| path.file_name().unwrap().to_owned())
        .collect();
    assert_eq!(compiled, ["good"; 3]);
}

#[test]
fn a_program_is_saved_by_the_first_run_that_launches_all_its_kernels() {
    let source = "kernel void a(global int *x) {} kernel void b(global int *x) {}";
    let child = child!(launch_some).on_pocl().set("SOURCE", source);
    let launching = |kernels| child.run_with(&[("LAUNCH", kernels)]);
    assert_eq!(
        [launching(""), launching("a")],
        ["source (not in the cache)"; 2]
    );
    assert_eq!(Cache::new(child.path("cache")).entries().unwrap(), []);
    assert_eq!(
        launching("a b"),
        "source (not in the cache; left to PoCL's own cache until a run launches all its kernels)"
    );
    fs::remove_dir_all(child.path("pocl")).unwrap();
    assert_eq!(launching("a"), "cache");
    assert_eq!(files(&child.path("cache")).len(), 1);
}

#[test]
fn a_program_that_is_slow_to_save_is_left_to_pocl_unless_flushed() {
    // A first launch that runs for a second or so cannot be told from one that compiles for as long.
    let source = "#define STEPS 2000000000
        kernel void slow(volatile global int *x) { for (long i = 0; i < STEPS; i++) x[0] ^= 1; }";
    let child = child!(launch_some)
        .on_pocl()
        .set("SOURCE", source)
        .set("LAUNCH", "slow");
    assert_eq!(child.run(), "source (not in the cache)");
    let child = child.set("LAUNCH", "");
    assert_eq!(
        child.run_with(&[("FLUSH", "1")]),
        "source (not in the cache; left to PoCL's own cache, since saving it would be slow)"
    );
    assert_eq!(child.run(), "cache");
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
fn a_cache_folder_of_pocl_that_is_gone_before_the_save_is_no_abort() {
    let child = child!(|| {
        let program = load()?;
        fs::remove_dir_all("pocl").unwrap();
        Cache::flush();
        Ok(program.origin().to_string())
    });
    assert_eq!(child.on_pocl().run(), "source (not in the cache)");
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
