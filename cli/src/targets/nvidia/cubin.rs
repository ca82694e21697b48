//! NVIDIA's file of machine code.

use anyhow::{Context, Result, ensure};

use crate::targets::elf::Elf;

const EM_CUDA: u16 = 190;

/// The compute capability that a cubin is for.
///
/// # Errors
/// It is no cubin, or is cut short, which would crash NVIDIA's driver.
pub(super) fn architecture(file: &[u8]) -> Result<u32> {
    let elf = Elf::new(file).filter(|elf| elf.machine() == EM_CUDA);
    let elf = elf.context("it is not a cubin, which is what `ptxas` makes of PTX")?;
    ensure!(elf.is_whole(), "it is a cubin that has been cut short");
    // The architecture moved within the flags in version 8 of the ABI.
    let shift = if elf.abi_version() < 8 { 0 } else { 8 };
    Ok(elf.flags() >> shift & 0xff)
}
