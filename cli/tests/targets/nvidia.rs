//! `--for nvidia:sm_XX`. With no GPU to run on, these pin what the driver is known to rely on.

use clbake_bundle::{
    DeviceIdentity,
    Target::{Cubin, Ptx},
};

use crate::{
    conformance::suite,
    oven::{ADD, GUARDED_HALF, Oven},
    support::{Run, assert_has},
};

const HOPPER: &str = "--for nvidia:sm_90";

pub fn ptx(text: &str, options: &str) -> String {
    let oven = Oven::with_options(text, options);
    oven.bake(HOPPER).exits(0);
    oven.ptx(90)
}

/// The architecture in a cubin's ELF flags, which version 8 of NVIDIA's ABI has moved.
fn architecture(cubin: &[u8]) -> u32 {
    assert!(cubin.starts_with(b"\x7fELF"));
    cubin[if cubin[8] < 8 { 48 } else { 49 }].into()
}

#[test]
fn each_gpu_is_offered_the_closest_cubin_and_ptx_that_it_can_run() {
    let oven = Oven::new(ADD);
    oven.bake("--for nvidia:sm_75 --for nvidia:sm_80 --for nvidia:sm_120")
        .exits(0);
    for (capability, target) in [(75, 75), (80, 80), (120, 86)] {
        assert_eq!(architecture(&oven.binary(&Cubin(capability))), capability);
        assert_has(&oven.ptx(capability), &format!("\n.target sm_{target}, "));
    }

    let program = oven.results().remove(0).program;
    let offered = |compute_capability| {
        let device = DeviceIdentity {
            compute_capability,
            ..DeviceIdentity::default()
        };
        let entries = program.select(&device, |_| true, "").into_iter();
        Vec::from_iter(entries.map(|entry| entry.target.clone()))
    };
    assert_eq!(offered(Some(75)), [Cubin(75), Ptx(75)]);
    assert_eq!(offered(Some(89)), [Cubin(80), Ptx(80)]);
    assert_eq!(offered(Some(90)), [Ptx(80)]);
    assert_eq!(offered(Some(130)), [Ptx(120)]);
    assert_eq!(offered(Some(70)), []);
    assert_eq!(offered(None), []);
}

#[test]
fn without_ptxas_there_is_ptx_and_a_later_bake_adds_the_cubin() {
    let oven = Oven::new(ADD);
    let printed = oven.bake(HOPPER).env("CLBAKE_PTXAS", "none").exits(0);
    assert_has(
        &printed.stderr,
        "warning: there is no ptxas, so nvidia:sm_90 gets PTX and no machine code: the driver \
         will compile it at the first start",
    );
    assert_has(&printed.stderr, "`nvidia-cuda-nvcc` (PyPI)");
    assert_eq!(oven.targets(), [Ptx(90)]);

    oven.bake(HOPPER).exits(0);
    assert_eq!(oven.targets(), [Cubin(90), Ptx(90)]);
}

#[test]
fn an_architecture_that_ptxas_does_not_know_gets_ptx() {
    let oven = Oven::new(ADD);
    let printed = oven.bake("--for nvidia:sm_30 --for nvidia:sm_990").exits(0);
    assert_has(
        &printed.stderr,
        "does not know sm_30, so nvidia:sm_30 gets PTX",
    );
    assert_has(
        &printed.stderr,
        "does not know sm_990, so nvidia:sm_990 gets PTX",
    );
    assert_eq!(oven.targets(), [Ptx(30), Ptx(990)]);
}

#[test]
fn the_whole_conformance_suite_assembles_and_no_kernel_is_left_out() {
    let mut cases = suite::all();
    cases.retain(|case| case.name != "gamma");
    let oven = Oven::of_cases(&cases);
    oven.bake(HOPPER).exits(0);
    for (case, task) in cases.iter().zip(oven.results()) {
        let [cubin, ptx] = &task.program.entries[..] else {
            panic!("{} lacks an entry", case.name);
        };
        assert_eq!(cubin.target, Cubin(90));
        assert!(ptx.limits.is_empty(), "{:?}", ptx.limits);
        let ptx = String::from_utf8(ptx.unpack().unwrap()).unwrap();
        for launch in &case.launches {
            assert_has(&ptx, &format!(".entry {}(", launch.kernel));
        }
    }
}

#[test]
fn parameters_and_ids_follow_the_drivers_conventions() {
    let ptx = ptx(
        "constant sampler_t EDGE = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
         kernel __attribute__((reqd_work_group_size(8, 4, 1)))
         void k(global float4 *out, constant float *table, local float *shared,
                read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
             int2 at = (int2)(get_global_id(0), get_global_id(1));
             *shared = *table;
             *out = read_imagef(from, EDGE, convert_float2(at));
             write_imagef(to, at, read_imagef(from, sampler, at));
         }",
        "",
    );
    let parameters = [
        ".ptr .global",
        ".ptr .const",
        ".ptr .shared",
        ".texref",
        ".surfref",
        ".samplerref",
    ];
    for (index, kind) in parameters.iter().enumerate() {
        let name = format!(" k_param_{index}");
        assert_has(ptx.lines().find(|line| line.contains(&name)).unwrap(), kind);
    }
    // These hold the global offset.
    assert_has(&ptx, "%envreg3;");
    assert_has(&ptx, "%envreg4;");
    assert_has(&ptx, ".reqntid 8, 4, 1");
    assert_has(
        &ptx,
        "addr_mode_2 = clamp_to_edge, filter_mode = linear, force_unnormalized_coords = 1 }",
    );
    assert_has(&ptx, ", __clbake_sampler_34, {");
    assert!(ptx.ends_with('\0'));
}

#[test]
fn options_choose_the_precision_as_they_do_for_the_driver() {
    let text = "kernel void k(global float *x) { x[0] = x[1] / x[2]; x[3] = sqrt(x[4]); }";
    for (option, division, root) in [
        ("", "div.full.f32", "sqrt.approx.f32"),
        (
            "-cl-fp32-correctly-rounded-divide-sqrt",
            "div.rn.f32",
            "sqrt.rn.f32",
        ),
        (
            "-cl-denorms-are-zero",
            "div.full.ftz.f32",
            "sqrt.approx.ftz.f32",
        ),
        (
            "-cl-fast-relaxed-math",
            "div.approx.ftz.f32",
            "sqrt.approx.ftz.f32",
        ),
    ] {
        let ptx = ptx(text, option);
        assert_has(&ptx, division);
        assert_has(&ptx, root);
    }
}

#[test]
fn products_are_fused_unless_the_program_forbids_it() {
    let text = "kernel void k(global float *x) { float p = x[1] * x[2]; x[0] = p + x[3]; }";
    assert_has(&ptx(text, ""), "fma.rn.f32");
    // `ptxas` would fuse a product and a sum that name no rounding.
    let apart = ptx(&format!("#pragma OPENCL FP_CONTRACT OFF\n{text}"), "");
    assert_has(&apart, "mul.rn.f32");
    assert_has(&apart, "add.rn.f32");
}

#[test]
fn a_rotation_by_more_than_the_width_wraps() {
    let text = "kernel void k(global ulong *x) { x[0] = rotate(x[1], x[2]); }";
    assert_has(&ptx(text, ""), ", 63;");
}

#[test]
fn a_masked_shift_keeps_the_copies_of_the_sign() {
    let ptx = ptx(
        "kernel void k(global long *x, long a) { *x = a >> 60 & 0xFF; }",
        "",
    );
    assert_has(&ptx, "shr.s64");
    assert!(!ptx.contains("bfe."), "{ptx}");
}

#[test]
fn a_union_keeps_what_lies_in_the_padding_of_its_first_member() {
    let ptx = ptx(
        "typedef union { int3 three; int four[4]; } U;
         U made(void) { U u; u.four[3] = 1234; return u; }
         kernel void k(global int *x, U u) { u.four[x[0]] = made().four[3]; x[1] = u.four[x[2]]; }",
        "",
    );
    assert_has(&ptx, "1234");
    assert_has(&ptx, "ld.param.v4.u32");
}

#[test]
fn a_vector_of_three_takes_the_room_of_four_in_a_table() {
    let ptx = ptx(
        "constant uchar3 COLORS[] = {(uchar3)(1, 2, 3), (uchar3)(4, 5, 6)};
         kernel void k(global uchar3 *x, int i) { *x = COLORS[i]; }",
        "",
    );
    assert_has(&ptx, "COLORS[8] = {1, 2, 3, 0, 4, 5, 6, 0}");
}

#[test]
fn a_kernel_that_needs_what_is_missing_is_left_out_with_the_reason() {
    let oven = Oven::new(&format!(
        "void elsewhere(int n);
         void say(int n) {{ elsewhere(n); }}
         kernel void talks(int n) {{ say(n); }}
         kernel void gamma(global float *x) {{ *x = tgamma(*x); }}
         {ADD}"
    ));
    let printed = oven.bake(HOPPER).env("CLBAKE_LIBDEVICE", "none").exits(0);
    let missing = [
        (
            "gamma",
            "it uses `tgamma`, which needs libdevice from the CUDA toolkit",
        ),
        (
            "talks",
            "it uses `elsewhere`, which neither the program nor clang's libraries define; if the \
             driver does, bake on the device",
        ),
    ];
    assert_has(&printed.stderr, "warning: there is no libdevice");
    for (kernel, why) in missing {
        assert_has(&printed.stderr, &format!("`{kernel}`: {why}"));
    }
    assert_eq!(oven.targets(), [Cubin(90), Ptx(90)]);
    for entry in oven.entries() {
        let owned = missing.map(|(kernel, why)| (kernel.to_owned(), why.to_owned()));
        assert_eq!(entry.limits.missing_kernels, owned);
    }
    assert_eq!(oven.ptx(90).matches(".entry ").count(), 1);
}

#[test]
fn what_has_no_instruction_here_is_left_out() {
    let text = format!(
        "kernel void a(read_write image2d_t im, global float4 *x) {{ *x = read_imagef(im, (int2)(0)); }}
         {ADD}"
    );
    let oven = Oven::with_options(&text, "-cl-std=CL2.0");
    let printed = oven.bake(HOPPER).exits(0);
    assert_has(&printed.stderr, "`a`: it uses `read_imagef`");
}

#[test]
fn printf_passes_its_arguments_to_the_driver_with_no_gaps_before_vectors() {
    let ptx = ptx(
        r#"kernel void k(int n, float4 v) { printf("%d %v4hlf %s", n, v, "!"); }"#,
        "-cl-finite-math-only",
    );
    assert_has(&ptx, "vprintf");
    // 4 bytes, 16 bytes, and a pointer at the next multiple of 8.
    assert_has(&ptx, "__local_depot0[32]");
    assert_eq!(ptx.matches(".global .align 1 .b8").count(), 2, "{ptx}");
}

#[test]
fn a_program_that_prints_gets_no_cubin() {
    let oven = Oven::new(r#"kernel void k(void) { printf("!"); }"#);
    let printed = oven.bake(HOPPER).exits(0);
    assert_has(
        &printed.stderr,
        "calls `printf`, which NVIDIA's driver cannot run",
    );
    assert_eq!(oven.targets(), [Ptx(90)]);
    assert!(!oven.bake(HOPPER).exits(0).stderr.contains("Baked"));
}

#[test]
fn only_sub_groups_get_the_warning_that_the_driver_has_none() {
    let warns = |function: &str| {
        let text = format!("kernel void k(global int *x) {{ *x = {function}(*x); }}");
        let oven = Oven::with_options(&text, "-cl-std=CL2.0");
        let printed = oven.bake(HOPPER).exits(0);
        assert_has(&oven.ptx(90), "shfl.sync");
        printed.stderr.contains("cannot fall back on the source")
    };
    assert!(warns("sub_group_reduce_add"));
    assert!(!warns("work_group_reduce_add"));
}

#[test]
fn a_kernel_that_the_driver_would_lack_too_is_named() {
    let oven = Oven::new(GUARDED_HALF);
    assert_has(
        &oven.bake(HOPPER).exits(0).stderr,
        "under conditions that NVIDIA's driver does not meet:\n  `twice_half`",
    );
    let limits = oven.entries().remove(0).limits;
    assert!(limits.is_empty());
    assert_eq!(limits.features.unwrap().to_string(), "without cl_khr_fp16");
}

#[test]
fn what_cannot_be_baked_is_an_error_and_nothing_is_written() {
    for (text, options, message) in [
        (
            "\n\nkernel void k(global int *x) { *x = y; }",
            "",
            "program.cl:3:37: error: use of undeclared identifier 'y'",
        ),
        (
            "void f(void); kernel void k(void) { f(); }",
            "",
            "no kernel of the program can be baked this way:\n  `k`: it uses `f`",
        ),
        (
            "kernel void k(global half *x) { half h = *x; }",
            "",
            "half' is not allowed",
        ),
        (
            ADD,
            "-fplugin=x.so",
            "the option `-fplugin=x.so` is not known",
        ),
        (
            "kernel void k(global int *x) { local int a[99999]; a[x[0]] = 1; x[2] = a[x[1]]; }",
            "",
            "uses too much shared data",
        ),
    ] {
        let oven = Oven::with_options(text, options);
        assert_has(&oven.bake(HOPPER).exits(1).stderr, message);
        assert_eq!(oven.bytes(), None);
    }
}
