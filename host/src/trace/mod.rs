//! Tells a tool that started this process what the process does on its devices.
//!
//! `sanitize` names a file in `CLBAKE_LAUNCH_LOG`. Each record is one line, written in one call, so
//! that threads and child processes can share the file. `profile` has [records of its own](profile).

pub(crate) mod profile;

use std::{fmt::Display, fs::File, io::Write};

use crate::settings;

/// Records `KERNEL<tab>DEVICE TYPE`. The same line may come more than once.
#[cold]
pub(crate) fn first_launch(kernel: &str, device_type: impl Display) {
    if let Some(path) = settings::path("CLBAKE_LAUNCH_LOG")
        && let Ok(mut file) = File::options().append(true).create(true).open(path)
    {
        // The application's work matters more than the record of it.
        let _ = file.write_all(format!("{kernel}\t{device_type}\n").as_bytes());
    }
}
