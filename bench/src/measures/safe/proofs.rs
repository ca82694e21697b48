//! The cost of a proved `run`: batches of tiny launches, whose buffers and sizes change each time, so
//! that no proof can be used twice in a row.

use anyhow::{Result, ensure};
use clbake::{Context, cl_program};

use super::{Method, enqueue};
use crate::{
    bench::Bench,
    heap,
    measures::{timed, turns},
    peers::{Code, Peer, Raw},
    programs::{MATMUL, VEC_ADD},
    report::{Limit, Report},
};

cl_program!("../kernels/vec_add.cl");
cl_program!("../kernels/matmul.cl");

/// The elements of each buffer: so few that the kernel takes no time.
const LEN: usize = 64;
const GROUP: [usize; 2] = [matmul::consts::GROUP as usize; 2];

/// `None` stands for raw calls.
const WAYS: [(&str, Option<Method>); 3] = [
    ("run", Some(Method::Run)),
    ("launch", Some(Method::Launch)),
    ("raw calls", None),
];

/// One kernel with few conditions to check, and one with many.
#[derive(Clone, Copy)]
enum Subject {
    VecAdd,
    Matmul,
}

/// One way to make the launches.
trait Batches {
    /// Makes `count` launches, and waits for them.
    fn launch(&mut self, count: u32) -> Result<()>;

    fn outputs(&self) -> Result<[Vec<f32>; 2]>;
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (batch, batches) = bench.full_or_quick((1000, 20), (10, 1));
    let mut allocations = 0;
    for (name, subject) in [("vec_add", Subject::VecAdd), ("matmul", Subject::Matmul)] {
        let mut samples = [const { Vec::new() }; WAYS.len()];
        // One context can be a little faster than another for as long as it lives.
        for _ in 0..bench.samples() {
            let mut ways: Vec<Box<dyn Batches>> = Vec::new();
            for (_, method) in WAYS {
                let mut way: Box<dyn Batches> = match method {
                    Some(method) => Box::new(Typed::new(subject, method)?),
                    None => Box::new(RawCalls::new(bench, subject, name)?),
                };
                way.launch(batch)?;
                ways.push(way);
            }
            for turn in turns(WAYS.len(), batches) {
                let (time, allocated) = heap::watch(|| timed(|| ways[turn].launch(batch)));
                samples[turn].push(time?.1.as_secs_f64() / f64::from(batch));
                if WAYS[turn].1 == Some(Method::Run) {
                    allocations += allocated.calls;
                }
            }
            let expected = ways[WAYS.len() - 1].outputs()?;
            for way in &ways {
                let is_right = way.outputs()? == expected && expected[0][0] != 0.0;
                ensure!(is_right, "wrong result of {name}");
            }
        }
        let measure = format!("Launch of {name}, with new sizes");
        let medians = (WAYS.iter().zip(samples))
            .map(|((way, _), samples)| report.seconds(&measure, way, samples));
        let medians = Vec::from_iter(medians);
        let target = format!("Proved run of {name} / raw calls");
        report.judge(target, Limit::AtMost(1.05), medians[0] / medians[2]);
    }
    let target = "Heap allocations in all proved runs";
    report.judge(target, Limit::AtMost(0.0), allocations as f64);
    Ok(())
}

/// The `n` of `vec_add` in launch number `index`. The range keeps the kernel within its buffers.
fn length(index: u32) -> u32 {
    LEN as u32 + index
}

/// The `m`, `n` and `k` of `matmul` in launch number `index`.
fn shape(index: u32) -> [u32; 3] {
    [3, 5, 7].map(|period| 1 + index % period)
}

struct Buffers<B> {
    /// Launches take the first input and the output in turns.
    a: [B; 2],
    b: B,
    out: [B; 2],
}

impl<B> Buffers<B> {
    fn new(upload: impl Fn(&[f32]) -> Result<B>) -> Result<Self> {
        let filled = |value: f32| upload(&[value; LEN]);
        Ok(Self {
            a: [filled(1.0)?, filled(2.0)?],
            b: filled(3.0)?,
            out: [filled(0.0)?, filled(0.0)?],
        })
    }

    fn of_launch(&mut self, index: u32) -> (&B, &B, &mut B) {
        let side = index as usize % 2;
        (&self.a[side], &self.b, &mut self.out[side])
    }
}

struct Typed {
    subject: Subject,
    method: Method,
    add: vec_add::VecAddKernel,
    multiply: matmul::MatmulKernel,
    buffers: Buffers<clbake::Buffer<f32>>,
    ctx: Context,
}

impl Typed {
    fn new(subject: Subject, method: Method) -> Result<Self> {
        let ctx = Context::new()?;
        ctx.set_cache(None);
        Ok(Self {
            subject,
            method,
            add: vec_add::load(&ctx)?.vec_add()?,
            multiply: matmul::load(&ctx)?.matmul()?,
            buffers: Buffers::new(|data| Ok(ctx.upload(data)?))?,
            ctx,
        })
    }
}

impl Batches for Typed {
    fn launch(&mut self, count: u32) -> Result<()> {
        for index in 0..count {
            let (a, b, out) = self.buffers.of_launch(index);
            match self.subject {
                Subject::VecAdd => {
                    let n = length(index);
                    enqueue!(
                        self.method,
                        self.add,
                        LEN,
                        vec_add::VecAddArgs { a, b, out, n }
                    )?;
                }
                Subject::Matmul => {
                    let (c, [m, n, k]) = (out, shape(index));
                    let args = matmul::MatmulArgs { a, b, c, m, n, k };
                    enqueue!(self.method, self.multiply, GROUP, args)?;
                }
            }
        }
        Ok(self.ctx.finish()?)
    }

    fn outputs(&self) -> Result<[Vec<f32>; 2]> {
        let [even, odd] = &self.buffers.out;
        Ok([even.to_vec()?, odd.to_vec()?])
    }
}

struct RawCalls {
    subject: Subject,
    kernel: <Raw as Peer>::Adder,
    buffers: Buffers<<Raw as Peer>::Buffer>,
    raw: Raw,
}

impl RawCalls {
    fn new(bench: &Bench, subject: Subject, name: &str) -> Result<Self> {
        let source = match subject {
            Subject::VecAdd => VEC_ADD,
            Subject::Matmul => MATMUL,
        };
        let raw = Raw::open(bench.address)?;
        let buffers = Buffers::new(|data| raw.upload(data))?;
        let program = raw.load(&Code::Source(source.to_owned()))?;
        Ok(Self {
            subject,
            kernel: raw.kernel_with_second_input(&program, name, &buffers.b)?,
            buffers,
            raw,
        })
    }
}

impl Batches for RawCalls {
    fn launch(&mut self, count: u32) -> Result<()> {
        let Self { raw, kernel, .. } = self;
        for index in 0..count {
            let (a, _, out) = self.buffers.of_launch(index);
            let (sizes, global, local): (&[u32], &[usize], _) = match self.subject {
                Subject::VecAdd => (&[length(index)], &[LEN], None),
                Subject::Matmul => (&shape(index), &GROUP, Some(&GROUP[..])),
            };
            // SAFETY: `run` has let the same launch through.
            unsafe { raw.launch(kernel, [a, out], sizes, global, local)? };
        }
        raw.finish()
    }

    fn outputs(&self) -> Result<[Vec<f32>; 2]> {
        let [even, odd] = &self.buffers.out;
        Ok([self.raw.download(even)?, self.raw.download(odd)?])
    }
}
