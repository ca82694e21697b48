#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/matmul.rs"]
mod example;

use clbake::{Context, ErrorKind, Half};
use example::{
    Shape,
    gemm::{self, Variant},
};

use crate::{assert_close, reals};

fn check<T: Variant<stored = T> + Into<f64>>(narrow: fn(f64) -> T, tolerance: f64) {
    let program = gemm::load_tuned::<T>(&Context::new().unwrap()).unwrap();
    for [m, n, k] in [[1, 1, 1], [70, 3, 16], [5, 67, 35], [2, 3, 0], [0, 3, 2]] {
        let (a, b) = (reals(1, (m * k) as usize), reals(2, (k * n) as usize));
        let shape = Shape { m, n, k };
        let product = example::multiply(&program, &a, &b, shape, narrow).unwrap();
        assert_close(
            &product,
            &example::on_cpu(&a, &b, shape),
            tolerance,
            &format!("{shape:?}"),
        );
    }
}

#[test]
fn the_reference_multiplies_rows_by_columns() {
    let (a, b) = ([1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 2.0, 0.0, 1.0, 3.0]);
    let product = example::on_cpu(&a, &b, Shape { m: 2, n: 3, k: 2 });
    assert_eq!(product, [1.0, 2.0, 8.0, 3.0, 4.0, 18.0]);
}

#[test]
fn half_precision() {
    check(Half::from_f64, 1e-2);
}

#[test]
fn single_precision() {
    check(|x| x as f32, 1e-5);
}

#[test]
fn double_precision_works_or_is_refused() {
    let ctx = Context::new().unwrap();
    if ctx.device().has_extension("cl_khr_fp64") {
        return check(|x| x, 1e-13);
    }
    let error = gemm::load_tuned::<f64>(&ctx).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("cl_khr_fp64"), "{error}");
}
