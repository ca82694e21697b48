//! The sets of optional features that a source is compiled for.
//!
//! One module cannot serve all devices if the source tests for a feature: with `#ifdef cl_khr_fp16`
//! taken, a device without `half` refuses it, and with it skipped, the others lose kernels.

use std::{ffi::OsString, fmt};

use anyhow::Result;

use crate::targets::{
    clang::{self, Clang, Dialect},
    features,
};

/// Macros that a device has all of or none of.
type Group = &'static [&'static str];

/// The features that SPIR-V can express and that devices commonly differ in.
const GROUPS: [Group; 5] = [
    &["cl_khr_fp64", "__opencl_c_fp64"],
    &["cl_khr_fp16"],
    &["cl_khr_subgroups"],
    &["__opencl_c_subgroups"],
    &["cl_intel_subgroups", "cl_intel_required_subgroup_size"],
];

/// A kind of device: for each group that the source tests for, whether the device has it.
pub(super) struct Profile {
    with: Vec<Group>,
    without: Vec<Group>,
    /// clang's arguments beyond those for the language.
    args: Vec<OsString>,
}

impl Profile {
    /// One for each combination of the groups that decide what `text` compiles to. The first has
    /// them all.
    pub fn all(clang: &Clang, args: &[OsString], text: &str) -> Result<Vec<Self>> {
        let profile = |with, without| Self {
            with,
            without,
            args: args.to_vec(),
        };
        let mut deciding = Vec::new();
        // Conditions nest, so some features decide only if others are there, or only if not.
        for extreme in [
            profile(GROUPS.into(), Vec::new()),
            profile(Vec::new(), GROUPS.into()),
        ] {
            let features = features::deciding(clang, &extreme.dialect(&[]), text)?;
            deciding.extend(features.present.into_iter().chain(features.absent));
        }
        let decides = |group: &Group| deciding.iter().any(|name| group.contains(&name.as_str()));
        let varied = Vec::from_iter(GROUPS.into_iter().filter(decides));
        let combination = |lacking: u32| {
            let groups = |is_lacking: bool| {
                let bits = (0..).map(|index| lacking >> index & 1 == 1);
                let chosen = varied
                    .iter()
                    .zip(bits)
                    .filter(|(_, bit)| *bit == is_lacking);
                chosen.map(|(group, _)| *group).collect()
            };
            profile(groups(false), groups(true))
        };
        Ok((0..1 << varied.len()).map(combination).collect())
    }

    pub fn lacks_nothing(&self) -> bool {
        self.without.is_empty()
    }

    /// Whether other profiles differ from this one in `feature`.
    pub fn varies(&self, feature: &str) -> bool {
        self.with
            .iter()
            .chain(&self.without)
            .any(|group| group.contains(&feature))
    }

    /// The dialects to try, each with more than the one before. A source may use a feature without
    /// testing for it, and may as well define its own functions under the names of a feature's.
    pub fn dialects(&self) -> [Dialect; 3] {
        let groups = GROUPS.concat();
        let mut widest = self.dialect(&[&groups, clang::FEATURES_OF_3_0].concat());
        // Only clang's whole header, which is slow to read, declares Intel's functions.
        widest
            .args
            .extend(["-cl-no-stdinc", "-Xclang", "-finclude-default-header"].map(Into::into));
        [self.dialect(&[]), self.dialect(&groups), widest]
    }

    /// The profile's features, and those of `further` that it does not lack.
    fn dialect(&self, further: &[&str]) -> Dialect {
        let lacking = self.without.concat();
        let mut present = [&self.with.concat(), further].concat();
        present.retain(|name| !lacking.contains(name));
        let mut args = clang::language("spir64", &present);
        for name in &lacking {
            args.extend(["-Xclang".into(), format!("-cl-ext=-{name}").into()]);
        }
        // clang knows its attribute, and not its macro.
        if present.contains(&"cl_intel_required_subgroup_size") {
            args.push("-Dcl_intel_required_subgroup_size=1".into());
        }
        args.extend(self.args.iter().cloned());
        Dialect {
            args,
            prelude: String::new(),
        }
    }
}

/// Writes the features that it has: `with cl_khr_fp16 and cl_khr_subgroups`.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.with.iter().map(|group| group[0]));
        write!(f, "with {}", names.join(" and "))
    }
}
