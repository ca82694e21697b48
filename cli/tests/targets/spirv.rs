//! `--for spirv`. No driver of Debian 12 takes SPIR-V, so `spirv-val` stands in for one.

use std::process::Command;

use clbake_bundle::{DeviceIdentity, Driver, Entry, SpirvVersion, Target};

use crate::{
    conformance::suite,
    oven::{ADD, GUARDED_HALF, Oven, holds},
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
        // Its rules for OpenCL allow no extension, and so neither 64-bit atomics nor sub-groups.
        let rules = match task.module.as_str() {
            "language" | "version_2" | "sub_groups" => "spv1.0",
            _ => "opencl2.0",
        };
        for entry in &task.program.entries {
            assert_eq!(entry.target, Target::Spirv(FIRST), "{}", task.module);
            assert!(entry.limits.is_empty(), "{:?}", entry.limits);
            let has_half = entry
                .limits
                .features
                .as_ref()
                .unwrap()
                .present
                .contains(&"cl_khr_fp16".to_owned());
            tool("spirv-val", &oven, entry)
                .args(["--target-env", if has_half { "spv1.0" } else { rules }])
                .exits(0);
        }
    }
}

/// For each module, the devices that it suits.
fn profiles(oven: &Oven) -> Vec<String> {
    let entries = oven.entries().into_iter();
    Vec::from_iter(entries.map(|entry| entry.limits.features.unwrap().to_string()))
}

#[test]
fn a_source_that_tests_for_a_feature_gets_a_module_with_it_and_one_without() {
    let oven = Oven::new(GUARDED_HALF);
    oven.bake("--for spirv").exits(0);
    assert_eq!(profiles(&oven), ["without cl_khr_fp16", "with cl_khr_fp16"]);
    for (entry, has_half) in oven.entries().iter().zip([false, true]) {
        let listing = tool("spirv-dis", &oven, entry).exits(0).stdout;
        assert_eq!(listing.contains("\"twice_half\""), has_half);
        assert_eq!(listing.contains("OpCapability Float16\n"), has_half);
    }
    assert_has(&oven.bake("--for spirv").exits(0).stdout, "unchanged");
    let mut inspect = oven.0.clbake(&["inspect", "app.results.cljob"]);
    assert_has(&inspect.exits(0).stdout, "suits devices with cl_khr_fp16");
}

#[test]
fn only_features_that_change_the_program_count() {
    let profiles_of = |condition: &str, text: &str| {
        let oven = Oven::new(&format!("#if {condition}\n{text}\n#endif\n{ADD}"));
        oven.bake("--for spirv").exits(0);
        profiles(&oven)
    };
    let pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable";
    assert_eq!(profiles_of("defined(cl_khr_fp64)", pragma), [""]);
    let table = "constant int table = 1;";
    assert_eq!(
        profiles_of("defined(cl_amd_media_ops)", table),
        ["without cl_amd_media_ops"]
    );
    assert_eq!(
        profiles_of("defined(cl_amd_one) && defined(cl_amd_two)", table),
        ["without cl_amd_one, cl_amd_two"]
    );
}

#[test]
fn pointers_to_half_need_no_feature_and_values_do() {
    let needs = |body: &str| {
        let oven = Oven::new(&format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
             kernel void k(global half *x, global float *y) {{ {body} }}"
        ));
        oven.bake("--for spirv").exits(0);
        profiles(&oven)
    };
    assert_eq!(needs("*y = vload_half(1, x + 2);"), [""]);
    assert_eq!(needs("*y = *x;"), ["with cl_khr_fp16"]);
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
    for (parameter, is_only_a_constant) in [("double", false), ("float", true)] {
        let oven = Oven::new(&format!(
            "kernel void k(global {parameter} *x) {{ *x += 0.1; }}"
        ));
        let printed = oven.bake("--for spirv").exits(0);
        assert_has(&printed.stderr, "loads only on devices with cl_khr_fp64");
        assert_eq!(printed.stderr.contains("write `0.1f`"), is_only_a_constant);
    }
}

#[test]
fn a_vendors_option_is_refused() {
    let oven = Oven::with_options(ADD, "-cl-nv-verbose");
    let printed = oven.bake("--for spirv").exits(1);
    assert_has(&printed.stderr, "the option `-cl-nv-verbose` is not known");
}
