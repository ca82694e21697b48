#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/reload.rs"]
mod example;

#[test]
fn the_picture_has_a_bright_centre_and_a_dark_ring() {
    let program = example::pattern::load(&clbake::Context::new().unwrap()).unwrap();
    let picture = example::picture(&program).unwrap();
    let rows = Vec::from_iter(picture.lines());
    assert_eq!((rows.len(), rows[0].len()), (24, 64));
    assert_eq!([&rows[12][32..33], &rows[12][39..40]], ["@", " "]);
}
