//! Kernel speed: `run` in a program with guards, against `launch` of the unchanged kernel.

use std::time::Duration;

use anyhow::{Result, ensure};
use clbake::{
    Buffer, Context, DeviceType, Image2d, ImageFormat, Local, Range, bytemuck::Pod, cl_program,
};

use super::{Method, enqueue};
use crate::{
    bench::Bench,
    measures::{
        kernels::workloads::{noise, reals},
        timed, turns,
    },
    report::{Limit, Report},
};

cl_program!("../kernels/vec_add.cl", guard = true);
cl_program!("../kernels/matmul.cl", guard = true);
cl_program!("../kernels/convolve.cl", guard = true);
cl_program!("../kernels/sort.cl", guard = true);
cl_program!("../kernels/nbody.cl", guard = true);
cl_program!("../kernels/scan.cl", guard = true);
cl_program!("../kernels/blur.cl", guard = true);
cl_program!("kernels/dense.cl", guard = true);
cl_program!("kernels/indexed.cl", guard = true);

const LINE: usize = 256;
const SQUARE: [usize; 2] = [16, 16];
const METHODS: [(&str, Method); 2] = [("run", Method::Run), ("launch", Method::Launch)];

/// A sample repeats its work for about this long, so that the cost of waiting does not show.
const SAMPLE: Duration = Duration::from_millis(10);

struct Comparison<'a> {
    ctx: &'a Context,
    /// The side of the matrices: a power of two from 64. The other sizes follow from it.
    side: usize,
    samples: usize,
    report: &'a mut Report,
    ratios: Vec<f64>,
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let is_gpu = bench.device.device_type() == DeviceType::Gpu;
    let ctx = &Context::new()?;
    ctx.set_cache(None);
    let mut comparison = Comparison {
        ctx,
        side: bench.full_or_quick(if is_gpu { 2048 } else { 512 }, 64),
        samples: bench.full_or_quick(3, 1) * bench.samples(),
        report,
        ratios: Vec::new(),
    };
    comparison.vec_add()?;
    comparison.matmul()?;
    comparison.convolve()?;
    comparison.sort()?;
    comparison.nbody()?;
    comparison.scan()?;
    comparison.blur()?;
    comparison.dense()?;
    comparison.sparse_product()?;
    comparison.histogram()?;

    let ratios = comparison.ratios;
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    report.judge(
        "Run with guards / launch, geometric mean",
        Limit::AtMost(1.1),
        mean,
    );
    Ok(())
}

impl Comparison<'_> {
    /// Times `work` by each method. Each must make the same values of what `out` holds now. Bytes
    /// are not compared, because a `float3` has a lane that may hold anything.
    fn time<T: Pod + PartialEq>(
        &mut self,
        name: &str,
        out: &mut Buffer<T>,
        mut work: impl FnMut(Method, &mut Buffer<T>) -> clbake::Result<()>,
    ) -> Result<()> {
        let (initial, mut results) = (out.to_vec()?, Vec::new());
        for (_, method) in METHODS {
            out.write(&initial)?;
            work(method, out)?;
            results.push(out.to_vec()?);
        }
        ensure!(results[0] != initial, "{name} has changed nothing");
        ensure!(
            results[0] == results[1],
            "{name} gives another result with `run`"
        );

        let mut sample = |method: Method, repeats: u32| -> clbake::Result<Duration> {
            let ((), time) = timed(|| {
                (0..repeats).try_for_each(|_| work(method, out))?;
                self.ctx.finish()
            })?;
            Ok(time / repeats)
        };
        let once = sample(Method::Launch, 1)?;
        let repeats = SAMPLE.div_duration_f64(once).clamp(1.0, 200.0) as u32;
        let mut samples = [const { Vec::new() }; METHODS.len()];
        for turn in turns(METHODS.len(), self.samples) {
            samples[turn].push(sample(METHODS[turn].1, repeats)?);
        }
        let measure = format!("Kernel {name}, with guards");
        let medians = (METHODS.iter().zip(samples))
            .map(|((way, _), samples)| self.report.times(&measure, way, samples));
        let medians = Vec::from_iter(medians);
        self.ratios.push(medians[0] / medians[1]);
        Ok(())
    }

    fn vec_add(&mut self) -> Result<()> {
        let (ctx, len) = (self.ctx, 4 * self.side.pow(2));
        let (a, b, n) = (&reals(ctx, len)?, &reals(ctx, len)?, len as u32);
        let (mut kernel, range) = (vec_add::load(ctx)?.vec_add()?, Range::new(len).local(LINE));
        self.time("vec_add", &mut ctx.zeros(len)?, |method, out| {
            enqueue!(method, kernel, range, vec_add::VecAddArgs { a, b, out, n })
        })
    }

    fn matmul(&mut self) -> Result<()> {
        let (ctx, len, [m, n, k]) = (self.ctx, self.side.pow(2), [self.side as u32; 3]);
        let (a, b) = (&reals(ctx, len)?, &reals(ctx, len)?);
        let (mut kernel, range) = (matmul::load(ctx)?.matmul()?, [self.side / 4; 2]);
        self.time("matmul", &mut ctx.zeros(len)?, |method, c| {
            enqueue!(
                method,
                kernel,
                range,
                matmul::MatmulArgs { a, b, c, m, n, k }
            )
        })
    }

    fn convolve(&mut self) -> Result<()> {
        let (ctx, side) = (self.ctx, 2 * self.side);
        let (source, weights) = (&reals(ctx, side * side)?, &reals(ctx, 7 * 7)?);
        let (mut kernel, [width, height]) = (convolve::load(ctx)?.convolve()?, [side as i32; 2]);
        self.time(
            "convolve",
            &mut ctx.zeros(side * side)?,
            |method, target| {
                let args = convolve::ConvolveArgs {
                    source,
                    weights,
                    target,
                    width,
                    height,
                };
                enqueue!(method, kernel, [side; 2], args)
            },
        )
    }

    /// The network does the same work on keys that are sorted already.
    fn sort(&mut self) -> Result<()> {
        let (len, program) = (self.side.pow(2), sort::load(self.ctx)?);
        let (mut sort_blocks, mut merge_far) = (program.sort_blocks()?, program.merge_far()?);
        let (mut merge_blocks, block) = (program.merge_blocks()?, sort::consts::BLOCK.ilog2());
        let keys = &mut self.ctx.upload(&Vec::from_iter(noise(len)))?;
        self.time("sort", keys, |method, keys| {
            enqueue!(method, sort_blocks, len / 2, sort::SortBlocksArgs { keys })?;
            for level in block + 1..=len.ilog2() {
                let run = 1 << level;
                for distance in (block..level).rev().map(|level| 1 << level) {
                    enqueue!(
                        method,
                        merge_far,
                        len / 2,
                        sort::MergeFarArgs {
                            keys,
                            run,
                            distance
                        }
                    )?;
                }
                enqueue!(
                    method,
                    merge_blocks,
                    len / 2,
                    sort::MergeBlocksArgs { keys, run }
                )?;
            }
            Ok(())
        })
    }

    fn nbody(&mut self) -> Result<()> {
        let (ctx, count) = (
            self.ctx,
            self.side.pow(2).div_ceil(128).next_multiple_of(64),
        );
        // Any numbers will do.
        let before = &reals(ctx, count * size_of::<nbody::Body>() / 4)?.cast()?;
        let step = nbody::Step {
            dt: 0.001,
            softening: 0.1,
            count: count as u32,
        };
        let mut kernel = nbody::load(ctx)?.advance()?;
        self.time("nbody", &mut ctx.zeros(count)?, |method, after| {
            enqueue!(
                method,
                kernel,
                count,
                nbody::AdvanceArgs {
                    before,
                    after,
                    step
                }
            )
        })
    }

    fn scan(&mut self) -> Result<()> {
        let (ctx, len) = (self.ctx, 4 * self.side.pow(2));
        let (values, totals) = (
            &mut ctx.upload(&Vec::from_iter(noise(len)))?,
            &mut ctx.zeros(len / LINE)?,
        );
        let (mut kernel, range) = (scan::load(ctx)?.scan_blocks()?, Range::new(len).local(LINE));
        self.time("scan", values, |method, values| {
            let (scratch, n) = (Local::new(2 * LINE), len as u32);
            enqueue!(
                method,
                kernel,
                range,
                scan::ScanBlocksArgs {
                    values,
                    totals,
                    scratch,
                    n
                }
            )
        })
    }

    /// Its time includes a copy of the result into a buffer, which takes far less than the kernel.
    fn blur(&mut self) -> Result<()> {
        let (ctx, size) = (self.ctx, [self.side.pow(2).div_ceil(2048).max(16); 2]);
        let (format, len) = (ImageFormat::RGBA_UNORM8, 4 * size[0] * size[1]);
        let pixels = Vec::from_iter(noise(len).map(|bits| (bits >> 24) as u8));
        let source = &Image2d::upload(ctx, size, format, &pixels)?;
        let target = &mut Image2d::zeros(ctx, size, format)?;
        let (mut kernel, range) = (blur::load(ctx)?.blur()?, Range::new(size).local(SQUARE));
        self.time("blur", &mut ctx.zeros::<u8>(len)?, |method, out| {
            enqueue!(
                method,
                kernel,
                range,
                blur::BlurArgs {
                    source,
                    target,
                    sigma: 1.0
                }
            )?;
            target.copy_to_buffer(out)
        })
    }

    fn dense(&mut self) -> Result<()> {
        let (ctx, side, program) = (self.ctx, self.side, dense::load(self.ctx)?);
        let line = |len: usize| (Range::new(len).local(LINE), len, len);
        let square =
            |items: usize, side: usize| (Range::new([items; 2]).local(SQUARE), side, side * side);
        for (name, (range, n, len)) in [
            ("add", line(4 * side * side)),
            ("gather", line(side * side)),
            ("naive_product", square(side / 2, side / 2)),
            ("stencil", square(2 * side, 2 * side)),
            ("tiled_product", square(side / 4, side)),
            ("tiled_filter", square(2 * side, 2 * side)),
        ] {
            let (a, b, n) = (&reals(ctx, len)?, &reals(ctx, len)?, n as u32);
            let mut kernel: dense::AddKernel = program.kernel_as(name)?;
            self.time(name, &mut ctx.zeros(len)?, |method, c| {
                enqueue!(method, kernel, range, dense::AddArgs { a, b, c, n })
            })?;
        }
        Ok(())
    }

    /// A row has from 1 to 31 entries, within 1,024 columns of the diagonal.
    fn sparse_product(&mut self) -> Result<()> {
        let (ctx, len) = (self.ctx, self.side.pow(2) / 4);
        let (mut starts, mut columns, mut offsets) = (vec![0], Vec::new(), noise(31 * len));
        for (row, bits) in (0..).zip(noise(len)) {
            let offsets = offsets.by_ref().take(1 + (bits >> 8) as usize % 31);
            columns.extend(offsets.map(|bits| (row + (bits >> 22)) % len as u32));
            starts.push(columns.len() as u32);
        }
        let (values, x) = (&reals(ctx, columns.len())?, &reals(ctx, len)?);
        let (starts, columns, rows) = (&ctx.upload(&starts)?, &ctx.upload(&columns)?, len as u32);
        let (mut kernel, range) = (
            indexed::load(ctx)?.sparse_product()?,
            Range::new(len).local(LINE),
        );
        self.time("sparse_product", &mut ctx.zeros(len)?, |method, y| {
            let args = indexed::SparseProductArgs {
                starts,
                columns,
                values,
                x,
                y,
                rows,
            };
            enqueue!(method, kernel, range, args)
        })
    }

    fn histogram(&mut self) -> Result<()> {
        let (ctx, len, bins) = (
            self.ctx,
            4 * self.side.pow(2),
            indexed::consts::BINS as usize,
        );
        let values = &ctx.upload(&Vec::from_iter(noise(len).map(|bits| bits >> 24)))?;
        let (mut kernel, n) = (indexed::load(ctx)?.histogram()?, len as u32);
        self.time("histogram", &mut ctx.zeros(bins)?, |method, counts| {
            enqueue!(
                method,
                kernel,
                len / 64,
                indexed::HistogramArgs { values, counts, n }
            )
        })
    }
}
