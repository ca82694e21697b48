//! Run-time defines that are flags or text, or that reach a kernel's declaration.

use clbake::{Cache, Context, ErrorKind, Local, Range, Result, cl_program};

cl_program!(mod flag = "tests/cases/defines/flag.cl", runtime_define(FAST: flag));
cl_program!(mod group = "tests/cases/defines/group.cl", runtime_define(GROUP: u32 in [2, 8]));
cl_program!(mod divided = "tests/cases/defines/group_divided.cl", runtime_define(COLS: u32));
cl_program!(mod table = "tests/cases/defines/table.cl", runtime_define(COEFFS: text));
cl_program! {
    mod widths = "tests/programs/kernels/widths.cl",
    runtime_define(VW: u32 in [4, 1, 2], WIDE: flag),
}
cl_program! {
    mod configured = "tests/programs/kernels/widths.cl",
    configs = [(VW = 2, WIDE), (VW = 1), (VW = 4, WIDE = true)],
    runtime_define(VW: u32, WIDE: flag),
}

#[test]
fn a_flag_that_is_false_is_not_defined() -> Result<()> {
    let ctx = Context::new()?;
    for (fast, expected) in [(true, 1), (false, 2)] {
        let program = flag::load(&ctx, flag::Defines { FAST: fast })?;
        assert_eq!(program.defines().FAST, fast);
        let x = &mut ctx.zeros(1)?;
        // SAFETY: one work-item writes the one element.
        unsafe { program.pick()?.launch(1, flag::PickArgs { x })? };
        assert_eq!(x.to_vec()?, [expected]);
    }
    Ok(())
}

#[test]
fn a_launch_applies_the_required_size_that_was_loaded() -> Result<()> {
    let (ctx, folder) = (Context::new()?, tempfile::tempdir().unwrap());
    let cache = Cache::new(folder.path());
    ctx.set_cache(Some(cache));
    // The second round comes from the cache. 4 is not listed.
    for size in [2, 8, 4, 2, 8, 4] {
        let mut kernel = group::load(&ctx, group::Defines { GROUP: size })?.one()?;
        assert_eq!(
            kernel.required_work_group_size(),
            Some([size as usize, 1, 1])
        );
        let x = &mut ctx.zeros(16)?;
        // SAFETY: there is an element for each work-item.
        unsafe {
            assert!(
                kernel
                    .launch(Range::new(16).local(16), group::OneArgs { x })
                    .is_err()
            );
            kernel.launch(16, group::OneArgs { x })?;
        }
        assert_eq!(x.to_vec()?, [1.0; 16]);
        Cache::flush();
    }

    let mut kernel = divided::load(&ctx, divided::Defines { COLS: 12 })?.one()?;
    assert_eq!(kernel.required_work_group_size(), Some([3, 1, 1]));
    let x = &mut ctx.zeros(6)?;
    // SAFETY: there is an element for each work-item.
    unsafe { kernel.launch(6, divided::OneArgs { x })? };
    assert_eq!(x.to_vec()?, [1.0; 6]);
    Ok(())
}

fn load_table(ctx: &Context, text: &str) -> Result<table::Program> {
    table::load(
        ctx,
        table::Defines {
            COEFFS: text.into(),
        },
    )
}

#[test]
fn text_is_read_however_it_was_saved() -> Result<()> {
    let ctx = Context::new()?;
    for (text, expected) in [
        ("{1.5f, 2}", 1.5),
        (
            "\u{feff}{ // Größe\r\n\r\n  2.5f, /* one\r\ntwo */ 3,\r\n} // end",
            2.5,
        ),
    ] {
        let x = &mut ctx.zeros(1)?;
        // SAFETY: one work-item writes the one element.
        unsafe {
            load_table(&ctx, text)?
                .first()?
                .launch(1, table::FirstArgs { x })?
        };
        assert_eq!(x.to_vec()?, [expected]);
    }
    Ok(())
}

#[test]
fn a_mistake_in_text_is_located() -> Result<()> {
    let ctx = Context::new()?;
    let error = load_table(&ctx, "{\n  1,\n  two,\n}").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    let message = error.to_string();
    assert!(
        message.contains("table.cl:1:") && message.contains("<COEFFS>:3:3"),
        "{message}"
    );

    let error = load_table(&ctx, "{1}; /* open").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!(
        error.to_string(),
        "cannot load `table`: the value of `COEFFS` opens a comment that it does not close"
    );
    Ok(())
}

#[test]
fn a_buffer_of_scalars_serves_every_vector_width() -> Result<()> {
    let ctx = Context::new()?;
    // 8 is not listed.
    for (width, wide, bytes) in [
        (1, false, 4),
        (2, true, 8),
        (4, false, 4),
        (4, true, 16),
        (8, false, 4),
    ] {
        let mut kernel = widths::load(
            &ctx,
            widths::Defines {
                VW: width,
                WIDE: wide,
            },
        )?
        .twice()?;
        assert_eq!(kernel.required_work_group_size(), wide.then_some([2, 1, 1]));
        let (x, size) = (&mut ctx.upload(&[1.5f32; 16])?, &mut ctx.zeros::<u32>(4)?);
        let scratch = Local::<f32>::new(16);
        // SAFETY: the work-items cover 16 floats of `x` and `scratch`, and write at most a `uint4`.
        unsafe { kernel.launch(16 / width as usize, widths::TwiceArgs { x, size, scratch })? };
        assert_eq!((x.to_vec()?, size.to_vec()?[0]), (vec![3.0; 16], bytes));
    }
    for (width, wide) in [(2, true), (1, false), (4, true)] {
        configured::load(
            &ctx,
            configured::Defines {
                VW: width,
                WIDE: wide,
            },
        )?
        .twice()?;
    }
    Ok(())
}

#[test]
fn the_driver_refuses_a_value_that_changes_a_type() -> Result<()> {
    let error = widths::load(&Context::new()?, widths::Defines { VW: 5, WIDE: false }).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert!(
        error
            .to_string()
            .contains("other parameters for the kernel `twice`"),
        "{error}"
    );
    assert!(
        error
            .to_string()
            .contains("run-time defines: VW=5u, no WIDE"),
        "{error}"
    );
    Ok(())
}
