//! Stale, missing, damaged and dead bundles.

use std::fs;

use clbake_bundle::seal;

use crate::project::*;

const BUNDLE: &str = "baked/fill.clbake";

#[test]
fn a_missing_bundle_and_its_arrival() {
    let project = Project::new("missing");
    project
        .run_binary_only()
        .exits(101)
        .says("cargo xtask bake");
    project
        .bake_without_devices(&["--check"])
        .exits(1)
        .says("fill.clbake` is missing");
    assert!(!project.path("baked").exists());
    project
        .run_ordinary()
        .ok()
        .says("[1, 11] from source")
        .omits("warning");

    project.bake(&["--no-build"]).ok();
    project.run_ordinary().ok().says("[1, 11] from baked");
    project
        .bake_without_devices(&["--check"])
        .ok()
        .says("Fresh 1 program");
    (project
        .bake_without_devices(&["--check", "--for", "nvidia:sm_90"])
        .exits(1))
    .says("`fill` is not baked for nvidia:sm_90");
}

#[test]
fn an_edit_makes_the_bundle_stale() {
    let project = Project::new("stale");
    project
        .bake(&["--device", RUSTICL, "--for", "spirv", "--no-build"])
        .ok();
    project.run_ordinary().ok().says("[1, 11] from baked");

    // A checkout on Windows is the same source, and so is one with other comments and spaces.
    let edited = KERNEL
        .replace("    ", "\t")
        .replace("Follows", "New.\n// Has");
    project.write(
        "kernels/fill.cl",
        format!("\u{feff}{}", edited.replace('\n', "\r\n")),
    );
    project.bake_without_devices(&["--check"]).ok();
    project.run_binary_only().ok().says("[1, 11] from baked");

    project.write("kernels/offset.h", "#define OFFSET 2\n");
    project
        .run_ordinary()
        .ok()
        .says("[2, 12] from source")
        .says("is stale");
    project.write("kernels/fill.cl", KERNEL.replace("* 10", "* 20"));
    project.run_ordinary().ok().says("[2, 22] from source");
    project
        .run_binary_only()
        .exits(101)
        .says("is stale")
        .says("cargo xtask bake");
    let before = project.stamp(BUNDLE);
    (project.bake_without_devices(&["--check"]).exits(1))
        .says("the source of `fill` has changed since it was baked for llvmpipe")
        .says(", SPIR-V");
    assert!(project.stamp(BUNDLE) == before);

    (project.bake(&["--out", "dist"]).ok())
        .says("warning: `fill` has changed, so it lost these targets; bake it again for:\n  SPIR-V")
        .says("  updated\n")
        .says("  dropped\n");
    assert_eq!(project.entries(BUNDLE), ["fill rusticl"]);
    project
        .run_shipped("stale", RUSTICL)
        .ok()
        .says("[2, 22] from baked");
    project.bake(&["--check", "--for", "spirv"]).exits(1);
}

#[cfg(unix)]
#[test]
fn with_a_build_script_a_plain_build_sees_a_new_header() {
    let project = Project::new("shadowed");
    let script = r#"fn main() { println!("cargo::rerun-if-changed=kernels"); }"#;
    project.write("build.rs", script);
    project.write("kernels/lib/sub/offset.h", "#include \"../base.h\"\n");
    project.write("kernels/lib/base.h", "#define OFFSET 1\n");
    project.write("kernels/base.h", "#error `..` was taken to undo the link\n");
    std::os::unix::fs::symlink("lib/sub", project.path("kernels/link")).unwrap();
    fs::remove_file(project.path("kernels/offset.h")).unwrap();
    let invocation = r#"clbake::cl_program!("kernels/fill.cl", include = "kernels/link");"#;
    project.main(invocation, "show!(fill);");
    project.run_ordinary().ok().says("[1, 11] from source");

    project.write("kernels/offset.h", "#define OFFSET 2\n");
    project.run_ordinary().ok().says("[2, 12] from source");
}

#[test]
fn bake_and_check_see_a_header_that_has_just_been_created() {
    let project = Project::new("shadowed");
    fs::remove_file(project.path("kernels/offset.h")).unwrap();
    let header =
        "#if __has_include(\"extra.h\")\n#define OFFSET 2\n#else\n#define OFFSET 1\n#endif\n";
    project.write("include/offset.h", header);
    let items = r#"clbake::cl_program! { mod fill = "kernels/fill.cl", include = ["include"] }"#;
    project.main(items, "show!(fill);");
    let ships = |output: &str| {
        project.bake(&["--out", "dist"]).ok();
        project.run_shipped("shadowed", RUSTICL).ok().says(output);
    };
    ships("[1, 11] from baked");

    project.write("include/extra.h", "");
    project.bake(&["--check"]).exits(1).says("is stale");
    ships("[2, 12] from baked");

    let check = || {
        run(project
            .command(env!("CARGO_BIN_EXE_cargo-clbake"))
            .arg("check"))
    };
    check().ok();
    project.write("kernels/offset.h", "#error the nearer header\n");
    check().exits(1).says("the nearer header");
    project.write("kernels/offset.h", "#define OFFSET 3\n");
    ships("[3, 13] from baked");
}

#[test]
fn a_damaged_bundle_is_replaced() {
    let project = Project::new("damaged");
    project.bake(&["--no-build"]).ok();
    let mut bytes = project.read(BUNDLE);
    *bytes.last_mut().unwrap() ^= 1;
    project.write(BUNDLE, bytes);

    project
        .run_ordinary()
        .ok()
        .says("[1, 11] from source")
        .says("is damaged");
    project.run_binary_only().exits(101).says("is damaged");
    project.bake(&["--check"]).exits(1).says("is damaged");
    project
        .bake(&["--no-build"])
        .ok()
        .says("is damaged")
        .says("It was replaced");
    project.run_binary_only().ok().says("[1, 11] from baked");
}

#[test]
fn a_bundle_that_we_cannot_read_yet_is_kept() {
    let project = Project::new("kept");
    let mut newer = clbake_bundle::Bundle::default().to_bytes().unwrap();
    newer[12] = 99;
    seal(&mut newer);
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    for (bytes, advice) in [(&newer[..], "update clbake"), (pointer, "git lfs pull")] {
        project.write(BUNDLE, bytes);
        project
            .bake(&["--prune"])
            .exits(1)
            .says(advice)
            .says("nothing was changed");
        assert_eq!(project.read(BUNDLE), bytes);
    }
}

#[test]
fn pruning_keeps_the_programs_of_other_platforms() {
    let project = Project::new("portable");
    let items = |cfg: &str| {
        format!(
            r#"clbake::cl_program!("kernels/fill.cl");
            #[cfg({cfg})]
            clbake::cl_program! {{ mod native = "kernels/fill.cl" }}"#
        )
    };
    project.main(&items("true"), "");
    project.bake(&["--no-build"]).ok();
    let before = project.stamp("baked/native.clbake");

    project.main(&items(r#"target_os = "haiku""#), "");
    (project.bake(&["--prune", "--no-build"]).ok())
        .says("native.clbake` keeps its programs")
        .omits("Dropped");
    assert!(project.stamp("baked/native.clbake") == before);
}

#[test]
fn pruning_drops_the_dead_and_nothing_else() {
    let project = Project::new("pruned");
    project.package(".", "pruned", "[features]\nextra = []");
    let items = |options: &str, more: &str| {
        format!(
            r#"clbake::cl_program! {{ mod fill = "kernels/fill.cl", {options} }}
            #[cfg(feature = "extra")]
            clbake::cl_program! {{ mod extra = "kernels/fill.cl" }}
            {more}"#
        )
    };
    let gone = r#"clbake::cl_program! { mod gone = "kernels/fill.cl" }"#;
    project.main(&items("", gone), "show!(fill);");
    let example = r#"clbake::cl_program! { mod shown = "kernels/fill.cl" }"#;
    project.write("examples/pruned_demo.rs", main_rs(example, "show!(shown);"));
    project
        .bake(&[
            "--all-features",
            "--device",
            RUSTICL,
            "--for=spirv",
            "--no-build",
        ])
        .ok();
    assert_eq!(
        project.list("baked"),
        ["extra.clbake", "fill.clbake", "gone.clbake"]
    );
    project
        .bake(&["--example", "pruned_demo", "--no-build"])
        .ok();
    project.write("baked/notes.txt", "ours");
    project.write("baked/foreign.clbake", "not a bundle");

    project.main(&items("define(UNUSED)", ""), "show!(fill);");
    (project.bake(&["--no-build"]).ok())
        .says("`fill` has other options than before; with these, it is not baked for:\n  SPIR-V")
        .says("`--prune` drops");
    assert_eq!(project.bundle(BUNDLE).programs.len(), 2);
    (project.bake(&["--check", "--prune"]).exits(1)).says("nothing uses `gone`");

    (project
        .bake(&["--prune", "--bin", "pruned", "--no-build"])
        .ok())
    .says("Dropped `gone`")
    .says("foreign.clbake` is not a clbake bundle, so it was left alone");
    assert_eq!(project.entries(BUNDLE), ["fill rusticl"]);
    let left = [
        "extra.clbake",
        "fill.clbake",
        "foreign.clbake",
        "notes.txt",
        "shown.clbake",
    ];
    assert_eq!(project.list("baked"), left);

    // With a part that does not compile, nobody can say what is dead.
    fs::remove_file(project.path("examples/pruned_demo.rs")).unwrap();
    let broken = r#"#[cfg(feature = "extra")] compile_error!("not here");"#;
    project.main(&items("define(UNUSED)", broken), "show!(fill);");
    project
        .bake(&["--prune", "--no-build"])
        .exits(1)
        .says("cannot tell which programs are dead");
    assert_eq!(project.list("baked"), left);
}
