use clbake::{AnyBuffer, Arg, Context, ErrorKind, Float2, Local, Range, Result, Signature, args};

use crate::{assert_contains, context, kernel, program, refusal};

#[test]
fn a_kernel_is_launched_by_name_or_by_signature() -> Result<()> {
    static ADD: Signature = Signature {
        name: "add",
        params: &["x", "y", "sum", "count"],
        reqd_work_group_size: None,
        unpadded: &[],
    };
    let (a, b) = (
        context().upload(&[1, 2, 3, 4])?,
        context().upload(&[10; 4])?,
    );
    let mut out = context().zeros::<i32>(4)?;
    let mut typed = program().__typed_kernel(&ADD)?;
    let foreign = Context::new()?.zeros::<i32>(4)?;
    // SAFETY: each buffer holds at least `n` elements.
    let message = unsafe {
        kernel("add").launch(4, args![&a, &b, &mut out, 3u32])?;
        let (a, out) = (Arg::buffer(&a).read_only(), Arg::buffer(&out));
        typed.launch(4, &[a, a, out, Arg::value(&1u32)])?;
        refusal(typed.launch(4, &[a, Arg::buffer(&foreign), out, Arg::value(&4u32)]))
    };
    assert_eq!(out.to_vec()?, [2, 12, 13, 0]);
    assert_eq!(
        message,
        "cannot launch kernel `add`: argument `y`: the buffer belongs to another context than the \
         kernel. Make both from the same `Context`."
    );
    Ok(())
}

#[test]
fn a_missing_kernel_is_named() {
    static GONE: Signature = Signature {
        name: "gone",
        params: &[],
        reqd_work_group_size: None,
        unpadded: &[],
    };
    static OTHER: Signature = Signature {
        name: "add",
        params: &["a"],
        reqd_work_group_size: None,
        unpadded: &[],
    };
    for name in ["ad", "", "add\0"] {
        let error = program().kernel(name).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MissingKernel, "{error}");
        assert_contains(&error.to_string(), "`bump`");
    }
    let message = |signature| program().__typed_kernel(signature).unwrap_err().to_string();
    assert_contains(&message(&GONE), "has no kernel `gone`");
    assert_contains(&message(&GONE), "left it out");
    assert_contains(
        &message(&OTHER),
        "sees 4 parameters, and its typed handle has 1",
    );
}

#[test]
fn arguments_by_name_are_checked_against_the_parameters() -> Result<()> {
    let (data, floats) = (context().zeros::<i32>(4)?, context().zeros::<f32>(4)?);
    let mut bump = kernel("bump");
    // SAFETY: none of these launches is accepted.
    let mut message = |args: &[Arg<'_>]| refusal(unsafe { bump.launch(4, args) });
    assert_eq!(
        message(args![&data]),
        "cannot launch kernel `bump`: it takes 2 arguments, and was given 1"
    );
    assert_eq!(
        message(args![&data, 1.0f32]),
        "cannot launch kernel `bump`: argument `step`: the kernel takes `int`, and was given a \
         value of type `f32`"
    );
    assert_contains(&message(args![&data, 1u64]), "`step`");
    assert_contains(
        &message(args![&data, Float2::splat(1.0)]),
        "a value of 8 bytes",
    );
    assert_contains(&message(args![&data, &data]), "`step`");
    assert_contains(&message(args![8u64, 1]), "`data`: the kernel takes `int*`");
    assert_contains(
        &message(args![Local::<i32>::new(4), 1]),
        "given local memory",
    );
    assert_contains(&message(args![&floats, 1]), "given a Buffer<f32> of 4");
    assert_eq!(data.to_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn what_only_the_driver_can_refuse_still_names_the_argument() -> Result<()> {
    static BUMP: Signature = Signature {
        name: "bump",
        params: &["data", "step"],
        reqd_work_group_size: None,
        unpadded: &[],
    };
    let data = context().zeros::<i32>(4)?;
    // SAFETY: drivers refuse a value of the wrong size.
    let error = unsafe {
        program()
            .__typed_kernel(&BUMP)?
            .launch(4, args![&data, 1u64])
    }
    .unwrap_err();
    assert_eq!(error.code_name(), Some("CL_INVALID_ARG_SIZE"));
    assert_contains(&error.to_string(), "kernel `bump`: argument `step`");
    Ok(())
}

#[test]
fn a_void_pointer_takes_any_buffer() -> Result<()> {
    let any: &dyn AnyBuffer = &context().upload(&[0x0707u16])?;
    let mut out = context().zeros::<u8>(1)?;
    // SAFETY: each buffer has a first byte.
    unsafe { kernel("first_byte").launch(1, args![any, &mut out])? };
    assert_eq!(out.to_vec()?, [7]);
    Ok(())
}

#[test]
fn a_new_buffer_is_never_taken_for_a_released_one() -> Result<()> {
    let mut bump = kernel("bump");
    for round in 0..50 {
        let mut data = context().upload(&[round; 4])?;
        for _ in 0..2 {
            // SAFETY: one element for each work-item.
            unsafe { bump.launch(4, args![&mut data, 1])? };
        }
        assert_eq!(data.to_vec()?, [round + 2; 4]);
    }
    Ok(())
}

#[test]
fn arguments_may_be_dropped_once_they_are_enqueued() -> Result<()> {
    let mut out = context().zeros::<i32>(4)?;
    crate::queues::start_slow_write(&mut context().zeros(1)?, &context().queue())?;
    {
        let input = context().zeros::<i32>(4)?;
        input.slice(..)?.fill(21)?;
        // SAFETY: each buffer holds `n` elements.
        unsafe { kernel("add").launch(4, args![&input, &input, &mut out, 4u32])? };
    }
    assert_eq!(out.to_vec()?, [42; 4]);
    Ok(())
}

#[test]
fn local_memory_counts_the_kernels_own() -> Result<()> {
    let mut data = context().upload(&[1, 2, 3, 4])?;
    let mut reverse = kernel("reverse");
    let (own, room) = (
        reverse.local_mem_size(),
        context().device().local_mem_size(),
    );
    assert!(own >= 4096, "{own}");
    let mut launch = |elements: u64| {
        let scratch = Local::<i32>::new(elements as usize);
        // SAFETY: `scratch` has an element for each work-item of the group.
        unsafe { reverse.launch(Range::new(4).local(4), args![&mut data, scratch]) }
    };
    assert_eq!(
        refusal(launch(room / 4)),
        format!(
            "cannot launch kernel `reverse`: argument `scratch`: too much local memory: {room} \
             bytes in arguments and {own} in the kernel itself, where the device has {room}. Use \
             smaller tiles or work-groups."
        )
    );
    refusal(launch(8 << 20));
    refusal(launch(usize::MAX as u64 / 4 + 2));
    // The driver may add a few bytes for alignment.
    for elements in [4, (room - own) / 4 - 32, 4] {
        launch(elements)?;
    }
    assert_eq!(data.to_vec()?, [4, 3, 2, 1]);
    Ok(())
}

#[test]
fn local_arguments_add_up_and_may_be_empty() -> Result<()> {
    let mut out = context().zeros::<i32>(1)?;
    let mut kernel = kernel("two_locals");
    let large = Local::<i32>::new(context().device().local_mem_size() as usize / 6);
    // SAFETY: one work-item touches the first element of each, which an empty one also has.
    unsafe {
        assert_contains(
            &refusal(kernel.launch(1, args![&mut out, large, large])),
            "`second`",
        );
        kernel.launch(1, args![&mut out, large, Local::<i32>::new(0)])?;
    }
    assert_eq!(out.to_vec()?, [3]);
    Ok(())
}

#[test]
fn a_launch_sees_what_has_changed_since_the_last() -> Result<()> {
    static BUMP: Signature = Signature {
        name: "bump",
        params: &["data", "step"],
        reqd_work_group_size: None,
        unpadded: &[],
    };
    let data = context().zeros::<i32>(4)?;
    let mut bump = program().__typed_kernel(&BUMP)?;
    // SAFETY: no range is longer than the buffer, and the wide step is not accepted.
    unsafe {
        for (len, step) in [(4, 1), (4, 1), (4, 10), (2, 10), (0, 100), (1, 100), (4, 1)] {
            bump.launch(len, args![&data, step])?;
        }
        // The same number in another width, and a range that was refused before, are asked anew.
        for _ in 0..2 {
            assert!(bump.launch(4, args![&data, 1u64]).is_err());
            refusal(bump.launch(Range::new(4).local(3), args![&data, 1]));
        }
        bump.launch(4, args![&data, 1])?;
    }
    assert_eq!(data.to_vec()?, [124, 24, 14, 14]);
    Ok(())
}

#[test]
fn a_struct_with_an_array_of_arrays_arrives_or_the_error_names_the_way_round() -> Result<()> {
    let program = crate::build(context(), include_str!("arrays.cl"));
    let mut out = context().zeros::<f32>(2)?;
    let matrix = [1.0f32, 2.0, 3.0, 4.0, 5.0];
    let grid: [i32; 15] = std::array::from_fn(|index| index as i32);
    for (name, value, expected) in [
        ("mat", clbake::Arg::value(&matrix), 4.0),
        ("grid", clbake::Arg::value(&grid), 9.0),
    ] {
        // SAFETY: each value has its struct's layout, and the one work-item writes two elements.
        match unsafe { program.kernel(name)?.launch(1, args![value, &mut out]) } {
            Err(error) if context().device().platform().name() == "rusticl" => {
                assert_contains(
                    &error.to_string(),
                    "array of arrays. Pass such a struct in a buffer",
                );
            }
            launched => assert_eq!(launched.and_then(|()| out.to_vec())?[0], expected),
        }
    }
    let matrices = context().upload(&[[0.0; 5], matrix])?;
    // SAFETY: the kernel reads the second struct, and writes two elements.
    unsafe {
        program
            .kernel("matp")?
            .launch(1, args![&matrices, &mut out])?
    };
    assert_eq!(out.to_vec()?, [4.0, 5.0]);
    Ok(())
}
