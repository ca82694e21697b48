//! The runtime's side of `cargo clbake tune`.
//!
//! The command names a folder in `CLBAKE_TUNE_DIR`. A search writes two files there. `ID.search` says
//! how far it had come when it started, for as long as it can be resumed, and is then emptied.
//! `ID.json` holds the winner and the report. The command may be of another release, so only add keys.

use std::{env, fs, path::PathBuf, str::FromStr, time::Duration};

use clbake_tuning::Winner;

use super::{
    Options,
    report::{json_object, json_text},
    tunable::Tunable,
};
use crate::{
    error::{Error, Result},
    settings,
};

/// The command that started this process, as one search sees it.
pub(super) struct Command {
    /// The path of the search's files, without an extension.
    stem: PathBuf,
    /// The command's executable, which can build ahead.
    pub helper_program: Option<PathBuf>,
}

impl Command {
    /// `None` if the command did not start this process.
    #[inline]
    pub fn find(id: &str) -> Option<Self> {
        Some(Self {
            stem: settings::path("CLBAKE_TUNE_DIR")?.join(id),
            helper_program: settings::path("CLBAKE_TUNE_HELPER"),
        })
    }

    /// Applies the command's flags.
    #[inline]
    pub fn adjust(&self, options: &mut Options) -> Result<()> {
        let evaluations = number("CLBAKE_TUNE_EVALUATIONS")?;
        let time = number("CLBAKE_TUNE_SECONDS")?.map(Duration::from_secs);
        if evaluations.is_some() || time.is_some() {
            (options.evaluations, options.time) = (evaluations, time);
        }
        // A search that the command starts again must resume.
        options.is_fresh = (options.is_fresh || settings::flag("CLBAKE_TUNE_FRESH"))
            && !self.stem.with_extension("search").exists();
        options.progress =
            Some(!settings::flag("CLBAKE_TUNE_QUIET") && options.progress != Some(false));
        Ok(())
    }

    /// Says how far the search has come, or with `None` that starting it again would not help.
    #[inline]
    pub fn set_resumable(&self, progress: Option<&str>) -> Result<()> {
        self.write("search", progress.unwrap_or_default().to_owned())
    }

    /// `rust_file` holds the invocation.
    #[inline]
    pub fn deliver(
        &self,
        tunable: &Tunable,
        rust_file: &str,
        winner: &Winner,
        report: String,
    ) -> Result<()> {
        let result = json_object([
            ("package", json_text(tunable.package)),
            ("module", json_text(tunable.module())),
            ("rust_file", json_text(rust_file)),
            (
                "winners",
                json_text(&clbake_tuning::winners::write([winner])),
            ),
            ("report", report),
        ]);
        self.write("json", result)
    }

    #[inline]
    fn write(&self, extension: &str, text: String) -> Result<()> {
        let path = self.stem.with_extension(extension);
        fs::write(&path, text).map_err(|error| Error::io("write", &path, &error))
    }
}

fn number<T: FromStr>(variable: &str) -> Result<Option<T>> {
    let text = env::var(variable).ok().filter(|text| !text.is_empty());
    let invalid = |text: &str| Error::invalid(format!("{variable}={text} is not a whole number"));
    text.map(|text| text.parse().map_err(|_| invalid(&text)))
        .transpose()
}
