//! Checks the outline of a SPIR-V module from elsewhere, since drivers abort on most mistakes in one.

use clbake_bundle::SpirvVersion;
use clbake_lean::Collect;

use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const OP_MEMORY_MODEL: u32 = 14;
const OP_FUNCTION_END: u32 = 56;
const MEMORY_MODEL_OPENCL: u32 = 2;

pub(super) fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_ne_bytes())
}

/// Fails unless `module` is whole and for OpenCL, and each of `devices` takes its version and pointers.
#[inline]
pub(super) fn check(module: &[u8], devices: &[Device]) -> Result<()> {
    let (version, address_bits) =
        outline(module).map_err(|why| Error::invalid(format!("the module {why}")))?;
    for device in devices {
        let versions = &device.identity().spirv;
        let problem = match versions.iter().max() {
            None => "does not take SPIR-V. Give the builder source too.".into(),
            Some(newest) if !versions.contains(&version) => format!(
                "takes SPIR-V up to {}.{}, and the module is {}.{}",
                newest.major, newest.minor, version.major, version.minor
            ),
            _ if device
                .address_bits()
                .is_some_and(|bits| bits != address_bits) =>
            {
                format!("does not have the module's {address_bits}-bit pointers")
            }
            _ => continue,
        };
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("{device} {problem}"),
        ));
    }
    Ok(())
}

/// The module's version and the bits of its pointers, or what is wrong with it.
#[inline]
fn outline(module: &[u8]) -> Result<(SpirvVersion, u32), &'static str> {
    const CUT_SHORT: &str = "is cut short or damaged";
    if !is_module(module) {
        return Err("is not binary SPIR-V. If it is text, assemble it with `spirv-as`.");
    }
    let words: Vec<u32> = module.chunks_exact(4).map_vec(bytemuck::pod_read_unaligned);
    let mut rest = words.get(HEADER_WORDS..).ok_or(CUT_SHORT)?;
    let (mut model, mut last_opcode) = (None, 0);
    while let Some(&first) = rest.first() {
        let (len, opcode) = (first as usize >> 16, first & 0xffff);
        let (instruction, after) = rest
            .split_at_checked(len)
            .filter(|_| len > 0)
            .ok_or(CUT_SHORT)?;
        if let (OP_MEMORY_MODEL, &[_, addressing, memory]) = (opcode, instruction) {
            model = Some((addressing, memory));
        }
        (rest, last_opcode) = (after, opcode);
    }
    let [_, minor, major, _] = words[1].to_le_bytes();
    let version = SpirvVersion { major, minor };
    match model {
        _ if last_opcode != OP_FUNCTION_END || !module.len().is_multiple_of(4) => Err(CUT_SHORT),
        // `Physical32` and `Physical64`.
        Some((addressing @ (1 | 2), MEMORY_MODEL_OPENCL)) => Ok((version, 32 * addressing)),
        _ => Err("is for Vulkan or OpenGL, not for OpenCL. Compile it for the target `spirv64`."),
    }
}
