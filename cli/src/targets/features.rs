//! Finds what a binary from clang assumes of the device, so that the runtime can prefer the source
//! on a device that differs.

use std::collections::BTreeSet;

use anyhow::Result;
use clbake_bundle::{Features, Limits, Task};

use super::{
    clang::{Clang, Dialect},
    ir::Module,
};

/// The extensions and features that decide what `text` compiles to, as `dialect` has them.
///
/// A feature decides if the preprocessed text changes with it. Many sources test for one only to
/// enable it with a pragma, and their binaries suit devices with and without it.
pub(super) fn deciding(clang: &Clang, dialect: &Dialect, text: &str) -> Result<Features> {
    let tested = Features::tested_in(text);
    if tested.is_empty() {
        return Ok(Features::default());
    }
    let defined = defined(clang, dialect, &tested)?;
    let with_opposite = |names: &[&str]| {
        let flip = |name: &&str| match defined.contains(*name) {
            true => format!("#undef {name}\n"),
            false => format!("#define {name} 1\n"),
        };
        preprocess(
            clang,
            dialect,
            &String::from_iter(names.iter().map(flip)),
            text,
        )
    };
    let usual = with_opposite(&[])?;
    let (mut deciding, mut others) = (Vec::new(), Vec::new());
    for name in tested {
        match with_opposite(&[name])? == usual {
            true => others.push(name),
            false => deciding.push(name),
        }
    }
    // In `defined(A) && defined(B)`, neither decides alone while both are absent; with `||`, while
    // both are present.
    let (present, absent) = others.iter().partition(|name| defined.contains(**name));
    for names in [present, absent] as [Vec<&str>; 2] {
        if names.len() > 1 && with_opposite(&names)? != usual {
            deciding.extend(names);
        }
    }
    Ok(Features::split(&deciding, |name| defined.contains(name)))
}

/// The kernels of the interface that `module` lacks, and that `limits` gives no reason for.
pub(super) fn absent_kernels(task: &Task, module: &Module, limits: &Limits) -> Vec<String> {
    let is_absent = |name: &String| {
        let mut noted = limits.missing_kernels.iter();
        !module.kernels().any(|kernel| kernel.name == *name) && !noted.any(|(own, _)| own == name)
    };
    let names = task
        .program
        .interface
        .unpack()
        .unwrap_or_default()
        .kernels
        .into_iter();
    names.map(|kernel| kernel.name).filter(is_absent).collect()
}

/// Those of `names` that are macros before the source starts.
fn defined(clang: &Clang, dialect: &Dialect, names: &[&str]) -> Result<BTreeSet<String>> {
    let probe = |name: &&str| format!("#ifdef {name}\nis_defined:_{name}\n#endif\n");
    let words = preprocess(
        clang,
        dialect,
        "",
        &String::from_iter(names.iter().map(probe)),
    )?;
    let found = words
        .iter()
        .flatten()
        .filter_map(|word| word.strip_prefix("is_defined:_"));
    Ok(found.map(str::to_owned).collect())
}

/// The words of the preprocessed text, or `None` if it stops at an `#error`.
fn preprocess(
    clang: &Clang,
    dialect: &Dialect,
    changes: &str,
    text: &str,
) -> Result<Option<Vec<String>>> {
    let args = [&dialect.args[..], &["-E".into(), "-P".into(), "-w".into()]].concat();
    let output = clang
        .read(&args, &format!("{}{changes}", dialect.prelude), text)?
        .output;
    Ok(output.map(|bytes| {
        let text = String::from_utf8_lossy(&bytes);
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("#pragma OPENCL EXTENSION"));
        lines
            .flat_map(str::split_whitespace)
            .map(str::to_owned)
            .collect()
    }))
}
