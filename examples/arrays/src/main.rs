//! Uses the library with each of its types.

#![forbid(unsafe_code)]

use arrays::{Element, Slice};
use clbake::{Context, Result};

fn main() -> Result<()> {
    let ctx = Context::new()?;
    show::<f32>(&ctx)?;
    show::<f64>(&ctx)?;
    show::<u32>(&ctx)
}

fn show<T: Element<REAL = T> + From<u8>>(ctx: &Context) -> Result<()> {
    if !T::is_supported(ctx.device()) {
        println!("{:>6}: not on this device", T::ID);
        return Ok(());
    }
    let x = ctx.upload(&[1, 2, 3, 4].map(T::from))?;
    let mut y = ctx.upload(&[10; 4].map(T::from))?;
    arrays::axpy(ctx, T::from(2), &x, &mut y)?;
    let product = arrays::combine(ctx, "multiply", &x, &y)?;
    let every_other = Slice {
        start: 1,
        stride: 2,
        count: 2,
    };
    let total = arrays::sum(ctx, &product, every_other)?;
    println!(
        "{:>6}: {:?}, of which every other adds up to {total:?}",
        T::ID,
        product.to_vec()?
    );
    Ok(())
}
