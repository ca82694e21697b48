//! `conformance`, on the drivers' own binaries.

use std::fs;

use clbake_bundle::{Job, Packed};
use clbake_cli::conformance::suite;

use crate::support::{OCLGRIND, POCL, Printed, RUSTICL, Run, Scratch, assert_has};

fn conformance(scratch: &Scratch, drivers: &[&str], args: &str, status: i32) -> Printed {
    let mut command = scratch.clbake(&["conformance"]);
    command
        .args(args.split(' '))
        .with_drivers(scratch, drivers)
        .exits(status)
}

/// The state and the counts at the end of a program's row.
fn row(printed: &Printed, program: &str) -> String {
    let row = printed
        .stdout
        .lines()
        .find(|line| line.starts_with(program));
    let cells = row.unwrap().rsplit_once(')').unwrap().1.split_whitespace();
    Vec::from_iter(cells).join(" ")
}

#[test]
fn a_drivers_binaries_agree_with_its_source() {
    let printed = conformance(&Scratch::new(), &[POCL], "version_3 exact", 0);
    assert_eq!(row(&printed, "version_3"), "ok 1 0 0 0");
    assert_eq!(row(&printed, "exact"), "ok 6 0 0 0");
    assert_has(&printed.stderr, "7 results agree with the source");
}

#[test]
fn a_device_without_doubles_runs_the_rest() {
    let printed = conformance(&Scratch::new(), &[RUSTICL], "algorithms --verbose", 0);
    assert_eq!(row(&printed, "algorithms"), "ok 6 0 1 0");
    assert_has(
        &printed.stderr,
        "product_double over [40, 24]: the driver cannot run it from source",
    );
}

/// Writes `suite.cljob`, whose binary for `exact` is made of that program after `edit`.
fn bake_edited(scratch: &Scratch, edit: impl Fn(&str) -> String) -> Job {
    let case = suite::all()
        .into_iter()
        .find(|case| case.name == "exact")
        .unwrap();
    let mut task = case.task();
    task.builds[0].text = edit(&task.builds[0].text);
    scratch.write("app.cljob", Job { tasks: vec![task] }.to_bytes().unwrap());
    let _ = fs::remove_file(scratch.path("suite.cljob"));
    let mut bake = scratch.clbake(&[
        "bake",
        "--from-job",
        "app.cljob",
        "--results",
        "suite.cljob",
    ]);
    bake.args(["--device", "oclgrind"])
        .with_drivers(scratch, &[OCLGRIND])
        .exits(0);
    Job::parse(&fs::read(scratch.path("suite.cljob")).unwrap()).unwrap()
}

#[test]
fn a_wrong_result_a_lost_kernel_and_a_refused_binary_each_fail() {
    let scratch = Scratch::new();
    let run = |status| conformance(&scratch, &[OCLGRIND], "exact --from suite.cljob", status);
    let mut results = bake_edited(&scratch, |text| text.replacen("= a / b;", "= b / a;", 1));
    let printed = run(1);
    assert_eq!(row(&printed, "exact"), "wrong 5 0 0 1");
    assert_has(&printed.stderr, "float_0 a / b: element ");

    bake_edited(&scratch, |text| text.replace("float3_1", "renamed"));
    assert_has(
        &run(1).stderr,
        "float3_1 cannot run: CL_INVALID_KERNEL_NAME",
    );

    results.tasks[0].program.entries[0].binary = Packed::new(b"no binary").unwrap();
    scratch.write("suite.cljob", results.to_bytes().unwrap());
    let printed = run(1);
    assert_eq!(row(&printed, "exact"), "failed");
    assert_has(&printed.stderr, "`exact` runs from source, and not as ");
}

#[test]
fn a_binary_never_reaches_a_device_that_it_is_not_for() {
    let scratch = Scratch::new();
    conformance(
        &scratch,
        &[],
        "version_3 --for amd:gfx906 --export suite.cljob",
        0,
    );
    assert_has(
        &scratch.clbake(&["inspect", "suite.cljob"]).exits(0).stdout,
        "amd:gfx906 code object",
    );
    for (args, problem) in [
        (
            "version_3 --from suite.cljob",
            "nothing in `suite.cljob` is for ",
        ),
        (
            "version_3 --for amd:gfx906",
            "It takes only its own driver's binaries",
        ),
        ("exact --from suite.cljob", "lacks the program `exact`"),
    ] {
        assert_has(&conformance(&scratch, &[POCL], args, 1).stderr, problem);
    }
}

#[test]
fn bad_input_says_what_to_do_and_loses_no_file() {
    let scratch = Scratch::new();
    scratch.write("notes.txt", "mine");
    for (drivers, args, status, problem) in [
        (
            &[][..],
            "exact",
            1,
            "`--export` bakes the suite for another machine",
        ),
        (&[], "maths", 2, "no program `maths`; it has algorithms, "),
        (
            &[],
            "exact --for spirv --export notes.txt",
            1,
            "is there already",
        ),
        (
            &[],
            "--for amd:gfx9ff --export notes.txt/suite.cljob",
            1,
            "notes.txt",
        ),
        (&[POCL], "--from notes.txt", 1, "`notes.txt` is not a"),
    ] {
        assert_has(
            &conformance(&scratch, drivers, args, status).stderr,
            problem,
        );
    }
    assert_eq!(scratch.read("notes.txt"), "mine");
}
