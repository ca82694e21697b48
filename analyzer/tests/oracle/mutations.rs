//! Real kernels with one token changed are refused where clang refuses them, and only then.

use clbake_frontend::Severity;
use fastrand::Rng;

use crate::{assert_none, cases, clang, pick, run};

const KERNELS: &[&str] = &[
    include_str!("../../../kernels/blur.cl"),
    include_str!("../../../kernels/scan.cl"),
    include_str!("../../../kernels/sort.cl"),
    include_str!("printed.cl"),
];

const FOREIGN: &[&str] = &[
    "", "", "", "int", "float", "float4", "uint2", "const", "global", "local", "constant",
    "return", "break", "else", "1.5f", "0", "%", "&", "*", "=", "++", ".", "->", ",", ";", "(",
    ")", "[", "]",
];

/// The words and the other characters of `line`, with the spaces as tokens too.
fn tokens(line: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let runs = line.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b));
    runs.map(|run| str::from_utf8(run).unwrap()).collect()
}

/// A kernel with one token replaced, by one of its line's neighbours or a foreign one; and that line.
fn mutation(rng: &mut Rng) -> (String, String) {
    let without_comment = |line: &'static str| line.split("//").next().unwrap();
    let mut lines: Vec<_> = pick(rng, KERNELS).lines().map(without_comment).collect();
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let code = Vec::from_iter((0..lines.len()).filter(|&row| is_code(lines[row])));
    let position = rng.usize(..code.len());
    let neighbour = code[position.saturating_sub(rng.usize(..4))];
    let mut others = tokens(lines[neighbour]);
    others.retain(|token| token.starts_with(char::is_alphabetic));
    let new = match others.is_empty() || rng.bool() {
        true => pick(rng, FOREIGN),
        false => pick(rng, &others),
    };
    let mut changed = tokens(lines[code[position]]);
    let places = Vec::from_iter((0..changed.len()).filter(|&at| changed[at] != " "));
    let new = format!(" {new} ");
    changed[pick(rng, &places)] = &new;
    let changed = changed.concat();
    lines[code[position]] = &changed;
    // Clang reports a missing `}` at the end of the file, and we at the last token.
    (lines.join("\n").trim_end().to_owned(), changed.clone())
}

#[test]
fn mutations_are_refused_on_a_line_that_clang_refuses() {
    let originals = Vec::from_iter(KERNELS.iter().map(|&source| source.to_owned()));
    assert_none(
        clang::compile(&originals)
            .into_iter()
            .flat_map(|verdict| verdict.errors)
            .collect(),
    );

    let (sources, changes): (Vec<_>, Vec<_>) =
        cases(400, |rng, _| mutation(rng)).into_iter().unzip();
    let (mut wrongly_refused, mut missed, mut refused) = (Vec::new(), Vec::new(), 0);
    for ((source, change), clang) in sources.iter().zip(changes).zip(clang::compile(&sources)) {
        let ours = run(clbake_analyzer::read, source).diagnostics;
        let mut lines = ours
            .iter()
            .filter_map(|ours| Some(ours.location.as_ref()?.line));
        match clang.errors.first() {
            None => {
                let error = ours.iter().find(|ours| ours.severity == Severity::Error);
                wrongly_refused.extend(error.map(|error| format!("{change}\n{error}")));
            }
            Some(_) if lines.any(|line| clang.lines.contains(&line)) => {}
            Some(error) => missed.push(format!("{change}\nclang: {error}")),
        }
        refused += usize::from(!clang.errors.is_empty());
    }
    assert_none(wrongly_refused);
    assert!((200..390).contains(&refused), "clang refuses {refused}");
    if missed.len() * 50 > refused {
        assert_none(missed);
    }
}
