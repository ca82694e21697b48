//! Compares baked binaries with a driver's own build: the programs of `kernels/`, the language, and
//! the built-in functions one by one. See docs/targets.md.
//!
//! ```text
//! conformance job suite.cljob
//! cargo clbake bake --from-job suite.cljob --for nvidia:sm_90     where the tools are
//! conformance run all suite.results.cljob                         where the device is
//! ```

mod builtins;
mod expressions;
mod features;
mod kernels;
mod launch;
mod suite;

use std::{env, fs};

use anyhow::{Context as _, Result, bail, ensure};
use clbake::Context;
use clbake_bundle::Job;
use suite::Case;

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["job", file, names @ ..] => write_job(file, &chosen(names.first().unwrap_or(&"all"))?),
        ["run", names, files @ ..] => run(&chosen(names)?, files),
        _ => bail!("usage: conformance job FILE [NAME,..], or conformance run all|NAME,.. FILE.."),
    }
}

fn chosen(names: &str) -> Result<Vec<Case>> {
    let mut cases = suite::all();
    let known: Vec<_> = cases.iter().map(|case| case.name).collect();
    if names != "all" {
        if let Some(name) = names.split(',').find(|name| !known.contains(name)) {
            bail!("there is no `{name}`, only {}", known.join(", "));
        }
        cases.retain(|case| names.split(',').any(|name| name == case.name));
    }
    Ok(cases)
}

fn write_job(file: &str, cases: &[Case]) -> Result<()> {
    let tasks = cases.iter().map(Case::task).collect();
    fs::write(file, Job { tasks }.to_bytes()?).with_context(|| format!("cannot write {file}"))
}

fn run(cases: &[Case], files: &[&str]) -> Result<()> {
    let read = |file: &&str| {
        let job = || anyhow::Ok(Job::parse(&fs::read(file)?)?);
        job().with_context(|| format!("cannot read {file}"))
    };
    let jobs = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    let context = Context::new()?;
    let identity = clbake::__private::identity(context.device());
    let (mut compared, mut failed) = (0, 0);
    for case in cases {
        let (name, source) = (case.name, case.digest());
        let expected = launch::from_source(&context, case).context(name)?;
        let is_wrong = |index: &usize| {
            let known = case.launches[*index].known.as_ref();
            known.is_some_and(|known| *known != expected[*index])
        };
        let wrong: Vec<_> = (0..expected.len()).filter(is_wrong).collect();
        for &index in &wrong {
            println!(
                "{name}: the driver gets `{}` wrong from source",
                case.launches[index].kernel
            );
        }
        for (file, job) in files.iter().zip(&jobs) {
            let task = job.tasks.iter().find(|task| task.program.source == source);
            let task = task.with_context(|| format!("{file} lacks this `{name}`; bake again"))?;
            let entries = task.program.entries.iter();
            for entry in entries.filter(|entry| entry.target.matches(&identity)) {
                let mut actual = launch::baked(&context, case, entry).context(name)?;
                // A driver's own binary has the faults of its compiler.
                if entry.made_by.starts_with(&identity.driver.platform) {
                    wrong.iter().for_each(|&index| actual[index].clear());
                }
                let outcome = suite::compare(case, &expected, &actual);
                println!("{name}, {file}, {}: {outcome:#}", entry.target);
                compared += 1;
                failed += outcome.mismatches.len();
            }
        }
    }
    ensure!(compared > 0, "nothing there is for {identity}");
    ensure!(failed == 0, "{failed} results differ");
    Ok(())
}
