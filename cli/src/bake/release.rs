//! Builds the artifacts binary-only, proves that they hold no source text, and copies them out.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clbake_bundle::{BINARY_ONLY_VARIABLE, RECORD_VARIABLE};

use super::{
    leak::{PieceKind, SourceSearch, Texts},
    store::Store,
};
use crate::{
    discover::{Found, Workspace},
    file::Draft,
    ui::{self, show},
};

/// Makes the release, and returns the files to ship.
pub(super) fn make(
    workspace: &Workspace,
    found: &Found,
    store: &Store,
    out: Option<&Path>,
) -> Result<Vec<PathBuf>> {
    if found.units.is_empty() {
        bail!(
            "there is no release to make: no selected library, binary or example holds a program\n\
             `--no-build` bakes those of a build script."
        );
    }
    let files = build(workspace, found)?;
    prove(found, store, &files)?;
    for package in found.open_dependencies() {
        ui::warning(match workspace.unselected.contains(package) {
            true => format!(
                "`{package}` is not selected, so the release holds the source of its programs; \
                 add `-p {package}` to bake them"
            ),
            false => format!(
                "the dependency `{package}` was not baked and keeps the source of its own programs"
            ),
        });
    }
    let shipped = shipped(files);
    match out {
        Some(folder) => copy(&shipped, folder),
        None => Ok(shipped),
    }
}

fn build(workspace: &Workspace, found: &Found) -> Result<Vec<PathBuf>> {
    let packages = workspace.members.iter().map(|member| &member.package);
    let packages: Vec<_> = packages
        .map(|p| format!("{}@{}", p.name, p.version))
        .collect();
    let mut files = BTreeSet::new();
    for call in workspace.calls_for(&found.units) {
        let mut command = workspace.cargo("build", &call);
        command
            .env(BINARY_ONLY_VARIABLE, packages.join(","))
            .env_remove(RECORD_VARIABLE);
        workspace.compile(command, |unit, made| {
            if call.asks_for(&unit) && found.units.contains(&unit) {
                // On macOS the debug symbols are a folder.
                files.extend(made.into_iter().filter(|file| file.is_file()));
            }
            Ok(())
        })?;
    }
    Ok(files.into_iter().collect())
}

fn prove(found: &Found, store: &Store, files: &[PathBuf]) -> Result<()> {
    let source = source(found)?;
    let mut leaks = Vec::new();
    let mut search = |holder: String, bytes: &[u8]| match source.find(bytes) {
        Some(piece) if piece.kind == PieceKind::Code => {
            leaks.push(format!("{holder} holds the text of {}", piece.place));
        }
        Some(piece) => ui::warning(format_args!("{holder} holds a comment of {}", piece.place)),
        None => {}
    };
    for file in files {
        let bytes = fs::read(file).with_context(|| format!("cannot read `{}`", show(file)))?;
        search(format!("`{}`", show(file)), &bytes);
    }
    // The artifacts embed the bundles compressed, where a search sees nothing.
    for (path, stored) in &store.files {
        for program in &stored.bundle.programs {
            let entries = program.entries.iter().map(|entry| &entry.binary);
            for packed in entries.chain([program.interface.packed()]) {
                let bytes = packed.unpack();
                let bytes = bytes.map_err(|error| anyhow::anyhow!("`{}` {error}", show(path)))?;
                search(format!("`{}`", show(path)), &bytes);
            }
        }
    }
    if !leaks.is_empty() {
        bail!(
            "the release holds kernel source, so do not ship it:\n  {}\n\
             `cl_program!` embeds none here. Look for an `include_str!`, an `include_bytes!` or a \
             pasted copy.",
            leaks.join("\n  ")
        );
    }

    if found.programs.iter().all(|p| p.task.builds.is_empty()) {
        ui::note("the source files are gone, so there was no text to search the release for");
    } else {
        let files = ui::count(files.len(), "file");
        let what = match found.open_dependencies().is_empty() {
            true => "kernel source",
            false => "source of the baked programs",
        };
        ui::status("Verified", format_args!("no {what} in {files}"));
    }
    Ok(())
}

/// The text to search for: that of the baked programs, except for code that a dependency's
/// program has too, and comments that the Rust files have too.
fn source(found: &Found) -> Result<SourceSearch> {
    let mut texts = Texts::default();
    for program in &found.programs {
        texts.add_files(program)?;
    }
    for program in &found.programs {
        texts.add_builds(&program.task);
    }
    let mut source = texts.finish()?;

    let keeping = found.dependencies.iter().filter(|r| !r.binary_only);
    for build in keeping.flat_map(|r| &r.tasks).flat_map(|task| &task.builds) {
        source.excuse(PieceKind::Code, build.text.as_bytes());
        source.excuse(PieceKind::Comment, build.text.as_bytes());
    }
    for file in &found.rust_files {
        if has_extension(file, &["rs", "md"]) {
            source.excuse(PieceKind::Comment, &fs::read(file).unwrap_or_default());
        }
    }
    Ok(source)
}

/// The files that are of use outside Cargo's folder; Rust libraries if there are no others.
fn shipped(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    files.retain(|file| !has_extension(file, &["rmeta", "pdb", "dwp", "exp"]));
    if !files.iter().all(|file| has_extension(file, &["rlib"])) {
        files.retain(|file| !has_extension(file, &["rlib"]));
    }
    files
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let own = file.extension().unwrap_or_default();
    extensions.iter().any(|extension| own == *extension)
}

fn copy(files: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    let mut staged = Vec::new();
    for file in files {
        let copy = folder.join(file.file_name().unwrap_or_default());
        if let Some(index) = copies.iter().position(|other| *other == copy) {
            bail!(
                "`{}` and `{}` would both be `{}`; choose one with `--bin` or `--example`",
                show(&files[index]),
                show(file),
                show(&copy)
            );
        }
        let bytes = fs::read(file).with_context(|| format!("cannot read `{}`", show(file)))?;
        staged.push(Draft::new(&copy, &bytes)?.permit_like(file)?);
        copies.push(copy);
    }
    // A rename also replaces an executable that is running.
    staged.into_iter().try_for_each(Draft::commit)?;
    Ok(copies)
}
