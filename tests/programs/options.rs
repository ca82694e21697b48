//! The options of the long form reach the driver.

use clbake::{Context, Result, cl_program};

cl_program! {
    /// Uses every option.
    pub(crate) mod all = ["tests/programs/kernels/common.cl", "tests/programs/kernels/options.cl"],
    define(
        TILE = 16,
        FAST,
        LOW = -4,
        ACC = "float",
        "MAX(a, b)" = "((a) > (b) ? (a) : (b))",
        TEXT = r#""a \"b\" -D c\\""#,
        REAL = "overridden by each variant",
    ),
    variants(single(REAL = "float"), whole(REAL = "long")),
    runtime_define(WIDTH: u32 in [640, 1280], GAIN: f32, SHIFT: i32),
    std = "CL1.2",
    options = r#"-cl-fast-relaxed-math -D "PASTED=(1000 + 0)" -Itests/programs/kernels/include"#,
    check = "bodies",
    binary_only = cfg(any()),
}

#[test]
fn defines_variants_and_options() -> Result<()> {
    let ctx = Context::new()?;
    let program = all::single::load(
        &ctx,
        all::single::Defines {
            WIDTH: 640,
            GAIN: 0.25,
            SHIFT: -1,
        },
    )?;
    let (mut out, mut letters) = (ctx.zeros::<f32>(4)?, ctx.zeros::<i8>(12)?);
    let args = all::single::ReportArgs {
        out: &mut out,
        letters: &mut letters,
    };
    // SAFETY: one work-item writes four numbers and the twelve bytes of the text.
    unsafe { program.report()?.launch(1, args)? };
    assert_eq!(out.to_vec()?, [1112.0, 160.0, 0.0, 1.0]);
    assert_eq!(
        letters.to_vec()?,
        b"a \"b\" -D c\\\0".map(|byte| byte as i8)
    );
    assert_eq!(all::single::consts::TILE, 16);
    Ok(())
}

#[test]
fn each_choice_of_run_time_defines_is_its_own_program() -> Result<()> {
    let ctx = Context::new()?;
    for (width, shift, expected) in [(1280, i32::MIN, i64::from(i32::MIN)), (7, -1, 0)] {
        let defines = all::whole::Defines {
            WIDTH: width,
            GAIN: -2.0,
            SHIFT: shift,
        };
        let mut out = ctx.zeros::<i64>(4)?;
        let args = all::whole::ReportArgs {
            out: &mut out,
            letters: &mut ctx.zeros(12)?,
        };
        // SAFETY: one work-item writes four numbers and the twelve bytes of the text.
        unsafe { all::whole::load(&ctx, defines)?.report()?.launch(1, args)? };
        assert_eq!(out.to_vec()?[1..3], [-2 * i64::from(width), expected]);
    }
    Ok(())
}

#[test]
fn a_wrapping_macro_may_pass_any_part_in_a_function() -> Result<()> {
    macro_rules! wrapped {
        ($visibility:vis $name:ident, $path:literal, $value:expr) => {
            cl_program!($visibility mod $name = [$path], define(VALUE = $value));
        };
    }
    wrapped!(pub negative, "tests/programs/kernels/one.cl", -7);
    cl_program!("tests/programs/kernels/one.cl", define(VALUE = 0x10),);

    let ctx = Context::new()?;
    let (mut a, mut b) = (ctx.zeros(1)?, ctx.zeros(1)?);
    // SAFETY: one work-item writes the one element.
    unsafe {
        negative::load(&ctx)?
            .one()?
            .launch(1, negative::OneArgs { out: &mut a })?;
        one::load(&ctx)?
            .one()?
            .launch(1, one::OneArgs { out: &mut b })?;
    }
    assert_eq!([a.to_vec()?, b.to_vec()?], [[-7], [16]]);
    Ok(())
}
