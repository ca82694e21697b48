//! `conformance`: runs a suite of programs baked and from source, and compares the results.

mod args;
mod bake;
pub mod compare;
pub mod launch;
mod report;
pub mod suite;
mod worker;

use std::path::Path;

use anyhow::{Result, bail};
use clbake::{__private, Device};
use clbake_bundle::Entry;

pub(crate) use self::{args::Args, worker::LaunchWork};
use self::{
    launch::{Code, Output},
    report::{Finding, Row},
    suite::Case,
};
use crate::{
    targets::Baker,
    ui::{self, invocation},
    worker::{Pool, Request},
};

pub(crate) fn run(args: Args) -> Result<()> {
    let cases = args.cases()?;
    if let Some(file) = &args.export {
        return export(&cases, &args, file);
    }
    let device = args.device()?;
    let identity = __private::identity(&device);
    let mut baked = match &args.from {
        Some(file) => bake::read(file, &cases)?,
        None => bake::bake(
            &cases,
            &args.bakers(Some(&device)),
            Some(&identity),
            &args.pool,
        )?,
    };
    for binaries in &mut baked {
        binaries
            .entries
            .retain(|entry| entry.target.matches(&identity));
    }
    if let Some(file) = &args.from
        && baked.iter().all(|binaries| binaries.entries.is_empty())
    {
        bail!("nothing in `{}` is for {identity}", ui::show(file));
    }

    ui::status(
        "Comparing",
        format_args!("{} on {device}", ui::count(cases.len(), "program")),
    );
    let sources = cases
        .iter()
        .map(|case| (case, Code::Source(case.text.clone())));
    let references = launch_all(sources.collect(), &device, &args.pool);
    let mut binaries = Vec::new();
    for (case, baked) in cases.iter().zip(&baked) {
        for entry in &baked.entries {
            binaries.push((case, Code::of(entry)?));
        }
    }
    let mut results = launch_all(binaries, &device, &args.pool).into_iter();

    let mut rows = Vec::new();
    for ((case, baked), reference) in cases.iter().zip(&baked).zip(&references) {
        report::warn_of_driver(case, reference);
        for (entry, result) in baked.entries.iter().zip(&mut results) {
            let is_drivers_own = entry.made_by.starts_with(&identity.driver.platform);
            let finding = judge(case, entry, is_drivers_own, reference, result);
            rows.push(Row::new(case, entry.target.to_string(), finding));
        }
        for (target, why) in &baked.failures {
            let finding = match reference {
                Ok(_) => Finding::NotBaked(why.clone()),
                Err(_) => Finding::Unsupported,
            };
            rows.push(Row::new(case, target.clone(), finding));
        }
    }
    if args.offline.is_empty()
        && args.from.is_none()
        && let Some(target) = identity.offline_target()
    {
        ui::note(format_args!(
            "`--for {target}` tests what is baked with no device at hand"
        ));
    }
    report::conclude(&rows, args.verbose)
}

/// `--export`.
fn export(cases: &[Case], args: &Args, file: &Path) -> Result<()> {
    crate::bake::ensure_job_may_replace(file)?;
    let bakers: Vec<Baker> = args.bakers(None);
    let baked = bake::bake(cases, &bakers, None, &args.pool)?;
    for (case, binaries) in cases.iter().zip(&baked) {
        for (target, why) in &binaries.failures {
            report::warn_not_baked(case.name, target, why);
        }
    }
    bake::write(file, cases, baked)?;
    ui::status("Wrote", ui::show(file));
    ui::note(format_args!(
        "where the device is, run `{} conformance --from FILE` on it",
        invocation()
    ));
    Ok(())
}

/// The output of each launch of a case, or why the program did not build or its process died.
type Outputs = Result<Vec<Output>, String>;

fn launch_all(programs: Vec<(&Case, Code)>, device: &Device, pool: &Pool) -> Vec<Outputs> {
    let request = |(case, code): (&Case, Code)| Request {
        label: case.name.to_owned(),
        work: LaunchWork::new(device, code, case),
    };
    let replies = pool.run_with(
        "Running",
        &Vec::from_iter(programs.into_iter().map(request)),
        // From a shared cache, PoCL would run the same machine code for both sides.
        |_, child, scratch| _ = child.env("POCL_CACHE_DIR", scratch),
        |_, _| {},
    );
    let replies = replies.into_iter();
    Vec::from_iter(replies.map(|reply| reply.map_err(|failure| failure.to_string())))
}

fn judge(
    case: &Case,
    entry: &Entry<'_>,
    is_drivers_own: bool,
    reference: &Outputs,
    result: Outputs,
) -> Finding {
    let outputs = match (result, reference) {
        (Ok(outputs), _) => outputs,
        (Err(why), Ok(_)) => return Finding::Failed(why),
        (Err(_), Err(_)) => return Finding::Unsupported,
    };
    let mut outcome = compare::Outcome::default();
    for (index, (launch, output)) in case.launches.iter().zip(&outputs).enumerate() {
        let from_source = reference
            .as_ref()
            .ok()
            .and_then(|all| all[index].as_deref().ok());
        // A driver's own binary has the faults of its compiler, so it is held to its own results.
        let known = launch.known.as_deref().filter(|_| !is_drivers_own);
        let mut missing = entry.limits.missing_kernels.iter();
        let missing = missing.find(|(kernel, _)| *kernel == launch.kernel);
        match (output, known.or(from_source), missing) {
            (_, _, Some((_, why))) => outcome.leave_out(launch, why),
            (Ok(actual), Some(expected), _) => outcome.compare(launch, expected, actual),
            (Err(why), ..) if from_source.is_some() => outcome.fail(launch, why),
            _ => outcome.leave_out(launch, "the driver cannot run it from source"),
        }
    }
    Finding::Compared(outcome)
}
