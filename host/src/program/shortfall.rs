//! What a baked binary takes away from what the source would give on the same device.
//!
//! Each answer continues the words "the baked binary".

use clbake_bundle::{Entry, Features, Target};
use clbake_interface::Interface;

use crate::device::Device;

/// What `entry` says of itself that falls short on `device`.
pub(super) fn declared(entry: &Entry<'_>, device: &Device) -> Option<String> {
    if !entry.limits.is_empty() {
        return Some("cannot do all that source can".into());
    }
    let features = entry.limits.features.as_ref()?;
    let supports = |name: &str| device.supports(name);
    if let Some(name) = features.lacking(supports).next() {
        return Some(format!("is for devices with {name}"));
    }
    let name = features.unused(supports).next()?;
    Some(format!("lacks what the source has for {name}"))
}

/// Whether only building `entry` can show what it lacks. Entries of format 1, imported ones and
/// machine code for AMD and Intel record no features; a driver's own binary needs none.
pub(super) fn is_undeclared(entry: &Entry<'_>) -> bool {
    entry.limits.features.is_none() && !matches!(entry.target, Target::Device(_))
}

/// A kernel of `interface` that is not among the `built` ones, although `source` may give it on
/// `device`.
pub(super) fn lost_kernel(
    interface: &Interface,
    built: &[String],
    source: &str,
    device: &Device,
) -> Option<String> {
    let mut kernels = interface.kernels.iter();
    let lost = kernels.find(|kernel| !built.contains(&kernel.name))?;
    let tested = Features::tested_in(source);
    let source_lacks_it = !tested.is_empty() && !tested.iter().any(|name| device.supports(name));
    (!source_lacks_it).then(|| format!("lacks the kernel `{}`", lost.name))
}
