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
    programs::VEC_ADD,
    report::{Limit, Report},
};

const TARGET: &str = "Clean debug build / opencl3";
const LIMIT: Limit = Limit::AtMost(2.0);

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
            create(bench, root, &clbake, include_str!("../../hello/clbake.rs"))?,
        ),
        (
            "opencl3",
            create(
                bench,
                root,
                "opencl3 = \"0.12\"",
                include_str!("../../hello/opencl3.rs"),
            )?,
        ),
    ];

    let mut times = [Vec::new(), Vec::new()];
    for index in turns(2, bench.samples().min(3)) {
        let ((name, folder), target) = (&applications[index], bench.fresh_path());
        let run = |verb: &str| {
            let mut command = Command::new(&cargo);
            command
                .current_dir(folder)
                .args([verb, "--offline", "--target-dir"])
                .arg(&target);
            let output = command
                .env("RUSTC_WRAPPER", "")
                .output()
                .context("cannot run Cargo")?;
            let said = String::from_utf8_lossy(&output.stderr);
            ensure!(
                output.status.success(),
                "cannot {verb} the application of {name}: {said}"
            );
            Ok(())
        };
        times[index].push(timed(|| run("build"))?.1);
        run("run")?;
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

/// A package with one dependency, in the versions of the checkout's lock file.
fn create(bench: &Bench, root: &Path, dependency: &str, main: &str) -> Result<PathBuf> {
    let folder = bench.fresh_path();
    fs::create_dir_all(folder.join("src"))?;
    let package = "[package]\nname = \"hello\"\nedition = \"2024\"\n\n[workspace]\n";
    crate::write(
        &folder.join("Cargo.toml"),
        format!("{package}\n[dependencies]\n{dependency}\n"),
    )?;
    crate::write(&folder.join("src/main.rs"), main)?;
    crate::write(&folder.join("vec_add.cl"), VEC_ADD)?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    Ok(folder)
}
