//! Multiplies two matrices in half, single and double precision: three variants of one kernel.
//!
//! `cargo run --release --example matmul`

use std::time::Instant;

use clbake::{Context, Half, cl_program};

cl_program! {
    pub(crate) mod gemm = "kernels/matmul.cl",
    variants(
        half(HALF),
        single(REAL = "float"),
        double(REAL = "double") { requires = ["cl_khr_fp64"] },
    ),
    generic = true,
}

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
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
    let product = multiply(ctx, a, b, shape, narrow)?;
    let (time, error) = (start.elapsed(), largest_difference(&product, expected));
    println!("{:>6}: {time:.1?}, off by at most {error:.1e}", T::ID);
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
    ctx: &Context,
    a: &[f64],
    b: &[f64],
    Shape { m, n, k }: Shape,
    narrow: fn(f64) -> T,
) -> clbake::Result<Vec<f64>> {
    use gemm::consts::{GROUP, TILE};

    let [rows, columns, depth] = [m, n, k].map(|size| size as usize);
    assert_eq!((a.len(), b.len()), (rows * depth, depth * columns));
    let mut kernel = gemm::load::<T>(ctx)?.matmul()?;
    let a = &ctx.upload(&Vec::from_iter(a.iter().copied().map(narrow)))?;
    let b = &ctx.upload(&Vec::from_iter(b.iter().copied().map(narrow)))?;
    let c = &mut ctx.zeros(rows * columns)?;

    // The kernel's `reqd_work_group_size` is applied for us.
    let items = |size: usize| size.div_ceil(TILE as usize) * GROUP as usize;
    let range = [items(columns), items(rows)];
    // SAFETY: the matrices have the sizes given, and the kernel checks against those.
    unsafe { kernel.launch(range, gemm::MatmulArgs { a, b, c, m, n, k })? };
    Ok(c.to_vec()?.into_iter().map(Into::into).collect())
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
