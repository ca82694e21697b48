//! `inspect`, of source files and of bundles.

use std::fs;

use clbake_bundle::{
    BakedProgram, Bundle, Driver, Entry, Limits, Packed, PackedInterface, SpirvVersion, Target,
};
use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, checkout};

/// `actual` without the keys that `expected` lacks.
fn restricted(actual: &Value, expected: &Value) -> Value {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => (expected.iter())
            .filter_map(|(key, value)| Some((key, restricted(actual.get(key)?, value))))
            .collect(),
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            let pairs = actual.iter().zip(expected);
            pairs
                .map(|(actual, expected)| restricted(actual, expected))
                .collect()
        }
        _ => actual.clone(),
    }
}

#[test]
fn json_is_clangs_reading_of_every_case() {
    let cases = checkout().join("tests/cases");
    let expected = fs::read(cases.join("expected.json")).unwrap();
    let expected: serde_json::Map<_, _> = serde_json::from_slice(&expected).unwrap();
    assert!(expected.len() >= 6);
    for (file, mut expected) in expected {
        let mut command = Scratch::new().clbake(&["inspect", &file, "--json"]);
        let mut actual = command.current_dir(&cases).exits(0).json();
        for reading in [&mut actual, &mut expected] {
            let types = reading["types"].as_array_mut().unwrap();
            types.sort_by_key(|ty| ty["name"].to_string());
        }
        assert_eq!(restricted(&actual, &expected), expected, "{file}");
    }
}

#[test]
fn joined_files_take_defines_and_include_folders() {
    let scratch = Scratch::new();
    scratch.write(
        "my headers/body.h",
        "typedef enum { OFF, ON } Mode;\n\
         typedef struct { REAL pos[2][3]; union { int id; Mode mode; }; } Body;\n",
    );
    scratch.write("common.cl", "#include <body.h>\n#define STEP 0.1f\n");
    scratch.write(
        "n body.cl",
        "__attribute__((reqd_work_group_size(GROUP, 1, 1)))\n\
         kernel void advance(global const Body *bodies, write_only image2d_t view, uint n) {}\n",
    );
    let args = [
        "inspect",
        "common.cl",
        "n body.cl",
        "-I",
        "my headers",
        "-DREAL=double",
        "-D",
        "GROUP=4 * 8",
    ];
    assert_has(
        &scratch.clbake(&args).exits(0).stdout,
        "kernel advance (work-group size 32 x 1 x 1)
  bodies  global const Body*
  view    write_only image2d_t
  n       uint
  run: proved

struct Body (size 56, align 8)
   +0  pos   double[2][3]
  +48  id    int
  +48  mode  Mode

enum Mode (uint)
  OFF  0
  ON   1

constants
",
    );
    let reading = scratch.clbake(&args).arg("--json").exits(0).json();
    let constants = reading["constants"].as_array().unwrap();
    assert!(constants.contains(&json!({"name": "STEP", "value": 0.1})));
    assert_eq!(
        reading["files"],
        json!(["common.cl", "my headers/body.h", "n body.cl"])
    );
}

#[test]
fn a_mistake_is_shown_with_its_line() {
    let scratch = Scratch::new();
    scratch.write(
        "a.cl",
        "kernel void k(global int *values) {\n    valeus[0] = 1;\n}\n",
    );
    let printed = scratch.clbake(&["inspect", "a.cl", "--json"]).exits(1);
    assert_has(
        &printed.stderr,
        " --> a.cl:2:5\n  |\n2 |     valeus[0] = 1;\n  |     ^^^^^^\n",
    );
    assert_has(&printed.stderr, "`values`");
    assert_eq!(printed.stdout, "");
    scratch
        .clbake(&["inspect", "a.cl", "--interface-only"])
        .exits(0);

    assert_has(
        &scratch.clbake(&["inspect", "b.cl"]).exits(1).stderr,
        "b.cl",
    );
    assert_has(
        &scratch
            .clbake(&["inspect", "a.cl", "--std", "9"])
            .exits(2)
            .stderr,
        "CL3.0",
    );
    scratch.clbake(&["inspect", "a.cl", "-D", "1st=2"]).exits(2);
    scratch
        .clbake(&["inspect", "a.cl", "--extract", "out"])
        .exits(2);
}

/// A bundle whose every binary is the name of its program, defines and target.
fn bundle(programs: &[(&str, &[(&str, Target)])]) -> Vec<u8> {
    let programs = programs.iter().map(|(name, entries)| {
        let entries = entries.iter().map(|(defines, target)| Entry {
            defines: defines.to_string(),
            target: target.clone(),
            made_by: "a compiler".into(),
            limits: Limits {
                no_global_offset: matches!(target, Target::Ptx(_)),
                ..Limits::default()
            },
            binary: Packed::new(format!("{name} {defines} {target}").as_bytes()).unwrap(),
        });
        BakedProgram {
            name: name.to_string(),
            id: [1; 32],
            source: [2; 32],
            interface: PackedInterface::new(&Default::default()).unwrap(),
            entries: entries.collect(),
        }
    });
    let programs = programs.collect();
    Bundle { programs }.to_bytes().unwrap()
}

#[test]
fn a_bundle_lists_its_entries() {
    let scratch = Scratch::new();
    let spirv = Target::Spirv(SpirvVersion { major: 1, minor: 2 });
    let entries = [
        ("", Target::Cubin(90)),
        ("", Target::Ptx(70)),
        ("N=4u", spirv),
    ];
    scratch.write(
        "gemm.clbake",
        bundle(&[("gemm::single", &entries), ("gemm::wide", &[])]),
    );
    assert_eq!(
        scratch.clbake(&["inspect", "gemm.clbake"]).exits(0).stdout,
        "\
Program              Target              Size  Packed  Made by
gemm::single         nvidia:sm_90 cubin  32 B    34 B  a compiler
gemm::single         nvidia:sm_70 PTX    30 B    32 B  a compiler
gemm::single [N=4u]  SPIR-V 1.2          28 B    30 B  a compiler
gemm::wide           none

gemm::single for nvidia:sm_70 PTX takes no global offset
"
    );
    scratch
        .clbake(&["inspect", "gemm.clbake", "--extract", "out"])
        .exits(0);
    assert_eq!(
        scratch.read("out/gemm-single-sm_90.cubin"),
        "gemm::single  nvidia:sm_90 cubin"
    );
    assert_eq!(
        scratch.read("out/gemm-single-N-4u-spirv-1-2.spv"),
        "gemm::single N=4u SPIR-V 1.2"
    );
}

#[test]
fn a_bundle_shows_the_signatures_of_its_kernels() {
    let job = clbake_bundle::Job::parse(include_bytes!("../bake/format1.cljob")).unwrap();
    let programs = vec![job.tasks[0].program.clone()];
    let scratch = Scratch::new();
    scratch.write("fill.clbake", Bundle { programs }.to_bytes().unwrap());
    let printed = scratch.clbake(&["inspect", "fill.clbake"]).exits(0);
    assert_has(
        &printed.stdout,
        "\n\nfill::high\n  kernel fill(global int* out)\n",
    );
    let printed = scratch
        .clbake(&["inspect", "fill.clbake", "--json"])
        .exits(0);
    let kernel = &printed.json()["programs"][0]["interface"]["kernels"][0];
    assert_eq!(kernel["params"][0]["type"], "int*");
}

#[test]
fn extracted_files_have_safe_names_of_their_own() {
    let named = |name: &str| ("", Target::Named(name.into()));
    let driver = |isa: &str| {
        let isa = isa.into();
        (
            "",
            Target::Device(Driver {
                isa,
                ..Driver::default()
            }),
        )
    };
    let long = "x".repeat(400);
    let entries = [
        named("../../up"),
        named("GPU"),
        named("gpu"),
        named("gpu-2"),
        named("a\nb\x1b[2J"),
        named("显卡"),
        named(""),
        named(&long),
        driver("avx2"),
        driver("avx512"),
        (&long, Target::Named(long.clone())),
    ];
    let scratch = Scratch::new();
    scratch.write(
        "odd",
        bundle(&[("/abs", &entries), ("nul", &entries), (&long, &entries)]),
    );

    let printed = scratch
        .clbake(&["inspect", "odd", "--extract", "out", "--json"])
        .exits(0);
    for program in printed.json()["programs"].as_array().unwrap() {
        for entry in program["entries"].as_array().unwrap() {
            let words = [&program["name"], &entry["defines"], &entry["target"]];
            let binary = words.map(|word| word.as_str().unwrap()).join(" ");
            assert_eq!(scratch.read(entry["file"].as_str().unwrap()), binary);
        }
    }
    let files = fs::read_dir(scratch.path("out")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().to_ascii_lowercase());
    assert_eq!(std::collections::BTreeSet::from_iter(names).len(), 33);
    // The folder itself, the bundle, `out` and its files.
    assert_eq!(scratch.snapshot().len(), 3 + 33);

    let table = scratch
        .clbake(&["inspect", "odd", "--color=always"])
        .exits(0)
        .stdout;
    assert_has(&table, r"a\nb\u{1b}[2J");
}

#[test]
fn a_damaged_bundle_is_named() {
    let scratch = Scratch::new();
    let mut bytes = bundle(&[("a", &[("", Target::Cubin(90))])]);
    *bytes.last_mut().unwrap() ^= 1;
    scratch.write("a.clbake", bytes);
    let printed = scratch
        .clbake(&["inspect", "a.clbake", "--extract", "out"])
        .exits(1);
    assert_has(&printed.stderr, "error: `a.clbake` is damaged");
    assert!(!scratch.path("out").exists());
    scratch.clbake(&["inspect", "a.clbake", "-DN=1"]).exits(2);
    scratch.clbake(&["inspect", "a.clbake", "a.cl"]).exits(2);
}

#[test]
fn each_kernel_shows_whether_it_can_be_run_and_what_it_needs() {
    let scratch = Scratch::new();
    scratch.write(
        "k.cl",
        "typedef struct { float scale; uint2 size; } Grid;
kernel void add(global float *a, uint n) { size_t i = get_global_id(0); if (i < n) a[i] += a[0]; }
kernel void rows(global uchar *a, Grid grid) { a[get_global_id(0) * grid.size.y + 2] = 1; }
kernel void pick(global float *a, global const int *at) { a[at[0]] = 1; }
kernel void spin(global float *a) { again: goto again; }
",
    );
    let printed = scratch.clbake(&["inspect", "k.cl"]).exits(0).stdout;
    let is_of_run = |line: &&str| line.starts_with("  run") || line.contains(" needs ");
    assert_eq!(
        Vec::from_iter(printed.lines().filter(is_of_run)).join("\n"),
        "  run: proved
    a needs max(1, min(global_size(0), n)) elements
  run: proved
    a needs grid.size.s1 * (global_size(0) - 1) + 3 elements
  run: needs guards: k.cl:4:59 writes `a` at an index that cannot be shown to be in bounds before the launch
  run: refused: k.cl:5:44 uses `goto`"
    );
    let json = scratch
        .clbake(&["inspect", "k.cl", "--json"])
        .exits(0)
        .json();
    assert_eq!(json["kernels"][2]["run"][0]["verdict"], "needs_guards");
    assert_has(
        json["kernels"][1]["run"][0]["lengths"]["a"]
            .as_str()
            .unwrap(),
        "grid.size.s1",
    );
}
