//! `--for nvidia:sm_XX`: PTX as NVIDIA's OpenCL driver would write it, made by clang.
//!
//! 1. clang compiles the source and links the built-in functions: first ours (`builtins/`), which
//!    follow the driver's conventions, then libclc for the rest, then libdevice if it is there.
//! 2. [`padding`] is made explicit, calls of [`printf`] are rewritten, and everything is inlined and
//!    optimised as [`tuning`] says. A kernel that still needs an undefined function is left out.
//! 3. clang generates PTX, which gets [`repairs`] and the declarations of its [`images`].
//! 4. `ptxas` assembles it, with a limit on the [`registers`] of some kernels.

use std::{ffi::OsString, fs, path::PathBuf, slice};

use anyhow::{Context, Result};
use clbake_bundle::{Build, Limits, Target, Task};

use super::{
    images, integers,
    libraries::{Libclc, Libdevice},
    padding, printf,
    ptxas::Assembler,
    read_only, registers, repairs,
    tuning::{self, Precision, Unrolling},
};
use crate::{
    targets::{
        clang::{self, Clang, Dialect},
        features,
        ir::Module,
        toolchain::{Baked, Plan, Toolchain},
    },
    ui,
};

/// Goes up whenever the same tools would give other code, as after any change in `builtins/`.
const REVISION: u32 = 5;

/// The latest release of libclc that has passed the conformance suite on a GPU.
const NEWEST_RIGHT_LIBCLC: u32 = 19;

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

/// The functions of OpenCL C 2.0 and of sub-groups. They are compiled only for programs that use them.
const LATER_BUILTINS: &str = concat!(
    include_str!("builtins/atomics.cl"),
    include_str!("builtins/groups.cl"),
);

/// Declares the functions that clang's header leaves to the driver, but for SPIR.
const LATER_DECLARATIONS: [&str; 5] = [
    "-Dmemory_scope_sub_group=__OPENCL_MEMORY_SCOPE_SUB_GROUP",
    "-D__opencl_c_atomic_scope_all_devices=1",
    "-D__opencl_c_atomic_scope_device=1",
    "-D__opencl_c_work_group_collective_functions=1",
    "-D__opencl_subgroup_builtins=1",
];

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
        if self.libclc.version.major() > NEWEST_RIGHT_LIBCLC {
            plan.notes.push(format!(
                "libclc {} may give wrong results. In libclc 22, `isinf` of a vector is 1 where it \
                 should be -1, which also spoils `fract`, `modf` and other functions of vectors, \
                 and `powr` of `double` is wrong. Bake with clang and libclc 15 to \
                 {NEWEST_RIGHT_LIBCLC}, named in CLBAKE_CLANG and CLBAKE_LIBCLC",
                self.libclc.version
            ));
        }
        plan
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let precision = Precision::of(&task.options, &build.text);
        let dialects = self.dialects(&task.options)?;
        let mut notes = Vec::new();
        let (mut module, dialect) = self.compile(&dialects, build, precision, &mut notes)?;
        let features = features::deciding(&self.clang, dialect, &build.text)?;
        padding::fill(&mut module);
        printf::rewrite(&mut module);
        tuning::prepare(&mut module, precision);
        let mut module = self.optimise(&module, precision)?;
        let mut undefined = module.undefined();
        undefined.remove(printf::DRIVER_FUNCTION);
        let limits = Limits {
            missing_kernels: module.remove_users(&undefined, why_missing)?,
            features: Some(features),
            ..Limits::default()
        };
        let absent = features::absent_kernels(task, &module, &limits);
        let absent = ui::bullets(absent.iter().map(|name| format!("`{name}`")));
        notes.extend(absent.map(|list| {
            format!("these kernels are under conditions that NVIDIA's driver does not meet:{list}")
        }));
        let step = ["-Xclang", "-disable-llvm-passes"];
        for kernel in module
            .functions
            .iter_mut()
            .filter(|function| function.is_kernel())
        {
            read_only::mark_loads(kernel);
            integers::pack_byte_pairs(kernel);
        }
        let ptx = self.lower(&module, &step, precision.backend_options())?;
        let ptx = images::declare(&repairs::apply(&ptx), &module)?;
        let ptx = registers::limit(ptx, &task.options, |ptx| {
            self.assembler.usage(ptx, &task.options)
        })?;

        let cubin = (self.assembler).assemble(ptx.as_bytes(), &task.options, &mut notes)?;
        // The driver reads PTX as a C string.
        let mut binaries = vec![(Target::Ptx(self.capability), (ptx + "\0").into_bytes())];
        binaries.extend(cubin);
        Ok(Baked::new(build, &self.plan().made_by, &limits, binaries)?.with_notes(notes))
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

    /// The language as the driver announces it, and then with what it accepts unannounced.
    fn dialects(&self, options: &str) -> Result<[Dialect; 2]> {
        let is_nvidias = |word: &str| word.starts_with("-cl-nv-") || word.parse::<u32>().is_ok();
        let options = clang::options(options, is_nvidias)?;
        let dialect = |features: &[&str], declarations: &[&str]| {
            let mut args = self.language(&[features, &["cl_khr_fp16"]].concat());
            args.extend(options.iter().cloned());
            args.extend(DRIVER_MACROS.iter().chain(declarations).map(Into::into));
            // `asm` and `typeof`.
            args.extend(["-Xclang", "-fgnu-keywords"].map(Into::into));
            // The driver computes in `half`, but has neither the macro nor the built-in functions.
            let prelude = "#undef cl_khr_fp16\n".into();
            Dialect { args, prelude }
        };
        Ok([
            dialect(&[], &[]),
            dialect(clang::FEATURES_OF_3_0, &LATER_DECLARATIONS),
        ])
    }

    /// The program with the built-in functions that it calls, and the dialect that it is in.
    fn compile<'a>(
        &self,
        dialects: &'a [Dialect],
        build: &Build,
        precision: Precision,
        notes: &mut Vec<String>,
    ) -> Result<(Module, &'a Dialect)> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let write = |name: &str, bitcode: Vec<u8>| {
            let path = folder.path().join(name);
            fs::write(&path, bitcode).context("cannot write a temporary file")?;
            anyhow::Ok(path)
        };
        let mut libraries = vec![
            write("builtins.bc", self.builtins(precision)?)?,
            self.libclc.path.clone(),
        ];
        libraries.extend(self.libdevice.iter().map(|library| library.path.clone()));

        let (module, dialect) = self.clang.to_ir(dialects, &link(&libraries), build)?;
        let mut builtins = module.undefined();
        builtins.retain(|name| name.starts_with("_Z") || name.starts_with("__to_"));
        if builtins.is_empty() {
            return Ok((module, dialect));
        }
        if builtins.iter().any(|name| name.contains("sub_group")) {
            notes.push(
                "it uses sub-groups, which are warps in this binary. NVIDIA's driver has none, so \
                 a GPU that the binary does not fit cannot fall back on the source"
                    .into(),
            );
        }
        libraries.insert(0, write("later.bc", self.later_builtins()?)?);
        self.clang
            .to_ir(slice::from_ref(dialect), &link(&libraries), build)
    }

    fn later_builtins(&self) -> Result<Vec<u8>> {
        let mut args = self.language(clang::FEATURES_OF_3_0);
        args.extend(clang::UNOPTIMISED_IR.map(Into::into));
        args.extend(["-c", "-cl-std=CL3.0"].map(Into::into));
        args.extend(LATER_DECLARATIONS.map(Into::into));
        self.clang
            .0
            .convert(&args, "builtins.cl", LATER_BUILTINS.as_bytes())
    }

    fn builtins(&self, precision: Precision) -> Result<Vec<u8>> {
        let mut args = self.language(&[]);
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

    fn language(&self, further_extensions: &[&str]) -> Vec<OsString> {
        let mut args = clang::language(TRIPLE, further_extensions);
        args.extend(self.architecture().map(Into::into));
        // The driver fuses a product and a sum across statements too.
        args.extend(["-Xclang", "-ffp-contract=fast-honor-pragmas"].map(Into::into));
        // The libraries spell the triple differently.
        args.push("-Wno-linker-warnings".into());
        args
    }

    fn architecture(&self) -> [String; 6] {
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
            // Where clang finds CUDA, it would add that toolkit's own version, and the later counts.
            format!("--cuda-feature=+ptx{version}"),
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

/// The arguments that link what a program calls of `libraries`. An earlier one may call a later one.
fn link(libraries: &[PathBuf]) -> Vec<OsString> {
    let args = |library: &PathBuf| {
        [
            "-Xclang".into(),
            "-mlink-builtin-bitcode".into(),
            "-Xclang".into(),
            library.into(),
        ]
    };
    libraries.iter().flat_map(args).collect()
}
