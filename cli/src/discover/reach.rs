//! Which members can hold a program at all. The others are never compiled: they may be large, or
//! meant for another platform.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use cargo_metadata::Package;
use toml_edit::{DocumentMut, Item};

/// The names of the packages that depend on clbake, or may.
///
/// Another crate can wrap the macro, so the lock file is followed too. Cargo's own resolution would
/// download every platform's dependencies. The lock file may be out of date, so two kinds of
/// dependency are assumed to lead to clbake: a package that it lacks, and a folder outside the
/// workspace.
pub(super) fn users_of_clbake(root: &Path, members: &[Package]) -> BTreeSet<String> {
    let mut graph = locked_dependencies(root).unwrap_or_default();
    for member in members {
        let names = member.dependencies.iter().map(|d| d.name.clone());
        (graph.entry(member.name.to_string()).or_default()).extend(names);
    }
    let is_member = |name: &str| members.iter().any(|member| member.name == name);
    let declared = members.iter().flat_map(|member| &member.dependencies);
    let unknown = declared
        .filter(|d| !graph.contains_key(&d.name) || d.path.is_some() && !is_member(&d.name));
    let mut users: BTreeSet<_> = unknown.map(|d| d.name.clone()).collect();
    users.insert("clbake".to_owned());

    let mut pending = Vec::from_iter(users.clone());
    while let Some(used) = pending.pop() {
        let dependents = graph.iter().filter(|(_, names)| names.contains(&used));
        let dependents = dependents.map(|(name, _)| name.clone());
        pending.extend(dependents.filter(|name| users.insert(name.clone())));
    }
    users
}

/// The names that each name depends on, in any of its versions.
fn locked_dependencies(root: &Path) -> Option<BTreeMap<String, BTreeSet<String>>> {
    let text = fs::read_to_string(root.join("Cargo.lock")).ok()?;
    let lock: DocumentMut = text.parse().ok()?;
    let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
    for package in lock.get("package")?.as_array_of_tables()? {
        let name = package.get("name")?.as_str()?.to_owned();
        let listed = package.get("dependencies").and_then(Item::as_array);
        // A version follows the name where the lock file has several.
        let names = (listed.into_iter().flatten())
            .filter_map(|dependency| dependency.as_str()?.split(' ').next());
        (graph.entry(name).or_default()).extend(names.map(str::to_owned));
    }
    Some(graph)
}
