//! The application whose clean build is timed.

clbake::cl_program!("hello/vec_add.cl");

fn main() -> clbake::Result<()> {
    let ctx = clbake::Context::new()?;
    let mut kernel = vec_add::load(&ctx)?.vec_add()?;
    let (a, out) = (&ctx.upload(&[1.0, 2.0])?, &mut ctx.zeros(2)?);
    kernel.run(2, vec_add::VecAddArgs { a, b: a, out, n: 2 })?;
    assert_eq!(out.to_vec()?, [2.0, 4.0]);
    Ok(())
}
