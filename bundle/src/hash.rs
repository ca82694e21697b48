//! The hashes by which a bundle finds a program and its binaries, and notices that its source has changed.
//!
//! They belong to the stored format: every later release must compute the same bytes again.

use clbake_interface::DefineValue;
use clbake_lean::Collect;

use crate::{Digest, sha256, wire::Writer};

/// All that decides a program's binaries, except for the contents of its files.
///
/// The listed values of run-time defines are left out, so that listing one more keeps the
/// binaries of the others.
#[derive(Debug, Clone, Default)]
pub struct ProgramOptions<'a> {
    /// The module, and the variant if there is one: `gemm::single`.
    pub name: &'a str,
    /// The files that are joined, with `${NAME}` for the value of an environment variable.
    pub files: Vec<String>,
    /// The include folders, likewise.
    pub include: Vec<String>,
    /// The name and value of each define.
    pub defines: Vec<(&'a str, &'a str)>,
    /// The name and type of each run-time define, as the invocation spells them.
    pub runtime_defines: Vec<(String, String)>,
    /// The version of OpenCL C, such as `CL1.2`.
    pub std: String,
    /// The other compiler options.
    pub options: &'a [String],
    /// The extensions and features that it requires, sorted.
    pub requires: &'a [String],
    /// Whether its module is generic, which needs more of the stored interface.
    pub is_generic: bool,
    /// Whether its binaries hold guarded copies of the kernels.
    pub has_guards: bool,
}

impl ProgramOptions<'_> {
    /// The value of [`BakedProgram::id`](crate::BakedProgram::id).
    pub fn id(&self) -> Digest {
        let mut writer = Writer::default();
        writer.text(self.name);
        writer.texts(&self.files);
        writer.texts(&self.include);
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
        // Format 1 ends here, and a program that uses nothing newer keeps its id.
        if !self.requires.is_empty() || self.is_generic || self.has_guards {
            writer.texts(self.requires);
            writer.number(u8::from(self.is_generic) | u8::from(self.has_guards) << 1);
        }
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

/// Names a choice of run-time defines, such as `WIDTH=640u, no FAST`. Text is named by its hash, as
/// a bundle holds no source.
pub fn defines_label(defines: &[(&str, DefineValue)]) -> String {
    let label = |(name, value): &(&str, DefineValue)| match value {
        DefineValue::Number(number) => format!("{name}={number}"),
        DefineValue::Flag(true) => (*name).to_owned(),
        DefineValue::Flag(false) => format!("no {name}"),
        DefineValue::Text(text) => {
            let hash = sha256(&[text.as_bytes()]);
            let digits = hash[..12].iter().map(|byte| format!("{byte:02x}"));
            format!("{name}=text {}", String::from_iter(digits))
        }
    };
    defines.iter().map_vec(label).join(", ")
}
