//! Directives and macro expansion.

use crate::program::program;

#[track_caller]
fn expands(source: &str, tokens: &str) {
    assert_eq!(program(source).tokens(), tokens);
}

#[test]
fn macros_are_rescanned_but_never_inside_themselves() {
    expands("#define A B + A\n#define B A\nA B", "A + A B + A");
    expands("#define F(x) G\n#define G(x) [x] F\nF(1)(2)(3)", "[ 2 ] G");
    expands(
        "#define ID(x) x\n#define LOOP ID(LOOP)\nID(ID(LOOP))",
        "LOOP",
    );
    expands(
        "#define F(x) x\n#define OPEN F(\nF + F\n(1) OPEN 2)",
        "F + 1 2",
    );
}

#[test]
fn arguments_end_at_commas_outside_parentheses() {
    expands(
        "#define F(a, b) b|a\nF((1, 2), \",\") F(,) F([1, 2])",
        "\",\" | ( 1 , 2 ) | 2 ] | [ 1",
    );
    expands("#define F(a) a\nF(\n#ifdef X\n1\n#else\n2\n#endif\n)", "2");
}

#[test]
fn stringifying_keeps_spelling_and_folds_space() {
    expands(
        "#define S(x) #x\n#define OPEN(x) S(a x\nOPEN()(b))",
        "\"a (b)\"",
    );
    expands(
        "#define S(x) #x\n#define X(x) S(x)\n#define N 0x1F\nS( a  /**/ +b ) S(\"\\n\" '\"') S() S(N) X(N)",
        r#""a +b" "\"\\n\" '\"'" "" "N" "0x1F""#,
    );
}

#[test]
fn pasting_makes_one_token_that_is_rescanned() {
    expands(
        "#define P(a, b) a ## b\n#define N 4\n#define floatN 1\nP(float, N) P(, x) P(x, ) P(,) P(<, <=) P(1., f)",
        "1 x x <<= 1.f",
    );
}

#[test]
fn variadic_macros() {
    expands("#define F(a, rest...) [, a ## rest]\nF() F(,)", "[ ] [ , ]");
    expands(
        "#define F(a, ...) a: __VA_ARGS__ #__VA_ARGS__\nF(1, 2, 3) F(1)",
        "1 : 2 , 3 \"2, 3\" 1 : \"\"",
    );
    expands("#define F(rest...) [rest]\nF(1, 2)", "[ 1 , 2 ]");
    expands(
        "#define F(a, ...) [a, ## __VA_ARGS__]\nF(1) F(1,) F(1, 2)",
        "[ 1 ] [ 1 , ] [ 1 , 2 ]",
    );
    expands(
        "#define F(...) [0 __VA_OPT__(,) __VA_ARGS__]\nF() F(1)",
        "[ 0 ] [ 0 , 1 ]",
    );
    expands(
        "#define F(a, ...) #__VA_OPT__(a + 1) end\nF(x) F(x, y)",
        "\"\" end \"x + 1\" end",
    );
}

#[test]
fn splices_trigraphs_and_digraphs() {
    expands("#def\\\nine A fl\\\noat // comment \\\n hidden\nA", "float");
    expands(
        "??=define A(x) x??(0??)\n%:define B <%%>\nA(a) B",
        "a [ 0 ] { }",
    );
}

#[test]
fn conditions_have_64_bits() {
    for condition in [
        "1 << 40 == 1099511627776",
        "0xffffffff + 1 > 0",
        "-1 > 0u && -1 < 0",
        "18446744073709551615u == -1",
        "(1 ? -1 : 0u) > 0",
        "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
        "1 || 1 / 0",
        "0 ? 1 / 0 : 1",
        "'a' == 97 && '\\n' == 012",
        "UNKNOWN == 0 && !defined UNKNOWN && defined(__OPENCL_VERSION__) && true",
        "2 + 3 * 4 == 14 && (1 | 2 ^ 3 & 4) == 3 && ~0 == -1",
    ] {
        let source = format!("#if {condition}\nyes\n#else\nno\n#endif");
        assert_eq!(program(source).tokens(), "yes", "{condition}");
    }
}

#[test]
fn only_the_first_true_branch_is_read() {
    expands(
        "#if 0\n#if 1 / 0\nit's \"\n#nonsense\n#else\n#endif\n#elif 1\na\n#elif 1 / 0\nb\n#else\nc\n#endif",
        "a",
    );
    expands(
        "#define A\n#undef A\n#ifdef A\na\n#elifndef A\nb\n#endif extra",
        "b",
    );
}

#[test]
fn line_and_its_kin() {
    expands(
        "__LINE__ __FILE__\n#define N 70\n#line N \"other.cl\"\n__LINE__ __FILE__\n# 5\n__LINE__ __COUNTER__ __COUNTER__",
        "1 \"k.cl\" 70 \"other.cl\" 5 0 1",
    );
    assert_eq!(
        program("#line 40 \"made.in\"\nenum {A=b};").problems(),
        ["Error: made.in:40:9: `b` is not declared"]
    );
}

#[test]
fn predefined_macros_follow_the_options() {
    let source = "__OPENCL_C_VERSION__ __FAST_RELAXED_MATH__ INT_MAX";
    assert_eq!(
        program(source).tokens(),
        "120 __FAST_RELAXED_MATH__ 2147483647"
    );
    let relaxed = program(source).options("-cl-std=CL3.0 -cl-fast-relaxed-math");
    assert_eq!(relaxed.tokens(), "300 1 2147483647");
    expands(
        "#if defined M_PI_H && defined CLK_FILTER_LINEAR && DBL_RADIX == 2\nyes\n#endif",
        "yes",
    );
}

#[test]
fn computed_includes() {
    let source = "#define S(x) #x\n#define NAME(x) S(x.h)\n#include NAME(a)\n#define ANGLED <b.h>\n#include ANGLED";
    let computed = program(source)
        .options("-I lib")
        .file("a.h", "a")
        .file("lib/b.h", "b");
    assert_eq!(computed.tokens(), "a b");
}

#[test]
fn headers_that_are_read_once() {
    for (directive, header, tokens) in [
        ("include", "x", "x x"),
        ("include", "#pragma once\nx", "x"),
        ("include", "_Pragma(\"once\") x", "x"),
        ("include", "#ifndef H\n#define H\nx\n#endif", "x"),
        (
            "include",
            "#ifndef H\n#define H\nx\n#else\ny\n#endif",
            "x y",
        ),
        ("import", "x", "x"),
    ] {
        let twice = program(format!("#{directive} \"a.h\"\n").repeat(2)).file("a.h", header);
        assert_eq!(twice.tokens(), tokens, "{header}");
    }
}

#[test]
fn has_include_and_its_kin() {
    let source = "#define H \"a.h\"
#if defined(__has_include) && __has_include(\"a.h\") && __has_include(H) && !__has_include(<a.h>)
found
#endif
#if __has_attribute(packed) && !__has_builtin(__builtin_nothing) && !__has_feature(nothing)
asked
#endif";
    assert_eq!(program(source).file("a.h", "").tokens(), "found asked");
}

#[test]
fn pragmas_leave_no_tokens() {
    expands(
        "#define DO(x) _Pragma(#x)\na DO(unroll 4) b\n#pragma it's unknown\n#warning fine\n#\nc",
        "a b c",
    );
    expands(
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
        "A 1",
    );
}

#[test]
fn mistakes_in_directives() {
    for (source, problem) in [
        ("#error \"define TILE\"", "1:2: #error \"define TILE\""),
        ("#inclde \"a.h\"", "1:2: `inclde` is not a directive"),
        (
            "#include a.h",
            "1:2: expected `\"file\"` or `<file>` after `#include`",
        ),
        ("#if 1", "1:2: this conditional has no `#endif`"),
        ("#endif", "1:2: this `#endif` has no `#if`"),
        (
            "#if 0\n#else\n#else\n#endif",
            "3:2: this branch comes after the `#else`",
        ),
        (
            "#if\n#endif",
            "1:2: expected an integer in the condition, found the end of the line",
        ),
        (
            "#if 1.5\n#endif",
            "1:5: expected an integer in the condition, found `1.5`",
        ),
        (
            "#if A = 1\n#endif",
            "1:7: expected an operator in the condition, found `=`",
        ),
        ("#if 1 / 0\n#endif", "1:2: this condition divides by zero"),
        (
            "#if defined()\n#endif",
            "1:5: expected `defined NAME` or `defined(NAME)`",
        ),
        ("#define 1", "1:9: expected the name of a macro"),
        (
            "#define F(a, a)",
            "1:14: the macro has two parameters named `a`",
        ),
        (
            "#define F(a b)",
            "1:13: expected `)` to end the macro's parameters",
        ),
        (
            "#define F(a) #b",
            "1:14: `#` must be followed by a parameter of the macro",
        ),
        (
            "#define F(a) a ##",
            "1:16: `##` needs a token on both sides",
        ),
        (
            "#define F(a) a ## +\nF(x)",
            "2:1: the macro `F` pastes `x` and `+`, which do not form one token",
        ),
        (
            "#define F(a)\nF(1",
            "2:1: this use of the macro `F` has no closing `)`",
        ),
        (
            "#line x",
            "1:2: `#line` takes a line number, and may take a file name in quotes",
        ),
        ("_Pragma(1)", "1:1: `_Pragma` takes a string in parentheses"),
        ("int a; /* open", "1:8: this comment is never closed"),
    ] {
        assert_eq!(
            program(source).problems(),
            [format!("Error: k.cl:{problem}")]
        );
    }
}

#[test]
fn a_misused_macro_points_to_its_definition() {
    program("#define AT(x, y) x\nconstant int a = AT(1);").reports(
        "
Error: k.cl:2:18: this use of the macro `AT` needs 2 arguments, but has 1
  |
2 | constant int a = AT(1);
  |                  ^^
  = note: the macro is defined at k.cl:1",
    );
}
