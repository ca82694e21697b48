//! `sanitize`, with an application that launches the kernels that it is told to.

use std::{fs, path::PathBuf, process::Command, sync::LazyLock};

use crate::support::{POCL, Run, Scratch, assert_has, target_folder_lock};

const KERNELS: &str = r#"#include "store.h"
kernel void fine(global int *x) { x[get_global_id(0)] = 1; }
kernel void overrun(global int *x) { store(x, get_global_id(0) + 1); }
kernel void race(global int *x) {
    int next = x[(get_global_id(0) + 1) % 4];
    x[get_global_id(0)] = next + 1;
}
kernel void flood(global int *x) {
    for (int i = 0; i < 400; i++) ((volatile global int *)x)[100 + i] = i;
}
"#;

const HEADER: &str = "// Stores 1.\nvoid store(global int *x, size_t i) {\n    x[i] = 1;\n}\n";

const MAIN: &str = r#"
clbake::cl_program!("kernels/cases.cl");

fn launch(name: &str) -> clbake::Result<()> {
    let ctx = clbake::Context::new()?;
    let program = cases::load(&ctx)?;
    println!("{} {}", ctx.device().name(), program.origin());
    let mut x = ctx.zeros::<i32>(4)?;
    if name != "nothing" {
        // SAFETY: none; the simulator catches what goes wrong.
        unsafe { program.kernel(name)?.launch(4, clbake::args![&mut x])? };
    }
    x.to_vec().map(drop)
}

fn main() -> clbake::Result<()> {
    for step in std::env::args().skip(1) {
        match step.split_once('=') {
            Some(("exit", status)) => std::process::exit(status.parse().unwrap()),
            Some(("child", step)) => {
                let mut child = std::process::Command::new(std::env::current_exe().unwrap());
                child.arg(step).output().unwrap();
            }
            _ if step == "abort" => std::process::abort(),
            _ => launch(&step)?,
        }
    }
    Ok(())
}

#[test]
fn overruns() {
    launch("overrun").unwrap();
}

#[test]
fn then_is_fine() {
    launch("fine").unwrap();
}
"#;

fn project() -> Scratch {
    let scratch = Scratch::application("sanitized", MAIN);
    scratch.write("kernels/cases.cl", KERNELS);
    scratch.write("kernels/store.h", HEADER);
    scratch
}

fn sanitize(scratch: &Scratch, steps: &[&str]) -> Command {
    static APPLICATION: LazyLock<PathBuf> = LazyLock::new(|| {
        let _lock = target_folder_lock();
        project().build_executable()
    });
    let mut command = scratch.clbake(&["sanitize", "--"]);
    command.arg(&*APPLICATION).args(steps);
    command
        .with_drivers(scratch, &[POCL])
        .env("CLBAKE_DEVICE", "portable");
    command
}

#[test]
fn a_clean_run_passes_from_source_and_leaves_no_cache() {
    let scratch = project();
    let printed = sanitize(&scratch, &["fine", "fine"]).exits(0);
    assert_eq!(
        printed.stdout.matches("Oclgrind Simulator source").count(),
        2
    );
    assert_has(&printed.stderr, "Finished 1 kernel ran, with no problem");
    assert!(!scratch.path("../cache").exists());
}

#[test]
fn the_loader_alone_reaches_oclgrind_too() {
    let scratch = project();
    fs::copy(crate::support::OCLGRIND, scratch.path("driver.so")).unwrap();
    let mut command = scratch.clbake(&["sanitize", "--library", "driver.so", "clinfo", "--list"]);
    let printed = command.with_drivers(&scratch, &[POCL]).exits(1);
    assert_eq!(printed.stdout.matches("Platform #").count(), 1);
    assert_has(&printed.stdout, "Oclgrind Simulator");
}

#[test]
fn an_overrun_is_shown_in_its_header() {
    let printed = sanitize(&project(), &["overrun"]).exits(1);
    assert_has(
        &printed.stderr,
        "\
error: invalid write of size 4 in global memory
 --> kernels/store.h:3:10
  |
3 |     x[i] = 1;
  |          ^
  |
  = note: in kernel `overrun`, by work-item (3, 0, 0)

error: Oclgrind found 1 problem
",
    );
}

#[test]
fn a_race_shows_both_accesses() {
    let stderr = sanitize(&project(), &["race"]).exits(1).stderr;
    assert_has(&stderr, "error: read-write data race in global memory");
    for part in [
        "kernels/cases.cl:5:",
        "int next = x[",
        "kernels/cases.cl:6:",
        "= next + 1;",
    ] {
        assert_has(&stderr, part);
    }
    assert_has(&stderr, "Oclgrind found 1 problem\n");
}

#[test]
fn no_report_is_lost_to_a_flood_a_later_context_or_a_child() {
    let steps = ["flood", "child=overrun", "race", "child=overrun", "fine"];
    let stderr = sanitize(&project(), &steps).exits(1).stderr;
    assert_has(&stderr, "; reported 1600 times in all");
    assert_has(
        &stderr,
        "in kernel `overrun`, by work-item (3, 0, 0); reported 2 times in all",
    );
    assert_has(&stderr, "Oclgrind found 3 problems");
}

#[test]
fn tests_that_pass_still_fail_on_a_report() {
    let scratch = project();
    let _lock = target_folder_lock();
    let mut command = scratch.clbake(&["sanitize", "--", env!("CARGO"), "test", "--release"]);
    let printed = command.current_dir(scratch.path("src")).exits(1);
    assert_has(&printed.stdout, "2 passed");
    assert_has(
        &printed.stderr,
        " --> ../kernels/store.h:3:10\n  |\n3 |     x[i] = 1;",
    );
}

#[test]
fn the_commands_own_failure_is_a_failure() {
    let scratch = project();
    assert_has(
        &sanitize(&scratch, &["fine", "exit=7"]).exits(1).stderr,
        "failed (exit status: 7)\n",
    );
    let printed = sanitize(&scratch, &["exit=2"]).exits(1);
    assert_has(&printed.stderr, "failed (exit status: 2) before any launch");
    let stderr = sanitize(&scratch, &["overrun", "abort"]).exits(1).stderr;
    assert_has(&stderr, "kernels/store.h:3:10");
    let printed = scratch
        .clbake(&["sanitize", "--", "./no such program"])
        .exits(1);
    assert_has(&printed.stderr, "cannot run `./no such program`");
    scratch.clbake(&["sanitize"]).exits(2);
}

#[test]
fn a_run_with_no_launch_is_no_pass() {
    for steps in [&[][..], &["nothing"]] {
        assert_has(
            &sanitize(&project(), steps).exits(1).stderr,
            "nothing was checked",
        );
    }
}

#[test]
fn a_missing_oclgrind_names_its_package() {
    let scratch = project();
    let printed = sanitize(&scratch, &["fine"])
        .env("PATH", &scratch.root)
        .exits(1);
    assert_has(&printed.stderr, "apt install oclgrind");
    assert_eq!(printed.stdout, "");
}
