//! Kernels that evaluate the built-in functions, for scalars and for vectors of three.
//!
//! In an expression, `a`, `b` and `c` run through the edge cases of their type `T` and then through
//! random values, `x`, `y` and `z` are moderate, `n` is a small integer, and `TO(..)` converts to
//! the output's type.

use super::{
    Arg, Case, Check, Launch,
    Tolerance::{self, Near, Ulps},
    noise,
};

pub const INTEGERS: [&str; 8] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
];

const WIDTHS: &[usize] = &[1, 3];

/// The elements of each input; a multiple of each width.
const LEN: usize = 3072;

/// A tolerance, and expressions with `;` between them.
type Group = (Tolerance, &'static str);

/// Both sides may be off by what the specification allows, so the tolerances are twice that.
/// `rootn` is spared the greatest number, whose first root NVIDIA's driver (580) takes for infinite.
pub fn math() -> Case {
    let groups = [
        (
            Ulps(0),
            "a + b; a * b; fma(a, b, c); fabs(a); ceil(a); floor(a); rint(a); round(a); trunc(a); \
                   copysign(a, b); fdim(a, b); fmax(a, b); fmin(a, b); maxmag(a, b); minmag(a, b); \
                   sign(a); step(x, y); min(x, y); max(x, y); clamp(x, fmin(y, z), fmax(y, z))",
        ),
        (
            Ulps(0),
            "fmod(a, b); remainder(a, b); nextafter(a, b); logb(a); ldexp(a, n * 9); \
                   TO(ilogb(isnan(a) ? x : a)); frexp(a, &i); (frexp(a, &i), TO(i)); \
                   fract(a, &t); (fract(a, &t), t); modf(a, &t); (modf(a, &t), t); \
                   remquo(a, b, &i); (remquo(x, y, &i), TO(i % 8))",
        ),
        (
            Ulps(0),
            "TO(isnan(a)); TO(isinf(a)); TO(isfinite(a)); TO(isnormal(a)); TO(signbit(x)); \
                   TO(isequal(a, b)); TO(isnotequal(a, b)); TO(isless(a, b)); TO(isgreaterequal(a, b)); \
                   TO(islessgreater(a, b)); TO(isordered(a, b)); bitselect(x, y, z); \
                   -a; a < b ? a : b; a > b ? a : b; a >= 0 ? a : -a; TO(!(a <= b)); a * 2; a / 4",
        ),
        (
            Ulps(8),
            "a / b; 1 / a; sqrt(a); rsqrt(a); cbrt(a); hypot(a, b); exp(a); exp2(a); exp10(a); \
                   expm1(a); log(a); log2(a); log10(a); log1p(a); degrees(x); radians(x)",
        ),
        (
            Ulps(12),
            "sin(a); cos(a); tan(a); sinpi(a); cospi(a); tanpi(x); sincos(a, &t); (sincos(a, &t), t); \
                    asin(a); acos(a); atan(a); atan2(a, b); asinpi(a); acospi(a); atanpi(a); atan2pi(a, b)",
        ),
        (
            Ulps(32),
            "sinh(a); cosh(a); tanh(a); asinh(a); acosh(a); atanh(a); erf(a); erfc(a); \
                    pow(a, b); pown(a, n); powr(a, b); rootn(a / 2, n)",
        ),
        (
            Near(512),
            "mad(x, y, z); mix(x, y, z / 16 + 0.5f); \
                     dot(x, y); length(x); distance(x, y); normalize(x)",
        ),
    ];
    let mut case = empty("math", "-cl-std=CL1.2");
    for element in ["float", "double"] {
        for group in groups {
            add(&mut case, element, element, &[group]);
        }
    }
    // NVIDIA's driver computes this in `float`.
    add(
        &mut case,
        "double",
        "double",
        &[(
            Near(1 << 31),
            "smoothstep(x, x + 4, y); smoothstep(-1.0, 2.0, x)",
        )],
    );
    let approximate = "native_sin(x); native_cos(x); native_tan(x / 8); native_exp(x); native_exp2(x); \
        native_exp10(x); native_log(fabs(x)); native_log2(fabs(x)); native_log10(fabs(x)); \
        native_sqrt(fabs(x)); native_rsqrt(fabs(x)); native_recip(x); native_divide(x, y); \
        native_powr(fabs(x), y); half_sin(x); half_cos(x); half_tan(x / 8); half_exp(x); half_exp2(x); \
        half_exp10(x); half_log(fabs(x)); half_log2(fabs(x)); half_log10(fabs(x)); half_sqrt(fabs(x)); \
        half_rsqrt(fabs(x)); half_recip(x); half_divide(x, y); half_powr(fabs(x), y); \
        fast_length(x); fast_distance(x, y); fast_normalize(x); smoothstep(x, x + 4, y)";
    add(&mut case, "float", "float", &[(Near(16384), approximate)]);
    case
}

/// Apart from the rest, because a bake for NVIDIA refuses them without libdevice.
pub fn gamma() -> Case {
    let mut case = empty("gamma", "-cl-std=CL1.2");
    // A program with no kernel left would fail the bake.
    add(&mut case, "float", "float", &[(Ulps(0), "a")]);
    for element in ["float", "double"] {
        add(
            &mut case,
            element,
            element,
            &[
                (Ulps(32), "tgamma(a)"),
                (Near(512), "lgamma(a); lgamma_r(x, &i)"),
            ],
        );
    }
    case
}

pub fn relaxed_math() -> Case {
    let mut case = empty("relaxed", "-cl-std=CL1.2 -cl-fast-relaxed-math");
    let expressions = "x / y; sqrt(fabs(x)); rsqrt(fabs(x)); sin(x); cos(x); tan(x / 8); exp(x); exp2(x); \
        exp10(x); log(fabs(x)); log2(fabs(x)); log10(fabs(x)); pow(fabs(x), y); pow(x, TO(n)); \
        powr(fabs(x), y); tanh(x); atan2(x, y); round(x); length(x); normalize(x)";
    add(&mut case, "float", "float", &[(Near(16384), expressions)]);
    // The option leaves the precision of functions of doubles as it is.
    add(&mut case, "double", "double", &[(Near(32), expressions)]);
    case
}

pub fn exact_math() -> Case {
    let options = "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt";
    let mut case = empty("exact", options);
    add(
        &mut case,
        "float",
        "float",
        &[(Ulps(0), "a / b; 1 / a; sqrt(a)")],
    );
    case
}

pub fn integers() -> Case {
    let all = "TO(abs(a)); TO(abs_diff(a, b)); add_sat(a, b); sub_sat(a, b); hadd(a, b); rhadd(a, b); \
        mul_hi(a, b); mad_hi(a, b, x); min(a, b); max(a, b); \
        clamp(a, min(b, c), max(b, c)); clz(a); popcount(a); rotate(a, b); bitselect(a, b, c); \
        select(a, b, c); a / max(b, (T)1); a % max(b, (T)1); a >> b; a << b | a >> -b";
    let mut case = empty("integers", "-cl-std=CL1.2");
    for element in INTEGERS {
        let mut groups = vec![(Ulps(0), all)];
        if element.ends_with("int") {
            groups.push((
                Ulps(0),
                "mul24(a >> 17, b >> 17); mad24(a >> 9, x, y); TO(upsample(a, abs(b)) >> 16)",
            ));
        }
        if element != "long" {
            groups.push((Ulps(0), "mad_sat(a, b, c)"));
        }
        add(&mut case, element, element, &groups);
    }
    // NVIDIA's driver (580) gets this one wrong.
    add(&mut case, "long", "long", &[(Ulps(0), "mad_sat(a, b, c)")]);
    let bytes = inputs("long");
    let input = |index: usize| i128::from(i64::from_le_bytes(bytes.as_chunks().0[index]));
    let exact = |index| input(index) * input(LEN + index) + input(2 * LEN + index);
    let saturated = (0..LEN).map(|index| exact(index).clamp(i64::MIN.into(), i64::MAX.into()));
    let known: Vec<_> = saturated
        .flat_map(|value| (value as i64).to_le_bytes())
        .collect();
    for launch in case.launches.iter_mut().rev().take(2) {
        launch.known = Some(known.clone());
    }
    case
}

pub fn conversions() -> Case {
    let mut case = empty("conversions", "-cl-std=CL1.2");
    for from in INTEGERS.into_iter().chain(["float", "double"]) {
        let is_float = !INTEGERS.contains(&from);
        let roundings: &[&str] = &["", "_rte", "_rtz", "_rtp", "_rtn"];
        let mut to_integers = Vec::new();
        for to in INTEGERS {
            for rounding in if is_float { roundings } else { &[""] } {
                to_integers.push(format!("TO(CONVERT({to}, _sat{rounding})(a))"));
                let value = if is_float { "fabs(x)" } else { "a" };
                to_integers.push(format!("TO(CONVERT({to}, {rounding})({value}))"));
            }
        }
        add_expressions(
            &mut case,
            from,
            "long",
            WIDTHS,
            to_integers.into_iter().map(|text| (Ulps(0), text)),
        );
        for to in ["float", "double"] {
            let convert = |rounding| (Ulps(0), format!("CONVERT({to}, {rounding})(a)"));
            add_expressions(&mut case, from, to, WIDTHS, roundings.iter().map(convert));
        }
    }
    case
}

pub fn empty(name: &'static str, options: &'static str) -> Case {
    let text = include_str!("widest.cl").into();
    Case {
        name,
        text,
        options,
        launches: Vec::new(),
    }
}

fn add(case: &mut Case, from: &str, to: &str, groups: &[Group]) {
    let expressions = groups.iter().flat_map(|(tolerance, list)| {
        list.split(';')
            .map(|text| (*tolerance, text.trim().to_owned()))
    });
    add_expressions(case, from, to, WIDTHS, expressions);
}

/// Adds a kernel and a launch for each width.
pub fn add_expressions(
    case: &mut Case,
    from: &str,
    to: &str,
    widths: &[usize],
    expressions: impl Iterator<Item = (Tolerance, String)>,
) {
    let check = |tolerance| match to {
        "float" => Check::Float(tolerance),
        "double" => Check::Double(tolerance),
        _ => Check::Bytes,
    };
    let parts: Vec<_> = expressions
        .map(|(tolerance, text)| (text, check(tolerance)))
        .collect();
    for &width in widths {
        let n = if width == 1 { "" } else { "3" };
        let kernel = format!("{from}{n}_{}", case.launches.len());
        let load = |part| match width {
            1 => format!("in[{part} * count + id]"),
            _ => format!("vload3({part} * count + id, in)"),
        };
        let [a, b, c, x, y, z] = [0, 1, 2, 3, 4, 5].map(load);
        case.text += match [from, to].contains(&"double") {
            true => "#ifdef cl_khr_fp64\n",
            false => "#if 1\n",
        };
        case.text += &format!(
            "#define CONVERT(to, how) convert_##to##{}how\n\
             #define TO convert_{to}{n}\n\
             #define T {from}{n}\n\
             kernel void {kernel}(global {to} *out, global const {from} *in) {{\n\
             size_t id = get_global_id(0), count = get_global_size(0);\n\
             {from}{n} a = {a}, b = {b}, c = {c}, x = {x}, y = {y}, z = {z}, t;\n\
             int{n} n = (int)(id % 37) - 18, i;\n",
            if width == 1 { "" } else { "3##" },
        );
        for (part, (expression, _)) in parts.iter().enumerate() {
            case.text += &match width {
                1 => format!("out[{part} * count + id] = {expression};\n"),
                _ => format!("vstore3(({to}3)({expression}), {part} * count + id, out);\n"),
            };
        }
        case.text += "}\n#undef CONVERT\n#undef TO\n#undef T\n#endif\n";
        let out = vec![0; parts.len() * LEN * size(to)];
        case.launches.push(Launch {
            kernel,
            global: vec![LEN / width],
            local: vec![32],
            args: vec![Arg::Buffer(out), Arg::Buffer(inputs(from))],
            parts: parts.clone(),
            ..Launch::default()
        });
    }
}

fn size(element: &str) -> usize {
    match element.trim_start_matches('u') {
        "char" => 1,
        "short" => 2,
        "int" | "float" => 4,
        _ => 8,
    }
}

/// `LEN` elements for each of `a`, `b`, `c`, `x`, `y` and `z`.
fn inputs(element: &str) -> Vec<u8> {
    let bits = 8 * size(element) as u32;
    let is_float = !INTEGERS.contains(&element);
    let float = |value: f64| match bits {
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    let top = 1 << (bits - 1);
    let magnitudes = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        3.0,
        127.5,
        255.5,
        65535.5,
        2f64.powi(31),
        2f64.powi(63),
        1e-20,
        f64::INFINITY,
    ];
    let edges: Vec<u64> = if is_float {
        // With the least and a middling denormal, and the greatest finite number.
        let raw = [1, 0x1234, float(f64::INFINITY) - 1, float(f64::NAN)];
        let positive = magnitudes.map(float).into_iter().chain(raw);
        positive.flat_map(|value| [value, value | top]).collect()
    } else {
        let positive = [
            0,
            1,
            2,
            7,
            100,
            127,
            128,
            255,
            256,
            32767,
            65535,
            (1 << 24) + 1,
            top / 2,
            top - 1,
            top,
        ];
        positive
            .into_iter()
            .flat_map(|value: u64| [value, !value])
            .collect()
    };
    let moderate = |seed| match noise(seed) % 100_000 {
        random if is_float => float((random as f64 + 0.37) / 6250.0 - 8.0),
        random => random % 100,
    };
    let value = |seed: usize| {
        let (variable, index) = (seed / LEN, seed % LEN);
        match variable {
            3.. => moderate(seed),
            _ if index >= edges.len().pow(2) && index % 2 == 0 => noise(seed),
            _ if index >= edges.len().pow(2) => moderate(seed),
            0 => edges[index % edges.len()],
            1 => edges[index / edges.len()],
            _ => edges[noise(seed) as usize % edges.len()],
        }
    };
    (0..6 * LEN)
        .flat_map(|seed| value(seed).to_le_bytes().into_iter().take(size(element)))
        .collect()
}
