//! `check`, on the real drivers.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    OCLGRIND, POCL, RUSTICL, Run, Scratch, assert_has, checkout, target_folder_lock,
};

const TYPE_ERROR: &str = include_str!("../../../tests/cases/error_type.cl");

const TILED: &str = "\
#if TILE > 64
#error TILE is too large
#endif
kernel void tiled(global float *x) {
    local float tile[TILE];
    tile[get_local_id(0)] = x[0] * SCALE;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[0] = tile[(int)x[1]];
}
";

fn check_on(drivers: &[&str], scratch: &Scratch, args: &[&str]) -> Command {
    let mut command = scratch.clbake(&["check"]);
    command.args(args).with_drivers(scratch, drivers);
    command
}

/// The value at `pointer` in each item of a list.
fn each(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.pointer(pointer).cloned()).collect()
}

#[test]
fn a_type_error_is_at_its_line_on_every_driver_and_with_clang() {
    let scratch = Scratch::new();
    let path = checkout().join("tests/cases/error_type.cl");
    let path = path.to_str().unwrap();
    for drivers in [&[POCL][..], &[RUSTICL], &[OCLGRIND], &[]] {
        let printed = check_on(drivers, &scratch, &[path, "--interface-only", "--json"]).exits(1);
        let report = printed.json();
        assert_eq!(report["passed"], false);
        assert_eq!(
            each(&report["programs"][0]["builds"], "/status"),
            json!(["failed"])
        );
        assert_eq!(each(&report["diagnostics"], "/file"), json!([path]));
        assert_eq!(each(&report["diagnostics"], "/line"), json!([2]));
        assert_has(
            &printed.stderr,
            &format!("{path}:2:10\n  |\n2 |     x[0] = y[0];\n  |          ^\n"),
        );
        assert_eq!(report["devices"][0]["id"] == "clang", drivers.is_empty());
        assert_eq!(printed.stderr.contains("stands in"), drivers.is_empty());
    }
}

#[test]
fn what_several_drivers_say_of_a_header_is_shown_once() {
    let scratch = Scratch::new();
    scratch.write("my headers/broken.h", TYPE_ERROR.replace('\n', "\r\n"));
    scratch.write("my kernel.cl", "\n\n\n#include <broken.h>\n");
    let args = ["my kernel.cl", "-I", "my headers", "--interface-only"];
    let printed = check_on(&[POCL, RUSTICL], &scratch, &args).exits(1);
    assert_has(
        &printed.stdout,
        "Program       0:0     1:0\nmy kernel.cl  failed  failed\n",
    );
    assert_eq!(
        printed
            .stderr
            .matches(" --> my headers/broken.h:2:10\n")
            .count(),
        1
    );
    assert_has(&printed.stderr, "2 |     x[0] = y[0];\n");
    assert_has(&printed.stderr, "(rusticl)");
    assert_has(&printed.stderr, "(Portable Computing Language)");
}

#[test]
fn devices_differ_and_can_be_chosen() {
    let scratch = Scratch::new();
    scratch.write("wide.cl", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#ifndef cl_khr_fp64\n#error no doubles\n#endif\n");
    let check = |args: &[&str]| {
        let mut command = check_on(&[POCL, RUSTICL], &scratch, &["wide.cl", "--json"]);
        command.args(args);
        command
    };
    let report = check(&[]).exits(1).json();
    assert_eq!(report["devices"].as_array().unwrap().len(), 2);

    let report = check(&["--device", "portable", "--device", "PORTABLE"])
        .exits(0)
        .json();
    assert_eq!(
        each(&report["programs"][0]["builds"], "/status"),
        json!(["ok"])
    );
    check(&[]).env("CLBAKE_DEVICE", "portable").exits(0);
    check(&["--device", "rusticl"])
        .env("CLBAKE_DEVICE", "portable")
        .exits(1);
    assert_has(
        &check(&["--device", "abacus"]).exits(1).stderr,
        "The devices are:",
    );
    check(&["--device", "0:"]).exits(2);
    // A device that was asked for is never replaced by clang.
    check_on(&[], &scratch, &["wide.cl", "--device", "gpu"]).exits(1);
}

#[test]
fn kernels_show_their_limits() {
    let scratch = Scratch::new();
    scratch.write("tiled.cl", TILED);
    let args = ["tiled.cl", "-DTILE=32", "-D", "SCALE=(1 + 2)"];
    let printed = check_on(&[OCLGRIND], &scratch, &args).exits(0);
    assert_has(
        &printed.stdout,
        "\
Program   Kernel  Device  Work-group  Local  Private
tiled.cl  tiled   0:0           1024  128 B      0 B

Program   0:0
tiled.cl  ok
",
    );
    let mut small = check_on(&[OCLGRIND], &scratch, &args);
    let printed = small
        .arg("--json")
        .env("OCLGRIND_LOCAL_MEM_SIZE", "64")
        .exits(0);
    assert_eq!(
        printed.json()["programs"][0]["builds"][0]["kernels"][0]["local_mem_size"],
        128
    );
    assert_has(
        &printed.stderr,
        "warning: `tiled` cannot be launched: it takes 128 B of local memory, and the device has 64 B",
    );
}

#[test]
fn pasted_options_reach_the_front_end_and_the_driver() {
    let scratch = Scratch::new();
    scratch.write("tiled.cl", TILED);
    let options = "-cl-mad-enable -D SCALE=2";
    let args = ["tiled.cl", "-v", "-DTILE=8", "--options", options];
    let printed = check_on(&[OCLGRIND], &scratch, &args).exits(0);
    assert_has(&printed.stderr, "with -cl-std=CL1.2 -cl-mad-enable\n");
}

#[test]
fn a_matrix_names_each_failing_line() {
    let matrix = "\
# tile sizes
-DTILE=8 -DSCALE=2

  -D TILE=128 -D SCALE=2   # the front end refuses this
-DTILE=8 -D\"SCALE=(float4)(2 /* #2 */)\"
// with fast maths
-DTILE=16 -DSCALE=2 -cl-fast-relaxed-math
-DTILE=8 -DSCALE=2 -cl-no-such-option
-DTILE=8 -D'SCALE";
    let windows = format!("\u{feff}{}", matrix.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let scratch = Scratch::new();
    scratch.write("tiled.cl", TILED);
    for bytes in [matrix.as_bytes(), windows.as_bytes(), &utf16] {
        scratch.write("options.txt", bytes);
        let args = ["tiled.cl", "--matrix", "options.txt", "--json"];
        let printed = check_on(&[OCLGRIND], &scratch, &args).exits(1);
        let programs = &printed.json()["programs"];
        assert_eq!(each(programs, "/matrix/line"), json!([2, 4, 5, 7, 8, 9]));
        let statuses = json!(["ok", "not_built", "not_built", "ok", "failed", "not_built"]);
        assert_eq!(each(programs, "/builds/0/status"), statuses);
        assert_has(
            &printed.stderr,
            "error: 4 of 6 programs failed:
  tiled.cl [options.txt:4: -D TILE=128 -D SCALE=2]
  tiled.cl [options.txt:5: -DTILE=8 -D\"SCALE=(float4)(2 /* #2 */)\"]
  tiled.cl [options.txt:8: -DTILE=8 -DSCALE=2 -cl-no-such-option]
  tiled.cl [options.txt:9: -DTILE=8 -D'SCALE]
",
        );
        for part in [
            "TILE is too large",
            " --> tiled.cl:6:",
            "unknown argument",
            " --> options.txt:9:1",
        ] {
            assert_has(&printed.stderr, part);
        }
    }

    scratch.write("options.txt", "# nothing\n\n");
    for (file, message) in [
        ("options.txt", "holds no options"),
        ("gone.txt", "gone.txt"),
    ] {
        let printed = check_on(&[OCLGRIND], &scratch, &["tiled.cl", "--matrix", file]).exits(1);
        assert_has(&printed.stderr, message);
    }
}

#[test]
fn a_driver_that_crashes_is_one_cell() {
    let scratch = Scratch::new();
    scratch.write(
        "crash.cl",
        "#pragma clang __debug crash\nkernel void k(global int *x) {}\n",
    );
    scratch.write("fine.cl", "kernel void k(global int *x) {}\n");
    let printed = check_on(&[OCLGRIND], &scratch, &["--each", "crash.cl", "fine.cl"]).exits(1);
    assert_has(&printed.stdout, "crash.cl  crashed\nfine.cl   ok\n");
    assert_has(&printed.stderr, "error: the build crashed");
}

#[test]
fn files_are_joined_unless_each_is_asked_for() {
    let scratch = Scratch::new();
    scratch.write("common.cl", "int two(void) { return 2; }\n");
    scratch.write(
        "user.cl",
        "#warning slow\nkernel void k(global int *x) { *x = two(); }\n",
    );
    let printed = check_on(&[OCLGRIND], &scratch, &["common.cl", "user.cl", "-v"]).exits(0);
    assert_has(&printed.stdout, "common.cl + user.cl  ok");
    assert_has(
        &printed.stderr,
        "with -cl-std=CL1.2\nuser.cl:1:2: warning: slow",
    );
    check_on(&[OCLGRIND], &scratch, &["common.cl", "user.cl", "--each"]).exits(1);
    let printed = check_on(&[OCLGRIND], &scratch, &["user.cl", "user.cl"]).exits(1);
    assert_has(&printed.stderr, "`--each` builds them one by one");
}

#[test]
fn options_of_files_and_of_workspaces_do_not_mix() {
    let scratch = Scratch::new();
    for args in [
        &["-DN=1"][..],
        &["--matrix", "m.txt"],
        &["a.cl", "-p", "app"],
        &["a.cl", "--jobs", "0"],
        &["."],
        &["a.cl", "--options", "-D'N"],
    ] {
        check_on(&[OCLGRIND], &scratch, args).exits(2);
    }
    assert_has(
        &check_on(&[OCLGRIND], &scratch, &["gone.cl"])
            .exits(1)
            .stderr,
        "gone.cl",
    );
}

#[test]
fn every_variant_of_a_workspace_is_built() {
    let scratch = Scratch::application(
        "checked",
        r#"
        clbake::cl_program! {
            mod tiled = "kernels/tiled.cl",
            variants(small(TILE = 8), large(TILE = 64)),
            runtime_define(SCALE: u32 in [2, 3]),
        }
        #[cfg(feature = "broken")]
        clbake::cl_program!("kernels/broken.cl", check = "interface");
        fn main() {}
        "#,
    );
    scratch.write(
        "Cargo.toml",
        scratch.read("Cargo.toml") + "[features]\nbroken = []\n",
    );
    scratch.write("kernels/tiled.cl", TILED);
    scratch.write("kernels/broken.cl", TYPE_ERROR);
    let _lock = target_folder_lock();

    let report = check_on(&[OCLGRIND], &scratch, &["--json"]).exits(0).json();
    let programs = &report["programs"];
    let names = json!([
        "tiled::large",
        "tiled::large",
        "tiled::small",
        "tiled::small"
    ]);
    assert_eq!(each(programs, "/name"), names);
    assert_eq!(programs[1]["defines"], "SCALE=3u");
    assert_eq!(
        each(programs, "/builds/0/kernels/0/local_mem_size"),
        json!([256, 256, 32, 32])
    );

    let mut from_below = check_on(&[OCLGRIND], &scratch, &["--features", "broken"]);
    let printed = from_below.current_dir(scratch.path("src")).exits(1);
    assert_has(
        &printed.stderr,
        " --> ../kernels/broken.cl:2:10\n  |\n2 |     x[0] = y[0];\n",
    );
    assert_has(&printed.stderr, "1 of 5 programs failed:\n  broken\n");

    scratch.write("src/main.rs", "fn main() {}\n");
    assert_has(
        &check_on(&[OCLGRIND], &scratch, &[]).exits(1).stderr,
        "found no program to check",
    );
}

#[test]
fn json_is_printed_when_nothing_can_be_built() {
    let main = "clbake::cl_program!(\"k.cl\");\nfn main() {\n    missing();\n}\n";
    let scratch = Scratch::application("uncompilable", main);
    scratch.write("k.cl", "kernel void k(global nothing *x) {}");

    let printed = check_on(&[OCLGRIND], &scratch, &["--json"]).exits(1);
    assert_has(&printed.stderr, "cannot find function `missing`");
    let report = printed.json();
    assert_eq!(report["passed"], false);
    assert_eq!(report["error"], "`cargo check` failed");
    assert_eq!(report["programs"], json!([]));
    let diagnostics = &report["diagnostics"];
    assert_eq!(each(diagnostics, "/line"), json!([1, 3]));
    assert_eq!(diagnostics[1]["file"], "src/main.rs");
    assert_has(diagnostics[0]["message"].as_str().unwrap(), "k.cl:1:22");

    let no_device = ["--json", "--device", "no such thing", "k.cl"];
    let report = check_on(&[OCLGRIND], &scratch, &no_device).exits(1).json();
    assert_has(report["error"].as_str().unwrap(), "no such thing");
}
