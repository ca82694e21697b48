//! `--for amd:gfx…`: the steps of AMD's own runtime, with the tools that it has built in.
//!
//! clang compiles the source and links the built-in functions from AMD's device libraries. lld
//! then makes a shared object of the result.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use clbake_bundle::{AmdIsa, Build, Limits, Target, Task};
use clbake_frontend::LineMap;

use crate::targets::{
    clang,
    tool::{self, Run, Search, Tool},
    toolchain::{Baked, Plan, Toolchain},
};

/// Goes up whenever the same tools would give other code.
const REVISION: u32 = 1;

/// Compiles only if clang knows the processor and goes with the device libraries. A mismatch shows
/// in the math functions, which use intrinsics that LLVM has renamed.
const PROBE: &str = "kernel void probe(global float *x) { *x = ldexp(sin(*x), get_global_id(0)); }";

pub(super) struct Tools {
    isa: AmdIsa,
    clang: Tool,
    lld: Tool,
    libraries: DeviceLibraries,
}

/// The folder of bitcode files that define the built-in functions.
#[derive(Clone)]
struct DeviceLibraries {
    folder: PathBuf,
    /// The start of the SHA-256 of the main files, for they have no version.
    hash: String,
}

impl Tools {
    /// The first of the installed clangs that can compile for `isa` with the device libraries.
    pub fn find(isa: AmdIsa) -> Result<Self> {
        let search = |name, variable, version_after| {
            let rocm = rocm_roots().into_iter().map(|root| root.join("llvm/bin"));
            let folders = rocm.chain(clang::llvm_folders()).collect();
            Search {
                name,
                variable,
                version_after,
                folders,
            }
            .all()
        };
        let mut clangs = search("clang", "CLBAKE_CLANG", "clang version ")?;
        clangs.retain(|clang| clang.version.major() >= clang::OLDEST);
        let first = clangs.first().with_context(|| {
            format!(
                "there is no clang {0} or later; install one (Debian and Ubuntu: `clang-{0}`), or \
                 name it in CLBAKE_CLANG",
                clang::OLDEST
            )
        })?;
        let linkers = search("ld.lld", "CLBAKE_LLD", "LLD ")?;
        let newest_linker = linkers
            .iter()
            .max_by_key(|lld| &lld.version)
            .with_context(|| {
                format!(
                    "there is no ld.lld; install it (Debian and Ubuntu: `lld-{}`), or name it in \
                 CLBAKE_LLD",
                    first.version.major()
                )
            })?;
        let libraries = DeviceLibraries::find(isa, &clangs)?;

        let mut failures = String::new();
        for clang in clangs {
            let is_its_own = |lld: &&Tool| lld.version.major() == clang.version.major();
            let tools = Self {
                isa,
                lld: linkers
                    .iter()
                    .find(is_its_own)
                    .unwrap_or(newest_linker)
                    .clone(),
                libraries: libraries.clone(),
                clang,
            };
            match tools.code_object(PROBE, Vec::new(), None) {
                Ok(_) => return Ok(tools),
                Err(error) => {
                    let log = error.to_string();
                    let cause = log.lines().find(|line| line.contains("error"));
                    failures += &format!("\n  {}: {}", tools.clang, cause.unwrap_or(&log));
                }
            }
        }
        bail!(
            "no clang here compiles for {isa} with the libraries in `{}`:{failures}\n\
             clang must know the processor, and be of the LLVM release that built the libraries. \
             ROCm has a pair that does.",
            libraries.folder.display()
        )
    }

    fn code_object(
        &self,
        text: &str,
        options: Vec<OsString>,
        lines: Option<&LineMap>,
    ) -> Result<Vec<u8>> {
        let args = [self.clang_args(), options].concat();
        let Run { output, log } = self.clang.run(&args, "program.cl", text.as_bytes())?;
        let object = output.ok_or_else(|| {
            let (log, _) = clbake::__private::read_log(&log, lines);
            anyhow!(
                "{} cannot compile the program:\n{}",
                self.clang,
                log.trim_end()
            )
        })?;
        // Without the second flag, a function that nothing defines would fail only on the GPU.
        (self.lld).convert(&["-shared", "--no-undefined"], "program.o", &object)
    }

    /// What `Program::compileImplLC` and `linkImplLC` pass in AMD's runtime, with its default
    /// settings. clang itself defines the extensions that the processor has.
    fn clang_args(&self) -> Vec<OsString> {
        let processor = self.isa.processor;
        // Version 4 reaches older drivers. Those for gfx940 and from gfx1100 on all take version 5.
        let version = if matches!(processor, 0x940..0xa00 | 0x1100..) {
            5
        } else {
            4
        };
        let mut args = Vec::from(
            [
                "--target=amdgcn-amd-amdhsa",
                &format!("-mcpu={}", self.isa),
                &format!("-mcode-object-version={version}"),
                "-xcl",
                "-c",
                "-O3",
                "-mllvm",
                "-amdgpu-internalize-symbols",
                "-D__OPENCL_VERSION__=200",
                "-fno-color-diagnostics",
                "-fno-crash-diagnostics",
            ]
            .map(OsString::from),
        );
        // gfx940 to gfx950 have no instructions for images.
        if !matches!(processor, 0x940..0xa00) {
            args.push("-D__IMAGE_SUPPORT__=1".into());
        }
        let mut libraries = OsString::from("--rocm-device-lib-path=");
        libraries.push(&self.libraries.folder);
        args.push(libraries);
        args
    }
}

impl Toolchain for Tools {
    fn plan(&self) -> Plan {
        Plan {
            made_by: format!(
                "{}, {}, device libraries {}, method {REVISION}",
                self.clang, self.lld, self.libraries.hash
            ),
            targets: vec![Target::Amd(self.isa)],
            notes: vec![
                "clbake's binaries for AMD have never been run on an AMD GPU. Before you ship \
                 them, run `cargo clbake conformance` and your own tests on one"
                    .to_owned(),
            ],
        }
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let mut options = clang::options(&task.options, |_| false)?;
        // Only the whole header declares AMD's own functions, such as `amd_bitalign`.
        options.extend(["-cl-no-stdinc", "-Xclang", "-finclude-default-header"].map(Into::into));
        let lines = LineMap::decode(&build.lines);
        let code_object = self.code_object(&build.text, options, lines.as_ref())?;
        let binaries = vec![(Target::Amd(self.isa), code_object)];
        Baked::new(build, &self.plan().made_by, &Limits::default(), binaries)
    }
}

impl DeviceLibraries {
    const VARIABLE: &str = "CLBAKE_AMD_DEVICE_LIBS";

    /// The first installed set that knows the processor.
    fn find(isa: AmdIsa, clangs: &[Tool]) -> Result<Self> {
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
        let files = [read("ocml.bc")?, read("ockl.bc")?, read("opencl.bc")?];
        let [a, b, c, d, ..] = clbake_bundle::sha256(&files.each_ref().map(Vec::as_slice));
        Ok(Self {
            folder: folder.clone(),
            hash: format!("{:08x}", u32::from_be_bytes([a, b, c, d])),
        })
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

fn rocm_roots() -> Vec<PathBuf> {
    let named = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    let installed = tool::starting_with("/opt", "rocm");
    named.map(PathBuf::from).chain(installed).collect()
}
