//! Reads the winners' file of a program that can be tuned, and decides which winners to bake.

use std::io::{self, Read};

use clbake_bundle::{Bundle, sha256};
use clbake_tuning::{Winner, winners};

use crate::{
    invocation::{Choice, Invocation},
    package::Package,
    resolve::{Resolved, ResolvedProgram},
};

/// One program's part of the file.
#[derive(Default)]
pub struct Winners {
    /// The hash by which a winner knows the program's source and options.
    pub source: String,
    /// Stale ones too, so that a load can say why it has passed them over.
    pub all: Vec<Winner>,
    /// The choices of the others, each once and without the default.
    pub to_bake: Vec<Choice>,
}

/// Gives each program its winners, if the invocation has `tune`.
pub fn resolve(
    invocation: &Invocation,
    package: &Package,
    bundle: Option<&Bundle<'_>>,
    resolved: &mut Resolved,
) {
    let Some(tuning) = &invocation.runtime_defines.tuning else {
        return;
    };
    for program in &mut resolved.programs {
        program.winners.source = source_hash(program, bundle);
    }
    let (path, span) = (winners::path(&invocation.module_name()), invocation.span());
    let mut text = String::new();
    match package
        .open(&path)
        .and_then(|mut file| file.read_to_string(&mut text))
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return,
        Err(error) => {
            return resolved
                .report
                .error(span, format!("cannot read `{path}`: {error}"));
        }
        Ok(_) => resolved.watched.push(package.locate(&path)),
    }
    let lines = match winners::parse(&text) {
        Ok(lines) => lines,
        Err(damage) => return resolved.report.error(span, format!("{path}:{damage}")),
    };

    for (index, (line, winner)) in lines.iter().enumerate() {
        if lines[index + 1..]
            .iter()
            .any(|(_, later)| later.slot() == winner.slot())
        {
            continue;
        }
        let mut warn = |problem: String| {
            let (program, device) = (&winner.program, winner.device.narrowest().1);
            let text = format!(
                "{path}:{line}: the winner of `{program}` for {device} is stale: {problem}"
            );
            resolved.report.warning(span, text);
        };
        let Some(program) = resolved
            .programs
            .iter_mut()
            .find(|program| program.name == winner.program)
        else {
            warn(
                "the module has no such program\nhelp: correct its name, or delete the line"
                    .to_owned(),
            );
            continue;
        };
        let winners = &mut program.winners;
        winners.all.push(Winner {
            note: String::new(),
            ..winner.clone()
        });
        let help = "help: run `cargo clbake tune` on that device";
        match tuning.space.point(&winner.values) {
            Err(why) => warn(format!("{why}\n{help}, or correct the line")),
            Ok(_) if winner.is_stale(&winners.source) => warn(format!(
                "the source has changed\n{help}, or delete the line's `source=..` to use it all the same"
            )),
            Ok(point) => {
                let choice = tuning.choice(&point);
                if point != tuning.default && !winners.to_bake.contains(&choice) {
                    winners.to_bake.push(choice);
                }
            }
        }
    }
}

/// It belongs to the file's format, so every release must compute the same. Where the source files
/// are gone, the bundle has their hash.
fn source_hash(program: &ResolvedProgram, bundle: Option<&Bundle<'_>>) -> String {
    let of_files = program
        .source
        .as_ref()
        .map(|source| source.hash(&program.request));
    let of_files = of_files.or_else(|| Some(bundle?.program(&program.id)?.source));
    let digest = sha256(&[&program.id, &of_files.unwrap_or_default()]);
    digest[..6]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
