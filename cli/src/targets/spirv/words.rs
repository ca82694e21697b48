//! Reads a module of SPIR-V, which is a list of 32-bit words.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use clbake_bundle::SpirvVersion;

/// The capabilities that a device may lack, and the features of OpenCL that give them.
const OPTIONAL: [(u32, &str); 5] = [
    (9, "cl_khr_fp16"),
    (10, "cl_khr_fp64"),
    (12, "cl_khr_int64_base_atomics"),
    (13, "__opencl_c_images"),
    (5568, "cl_intel_subgroups"),
];

pub(super) fn version(module: &[u32]) -> Result<SpirvVersion> {
    let word = module.get(1).context("llvm-spirv wrote no module")?;
    let [_, minor, major, _] = word.to_le_bytes();
    Ok(SpirvVersion { major, minor })
}

/// The features without which a device refuses the whole module.
pub(super) fn needed_features(module: &[u32]) -> Vec<&'static str> {
    const OP_CAPABILITY: u16 = 17;
    let declares =
        |wanted| instructions(module, OP_CAPABILITY).any(|operands| operands == [wanted]);
    let needed = OPTIONAL
        .iter()
        .filter(|(capability, _)| declares(*capability));
    needed.map(|(_, feature)| *feature).collect()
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
pub(super) fn imports(module: &[u32]) -> BTreeSet<String> {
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
