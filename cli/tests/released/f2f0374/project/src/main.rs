//! Prints what each program computes, and where the program came from.

#![deny(warnings)]

use clbake::{Context, cl_program};

cl_program!("kernels/square.cl");
cl_program! {
    mod fill = "kernels/fill.cl",
    include = ["kernels/include"],
    define(UNUSED = 1.5f32),
    variants(single(REAL = "float"), whole(REAL = "long")),
    runtime_define(STEP: u32 in [1, 10]),
    options = "-cl-mad-enable",
}

macro_rules! fill {
    ($ctx:ident, $variant:ident, $step:literal) => {{
        use fill::$variant::*;
        let program = load(&$ctx, Defines { STEP: $step })?;
        let mut out = $ctx.zeros(2)?;
        let cell = Cell { count: 3, weight: 0.5, ..Default::default() };
        // SAFETY: there is an element for each work-item.
        unsafe { program.fill()?.launch(2, FillArgs { out: &mut out, cell })? };
        println!("{:?} {:?}", out.to_vec()?, program.origin().kind());
    }};
}

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    let program = square::load(&ctx)?;
    let mut x = ctx.upload(&[3, 4])?;
    // SAFETY: there is an element for each work-item.
    unsafe { program.square()?.launch(2, square::SquareArgs { x: &mut x })? };
    println!("{:?} {:?}", x.to_vec()?, program.origin().kind());

    fill!(ctx, single, 1);
    fill!(ctx, single, 10);
    fill!(ctx, whole, 1);
    fill!(ctx, whole, 10);
    Ok(())
}
