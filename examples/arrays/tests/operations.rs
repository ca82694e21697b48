//! The library's operations, against the host's arithmetic.

use arrays::{Element, Slice, axpy, combine, sum};
use clbake::{Context, ErrorKind, Result};

fn check<T: Element<REAL = T> + From<u16>>(ctx: &Context) -> Result<()> {
    let array = |element: fn(u16) -> u16| Vec::from_iter((0..700).map(|i| T::from(element(i))));
    let (x, mut y) = (ctx.upload(&array(|i| i))?, ctx.upload(&array(|_| 5))?);
    assert_eq!(combine(ctx, "add", &x, &y)?.to_vec()?, array(|i| i + 5));
    assert_eq!(
        combine(ctx, "multiply", &x, &y)?.to_vec()?,
        array(|i| i * 5)
    );
    assert_eq!(
        combine(ctx, "larger", &x, &y)?.to_vec()?,
        array(|i| i.max(5))
    );
    let slice = Slice {
        start: 1,
        stride: 2,
        count: 350,
    };
    assert_eq!(sum(ctx, &y, slice)?, T::from(1750));
    axpy(ctx, T::from(3), &x, &mut y)?;
    assert_eq!(y.to_vec()?, array(|i| 3 * i + 5));
    Ok(())
}

#[test]
fn every_type_works_or_is_unsupported() -> Result<()> {
    let ctx = Context::new()?;
    check::<f32>(&ctx)?;
    check::<u32>(&ctx)?;
    let has_doubles = ctx.device().has_extension("cl_khr_fp64");
    assert_eq!(f64::is_supported(ctx.device()), has_doubles);
    let failure = check::<f64>(&ctx).err().map(|error| error.kind());
    assert_eq!(failure, (!has_doubles).then_some(ErrorKind::Unsupported));
    Ok(())
}

#[test]
fn the_librarys_own_failures_are_errors_of_clbake() -> Result<()> {
    let ctx = Context::new()?;
    let (x, mut y) = (ctx.zeros::<f32>(3)?, ctx.zeros::<f32>(4)?);
    let error = axpy(&ctx, 1.0, &x, &mut y).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!(
        error.to_string(),
        "one array has 3 elements, and the other 4"
    );
    assert!(
        sum(
            &ctx,
            &x,
            Slice {
                start: 1,
                stride: 2,
                count: 2
            }
        )
        .is_err()
    );
    let kind = |operation| combine(&ctx, operation, &x, &x).unwrap_err().kind();
    assert_eq!(kind("divide"), ErrorKind::MissingKernel);
    assert_eq!(kind("axpy"), ErrorKind::InvalidArgument);
    Ok(())
}
