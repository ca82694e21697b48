//! Families of programs: requirements, run-time defines of every kind, and generated files.

use crate::project::*;

/// The example library, with its binary, as a project of its own.
fn arrays(name: &str) -> Project {
    let project = Project::new(name);
    project.write(
        "kernels/arrays.cl",
        include_str!("../../../examples/arrays/kernels/arrays.cl"),
    );
    project.write(
        "src/lib.rs",
        include_str!("../../../examples/arrays/src/lib.rs"),
    );
    let main = include_str!("../../../examples/arrays/src/main.rs");
    project.write(
        "src/main.rs",
        main.replace("arrays::", &format!("{name}::")),
    );
    project
}

#[test]
fn a_generic_library_bakes_on_a_device_without_doubles() {
    let project = arrays("generic_library");
    (project.bake(&["--out", "dist"]).ok())
        .says("Skipped ops::double (GROUP=16u) for llvmpipe")
        .says("skipped: lacks cl_khr_fp64")
        .omits("warning");
    (project.run_shipped("generic_library", RUSTICL).ok())
        .says("single: [12.0, 28.0, 48.0, 72.0], of which every other adds up to 100.0")
        .says("double: not on this device")
        .says("whole: [12, 28, 48, 72]");
    project.bake_without_devices(&["--check"]).ok();
    project
        .bake(&["--check", "--device", RUSTICL])
        .ok()
        .says("Skipped ops::double");
    (project.bake(&["--check", "--device", POCL]).exits(1)).says("`ops::double (GROUP=16u)`");

    let mut inspect = project.command(env!("CARGO_BIN_EXE_cargo-clbake"));
    run(inspect.args(["clbake", "inspect", "baked/ops.clbake"]))
        .ok()
        .says("ops::double is skipped for llvmpipe");
    let mut check = project.command(env!("CARGO_BIN_EXE_cargo-clbake"));
    (run(check.args(["clbake", "check"])).ok()).says("skipped: lacks cl_khr_fp64");
}

#[test]
fn an_offline_target_is_skipped_and_a_failure_can_be_passed_over() {
    let project = Project::new("keep_going");
    project.write(
        "kernels/offset.h",
        "#if defined(BROKEN) && defined(__SPIR__)\n#error no\n#endif\n#define OFFSET 1\n",
    );
    project.main(
        r#"clbake::cl_program!("kernels/fill.cl", variants(
            plain { requires = ["cl_khr_fp64", "__opencl_c_images"] },
            vendor { requires = ["cl_nv_pragma_unroll"] },
            broken(BROKEN),
        ));"#,
        "",
    );
    (project.bake_without_devices(&["--for", "spirv"]).exits(1))
        .says("1 of 3 builds failed, so nothing was written");
    assert!(!project.path("baked").exists());

    (project
        .bake_without_devices(&["--for", "spirv", "--keep-going", "--out", "dist"])
        .exits(1))
    .says("Skipped fill::vendor for spirv, which lacks cl_nv_pragma_unroll")
    .says("1 of 3 builds failed; the others were written");
    assert!(!project.path("dist").exists());
    let programs = project.bundle("baked/fill.clbake").programs;
    let held = programs
        .iter()
        .map(|program| (&*program.name, program.entries[0].is_skipped()));
    assert_eq!(
        Vec::from_iter(held),
        [("fill::plain", false), ("fill::vendor", true)]
    );
    (project
        .bake_without_devices(&["--check", "--for", "spirv"])
        .exits(1))
    .says("`fill::broken`")
    .omits("fill::vendor");
}

#[test]
fn configurations_flags_text_and_generated_files_are_baked() {
    let project = Project::new("configured");
    project.write(
        "build.rs",
        r##"fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            std::fs::write(format!("{out}/tables.cl"), "#include <base.h>\nconstant int table[] = TABLE;").unwrap();
            std::fs::write(format!("{out}/base.h"), "#define BASE 100").unwrap();
        }"##,
    );
    project.write(
        "kernels/fill.cl",
        "__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void fill(global int *out) {
            out[get_global_id(0)] = table[get_global_id(0)] + get_local_size(0);
        #ifdef RAISED
            out[get_global_id(0)] += BASE;
        #endif
        }",
    );
    project.main(
        r#"clbake::cl_program! {
            mod fill = [concat!(env!("OUT_DIR"), "/tables.cl"), "kernels/fill.cl"],
            include = env!("OUT_DIR"),
            runtime_define(GROUP: u32, RAISED: flag, TABLE: text in ["{ 31410, 27180 }"]),
            configs = [(GROUP = 1), (GROUP = 2, RAISED)],
        }"#,
        r#"for (group, raised) in [(1, false), (2, true), (2, false)] {
            show!(fill, fill::Defines { GROUP: group, RAISED: raised, TABLE: "{ 31410, 27180 }".into() });
        }"#,
    );
    project
        .bake(&["--device", POCL, "--device", RUSTICL, "--out", "dist"])
        .ok()
        .omits("warning");
    let entries = project
        .bundle("baked/fill.clbake")
        .programs
        .remove(0)
        .entries;
    let sizes = entries
        .iter()
        .map(|entry| entry.limits.required_sizes[0].1[0]);
    assert_eq!(Vec::from_iter(sizes), [1, 1, 2, 2]);
    for device in [POCL, RUSTICL] {
        (project.run_shipped("configured", device).exits(1))
            .says("[31411, 27181] from baked")
            .says("[31512, 27282] from baked")
            .says("not baked for GROUP=2u, no RAISED, TABLE=text ");
    }
    let bundle = project.read("baked/fill.clbake");
    assert!(!holds(&bundle, "31410") && !holds(&bundle, target_folder().to_str().unwrap()));

    // A debug build has another `OUT_DIR`, and needs no source but what its script writes.
    std::fs::remove_dir_all(project.path("kernels")).unwrap();
    let mut check = project.command(env!("CARGO"));
    run(check.arg("check").env("CLBAKE_BINARY_ONLY", "configured")).ok();
}
