//! Which packages and targets are baked, built and copied.

use std::env::consts::EXE_SUFFIX;

use crate::{
    project::*,
    support::{package, path_dependency},
};

const INVOCATION: &str = r#"clbake::cl_program! { pub mod fill = "kernels/fill.cl" }"#;

#[test]
fn only_what_holds_a_program_is_shipped() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"app\", \"demos\", \"engine\", \"other\", \"xtask\"]\nresolver = \"3\"",
    );
    project.package("engine", "ws_engine", "");
    project.write("engine/src/lib.rs", INVOCATION);
    let tested = r#"clbake::cl_program! { mod tested = "kernels/fill.cl" }"#;
    project.write("engine/tests/it.rs", tested);
    project.package("app", "ws_app", "ws_engine = { path = \"../engine\" }");
    project.write(
        "app/src/main.rs",
        main_rs("use ws_engine::fill;", "show!(fill);"),
    );
    project.write(
        "app/examples/ws_skipped.rs",
        main_rs(INVOCATION, "show!(fill);"),
    );
    project.package("demos", "ws_demos", "");
    project.write("demos/src/lib.rs", "");
    for example in ["ws_one", "ws_two"] {
        project.write(
            &format!("demos/examples/{example}.rs"),
            main_rs(INVOCATION, "show!(fill);"),
        );
    }
    project.write("demos/examples/ws_plain.rs", "fn main() {}");
    // A member with no way to clbake is never compiled.
    project.write(
        "other/Cargo.toml",
        package("ws_other") + "[dependencies]\nlog = \"0.4\"",
    );
    project.write(
        "other/src/lib.rs",
        r#"compile_error!("for another platform");"#,
    );
    project.package("xtask", "xtask", "ws_engine = { path = \"../engine\" }");
    project.write("xtask/src/main.rs", "fn main() {}");

    let mut from_below = project.baking(&["--out", "../../dist"]);
    let ran = run(from_below.current_dir(project.path("app/src"))).ok();
    assert_eq!(
        ran.text.matches("Baked fill for").count(),
        2,
        "{}",
        ran.text
    );
    ran.says("ws_demos/fill")
        .says("ws_engine/fill")
        .omits("warning");
    let shipped = ["ws_app", "ws_one", "ws_two"];
    assert_eq!(
        project.list("dist"),
        shipped.map(|name| format!("{name}{EXE_SUFFIX}"))
    );
    assert_eq!(project.list("engine/baked"), ["fill.clbake"]);
    assert!(!project.path("app/baked").exists());
    for name in shipped {
        project
            .run_shipped(name, RUSTICL)
            .ok()
            .says("[1, 11] from baked");
    }

    let manifest = project.path("app/Cargo.toml");
    let mut from_outside = project.baking(&["--check", "-p", "ws_app", "--example", "ws_skipped"]);
    from_outside
        .arg("--manifest-path")
        .arg(manifest)
        .current_dir(project.path(".."));
    run(&mut from_outside)
        .exits(1)
        .says("fill.clbake` is missing");

    (project.bake(&["-p", "ws_app"]).exits(1))
        .says("They use the programs of `ws_engine`; add `-p ws_engine`.");
    let both = "show!(fill); show!(ws_engine::fill);";
    project.write("app/src/main.rs", main_rs(INVOCATION, both));
    (project.bake(&["-p", "ws_app"]).ok())
        .says("Verified no source of the baked programs")
        .says("`ws_engine` is not selected, so the release holds the source of its programs");

    project
        .bake(&["-p", "ws_ap"])
        .exits(2)
        .says("no package `ws_ap`")
        .says("ws_app");
    project
        .bake(&["--bin", "ws_one"])
        .exits(2)
        .says("no binary `ws_one`; they have: ws_app");
    project
        .bake(&["--example", "ws_plain"])
        .exits(1)
        .says("found no `cl_program!`");
}

#[test]
fn a_dependency_keeps_its_source() {
    let project = Project::new("host");
    project.package("../guest", "guest", "");
    project.write("../guest/src/lib.rs", INVOCATION);
    let theirs = KERNEL.replace("scaled + OFFSET", "scaled + 500");
    project.write("../guest/kernels/fill.cl", theirs);
    project.package(".", "host", "guest = { path = \"../guest\" }");
    project.main(INVOCATION, "show!(fill); show!(guest::fill);");

    (project.bake(&["--out", "dist"]).ok())
        .says("Verified")
        .says("the dependency `guest` was not baked and keeps the source of its own programs");
    assert!(!project.path("../guest/baked").exists());
    (project.run_shipped("host", RUSTICL).ok())
        .says("[1, 11] from baked")
        .says("[500, 510] from source");
}

#[test]
fn a_macro_that_wraps_ours_is_followed() {
    let project = Project::new("wrapped");
    project.package("../wrapper", "wrapper", "");
    project.write(
        "../wrapper/src/lib.rs",
        r#"pub extern crate clbake;
        #[macro_export]
        macro_rules! program {
            ($($options:tt)*) => { $crate::clbake::cl_program! { $($options)* } };
        }"#,
    );
    let dependency = "[dependencies]\nwrapper.path = \"../wrapper\"";
    project.write("Cargo.toml", package("wrapped") + dependency);
    let items = r#"use wrapper::clbake; wrapper::program!(mod fill = "kernels/fill.cl");"#;
    project.main(items, "show!(fill);");
    project.bake(&["--out", "dist"]).ok();
    (project.run_shipped("wrapped", RUSTICL).ok()).says("[1, 11] from baked");
}

#[test]
fn a_target_triple_is_followed() {
    let project = Project::new("tripled");
    let version = run(project.command(env!("CARGO")).arg("-vV")).text;
    let host = version
        .lines()
        .find_map(|line| line.strip_prefix("host: "))
        .unwrap();
    let ran = project.bake(&["--target", host]).ok();
    let built = target_folder().join(host).join("release").join("tripled");
    (ran.says(built.to_str().unwrap())).says("the kernels are baked for this machine's llvmpipe");
}

#[test]
fn a_build_script_is_no_release() {
    let project = Project::new("scripted");
    let clbake = path_dependency("runtime");
    let dependencies = format!("[build-dependencies]\nclbake = {clbake}");
    project.write("Cargo.toml", package("scripted") + &dependencies);
    project.write("build.rs", format!("{INVOCATION} fn main() {{}}"));
    project.write("src/main.rs", "fn main() {}");
    (project.bake(&[]).exits(1)).says("there is no release to make");
    assert_eq!(project.entries("baked/fill.clbake"), ["fill rusticl"]);
}

#[test]
fn mistakes_are_reported_and_nothing_is_written() {
    let project = Project::new("mistaken");
    project.write(
        "kernels/fill.cl",
        KERNEL.replace("global int *out", "global nothing *out"),
    );
    project
        .bake(&[])
        .exits(1)
        .says("kernels/fill.cl:4:")
        .says("`cargo check` failed");
    assert!(!project.path("baked").exists());
    Project::empty()
        .bake(&[])
        .exits(1)
        .says("could not find `Cargo.toml`");
    project.bake(&["--check", "--out", "dist"]).exits(2);
    (project.bake(&["--out", "Cargo.toml"]).exits(2)).says("`Cargo.toml` is a file");
}
