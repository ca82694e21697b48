#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/adopt_opencl3.rs"]
mod example;

use crate::{assert_close, reals};

#[test]
fn kernels_of_both_libraries_run_in_order() {
    let device = clbake::opencl3::device::Device::new(clbake::Device::best().unwrap().raw());
    let (a, b) = (reals(1, 777), reals(2, 777));
    let narrow = |values: &[f64]| Vec::from_iter(values.iter().map(|&x| x as f32));

    let actual = example::squared_sums(&device, &narrow(&a), &narrow(&b)).unwrap();

    let expected: Vec<_> = a.iter().zip(&b).map(|(a, b)| (a + b).powi(2)).collect();
    assert_close(&actual, &expected, 1e-5, "squares");
}
