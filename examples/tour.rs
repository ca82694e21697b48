//! Four kinds of kernel in one application: buffers, tiles, structs and images.
//!
//! `cargo run --example tour`

#![forbid(unsafe_code)]

use clbake::{Context, Image2d, ImageFormat, Range, cl_program};

cl_program!("kernels/vec_add.cl");
cl_program!("kernels/matmul.cl");
cl_program!("kernels/nbody.cl");
cl_program!("kernels/blur.cl");

pub(crate) fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    let mut add = vec_add::load(&ctx)?.vec_add()?;
    let mut multiply = matmul::load(&ctx)?.matmul()?;
    let mut advance = nbody::load(&ctx)?.advance()?;
    let mut blur = blur::load(&ctx)?.blur()?;

    let a = &ctx.upload(&[1.0, 2.0, 3.0, 4.0])?;
    let b = &ctx.upload(&[5.0, 6.0, 7.0, 8.0])?;
    let out = &mut ctx.zeros(4)?;
    add.run(4, vec_add::VecAddArgs { a, b, out, n: 4 })?;
    assert_eq!(out.to_vec()?, [6.0, 8.0, 10.0, 12.0]);

    let (c, [m, n, k]) = (&mut ctx.zeros(4)?, [2, 2, 2]);
    multiply.run([16, 16], matmul::MatmulArgs { a, b, c, m, n, k })?;
    assert_eq!(c.to_vec()?, [19.0, 22.0, 43.0, 50.0]);

    let mut bodies = [nbody::Body::default(); 2];
    bodies[1].position = [0.0, 3.0, 0.0].into();
    bodies[1].mass = 125.0;
    let (before, after) = (&ctx.upload(&bodies)?, &mut ctx.zeros(2)?);
    let step = nbody::Step {
        dt: 1.0,
        softening: 4.0,
        count: 2,
    };
    let args = nbody::AdvanceArgs {
        before,
        after,
        step,
    };
    advance.run(Range::new(2).round_up(), args)?;
    assert!((after.to_vec()?[0].velocity[1] - 3.0).abs() < 1e-4);

    let (format, pixels) = (ImageFormat::RGBA_UNORM8, [[0u8, 0, 0, 255], [255; 4]]);
    let source = &Image2d::upload(&ctx, [2, 1], format, &pixels)?;
    let target = &mut Image2d::zeros(&ctx, [2, 1], format)?;
    let args = blur::BlurArgs {
        source,
        target,
        sigma: 0.5,
    };
    blur.run([2, 1], args)?;
    assert_eq!(target.to_vec::<[u8; 4]>()?[0], [27, 27, 27, 255]);

    println!("four right results on {}", ctx.device());
    Ok(())
}
