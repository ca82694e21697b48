//! Other compilers: the source goes out as plain files, and a binary comes back for a named target.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use clbake_bundle::{Entry, Limits, Packed, Target, Task};
use memchr::memmem;

use super::{
    build::examine,
    job::with_source,
    report::{bullets, label, show},
    store::Change,
};
use crate::{
    discover::Program,
    exit::misuse,
    file,
    targets::Offline,
    ui::{self, Table},
};

/// The options of `--import`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Import {
    /// Add a binary that a vendor's compiler made from the exported source
    #[arg(long, value_name = "FILE", requires = "import_as")]
    pub import: Option<PathBuf>,

    /// What it is for: a device's exact name, or nvidia:sm_90 for a cubin
    #[arg(long = "as", value_name = "TARGET", requires = "import", value_parser = target)]
    import_as: Option<Target>,

    /// Which exported file it was made from, if there are several
    #[arg(long, value_name = "NAME", requires = "import")]
    program: Option<String>,
}

/// One text to compile, under the name that it is exported with.
struct Exported<'a> {
    name: String,
    task: &'a Task,
    defines: &'a str,
    text: &'a str,
}

/// `--export-source`.
pub(super) fn export_source(programs: &[Program], folder: &Path) -> Result<()> {
    let exported = exported(programs)?;
    let path = |file: &Exported<'_>| folder.join(format!("{}.cl", file.name));
    let inputs = programs
        .iter()
        .flat_map(|p| p.inputs.iter().map(|input| p.folder.join(input)));
    let inputs = BTreeSet::from_iter(inputs.filter_map(|input| fs::canonicalize(input).ok()));
    for path in exported.iter().map(path) {
        if fs::canonicalize(&path).is_ok_and(|path| inputs.contains(&path)) {
            bail!(
                "`{}` is a source file; export to another folder",
                show(&path)
            );
        }
    }
    let mut table = Table::new(["File", "Program", "Options"]);
    for source in &exported {
        file::write(&path(source), source.text.as_bytes())?;
        let options = source.task.options.clone();
        table.row([
            show(&path(source)),
            label(source.task, source.defines),
            options,
        ]);
    }
    ui::print(table)
}

fn exported(programs: &[Program]) -> Result<Vec<Exported<'_>>> {
    let mut files = Vec::new();
    for task in with_source(programs)? {
        for build in &task.builds {
            let words = label(task, &build.defines);
            let words = words.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
            files.push(Exported {
                name: Vec::from_iter(words.filter(|word| !word.is_empty())).join("-"),
                task,
                defines: &build.defines,
                text: &build.text,
            });
        }
    }
    // Equal names get a part of a hash, which stays when other programs come and go.
    let names: Vec<_> = files.iter().map(|file| file.name.to_lowercase()).collect();
    for file in &mut files {
        let own = file.name.to_lowercase();
        if names.iter().filter(|name| **name == own).count() > 1 {
            let (package, id) = (file.task.package.as_bytes(), &file.task.program.id);
            let [a, b, c, ..] = clbake_bundle::sha256(&[package, id, file.defines.as_bytes()]);
            file.name += &format!("-{a:02x}{b:02x}{c:02x}");
        }
    }
    Ok(files)
}

/// `--import`.
pub(super) fn import(args: &Import, programs: &[Program]) -> Result<Option<Change>> {
    let (Some(path), Some(target)) = (&args.import, &args.import_as) else {
        return Ok(None);
    };
    let exported = exported(programs)?;
    let Exported { task, defines, .. } = choose(&exported, args.program.as_deref())?;
    let entry = read(path, target, task, defines)
        .with_context(|| format!("cannot import `{}`", show(path)))?;
    let program = programs.iter().position(|program| program.task == **task);
    Ok(program.map(|program| Change::adding(program, vec![entry])))
}

fn choose<'a>(exported: &'a [Exported<'a>], name: Option<&str>) -> Result<&'a Exported<'a>> {
    let problem = match (name, exported) {
        (None, [only]) => return Ok(only),
        (None, _) => "`--program` must say which of these was compiled".to_owned(),
        (Some(name), _) => {
            let stem = name.strip_suffix(".cl").unwrap_or(name).replace("::", "-");
            if let Some(file) = exported.iter().find(|file| file.name == stem) {
                return Ok(file);
            }
            format!("there is no program `{name}`; there are")
        }
    };
    let names = bullets(exported.iter().map(|file| &file.name)).unwrap_or_default();
    Err(misuse(format!("{problem}:{names}")))
}

fn read(path: &Path, target: &Target, task: &Task, defines: &str) -> Result<Entry<'static>> {
    let binary = fs::read(path)?;
    if binary.is_empty() {
        bail!("it is empty");
    }
    if let Target::Cubin(wanted) = target {
        let own = cubin_architecture(&binary)?;
        if own != *wanted {
            bail!("it is a cubin for sm_{own}, not for sm_{wanted}");
        }
    }
    let entry = Entry {
        defines: defines.to_owned(),
        target: target.clone(),
        made_by: "imported".to_owned(),
        limits: Limits::default(),
        binary: Packed::new(&binary).map_err(|error| anyhow!("it {error}"))?,
    };
    if let Some(warning) = examine(&entry, task)? {
        ui::warning(format_args!("`{}`: {warning}", show(path)));
    }
    // Only a doubt: a format may compress its names, and a device may compile a kernel out.
    let names = task.kernels().into_iter().map(|kernel| kernel.name);
    let absent = names.filter(|name| memmem::find(&binary, name.as_bytes()).is_none());
    if let Some(absent) = bullets(absent) {
        ui::warning(format_args!(
            "`{}` may not be `{}`: it does not name these kernels:{absent}",
            show(path),
            task.program.name
        ));
    }
    Ok(entry)
}

/// Reads a cubin's ELF header. NVIDIA's driver crashes on one that is cut short, so the tables at
/// the end of the file must be there.
fn cubin_architecture(file: &[u8]) -> Result<u32> {
    const ELF64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
    const EM_CUDA: u64 = 190;
    let field = |at: usize, len: usize| {
        let bytes = file[at..at + len].iter().rev();
        bytes.fold(0, |value, byte| value << 8 | u64::from(*byte))
    };
    if file.len() < 64 || !file.starts_with(ELF64_LITTLE_ENDIAN) || field(18, 2) != EM_CUDA {
        bail!("it is not a cubin, which is what `ptxas` makes of PTX");
    }
    let table_end =
        |offset, size, count| field(offset, 8).saturating_add(field(size, 2) * field(count, 2));
    if table_end(32, 54, 56).max(table_end(40, 58, 60)) > file.len() as u64 {
        bail!("it is a cubin that has been cut short");
    }
    // The architecture moved within `e_flags` in version 8 of the ABI.
    Ok(file[if file[8] < 8 { 48 } else { 49 }].into())
}

fn target(text: &str) -> Result<Target, String> {
    let text = text.trim();
    match text.parse() {
        Ok(Offline::Nvidia(capability)) => Ok(Target::Cubin(capability)),
        Ok(Offline::Spirv) => Err("SPIR-V is baked with `--for spirv`".to_owned()),
        Err(advice) if text.to_lowercase().starts_with("nvidia:") => Err(advice),
        Err(_) if text.is_empty() => Err("give the name that `info` shows".to_owned()),
        Err(_) => Ok(Target::Named(text.to_owned())),
    }
}
