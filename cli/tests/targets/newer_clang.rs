//! `--for nvidia` with later releases of clang and libclc, which `cargo xtask test --install` unpacks.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use clbake_cli::conformance::suite;

use crate::{
    oven::{ADD, Oven},
    support::{Run, assert_has},
};

const RELEASES: [u32; 2] = [19, 22];

fn bake(oven: &Oven, release: u32) -> Command {
    let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools");
    let usr = tools.join(format!("llvm-{release}/usr"));
    assert!(usr.is_dir(), "run `cargo xtask test --install` first");
    let llvm = usr.join(format!("lib/llvm-{release}"));
    let libraries = usr.join(format!("lib/{}-linux-gnu", env::consts::ARCH));
    let mut command = oven.bake("--for nvidia:sm_90");
    command
        .env("LD_LIBRARY_PATH", libraries)
        .env("CLBAKE_CLANG", llvm.join("bin/clang"))
        .env("CLBAKE_LIBCLC", usr.join("lib/clc/nvptx64--nvidiacl.bc"));
    command
}

#[test]
fn every_kernel_assembles_with_its_body_inlined() {
    let mut cases = suite::all();
    let names = [
        "aggregates",
        "idioms",
        "images",
        "language",
        "sub_groups",
        "version_2",
    ];
    cases.retain(|case| names.contains(&case.name));
    for release in RELEASES {
        let oven = Oven::of_cases(&cases);
        let log = bake(&oven, release).exits(0).stderr;
        assert_eq!(
            log.contains("may give wrong results"),
            release == 22,
            "{log}"
        );
        for (case, task) in cases.iter().zip(oven.results()) {
            let [_cubin, ptx] = &task.program.entries[..] else {
                panic!("{} lacks an entry", case.name);
            };
            assert!(ptx.made_by.starts_with(&format!("clang {release}.")));
            let ptx = String::from_utf8(ptx.unpack().unwrap()).unwrap();
            assert!(!ptx.contains("__clang_ocl_"), "{}", case.name);
            for launch in &case.launches {
                assert_has(&ptx, &format!(".entry {}(", launch.kernel));
            }
        }
    }
}

#[test]
fn a_parameter_of_two_bytes_is_read_as_two_bytes() {
    let oven = Oven::new("kernel void k(global int *out, uchar2 pair) { *out = pair.y; }");
    bake(&oven, 19).exits(0);
    let ptx = oven.ptx(90);
    let mut loads = ptx.lines().filter(|line| line.contains("[k_param_1"));
    assert!(loads.clone().next().is_some(), "{ptx}");
    assert!(loads.all(|load| !load.contains("32 ")), "{ptx}");
}

/// `PATH`, with what clang takes for the CUDA toolkit in front.
fn path_with_cuda(oven: &Oven) -> Vec<PathBuf> {
    oven.0
        .write("cuda/include/cuda.h", "#define CUDA_VERSION 11050\n");
    for file in ["bin/ptxas", "lib64/empty", "nvvm/libdevice/libdevice.10.bc"] {
        oven.0.write(&format!("cuda/{file}"), "");
    }
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(oven.0.path("cuda/bin/ptxas"), executable).unwrap();
    let mut path = vec![oven.0.path("cuda/bin")];
    path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    path
}

#[test]
fn an_installed_cuda_does_not_raise_the_version_of_ptx() {
    for release in RELEASES.map(Some).into_iter().chain([None]) {
        let oven = Oven::new(ADD);
        let mut command = match release {
            Some(release) => bake(&oven, release),
            None => oven.bake("--for nvidia:sm_90"),
        };
        command
            .env("PATH", env::join_paths(path_with_cuda(&oven)).unwrap())
            .envs([("CLBAKE_PTXAS", "none"), ("CLBAKE_LIBDEVICE", "none")])
            .exits(0);
        assert_has(&oven.ptx(90), "\n.version 7.1\n");
    }
}
