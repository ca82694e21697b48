//! Mirrors put every field where the device does.

use std::mem::offset_of;

use clbake::{Context, Result, cl_program};

cl_program!("tests/cases/layout.cl");
cl_program!("tests/programs/kernels/by_value.cl");
cl_program!("tests/programs/kernels/packed.cl");

#[test]
fn sizes_and_offsets_are_those_of_clang() {
    use layout::*;
    fn shape<T>() -> (usize, usize) {
        (size_of::<T>(), align_of::<T>())
    }
    assert_eq!((shape::<Ray>(), offset_of!(Ray, length)), ((48, 16), 32));
    assert_eq!((shape::<Mixed>(), offset_of!(Mixed, live)), ((32, 8), 24));
    assert_eq!((shape::<Shape>(), offset_of!(Shape, span)), ((24, 8), 16));
    assert_eq!((shape::<Packed>(), offset_of!(Packed, value)), ((5, 1), 1));
    assert_eq!(
        (shape::<PackedTwo>(), offset_of!(PackedTwo, value)),
        ((10, 2), 2)
    );
    assert_eq!(shape::<Aligned>(), (32, 32));
}

#[test]
fn the_device_reads_what_the_host_wrote() -> Result<()> {
    use layout::*;
    let ctx = Context::new()?;
    if !ctx.device().has_extension("cl_khr_fp64") {
        let error = load(&ctx).unwrap_err().to_string();
        assert!(
            error.contains("tests/cases/layout.cl:4:") && error.contains("double"),
            "{error}"
        );
        return Ok(());
    }
    let mut rays = ctx.zeros::<Ray>(1)?;
    let args = TouchArgs {
        rays: &mut rays,
        mixed: &mut ctx.upload(&[Mixed {
            tag: 1,
            ..Default::default()
        }])?,
        shape: Shape {
            anon0: ShapeAnon0 { radius: 20.0 },
            span: ShapeSpan { lo: -1, hi: -1 },
            ..Default::default()
        },
        packed: &mut ctx.upload(&[Packed {
            kind: 9,
            value: 300,
        }])?,
        aligned: &mut ctx.upload(&[Aligned {
            x: 4000.0,
            ..Default::default()
        }])?,
        two: &mut ctx.upload(&[PackedTwo {
            value: 50000,
            ..Default::default()
        }])?,
    };
    // SAFETY: one work-item uses the first element of each buffer.
    unsafe { load(&ctx)?.touch()?.launch(1, args)? };
    assert_eq!(rays.to_vec()?[0].length, 54321.0);
    Ok(())
}

#[test]
fn the_host_reads_what_the_device_wrote_into_packed_structs() -> Result<()> {
    use packed::*;
    let ctx = Context::new()?;
    let mut tight = ctx.upload(
        &[Tight {
            tag: 5,
            ..Default::default()
        }; 2],
    )?;
    let (mut both, mut one, mut four) = (ctx.zeros(2)?, ctx.zeros(2)?, ctx.zeros(2)?);
    let (mut loose, mut list) = (ctx.zeros(2)?, ctx.zeros(1)?);
    let args = FillArgs {
        tight: &mut tight,
        both: &mut both,
        one: &mut one,
        four: &mut four,
        loose: &mut loose,
        list: &mut list,
    };
    // SAFETY: one work-item uses the first element of `list` and the second of the others.
    unsafe { load(&ctx)?.fill()?.launch(1, args)? };

    let tight = tight.to_vec()?[1];
    assert_eq!((tight.v.get().into(), tight.n), ([1.0, 2.0, 3.0, 4.0], 6));
    assert_eq!(both.to_vec()?[1].value.get(), 7);
    assert_eq!(
        one.to_vec()?[1],
        One {
            value: 8.into(),
            last: 9,
            ..Default::default()
        }
    );
    assert_eq!({ four.to_vec()?[1].big }, -10);
    // SAFETY: every byte came from the device.
    assert_eq!(unsafe { loose.to_vec()?[1].bytes }, [1, 2, 3, 4, 0]);
    assert_eq!(list.to_vec()?[0].big[39], 11.0);
    Ok(())
}

#[test]
fn a_struct_with_padding_arrives_whole_by_value() -> Result<()> {
    use by_value::*;
    let ctx = Context::new()?;
    let program = load(&ctx)?;
    let out = &mut ctx.zeros(5)?;
    let mut args = EndsArgs {
        out,
        a: Tail::default(),
        b: EndsInTail::default(),
        c: EndsInArray::default(),
        d: EndsInThree::default(),
        after: 5,
    };
    (args.a.last, args.b.tail.last, args.c.list[2], args.d.v[2]) = (1, 2, 3, 4);
    // SAFETY: one work-item writes five elements.
    unsafe { program.ends()?.launch(1, args)? };
    assert_eq!(out.to_vec()?, [1, 2, 3, 4, 5]);

    let a = StartsWithTail {
        last: 6,
        ..Default::default()
    };
    // SAFETY: one work-item writes one element.
    match unsafe { program.inside()?.launch(1, InsideArgs { out, a }) } {
        Err(error) if ctx.device().platform().name() == "rusticl" => {
            assert!(error.to_string().contains("in a buffer"), "{error}");
        }
        launched => {
            launched?;
            assert_eq!(out.to_vec()?[0], 6);
        }
    }
    Ok(())
}
