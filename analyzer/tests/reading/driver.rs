//! Clang in the place of a driver, whose macros and extensions a test can choose.

use std::{fs, process::Command};

use clbake_frontend::Flat;

/// The options of a device without doubles.
pub const NO_DOUBLES: &str = "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64";

/// Each error of a build with `options`, mapped to the user's files as `file:line: message`.
pub fn errors(flat: &Flat, options: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input.cl"), &flat.text).unwrap();
    let output = Command::new("clang-15")
        .current_dir(folder.path())
        .args([
            "-cc1",
            "-triple",
            "spir64",
            "-cl-std=CL1.2",
            "-fsyntax-only",
        ])
        .args(["-finclude-default-header", "-fdeclare-opencl-builtins"])
        .args([
            "-fno-caret-diagnostics",
            "-fno-show-column",
            "-D__OPENCL_VERSION__=300",
        ])
        .args(options.split_whitespace())
        .arg("input.cl")
        .output()
        .expect("cannot run clang-15; install the Debian package `clang-15`");
    let log = String::from_utf8_lossy(&output.stderr);
    let mut errors = Vec::new();
    for (place, message) in log.lines().filter_map(|line| line.split_once(": error: ")) {
        let (file, line) = place.rsplit_once(':').expect(&log);
        let place = flat.lines.resolve(file, line.parse().unwrap()).expect(&log);
        // The advice after the colon is the same for every check.
        let finding = place.failed_check.and_then(|check| check.split(':').next());
        errors.push(format!(
            "{}:{}: {}",
            place.file,
            place.line,
            finding.unwrap_or(message)
        ));
    }
    assert_eq!(output.status.success(), errors.is_empty(), "{log}");
    errors.dedup();
    errors
}

#[track_caller]
pub fn builds(flat: &Flat, options: &str) {
    let errors = errors(flat, options);
    assert!(
        errors.is_empty(),
        "{errors:#?} with `{options}` in:\n{}",
        flat.text
    );
}
