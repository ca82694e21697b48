//! A library of array operations that are generic over `f32`, `f64` and `u32`.
//!
//! `cargo run -p clbake-example-arrays` uses it, and `cargo xtask bake -p clbake-example-arrays`
//! bakes it. On a device without doubles, that variant is skipped.

#![forbid(unsafe_code)]

use clbake::{Buffer, Context, Error, ErrorKind, Result, cl_program};

cl_program! {
    mod ops = "kernels/arrays.cl",
    variants(
        single(REAL = "float"),
        double(REAL = "double") { requires = ["cl_khr_fp64"] },
        whole(REAL = "uint"),
    ),
    generic = true,
    runtime_define(GROUP: u32 in [16, 256]),
}

pub use ops::{Slice, Variant as Element};

/// Adds `k * x` to `y`.
///
/// # Errors
/// The lengths differ, or the device has no `T`.
pub fn axpy<T: Element<REAL = T>>(
    ctx: &Context,
    k: T,
    x: &Buffer<T>,
    y: &mut Buffer<T>,
) -> Result<()> {
    let len = common_len(x, y)?;
    let mut kernel = program::<T>(ctx)?.axpy()?;
    kernel.run(len, ops::AxpyArgs { k, x, y })
}

/// Combines the elements of `x` and `y` by `operation`: `add`, `multiply` or `larger`.
///
/// # Errors
/// There is no such operation, the lengths differ, or the device has no `T`.
pub fn combine<T: Element<REAL = T>>(
    ctx: &Context,
    operation: &str,
    x: &Buffer<T>,
    y: &Buffer<T>,
) -> Result<Buffer<T>> {
    let len = common_len(x, y)?;
    let mut out = ctx.zeros(len)?;
    let mut kernel: ops::AddKernel<T> = program::<T>(ctx)?.kernel_as(operation)?;
    kernel.run(
        len,
        ops::AddArgs {
            x,
            y,
            out: &mut out,
        },
    )?;
    Ok(out)
}

/// Adds up a slice of `x`.
///
/// # Errors
/// The slice reaches past the end, or the device has no `T`.
pub fn sum<T: Element<REAL = T>>(ctx: &Context, x: &Buffer<T>, slice: Slice) -> Result<T> {
    let program = program::<T>(ctx)?;
    let (items, total) = (program.defines().GROUP as usize, &mut ctx.zeros(1)?);
    program
        .sum()?
        .run(items, ops::SumArgs { x, slice, total })?;
    Ok(total.to_vec()?[0])
}

/// The first call for each context and type loads the program. Later ones find it there.
fn program<T: Element>(ctx: &Context) -> Result<ops::Program<T>> {
    let is_wide = ctx.device().max_work_group_size() >= 256;
    ops::load_shared(
        ctx,
        ops::Defines {
            GROUP: if is_wide { 256 } else { 16 },
        },
    )
}

fn common_len<T>(x: &Buffer<T>, y: &Buffer<T>) -> Result<usize> {
    if x.len() == y.len() {
        return Ok(x.len());
    }
    let message = format!(
        "one array has {} elements, and the other {}",
        x.len(),
        y.len()
    );
    Err(Error::new(ErrorKind::InvalidArgument, message))
}
