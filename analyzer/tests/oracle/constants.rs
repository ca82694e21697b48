//! Random constant expressions have the type and the value that clang gives them.

use clbake_frontend::Number;
use fastrand::Rng;

use crate::{assert_none, cases, clang, expression::Integers, one_in, pick, run};

#[test]
fn integer_constants_match_clang() {
    assert_same_values(&cases(600, |rng, _| INTEGERS.expression(rng, 3)));
}

#[test]
fn float_constants_match_clang() {
    assert_same_values(&cases(200, |rng, _| float(rng, 2)));
}

const DECLARATIONS: &str = "
#define SUM 1 + 2
enum { FIRST = -3, SECOND, LAST = 1 << 30 };
typedef struct { char tag; float3 at; } Point;
typedef ushort Index;
";

const INTEGERS: Integers = Integers {
    leaves: &[
        "SUM",
        "SECOND",
        "LAST",
        "INT_MAX",
        "UINT_MAX",
        "LONG_MIN",
        "true",
        "(int)2.75f",
        "(int)sizeof(Point)",
        "(uint)sizeof(short3[5])",
    ],
    casts: &[
        "char", "uchar", "short", "Index", "int", "unsigned", "long", "ulong", "bool",
    ],
    // OpenCL C takes the count modulo the width.
    max_shift: 70,
};

fn float(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return match rng.usize(..5) {
            0 => format!("{}.{}f", rng.u32(..100), rng.u64(..)),
            1 => format!("{}e{}F", rng.u32(1..1000), rng.i32(-6..6)),
            2 => format!("0x{:x}.{:x}p{}f", rng.u8(..), rng.u32(..), rng.i32(-9..9)),
            3 => format!("(float){}", rng.i32(..)),
            _ => pick(rng, &[".5f", "3.f", "M_PI_F", "FLT_EPSILON"]).to_owned(),
        };
    }
    let right = if one_in(rng, 4) {
        rng.i32(1..).to_string()
    } else {
        float(rng, depth - 1)
    };
    let operator = pick(rng, &["+", "-", "*", "/", "* -"]);
    format!("({} {operator} {right})", float(rng, depth - 1))
}

const WRONG: &str = "wrong reading";

/// Has clang confirm our value of each expression, unless it finds that there is none.
#[track_caller]
fn assert_same_values(expressions: &[String]) {
    let mut values = Vec::new();
    let mut checks = Vec::new();
    for expression in expressions {
        let source = format!("{DECLARATIONS}#define VALUE ({expression})\n");
        let constants = run(clbake_analyzer::read, &source).interface.constants;
        let value = constants.iter().find(|constant| constant.name == "VALUE");
        let value = value.map(|constant| constant.value);
        let holds = value.map_or("0".to_owned(), |value| {
            let ty = type_name(value);
            format!(
                "__builtin_types_compatible_p(__typeof__(VALUE), {ty}) \
                 && VALUE == {value}"
            )
        });
        // The function draws clang's complaints about undefined arithmetic. An enum constant is
        // folded even where it compares floats, which `_Static_assert` does not allow.
        checks.push(format!(
            "{source}float use(void) {{ return VALUE; }}\n\
             enum {{ holds = {holds} }};\n\
             _Static_assert(holds, \"{WRONG}\");\n"
        ));
        values.push(value);
    }

    let mut differences = Vec::new();
    let mut confirmed = 0;
    for ((expression, value), clang) in expressions.iter().zip(values).zip(clang::check(&checks)) {
        match &clang.errors[..] {
            [] => confirmed += 1,
            [only] if only.contains(WRONG) => {
                differences.push(format!("{expression} is not {value:?}"));
            }
            _undefined => {}
        }
    }
    assert_none(differences);
    assert!(
        confirmed * 4 > expressions.len() * 3,
        "only {confirmed} expressions have a value"
    );
}

fn type_name(value: Number) -> &'static str {
    match value {
        Number::Bool(_) => "bool",
        Number::I8(_) => "char",
        Number::U8(_) => "uchar",
        Number::I16(_) => "short",
        Number::U16(_) => "ushort",
        Number::I32(_) => "int",
        Number::U32(_) => "uint",
        Number::I64(_) => "long",
        Number::U64(_) => "ulong",
        Number::F32(_) => "float",
        Number::F64(_) => "double",
    }
}
