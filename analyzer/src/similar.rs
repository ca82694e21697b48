//! Finds the name that was probably meant.

use clbake_lean::Collect;

/// Longer names are not compared, since that takes time quadratic in their length.
const LONGEST_NAME: usize = 64;

/// The nearest of the names that were considered so far.
pub(crate) struct Nearest<'t> {
    written: &'t str,
    best: Option<(usize, String)>,
}

impl<'t> Nearest<'t> {
    pub fn to(written: &'t str) -> Self {
        Self {
            written,
            best: None,
        }
    }

    /// How many edits a slip in a name of this length may have.
    pub fn usual_edits(&self) -> usize {
        (self.written.len() / 3).min(3)
    }

    /// Takes `candidate` if it is the nearest so far, and at most `most_edits` away.
    pub fn consider(&mut self, candidate: &str, most_edits: usize) {
        let written = self.written;
        if written.len() < LONGEST_NAME
            && candidate.len().abs_diff(written.len()) <= most_edits
            && candidate != written
        {
            let edits = distance(written.as_bytes(), candidate.as_bytes());
            if edits <= most_edits && self.best.as_ref().is_none_or(|best| edits < best.0) {
                self.best = Some((edits, candidate.to_owned()));
            }
        }
    }

    pub fn name(self) -> Option<String> {
        self.best.map(|(_, name)| name)
    }
}

/// How many insertions, deletions, replacements and swaps turn `a` into `b`, whatever the case.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let same = |i: usize, j: usize| a[i].eq_ignore_ascii_case(&b[j]);
    let mut rows = [
        vec![0; b.len() + 1],
        (0..=b.len()).collect_vec(),
        vec![0; b.len() + 1],
    ];
    for i in 0..a.len() {
        let [earlier, previous, row] = &mut rows;
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (previous[j] + usize::from(!same(i, j)))
                .min(previous[j + 1] + 1)
                .min(row[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                row[j + 1] = row[j + 1].min(earlier[j - 1] + 1);
            }
        }
        rows.rotate_left(1);
    }
    rows[1][b.len()]
}
