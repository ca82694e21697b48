//! Spaces, their conditions, and the search through them.

use std::collections::HashSet;

use clbake_tuning::{Axis, Point, Search, Space};

/// Axes `A`, `B` … that count from 0.
fn space(lengths: &[usize], only: &str) -> Result<Space, String> {
    let axis = |(name, &length): (char, &usize)| Axis {
        name: name.to_string(),
        values: (0..length).map(|value| value.to_string()).collect(),
    };
    Space::new(
        ('A'..).zip(lengths).map(axis).collect(),
        Vec::new(),
        Some(only),
    )
}

#[test]
fn a_condition_means_what_it_does_in_c() {
    type Meaning = fn(i32, i32) -> bool;
    let cases: [(&str, Meaning); 7] = [
        ("A + B * 2 == 7", |a, b| a + b * 2 == 7),
        ("A - B - 1 >= -2", |a, b| a - b > -2),
        ("A < 2 || B > 3 && A != 4", |a, b| a < 2 || b > 3 && a != 4),
        ("!(A <= B) == true", |a, b| a > b),
        ("A % B == 0", |a, b| b != 0 && a % b == 0),
        ("B == 0 || 12 / B / 2 == A", |a, b| {
            b == 0 || 12 / b / 2 == a
        }),
        ("\r\n!A\t&& B", |a, b| a == 0 && b != 0),
    ];
    for (only, meaning) in cases {
        let all = (0..6).flat_map(|a| (0..6).map(move |b| vec![a, b]));
        let expected = all.filter(|point| meaning(point[0] as i32, point[1] as i32));
        assert_eq!(
            space(&[6, 6], only).unwrap().list(36),
            Some(expected.collect()),
            "{only}"
        );
    }
}

#[test]
fn a_mistake_in_a_condition_is_named() {
    for (only, message) in [
        ("", "expected a define or a decimal integer at its end"),
        ("A = 1", "it cannot use `=`; the operators are"),
        ("(A", "expected `)` at its end"),
        ("A 1", "expected an operator, and found `1`"),
        ("A < 1.5", "it cannot use `.`"),
        (
            "A < 0x10",
            "expected a define or a decimal integer, and found `0x10`",
        ),
        ("Größe", "`Größe` is not declared in `runtime_define`"),
        (&"(".repeat(5000), "it is longer than 1000 tokens"),
    ] {
        let error = space(&[2], only).unwrap_err();
        assert!(error.starts_with(message), "{only}: {error}");
    }
}

#[test]
fn a_small_space_is_proposed_whole_and_each_point_once() {
    let space = space(&[9, 9, 9], "A * B % 4 == C").unwrap();
    let (mut search, mut seen) = (Search::new(&space, 0), Vec::new());
    while let Some(point) = search.propose() {
        search.observe(
            point.clone(),
            (point[0] != 3).then_some(1.0 + point[1] as f64),
        );
        seen.push(point);
    }
    seen.sort();
    assert_eq!((search.size(), Some(seen)), (Some(81), space.list(81)));
}

#[test]
fn points_are_found_where_one_in_a_million_is_allowed() {
    let space = space(
        &[10; 12],
        "A == B && C == D && E == F && G == H && I == J && K == L",
    )
    .unwrap();
    let mut search = Search::new(&space, 0);
    let points = HashSet::<Point>::from_iter((0..5).map(|_| search.propose().unwrap()));
    assert_eq!((points.len(), search.size()), (5, None));
    assert!(points.iter().all(|point| space.contains(point)));
}

/// Of 262,144 points, 73 are within two steps of the optimum. 120 random ones would hold one of those
/// in 3% of searches.
#[test]
fn the_search_closes_in_on_the_optimum_and_repeats_for_a_seed() {
    let space = space(&[8; 6], "1").unwrap();
    let distance = |point: &Point| -> usize {
        point
            .iter()
            .zip([1, 6, 3, 2, 5, 4])
            .map(|(a, b)| a.abs_diff(b))
            .sum()
    };
    let run = |seed, evaluations| {
        let mut search = Search::new(&space, seed);
        Vec::from_iter((0..evaluations).map(|_| {
            let point = search.propose().unwrap();
            search.observe(point.clone(), Some(1.0 + distance(&point) as f64));
            point
        }))
    };
    for seed in 0..3 {
        let points = run(seed, 120);
        assert!(
            points.iter().any(|point| distance(point) <= 2),
            "seed {seed}"
        );
        assert_eq!(run(seed, 20), points[..20]);
    }
}
