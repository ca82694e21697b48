//! PoCL on a CPU: binaries that never need a compiler or a linker.
//!
//! PoCL compiles a kernel anew for each local size if it has the IR. If not, it looks for code that
//! is specialised for the launch, and falls back on generic code. So a baked binary has no IR,
//! generic code for every kernel, and specialised code for the local sizes that are known.

mod archive;

use std::{collections::BTreeSet, path::Path, process::Command};

use anyhow::Result;
use archive::{Archive, File};
use clbake::Device;
use clbake_bundle::{Build, Limits, Task};
use clbake_frontend::Kernel;

use super::{
    driver::Driver,
    options::{LocalSize, Options},
    toolchain::{Baked, Plan, Toolchain},
};
use crate::exit;

/// Goes up whenever the same driver would give another binary.
const REVISION: u32 = 2;

/// The folder of a kernel's generic code.
const GENERIC: &str = "0-0-0";

struct Pocl {
    driver: Driver,
    options: Options,
}

/// # Errors
/// The device cannot launch one of the local sizes.
pub(super) fn on_device(device: &Device, options: &Options) -> Option<Result<Box<dyn Toolchain>>> {
    if !clbake::__private::quirks(device).binary_is_pocl_archive {
        return None;
    }
    if let Some(size) = options.sizes().iter().find(|size| !fits(**size, device)) {
        let most = device.max_work_group_size();
        return Some(Err(exit::misuse(format!(
            "`--local-size {size}` is too large for {device}, whose groups hold {most} work-items"
        ))));
    }
    Some(Ok(Box::new(Pocl {
        driver: Driver::new(device),
        options: options.clone(),
    })))
}

impl Toolchain for Pocl {
    fn plan(&self) -> Plan {
        let mut plan = self.driver.plan();
        plan.made_by += &format!(", method {REVISION}");
        for size in self.options.sizes() {
            plan.made_by += &format!(", local size {size}");
        }
        plan
    }

    /// PoCL takes the local sizes from a variable, and compiles every kernel for each of them.
    fn prepare(&self, child: &mut Command, task: &Task, build: &Build, scratch: &Path) {
        let kernels = task.kernels(build);
        let sizes: BTreeSet<_> = kernels
            .iter()
            .flat_map(|kernel| sizes(&kernel.name, &kernels, &self.options))
            .collect();
        let folders = sizes
            .into_iter()
            .filter(|size| fits(*size, &self.driver.device))
            .flat_map(specialised);
        child
            .env(
                "POCL_BINARY_SPECIALIZE_WG",
                folders.collect::<Vec<_>>().join(","),
            )
            // The binary would take in whatever earlier launches have left in the user's cache.
            .env("POCL_CACHE_DIR", scratch.join("pocl"))
            .env("POCL_KERNEL_CACHE", "1")
            .env_remove("POCL_WORK_GROUP_SPECIALIZATION")
            .env_remove("POCL_EXTRA_BUILD_FLAGS");
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let binary = self.driver.binary(task, build)?;
        let stripped = machine_code(&binary, &task.kernels(build), &self.options);
        let note = stripped.is_none().then(|| {
            format!(
                "the binary of PoCL {} has a format that this version of clbake does not know, \
                 and is stored as it is: it holds LLVM IR, and needs `ld` and a compile for \
                 each new local size",
                self.driver.device.driver_version()
            )
        });
        let binaries = vec![(self.driver.target(), stripped.unwrap_or(binary))];
        Ok(Baked::new(build, &self.plan().made_by, &Limits::default(), binaries)?.with_notes(note))
    }
}

fn fits(LocalSize(size): LocalSize, device: &Device) -> bool {
    let items = size.into_iter().try_fold(1, u64::checked_mul);
    items.is_some_and(|items| items <= device.max_work_group_size() as u64)
}

/// The local sizes that `kernel` gets specialised code for.
fn sizes(name: &str, kernels: &[Kernel], options: &Options) -> BTreeSet<LocalSize> {
    let kernel = kernels.iter().find(|kernel| kernel.name == name);
    match kernel.and_then(|kernel| kernel.reqd_work_group_size) {
        Some(required) => [LocalSize(required)].into(),
        None => options.sizes(),
    }
}

/// The folders that PoCL looks in for a launch with no global offset, by the size of the range.
fn specialised(LocalSize([x, y, z]): LocalSize) -> [String; 2] {
    ["", "-smallgrid"].map(|grid| format!("{x}-{y}-{z}-goffs0{grid}"))
}

/// `binary` with nothing but the machine code that launches can use; `None` if its format is new.
fn machine_code(binary: &[u8], kernels: &[Kernel], options: &Options) -> Option<Vec<u8>> {
    let mut archive = Archive::parse(binary)?;
    for kernel in &mut archive.kernels {
        let wanted: Vec<_> = sizes(kernel.name, kernels, options)
            .into_iter()
            .flat_map(specialised)
            .collect();
        kernel.files.retain(|file| {
            library_folder(file)
                .is_some_and(|folder| folder == GENERIC || wanted.iter().any(|name| name == folder))
        });
        for [large, small] in sizes(kernel.name, kernels, options)
            .into_iter()
            .map(specialised)
        {
            reuse_for_small_ranges(&mut kernel.files, &large, &small);
        }
        kernel.files.sort_by(|a, b| a.path.cmp(&b.path));
        kernel
            .files
            .iter()
            .find(|file| library_folder(file) == Some(GENERIC))?;
    }
    for file in archive.root.iter_mut().flatten() {
        // PoCL 3.1 refuses a binary with no file here, so a dummy replaces the IR.
        if file.path == "/program.bc" {
            *file = File {
                path: "/baked".into(),
                contents: b"\n",
            };
        }
    }
    // PoCL unpacks a binary into the folder that its hash names, and keeps the files that it finds
    // there. Under the original hash, it would find the IR of an earlier source build, and compile.
    archive.rename();
    Some(archive.to_bytes())
}

/// Copies the code for ranges of any size into the folder for small ranges, if that is empty.
///
/// Asked for both, PoCL compiles only the first. Yet a launch over a small range looks in its own
/// folder alone, and would run generic code.
fn reuse_for_small_ranges(files: &mut Vec<File<'_>>, large: &str, small: &str) {
    let find = |folder| {
        files
            .iter()
            .find(|file| library_folder(file) == Some(folder))
    };
    if let (Some(file), None) = (find(large), find(small)) {
        let path = file.path.replace(large, small).into();
        files.push(File { path, ..*file });
    }
}

/// `8-1-1-goffs0` for `/kernel/8-1-1-goffs0/kernel.so`; `None` for a file that is no library.
fn library_folder<'a>(file: &'a File<'_>) -> Option<&'a str> {
    let is_library = [".so", ".dll", ".dylib"]
        .iter()
        .any(|end| file.path.ends_with(end));
    file.path.rsplit('/').nth(1).filter(|_| is_library)
}
