//! What is undefined besides an overrun, and what must not be trusted.

use clbake_frontend::Request;
use clbake_interface::proof::Verdict;

use crate::launch::{kernel, kernel_after, prove_source};

#[test]
fn memory_that_the_kernel_writes_proves_nothing() {
    kernel("a[b[i]] = 0;").needs_guards("writes `a` at an index");
    kernel("uint j = a[i]; if (j < 4) a[j] = 0;").needs_guards("writes `a`");
    kernel("local uint t[16]; t[l & 15] = 0; a[t[0] & 3] = 0;").needs_guards("writes `a`");
    kernel("int j = a[0]; a[0] = 99; a[a[0] - j] = 0;").needs_guards("writes `a`");
    kernel("a[*(global const bool *)b ? 1 : 0] = 0;").needs_guards("writes `a`");
    kernel("((global int *)b)[0] = 1;").is_refused("writes to `b`, which is read-only");
}

#[test]
fn a_number_that_may_have_overflowed_proves_nothing() {
    kernel("int j = b[0] * 31; if (j >= 0 && j < 4) a[j] = 0;").needs_guards("writes `a`");
    kernel("a[clamp((int)sqrt((float)n), 0, 3)] = 0;").needs_guards("writes `a`");
    kernel("uint j = b[0] * 31u; if (j < 4) a[j] = 0;").needs(0, 4);
    kernel("a[i] = b[i] * 31;").needs(0, 64);
}

#[test]
fn uninitialised_values() {
    kernel("float x; if (i < n) x = b[i]; a[0] = sqrt(x);").needs_guards("may read `x` before");
    kernel("int4 v; v.xy = 0; a[0] = v.z;").needs_guards("may read `v` before");
    kernel("int t[4]; for (int j = 0; j < 3; j++) t[j] = 0; a[0] = t[i & 3];")
        .needs_guards("may read `t`");
    kernel("int t[4]; for (int j = 0; j < 4; j++) t[j] = 0; a[0] = t[i & 3];").needs(0, 1);
    kernel("int x; for (int j = 0; j < n; j++) x = j; a[0] = x;").needs_guards("may read `x`");
    kernel("local int t[4]; a[0] = t[0];").is_refused("reads `t`, which nothing writes");
    kernel_after("int f(int x) { if (x) return 1; }", "a[0] = f(n);")
        .is_refused("without returning");
}

#[test]
fn division() {
    kernel("a[0] = n / b[0];").needs_guards("may divide");
    kernel("a[0] = b[0] / n;")
        .needs(-2, 1)
        .refuses(0, "divides by 0")
        .refuses(-1, "divides by 0 or -1");
    kernel("if (n > 0) a[0] = i % n;").needs(0, 0);
    kernel("a[0] = (vload2(0, b) / (int2)(1, i)).x;")
        .launch(9, 0)
        .unwrap_err();
}

#[test]
fn barriers() {
    let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
    let with = |body: &str| kernel(&body.replace("BARRIER", barrier));
    with("if (i < n) a[i] = 0; BARRIER").needs(10, 10);
    with("for (int j = 0; j < b[get_group_id(0)]; j++) BARRIER").needs(0, 4);
    with("if (i >= n) return; BARRIER")
        .needs(64, 0)
        .needs(0, 0)
        .refuses(63, "whole work-group");
    with("for (int j = l; j < n; j += 16) BARRIER").refuses(20, "whole work-group");
    with("for (int j = 0; j < n; j++) { BARRIER if (j == l) break; }")
        .refuses(9, "whole work-group");
    with("int m = 1; if (l) m = 2; for (int j = 0; j < m; j++) BARRIER")
        .is_refused("whole work-group");
    with("if (b[i]) BARRIER").is_refused("whole work-group");
    with("a[i] = 0; if (a[0]) BARRIER").is_refused("whole work-group");
    with("int j = 0; while (b[j & 7] < l && j < 9) j++; if (j > 3) BARRIER")
        .is_refused("whole work-group");
    let helper = "int f(global const int *b, int l) { if (b[l]) return 1; return 0; }";
    kernel_after(helper, &format!("if (f(b, l)) {barrier}")).is_refused("whole work-group");
}

#[test]
fn pointers_that_cannot_be_followed() {
    kernel("*(global int *)(size_t)u = 0;").is_refused("may point anywhere");
    kernel("int *p; { int x = 0; p = &x; } a[0] = *p;").is_refused("outside its lifetime");
    kernel("global int *p = 0; if (n) *p = 0;").needs_guards("`NULL`");
    kernel("int j = 0; *(short *)&j = 9; a[j] = 0;").needs_guards("writes `a`");
    kernel("int t[2] = {0, 0}; t[i & 1] = 9; a[t[0]] = 0;").needs_guards("writes `a`");
}

#[test]
fn the_order_of_operands_is_not_relied_on() {
    let helper = "int next(int *j) { return *j += 100; }";
    kernel_after(helper, "int j = 0; a[j + 0 * next(&j)] = 0;").needs_guards("writes `a`");
    kernel_after(helper, "int j = 0; next(&j); a[j] = 0;").needs(0, 101);
}

#[test]
fn printf_needs_a_literal_format_that_matches_its_arguments() {
    kernel(r#"printf("%d%% %-8.3f" " %lx\n", a[i + 1], 1.0f, 2ul);"#).needs(0, 65);
    kernel(r#"printf("%v2hlf %#v16hhx", (float2)(a[i]), (uchar16)(1));"#).needs(0, 64);
    kernel(r#"a[printf("x")] = 0;"#).needs_guards("writes `a`");
    for arguments in [
        r#""%d %d", i"#,
        r#""%d", i, i"#,
        r#""%", i"#,
        r#""\045d""#,
        r#""%ld", i"#,
        r#""%d", 1l"#,
        r#""%f", i"#,
        r#""%v4hlf", (float2)(1)"#,
        r#""%v2ld", (int2)(1)"#,
        r#""%100d", i"#,
        r#""%.100f", 1.0f"#,
        r#""%*d", i, i"#,
        r#""%s", i"#,
        r#""%n", a"#,
    ] {
        kernel(&format!("printf({arguments});")).is_refused("does not match");
    }
    kernel(r#"printf(n ? "a" : "%d");"#).is_refused("not a string literal");
}

#[test]
fn what_is_not_followed_is_refused() {
    kernel("goto end; end: ;").is_refused("`goto`");
    kernel("__asm__(\"\");").is_refused("");
    kernel("a[0] = amd_bfe(u, 1, 2);").is_refused("only the driver understands");
    kernel("for (;;) {}").is_refused("never ends");
    kernel("switch (n) { case 0: break; if (0) { case 1: a[-1] = 0; } }").is_refused("label");
    kernel_after("int f(int x);", "f(n);").is_refused("not defined");
    kernel_after("int f(int x) { return x ? f(x - 1) : 0; }", "f(n);").is_refused("recursively");
    kernel_after("__attribute__((noreturn)) void f() {}", "f();").is_refused("`noreturn`");
}

/// `f30` makes a thousand million calls.
fn doubling_calls() -> String {
    let mut helpers = "void f0(global int *a) { a[0] += 1; }".to_owned();
    for level in 1..40 {
        let inner = level - 1;
        helpers += &format!("void f{level}(global int *a) {{ f{inner}(a); f{inner}(a); }}");
    }
    helpers
}

#[test]
fn the_effort_is_bounded() {
    kernel_after(&doubling_calls(), "f30(a);").is_refused("too large");
    kernel(&format!("a[0] = 0{};", " + i".repeat(10_000))).is_refused("nested too deeply");
}

/// A thread finishes a small kernel long before another finishes the large one in front of it.
#[test]
fn a_program_runs_out_of_effort_at_the_same_kernel_on_any_number_of_cores() {
    let mut source = doubling_calls();
    for pair in 0..6 {
        source += &format!("kernel void large{pair}(global int *a) {{ f30(a); }}\n");
        source += &format!("kernel void small{pair}(global int *a) {{ f0(a); }}\n");
    }
    let interface = prove_source(&source, Request::default()).reading.interface;
    let outcomes = interface.proofs.iter().map(|proof| match &proof.verdict {
        Verdict::Runs(_) => "proved",
        Verdict::Refused(reason) if reason.text.contains("too large") => "large",
        Verdict::Refused(reason) if reason.text.contains("used up the time") => "late",
        other => panic!("{other:?}"),
    });
    assert_eq!(
        Vec::from_iter(outcomes).join(" "),
        "large proved large proved large proved large late late late late late"
    );
}
