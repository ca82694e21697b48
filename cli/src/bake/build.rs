//! Works out which entries are missing, and has child processes build them.

use std::collections::{BTreeMap, btree_map};

use anyhow::{Context, Result, bail, ensure};
use clbake_bundle::{Build, Entry, Limits, Packed, Task};

use super::{
    examine::Examiner, goal::Goal, mode::BuildOptions, report::label, store::Change,
    worker::BakeWork,
};
use crate::{
    requirements,
    targets::{Baked, Baker, Options},
    ui,
    worker::Request,
};

/// One text to compile for one goal.
struct Step<'a> {
    /// An index into the tasks.
    program: usize,
    task: &'a Task,
    build: &'a Build,
    goal: &'a Goal,
    /// The entries that the new ones replace.
    superseded: Vec<&'a Entry<'static>>,
}

/// What a run has built.
pub(super) struct Built {
    pub changes: Vec<Change>,
    pub verdict: Verdict,
}

/// How many builds there were, and how many failed.
#[must_use]
pub(super) struct Verdict {
    builds: usize,
    failures: usize,
}

impl Verdict {
    pub fn has_failures(&self) -> bool {
        self.failures > 0
    }

    /// Fails if a build did. `consequence` ends the message.
    pub fn ensure_success(&self, consequence: &str) -> Result<()> {
        let (failures, builds) = (self.failures, ui::count(self.builds, "build"));
        ensure!(failures == 0, "{failures} of {builds} failed{consequence}");
        Ok(())
    }
}

/// Builds what the entries of `tasks` lack. Without `--keep-going`, it fails if a build does.
pub(super) fn build(tasks: &[Task], goals: &[Goal], build: &BuildOptions) -> Result<Built> {
    let steps = steps(tasks, goals)?.into_iter();
    let (skipped, steps): (Vec<_>, Vec<_>) =
        steps.partition(|step| !step.lacked_by_device().is_empty());
    let replies = build.pool.run_with(
        "Baking",
        &requests(tasks, &steps, &build.options)?,
        |index, command, scratch| {
            let Step {
                task, build, goal, ..
            } = steps[index];
            goal.toolchain.prepare(command, task, build, scratch);
        },
        |label, time| {
            let seconds = time.as_secs_f32();
            ui::status("Baked", format_args!("{label} in {seconds:.1}s"));
        },
    );
    let results = replies.into_iter().map(|reply| reply?.into_baked());
    let mut built = changes(&steps, results)?;
    for step in skipped {
        built.changes.push(step.skip(step.lacked_by_device())?);
    }
    if !build.keep_going {
        let advice = ", so nothing was written\n`--keep-going` writes the others. If a target cannot \
                      have a program, say what that needs with `requires`.";
        built.verdict.ensure_success(advice)?;
    }
    Ok(built)
}

/// `task` with no source text and no entries.
pub(super) fn without_source(task: &Task) -> Task {
    let mut task = task.clone();
    task.builds = Vec::new();
    task.program.entries = Vec::new();
    task
}

fn steps<'a>(tasks: &'a [Task], goals: &'a [Goal]) -> Result<Vec<Step<'a>>> {
    let mut steps = Vec::new();
    let tasks = tasks.iter().enumerate();
    for (program, task) in tasks.filter(|(_, task)| task.unlisted.is_empty()) {
        for goal in goals {
            let mut old_by_defines = BTreeMap::<&str, Vec<_>>::new();
            for old in &task.program.entries {
                if goal.plan.replaces(&old.target) {
                    old_by_defines.entry(&old.defines).or_default().push(old);
                }
            }
            if task.builds.is_empty() && old_by_defines.is_empty() {
                bail!(
                    "cannot bake `{}` for {}: its source files are gone\n\
                     `--no-device` uses the bundles as they are.",
                    task.program.name,
                    goal.baker
                );
            }
            for build in &task.builds {
                let superseded = old_by_defines.remove(&*build.defines).unwrap_or_default();
                if !superseded.iter().any(|old| goal.plan.made(old)) {
                    steps.push(Step {
                        program,
                        task,
                        build,
                        goal,
                        superseded,
                    });
                }
            }
        }
    }
    Ok(steps)
}

fn requests(
    tasks: &[Task],
    steps: &[Step<'_>],
    options: &Options,
) -> Result<Vec<Request<BakeWork>>> {
    let tasks = Vec::from_iter(tasks.iter().map(without_source));
    let request = |step: &Step<'_>| {
        let mut build = step.build.clone();
        if let Baker::Offline(_) = step.goal.baker {
            build.text = requirements::with_tests(&build.text, &step.task.requires);
        }
        Ok(Request {
            label: step.label(),
            work: BakeWork::new(&step.goal.baker, options, &tasks[step.program], &build)?,
        })
    };
    steps.iter().map(request).collect()
}

/// Examines what each step has made, and reports every failure.
fn changes(steps: &[Step<'_>], results: impl Iterator<Item = Result<Baked>>) -> Result<Built> {
    let mut examiners = BTreeMap::new();
    let mut changes = Vec::new();
    let mut warnings = Vec::new();
    for (step, baked) in steps.iter().zip(results) {
        let examiner = match examiners.entry(step.program) {
            btree_map::Entry::Occupied(examiner) => examiner.into_mut(),
            btree_map::Entry::Vacant(slot) => slot.insert(Examiner::new(step.task)?),
        };
        let change = match baked {
            Ok(baked) => step.accept(baked, examiner, &mut warnings),
            Err(error) => {
                match requirements::lacked_by_compiler(&format!("{error:#}"), &step.task.requires) {
                    lacked if lacked.is_empty() && step.build.is_winner => {
                        warnings.push(format!(
                            "cannot bake the winner {}: {error:#}",
                            step.label()
                        ));
                        step.skip(vec![requirements::FOR_WINNER.to_owned()])
                    }
                    lacked if lacked.is_empty() => Err(error),
                    lacked => step.skip(lacked),
                }
            }
        };
        match change {
            Ok(change) => changes.push(change),
            Err(error) => ui::error(format_args!("cannot bake {}: {error:#}\n", step.label())),
        }
    }
    warnings.iter().for_each(ui::warning);
    let verdict = Verdict {
        builds: steps.len(),
        failures: steps.len() - changes.len(),
    };
    Ok(Built { changes, verdict })
}

impl Step<'_> {
    fn label(&self) -> String {
        let program = label(self.task, &self.build.defines);
        format!("{program} for {}", self.goal.baker)
    }

    fn lacked_by_device(&self) -> Vec<String> {
        match &self.goal.baker {
            Baker::Device(device) => requirements::lacked_by_device(device, &self.task.requires),
            Baker::Offline(_) => Vec::new(),
        }
    }

    /// Records that the goal cannot have the program.
    fn skip(&self, lacks: Vec<String>) -> Result<Change> {
        let reason = requirements::reason(&lacks);
        ui::status("Skipped", format_args!("{}, which {reason}", self.label()));
        let plan = &self.goal.plan;
        let entry = Entry {
            defines: self.build.defines.clone(),
            target: plan.targets.first().context("there is no target")?.clone(),
            made_by: plan.made_by.clone(),
            limits: Limits {
                lacks,
                ..Limits::default()
            },
            binary: Packed::new(&[])?,
        };
        Ok(self.change(vec![entry]))
    }

    fn change(&self, entries: Vec<Entry<'static>>) -> Change {
        Change {
            program: self.program,
            superseded: self.superseded.iter().copied().cloned().collect(),
            entries,
        }
    }

    fn accept(
        &self,
        mut baked: Baked,
        examiner: &Examiner,
        warnings: &mut Vec<String>,
    ) -> Result<Change> {
        let (name, baker) = (&self.task.program.name, &self.goal.baker);
        let mut notes = baked.notes;
        for entry in &mut baked.entries {
            entry
                .limits
                .required_sizes
                .clone_from(&self.build.required_sizes);
            notes.extend(examiner.examine(entry)?);
            let missing = entry.limits.missing_kernels.iter();
            let missing = ui::bullets(missing.map(|(kernel, why)| format!("`{kernel}`: {why}")));
            notes.extend(missing.map(|list| format!("these kernels will not run from it:{list}")));
        }
        for note in notes {
            let warning = format!("`{}` for {baker}: {note}", ui::printable(name));
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok(self.change(baked.entries))
    }
}

#[cfg(test)]
mod tests {
    use clbake_bundle::{Job, Target};

    use super::*;
    use crate::targets::{Plan, Toolchain};

    /// Makes a small binary with no compiler.
    struct Instant;

    impl Toolchain for Instant {
        fn plan(&self) -> Plan {
            Plan {
                made_by: "new tools".to_owned(),
                targets: vec![Target::Ptx(90)],
                notes: Vec::new(),
            }
        }

        fn bake(&self, _task: &Task, build: &Build) -> Result<Baked> {
            let entries = vec![entry(build, "new tools")];
            Ok(Baked {
                entries,
                notes: Vec::new(),
            })
        }
    }

    fn entry(build: &Build, made_by: &str) -> Entry<'static> {
        Entry {
            defines: build.defines.clone(),
            target: Target::Ptx(90),
            made_by: made_by.to_owned(),
            limits: Limits::default(),
            binary: Packed::new(b"code").unwrap(),
        }
    }

    /// What the parent process allocates to bake one program again for so many values.
    fn bytes_allocated(values: usize) -> u64 {
        let job = Job::parse(include_bytes!("../../tests/bake/format1.cljob"));
        let mut task = job.unwrap().tasks.remove(0);
        let sample = task.builds.remove(0);
        task.builds = Vec::from_iter((0..values).map(|value| Build {
            defines: format!("N={value}"),
            text: format!("#define N {value}\n{}", sample.text),
            ..sample.clone()
        }));
        task.program.entries = Vec::from_iter(task.builds.iter().map(|b| entry(b, "old tools")));
        let mut entries = task.program.entries.clone();
        let tasks = [task];
        let goals = [Goal {
            baker: Baker::Offline("nvidia:sm_90".parse().unwrap()),
            toolchain: Box::new(Instant),
            plan: Instant.plan(),
        }];
        let allocated = allocation_counter::measure(|| {
            let steps = steps(&tasks, &goals).unwrap();
            requests(&tasks, &steps, &Options::default()).unwrap();
            let results = steps.iter().map(|step| Instant.bake(step.task, step.build));
            Change::apply_all(changes(&steps, results).unwrap().changes, &mut entries);
        });
        assert_eq!(entries.len(), values);
        assert!(entries.iter().all(|entry| entry.made_by == "new tools"));
        allocated.bytes_total
    }

    /// Allocation stands in for time, which depends on the machine's load.
    #[test]
    fn the_work_is_linear_in_the_number_of_listed_values() {
        let (few, many) = (bytes_allocated(16), bytes_allocated(256));
        assert!(many < 24 * few, "{few} bytes for 16, and {many} for 256");
    }
}
