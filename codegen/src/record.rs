//! Tells `bake` and `check` of an invocation, while they run `cargo check` to find them.

use std::{error::Error, fs, path::Path, process};

use clbake_bundle::{
    BakedProgram, Build, Bundle, PackedInterface, Recording, Task, defines_label, sha256,
};
use clbake_lean::{Collect, Order};

use crate::{
    family,
    invocation::Invocation,
    package::Package,
    resolve::{Resolved, ResolvedProgram, Source},
};

pub fn write(
    dir: &Path,
    package: &Package,
    invocation: &Invocation,
    resolved: &Resolved,
    bundle: Option<Bundle<'_>>,
) -> Result<(), Box<dyn Error>> {
    let sources = resolved
        .programs
        .iter()
        .filter_map(|program| program.source.as_ref());
    let mut inputs = sources
        .flat_map(|source| &source.inputs)
        .map_vec(|input| input.path.clone());
    inputs.order();
    inputs.dedup();
    let rust_file = invocation.span().unwrap().local_file();
    let rust_file = rust_file
        .and_then(|file| std::path::absolute(file).ok())
        .unwrap_or_default();
    let tasks = resolved
        .programs
        .iter()
        .map(|program| task(package, invocation, program, &bundle));
    let recording = Recording {
        manifest_dir: package.dir.to_string_lossy().into_owned(),
        rust_file: rust_file.to_string_lossy().into_owned(),
        inputs,
        binary_only: resolved.binary_only,
        tasks: tasks.collect_ok()?,
    };

    let bytes = recording
        .to_bytes()
        .map_err(|error| format!("it {error}"))?;
    let hash: String = sha256(&[&bytes])[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    // Two compilers may record equal invocations at once.
    Ok(fs::write(
        dir.join(format!("{hash}-{}.recording", process::id())),
        bytes,
    )?)
}

fn task(
    package: &Package,
    invocation: &Invocation,
    program: &ResolvedProgram,
    bundle: &Option<Bundle<'_>>,
) -> Result<Task, Box<dyn Error>> {
    let interface = program.interface.as_ref().ok_or("it has no interface")?;
    let baked = bundle
        .as_ref()
        .and_then(|bundle| bundle.program(&program.id));
    let source = program
        .source
        .as_ref()
        .map(|source| source.hash(&program.request));
    let defines = &invocation.runtime_defines;
    // No text can stand in for one that is only known at run time.
    let can_build = defines.unlisted().all(|define| define.ty != "text");
    let mut builds = Vec::new();
    if let Some(source) = &program.source
        && can_build
    {
        for choice in program.choices(invocation) {
            let values = defines.named(&choice);
            let flat = source.flat.define(&values);
            let required_sizes = source.work_group_sizes_vary.then(|| {
                family::required_sizes(&program.request, &values, &mut |path| package.open(path))
            });
            builds.push(Build {
                defines: defines_label(&values),
                lines: flat.lines.encode(),
                text: flat.text,
                required_sizes: required_sizes.unwrap_or_default(),
                is_winner: program.winners.to_bake.contains(&choice),
            });
        }
    }
    Ok(Task {
        package: package.name.clone(),
        module: invocation.module_name(),
        program: BakedProgram {
            name: program.name.clone(),
            id: program.id,
            source: source
                .or(baked.map(|baked| baked.source))
                .ok_or("it has no source")?,
            interface: PackedInterface::new(interface)?,
            entries: Vec::new(),
        },
        text_hash: program.source.as_ref().map(Source::text_hash),
        options: program.request.driver_options(),
        builds,
        unlisted: defines.unlisted().map_vec(|define| define.name.clone()),
        requires: program.request.requires.clone(),
    })
}
