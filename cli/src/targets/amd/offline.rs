//! `--for amd:gfx…`: the steps of AMD's own runtime, with the tools that it has built in.
//!
//! 1. clang compiles and optimises the source alone. This turns `printf` and some math functions
//!    into calls of others, so the libraries cannot be linked before it.
//! 2. clang links the result with the device libraries, and generates code.
//! 3. lld makes a shared object of that.

use std::{ffi::OsString, fs};

use anyhow::{Context, Result, anyhow, bail};
use clbake_bundle::{AmdIsa, Build, Limits, Target, Task};
use clbake_frontend::LineMap;

use super::libraries::{DeviceLibraries, rocm_roots};
use crate::targets::{
    clang,
    tool::{Run, Search, Tool},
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
            match tools.code_object(PROBE, "", None) {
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

    fn code_object(&self, text: &str, options: &str, lines: Option<&LineMap>) -> Result<Vec<u8>> {
        let bitcode = self.compile(text, options, lines)?;
        let object = self.generate_code(&bitcode, options)?;
        // Without the second flag, a function that nothing defines would fail only on the GPU.
        (self.lld).convert(&["-shared", "--no-undefined"], "program.o", &object)
    }

    /// As `Program::compileImplLC` in AMD's runtime, with its default settings. clang itself
    /// defines the extensions that the processor has.
    fn compile(&self, text: &str, options: &str, lines: Option<&LineMap>) -> Result<Vec<u8>> {
        let mut args = self.clang_args(options)?;
        let own = [
            "-emit-llvm",
            "-mllvm",
            "-amdgpu-prelink",
            "-D__OPENCL_VERSION__=200",
            // Only the whole header declares AMD's own functions, such as `amd_bitalign`.
            "-Xclang",
            "-finclude-default-header",
        ];
        args.extend(own.map(Into::into));
        if !self.is_cdna_3_or_4() {
            args.push("-D__IMAGE_SUPPORT__=1".into());
        }
        // With opaque pointers, clang 15 silently drops every call of `printf`.
        if self.clang.version.major() == 15 {
            args.extend(["-Xclang", "-no-opaque-pointers"].map(Into::into));
        }
        let Run { output, log } = self.clang.run(&args, "program.cl", text.as_bytes())?;
        output.ok_or_else(|| {
            let (log, _) = clbake::__private::read_log(&log, lines);
            anyhow!(
                "{} cannot compile the program:\n{}",
                self.clang,
                log.trim_end()
            )
        })
    }

    /// As `Program::linkImplLC`. clang 15 links bitcode only into source, so that is an empty file.
    fn generate_code(&self, bitcode: &[u8], options: &str) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let program = folder.path().join("program.bc");
        fs::write(&program, bitcode).context("cannot write a temporary file")?;
        let libraries = (self.libraries).files(self.isa, self.code_object_version(), options);
        let libraries = libraries
            .into_iter()
            .map(|path| ("-mlink-builtin-bitcode", path));

        let mut args = self.clang_args(options)?;
        args.extend(["-mllvm", "-amdgpu-internalize-symbols"].map(Into::into));
        for (flag, path) in [("-mlink-bitcode-file", program)]
            .into_iter()
            .chain(libraries)
        {
            args.extend(["-Xclang".into(), flag.into(), "-Xclang".into(), path.into()]);
        }
        self.clang.convert(&args, "program.cl", b"")
    }

    /// The arguments of both runs of clang.
    fn clang_args(&self, options: &str) -> Result<Vec<OsString>> {
        let args = [
            "--target=amdgcn-amd-amdhsa",
            &format!("-mcpu={}", self.isa),
            &format!("-mcode-object-version={}", self.code_object_version()),
            "-xcl",
            "-c",
            "-O3",
            "-nogpulib",
            "-cl-no-stdinc",
            "-fno-color-diagnostics",
            "-fno-crash-diagnostics",
        ];
        Ok([
            args.map(OsString::from).into(),
            clang::options(options, |_| false)?,
        ]
        .concat())
    }

    /// Version 4 reaches older drivers. The newer processors get 5, the default of AMD's runtime.
    fn code_object_version(&self) -> u32 {
        if self.is_cdna_3_or_4() || self.isa.processor >= 0x1100 {
            5
        } else {
            4
        }
    }

    /// gfx940 to gfx950, which have no instructions for images.
    fn is_cdna_3_or_4(&self) -> bool {
        matches!(self.isa.processor, 0x940..0xa00)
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
                 them, run `cargo clbake conformance --for TARGET` and your own tests on one"
                    .to_owned(),
            ],
        }
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let lines = LineMap::decode(&build.lines);
        let code_object = self.code_object(&build.text, &task.options, lines.as_ref())?;
        let binaries = vec![(Target::Amd(self.isa), code_object)];
        Baked::new(build, &self.plan().made_by, &Limits::default(), binaries)
    }
}
