//! `--for intel:…`. There is no such GPU here, so `ocloc validate`, which is the driver's own
//! reader of binaries, and `spirv-val` stand in.

use clbake_bundle::{IpVersion, Target};

use crate::{
    oven::{ADD, Oven, holds},
    support::{Run, assert_has},
};

fn chip(version: &str) -> IpVersion {
    IpVersion::parse(version).unwrap()
}

#[test]
fn each_chip_of_a_family_gets_machine_code_with_spirv_behind_it() {
    let oven = Oven::with_options(ADD, "-cl-mad-enable -cl-intel-256-GRF-per-thread");
    let printed = oven.bake("--for intel:dg2").exits(0);
    let warning = "have never been run on an Intel GPU";
    assert_eq!(printed.stderr.matches(warning).count(), 1);
    let chips = ["12.55.8", "12.56.5", "12.57.0"].map(chip);
    let targets = [chips.map(Target::Intel), chips.map(Target::IntelSpirv)];
    assert_eq!(oven.targets(), targets.concat());

    for chip in chips {
        let machine_code = oven.binary(&Target::Intel(chip));
        // It is in the format that current drivers read, has no SPIR-V inside, and got the option.
        assert!(holds(&machine_code, ".ze_info") && !holds(&machine_code, "OpenCL.std"));
        assert!(holds(&machine_code, "grf_count:       256"));
        oven.0.write("program.bin", machine_code);
        let mut validate = oven.0.command("ocloc");
        let said = validate.args(["validate", "-file", "program.bin"]).exits(0);
        assert_has(&said.stdout, "Binary is VALID");
        assert_has(&said.stdout, "named vec_add");

        let module = oven.binary(&Target::IntelSpirv(chip));
        assert!(holds(&module, "OpenCL.std"));
        oven.0.write("program.spv", module);
        oven.0.command("spirv-val").arg("program.spv").exits(0);
    }
    let again = oven.bake("--for intel:12.56.5").exits(0);
    assert!(!again.stderr.contains("Baked"), "{}", again.stderr);
}

#[test]
fn the_spirv_records_the_features_on_which_a_newer_chip_may_differ() {
    let oven = Oven::new(
        "#if defined(cl_khr_fp64) && defined(cl_khr_fp16)
         typedef double sum;
         #else
         typedef float sum;
         #endif
         kernel void k(global float *x) { *x = (sum)x[1] * x[2] + x[3]; }",
    );
    oven.bake("--for intel:tgllp").exits(0);
    let features = oven.entries().pop().unwrap().limits.features.unwrap();
    assert_eq!(
        features.to_string(),
        "with cl_khr_fp16 and without cl_khr_fp64"
    );
}

#[test]
fn the_names_of_chips_are_oclocs() {
    let oven = Oven::new(ADD);
    let names = oven.bake("--for intel:x").exits(2).stderr;
    let names = names.split("these chips: ").nth(1).unwrap();
    let mut compared = 0;
    for name in names.lines().next().unwrap().split(", ") {
        let ids = oven
            .0
            .command("ocloc")
            .args(["ids", name])
            .output()
            .unwrap();
        // Each version knows only some chips.
        let ids = String::from_utf8(ids.stdout).unwrap();
        let Some(version) = ids.trim().strip_prefix("Matched ids:\n") else {
            continue;
        };
        // With no ocloc, the error gives our name for this version.
        let mut bake = oven.bake(&format!("--for intel:{version}"));
        let printed = bake.env("CLBAKE_OCLOC", "none").exits(1);
        assert_has(
            &printed.stderr,
            &format!("`--for intel:{name}` needs ocloc"),
        );
        assert_has(&printed.stderr, "`intel-opencl-icd`");
        compared += 1;
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn what_cannot_be_baked_is_an_error_and_nothing_is_written() {
    let mistaken = "kernel void k(global float *x) {\n    *x = *x % 2;\n}";
    let doubles = "kernel void k(global double *x) { *x += 1; }";
    for (text, name, message) in [
        (
            mistaken,
            "tgllp",
            "program.cl:2:13: error: invalid operands",
        ),
        (doubles, "tgllp", "cl_khr_fp64"),
        (ADD, "99.1.0", "no ocloc here compiles for intel:99.1.0"),
    ] {
        let oven = Oven::new(text);
        let printed = oven.bake(&format!("--for intel:{name}")).exits(1);
        assert_has(&printed.stderr, message);
        assert_eq!(oven.bytes(), None);
    }
}
