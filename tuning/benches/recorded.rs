//! Compares the search with random search, on spaces whose every point has been measured.
//!
//! `cargo bench -p clbake-tuning -- TABLE.csv...`
//!
//! A table has a heading, a column of integers for each define, and a last column with the time,
//! which is empty for a point that fails. A point that has no row is outside the space.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    env,
    error::Error,
    fs,
};

use clbake_tuning::{Axis, Point, Random, Search, Space};

const SEEDS: u64 = 20;
const BUDGETS: [usize; 3] = [50, 100, 200];
/// The points that are proposed and not yet measured, as when that many are built at once.
const IN_FLIGHT: usize = 16;

/// The time of each point, or `None` if it fails.
type Times = HashMap<Point, Option<f64>>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("The speed of the best point found, as a share of the optimum: mean of {SEEDS} seeds");
    for path in env::args().skip(1).filter(|word| !word.starts_with("--")) {
        let (space, times) = read(&path).map_err(|error| format!("{path}: {error}"))?;
        let optimum = fastest(times.values().copied());
        println!("{path}, {} points", times.len());
        for (name, method) in [("search", search as Method), ("random", random)] {
            let runs = Vec::from_iter((0..SEEDS).map(|seed| method(&space, &times, seed)));
            let cells = BUDGETS.map(|budget| {
                let share = |run: &Vec<_>| optimum / fastest(run.iter().take(budget).copied());
                let mean = runs.iter().map(share).sum::<f64>() / SEEDS as f64;
                format!("{:5.1}% after {budget}", 100.0 * mean)
            });
            println!("  {name}: {}", cells.join(", "));
        }
    }
    Ok(())
}

/// Gives the times of the points that it tries, in order.
type Method = fn(&Space, &Times, u64) -> Vec<Option<f64>>;

fn search(space: &Space, times: &Times, seed: u64) -> Vec<Option<f64>> {
    let mut search = Search::new(space, seed);
    let (mut tried, mut in_flight) = (Vec::new(), VecDeque::new());
    while tried.len() < BUDGETS[2] {
        while in_flight.len() < IN_FLIGHT
            && let Some(point) = search.propose()
        {
            // `only` would have ruled the others out at no cost.
            in_flight.extend(times.contains_key(&point).then_some(point));
        }
        let Some(point) = in_flight.pop_front() else {
            break;
        };
        tried.push(times[&point]);
        search.observe(point.clone(), times[&point]);
    }
    tried
}

fn random(_: &Space, times: &Times, seed: u64) -> Vec<Option<f64>> {
    let mut points = Vec::from_iter(times.keys());
    points.sort();
    Random::new(seed).shuffle(&mut points);
    points.into_iter().map(|point| times[point]).collect()
}

fn fastest(times: impl Iterator<Item = Option<f64>>) -> f64 {
    times.flatten().fold(f64::INFINITY, f64::min)
}

/// The space of all combinations of the table's values, and the times of those that have a row.
fn read(path: &str) -> Result<(Space, Times), Box<dyn Error>> {
    let text = fs::read_to_string(path)?;
    let mut lines = text.lines();
    let names = lines.next().and_then(|heading| heading.rsplit_once(','));
    let names = Vec::from_iter(names.ok_or("it has no heading")?.0.split(','));
    let mut rows = Vec::new();
    for line in lines {
        let (values, time) = line.rsplit_once(',').ok_or("a row has no time")?;
        let values = values
            .split(',')
            .map(str::parse::<i64>)
            .collect::<Result<Vec<_>, _>>()?;
        rows.push((values, time.parse::<f64>().ok()));
    }
    let column = |index: usize| BTreeSet::from_iter(rows.iter().map(|(values, _)| values[index]));
    let columns = Vec::from_iter((0..names.len()).map(column));
    let times = rows.iter().map(|(values, time)| {
        let index = |(column, value): (&BTreeSet<i64>, _)| column.range(..value).count();
        (
            columns
                .iter()
                .zip(values.iter().copied())
                .map(index)
                .collect(),
            *time,
        )
    });
    let axes = names.iter().zip(&columns).map(|(name, values)| Axis {
        name: (*name).to_owned(),
        values: values.iter().map(i64::to_string).collect(),
    });
    Ok((
        Space::new(axes.collect(), Vec::new(), None)?,
        times.collect(),
    ))
}
