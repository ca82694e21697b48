//! Smooths a grid with filters of two sizes. The size is a run-time define, so each gets code of
//! its own, with its loops unrolled.
//!
//! `cargo run --release --example convolve`

#![forbid(unsafe_code)]

use clbake::{Context, Range, cl_program};

cl_program! {
    mod convolve = "kernels/convolve.cl",
    // The listed values are baked. They size an array, so each also needs its own proof for `run`.
    runtime_define(RADIUS: i32 in [1, 3]),
}

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    let [width, height] = [9, 9];
    let mut grid = vec![0.0; 9 * 9];
    grid[4 * 9 + 4] = 100.0;

    for radius in [1, 3] {
        let count = usize::from(2 * radius + 1).pow(2);
        let mean = vec![1.0 / count as f32; count];
        println!("the mean within {radius} of a spike:");
        for row in filter(&ctx, &grid, [width, height], radius, &mean)?.chunks(width.into()) {
            println!("{row:4.1?}");
        }
    }
    Ok(())
}

/// Applies `weights`, a square that reaches `radius` to each side, to every element of `grid`.
pub(crate) fn filter(
    ctx: &Context,
    grid: &[f32],
    [width, height]: [u16; 2],
    radius: u8,
    weights: &[f32],
) -> clbake::Result<Vec<f32>> {
    let size = [width, height].map(usize::from);
    assert_eq!(grid.len(), size[0] * size[1]);
    assert_eq!(weights.len(), (2 * usize::from(radius) + 1).pow(2));

    let defines = convolve::Defines {
        RADIUS: radius.into(),
    };
    let mut kernel = convolve::load(ctx, defines)?.convolve()?;
    let mut target = ctx.zeros(grid.len())?;
    let args = convolve::ConvolveArgs {
        source: &ctx.upload(grid)?,
        weights: &ctx.upload(weights)?,
        target: &mut target,
        width: width.into(),
        height: height.into(),
    };
    kernel.run(Range::new(size).round_up(), args)?;
    target.to_vec()
}
