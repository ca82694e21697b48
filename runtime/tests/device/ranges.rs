use clbake::{Range, Result, Signature, args};

use crate::{assert_contains, context, kernel, program, refusal};

/// The global size, the local size and the first id that kernel `name` sees.
fn seen(name: &str, range: impl Into<Range>) -> Result<Vec<[u32; 3]>> {
    let mut out = context().zeros(3)?;
    // SAFETY: one work-item writes nine numbers.
    unsafe { kernel(name).launch(range, args![&mut out])? };
    out.to_vec()
}

#[test]
fn a_range_reaches_the_kernel() -> Result<()> {
    assert_eq!(seen("shape", 6)?[0], [6, 1, 1]);
    assert_eq!(seen("shape", [6, 2])?[0], [6, 2, 1]);
    let full = Range::new([4, 6, 2]).local([2, 3, 1]).offset([7, 0, 9]);
    assert_eq!(seen("shape", full)?, [[4, 6, 2], [2, 3, 1], [7, 0, 9]]);
    let rounded = Range::new([5, 4]).local([4, 2]).round_up();
    assert_eq!(seen("shape", rounded)?, [[8, 4, 1], [4, 2, 1], [0; 3]]);
    Ok(())
}

#[test]
fn the_required_size_is_applied() -> Result<()> {
    assert_eq!(seen("shape_4x2", [8, 4])?[1], [4, 2, 1]);
    assert_eq!(
        seen("shape_4x2", Range::new([5, 3]).round_up())?[0],
        [8, 4, 1]
    );
    assert_eq!(
        seen("shape_4x2", Range::new([8, 4]).local([4, 2]))?[1],
        [4, 2, 1]
    );
    assert_eq!(
        refusal(seen("shape_4x2", Range::new([8, 4]).local([2, 2]))),
        "cannot launch kernel `shape_4x2`: the local size is [2, 2], and the kernel requires \
         [4, 2, 1]. Leave it out, and the required one is used."
    );
    assert_contains(
        &refusal(seen("shape_4x2", [6, 4])),
        "required local size [4, 2] does not divide",
    );
    assert_contains(
        &refusal(seen("shape_4x2", 8)),
        "more dimensions than the global size 8",
    );
    Ok(())
}

#[test]
fn the_drivers_required_size_wins_over_the_macros() -> Result<()> {
    const fn signature(name: &'static str) -> Signature {
        Signature {
            name,
            params: &["out"],
            reqd_work_group_size: Some([2, 1, 1]),
            unpadded: &[],
        }
    }
    static UNREPORTED: Signature = signature("shape");
    static REPORTED: Signature = signature("shape_4x2");
    let required = |signature| {
        program()
            .__typed_kernel(signature)
            .map(|k| k.required_work_group_size())
    };
    assert_eq!(required(&UNREPORTED)?, Some([2, 1, 1]));
    assert_eq!(required(&REPORTED)?, Some([4, 2, 1]));
    Ok(())
}

#[test]
fn an_empty_range_does_nothing() -> Result<()> {
    assert_eq!(seen("shape", 0)?, [[0; 3]; 3]);
    assert_eq!(seen("shape_4x2", [8, 0])?, [[0; 3]; 3]);
    assert_eq!(seen("shape", [usize::MAX, 2, 0])?, [[0; 3]; 3]);
    // SAFETY: the kernel does nothing.
    unsafe { crate::nothing().launch_with_event(0, args![])?.wait() }
}

#[test]
fn bad_local_sizes_never_reach_the_driver() {
    assert_eq!(
        refusal(seen("shape", Range::new(10).local(4))),
        "cannot launch kernel `shape`: the local size 4 does not divide the global size 10. Use \
         `Range::round_up`, and check the ids in the kernel."
    );
    let message = |range| refusal(seen("shape", range));
    assert_contains(
        &message(Range::new(8).local(0)),
        "the local size 0 makes empty work-groups",
    );
    assert_contains(
        &message(Range::new([8, 8]).local([2, 0]).round_up()),
        "empty work-groups",
    );
    assert_contains(
        &message(Range::new([8, 8]).local(2)),
        "number of dimensions",
    );
    assert_contains(
        &message(Range::new(8).offset([0, 0])),
        "number of dimensions",
    );
    let most = context().device().max_work_group_size();
    assert_contains(
        &message(Range::new([most, 2]).local([most, 2])),
        "is too large",
    );
    assert_contains(
        &message(Range::new([1, 1]).local([usize::MAX / 2 + 2, 2])),
        "is too large",
    );
}

#[test]
fn ranges_that_overflow_are_refused() {
    let message = |range| refusal(seen("shape", range));
    assert_contains(
        &message(Range::new([usize::MAX / 2 + 2, 2])),
        "makes more than",
    );
    assert_contains(
        &message(Range::new(usize::MAX).local(2).round_up()),
        "makes more than",
    );
    assert_contains(&message(Range::new(4).offset(usize::MAX - 1)), "overflows");

    // These two drivers count in 32 bits. The others take such a range, and need hours.
    let (device, long) = (
        context().device(),
        Range::new(u32::MAX as usize + 5).local(1),
    );
    match device.platform().name() {
        "Portable Computing Language" => {
            assert_contains(&message(long), "work-groups that this device")
        }
        "rusticl" if device.driver_version() < "24" => {
            assert_contains(&message(long), "work-items that this device")
        }
        _ => {}
    }
}

#[test]
fn the_largest_work_group_that_a_kernel_reports_runs() -> Result<()> {
    let shape = kernel("shape");
    let most = shape
        .max_work_group_size()
        .min(context().device().max_work_item_sizes()[0]);
    assert_eq!(
        seen("shape", Range::new(most).local(most))?[1],
        [most as u32, 1, 1]
    );
    assert!((1..=most).contains(&shape.preferred_work_group_size_multiple()));
    assert_eq!(
        (shape.name(), shape.required_work_group_size()),
        ("shape", None)
    );
    Ok(())
}

#[test]
fn the_last_group_is_smaller_where_program_and_device_allow() -> Result<()> {
    let device = context().device();
    let sizes = |options: &str, attribute: &str, range: Range| {
        let source = format!("{attribute} {}", include_str!("ragged.cl"));
        let builder = clbake::Program::builder()
            .source(source)
            .options(options)
            .no_cache();
        let mut ragged = builder.build(context())?.kernel("ragged")?;
        let mut out = context().zeros::<u32>(12)?;
        // SAFETY: there is an element for each work-item, also after rounding up.
        unsafe { ragged.launch(range, args![&mut out])? };
        out.to_vec()
    };
    let range = Range::new(10).local(4);
    refusal(sizes("-cl-std=CL1.2", "", range));
    if device.opencl_version().major < 3 {
        return Ok(());
    }
    if device.non_uniform_work_group_support() != Some(true) {
        let error = sizes("-cl-std=CL3.0", "", range).unwrap_err();
        assert_eq!(error.kind(), clbake::ErrorKind::Unsupported, "{error}");
        assert_contains(&error.to_string(), "Range::round_up");
        return Ok(());
    }
    let ragged = [4, 4, 4, 4, 4, 4, 4, 4, 2, 2, 0, 0];
    assert_eq!(sizes("-cl-std=CL2.0", "", range)?, ragged);
    assert_eq!(sizes("-cl-std=CL3.0", "", range)?, ragged);
    assert_eq!(sizes("-cl-std=CL2.0", "", range.round_up())?, [4; 12]);
    assert_eq!(
        sizes("-cl-std=CL2.0", "", Range::new(3).local(4))?[..4],
        [3, 3, 3, 0]
    );
    let required = "__attribute__((reqd_work_group_size(4, 1, 1)))";
    assert_eq!(sizes("-cl-std=CL2.0", required, Range::new(10))?, ragged);
    refusal(sizes(
        "-cl-std=CL2.0 -cl-uniform-work-group-size",
        "",
        range,
    ));
    Ok(())
}
