//! Works out which entries are missing, and has child processes build them.

use std::{
    collections::BTreeSet,
    env,
    path::{MAIN_SEPARATOR, PathBuf},
};

use anyhow::{Context, Result, bail};
use clbake::{Device, Selector};
use clbake_bundle::{Build, Entry, Task};
use memchr::memmem;

use super::{
    Args,
    leak::{Kind, Texts},
    report::{bullets, label},
    store::Change,
    worker,
};
use crate::{
    pool::Request,
    targets::{Baked, Baker, Plan},
    ui,
};

/// A device or an offline target, with the tools that were found for it.
pub(super) struct Goal {
    baker: Baker,
    plan: Plan,
}

/// What `args` ask to bake for. Devices come first, so their own drivers win over offline tools.
pub(super) fn goals(args: &Args) -> Result<Vec<Goal>> {
    if args.reads_only() {
        return Ok(Vec::new());
    }
    let mut devices = devices(&args.device)?;
    if args.wants_default_device() {
        let device = Device::best().context(
            "there is no device to bake for\n\
             `--for nvidia:sm_90` and `--for spirv` need none, and `--no-device` uses the bundles \
             as they are.",
        )?;
        if args.selection.target.is_some() {
            ui::warning(format_args!(
                "`--target` is for the Rust code; the kernels are baked for this machine's {device}\n\
                 `--for`, `--merge` and `--import` give other targets, and `--device` says that \
                 this one is meant."
            ));
        }
        devices.push(device);
    }
    let offline = BTreeSet::from_iter(args.offline.iter().copied());
    let bakers = devices.into_iter().map(Baker::Device);
    let mut goals: Vec<Goal> = Vec::new();
    for baker in bakers.chain(offline.into_iter().map(Baker::Offline)) {
        let plan = baker.plan(&args.options)?;
        let overlaps = |goal: &&Goal| plan.targets.iter().any(|own| goal.plan.replaces(own));
        if let Some(earlier) = goals.iter().find(overlaps) {
            if earlier.plan != plan {
                ui::note(format_args!("{baker} is baked by {}", earlier.baker));
            }
            continue;
        }
        plan.notes.iter().for_each(ui::warning);
        goals.push(Goal { baker, plan });
    }
    Ok(goals)
}

/// Every device that `--device` selects.
pub(super) fn devices(selectors: &[Selector]) -> Result<Vec<Device>> {
    let mut devices = Vec::new();
    for selector in selectors {
        devices.extend(selector.devices()?);
    }
    Ok(devices)
}

/// One text for one goal.
struct Step<'a> {
    /// An index into the tasks.
    program: usize,
    task: &'a Task,
    build: &'a Build,
    goal: &'a Goal,
}

/// Builds what the entries of `tasks` lack. Fails unless every build succeeds.
pub(super) fn build(tasks: &[Task], goals: &[Goal], args: &Args) -> Result<Vec<Change>> {
    let steps = steps(tasks, goals)?;
    let requests = steps.iter().map(|step| {
        let Step {
            task, build, goal, ..
        } = step;
        Ok(Request {
            label: format!("{} for {}", label(task, &build.defines), goal.baker),
            subcommand: "__worker",
            payload: worker::request(&goal.baker, task, build, &args.options)?,
            env: Vec::new(),
        })
    });
    let requests = requests.collect::<Result<Vec<_>>>()?;
    let replies = args.pool.run_with(
        "Baking",
        &requests,
        |index, command, scratch| {
            let Step { task, goal, .. } = steps[index];
            goal.baker.prepare(command, task, &args.options, scratch);
        },
        |Request { label, .. }, time| {
            ui::status(
                "Baked",
                format_args!("{label} in {:.1}s", time.as_secs_f32()),
            );
        },
    );

    let mut changes = Vec::new();
    let mut warnings = Vec::new();
    let mut failures = 0;
    for ((step, request), reply) in steps.iter().zip(&requests).zip(replies) {
        let baked = reply
            .map_err(Into::into)
            .and_then(|reply| worker::reply(&reply));
        match baked.and_then(|baked| step.accept(baked, &mut warnings)) {
            Ok(change) => changes.push(change),
            Err(error) => {
                ui::error(format_args!("cannot bake {}: {error:#}\n", request.label));
                failures += 1;
            }
        }
    }
    if failures > 0 {
        let builds = ui::count(steps.len(), "build");
        bail!("{failures} of {builds} failed, so nothing was written");
    }
    warnings.iter().for_each(ui::warning);
    Ok(changes)
}

fn steps<'a>(tasks: &'a [Task], goals: &'a [Goal]) -> Result<Vec<Step<'a>>> {
    let mut steps = Vec::new();
    for (program, task) in tasks.iter().enumerate() {
        for goal in goals.iter().filter(|_| task.unlisted.is_empty()) {
            let mut entries = task.program.entries.iter();
            if task.builds.is_empty() && !entries.any(|entry| goal.plan.replaces(&entry.target)) {
                bail!(
                    "cannot bake `{}` for {}: its source files are gone\n\
                     `--no-device` uses the bundles as they are.",
                    task.program.name,
                    goal.baker
                );
            }
            let builds = task.builds.iter();
            let missing = builds.filter(|b| !goal.plan.is_current(&task.program, &b.defines));
            steps.extend(missing.map(|build| Step {
                program,
                task,
                build,
                goal,
            }));
        }
    }
    Ok(steps)
}

impl Step<'_> {
    fn accept(&self, baked: Baked, warnings: &mut Vec<String>) -> Result<Change> {
        let (name, baker) = (&self.task.program.name, &self.goal.baker);
        let mut notes = baked.notes;
        for entry in &baked.entries {
            notes.extend(examine(entry, self.task)?);
            let missing = entry.limits.missing_kernels.iter();
            let missing = bullets(missing.map(|(kernel, why)| format!("`{kernel}`: {why}")));
            notes.extend(missing.map(|list| format!("these kernels will not run from it:{list}")));
        }
        for note in notes {
            let warning = format!("`{}` for {baker}: {note}", ui::printable(name));
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        let old = self.task.program.entries.iter();
        let old = old.filter(|old| old.defines == self.build.defines);
        Ok(Change {
            program: self.program,
            superseded: old
                .filter(|old| self.goal.plan.replaces(&old.target))
                .cloned()
                .collect(),
            entries: baked.entries,
        })
    }
}

/// Fails if the binary holds source text. Returns a warning if it holds a path of this machine:
/// that is the compiler's doing, and the user may have no way round it.
pub(super) fn examine(entry: &Entry<'_>, task: &Task) -> Result<Option<String>> {
    let binary = entry.unpack()?;
    let mut texts = Texts::default();
    texts.add_builds(task);
    if (texts.finish()?.find(&binary)).is_some_and(|piece| piece.kind == Kind::Code) {
        bail!(
            "the binary holds the program's source text\n\
             Some compilers put it there under a debugging option such as `-g`."
        );
    }

    let folders = [
        env::current_dir().ok(),
        env::home_dir(),
        Some(env::temp_dir()),
    ];
    let folders = folders
        .into_iter()
        .flatten()
        .filter(|f| f.parent().is_some());
    let mut folders = folders.map(|folder| {
        let folder = PathBuf::from_iter(folder.components());
        format!("{}{MAIN_SEPARATOR}", folder.display())
    });
    let held = folders.find(|folder| {
        let is_in = |bytes: &[u8]| memmem::find(bytes, folder.as_bytes()).is_some();
        (is_in(&binary) || is_in(entry.made_by.as_bytes()))
            && !task.builds.iter().any(|build| build.text.contains(folder))
    });
    Ok(held.map(|folder| format!("the compiler left a path under `{folder}` in the binary")))
}
