clbake::cl_program!("cases/error_undeclared.cl");
clbake::cl_program!("cases/error_syntax.cl", variants(a(A), b(B)));
clbake::cl_program!("ui/sized.cl", variants(good(N = 4), bad(N = "four")));

// The modules are still there.
fn main() -> clbake::Result<()> {
    let ctx = clbake::Context::new()?;
    let _ = error_undeclared::BrokenArgs { values: &mut ctx.zeros(1)? };
    error_syntax::b::load(&ctx)?.broken()?;
    Ok(())
}
