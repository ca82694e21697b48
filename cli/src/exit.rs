//! From a command's result to the process's exit status.

use std::{fmt, process::ExitCode};

use crate::ui;

/// Prints the error, if there is one to print, and gives the status.
pub(crate) fn status(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    if let Some(Reported(code)) = error.downcast_ref() {
        return ExitCode::from(*code);
    }
    let mut message = error.to_string();
    for cause in error.chain().skip(1) {
        let cause = cause.to_string().trim_end().replace('\n', "\n  ");
        message = format!("{}\n\nCaused by:\n  {cause}", message.trim_end());
    }
    ui::error(message.trim_end());
    ExitCode::from(if error.is::<Misuse>() { 2 } else { 1 })
}

/// An error in the command line that clap cannot see. The status is 2.
#[derive(Debug)]
pub(crate) struct Misuse(String);

/// A [`Misuse`] with this message.
pub(crate) fn misuse(message: impl fmt::Display) -> anyhow::Error {
    Misuse(message.to_string()).into()
}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

/// A failure that the user has been told of. The process ends with this status and no more words.
#[derive(Debug)]
pub(crate) struct Reported(pub(crate) u8);

impl fmt::Display for Reported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "failed with status {}", self.0)
    }
}

impl std::error::Error for Reported {}
