//! What a binary assumes of the device's extensions and of its optional features of OpenCL C.

use std::{collections::BTreeSet, fmt};

use clbake_lean::{Collect, Order, PushAll};

use crate::{
    Error,
    wire::{Reader, Writer},
};

/// The features that made a difference to a binary, by their macros: `cl_khr_fp16`,
/// `__opencl_c_subgroups`. A device that differs in one would build something else from the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Features {
    /// The binary uses these, or the source's branches for them.
    pub present: BTreeSet<String>,
    /// The binary lacks what the source has for these.
    pub absent: BTreeSet<String>,
}

impl Features {
    /// The macros of features that the directives of a source mention, but for its pragmas.
    /// They are sorted, and each is there once.
    pub fn tested_in(source: &str) -> Vec<&str> {
        let (mut features, mut continues) = (Vec::new(), false);
        for line in source.lines() {
            let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
            let can_test = |rest: &str| {
                rest.starts_with("if") || rest.starts_with("elif") || rest.starts_with("define")
            };
            if continues || directive.is_some_and(can_test) {
                continues = line.trim_end().ends_with('\\');
                let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                features.push_all(words.filter(|word| is_feature(word)));
            }
        }
        features.order();
        features.dedup();
        features
    }

    /// Those of [`Features::present`] that a device lacks. `supports` answers for the device.
    pub fn lacking(&self, supports: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        self.present
            .iter()
            .map(String::as_str)
            .filter(move |name| !supports(name))
    }

    /// Those of [`Features::absent`] that a device has.
    pub fn unused(&self, supports: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        self.absent
            .iter()
            .map(String::as_str)
            .filter(move |name| supports(name))
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        for names in [&self.present, &self.absent] {
            writer.texts(&names.iter().cloned().collect_vec());
        }
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let mut features = Self::default();
        features.present.extend(reader.list(Reader::text)?);
        features.absent.extend(reader.list(Reader::text)?);
        Ok(features)
    }
}

/// Writes `with cl_khr_fp64 and without cl_khr_fp16`.
impl fmt::Display for Features {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrase = |(word, names): (&str, &BTreeSet<String>)| {
            let names = names.iter().map(String::as_str).collect_vec();
            (!names.is_empty()).then(|| format!("{word} {}", names.join(", ")))
        };
        let phrases = [("with", &self.present), ("without", &self.absent)];
        f.write_str(
            &phrases
                .into_iter()
                .filter_map(phrase)
                .collect_vec()
                .join(" and "),
        )
    }
}

/// An extension is named `cl_VENDOR_NAME`. No device lists those of clang.
fn is_feature(word: &str) -> bool {
    let vendor = word
        .strip_prefix("cl_")
        .and_then(|rest| rest.split_once('_'));
    vendor.is_some_and(|(vendor, _)| vendor != "clang") || word.starts_with("__opencl_c_")
}
