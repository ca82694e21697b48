//! The one text that the driver gets, and the way back from its log.

use clbake_frontend::{Flat, LineMap, Number};

use crate::{
    driver,
    program::{program, program_at, report},
};

/// Where the line map puts the lines that hold `needle`, for a driver that ignores `#line`.
fn places(flat: &Flat, needle: &str) -> Vec<String> {
    let lines = (1..).zip(flat.text.lines());
    lines
        .filter(|(_, text)| text.contains(needle))
        .map(|(line, _)| {
            let place = flat.lines.resolve("<kernel>", line).unwrap();
            format!("{}:{}", place.file, place.line)
        })
        .collect()
}

#[test]
fn includes_are_inlined_and_defines_written_in() {
    let source = "#include \"a.h\"\nkernel void k(global T *x) {}\n";
    let reading = program(source)
        .options("-D 'T=unsigned int'")
        .file("a.h", "// a")
        .clean();
    assert_eq!(
        reading.flat.text,
        "\
#line 1 \"<defines>\"
#define T unsigned int
#line 1 \"a.h\"
// a
#line 2 \"k.cl\"
kernel void k(global T *x) {}
#line 1 \"<checks>\"
__kernel void k(__global uint*);
"
    );
}

#[test]
fn headers_of_inactive_branches_are_inlined_too() {
    let source = "#ifdef __NV__\n#include \"nv.h\"\n#elif defined(__AMD__)\n#include \"gone.h\"\n#endif\n#include \"common.h\"\nT x(void);";
    let branching = program(source)
        .file("nv.h", "#include \"common.h\"\nT y(void);\n#error reached")
        .file("common.h", "#pragma once\ntypedef struct { int a; } T;");
    for reading in [branching.clean(), branching.flatten()] {
        assert_eq!(reading.inputs.len(), 3);
        driver::builds(&reading.flat, "-Werror");
        assert_eq!(
            driver::errors(&reading.flat, "-D__NV__"),
            ["nv.h:3: reached"]
        );
        assert_eq!(
            driver::errors(&reading.flat, "-D__AMD__"),
            ["k.cl:4: \"cannot find the header gone.h\""]
        );
    }
}

#[test]
fn a_web_of_guarded_headers_is_inlined_once() {
    let mut web = program("#include \"0.h\"");
    for index in 0..40 {
        let includes: String = (0..40)
            .map(|other| format!("#include \"{other}.h\"\n"))
            .collect();
        let text = format!("#ifndef H{index}\n#define H{index}\n{includes}// body\n#endif");
        web = web.file(&format!("{index}.h"), text);
    }
    let flat = web.clean().flat;
    assert_eq!(flat.text.matches("// body").count(), 40);
    driver::builds(&flat, "");
}

#[test]
fn has_include_is_answered_for_the_driver() {
    let source = "#define HAS_A __has_include(\"a.h\")\n#define NAME \"a.h\"
#if !HAS_A\n#error a\n#endif
#if !__has_include(NAME)\n#error b\n#endif
#if !__has_include(\"a.h\") || __has_include(\"input.cl\")\n#error c\n#endif";
    driver::builds(&program(source).file("a.h", "").clean().flat, "");
}

#[test]
fn a_device_that_computes_another_include_is_refused() {
    let source =
        "#ifdef __NV__\n#define H \"nv.h\"\n#else\n#define H \"any.h\"\n#endif\n#include H";
    let computed = program(source).file("nv.h", "").file("any.h", "");
    assert_eq!(
        computed.problems(),
        ["Warning: k.cl:6:2: which header this includes depends on the device macro `__NV__`"]
    );
    let flat = computed.read().flat;
    driver::builds(&flat, "");
    assert_eq!(
        driver::errors(&flat, "-D__NV__"),
        [
            "k.cl:6: \"here the macros choose another header than the one that was embedded; write a plain #include in each branch\""
        ]
    );
}

#[test]
fn variadic_macros_have_gnus_spelling_for_nvidia() {
    let source = "#define LIST(first, ...) { first, /* the\nrest */ \\\n ## __VA_ARGS__ }
#define NAMED(rest...) rest
#define TEXT(...) \"__VA_ARGS__\" #__VA_ARGS__
constant int a[] = LIST(1, ALL(2, NAMED(3))), b[] = LIST(1);
_Static_assert(sizeof a == 12 && sizeof b == 4 && sizeof TEXT(x, y) == 16, \"\");
#error end";
    let variadic = program(source).options("-D ALL(...)=__VA_ARGS__");
    for flat in [variadic.read().flat, variadic.flatten().flat] {
        assert_eq!(
            places(&flat, "__clbake_rest..."),
            ["<defines>:1", "k.cl:1", "k.cl:5"]
        );
        for options in ["", "-D__NV_CL_C_VERSION=120"] {
            assert_eq!(driver::errors(&flat, options), ["k.cl:8: end"]);
        }
    }
}

#[test]
fn the_programs_macros_do_not_change_the_checks() {
    let source = "typedef struct { float x; } S;
kernel void k(global S *s, float f) {}
#define k renamed
#define x y
#define float int
#define S 1";
    driver::builds(&program(source).clean().flat, "-Werror");
}

#[test]
fn lines_map_back_whether_or_not_the_driver_follows_line() {
    let source = "#define A \\\n 1\n#error here
#ifdef __NV__\n#include \"a.h\"\n#endif\n#error here
#include \"a.h\"\n#error here
#line 70 \"made.in\"\n#error here";
    let joined = program(source)
        .file("a.h", "\r\n#error here")
        .join("input.cl", "\n\n#error here");
    let flat = joined.flatten().flat.define(&[("N", Number::I32(1))]);
    let expected = [
        "k.cl:3",
        "a.h:2",
        "k.cl:7",
        "a.h:2",
        "k.cl:9",
        "made.in:70",
        "input.cl:3",
    ];
    assert_eq!(places(&flat, "#error here"), expected);
    let mut errors = expected.map(|place| format!("{place}: here")).to_vec();
    assert_eq!(driver::errors(&flat, "-D__NV__"), errors);
    errors.remove(1);
    assert_eq!(driver::errors(&flat, ""), errors);
    assert_eq!(flat.lines.resolve("/usr/include/opencl-c.h", 2), None);
}

#[test]
fn a_line_map_survives_as_text() {
    let lines = program_at(
        "a b.cl",
        "struct S { int a; };\nkernel void k(struct S s) {}",
    )
    .clean()
    .flat
    .lines;
    assert_eq!(LineMap::decode(&lines.encode()), Some(lines));
    for damaged in [
        "",
        "lines 2\n",
        "lines 1\ns 1 0 1\n",
        "lines 1\nf a\ns 1 0\n",
    ] {
        assert_eq!(LineMap::decode(damaged), None, "{damaged}");
    }
}

#[test]
fn no_absolute_path_is_embedded() {
    let source = "#include <sub/a.h>\n#include \"/secret/b.h\"\n#if 0\n#include \"/secret/gone.h\"\n#endif\n#line 1 \"/secret/made.in\"\n;";
    let absolute = program_at("/secret/src/k.cl", source)
        .options("-I /secret/lib")
        .file("/secret/lib/sub/a.h", ";")
        .file("/secret/b.h", ";");
    let flat = absolute.clean().flat;
    let embedded = flat.text + &flat.lines.encode();
    assert!(
        embedded.contains("\"sub/a.h\"") && !embedded.contains("secret"),
        "{embedded}"
    );
}

#[test]
fn a_files_name_stays_text() {
    let name = "a \"b\"??/ é.cl";
    let flat = program_at(name, "#error here").flatten().flat;
    assert_eq!(driver::errors(&flat, ""), [format!("{name}:1: here")]);
}

#[test]
fn flattening_alone_objects_only_to_headers_that_are_surely_missing() {
    let lenient =
        program("not C at all\n#error no\n#ifndef X\n#include \"gone.h\"\n#endif").flatten();
    assert_eq!(report(&lenient), "");
    let missing = program("#include \"gone.h\"").flatten();
    assert_eq!(
        missing.diagnostics[0].message,
        "cannot find the header `gone.h`"
    );
}
