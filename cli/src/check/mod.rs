//! `check`: builds programs on the real drivers, and reports what each made of them.

mod args;
mod compiler;
mod finding;
mod matrix;
mod messages;
mod outcome;
mod report;
mod subject;
mod worker;

use anyhow::{Result, bail};

pub(crate) use self::{args::Args, worker::CheckWork};
use self::{args::MessageFormat, compiler::Compilers, report::Report, subject::Subject};
use crate::{exit::Reported, ui};

pub(crate) fn run(args: Args) -> Result<()> {
    if args.message_format == Some(MessageFormat::Json) {
        return messages::run(&args);
    }
    let (compilers, subjects) = match prepare(&args) {
        Err(error) if args.json => {
            ui::print_json(&report::json_of_failure(&error))?;
            return Err(error);
        }
        prepared => prepared?,
    };
    let columns = compilers.columns();
    let work = format!("{} on {compilers}", ui::count(subjects.len(), "program"));
    ui::status("Building", &work);
    let outcomes = compilers.build(&subjects, &args.pool);

    let report = Report::new(&subjects, &columns, &outcomes);
    if args.json {
        ui::print_json(&report.json())?;
    } else {
        ui::print(report.tables())?;
    }
    if args.verbose {
        report.show_logs();
    }
    report.show_diagnostics();
    if report.passed() {
        ui::status("Finished", format_args!("{work}, with no error"));
        return Ok(());
    }
    report.show_failures();
    if args.files.len() > 1 && !args.each {
        ui::note("the files were joined into one program; `--each` builds them one by one");
    }
    bail!(Reported(1))
}

/// Who builds, and what.
fn prepare(args: &Args) -> Result<(Compilers, Vec<Subject>)> {
    Ok((Compilers::find(&args.device)?, subject::of(args)?))
}
