//! `--for nvidia:sm_XX`: PTX as NVIDIA's OpenCL driver would write it, made by clang.
//!
//! 1. clang compiles the source and links the built-in functions: first ours (`builtins/`), which
//!    follow the driver's conventions, then libclc for the rest, then libdevice if it is there.
//! 2. Everything is inlined and optimised. A kernel that still needs something is left out.
//! 3. clang generates PTX, [`images`] declares its images and samplers, and `ptxas` assembles it.

mod images;
mod libraries;
mod ptxas;

use std::{ffi::OsString, fs, path::Path};

use anyhow::{Context, Result};
use clbake_bundle::{Build, Limits, Target, Task};
use libraries::{Libclc, Libdevice};
pub(super) use ptxas::Assembler;

use super::{
    Baked, Plan,
    clang::{self, Clang},
    ir::Module,
};

/// Goes up whenever the same tools would give other code, as after any change in `builtins/`.
const REVISION: u32 = 1;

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

const BUILTINS: &str = concat!(
    include_str!("builtins/vectors.cl"),
    include_str!("builtins/work_items.cl"),
    include_str!("builtins/integers.cl"),
    include_str!("builtins/conversions.cl"),
    include_str!("builtins/math.cl"),
    include_str!("builtins/images.cl"),
);

/// The tools for one compute capability.
pub(super) struct Toolchain {
    capability: u32,
    clang: Clang,
    libclc: Libclc,
    libdevice: Option<Libdevice>,
    assembler: Assembler,
}

impl Toolchain {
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

    pub fn plan(&self) -> Plan {
        let mut recipe = format!("{}, libclc {}", self.clang, self.libclc.version);
        if let Some(libdevice) = &self.libdevice {
            recipe += &format!(", libdevice {}", libdevice.hash);
        }
        let mut plan = self.assembler.plan(format!("{recipe}, method {REVISION}"));
        if self.libdevice.is_none() {
            plan.notes.push(
                "there is no libdevice, so `exp`, `sin` and the like come from libclc: they are \
                 slower than the driver's, and round differently. It comes with the CUDA toolkit; \
                 name its `libdevice.10.bc` in CLBAKE_LIBDEVICE"
                    .into(),
            );
        }
        plan
    }

    pub fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let precision = Precision::of(&task.options);
        let mut module = self.compile(task, build, precision)?;
        prepare(&mut module, precision);
        let mut module = Module::parse(&self.lower(&module, precision, &["-emit-llvm"])?);
        let limits = Limits {
            missing_kernels: module.remove_users(&module.undefined(), |name| {
                format!("it uses `{name}`, which neither the program nor clang's libraries define")
            })?,
            ..Limits::default()
        };
        let ptx = self.lower(&module, precision, &["-Xclang", "-disable-llvm-passes"])?;
        let ptx = images::declare(&ptx, &module)?;

        let cubin = self.assembler.assemble(ptx.as_bytes(), &task.options)?;
        // The driver reads PTX as a C string.
        let mut binaries = vec![(Target::Ptx(self.capability), (ptx + "\0").into_bytes())];
        binaries.extend(cubin);
        Baked::new(build, &self.plan().recipe, &limits, binaries)
    }

    /// The program with the built-in functions that it calls.
    fn compile(&self, task: &Task, build: &Build, precision: Precision) -> Result<Module> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let builtins = folder.path().join("builtins.bc");
        fs::write(&builtins, self.builtins(precision)?).context("cannot write a temporary file")?;

        let mut args = self.language();
        let is_nvidias = |word: &str| word.starts_with("-cl-nv-") || word.parse::<u32>().is_ok();
        args.extend(clang::options(&task.options, is_nvidias)?);
        args.extend(driver_macros(&task.options));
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
        args.push(format!("-DLIBDEVICE={}", u8::from(self.libdevice.is_some())).into());
        args.push(format!("-DRELAXED={}", u8::from(precision.relaxed)).into());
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

    /// Runs clang on IR. It optimises and writes PTX, unless `step` leaves out one of the two.
    fn lower(&self, module: &Module, precision: Precision, step: &[&str]) -> Result<String> {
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
        for option in precision.backend_options() {
            args.extend(["-mllvm".into(), option.into()]);
        }
        let output = self
            .clang
            .0
            .convert(&args, "program.ll", module.to_string().as_bytes())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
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

/// What the driver defines beyond its extensions, so that the source takes the same branches.
fn driver_macros(options: &str) -> [OsString; 6] {
    let std = options
        .split_whitespace()
        .find_map(|word| word.strip_prefix("-cl-std=CL"));
    let version = std.unwrap_or("1.2").replace('.', "");
    [
        &format!("-D__NV_CL_C_VERSION={version}0"),
        "-D__ROUNDING_MODE__=rte",
        "-Dcl_khr_icd=1",
        "-Dcl_nv_pragma_unroll=1",
        "-Dcl_clang_storage_class_specifiers=1",
        "-U__CUDA_ARCH__",
    ]
    .map(Into::into)
}

/// Sets up the optimiser, and tells the code generator what the front end leaves out.
fn prepare(module: &mut Module, precision: Precision) {
    module.hide_helpers();
    // Replacing all attributes also keeps `-cl-fast-relaxed-math` to the user's own instructions:
    // on a whole function, it would let LLVM reorder the libraries' exact arithmetic.
    module.replace_attributes(|function, present| {
        // A kernel that another one calls has to be inlined: PTX cannot call an entry.
        let stays = !function.is_kernel() && present.contains(" noinline ");
        let inlining = if stays { "noinline" } else { "alwaysinline" };
        let denormals = if precision.flushes {
            "preserve-sign"
        } else {
            "ieee"
        };
        format!(r#"{inlining} convergent nounwind "denormal-fp-math-f32"="{denormals}""#)
    });
    // In OpenCL C every call is marked as if it might be a barrier, which stops loops from being
    // unrolled. An intrinsic knows better by itself.
    for line in module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.body)
    {
        if line.contains(" @llvm.")
            && let Some((call, group)) = line.split_once(") #")
        {
            *line = format!(
                "{call}){}",
                group.trim_start_matches(|c: char| c.is_ascii_digit())
            );
        }
    }
    if precision.flushes {
        module.add_metadata("llvm.module.flags", r#"i32 4, !"nvvm-reflect-ftz", i32 1"#);
    }
    let mut required = Vec::new();
    for kernel in module.kernels() {
        let size = module.metadata(kernel, "reqd_work_group_size");
        required.extend(["x", "y", "z"].iter().zip(size).map(|(axis, items)| {
            format!(r#"ptr @"{}", !"reqntid{axis}", i32 {items}"#, kernel.name)
        }));
    }
    for annotation in required {
        module.add_metadata("nvvm.annotations", &annotation);
    }
}

/// How the driver treats `float` under a program's options.
#[derive(Clone, Copy)]
struct Precision {
    /// Denormals count as zero.
    flushes: bool,
    /// Division and the elementary functions are the hardware's approximations.
    relaxed: bool,
    /// Division and square roots are correctly rounded.
    exact: bool,
}

impl Precision {
    fn of(options: &str) -> Self {
        let has = |option| options.split_whitespace().any(|word| word == option);
        let relaxed = has("-cl-fast-relaxed-math") || has("-cl-unsafe-math-optimizations");
        Self {
            flushes: relaxed || has("-cl-denorms-are-zero"),
            relaxed,
            exact: has("-cl-fp32-correctly-rounded-divide-sqrt"),
        }
    }

    fn backend_options(self) -> [&'static str; 2] {
        match self {
            Self { exact: true, .. } => ["-nvptx-prec-divf32=2", "-nvptx-prec-sqrtf32=1"],
            Self { relaxed: true, .. } => ["-nvptx-prec-divf32=0", "-nvptx-prec-sqrtf32=0"],
            _ => ["-nvptx-prec-divf32=1", "-nvptx-prec-sqrtf32=0"],
        }
    }
}
