//! What generated code and `cargo-clbake` call. It may change in any release.

use clbake_bundle::DeviceIdentity;
use clbake_frontend::Flat;
pub use clbake_frontend::Number;
pub use clbake_macros::cl_program;

use crate::{
    Context, Device, Platform, Program, Result, device::unregistered, program::load::Load,
};
pub use crate::{
    cache::entry::Entry as CacheFile,
    program::{
        build_log::read_log,
        embedded::{Baked, Embedded, Source, load},
    },
};

/// All that decides which binaries `device` may be offered.
pub fn identity(device: &Device) -> DeviceIdentity {
    device.identity().clone()
}

/// Says which GPU drivers are installed but not listed, and how to register them.
pub fn unregistered_drivers() -> Option<String> {
    unregistered::gpu_drivers(&Platform::all().unwrap_or_default())
}

/// Builds `flat` with exactly `options`, and with no cache.
pub fn build(context: &Context, name: &str, flat: &Flat, options: &str) -> Result<Program> {
    Load::new(context, name, options).source_only(flat)
}

/// Hands a driver's binary, a cubin or PTX to every device of `context`.
///
/// # Safety
/// The binary is intact and made for those devices.
pub unsafe fn load_binary(
    context: &Context,
    name: &str,
    binary: &[u8],
    options: &str,
) -> Result<Program> {
    let binaries = vec![binary; context.devices().len()];
    // SAFETY: the caller's promise.
    unsafe { Load::new(context, name, options).binaries_only(&binaries) }
}

/// Builds SPIR-V, if every device of `context` takes it.
///
/// # Safety
/// The module is valid SPIR-V for OpenCL.
pub unsafe fn load_spirv(
    context: &Context,
    name: &str,
    module: &[u8],
    options: &str,
) -> Result<Program> {
    // SAFETY: the caller's promise.
    unsafe { Load::new(context, name, options).spirv_only(module) }
}
