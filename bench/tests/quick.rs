//! The benchmark runs, and reports every measure. No time is held against a limit here.

use std::{fs, process::Command};

use serde_json::Value;

#[test]
fn a_quick_run_reports_every_measure() {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_clbake-bench"))
        .args(["--quick", "--json", "report.json", "--chart", "chart.svg"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let [table, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{table}\n{errors}");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let report: Value = serde_json::from_str(&read("report.json")).unwrap();

    let verdicts = report["verdicts"].as_array().unwrap();
    for target in [
        "Source / baked, heavy program",
        "Saved binary / baked, heavy program",
        "Baked, in ms, heavy program",
        "Baked load / raw bytes, small program",
        "Baked load in a debug build / raw bytes, heavy program",
        "Whole process, source / baked, realistic program",
        "Cache hit / driver's cache, realistic program",
        "Whole first run, cache on / off, realistic program",
        "Launch / raw calls",
        "Launch / ExecuteKernel",
        "Upload to a new buffer / raw calls",
        "Download to a new vector / raw calls",
        "Write, pinned / raw calls",
        "Read, pinned / raw calls",
        "Speed of matmul, bake / source",
        "Speed of blur, bake / source",
        "Clean debug build / opencl3",
        "Reading source, ten times the kernels",
        "Baked load, ten times the kernels",
        "Baked load, ten times the targets",
        "Cache hit, ten times the entries",
        "Growth in KiB over 100 launches",
        "Growth in KiB over 10 loads and drops",
    ] {
        let verdict = verdicts.iter().find(|verdict| verdict["target"] == target);
        assert!(
            verdict.is_some_and(|verdict| verdict["measured"].is_number()),
            "{target}\n{table}"
        );
        assert!(table.contains(target), "{target}\n{table}");
    }
    // These are counts, which a busy machine does not change.
    for target in [
        "Heap allocations in all launches",
        "Extra copies on the heap",
        "Blocks allocated zeroed",
        "Unused targets unpacked",
        "Wrong results from 8 threads on one program",
    ] {
        let verdict = verdicts.iter().find(|verdict| verdict["target"] == target);
        assert!(
            verdict.is_some_and(|verdict| verdict["outcome"] == "met"),
            "{target}\n{table}"
        );
    }

    #[cfg(feature = "safe")]
    {
        let measured = |target: &str| {
            let verdict = verdicts.iter().find(|verdict| verdict["target"] == target);
            verdict.and_then(|verdict| verdict["measured"].as_f64())
        };
        assert!(measured("Proved run of matmul / raw calls") > Some(0.0));
        assert!(measured("Run with guards / launch, geometric mean") > Some(0.0));
        assert_eq!(measured("Heap allocations in all proved runs"), Some(0.0));
    }

    let figures = report["figures"].as_array().unwrap();
    let launches = figures
        .iter()
        .filter(|figure| figure["measure"] == "Launch");
    let peers: Vec<_> = launches.map(|figure| &figure["way"]).collect();
    assert_eq!(
        peers,
        ["clbake", "raw calls", "opencl3", "ocl"][..3 + usize::from(cfg!(has_ocl))]
    );
    assert_eq!(read("chart.svg").matches(">clbake, baked<").count(), 3);
}
