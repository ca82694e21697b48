//! NVIDIA's GPUs: PTX, and the cubin that `ptxas` makes of it. The PTX comes from clang
//! ([`offline`]) or from the driver of a GPU of this machine ([`device`]).

mod cubin;
mod device;
mod images;
mod indices;
mod integers;
mod libraries;
mod offline;
mod padding;
mod printf;
mod ptxas;
mod read_only;
mod registers;
mod repairs;
mod tuning;

use std::{fmt, sync::Arc};

use anyhow::{Result, ensure};
use clbake_bundle::Target;
pub(super) use device::on_device;

use super::{
    kind::{OfflineKind, OfflineTarget, Parsed},
    toolchain::Toolchain,
};

pub(super) const OFFLINE: OfflineKind = OfflineKind {
    example: "nvidia:sm_90",
    parse: |text| text.strip_prefix("nvidia:").map(parse),
};

/// The GPUs of one compute capability, such as 90 for `sm_90`, and later ones.
struct Architecture(u32);

fn parse(name: &str) -> Parsed {
    let number = name.strip_prefix("sm_").unwrap_or_default();
    let digits = number.trim_end_matches(['a', 'f']);
    let capability = Some(digits)
        .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
        .and_then(|digits| digits.parse().ok())
        .filter(|capability| (30..1000).contains(capability))
        .ok_or(
            "an architecture is the compute capability without its dot, from `sm_30` on: \
             `nvidia:sm_86` for 8.6, `nvidia:sm_120` for 12.0",
        )?;
    if digits != number {
        return Err(format!(
            "code for `{name}` would not run on later GPUs; write `nvidia:sm_{capability}`"
        ));
    }
    Ok(Arc::new(Architecture(capability)))
}

impl OfflineTarget for Architecture {
    fn toolchain(&self) -> Result<Box<dyn Toolchain>> {
        Ok(Box::new(offline::Tools::find(self.0)?))
    }

    fn names(&self, target: &Target) -> bool {
        matches!(target, Target::Cubin(own) | Target::Ptx(own) if *own == self.0)
    }

    fn takes_imports(&self) -> bool {
        true
    }

    fn import(&self, binary: &[u8]) -> Result<Target> {
        let (own, wanted) = (cubin::architecture(binary)?, self.0);
        ensure!(
            own == wanted,
            "it is a cubin for sm_{own}, not for sm_{wanted}"
        );
        Ok(Target::Cubin(wanted))
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nvidia:sm_{}", self.0)
    }
}
