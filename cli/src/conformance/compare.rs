//! Whether a baked kernel's output agrees with the expected one.

use super::suite::{Check, Launch, Tolerance};

/// How the results of one program compare. A result is one part of a launch's output.
#[derive(Debug, Default)]
pub struct Outcome {
    /// How many have the same bits.
    pub equal: usize,
    /// Those that are within their tolerance, and not equal.
    pub close: Vec<String>,
    /// Those that could not be compared, each with the reason.
    pub left_out: Vec<String>,
    /// Those that are wrong, each with its first wrong element.
    pub different: Vec<String>,
}

impl Outcome {
    pub fn compare(&mut self, launch: &Launch, expected: &[u8], actual: &[u8]) {
        let len = expected.len() / launch.parts.len();
        let pairs = expected.chunks(len).zip(actual.chunks(len));
        for ((label, check), (expected, actual)) in launch.parts.iter().zip(pairs) {
            let name = format!("{} {label}", launch.kernel);
            let differences = match expected == actual {
                true => Vec::new(),
                false => differences(*check, expected, actual),
            };
            let mut wrong = differences.iter().flatten();
            match wrong.next() {
                Some(first) => {
                    (self.different).push(format!("{name}: {first}, and {} more", wrong.count()))
                }
                None if differences.is_empty() => self.equal += 1,
                None => self.close.push(name),
            }
        }
    }

    pub(super) fn leave_out(&mut self, launch: &Launch, why: &str) {
        let labels = launch.parts.iter().map(|(label, _)| label);
        (self.left_out).extend(labels.map(|label| format!("{} {label}: {why}", launch.kernel)));
    }

    /// Counts a launch that failed, and that runs from source.
    pub(super) fn fail(&mut self, launch: &Launch, why: &str) {
        self.different
            .push(format!("{} cannot run: {why}", launch.kernel));
    }

    /// Equal, close, left out and different.
    pub(super) fn counts(&self) -> [usize; 4] {
        [
            self.equal,
            self.close.len(),
            self.left_out.len(),
            self.different.len(),
        ]
    }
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
        _ => bytes.try_into().map_or(f64::NAN, f64::from_ne_bytes),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(tolerance: Tolerance, expected: f32, actual: f32) -> [usize; 4] {
        let launch = Launch {
            parts: vec![(String::new(), Check::Float(tolerance))],
            ..Launch::default()
        };
        let mut outcome = Outcome::default();
        outcome.compare(&launch, &expected.to_ne_bytes(), &actual.to_ne_bytes());
        outcome.counts()
    }

    #[test]
    fn a_tolerance_admits_rounding_and_nothing_else() {
        let [equal, close, different] = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]];
        let two = Tolerance::Ulps(2);
        assert_eq!(counts(two, f32::NAN, -f32::NAN), equal);
        assert_eq!(counts(two, 1.0, 1.0 + 2.0 * f32::EPSILON), close);
        assert_eq!(counts(two, 1.0, 1.0 + 3.0 * f32::EPSILON), different);
        assert_eq!(counts(two, 1.0, f32::NAN), different);
        assert_eq!(counts(two, f32::INFINITY, f32::MAX), different);
        assert_eq!(counts(two, 0.0, 1e-7), different);
        assert_eq!(counts(Tolerance::Near(2), 0.0, 1e-7), close);
    }
}
