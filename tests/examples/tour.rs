#[path = "../../examples/tour.rs"]
mod example;

/// The example compares its results itself.
#[test]
fn all_four_results_are_right() {
    example::main().unwrap();
}

/// The lines that are neither blank nor comments, as rustfmt leaves them.
fn code() -> impl Iterator<Item = &'static str> {
    let lines = include_str!("../../examples/tour.rs")
        .lines()
        .map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with("//"))
}

#[test]
fn the_host_code_is_at_most_55_lines() {
    assert!(code().count() <= 55, "it has {}", code().count());
    assert!(code().all(|line| !line.contains("rustfmt")));
}
