//! A binary depends on the program and the tools, and not on where it was baked.

use std::fs;

use crate::{
    oven::{Oven, holds},
    support::{OCLGRIND, POCL, RUSTICL, Run},
};

#[test]
fn two_machines_bake_the_same_bytes_with_no_path_in_them() {
    let bake = || {
        let oven = Oven::with_options(include_str!("../../../kernels/scan.cl"), "-g");
        let [home, temporary] = ["home", "temporary"].map(|folder| oven.0.path(folder));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&temporary).unwrap();
        oven.bake(
            "--for nvidia:sm_90 --for spirv --for amd:gfx906 --for intel:tgllp \
             --device pocl --device rusticl --device oclgrind",
        )
        .with_drivers(&oven.0, &[POCL, RUSTICL, OCLGRIND])
        .envs([("HOME", home), ("TMPDIR", temporary)])
        .exits(0);
        oven
    };
    let (first, second) = (bake(), bake());
    assert_eq!(first.entries().len(), 9);
    let folder = first.0.root.parent().unwrap().file_name().unwrap();
    for (entry, again) in first.entries().iter().zip(second.entries()) {
        let (target, binary) = (&entry.target, entry.unpack().unwrap());
        for path in [folder.to_str().unwrap(), "/usr/", "/opt/", "/tmp/"] {
            assert!(!holds(&binary, path), "{target} holds {path}");
            assert!(!entry.made_by.contains(path), "{}", entry.made_by);
        }
        assert!(*entry == again, "{target} differs");
    }
}
