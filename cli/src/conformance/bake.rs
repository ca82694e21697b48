//! The binaries of the suite: baked now, or in a file. That file has the form of a job's results.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clbake_bundle::{DeviceIdentity, Entry, Job, Task};

use super::suite::Case;
use crate::{
    bake::{self, BakeWork},
    file,
    targets::{Baker, Options},
    ui::{self, show},
    worker::{Pool, Request},
};

/// What was baked of one case.
#[derive(Default)]
pub(super) struct Binaries {
    pub entries: Vec<Entry<'static>>,
    /// Each target that it could not be baked for, with the error.
    pub failures: Vec<(String, String)>,
}

/// Bakes each case with each of `bakers`, but for those whose binaries do not fit `device`.
pub(super) fn bake(
    cases: &[Case],
    bakers: &[Baker],
    device: Option<&DeviceIdentity>,
    pool: &Pool,
) -> Result<Vec<Binaries>> {
    let options = Options::default();
    let mut chosen = Vec::new();
    for baker in bakers {
        let toolchain = baker.toolchain(&options)?;
        let targets = toolchain.plan().targets;
        if device.is_none_or(|device| targets.iter().any(|target| target.matches(device))) {
            chosen.push((baker, toolchain));
        }
    }
    if let (Some(device), []) = (device, &*chosen) {
        let advice = match device.offline_target() {
            Some(target) => format!("Its target is `--for {target}`."),
            None => "It takes only its own driver's binaries: leave out `--for`.".to_owned(),
        };
        bail!(
            "no target that `--for` names is for {device}\n{advice} `--device` selects another device."
        );
    }

    let tasks = Vec::from_iter(cases.iter().map(Case::task));
    let (mut steps, mut requests) = (Vec::new(), Vec::new());
    for (index, task) in tasks.iter().enumerate() {
        for (baker, toolchain) in &chosen {
            steps.push((index, baker, toolchain));
            requests.push(Request {
                label: format!("{} for {baker}", task.program.name),
                work: BakeWork::new(baker, &options, task, &task.builds[0])?,
            });
        }
    }
    let replies = pool.run_with(
        "Baking",
        &requests,
        |step, child, scratch| {
            let (index, _, toolchain) = steps[step];
            let task = &tasks[index];
            toolchain.prepare(child, task, &task.builds[0], scratch);
        },
        |label, _| ui::status("Baked", label),
    );
    let mut all = Vec::from_iter(cases.iter().map(|_| Binaries::default()));
    for ((index, baker, _), reply) in steps.into_iter().zip(replies) {
        match reply {
            Ok(reply) => all[index].entries.extend(reply.into_baked()?.entries),
            Err(failure) => all[index]
                .failures
                .push((baker.to_string(), failure.to_string())),
        }
    }
    Ok(all)
}

pub(super) fn write(path: &Path, cases: &[Case], baked: Vec<Binaries>) -> Result<()> {
    let is_empty = baked.iter().all(|binaries| binaries.entries.is_empty());
    ensure!(
        !is_empty,
        "no program could be baked, so nothing was written"
    );
    let result = |(case, binaries): (&Case, Binaries)| {
        let mut task = case.task();
        task.builds.clear();
        task.program.entries = binaries.entries;
        task
    };
    let tasks = Vec::from_iter(cases.iter().zip(baked).map(result));
    let bytes = Job { tasks }.to_bytes();
    file::write(
        path,
        &bytes.map_err(|error| anyhow!("`{}` {error}", show(path)))?,
    )
}

pub(super) fn read(path: &Path, cases: &[Case]) -> Result<Vec<Binaries>> {
    let file = show(path);
    let bytes = fs::read(path).with_context(|| format!("cannot read `{file}`"))?;
    let job = Job::parse(&bytes).map_err(|error| anyhow!("`{file}` {error}"))?;
    let binaries = |case: &Case| {
        let digest = case.digest();
        let task: Option<&Task> = job.tasks.iter().find(|task| task.program.source == digest);
        let task = task.filter(|_| bake::is_results(&job)).with_context(|| {
            format!(
                "`{file}` lacks the program `{}` of this suite\n\
                 Write it with `conformance --export`, in the same version of clbake and for the \
                 same programs.",
                case.name
            )
        })?;
        let mut binaries = Binaries {
            entries: task.program.entries.clone(),
            failures: Vec::new(),
        };
        if binaries.entries.is_empty() {
            binaries
                .failures
                .push((file.clone(), "`--export` printed why".to_owned()));
        }
        Ok(binaries)
    };
    cases.iter().map(binaries).collect()
}
