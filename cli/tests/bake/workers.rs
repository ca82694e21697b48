//! Builds that crash, hang or are interrupted, on a real driver.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use clbake_bundle::Job;

use crate::project::*;

const BAKE: [&str; 4] = ["--from-job", "app.cljob", "--device", RUSTICL];

/// A folder with a job of one build, whose text starts with `line`.
fn job_with(line: impl FnOnce(&Project) -> String) -> Project {
    let project = Project::empty();
    let mut job = Job::parse(include_bytes!("format1.cljob")).unwrap();
    job.tasks.truncate(1);
    job.tasks[0].builds.truncate(1);
    job.tasks[0].builds[0]
        .text
        .insert_str(0, &(line(&project) + "\n"));
    project.write("app.cljob", job.to_bytes().unwrap());
    project
}

/// The compiler waits for the end of a header that is a pipe.
fn hanging_job() -> Project {
    job_with(|project| {
        run(project.command("mkfifo").arg("pipe.h")).ok();
        format!("#include {:?}", project.path("pipe.h"))
    })
}

#[test]
fn a_crash_is_an_error() {
    let project = job_with(|_| "#pragma clang __debug crash".to_owned());
    (project.bake(&BAKE).exits(1))
        .says("error: cannot bake fill::high (STEP=2) for llvmpipe")
        .says("the build crashed (signal");
    assert_eq!(project.list("."), ["app.cljob"]);
}

#[test]
fn a_hang_is_stopped_at_the_limit() {
    let project = hanging_job();
    let ran = project.bake(&[&BAKE[..], &["--timeout", "2"]].concat());
    ran.exits(1).says("the build was stopped after 2 s");
}

#[test]
fn children_and_their_tools_end_with_the_parent() {
    for target in [["--device", RUSTICL], ["--for", "spirv"]] {
        let project = hanging_job();
        project.write("temp/.keep", "");
        let mut command = project.baking(&[&BAKE[..2], &target].concat());
        command
            .env("TMPDIR", project.path("temp"))
            .stderr(Stdio::null());
        let mut parent = command.spawn().unwrap();
        let path = project.path("pipe.h");
        // Opening a pipe waits for its reader, and writing fails once the reader is gone.
        let opening = thread::spawn(|| File::options().write(true).open(path).unwrap());
        wait_until(|| opening.is_finished());
        let mut pipe = opening.join().unwrap();
        parent.kill().unwrap();
        parent.wait().unwrap();
        wait_until(|| pipe.write_all(b" ").is_err());
        assert_eq!(project.list("temp"), [".keep"]);
    }
}

#[test]
fn an_interrupted_bake_leaves_the_old_bundle_whole() {
    let project = Project::new("interrupted");
    project.bake(&["--no-build"]).ok();
    let before = project.stamp("baked/fill.clbake");

    // So many builds that the bake is far from done when the first one is.
    let values = Vec::from_iter(0..200);
    let options = format!("runtime_define(N: u32 in {values:?})");
    let items = format!(r#"clbake::cl_program! {{ mod fill = "kernels/fill.cl", {options} }}"#);
    project.main(&items, "");
    let mut command = project.baking(&["--no-build", "--jobs=1"]);
    let mut bake = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(bake.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Baked fill")));
    bake.kill().unwrap();
    assert!(!bake.wait().unwrap().success());

    assert!(project.stamp("baked/fill.clbake") == before);
    assert_eq!(project.list("baked"), ["fill.clbake"]);
    project.main(r#"clbake::cl_program!("kernels/fill.cl");"#, "");
    project.bake(&["--no-build"]).ok().says("  unchanged\n");
}

#[track_caller]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(20));
    }
}
