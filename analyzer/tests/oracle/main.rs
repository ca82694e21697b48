//! Property tests that compare the front end with clang 15 and with a real device.
//!
//! Cases are random but seeded, so every run sees the same ones. Set `CLBAKE_TEST_SEED` to a number
//! to try others.

mod clang;
mod conditions;
mod constants;
mod device;
mod expansion;
mod expression;
mod layout;
mod mutations;
mod printing;
mod records;
mod statements;
mod typing;

use std::{env, io};

use clbake_frontend::{Open, Request};
use fastrand::Rng;

/// Makes `count` cases; `make` gets the case's number, for names that must not collide.
fn cases<T>(count: usize, make: impl Fn(&mut Rng, usize) -> T) -> Vec<T> {
    let seed = env::var("CLBAKE_TEST_SEED").map_or(0, |seed| {
        seed.parse().expect("CLBAKE_TEST_SEED must be a number")
    });
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|number| make(&mut rng, number)).collect()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn one_in(rng: &mut Rng, odds: usize) -> bool {
    rng.usize(..odds) == 0
}

/// Runs an entry point of the front end on a program of one file.
fn run<T>(entry: fn(&Request, &mut Open<'_>) -> T, source: &str) -> T {
    let request = Request {
        files: vec!["case.cl".to_owned()],
        ..Request::default()
    };
    entry(&request, &mut |_| {
        Ok(Box::new(io::Cursor::new(source.to_owned())))
    })
}

/// Fails with the shortest of the differences, which are the easiest to read.
#[track_caller]
fn assert_none(mut differences: Vec<String>) {
    differences.sort_by_key(String::len);
    let count = differences.len();
    differences.truncate(5);
    assert!(
        count == 0,
        "{count} cases differ; the shortest:\n\n{}",
        differences.join("\n\n")
    );
}
