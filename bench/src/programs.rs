//! The programs that are measured, and the results that they must give.

use std::{fmt, io};

use anyhow::{Result, bail, ensure};
use clbake_bundle::{Digest, sha256};
use clbake_frontend::{Reading, Request};
use serde::{Deserialize, Serialize};

pub const VEC_ADD: &str = include_str!("../../kernels/vec_add.cl");
pub const MATMUL: &str = include_str!("../../kernels/matmul.cl");
pub const CONVOLVE: &str = include_str!("../../kernels/convolve.cl");
pub const SORT: &str = include_str!("../../kernels/sort.cl");
pub const NBODY: &str = include_str!("../../kernels/nbody.cl");
pub const SCAN: &str = include_str!("../../kernels/scan.cl");
pub const BLUR: &str = include_str!("../../kernels/blur.cl");
const BODY_H: &str = include_str!("../../kernels/include/body.h");

/// What `cl_program!` passes by default, and so what every peer passes.
pub const OPTIONS: &str = "-cl-std=CL1.2";

/// A [`Call`] works on square matrices of this side.
const SIDE: usize = 64;
/// The length of each buffer of a [`Call`].
pub const LEN: usize = SIDE * SIDE;

/// A program, as the macro would have read it.
pub struct Program {
    pub name: String,
    /// As written, which is what the peers get.
    pub source: String,
    pub reading: Reading,
}

impl Program {
    pub fn read(name: &str, source: &str) -> Result<Self> {
        let file = format!("{name}.cl");
        let request = Request {
            files: vec![file.clone()],
            ..Request::default()
        };
        let reading = clbake_analyzer::read(&request, &mut |path| match path {
            "include/body.h" => Ok(Box::new(BODY_H.as_bytes())),
            _ if path == file => Ok(Box::new(io::Cursor::new(source.to_owned()))),
            _ => Err(io::ErrorKind::NotFound.into()),
        });
        if let Some(error) = reading.errors().next() {
            bail!("cannot read {file}: {}", error.message);
        }
        Ok(Self {
            name: name.to_owned(),
            source: source.to_owned(),
            reading,
        })
    }

    pub fn digest(&self) -> Digest {
        sha256(&[self.reading.flat.text.as_bytes()])
    }
}

/// The programs whose start-up is measured.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Size {
    /// Vector addition
    Small,
    /// Matrix multiplication, convolution and sort
    Realistic,
    /// 41 generated kernels of unrolled transcendental functions
    Heavy,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Small => "small",
            Self::Realistic => "realistic",
            Self::Heavy => "heavy",
        })
    }
}

/// A program, with a first launch and what that must give.
pub struct Workload {
    pub program: Program,
    pub call: Call,
    expected: Vec<f64>,
}

/// A launch of a kernel that takes two [`inputs`], an output and then `sizes`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub kernel: String,
    pub sizes: Vec<u32>,
    pub global: [usize; 2],
    pub local: Option<[usize; 2]>,
}

pub fn inputs() -> [Vec<f32>; 2] {
    [f32::sin, f32::cos].map(|wave| (0..LEN).map(|i| wave(i as f32)).collect())
}

impl Workload {
    pub fn small() -> Result<Self> {
        Self::elementwise(Program::read("small", VEC_ADD)?, "vec_add", |a, b| a + b)
    }

    pub fn realistic() -> Result<Self> {
        let source = [MATMUL, CONVOLVE, SORT].join("#undef GROUP\n");
        let [a, b] = inputs();
        let element = |at: usize| {
            let term = |i: usize| f64::from(a[at / SIDE * SIDE + i] * b[i * SIDE + at % SIDE]);
            (0..SIDE).map(term).sum()
        };
        Ok(Self {
            program: Program::read("realistic", &source)?,
            call: Call {
                kernel: "matmul".into(),
                sizes: vec![SIDE as u32; 3],
                global: [16, 16],
                local: Some([16, 16]),
            },
            expected: (0..LEN).map(element).collect(),
        })
    }

    /// `kernels` different kernels, each of `rounds` lines of four transcendental functions.
    pub fn generated(kernels: usize, rounds: usize) -> Result<Self> {
        let program = Program::read("generated", &generate(kernels, rounds))?;
        Self::elementwise(program, "wave_0", |a, b| {
            (0..rounds).fold(a, |x, round| {
                let phase = phase(0, round);
                0.4 * (x + phase).sin()
                    + 0.3 * (x * b - phase).cos()
                    + 0.2 * (-x * x).exp()
                    + 0.1 * (phase + x * x).ln()
            })
        })
    }

    fn elementwise(program: Program, kernel: &str, f: impl Fn(f64, f64) -> f64) -> Result<Self> {
        let [a, b] = inputs();
        Ok(Self {
            program,
            call: Call {
                kernel: kernel.into(),
                sizes: vec![LEN as u32],
                global: [LEN, 1],
                local: None,
            },
            expected: a
                .into_iter()
                .zip(b)
                .map(|(a, b)| f(a.into(), b.into()))
                .collect(),
        })
    }

    pub fn verify(&self, output: &[f32]) -> Result<()> {
        verify(
            &Vec::from_iter(output.iter().copied().map(f64::from)),
            &self.expected,
            1e-4,
        )
    }
}

/// Fails unless each number is within `tolerance`, which is relative above 1.
pub fn verify(actual: &[f64], expected: &[f64], tolerance: f64) -> Result<()> {
    ensure!(
        actual.len() == expected.len(),
        "wrong result: it has {} elements",
        actual.len()
    );
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        ensure!(
            (actual - expected).abs() <= tolerance * expected.abs().max(1.0),
            "wrong result: element {index} is {actual}, not {expected}"
        );
    }
    Ok(())
}

pub fn generate(kernels: usize, rounds: usize) -> String {
    let mut text = String::new();
    for kernel in 0..kernels {
        text += &format!(
            "kernel void wave_{kernel}(global const float *a, global const float *b, \
             global float *out, uint n) {{\n    \
             size_t i = get_global_id(0);\n    \
             if (i >= n) return;\n    \
             float x = a[i], y = b[i];\n"
        );
        for round in 0..rounds {
            let phase = phase(kernel, round);
            text += &format!(
                "    x = 0.4f * sin(x + {phase:?}f) + 0.3f * cos(x * y - {phase:?}f) \
                 + 0.2f * exp(-x * x) + 0.1f * log({phase:?}f + x * x);\n"
            );
        }
        text += "    out[i] = x;\n}\n\n";
    }
    text
}

/// Makes each line differ, so that a compiler can share no work.
fn phase(kernel: usize, round: usize) -> f64 {
    1.0 + kernel as f64 / 1024.0 + round as f64 / 16.0
}

#[test]
fn wrong_results_are_refused() {
    assert!(verify(&[1.0, 1000.05], &[1.0, 1000.0], 1e-4).is_ok());
    for wrong in [&[1.0, 1001.0][..], &[f64::NAN, 1000.0], &[1.0]] {
        assert!(verify(wrong, &[1.0, 1000.0], 1e-4).is_err());
    }
}
