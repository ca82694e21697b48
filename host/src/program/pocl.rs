//! Works around PoCL, mostly to keep it from aborting the process.
//!
//! On a CPU, PoCL makes machine code when a kernel is first launched at a local size, or when the
//! binary is asked for, and runs the system's linker on it.

use std::{
    borrow::Cow,
    env, fs,
    hash::{BuildHasher, RandomState},
    ops::Range,
    path::PathBuf,
    process,
    sync::OnceLock,
};

use super::driver::ARGUMENT_INFO;
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    settings,
};

const MAGIC: &[u8] = b"poclbin";

/// Where formats 9 to 11 (PoCL 3 to 7) keep their version and the name of their cache folder.
const VERSION: Range<usize> = 16..20;
const FOLDER: Range<usize> = 36..76;

/// `options`, and those that PoCL needs beside them.
pub(super) fn options(devices: &[Device], options: &str) -> String {
    let mut all = options.to_owned();
    let mut add = |option: &str| {
        if !options.contains(option) {
            all = format!("{all} {option}").trim_start().to_owned();
        }
    };
    // It mistakes an image or sampler behind a typedef, and a launch can refuse that only if it is
    // told the parameters' types. PoCL has them either way.
    if devices[0].quirks().misses_images_behind_typedefs {
        add(ARGUMENT_INFO);
    }
    let hides_images =
        |device: &Device| device.quirks().hides_image_functions && device.image_support();
    if options.contains("-cl-std=CL1.") && devices.iter().all(hides_images) {
        add("-D__opencl_c_images=1");
    }
    all
}

/// `binary` as it is safe to hand over.
///
/// PoCL unpacks a binary into the folder that the binary names. With `POCL_KERNEL_CACHE=0` it
/// deletes that folder with the program, and another copy of the program, in any process, aborts
/// at its next launch. So each copy then gets a folder of its own.
pub(super) fn unshared(binary: &[u8]) -> Cow<'_, [u8]> {
    let known = binary.len() > FOLDER.end
        && binary.starts_with(MAGIC)
        && matches!(binary[VERSION], [9..=11, 0, 0, 0]);
    let deletes = || {
        env::var_os("POCL_KERNEL_CACHE").is_some_and(|on| !on.as_encoded_bytes().starts_with(b"1"))
    };
    if !known || !deletes() {
        return binary.into();
    }
    let unique = RandomState::new().hash_one(process::id());
    let mut copy = binary.to_vec();
    copy[FOLDER].copy_from_slice(format!("_UNCACHED_{unique:030x}").as_bytes());
    copy.into()
}

/// Whether `binary` is PoCL's, and lacks the intermediate code, which would be its first file.
pub(super) fn is_machine_code_only(binary: &[u8]) -> bool {
    const FILE: &[u8] = b"/program.bc";
    let start = &binary[..binary.len().min(256)];
    binary.starts_with(MAGIC) && !start.windows(FILE.len()).any(|name| name == FILE)
}

/// Fails where making machine code would abort for want of a linker.
///
/// PoCL 7 fails the launch instead, and some of its builds bring a linker, so it may try.
pub(super) fn check_linker(device: &Device) -> Result<()> {
    if !device.quirks().aborts_without_linker || has_linker() {
        return Ok(());
    }
    let message = "PoCL needs the linker `ld` to run this program, and there is none on PATH. \
                   Install it (the package is binutils), or ship a baked program, which needs none.";
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Fails where making machine code would abort over the length of the kernel's name.
pub(super) fn check_name(device: &Device, kernel: &str) -> Result<()> {
    /// With `.so`, the 255 bytes of a file name.
    const LONGEST: usize = 252;
    if kernel.len() <= LONGEST || !device.quirks().aborts_on_long_kernel_names {
        return Ok(());
    }
    let message = format!(
        "PoCL before version 4 cannot compile a kernel whose name is longer than {LONGEST} bytes. \
         Shorten the name of `{kernel}`."
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Fails where asking for a binary would abort.
pub(super) fn check_fetch(device: &Device, kernels: &[String]) -> Result<()> {
    check_linker(device)?;
    kernels
        .iter()
        .try_for_each(|kernel| check_name(device, kernel))?;
    // A temporary folder can be gone by the time that the process exits.
    match settings::path("POCL_CACHE_DIR") {
        Some(dir) if device.quirks().aborts_without_cache_folder => fs::metadata(&dir)
            .map(drop)
            .map_err(|error| Error::io("use PoCL's cache", &dir, &error)),
        _ => Ok(()),
    }
}

/// Looks where clang does, as far as that can be known from outside.
fn has_linker() -> bool {
    static FOUND: OnceLock<bool> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let conda = format!("{}-conda-linux-gnu-ld", env::consts::ARCH);
        let has_one = |dir: PathBuf| dir.join("ld").is_file() || dir.join(&conda).is_file();
        let mut lists = ["PATH", "COMPILER_PATH"]
            .into_iter()
            .filter_map(env::var_os);
        lists.any(|list| env::split_paths(&list).any(has_one))
    })
}
