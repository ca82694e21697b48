//! The hashes by which a bundle finds a program and notices that its source has changed.
//!
//! They belong to the stored format: every later release must compute the same bytes again.

use crate::{Digest, sha256, wire::Writer};

/// All that decides a program's binaries, except for the contents of its files.
///
/// The listed values of run-time defines are left out, so that listing one more keeps the
/// binaries of the others.
#[derive(Debug, Clone, Default)]
pub struct ProgramOptions<'a> {
    /// The module, and the variant if there is one: `gemm::single`.
    pub name: &'a str,
    /// The files that are joined.
    pub files: &'a [String],
    /// The include folders.
    pub include: &'a [String],
    /// The name and value of each define.
    pub defines: Vec<(&'a str, &'a str)>,
    /// The name and type of each run-time define, as the invocation spells them.
    pub runtime_defines: Vec<(String, String)>,
    /// The version of OpenCL C, such as `CL1.2`.
    pub std: String,
    /// The other compiler options.
    pub options: &'a [String],
}

impl ProgramOptions<'_> {
    /// The value of [`BakedProgram::id`](crate::BakedProgram::id).
    pub fn id(&self) -> Digest {
        let mut writer = Writer::default();
        writer.text(self.name);
        writer.texts(self.files);
        writer.texts(self.include);
        writer.list(&self.defines, |writer, (name, value)| {
            writer.text(name);
            writer.text(value);
        });
        writer.list(&self.runtime_defines, |writer, (name, ty)| {
            writer.text(name);
            writer.text(ty);
        });
        writer.text(&self.std);
        writer.texts(self.options);
        sha256(&[&writer.finish()])
    }
}

/// The value of [`BakedProgram::source`](crate::BakedProgram::source), from the front end's
/// fingerprint of the files.
///
/// It is no hash of the flat source, which a later release may write differently.
pub fn source_hash(fingerprint: &str) -> Digest {
    sha256(&[b"fingerprint\n", fingerprint.as_bytes()])
}

/// What format 1 has in place of [`source_hash`]: a hash of the text of each file, in the order of
/// their paths. A program that was baked with it is fresh for as long as it matches.
pub fn text_hash(texts: &[&str]) -> Digest {
    let mut writer = Writer::default();
    writer.texts(texts);
    sha256(&[&writer.finish()])
}
