//! A program on disk, and the compilers that read it.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

use crate::programs::{Files, MAIN};

/// A package that holds one program.
pub struct Package(TempDir);

impl Package {
    pub fn new(files: &Files) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        files.iter().for_each(|(name, text)| write(name, text));
        write("with.rs", &format!("clbake::cl_program!({MAIN:?});"));
        write("without.rs", "pub use clbake::cl_program;");
        Self(folder)
    }

    pub fn check_with_clang(&self) {
        run(Command::new("clang-15")
            .current_dir(self.0.path())
            .args(["-target", "spir64", "-cl-std=CL1.2"])
            .args(["-fsyntax-only", "-w", MAIN]));
    }

    /// Has rustc expand the macro and resolve the names in its output. Needs [`build_macro`].
    pub fn expand(&self) {
        self.rustc("with.rs");
    }

    /// What [`Self::expand`] costs without an invocation: starting rustc and loading the crates.
    pub fn expand_nothing(&self) {
        self.rustc("without.rs");
    }

    fn rustc(&self, file: &str) {
        let built = target_folder().join("debug");
        // Asked only for the list of inputs, rustc stops before it checks types.
        run(Command::new("rustc")
            .arg(self.0.path().join(file))
            .args(["--edition=2024", "--crate-type=lib", "--emit=dep-info"])
            .arg(format!(
                "--extern=clbake={}/libclbake.rlib",
                built.display()
            ))
            .arg(format!("-Ldependency={}/deps", built.display()))
            .arg("--out-dir")
            .arg(self.0.path())
            .env("CARGO_MANIFEST_DIR", self.0.path()));
    }
}

/// Builds the macro as users get it: Cargo does not optimise macros.
pub fn build_macro() {
    run(Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--package=clbake", "--target-dir"])
        .arg(target_folder()));
}

fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

fn run(command: &mut Command) {
    let status = command
        .status()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
