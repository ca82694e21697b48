//! `--for amd:…`. There is no such GPU here, so LLVM's own reader of code objects stands in.

use clbake_bundle::{AmdIsa, Target};

use crate::{
    conformance::suite,
    oven::{ADD, Oven},
    support::{Run, assert_has},
};

fn target(isa: &str) -> Target {
    Target::Amd(AmdIsa::parse(isa).unwrap())
}

/// The ELF header and the metadata.
fn described(oven: &Oven, code_object: &[u8]) -> String {
    oven.0.write("program.hsaco", code_object);
    let mut readelf = oven.0.command("llvm-readelf-15");
    readelf.args(["--file-header", "--notes", "program.hsaco"]);
    let words = readelf.exits(0).stdout;
    Vec::from_iter(words.split_whitespace()).join(" ") + " "
}

#[test]
fn a_code_object_has_what_amds_runtime_asks_for() {
    let oven = Oven::new(ADD);
    let printed = (oven.bake("--for amd:gfx1030 --for amd:gfx90a:xnack-:sramecc+")).exits(0);
    let warning = "have never been run on an AMD GPU";
    assert_eq!(printed.stderr.matches(warning).count(), 1);
    for (isa, wavefront) in [("gfx90a:sramecc+:xnack-", 64), ("gfx1030", 32)] {
        let description = described(&oven, &oven.binary(&target(isa)));
        for part in [
            "OS/ABI: 40 ABI Version: 2 Type: DYN ",
            &format!("amdgcn-amd-amdhsa--{isa}"),
            "amdhsa.version: - 1 - 1 ",
            ".symbol: vec_add.kd ",
            ".value_kind: hidden_global_offset_x ",
            &format!(".wavefront_size: {wavefront} "),
        ] {
            assert_has(&description, part);
        }
        assert_eq!(description.matches("global_buffer").count(), 3);
    }
    let again = oven.bake("--for amd:gfx1030").exits(0);
    assert!(!again.stderr.contains("Baked"), "{}", again.stderr);
}

#[test]
fn the_whole_conformance_suite_compiles_with_every_kernel() {
    let oven = Oven::of_cases(&suite::all());
    oven.bake("--for amd:gfx1030").exits(0);
    for task in oven.results() {
        let description = described(&oven, &task.program.entries[0].unpack().unwrap());
        for kernel in task.program.interface.unpack().unwrap().kernels {
            assert_has(&description, &format!(".symbol: {}.kd ", kernel.name));
        }
    }
}

#[test]
fn the_source_takes_the_branches_that_it_does_on_amds_driver() {
    let oven = Oven::new(
        "#if !defined(__gfx906__) || !defined(cl_amd_media_ops) || __OPENCL_VERSION__ != 200
         #define half mistake
         #endif
         #pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void k(global half *x, global uint *y) {
             *x = *x * *x;
             *y = amd_bitalign(y[1], y[2], 3);
             printf(\"%u\", *y);
         }",
    );
    oven.bake("--for amd:gfx906").exits(0);
    let description = described(&oven, &oven.binary(&target("gfx906")));
    // The table of formats: number 1, one argument of 4 bytes, and the text.
    assert_has(&description, "amdhsa.printf: - '1:1:4:%u' ");
    assert_has(&description, "hidden_printf_buffer");
}

#[test]
fn what_cannot_be_baked_is_an_error_and_nothing_is_written() {
    let undefined = "int elsewhere(int); kernel void k(global int *x) { *x = elsewhere(*x); }";
    let mistaken = "kernel void k(global float *x) {\n    *x = *x % 2;\n}";
    for (text, name, message) in [
        (undefined, "gfx906", "undefined hidden symbol: elsewhere"),
        (
            mistaken,
            "gfx906",
            "program.cl:2:13: error: invalid operands",
        ),
        (ADD, "gfx9ff", "do not know gfx9ff; a newer version may"),
        (ADD, "gfx1030:xnack+", "invalid target ID 'gfx1030:xnack+'"),
    ] {
        let oven = Oven::new(text);
        let printed = oven.bake(&format!("--for amd:{name}")).exits(1);
        assert_has(&printed.stderr, message);
        assert_eq!(oven.bytes(), None);
    }
}

#[test]
fn a_missing_tool_names_its_package() {
    let oven = Oven::new(ADD);
    for (variable, value, message) in [
        ("CLBAKE_CLANG", "none", "`clang-15`"),
        ("CLBAKE_LLD", "none", "`lld-"),
        ("CLBAKE_AMD_DEVICE_LIBS", "none", "`rocm-device-libs`"),
        ("CLBAKE_AMD_DEVICE_LIBS", ".", "not a folder with `ocml.bc`"),
    ] {
        let printed = oven.bake("--for amd:gfx906").env(variable, value).exits(1);
        assert_has(&printed.stderr, message);
        assert_has(&printed.stderr, variable);
    }
}
