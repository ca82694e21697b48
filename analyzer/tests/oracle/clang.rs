//! Runs clang once over a batch of cases, and sorts what it says by case.

use std::{collections::BTreeMap, fs, process::Command};

/// What clang made of one case.
#[derive(Default)]
pub struct Verdict {
    /// The expanded tokens; only [`preprocess`] fills them in.
    pub tokens: Vec<String>,
    pub errors: Vec<String>,
    /// The line of each error, from 1.
    pub lines: Vec<u32>,
}

/// Expands each case as C99, whose `#if` has 64 bits; in clang's OpenCL C it has 128.
pub fn preprocess(cases: &[String]) -> Vec<Verdict> {
    run(cases, &["-xc", "-std=c99", "-w", "-dump-tokens"])
}

/// Compiles each case. Arithmetic with no defined result is an error.
pub fn check(cases: &[String]) -> Vec<Verdict> {
    let flags = [
        "-xcl",
        "-cl-std=CL1.2",
        "-fsyntax-only",
        "-finclude-default-header",
        "-fdeclare-opencl-builtins",
        "-Wno-everything",
        "-Werror=division-by-zero",
        "-Werror=integer-overflow",
    ];
    run(cases, &flags)
}

/// Compiles each case, with the errors that clang has by default.
pub fn compile(cases: &[String]) -> Vec<Verdict> {
    let flags = [
        "-xcl",
        "-cl-std=CL1.2",
        "-fsyntax-only",
        "-finclude-default-header",
        "-fdeclare-opencl-builtins",
        "-fno-spell-checking",
        "-w",
    ];
    run(cases, &flags)
}

fn run(cases: &[String], flags: &[&str]) -> Vec<Verdict> {
    let folder = tempfile::tempdir().unwrap();
    // `-cc1` takes every file in one process, where the driver would start one for each.
    let mut clang = Command::new("clang-15");
    clang
        .current_dir(folder.path())
        .args(["-cc1", "-triple", "spir64", "-fno-caret-diagnostics"])
        .args(flags);
    for (number, case) in cases.iter().enumerate() {
        fs::write(folder.path().join(number.to_string()), case).unwrap();
        clang.arg(number.to_string());
    }
    let output = clang
        .output()
        .expect("cannot run clang-15; install the Debian package `clang-15`");
    let log = String::from_utf8_lossy(&output.stderr);

    let mut verdicts: Vec<Verdict> = cases.iter().map(|_| Verdict::default()).collect();
    let mut current = 0;
    for line in log.lines() {
        if let Some((place, message)) = line.split_once(" error: ") {
            let number = case_number(place).unwrap_or_else(|| panic!("clang failed: {line}"));
            verdicts[number].errors.push(message.to_owned());
            let line = place
                .split(':')
                .nth(1)
                .and_then(|line| line.parse::<u32>().ok());
            verdicts[number].lines.extend(line);
        } else if line.starts_with("eof ") {
            current += 1;
        } else if let Some(token) = dumped_token(line) {
            verdicts[current].tokens.push(token.to_owned());
        }
    }
    let refused = verdicts.iter().any(|verdict| !verdict.errors.is_empty());
    assert_eq!(
        output.status.code(),
        Some(refused.into()),
        "clang failed:\n{log}"
    );
    verdicts
}

/// Reads `case:line:column:`.
fn case_number(place: &str) -> Option<usize> {
    place.split_once(':')?.0.parse().ok()
}

/// Reads `identifier 'spelling'<tab>flags<tab>location`.
fn dumped_token(line: &str) -> Option<&str> {
    Some(line.split_once("'\t")?.0.split_once(" '")?.1)
}

/// The lines of `source`, from 1, on which clang reports an error, each with its first message.
pub fn refused_lines(source: &str, std: &str) -> BTreeMap<usize, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("0"), source).unwrap();
    let output = Command::new("clang-15")
        .current_dir(folder.path())
        .args([
            "-cc1",
            "-triple",
            "spir64",
            "-xcl",
            "-fsyntax-only",
            "-fno-caret-diagnostics",
        ])
        .args([
            "-finclude-default-header",
            "-fdeclare-opencl-builtins",
            "-fno-spell-checking",
        ])
        .args([&format!("-cl-std={std}"), "0"])
        .output()
        .expect("cannot run clang-15; install the Debian package `clang-15`");
    let log = String::from_utf8_lossy(&output.stderr);
    let mut lines = BTreeMap::new();
    for (place, message) in log.lines().filter_map(|line| line.split_once(" error: ")) {
        let line = place.split(':').nth(1).and_then(|line| line.parse().ok());
        let line = line.unwrap_or_else(|| panic!("clang failed: {message}"));
        lines.entry(line).or_insert(message.to_owned());
    }
    assert_eq!(
        output.status.code(),
        Some((!lines.is_empty()).into()),
        "clang crashed after {:?}",
        lines.last_key_value()
    );
    lines
}
