//! Oclgrind judges the bounds analysis and the guards.
//!
//! No launch that a plan admits may have an invalid access, even with the smallest buffers that the
//! plan takes. A guarded copy must report an access exactly if the original makes an invalid one,
//! and otherwise give the same bits.
//!
//! Cases are random but seeded. For a long run, set `CLBAKE_TEST_SEED` to a number and
//! `CLBAKE_TEST_CASES` to a count. `CLBAKE_TEST_KERNELS` names a file to mutate in place of our own
//! kernels, and `CLBAKE_TEST_OPTIONS` has its compiler options.

mod generate;
mod judge;
mod launch;
mod mutate;
mod oclgrind;

use std::{env, fs, path::Path};

use fastrand::Rng;

use self::{
    judge::{Case, Tally},
    oclgrind::Oclgrind,
};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Judges `count` cases. Each has a seed of its own, with which it can be run alone.
fn judge_all(oclgrind: &Oclgrind, count: u64, make: impl Fn(&mut Rng) -> Case) -> Tally {
    let (first, mut tally) = (setting("CLBAKE_TEST_SEED", 0), Tally::default());
    for seed in first..first + setting("CLBAKE_TEST_CASES", count) {
        // For when Oclgrind crashes.
        eprintln!("CLBAKE_TEST_SEED={seed}");
        let mut rng = Rng::with_seed(seed);
        let case = make(&mut rng);
        if let Err(fault) = judge::judge(oclgrind, &case, &mut rng, &mut tally) {
            panic!("{}\n{fault}", case.source);
        }
    }
    println!("{tally:?}");
    tally
}

/// Fails if too few launches of some kind were made for the test to mean anything.
fn assert_thorough(tally: &Tally) {
    if env::var_os("CLBAKE_TEST_CASES").is_none() {
        let counts = [tally.proved, tally.refused, tally.reported, tally.compared];
        assert!(counts.iter().all(|&count| count >= 20), "{tally:?}");
    }
}

/// A simulator is too slow for groups of hundreds.
fn with_small_groups(source: &str) -> String {
    let shrunk = |line| {
        if str::starts_with(line, "#define GROUP ") {
            "#define GROUP 2"
        } else {
            line
        }
    };
    Vec::from_iter(source.lines().map(shrunk)).join("\n")
}

#[test]
fn generated_kernels() {
    oclgrind::run("generated_kernels", |oclgrind| {
        assert_thorough(&judge_all(oclgrind, 60, generate::case));
    });
}

#[test]
fn mutated_kernels() {
    oclgrind::run("mutated_kernels", |oclgrind| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernels");
        let ours = [
            "scan.cl",
            "sort.cl",
            "convolve.cl",
            "matmul.cl",
            "vec_add.cl",
        ];
        let ours = ours.map(|name| (folder.join(name), "-DRADIUS=1".to_owned()));
        let programs = match env::var("CLBAKE_TEST_KERNELS") {
            Ok(path) => vec![(
                path.into(),
                env::var("CLBAKE_TEST_OPTIONS").unwrap_or_default(),
            )],
            Err(_) => ours.to_vec(),
        };
        assert_thorough(&judge_all(oclgrind, 30, |rng| {
            let (path, options) = &programs[rng.usize(..programs.len())];
            let original = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
            Case {
                path: path.display().to_string(),
                source: mutate::mutated(&with_small_groups(&original), rng),
                options: options.clone(),
                has_endless_loops: true,
                is_defined: env::var_os("CLBAKE_TEST_KERNELS").is_none(),
            }
        }));
    });
}

#[test]
fn guards_draw_no_warning() {
    oclgrind::run("guards_draw_no_warning", |oclgrind| {
        let case = Case {
            path: "case.cl".to_owned(),
            source: "kernel void k(global int *x, global const int *at) { x[at[0]] /= at[1]; }"
                .to_owned(),
            options: "-Werror".to_owned(),
            has_endless_loops: false,
            is_defined: false,
        };
        let mut tally = Tally::default();
        judge::judge(oclgrind, &case, &mut Rng::with_seed(0), &mut tally).unwrap();
        assert!(tally.reported + tally.compared > 0);
    });
}
