//! AMD's device libraries, which define OpenCL's built-in functions.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clbake_bundle::AmdIsa;

use crate::targets::tool::{self, Tool};

/// The files that hold functions. Each of the others holds one constant that these read.
const MAIN_FILES: [&str; 3] = ["opencl.bc", "ocml.bc", "ockl.bc"];

/// The folder of bitcode files that define the built-in functions.
#[derive(Clone)]
pub(super) struct DeviceLibraries {
    pub folder: PathBuf,
    /// The start of the SHA-256 of the main files, for they have no version.
    pub hash: String,
}

impl DeviceLibraries {
    const VARIABLE: &str = "CLBAKE_AMD_DEVICE_LIBS";

    /// The first installed set that knows the processor.
    pub fn find(isa: AmdIsa, clangs: &[Tool]) -> Result<Self> {
        let advice = format!(
            "Install ROCm, or just `rocm-device-libs` (conda-forge; Debian and Ubuntu), or name \
             the folder with `ocml.bc` in {}",
            Self::VARIABLE
        );
        let folders = tool::find_folders(Self::VARIABLE, "ocml.bc", usual_folders(clangs))?;
        let first = (folders.first())
            .with_context(|| format!("there are no device libraries. {advice}"))?;
        let own_file = format!("oclc_isa_version_{:x}.bc", isa.processor);
        let folder = folders
            .iter()
            .find(|folder| folder.join(&own_file).is_file());
        let folder = folder.with_context(|| {
            format!(
                "the device libraries in `{}` do not know {}; a newer version may. {advice}",
                first.display(),
                isa.without_features()
            )
        })?;
        let read = |name| {
            let path = folder.join(name);
            fs::read(&path).with_context(|| format!("cannot read `{}`", path.display()))
        };
        let files = MAIN_FILES
            .map(read)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let [a, b, c, d, ..] = clbake_bundle::sha256(&[&files.concat()]);
        Ok(Self {
            folder: folder.clone(),
            hash: format!("{:08x}", u32::from_be_bytes([a, b, c, d])),
        })
    }

    /// The files to link, in order, for a program with these options.
    pub fn files(&self, isa: AmdIsa, code_object_version: u32, options: &str) -> Vec<PathBuf> {
        let has = |option| options.split_whitespace().any(|word| word == option);
        let is_relaxed = has("-cl-fast-relaxed-math");
        let switches = [
            // Before gfx900, denormal numbers are slow, and are flushed by default.
            (
                "daz_opt",
                has("-cl-denorms-are-zero") || isa.processor < 0x900,
            ),
            (
                "unsafe_math",
                is_relaxed || has("-cl-unsafe-math-optimizations"),
            ),
            ("finite_only", is_relaxed || has("-cl-finite-math-only")),
            (
                "correctly_rounded_sqrt",
                has("-cl-fp32-correctly-rounded-divide-sqrt"),
            ),
            ("wavefrontsize64", isa.processor < 0x1000),
        ];
        let switches = switches
            .map(|(name, is_on)| format!("oclc_{name}_{}.bc", if is_on { "on" } else { "off" }));
        let versions = [
            format!("oclc_isa_version_{:x}.bc", isa.processor),
            format!("oclc_abi_version_{code_object_version}00.bc"),
        ];
        // Not every version of the libraries has every constant.
        let constants = (switches.into_iter().chain(versions))
            .map(|name| self.folder.join(name))
            .filter(|path| path.is_file());
        let main = MAIN_FILES.map(|name| self.folder.join(name));
        main.into_iter().chain(constants).collect()
    }
}

/// Where ROCm, conda and the distributions put the device libraries.
fn usual_folders(clangs: &[Tool]) -> Vec<PathBuf> {
    let mut parents = rocm_roots();
    parents.extend(env::var_os("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join("lib")));
    for prefix in clangs.iter().filter_map(Tool::prefix) {
        parents.push(prefix.join("lib"));
        parents.extend(tool::starting_with(prefix.join("lib/clang"), ""));
    }
    parents.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    Vec::from_iter(parents.iter().map(|parent| parent.join("amdgcn/bitcode")))
}

/// The folders where ROCm may be, the preferred one first.
pub(super) fn rocm_roots() -> Vec<PathBuf> {
    let named = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    let installed = tool::starting_with("/opt", "rocm");
    named.map(PathBuf::from).chain(installed).collect()
}
