//! Finds a workspace's programs, and the Cargo targets that hold them.
//!
//! The macro records its invocations during `cargo check`. That follows `cfg` and wrapping macros,
//! which a scan of the code cannot.

mod cargo;
mod reach;
mod selection;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use clbake_bundle::{BINARY_ONLY_VARIABLE, Build, Bundle, RECORD_VARIABLE, Recording, Task};
use tempfile::TempDir;

pub(crate) use cargo::{Call, CargoFailed, Member, Unit, UnitKind, Workspace};
pub(crate) use selection::Selection;

/// What [`programs`] found.
pub(crate) struct Found {
    /// The programs of the selected packages, each once, by package and name.
    pub programs: Vec<RecordedProgram>,
    /// The invocations in all other packages that were compiled.
    pub dependencies: Vec<Recording>,
    /// The selected targets that hold a program, themselves or through a selected library.
    pub units: Vec<Unit>,
    /// The files that the compiler read for the selected packages.
    pub rust_files: BTreeSet<PathBuf>,
}

/// One invocation of the macro, or one variant of it. Invocations that differ only in the listed
/// values of their run-time defines are one program, with the builds of all.
pub(crate) struct RecordedProgram {
    /// The folder of the package's manifest.
    pub folder: PathBuf,
    pub task: Task,
    /// The OpenCL C files that were read, from `folder`.
    pub inputs: Vec<String>,
    /// The Rust files that hold such an invocation, as far as the compiler says.
    pub invoked_in: BTreeSet<PathBuf>,
}

impl RecordedProgram {
    /// Where the program's bundle is, or will be.
    pub fn bundle_path(&self) -> PathBuf {
        self.folder.join(Bundle::path(&self.task.module))
    }

    /// Adds the builds of another invocation of this program, which may list other values of the
    /// run-time defines. The order does not depend on which invocation was seen first.
    fn add_builds(&mut self, builds: Vec<Build>) {
        let own = &mut self.task.builds;
        if *own != builds {
            own.extend(builds);
            own.sort_by(|a, b| a.defines.cmp(&b.defines));
            own.dedup_by(|a, b| a.defines == b.defines);
        }
    }
}

/// Finds the programs that the selected targets compile.
pub(crate) fn programs(workspace: &Workspace) -> Result<Found> {
    let mut recorder = Recorder::new(workspace)?;
    let calls = workspace.selected_calls()?;
    for call in &calls {
        recorder.check(call)?;
    }
    let units = recorder.units_with_programs(&calls);
    // Cargo merges the features of the packages that it is given. So the narrower calls that build
    // these units may compile other invocations.
    for call in workspace.calls_for(&units) {
        if !calls.iter().any(|made| made.members == call.members) {
            recorder.check(&call)?;
        }
    }
    recorder.finish(units)
}

/// Finds the programs of the selected packages in every library, binary and example, with no
/// features, the default ones, the selected ones and all of them.
pub(crate) fn programs_anywhere(workspace: &Workspace) -> Result<Vec<RecordedProgram>> {
    let mut recorder = Recorder::new(workspace)?;
    for call in workspace.exhaustive_calls() {
        recorder.check(&call)?;
    }
    Ok(recorder.finish(Vec::new())?.programs)
}

struct Recorder<'a> {
    workspace: &'a Workspace,
    /// Where the macro records. The name differs on every run, which makes Cargo compile each crate
    /// with an invocation again.
    folder: TempDir,
    compiled: Vec<Unit>,
    invoking: Vec<Unit>,
    rust_files: BTreeSet<PathBuf>,
}

impl<'a> Recorder<'a> {
    fn new(workspace: &'a Workspace) -> Result<Self> {
        let parent = workspace.target_folder.join("clbake");
        let folder = fs::create_dir_all(&parent)
            .and_then(|()| TempDir::with_prefix_in("recordings-", &parent));
        Ok(Self {
            workspace,
            folder: folder.with_context(|| format!("cannot write to `{}`", parent.display()))?,
            compiled: Vec::new(),
            invoking: Vec::new(),
            rust_files: BTreeSet::new(),
        })
    }

    fn check(&mut self, call: &Call) -> Result<()> {
        let workspace = self.workspace;
        let mut command = workspace.cargo("check", call);
        // In the usual folder, the changed variable would make the user's next check start over.
        command
            .arg("--target-dir")
            .arg(self.folder.path().with_file_name("check"))
            .env(RECORD_VARIABLE, self.folder.path())
            .env_remove(BINARY_ONLY_VARIABLE);
        workspace.compile(command, |unit, files| {
            let metadata = files
                .iter()
                .find(|file| file.extension() == Some("rmeta".as_ref()));
            if let Some(metadata) = metadata {
                let inputs = Inputs::of(metadata)?;
                let files = inputs.files.iter().map(|file| workspace.root.join(file));
                self.rust_files.extend(files);
                if inputs.invokes_macro {
                    self.invoking.push(unit.clone());
                }
            }
            self.compiled.push(unit);
            Ok(())
        })
    }

    fn units_with_programs(&self, calls: &[Call]) -> Vec<Unit> {
        let holds_programs = |unit: &&Unit| {
            let linked = self.workspace.linked_members(unit);
            self.invoking.iter().any(|invoking| {
                invoking == *unit
                    || invoking.kind == UnitKind::Library && linked.contains(&invoking.member)
            })
        };
        let asked_for = |unit: &&Unit| calls.iter().any(|call| call.asks_for(unit));
        let units = self
            .compiled
            .iter()
            .filter(asked_for)
            .filter(holds_programs);
        BTreeSet::from_iter(units.cloned()).into_iter().collect()
    }

    fn finish(self, units: Vec<Unit>) -> Result<Found> {
        let mut found = Found {
            programs: Vec::new(),
            dependencies: Vec::new(),
            units,
            rust_files: self.rust_files,
        };
        for file in fs::read_dir(self.folder.path())? {
            let recording = Recording::parse(&fs::read(file?.path())?).map_err(|error| {
                anyhow!(
                    "the macro left a file that {error}\n\
                     `clbake` and `clbake-cli` must be of the same version"
                )
            })?;
            match self.workspace.member_in(Path::new(&recording.manifest_dir)) {
                Some(member) => found.add(member, recording),
                None => found.dependencies.push(recording),
            }
        }
        found
            .programs
            .sort_by_cached_key(|RecordedProgram { task, .. }| {
                (
                    task.package.clone(),
                    task.program.name.clone(),
                    task.program.id,
                    task.unlisted.clone(),
                )
            });
        Ok(found)
    }
}

impl Found {
    /// The other packages whose programs keep their source.
    pub fn open_dependencies(&self) -> BTreeSet<&String> {
        let open = self.dependencies.iter().filter(|r| !r.binary_only);
        let tasks = open.flat_map(|recording| &recording.tasks);
        tasks.map(|task| &task.package).collect()
    }

    /// What to try when there is no program.
    pub fn advice(&self, workspace: &Workspace) -> String {
        let open = self.open_dependencies();
        match workspace.unselected.iter().find(|name| open.contains(name)) {
            Some(name) => format!("They use the programs of `{name}`; add `-p {name}`."),
            None => "`--features`, `--example` and `-p` select others. \
                     Programs in tests and in dependencies are left out."
                .to_owned(),
        }
    }

    fn add(&mut self, member: &Member, recording: Recording) {
        for mut task in recording.tasks {
            task.program.entries.clear();
            let known = self.programs.iter().position(|known| {
                known.folder == member.folder
                    && known.task.module == task.module
                    && known.task.program.id == task.program.id
                    // The sample values of an unlisted define are not to be baked.
                    && known.task.unlisted == task.unlisted
            });
            let index = known.unwrap_or(self.programs.len());
            match self.programs.get_mut(index) {
                Some(known) => known.add_builds(task.builds),
                None => self.programs.push(RecordedProgram {
                    folder: member.folder.clone(),
                    task,
                    inputs: recording.inputs.clone(),
                    invoked_in: BTreeSet::new(),
                }),
            }
            if !recording.rust_file.is_empty() {
                let invoked_in = &mut self.programs[index].invoked_in;
                invoked_in.insert(PathBuf::from(&recording.rust_file));
            }
        }
    }
}

/// What rustc says that a crate depends on.
struct Inputs {
    files: Vec<String>,
    invokes_macro: bool,
}

impl Inputs {
    /// Reads `NAME.d`, which lies beside `libNAME.rmeta`.
    fn of(metadata: &Path) -> Result<Self> {
        let stem = metadata.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.strip_prefix("lib").unwrap_or(&stem);
        let path = metadata.with_file_name(format!("{name}.d"));
        let text = fs::read_to_string(&path)
            .with_context(|| format!("cannot read `{}`", path.display()))?;
        let rules = text.lines().filter(|line| !line.starts_with('#'));
        let files = rules.filter_map(|line| line.strip_suffix(':'));
        Ok(Self {
            files: files.map(|file| file.replace("\\ ", " ")).collect(),
            invokes_macro: text.contains(&format!("\n# env-dep:{RECORD_VARIABLE}=")),
        })
    }
}
