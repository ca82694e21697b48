//! Valid code, however unusual, passes.

use crate::{driver, program::program};

/// Each case as the body of a kernel of its own, after `prelude`.
fn in_kernels(prelude: &str, bodies: &[&str]) -> String {
    let mut source = prelude.to_owned();
    for (index, body) in bodies.iter().enumerate() {
        source += &format!("\nkernel void k{index}(global int *x) {{\n{body}\n}}");
    }
    source
}

/// Asserts that neither we nor clang object.
#[track_caller]
fn passes(prelude: &str, bodies: &[&str], options: &str) {
    let reading = program(in_kernels(prelude, bodies))
        .options(options)
        .clean();
    assert_eq!(reading.interface.kernels.len(), bodies.len());
    driver::builds(&reading.flat, options);
}

#[test]
fn the_corners_of_c99() {
    let prelude = "
        typedef int T;
        struct S { T T; struct S *next; };;
        void shadow(T T) { T = 1; }
        static implicit(int a) { return a; }
        bare(int a) { return a; }
        int untyped(a) { return a; }
        int old_style(a, b) int a; T b; { return a + b; }
        int (*rows(int n))[2] { return 0; }
        int first(int), second(int);
        constant struct { int a, b[2]; } table[] = { [1].b[0] = 1, [2] = { .a = 2, }, };";
    passes(
        prelude,
        &[
            "{ int T = 1; x[0] = T * 2; } { T T = 3; T: x[0] = T; goto T; }",
            "if (sizeof(enum { A, B })) x[0] = B;",
            "for (struct { int i; } s = {0}; s.i < 2; s.i++);",
            "int a = sizeof a; x[0] = 1[x] + sizeof(int){1} + (int[]){1, 2}[0];",
            "int a = 1; a = (a) * a + (a) - a + (T) -a + ((a) & a); a = a ? a, a : a; a = a+++ +1;",
            "uint (a), *(b) = 0; const c = 1; extern int later(int); later(c);",
            "if (x) ; else do x[0]++; while (0); switch (x[0]) default: if (x) case 1:; goto end; end:;",
            "int é = 1, a$b = 2; x<:0:> = é + a$b;",
            "x[0] = 'ab' + L'a' + 0b11 + 017 + 0xEul + 1e+3f + 0x1.p-2f + .5F + 09.5 + 1LL;",
            "printf(\"%s\" \"\\n\", __func__);",
            "int pipe = 1, asm = 2, typeof = 3, min = 4, step = 5; asm = pipe + typeof + min + step;",
        ],
        "",
    );
}

#[test]
fn opencl_cs_own_syntax_and_names() {
    passes(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        &[
            "float4 v = (float4)((float2)(1, 2), 3, 4).wzyx; v.s01 = v.hi; x[0] = vec_step(v) + vec_step(int3);",
            "half h = 1.0h * M_PI_H + HALF_MAX; x[0] = DBL_RADIX + FP_ILOGB0 + HALF_DIG + CLK_UNORM_INT8;",
            "x[0] = convert_int_sat_rte(native_sin(as_float(atom_inc(x)))); vstorea_half4_rtz((float4)(0), 0, (global half *)x);",
            "local int tile[4]; event_t e = async_work_group_copy(tile, x, 4, 0); wait_group_events(1, &e);",
            "__attribute__((opencl_unroll_hint(2))) for (;;) break; if (x)\n#pragma unroll\nwhile (0);",
        ],
        "",
    );
}

#[test]
fn gnu_and_clang_extensions() {
    passes(
        "float __attribute__((overloadable)) min(float a, float b, float c);",
        &[
            "int y = ({ int t = x[0]; t + 1; }); __typeof__(y) z = y; __auto_type w = z; x[0] = w ?: y;",
            "switch (x[0]) { case 1 ... 3: __attribute__((fallthrough)); default:; }",
            "x[0] = _Generic(x[0], int: 1, default: 2) + __builtin_astype(1.0f, int) + __builtin_types_compatible_p(int, float);",
            "__asm__ volatile(\"\" : \"=r\"(x[0]) :: \"memory\");",
            "__label__ out; _Static_assert(1, \"\"); x[0] = __extension__ __alignof__ x[0]; ({ goto out; }); out:;",
        ],
        "",
    );
}

#[test]
fn blocks_pipes_and_atomics() {
    passes("global atomic_int count = ATOMIC_VAR_INIT(0);
        void take(read_only pipe int p, generic int *to) { work_group_reserve_read_pipe(p, 1); read_pipe(p, to); }", &[
        "int (^twice)(int) = ^(int a) { return 2 * a; }; x[0] = twice(1) + ^int(int a) { return a; }(2);",
        "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ x[0] = 1; });",
        "atomic_fetch_add_explicit(&count, work_group_reduce_add(1), memory_order_relaxed, memory_scope_device);",
    ], "-cl-std=CL2.0");
}

#[test]
fn what_only_some_vendor_knows() {
    let bodies = [
        "x[0] = intel_sub_group_shuffle(1, 2) + amd_bitalign(1, 2, 3) + arm_dot(1, 2) + qcom_get_physical_sub_group_id();",
        "x[0] = __nvvm_read_ptx_sreg_laneid() + __builtin_amdgcn_readlane(1, 2) + __native_sin(1) + __get_global_id(0);",
        "x[0] = sub_group_non_uniform_reduce_add(1) + get_something_new(0) + work_group_reduce_logical_and(1);",
        "asm volatile(\"mov.u32 %0, %%laneid;\" : \"=r\"(x[0]));",
        "intel_sub_group_avc_mce_payload_t payload; __vendor_space int *p = (__vendor_space int *)x;",
        "[[intel::ivdep]] for (;;) break;",
    ];
    assert_eq!(
        program(in_kernels("", &bodies)).kernels().len(),
        bodies.len()
    );
    let wider = "#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable";
    let body = "uchar32 a = vload32(0, x); x[0] = convert_int32(a).s0;";
    assert_eq!(program(in_kernels(wider, &[body])).kernels().len(), 1);
    let channels = "#pragma OPENCL EXTENSION cl_intel_channels : enable\nchannel int c __attribute__((depth(4)));";
    assert_eq!(
        program(in_kernels(channels, &["x[0] = take_from(c);"]))
            .kernels()
            .len(),
        1
    );
}
