//! What generated code and `cargo-clbake` call. It may change in any release.

pub use std::{string::String, sync::Arc};

use clbake_bundle::DeviceIdentity;
pub use clbake_interface::{DefineValue, Number};

use crate::device::{Device, Platform, unregistered};
pub use crate::{
    cache::entry::Entry as CacheFile,
    device::Quirks,
    launch::handle::{NoArgs, Unchanged},
    program::{
        binaries::{load_binary, load_spirv},
        build_log::read_log,
        embedded::{Baked, Embedded, Source, load, load_shared},
        interface::EmbeddedInterface,
        load::build,
        reload::{Reloadable, reload},
    },
    tuning::entry_points::*,
};

/// The known faults and habits of the device's driver.
pub fn quirks(device: &Device) -> &Quirks {
    device.quirks()
}

/// All that decides which binaries `device` may be offered.
pub fn identity(device: &Device) -> DeviceIdentity {
    device.identity().clone()
}

/// Says which GPU drivers are installed but not listed, and how to register them.
pub fn unregistered_drivers() -> Option<String> {
    unregistered::gpu_drivers(&Platform::all().unwrap_or_default())
}
