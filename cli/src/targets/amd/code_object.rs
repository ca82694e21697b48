//! AMD's file of machine code.

use anyhow::{Result, ensure};
use clbake_bundle::AmdIsa;
use memchr::memmem;

use crate::targets::elf::Elf;

const EM_AMDGPU: u16 = 224;

/// The target ID of a code object. `None` for any other file, and for versions before 4, whose
/// metadata does not name it.
///
/// # Errors
/// It is a code object that AMD's runtime cannot run.
pub(super) fn isa(file: &[u8]) -> Result<Option<AmdIsa>> {
    let Some(elf) = Elf::new(file).filter(|elf| elf.machine() == EM_AMDGPU) else {
        return Ok(None);
    };
    ensure!(
        elf.is_whole(),
        "it is a code object that has been cut short"
    );
    let isa = target_in_metadata(file);
    ensure!(
        isa.is_none() || elf.is_shared_object(),
        "it is not linked; make a code object of it with `ld.lld -shared`"
    );
    Ok(isa)
}

/// The metadata is MessagePack, where a string is its length and its bytes. Up to 31, the length
/// is in the low bits of a byte; past that, it follows the byte D9.
fn target_in_metadata(file: &[u8]) -> Option<AmdIsa> {
    const KEY: &[u8] = b"\xadamdhsa.target";
    let value = match &file[memmem::find(file, KEY)? + KEY.len()..] {
        [0xd9, len, rest @ ..] => rest.get(..usize::from(*len))?,
        [len @ 0xa0..=0xbf, rest @ ..] => rest.get(..usize::from(len & 31))?,
        _ => return None,
    };
    AmdIsa::parse(
        str::from_utf8(value)
            .ok()?
            .strip_prefix("amdgcn-amd-amdhsa--")?,
    )
}
