//! Runs and times each program of `kernels/`, in a probe.

use std::time::Duration;

use anyhow::Result;
use clbake::{
    Buffer, Context, ErrorKind, Float4, Image2d, ImageFormat, Local, Program, Range, args,
};
use serde::{Deserialize, Serialize};

use crate::{
    measures::timed,
    peers::{Clbake, Peer},
    probe::{self, Input},
    programs::{self, BLUR, CONVOLVE, MATMUL, NBODY, SCAN, SORT, VEC_ADD},
};

/// The local sizes of the kernels that do not require one.
pub const LOCAL_SIZES: [&str; 2] = ["256", "16x16"];
const LINE: usize = 256;
const SQUARE: [usize; 2] = [16, 16];

/// A sample repeats its work for about this long, so that the cost of waiting does not show.
const SAMPLE: Duration = Duration::from_millis(10);

type Workload = fn(&Program, &Request) -> clbake::Result<Timed>;

const WORKLOADS: [(&str, &str, Workload); 7] = [
    ("vec_add", VEC_ADD, vec_add),
    ("matmul", MATMUL, matmul),
    ("convolve", CONVOLVE, convolve),
    ("sort", SORT, sort),
    ("nbody", NBODY, nbody),
    ("scan", SCAN, scan),
    ("blur", BLUR, blur),
];

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// One for each of [`programs()`].
    pub inputs: Vec<Input>,
    /// The side of the matrices: a power of two from 16. The other sizes follow from it.
    pub side: usize,
    pub samples: usize,
    /// Whether to let the other ways run before each sample.
    pub takes_turns: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Timed {
    pub samples: Vec<Duration>,
    /// Some thousands of elements from all over the first run's result.
    pub output: Vec<f64>,
}

pub fn programs() -> Result<Vec<programs::Program>> {
    WORKLOADS
        .iter()
        .map(|(name, source, _)| programs::Program::read(name, source))
        .collect()
}

/// The times of each program, or why the device or the binary cannot run it.
pub fn time_all(request: &Request) -> Result<Vec<Result<Timed, String>>> {
    let peer = Clbake(Context::new()?);
    let time = |(input, (_, _, workload)): (&Input, (_, _, Workload))| match workload(
        &peer.load(&input.read()?)?,
        request,
    ) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(Err(error.to_string())),
        timed => Ok(Ok(timed?)),
    };
    request.inputs.iter().zip(WORKLOADS).map(time).collect()
}

impl Request {
    fn time<T: Into<f64>>(
        &self,
        ctx: &Context,
        mut run: impl FnMut() -> clbake::Result<()>,
        result: impl FnOnce() -> clbake::Result<Vec<T>>,
    ) -> clbake::Result<Timed> {
        run()?;
        let output = result()?;
        // An odd stride meets every column and channel.
        let stride = (output.len() / 4096) | 1;
        let output = output.into_iter().step_by(stride).map(Into::into).collect();

        let mut sample = |runs: u32| {
            let ((), time) = timed(|| {
                (0..runs)
                    .try_for_each(|_| run())
                    .and_then(|()| ctx.finish())
            })?;
            Ok(time / runs)
        };
        let runs = SAMPLE.div_duration_f64(sample(1)?).clamp(1.0, 200.0) as u32;
        let samples = (0..self.samples).map(|_| {
            if self.takes_turns {
                probe::pass();
            }
            sample(runs)
        });
        Ok(Timed {
            samples: samples.collect::<clbake::Result<_>>()?,
            output,
        })
    }
}

fn vec_add(program: &Program, request: &Request) -> clbake::Result<Timed> {
    let (ctx, len) = (program.context(), 4 * request.side.pow(2));
    let (a, b, out) = (reals(ctx, len)?, reals(ctx, len)?, ctx.zeros::<f32>(len)?);
    let (mut kernel, range) = (program.kernel("vec_add")?, Range::new(len).local(LINE));
    // SAFETY: each buffer has `len` elements.
    let run = || unsafe { kernel.launch(range, args![&a, &b, &out, len as u32]) };
    request.time(ctx, run, || out.to_vec())
}

fn matmul(program: &Program, request: &Request) -> clbake::Result<Timed> {
    let (ctx, side, len) = (program.context(), request.side as u32, request.side.pow(2));
    let (a, b, c) = (reals(ctx, len)?, reals(ctx, len)?, ctx.zeros::<f32>(len)?);
    let (mut kernel, range) = (
        program.kernel("matmul")?,
        Range::new([request.side / 4; 2]).round_up(),
    );
    // SAFETY: each buffer is a square of `side`.
    let run = || unsafe { kernel.launch(range, args![&a, &b, &c, side, side, side]) };
    request.time(ctx, run, || c.to_vec())
}

fn convolve(program: &Program, request: &Request) -> clbake::Result<Timed> {
    let (ctx, side) = (program.context(), 2 * request.side);
    let (source, weights) = (reals(ctx, side * side)?, reals(ctx, 7 * 7)?);
    let (target, width) = (ctx.zeros::<f32>(side * side)?, side as i32);
    let mut kernel = program.kernel("convolve")?;
    // SAFETY: the grids are squares of `side`, and the default filter is one of 7.
    let run =
        || unsafe { kernel.launch([side; 2], args![&source, &weights, &target, width, width]) };
    request.time(ctx, run, || target.to_vec())
}

/// The network does the same work on keys that are sorted already.
fn sort(program: &Program, request: &Request) -> clbake::Result<Timed> {
    const BLOCK: u32 = 8;
    let (ctx, len) = (program.context(), request.side.pow(2));
    let keys = ctx.upload(&Vec::from_iter(noise(len)))?;
    let mut sort_blocks = program.kernel("sort_blocks")?;
    let (mut merge_far, mut merge_blocks) = (
        program.kernel("merge_far")?,
        program.kernel("merge_blocks")?,
    );
    // SAFETY: the keys are a power of two, and the launches are those that sort.cl lists.
    let run = || unsafe {
        sort_blocks.launch(len / 2, args![&keys])?;
        for run in BLOCK + 1..=len.ilog2() {
            for distance in (BLOCK..run).rev() {
                merge_far.launch(len / 2, args![&keys, 1u32 << run, 1u32 << distance])?;
            }
            merge_blocks.launch(len / 2, args![&keys, 1u32 << run])?;
        }
        Ok(())
    };
    request.time(ctx, run, || keys.to_vec())
}

fn nbody(program: &Program, request: &Request) -> clbake::Result<Timed> {
    let (ctx, count) = (
        program.context(),
        request.side.pow(2).div_ceil(128).next_multiple_of(64),
    );
    // A `Body` is as large as three `float4`, and any numbers will do.
    let before = reals(ctx, count * 12)?.cast::<[Float4; 3]>()?;
    let after = ctx.zeros::<[Float4; 3]>(count)?;
    let step = [0.001f32.to_bits(), 0.1f32.to_bits(), count as u32];
    let mut kernel = program.kernel("advance")?;
    // SAFETY: each buffer has `count` bodies, and `step` is laid out as a `Step`.
    let run = || unsafe { kernel.launch(count, args![&before, &after, step]) };
    // The lanes that are padding may hold anything.
    let velocities = |bodies: Vec<[Float4; 3]>| {
        bodies
            .iter()
            .flat_map(|body| &body[1][..3])
            .copied()
            .collect()
    };
    request.time(ctx, run, || after.to_vec().map(velocities))
}

fn scan(program: &Program, request: &Request) -> clbake::Result<Timed> {
    let (ctx, len) = (program.context(), 4 * request.side.pow(2));
    let (values, totals) = (
        ctx.upload(&Vec::from_iter(noise(len)))?,
        ctx.zeros::<u32>(len / LINE)?,
    );
    let (mut kernel, range) = (program.kernel("scan_blocks")?, Range::new(len).local(LINE));
    let scratch = Local::<u32>::new(2 * LINE);
    // SAFETY: there are `len` values, a total for each group and scratch for each work-item.
    let run = || unsafe { kernel.launch(range, args![&values, &totals, scratch, len as u32]) };
    request.time(ctx, run, || values.to_vec())
}

fn blur(program: &Program, request: &Request) -> clbake::Result<Timed> {
    let (ctx, size) = (
        program.context(),
        [request.side.pow(2).div_ceil(2048).max(16); 2],
    );
    let (mut kernel, range) = (program.kernel("blur")?, Range::new(size).local(SQUARE));
    let pixels = Vec::from_iter(noise(4 * size[0] * size[1]).map(|bits| (bits >> 24) as u8));
    let source = Image2d::upload(ctx, size, ImageFormat::RGBA_UNORM8, &pixels)?;
    let target = Image2d::zeros(ctx, size, ImageFormat::RGBA_FLOAT)?;
    // SAFETY: the kernel checks its coordinates.
    let run = || unsafe { kernel.launch(range, args![&source, &target, 1.0f32]) };
    request.time(ctx, run, || target.to_vec::<f32>())
}

pub fn noise(len: usize) -> impl Iterator<Item = u32> {
    let mix = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(2_654_435_761);
    (1..=len as u32).map(mix).map(mix)
}

/// Numbers from 0 to 1.
pub fn reals(ctx: &Context, len: usize) -> clbake::Result<Buffer<f32>> {
    ctx.upload(&Vec::from_iter(
        noise(len).map(|bits| bits as f32 / u32::MAX as f32),
    ))
}
