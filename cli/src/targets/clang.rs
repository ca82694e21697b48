//! clang as an OpenCL C compiler.

use std::{ffi::OsString, fmt, path::PathBuf};

use anyhow::{Result, bail};
use clbake::__private;
use clbake_bundle::Build;
use clbake_frontend::LineMap;

use super::{
    ir::Module,
    tool::{self, Run, Search, Tool, Version},
};

/// The first release with OpenCL C 3.0 and opaque pointers.
pub(super) const OLDEST: u32 = 15;

/// What NVIDIA's driver offers, and with it nearly every other desktop driver.
const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "__opencl_c_3d_image_writes",
    "__opencl_c_fp64",
    "__opencl_c_images",
];

/// The options of the OpenCL specification that clang takes under the same name.
const KNOWN_OPTIONS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-w",
];

/// Options that change no result. A binary holds no debug information, since that has paths.
const IGNORED_OPTIONS: &[&str] = &["-g", "-cl-opt-disable", "-cl-no-subgroup-ifp"];

/// The optional parts of OpenCL C 3.0 that clang has to be told of. Version 2.0 has them all.
pub(super) const FEATURES_OF_3_0: &[&str] = &[
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
];

/// No clang up to 22 knows OpenCL C 3.1, which is the language of 3.0 with more required features.
/// clang's header tests for exactly 300, so [`VERSION_PRELUDE`] raises the version after it.
const VERSION_3_1: [&str; 3] = ["-cl-std=CL3.0", "-DCL_VERSION_3_1=310", "-D__clbake_3_1"];

const VERSION_PRELUDE: &str = "#ifdef __clbake_3_1
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 310
#endif
";

/// How clang is to read a source.
#[derive(Clone)]
pub(super) struct Dialect {
    /// They start with those of [`language`].
    pub args: Vec<OsString>,
    /// Directives that run after clang's own header, and before the source.
    pub prelude: String,
}

/// An installed clang that is new enough.
#[derive(Debug, Clone)]
pub(crate) struct Clang(pub(super) Tool);

/// The outcome of [`Clang::check`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Checked {
    /// Whether the source compiles.
    pub passed: bool,
    /// Errors and warnings, as `file:line:column: error: text`. The places follow `#line`.
    pub log: String,
}

impl Clang {
    /// The preferred clang of this machine.
    ///
    /// # Errors
    /// There is none, or only an old one; the error names the package.
    pub fn find() -> Result<Self> {
        Ok(Self::all()?.swap_remove(0))
    }

    /// Every usable clang; at least one.
    pub(super) fn all() -> Result<Vec<Self>> {
        let search = Search {
            name: "clang",
            variable: "CLBAKE_CLANG",
            version_after: "clang version ",
            folders: llvm_folders(),
        };
        let (usable, old): (Vec<_>, Vec<_>) =
            (search.all()?.into_iter()).partition(|tool| tool.version.major() >= OLDEST);
        if usable.is_empty() {
            let found = old.first().map_or("there is no clang".into(), |old| {
                format!("{old} is too old")
            });
            bail!(
                "{found}; install version {OLDEST} or later (Debian and Ubuntu: `clang-{OLDEST}`), \
                 or name one in CLBAKE_CLANG"
            );
        }
        Ok(usable.into_iter().map(Self).collect())
    }

    /// Reads a flat source as a typical device would, and generates no code.
    ///
    /// # Errors
    /// clang cannot be run. A source that does not compile is no error.
    pub fn check(&self, text: &str, options: &str) -> Result<Checked> {
        let mut args = language("spir64", &["cl_khr_fp16"]);
        // A vendor's option cannot make the source wrong.
        args.extend(options.split_whitespace().filter_map(known).flatten());
        args.push("-fsyntax-only".into());
        let Run { output, log } = self.read(&args, "", text)?;
        Ok(Checked {
            passed: output.is_some(),
            log,
        })
    }

    /// The IR of `build` before any optimisation, and the first of `dialects` that accepts it.
    ///
    /// # Errors
    /// None does. The error holds the log of the last, so that one should accept the most.
    pub(super) fn to_ir<'a>(
        &self,
        dialects: &'a [Dialect],
        further_args: &[OsString],
        build: &Build,
    ) -> Result<(Module, &'a Dialect)> {
        let mut last_log = String::new();
        for dialect in dialects {
            let mut args = [&dialect.args, further_args].concat();
            args.extend(UNOPTIMISED_IR.map(Into::into));
            args.push("-S".into());
            let Run { output, log } = self.read(&args, &dialect.prelude, &build.text)?;
            if let Some(output) = output {
                return Ok((Module::parse(&String::from_utf8_lossy(&output)), dialect));
            }
            last_log = log;
        }
        let (log, _) = __private::read_log(&last_log, LineMap::decode(&build.lines).as_ref());
        bail!("{self} cannot compile the program:\n{}", log.trim_end())
    }

    /// Runs clang on `text`, whose lines keep their numbers after `prelude`.
    pub(super) fn read(&self, args: &[OsString], prelude: &str, text: &str) -> Result<Run> {
        let whole = format!("{VERSION_PRELUDE}{prelude}#line 1\n{text}");
        self.0.run(args, "program.cl", whole.as_bytes())
    }

    pub(super) fn version(&self) -> &Version {
        &self.0.version
    }
}

impl fmt::Display for Clang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `-O0` would mark each function as not to be optimised, and drop the bodies of `inline` ones.
pub(super) const UNOPTIMISED_IR: [&str; 5] = [
    "-emit-llvm",
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    "-fdiscard-value-names",
];

/// The arguments that read OpenCL C as a driver for `triple` does.
pub(super) fn language(triple: &str, further_extensions: &[&str]) -> Vec<OsString> {
    let extensions = [EXTENSIONS, further_extensions].concat().join(",+");
    let args = [
        &format!("--target={triple}"),
        "-xcl",
        "-Xclang",
        &format!("-cl-ext=-all,+{extensions}"),
        // Drivers define these two, and clang leaves them to the drivers.
        "-D__OPENCL_VERSION__=300",
        "-D__IMAGE_SUPPORT__=1",
        // Drivers only warn of these, as clang once did.
        "-Wno-error=int-conversion",
        "-Wno-error=incompatible-pointer-types",
        "-fno-color-diagnostics",
        "-fno-crash-diagnostics",
        "-Wno-unused-command-line-argument",
    ];
    args.map(Into::into).into()
}

/// clang's share of a program's options. `is_vendors` says which others the caller deals with.
///
/// # Errors
/// An option is unknown. Dropping it might change results, and passing it on would let a job from
/// elsewhere load a plugin.
pub(super) fn options(options: &str, is_vendors: fn(&str) -> bool) -> Result<Vec<OsString>> {
    let mut args = Vec::new();
    for word in options.split_whitespace() {
        if let Some(known) = known(word) {
            args.extend(known);
        } else if !IGNORED_OPTIONS.contains(&word) && !is_vendors(word) {
            bail!(
                "the option `{word}` is not known without the driver that it is meant for; \
                 remove it from the program's `options`, or bake on the device"
            );
        }
    }
    Ok(args)
}

/// clang's arguments for one of OpenCL's options.
fn known(word: &str) -> Option<Vec<OsString>> {
    if word.eq_ignore_ascii_case("-cl-std=CL3.1") {
        return Some(VERSION_3_1.map(Into::into).into());
    }
    // `-Wl,`, `-Wa,` and `-Wp,` are no warnings.
    let is_warning = word.starts_with("-W") && !word.contains(',');
    (KNOWN_OPTIONS.contains(&word) || word.starts_with("-cl-std=") || is_warning)
        .then(|| vec![word.into()])
}

/// Where LLVM's packages put tools that are not on `PATH`.
pub(super) fn llvm_folders() -> Vec<PathBuf> {
    let roots = [
        ("/usr/lib", "llvm"),
        ("/usr/lib64", "llvm"),
        ("/opt/homebrew/opt", "llvm"),
        ("/usr/local/opt", "llvm"),
        (r"C:\Program Files", "LLVM"),
    ];
    let installs = roots
        .into_iter()
        .flat_map(|(root, name)| tool::starting_with(root, name));
    installs.map(|install| install.join("bin")).collect()
}
