//! What a binary assumes of the device's extensions and of its optional features of OpenCL C.

use std::fmt;

use clbake_lean::{Order, PushAll};

use crate::{
    Error,
    wire::{Reader, Writer},
};

/// The features that made a difference to a binary, by their macros: `cl_khr_fp16`,
/// `__opencl_c_subgroups`. A device that differs in one would build something else from the source.
/// Both lists are sorted, so that equal features compare equal.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Features {
    /// The binary uses these, or the source's branches for them.
    pub present: Vec<String>,
    /// The binary lacks what the source has for these.
    pub absent: Vec<String>,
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

    /// Files each of `names` under present or absent.
    #[inline]
    pub fn split(names: &[&str], is_present: impl Fn(&str) -> bool) -> Self {
        let mut features = Self::default();
        for name in names {
            features.add(name, is_present(name));
        }
        features
    }

    /// Puts `name` in its place in one of the lists, unless it is there.
    #[inline]
    pub fn add(&mut self, name: &str, is_present: bool) {
        let names = match is_present {
            true => &mut self.present,
            false => &mut self.absent,
        };
        if let Err(place) = names.binary_search_by(|other| other.as_str().cmp(name)) {
            names.insert(place, name.to_owned());
        }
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
        writer.texts(&self.present);
        writer.texts(&self.absent);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            present: reader.list(Reader::text)?,
            absent: reader.list(Reader::text)?,
        })
    }
}

/// Writes `with cl_khr_fp64 and without cl_khr_fp16`.
impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (present, absent) = (self.present.join(", "), self.absent.join(", "));
        match (self.present.is_empty(), self.absent.is_empty()) {
            (true, true) => Ok(()),
            (false, true) => write!(f, "with {present}"),
            (true, false) => write!(f, "without {absent}"),
            (false, false) => write!(f, "with {present} and without {absent}"),
        }
    }
}

/// An extension is named `cl_VENDOR_NAME`. No device lists those of clang.
fn is_feature(word: &str) -> bool {
    let vendor = word
        .strip_prefix("cl_")
        .and_then(|rest| rest.split_once('_'));
    vendor.is_some_and(|(vendor, _)| vendor != "clang") || word.starts_with("__opencl_c_")
}
