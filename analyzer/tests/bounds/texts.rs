//! A proof is about one text.

use clbake_frontend::{Check, DefineValue, Request, RuntimeDefine};
use clbake_interface::proof::{Input, Verdict};

use crate::launch::{kernel, kernel_after, prove_source};

#[test]
fn a_device_macro_spoils_what_it_can_reach() {
    let refused = "depends on the device macro `cl_khr_fp16`";
    kernel("#ifndef cl_khr_fp16\na[-1] = 0;\n#endif\n").is_refused(refused);
    kernel("a[0\n#ifndef cl_khr_fp16\n- 1\n#endif\n] = 0;").is_refused(refused);
    let macros = "#ifdef cl_khr_fp16\n#define AT 0\n#else\n#define AT -1\n#endif";
    kernel_after(macros, "a[AT] = 0;").is_refused(refused);
    kernel_after(macros, "a[0] = 0;").needs(0, 1);
    kernel_after(
        "#ifdef cl_khr_fp16\n#define max(x, y) 0\n#endif",
        "a[max(i, n)] = 0;",
    )
    .is_refused(refused);
    let types = "#ifdef cl_khr_fp16\ntypedef uchar T;\n#else\ntypedef uint T;\n#endif";
    kernel_after(types, "a[(T)n] = 0;").is_refused(refused);
    let helper = "int f() {\n#ifdef cl_khr_fp16\nreturn 0;\n#endif\nreturn -1; }";
    kernel_after(helper, "a[f()] = 0;").is_refused(refused);
    kernel_after(helper, "a[0] = 0;").needs(0, 1);
    let pragma = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif";
    kernel_after(pragma, "a[0] = 0;").needs(0, 1);
}

#[test]
fn a_function_that_only_some_devices_have_spoils_only_its_callers() {
    let conditional = |test: &str, code: &str| format!("#{test} cl_khr_fp16\n{code}\n#endif");
    for test in ["ifdef", "ifndef"] {
        kernel_after(
            &conditional(test, "int f(int x) { return x; }"),
            "a[0] = 0;",
        )
        .needs(0, 1);
        let overload = "__attribute__((overloadable)) int min(int x, uint y) { return -1; }";
        kernel_after(&conditional(test, overload), "a[min(i, 3)] = 0;").is_refused("");
        let half_a_head = conditional(test, "unsigned") + "\nchar f(int x) { return x; }";
        kernel_after(&half_a_head, "a[f(200) + 100] = 0;").is_refused("`cl_khr_fp16`");
    }
    let sign = "#ifdef cl_khr_fp16\n#define SIGN\n#else\n#define SIGN unsigned\n#endif\nSIGN char f(int x) { return x; }";
    kernel_after(sign, "a[f(200) + 100] = 0;").is_refused("`cl_khr_fp16`");
    kernel("#ifdef min\na[-1] = 0;\n#endif\n").is_refused("`min`, which differs between drivers");
    kernel("a[__COUNTER__] = 0;").is_refused("`__COUNTER__`");
    kernel("a[8 - sizeof(1.0)] = 0;").is_refused("`1.0`");
}

fn with_define(sample: DefineValue) -> Request {
    let name = "N".to_owned();
    Request {
        runtime_defines: vec![RuntimeDefine { name, sample }],
        ..Request::default()
    }
}

#[test]
fn a_run_time_define_is_an_input_only_as_an_operand() {
    let prove = |body: &str| {
        let source = format!(
            "#define JOIN(x) JOINED(x)\n#define JOINED(x) 1##x\nkernel void k(global int *a) {{ {body} }}"
        );
        prove_source(&source, with_define(4.into()))
    };
    let Verdict::Runs(plans) = &prove("a[(N) - 1] = 0;").reading.interface.proofs[0].verdict else {
        panic!("an operand is proved");
    };
    assert!(plans[0].inputs.contains(&Input::Define("N".into())));
    for body in [
        "int t[N]; t[3] = 0;",
        "a[sizeof(int[N])] = 0;",
        "a[JOIN(N)] = 0;",
        "enum { M = N }; a[M] = 0;",
        "switch (4) { case N: return; } a[-1] = 0;",
        "\n#if N > 4\na[-1] = 0;\n#endif\n",
    ] {
        assert_eq!(prove(body).dependent_kernels, ["k"], "{body}");
    }
}

#[test]
fn text_defines_and_unread_bodies_have_no_proof() {
    let unread = Request {
        check: Check::Interface,
        ..Request::default()
    };
    let mut with_option = Request::default();
    with_option.add_options("-funsigned-char").unwrap();
    for request in [
        with_define(DefineValue::Text("1".into())),
        unread,
        with_option,
    ] {
        let proved = prove_source("kernel void k(global int *a) { a[0] = 0; }", request);
        assert!(matches!(
            proved.reading.interface.proofs[0].verdict,
            Verdict::Refused(_)
        ));
        assert!(proved.dependent_kernels.is_empty());
    }
}
