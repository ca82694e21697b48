//! `--for spirv`: clang, then `llvm-spirv`.
//!
//! The module is not optimised. Each driver does that for its own device, and LLVM's passes make
//! types and intrinsics that SPIR-V lacks.

use std::{collections::BTreeSet, ffi::OsString, fmt, sync::Arc};

use anyhow::{Context, Result, bail};
use clbake_bundle::{Build, Limits, SpirvVersion, Target, Task};

use super::{
    clang::{self, Clang},
    ir::Module,
    kind::{OfflineKind, OfflineTarget},
    tool::{Run, Search, Tool},
    toolchain::{Baked, Plan, Toolchain},
};

/// Goes up whenever the same tools would give another module.
const REVISION: u32 = 2;

/// No OpenCL driver is known to take a later version than 1.4.
const LATEST_MINOR: u8 = 4;

/// The capabilities that a device may lack, and what they are called in OpenCL.
const OPTIONAL: [(u32, &str); 4] = [
    (9, "cl_khr_fp16"),
    (10, "cl_khr_fp64"),
    (12, "cl_khr_int64_base_atomics"),
    (13, "images"),
];

pub(super) const OFFLINE: OfflineKind = OfflineKind {
    example: "spirv",
    parse: |text| (text == "spirv").then(|| Ok(Arc::new(Spirv) as _)),
};

/// Every 64-bit device that takes SPIR-V.
struct Spirv;

impl OfflineTarget for Spirv {
    fn toolchain(&self) -> Result<Box<dyn Toolchain>> {
        Ok(Box::new(Tools::find()?))
    }

    fn names(&self, target: &Target) -> bool {
        matches!(target, Target::Spirv(_))
    }
}

impl fmt::Display for Spirv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("spirv")
    }
}

/// A clang and an `llvm-spirv` of one LLVM release.
struct Tools {
    clang: Clang,
    translator: Tool,
}

impl Toolchain for Tools {
    fn plan(&self) -> Plan {
        Plan {
            made_by: format!("{}, {}, method {REVISION}", self.clang, self.translator),
            targets: vec![Target::Spirv(SpirvVersion { major: 1, minor: 0 })],
            notes: Vec::new(),
        }
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let mut args = clang::language("spir64", &[]);
        args.extend(self.pointer_args());
        args.extend(clang::options(&task.options, |_| false)?);
        let mut module = self.clang.to_ir(args, build)?;
        module.hide_helpers();
        copy_changed_structs(&mut module);

        // Only the translator knows which of the undefined functions are built-in ones.
        let mut binary = self.translate(&module)?;
        let missing = &imports(&binary) & &module.undefined();
        let limits = Limits {
            missing_kernels: module.remove_users(&missing, |name| {
                format!("it uses `{name}`, which is not defined in the program or in SPIR-V")
            })?,
            ..Limits::default()
        };
        if !missing.is_empty() {
            binary = self.translate(&module)?;
        }

        let [_, minor, major, _] = binary
            .get(1)
            .context("llvm-spirv wrote no module")?
            .to_le_bytes();
        let target = Target::Spirv(SpirvVersion { major, minor });
        let bytes = binary.iter().flat_map(|word| word.to_le_bytes()).collect();
        let baked = Baked::new(build, &self.plan().made_by, &limits, vec![(target, bytes)])?;
        Ok(baked.with_notes(needs(&binary)))
    }
}

impl Tools {
    fn find() -> Result<Self> {
        let clangs = Clang::all().context("`--for spirv` needs clang and llvm-spirv")?;
        let search = Search {
            name: "llvm-spirv",
            variable: "CLBAKE_LLVM_SPIRV",
            version_after: "LLVM version ",
            folders: clang::llvm_folders(),
        };
        let translators = search.all()?;
        for clang in &clangs {
            let matches = |tool: &&Tool| tool.version.major() == clang.version().major();
            if let Some(translator) = translators.iter().find(matches) {
                return Ok(Self {
                    clang: clang.clone(),
                    translator: translator.clone(),
                });
            }
        }
        let (clang, major) = (&clangs[0], clangs[0].version().major());
        let found = translators
            .first()
            .map_or("none".into(), |other| format!("only {other}"));
        bail!(
            "`--for spirv` needs an llvm-spirv of the same release as {clang}, and there is \
             {found}; install it (Debian and Ubuntu: `llvm-spirv-{major}`), or name it in \
             CLBAKE_LLVM_SPIRV"
        )
    }

    /// `llvm-spirv` 15 cannot tell an image from a buffer in IR with opaque pointers.
    fn pointer_args(&self) -> Vec<OsString> {
        match self.clang.version().major() {
            ..=16 => vec!["-Xclang".into(), "-no-opaque-pointers".into()],
            _ => Vec::new(),
        }
    }

    /// The module in the lowest version of SPIR-V that can express it.
    fn translate(&self, module: &Module) -> Result<Vec<u32>> {
        let mut args = self.pointer_args();
        args.extend(["--target=spir64", "-c", "-fno-crash-diagnostics"].map(Into::into));
        args.extend(clang::UNOPTIMISED_IR.map(Into::into));
        let bitcode = self
            .clang
            .0
            .convert(&args, "program.ll", module.to_string().as_bytes())?;
        let mut last_log = String::new();
        for minor in 0..=LATEST_MINOR {
            let version = format!("--spirv-max-version=1.{minor}");
            let Run { output, log } = self.translator.run(&[version], "program.bc", &bitcode)?;
            if let Some(bytes) = output {
                let words = bytes.as_chunks().0.iter();
                return Ok(words.map(|word| u32::from_ne_bytes(*word)).collect());
            }
            last_log = log;
        }
        bail!(
            "{} cannot express the program in SPIR-V:\n{last_log}",
            self.translator
        )
    }
}

/// Gives each work-item its own copy of a struct argument that the kernel may change. When it gets
/// SPIR-V, Intel's CPU runtime (2026.2) has the work-items of a group share one.
fn copy_changed_structs(module: &mut Module) {
    let mut declaration = None;
    for kernel in module
        .functions
        .iter_mut()
        .filter(|function| function.is_kernel())
    {
        for (index, parameter) in kernel.header.clone().split("byval(").skip(1).enumerate() {
            let words: Vec<_> = parameter
                .split([' ', ',', ')'])
                .filter(|word| !word.is_empty())
                .collect();
            let [record, "align", align, original, ..] = words[..] else {
                continue;
            };
            if kernel.only_reads(original) {
                continue;
            }
            let (pointer, bytes, memcpy) = match kernel.header.contains(&format!("{record}*")) {
                true => (format!("{record}*"), "i8*", "@llvm.memcpy.p0i8.p0i8.i64"),
                false => ("ptr".into(), "ptr", "@llvm.memcpy.p0.p0.i64"),
            };
            let copy = format!("%copy{index}");
            kernel.rename(original, &copy);
            let start = [
                format!("{copy}.to = bitcast {pointer} {copy} to {bytes}"),
                format!("{copy}.from = bitcast {pointer} {original} to {bytes}"),
                format!("{copy}.end = getelementptr {record}, {pointer} null, i32 1"),
                format!("{copy}.len = ptrtoint {pointer} {copy}.end to i64"),
                format!(
                    "call void {memcpy}({bytes} {copy}.to, {bytes} {copy}.from, i64 {copy}.len, i1 false)"
                ),
            ];
            // SPIR-V wants a function's variables before all else.
            let lines = kernel.body.iter();
            let variables = lines.take_while(|line| line.contains(" = alloca ")).count();
            kernel.body.splice(variables..variables, start);
            kernel
                .body
                .insert(0, format!("{copy} = alloca {record}, align {align}"));
            declaration = Some(format!("declare void {memcpy}({bytes}, {bytes}, i64, i1)"));
        }
    }
    if let Some(declaration) = declaration {
        module.declare(declaration);
    }
}

/// The operands of each instruction with this opcode.
fn instructions(module: &[u32], opcode: u16) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(5..).unwrap_or_default();
    let all = std::iter::from_fn(move || {
        let instruction;
        (instruction, rest) = rest.split_at_checked((*rest.first()? >> 16) as usize)?;
        instruction.split_first()
    });
    all.filter(move |(first, _)| **first as u16 == opcode)
        .map(|(_, operands)| operands)
}

/// The names that the module expects another one to define.
fn imports(module: &[u32]) -> BTreeSet<String> {
    const OP_DECORATE: u16 = 71;
    const LINKAGE_ATTRIBUTES: u32 = 41;
    const IMPORT: u32 = 1;
    let name = |operands: &[u32]| {
        let [_, LINKAGE_ATTRIBUTES, name @ .., IMPORT] = operands else {
            return None;
        };
        let bytes = name.iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8(bytes.take_while(|byte| *byte != 0).collect()).ok()
    };
    instructions(module, OP_DECORATE).filter_map(name).collect()
}

/// A note on the devices that will refuse the module although they take SPIR-V.
fn needs(module: &[u32]) -> Option<String> {
    const OP_CAPABILITY: u16 = 17;
    let declares =
        |wanted| instructions(module, OP_CAPABILITY).any(|operands| operands == [wanted]);
    let needed = OPTIONAL
        .iter()
        .filter(|(capability, _)| declares(*capability));
    let names: Vec<_> = needed.map(|(_, name)| *name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "the SPIR-V module loads only on devices with {}",
            names.join(" and ")
        )
    })
}
