//! Brings LLVM's code for NVIDIA's GPUs in line with the driver's, in results and in speed.

use std::collections::BTreeMap;

use super::{indices, integers};
use crate::targets::ir::Module;

/// How the driver treats floating-point arithmetic in one program.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    /// `float` denormals count as zero.
    pub flushes: bool,
    /// Division and the elementary functions of `float` are the hardware's approximations.
    pub relaxed: bool,
    /// Division and square roots of `float` are correctly rounded.
    pub exact: bool,
    /// Any product may be fused with a sum, and not only those that the front end has marked.
    fuses: bool,
}

impl Precision {
    pub fn of(options: &str, source: &str) -> Self {
        let has = |option| options.split_whitespace().any(|word| word == option);
        let relaxed = has("-cl-fast-relaxed-math") || has("-cl-unsafe-math-optimizations");
        Self {
            flushes: relaxed || has("-cl-denorms-are-zero"),
            relaxed,
            exact: has("-cl-fp32-correctly-rounded-divide-sqrt"),
            fuses: !source.contains("FP_CONTRACT") && !source.contains("clang fp"),
        }
    }

    /// The values for `-mllvm`.
    pub fn backend_options(self) -> Vec<String> {
        let division = match self {
            Self { exact: true, .. } => 2,
            Self { relaxed: true, .. } => 0,
            _ => 1,
        };
        vec![
            format!("-nvptx-prec-divf32={division}"),
            format!("-nvptx-fma-level={}", u8::from(self.fuses)),
            // Orders instructions so that they need few registers. `ptxas` starts from that order.
            "-nvptx-sched4reg".into(),
        ]
    }
}

/// How large a loop may become by being unrolled whole, in LLVM's measure. LLVM's own limits suit
/// a CPU: with them, a tiled matrix product takes 15% longer than the driver's.
#[derive(Clone, Copy)]
pub(super) enum Unrolling {
    Usual = 4000,
    /// Worth it where it makes the indices of a private array constant, which moves the array from
    /// memory into registers.
    Eager = 8000,
}

impl Unrolling {
    /// The values for `-mllvm`.
    pub fn backend_options(self) -> Vec<String> {
        vec![
            format!("-unroll-threshold={}", self as u32),
            "-unroll-partial-threshold=300".into(),
            // It splits the load of a `float4` of which only three lanes are used.
            "-disable-vector-combine".into(),
        ]
    }
}

/// How many private arrays and structs each of the program's own functions keeps in memory, if any.
pub(super) fn aggregates_in_memory(module: &Module) -> BTreeMap<&str, usize> {
    let is_aggregate = |line: &&String| line.contains("= alloca [") || line.contains("= alloca %");
    let counts = module.functions.iter().map(|function| {
        (
            function.name.as_str(),
            function.body.iter().filter(is_aggregate).count(),
        )
    });
    // libdevice has such arrays too, on paths that are seldom taken.
    let is_own = |name: &str| !name.starts_with("__nv_") && !name.starts_with("__internal_");
    counts
        .filter(|(name, count)| *count > 0 && is_own(name))
        .collect()
}

/// Has all that can be inlined inlined, and the kernels that `is_optimised` names optimised.
///
/// Replacing all attributes also keeps `-cl-fast-relaxed-math` to the user's own instructions: on
/// a whole function, it would let LLVM reorder the libraries' exact arithmetic.
pub(super) fn set_attributes(
    module: &mut Module,
    precision: Precision,
    is_optimised: impl Fn(&str) -> bool,
) {
    module.replace_attributes(|function, present| {
        let inlining = match function.is_kernel() {
            true if !is_optimised(&function.name) => "noinline optnone",
            // clang 22 marks it `noinline`.
            false if function.is_kernel_body() => "alwaysinline",
            false if present.contains(" noinline ") => "noinline",
            // Also a kernel that another one calls, since PTX cannot call an entry.
            _ => "alwaysinline",
        };
        let denormals = if precision.flushes {
            "preserve-sign"
        } else {
            "ieee"
        };
        format!(r#"{inlining} convergent nounwind "denormal-fp-math-f32"="{denormals}""#)
    });
}

/// Clears the optimiser's way, and tells the code generator what the front end leaves out.
pub(super) fn prepare(module: &mut Module, precision: Precision) {
    module.hide_helpers();
    for function in &mut module.functions {
        integers::promote_volatile(function);
        integers::keep_bit_selects(function);
        indices::widen(function);
    }
    for line in module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.body)
    {
        if let Some(better) = rewrite_call(line) {
            *line = better;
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

/// In OpenCL C every call is marked as if it might be a barrier, which stops loops from being
/// unrolled. This takes the mark off intrinsics, which know better by themselves, and off the pure
/// instructions in `builtins/`.
fn rewrite_call(line: &str) -> Option<String> {
    const PURE: [&str; 5] = ["tex.", "txq.", "suq.", "cvt.", "mov.u64 $0, __clbake"];
    let (call, rest) = line.rsplit_once(')')?;
    let metadata = rest.find(',').map_or("", |start| &rest[start..]);
    if let Some((_, text)) = call.split_once(" asm \"") {
        let is_pure = PURE.iter().any(|start| text.starts_with(start)) && rest.contains('#');
        return (is_pure && !text.contains("~{memory}"))
            .then(|| format!("{call}) nounwind readnone{metadata}"));
    }
    let (before, callee) = call.split_once(" @llvm.")?;
    let (name, arguments) = callee.split_once('(')?;
    Some(match exact_instruction(name) {
        Some(asm) => format!("{before} asm {asm}({arguments}) nounwind readnone{metadata}"),
        None => format!("{call}){metadata}"),
    })
}

/// Inline assembly for an intrinsic of libdevice that LLVM would replace with something else:
/// `round` with rounding away from zero, which makes `tgamma(0.5)` negative, and the others with
/// plain arithmetic, which is then fused or approximated.
fn exact_instruction(intrinsic: &str) -> Option<String> {
    let (operation, precision) = intrinsic.strip_prefix("nvvm.")?.rsplit_once('.')?;
    let (kind, register) = match precision {
        "f" => ("f32", 'f'),
        "d" => ("f64", 'd'),
        _ => return None,
    };
    let (instruction, is_binary) = match operation.trim_end_matches(".ftz") {
        "round" => (
            format!("{}.{kind}", operation.replace("round", "cvt.rni")),
            false,
        ),
        "rcp.rn" => (operation.into(), false),
        "add.rn" | "mul.rn" | "div.rn" => (operation.into(), true),
        _ => return None,
    };
    Some(match is_binary {
        true => {
            format!(r#""{instruction}.{kind} $0, $1, $2;", "={register},{register},{register}""#)
        }
        false => format!(r#""{instruction}.{kind} $0, $1;", "={register},{register}""#),
    })
}
