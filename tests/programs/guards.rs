//! `guard = true`: launches that are checked as they run.

#![forbid(unsafe_code)]

use clbake::{Buffer, Cache, Context, ErrorKind, Queue, Result, cl_program};

cl_program! {
    mod guards = "tests/programs/kernels/guards.cl",
    runtime_define(SIZE: u32 in [2, 4], FACTOR: i32),
    guard = true,
}

fn load(ctx: &Context, size: u32) -> Result<guards::Program> {
    guards::load(
        ctx,
        guards::Defines {
            SIZE: size,
            FACTOR: 10,
        },
    )
}

#[track_caller]
fn assert_guard_failed<T>(outcome: Result<T>, words: &str) {
    let error = outcome.err().expect("a guard has failed");
    assert!(
        error.kind() == ErrorKind::OutOfBounds && error.to_string().contains(words),
        "{error}"
    );
}

#[test]
fn a_bad_access_touches_nothing_and_fails_the_next_read_once() -> Result<()> {
    let ctx = Context::new()?;
    let program = load(&ctx, 4)?;
    assert_eq!(program.kernel_names(), ["count", "fill_even", "look_up"]);
    let mut kernel = program.count()?;
    let whole = ctx.zeros::<u32>(8)?;
    let bins = &mut whole.slice(..4)?;

    let values = &ctx.upload(&[0, 3, 3, 1])?;
    kernel.run(4, guards::CountArgs { values, bins })?;
    assert_eq!(bins.to_vec()?, [1, 1, 0, 2]);

    let bad = &ctx.upload(&[4, 2, u32::MAX, 1 << 30])?;
    kernel.run(4, guards::CountArgs { values: bad, bins })?;
    assert_guard_failed(
        bins.to_vec(),
        "a guard in kernel `count` has failed: tests/programs/kernels/guards.cl:2:5 writes outside `bins`",
    );
    assert_eq!(whole.to_vec()?, [1, 1, 1, 2, 0, 0, 0, 0]);

    kernel.run(4, guards::CountArgs { values, bins })?;
    assert_eq!(bins.to_vec()?, [2, 2, 1, 4]);
    kernel.run(
        4,
        guards::CountArgs {
            values,
            bins: &mut Buffer::null(&ctx),
        },
    )?;
    assert_guard_failed(ctx.queue().finish(), "outside `bins`");
    Ok(())
}

/// A driver may return from the read before it has marked the launch as ended.
#[test]
fn the_very_next_read_reports_it_every_time() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = load(&ctx, 4)?.count()?;
    let (values, bins) = (&ctx.upload(&[9])?, &mut ctx.zeros(1)?);
    for _ in 0..1000 {
        kernel.run(1, guards::CountArgs { values, bins })?;
        assert_guard_failed(bins.to_vec(), "outside `bins`");
    }
    Ok(())
}

#[test]
fn a_failure_outlasts_later_launches_and_its_handle() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = load(&ctx, 4)?.count()?;
    let (good, bad) = (&ctx.upload(&[0])?, &ctx.upload(&[9])?);
    let bins = &mut ctx.zeros(1)?;
    kernel.run(1, guards::CountArgs { values: bad, bins })?;
    for _ in 0..200 {
        kernel.run(1, guards::CountArgs { values: good, bins })?;
    }
    drop(kernel);
    assert_guard_failed(bins.to_vec(), "outside `bins`");
    assert_eq!(bins.to_vec()?, [200]);
    Ok(())
}

#[test]
fn an_event_reports_it_on_any_queue() -> Result<()> {
    let ctx = Context::new()?;
    let mut kernel = load(&ctx, 4)?.count()?;
    let (values, bins) = (&ctx.upload(&[0, 9])?, &mut ctx.zeros(1)?);
    let first = kernel.run_with_event(1, guards::CountArgs { values, bins })?;
    let mut kernel = kernel.on(&Queue::new(&ctx)?)?;
    let second = kernel.run_after(&[&first], 2, guards::CountArgs { values, bins })?;
    assert_guard_failed(second.wait(), "outside `bins`");
    assert_eq!(bins.to_vec()?, [2]);
    Ok(())
}

#[test]
fn a_launch_that_fails_its_conditions_is_checked_in_the_kernel() -> Result<()> {
    let ctx = Context::new()?;
    let program = load(&ctx, 4)?;
    // The condition asks for 5 elements.
    let x = &mut ctx.zeros(4)?;
    program.fill_even()?.run(4, guards::FillEvenArgs { x })?;
    assert_eq!(x.to_vec()?, [0, 7, 0, 7]);
    program.fill_even()?.run(5, guards::FillEvenArgs { x })?;
    assert_guard_failed(x.to_vec(), "writes outside `x`");

    let (values, bins) = (&ctx.upload(&[1])?, &mut ctx.zeros(2)?);
    program
        .count()?
        .run(2, guards::CountArgs { values, bins })?;
    assert_guard_failed(bins.to_vec(), "reads outside `values`");
    Ok(())
}

#[test]
fn each_value_of_a_define_has_its_own_copy_also_from_the_cache() -> Result<()> {
    let (ctx, folder) = (Context::new()?, tempfile::tempdir().unwrap());
    ctx.set_cache(Some(Cache::new(folder.path())));
    let (places, out) = (&ctx.upload(&[1, 3])?, &mut ctx.zeros(2)?);
    for _ in 0..2 {
        load(&ctx, 4)?
            .look_up()?
            .run(2, guards::LookUpArgs { places, out })?;
        assert_eq!(out.to_vec()?, [10, 30]);
        load(&ctx, 2)?
            .look_up()?
            .run(2, guards::LookUpArgs { places, out })?;
        assert_guard_failed(out.to_vec(), "reads outside `table`");
        assert_eq!(out.to_vec()?, [10, 0]);
    }
    Ok(())
}
