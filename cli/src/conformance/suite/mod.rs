//! Programs with their launches, and how close the results must be.
//!
//! A kernel that needs an optional feature stands under `#ifdef`, so that a device without it runs
//! the rest.

mod algorithms;
mod builtins;
mod expressions;
mod features;
mod later;

use std::io;

use clbake::opencl3::memory::{
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_BUFFER,
    CL_MEM_OBJECT_IMAGE2D,
};
use clbake_bundle::{BakedProgram, Build, Digest, PackedInterface, Task, sha256};
use serde::{Deserialize, Serialize};

pub fn all() -> Vec<Case> {
    vec![
        algorithms::all(),
        features::language(),
        features::aggregates(),
        features::wide_ranges(),
        features::version_3(),
        features::images(),
        features::idioms(),
        later::version_2(),
        later::work_groups(),
        later::sub_groups(),
        builtins::math(),
        builtins::gamma(),
        builtins::relaxed_math(),
        builtins::exact_math(),
        builtins::integers(),
        builtins::conversions(),
        expressions::integers(),
    ]
}

pub struct Case {
    pub name: &'static str,
    pub text: String,
    pub options: &'static str,
    pub launches: Vec<Launch>,
}

impl Case {
    /// What `bake --from-job` takes.
    pub fn task(&self) -> Task {
        task(self.name, &self.text, self.options)
    }

    /// The `source` of its task's program.
    pub fn digest(&self) -> Digest {
        digest(self.name, &self.text, self.options)
    }
}

/// A task with one build of `text`.
pub fn task(name: &str, text: &str, options: &str) -> Task {
    let request = clbake_frontend::Request {
        files: vec![format!("{name}.cl")],
        ..Default::default()
    };
    let open = &mut |_: &str| Ok(Box::new(io::Cursor::new(text.to_owned())) as _);
    let reading = clbake_analyzer::read(&request, open);
    let digest = digest(name, text, options);
    Task {
        package: "tests".into(),
        module: name.into(),
        program: BakedProgram {
            name: name.into(),
            id: digest,
            source: digest,
            interface: PackedInterface::new(&reading.interface).expect("the interface is small"),
            entries: Vec::new(),
        },
        options: options.into(),
        builds: vec![Build {
            defines: String::new(),
            text: reading.flat.text,
            lines: reading.flat.lines.encode(),
            required_sizes: Vec::new(),
            is_winner: false,
        }],
        text_hash: None,
        requires: Vec::new(),
        unlisted: Vec::new(),
    }
}

fn digest(name: &str, text: &str, options: &str) -> Digest {
    sha256(&[name, text, options].map(str::as_bytes))
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub global: Vec<usize>,
    /// Empty to leave it to the driver.
    pub local: Vec<usize>,
    pub offset: [usize; 3],
    pub args: Vec<Arg>,
    /// The index of the argument that is compared. Only buffers and images come before it.
    pub output: usize,
    /// The parts of the output, which are of equal size.
    pub parts: Vec<(String, Check)>,
    /// The right output, where the driver's own build cannot be trusted.
    pub known: Option<Vec<u8>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Arg {
    Buffer(#[serde(with = "serde_bytes")] Vec<u8>),
    Value(Vec<u8>),
    Local(usize),
    /// The kind of memory object, the channel order and type, and the pixels.
    Image(u32, (u32, u32), Vec<u8>),
    /// Whether coordinates are normalised, the addressing mode and the filter.
    Sampler(bool, u32, u32),
}

/// The pixels of an image along each axis that it has.
pub const SIDE: usize = 8;

/// How many axes an image of this kind has, with that of an array's layers.
pub fn axes(kind: u32) -> u32 {
    match kind {
        CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => 1,
        CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE1D_ARRAY => 2,
        _ => 3,
    }
}

/// When two results count as the same.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Check {
    Bytes,
    Float(Tolerance),
    Double(Tolerance),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Tolerance {
    /// Units in the last place.
    Ulps(u32),
    /// Units in the last place of a number that is at least 1, for results that can cancel.
    Near(u32),
}

/// Reproducible bits that look random.
pub fn noise(index: usize) -> u64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 29)
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        .rotate_left(32)
}
