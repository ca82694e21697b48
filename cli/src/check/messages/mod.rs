//! `check --message-format json`: Cargo's messages, with spans in the OpenCL C files.
//!
//! An editor runs this in place of `cargo check`. So it starts with just that, in the usual target
//! folder, and passes every message on. Those of the macro get their place in the kernel on the way.

mod json;
mod macro_text;

use std::{
    env,
    ffi::OsString,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use clbake_frontend::{Diagnostic, Severity};
use serde_json::{Value, json};

use super::{args::Args, report::Report, subject};
use crate::{discover::Workspace, exit::Reported, ui};

pub(super) fn run(args: &Args) -> Result<()> {
    let passed = check(args);
    let success = matches!(passed, Ok(true));
    ui::print(json!({"reason": "build-finished", "success": success}))?;
    if !passed? {
        bail!(Reported(1));
    }
    Ok(())
}

/// Says whether there was no error. Drivers are looked for only once the front end finds none.
fn check(args: &Args) -> Result<bool> {
    let workspace = args.files.is_empty();
    let workspace = workspace.then(|| Workspace::open(&args.selection));
    let workspace = workspace.transpose()?;
    if let Some(workspace) = &workspace {
        let passed = forward_cargo_check(args, &workspace.root)?;
        if !passed || args.no_drivers {
            return Ok(passed);
        }
    }
    let subjects = subject::of(args)?;
    let print = |diagnostic: &Diagnostic, subject: &subject::Subject| {
        ui::print(json::message(diagnostic, subject, workspace.as_ref()))
    };
    if args.no_drivers || subjects.iter().all(|subject| subject.flat.is_none()) {
        let outcomes = Vec::from_iter(subjects.iter().map(|_| Vec::new()));
        let mut passed = true;
        for (diagnostic, subject) in Report::new(&subjects, &[], &outcomes).diagnostics() {
            passed &= diagnostic.severity != Severity::Error;
            print(&diagnostic, subject)?;
        }
        return Ok(passed);
    }
    let compilers = super::Compilers::find(&args.device)?;
    let (columns, outcomes) = (compilers.columns(), compilers.build(&subjects, &args.pool));
    let report = Report::new(&subjects, &columns, &outcomes);
    for (diagnostic, subject) in report.diagnostics() {
        print(&diagnostic, subject)?;
    }
    Ok(report.passed())
}

/// Runs `cargo check` and prints its messages. Says whether it passed.
fn forward_cargo_check(args: &Args, root: &Path) -> Result<bool> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or(OsString::from("cargo")))
        .args(["check", "--message-format=json", "--keep-going"])
        .arg("--manifest-path")
        .arg(root.join("Cargo.toml"))
        .args(args.selection.for_editor())
        .args(ui::is_quiet().then_some("--quiet"))
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run Cargo")?;
    let stdout = cargo.stdout.take().context("cannot read Cargo's output")?;
    let forwarded = BufReader::new(stdout).split(b'\n').try_for_each(|line| {
        let line = line?;
        // A procedural macro may print what it likes.
        match serde_json::from_slice::<Value>(&line) {
            Ok(message) if message["reason"] == "build-finished" => Ok(()),
            Ok(message) => ui::print(with_kernel_spans(message, root)),
            Err(_) => ui::print(String::from_utf8_lossy(&line)),
        }
    });
    let status = cargo.wait()?;
    forwarded.map(|()| status.success())
}

/// `message`, placed in the OpenCL C file if it is one that the macro wrote about such a file.
fn with_kernel_spans(mut message: Value, root: &Path) -> Value {
    let folder = message["manifest_path"].as_str().map(PathBuf::from);
    let severity = match message["message"]["level"].as_str() {
        Some("error") => Severity::Error,
        _ => Severity::Warning,
    };
    if let Some(folder) = folder.as_deref().and_then(Path::parent)
        && let Some(text) = message["message"]["message"].as_str()
        && let Some(diagnostic) = macro_text::read(text, severity, folder)
    {
        let invocation = message["message"]["spans"].take();
        message["message"] = json::diagnostic(&diagnostic, Some(root));
        // rust-analyzer drops what lies in a file that it has not loaded. It shows a diagnostic at
        // each primary span, so the invocation stays one.
        if let (Value::Array(spans), Value::Array(invocation)) =
            (&mut message["message"]["spans"], invocation)
        {
            spans.extend(invocation);
        }
    }
    message
}
