//! The workspace as Cargo describes it, and the calls of Cargo that compile parts of it.

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    fmt, fs,
    io::BufReader,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{
    DependencyKind, Message, MetadataCommand, Package, Target,
    diagnostic::{Diagnostic, DiagnosticLevel},
};

use super::{reach, selection::Selection};
use crate::{exit::misuse, ui};

/// The selected packages of a workspace.
pub(crate) struct Workspace {
    pub root: PathBuf,
    pub target_folder: PathBuf,
    pub members: Vec<Member>,
    /// The names of the packages that are not selected.
    pub unselected: Vec<String>,
    selection: Selection,
    keeps_errors: bool,
}

/// A call of Cargo has failed, and the compiler's messages have been shown.
#[derive(Debug)]
pub(crate) struct CargoFailed {
    verb: String,
    /// Empty unless [`Workspace::keeping_errors`] was called.
    pub errors: Vec<Diagnostic>,
}

impl fmt::Display for CargoFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`cargo {}` failed", self.verb)
    }
}

impl std::error::Error for CargoFailed {}

/// A selected package.
pub(crate) struct Member {
    /// The folder of its manifest.
    pub folder: PathBuf,
    pub package: Package,
    may_hold_programs: bool,
}

/// A target of a selected package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unit {
    /// An index into [`Workspace::members`].
    pub member: usize,
    pub kind: UnitKind,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UnitKind {
    Library,
    Binary,
    Example,
}

/// What one call of Cargo compiles.
pub(crate) struct Call {
    pub(super) members: BTreeSet<usize>,
    /// Each with its name, or with `None` for all of the kind whose features are on.
    targets: BTreeSet<(UnitKind, Option<String>)>,
    features: Features,
}

#[derive(Clone, Copy)]
enum Features {
    Selected,
    Flag(&'static str),
    Default,
}

impl Workspace {
    /// Asks Cargo for the workspace and picks the packages.
    pub fn open(selection: &Selection) -> Result<Self> {
        let mut command = MetadataCommand::new();
        command.no_deps();
        if let Some(path) = &selection.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                anyhow!("{}", stderr.trim().trim_start_matches("error: "))
            }
            error => anyhow!(error).context("cannot run `cargo metadata`"),
        })?;

        let names: Vec<_> = metadata.packages.iter().map(|p| p.name.as_str()).collect();
        let mut named = selection.package.iter().chain(&selection.exclude);
        if let Some(name) = named.find(|name| !names.contains(&name.as_str())) {
            let names = names.join(", ");
            return Err(misuse(format!(
                "the workspace has no package `{name}`; it has: {names}"
            )));
        }
        let is_selected = |package: &Package| {
            let is_in = |names: &[String]| names.iter().any(|name| package.name == *name);
            !is_in(&selection.exclude)
                && match selection.package.as_slice() {
                    [] => package.name != "xtask",
                    names => is_in(names),
                }
        };
        let users = reach::users_of_clbake(metadata.workspace_root.as_ref(), &metadata.packages);
        let (members, others): (Vec<_>, Vec<_>) =
            metadata.packages.into_iter().partition(is_selected);
        let members = members.into_iter().map(|package| Member {
            may_hold_programs: users.contains(package.name.as_str()),
            folder: package
                .manifest_path
                .with_file_name("")
                .components()
                .collect(),
            package,
        });
        let workspace = Self {
            root: metadata.workspace_root.into(),
            target_folder: metadata.target_directory.into(),
            members: members.collect(),
            unselected: others.iter().map(|other| other.name.to_string()).collect(),
            selection: selection.clone(),
            keeps_errors: false,
        };
        let is_known = |name: &&str| workspace.members.iter().any(|m| m.has_feature(name));
        match selection.feature_names().find(|name| !is_known(name)) {
            Some(name) => Err(misuse(format!(
                "no selected package has the feature `{name}`"
            ))),
            None => Ok(workspace),
        }
    }

    /// Has [`CargoFailed`] hold the compiler's errors. We then print its messages, and Cargo does
    /// not.
    pub fn keeping_errors(mut self) -> Self {
        self.keeps_errors = true;
        self
    }

    /// The selected package whose manifest is in `folder`.
    pub(super) fn member_in(&self, folder: &Path) -> Option<&Member> {
        Some(&self.members[self.index_of(folder)?])
    }

    fn index_of(&self, folder: &Path) -> Option<usize> {
        let folder = fs::canonicalize(folder).ok()?;
        let mut members = self.members.iter();
        members.position(|member| fs::canonicalize(&member.folder).is_ok_and(|own| own == folder))
    }

    /// The selected packages whose libraries `unit` may link, its own among them.
    pub(super) fn linked_members(&self, unit: &Unit) -> BTreeSet<usize> {
        let mut linked = BTreeSet::from([unit.member]);
        let mut pending = vec![unit.member];
        while let Some(member) = pending.pop() {
            let dev = unit.kind == UnitKind::Example && member == unit.member;
            let dependencies = self.members[member].package.dependencies.iter();
            let dependencies = dependencies
                .filter(|dependency| match dependency.kind {
                    DependencyKind::Normal => true,
                    kind => dev && kind == DependencyKind::Development,
                })
                .filter_map(|dependency| self.index_of(dependency.path.as_ref()?.as_ref()));
            pending.extend(dependencies.filter(|index| linked.insert(*index)));
        }
        linked
    }

    /// The calls for the targets that the user named. With none named, those are the libraries,
    /// the binaries, and the examples of packages that have no binary.
    pub(super) fn selected_calls(&self) -> Result<Vec<Call>> {
        let selection = &self.selection;
        let all = || 0..self.members.len();
        let has = |member: usize, kind| self.members[member].names(kind).next().is_some();
        if !selection.names_targets() {
            let shipped = self.call(all(), &[UnitKind::Library, UnitKind::Binary]);
            let without_binary = all().filter(|member| !has(*member, UnitKind::Binary));
            let examples = self.call(without_binary, &[UnitKind::Example]);
            return Ok(shipped.into_iter().chain(examples).collect());
        }

        let mut units = Vec::new();
        let binaries = selection
            .bin
            .iter()
            .map(|name| (UnitKind::Binary, Some(name)));
        let examples = selection.example.iter();
        let examples = examples.map(|name| (UnitKind::Example, Some(name)));
        let library = selection.lib.then_some((UnitKind::Library, None));
        for (kind, wanted) in binaries.chain(examples).chain(library) {
            let candidates = all().flat_map(|member| {
                let names = self.members[member].names(kind).map(str::to_owned);
                names.map(move |name| Unit { member, kind, name })
            });
            let (matching, others): (Vec<_>, Vec<_>) =
                candidates.partition(|unit| wanted.is_none_or(|name| *name == unit.name));
            if matching.is_empty() {
                return Err(no_such_target(kind, wanted, &others));
            }
            units.extend(matching);
        }
        units.retain(|unit| self.members[unit.member].may_hold_programs);
        Ok(self.calls_for(&units))
    }

    /// The calls that build exactly `units`. Examples get one of their own, which keeps the
    /// features of dev-dependencies out of the rest.
    pub fn calls_for(&self, units: &[Unit]) -> Vec<Call> {
        let (examples, shipped): (Vec<_>, Vec<_>) = units
            .iter()
            .partition(|unit| unit.kind == UnitKind::Example);
        let call = |units: Vec<&Unit>| {
            let targets = units.iter().map(|unit| match unit.kind {
                UnitKind::Library => (unit.kind, None),
                _ => (unit.kind, Some(unit.name.clone())),
            });
            Call {
                members: units.iter().map(|unit| unit.member).collect(),
                targets: targets.collect(),
                features: Features::Selected,
            }
        };
        let groups = [shipped, examples].into_iter();
        groups.filter(|units| !units.is_empty()).map(call).collect()
    }

    /// Calls that between them compile every target, with each feature both on and off.
    pub(super) fn exhaustive_calls(&self) -> Vec<Call> {
        let mut choices = vec![Features::Selected];
        if self.members.iter().any(|m| !m.package.features.is_empty()) {
            choices.extend([
                Features::Default,
                Features::Flag("--no-default-features"),
                Features::Flag("--all-features"),
            ]);
        }
        let kinds = [UnitKind::Library, UnitKind::Binary, UnitKind::Example];
        let calls = choices.into_iter().filter_map(|features| {
            let call = self.call(0..self.members.len(), &kinds)?;
            Some(Call { features, ..call })
        });
        calls.collect()
    }

    /// The call for all targets of these kinds in these packages, if there are any.
    fn call(&self, members: impl Iterator<Item = usize>, kinds: &[UnitKind]) -> Option<Call> {
        let mut call = Call {
            members: BTreeSet::new(),
            targets: BTreeSet::new(),
            features: Features::Selected,
        };
        for member in members.filter(|member| self.members[*member].may_hold_programs) {
            for &kind in kinds {
                if self.members[member].names(kind).next().is_some() {
                    call.members.insert(member);
                    call.targets.insert((kind, None));
                }
            }
        }
        (!call.members.is_empty()).then_some(call)
    }

    /// `cargo VERB` for `call`, to be run by [`Workspace::compile`].
    pub fn cargo(&self, verb: &str, call: &Call) -> Command {
        let selection = &self.selection;
        let mut command = Command::new(env::var_os("CARGO").unwrap_or(OsString::from("cargo")));
        let color = if ui::is_colored() { "always" } else { "never" };
        let format = match self.keeps_errors {
            true => "--message-format=json-diagnostic-rendered-ansi",
            false => "--message-format=json-render-diagnostics",
        };
        command
            .args([verb, format])
            .args(["--color", color, "--profile"])
            .arg(selection.profile.as_deref().unwrap_or("release"))
            .arg("--manifest-path")
            .arg(self.root.join("Cargo.toml"))
            .args(selection.target.iter().map(|t| format!("--target={t}")))
            .args(selection.locked.then_some("--locked"))
            .args(selection.offline.then_some("--offline"))
            .args(ui::is_quiet().then_some("--quiet"));
        let members = || call.members.iter().map(|member| &self.members[*member]);
        for member in members() {
            command.args(["--package", &member.package.id.repr]);
        }
        for (kind, name) in &call.targets {
            command.arg(match (kind, name) {
                (UnitKind::Library, _) => "--lib".to_owned(),
                (UnitKind::Binary, None) => "--bins".to_owned(),
                (UnitKind::Binary, Some(name)) => format!("--bin={name}"),
                (UnitKind::Example, None) => "--examples".to_owned(),
                (UnitKind::Example, Some(name)) => format!("--example={name}"),
            });
        }
        match call.features {
            Features::Selected => {
                // Cargo refuses a feature that none of the packages in this call has.
                let names = selection.feature_names();
                let names = names.filter(|name| members().any(|member| member.has_feature(name)));
                command
                    .args(names.map(|name| format!("--features={name}")))
                    .args(selection.all_features.then_some("--all-features"))
                    .args((selection.no_default_features).then_some("--no-default-features"))
            }
            Features::Flag(flag) => command.arg(flag),
            Features::Default => &mut command,
        };
        command
    }

    /// Runs `command`, and hands `compiled` each target of a selected package with its files.
    pub fn compile(
        &self,
        mut command: Command,
        mut compiled: impl FnMut(Unit, Vec<PathBuf>) -> Result<()>,
    ) -> Result<()> {
        let verb = command.get_args().next().unwrap_or_default();
        let verb = verb.to_string_lossy().into_owned();
        let mut cargo = command
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run Cargo")?;
        let stdout = cargo.stdout.take().context("cannot read Cargo's output")?;
        let mut errors = Vec::new();
        let read = Message::parse_stream(BufReader::new(stdout)).try_for_each(|message| {
            let message = message?;
            if let Message::CompilerMessage(said) = message {
                let diagnostic = said.message;
                ui::chatter(diagnostic.rendered.as_ref().unwrap_or(&diagnostic.message));
                if diagnostic.level == DiagnosticLevel::Error {
                    errors.push(diagnostic);
                }
            } else if let Message::CompilerArtifact(artifact) = message
                && let Some(kind) = UnitKind::of(&artifact.target)
                && let Some(member) =
                    (self.members.iter()).position(|m| m.package.id == artifact.package_id)
            {
                let name = artifact.target.name;
                let files = artifact.filenames.into_iter().map(PathBuf::from);
                compiled(Unit { member, kind, name }, files.collect())?;
            }
            anyhow::Ok(())
        });
        let status = cargo.wait()?;
        read?;
        if !status.success() {
            bail!(CargoFailed { verb, errors });
        }
        Ok(())
    }
}

fn no_such_target(kind: UnitKind, name: Option<&String>, others: &[Unit]) -> anyhow::Error {
    let noun = match kind {
        UnitKind::Library => "library",
        UnitKind::Binary => "binary",
        UnitKind::Example => "example",
    };
    let name = name.map(|name| format!(" `{name}`")).unwrap_or_default();
    let mut message = format!("the selected packages have no {noun}{name}");
    if !others.is_empty() {
        let names: Vec<_> = others.iter().map(|unit| unit.name.as_str()).collect();
        message += &format!("; they have: {}", names.join(", "));
    }
    misuse(message)
}

impl Member {
    fn names(&self, kind: UnitKind) -> impl Iterator<Item = &str> {
        let targets = self.package.targets.iter();
        let targets = targets.filter(move |target| UnitKind::of(target) == Some(kind));
        targets.map(|target| target.name.as_str())
    }

    /// Whether Cargo takes `--features NAME` for this package.
    fn has_feature(&self, name: &str) -> bool {
        let package = &self.package;
        let Some((owner, _)) = name.split_once('/') else {
            return name == "default" || package.features.contains_key(name);
        };
        let owner = owner.trim_end_matches('?');
        let mut dependencies = package.dependencies.iter();
        package.name == owner || dependencies.any(|d| d.rename.as_ref().unwrap_or(&d.name) == owner)
    }
}

impl UnitKind {
    /// `None` for tests, benchmarks, build scripts and procedural macros, which nobody ships.
    fn of(target: &Target) -> Option<Self> {
        if target.is_bin() {
            Some(Self::Binary)
        } else if target.is_example() {
            Some(Self::Example)
        } else {
            let is_rust = target.is_lib() || target.is_rlib() || target.is_dylib();
            (is_rust || target.is_cdylib() || target.is_staticlib()).then_some(Self::Library)
        }
    }
}

impl Call {
    /// Whether `unit` is a goal of this call, and not just a dependency of one.
    pub fn asks_for(&self, unit: &Unit) -> bool {
        self.members.contains(&unit.member)
            && self.targets.iter().any(|(kind, name)| {
                *kind == unit.kind && name.as_ref().is_none_or(|name| *name == unit.name)
            })
    }
}
