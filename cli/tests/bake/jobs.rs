//! Other machines and other compilers.

use clbake_bundle::{Job, Target};

use crate::project::*;

const BUNDLE: &str = "baked/fill.clbake";

/// Bakes `app.cljob` in a folder with no workspace, and with no Cargo to be found.
fn bake_remotely(remote: &Project, args: &[&str]) -> Ran {
    let mut command = remote.baking(&["--from-job", "app.cljob"]);
    run(command.args(args).env("CARGO", remote.path("no cargo")))
}

#[test]
fn a_job_goes_out_and_its_results_come_back() {
    let (project, remote) = (Project::new("travels"), Project::empty());
    project
        .bake_without_devices(&["--export-job", "app.cljob"])
        .ok();
    assert!(!project.path("baked").exists());
    (project.bake(&["--export-job", "kernels/fill.cl"]).exits(1)).says("is not a job");
    assert_eq!(project.read("kernels/fill.cl"), KERNEL.as_bytes());
    assert!(!holds(&project.read("app.cljob"), "my project"));
    remote.write("app.cljob", project.read("app.cljob"));

    bake_remotely(&remote, &[])
        .ok()
        .says("--merge app.results.cljob");
    bake_remotely(&remote, &["--device", POCL]).ok();
    bake_remotely(&remote, &[])
        .ok()
        .omits("Baked")
        .omits("Wrote");
    (bake_remotely(&remote, &["--results", "app.cljob"]).exits(1)).says("does not hold results");
    let results = remote.read("app.results.cljob");
    assert!(!SECRETS.iter().any(|secret| holds(&results, secret)));
    assert!(Job::parse(&results).unwrap().tasks[0].builds.is_empty());

    let inspect = |file| run(&mut remote.clbake(&["inspect", file]));
    inspect("app.results.cljob").ok().says(POCL).says(RUSTICL);
    inspect("app.cljob").exits(1).says("is a job");
    (bake_remotely(&remote, &["--results", "Jo's GPU.cljob"]).ok())
        .says(r"--merge 'Jo'\''s GPU.cljob'`");

    project.write("back.cljob", &results);
    project
        .bake_without_devices(&["--merge", "back.cljob", "--out", "dist"])
        .ok();
    assert_eq!(project.entries(BUNDLE), ["fill pocl", "fill rusticl"]);
    project
        .run_shipped("travels", POCL)
        .ok()
        .says("[1, 11] from baked");

    let before = project.stamp(BUNDLE);
    let refused = |file: &str| project.bake(&["--merge", "back.cljob", file]).exits(1);
    refused("app.cljob").says("is a job, not its results");
    refused("Cargo.toml").says("holds neither results nor a bundle");
    project.write("cut.cljob", &results[..results.len() - 1]);
    refused("cut.cljob").says("is damaged");
    let mut foreign = Job::parse(&results).unwrap();
    foreign.tasks[0].module = "../../elsewhere".to_owned();
    project.write("foreign.cljob", foreign.to_bytes().unwrap());
    refused("foreign.cljob").says("have no such program");
    (project.bake(&["--from-job", "back.cljob"]).exits(1)).says("holds results and no source");
    project.write("kernels/offset.h", "#define OFFSET 2\n");
    refused("back.cljob").says("it is stale");
    assert!(project.stamp(BUNDLE) == before);

    project.bake(&["--export-job", "app.cljob"]).ok();
    remote.write("app.cljob", project.read("app.cljob"));
    bake_remotely(&remote, &[])
        .exits(1)
        .says("holds the results of another job");
}

#[test]
fn a_job_of_format_1_bakes() {
    let remote = Project::empty();
    remote.write("app.cljob", include_bytes!("format1.cljob"));
    bake_remotely(&remote, &["--device", RUSTICL, "--for", "spirv"]).ok();
    let results = Job::parse(&remote.read("app.results.cljob")).unwrap();
    let entries = results.tasks.iter().flat_map(|task| &task.program.entries);
    // Two variants, two values of a run-time define, two targets.
    assert_eq!(entries.clone().count(), 8);
    assert!(
        entries
            .into_iter()
            .all(|entry| holds(&entry.unpack().unwrap(), "fill"))
    );
}

#[test]
fn bundles_from_other_machines_merge_in_any_order() {
    let project = Project::new("gathers");
    project.bake(&["--no-build"]).ok();
    let committed = project.read(BUNDLE);
    // One machine adds a target, and another rebuilds the committed one with a newer tool.
    project.bake(&["--for", "spirv", "--no-build"]).ok();
    project.write("added.clbake", project.read(BUNDLE));
    project.write(BUNDLE, &committed);
    let mut rebuilt = project.bundle(BUNDLE);
    rebuilt.programs[0].entries[0].made_by = "newer".to_owned();
    project.write("rebuilt.clbake", rebuilt.to_bytes().unwrap());

    let merge = ["--no-build", "--merge", "rebuilt.clbake", "added.clbake"];
    project.bake_without_devices(&merge).ok();
    let entries = project.bundle(BUNDLE).programs.remove(0).entries;
    assert_eq!((entries.len(), entries[0].made_by.as_str()), (2, "newer"));

    project.write("kernels/offset.h", "#define OFFSET 2\n");
    project.bake(&merge).exits(1).says("it is stale");
}

#[test]
fn another_compilers_binary_is_imported() {
    // Our own bake stands in for the vendor's compiler.
    let project = Project::new("imports");
    project.main(
        r#"clbake::cl_program!("kernels/fill.cl");"#,
        "show!(fill);
         let ctx = clbake::Context::new()?;
         let out = &mut ctx.zeros(2)?;
         println!(\"{:?}\", fill::load(&ctx)?.fill()?.run(2, fill::FillArgs { out }));",
    );
    project
        .bake(&["--device", RUSTICL, "--for", "nvidia:sm_80", "--no-build"])
        .ok();
    let mut name = String::new();
    for entry in project.bundle(BUNDLE).programs.remove(0).entries {
        match &entry.target {
            Target::Device(driver) => {
                name.clone_from(&driver.device);
                project.write("vendor.bin", entry.unpack().unwrap());
            }
            Target::Cubin(_) => project.write("vendor.cubin", entry.unpack().unwrap()),
            _ => {}
        }
    }
    std::fs::remove_dir_all(project.path("baked")).unwrap();

    project
        .bake(&["--export-source", "kernels"])
        .exits(1)
        .says("is a source file");
    project
        .bake(&["--export-source", "flat"])
        .ok()
        .says("-cl-std=CL1.2");
    assert!(holds(&project.read("flat/fill.cl"), "#define OFFSET 1"));

    let import = |file, target, more: &[&str]| {
        project.bake_without_devices(&[&["--import", file, "--as", target], more].concat())
    };
    let cubin = project.read("vendor.cubin");
    project.write("cut.cubin", &cubin[..cubin.len() - 1]);
    import("cut.cubin", "nvidia:sm_80", &[])
        .exits(1)
        .says("cut short");
    import("vendor.bin", "nvidia:sm_80", &[])
        .exits(1)
        .says("not a cubin");
    import("vendor.cubin", "nvidia:sm_90", &[])
        .exits(1)
        .says("for sm_80, not for sm_90");
    import("flat/fill.cl", &name, &[])
        .exits(1)
        .says("holds the program's source text");
    import("vendor.bin", &name, &["--program", "fil"])
        .exits(2)
        .says("there are:\n  fill");
    import("vendor.bin", "nvidia:80x", &[]).exits(2);
    assert!(!project.path("baked").exists());

    import("vendor.cubin", "nvidia:sm_80", &["--no-build"]).ok();
    import("vendor.bin", &name, &["--program", "fill", "--out", "dist"]).ok();
    let named = format!("fill {name} (any driver)");
    assert_eq!(project.entries(BUNDLE), [&named, "fill nvidia:sm_80 cubin"]);
    project
        .run_shipped("imports", RUSTICL)
        .ok()
        .says("[1, 11] from baked")
        .says("cannot run kernel `fill`: the program is an imported binary");
}

#[test]
fn an_amd_code_object_is_imported_under_its_own_target_id() {
    // Our own bake stands in for AMD's compiler.
    let project = Project::new("radeon");
    let bake = |args: &[&str]| project.bake_without_devices(&[args, &["--no-build"]].concat());
    bake(&["--for", "amd:gfx90a:xnack-"]).ok();
    let baked = project.bundle(BUNDLE).programs.remove(0).entries.remove(0);
    let code_object = baked.unpack().unwrap();
    project.write("vendor.hsaco", &code_object);
    project.write("cut.hsaco", &code_object[..code_object.len() - 1]);
    project.write("older.bin", "an older driver's binary of fill");
    std::fs::remove_dir_all(project.path("baked")).unwrap();

    let import = |file, target| bake(&["--import", file, "--as", target]);
    for (file, target, problem) in [
        (
            "vendor.hsaco",
            "gfx1100",
            "for gfx90a:xnack-, not for gfx1100",
        ),
        ("vendor.hsaco", "amd:gfx90a:xnack+", "not for gfx90a:xnack+"),
        ("cut.hsaco", "gfx90a", "cut short"),
        ("older.bin", "amd:gfx900", "not an AMD code object"),
    ] {
        import(file, target).exits(1).says(problem);
    }
    import("vendor.hsaco", "gfx90a").ok();
    import("older.bin", "gfx900").ok();
    assert_eq!(
        project.entries(BUNDLE),
        [
            "fill amd:gfx90a:xnack- code object",
            "fill gfx900 (any driver)"
        ]
    );
    bake(&["--check", "--for", "amd:gfx90a:xnack-"]).ok();
    (bake(&["--check", "--for", "intel:adl"]).exits(1)).says("not baked for intel:adl-n");
    bake(&["--drop", "gfx90a"]).ok();
    assert_eq!(project.entries(BUNDLE), ["fill gfx900 (any driver)"]);
}
