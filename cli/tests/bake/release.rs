//! What is shipped: it runs, and holds no source text.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX},
    fs,
};

use cargo_metadata::Message;

use crate::project::*;

#[test]
fn a_release_runs_with_no_source_and_empty_caches() {
    let project = Project::new("ships");
    let bake = || {
        run(project
            .baking(&["--out", "dist"])
            .env("CLBAKE_DEVICE", POCL))
    };
    (bake().ok().omits("warning"))
        .says("Verified no kernel source in 1 file")
        .says("Program  Target")
        .says("  new\n")
        .says(&format!("ships{EXE_SUFFIX}  "));
    assert_eq!(project.entries("baked/fill.clbake"), ["fill pocl"]);
    assert_eq!(project.list("baked"), ["fill.clbake"]);

    let stamps = || ["baked/fill.clbake", "src/main.rs"].map(|file| project.stamp(file));
    let before = stamps();
    bake().ok().says("  unchanged\n").omits("Baked");
    assert!(stamps() == before, "a second bake touched a file");

    fs::remove_dir_all(project.path("kernels")).unwrap();
    fs::remove_dir_all(project.path("baked")).unwrap();
    project
        .run_shipped("ships", POCL)
        .ok()
        .says("[1, 11] from baked");
    // The error names what the program was baked for, and what this device is.
    project
        .run_shipped("ships", RUSTICL)
        .exits(1)
        .says(POCL)
        .says(RUSTICL);
}

#[test]
fn no_kind_of_artifact_holds_source_text_in_debug_or_optimised_builds() {
    let project = Project::new("kinds");
    project.package(
        ".",
        "kinds",
        "[lib]\nname = \"kinds_lib\"\ncrate-type = [\"rlib\", \"cdylib\"]",
    );
    project.write(
        "src/lib.rs",
        r#"clbake::cl_program! { pub mod fill = "kernels/fill.cl" }
        #[unsafe(no_mangle)]
        pub extern "C" fn loads() -> bool { clbake::Context::new().and_then(|c| fill::load(&c)).is_ok() }"#,
    );
    project.main("use kinds_lib::fill;", "show!(fill);");
    project.bake(&["--out", "dist"]).ok().omits("warning");
    let mut shipped = [
        format!("kinds{EXE_SUFFIX}"),
        format!("{DLL_PREFIX}kinds_lib{DLL_SUFFIX}"),
    ];
    shipped.sort();
    assert_eq!(project.list("dist"), shipped);

    let files = |setting: &str, binary_only: &str| {
        let mut files = Vec::new();
        for verb in ["build", "check"] {
            // For this package alone, so that its dependencies are not built again.
            let setting = format!("--config=profile.release.package.kinds.{setting}");
            let mut cargo = project.cargo(verb, &["--message-format=json", &setting]);
            cargo.arg("--config=profile.release.package.kinds.strip=false");
            let output = cargo
                .env("CLBAKE_BINARY_ONLY", binary_only)
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
            for message in Message::parse_stream(output.stdout.as_slice()) {
                if let Message::CompilerArtifact(artifact) = message.unwrap()
                    && artifact.target.name.starts_with("kinds")
                {
                    let names = artifact.filenames.into_iter();
                    files.extend(names.map(|file| (fs::read(&file).unwrap(), file)));
                }
            }
        }
        // A binary's metadata is an empty file.
        files.retain(|(bytes, _)| !bytes.is_empty());
        assert!(files.len() >= 4);
        files
    };
    for setting in ["debug=true", "opt-level=3"] {
        for (bytes, file) in files(setting, "kinds") {
            assert!(
                !SECRETS.iter().any(|secret| holds(&bytes, secret)),
                "{file}"
            );
        }
    }
    // The same search finds the text of an ordinary build.
    let ordinary = files("opt-level=3", "");
    for secret in SECRETS {
        assert!(
            ordinary.iter().any(|(bytes, _)| holds(bytes, secret)),
            "{secret}"
        );
    }
}

#[test]
fn the_proof_fails_on_a_second_copy_of_the_source() {
    let project = Project::new("leaks");
    project.main(
        r#"clbake::cl_program!("kernels/fill.cl");"#,
        r#"show!(fill); println!("{}", include_str!("../kernels/fill.cl"));"#,
    );
    (project.bake(&["--out", "dist"]).exits(1))
        .says("the release holds kernel source")
        .says("fill.cl`, from line 1")
        .omits("Verified");
    assert!(!project.path("dist").exists());
}

#[test]
fn the_proof_passes_what_the_rust_code_shares() {
    let project = Project::new("shares");
    project.write(
        "kernels/fill.cl",
        KERNEL.replace(
            "    out[i] =",
            "    if (i > 9) printf(\"an index past the end of the buffer; it is %d\\n\", scaled);\n    out[i] =",
        ),
    );
    project.write(
        "src/lib.rs",
        r#"/// Follows the recipe of the house, which nobody else is to read.
        pub static LINE: &str = "    size_t i = get_global_id(0);";
        clbake::cl_program! { pub mod fill = "kernels/fill.cl" }"#,
    );
    project.main(
        "use shares::fill;",
        r#"show!(fill); println!("{}", shares::LINE);"#,
    );
    let ran = project.bake(&["--for", "spirv", "--device", RUSTICL]);
    ran.ok().says("Verified").omits("warning");
}

#[test]
fn a_feature_makes_it_binary_only_on_the_first_bake() {
    let project = Project::new("featured");
    project.package(".", "featured", "[features]\nship = []\nextra = []");
    project.main(
        r#"clbake::cl_program! { mod fill = "kernels/fill.cl", binary_only = cfg(feature = "ship") }
        #[cfg(feature = "extra")]
        clbake::cl_program! { mod extra = "kernels/fill.cl" }"#,
        "show!(fill);",
    );
    project.bake(&["--features", "ship", "--out", "dist"]).ok();
    assert_eq!(project.list("baked"), ["fill.clbake"]);
    project
        .run_shipped("featured", RUSTICL)
        .ok()
        .says("[1, 11] from baked");

    project
        .bake(&["--features", "ship extra", "--no-build"])
        .ok();
    assert_eq!(project.list("baked"), ["extra.clbake", "fill.clbake"]);
    (project.bake(&["--features", "shp"]).exits(2))
        .says("no selected package has the feature `shp`");
}

#[test]
fn a_binary_only_library_is_packaged_without_its_source() {
    let library = Project::empty();
    library.package(".", "closed", "");
    let manifest = manifest("closed", "").replace("edition", "exclude = [\"kernels\"]\nedition");
    library.write("Cargo.toml", manifest);
    library.write(
        "src/lib.rs",
        r#"clbake::cl_program! { pub mod fill = "kernels/fill.cl", binary_only = true }"#,
    );
    library.bake(&[]).ok().says("libclosed.rlib");

    let user = Project::new("customer");
    let listed = library
        .command(env!("CARGO"))
        .args(["package", "--list"])
        .output()
        .unwrap();
    let listed = String::from_utf8(listed.stdout).unwrap().replace('\\', "/");
    assert!(
        listed.contains("baked/fill.clbake") && !listed.contains("kernels"),
        "{listed}"
    );
    for file in listed.lines().filter(|file| library.path(file).exists()) {
        user.write(&format!("../closed/{file}"), library.read(file));
    }
    user.package(".", "customer", "closed = { path = \"../closed\" }");
    user.main("use closed::fill;", "show!(fill);");
    user.run_ordinary().ok().says("[1, 11] from baked");

    // What is left can be checked and released, but not baked for another device.
    fs::remove_dir_all(library.path("kernels")).unwrap();
    library.bake(&["--check"]).ok();
    library.bake(&["--prune"]).ok().says("unchanged");
    (library.bake(&["--device", POCL]).exits(1)).says("its source files are gone");
}
