//! Bakes programs with the real `bake`, through a job, so that no Cargo is needed.

use std::{env, fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use clbake_bundle::{Build, Bundle, Entry, Job, PackedInterface, Task};

use crate::{
    bench::Bench,
    probe::Input,
    programs::{OPTIONS, Program},
};

/// A program's entries, with the closest target first.
pub type Baked = clbake_bundle::BakedProgram<'static>;

/// Bakes `program` for the device.
pub fn for_device(bench: &Bench, program: &Program) -> Result<Baked> {
    let mut baked = bake(
        bench,
        std::slice::from_ref(program),
        &["--device", &bench.selector()],
    )?;
    Ok(baked.remove(0))
}

/// Runs `bake` with `flags`, and gives a result for each program.
pub fn bake(bench: &Bench, programs: &[Program], flags: &[&str]) -> Result<Vec<Baked>> {
    let (job, results) = (bench.file(job(programs)?)?, bench.fresh_path());
    let mut command = Command::new(env::current_exe()?);
    command.args(["bake", "--quiet"]).args(flags);
    command
        .arg("--from-job")
        .arg(job)
        .arg("--results")
        .arg(&results);
    let output = command.envs(bench.empty_caches()?.variables()).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "`bake {}` failed: {}",
        flags.join(" "),
        said.trim()
    );
    read_results(&results, programs)
}

pub fn job(programs: &[Program]) -> Result<Vec<u8>> {
    let tasks = programs.iter().map(task).collect::<Result<_>>()?;
    Ok(Job { tasks }.to_bytes()?)
}

pub fn read_results(path: &Path, programs: &[Program]) -> Result<Vec<Baked>> {
    let read = || anyhow::Ok(Job::parse(&fs::read(path)?)?);
    let results = read().with_context(|| format!("cannot read {}", path.display()))?;
    let find = |program: &Program| {
        let mut baked = results.tasks.iter().map(|task| &task.program);
        let found =
            baked.find(|baked| baked.source == program.digest() && !baked.entries.is_empty());
        found.cloned().with_context(|| {
            let (path, name) = (path.display(), &program.name);
            format!("{path} has no binary of this `{name}`; bake a new job from `--write-job`")
        })
    };
    programs.iter().map(find).collect()
}

/// The entry that loading picks.
pub fn chosen_entry<'a>(bench: &Bench, baked: &'a Baked) -> Result<&'a Entry<'static>> {
    let offered = baked.select(&bench.identity, |name| bench.device.supports(name), "");
    offered
        .first()
        .copied()
        .context("the bake made nothing for this device")
}

/// A binary-only program that holds `baked`.
pub fn bundle(bench: &Bench, baked: Baked) -> Result<Input> {
    let id = baked.id;
    let file = bench.file(
        Bundle {
            programs: vec![baked],
        }
        .to_bytes()?,
    )?;
    Ok(Input::Bundle { file, id })
}

fn task(program: &Program) -> Result<Task> {
    let flat = &program.reading.flat;
    Ok(Task {
        package: env!("CARGO_PKG_NAME").into(),
        module: program.name.clone(),
        program: Baked {
            name: program.name.clone(),
            id: program.digest(),
            source: program.digest(),
            interface: PackedInterface::new(&program.reading.interface)?,
            entries: Vec::new(),
        },
        options: OPTIONS.into(),
        builds: vec![Build {
            defines: String::new(),
            text: flat.text.clone(),
            lines: flat.lines.encode(),
            required_sizes: Vec::new(),
            is_winner: false,
        }],
        text_hash: None,
        requires: Vec::new(),
        unlisted: Vec::new(),
    })
}
