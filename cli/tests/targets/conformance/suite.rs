//! Programs with their launches, and how close the results must be.

use std::{fmt, io};

use clbake_bundle::{BakedProgram, Build, Digest, PackedInterface, Task, sha256};

use super::{builtins, expressions, features, kernels};

pub fn all() -> Vec<Case> {
    let mut cases = kernels::all();
    cases.extend([
        features::language(),
        features::aggregates(),
        features::wide_ranges(),
        features::version_3(),
        features::images(),
        builtins::math(),
        builtins::gamma(),
        builtins::relaxed_math(),
        builtins::exact_math(),
        builtins::integers(),
        builtins::conversions(),
        expressions::integers(),
    ]);
    cases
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
            interface: PackedInterface::new(&reading.interface).unwrap(),
            entries: Vec::new(),
        },
        options: options.into(),
        builds: vec![Build {
            defines: String::new(),
            text: reading.flat.text,
            lines: reading.flat.lines.encode(),
        }],
        text_hash: None,
        unlisted: Vec::new(),
    }
}

fn digest(name: &str, text: &str, options: &str) -> Digest {
    sha256(&[name, text, options].map(str::as_bytes))
}

#[derive(Default)]
pub struct Launch {
    pub kernel: String,
    pub global: Vec<usize>,
    /// Empty to leave it to the driver.
    pub local: Vec<usize>,
    pub offset: [usize; 3],
    pub args: Vec<Arg>,
    /// The index of the argument that is compared. Only buffers and images come before it.
    pub output: usize,
    /// Whether the output's byte at an index means nothing.
    pub padding: Option<fn(usize) -> bool>,
    /// The parts of the output, which are of equal size.
    pub parts: Vec<(String, Check)>,
    /// The right output, where the driver's own build cannot be trusted.
    pub known: Option<Vec<u8>>,
}

#[derive(Clone)]
pub enum Arg {
    Buffer(Vec<u8>),
    Value(Vec<u8>),
    Local(usize),
    /// The kind of memory object, the channel order and type, and the pixels.
    Image(u32, (u32, u32), Vec<u8>),
    /// Whether coordinates are normalised, the addressing mode and the filter.
    Sampler(bool, u32, u32),
}

/// When two results count as the same.
#[derive(Clone, Copy)]
pub enum Check {
    Bytes,
    Float(Tolerance),
    Double(Tolerance),
}

#[derive(Clone, Copy)]
pub enum Tolerance {
    /// Units in the last place.
    Ulps(u32),
    /// Units in the last place of a number that is at least 1, for results that can cancel.
    Near(u32),
}

#[derive(Default)]
pub struct Outcome {
    parts: usize,
    /// The parts that are within their tolerance and not equal.
    close: Vec<String>,
    /// The parts that have no output.
    left_out: usize,
    pub mismatches: Vec<String>,
}

/// Compares the outputs of each launch. An empty one is left out.
pub fn compare(case: &Case, expected: &[Vec<u8>], actual: &[Vec<u8>]) -> Outcome {
    let mut outcome = Outcome::default();
    for (launch, (expected, actual)) in case.launches.iter().zip(expected.iter().zip(actual)) {
        let expected = launch.known.as_ref().unwrap_or(expected);
        if actual.is_empty() {
            outcome.left_out += launch.parts.len();
            continue;
        }
        let len = expected.len() / launch.parts.len();
        let pairs = expected.chunks(len).zip(actual.chunks(len));
        for ((label, check), (expected, actual)) in launch.parts.iter().zip(pairs) {
            outcome.parts += 1;
            if expected == actual {
                continue;
            }
            let differences = differences(*check, expected, actual);
            let mut wrong = differences.iter().flatten();
            if let Some(first) = wrong.next() {
                let (kernel, more) = (&launch.kernel, wrong.count());
                outcome
                    .mismatches
                    .push(format!("{kernel} {label}: {first}, and {more} more"));
            } else if !differences.is_empty() {
                outcome.close.push(format!("{} {label}", launch.kernel));
            }
        }
    }
    outcome
}

/// One item for each element that differs: a description if it is beyond the tolerance.
fn differences(check: Check, expected: &[u8], actual: &[u8]) -> Vec<Option<String>> {
    let (size, epsilon, tiny, tolerance) = match check {
        Check::Bytes => (1, 0.0, 0.0, Tolerance::Ulps(0)),
        Check::Float(within) => (4, f32::EPSILON.into(), f32::MIN_POSITIVE.into(), within),
        Check::Double(within) => (8, f64::EPSILON, f64::MIN_POSITIVE, within),
    };
    let (ulps, floor) = match tolerance {
        Tolerance::Ulps(ulps) => (ulps, tiny),
        Tolerance::Near(ulps) => (ulps, 1.0),
    };
    let number = |bytes: &[u8]| match *bytes {
        [byte] => byte.into(),
        [a, b, c, d] => f32::from_ne_bytes([a, b, c, d]).into(),
        _ => f64::from_ne_bytes(bytes.try_into().unwrap()),
    };
    let pairs = expected
        .chunks(size)
        .map(number)
        .zip(actual.chunks(size).map(number));
    let differ = |(_, (a, b)): &(usize, (f64, f64))| a != b && !(a.is_nan() && b.is_nan());
    let describe = |(index, (want, got)): (usize, (f64, f64))| {
        let allowed = f64::from(ulps) * epsilon * want.abs().max(floor);
        let is_close = want.is_finite() && (want - got).abs() <= allowed;
        (!is_close).then(|| format!("element {index} is {got:?} and not {want:?}"))
    };
    pairs.enumerate().filter(differ).map(describe).collect()
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (close, wrong) = (self.close.len(), self.mismatches.len());
        write!(
            f,
            "{} equal, {close} close, {} left out, {wrong} different",
            self.parts - close - wrong,
            self.left_out
        )?;
        if f.alternate() {
            self.close
                .iter()
                .try_for_each(|part| write!(f, "\n    close: {part}"))?;
        }
        self.mismatches
            .iter()
            .try_for_each(|mismatch| write!(f, "\n    {mismatch}"))
    }
}

/// Reproducible bits that look random.
pub fn noise(index: usize) -> u64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 29)
        .wrapping_mul(0xBF58_476D_1CE4_E5B9)
        .rotate_left(32)
}
