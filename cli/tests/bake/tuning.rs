//! `tune`, the winners' file, and the baking of winners.

use std::{fs, process::Command};

use crate::project::*;

const WINNERS: &str = "baked/fill.tuned";

/// With an argument it tunes, and the candidate `PASSES = 50` then does what the argument says. With
/// `abort`, `PASSES = 1` is a hundred times as fast as the default.
fn tunable(name: &str) -> Project {
    let project = Project::new(name);
    project.write(
        "kernels/offset.h",
        "#if PASSES == 200 && defined(__SPIR__)\n#error no\n#endif\n#define OFFSET 1\n",
    );
    project.main(
        r#"clbake::cl_program!(
            "kernels/fill.cl",
            runtime_define(PASSES: u32 in [1, 50, 100, 200]),
            tune(default(PASSES = 100)),
        );"#,
        r#"let ctx = clbake::Context::new()?;
        let Some(mishap) = std::env::args().nth(1) else {
            let program = fill::load_tuned(&ctx)?;
            println!("{:?} from {}", program.origin().winner().unwrap(), program.origin());
            return Ok(());
        };
        let mut out = ctx.zeros::<i32>(1 << 16)?;
        let report = fill::tune(&ctx, |program| {
            let passes = program.defines().PASSES;
            match &*mishap {
                "abort" if passes == 50 => std::process::abort(),
                "interrupt" if passes == 50 => {
                    let id = std::process::id().to_string();
                    std::process::Command::new("sh").args(["-c", "kill -TERM $0", &id]).status().unwrap();
                    loop { std::thread::park() }
                }
                _ => {}
            }
            let mut kernel = program.fill()?;
            for _ in 0..if mishap == "abort" { passes } else { 1 } {
                unsafe { kernel.launch(out.len(), fill::FillArgs { out: &mut out })? };
            }
            out.to_vec()
        })?;
        println!("{report}");"#,
    );
    project
}

fn tuning(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command(env!("CARGO_BIN_EXE_cargo-clbake"));
    command
        .args(["clbake", "tune"])
        .args(args)
        .env("CLBAKE_DEVICE", POCL);
    command
}

fn executable(project: &Project, name: &str) -> String {
    run(&mut project.cargo("build", &[])).ok();
    target_folder()
        .join("release")
        .join(name)
        .display()
        .to_string()
}

fn winners(project: &Project) -> String {
    String::from_utf8(project.read(WINNERS)).unwrap()
}

#[test]
fn winners_add_up_and_a_release_starts_with_them() {
    let project = tunable("tuned_release");
    let app = executable(&project, "tuned_release");
    run(&mut tuning(
        &project,
        &["--json", "report.json", "--", &app, "abort"],
    ))
    .ok()
    .says("Tuning fill: 1/4")
    .says("Resuming the command ended during a search")
    .says("PASSES=50: the process ended while it was being built or run")
    .says("Wrote baked/fill.tuned");
    let report: serde_json::Value = serde_json::from_slice(&project.read("report.json")).unwrap();
    let trials = &report[0]["trials"];
    assert_eq!(report[0]["clock"], "device");
    assert_eq!(
        (&trials[0]["defines"]["PASSES"], &trials[3]["outcome"]),
        (&"1".into(), &"fatal".into())
    );
    // Each command has an empty cache, as another machine would.
    run(project.cargo("run", &[]).env("CLBAKE_DEVICE", POCL))
        .ok()
        .says("Device from source")
        .says("with the winner for this device in baked/fill.tuned: PASSES=1");

    let of_pocl = winners(&project);
    run(
        tuning(&project, &["--evaluations", "1", "--", &app, "calm"]).env("CLBAKE_DEVICE", RUSTICL),
    )
    .ok()
    .says("with 1 of its 4 candidates");
    let both = winners(&project);
    assert!(
        of_pocl.lines().all(|line| both.contains(line)) && both.contains("-> PASSES=100 #"),
        "{both}"
    );

    project
        .bake(&["--device", POCL, "--out", "dist"])
        .ok()
        .omits("stale");
    assert_eq!(
        project.entries("baked/fill.clbake"),
        ["fill PASSES=100u pocl", "fill PASSES=1u pocl"]
    );
    (project.run_shipped("tuned_release", POCL).ok())
        .says("Device from baked")
        .says("PASSES=1\n");
    run(&mut tuning(&project, &["--", "dist/tuned_release", "calm"]))
        .exits(1)
        .says("it is binary-only");

    // The release builds without its source, and knows the winner all the same.
    fs::rename(project.path("kernels"), project.path("away")).unwrap();
    run(project
        .cargo("run", &[])
        .env("CLBAKE_BINARY_ONLY", "tuned_release")
        .env("CLBAKE_DEVICE", POCL))
    .ok()
    .says("Device from baked");
    fs::rename(project.path("away"), project.path("kernels")).unwrap();

    project.write("kernels/offset.h", "#define OFFSET 2\n");
    (project.run_ordinary().ok())
        .says("baked/fill.tuned:3: the winner of `fill` for llvmpipe")
        .says("with the default: PASSES=100; the winner for this device in baked/fill.tuned is stale: the source has changed");
}

#[test]
fn people_can_edit_the_winners() {
    let project = tunable("edited_winners");
    let vendor = r#"vendor="Mesa/X.org cpu""#;
    let lines = format!("version 1\nfill -> PASSES=200\nfill device=Other {vendor} -> PASSES=50\n");
    project.write(
        WINNERS,
        format!(
            "{lines}fill {vendor} -> PASSES=1\nfill {vendor} key=x -> PASSES=7\nfil -> PASSES=1\n"
        ),
    );
    (project.run_ordinary().ok())
        .says("Vendor from source")
        .says("of this vendor: PASSES=1\n")
        .says("fill.tuned:5: the winner of `fill` for Mesa/X.org cpu is stale: \"7\" is not a listed value of `PASSES`")
        .says("fill.tuned:6: the winner of `fil` for any device is stale: the module has no such program");

    // One device's winner does not keep another target from being baked.
    project.write(WINNERS, &lines);
    (project.bake_without_devices(&["--for", "spirv"]).ok())
        .says("warning: cannot bake the winner fill (PASSES=200u)");
    project
        .bake_without_devices(&["--check", "--for", "spirv"])
        .ok();

    let app = executable(&project, "edited_winners");
    let damaged = format!("{lines}<<<<<<< HEAD\n");
    project.write(WINNERS, &damaged);
    (project.run_ordinary().exits(101))
        .says("error: baked/fill.tuned:4: this is a marker of a merge conflict");
    run(&mut tuning(
        &project,
        &["--evaluations", "1", "--", &app, "calm"],
    ))
    .exits(1)
    .says("baked/fill.tuned:4: this is a marker")
    .says("These lines belong in `baked/fill.tuned`:\nversion 1\nfill device=");
    assert_eq!(winners(&project), damaged);
    run(&mut tuning(&project, &["--", &app]))
        .exits(1)
        .says("nothing was tuned");
}

#[test]
fn an_interrupted_search_loses_no_candidate() {
    let project = tunable("interrupted_search");
    let app = executable(&project, "interrupted_search");
    let search = |cache: &str, mishap: &str| {
        let mut command = project.command(&app);
        run(command
            .arg(mishap)
            .env("CLBAKE_CACHE_DIR", project.path(cache)))
    };
    assert_eq!(search("once", "interrupt").status, None);
    search("once", "calm")
        .ok()
        .says("4 of its 4")
        .omits("ended an earlier search");

    for _ in 0..2 {
        assert_eq!(search("twice", "interrupt").status, None);
    }
    (search("twice", "interrupt").ok()).says("PASSES=50: the search was interrupted at it twice");
}
