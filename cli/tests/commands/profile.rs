//! `profile`, with an application that takes the steps that it is told to.

use std::{path::PathBuf, process::Command, sync::LazyLock};

use serde_json::Value;

use crate::support::{POCL, RUSTICL, Run, Scratch, assert_has, target_folder_lock};

const MAIN: &str = r#"
use clbake::{Context, Program, Queue, Rect, args};

const SOURCE: &str = "kernel void bump(global int *x) { x[get_global_id(0)] += 1; }";

/// Leaks all that it makes, as a program does that keeps its context in a static.
fn work() -> clbake::Result<()> {
    let ctx = Context::new()?;
    let program = Program::builder().source(SOURCE).name("two\twords").no_cache().build(&ctx)?;
    let mut x = ctx.upload(&[0; 1024])?;
    let mut bump = program.kernel("bump")?.on(&Queue::new(&ctx)?)?;
    for _ in 0..300 {
        // SAFETY: there is an element for each work-item.
        unsafe { bump.launch(1024, args![&mut x])? };
    }
    let mut copy = ctx.zeros(1024)?;
    copy.copy_from(&x)?;
    copy.read_rect(Rect::new([2, 2]), &mut [0; 4], Rect::new([2, 2]))?;
    println!("result {}", copy.read_async(Vec::new())?.wait()?[0]);
    std::mem::forget((bump, x, copy));
    Ok(())
}

fn main() -> clbake::Result<()> {
    for step in std::env::args().skip(1) {
        match step.as_str() {
            "work" => work()?,
            "abort" => std::process::abort(),
            _ => drop(std::process::Command::new(std::env::current_exe().unwrap()).arg("work").status()),
        }
    }
    Ok(())
}
"#;

fn profile(scratch: &Scratch, driver: &str, options: &[&str], steps: &[&str]) -> Command {
    static APPLICATION: LazyLock<PathBuf> = LazyLock::new(|| {
        let _lock = target_folder_lock();
        Scratch::application("profiled", MAIN).build_executable()
    });
    let mut command = scratch.clbake(&["profile"]);
    command
        .args(options)
        .arg("--")
        .arg(&*APPLICATION)
        .args(steps);
    command.with_drivers(scratch, &[driver]);
    command
}

/// The cells after `name` in the first row that starts with it.
#[track_caller]
fn row<'a>(output: &'a str, name: &str) -> Vec<&'a str> {
    let cells = |line: &'a str| {
        line.split("  ")
            .map(str::trim)
            .filter(|cell| !cell.is_empty())
    };
    let line = output.lines().find(|line| cells(line).next() == Some(name));
    cells(line.unwrap_or_else(|| panic!("no row `{name}` in\n{output}")))
        .skip(1)
        .collect()
}

const COMMANDS: [&str; 6] = [
    "two words::bump",
    "write",
    "fill",
    "copy",
    "read rect",
    "read",
];

#[test]
fn every_kernel_transfer_and_load_of_every_process_is_counted() {
    let scratch = Scratch::new();
    let output = profile(&scratch, POCL, &[], &["work", "child"])
        .exits(0)
        .stdout;
    assert_eq!(output.matches("result 300\n").count(), 2);
    let rows = COMMANDS.map(|name| row(&output, name));
    assert_eq!(
        rows.each_ref().map(|row| row[0]),
        ["600", "2", "2", "2", "2", "2"]
    );
    assert_eq!(
        rows.each_ref().map(|row| row[4]),
        ["-", "8 KiB", "8 KiB", "8 KiB", "32 B", "8 KiB"]
    );
    assert!(rows[1][5].ends_with("B/s"), "{output}");
    let share = |row: &Vec<&str>| row[3].strip_suffix('%').unwrap().parse::<f64>().unwrap();
    assert!(
        (rows.iter().map(share).sum::<f64>() - 100.0).abs() < 0.5,
        "{output}"
    );
    assert!(
        row(&output, "two words")[1].starts_with("source (no cache"),
        "{output}"
    );
}

#[test]
fn the_timeline_has_a_row_for_each_queue_on_one_clock() {
    let scratch = Scratch::new();
    profile(&scratch, POCL, &["--trace", "out/run.json"], &["work"]).exits(0);
    let trace: Value = serde_json::from_str(&scratch.read("out/run.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name: &str| Vec::from_iter(events.iter().filter(|event| event["name"] == name));
    let title = |bar: &Value| {
        let row = named("thread_name")
            .into_iter()
            .find(|row| row["tid"] == bar["tid"]);
        row.unwrap()["args"]["name"].as_str().unwrap()
    };
    let (load, write, launches) = (named("two words")[0], named("write")[0], named(COMMANDS[0]));
    assert_eq!((title(load), launches.len()), ("loads", 300));
    assert_has(title(write), "queue 1 on ");
    assert_has(title(launches[0]), "queue 2 on ");
    assert_eq!(write["args"]["bytes"], 4096);

    let start = |bar: &Value| bar["ts"].as_f64().unwrap();
    assert_eq!(start(load), 0.0);
    assert!(load["dur"].as_f64().unwrap() <= start(write));
    assert!(launches.iter().copied().map(start).is_sorted());
    // Both are a few calls after the load, so only a wrong clock puts minutes between them.
    assert!((start(launches[0]) - start(write)).abs() < 120e6);
}

#[test]
fn a_crash_keeps_what_was_waited_for_and_fails() {
    let scratch = Scratch::new();
    let printed = profile(&scratch, POCL, &[], &["work", "abort"]).exits(1);
    assert_eq!(row(&printed.stdout, COMMANDS[0])[0], "300");
    assert_has(&printed.stderr, "failed (");
}

#[test]
fn a_driver_without_times_gets_counts_and_a_warning() {
    let scratch = Scratch::new();
    let printed = profile(&scratch, RUSTICL, &[], &["work"]).exits(0);
    assert_eq!(
        row(&printed.stdout, "write"),
        ["1", "-", "-", "-", "4 KiB", "-"]
    );
    assert_has(&printed.stderr, "gave no times for 305 commands");
}

#[test]
fn a_run_that_records_nothing_or_cannot_be_saved_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("run.json", "earlier");
    let printed = profile(&scratch, POCL, &["--trace", "run.json"], &[]).exits(1);
    assert_has(&printed.stderr, "nothing was recorded");
    assert_eq!(scratch.read("run.json"), "earlier");

    let printed = profile(&scratch, POCL, &["--trace", "run.json/x"], &["work"]).exits(1);
    assert_has(&printed.stderr, "cannot write `run.json/x`");
    assert_eq!(printed.stdout, "");
    let printed = scratch
        .clbake(&["profile", "--", "no such program"])
        .exits(1);
    assert_has(&printed.stderr, "cannot run `no such program`");
}
