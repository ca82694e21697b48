//! The drivers that the tests run on, and how to make one of them the only one.

use std::{
    fs,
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
        let vendors = tempfile::tempdir()?;
        fs::write(
            vendors.path().join("only.icd"),
            format!("{}\n", self.library.display()),
        )?;
        // The user's own cache would otherwise fill with the tests' programs.
        let cache = tempfile::tempdir()?;
        let select = |command: &mut Command| {
            command
                .env("CLBAKE_CACHE_DIR", cache.path())
                .env("OCL_ICD_VENDORS", vendors.path())
                .env("RUSTICL_ENABLE", "llvmpipe");
            command
                .env_remove("OCL_ICD_FILENAMES")
                .env_remove("CLBAKE_DEVICE");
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
        shell::run(command)
    }
}
