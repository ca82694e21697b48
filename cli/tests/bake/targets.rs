//! Many targets in one bundle.

use std::{env, thread};

use clbake_bundle::Target;

use crate::project::*;

const BUNDLE: &str = "baked/fill.clbake";

#[test]
fn further_targets_add_to_the_bundle() {
    let project = Project::new("several");
    project.bake(&["--no-build"]).ok();
    let first = project.bundle(BUNDLE).programs.remove(0).entries.remove(0);
    project.bake(&["--device", POCL, "--no-build"]).ok();
    (project.bake_without_devices(&["--for", "spirv", "--for", "nvidia:sm_80", "--out", "dist"]))
        .ok();

    let entries = project.bundle(BUNDLE).programs.remove(0).entries;
    assert!(entries.contains(&first));
    let has = |wanted: fn(&Target) -> bool| entries.iter().any(|entry| wanted(&entry.target));
    assert!(has(|target| *target == Target::Cubin(80)));
    assert!(has(|target| matches!(target, Target::Ptx(_))));
    assert!(has(|target| matches!(target, Target::Spirv(_))));
    for device in [POCL, RUSTICL] {
        project
            .run_shipped("several", device)
            .ok()
            .says("[1, 11] from baked");
    }

    let folders = [
        project.path("."),
        env::temp_dir(),
        env::home_dir().unwrap(),
        target_folder(),
    ];
    let unpacked = entries.iter().map(|entry| entry.unpack().unwrap());
    for bytes in unpacked.chain([project.read(BUNDLE)]) {
        for folder in &folders {
            assert!(
                !holds(&bytes, &format!("{}/", folder.display())),
                "{folder:?}"
            );
        }
        assert!(!SECRETS.iter().any(|secret| holds(&bytes, secret)));
    }

    let before = project.stamp(BUNDLE);
    let all = [
        "--for=spirv",
        "--for=nvidia:sm_80",
        "--device",
        POCL,
        "--device",
        RUSTICL,
    ];
    project
        .bake(&[&all[..], &["--no-build"]].concat())
        .ok()
        .omits("Baked");
    project.bake(&[&all[..], &["--check"]].concat()).ok();
    assert!(project.stamp(BUNDLE) == before);

    (project.bake(&["--drop", "radeon"]).exits(2)).says("hold no target `radeon`");
    (project.bake(&["--drop", "r"]).exits(2)).says("several targets");
    let retired = [
        "--drop=nvidia:sm_80",
        "--drop=spirv",
        "--drop=portable",
        "--no-build",
    ];
    project
        .bake_without_devices(&retired)
        .ok()
        .says("Dropped nvidia:sm_80 cubin");
    assert_eq!(project.entries(BUNDLE), ["fill rusticl"]);
}

#[test]
fn every_variant_and_listed_value_is_baked() {
    let project = Project::new("variants");
    project.write("kernels/offset.h", "#define OFFSET (BASE + STEP)\n");
    let invocation = |values: &str| {
        format!(
            r#"clbake::cl_program! {{
                mod fill = "kernels/fill.cl",
                variants(low(BASE = 100), high(BASE = 200)),
                runtime_define(STEP: i32 {values}),
            }}"#
        )
    };
    let body = "show!(fill::low, fill::low::Defines { STEP: 2 });
                show!(fill::high, fill::high::Defines { STEP: 3 });";
    project.main(&invocation("in [2, 3]"), body);
    project.bake(&["--out", "dist"]).ok();
    let all = ["high STEP=2", "high STEP=3", "low STEP=2", "low STEP=3"];
    assert_eq!(
        project.entries(BUNDLE),
        all.map(|entry| format!("fill::{entry} rusticl"))
    );
    (project.run_shipped("variants", RUSTICL).ok())
        .says("[102, 112] from baked")
        .says("[203, 213] from baked");

    project.main(&invocation("in [3, 4]"), body);
    (project.bake(&["--check"]).exits(1)).says("no entry for `fill::low (STEP=4)`");
    (project.bake(&["--for", "spirv", "--no-build"]).ok())
        .says("`fill::low (STEP=4)` is not baked for llvmpipe");
    (project
        .bake(&["--prune", "--drop=spirv", "--device", RUSTICL, "--no-build"])
        .ok())
    .says("Dropped `fill::low (STEP=2)`");
    let all = ["high STEP=3", "high STEP=4", "low STEP=3", "low STEP=4"];
    assert_eq!(
        project.entries(BUNDLE),
        all.map(|entry| format!("fill::{entry} rusticl"))
    );

    project.main(&invocation(""), body);
    (project.bake(&[]).exits(1)).says("its run-time define `STEP` lists no values");
    project
        .bake(&["--no-build"])
        .ok()
        .says("warning: `fill::low` cannot be baked");
}

#[test]
fn invocations_that_differ_only_in_their_listed_values_share_a_bundle() {
    let project = Project::new("listed");
    project.write("kernels/offset.h", "#define OFFSET STEP\n");
    let module = |name: &str, values: &str| {
        format!(
            r#"mod {name} {{
                clbake::cl_program! {{
                    pub mod fill = "kernels/fill.cl", runtime_define(STEP: i32 in {values}),
                }}
            }}"#
        )
    };
    project.main(
        &(module("one", "[1, 2]") + &module("two", "[2, 3]")),
        "show!(one::fill, one::fill::Defines { STEP: 1 });
         show!(two::fill, two::fill::Defines { STEP: 3 });",
    );
    project
        .bake(&["--prune", "--out", "dist"])
        .ok()
        .omits("warning");
    let all = [1, 2, 3].map(|step| format!("fill STEP={step} rusticl"));
    assert_eq!(project.entries(BUNDLE), all);
    (project.run_shipped("listed", RUSTICL).ok())
        .says("[1, 11] from baked")
        .says("[3, 13] from baked");
}

#[test]
fn two_bakes_at_once_lose_nothing() {
    let project = Project::new("racing");
    // PoCL takes long enough that the other bake reads and writes the bundle meanwhile.
    thread::scope(|scope| {
        for target in [
            ["--device", POCL],
            ["--device", RUSTICL],
            ["--for", "spirv"],
        ] {
            let project = &project;
            scope.spawn(move || project.bake(&[&target[..], &["--no-build"]].concat()).ok());
        }
    });
    assert_eq!(
        project.entries(BUNDLE).len(),
        3,
        "{:?}",
        project.entries(BUNDLE)
    );
}

#[test]
fn a_failed_build_leaves_every_bundle_as_it_was() {
    let project = Project::new("failing");
    project.write("kernels/other.cl", KERNEL);
    project.main(
        r#"clbake::cl_program!("kernels/fill.cl");
        clbake::cl_program! { mod other = "kernels/other.cl", check = "interface" }"#,
        "show!(fill);",
    );
    project.bake(&["--no-build"]).ok();
    let stamps = || [BUNDLE, "baked/other.clbake"].map(|file| project.stamp(file));
    let before = stamps();

    project.write("kernels/offset.h", "#define OFFSET 2\n");
    project.write("kernels/other.cl", KERNEL.replace("* 10", "* undeclared"));
    (project.bake(&[]).exits(1))
        .says("error: cannot bake other for llvmpipe")
        .says("kernels/other.cl:6:")
        .says("1 of 2 builds failed, so nothing was written");
    assert!(stamps() == before);
    assert_eq!(project.list("baked"), ["fill.clbake", "other.clbake"]);
}

#[test]
fn a_missing_device_is_reported_with_the_ways_round_it() {
    let project = Project::new("deviceless");
    project
        .bake_without_devices(&[])
        .exits(1)
        .says("--for nvidia:sm_90");
    project
        .bake(&["--device", "no such thing"])
        .exits(1)
        .says(RUSTICL);
    project.bake(&["--for", "nvidia:90x"]).exits(2);
    (project.bake_without_devices(&["--no-device"]).exits(1)).says("fill.clbake` is missing");
    assert!(!project.path("baked").exists());
}
