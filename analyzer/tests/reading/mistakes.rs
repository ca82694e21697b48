//! The errors in declarations and bodies, as users read them.

use clbake_frontend::Check;

use crate::program::{Program, kernels, program};

/// A kernel whose second line is `body`.
fn kernel(body: &str) -> Program {
    program(format!("kernel void k(global int *values) {{\n{body}\n}}"))
}

#[test]
fn an_error_in_a_header_shows_the_include_chain() {
    program("\n#include \"lib/a.h\"")
        .file("lib/a.h", "#include \"b.h\"")
        .file(
            "lib/b.h",
            "int twice(int count) {\n\treturn /* é */ 2 * cuont;\n}",
        )
        .reports(
            "
Error: lib/b.h:2:21: `cuont` is not declared
  |
2 |     return /* é */ 2 * cuont;
  |                        ^^^^^
  = note: included from lib/a.h:1
  = note: included from k.cl:2
  = help: did you mean `count`?",
        );
}

#[test]
fn an_error_in_a_macro_names_it() {
    program("#define AT(x) ((x) * WIDTH)\nint f(int n) { return \\\n AT(n); }").reports("
Error: k.cl:3:2: `WIDTH` is not declared
  |
3 |  AT(n); }
  |  ^^
  = note: k.cl:1:9: this is in the expansion of the macro `AT`
  |
1 | #define AT(x) ((x) * WIDTH)
  |         --
  = help: declare it first; if the host is meant to supply it, give it a value with `define` or `-D`");
}

#[test]
fn an_unknown_function_says_how_to_get_it() {
    kernel("scramble(values);").reports("
Error: k.cl:2:1: the function `scramble` is not declared
  |
2 | scramble(values);
  | ^^^^^^^^
  = help: declare it first, or join or include the file that does; if a driver supplies it, use `check = \"interface\"`");
}

#[test]
fn slips_get_a_suggestion() {
    for (body, meant) in [
        ("Values[0] = 1;", "values"),
        ("get_globl_id(0);", "get_global_id"),
        ("sqrtf(1.0f);", "sqrt"),
        ("convert_flaot4(1);", "convert_float4"),
        ("barrier(CLK_LOCAL_MEM_FENSE);", "CLK_LOCAL_MEM_FENCE"),
        ("flaot4 x;", "float4"),
        ("__locl int x;", "__local"),
        ("cl_float4 x;", "float4"),
        ("uint32_t x;", "uint"),
        ("retrun;", "return"),
        ("typedef int Index; Indx i;", "Index"),
        ("#define TILE_SIZE 4\nint a[TILESIZE];", "TILE_SIZE"),
    ] {
        let helps: Vec<_> = kernel(body)
            .read()
            .errors()
            .map(|error| error.help.clone())
            .collect();
        assert_eq!(helps, [Some(format!("did you mean `{meant}`?"))], "{body}");
    }
}

#[test]
fn mistakes_in_bodies() {
    for (body, problem) in [
        ("int a = 1", "2:10: expected `;` before `}`"),
        ("int a = 1,\nint b;", "2:10: expected `;`, found `,`"),
        (
            "int a = (inline) - 1;",
            "2:10: expected an expression, found `inline`",
        ),
        ("values[0] = 1,", "2:14: expected `;`, found `,`"),
        ("int a = (1 + 2;", "2:15: expected `)`, found `;`"),
        ("values[0 = 1;", "2:13: expected `]`, found `;`"),
        (
            "values[0] = 1 +;",
            "2:16: expected an expression, found `;`",
        ),
        ("values[0] = 1 ? 2;", "2:18: expected `:`, found `;`"),
        ("int a[] = {1 2};", "2:14: expected `,` or `}`, found `2`"),
        ("if values {}", "2:4: expected `(`, found `values`"),
        (
            "for (int i = 0, i < 4; i++) {}",
            "2:18: expected `;` before `<`",
        ),
        ("do {} (1);", "2:7: expected `while`, found `(`"),
        ("else {}", "2:1: expected an expression, found `else`"),
        ("switch (1) { case 1; }", "2:20: expected `:`, found `;`"),
        (
            "printf(\"open);",
            "2:8: this quote is not closed on its line",
        ),
        ("values[0] = @;", "2:13: expected an expression, found `@`"),
        (
            "if (1) {",
            "3:1: expected `}` before the end of the program",
        ),
        (
            "for (int i = 0; i < 4; i++) {} values[i] = 0;",
            "2:39: `i` is not declared",
        ),
        ("{ int inner; } inner = 1;", "2:16: `inner` is not declared"),
        ("late = 1; int late;", "2:1: `late` is not declared"),
        ("goto done; don:;", "2:6: this function has no label `done`"),
        (
            "float local = 1;",
            "2:7: `local` is a keyword of OpenCL C, so it cannot be a name",
        ),
        (
            "float kernel[9]; kernel[0] = 1;",
            "2:7: `kernel` is a keyword of OpenCL C, so it cannot be a name",
        ),
        (
            "int half = 1;",
            "2:5: `half` is a keyword of OpenCL C, so it cannot be a name",
        ),
    ] {
        assert_eq!(
            kernel(body).problems(),
            [format!("Error: k.cl:{problem}")],
            "{body}"
        );
    }
}

#[test]
fn malformed_numbers() {
    for number in [
        "1f", "1_000", "4u32", "09", "0x", "0b2", "1.0ff", "1.2.3", "1e+",
    ] {
        assert_eq!(
            kernel(&format!("{number};")).problems(),
            [format!("Error: k.cl:2:1: `{number}` is not a number")]
        );
    }
}

#[test]
fn mistakes_in_declarations() {
    for (source, problem) in [
        (
            "kernel void k(int *x) {}",
            "1:20: the parameter `x` of the kernel `k` points to private memory",
        ),
        (
            "kernel void k(global REAL *x, REAL y) { REAL z; }",
            "1:22: the type `REAL` is not declared",
        ),
        ("void\nvoid f() {}", "2:1: expected a name, found `void`"),
        ("void f()\n) }", "2:1: expected `{` or `;`, found `)`"),
        (
            "__attribute__((unused)\nvoid f() {}",
            "1:23: expected `)` before `void`",
        ),
        (
            "void int2() {}",
            "1:6: `int2` is a type, so it cannot name a function",
        ),
        (
            "void f(int kernel, int n);",
            "1:8: only a function can be `kernel`, and this is a parameter",
        ),
        (
            "void f(inline int n) {}",
            "1:19: only a function can be `inline`, and `n` is a variable",
        ),
        (
            "void f(static int n) {}",
            "1:8: the parameter `n` cannot be `static`, `extern` or a typedef",
        ),
        ("MAKE_KERNEL(float)", "1:1: `MAKE_KERNEL` is not declared"),
        (
            "\u{200b}kernel void k() {}",
            "1:1: the type `\\u{200b}kernel` is not declared",
        ),
        ("\x1b[32m", "1:1: expected a declaration, found `\\u{1b}`"),
        (
            "kernal void k() {}",
            "1:1: the type `kernal` is not declared",
        ),
        (
            "kernel void k(int a global int *b) {}",
            "1:21: expected `,` or `)`, found `global`",
        ),
        (
            "kernel void k(int a,) {}",
            "1:21: expected a type, found `)`",
        ),
        (
            "kernel void k(global float *kernel) {}",
            "1:29: `kernel` is a keyword of OpenCL C, so it cannot be a name",
        ),
        (
            "struct S { int a; }\nkernel void k() {}",
            "1:20: expected `;` before `kernel`",
        ),
        (
            "kernel void k() {}}",
            "1:19: expected a declaration, found `}`",
        ),
        (
            "kernel void k() {\nkernel void j() {}",
            "2:1: expected `}` before this function, to close the one above",
        ),
        (
            "kernel void k() {}\nkernel void k() {}",
            "2:13: the kernel `k` is defined twice",
        ),
        (
            "kernel __attribute__((reqd_work_group_size(0, 1, 1))) void k() {}",
            "1:23: the `reqd_work_group_size` of `k` must be three positive integer constants",
        ),
    ] {
        assert_eq!(
            program(source).problems(),
            [format!("Error: k.cl:{problem}")],
            "{source}"
        );
    }
}

#[test]
fn each_mistake_is_one_error_and_the_kernels_survive() {
    let broken = program(
        "kernel void a(int n) { n = one + one + two; }
kernel void b(int n) { n = ; n = ; }
kernel void c(int n) { n = three; }",
    );
    assert_eq!(
        broken.problems(),
        [
            "Error: k.cl:1:28: `one` is not declared",
            "Error: k.cl:1:40: `two` is not declared",
            "Error: k.cl:2:28: expected an expression, found `;`",
            "Error: k.cl:3:28: `three` is not declared",
        ]
    );
    assert_eq!(
        kernels(&broken.read().interface),
        ["a(int n)", "b(int n)", "c(int n)"]
    );
}

#[test]
fn a_report_stays_short_and_printable() {
    let names: String = (0..1000)
        .map(|index| format!("v{index}; /* \x1b[2J */ "))
        .collect();
    let diagnostics = kernel(&names).read().diagnostics;
    assert_eq!(diagnostics.len(), 20);
    let text = diagnostics[19].to_string();
    assert!(text.len() < 600 && !text.contains('\x1b'), "{text}");
}

#[test]
fn checking_only_the_interface_leaves_bodies_to_the_driver() {
    let mut lenient = program("kernel void a(int n) { n = = typo 1f; }\nkernel void b(Typo n) {}");
    lenient.request.check = Check::Interface;
    assert_eq!(
        lenient.problems(),
        ["Error: k.cl:2:15: the type `Typo` is not declared"]
    );
}
