//! Builds candidates side by side.
//!
//! Each build has a thread. Some drivers still build one program at a time in a process, but keep a
//! cache that processes share. For those, `cargo clbake tune` lends its executable as a helper: a
//! helper builds the text first, and the thread's own build then finds it in the driver's cache.
//!
//! A helper reads lines of `LENGTH OPTIONS`, each followed by a text of that length. It writes
//! [`READY`] when it has a context and after each build.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Mutex, PoisonError, mpsc},
    thread::{self, Scope},
};

use clbake_frontend::Flat;
use clbake_tuning::Point;

use super::tunable::Tunable;
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    program::{Program, load},
    queue::Context,
};

/// The argument that makes `cargo-clbake` call [`serve_builds`].
const HELPER_COMMAND: &str = "__build-ahead";
const READY: &str = "clbake is ready";
/// Compilers recurse deeply, and expect the stack of a main thread.
const STACK_SIZE: usize = 16 << 20;

/// Builds one candidate at a time, on any number of threads.
pub(super) struct Builder<'a> {
    context: &'a Context,
    tunable: &'static Tunable,
    helper_program: Option<PathBuf>,
    idle_helpers: Mutex<Vec<Helper>>,
}

impl<'a> Builder<'a> {
    #[inline]
    pub fn new(
        context: &'a Context,
        tunable: &'static Tunable,
        helper_program: Option<PathBuf>,
    ) -> Self {
        Self {
            context,
            tunable,
            helper_program: helper_program
                .filter(|_| context.device().quirks().builds_one_at_a_time),
            idle_helpers: Mutex::default(),
        }
    }

    /// Builds from source and past clbake's cache, which hundreds of candidates would only fill.
    #[inline]
    pub fn build(&self, point: &[usize]) -> Result<Program> {
        self.tunable
            .program
            .build(self.context, &(self.tunable.values)(point))
    }

    #[inline]
    fn build_with_helper(&self, point: &[usize]) -> Result<Program> {
        let idle = || {
            self.idle_helpers
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let waiting = idle().pop();
        let start = || Helper::start(self.helper_program.as_ref()?, self.context.device());
        if let Some(mut helper) = waiting.or_else(start) {
            let program = self.tunable.program;
            let flat = program.flat(&(self.tunable.values)(point))?;
            // If it crashed the helper, it is tried here all the same: the journal covers that.
            if helper.build(&flat.text, program.options).is_some() {
                idle().push(helper);
            }
        }
        self.build(point)
    }
}

/// The builds that are under way.
pub(super) struct Builds<'scope, 'env> {
    builder: &'env Builder<'env>,
    scope: &'scope Scope<'scope, 'env>,
    channel: (mpsc::Sender<Finished>, mpsc::Receiver<Finished>),
    pub under_way: Vec<Point>,
}

type Finished = (Point, thread::Result<Result<Program>>);

impl<'scope, 'env> Builds<'scope, 'env> {
    #[inline]
    pub fn new(builder: &'env Builder<'env>, scope: &'scope Scope<'scope, 'env>) -> Self {
        Self {
            builder,
            scope,
            channel: mpsc::channel(),
            under_way: Vec::new(),
        }
    }

    #[inline]
    pub fn start(&mut self, point: Point) -> Result<()> {
        let (builder, sender) = (self.builder, self.channel.0.clone());
        self.under_way.push(point.clone());
        let build = move || {
            let built = panic::catch_unwind(AssertUnwindSafe(|| builder.build_with_helper(&point)));
            // The search may have ended with an error.
            let _ = sender.send((point, built));
        };
        let thread = thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(self.scope, build);
        let failed = |error| Error::new(ErrorKind::Io, format!("cannot start a thread: {error}"));
        thread.map(drop).map_err(failed)
    }

    /// Waits for a build to end, unless none is under way.
    #[inline]
    pub fn wait(&mut self) -> Option<(Point, Result<Program>)> {
        self.under_way.first()?;
        let (point, built) = self.channel.1.recv().ok()?;
        self.under_way.retain(|other| *other != point);
        Some((
            point,
            built.unwrap_or_else(|cause| panic::resume_unwind(cause)),
        ))
    }
}

struct Helper(Child);

impl Helper {
    #[inline]
    fn start(program: &Path, device: &Device) -> Option<Self> {
        let mut command = Command::new(program);
        command
            .arg(HELPER_COMMAND)
            .env("CLBAKE_DEVICE", device.index()?.to_string());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut helper = Self(command.spawn().ok()?);
        helper.wait_until_ready().map(|()| helper)
    }

    /// `None` if the helper has ended.
    #[inline]
    fn build(&mut self, text: &str, options: &str) -> Option<()> {
        let request = format!("{} {}\n{text}", text.len(), options.replace('\n', " "));
        self.0.stdin.as_mut()?.write_all(request.as_bytes()).ok()?;
        self.wait_until_ready()
    }

    #[inline]
    fn wait_until_ready(&mut self) -> Option<()> {
        // A driver may print too.
        let mut lines = BufReader::new(self.0.stdout.as_mut()?)
            .split(b'\n')
            .map_while(Result::ok);
        lines
            .any(|line| line.ends_with(READY.as_bytes()))
            .then_some(())
    }
}

impl Drop for Helper {
    #[inline]
    fn drop(&mut self) {
        // It is idle or dead, and a driver can take long to shut down.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The whole life of a helper. It returns when its input ends.
#[inline]
pub fn serve_builds() -> io::Result<()> {
    let context = Context::new().map_err(io::Error::other)?;
    let mut input = io::stdin().lock();
    loop {
        writeln!(io::stdout(), "{READY}")?;
        let (mut line, mut flat) = (String::new(), Flat::default());
        input.read_line(&mut line)?;
        let Some((length, options)) = line.trim_end_matches('\n').split_once(' ') else {
            return Ok(());
        };
        let length = length.parse().map_err(io::Error::other)?;
        input.by_ref().take(length).read_to_string(&mut flat.text)?;
        // The search's own build reports a failure.
        let _ = load::build(&context, "candidate", &flat, options);
    }
}
