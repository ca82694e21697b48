//! Builds the artifacts binary-only, proves that they hold no source text, and copies them out.

use std::{
    collections::BTreeSet,
    fs::{self, File, Permissions},
    io::{self, Read},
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
    let files = build(workspace, found)?.into_iter().map(Artifact::read);
    let files = files.collect::<Result<Vec<_>>>()?;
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
    ship(files, out)
}

/// A file that Cargo has made. It is read once, so that the bytes that are searched are those that
/// are copied: another `cargo build` may put the source back into the file at any time.
struct Artifact {
    path: PathBuf,
    bytes: Vec<u8>,
    permissions: Permissions,
}

impl Artifact {
    fn read(path: PathBuf) -> Result<Self> {
        let read = || {
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            file.read_to_end(&mut bytes)?;
            io::Result::Ok((bytes, file.metadata()?.permissions()))
        };
        let (bytes, permissions) =
            read().with_context(|| format!("cannot read `{}`", show(&path)))?;
        Ok(Self {
            path,
            bytes,
            permissions,
        })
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

fn prove(found: &Found, store: &Store, files: &[Artifact]) -> Result<()> {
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
        search(format!("`{}`", show(&file.path)), &file.bytes);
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

/// Copies to `out`, if there is one, the files that are of use outside Cargo's folder. Rust
/// libraries count only if there is nothing else.
fn ship(mut files: Vec<Artifact>, out: Option<&Path>) -> Result<Vec<PathBuf>> {
    files.retain(|file| !has_extension(&file.path, &["rmeta", "pdb", "dwp", "exp"]));
    if !files
        .iter()
        .all(|file| has_extension(&file.path, &["rlib"]))
    {
        files.retain(|file| !has_extension(&file.path, &["rlib"]));
    }
    match out {
        Some(folder) => copy(&files, folder),
        None => Ok(files.into_iter().map(|file| file.path).collect()),
    }
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let own = file.extension().unwrap_or_default();
    extensions.iter().any(|extension| own == *extension)
}

fn copy(files: &[Artifact], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    let mut staged = Vec::new();
    for file in files {
        let copy = folder.join(file.path.file_name().unwrap_or_default());
        if let Some(index) = copies.iter().position(|other| *other == copy) {
            bail!(
                "`{}` and `{}` would both be `{}`; choose one with `--bin` or `--example`",
                show(&files[index].path),
                show(&file.path),
                show(&copy)
            );
        }
        let draft = Draft::new(&copy, &file.bytes)?;
        staged.push(draft.with_permissions(file.permissions.clone())?);
        copies.push(copy);
    }
    // A rename also replaces an executable that is running.
    staged.into_iter().try_for_each(Draft::commit)?;
    Ok(copies)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_after_the_search_does_not_change_what_is_shipped() {
        let folder = tempfile::tempdir().unwrap();
        let built = folder.path().join("app");
        fs::write(&built, "binary-only").unwrap();
        let searched = Artifact::read(built.clone()).unwrap();
        fs::write(&built, "with source").unwrap();
        let shipped = ship(vec![searched], Some(&folder.path().join("dist"))).unwrap();
        assert_eq!(fs::read_to_string(&shipped[0]).unwrap(), "binary-only");
    }
}
