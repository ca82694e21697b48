//! Finding clang and its companions.

use std::{env, fs, os::unix::fs::PermissionsExt, path::PathBuf};

use crate::{
    oven::{ADD, Oven},
    support::{Run, assert_has},
};

/// Puts a shell script with this name into the folder `bin`.
fn script(oven: &Oven, name: &str, body: &str) -> PathBuf {
    let file = format!("bin/{name}");
    oven.0.write(&file, format!("#!/bin/sh\n{body}\n"));
    let path = oven.0.path(&file);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[test]
fn a_missing_tool_names_its_package() {
    let oven = Oven::new(ADD);
    for (target, variable, message) in [
        (
            "spirv",
            "CLBAKE_CLANG",
            "there is no clang; install version 15 or later (Debian and Ubuntu: `clang-15`)",
        ),
        (
            "spirv",
            "CLBAKE_LLVM_SPIRV",
            "there is none; install it (Debian and Ubuntu: `llvm-spirv-",
        ),
        (
            "nvidia:sm_90",
            "CLBAKE_CLANG",
            "(Debian and Ubuntu: `clang-15`)",
        ),
        (
            "nvidia:sm_90",
            "CLBAKE_LIBCLC",
            "(Debian and Ubuntu: `libclc-",
        ),
    ] {
        let mut bake = oven.bake(&format!("--for {target}"));
        let printed = bake.env(variable, "none").exits(1);
        assert_has(&printed.stderr, message);
        assert_has(&printed.stderr, variable);
    }
    assert_eq!(oven.bytes(), None);
}

#[test]
fn a_variable_that_names_something_else_is_an_error() {
    let oven = Oven::new(ADD);
    let old = script(&oven, "old", "echo clang version 14.0.6");
    let old = old.to_str().unwrap();
    for (variable, value, message) in [
        ("CLBAKE_CLANG", old, "clang 14.0.6 is too old"),
        (
            "CLBAKE_CLANG",
            "sh",
            "CLBAKE_CLANG is `sh`, which is not a working clang",
        ),
        ("CLBAKE_PTXAS", old, "which is not a working ptxas"),
        ("CLBAKE_LIBCLC", old, "is not LLVM bitcode"),
        ("CLBAKE_LIBDEVICE", old, "is not LLVM bitcode"),
        (
            "CLBAKE_LIBDEVICE",
            "gone",
            "CLBAKE_LIBDEVICE is `gone`, which is not a file",
        ),
    ] {
        let mut bake = oven.bake("--for nvidia:sm_90");
        assert_has(&bake.env(variable, value).exits(1).stderr, message);
    }
}

#[test]
fn versioned_names_are_found_and_paired_by_release() {
    let oven = Oven::new(ADD);
    // It comes first, and has neither a libclc nor an llvm-spirv of its release.
    script(&oven, "clang", "echo clang version 99.0.0");
    for name in ["clang-15", "llvm-spirv-15"] {
        let real = which::which(name).unwrap();
        let body = format!("echo \"$@\" >>\"$0.log\"\nexec '{}' \"$@\"", real.display());
        script(&oven, name, &body);
    }
    oven.bake("--for spirv --for nvidia:sm_90")
        .env("PATH", env::join_paths([oven.0.path("bin")]).unwrap())
        .exits(0);
    assert_has(&oven.0.read("bin/clang-15.log"), "--target=nvptx64");
    assert_has(&oven.0.read("bin/clang-15.log"), "--target=spir64");
    assert_has(&oven.0.read("bin/llvm-spirv-15.log"), "program.bc");
}
