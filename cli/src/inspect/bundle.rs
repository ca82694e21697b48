//! What a bundle holds: its binaries, listed or written out, and the kernels' signatures.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clbake_bundle::{
    BakedProgram, Bundle, Digest, Entry, Error, Features, HEADER_LEN, Job, MAX_LEN, Target,
};
use clbake_frontend::Interface;
use serde_json::{Value, json};

use super::{Args, interface};
use crate::{
    bake::is_results,
    file, requirements,
    ui::{self, STRONG, Table},
};

/// The longest program name, defines or target in a file name. File systems allow 255 in all.
const MAX_PART_LEN: usize = 70;

pub(super) fn inspect(path: &Path, args: &Args) -> Result<()> {
    let mut bytes = Vec::new();
    let limit = (HEADER_LEN + MAX_LEN + 1) as u64;
    (File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)))
        .with_context(|| format!("cannot read `{}`", path.display()))?;
    let unreadable = |error| anyhow!("`{}` {error}", path.display());
    let bundle = match Job::parse(&bytes) {
        Err(Error::NotA(_)) => Bundle::parse(&bytes).map_err(unreadable)?,
        job => results(job.map_err(unreadable)?, path)?,
    };

    let interfaces = bundle
        .programs
        .iter()
        .map(|program| program.interface.unpack());
    let interfaces = interfaces
        .collect::<Result<Vec<_>, _>>()
        .map_err(unreadable)?;

    let mut files = Vec::new();
    if let Some(folder) = &args.extract {
        let mut taken = HashSet::new();
        for (program, entry) in entries(&bundle) {
            let path = folder.join(file_name(program, entry, &mut taken));
            file::write(&path, &entry.unpack().map_err(unreadable)?)?;
            files.push(path);
        }
        let count = ui::count(files.len(), "file");
        ui::status("Extracted", format_args!("{count} to {}", folder.display()));
    }
    if args.json {
        ui::print_json(&json(&bundle, &interfaces, &files))
    } else {
        ui::print(table(&bundle, &files) + &signatures(&bundle, &interfaces))
    }
}

/// The binaries that `bake --from-job` has made.
fn results(job: Job, path: &Path) -> Result<Bundle<'static>> {
    ensure!(
        is_results(&job),
        "`{}` is a job and holds no binary; inspect what `bake --from-job` makes of it",
        path.display()
    );
    let mut bundle = Bundle::default();
    (bundle.programs).extend(job.tasks.into_iter().map(|task| task.program));
    Ok(bundle)
}

fn entries<'a>(
    bundle: &'a Bundle<'_>,
) -> impl Iterator<Item = (&'a BakedProgram<'a>, &'a Entry<'a>)> {
    let programs = bundle.programs.iter();
    programs.flat_map(|program| binaries(program).map(move |entry| (program, entry)))
}

fn binaries<'a>(program: &'a BakedProgram<'_>) -> impl Iterator<Item = &'a Entry<'a>> {
    program.entries.iter().filter(|entry| !entry.is_skipped())
}

/// Each target that cannot have the program, and what it lacks.
fn skipped<'a>(program: &'a BakedProgram<'_>) -> BTreeMap<&'a Target, &'a [String]> {
    let skipped = program.entries.iter().filter(|entry| entry.is_skipped());
    skipped
        .map(|entry| (&entry.target, &entry.limits.lacks[..]))
        .collect()
}

/// `files` has one path for each entry, or none.
fn table(bundle: &Bundle<'_>, files: &[PathBuf]) -> String {
    let last = if files.is_empty() { "Made by" } else { "File" };
    let mut table = Table::new(["Program", "Target", "Size", "Packed", last]).align_right(&[2, 3]);
    let mut limits = String::new();
    for (index, (program, entry)) in entries(bundle).enumerate() {
        let name = match entry.defines.as_str() {
            "" => program.name.clone(),
            defines => format!("{} [{defines}]", program.name),
        };
        let offsets = (entry.limits.no_global_offset).then(|| "takes no global offset".to_owned());
        let kernels = entry.limits.missing_kernels.iter();
        let kernels = kernels.map(|(kernel, reason)| format!("cannot run `{kernel}`: {reason}"));
        let features = (entry.limits.features.as_ref()).filter(|own| **own != Features::default());
        let features = features.map(|features| format!("suits devices {features}"));
        for limit in features.into_iter().chain(offsets).chain(kernels) {
            limits += "\n";
            limits += &ui::printable(&format!("{name} for {} {limit}", entry.target));
        }
        table.row([
            name,
            entry.target.to_string(),
            ui::size(entry.binary.unpacked_len() as u64),
            ui::size(entry.binary.packed_len() as u64),
            (files.get(index)).map_or(entry.made_by.clone(), |path| path.display().to_string()),
        ]);
    }
    for program in &bundle.programs {
        if binaries(program).next().is_none() {
            table.row([&program.name, "none"]);
        }
        for (target, lacks) in skipped(program) {
            let (name, reason) = (&program.name, requirements::reason(lacks));
            limits += "\n";
            limits += &ui::printable(&format!("{name} is skipped for {target}, which {reason}"));
        }
    }
    match limits.as_str() {
        "" => table.to_string(),
        _ => format!("{table}\n{limits}"),
    }
}

/// The kernels of each program, each on one line.
fn signatures(bundle: &Bundle<'_>, interfaces: &[Interface]) -> String {
    let mut text = String::new();
    for (program, interface) in bundle.programs.iter().zip(interfaces) {
        if !interface.kernels.is_empty() {
            text += &format!("\n\n{STRONG}{}{STRONG:#}", ui::printable(&program.name));
        }
        for kernel in &interface.kernels {
            text += "\n  ";
            text += &ui::printable(&interface::signature(kernel, interface));
        }
    }
    text
}

fn json(bundle: &Bundle<'_>, interfaces: &[Interface], files: &[PathBuf]) -> Value {
    let hex = |digest: &Digest| String::from_iter(digest.map(|byte| format!("{byte:02x}")));
    let mut files = files.iter();
    let programs = bundle
        .programs
        .iter()
        .zip(interfaces)
        .map(|(program, interface)| {
            let entries = binaries(program).map(|entry| {
                let missing = entry.limits.missing_kernels.iter();
                let missing = missing.map(|(name, reason)| json!({"name": name, "reason": reason}));
                json!({
                    "defines": entry.defines,
                    "target": entry.target.to_string(),
                    "kind": entry.target.kind(),
                    "portable": entry.target.is_portable(),
                    "driver": driver_json(&entry.target),
                    "size": entry.binary.unpacked_len(),
                    "packed_size": entry.binary.packed_len(),
                    "recipe": entry.made_by,
                    "global_offset": !entry.limits.no_global_offset,
                    "missing_kernels": Value::from_iter(missing),
                    "features": entry.limits.features.as_ref().map(|features| {
                        json!({"present": features.present, "absent": features.absent})
                    }),
                    "file": files.next().map(|path| path.to_string_lossy()),
                })
            });
            json!({
                "name": program.name,
                "id": hex(&program.id),
                "source_hash": hex(&program.source),
                "interface": interface::json(interface),
                "entries": Value::from_iter(entries),
"skipped": Value::from_iter(skipped(program).into_iter().map(|(target, lacks)| json!({"target": target.to_string(), "lacks": lacks}))),
            })
        });
    json!({"programs": Value::from_iter(programs)})
}

fn driver_json(target: &Target) -> Value {
    let Target::Device(driver) = target else {
        return Value::Null;
    };
    json!({
        "platform": driver.platform,
        "platform_version": driver.platform_version,
        "vendor": driver.vendor,
        "device": driver.device,
        "device_version": driver.device_version,
        "driver_version": driver.driver_version,
        "address_bits": driver.address_bits,
        "isa": driver.isa,
    })
}

/// A name that every file system takes, and that differs from those in `taken` in more than case.
fn file_name(program: &BakedProgram<'_>, entry: &Entry<'_>, taken: &mut HashSet<String>) -> String {
    let (target, extension) = entry.target.file_name_parts();
    // The stem always holds a hyphen and never a dot, so it is none of Windows's reserved names.
    let mut stem = slug(&program.name);
    if !entry.defines.is_empty() {
        stem = format!("{stem}-{}", slug(&entry.defines));
    }
    stem = format!("{stem}-{}", slug(&target));
    let mut name = format!("{stem}.{extension}");
    let mut number = 1;
    while !taken.insert(name.to_ascii_lowercase()) {
        number += 1;
        name = format!("{stem}-{number}.{extension}");
    }
    name
}

/// The ASCII words of `text`, with hyphens between them.
fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    slug.truncate(MAX_PART_LEN);
    if slug.is_empty() { "_".into() } else { slug }
}
