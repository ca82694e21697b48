//! `run`: launches that are proved on the host.

#![forbid(unsafe_code)]

use clbake::{
    Addressing, Buffer, Context, Error, ErrorKind, Filter, Image2d, ImageFormat, Local, Range,
    Result, Sampler, cl_program,
};

cl_program!("kernels/vec_add.cl");
cl_program!("tests/programs/kernels/safe.cl");
cl_program! {
    mod family = "tests/programs/kernels/safe_family.cl",
    variants(narrow(T = "uchar"), wide(T = "long")),
    generic = true,
    runtime_define(STRIDE: u32, TILE: u32 in [4, 8]),
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, kind: ErrorKind, words: &str) -> Error {
    let error = outcome.err().expect("the launch is refused");
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{:?}: {error}",
        error.kind()
    );
    error
}

#[test]
fn a_launch_runs_only_if_it_stays_in_bounds() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = vec_add::load(&ctx)?.vec_add()?;
    let (a, b) = (&ctx.upload(&[1.0; 1024])?, &ctx.upload(&[2.0; 1024])?);
    let out = &mut ctx.zeros(1024)?;
    let error = kernel.run(2000, vec_add::VecAddArgs { a, b, out, n: 2000 });
    assert_eq!(
        assert_refused(error, ErrorKind::OutOfBounds, "").to_string(),
        "cannot run kernel `vec_add`: kernels/vec_add.cl:4:25 reads `a[1999]`, and `a` has 1024 elements"
    );
    assert_eq!(out.to_vec()?, [0.0; 1024]);
    kernel.run(1024, vec_add::VecAddArgs { a, b, out, n: 2000 })?;
    assert_eq!(out.to_vec()?, [3.0; 1024]);

    // Each of these changes one thing from a launch that has passed.
    let moved = kernel.run(
        Range::new(1024).offset(1),
        vec_add::VecAddArgs { a, b, out, n: 2000 },
    );
    assert_refused(moved, ErrorKind::OutOfBounds, "`a[1024]`");
    kernel.run(2048, vec_add::VecAddArgs { a, b, out, n: 1024 })?;
    let longer = kernel.run(2048, vec_add::VecAddArgs { a, b, out, n: 1025 });
    assert_refused(longer, ErrorKind::OutOfBounds, "`a[1024]`");
    let out = &mut out.slice(..1023)?;
    let shorter = kernel.run(2048, vec_add::VecAddArgs { a, b, out, n: 1024 });
    assert_refused(shorter, ErrorKind::OutOfBounds, "writes `out[1023]`");
    kernel.run(0, vec_add::VecAddArgs { a, b, out, n: 2000 })?;
    let huge = kernel.run(1 << 31, vec_add::VecAddArgs { a, b, out, n: 0 });
    assert_refused(huge, ErrorKind::InvalidArgument, "global ids below");
    Ok(())
}

#[test]
fn the_forms_with_events_are_checked_too() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = safe::load(&ctx)?.scale_span()?;
    let x = &mut ctx.upload(&[1.0; 4])?;
    let span = |first, count| safe::Span {
        first,
        scale: 2.0,
        count,
    };
    let first = kernel.run_with_event(
        8,
        safe::ScaleSpanArgs {
            x,
            span: span(1, 3),
        },
    )?;
    let overrun = kernel.run_after(
        &[&first],
        8,
        safe::ScaleSpanArgs {
            x,
            span: span(2, 3),
        },
    );
    assert_refused(overrun, ErrorKind::OutOfBounds, "`x[4]`");
    kernel
        .run_after(
            &[&first],
            8,
            safe::ScaleSpanArgs {
                x,
                span: span(0, 2),
            },
        )?
        .wait()?;
    assert_eq!(x.to_vec()?, [2.0, 4.0, 2.0, 2.0]);
    Ok(())
}

#[test]
fn local_memory_must_suit_the_group() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = safe::load(&ctx)?.reverse_groups()?;
    let (x, scratch) = (&mut ctx.upload(&[1, 2, 3, 4, 5, 6])?, Local::new(3));
    kernel.run(
        Range::new(6).local(3),
        safe::ReverseGroupsArgs { x, scratch },
    )?;
    assert_eq!(x.to_vec()?, [3, 2, 1, 6, 5, 4]);
    // Without a local size, `run` chooses one, here 6.
    let overrun = kernel.run(6, safe::ReverseGroupsArgs { x, scratch });
    assert_refused(
        overrun,
        ErrorKind::OutOfBounds,
        "`scratch[5]`, and `scratch` has 3",
    );
    kernel.run(
        6,
        safe::ReverseGroupsArgs {
            x,
            scratch: Local::new(6),
        },
    )?;
    assert_eq!(x.to_vec()?, [4, 5, 6, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_null_buffer_passes_where_the_kernel_tests_for_it() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = safe::load(&ctx)?.add_optional()?;
    let x = &mut ctx.zeros(2)?;
    kernel.run(
        2,
        safe::AddOptionalArgs {
            x,
            extra: &Buffer::null(&ctx),
        },
    )?;
    assert_eq!(x.to_vec()?, [1, 1]);
    let extra = &ctx.zeros(1)?;
    assert_refused(
        kernel.run(2, safe::AddOptionalArgs { x, extra }),
        ErrorKind::OutOfBounds,
        "`extra[1]`",
    );
    let x = &mut Buffer::null(&ctx);
    assert_refused(
        kernel.run(1, safe::AddOptionalArgs { x, extra }),
        ErrorKind::OutOfBounds,
        "`x` has 0",
    );
    Ok(())
}

#[test]
fn buffers_may_be_aliased_unless_an_index_is_read_from_one() -> Result<()> {
    let ctx = Context::new()?;
    let (program, x) = (safe::load(&ctx)?, &mut ctx.upload(&[3, 0, 0, 0])?);
    let alias = &x.alias();
    let mut scatter = program.scatter()?;
    scatter.run(
        1,
        safe::ScatterArgs {
            x,
            places: &ctx.upload(&[2, 0, 0, 0])?,
        },
    )?;
    let outcome = scatter.run(1, safe::ScatterArgs { x, places: alias });
    assert_refused(
        outcome,
        ErrorKind::InvalidArgument,
        "`places` and `x` share memory",
    );
    program
        .add_optional()?
        .run(4, safe::AddOptionalArgs { x, extra: alias })?;
    assert_eq!(x.to_vec()?, [6, 0, 2, 0]);
    Ok(())
}

#[test]
fn a_handle_uses_the_proof_of_the_kernel_that_it_holds() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel: safe::ScatterKernel = safe::load(&ctx)?.kernel_as("scatter_anywhere")?;
    let (x, places) = (&mut ctx.zeros(4)?, &ctx.upload(&[1 << 28])?);
    let outcome = kernel.run(1, safe::ScatterArgs { x, places });
    assert_refused(
        outcome,
        ErrorKind::Unsupported,
        "safe.cl:26:5 writes `x` at an index",
    );
    Ok(())
}

#[test]
fn a_group_must_fit_on_the_stack_of_a_cpu() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = safe::load(&ctx)?.large_frame()?;
    let x = &mut ctx.zeros(1024)?;
    if ctx.device().device_type() == clbake::DeviceType::Gpu || kernel.max_work_group_size() < 1024
    {
        return Ok(());
    }
    let outcome = kernel.run(Range::new(1024).local(1024), safe::LargeFrameArgs { x });
    assert_refused(outcome, ErrorKind::InvalidArgument, "overflow the stack");
    kernel.run(2, safe::LargeFrameArgs { x })?;
    assert_eq!(x.to_vec()?[..3], [1, 0, 0]);
    Ok(())
}

#[test]
fn images_are_written_inside_and_read_with_a_clamp() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = safe::load(&ctx)?.copy_pixels()?;
    let from = &Image2d::upload(
        &ctx,
        [2, 1],
        ImageFormat::RGBA_FLOAT,
        &[1.0f32, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0],
    )?;
    let to = &mut Image2d::zeros(&ctx, [2, 1], ImageFormat::RGBA_FLOAT)?;
    let how = &Sampler::new(&ctx, Addressing::ClampToEdge, Filter::Nearest)?;
    kernel.run([2, 1], safe::CopyPixelsArgs { from, how, to })?;
    assert_eq!(to.to_vec::<f32>()?, [2.0; 8]);
    let overrun = kernel.run([2, 2], safe::CopyPixelsArgs { from, how, to });
    assert_refused(overrun, ErrorKind::OutOfBounds, "`to` has 1 row");
    let how = &Sampler::new(&ctx, Addressing::None, Filter::Nearest)?;
    let unclamped = kernel.run([2, 1], safe::CopyPixelsArgs { from, how, to });
    assert_refused(unclamped, ErrorKind::InvalidArgument, "does not clamp");
    Ok(())
}

#[test]
fn a_proof_follows_the_variant_and_the_defines_that_were_loaded() -> Result<()> {
    let ctx = Context::new()?;
    let program = family::load::<i64>(&ctx, family::Defines { STRIDE: 3, TILE: 4 })?;
    let x = &mut ctx.zeros(8)?;
    program.spread()?.run(3, family::SpreadArgs::<i64> { x })?;
    assert_eq!(x.to_vec()?, [1, 0, 0, 1, 0, 0, 1, 0]);
    let overrun = program.spread()?.run(4, family::SpreadArgs::<i64> { x });
    assert_refused(overrun, ErrorKind::OutOfBounds, "`x[9]`, and `x` has 8");

    let x = &mut ctx.zeros(8)?;
    let mut stage = |tile| {
        let program = family::load::<u8>(
            &ctx,
            family::Defines {
                STRIDE: 1,
                TILE: tile,
            },
        )?;
        program
            .stage()?
            .run(Range::new(8).local(8), family::StageArgs::<u8> { x })
    };
    stage(8)?;
    assert_refused(
        stage(4),
        ErrorKind::OutOfBounds,
        "`tile[7]`, and `tile` has 4",
    );
    assert_refused(
        stage(2),
        ErrorKind::Unsupported,
        "no proof for STRIDE=1u, TILE=2u",
    );
    assert_eq!(x.to_vec()?, [2; 8]);
    Ok(())
}
