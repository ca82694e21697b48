//! The bitcode libraries that define OpenCL's built-in functions for NVIDIA's GPUs.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::ptxas::{self, Assembler};
use crate::targets::{
    clang::Clang,
    tool::{self, Version},
};

/// How a file of bitcode starts.
const BITCODE: &[u8] = b"BC\xC0\xDE";

/// LLVM's library of built-in functions.
pub(super) struct Libclc {
    pub path: PathBuf,
    pub version: Version,
}

impl Libclc {
    /// A libclc, and the one of `clangs` that is of its release.
    pub fn find(clangs: &[Clang]) -> Result<(Self, Clang)> {
        let prefixes = clangs.iter().filter_map(|clang| clang.0.prefix());
        let prefixes = prefixes.chain(["/usr", "/usr/local", "/opt/homebrew"].map(Into::into));
        let usual = prefixes.flat_map(|prefix| {
            ["lib", "lib64", "share"].map(|lib| prefix.join(lib).join("clc/nvptx64--nvidiacl.bc"))
        });
        let (first, wanted) = (&clangs[0], clangs[0].version().major());
        let Some(path) = tool::find_file("CLBAKE_LIBCLC", usual)? else {
            bail!(
                "there is no libclc; install the one for {first} (Debian and Ubuntu: \
                 `libclc-{wanted}`), or name its `nvptx64--nvidiacl.bc` in CLBAKE_LIBCLC"
            );
        };
        let version = producer(&path).with_context(|| {
            format!(
                "{} is not LLVM bitcode; install libclc again",
                path.display()
            )
        })?;
        let major = version.major();
        let Some(clang) = clangs.iter().find(|clang| clang.version().major() == major) else {
            bail!(
                "libclc {version} does not go with {first}; install both from one release \
                 (Debian and Ubuntu: `clang-{wanted}` and `libclc-{wanted}`)"
            );
        };
        Ok((Self { path, version }, clang.clone()))
    }
}

/// The release of LLVM that wrote a bitcode file.
///
/// The file opens with a block that holds `LLVM15.0.6` or the like, always at the same place: the
/// length is in the 6 bits from byte 16 on, and a character in each 6 bits after it.
fn producer(path: &Path) -> Option<Version> {
    const CHARACTERS: &[u8; 64] =
        b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    let mut start = [0; 32];
    File::open(path).ok()?.read_exact(&mut start).ok()?;
    let bits = u128::from_le_bytes(*start.strip_prefix(BITCODE)?.last_chunk()?);
    let field = |index: usize| (bits >> (6 * index)) as usize & 63;
    let characters = (1..=field(0).min(20)).map(|index| char::from(CHARACTERS[field(index)]));
    Version::starting(characters.collect::<String>().strip_prefix("LLVM")?)
}

/// The math library of the CUDA toolkit, which NVIDIA's OpenCL driver uses too.
pub(super) struct Libdevice {
    pub path: PathBuf,
    /// The start of its SHA-256, for it has no version.
    pub hash: String,
}

impl Libdevice {
    pub fn find(assembler: &Assembler) -> Result<Option<Self>> {
        let roots = assembler.root().into_iter().chain(ptxas::cuda_roots());
        let usual = roots.flat_map(|root| {
            ["nvvm/libdevice", "libdevice"].map(|folder| root.join(folder).join("libdevice.10.bc"))
        });
        let Some(path) = tool::find_file("CLBAKE_LIBDEVICE", usual)? else {
            return Ok(None);
        };
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            bytes.starts_with(BITCODE),
            "{} is not LLVM bitcode; install libdevice again",
            path.display()
        );
        let hash = clbake_bundle::sha256(&[&bytes])[..4]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        Ok(Some(Self { path, hash }))
    }
}
