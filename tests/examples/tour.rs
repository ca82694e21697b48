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

#[test]
fn only_the_four_launches_are_unsafe() {
    let blocks: Vec<_> = code().filter(|line| line.contains("unsafe")).collect();
    assert_eq!(blocks.len(), 4);
    for block in blocks {
        assert!(
            block.contains(".launch(") && block.ends_with(")? };"),
            "{block}"
        );
    }
}
