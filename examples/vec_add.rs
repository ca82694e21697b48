//! Adds two vectors: `cargo run --example vec_add`.

#![forbid(unsafe_code)]

use clbake::{Context, cl_program};

cl_program!("kernels/vec_add.cl"); // an item: `mod vec_add`, named after the file

#[rustfmt::skip] // as in the README
fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;          // best device; CLBAKE_DEVICE overrides
    let program = vec_add::load(&ctx)?; // baked, else cached, else built from source
    let mut kernel = program.vec_add()?; // a typed handle; a typo does not compile

    let a = ctx.upload(&[1.0f32; 1024])?;
    let b = ctx.upload(&[2.0f32; 1024])?;
    let mut out = ctx.zeros::<f32>(1024)?;
    kernel.run(1024, vec_add::VecAddArgs { a: &a, b: &b, out: &mut out, n: 1024 })?;

    assert_eq!(out.to_vec()?[0], 3.0);
    println!("{}", program.origin()); // starts with `baked`, `cache` or `source`, then says why
    Ok(())
}
