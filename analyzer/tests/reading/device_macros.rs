//! What depends on the device: our warnings, and the checks with which its driver refuses.

use crate::{
    driver::{self, NO_DOUBLES},
    program::{kernels, program},
};

const REAL: &str = "#ifdef cl_khr_fp64\ntypedef double Real;\n#else\ntypedef float Real;\n#endif\n";

fn other_parameters(line: u32) -> [String; 1] {
    [format!(
        "k.cl:{line}: this device sees other parameters for the kernel `k` than the host was compiled for"
    )]
}

fn another(line: u32, name: &str) -> [String; 1] {
    [format!(
        "k.cl:{line}: this device sees another `{name}` than the host was compiled for"
    )]
}

#[test]
fn the_source_is_read_as_a_typical_device_sees_it() {
    let source = "
        #if __OPENCL_VERSION__ >= 120 && defined(cl_khr_fp64) && defined(cl_khr_fp16) && __IMAGE_SUPPORT__
        kernel void typical() {}
        #endif
        #if defined(__NV_CL_C_VERSION) || defined(cl_intel_subgroups) || defined(cl_amd_media_ops)
        kernel void vendors() {}
        #endif";
    assert_eq!(program(source).kernels(), ["typical()"]);
}

#[test]
fn an_interface_that_depends_on_the_device_is_a_warning_and_is_checked() {
    let doubtful = program(format!("{REAL}kernel void k(global Real *x) {{}}"));
    doubtful.reports("
Warning: k.cl:6:13: the interface of the kernel `k` depends on the device macro `cl_khr_fp64`
  |
6 | kernel void k(global Real *x) {}
  |             ^
  = note: it was read as a typical device sees it; a device that sees other types refuses to build it
  = help: choose with a macro of your own, and list its values in `variants`");
    let reading = doubtful.read();
    assert_eq!(kernels(&reading.interface), ["k(global double* x)"]);
    driver::builds(&reading.flat, "");
    assert_eq!(
        driver::errors(&reading.flat, NO_DOUBLES),
        other_parameters(6)
    );
}

#[test]
fn dependence_is_followed_however_it_arrives() {
    let record = "\nkernel void k(global struct S *s) {}";
    for (source, refusal) in [
        ("#ifdef __NV__\n#define T int\n#else\n#define T uint\n#endif\nkernel void k(T n) {}".to_owned(), other_parameters(6)),
        ("kernel void k(int a\n#ifdef __NV__\n, int b\n#endif\n) {}".to_owned(), other_parameters(1)),
        ("#ifdef __NV__\n#define IN\n#else\n#define IN const\n#endif\nkernel void k(global IN int *a) {}".to_owned(), other_parameters(6)),
        ("#ifdef __NV__\n#define WIDE\n#endif\n#ifdef WIDE\nkernel void k(long n) {}\n#else\nkernel void k(int n) {}\n#endif".to_owned(), other_parameters(7)),
        (format!("#ifdef __NV__\n#define N 32\n#else\n#define N 64\n#endif\nstruct S {{ int a[N]; }};{record}"), another(6, "S")),
        (format!("struct S {{\n#ifdef __NV__\nint a;\n#else\nfloat a;\n#endif\n}};{record}"), another(1, "S")),
        (format!("#ifdef __NV__\nstruct S {{ int a, b; }};\n#else\nstruct S {{ int b, a; }};\n#endif{record}"), another(4, "S")),
        (format!("#ifdef __NV__\n#pragma pack(1)\n#endif\nstruct S {{ char a; int b; }};{record}"), another(4, "S")),
        (format!("struct In {{ int a;\n#ifdef __NV__\n}} __attribute__((packed));\n#else\n}};\n#endif\nstruct S {{ long l; struct In a; }};{record}"), another(1, "In")),
    ] {
        let reading = program(&source).read();
        let [warning] = &reading.diagnostics[..] else { panic!("{source}: {:#?}", reading.diagnostics) };
        assert_eq!(warning.message, "the interface of the kernel `k` depends on the device macro `__NV__`");
        assert_eq!(driver::errors(&reading.flat, "-D__NV__"), refusal, "{source}");
    }
}

#[test]
fn a_work_group_size_is_part_of_the_interface() {
    let source = "#ifdef __NV__\n__attribute__((reqd_work_group_size(32, 1, 1)))\n#endif\nkernel void k() {}";
    assert_eq!(
        program(source).problems(),
        [
            "Warning: k.cl:4:13: the interface of the kernel `k` depends on the device macro `__NV__`"
        ]
    );
}

#[test]
fn what_is_the_same_everywhere_is_no_warning() {
    for source in [
        format!("{REAL}kernel void k(int n) {{ Real x = n; }}"),
        "#ifdef __OPENCL_VERSION__\ntypedef int T;\n#else\ntypedef cl_int T;\n#endif\nkernel void k(T n) {}".to_owned(),
        "#if __OPENCL_C_VERSION__ >= 200\ntypedef long T;\n#else\ntypedef int T;\n#endif\nkernel void k(T n) {}".to_owned(),
        "#ifdef __NV__\nkernel void k(int n) { n++; }\n#else\nkernel void k(int n) {}\n#endif".to_owned(),
        "#ifndef __TYPES__\n#define __TYPES__\ntypedef int T;\n#endif\nkernel void k(T n) {}".to_owned(),
        "#if defined __HIPCC_RTC__ || defined __METAL_MACOS__\ntypedef long T;\n#else\ntypedef int T;\n#endif\nkernel void k(T n) {}".to_owned(),
        "#ifdef __NV__\n#define HINT(T) __attribute__((vec_type_hint(T)))\n#else\n#define HINT(T)\n#endif\nkernel HINT(int) void k(int n) {}".to_owned(),
        "kernel\n#ifdef __NV__\n__attribute__((noinline))\n#else\n__attribute__((work_group_size_hint(8, 1, 1)))\n#endif\nvoid k(int n) {}".to_owned(),
        "#if 0 && defined(__NV__)\n#define int long\n#endif\nkernel void k(int n) {}".to_owned(),
        "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\nkernel void k(int n) {}".to_owned(),
    ] {
        let reading = program(&source).clean();
        assert_eq!(kernels(&reading.interface), ["k(int n)"], "{source}");
        driver::builds(&reading.flat, &format!("-D__NV__ {NO_DOUBLES}"));
    }
}

#[test]
fn checks_are_compiled_out_with_what_they_check() {
    let source = "
        #ifdef cl_khr_fp64
        typedef enum { NEAR, FAR } Range;
        typedef struct { double x; Range range; } Inner;
        typedef struct { Inner inner; } Outer;
        #define MAKE(T) kernel void make_##T(T x) {}
        MAKE(double)
        #include \"wide.h\"
        #endif
        #ifndef __NV__
        struct Plain { int a; };
        kernel void elsewhere(global struct Plain *plain, Range range) {}
        #endif
        kernel void always(int n) {}";
    let reading = program(source)
        .file("wide.h", "kernel void wide(global Outer *x) {}")
        .clean();
    assert_eq!(reading.interface.kernels.len(), 4);
    for options in ["", "-D__NV__", &format!("-D__NV__ {NO_DOUBLES}")] {
        driver::builds(&reading.flat, &format!("-Werror {options}"));
    }
}

#[test]
fn a_rival_that_we_cannot_see_is_still_refused() {
    let source = "#define HIDE(a, b) a##b
#ifdef __NV__
kernel void HIDE(, k)(global float *s) {}
#else
struct S { int a; };
kernel void k(global struct S *s) {}
#endif";
    assert_eq!(
        driver::errors(&program(source).read().flat, "-D__NV__"),
        other_parameters(6)
    );
}

#[test]
fn a_device_with_short_addresses_refuses_structs_that_hold_them() {
    let flat = program("struct S { size_t n; };\nkernel void k(global struct S *s) {}")
        .clean()
        .flat;
    assert_eq!(driver::errors(&flat, "-triple spir"), another(1, "S"));
}

#[test]
fn constants_that_depend_on_the_device_are_left_out() {
    let source = "
        #ifdef __NV__
        #define WARP 32
        #else
        #define WARP 64
        #endif
        #define DOUBLE_WARP (2 * WARP)
        #define VERSION __OPENCL_VERSION__
        #define ADDRESS sizeof(size_t)
        #define SAME 1
        enum { LANES = WARP, AFTER, FIXED = 2 };";
    assert_eq!(program(source).constants(), "SAME=I32(1) FIXED=I32(2)");
}

#[test]
fn code_for_other_devices_is_theirs_to_judge() {
    let source = "
        #ifdef cl_vendor_thing
        int helper(void) { not even C }
        #else
        #error only for the vendor's devices
        #endif
        kernel void k(int n) { helper(); }";
    assert_eq!(program(source).kernels(), ["k(int n)"]);
}

#[test]
fn code_for_typical_devices_is_checked() {
    assert_eq!(
        program("#ifdef cl_khr_fp64\nkernel void k(double x) { x = y; }\n#endif").problems(),
        ["Error: k.cl:2:31: `y` is not declared"]
    );
}
