//! Lets `ocl` link without an OpenCL SDK, or leaves it out.
//!
//! `ocl` asks the linker for `libOpenCL.so`, which only development packages have. A copy of the
//! loader under that name does as well. Where there is no loader, nothing refers to `ocl`, so rustc does
//! not link it, and the report says that it is missing.

use std::{env, path::PathBuf, process::Command};

const LOADER: &str = "libOpenCL.so.1";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_ocl)");
    let is_linkable = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => true,
        Ok("linux") if env::var_os("HOST") == env::var_os("TARGET") => offer_loader().is_some(),
        _ => false,
    };
    if is_linkable {
        println!("cargo::rustc-cfg=has_ocl");
    }
}

fn offer_loader() -> Option<()> {
    let mut search = Command::new("cc");
    let found = search
        .arg(format!("-print-file-name={LOADER}"))
        .output()
        .ok()?;
    // If there is no such file, this is the bare name, and Cargo then has us look again each time.
    let loader = PathBuf::from(String::from_utf8(found.stdout).ok()?.trim());
    println!("cargo::rerun-if-changed={}", loader.display());

    let folder = PathBuf::from(env::var_os("OUT_DIR")?).join("lib");
    std::fs::create_dir_all(&folder).ok()?;
    // The copy keeps the loader's soname, which is what the executable asks for when it runs.
    std::fs::copy(loader, folder.join("libOpenCL.so")).ok()?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    Some(())
}
