//! Finds Oclgrind, and hides every other driver from a command.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    path::{self, Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const MISSING: &str = "cannot find Oclgrind\n\
    Install the package `oclgrind` (Debian and Ubuntu: `apt install oclgrind`; macOS: \
    `brew install oclgrind`) and have its `oclgrind` on PATH, or name its driver with `--library`.";

/// Oclgrind as an installable client driver.
pub(super) struct Oclgrind(PathBuf);

impl Oclgrind {
    /// The driver at `given`, else the one that was installed with the `oclgrind` on `PATH`.
    pub(super) fn find(given: Option<PathBuf>) -> Result<Self> {
        if let Some(path) = given {
            ensure!(path.is_file(), "there is no file `{}`", path.display());
            return Ok(Self(path::absolute(path)?));
        }
        let tool = which::which("oclgrind").ok().context(MISSING)?;
        let tool = tool.canonicalize()?;
        let prefix = tool.ancestors().nth(2).unwrap_or(&tool);
        let name = library_name("oclgrind-rt-icd");
        let folders = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"];
        let mut paths = folders.iter().map(|folder| prefix.join(folder).join(&name));
        let found = paths.find(|path| path.is_file()).with_context(|| {
            format!(
                "found `{}`, but not its `{name}`; name that with `--library`",
                tool.display()
            )
        });
        found.map(Self)
    }

    /// Sets `command`'s environment. It needs files in `scratch`.
    pub(super) fn make_only_driver(&self, command: &mut Command, scratch: &Path) -> Result<()> {
        let vendors = scratch.join("vendors");
        let entry = [self.0.as_os_str().as_encoded_bytes(), b"\n"].concat();
        fs::create_dir(&vendors)
            .and_then(|()| fs::write(vendors.join("oclgrind.icd"), entry))
            .with_context(|| format!("cannot write to `{}`", scratch.display()))?;
        // ocl-icd follows the first. The Khronos loader follows the second, and some of its
        // releases list the system's drivers too.
        command
            .env("OCL_ICD_VENDORS", vendors)
            .env("OCL_ICD_FILENAMES", &self.0);

        // Oclgrind's own OpenCL library needs no loader, and macOS has none.
        let whole = self.0.with_file_name(library_name("oclgrind-rt"));
        if whole.is_file() {
            command.env("OPENCL_DYLIB_PATH", whole);
        }
        Ok(())
    }
}

fn library_name(name: &str) -> String {
    format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")
}
