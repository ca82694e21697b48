//! The life of one child process.
//!
//! Each child gets a folder of its own. The request and the answer are files in it, because drivers
//! print to stdout. The child's stdin is a pipe that carries nothing: it closes when the parent
//! dies, however it dies, and the child then ends itself and the tools that it started.

use std::{
    env, fmt,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::{self, Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::protocol::{self, Answer, Work};
use crate::exit::misuse;

/// The hidden command of a child. Its arguments are a [`Work::NAME`] and the child's folder.
pub(crate) const SUBCOMMAND: &str = "__worker";

const REQUEST: &str = "request";
const ANSWER: &str = "answer";
const OUTPUT: &str = "output";
const SCRATCH: &str = "scratch";

/// How much of the end of a child's output is reported.
const MAX_OUTPUT: u64 = 64 << 10;

/// Why a child gave no reply.
#[derive(Debug)]
pub(crate) struct Failure {
    pub cause: Cause,
    /// The end of what the child wrote to stdout and stderr.
    pub output: String,
}

#[derive(Debug)]
pub(crate) enum Cause {
    /// The work returned this error.
    Refused(String),
    Crashed(ExitStatus),
    TimedOut(Duration),
    /// The child could not be started or watched.
    Io(io::Error),
}

/// The child's side: performs the work in `folder`, and leaves the answer there.
pub(crate) fn serve<W: Work>(folder: PathBuf) -> Result<()> {
    let request = fs::read(folder.join(REQUEST));
    let request = request.map_err(|_| misuse("this command is for clbake's own use"))?;

    let watched = folder.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        // The request holds source text, and nobody else is left to remove it.
        for file in [REQUEST, ANSWER, OUTPUT] {
            let _ = fs::remove_file(watched.join(file));
        }
        let _ = fs::remove_dir_all(watched.join(SCRATCH));
        let _ = fs::remove_dir(&watched);
        kill_tree(process::id());
        process::exit(1);
    });

    let reply = protocol::decode(&request).and_then(W::perform);
    let answer: Answer<W> = reply.map_err(|error| format!("{error:#}"));
    let unfinished = folder.join("unfinished");
    fs::write(&unfinished, protocol::encode(&answer)?)
        .and_then(|()| fs::rename(&unfinished, folder.join(ANSWER)))
        .with_context(|| format!("cannot write to `{}`", folder.display()))
}

/// The parent's side: has a child perform `work`, for at most `limit`.
pub(super) fn ask<W: Work>(
    work: &W,
    limit: Duration,
    prepare: impl Fn(&mut Command, &Path),
) -> Result<W::Reply, Failure> {
    let mut builder = tempfile::Builder::new();
    // Other users of the machine are not to read the source.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder
        .prefix("clbake-")
        .tempdir()
        .map_err(|error| Failure {
            cause: Cause::Io(error),
            output: String::new(),
        })?;
    let folder = folder.path();
    let ended = start(work, folder, prepare).and_then(|child| wait(child, limit));
    // An answer counts however the child ended: some drivers crash or hang as they are unloaded.
    let answer = fs::read(folder.join(ANSWER));
    let answer = answer.map(|bytes| protocol::decode::<Answer<W>>(&bytes));
    let cause = match (answer, ended) {
        (Ok(Ok(Ok(reply))), _) => return Ok(reply),
        (Ok(Ok(Err(message))), _) => Cause::Refused(message),
        (Ok(Err(error)), _) => Cause::Io(io::Error::other(error)),
        (_, Ok(Some(status))) => Cause::Crashed(status),
        (_, Ok(None)) => Cause::TimedOut(limit),
        (_, Err(error)) => Cause::Io(error),
    };
    let output = read_end(&folder.join(OUTPUT)).unwrap_or_default();
    Err(Failure { cause, output })
}

fn start<W: Work>(
    work: &W,
    folder: &Path,
    prepare: impl Fn(&mut Command, &Path),
) -> io::Result<Child> {
    let request = protocol::encode(work).map_err(io::Error::other)?;
    fs::write(folder.join(REQUEST), request)?;
    fs::create_dir(folder.join(SCRATCH))?;
    let output = File::create(folder.join(OUTPUT))?;
    let mut command = Command::new(executable()?);
    command
        .args([SUBCOMMAND, W::NAME])
        .arg(folder)
        // A child that is stopped cannot remove its own temporary files.
        .env(
            if cfg!(windows) { "TMP" } else { "TMPDIR" },
            folder.join(SCRATCH),
        )
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output);
    prepare(&mut command, &folder.join(SCRATCH));
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()
}

fn executable() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    // Cargo may have replaced a running xtask. Linux then names a file that is not there.
    Ok(match cfg!(target_os = "linux") && !path.exists() {
        true => PathBuf::from("/proc/self/exe"),
        false => path,
    })
}

/// The child's status, or `None` if it was stopped at the limit.
fn wait(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    let status = loop {
        match child.try_wait() {
            Ok(None) if start.elapsed() < limit => thread::sleep(Duration::from_millis(5)),
            status => break status,
        }
    };
    // A crash can leave a compiler running. Windows finds those only through a live parent.
    if cfg!(unix) || !matches!(status, Ok(Some(_))) {
        kill_tree(child.id());
    }
    let _ = child.kill();
    child.wait()?;
    status
}

/// Ends the child `id` and all that it started.
#[cfg(unix)]
fn kill_tree(id: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Ends the child `id` and all that it started.
#[cfg(not(unix))]
fn kill_tree(id: u32) {
    let mut taskkill = Command::new("taskkill");
    let _ = taskkill
        .args(["/F", "/T", "/PID", &id.to_string()])
        .output();
}

fn read_end(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let skipped = file.metadata()?.len().saturating_sub(MAX_OUTPUT);
    file.seek(SeekFrom::Start(skipped))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Refused(message) => return f.write_str(message.trim_end()),
            Cause::Crashed(status) => write!(f, "the build crashed ({status})")?,
            Cause::TimedOut(limit) => write!(
                f,
                "the build was stopped after {} s (`--timeout` sets the limit)",
                limit.as_secs()
            )?,
            Cause::Io(error) => write!(
                f,
                "cannot run a child process with its files in `{}`: {error}",
                env::temp_dir().display()
            )?,
        }
        if !self.output.is_empty() {
            write!(f, "\nit printed:\n  {}", self.output.replace('\n', "\n  "))?;
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}
