//! Which edits make a bundle stale.

use crate::program::{Program, program};

fn fingerprint(program: &Program) -> String {
    clbake_analyzer::fingerprint(&program.request, &program.flatten().inputs)
}

#[track_caller]
fn assert_same(before: &str, after: &str) {
    assert_eq!(fingerprint(&program(before)), fingerprint(&program(after)));
}

#[track_caller]
fn assert_differs(before: &str, after: &str) {
    assert_ne!(fingerprint(&program(before)), fingerprint(&program(after)));
}

/// Bundles store a hash of this text.
#[test]
fn the_fingerprint_never_changes() {
    let source = "#include \"a.h\"\n#if __has_include(<b.h>)\n#endif\nS(1 +2) x = __LINE__;";
    let program = program(source).options("-I lib");
    let program = program.file("a.h", "#define S(x) #x\n#define P (1)");
    assert_eq!(
        fingerprint(&program)
            .replace("\0\0", " ")
            .replace('\0', "~"),
        "file\nfound \"a.h\" as 1\nmissed <b.h>\n\
         # include \"a.h\" ~end\n# if __has_include ( < b . h > ) ~end\n# endif ~end\n\
         \n \n \n S ( 1 +~spaced 2 ) x = __LINE__~4 ; \
         file\n# define S~spaced ( x ) #~spaced x ~end\n# define P (~spaced 1 ) ~end\n\n \n "
    );
}

#[test]
fn comments_and_white_space_do_not_count() {
    let before = "#define ADD(a, b) a+b\nkernel void k(global int *x) { x[0] = ADD(1, 2); }";
    for after in [
        "// New.\n\n  #  define ADD( a,b )  a + b // sum\n\nkernel void\nk(global int*x)\n{\n\tx[0]=ADD (1,2);\n}\n\n",
        "#define ADD(a, b) \\\n  a /* one\ntwo */ + b\nker\\\nnel void k(global int *x) { x[0] = ADD(1, 2); }",
    ] {
        assert_same(before, after);
    }
    assert_same("R\"(int a;)\"", "R\"(\n// New.\nint  a;)\"");
    assert_differs("R\"(int a;)\"", "R\"(int b;)\"");
}

#[test]
fn white_space_that_changes_tokens_or_directives_counts() {
    assert_differs("a + ++b", "a ++ +b");
    assert_differs("x = \"a b\"", "x = \"a  b\"");
    assert_differs("x = \"/*1*/\"", "x = \"/*2*/\"");
    assert_differs("#define f(x) x", "#define f (x) x");
    assert_differs("#define f(x) x", "#define f/**/(x) x");
    assert_differs("#define A 1\n+ 2", "#define A 1 + 2");
    assert_differs("// a\nb", "// a \\\nb");
    assert_differs("f(a,\n#undef A\nA)", "f(a, A\n#undef A\n)");
}

#[test]
fn lines_count_where_a_compiler_sees_them() {
    let macros = "#define HERE __LINE__\n#define LOG_ALL(x) f(HERE, x)\n#define CAT(a, b) a##b\n";
    for used in [
        "__LINE__",
        "HERE",
        "LOG_ALL(1)",
        "CAT(LOG_, ALL)(1)",
        "#ifdef __NV__\nHERE\n#endif",
        "#if HERE > 4\n#endif",
    ] {
        assert_differs(&format!("{macros}{used}"), &format!("{macros}\n{used}"));
        let after = |gap| format!("{macros}{used}\nint{gap}a;");
        assert_same(&after(" "), &after("\n\n"));
    }
    assert_differs(
        &format!("{macros}LOG_ALL(1)"),
        &format!("{macros}LOG_ALL(1\n)"),
    );
    assert_differs("\n#line 9\n__LINE__", "#line 9\n\n__LINE__");
    assert_same(&format!("{macros}int a;"), &format!("\n{macros}\nint a;"));
    let from_option = |source| fingerprint(&program(source).options("-DHERE=__LINE__"));
    assert_ne!(from_option("HERE"), from_option("\nHERE"));
}

#[test]
fn spaces_count_where_they_may_become_a_string() {
    let with =
        |rest: &str| format!("#define S(x) #x\n#define X(x) S(x)\n#define DO(x, f) f(x)\n{rest}");
    for (before, after) in [
        ("S(a+b)", "S(a + b)"),
        ("X(a+b)", "X(a/**/+b)"),
        ("DO(a+b, S)", "DO(a +b, S)"),
        (
            "#define A B\n#define B a+b\nX(A)",
            "#define A B\n#define B a + b\nX(A)",
        ),
    ] {
        assert_differs(&with(before), &with(after));
    }
    assert_same(&with("S(a + b); c+d"), &with("\nS(a  +\nb) ; c + d"));
    assert_same(
        &with("#define B a+b\nS(c) B"),
        &with("#define B a + b\nS(c) B"),
    );
}

#[test]
fn with_debug_information_everything_counts() {
    let debug = |source| fingerprint(&program(source).options("-g"));
    assert_ne!(debug("int a;"), debug("int  a;"));
}

#[test]
fn the_outcome_of_every_lookup_counts() {
    let source = "#ifdef __NV__\n#if __has_include(\"a.h\")\n1\n#elif __has_include(\"b.h\")\n2\n#endif\n#endif";
    let with = |header| fingerprint(&program(source).file(header, ""));
    assert_ne!(with("a.h"), with("b.h"));
    assert_ne!(with("a.h"), with("c.h"));

    let twins = |first, second| {
        let program = program("#include \"a/x.h\"\n#include \"b/x.h\"")
            .file("a/x.h", "#include \"y.h\"")
            .file("b/x.h", "#include \"y.h\"");
        fingerprint(&program.file("a/y.h", first).file("b/y.h", second))
    };
    assert_ne!(twins("1", "2"), twins("2", "1"));
}

#[test]
fn the_folder_of_a_header_does_not_count() {
    let under = |folder: &str| {
        let program = program("#include <a.h>\n#include \"b.h\"").options(&format!("-I {folder}"));
        fingerprint(&program.file(&format!("{folder}/a.h"), "a").file("b.h", "b"))
    };
    assert_eq!(under("/home/me"), under("vendor"));
}
