//! Spots GPU drivers that are installed but unknown to the loader.
//!
//! NVIDIA's container runtime brings the driver's library and leaves out its `.icd` file. The
//! libraries are only looked for, never opened.

use std::{env, path::PathBuf};

use clbake_lean::{Collect, PushAll};

use super::Platform;
use crate::ffi::library::System;

/// Each driver's library, and a part of its platform's name.
const DRIVERS: [(&str, &str); 3] = [
    ("libnvidia-opencl.so.1", "NVIDIA"),
    ("libamdocl64.so", "AMD"),
    ("intel-opencl/libigdrcl.so", "Intel"),
];

/// Says which drivers are on the machine and not among `listed`, and how to register them.
pub(crate) fn gpu_drivers(listed: &[Platform]) -> Option<String> {
    if System::CURRENT != System::Linux {
        return None;
    }
    let folders = library_folders();
    let mut notes = Vec::new();
    for (library, vendor) in DRIVERS {
        if listed
            .iter()
            .any(|platform| platform.name().contains(vendor))
        {
            continue;
        }
        let mut paths = folders.iter().map(|folder| folder.join(library));
        if let Some(path) = paths.find(|path| path.is_file()) {
            notes.push(format!(
                "{vendor}'s driver is installed as {}, but no platform is listed for it. If it is \
                 not registered, as is usual in containers, write that path into \
                 /etc/OpenCL/vendors/{}.icd, or, with the Khronos loader, into the variable \
                 OCL_ICD_FILENAMES.",
                path.display(),
                vendor.to_lowercase()
            ));
        }
    }
    (!notes.is_empty()).then(|| notes.join("\n"))
}

fn library_folders() -> Vec<PathBuf> {
    let named = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let mut folders = env::split_paths(&named).collect_vec();
    folders.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    let usual = [
        "/usr/lib64",
        "/usr/lib",
        "/usr/local/nvidia/lib64",
        "/opt/rocm/lib",
    ];
    folders.push_all(usual.map(PathBuf::from));
    folders
}
