//! What users stored or scripted with a release works with the present code.
//!
//! These tests see only what a user does: commands, their output and files.

#[path = "../support/mod.rs"]
mod support;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::MutexGuard,
};

use serde_json::Value;
use support::{OCLGRIND, Printed, RUSTICL, Run, Scratch, assert_has};

const BUNDLES: [&str; 2] = ["baked/fill.clbake", "baked/square.clbake"];
const JOB: &str = "stored.cljob";
const RESULTS: &str = "stored.results.cljob";

/// What the project prints when every program comes from its bundle.
const ALL_BAKED: &str = "\
[9, 16] Baked
[103.5, 104.5] Baked
[103.5, 113.5] Baked
[103, 104] Baked
[103, 113] Baked
";

fn release(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/released/f2f0374")
        .join(path)
}

/// A copy of the release's project that depends on the present clbake.
struct Project {
    scratch: Scratch,
    _only_package_of_its_name: MutexGuard<'static, ()>,
}

impl Project {
    fn new() -> Self {
        let scratch = Scratch::application("stored", "");
        let from = release("project");
        for entry in walkdir::WalkDir::new(&from) {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                let name = path.strip_prefix(&from).unwrap().to_str().unwrap();
                scratch.write(name, fs::read(&path).unwrap());
            }
        }
        Self {
            scratch,
            _only_package_of_its_name: support::target_folder_lock(),
        }
    }

    fn remove(&self, folder: &str) {
        fs::remove_dir_all(self.scratch.path(folder)).unwrap();
    }

    /// Runs `cargo clbake` on a machine whose only driver is rusticl.
    #[track_caller]
    fn clbake(&self, args: &[&str], status: i32) -> Printed {
        let mut command = self.scratch.clbake(args);
        command
            .with_drivers(&self.scratch, &[RUSTICL])
            .exits(status)
    }

    /// Builds the application binary-only, runs it on `driver` and returns what it prints.
    #[track_caller]
    fn run_binary_only(&self, driver: &str) -> String {
        let mut command = self.scratch.cargo(&["run", "--release"]);
        command.env("CLBAKE_BINARY_ONLY", "stored");
        let printed = command.with_drivers(&self.scratch, &[driver]).exits(0);
        printed.stdout
    }

    /// The binaries in these files, by the names that `inspect --extract` gives them.
    fn binaries(&self, files: &[&str]) -> BTreeMap<OsString, Vec<u8>> {
        let folder = tempfile::tempdir().unwrap();
        for file in files {
            let to = folder.path().to_str().unwrap();
            self.clbake(&["inspect", file, "--extract", to], 0);
        }
        let extracted = fs::read_dir(&folder).unwrap().map(Result::unwrap);
        extracted
            .map(|file| (file.file_name(), fs::read(file.path()).unwrap()))
            .collect()
    }

    /// Asserts that `files` still hold each binary of `before`, and `added` further ones.
    #[track_caller]
    fn assert_kept(&self, files: &[&str], before: &BTreeMap<OsString, Vec<u8>>, added: usize) {
        let after = self.binaries(files);
        for (name, binary) in before {
            assert!(after.get(name) == Some(binary), "{name:?} was not kept");
        }
        assert_eq!(after.len(), before.len() + added, "{:?}", after.keys());
    }
}

/// Asserts that `present` has all of `released`. Objects may have gained keys.
#[track_caller]
fn assert_covers(present: &Value, released: &Value, path: &str) {
    match (present, released) {
        (Value::Object(present), Value::Object(released)) => {
            for (key, value) in released {
                assert!(present.contains_key(key), "{path}.{key} is gone");
                assert_covers(&present[key], value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(present), Value::Array(released)) => {
            assert_eq!(present.len(), released.len(), "the length of {path}");
            for (index, (present, released)) in present.iter().zip(released).enumerate() {
                assert_covers(present, released, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(present, released, "{path}"),
    }
}

#[test]
fn files_open_whole_and_their_json_keeps_its_keys() {
    let project = Project::new();
    let source = "kernels/fill.cl -I kernels/include -D REAL=float -D STEP=1";
    for arguments in [BUNDLES[0], BUNDLES[1], RESULTS, source] {
        let arguments = Vec::from_iter(arguments.split(' '));
        let name = arguments[0].rsplit('/').next().unwrap();
        let released = fs::read(release(&format!("inspected/{name}.json"))).unwrap();
        let present = project.clbake(&[&["inspect", "--json"], &*arguments].concat(), 0);
        let released = serde_json::from_slice(&released).unwrap();
        assert_covers(&present.json(), &released, name);
    }
}

#[test]
fn bundles_stay_fresh_until_their_source_changes() {
    let project = Project::new();
    let check = ["bake", "--check", "--for", "spirv", "--for", "nvidia:sm_90"];
    project.clbake(&check, 0);
    // The project denies warnings, so a stale bundle would not compile.
    let mut ordinary = project.scratch.cargo(&["run", "--release"]);
    ordinary.with_drivers(&project.scratch, &[OCLGRIND]);
    assert_eq!(ordinary.exits(0).stdout, ALL_BAKED);

    let header = "kernels/include/cell.h";
    let edited = project.scratch.read(header).replace("100", "200");
    project.scratch.write(header, edited);
    assert_has(&project.clbake(&check, 1).stderr, "stale");
}

#[test]
fn bundles_are_enough_without_their_source() {
    let project = Project::new();
    project.remove("kernels");
    assert_eq!(project.run_binary_only(OCLGRIND), ALL_BAKED);
}

#[test]
fn a_new_target_joins_the_binaries_of_a_bundle() {
    let project = Project::new();
    let before = project.binaries(&BUNDLES);
    project.clbake(&["bake", "--no-build"], 0);
    project.assert_kept(&BUNDLES, &before, 5);
    for driver in [OCLGRIND, RUSTICL] {
        assert_eq!(project.run_binary_only(driver), ALL_BAKED);
    }
}

#[test]
fn a_job_bakes_and_its_results_merge() {
    let project = Project::new();
    let before = project.binaries(&[RESULTS]);
    project.clbake(&["bake", "--from-job", JOB], 0);
    project.assert_kept(&[RESULTS], &before, 5);

    project.remove("baked");
    project.clbake(&["bake", "--no-build", "--merge", RESULTS], 0);
    project.assert_kept(&BUNDLES, &before, 5);
    for driver in [OCLGRIND, RUSTICL] {
        assert_eq!(project.run_binary_only(driver), ALL_BAKED);
    }
}

#[test]
fn results_and_bundles_merge_into_new_bundles() {
    let project = Project::new();
    let (results, bundles) = (project.binaries(&[RESULTS]), project.binaries(&BUNDLES));
    fs::rename(project.scratch.path("baked"), project.scratch.path("old")).unwrap();
    project.clbake(&["bake", "--no-build"], 0);

    project.clbake(&["bake", "--no-build", "--merge", RESULTS], 0);
    project.assert_kept(&BUNDLES, &results, 5);
    let merge = ["--merge", "old/fill.clbake", "old/square.clbake"];
    project.clbake(&[&["bake", "--no-build"], &merge[..]].concat(), 0);
    project.assert_kept(&BUNDLES, &bundles, 5);
    assert_eq!(project.run_binary_only(OCLGRIND), ALL_BAKED);
}

#[test]
fn every_command_keeps_its_flags() {
    let scratch = Scratch::new();
    for line in fs::read_to_string(release("flags.txt")).unwrap().lines() {
        let (command, flags) = line.split_once(':').unwrap();
        let args = Vec::from_iter(command.split_whitespace().chain(["--help"]));
        let help = scratch.clbake(&args).exits(0).stdout;
        let definitions = help.lines().filter(|line| line.trim().starts_with('-'));
        let words = definitions.flat_map(|line| line.trim().split([' ', ',']).take(3));
        let present = Vec::from_iter(words);
        for flag in flags.split_whitespace() {
            assert!(present.contains(&flag), "`{command} {flag}` is gone");
        }
    }
}
