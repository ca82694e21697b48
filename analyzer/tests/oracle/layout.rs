//! Random structs and unions have the layout that clang gives them.

use crate::{assert_none, cases, clang, records::Case};

#[test]
fn layouts_match_clang() {
    let cases = cases(300, Case::new);
    let checks: Vec<_> = cases.iter().map(assertions).collect();
    let differences = cases
        .iter()
        .zip(clang::check(&checks))
        .filter_map(|(case, clang)| Some(format!("{}{}", case.source, clang.errors.first()?)));
    assert_none(differences.collect());
}

/// Starts from the flat source, so that clang also judges the checks that drivers will get.
fn assertions(case: &Case) -> String {
    let claims = case.claims();
    let mut text = claims.flat;
    for (expression, value) in claims.values {
        text += &format!("\n_Static_assert({expression} == {value}, \"\");");
    }
    text
}
