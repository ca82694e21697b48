//! `info`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{OCLGRIND, POCL, RUSTICL, Run, Scratch, assert_has};

#[test]
fn values_are_those_of_clinfo() {
    let scratch = Scratch::new();
    for driver in [POCL, RUSTICL, OCLGRIND] {
        let mut clinfo = scratch.command("clinfo");
        let raw = clinfo
            .arg("--raw")
            .with_drivers(&scratch, &[driver])
            .exits(0)
            .stdout;
        let lines = raw
            .lines()
            .filter_map(|line| line.split_once("/0]")?.1.trim().split_once(' '));
        let theirs: BTreeMap<_, _> = lines.map(|(name, value)| (name, value.trim())).collect();

        let mut info = scratch.clbake(&["info", "--all", "--json"]);
        let report = info.with_drivers(&scratch, &[driver]).exits(0).json();
        let device = &report["platforms"][0]["devices"][0];
        assert_eq!(device["name"], theirs["CL_DEVICE_NAME"]);
        let mut compared = 0;
        for (name, value) in device["properties"].as_object().unwrap() {
            let ours = match value {
                Value::Bool(true) => "CL_TRUE".to_owned(),
                Value::Bool(false) => "CL_FALSE".to_owned(),
                // These follow the memory that is free and the processor's speed at the moment.
                _ if name.contains("GLOBAL_MEM_SIZE") || name.contains("CLOCK") => continue,
                Value::Number(number) if name.ends_with("_ID") => {
                    format!("{:#x}", number.as_u64().unwrap())
                }
                Value::Number(number) => number.to_string(),
                _ => continue,
            };
            if let Some(theirs) = theirs.get(name.as_str()).filter(|_| ours != "0x0") {
                assert_eq!(ours, *theirs, "{name} of {driver}");
                compared += 1;
            }
        }
        assert!(compared > 40, "{compared} values of {driver}");
    }
}

#[test]
fn the_table_marks_the_default_device() {
    let scratch = Scratch::new();
    let marked = |selector: &str| {
        let mut info = scratch.clbake(&["info"]);
        let info = info.with_drivers(&scratch, &[OCLGRIND, POCL]);
        let printed = info.env("CLBAKE_DEVICE", selector).exits(0);
        assert_eq!(printed.stdout.lines().count(), 3);
        let row = printed.stdout.lines().find(|row| row.starts_with('*'));
        row.unwrap_or(&printed.stderr).to_owned()
    };
    assert_has(&marked(""), "Portable Computing Language");
    assert_has(&marked("oclgrind"), "simulator  Oclgrind Simulator");
    assert_has(
        &marked("abacus"),
        "warning: no OpenCL device matches CLBAKE_DEVICE=abacus",
    );
}

#[test]
fn a_report_goes_into_a_file_without_colour() {
    let scratch = Scratch::new();
    let mut info = scratch.clbake(&["info", "--all", "--color=always", "--output", "bug.txt"]);
    assert_eq!(info.with_drivers(&scratch, &[OCLGRIND]).exits(0).stdout, "");
    let report = scratch.read("bug.txt");
    assert!(!report.contains('\x1b'));
    assert_has(&report, "\nOCL_ICD_VENDORS=");
    let row = report
        .lines()
        .find(|row| row.contains("CL_DEVICE_LOCAL_MEM_SIZE"));
    assert!(row.unwrap().ends_with("  32 KiB"));
}

#[test]
#[cfg(unix)]
fn a_stream_is_written_to_and_not_replaced() {
    let scratch = Scratch::new();
    scratch.write("log.txt", "earlier\n");
    let mut appending = std::fs::File::options();
    let log = appending.append(true).open(scratch.path("log.txt"));
    let mut info = scratch.clbake(&["info", "--output", "/dev/stdout"]);
    info.with_drivers(&scratch, &[OCLGRIND]);
    info.stdout(log.unwrap()).exits(0);
    let log = scratch.read("log.txt");
    assert!(log.starts_with("earlier\n"), "{log}");
    assert_has(&log, "Oclgrind Simulator");
    let piped = info.stdout(std::process::Stdio::piped()).exits(0);
    assert_has(&piped.stdout, "Oclgrind Simulator");
}

#[test]
fn with_no_driver_it_fails_and_still_reports() {
    let scratch = Scratch::new();
    let info = |args: &[&str]| (scratch.clbake(args).with_drivers(&scratch, &[])).exits(1);
    let printed = info(&["info"]);
    assert_has(&printed.stderr, "pocl-opencl-icd");
    assert_eq!(printed.stdout, "");
    assert_has(
        info(&["info", "--json"]).json()["error"].as_str().unwrap(),
        "no OpenCL platform",
    );
    info(&["info", "--all", "--output", "bug.txt"]);
    assert_has(&scratch.read("bug.txt"), "no OpenCL platform");
}
