//! A binary for PoCL runs on a machine that cannot compile or link.
//!
//! `CLBAKE_TEST_POCL` names the library of another PoCL than the system's.

use std::{collections::BTreeSet, env, fs, thread};

use clbake::{__private, Context, Range, args};

use crate::{
    conformance::{
        compare::Outcome,
        launch::{self, Code, Output},
        suite,
    },
    oven::{Oven, holds},
    support::{POCL, Run, assert_has},
};

const IS_CHILD: &str = "CLBAKE_TEST_CHILD";

const TEXT: &str = "
    kernel void mirror(global uint *out) {
        local uint ids[64];
        ids[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = ids[get_local_size(0) - 1 - get_local_id(0)];
    }
    kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed(global uint *out) {
        out[get_global_id(0)] = get_local_id(0);
    }";

fn driver() -> String {
    env::var("CLBAKE_TEST_POCL").unwrap_or(POCL.into())
}

fn bake(oven: &Oven, flags: &str, status: i32) -> String {
    let mut bake = oven.bake(format!("--device pocl {flags}").trim_end());
    bake.with_drivers(&oven.0, &[&driver()])
        .exits(status)
        .stderr
}

/// Runs the current test again in the oven's folder, as a child with this `PATH`.
fn again(oven: &Oven, role: &str, path: &str) -> String {
    let test = thread::current().name().unwrap().to_owned();
    let printed = (oven.0.command(env::current_exe().unwrap()))
        .args(["--exact", &test, "--nocapture"])
        .with_drivers(&oven.0, &[&driver()])
        .envs([(IS_CHILD, role), ("PATH", path)])
        .env("POCL_CACHE_DIR", oven.0.path("pocl"))
        .exits(0);
    assert_has(&printed.stdout, "1 passed");
    printed.stdout
}

/// The kernels' libraries that the process has loaded, as `kernel/local size`.
fn loaded() -> BTreeSet<String> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let cache = env::var("POCL_CACHE_DIR").unwrap();
    let name = |line: &str| {
        let mut folders = line.rsplit('/').skip(1);
        let (size, kernel) = (folders.next().unwrap(), folders.next().unwrap());
        format!("{kernel}/{size}")
    };
    maps.lines()
        .filter(|line| line.contains(&cache))
        .map(name)
        .collect()
}

fn launch_at_many_sizes() -> clbake::Result<()> {
    let (ctx, binary) = (Context::new()?, fs::read("binary").unwrap());
    // SAFETY: the parent has just baked it for this device.
    let program = unsafe { __private::load_binary(&ctx, "program", &binary, "-cl-std=CL1.2")? };
    let (mut mirror, mut fixed) = (program.kernel("mirror")?, program.kernel("fixed")?);
    for (local, groups, offset) in [
        (1, 5, 0),
        (7, 3, 0),
        (64, 2, 0),
        (16, 2, 0),
        (16, 5000, 0),
        (16, 2, 9),
    ] {
        let len = local * groups;
        let out = ctx.zeros::<u32>(offset + len)?;
        let range = Range::new(len).local(local).offset(offset);
        // SAFETY: there is an element for each id, and no group is larger than `ids`.
        unsafe { mirror.launch(range, args![&out])? };
        let mirrored = |id: usize| (offset + id / local * local + local - 1 - id % local) as u32;
        assert_eq!(
            out.to_vec()?[offset..],
            Vec::from_iter((0..len).map(mirrored))
        );
    }
    let out = ctx.zeros::<u32>(10)?;
    for offset in [0, 6] {
        // SAFETY: there is an element for each id.
        unsafe { fixed.launch(Range::new(4).offset(offset), args![&out])? };
    }
    assert_eq!(out.to_vec()?, [0, 1, 2, 3, 0, 0, 0, 1, 2, 3]);
    println!("\n{}\n", Vec::from_iter(loaded()).join(" "));
    Ok(())
}

#[test]
fn any_local_size_runs_with_no_linker_and_known_ones_run_specialised_code() {
    if env::var_os(IS_CHILD).is_some() {
        return launch_at_many_sizes().unwrap();
    }
    let oven = Oven::new(TEXT);
    for (flags, specialised) in [
        ("", ""),
        (
            "--local-size 16",
            " mirror/16-1-1-goffs0 mirror/16-1-1-goffs0-smallgrid",
        ),
    ] {
        bake(&oven, flags, 0);
        let binary = oven.entries()[0].unpack().unwrap();
        assert!(!holds(&binary, "program.bc"));
        oven.0.write("binary", binary);
        assert_has(
            &again(&oven, "launch", "/nowhere"),
            &format!("\nfixed/0-0-0 fixed/4-1-1-goffs0-smallgrid mirror/0-0-0{specialised}\n"),
        );
    }
}

/// PoCL's cache is shared here, so the source build also leaves its IR in the binary's way.
#[test]
fn the_kernels_give_the_results_of_a_source_build() {
    let mut cases = suite::all();
    cases.retain(|case| ["algorithms", "version_3"].contains(&case.name));
    let Ok(role) = env::var(IS_CHILD) else {
        let oven = Oven::of_cases(&cases);
        bake(&oven, "", 0);
        again(&oven, "source", &env::var("PATH").unwrap());
        again(&oven, "baked", "/nowhere");
        return;
    };
    let ctx = Context::new().unwrap();
    let results = clbake_bundle::Job::parse(&fs::read("app.results.cljob").unwrap()).unwrap();
    for (case, task) in cases.iter().zip(results.tasks) {
        let code = match role.as_str() {
            "source" => Code::Source(case.text.clone()),
            _ => Code::of(&task.program.entries[0]).unwrap(),
        };
        // SAFETY: the launches are the program's, and the parent has baked it for this device.
        let outputs = unsafe { launch::run(&ctx, &code, case.options, &case.launches) }.unwrap();
        if role == "source" {
            fs::write(case.name, serde_json::to_vec(&outputs).unwrap()).unwrap();
            continue;
        }
        let expected: Vec<Output> = serde_json::from_slice(&fs::read(case.name).unwrap()).unwrap();
        let mut outcome = Outcome::default();
        for ((launch, expected), actual) in case.launches.iter().zip(expected).zip(outputs) {
            outcome.compare(launch, &expected.unwrap(), &actual.unwrap());
        }
        assert_eq!(
            outcome.equal + outcome.close.len(),
            case.launches.len(),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_local_size_that_the_device_cannot_launch_is_misuse() {
    let printed = bake(&Oven::new(TEXT), "--local-size 1024x1024", 2);
    assert_has(&printed, "`--local-size 1024x1024` is too large for ");
}
