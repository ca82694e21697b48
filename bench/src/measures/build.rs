//! A clean debug build of the smallest application, with clbake and with `opencl3` alone.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use super::{timed, turns};
use crate::{
    bench::{self, Bench},
    report::{Limit, Report},
};

const TARGET: &str = "Clean debug build / opencl3";
const LIMIT: Limit = Limit::AtMost(2.5);

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some((root, cargo)) = bench::cargo() else {
        report.note("a clean build is measured only when Cargo runs the benchmark");
        report.judge(TARGET, LIMIT, None);
        return Ok(());
    };
    // A string of JSON is one of TOML too.
    let clbake = format!(
        "clbake.path = {}",
        serde_json::to_string(&root.join("runtime"))?
    );
    let applications = [
        (
            "clbake",
            create(
                bench,
                cargo.as_ref(),
                &clbake,
                include_str!("../../hello/clbake.rs"),
            )?,
        ),
        (
            "opencl3",
            create(
                bench,
                cargo.as_ref(),
                "opencl3 = \"0.12\"",
                include_str!("../../hello/opencl3.rs"),
            )?,
        ),
    ];

    // Two clean builds take a minute. The tests compile both applications as examples, so a quick
    // run only has Cargo resolve them.
    let [build, check] = bench.full_or_quick(["build", "run"], ["tree"; 2]);
    let mut times = [Vec::new(), Vec::new()];
    for index in turns(2, bench.samples().min(3)) {
        let ((name, folder), target) = (&applications[index], bench.fresh_path());
        fs::create_dir(&target)?;
        let run = |verb: &str| {
            let mut command = Command::new(&cargo);
            command.current_dir(folder).args([verb, "--offline"]);
            let output = command
                .env("CARGO_TARGET_DIR", &target)
                .env("CARGO_BUILD_BUILD_DIR", &target)
                .env("RUSTC_WRAPPER", "")
                // A dependency from a registry is never compiled incrementally. One by path would be.
                .env("CARGO_INCREMENTAL", "0")
                .output()
                .context("cannot run Cargo")?;
            let said = String::from_utf8_lossy(&output.stderr);
            ensure!(
                output.status.success(),
                "`cargo {verb}` fails for the application of {name}: {said}"
            );
            Ok(())
        };
        times[index].push(timed(|| run(build))?.1);
        run(check)?;
        fs::remove_dir_all(target)?;
    }
    let [ours, theirs] = [0, 1].map(|index| {
        report.times(
            "Clean debug build",
            applications[index].0,
            times[index].clone(),
        )
    });
    report.judge(TARGET, LIMIT, ours / theirs);
    Ok(())
}

/// A package with one dependency, downloaded in the versions that a new user gets.
fn create(bench: &Bench, cargo: &Path, dependency: &str, main: &str) -> Result<PathBuf> {
    let folder = bench.fresh_path();
    fs::create_dir_all(folder.join("hello"))?;
    let package = "[package]\nname = \"hello\"\nedition = \"2024\"\n\n[workspace]\n\n\
                   [[bin]]\nname = \"hello\"\npath = \"hello/main.rs\"\n";
    crate::write(
        &folder.join("Cargo.toml"),
        format!("{package}\n[dependencies]\n{dependency}\n"),
    )?;
    crate::write(&folder.join("hello/main.rs"), main)?;
    crate::write(
        &folder.join("hello/vec_add.cl"),
        include_str!("../../hello/vec_add.cl"),
    )?;
    let fetch = Command::new(cargo)
        .current_dir(&folder)
        .arg("fetch")
        .output()?;
    let said = String::from_utf8_lossy(&fetch.stderr);
    ensure!(fetch.status.success(), "`cargo fetch` fails: {said}");
    Ok(folder)
}
