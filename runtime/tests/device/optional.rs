//! Optional arguments: an empty buffer is `NULL` in the kernel.

use clbake::{Buffer, Context, Result, args};

use crate::{build, context, refusal};

#[test]
fn every_empty_buffer_is_null_in_the_kernel() -> Result<()> {
    let source = include_str!("optional.cl");
    for source in [source, &source.replace("global const", "constant")] {
        let mut offset = build(context(), source).kernel("offset")?;
        let bias = context().upload(&[1.0f32, 2.0])?;
        let empty = [
            Buffer::<f32>::null(context()),
            context().zeros(0)?,
            context().upload(&[])?,
            bias.slice(..0)?,
            bias.slice(1..1)?,
            Buffer::<u8>::null(context()).cast()?,
        ];
        for none in empty {
            let mut x = context().zeros::<f32>(2)?;
            // The kernel must not keep the argument of the launch before.
            for bias in [&none, &bias, &none] {
                // SAFETY: `x` has an element for each work-item, and so has `bias` unless it is NULL.
                unsafe { offset.launch(2, args![&mut x, bias])? };
            }
            assert_eq!(x.to_vec()?, [201.0, 202.0]);
        }
    }
    Ok(())
}

#[test]
fn a_null_buffer_belongs_to_its_context() -> Result<()> {
    let mut offset = build(context(), include_str!("optional.cl")).kernel("offset")?;
    let (mut x, none) = (
        context().zeros::<f32>(1)?,
        Buffer::<f32>::null(&Context::new()?),
    );
    assert_eq!(none.to_vec()?, []);
    // SAFETY: it is refused.
    refusal(unsafe { offset.launch(1, args![&mut x, &none]) });
    Ok(())
}
