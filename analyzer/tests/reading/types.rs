//! Mistakes in types as users read them, and which of them are only warnings.

use clbake_frontend::Check;

use crate::program::{Program, program};

const HEAD: &str = "typedef struct { float3 pos; float mass; } Body; int twice(int n); \
    kernel void k(global float *out, const global float *in, constant int *table, local float *tile, \
    global Body *bodies, read_only image2d_t picture, float4 v, int n) {";

/// A kernel whose second line is `body`.
fn kernel(body: &str) -> Program {
    program(format!("{HEAD}\n{body}\n}}"))
}

/// `mistakes` has a line for each body, with its one problem after ` => `.
#[track_caller]
fn assert_problems(severity: &str, mistakes: &str) {
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    for line in mistakes.trim().lines() {
        let (body, problem) = line.trim().split_once(" => ").unwrap();
        found.push(format!(
            "{body} => {}",
            kernel(body).problems().join(" AND ")
        ));
        expected.push(format!("{body} => {severity}: k.cl:2:{problem}"));
    }
    assert!(found == expected, "the problems are:\n{}", found.join("\n"));
}

#[test]
fn everyday_mistakes_are_one_error_each() {
    assert_problems(
        "Error",
        "
        bodies[0].mas = 1; => 11: `Body` has no member `mas`
        bodies.mass = 1; => 8: `global Body*` has no member `mass`
        bodies[0]->mass = 1; => 12: `->` needs a pointer, and this is `Body`
        twice(n, n); => 10: `twice` takes 1 argument, and this call gives it 2
        twice(); => 7: `twice` takes 1 argument, and this call gives it 0
        twice(v); => 7: mismatched types: expected `int`, found `float4`
        n(1); => 1: cannot call `int`: it is not a function
        out[0] = in[0] % 2; => 16: cannot apply `%` to `float` and `int`
        out[0] = v; => 10: mismatched types: expected `float`, found `float4`
        out[in[0]] = 1; => 5: an index must be an integer, and this is `float`
        n[0] = 1; => 1: cannot index `int`: it is no array, pointer or vector
        *n = 1; => 1: `*` needs a pointer, and this is `int`
        in[0] = 1; => 1: `=` cannot write to something that is `const`
        table[0]++; => 1: `++` cannot write to constant memory
        n + 1 = 2; => 7: `=` cannot write to a temporary value
        float *p = out; => 12: mismatched types: expected `float*`, found `global float*`
        global float *p = (global float *)tile; => 19: cannot cast `local float*` to `global float*`
        int4 w = v; => 10: mismatched types: expected `int4`, found `float4`
        v = v + (int4)(1); => 7: cannot apply `+` to `float4` and `int4`
        v = (float4)(1, 2, 3); => 5: `float4` has 4 components, and this gives it 3
        v.xx = 0; => 1: `=` cannot write to a component twice
        out[0] = v.s4; => 12: `float4` has no member `s4`
        if (v > 0) {} => 5: a condition must be a scalar, and this is `int4`
        out[0] = dot(v, v.xy); => 10: no overload of `dot` takes (`float4`, `float2`)
        n = min(n, 1u); => 5: several overloads of `min` fit (`int`, `uint`) equally well
        n = get_global_id(); => 5: `get_global_id` takes 1 argument, and this call gives it 0
        n = as_int(v); => 5: `as_int` needs a value of 4 bytes, and this is `float4`
        write_imagef(picture, (int2)(0), v); => 1: `write_imagef` cannot write a `read_only image2d_t`
        Body b = { .weight = 1 }; => 13: `Body` has no member `weight`
        float row[n]; => 11: the length of an array must be a constant
        int n; => 5: `n` is defined twice
        local int count = 0; => 11: `count` is `local`, so it cannot have an initialiser
        return 1; => 8: this returns `int` from a function that returns `void`
        break; => 1: `break` is not inside a loop or a `switch`
        switch (n) { case 1: continue; } => 22: `continue` is not inside a loop
        switch (n) { case 1: case 2 - 1:; } => 27: this `switch` has two cases for 1
        switch (in[0]) {} => 9: `switch` needs an integer, and this is `float`
        ",
    );
}

#[test]
fn what_some_driver_builds_is_a_warning() {
    assert_problems(
        "Warning",
        "
        v *= 2.0; => 3: cannot apply `*=` to `float4` and `double`
        out[0] = sqrt(n); => 10: several overloads of `sqrt` fit (`int`) equally well
        n = out; => 5: mismatched types: expected `int`, found `global float*`
        n = min(get_global_id(0), 1u); => 5: several overloads of `min` fit (`size_t`, `uint`) equally well
        if (n) { local int count; } => 20: `count` is `local`, so it must be in the outermost block of a kernel
        double4 wide = native_exp((double4)(1)); => 16: no overload of `native_exp` takes (`double4`)
        atomic_inc((global long *)out); => 1: several overloads of `atomic_inc` fit (`global long*`) equally well
        ",
    );
    for (source, problem) in [
        (
            "kernel void k(global int *a, n) { a[0] = n; }",
            "1:30: the parameter `n` has no type, so it is an `int`",
        ),
        (
            "#pragma OPENCL EXTENSION cl_qcom_subgroup_shuffle : enable\nkernel void k(int a, n) {}",
            "2:22: the parameter `n` has no type, so it is an `int`",
        ),
        (
            "sampler_t edges = CLK_ADDRESS_CLAMP;",
            "1:11: `edges` is a sampler outside a function, so it must be `const` or `constant`",
        ),
        (
            "kernel void k(write_only image2d_t out) { (out, (int2)0, (float4)0); }",
            "1:44: an image cannot be an operand of `,`",
        ),
    ] {
        assert_eq!(
            program(source).problems(),
            [format!("Warning: k.cl:{problem}")]
        );
    }
}

#[test]
fn what_clang_only_warns_of_passes() {
    for body in [
        "global float *writable = in;",
        "global int *bits = out;",
        "int pair[2] = { 1, 2, 3 };",
        "if (out == n) {}",
        "char small = 1000;",
    ] {
        kernel(body).clean();
    }
}

#[test]
fn a_mistake_that_some_devices_compile_out_is_a_warning() {
    program("#ifdef cl_khr_fp64\nvoid f() { return 1; }\n#endif").reports(
        "
Warning: k.cl:2:19: this returns `int` from a function that returns `void`
  |
2 | void f() { return 1; }
  |                   ^
  = note: k.cl:2:6: `f` is declared here
  |
2 | void f() { return 1; }
  |      -
  = note: this code depends on the device macro `cl_khr_fp64`, so some devices may build it",
    );
}

#[test]
fn an_error_shows_the_declaration_and_the_macro() {
    program(
        "#define WRAP(x) ((x) % 2)\nkernel void k(global float *out, float angle) {\n    \
         out[0] = WRAP(angle);\n    out[1] = WRAP(angle);\n}",
    )
    .reports(
        "
Error: k.cl:3:14: cannot apply `%` to `float` and `int`
  |
3 |     out[0] = WRAP(angle);
  |              ^^^^
  = note: k.cl:1:9: this is in the expansion of the macro `WRAP`
  |
1 | #define WRAP(x) ((x) % 2)
  |         ----
  = note: k.cl:2:40: `angle` is declared here
  |
2 | kernel void k(global float *out, float angle) {
  |                                        -----
  = help: for the remainder of floats, use `fmod`",
    );
}

#[test]
fn an_unknown_type_silences_what_depends_on_it() {
    kernel("out[0] = amd_bitalign(v).member[n] % v;").clean();
    assert_eq!(
        kernel("out[0] = missing.x % v;").problems(),
        ["Error: k.cl:2:10: `missing` is not declared"]
    );
}

#[test]
fn an_extension_may_declare_anything_but_a_variable() {
    let extended =
        |body: &str| kernel(&format!("#pragma OPENCL EXTENSION cl_new : enable\n{body}"));
    extended("float32 wide = mystery(WIDEST, sizeof(float64));").clean();
    assert_eq!(
        extended("out[0] = v - s3;").problems(),
        ["Error: k.cl:3:14: `s3` is not declared"]
    );
}

#[test]
fn a_syntax_error_hides_only_the_mistakes_after_it() {
    let source =
        "int a(float x) { return x % 2; }\nint b() { return 1 }\nint c(float x) { return x % 2; }";
    assert_eq!(
        program(source).problems(),
        [
            "Error: k.cl:1:27: cannot apply `%` to `float` and `int`",
            "Error: k.cl:2:19: expected `;` before `}`"
        ]
    );
}

#[test]
fn checking_only_the_interface_leaves_types_to_the_driver() {
    let mut lenient = kernel("out[0] = v;");
    lenient.request.check = Check::Interface;
    lenient.clean();
}
