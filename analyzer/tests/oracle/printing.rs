//! A printed program computes on a device what its original does.

use fastrand::Rng;

use crate::{cases, device, pick, run};

const WORK_ITEMS: usize = 16;

/// Values that depend on the work-item, so that the driver cannot fold them all.
const VARIABLES: &str = "int i = get_global_id(0) - 7; bool b = i & 1; char c = i * 17; uchar uc = i * 33; \
    short s = i * 999; uint u = i; long l = i * 77777L; ulong ul = l; size_t z = uc; float f = i * 0.75f; \
    int2 v = (int2)(i, 3); float2 w = (float2)(f, 2);";

const NUMBERS: &[&str] = &[
    "i",
    "b",
    "c",
    "uc",
    "s",
    "u",
    "l",
    "ul",
    "z",
    "v.x",
    "3",
    "5u",
    "'a'",
    "sizeof(w)",
];

/// An integer of some type. Nothing in it overflows a signed type or divides by zero.
fn integer(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return pick(rng, NUMBERS).to_owned();
    }
    let [a, b, c] = [(); 3].map(|()| {
        let depth = rng.usize(..depth);
        format!("({})", integer(rng, depth))
    });
    let comparison = pick(rng, &["<", ">=", "==", "&&", "||"]);
    match rng.usize(..10) {
        0 | 1 => format!("{a} {} {b}", pick(rng, &["&", "|", "^", ","])),
        2 => format!("{a} {comparison} {b}"),
        3 => format!(
            "(short){a} {} (uchar){b} - (char){c}",
            pick(rng, &["+", "-", "*"])
        ),
        4 => format!("{a} {} ({b} & 7 | 2)", pick(rng, &["/", "%", ">>"])),
        5 => format!(
            "{}{a}",
            pick(rng, &["~", "!", "-(uint)", "(char)", "(bool)"])
        ),
        6 => format!("{a} ? {b} : {c}"),
        7 => format!("{a} {comparison} f"),
        8 => format!("(v.yx {comparison} (short){a}).y"),
        _ => format!("convert_int2(w * (char){a}).x"),
    }
}

#[track_caller]
fn assert_printed_alike(source: &str, results: usize) {
    let printed = run(clbake_analyzer::print, source).unwrap();
    let [ours, theirs] =
        [&printed, source].map(|text| device::run(text, WORK_ITEMS, results).unwrap());
    assert!(theirs.iter().any(|&result| result != theirs[0]));
    assert!(ours == theirs, "{source}\nis printed as\n{printed}");
    assert_eq!(run(clbake_analyzer::read, &printed).diagnostics, []);
}

#[test]
fn declarations_and_statements() {
    assert_printed_alike(include_str!("printed.cl"), WORK_ITEMS * 16);
}

#[test]
fn random_expressions_keep_their_conversions_and_their_grouping() {
    let stores = cases(200, |rng, number| {
        let value = integer(rng, 3);
        format!("out[{number} * {WORK_ITEMS} + get_global_id(0)] = ({value});\n")
    });
    let source = format!(
        "kernel void run(global long *out) {{ {VARIABLES}\n{}}}",
        stores.concat()
    );
    assert_printed_alike(&source, stores.len() * WORK_ITEMS);
}
