//! The documented rule for names that collide.

use clbake::{Context, Result};

clbake::cl_program!("tests/programs/kernels/names.cl");

#[test]
fn keywords_and_taken_names() -> Result<()> {
    let ctx = Context::new()?;
    let mut out = ctx.zeros::<u32>(1)?;
    let args = names::MatchArgs_ {
        out: &mut out,
        crate_: names::Program_ {
            self__: 2,
            self_: 4,
            r#type: 8,
            _pad0: 16,
            ..Default::default()
        },
        r#fn: names::Result { x: 32 },
        super_: names::u32 { x: 64 },
        args: names::MatchArgs { x: 128 },
        list: names::range_::None,
    };
    let mut kernel: names::MatchKernel = names::load(&ctx)?.r#match()?;
    // SAFETY: one work-item writes the one element.
    unsafe { kernel.launch(1, args)? };
    assert_eq!(out.to_vec()?, [255]);
    assert_eq!(std::mem::offset_of!(names::Program_, self_), 4);
    assert_eq!(names::range_::Self_, names::range_(0));
    Ok(())
}

#[test]
fn kernels_hide_the_programs_methods_and_may_differ_only_in_case() -> Result<()> {
    let ctx = Context::new()?;
    let program = names::load(&ctx)?;
    let [mut a, mut b, mut c] = [ctx.zeros(1)?, ctx.zeros(1)?, ctx.zeros(1)?];
    // SAFETY: one work-item writes the one element.
    unsafe {
        program
            .origin()?
            .launch(1, names::OriginArgs { out: &mut a })?;
        program.a_b()?.launch(1, names::ABArgs { out: &mut b })?;
        program.aB()?.launch(1, names::ABArgs_ { out: &mut c })?;
    }
    assert_eq!([a.to_vec()?, b.to_vec()?, c.to_vec()?], [[1], [2], [3]]);
    let origin = clbake::Program::origin(&program).to_string();
    assert!(
        origin.starts_with("source") || origin.starts_with("cache"),
        "{origin}"
    );
    Ok(())
}
