//! Decides which point to measure next.
//!
//! The first points are random. Each later one is the most promising of a few hundred candidates, as
//! a [`Forest`] judges them: small changes to the fastest points so far, and random ones. Points may
//! be proposed while earlier ones are still being measured, so that they can be built side by side.

use std::collections::HashSet;

use clbake_lean::{Collect, PushAll};

use crate::{Point, Random, Space, forest::Forest};

/// A space of at most this many points is listed, so that the search knows when it has seen all.
const MOST_LISTED: usize = 4096;
/// How many random points are measured before the forest is asked.
const RANDOM_START: usize = 10;
/// How many candidates are changes to one of the [`PARENTS`] fastest points, and how many are random.
const NEIGHBOURS: usize = 200;
const STRANGERS: usize = 100;
const PARENTS: usize = 8;
/// The forest learns from this many of the fastest points, and as many of the others.
const MOST_SAMPLES: usize = 256;

/// A search in progress. Equal seeds and equal times give equal proposals.
#[derive(Debug)]
pub struct Search<'a> {
    space: &'a Space,
    random: Random,
    /// All points, if they are few.
    listed: Option<Vec<Point>>,
    /// The points that were proposed or measured.
    taken: HashSet<Point>,
    /// Each measured point with its speed, the fastest first. A failure has the speed 0.
    measured: Vec<(Point, f64)>,
}

impl<'a> Search<'a> {
    /// A search that has measured nothing.
    #[inline]
    pub fn new(space: &'a Space, seed: u64) -> Self {
        Self {
            space,
            random: Random::new(seed),
            listed: space.list(MOST_LISTED),
            taken: HashSet::new(),
            measured: Vec::new(),
        }
    }

    /// The number of points in the space, if they are few.
    #[inline]
    pub fn size(&self) -> Option<usize> {
        self.listed.as_ref().map(Vec::len)
    }

    /// Learns the time of `point` in any unit, or with `None` that it has failed.
    #[inline]
    pub fn observe(&mut self, point: Point, time: Option<f64>) {
        let speed = time.map_or(0.0, |time| 1.0 / time.max(f64::EPSILON));
        let rank = self.measured.partition_point(|(_, other)| *other >= speed);
        self.taken.insert(point.clone());
        self.measured.insert(rank, (point, speed));
    }

    /// A point that was neither proposed nor observed, unless none can be found.
    #[inline]
    pub fn propose(&mut self) -> Option<Point> {
        let has_model = self.measured.len() >= RANDOM_START && self.measured[0].1 > 0.0;
        let mut candidates = Vec::new();
        if has_model {
            candidates.push_all((0..NEIGHBOURS).filter_map(|_| self.neighbour()));
        }
        candidates.push_all((0..STRANGERS).filter_map(|_| self.random_point()));
        candidates.retain(|point| !self.taken.contains(point));
        if candidates.is_empty() {
            let untaken = self
                .listed
                .iter()
                .flatten()
                .filter(|point| !self.taken.contains(*point));
            candidates.push_all(untaken.cloned());
        }
        let point = match has_model {
            true => self.most_promising(candidates),
            false => candidates.pop(),
        }?;
        self.taken.insert(point.clone());
        Some(point)
    }

    #[inline]
    fn random_point(&mut self) -> Option<Point> {
        if let Some(listed) = &self.listed {
            return listed.get(self.random.below(listed.len())).cloned();
        }
        let axes = self.space.axes().iter();
        let target = axes.map_vec(|axis| self.random.below(axis.values.len()));
        self.space.near(target, &[], &mut self.random)
    }

    /// One of the fastest points, with up to three defines changed.
    #[inline]
    fn neighbour(&mut self) -> Option<Point> {
        let (axes, random) = (self.space.axes(), &mut self.random);
        let mut target = self.measured[random.below(self.measured.len().min(PARENTS))]
            .0
            .clone();
        let mut changed = (0..axes.len())
            .filter(|&axis| axes[axis].values.len() > 1)
            .collect_vec();
        random.shuffle(&mut changed);
        changed.truncate(1 + random.below(3));
        for &axis in &changed {
            let count = axes[axis].values.len();
            target[axis] = (target[axis] + 1 + random.below(count - 1)) % count;
        }
        self.space.near(target, &changed, random)
    }

    #[inline]
    fn most_promising(&mut self, candidates: Vec<Point>) -> Option<Point> {
        let (fastest, others) = self
            .measured
            .split_at(self.measured.len().min(MOST_SAMPLES));
        let others = others
            .iter()
            .step_by(others.len().div_ceil(MOST_SAMPLES).max(1));
        let top_speed = fastest[0].1;
        let samples = fastest.iter().chain(others);
        // The square makes the differences among fast points count for more than those among slow ones.
        let samples = samples.map(|(point, speed)| (&point[..], (speed / top_speed).powi(2)));
        let forest = Forest::grow(&samples.collect_vec(), &mut self.random);
        // Proposals differ in how much they favour the unknown, so that those made at once differ too.
        let boldness = self.random.below(101) as f64 / 50.0;
        let rated = candidates.into_iter().map(|point| {
            let (mean, deviation) = forest.predict(&point);
            (mean + boldness * deviation, point)
        });
        Some(rated.max_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }
}
