//! Intel's GPUs: machine code for one chip, and behind it SPIR-V for that chip and newer ones.

mod ocloc;

use std::{fmt, sync::Arc};

use anyhow::{Result, bail};
use clbake_bundle::{IpVersion, Target};

use super::{
    kind::{OfflineKind, OfflineTarget, Parsed},
    toolchain::Toolchain,
};

pub(super) const OFFLINE: OfflineKind = OfflineKind {
    example: "intel:dg2",
    parse: |text| text.strip_prefix("intel:").map(parse),
};

/// The names that `ocloc` has for chips, with the IP versions that it gives them. The part of a name
/// before its hyphen is the family. With this table, `--check` and `--drop` need no `ocloc`.
const CHIPS: [(&str, &str); 23] = [
    ("skl", "9.0.9"),
    ("kbl", "9.1.9"),
    ("cfl", "9.2.9"),
    ("icllp", "11.0.0"),
    ("tgllp", "12.0.0"),
    ("rkl", "12.1.0"),
    ("adl-s", "12.2.0"),
    ("adl-p", "12.3.0"),
    ("adl-n", "12.4.0"),
    ("dg1", "12.10.0"),
    ("dg2-g10", "12.55.8"),
    ("dg2-g11", "12.56.5"),
    ("dg2-g12", "12.57.0"),
    ("pvc", "12.60.7"),
    ("mtl-u", "12.70.4"),
    ("mtl-h", "12.71.4"),
    ("arl-h", "12.74.4"),
    ("bmg-g21", "20.1.0"),
    ("bmg-g31", "20.2.0"),
    ("lnl-m", "20.4.4"),
    ("ptl-h", "30.0.4"),
    ("ptl-u", "30.1.0"),
    ("wcl", "30.3.1"),
];

#[derive(Clone, Copy)]
struct Chip(IpVersion);

/// A name such as `dg2`, which stands for each of its chips.
struct Family(String);

fn parse(name: &str) -> Parsed {
    let known = CHIPS.iter().find(|(own, _)| *own == name);
    if let Some(version) = IpVersion::parse(known.map_or(name, |(_, version)| version)) {
        return Ok(Arc::new(Chip(version)));
    }
    let family = Family(name.to_owned());
    if family.chips().next().is_none() {
        return Err(format!(
            "write `intel:` and an IP version such as `12.55.8`, a family such as `dg2`, or one of \
             these chips: {}",
            CHIPS.map(|(name, _)| name).join(", ")
        ));
    }
    Ok(Arc::new(family))
}

impl OfflineTarget for Chip {
    fn toolchain(&self) -> Result<Box<dyn Toolchain>> {
        Ok(Box::new(ocloc::Ocloc::find(self.0, &self.to_string())?))
    }

    fn names(&self, target: &Target) -> bool {
        matches!(target, Target::Intel(own) | Target::IntelSpirv(own) if *own == self.0)
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.0.to_string();
        let known = CHIPS.iter().find(|(_, own)| *own == version);
        write!(f, "intel:{}", known.map_or(&*version, |(name, _)| name))
    }
}

impl Family {
    fn chips(&self) -> impl Iterator<Item = Chip> {
        let members = (CHIPS.iter()).filter(|(name, _)| name.split('-').next() == Some(&self.0));
        members.filter_map(|(_, version)| IpVersion::parse(version).map(Chip))
    }
}

impl OfflineTarget for Family {
    fn members(&self) -> Vec<Arc<dyn OfflineTarget>> {
        self.chips().map(|chip| Arc::new(chip) as _).collect()
    }

    fn toolchain(&self) -> Result<Box<dyn Toolchain>> {
        bail!("`{self}` is baked chip by chip")
    }

    fn names(&self, target: &Target) -> bool {
        self.chips().any(|chip| chip.names(target))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "intel:{}", self.0)
    }
}
