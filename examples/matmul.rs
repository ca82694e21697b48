//! Multiplies two matrices in half, single and double precision: three variants of one kernel.
//!
//! `cargo run --release --example matmul`
//!
//! With `-- tune`, it first finds the fastest tiles for the device.

#![forbid(unsafe_code)]

use std::{env, time::Instant};

use clbake::{Buffer, Context, DeviceType, Half, cl_program};

cl_program! {
    pub(crate) mod gemm = "kernels/matmul.cl",
    variants(
        half(HALF),
        single(REAL = "float"),
        double(REAL = "double") { requires = ["cl_khr_fp64"] },
    ),
    generic = true,
    runtime_define(GROUP: u32 in [8, 16, 32], WORK: u32 in [1, 2, 4, 8]),
    tune(default(GROUP = 16, WORK = 4), only = "GROUP * WORK <= 128"),
}

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    if env::args().any(|word| word == "tune") {
        tune(&ctx, Half::from_f64)?;
        tune(&ctx, |x| x as f32)?;
        tune(&ctx, |x| x)?;
    }
    let shape = Shape {
        m: 500,
        n: 400,
        k: 300,
    };
    let a: Vec<_> = (0..shape.m * shape.k).map(|i| f64::from(i).sin()).collect();
    let b: Vec<_> = (0..shape.k * shape.n).map(|i| f64::from(i).cos()).collect();
    let expected = on_cpu(&a, &b, shape);

    println!("{shape:?} on {}, with the time to load:", ctx.device());
    report(&ctx, &a, &b, shape, &expected, Half::from_f64)?;
    report(&ctx, &a, &b, shape, &expected, |x| x as f32)?;
    report(&ctx, &a, &b, shape, &expected, |x| x)
}

/// Tunes the precision that `narrow` gives, on matrices that keep the device busy.
fn tune<T: gemm::Variant<stored = T> + Into<f64>>(
    ctx: &Context,
    narrow: fn(f64) -> T,
) -> clbake::Result<()>
where
    Vec<T>: clbake::tuning::Output,
{
    if !T::is_supported(ctx.device()) {
        return Ok(());
    }
    let side = match ctx.device().device_type() {
        DeviceType::Gpu => 4096,
        _ => 256,
    };
    let shape = Shape {
        m: side,
        n: side,
        k: side,
    };
    let a = ctx.upload(&Vec::from_iter(
        (0..side * side).map(|i| narrow(f64::from(i).sin())),
    ))?;
    let report = gemm::tune::<T, _>(ctx, |program| product(program, &a, &a, shape))?;
    println!("{report}\n");
    Ok(())
}

/// Multiplies in the precision that `narrow` gives, and prints the time and the error.
fn report<T: gemm::Variant<stored = T> + Into<f64>>(
    ctx: &Context,
    a: &[f64],
    b: &[f64],
    shape: Shape,
    expected: &[f64],
    narrow: fn(f64) -> T,
) -> clbake::Result<()> {
    if !T::is_supported(ctx.device()) {
        println!("{:>6}: this device has no doubles", T::ID);
        return Ok(());
    }
    let start = Instant::now();
    let program = gemm::load_tuned::<T>(ctx)?;
    let product = multiply(&program, a, b, shape, narrow)?;
    let (time, error) = (start.elapsed(), largest_difference(&product, expected));
    println!("{:>6}: {time:.1?}, off by at most {error:.1e}", T::ID);
    println!("        from {}", program.origin());
    Ok(())
}

/// The left matrix has `m` rows of `k`, and the right one `k` rows of `n`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub m: u32,
    pub n: u32,
    pub k: u32,
}

/// The type of the matrices on the device chooses the variant.
pub(crate) fn multiply<T: gemm::Variant<stored = T> + Into<f64>>(
    program: &gemm::Program<T>,
    a: &[f64],
    b: &[f64],
    shape: Shape,
    narrow: fn(f64) -> T,
) -> clbake::Result<Vec<f64>> {
    let upload = |matrix: &[f64]| {
        program
            .context()
            .upload(&Vec::from_iter(matrix.iter().copied().map(narrow)))
    };
    let c = product(program, &upload(a)?, &upload(b)?, shape)?;
    Ok(c.into_iter().map(Into::into).collect())
}

fn product<T: gemm::Variant<stored = T>>(
    program: &gemm::Program<T>,
    a: &Buffer<T>,
    b: &Buffer<T>,
    Shape { m, n, k }: Shape,
) -> clbake::Result<Vec<T>> {
    let [rows, columns, depth] = [m, n, k].map(|size| size as usize);
    assert_eq!((a.len(), b.len()), (rows * depth, depth * columns));
    let c = &mut program.context().zeros(rows * columns)?;

    // The kernel's `reqd_work_group_size` is applied for us.
    let gemm::Defines { GROUP, WORK } = *program.defines();
    let items = |size: u32| (size.div_ceil(GROUP * WORK) * GROUP) as usize;
    let args = gemm::MatmulArgs { a, b, c, m, n, k };
    program.matmul()?.run([items(n), items(m)], args)?;
    c.to_vec()
}

pub(crate) fn on_cpu(a: &[f64], b: &[f64], Shape { m, n, k }: Shape) -> Vec<f64> {
    let [m, n, k] = [m, n, k].map(|size| size as usize);
    let element = |at: usize| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum();
    (0..m * n).map(element).collect()
}

fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    let differences = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    differences.max_by(f64::total_cmp).unwrap_or(0.0)
}
