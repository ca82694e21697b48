//! Each row of the type table carries its value to the device and back.

use clbake::{Bool, Context, Float2, Half, Int3, Local, Result, Uchar16, cl_program};

cl_program! {
    mod types = "tests/programs/kernels/types.cl",
    include = ["tests/programs/kernels/include"],
}

use types::{Body, State, Step, consts};

fn load() -> Result<(Context, types::Program)> {
    let ctx = Context::new()?;
    let program = types::load(&ctx)?;
    Ok((ctx, program))
}

#[test]
fn scalars() -> Result<()> {
    let (ctx, program) = load()?;
    let mut out = ctx.zeros::<i64>(9)?;
    let args = types::ScalarsArgs {
        out: &mut out,
        a: i8::MIN,
        b: u8::MAX,
        c: i16::MIN,
        d: u16::MAX,
        e: i32::MIN,
        f: u32::MAX,
        g: i64::MIN,
        h: 1 << 62,
        i: -2.5,
    };
    // SAFETY: one work-item writes the nine elements.
    unsafe { program.scalars()?.launch(1, args)? };
    let expected = [
        -128,
        255,
        -32768,
        65535,
        -(1 << 31),
        (1 << 32) - 1,
        i64::MIN,
        1 << 62,
        -10,
    ];
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

#[test]
fn vectors() -> Result<()> {
    let (ctx, program) = load()?;
    let input = ctx.upload(&[Int3::from([1, 2, 3]), Int3::from([4, 5, 6])])?;
    let bytes = ctx.upload(&[Uchar16::from(std::array::from_fn(|i| i as u8))])?;
    let mut out = ctx.zeros(2)?;
    let scale = Float2::from([2.0, 10.0]);
    let args = types::VectorsArgs {
        r#in: &input,
        out: &mut out,
        scale,
        bytes: &bytes,
    };
    // SAFETY: `in` and `out` have an element for each work-item, and `bytes` has one.
    unsafe { program.vectors()?.launch(2, args)? };
    let out: Vec<[f32; 4]> = out.to_vec()?.into_iter().map(Into::into).collect();
    assert_eq!(out, [[2.0, 4.0, 6.0, 150.0], [8.0, 10.0, 12.0, 150.0]]);
    Ok(())
}

#[test]
fn halves() -> Result<()> {
    let (ctx, program) = load()?;
    let input = ctx.upload(&[3.0, -0.25].map(Half::from_f32))?;
    let mut out = ctx.zeros(2)?;
    // SAFETY: both buffers have an element for each work-item.
    unsafe {
        program.halves()?.launch(
            2,
            types::HalvesArgs {
                r#in: &input,
                out: &mut out,
            },
        )?
    };
    assert_eq!(out.to_vec()?, [1.5, -0.125].map(Half::from_f32));
    Ok(())
}

#[test]
fn local_memory_and_the_required_group_size() -> Result<()> {
    let (ctx, program) = load()?;
    let mut values = ctx.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
    let scratch = Local::new(consts::GROUP as usize);
    let args = types::ReverseGroupsArgs {
        values: &mut values,
        scratch,
    };
    // SAFETY: `values` has an element for each work-item, and `scratch` for each in a group.
    unsafe { program.reverse_groups()?.launch(8, args)? };
    assert_eq!(values.to_vec()?, [3, 2, 1, 0, 7, 6, 5, 4]);
    Ok(())
}

#[test]
fn a_struct_from_a_header_with_an_enum_and_a_bool() -> Result<()> {
    let (ctx, program) = load()?;
    let body = |x, age| Body {
        position: [x, 2.0, 3.0].into(),
        age,
        ..Default::default()
    };
    let mut bodies = ctx.upload(&[body(1.0, 10), body(5.0, 95)])?;
    let by = Step {
        years: 6,
        distance: [0.5, 2.0, 3.0].into(),
        ..Default::default()
    };
    let args = types::GrowArgs {
        bodies: &mut bodies,
        by,
        state: State::ASLEEP,
    };
    // SAFETY: there is a body for each work-item.
    unsafe { program.grow()?.launch(2, args)? };
    let grown = |x, age, is_old| Body {
        position: [x, 4.0, 6.0].into(),
        age,
        is_old,
        state: State(-1),
        ..Default::default()
    };
    assert_eq!(
        bodies.to_vec()?,
        [grown(1.5, 16, Bool::FALSE), grown(5.5, 101, Bool::TRUE)]
    );
    Ok(())
}

#[test]
fn padding_is_neither_compared_nor_printed() {
    let filled = clbake::bytemuck::cast([0xffu8; size_of::<Body>()]);
    let Body {
        position,
        age,
        is_old,
        state,
        ..
    } = Body::default();
    let dirty = Body {
        position,
        age,
        is_old,
        state,
        ..filled
    };
    assert_eq!(dirty, Body::default());
    assert_eq!(
        format!("{dirty:?}"),
        "Body { position: [0.0, 0.0, 0.0], age: 0, is_old: false, state: State(0) }"
    );
}

#[test]
fn void_pointers_take_any_buffer() -> Result<()> {
    let (ctx, program) = load()?;
    let from = ctx.upload(&[1.5f32])?;
    let mut to = ctx.zeros::<u32>(1)?;
    // SAFETY: both buffers have a byte for each work-item.
    unsafe {
        program.copy_bytes()?.launch(
            4,
            types::CopyBytesArgs {
                from: &from,
                to: &mut to,
            },
        )?
    };
    assert_eq!(to.to_vec()?, [1.5f32.to_bits()]);
    Ok(())
}

#[test]
fn pointers_to_arrays_and_launches_with_events() -> Result<()> {
    let (ctx, program) = load()?;
    let rows = ctx.upload(&[[1, 2, 3], [40, 50, 60]])?;
    let (mut first, mut both) = (ctx.zeros(2)?, ctx.zeros(2)?);
    let mut kernel = program.sum_rows()?;
    // SAFETY: the buffers have an element for each work-item.
    unsafe {
        let done = kernel.launch_with_event(
            1,
            types::SumRowsArgs {
                rows: &rows,
                sums: &mut first,
            },
        )?;
        kernel
            .launch_after(
                &[&done],
                2,
                types::SumRowsArgs {
                    rows: &rows,
                    sums: &mut both,
                },
            )?
            .wait()?;
    }
    assert_eq!(
        (first.to_vec()?, both.to_vec()?),
        (vec![6, 0], vec![6, 150])
    );
    Ok(())
}

#[test]
fn constants_have_the_type_that_c_gives_them() {
    let values: (i32, f32, u64, i32) =
        (consts::MAX_AGE, consts::SCALE, consts::MASK, consts::AWAKE);
    assert_eq!(values, (100, 0.5, 0xff << 40, 8));
    assert_eq!(State::AWAKE, State(8));
}
