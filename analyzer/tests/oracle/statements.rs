//! Random statements and expressions, about half of them valid, over variables of every kind.

use fastrand::Rng;

use crate::{one_in, pick};

/// The declarations that the cases use, on one line.
pub const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    typedef struct { int a; float4 v; short row[3]; } S; typedef struct { const int a; } Fixed; \
    typedef struct { S inner; union { int i; float f; }; } Nest; enum Mode { OFF, ON }; \
    constant int table[4] = { 1, 2, 3, 4 }; int one(int a); void store(global float *to, float4 v); \
    S make(const S *from); __attribute__((overloadable)) int over(int a, global int *p); \
    __attribute__((overloadable)) float2 over(float a, local float *p); \
    __attribute__((overloadable)) uchar over(float4 a, global float *p);\n";

/// The head of the function around each case, and its variables.
const HEAD: &str = "(global int *gi, global uint *gu, global float *gf, const global float *cf, \
    local float *lf, local int *li, constant int *ki, global float4 *gv, global S *gs, global void *raw, \
    global half *gh, read_only image2d_t in, write_only image2d_t out, read_only image3d_t volume, sampler_t smp) { \
    bool b; char c; uchar uc; short s; int i; uint u; long l; ulong ul; size_t z; half h; float f; double d; \
    const int ci = i; enum Mode m; uchar4 uc4; short2 s2; int2 i2; int4 i4; uint4 u4; long2 l2; half4 h4; \
    float2 f2; float3 f3; float4 f4; float8 f8; double2 d2; double4 d4; int ai[4]; float af[2][2]; \
    S st; Fixed fixed; Nest nest; int *pi; float *pf; event_t ev;";

const NUMBERS: &[&str] = &[
    "b", "c", "uc", "s", "i", "i", "u", "l", "ul", "z", "h", "f", "f", "d", "ci", "m", "ON", "0",
    "1", "2u", "3l", "1.5f", "2.5", "'a'", "st.a", "nest.f", "ai[1]", "gf[i]", "*ki", "f4.x",
    "table[2]", "cf[0]", "gs->a",
];
const VECTORS: &[&str] = &[
    "uc4", "s2", "i2", "i4", "i4", "u4", "l2", "h4", "f2", "f3", "f4", "f4", "f8", "d2", "d4",
    "st.v", "gv[0]", "f4.xy", "f4.xxyy",
];
const POINTERS: &[&str] = &[
    "gi", "gu", "gf", "cf", "lf", "li", "ki", "gv", "gs", "raw", "gh", "pi", "pf", "ai", "af",
    "af[1]", "&i", "&f", "&f4", "&i4", "&st", "NULL", "table", "gs->row",
];
const OTHERS: &[&str] = &[
    "st", "fixed", "nest", "*gs", "in", "out", "volume", "smp", "ev", "one", "sin", "\"text\"",
];
const TYPES: &[&str] = &[
    "int",
    "uint",
    "char",
    "ulong",
    "float",
    "double",
    "bool",
    "int2",
    "int4",
    "uint4",
    "uchar4",
    "float2",
    "float3",
    "float4",
    "double2",
    "S",
    "Nest",
    "int *",
    "global int *",
    "global float *",
    "const global float *",
    "local float *",
    "constant int *",
    "global void *",
    "private float *",
];
const OPERATORS: &[&str] = &[
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||", "<", "==", ">=",
];
const ASSIGNMENTS: &[&str] = &["=", "=", "=", "+=", "-=", "*=", "%=", "&=", "<<="];
const MEMBERS: &[&str] = &[
    "a", "v", "row", "inner", "i", "x", "z", "w", "xy", "zyx", "xyzwx", "xg", "s0", "s37", "S01",
    "lo", "odd",
];

/// Calls, with `$` for any operand, `#` for a number, `%` for a vector, `*` for a pointer, and `=`
/// for the same again as the first.
#[rustfmt::skip]
const CALLS: &[&str] = &[
    "one($)", "one($, $)", "store(*, $)", "make(*)", "over($, *)", "get_global_id($)", "get_work_dim()", "sin($)", "fabs($)",
    "sqrt(#)", "pow($, =)", "pow($, $)", "fma($, =, =)", "mad($, =, $)", "fmax($, $)", "fmin(%, #)", "fract($, *)", "frexp($, *)",
    "ldexp($, $)", "pown($, $)", "ilogb($)", "nan($)", "native_exp($)", "half_divide($, =)", "abs($)", "abs_diff($, =)", "clz($)",
    "rotate($, =)", "rotate(#, #)", "mul_hi($, $)", "upsample($, $)", "mad24($, =, =)", "popcount($)", "min($, =)", "min(#, #)",
    "max(%, #)", "clamp($, #, #)", "clamp($, =, =)", "mix($, =, #)", "step($, $)", "smoothstep(#, #, $)", "sign($)", "dot($, =)",
    "cross(%, =)", "length($)", "normalize($)", "fast_length($)", "distance($, $)", "isnan($)", "isless($, =)", "any($)", "all(%)",
    "bitselect($, =, =)", "select($, =, $)", "shuffle(%, %)", "shuffle2(%, =, %)", "convert_int($)", "convert_float4($)",
    "convert_uchar4_sat_rte($)", "as_int($)", "as_float4($)", "as_uint2($)", "vload4(#, *)", "vload2($, *)", "vstore4($, #, *)",
    "vload_half(#, *)", "vstore_half4($, 0, gh)", "atomic_add(*, #)", "atomic_inc(*)", "atomic_xchg(*, #)",
    "atomic_cmpxchg(*, #, #)", "atom_max(*, #)", "barrier($)", "prefetch(*, #)", "async_work_group_copy(*, *, #, 0)",
    "async_work_group_copy(lf, *, #, $)", "wait_group_events(1, &ev)", "read_imagef(in, smp, $)", "read_imagei($, smp, %)",
    "read_imageui(volume, %)", "write_imagef(out, i2, $)", "write_imagei($, %, i4)", "get_image_dim($)", "get_image_height($)",
    "printf(\"\", #)",
];

/// A function called `case{number}` around `body`, on one line.
pub fn function(number: usize, body: &str) -> String {
    format!("void case{number}{HEAD} {body} }}\n")
}

fn leaf(rng: &mut Rng) -> String {
    let kind = pick(
        rng,
        &[
            NUMBERS, NUMBERS, NUMBERS, NUMBERS, VECTORS, VECTORS, VECTORS, POINTERS, POINTERS,
            OTHERS,
        ],
    );
    pick(rng, kind).to_owned()
}

pub fn expression(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return leaf(rng);
    }
    let mut operands = [(); 3].map(|()| {
        let depth = rng.usize(..depth);
        format!("({})", expression(rng, depth))
    });
    if one_in(rng, 4) {
        operands[1] = operands[0].clone();
    }
    let [a, b, c] = operands;
    match rng.usize(..16) {
        0..3 => format!("{a} {} {b}", pick(rng, OPERATORS)),
        3 | 4 => format!("{a} {} {b}", pick(rng, ASSIGNMENTS)),
        5 => format!(
            "{}{a}",
            pick(rng, &["-", "+", "~", "!", "*", "&", "++", "sizeof "])
        ),
        6 => format!("{c} ? {a} : {b}"),
        // Clang 15 crashes on a vector literal that holds one struct.
        7 => format!("({}){}", pick(rng, TYPES), leaf(rng)),
        8 => format!("{a}{}{}", pick(rng, &[".", ".", "->"]), pick(rng, MEMBERS)),
        9 if one_in(rng, 2) => format!("{a}[{b}]"),
        9 => format!(
            "({})({a}, {b}{})",
            pick(rng, &["int2", "float3", "float4"]),
            pick(rng, &["", ", 1", ", 1, 2"])
        ),
        _ => call(rng),
    }
}

pub fn call(rng: &mut Rng) -> String {
    let (mut text, mut first) = (String::new(), None);
    for character in pick(rng, CALLS).chars() {
        let operand = match character {
            '$' => leaf(rng),
            '#' => pick(rng, NUMBERS).to_owned(),
            '%' => pick(rng, VECTORS).to_owned(),
            '*' => pick(rng, POINTERS).to_owned(),
            '=' => first.clone().unwrap(),
            _ => {
                text.push(character);
                continue;
            }
        };
        text += &operand;
        first.get_or_insert(operand);
    }
    text
}

fn initializer(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 || one_in(rng, 4) {
        return if one_in(rng, 2) {
            pick(rng, NUMBERS).to_owned()
        } else {
            leaf(rng)
        };
    }
    let designators = [
        ".a = ",
        ".v = ",
        ".inner.a = ",
        ".f = ",
        "[1] = ",
        "[5] = ",
        ".row[1] = ",
    ];
    let item = |rng: &mut Rng| {
        let designator = if one_in(rng, 8) {
            pick(rng, &designators)
        } else {
            ""
        };
        let depth = rng.usize(..depth);
        format!("{designator}{}", initializer(rng, depth))
    };
    let items: Vec<_> = (0..rng.usize(1..5)).map(|_| item(rng)).collect();
    format!("{{ {} }}", items.join(", "))
}

pub fn statement(rng: &mut Rng) -> String {
    let depth = rng.usize(1..3);
    let (value, small) = (expression(rng, depth), leaf(rng));
    let jump = pick(
        rng,
        &[
            "break;",
            "continue;",
            "case 1:;",
            "case 2:;",
            "default:;",
            "return;",
            "return 1;",
            "i++;",
        ],
    );
    match rng.usize(..14) {
        0 => format!("{} x = {value};", pick(rng, TYPES)),
        1 | 2 => format!(
            "{} x{} = {};",
            pick(rng, TYPES),
            pick(rng, &["", "", "[2]", "[]", "[2][2]"]),
            initializer(rng, 2)
        ),
        3 => format!(
            "{} ({small}) {{ {jump} }}",
            pick(rng, &["if", "while", "switch"])
        ),
        4 if one_in(rng, 2) => format!("switch (i) {{ case {small}:; {jump} }}"),
        4 => format!(
            "{} {} {}[{small}];",
            pick(rng, &["", "", "global", "private", "const"]),
            pick(rng, TYPES),
            pick(rng, &["x", "x", "i"])
        ),
        _ => format!("{value};"),
    }
}
