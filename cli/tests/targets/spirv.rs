//! `--for spirv`. No driver of Debian 12 takes SPIR-V, so `spirv-val` stands in for one.

use std::process::Command;

use clbake_bundle::{DeviceIdentity, Driver, Entry, SpirvVersion, Target};

use crate::{
    conformance::suite,
    oven::{ADD, Oven, holds},
    support::{Run, assert_has},
};

const FIRST: SpirvVersion = SpirvVersion { major: 1, minor: 0 };

fn tool(name: &str, oven: &Oven, entry: &Entry<'_>) -> Command {
    oven.0.write("module.spv", entry.unpack().unwrap());
    let mut command = oven.0.command(name);
    command.arg("module.spv");
    command
}

#[test]
fn the_whole_conformance_suite_is_valid_in_the_first_version() {
    let oven = Oven::of_cases(&suite::all());
    oven.bake("--for spirv").exits(0);
    for task in oven.results() {
        let entry = &task.program.entries[0];
        assert_eq!(entry.target, Target::Spirv(FIRST), "{}", task.module);
        assert!(entry.limits.is_empty(), "{:?}", entry.limits);
        // Its rules for OpenCL allow no extension, and so no 64-bit atomics.
        let rules = if task.module == "language" {
            "spv1.0"
        } else {
            "opencl2.0"
        };
        tool("spirv-val", &oven, entry)
            .args(["--target-env", rules])
            .exits(0);
    }
}

#[test]
fn only_a_device_that_reports_support_is_offered_the_module() {
    let oven = Oven::new(ADD);
    oven.bake("--for spirv").exits(0);
    let is_offered = |address_bits, spirv: &[SpirvVersion]| {
        oven.targets()[0].matches(&DeviceIdentity {
            ip_version: None,
            driver: Driver {
                address_bits,
                ..Driver::default()
            },
            spirv: spirv.into(),
            compute_capability: None,
        })
    };
    assert!(is_offered(64, &[FIRST]));
    assert!(!is_offered(64, &[]));
    assert!(!is_offered(32, &[FIRST]));
}

#[test]
fn a_kernel_that_calls_an_undefined_function_is_left_out() {
    let oven = Oven::new(&format!(
        "int elsewhere(int);
         kernel void needy(global int *x) {{ *x = elsewhere(*x); }}
         inline int twice(int n) {{ return 2 * n; }}
         kernel void whole(global int *x) {{ printf(\"%d\", twice(abs(*x))); }}
         {ADD}"
    ));
    let why = "it uses `elsewhere`, which is not defined in the program or in SPIR-V";
    assert_has(&oven.bake("--for spirv").exits(0).stderr, why);
    let entry = &oven.entries()[0];
    assert_eq!(entry.limits.missing_kernels, [("needy".into(), why.into())]);
    let module = entry.unpack().unwrap();
    assert!(holds(&module, "whole") && !holds(&module, "elsewhere"));
    tool("spirv-val", &oven, entry).exits(0);
}

#[test]
fn a_struct_argument_is_copied_only_if_the_kernel_changes_it() {
    let copies = |body: &str| {
        let oven = Oven::new(&format!(
            "typedef struct {{ int list[4]; }} S;
             kernel void k(global int *x, S s) {{ {body} x[0] = s.list[x[1]]; }}"
        ));
        oven.bake("--for spirv").exits(0);
        let listing = tool("spirv-dis", &oven, &oven.entries()[0]).exits(0);
        listing.stdout.contains("OpCopyMemorySized")
    };
    assert!(copies("s.list[x[2]] = 1;"));
    assert!(!copies(""));
}

#[test]
fn what_a_device_needs_beyond_spirv_is_named() {
    let oven = Oven::new("kernel void k(global double *x) { *x += 1; }");
    let printed = oven.bake("--for spirv").exits(0);
    assert_has(&printed.stderr, "loads only on devices with cl_khr_fp64");
}

#[test]
fn a_vendors_option_is_refused() {
    let oven = Oven::with_options(ADD, "-cl-nv-verbose");
    let printed = oven.bake("--for spirv").exits(1);
    assert_has(&printed.stderr, "the option `-cl-nv-verbose` is not known");
}
