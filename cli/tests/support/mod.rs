//! A folder outside the checkout in which tests run `cargo clbake` and Cargo as a user would.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::TempDir;

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The TOML value of a dependency on the checkout's `folder`.
pub fn path_dependency(folder: &str) -> String {
    let path = checkout().join(folder).display().to_string();
    toml_edit::InlineTable::from_iter([("path", path)]).to_string()
}

/// The start of a manifest.
pub fn package(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n")
}

/// Where every test's Cargo builds, so that the dependencies are compiled once. For the same reason
/// all use the `release` profile, unoptimised.
pub fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("shared target")
}

/// Hold this while compiling and running a package whose name another test has too.
pub fn target_folder_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder with a space in its name.
pub struct Scratch {
    folder: TempDir,
    pub root: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("my project");
        fs::create_dir(&root).unwrap();
        Self { folder, root }
    }

    /// A crate with this `main.rs` that depends on the checkout's clbake.
    pub fn application(name: &str, main: &str) -> Self {
        let scratch = Self::new();
        let clbake = path_dependency("runtime");
        let manifest = format!("{}\n[dependencies]\nclbake = {clbake}\n", package(name));
        scratch.write("Cargo.toml", manifest);
        scratch.write("src/main.rs", main);
        scratch.pin_versions();
        scratch
    }

    /// Copies the checkout's lock file, so that Cargo needs no crate that it lacks.
    pub fn pin_versions(&self) {
        fs::copy(checkout().join("Cargo.lock"), self.path("Cargo.lock")).unwrap();
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path).components().collect()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every folder, and every file with its contents.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let entries = walkdir::WalkDir::new(&self.root).into_iter();
        let paths = entries.map(|entry| entry.unwrap().into_path());
        paths
            .map(|path| (path.clone(), fs::read(path).ok()))
            .collect()
    }

    /// `program`, to be run in this folder with none of the developer's settings.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env("CARGO_TARGET_DIR", target_folder())
            // From Cargo 1.91, this shares the macro's build with the folder that `bake` checks in.
            .env("CARGO_BUILD_BUILD_DIR", target_folder())
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
            .env("CARGO_INCREMENTAL", "0")
            .env("CLBAKE_CACHE_DIR", self.root.with_file_name("cache"));
        for variable in [
            "CARGO_TERM_COLOR",
            "CLICOLOR_FORCE",
            "NO_COLOR",
            "CLBAKE_BINARY_ONLY",
            "CLBAKE_FROM_SOURCE",
            "CLBAKE_NO_CACHE",
        ] {
            command.env_remove(variable);
        }
        command
    }

    /// `cargo clbake ARGS`, as Cargo starts it.
    pub fn clbake(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cargo-clbake"));
        command.arg("clbake").args(args);
        command
    }

    /// Builds the crate, and gives the path of its executable.
    pub fn build_executable(&self) -> PathBuf {
        let arguments = [
            "build",
            "--release",
            "--message-format=json-render-diagnostics",
        ];
        let messages = self.cargo(&arguments).exits(0).stdout;
        let executable = messages.lines().find_map(|line| {
            let message: serde_json::Value = serde_json::from_str(line).unwrap();
            message["executable"].as_str().map(PathBuf::from)
        });
        executable.unwrap()
    }

    pub fn cargo(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO"));
        command.args(args);
        command
    }
}

/// What a command printed.
#[derive(Debug)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub const POCL: &str = "libpocl.so.2";
pub const RUSTICL: &str = "libRusticlOpenCL.so.1";
pub const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

pub trait Run {
    /// Shows the command these drivers and no others.
    fn with_drivers(&mut self, scratch: &Scratch, libraries: &[&str]) -> &mut Self;

    /// Runs the command, which must end with `status`.
    #[track_caller]
    fn exits(&mut self, status: i32) -> Printed;
}

impl Run for Command {
    fn with_drivers(&mut self, scratch: &Scratch, libraries: &[&str]) -> &mut Self {
        let vendors = tempfile::tempdir_in(&scratch.folder).unwrap().keep();
        for (index, library) in libraries.iter().enumerate() {
            fs::write(vendors.join(format!("{index}.icd")), library).unwrap();
        }
        self.env("OCL_ICD_VENDORS", vendors)
            .env("RUSTICL_ENABLE", "llvmpipe")
            .env_remove("OCL_ICD_FILENAMES")
            .env_remove("CLBAKE_DEVICE")
    }

    fn exits(&mut self, status: i32) -> Printed {
        let output = self.output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let context = format!("{self:?}\n--- stdout\n{stdout}--- stderr\n{stderr}");
        assert_eq!(output.status.code(), Some(status), "{context}");
        Printed { stdout, stderr }
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "--- expected\n{part}\n--- in\n{text}");
}
