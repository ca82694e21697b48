//! Times the front end and the macro beside `clang-15 -fsyntax-only`, and the front end on inputs
//! that grow tenfold.
//!
//! Run it with `cargo bench -p clbake-analyzer --bench read`. Words after `--` choose rows by name.
//! The exit status is 1 if a row misses its target.

mod clock;
mod compilers;
mod programs;

use std::{env, hint::black_box, io, process::ExitCode};

use clbake_frontend::Request;
use compilers::Package;
use programs::{Files, MAIN, SHAPES};

const ROUNDS: usize = 9;
const FRONT_END: &str = "front end, 3 MB";
const MACRO: &str = "unoptimised macro, 50 KB";

/// Ten times the input may take this many times as long: caches cost a little, a square 100.
const MAX_GROWTH: f64 = 20.0;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if !env::args().any(|word| word == "--bench") {
        return ExitCode::SUCCESS;
    }
    let words: Vec<_> = env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let chosen = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let mut met = true;

    println!("Processor time; medians of {ROUNDS} interleaved runs.\n");
    println!("| Program | clbake, ms | clang, ms | Ratio |\n|---|---|---|---|");
    if chosen(FRONT_END) {
        let files = programs::kernels_of_size(3_000_000);
        let package = Package::new(&files);
        let times = medians([&|| read(&files), &|| package.check_with_clang()]);
        met &= row(FRONT_END, times, 1.0);
    }
    if chosen(MACRO) {
        compilers::build_macro();
        let package = Package::new(&programs::kernels_of_size(50_000));
        let [with, without, clang] =
            medians([&|| package.expand(), &|| package.expand_nothing(), &|| {
                package.check_with_clang()
            }]);
        met &= row(MACRO, [with - without, clang], 1.0);
    }

    println!("\n| Input | 10x, ms | 1x, ms | Ratio |\n|---|---|---|---|");
    for (name, count, make) in SHAPES {
        if chosen(name) {
            let (large, small) = (make(count * 10), make(count));
            let times = medians([&|| read(&large), &|| read(&small)]);
            met &= row(name, times, MAX_GROWTH);
        }
    }
    ExitCode::from(u8::from(!met))
}

fn medians<const N: usize>(jobs: [&dyn Fn(); N]) -> [f64; N] {
    let mut times = [[0.0; ROUNDS]; N];
    for round in 0..ROUNDS {
        for (job, times) in jobs.iter().zip(&mut times) {
            let start = clock::now();
            job();
            times[round] = clock::now() - start;
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    })
}

/// Prints two times, and returns whether their ratio is within `target`.
fn row(name: &str, [first, second]: [f64; 2], target: f64) -> bool {
    let ratio = first / second;
    let met = ratio <= target;
    let verdict = if met { "" } else { ", too slow" };
    println!("| {name} | {first:.1} | {second:.1} | {ratio:.2}{verdict} |");
    met
}

fn read(files: &Files) {
    let request = Request {
        files: vec![MAIN.to_owned()],
        ..Request::default()
    };
    let reading = clbake_analyzer::read(&request, &mut |path| {
        let text = files.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(text.clone())))
    });
    if let Some(error) = reading.errors().next() {
        panic!("{error}");
    }
    assert!(!reading.interface.kernels.is_empty());
    black_box(reading);
}
