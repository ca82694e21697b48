//! Predicts the score of a point from the points that were measured.
//!
//! The model is a forest of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). Trees
//! cope with the cliffs that kernels have, as when registers spill, and they disagree where little
//! was measured, which tells the search where it can still learn.

use clbake_lean::Collect;

use crate::Random;

const TREES: usize = 16;

/// A measured point and its score.
pub(crate) type Sample<'a> = (&'a [usize], f64);

pub(crate) struct Forest(Vec<Tree>);

enum Tree {
    Leaf(f64),
    /// The cut, and the trees below and above it.
    Split(Cut, Box<[Tree; 2]>),
}

/// Parts the points whose index on `axis` is at most `last_below` from the others.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    last_below: usize,
}

impl Forest {
    /// There must be a sample.
    #[inline]
    pub(crate) fn grow(samples: &[Sample<'_>], random: &mut Random) -> Self {
        Self((0..TREES).map_vec(|_| Tree::grow(samples, random)))
    }

    /// The mean of the trees' predictions, and their standard deviation.
    #[inline]
    pub(crate) fn predict(&self, point: &[usize]) -> (f64, f64) {
        let scores = self.0.iter().map_vec(|tree| tree.predict(point));
        let count = scores.len() as f64;
        let mean = scores.iter().sum::<f64>() / count;
        let squares = scores.iter().map(|score| (score - mean).powi(2));
        (mean, (squares.sum::<f64>() / count).sqrt())
    }
}

impl Tree {
    /// Splits at the best of random cuts on half of the axes, until each leaf has one point.
    #[inline]
    fn grow(samples: &[Sample<'_>], random: &mut Random) -> Self {
        let mut cuts = (0..samples[0].0.len())
            .filter_map(|axis| Cut::draw(axis, samples, random))
            .collect_vec();
        random.shuffle(&mut cuts);
        cuts.truncate(cuts.len().div_ceil(2));
        let rated = cuts.into_iter().map(|cut| (cut, cut.merit(samples)));
        let Some((cut, _)) = rated.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return Self::Leaf(samples[0].1);
        };
        let (above, below): (Vec<_>, Vec<_>) =
            samples.iter().partition(|(point, _)| cut.is_above(point));
        Self::Split(
            cut,
            Box::new([below, above].map(|side| Self::grow(&side, random))),
        )
    }

    #[inline]
    fn predict(&self, point: &[usize]) -> f64 {
        match self {
            Self::Leaf(score) => *score,
            Self::Split(cut, sides) => sides[usize::from(cut.is_above(point))].predict(point),
        }
    }
}

impl Cut {
    /// A random cut with samples on both sides, unless all samples agree on `axis`.
    #[inline]
    fn draw(axis: usize, samples: &[Sample<'_>], random: &mut Random) -> Option<Self> {
        let indices = samples.iter().map(|(point, _)| point[axis]);
        let (least, most) = (indices.clone().min()?, indices.max()?);
        (least < most).then(|| Self {
            axis,
            last_below: least + random.below(most - least),
        })
    }

    #[inline]
    fn is_above(self, point: &[usize]) -> bool {
        point[self.axis] > self.last_below
    }

    /// Grows with the share of the scores' variance that the cut explains.
    #[inline]
    fn merit(self, samples: &[Sample<'_>]) -> f64 {
        let mut sides = [(0.0, 0.0); 2];
        for (point, score) in samples {
            let (sum, count) = &mut sides[usize::from(self.is_above(point))];
            *sum += score;
            *count += 1.0;
        }
        sides.iter().map(|(sum, count)| sum * sum / count).sum()
    }
}
