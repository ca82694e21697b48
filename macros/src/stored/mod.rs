//! The parts of a bundle that only the macro understands. They belong to the bundle format: what
//! one release wrote, every later one must read and must compute again to the same bytes.

mod interface;

use clbake_bundle::{Digest, sha256, wire::Writer};
use clbake_frontend::{Input, Request};

pub use self::interface::{pack_interface, unpack_interface};
use crate::invocation::Setting;

/// Identifies a program by all that decides its binaries except the files' contents. The listed
/// values of run-time defines are left out, so that adding one keeps the entries of the others.
pub fn program_id(name: &str, request: &Request, settings: &[Setting]) -> Digest {
    let mut writer = Writer::default();
    writer.text(name);
    writer.list(&request.files, |writer, file| writer.text(file));
    writer.list(&request.include, |writer, folder| writer.text(folder));
    writer.list(&request.defines, |writer, define| {
        writer.text(define.name());
        writer.text(define.value());
    });
    writer.list(settings, |writer, setting| {
        writer.text(&setting.name.to_string());
        writer.text(&setting.ty.to_string());
    });
    writer.text(&request.std.to_string());
    writer.list(&request.options, |writer, option| writer.text(option));
    sha256(&[&writer.finish()])
}

/// Hashes the files, not the flat source, which a later release may write differently. Paths are
/// left out, as those under an absolute include folder differ between machines.
pub fn source_digest(inputs: &[Input]) -> Digest {
    let mut writer = Writer::default();
    writer.list(inputs, |writer, input| writer.text(&input.text));
    sha256(&[&writer.finish()])
}
