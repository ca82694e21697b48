//! AMD's GPUs: a code object, which is machine code for one processor. AMD's driver takes no
//! portable code.

mod code_object;
mod libraries;
mod offline;

use std::{fmt, sync::Arc};

use anyhow::{Context, Result, ensure};
use clbake_bundle::{AmdIsa, Target};

use super::{
    kind::{OfflineKind, OfflineTarget, Parsed},
    toolchain::Toolchain,
};

pub(super) const OFFLINE: OfflineKind = OfflineKind {
    example: "amd:gfx1100",
    parse: |text| text.strip_prefix("amd:").map(parse),
};

/// The GPUs of one processor, perhaps only with a feature on or off.
struct Processor(AmdIsa);

fn parse(name: &str) -> Parsed {
    let isa = AmdIsa::parse(name).ok_or(
        "write `amd:` and the name that AMD's driver gives the device, such as `amd:gfx1100`, or \
         `amd:gfx90a:xnack-` for one setting of `xnack` or `sramecc`",
    )?;
    Ok(Arc::new(Processor(isa)))
}

/// What `--import --as gfx90a` stores `binary` as. `None` if `device_name` is not of that form or
/// the file is no code object, as the binaries of AMD's older drivers are not.
pub(super) fn import_for_device(device_name: &str, binary: &[u8]) -> Option<Result<Target>> {
    let wanted = AmdIsa::parse(device_name)?;
    let own = code_object::isa(binary).transpose()?;
    Some(own.and_then(|own| agree(own, wanted)))
}

/// A code object is stored under its own target ID, which decides where it runs.
fn agree(own: AmdIsa, wanted: AmdIsa) -> Result<Target> {
    let conflicts = |a: Option<bool>, b: Option<bool>| a.zip(b).is_some_and(|(a, b)| a != b);
    ensure!(
        own.processor == wanted.processor
            && !conflicts(own.sramecc, wanted.sramecc)
            && !conflicts(own.xnack, wanted.xnack),
        "it is a code object for {own}, not for {wanted}"
    );
    Ok(Target::Amd(own))
}

impl OfflineTarget for Processor {
    fn toolchain(&self) -> Result<Box<dyn Toolchain>> {
        let tools = offline::Tools::find(self.0).with_context(|| {
            format!("`--for {self}` needs clang, lld and AMD's device libraries")
        })?;
        Ok(Box::new(tools))
    }

    fn names(&self, target: &Target) -> bool {
        *target == Target::Amd(self.0)
    }

    fn takes_imports(&self) -> bool {
        true
    }

    fn import(&self, binary: &[u8]) -> Result<Target> {
        let own = code_object::isa(binary)?
            .context("it is not an AMD code object of version 4 or later for one processor")?;
        agree(own, self.0)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "amd:{}", self.0)
    }
}
