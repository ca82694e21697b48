//! The files of `tests/cases` at the root of the repository.

use std::{fs::File, path::Path};

use clbake_frontend::{Reading, Request};

use crate::{
    driver,
    program::{kernels, layouts, report},
};

fn read(name: &str, options: &str) -> Reading {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases");
    let mut request = Request {
        files: vec![name.to_owned()],
        ..Request::default()
    };
    request.add_options(options).unwrap();
    clbake_analyzer::read(&request, &mut |path| {
        Ok(Box::new(File::open(folder.join(path))?))
    })
}

#[track_caller]
fn valid(name: &str, options: &str) -> Reading {
    let reading = read(name, options);
    assert_eq!(report(&reading), "");
    driver::builds(&reading.flat, "");
    reading
}

#[test]
fn signatures() {
    assert_eq!(
        kernels(&valid("signatures.cl", "").interface),
        [
            "from_macros(int size0, int size1, global const float* in, global ulong* type)",
            "grouped(local int* scratch, global void* raw, Mode mode) [64, 1, 1]",
            "fill_float(global float4* out, float value)",
            "fill_int(global int4* out, int value)",
            "reversed(global uchar* bytes, ushort self)",
            "declared_first(global int* renamed)",
            "no_params()",
            "pixels(global image2d_t src, global image2d_t dst, sampler_t sampler)",
        ]
    );
    let biased = kernels(&valid("signatures.cl", "-D BIAS=1").interface);
    assert!(
        biased[0].ends_with("type, constant const float* bias)"),
        "{biased:?}"
    );
}

#[test]
fn layout() {
    assert_eq!(
        layouts(&valid("layout.cl", "").interface),
        [
            "Ray 48/16: origin@0 direction@16 length@32",
            "Mixed 32/8: tag@0 weight@8 grid@16 live@24",
            "_ 8/8: radius@0 extent@0",
            "_ 4/2: lo@0 hi@2",
            "Shape 24/8: type@0 _@8 span@16",
            "Packed 5/1: kind@0 value@1",
            "Aligned 32/32: x@0",
            "PackedTwo 10/2: kind@0 value@2",
        ]
    );
}

#[test]
fn includes() {
    let reading = valid("includes.cl", "");
    assert_eq!(kernels(&reading.interface), ["doubled(global float* x)"]);
    let paths: Vec<_> = reading.inputs.iter().map(|input| &input.path).collect();
    assert_eq!(paths, ["inc/math.h", "inc/types.h", "includes.cl"]);
}

#[test]
fn files_from_other_systems() {
    for name in ["windows", "latin1"] {
        let reading = valid(&format!("{name}.cl"), "");
        assert_eq!(
            kernels(&reading.interface),
            [format!("{name}(global int* x)")]
        );
    }
}

#[test]
fn guarded() {
    let reading = valid("guarded.cl", "");
    assert_eq!(
        kernels(&reading.interface),
        [
            "always(global float* x)",
            "only_with_doubles(global double* x)"
        ]
    );
    driver::builds(&reading.flat, driver::NO_DOUBLES);
}

#[test]
fn undeclared_name() {
    assert_eq!(
        report(&read("error_undeclared.cl", "")),
        "
Error: error_undeclared.cl:3:5: `valeus` is not declared
  |
3 |     valeus[i] = 0.0f;
  |     ^^^^^^
  = help: did you mean `values`?"
    );
}

#[test]
fn syntax_error() {
    assert_eq!(
        report(&read("error_syntax.cl", "")),
        "
Error: error_syntax.cl:2:19: expected `;` before `x`
  |
2 |     float y = x[0]
  |                   ^"
    );
}

#[test]
fn type_error() {
    assert_eq!(
        report(&read("error_type.cl", "")),
        "
Error: error_type.cl:2:12: mismatched types: expected `float4`, found `int4`
  |
2 |     x[0] = y[0];
  |            ^^^^
  = note: error_type.cl:1:35: `x` is declared here
  |
1 | kernel void broken(global float4 *x, global int4 *y) {
  |                                   -
  = help: convert it with `convert_float4(...)`"
    );
}

#[test]
fn hints_and_other_languages_draw_no_warning() {
    for name in ["hint", "other_language", "vendor_attr"] {
        let reading = valid(&format!("reading/{name}_warning.cl"), "");
        assert_eq!(reading.interface.kernels.len(), 1, "{name}");
    }
}

#[test]
fn a_vendors_type_is_left_to_the_driver() {
    let reading = read("reading/vendor_type.cl", "");
    assert_eq!(report(&reading), "");
    assert_eq!(kernels(&reading.interface), ["wide(global float* out)"]);
}

#[test]
fn a_kernel_behind_an_optional_extension_gets_a_hint() {
    assert_eq!(
        report(&read("reading/optional_kernel.cl", "-cl-std=CL3.0")),
        "
Warning: reading/optional_kernel.cl:2:1: the kernel `swap_pairs` gets no handle, because only devices with `cl_khr_subgroup_shuffle` have it
  |
2 | kernel void swap_pairs(global int *x) { x[get_global_id(0)] = sub_group_shuffle_xor(x[get_global_id(0)], 1
  | ^^^^^^
  = help: to call it, add `requires = [\"cl_khr_subgroup_shuffle\"]` to the program or to one of its variants"
    );
}

#[test]
fn code_that_a_host_turns_into_a_string_is_named_as_such() {
    assert_eq!(
        report(&read("reading/stringified.cl", "")),
        "
Error: reading/stringified.cl:1:1: this code is inside `TO_TEXT(...)`, a macro with which a C host turns it into a string
  |
1 | TO_TEXT(
  | ^^^^^^^
  = help: remove `TO_TEXT(` and its `)`, and write a line break for each `\\n`"
    );
}
