//! The drivers that the tests run on, and how to make one of them the only one.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use clbake_cli::anyhow::{Context, Result, ensure};

use crate::shell;

const OCLGRIND_LIBRARIES: &[&str] = &[
    "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "/usr/lib/liboclgrind-rt-icd.so",
    "/usr/local/lib/liboclgrind-rt-icd.so",
];

/// How the names of the variables that steer clbake, the loader and the drivers begin.
const SETTINGS: &[&str] = &[
    "CLBAKE_",
    "CL_CONFIG_",
    "CUDA_CACHE_",
    "MESA_SHADER_CACHE_",
    "OCLGRIND_",
    "OCL_ICD_",
    "OPENCL_DYLIB_PATH",
    "POCL_",
    "RUSTICL_",
];

pub struct Driver {
    /// The library's name or path.
    library: PathBuf,
    /// A part of the platform's name, if it is known.
    platform: &'static str,
}

impl Driver {
    pub fn pocl() -> Option<Self> {
        Self::registered("pocl.icd", "Portable Computing Language")
    }

    pub fn rusticl() -> Option<Self> {
        Self::registered("rusticl.icd", "rusticl")
    }

    pub fn oclgrind() -> Option<Self> {
        let library = OCLGRIND_LIBRARIES
            .iter()
            .map(PathBuf::from)
            .find(|path| path.is_file())?;
        Some(Self {
            library,
            platform: "Oclgrind",
        })
    }

    pub fn other(library: &Path) -> Self {
        Self {
            library: library.canonicalize().unwrap_or_else(|_| library.into()),
            platform: "",
        }
    }

    fn registered(file: &str, platform: &'static str) -> Option<Self> {
        let library = fs::read_to_string(Path::new("/etc/OpenCL/vendors").join(file)).ok()?;
        Some(Self {
            library: library.trim().into(),
            platform,
        })
    }

    /// Oclgrind 21.10 aborts when two threads use it.
    pub fn is_thread_safe(&self) -> bool {
        !self.library.to_string_lossy().contains("oclgrind")
    }

    /// Runs `command` with this driver alone, after showing that it has a device.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        self.alone(command, shell::run)
    }

    /// Like [`run`](Self::run), and returns what the command prints.
    pub fn output(&self, command: &mut Command) -> Result<String> {
        self.alone(command, shell::output)
    }

    fn alone<T>(&self, command: &mut Command, run: fn(&mut Command) -> Result<T>) -> Result<T> {
        let vendors = tempfile::tempdir()?;
        fs::write(
            vendors.path().join("only.icd"),
            format!("{}\n", self.library.display()),
        )?;
        let caches = tempfile::tempdir()?;
        let select = |command: &mut Command| {
            isolate(command, caches.path());
            command
                .env("OCL_ICD_VENDORS", vendors.path())
                .env("RUSTICL_ENABLE", "llvmpipe");
        };

        let mut info = shell::xtask()?;
        select(info.arg("info"));
        let no_device = || format!("{} offers no device", self.library.display());
        let devices = shell::output(&mut info).with_context(no_device)?;
        ensure!(
            devices.contains(self.platform),
            "{}; found:\n{devices}",
            no_device()
        );
        eprint!("{devices}");

        select(command);
        run(command)
    }
}

/// Keeps the user's settings from `command`, and gives clbake and every driver an empty cache in
/// `caches`. What a driver has cached changes the binaries that it hands out.
pub fn isolate(command: &mut Command, caches: &Path) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if SETTINGS.iter().any(|start| text.starts_with(start)) {
            command.env_remove(&name);
        }
    }
    command
        .env("CLBAKE_CACHE_DIR", caches.join("clbake"))
        .env("CUDA_CACHE_PATH", caches.join("cuda"))
        .env("POCL_CACHE_DIR", caches.join("pocl"))
        .env("XDG_CACHE_HOME", caches);
}
