#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/convolve.rs"]
mod example;

use clbake::Context;

use crate::{assert_close, reals};

#[test]
fn filters_of_listed_sizes_match_and_others_have_no_proof() {
    let ctx = Context::new().unwrap();
    let narrow = |values: &[f64]| Vec::from_iter(values.iter().map(|&x| x as f32));
    for (width, height, radius) in [(37, 18, 1), (2, 19, 3), (17, 5, 3)] {
        let side = 2 * radius + 1;
        let (grid, weights) = (reals(1, width * height), reals(2, side * side));

        let size = [width as u16, height as u16];
        let actual = example::filter(&ctx, &narrow(&grid), size, radius as u8, &narrow(&weights));

        let clamp = |at: usize, len: usize| at.saturating_sub(radius).min(len - 1);
        let element = |at: usize| {
            let term = |(tap, weight): (usize, &f64)| {
                let (x, y) = (at % width + tap % side, at / width + tap / side);
                weight * grid[clamp(y, height) * width + clamp(x, width)]
            };
            weights.iter().enumerate().map(term).sum()
        };
        let expected: Vec<_> = (0..grid.len()).map(element).collect();
        assert_close(
            &actual.unwrap(),
            &expected,
            1e-5,
            &format!("radius {radius}"),
        );
    }
    let error = example::filter(&ctx, &[0.0], [1, 1], 2, &[0.0; 25]).unwrap_err();
    assert_eq!(error.kind(), clbake::ErrorKind::Unsupported, "{error}");
}
