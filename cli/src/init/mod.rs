//! `init`: gives a workspace `cargo xtask bake`.
//!
//! Every change is planned before a file is touched, and all are undone if one cannot be written
//! or if Cargo refuses the result.

mod changes;
mod dependency;
mod workspace;

use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use toml_edit::{Array, Item, Value, value};

use self::{
    changes::{Changes, table},
    dependency::Source,
    workspace::Workspace,
};
use crate::ui;

/// A template's name ends in `.in` where Cargo would take its folder for a package.
static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");

const FIRST_KERNEL: &str = "kernels/vec_add.cl";

/// Set up `cargo xtask bake` in this crate or workspace
///
/// Adds a three-line xtask and its alias, the git attributes that keep bundles binary, and, if
/// they are missing, the dependency on clbake and a first kernel. It only ever adds to your files,
/// and a second run changes nothing.
#[derive(clap::Args)]
#[command(after_help = ui::examples(&[("init", "from any folder of the workspace")]))]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Result<()> {
    let workspace = Workspace::find()?;
    let mut changes = Changes::new(workspace.root());
    let source = Source::find(&workspace)?;

    if let Some(package) = workspace.kernel_package()
        && !workspace.depends_on("clbake")
    {
        changes.edit_toml(package.manifest_path.as_ref(), |manifest| {
            let dependency = source.of_runtime(workspace::folder(package))?;
            table(manifest, "dependencies")?.insert("clbake", Item::Value(dependency));
            Ok(())
        })?;
    }
    let advice = plan_xtask(&workspace, &source, &mut changes)?;
    let has_new_kernel = plan_kernel(&workspace, &mut changes)?;
    plan_attributes(&workspace, &mut changes)?;

    if changes.is_empty() {
        ui::status("Fresh", "there is nothing to add");
    } else {
        apply(&workspace, &changes)?;
    }
    if let Some(advice) = advice {
        ui::warning(advice);
    }
    if has_new_kernel {
        ui::note(format_args!(
            "embed the kernel with `clbake::cl_program!(\"{FIRST_KERNEL}\");`, then bake it"
        ));
    } else if workspace.kernel_package().is_none() {
        ui::note("no member depends on clbake yet: run this again in the one that should");
    }
    Ok(())
}

fn apply(workspace: &Workspace, changes: &Changes) -> Result<()> {
    // If Cargo cannot resolve the dependencies even now, as when it is offline, its failure
    // afterwards says nothing about our changes.
    let is_resolvable =
        changes.changes_file("Cargo.toml") && workspace.resolve(&["--dry-run"]).is_ok();
    changes.apply(&workspace.root().join("Cargo.lock"), || {
        Workspace::find()
            .and_then(|_| match is_resolvable {
                true => workspace.resolve(&[]),
                false => Ok(()),
            })
            .context("Cargo refuses the workspace with these additions")
    })
}

/// Adds the xtask and its alias. If the user has an xtask of their own, says what it lacks instead.
fn plan_xtask(
    workspace: &Workspace,
    source: &Source,
    changes: &mut Changes,
) -> Result<Option<String>> {
    let config = workspace.config_path();
    let alias = changes::read_toml(&config)?;
    let alias = alias.get("alias").and_then(|aliases| aliases.get("xtask"));
    let folder = workspace.root().join("xtask");
    let member = workspace.member("xtask");

    if workspace.depends_on("clbake-cli") {
        if member.is_none() {
            return Ok(None);
        }
    } else if member.is_some() || is_taken(&folder) || alias.is_some_and(runs_another_package) {
        let dependency =
            source.of_cli(member.map_or(&folder, |member| workspace::folder(member)))?;
        return Ok(Some(format!(
            "this workspace has an xtask of its own, which was left alone. For `cargo xtask bake`, \
             add to its dependencies\n\n    clbake-cli = {dependency}\n\nand end its `main` with \
             this for every command that it does not know:\n\n    clbake_cli::main()\n\n\
             `cargo clbake bake` works without that."
        )));
    } else {
        let dependency = source.of_cli(&folder)?;
        let manifest = template("xtask/Cargo.toml.in");
        let manifest = format!("{manifest}clbake-cli = {dependency}\n");
        changes.create(&folder.join("Cargo.toml"), &manifest)?;
        changes.create(&folder.join("src/main.rs"), template("xtask/src/main.rs"))?;
        plan_membership(workspace, changes)?;
    }

    if alias.is_none() {
        changes.edit_toml(&config, |config| {
            table(config, "alias")?.insert("xtask", value("run --package xtask --"));
            Ok(())
        })?;
    }
    Ok(None)
}

/// Whether `path` is anything but absent or an empty folder.
fn is_taken(path: &Path) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => path.symlink_metadata().is_ok(),
    }
}

fn runs_another_package(alias: &Item) -> bool {
    let words: Vec<_> = match alias.as_array() {
        Some(words) => words.iter().filter_map(Value::as_str).collect(),
        None => (alias.as_str().unwrap_or_default().split_whitespace()).collect(),
    };
    !words
        .iter()
        .any(|word| matches!(*word, "-pxtask" | "--package=xtask"))
        && !(words.windows(2)).any(|pair| matches!(pair, ["-p" | "--package", "xtask"]))
}

/// Makes the xtask a member, and leaves the user's Cargo commands doing what they did.
fn plan_membership(workspace: &Workspace, changes: &mut Changes) -> Result<()> {
    let mut needs_default_run = false;
    changes.edit_toml(&workspace.manifest_path(), |manifest| {
        let (is_new, is_virtual) = (
            !manifest.contains_key("workspace"),
            !manifest.contains_key("package"),
        );
        let table = table(manifest, "workspace")?;
        let members = table.entry("members").or_insert(value(Array::new()));
        let members = members.as_array_mut().context("`members` is not a list")?;
        changes::push(members, "xtask");
        // Cargo refuses a package under a workspace that is neither a member nor excluded.
        let nested = workspace.nested_packages();
        if is_new && !nested.is_empty() {
            table.insert("exclude", value(Array::from_iter(nested)));
        }
        needs_default_run = is_virtual && !table.contains_key("default-members");
        Ok(())
    })?;

    // With two binaries to choose from, `cargo run` would run neither. `default-members` would
    // settle that too, but would hide later members from `cargo test`.
    if needs_default_run && let Some((package, binary)) = workspace.only_binary() {
        changes.edit_toml(package.manifest_path.as_ref(), |manifest| {
            let package = table(manifest, "package")?;
            package.entry("default-run").or_insert(value(binary));
            Ok(())
        })?;
    }
    Ok(())
}

fn plan_kernel(workspace: &Workspace, changes: &mut Changes) -> Result<bool> {
    let Some(package) = workspace.kernel_package() else {
        return Ok(false);
    };
    if workspace.has_kernels() {
        return Ok(false);
    }
    let path = workspace::folder(package).join(FIRST_KERNEL);
    changes.create(&path, template(FIRST_KERNEL))?;
    Ok(true)
}

fn plan_attributes(workspace: &Workspace, changes: &mut Changes) -> Result<()> {
    let path = workspace.root().join(".gitattributes");
    for pattern in ["*.clbake", "*.cljob"] {
        // A rule of the user's own, as for Git LFS, stands.
        let is_rule = |line: &str| line.split_whitespace().next() == Some(pattern);
        changes.append_line(&path, &format!("{pattern} binary"), is_rule)?;
    }
    Ok(())
}

fn template(path: &str) -> &'static str {
    let text = TEMPLATES
        .get_file(path)
        .and_then(|file| file.contents_utf8());
    text.expect("the templates are embedded")
}
