//! Where the workspace gets clbake, so that the xtask gets `clbake-cli` from the same place.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value};

use super::{
    changes::read_toml,
    workspace::{self, Workspace, relative},
};

/// The keys of a dependency that say where it comes from, but for `path`.
const REMOTE_KEYS: [&str; 6] = ["version", "registry", "git", "branch", "tag", "rev"];

/// A place that holds the crates of clbake.
pub(super) struct Source {
    place: Place,
    /// Whether members can inherit `clbake` from `[workspace.dependencies]`.
    is_inherited: bool,
}

enum Place {
    /// A registry or a git repository.
    Remote(InlineTable),
    /// The folder of one of the crates; the others lie beside it.
    Local { folder: PathBuf, is_relative: bool },
}

impl Source {
    /// The source that the workspace names; failing that, the one that this program came from.
    pub(super) fn find(workspace: &Workspace) -> Result<Self> {
        let root = read_toml(&workspace.manifest_path())?;
        let shared = (root.get("workspace")).and_then(|table| table.get("dependencies"));
        let mut place =
            shared.and_then(|table| Place::of(entry(table, "clbake")?, workspace.root()));
        if let Some(package) = workspace.kernel_package() {
            let manifest = read_toml(package.manifest_path.as_ref())?;
            let mut entries =
                dependency_tables(&manifest).filter_map(|table| entry(table, "clbake"));
            place =
                (entries.find_map(|entry| Place::of(entry, workspace::folder(package)))).or(place);
        }
        // A patch of `clbake` alone would leave the xtask with crates of another version.
        let patches = root.get("patch").into_iter().flat_map(values);
        let patch = patches
            .filter(|table| entry(table, "clbake-cli").is_none())
            .find_map(|table| Place::of(entry(table, "clbake")?, workspace.root()));
        Ok(Self {
            place: patch.or(place).unwrap_or_else(Place::own),
            is_inherited: shared.is_some_and(|table| table.get("clbake").is_some()),
        })
    }

    /// The dependency on `clbake`, for a manifest in `from`.
    pub(super) fn of_runtime(&self, from: &Path) -> Result<Value> {
        if self.is_inherited {
            return Ok(InlineTable::from_iter([("workspace", true)]).into());
        }
        self.place.dependency("clbake", from)
    }

    /// The dependency on `clbake-cli`, for a manifest in `from`.
    pub(super) fn of_cli(&self, from: &Path) -> Result<Value> {
        self.place.dependency("clbake-cli", from)
    }
}

impl Place {
    /// Reads a dependency of a manifest in `folder`; `None` if it is inherited.
    fn of(dependency: &Item, folder: &Path) -> Option<Self> {
        if let Some(version) = dependency.as_str() {
            return Some(Self::registry(version));
        }
        let text = |key| dependency.get(key)?.as_str();
        if let Some(path) = text("path") {
            return Some(Self::Local {
                folder: without_dots(&folder.join(path)),
                is_relative: Path::new(path).is_relative(),
            });
        }
        let keys = REMOTE_KEYS.into_iter();
        let table = InlineTable::from_iter(keys.filter_map(|key| Some((key, text(key)?))));
        (!table.is_empty()).then_some(Self::Remote(table))
    }

    /// The checkout that this program was built in, if it is still there, else the registry.
    fn own() -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        // Cargo marks the copies that it downloads, and may delete them at any time.
        let is_cargos = folder
            .ancestors()
            .any(|folder| folder.join(".cargo-ok").exists());
        if is_cargos || beside(folder, "clbake").is_none() {
            return Self::registry(env!("CARGO_PKG_VERSION"));
        }
        Self::Local {
            folder: folder.to_owned(),
            is_relative: false,
        }
    }

    fn registry(version: &str) -> Self {
        Self::Remote(InlineTable::from_iter([("version", version)]))
    }

    fn dependency(&self, package: &str, from: &Path) -> Result<Value> {
        match self {
            Self::Remote(table) => Ok(match table.get("version") {
                Some(version) if table.len() == 1 => version.clone(),
                _ => table.clone().into(),
            }),
            Self::Local {
                folder,
                is_relative,
            } => {
                let found = beside(folder, package).with_context(|| {
                    format!(
                        "clbake comes from `{}`, but no folder beside that holds `{package}`; \
                         depend on a whole checkout of clbake",
                        folder.display()
                    )
                })?;
                let path = relative(&found, from).filter(|_| *is_relative);
                let path = path.unwrap_or_else(|| found.display().to_string());
                Ok(InlineTable::from_iter([("path", path)]).into())
            }
        }
    }
}

/// Resolves `..` by the text alone, as Cargo does.
fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = clean.pop(),
            _ => clean.push(component),
        }
    }
    clean
}

/// The folder beside `folder` that holds `package`.
fn beside(folder: &Path, package: &str) -> Option<PathBuf> {
    let siblings = folder.parent()?.read_dir().ok()?.flatten();
    let holds_package = |sibling: &PathBuf| {
        let manifest = read_toml(&sibling.join("Cargo.toml")).unwrap_or_default();
        (manifest.get("package")).and_then(|table| table.get("name")?.as_str()) == Some(package)
    };
    siblings
        .map(|entry| entry.path())
        .filter(holds_package)
        .max()
}

fn dependency_tables(manifest: &DocumentMut) -> impl Iterator<Item = &Item> {
    let targets = manifest.get("target").into_iter().flat_map(values);
    let owners = [manifest.as_item()].into_iter().chain(targets);
    owners.flat_map(|owner| {
        let kinds = ["dependencies", "dev-dependencies", "build-dependencies"];
        kinds.into_iter().filter_map(|kind| owner.get(kind))
    })
}

/// The dependency on `package` in a table, under whichever name.
fn entry<'a>(table: &'a Item, package: &str) -> Option<&'a Item> {
    let mut entries = table.as_table_like()?.iter();
    let found = entries.find(|(name, dependency)| {
        let renamed = dependency.get("package").and_then(Item::as_str);
        renamed.unwrap_or(name) == package
    });
    found.map(|(_, dependency)| dependency)
}

fn values(table: &Item) -> impl Iterator<Item = &Item> {
    let entries = table.as_table_like().into_iter().flat_map(TableLike::iter);
    entries.map(|(_, value)| value)
}
