//! `--for nvidia:sm_XX`: PTX as NVIDIA's OpenCL driver would write it, made by clang.
//!
//! 1. clang compiles the source and links the built-in functions: first ours (`builtins/`), which
//!    follow the driver's conventions, then libclc for the rest, then libdevice if it is there.
//! 2. [`padding`] is made explicit, and everything is inlined and optimised as [`tuning`] says. A
//!    kernel that still needs an undefined function is left out.
//! 3. clang generates PTX, which gets [`repairs`] and the declarations of its [`images`].
//! 4. `ptxas` assembles it.

use std::{ffi::OsString, fs, path::Path};

use anyhow::{Context, Result};
use clbake_bundle::{Build, Limits, Target, Task};

use super::{
    images,
    libraries::{Libclc, Libdevice},
    padding,
    ptxas::Assembler,
    repairs,
    tuning::{self, Precision, Unrolling},
};
use crate::targets::{
    clang::{self, Clang},
    ir::Module,
    toolchain::{Baked, Plan, Toolchain},
};

/// Goes up whenever the same tools would give other code, as after any change in `builtins/`.
const REVISION: u32 = 3;

/// With `nvptx64--nvidiacl`, pointer parameters lack `.ptr .global`, and results are wrong.
const TRIPLE: &str = "nvptx64-nvidia-nvcl";

/// The architectures that every usable clang knows, each with an early version of PTX that has it,
/// so that old drivers take the code. Later GPUs add nothing that OpenCL C can express.
const ARCHITECTURES: [(u32, u32); 8] = [
    (30, 60),
    (35, 60),
    (50, 60),
    (60, 60),
    (70, 60),
    (75, 63),
    (80, 70),
    (86, 71),
];

/// What the driver defines beyond its extensions, so that the source takes the same branches.
const DRIVER_MACROS: [&str; 8] = [
    "-U__OPENCL_VERSION__",
    "-D__OPENCL_VERSION__=__OPENCL_C_VERSION__",
    "-D__NV_CL_C_VERSION=__OPENCL_C_VERSION__",
    "-D__ROUNDING_MODE__=rte",
    "-Dcl_khr_icd=1",
    "-Dcl_nv_pragma_unroll=1",
    "-Dcl_clang_storage_class_specifiers=1",
    "-U__CUDA_ARCH__",
];

const BUILTINS: &str = concat!(
    include_str!("builtins/vectors.cl"),
    include_str!("builtins/work_items.cl"),
    include_str!("builtins/integers.cl"),
    include_str!("builtins/conversions.cl"),
    include_str!("builtins/math.cl"),
    include_str!("builtins/images.cl"),
);

/// The tools for one compute capability.
pub(super) struct Tools {
    capability: u32,
    clang: Clang,
    libclc: Libclc,
    libdevice: Option<Libdevice>,
    assembler: Assembler,
}

impl Toolchain for Tools {
    fn plan(&self) -> Plan {
        let mut made_by = format!("{}, libclc {}", self.clang, self.libclc.version);
        if let Some(libdevice) = &self.libdevice {
            made_by += &format!(", libdevice {}", libdevice.hash);
        }
        let mut plan = self.assembler.plan(format!("{made_by}, method {REVISION}"));
        if self.libdevice.is_none() {
            plan.notes.push(
                "there is no libdevice, so `exp`, `sin` and the like come from libclc: they are \
                 slower than the driver's, and round differently. Install the CUDA toolkit, or \
                 just `cuda-nvvm-tools` (conda) or `nvidia-nvvm` (PyPI), or name its \
                 `libdevice.10.bc` in CLBAKE_LIBDEVICE"
                    .into(),
            );
        }
        plan
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let precision = Precision::of(&task.options, &build.text);
        let mut module = self.compile(task, build, precision)?;
        padding::fill(&mut module);
        tuning::prepare(&mut module, precision);
        let mut module = self.optimise(&module, precision)?;
        let limits = Limits {
            missing_kernels: module.remove_users(&module.undefined(), why_missing)?,
            ..Limits::default()
        };
        let step = ["-Xclang", "-disable-llvm-passes"];
        let ptx = self.lower(&module, &step, precision.backend_options())?;
        let ptx = images::declare(&repairs::apply(&ptx), &module)?;

        let cubin = self.assembler.assemble(ptx.as_bytes(), &task.options)?;
        // The driver reads PTX as a C string.
        let mut binaries = vec![(Target::Ptx(self.capability), (ptx + "\0").into_bytes())];
        binaries.extend(cubin);
        Baked::new(build, &self.plan().made_by, &limits, binaries)
    }
}

impl Tools {
    pub fn find(capability: u32) -> Result<Self> {
        let (libclc, clang) = Clang::all()
            .and_then(|clangs| Libclc::find(&clangs))
            .with_context(|| format!("`--for nvidia:sm_{capability}` needs clang and libclc"))?;
        let assembler = Assembler::find(capability)?;
        Ok(Self {
            capability,
            clang,
            libclc,
            libdevice: Libdevice::find(&assembler)?,
            assembler,
        })
    }

    /// The program with the built-in functions that it calls.
    fn compile(&self, task: &Task, build: &Build, precision: Precision) -> Result<Module> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let builtins = folder.path().join("builtins.bc");
        fs::write(&builtins, self.builtins(precision)?).context("cannot write a temporary file")?;

        let mut args = self.language();
        let is_nvidias = |word: &str| word.starts_with("-cl-nv-") || word.parse::<u32>().is_ok();
        args.extend(clang::options(&task.options, is_nvidias)?);
        args.extend(DRIVER_MACROS.map(Into::into));
        let libraries = [builtins.as_path(), &self.libclc.path];
        let libdevice = self
            .libdevice
            .as_ref()
            .map(|library| library.path.as_path());
        args.extend(libraries.into_iter().chain(libdevice).flat_map(link));
        self.clang.to_ir(args, build)
    }

    fn builtins(&self, precision: Precision) -> Result<Vec<u8>> {
        let mut args = self.language();
        args.extend(clang::UNOPTIMISED_IR.map(Into::into));
        args.extend(["-c", "-cl-std=CL1.2"].map(Into::into));
        let switches = [
            ("LIBDEVICE", self.libdevice.is_some()),
            ("FLUSHES", precision.flushes),
            ("RELAXED", precision.relaxed),
            ("EXACT", precision.exact),
        ];
        args.extend(switches.map(|(name, on)| format!("-D{name}={}", u8::from(on)).into()));
        self.clang
            .0
            .convert(&args, "builtins.cl", BUILTINS.as_bytes())
    }

    fn language(&self) -> Vec<OsString> {
        let mut args = clang::language(TRIPLE, &[]);
        args.extend(self.architecture().map(Into::into));
        // The driver fuses a product and a sum across statements too.
        args.extend(["-Xclang", "-ffp-contract=fast-honor-pragmas"].map(Into::into));
        // The libraries spell the triple differently.
        args.push("-Wno-linker-warnings".into());
        args
    }

    fn architecture(&self) -> [String; 5] {
        let closest = ARCHITECTURES
            .iter()
            .rfind(|(known, _)| *known <= self.capability);
        let (architecture, version) = closest.unwrap_or(&ARCHITECTURES[0]);
        [
            format!("-march=sm_{architecture}"),
            "-Xclang".into(),
            "-target-feature".into(),
            "-Xclang".into(),
            format!("+ptx{version}"),
        ]
    }

    fn optimise(&self, module: &Module, precision: Precision) -> Result<Module> {
        let run = |module: &Module, unrolling: Unrolling, is_optimised: &dyn Fn(&str) -> bool| {
            let mut module = module.clone();
            tuning::set_attributes(&mut module, precision, is_optimised);
            let text = self.lower(&module, &["-emit-llvm"], unrolling.backend_options())?;
            anyhow::Ok(Module::parse(&text))
        };
        let usual = run(module, Unrolling::Usual, &|_| true)?;
        let left = tuning::aggregates_in_memory(&usual);
        if left.is_empty() || tuning::aggregates_in_memory(module).is_empty() {
            return Ok(usual);
        }
        let eager = run(module, Unrolling::Eager, &|kernel| {
            left.contains_key(kernel)
        })?;
        let after = tuning::aggregates_in_memory(&eager);
        if left
            .iter()
            .any(|(function, count)| after.get(function) < Some(count))
        {
            return run(&eager, Unrolling::Usual, &|_| true);
        }
        Ok(usual)
    }

    /// Runs clang on IR. `step` leaves out either the optimiser or the code generator.
    fn lower(
        &self,
        module: &Module,
        step: &[&str],
        backend_options: Vec<String>,
    ) -> Result<String> {
        let mut args = vec![format!("--target={TRIPLE}")];
        args.extend(self.architecture());
        let fixed = [
            "-S",
            "-O3",
            "-fno-vectorize",
            "-fno-slp-vectorize",
            "-fno-crash-diagnostics",
        ];
        args.extend(fixed.iter().chain(step).map(|arg| arg.to_string()));
        args.extend(
            backend_options
                .into_iter()
                .flat_map(|option| ["-mllvm".into(), option]),
        );
        let output = self
            .clang
            .0
            .convert(&args, "program.ll", module.to_string().as_bytes())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}

fn why_missing(name: &str) -> String {
    match name.strip_prefix("__nv_") {
        Some(name) => format!(
            "it uses `{}`, which needs libdevice from the CUDA toolkit",
            name.trim_end_matches('f')
        ),
        None => format!(
            "it uses `{name}`, which neither the program nor clang's libraries define; if the \
             driver does, bake on the device"
        ),
    }
}

fn link(library: &Path) -> [OsString; 4] {
    [
        "-Xclang".into(),
        "-mlink-builtin-bitcode".into(),
        "-Xclang".into(),
        library.into(),
    ]
}
