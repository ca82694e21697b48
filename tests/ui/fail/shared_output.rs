clbake::cl_program!("kernels/vec_add.cl");

fn main() -> clbake::Result<()> {
    let ctx = clbake::Context::new()?;
    let a = ctx.zeros::<f32>(1)?;
    let out = &ctx.zeros::<f32>(1)?;
    let _ = vec_add::VecAddArgs { a: &a, b: &a, out, n: 1 };
    Ok(())
}
