//! The launches of `algorithms.cl`, at sizes that leave the last work-groups partly empty.

use super::{
    Arg, Case, Check, Launch,
    Tolerance::Near,
    features::{launch, random, zeros},
    noise,
};

/// Compilers are free to fuse the products and sums of a long chain differently.
const FLOATS: Check = Check::Float(Near(16));
const DOUBLES: Check = Check::Double(Near(16));

pub fn all() -> Case {
    let product = |kernel, matrix: fn(usize) -> Arg, check| {
        let (m, n, k) = (70, 130, 50);
        let args = [m * n, m * k, k * n]
            .map(matrix)
            .into_iter()
            .chain([m, n, k].map(number));
        checked(launch(kernel, &[40, 24], &[8, 8], args), check)
    };
    let bytes = |len| Arg::Buffer(random(len));
    let stencil = [
        zeros(8000),
        floats(2000),
        floats(49),
        number(50),
        number(40),
    ];
    let potential = [zeros(1200), floats(300 * 8), number(300)];
    Case {
        name: "algorithms",
        text: include_str!("algorithms.cl").into(),
        options: "-cl-std=CL1.2",
        launches: vec![
            product("product_float", floats, FLOATS),
            product("product_double", doubles, DOUBLES),
            checked(launch("stencil", &[64, 48], &[16, 16], stencil), FLOATS),
            launch(
                "bitonic_sort",
                &[1024],
                &[128],
                [bytes(4096), Arg::Local(512)],
            ),
            launch(
                "histogram",
                &[288],
                &[96],
                [zeros(1024), bytes(5000), number(5000)],
            ),
            checked(launch("potential", &[320], &[64], potential), FLOATS),
            launch("hash_rounds", &[256], &[], [zeros(2048), bytes(1088)]),
        ],
    }
}

fn checked(mut launch: Launch, check: Check) -> Launch {
    launch.parts[0].1 = check;
    launch
}

fn number(value: usize) -> Arg {
    Arg::Value((value as u32).to_ne_bytes().into())
}

fn floats(len: usize) -> Arg {
    let floats = reals(len).map(|real| real as f32);
    Arg::Buffer(floats.flat_map(f32::to_ne_bytes).collect())
}

fn doubles(len: usize) -> Arg {
    Arg::Buffer(reals(len).flat_map(f64::to_ne_bytes).collect())
}

/// Numbers from 0 to 1.
fn reals(len: usize) -> impl Iterator<Item = f64> {
    (0..len).map(move |index| noise(index + len) as f64 / u64::MAX as f64)
}
