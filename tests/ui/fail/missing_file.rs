clbake::cl_program!("vec_add.cl");

// None of this is a further error.
fn main() -> clbake::Result<()> {
    let ctx = clbake::Context::new()?;
    let mut kernel = vec_add::load(&ctx)?.vec_add()?;
    let (a, mut out) = (ctx.zeros::<f32>(1)?, ctx.zeros::<f32>(1)?);
    unsafe { kernel.launch(1, vec_add::VecAddArgs { a: &a, b: &a, out: &mut out, n: 1 }) }
}
