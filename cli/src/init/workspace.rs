//! What the user's workspace holds before `init`.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use walkdir::{DirEntry, WalkDir};

/// The workspace around the current folder. A crate on its own is a workspace of one.
pub(super) struct Workspace(Metadata);

impl Workspace {
    pub(super) fn find() -> Result<Self> {
        match MetadataCommand::new().no_deps().exec() {
            Ok(metadata) => Ok(Self(metadata)),
            Err(cargo_metadata::Error::CargoMetadata { stderr }) => {
                let advice = match stderr.contains("could not find `Cargo.toml`") {
                    true => "; `cargo init` makes a crate",
                    false => "",
                };
                bail!("{}{advice}", cargo_message(&stderr))
            }
            Err(error) => Err(error).context("cannot run `cargo metadata`"),
        }
    }

    /// Has Cargo add what the lock file lacks, which fails if a dependency cannot be found.
    pub(super) fn resolve(&self, options: &[&str]) -> Result<()> {
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["update", "--workspace", "--quiet"])
            .args(options)
            .output()
            .context("cannot run `cargo update`")?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", cargo_message(&stderr));
        Ok(())
    }

    pub(super) fn root(&self) -> &Path {
        self.0.workspace_root.as_ref()
    }

    pub(super) fn manifest_path(&self) -> PathBuf {
        self.root().join("Cargo.toml")
    }

    /// The configuration file that Cargo reads; the old name wins if both are there.
    pub(super) fn config_path(&self) -> PathBuf {
        let old = self.root().join(".cargo").join("config");
        if old.exists() {
            old
        } else {
            old.with_extension("toml")
        }
    }

    pub(super) fn member(&self, name: &str) -> Option<&Package> {
        self.0.packages.iter().find(|package| package.name == name)
    }

    pub(super) fn depends_on(&self, name: &str) -> bool {
        (self.0.packages.iter()).any(|package| depends_on(package, name))
    }

    /// The member that kernels belong in: one that uses clbake, else the one that the user is in,
    /// else the only one.
    pub(super) fn kernel_package(&self) -> Option<&Package> {
        let is_used = self.depends_on("clbake");
        let candidates: Vec<_> = (self.0.packages.iter())
            .filter(|package| match is_used {
                true => depends_on(package, "clbake"),
                false => package.name != "xtask",
            })
            .collect();
        let here = env::current_dir().unwrap_or_default();
        let around = (candidates.iter()).filter(|package| here.starts_with(folder(package)));
        let innermost = around.max_by_key(|package| folder(package));
        let first = (candidates.first()).filter(|_| is_used || candidates.len() == 1);
        innermost.or(first).copied()
    }

    /// The workspace's binary, if it has exactly one.
    pub(super) fn only_binary(&self) -> Option<(&Package, &str)> {
        let mut binaries = self.0.packages.iter().flat_map(|package| {
            let targets = package.targets.iter().filter(|target| target.is_bin());
            targets.map(move |target| (package, target.name.as_str()))
        });
        binaries.next().filter(|_| binaries.next().is_none())
    }

    /// Whether any member has OpenCL C, or a bundle that was baked from some.
    pub(super) fn has_kernels(&self) -> bool {
        let folders = self.0.packages.iter().map(folder).chain([self.root()]);
        folders.flat_map(|folder| self.walk(folder)).any(|entry| {
            let extension = entry.path().extension().unwrap_or_default();
            extension.eq_ignore_ascii_case("cl") || extension == "clbake"
        })
    }

    /// The outermost folders below the root that hold a manifest, from the root.
    pub(super) fn nested_packages(&self) -> Vec<String> {
        let nested = self.walk(self.root());
        let nested = nested.filter(|entry| is_package(entry.path()));
        let paths = nested.filter_map(|entry| relative(entry.path(), self.root()));
        paths.collect()
    }

    /// All below `start`, but for hidden files, build output and the insides of other packages.
    fn walk(&self, start: &Path) -> impl Iterator<Item = DirEntry> {
        let entries = WalkDir::new(start).min_depth(1).sort_by_file_name();
        let entries = entries.into_iter().filter_entry(|entry| {
            let path = entry.path();
            !entry.file_name().as_encoded_bytes().starts_with(b".")
                && path != self.0.target_directory
                && !path.join("CACHEDIR.TAG").exists()
                && (entry.depth() == 1 || !path.parent().is_some_and(is_package))
        });
        entries.flatten()
    }
}

/// The folder of a package's manifest.
pub(super) fn folder(package: &Package) -> &Path {
    let manifest = package.manifest_path.as_std_path();
    manifest.parent().unwrap_or(manifest)
}

fn depends_on(package: &Package, name: &str) -> bool {
    let mut dependencies = package.dependencies.iter();
    dependencies.any(|dependency| dependency.name == name)
}

fn is_package(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}

fn cargo_message(stderr: &str) -> String {
    let plain = anstream::adapter::strip_str(stderr).to_string();
    plain.trim().trim_start_matches("error: ").to_owned()
}

/// The way from `from` to `to`, as a manifest writes it on every system.
pub(super) fn relative(to: &Path, from: &Path) -> Option<String> {
    let path = pathdiff::diff_paths(to, from).filter(|path| path.is_relative())?;
    let parts: Option<Vec<_>> = path.iter().map(|part| part.to_str()).collect();
    Some(parts?.join("/"))
}
