//! Gathers Oclgrind's log from every process of a command.
//!
//! Oclgrind empties its log file for each new context, and its stderr may be a test's to capture.
//! So the log is a named pipe: that cannot be emptied, and each report is one write to it.

use std::path::Path;

use anyhow::Result;

use super::report::Finding;

/// Makes `path` a pipe, and reads it for as long as `run` takes.
#[cfg(unix)]
pub(super) fn collect<T>(path: &Path, run: impl FnOnce() -> T) -> Result<(T, Vec<Finding>)> {
    use std::{
        fs::File,
        io::{BufRead, BufReader, Write},
        panic, thread,
    };

    use anyhow::Context;
    use rustix::fs::{CWD, Mode, mkfifoat};

    /// Ends the log. The end of the pipe would wait for every process that the command left behind.
    const END: &[u8] = b"\0";

    let failed = || format!("cannot make the pipe `{}`", path.display());
    mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR).with_context(failed)?;
    // With both ends open here, no open of either blocks.
    let pipe = File::options().read(true).write(true).open(path);
    let pipe = pipe.with_context(failed)?;

    thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let lines = BufReader::new(&pipe).split(b'\n').map_while(Result::ok);
            let lines = lines.take_while(|line| line != END);
            super::report::findings(lines.map(|line| String::from_utf8_lossy(&line).into_owned()))
        });
        let result = run();
        (&pipe).write_all(&[b"\n", END, b"\n"].concat())?;
        let findings = reader.join();
        Ok((
            result,
            findings.unwrap_or_else(|cause| panic::resume_unwind(cause)),
        ))
    })
}

#[cfg(not(unix))]
pub(super) fn collect<T>(_: &Path, _: impl FnOnce() -> T) -> Result<(T, Vec<Finding>)> {
    anyhow::bail!("`sanitize` needs Linux or macOS; on Windows, run it in WSL")
}
