//! The type checker refuses what clang refuses, and gives expressions the types that clang does.

use clbake_frontend::{Reading, Request, Severity};

use crate::{
    assert_none, cases, clang,
    statements::{self, PRELUDE, function},
};

const VERSIONS: [&str; 2] = ["CL1.2", "CL2.0"];

fn read(body: &str, std: &str) -> Reading {
    let request = Request {
        files: vec!["case.cl".to_owned()],
        std: std.parse().unwrap(),
        ..Request::default()
    };
    let source = PRELUDE.to_owned() + &function(0, body);
    clbake_analyzer::read(&request, &mut |_| {
        Ok(Box::new(std::io::Cursor::new(source.clone())))
    })
}

/// Clang's first error in each of `bodies`.
fn clang_errors(bodies: &[String], std: &str) -> Vec<Option<String>> {
    let functions = bodies
        .iter()
        .enumerate()
        .map(|(number, body)| function(number, body));
    let mut errors =
        clang::refused_lines(&(PRELUDE.to_owned() + &functions.collect::<String>()), std);
    let first = PRELUDE.lines().count() + 1;
    assert_eq!(errors.range(..first).next(), None);
    (0..bodies.len())
        .map(|number| errors.remove(&(first + number)))
        .collect()
}

#[test]
fn statements_are_refused_as_clang_refuses_them() {
    let all = cases(1600, |rng, _| statements::statement(rng));
    let (mut wrongly_refused, mut missed, mut refused) = (Vec::new(), Vec::new(), 0);
    for (bodies, std) in all.chunks(all.len() / 2).zip(VERSIONS) {
        for (body, clang) in bodies.iter().zip(clang_errors(bodies, std)) {
            refused += usize::from(clang.is_some());
            match (read(body, std).diagnostics.first(), clang) {
                (Some(ours), None) => wrongly_refused.push(format!(
                    "{std}: {body}\n{:?}: {}",
                    ours.severity, ours.message
                )),
                (None, Some(clang)) => missed.push(format!("{std}: {body}\nclang: {clang}")),
                _ => {}
            }
        }
    }
    assert_none(wrongly_refused);
    assert!(
        (all.len() / 4..all.len() * 3 / 4).contains(&refused),
        "clang refuses {refused}"
    );
    if missed.len() * 50 > refused {
        assert_none(missed);
    }
}

#[test]
fn expressions_have_the_types_that_clang_gives_them() {
    let all = cases(1600, |rng, _| statements::expression(rng, 1));
    let (mut differences, mut compared) = (Vec::new(), 0);
    for (expressions, std) in all.chunks(all.len() / 2).zip(VERSIONS) {
        let mut checks = Vec::new();
        for expression in expressions {
            // Our type is in the error about a use that nothing fits.
            let reading = read(
                &format!("struct Probe {{ int a; }} probe = ({expression});"),
                std,
            );
            let [only] = &reading.diagnostics[..] else {
                continue;
            };
            let found = only
                .message
                .strip_prefix("mismatched types: expected `struct Probe`, found `");
            if let Some(ty) =
                found.filter(|ty| only.severity == Severity::Error && !ty.contains("image"))
            {
                let ty = ty.trim_end_matches('`');
                // The comma reads a place, and turns an array into a pointer.
                checks.push(format!("_Static_assert(__builtin_types_compatible_p(__typeof__(0, ({expression})), {ty}), \"wrong\");"));
            }
        }
        for (check, clang) in checks.iter().zip(clang_errors(&checks, std)) {
            compared += usize::from(clang.is_none());
            differences.extend(
                clang
                    .filter(|error| error.contains("wrong"))
                    .map(|error| format!("{std}: {check}\n{error}")),
            );
        }
    }
    assert_none(differences);
    assert!(
        compared * 4 > all.len(),
        "only {compared} types were compared"
    );
}
