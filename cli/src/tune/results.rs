//! What the searches have left, and its way into the winners' files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{Metadata, MetadataCommand};
use clbake_tuning::winners;
use serde_json::Value;

use crate::{
    file::{self, lock, touch},
    ui::{self, show},
};

/// The result of one search, as the runtime writes it.
pub(super) struct Tuned {
    package: String,
    module: String,
    /// The file with the invocation, from the workspace's root.
    rust_file: String,
    /// A winners' file with the one winner.
    winners: String,
    pub report: Value,
}

pub(super) fn read_folder(folder: &Path) -> Result<Vec<Tuned>> {
    let read = |path: PathBuf| {
        let json: Value = serde_json::from_slice(&fs::read(path)?)?;
        let text = |key: &str| {
            Ok(json[key]
                .as_str()
                .with_context(|| format!("it has no `{key}`"))?
                .to_owned())
        };
        let text: &dyn Fn(&str) -> Result<String> = &text;
        Ok(Tuned {
            package: text("package")?,
            module: text("module")?,
            rust_file: text("rust_file")?,
            winners: text("winners")?,
            report: json["report"].clone(),
        })
    };
    let results: Result<Vec<_>> = files(folder, "json")?.into_iter().map(read).collect();
    let mut results = results.context("cannot read the result of a search")?;
    results.sort_by(|a, b| a.winners.cmp(&b.winners));
    Ok(results)
}

pub(super) fn files(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|file| Ok(file?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some(extension.as_ref()));
    Ok(paths)
}

/// Where the winners' files are.
pub(super) enum Destination {
    Folder(PathBuf),
    Workspace(Box<Metadata>),
}

impl Destination {
    pub fn find(out: Option<PathBuf>) -> Result<Self> {
        if let Some(folder) = out {
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot create `{}`", show(&folder)))?;
            return Ok(Self::Folder(folder));
        }
        let metadata = MetadataCommand::new().no_deps().exec().context(
            "cannot find the workspace for the winners\nRun this inside it, or name a folder with `--out`.",
        )?;
        Ok(Self::Workspace(metadata.into()))
    }

    /// Adds each winner to its file. One that cannot be added is printed, and stops no other.
    pub fn add(&self, results: &[Tuned]) -> Result<()> {
        let _lock = lock(match self {
            Self::Folder(folder) => folder,
            Self::Workspace(metadata) => metadata.workspace_root.as_std_path(),
        })?;
        let mut failures = 0;
        for result in results {
            if let Err(error) = self.add_one(result) {
                let (module, lines) = (&result.module, result.winners.trim_end());
                ui::error(format_args!(
                    "{error:#}\nThese lines belong in `{}`:\n{lines}",
                    winners::path(module)
                ));
                failures += 1;
            }
        }
        if failures > 0 {
            bail!("{} could not be written", ui::count(failures, "winner"));
        }
        Ok(())
    }

    fn add_one(&self, result: &Tuned) -> Result<()> {
        let path = self.path(result)?;
        let is_new = !path.exists();
        let mut text = match is_new {
            true => String::new(),
            false => fs::read_to_string(&path)
                .with_context(|| format!("cannot read `{}`", show(&path)))?,
        };
        for (_, winner) in winners::parse(&result.winners).context("cannot read the winner")? {
            text = winners::insert(&text, &winner)
                .map_err(|damage| anyhow!("{}:{damage}", show(&path)))?;
            let (program, device) = (&winner.program, winner.device.narrowest().1);
            let key = winner
                .key
                .as_ref()
                .map(|key| format!(" ({key})"))
                .unwrap_or_default();
            let (values, note) = (winners::label(&winner.values), &winner.note);
            ui::status(
                "Tuned",
                ui::printable(&format!("{program}{key} for {device}: {values}, {note}")),
            );
        }
        file::write(&path, text.as_bytes())?;
        ui::status("Wrote", show(&path));
        if let (true, Self::Workspace(metadata)) = (is_new, self) {
            touch(
                &metadata
                    .workspace_root
                    .as_std_path()
                    .join(&result.rust_file),
            );
        }
        Ok(())
    }

    fn path(&self, result: &Tuned) -> Result<PathBuf> {
        let relative = PathBuf::from(winners::path(&result.module));
        match self {
            Self::Folder(folder) => Ok(folder.join(relative.file_name().unwrap_or_default())),
            Self::Workspace(metadata) => {
                let package = metadata
                    .packages
                    .iter()
                    .find(|package| *package.name == result.package);
                let package = package.with_context(|| {
                    format!("the package `{}` is not in this workspace", result.package)
                })?;
                Ok(package
                    .manifest_path
                    .with_file_name("")
                    .as_std_path()
                    .join(relative))
            }
        }
    }
}
