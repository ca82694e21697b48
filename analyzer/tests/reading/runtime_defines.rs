//! Macros that get their values when the program is loaded.

use clbake_frontend::Number;

use crate::{
    driver,
    program::{Program, program},
};

fn with_n(source: &str) -> Program {
    program(source).runtime_define("N", 4)
}

#[test]
fn bodies_may_depend_on_them() {
    let source = "#define TWICE (2 * N)
#if N != 8
#error N must be 8
#endif
#if N > 4
kernel void k(global int *x) { int tile[TWICE]; }
#else
kernel void k(global int *x) { x[0] = N; }
#endif";
    let reading = with_n(source).clean();
    assert_eq!(reading.interface.constants, []);
    driver::builds(&reading.flat.define(&[("N", Number::U32(8))]), "");
    assert_eq!(
        driver::errors(&reading.flat.define(&[("N", Number::U32(2))]), ""),
        ["k.cl:3: N must be 8"]
    );
}

#[test]
fn the_interface_may_not() {
    with_n("typedef struct { int a[N]; } Row;\nkernel void k(global Row *x) {}").reports("
Error: k.cl:2:13: the interface of the kernel `k` depends on the run-time define `N`
  |
2 | kernel void k(global Row *x) {}
  |             ^
  = help: handles and their types are fixed at compile time: give the macro a value with `define`, or several with `variants`");
    for source in [
        "kernel void k(int a\n#if N > 8\n, int b\n#endif\n) {}",
        "#if N > 8\ntypedef long T;\n#else\ntypedef int T;\n#endif\nkernel void k(T a) {}",
        "enum { M = N + 1 }; kernel void k(global int (*rows)[M]) {}",
        "#if N == 4\nkernel void k() {}\n#endif",
        "#if defined(cl_khr_fp64) && N == 4\n#define T int\n#else\n#define T long\n#endif\nkernel void k(T a) {}",
    ] {
        let messages: Vec<_> = with_n(source)
            .read()
            .errors()
            .map(|error| error.message.clone())
            .collect();
        assert_eq!(
            messages,
            ["the interface of the kernel `k` depends on the run-time define `N`"],
            "{source}"
        );
    }
}

#[test]
fn nor_may_whether_a_kernel_exists_or_which_header_is_read() {
    assert_eq!(
        with_n("#if N == 8\nkernel void k() {}\n#endif").problems(),
        ["Error: k.cl:2:1: whether this kernel exists depends on the run-time define `N`"]
    );
    assert_eq!(
        with_n("#define S(x) #x\n#define H(x) S(x.h)\n#include H(N)")
            .file("4u.h", "")
            .problems(),
        ["Error: k.cl:3:2: which header this includes depends on the run-time define `N`"]
    );
}

#[test]
fn the_length_of_an_array_parameter_is_no_part_of_it() {
    assert_eq!(
        with_n("kernel void k(global int x[N]) {}").kernels(),
        ["k(global int* x)"]
    );
}

#[test]
fn a_default_is_fine_and_a_replacement_is_a_warning() {
    assert_eq!(with_n("#ifndef N\n#define N 1\n#endif").constants(), "");
    assert_eq!(
        with_n("#define N 1").problems(),
        ["Warning: k.cl:1:9: this replaces the run-time define `N`"]
    );
}

#[test]
fn values_reach_the_driver_exactly() {
    for (value, text) in [
        (Number::Bool(true), "1"),
        (Number::I8(-3), "(-3)"),
        (Number::I32(i32::MIN), "(-2147483647-1)"),
        (Number::U64(u64::MAX), "18446744073709551615ul"),
        (Number::F32(0.1), "1e-1f"),
        (Number::F64(-2.5), "(-2.5e0)"),
        (Number::F32(f32::NEG_INFINITY), "(-INFINITY)"),
    ] {
        assert_eq!(value.to_string(), text);
        let constants = program(format!("#define X {text}"))
            .clean()
            .interface
            .constants;
        assert_eq!(constants[0].value.to_string(), text);
    }
}
