//! `reload` in an application whose files are edited while it runs, and in its releases.

#[path = "../support/mod.rs"]
mod support;

use std::fs;

use support::{POCL, Run, Scratch, assert_has};

const KERNEL: &str = r#"#include <offset.h>
#define JOIN(a, b) a##b
#define VECTOR(a, b) JOIN(a, b)
kernel void fill(global VECTOR(REAL, WIDTH) *out) { *out = BASE + OFFSET(); }
"#;

const MAIN: &str = r##"
clbake::cl_program! {
    mod ops = "kernels/ops.cl",
    include = ["headers"],
    define(BASE = 100),
    variants(single(REAL = "float"), whole(REAL = "int")),
    generic = true,
    runtime_define(WIDTH: i32 in [2, 4]),
    reload = cfg(debug_assertions),
}

fn show(program: &ops::Program<i32>) -> clbake::Result<()> {
    let out = &mut program.context().zeros(4)?;
    // SAFETY: `out` holds one vector.
    unsafe { program.fill()?.launch(1, ops::FillArgs::<i32> { out })? };
    Ok(println!("{:?}", out.to_vec()?))
}

fn main() -> clbake::Result<()> {
    let (ctx, defines) = (clbake::Context::new()?, ops::Defines { WIDTH: 4 });
    let mut program = ops::load::<i32>(&ctx, defines)?;
    let single = ops::single::load(&ctx, defines)?;
    for offset in ["1", "2", "oops"] {
        std::fs::write("headers/offset.h", format!("#define OFFSET() {offset}\n")).unwrap();
        match program.reload() {
            Ok(Some(edited)) => program = edited,
            Ok(None) => print!("same "),
            Err(error) => print!("{:?} ", error.kind()),
        }
        show(&program)?;
    }
    std::fs::write("headers/offset.h", "#define OFFSET() 3\n").unwrap();
    println!("{}", single.reload()?.is_some());
    std::fs::write("headers/offset.h", "#define OFFSET() 1\n").unwrap();
    Ok(())
}
"##;

#[test]
fn only_a_build_under_the_condition_and_with_source_reloads() {
    let scratch = Scratch::application("reloading", MAIN);
    scratch.write("kernels/ops.cl", KERNEL);
    scratch.write("headers/offset.h", "#define OFFSET() 1\n");
    let manifest = scratch.read("Cargo.toml");
    // Only this package differs between the builds, so its dependencies are compiled once.
    let set_debug_assertions = |is_on: bool| {
        let profile =
            format!("\n[profile.release.package.reloading]\ndebug-assertions = {is_on}\n");
        scratch.write("Cargo.toml", manifest.clone() + &profile);
    };
    // What it prints, and whether it holds the code for reloading and the crate's folder.
    let run = |executable| {
        let text = String::from_utf8_lossy(&fs::read(&executable).unwrap()).into_owned();
        let holds =
            ["cannot reload", scratch.root.to_str().unwrap()].map(|part| text.contains(part));
        let mut command = scratch.command(executable);
        (
            command.with_drivers(&scratch, &[POCL]).exits(0).stdout,
            holds,
        )
    };
    let unchanged = (
        "same [101, 101, 101, 101]\n".repeat(3) + "false\n",
        [false; 2],
    );

    set_debug_assertions(false);
    assert_eq!(run(scratch.build_executable()), unchanged);

    set_debug_assertions(true);
    let reloaded =
        "same [101, 101, 101, 101]\n[102, 102, 102, 102]\nBuild [102, 102, 102, 102]\ntrue\n";
    assert_eq!(
        run(scratch.build_executable()),
        (reloaded.into(), [true; 2])
    );

    let mut bake = scratch.clbake(&["bake", "--out", "dist"]);
    let printed = bake.with_drivers(&scratch, &[POCL]).exits(0);
    assert_has(&printed.stderr, "no kernel source");
    assert_eq!(run(scratch.path("dist/reloading")), unchanged);
}
