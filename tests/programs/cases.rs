//! The valid files of `tests/cases` run.

use clbake::{Context, Local, Result, cl_program};

cl_program!("tests/cases/signatures.cl");
cl_program!(mod biased = "tests/cases/signatures.cl", define(BIAS = 1));
cl_program!("tests/cases/includes.cl");
cl_program!("tests/cases/windows.cl");
cl_program!("tests/cases/latin1.cl");
cl_program!("tests/cases/guarded.cl");

#[test]
fn kernels_however_they_are_spelt() -> Result<()> {
    use signatures::*;
    let ctx = Context::new()?;
    let program = load(&ctx)?;
    let input = ctx.upload(&[0.0, 0.0, 0.0, 42.0])?;
    let (mut longs, mut ints, mut bytes) = (ctx.zeros(1)?, ctx.zeros(1)?, ctx.zeros(1)?);
    let mut vectors = ctx.zeros(1)?;
    // SAFETY: each kernel uses only the elements that these buffers have.
    unsafe {
        let args = FromMacrosArgs {
            size0: 1,
            size1: 2,
            r#in: &input,
            r#type: &mut longs,
        };
        program.from_macros()?.launch(1, args)?;
        let args = GroupedArgs {
            scratch: Local::new(1),
            raw: &mut ints,
            mode: Mode::MODE_SCALE,
        };
        program.grouped()?.launch(64, args)?;
        program.fill_int()?.launch(
            1,
            FillIntArgs {
                out: &mut vectors,
                value: 5,
            },
        )?;
        program.reversed()?.launch(
            1,
            ReversedArgs {
                bytes: &mut bytes,
                self_: 9,
            },
        )?;
        program
            .declared_first()?
            .launch(1, DeclaredFirstArgs { renamed: &mut ints })?;
        program.no_params()?.launch(1, NoParamsArgs {})?;
    }
    assert_eq!(
        (longs.to_vec()?[0], ints.to_vec()?[0], bytes.to_vec()?[0]),
        (42, 1, 9)
    );
    assert_eq!(vectors.to_vec()?[0], [5; 4]);
    Ok(())
}

#[test]
fn a_define_adds_a_parameter() -> Result<()> {
    let ctx = Context::new()?;
    let (input, mut out) = (ctx.upload(&[8.0])?, ctx.zeros(1)?);
    let args = biased::FromMacrosArgs {
        size0: 0,
        size1: 0,
        r#in: &input,
        r#type: &mut out,
        bias: &input,
    };
    // SAFETY: one work-item uses the first elements.
    unsafe { biased::load(&ctx)?.from_macros()?.launch(1, args)? };
    assert_eq!(out.to_vec()?, [8]);
    Ok(())
}

#[test]
fn includes_and_files_as_editors_save_them() -> Result<()> {
    let ctx = Context::new()?;
    let (mut floats, mut ints) = (ctx.upload(&[1.5, 4.0])?, ctx.zeros(1)?);
    // SAFETY: the buffers have an element for each work-item.
    unsafe {
        includes::load(&ctx)?
            .doubled()?
            .launch(2, includes::DoubledArgs { x: &mut floats })?;
        latin1::load(&ctx)?
            .latin1()?
            .launch(1, latin1::Latin1Args { x: &mut ints })?;
        windows::load(&ctx)?
            .windows()?
            .launch(1, windows::WindowsArgs { x: &mut ints })?;
    }
    assert_eq!(
        (floats.to_vec()?, ints.to_vec()?),
        (vec![3.0, 8.0], vec![2])
    );
    Ok(())
}

#[test]
fn a_kernel_that_the_device_compiles_out_costs_only_its_handle() -> Result<()> {
    let ctx = Context::new()?;
    let program = guarded::load(&ctx)?;
    let (mut floats, mut doubles) = (ctx.zeros(1)?, ctx.zeros(1)?);
    // SAFETY: one work-item writes the one element.
    unsafe {
        program
            .always()?
            .launch(1, guarded::AlwaysArgs { x: &mut floats })?
    };
    assert_eq!(floats.to_vec()?, [1.0]);

    let kernel = program.only_with_doubles();
    if ctx.device().has_extension("cl_khr_fp64") {
        // SAFETY: one work-item writes the one element.
        unsafe { kernel?.launch(1, guarded::OnlyWithDoublesArgs { x: &mut doubles })? };
        assert_eq!(doubles.to_vec()?, [1.0]);
    } else {
        let error = kernel.unwrap_err().to_string();
        assert!(
            error.contains("only_with_doubles") && error.contains(ctx.device().name()),
            "{error}"
        );
    }
    Ok(())
}
