//! Checks each example against the same work done on the CPU.
//!
//! The examples are compiled in as modules, so this one binary needs no other file. Sizes are small
//! enough for a simulator, and are no multiples of the work-group sizes.

mod adopt_opencl3;
mod blur;
mod convolve;
mod matmul;
mod nbody;
mod reload;
mod scan;
mod sort;
mod tour;

/// Numbers that look random and are the same on every run.
fn noise(seed: u32) -> impl Iterator<Item = u32> {
    let next = |state: &u32| Some(state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453));
    let mix = |state: u32| {
        (state ^ (state >> 15))
            .wrapping_mul(277_803_737)
            .rotate_left(13)
    };
    std::iter::successors(Some(seed), next).skip(1).map(mix)
}

/// `len` numbers from -1 to 1.
fn reals(seed: u32, len: usize) -> Vec<f64> {
    let real = |bits| f64::from(bits) / f64::from(u32::MAX) * 2.0 - 1.0;
    noise(seed).take(len).map(real).collect()
}

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(actual: &[T], expected: &[f64], tolerance: f64, case: &str) {
    assert_eq!(actual.len(), expected.len(), "{case}");
    for (index, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        let actual = actual.into();
        assert!(
            (actual - expected).abs() <= tolerance,
            "{case}: element {index} is {actual}, not {expected}"
        );
    }
}
