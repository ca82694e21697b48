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
use clbake_bundle::{Entry, Target};

pub(crate) use self::{args::Args, worker::LaunchWork};
use self::{
    launch::{Code, Output},
    report::{Finding, Row},
    suite::Case,
};
use crate::{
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
    let is_module = |entry: &Entry<'_>| matches!(entry.target, Target::Spirv(_));
    for binaries in &mut baked {
        binaries
            .entries
            .retain(|entry| entry.target.matches(&identity));
        // Of the SPIR-V modules for different features, the device gets the closest.
        let misfit = |entry: &Entry<'_>| entry.limits.misfit(|name| device.supports(name));
        let modules = binaries.entries.iter().filter(|entry| is_module(entry));
        let closest = modules.map(misfit).min();
        (binaries.entries).retain(|entry| !is_module(entry) || Some(misfit(entry)) == closest);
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
        for (entry, result) in baked.entries.iter().zip(&mut results) {
            let finding = judge(case, entry, reference, result);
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
    crate::file::check_writable(file)?;
    let baked = bake::bake(cases, &args.bakers(None), None, &args.pool)?;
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

fn judge(case: &Case, entry: &Entry<'_>, reference: &Outputs, result: Outputs) -> Finding {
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
        let known = launch.known.as_deref();
        let is_wrong = |output: Option<&[u8]>| known.zip(output).is_some_and(|(a, b)| a != b);
        let mut missing = entry.limits.missing_kernels.iter();
        let missing = missing.find(|(kernel, _)| *kernel == launch.kernel);
        match (output, known.or(from_source), missing) {
            (_, _, Some((_, why))) => outcome.leave_out(launch, why),
            (Ok(actual), ..) if is_wrong(from_source) && is_wrong(Some(actual)) => {
                let (program, kernel) = (case.name, &launch.kernel);
                ui::warning(format_args!(
                    "`{kernel}` of `{program}` is wrong from source, and also as {}",
                    entry.target
                ));
                outcome.leave_out(launch, "it is wrong from source too");
            }
            (Ok(actual), Some(expected), _) => outcome.compare(launch, expected, actual),
            (Err(why), ..) if from_source.is_some() => outcome.fail(launch, why),
            _ => outcome.leave_out(launch, "the driver cannot run it from source"),
        }
    }
    Finding::Compared(outcome)
}

#[cfg(test)]
mod tests {
    use clbake_bundle::{Limits, Packed, Target};

    use super::{
        suite::{Check, Launch},
        *,
    };

    /// Equal, close, left out and different, for a launch whose right output is 7.
    fn counts(from_source: u8, baked: u8) -> [usize; 4] {
        let launch = Launch {
            parts: vec![(String::new(), Check::Bytes)],
            known: Some(vec![7]),
            ..Launch::default()
        };
        let case = Case {
            name: "",
            text: String::new(),
            options: "",
            launches: vec![launch],
        };
        let entry = Entry {
            defines: String::new(),
            target: Target::Ptx(90),
            made_by: String::new(),
            limits: Limits::default(),
            binary: Packed::new(&[]).unwrap(),
        };
        let outputs = |byte| Ok(vec![Ok(vec![byte])]);
        match judge(&case, &entry, &outputs(from_source), outputs(baked)) {
            Finding::Compared(outcome) => outcome.counts(),
            _ => panic!("nothing was compared"),
        }
    }

    #[test]
    fn a_fault_of_the_driver_is_not_held_against_the_binary() {
        assert_eq!(counts(1, 7), [1, 0, 0, 0]);
        assert_eq!(counts(1, 2), [0, 0, 1, 0]);
        assert_eq!(counts(7, 2), [0, 0, 0, 1]);
    }
}
