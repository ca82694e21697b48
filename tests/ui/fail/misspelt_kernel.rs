clbake::cl_program!("kernels/vec_add.cl");

fn main() -> clbake::Result<()> {
    vec_add::load(&clbake::Context::new()?)?.vec_ad()?;
    Ok(())
}
