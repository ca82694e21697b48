//! Runs requests in children of this executable, so that a driver that crashes or hangs is an
//! error to report and not the end of the command.
//!
//! Each child gets a folder of its own. The request and the reply are files in it, because drivers
//! print to stdout. The child's stdin is a pipe that carries nothing: it closes when the parent
//! dies, however it dies, and the child then ends itself and the tools that it started.

use std::{
    env,
    ffi::OsString,
    fmt,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::{self, Child, Command, ExitStatus, Stdio},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use crate::{exit::misuse, ui};

const REQUEST: &str = "request";
const REPLY: &str = "reply";
const REFUSAL: &str = "refusal";
const OUTPUT: &str = "output";
const SCRATCH: &str = "scratch";

/// How much of the end of a child's output is reported.
const MAX_OUTPUT: u64 = 64 << 10;

/// How many children run at once, and for how long.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Pool {
    /// How many builds run at once [default: the number of CPUs]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,

    /// Give up on a build that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

/// Work for one child.
pub(crate) struct Request {
    /// What the progress bar calls it.
    pub label: String,
    /// The hidden subcommand that calls [`serve`].
    pub subcommand: &'static str,
    pub payload: Vec<u8>,
    /// Variables to set for the child.
    pub env: Vec<(OsString, OsString)>,
}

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

impl Pool {
    /// Runs every request under a progress bar that starts with `verb`. The replies are in the
    /// order of the requests.
    pub fn run(&self, verb: &'static str, requests: &[Request]) -> Vec<Result<Vec<u8>, Failure>> {
        self.run_with(verb, requests, |_, _, _| {}, |_, _| {})
    }

    /// [`Pool::run`] with two hooks. `prepare` gets a request's index, its command and an empty
    /// folder that lives as long as the child. `replied` gets the time that a reply took.
    pub fn run_with(
        &self,
        verb: &'static str,
        requests: &[Request],
        prepare: impl Fn(usize, &mut Command, &Path) + Sync,
        replied: impl Fn(&Request, Duration) + Sync,
    ) -> Vec<Result<Vec<u8>, Failure>> {
        let cpus = thread::available_parallelism().map_or(1, usize::from);
        let threads = self.jobs.map_or(cpus, usize::from);
        let limit = Duration::from_secs(self.timeout.into());
        let bar = ui::progress(verb, requests.len());
        let replies: Vec<_> = requests.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let take_requests = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(request) = requests.get(index) else {
                    break;
                };
                bar.set_message(request.label.clone());
                let start = Instant::now();
                let reply = ask(request, limit, |command, scratch| {
                    prepare(index, command, scratch)
                });
                if replies[index].get_or_init(|| reply).is_ok() {
                    replied(request, start.elapsed());
                }
                bar.inc(1);
            }
        };
        thread::scope(|scope| {
            for _ in 0..threads.min(requests.len()) {
                scope.spawn(take_requests);
            }
        });
        let replies = replies.into_iter();
        replies.filter_map(OnceLock::into_inner).collect()
    }
}

/// The child's side: reads the request, and leaves what `work` makes of it for the parent.
/// `args` are the arguments after the subcommand.
pub(crate) fn serve(
    args: Vec<OsString>,
    work: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    let misused = || misuse("this command is for clbake's own use");
    let [folder] = <[OsString; 1]>::try_from(args).map_err(|_| misused())?;
    let folder = PathBuf::from(folder);
    let request = fs::read(folder.join(REQUEST)).map_err(|_| misused())?;

    let watched = folder.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        // The request holds source text, and nobody else is left to remove it.
        for file in [REQUEST, REPLY, REFUSAL, OUTPUT] {
            let _ = fs::remove_file(watched.join(file));
        }
        let _ = fs::remove_dir_all(watched.join(SCRATCH));
        let _ = fs::remove_dir(&watched);
        kill_tree(process::id());
        process::exit(1);
    });

    let (name, bytes) = match work(&request) {
        Ok(reply) => (REPLY, reply),
        Err(error) => (REFUSAL, format!("{error:#}").into_bytes()),
    };
    let unfinished = folder.join("unfinished");
    fs::write(&unfinished, bytes)
        .and_then(|()| fs::rename(&unfinished, folder.join(name)))
        .with_context(|| format!("cannot write to `{}`", folder.display()))
}

fn ask(
    request: &Request,
    limit: Duration,
    prepare: impl Fn(&mut Command, &Path),
) -> Result<Vec<u8>, Failure> {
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
    let ended = start(request, folder, prepare).and_then(|child| wait(child, limit));
    // A reply counts however the child ended: some drivers crash or hang as they are unloaded.
    if let Ok(reply) = fs::read(folder.join(REPLY)) {
        return Ok(reply);
    }
    let cause = match (fs::read_to_string(folder.join(REFUSAL)), ended) {
        (Ok(message), _) => Cause::Refused(message),
        (_, Ok(Some(status))) => Cause::Crashed(status),
        (_, Ok(None)) => Cause::TimedOut(limit),
        (_, Err(error)) => Cause::Io(error),
    };
    let output = read_end(&folder.join(OUTPUT)).unwrap_or_default();
    Err(Failure { cause, output })
}

fn start(
    request: &Request,
    folder: &Path,
    prepare: impl Fn(&mut Command, &Path),
) -> io::Result<Child> {
    fs::write(folder.join(REQUEST), &request.payload)?;
    fs::create_dir(folder.join(SCRATCH))?;
    let output = File::create(folder.join(OUTPUT))?;
    let mut command = Command::new(executable()?);
    command
        .arg(request.subcommand)
        .arg(folder)
        .envs(request.env.iter().cloned())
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
