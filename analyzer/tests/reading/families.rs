//! What the macro needs in order to type a family of programs.

use clbake_frontend::{DefineValue, Number, Reading, RuntimeDefine};

use crate::{
    driver,
    program::{Program, kernels, program},
};

fn with(source: &str, name: &str, sample: impl Into<DefineValue>) -> Program {
    let mut program = program(source);
    let (name, sample) = (name.to_owned(), sample.into());
    program
        .request
        .runtime_defines
        .push(RuntimeDefine { name, sample });
    program
}

fn with_text(source: &str) -> Program {
    with(source, "TEXT", text(RuntimeDefine::UNKNOWN_TEXT))
}

fn text(text: &str) -> DefineValue {
    DefineValue::Text(text.to_owned())
}

/// The run-time define that each error blames.
fn blamed(reading: &Reading) -> Vec<Option<&str>> {
    reading
        .errors()
        .map(|error| error.runtime_define.as_deref())
        .collect()
}

#[test]
fn a_dependence_names_its_define_and_leaves_the_reading_whole() {
    let source = "#if N == 1\ntypedef float T;\n#else\ntypedef float4 T;\n#endif
        kernel void k(global T *x) {}";
    let reading = with(source, "N", 1).read();
    assert_eq!(blamed(&reading), [Some("N")]);
    assert_eq!(kernels(&reading.interface), ["k(global float* x)"]);
    driver::builds(&reading.flat.define(&[("N", 1)]), "");

    let reading = with("#if N == 2\nkernel void k() {}\n#endif", "N", 1).read();
    assert_eq!(blamed(&reading), [Some("N")]);
}

#[test]
fn the_driver_checks_a_pointee_that_a_macro_names() {
    let source = "#if N == 1\n#define T float\n#else\n#define T float4\n#endif
        kernel void k(float first, global const T *x) {}";
    let mut flat = with(source, "N", 1).read().flat;
    flat.vary_pointee("k", 1, "float", &[("N == 4".into(), "float4".into())]);
    driver::builds(&flat.define(&[("N", 1)]), "");
    driver::builds(&flat.define(&[("N", 4)]), "");
    let errors = driver::errors(&flat.define(&[("N", 2)]), "");
    assert!(errors[0].starts_with("k.cl:6: "), "{errors:?}");
}

#[test]
fn the_operands_of_a_required_size_may_depend_on_a_define() {
    for size in ["N", "N / 4", "G", "E"] {
        let source = format!(
            "#if N > 4\n#define G 8\n#else\n#define G 2\n#endif\nenum {{ E = 2 * N }};
            __attribute__((reqd_work_group_size({size}, 1, 1))) kernel void k(int a) {{}}
            __attribute__((reqd_work_group_size(2, 1, 1))) kernel void fixed() {{}}"
        );
        let reading = with(&source, "N", 1).clean();
        assert_eq!(
            kernels(&reading.interface),
            ["k(int a)", "fixed() [2, 1, 1]"]
        );
        assert!(reading.work_group_sizes_vary);
    }
    assert!(
        !with("kernel void k() { N; }", "N", 1)
            .clean()
            .work_group_sizes_vary
    );
}

#[test]
fn typedefs_and_macros_that_name_types_are_aliases() {
    let source = "#define WIDE unsigned long\n#define COUNT 4\n#define POINTER global int *
        typedef REAL real; typedef float4 vec; typedef struct { real x; } Used;
        typedef struct { int y; } Unused; typedef Used Again; typedef global int *Pointer;
        kernel void k(const REAL a, global const real *b, global Again *c, uint d) { typedef int inner; }";
    let interface = program(source).options("-DREAL=double").clean().interface;
    let aliases = interface.aliases.iter();
    let aliases = aliases.map(|alias| format!("{}={}", alias.name, interface.type_name(&alias.ty)));
    assert_eq!(
        Vec::from_iter(aliases).join(" "),
        "REAL=double WIDE=ulong real=double vec=float4 Used=Used Again=Used"
    );
    let written = interface.kernels[0]
        .params
        .iter()
        .map(|param| &*param.written_type);
    assert_eq!(Vec::from_iter(written)[..3], ["REAL", "real", "Again"]);
}

#[test]
fn whether_a_flag_is_defined_depends_on_it() {
    for sample in [false, true] {
        let source = "kernel void k(int a\n#ifdef F\n, int b\n#endif\n) {}";
        let reading = with(source, "F", DefineValue::Flag(sample)).read();
        assert_eq!(blamed(&reading), [Some("F")]);
        assert_eq!(
            reading.interface.kernels[0].params.len(),
            1 + usize::from(sample)
        );
    }
    let source = "#ifdef F\n#error set\n#endif\nkernel void k() {}";
    let flat = with(source, "F", DefineValue::Flag(true)).clean().flat;
    driver::builds(&flat.define(&[("F", DefineValue::Flag(false))]), "");
    assert_eq!(
        driver::errors(&flat.define(&[("F", DefineValue::Flag(true))]), ""),
        ["k.cl:2: set"]
    );
}

#[test]
fn asking_whether_a_bool_is_defined_is_a_warning() {
    let problems = |source| with(source, "B", Number::Bool(true)).problems();
    for (source, place) in [
        ("#ifdef B\n#endif", "1:8"),
        ("#ifndef B\nint a(void);\n#define C\n#endif", "1:9"),
        ("#if 1 && defined(B)\n#endif", "1:18"),
    ] {
        let message = "the run-time define `B` is a `bool`, so it is defined for `false` as well as for `true`";
        assert_eq!(
            problems(source),
            [format!("Warning: k.cl:{place}: {message}")]
        );
    }
    for source in [
        "#if B\n#endif",
        "#ifndef B\n// A default.\n#define B 0\n#endif",
        "#ifndef B\n#error give B\n#endif",
        "#if defined(B) && B\n#endif",
        "#ifdef B\n#if B\n#endif\n#endif",
    ] {
        assert_eq!(problems(source), [""; 0], "{source}");
    }
}

#[test]
fn unknown_text_may_be_a_value_and_the_rest_is_still_checked() {
    for declaration in [
        "constant float table[] = TEXT;",
        "constant float table[][2] = {{ TEXT }, { TEXT }};",
        "float f(float x) { return 2 * TEXT + TEXT(x, x); }",
    ] {
        let source = format!("{declaration}\nkernel void k(global int *x) {{ x[0] = y; }}");
        assert_eq!(
            with_text(&source).problems(),
            ["Error: k.cl:2:39: `y` is not declared"]
        );
    }
}

#[test]
fn unknown_text_may_declare_names() {
    for source in [
        "TEXT\nkernel void k(global int *x) { x[0] = helper(); }",
        "TEXT\nconstant int c = DECLARED;\nkernel void k(global int *x) { TEXT }",
        "kernel void k(global int *x) { TEXT; x[0] = declared; }",
    ] {
        assert_eq!(
            with_text(source).kernels(),
            ["k(global int* x)"],
            "{source}"
        );
    }
}

#[test]
fn text_stays_inside_its_macro_and_keeps_its_lines() {
    let flat = with_text("kernel void k(global int *x) { TEXT }")
        .clean()
        .flat;
    let good = "\u{feff}x[0] = 1; // one\r\n\r\n/* two\n*/ x[1] = \\\n2; // \\";
    driver::builds(&flat.define(&[("TEXT", text(good))]), "");

    let flat = flat.define(&[
        ("N", 1.into()),
        ("TEXT", text("x[0] = 1; // one\n\n  x[1] = y;")),
    ]);
    let (index, line) = flat
        .text
        .lines()
        .enumerate()
        .find(|(_, line)| line.contains("x[1]"))
        .unwrap();
    let place = flat.lines.resolve("input.cl", index as u32 + 1).unwrap();
    assert_eq!(
        (place.file, place.line, line.find('y')),
        ("<TEXT>", 3, Some(9))
    );

    for (bad, why) in [
        ("a /* b", "opens a comment that it does not close"),
        (
            "\"a\nb\"",
            "opens a quote that it does not close on the same line",
        ),
        ("a\0", "holds a NUL character"),
        (
            "a;\n  #pragma unroll",
            "has a directive on line 2, which no macro can hold; write a pragma as `_Pragma(\"unroll\")`",
        ),
    ] {
        let error = clbake_frontend::check_text("TEXT", bad).unwrap_err();
        assert_eq!(error, format!("the value of `TEXT` {why}"));
    }
}

#[test]
fn a_required_extension_is_defined_on_every_device() {
    let mut optional = program(include_str!(
        "../../../tests/cases/reading/optional_kernel.cl"
    ));
    optional
        .request
        .requires
        .push("cl_khr_subgroup_shuffle".into());
    assert_eq!(
        optional.kernels(),
        ["swap_pairs(global int* x)", "plain(global int* x)"]
    );

    let source = "#ifdef cl_khr_fp64\n#define T double\n#else\n#define T float\n#endif
        kernel void k(T a) {}";
    let mut doubles = program(source);
    doubles.request.requires.push("cl_khr_fp64".into());
    assert_eq!(doubles.kernels(), ["k(double a)"]);
}
