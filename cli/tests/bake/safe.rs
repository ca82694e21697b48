//! `run` in releases, which have only the bundle to take their proofs and guards from.

use std::fs;

use crate::project::*;

const SCATTER: &str = "kernel void scatter(global const uint *places, global int *out) {
    out[places[get_global_id(0)]] = 7;
}
";

const BODY: &str = r#"
    let ctx = clbake::Context::new()?;
    let (proved, guarded) = (fill::load(&ctx)?, scatter::load(&ctx)?);
    println!("{} and {}", proved.origin().kind(), guarded.origin().kind());
    let out = &mut ctx.zeros(2)?;
    for items in [2, 3] {
        let outcome = proved.fill()?.run(items, fill::FillArgs { out });
        println!("{items} items: {:?}", outcome.and_then(|()| out.to_vec()));
    }
    for place in [1, 2] {
        let places = &ctx.upload(&[place])?;
        guarded.scatter()?.run(1, scatter::ScatterArgs { places, out })?;
        println!("place {place}: {:?}", out.to_vec().map_err(|error| error.kind()));
    }
"#;

fn items(guard: bool) -> String {
    format!(
        r#"clbake::cl_program!("kernels/fill.cl");
        clbake::cl_program!("kernels/scatter.cl", guard = {guard});"#
    )
}

#[test]
fn a_release_without_source_refuses_overruns_and_reports_guards() {
    let project = Project::new("safe_release");
    project.write("kernels/scatter.cl", SCATTER);
    project.main(&items(false), "");
    project.bake(&["--no-build"]).ok();

    project.main(&items(true), BODY);
    (project.run_binary_only().exits(101)).says("`baked/scatter.clbake` is stale");

    let devices = ["--device", RUSTICL, "--device", POCL];
    project.bake(&[&devices[..], &["--no-build"]].concat()).ok();
    fs::remove_dir_all(project.path("kernels")).unwrap();
    for device in [RUSTICL, POCL] {
        let mut release = project.cargo("run", &[]);
        release.env("CLBAKE_BINARY_ONLY", "safe_release");
        (run(release.env("CLBAKE_DEVICE", device)).ok())
            .says("baked and baked")
            .says("2 items: Ok([1, 11])")
            .says("writes `out[2]`, and `out` has 2 elements")
            .says("place 1: Ok([1, 7])")
            .says("place 2: Err(OutOfBounds)");
    }
}
