//! Input that is huge or deep: within the limits it is read, and past one an error names that.

use std::{io, thread};

use clbake_frontend::Request;

use crate::program::{Program, program, report};

const BRACKETS: &str = "brackets are nested past the limit of 256 levels";
const SOURCE: &str = "the program is larger than the limit of 64 MiB of source";
const TOKENS: &str = "the program expands past the limit of 10 million tokens";

/// The messages of a reading on 1 MiB of stack, the least that a system gives a main thread.
fn messages(program: Program) -> Vec<String> {
    let small = thread::Builder::new().stack_size(1 << 20);
    let reading = small.spawn(move || program.read()).unwrap().join().unwrap();
    reading
        .diagnostics
        .into_iter()
        .map(|diagnostic| diagnostic.message)
        .collect()
}

/// `template` with its `@` replaced by `middle` inside `count` pairs of `open` and `close`.
fn nested([template, open, middle, close]: [&str; 4], count: usize) -> Program {
    let inside = [&open.repeat(count), middle, &close.repeat(count)].concat();
    program(template.replace('@', &inside))
}

fn numbered(template: &str, count: usize) -> String {
    (0..count)
        .map(|number| template.replace('@', &number.to_string()))
        .collect()
}

const BODY: &str = "kernel void k(global int *x) { @; }";

#[test]
fn brackets_nest_256_deep() {
    // With the depth at which each has 256 brackets open.
    for (shape, deepest) in [
        ([BODY, "(", "1", ")"], 255),
        ([BODY, "x[", "1", "]"], 255),
        ([BODY, "abs(", "1", ")"], 255),
        ([BODY, "(int4)(1, 2, 3, ", "4", ").x"], 255),
        ([BODY, "(int){", "1", "}"], 255),
        ([BODY, "if (x) {", "", "}"], 255),
        ([BODY, "({ int a = ", "1", "; })"], 127),
        (["constant int a[] = @;", "{", "1", "}"], 256),
        (["constant int a = @;", "sizeof(int[", "1", "])"], 128),
        (["typedef int @;", "(", "a", ")"], 256),
        (["@;", "void f(", "int", ")"], 256),
        (["typedef @ a;", "__typeof__(", "int", ")"], 256),
        (
            [
                "#define JOIN(a, b) a##b\n#define NEW(n) JOIN(A, n)\n@;",
                "enum { NEW(__COUNTER__) = sizeof(",
                "int",
                ") }",
            ],
            128,
        ),
        (
            [
                "struct S { @ }; kernel void k(struct S s) {}",
                "struct {",
                "int a;",
                "} a;",
            ],
            255,
        ),
        (["#if @\n#endif", "(", "1", ")"], 256),
        (["#if @\n#endif", "1 ? ", "1", " : 1"], 256),
        (["#define F(x) x\ntypedef int @;", "F(", "a", ")"], 257),
    ] {
        assert_eq!(messages(nested(shape, deepest)), [""; 0], "{shape:?}");
        for depth in [deepest + 1, 10_000] {
            assert_eq!(messages(nested(shape, depth)), [BRACKETS], "{shape:?}");
        }
    }
}

#[test]
fn chains_without_brackets_have_no_limit() {
    for shape in [
        [BODY, "if (x[0] == 1) x[0] = 2; else ", "return", ""],
        [BODY, "for (;;) while (x) ", "break", ""],
        [BODY, "do ", "break", "; while (x)"],
        [
            "void f(int n) { switch (n) { @; } }",
            "case __COUNTER__: ",
            "break",
            "",
        ],
        [BODY, "x[0] = ", "1", " + 1"],
        [BODY, "x ? ", "1", " : 1"],
        [BODY, "x ? 1 : ", "1", ""],
        [BODY, "-(int)sizeof ", "x[0]", ""],
        [
            "struct S { struct S *s; }; void f(struct S *s) { @; }",
            "",
            "s",
            "[0].s",
        ],
        ["typedef int @;", "*", "a", "[1]"],
        [
            "constant float table[] = { @ };",
            "1.5f, -2, ",
            "",
            "{1, 2}, ",
        ],
        ["@", "#if 1\n", "", "#endif\n"],
        ["#if @\n#endif", "!1 + ", "1", ""],
    ] {
        assert_eq!(messages(nested(shape, 20_000)), [""; 0], "{shape:?}");
    }
}

#[test]
fn long_chains_of_macros_and_types() {
    let chain = |first: &str, link: &str, last: &str| {
        let links = (0..5000).map(|index| {
            link.replace('@', &index.to_string())
                .replace('$', &(index + 1).to_string())
        });
        program(format!("{first}\n{}{last}", links.collect::<String>()))
    };
    let macros = chain(
        "#define M0 int",
        "#define M$ M@\n",
        "kernel void k(M5000 n) {}",
    );
    assert_eq!(messages(macros), [""; 0]);
    let typedefs = chain(
        "typedef int T0;",
        "typedef T@ T$;",
        "kernel void k(T5000 n) {}",
    );
    assert_eq!(messages(typedefs), [""; 0]);
    let records = chain(
        "struct S0 { int a; };",
        "struct S$ { struct S@ a; };",
        "kernel void k(struct S5000 s) {}",
    );
    assert_eq!(
        messages(records),
        ["the kernel `k` gets no handle, because the parameter `s` has the type `S5000`"]
    );
}

#[test]
fn wide_kernels_and_many_files() {
    let mut joined = program(format!(
        "kernel void wide({}int last) {{}}",
        numbered("float p@, ", 162)
    ));
    for index in 0..140 {
        joined = joined.join(
            &format!("{index}.cl"),
            format!("kernel void k{index}() {{}}"),
        );
    }
    let kernels = joined.clean().interface.kernels;
    assert_eq!((kernels.len(), kernels[0].params.len()), (141, 163));
}

#[test]
fn includes_nest_200_deep() {
    let chain = |depth: usize| {
        let include = |index| format!("#include \"{index}.h\"");
        let last = program(include(1)).file(&format!("{depth}.h"), "");
        (1..depth).fold(last, |chain, index| {
            chain.file(&format!("{index}.h"), include(index + 1))
        })
    };
    assert_eq!(messages(chain(200)), [""; 0]);
    assert_eq!(
        messages(chain(201)),
        ["includes are nested past the limit of 200 levels"]
    );
    program("#include \"k.cl\"").reports(
        "
Error: k.cl:1:10: includes are nested past the limit of 200 levels
  |
1 | #include \"k.cl\"
  |          ^^^^^^
  = note: included from k.cl:1
  = note: included from k.cl:1
  = note: included from k.cl:1
  = note: included from k.cl:1
  = note: included from k.cl:1
  = note: included from k.cl:1
  = note: included through 193 more files
  = note: included from k.cl:1
  = help: if headers include each other, give them include guards or `#pragma once`",
    );
}

#[test]
fn a_file_without_end_is_not_read_to_its_end() {
    let request = Request {
        files: vec!["k.cl".to_owned()],
        ..Request::default()
    };
    let reading = clbake_analyzer::read(&request, &mut |_| Ok(Box::new(io::repeat(b' '))));
    assert_eq!(report(&reading), format!("
Error: {SOURCE}
  = help: a header counts each time it is included: give headers include guards, and pass large tables in buffers"));
}

#[test]
fn a_header_counts_each_time_it_is_included() {
    let header = format!("#if 0\n{}\n#endif", " ".repeat(1 << 20));
    let includes = "#include \"a.h\"\n".repeat(100);
    assert_eq!(messages(program(&includes).file("a.h", &header)), [SOURCE]);
    let skipped = program(format!("#if 0\n{includes}#endif")).file("a.h", &header);
    assert_eq!(messages(skipped), [SOURCE]);
}

#[test]
fn macros_that_multiply_stop_at_10_million_tokens() {
    let source = format!(
        "#define A{}\n#define B{}\n",
        " x".repeat(4000),
        " A".repeat(4000)
    );
    assert_eq!(messages(program(&source)), [""; 0]);
    assert_eq!(messages(program(source + "B")), [TOKENS]);
    assert_eq!(
        messages(nested(["#define D(x) x x\n@", "D(", "x", ")"], 60)),
        [TOKENS]
    );
}

#[test]
fn directives_and_members_are_bounded_too() {
    assert_eq!(
        messages(program("#\n".repeat(500_001))),
        ["the program has more than the limit of 500,000 directives"]
    );
    assert_eq!(
        messages(program(format!("enum {{ {} }};", "A,".repeat(250_001)))),
        [
            "the program passes the limit of 250,000 types, members, enum constants or kernel parameters"
        ]
    );
}
