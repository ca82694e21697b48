//! Work that needs a fresh process: the parent's side, then the child's.
//!
//! The child gets a request as JSON in an argument, and answers with one line of JSON. Children
//! that take turns work only between a line on their stdin and one on their stdout, which is empty
//! until it is the answer.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clbake::__private::{Baked, Embedded, Source};
use clbake_bundle::Digest;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    bench::{Bench, Caches},
    heap::{self, Allocated},
    measures::kernels,
    peers::{Address, Code, Library, Peer, Visitor},
    programs::{self, Call, OPTIONS, Program},
};

pub const COMMAND: &str = "__probe";

#[derive(Serialize, Deserialize)]
pub enum Request {
    Start(Start),
    TimeKernels(kernels::Request),
}

/// Loads a program, launches one kernel and reads its result. The answer is a [`Started`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub library: Library,
    pub address: Address,
    pub input: Input,
    pub call: Call,
    /// Where to put the binary that the driver hands out afterwards.
    pub save_to: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Started {
    pub load: Duration,
    /// Includes `load`, but not the context and the buffers, which come first.
    pub first_result: Duration,
    pub allocated_by_load: Allocated,
    /// Where clbake says that the program came from.
    pub origin: Option<String>,
    pub output: Vec<f32>,
}

/// Files that stand for what an application has embedded. They are read before the clock starts.
#[derive(Clone, Serialize, Deserialize)]
pub enum Input {
    Source(PathBuf),
    Binary(PathBuf),
    Flat {
        text: PathBuf,
        lines: PathBuf,
        is_cached: bool,
    },
    Bundle {
        file: PathBuf,
        id: Digest,
    },
}

impl Input {
    /// `program` as the macro embeds it, to be loaded with the disk cache off.
    pub fn flat(bench: &Bench, program: &Program) -> Result<Self> {
        let flat = &program.reading.flat;
        let (text, lines) = (bench.file(&flat.text)?, bench.file(flat.lines.encode())?);
        Ok(Self::Flat {
            text,
            lines,
            is_cached: false,
        })
    }

    /// The same with the disk cache on.
    pub fn cached(mut self) -> Self {
        if let Self::Flat { is_cached, .. } = &mut self {
            *is_cached = true;
        }
        self
    }

    pub fn read(&self) -> Result<Code> {
        let embed = |source, baked, is_cached| {
            let embedded = Embedded {
                name: "bench",
                source,
                options: OPTIONS,
                requires: &[],
                interface: clbake::__private::EmbeddedInterface::new(&[]),
                baked,
            };
            Code::Embedded {
                embedded: Box::leak(Box::new(embedded)),
                is_cached,
            }
        };
        Ok(match self {
            Self::Source(file) => Code::Source(fs::read_to_string(file)?),
            Self::Binary(file) => Code::Binary(fs::read(file)?),
            Self::Flat {
                text,
                lines,
                is_cached,
            } => {
                let (text, lines) = (
                    fs::read_to_string(text)?.leak(),
                    fs::read_to_string(lines)?.leak(),
                );
                embed(Some(Source { text, lines }), Baked::Missing, *is_cached)
            }
            Self::Bundle { file, id } => embed(
                None,
                Baked::Bundle {
                    bytes: fs::read(file)?.leak(),
                    id: *id,
                },
                false,
            ),
        })
    }
}

/// A child's answer, and when it came, counted from before the process was created.
pub struct Answer<T> {
    pub value: T,
    pub answered: Duration,
    pub exited: Duration,
}

/// Has a new process of `executable` carry out `request`.
pub fn ask<T: DeserializeOwned>(
    bench: &Bench,
    executable: &Path,
    caches: &Caches,
    request: &Request,
) -> Result<Answer<T>> {
    let mut probe = Probe::start(bench, executable, caches, request)?;
    let line = probe.read_line()?;
    probe.finish(&line)
}

/// A child at work.
pub struct Probe {
    child: Child,
    stdout: BufReader<ChildStdout>,
    start: Instant,
}

impl Probe {
    pub fn start(
        bench: &Bench,
        executable: &Path,
        caches: &Caches,
        request: &Request,
    ) -> Result<Self> {
        let mut command = Command::new(executable);
        command.arg(COMMAND).arg(serde_json::to_string(request)?);
        command
            .envs(caches.variables())
            .env("CLBAKE_DEVICE", bench.selector());
        command
            .env_remove("CLBAKE_NO_CACHE")
            .env_remove("CLBAKE_FROM_SOURCE");

        let start = Instant::now();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot run {}", executable.display()))?;
        let stdout = BufReader::new(child.stdout.take().context("the probe has no stdout")?);
        Ok(Self {
            child,
            stdout,
            start,
        })
    }

    /// Lets the child work until it calls [`pass`] or has its answer.
    pub fn give_turn<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        if let Some(stdin) = &mut self.child.stdin {
            // If the child is gone, its status says more than this error.
            let _ = stdin.write_all(b"\n");
        }
        match self.read_line()?.as_str() {
            "\n" => Ok(None),
            line => Ok(Some(self.finish(line)?.value)),
        }
    }

    fn read_line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.stdout.read_line(&mut line).map(|_| line)
    }

    fn finish<T: DeserializeOwned>(&mut self, line: &str) -> Result<Answer<T>> {
        let answered = self.start.elapsed();
        let status = self.child.wait()?;
        let exited = self.start.elapsed();

        ensure!(status.success(), "a probe ended with {status}");
        let value = serde_json::from_str(line).context("cannot understand a probe")?;
        Ok(Answer {
            value,
            answered,
            exited,
        })
    }
}

/// The child's `main`.
pub fn serve() -> Result<()> {
    let request = env::args().nth(2).context("a probe needs a request")?;
    match serde_json::from_str(&request)? {
        Request::Start(start) => start.library.visit(start),
        Request::TimeKernels(request) => {
            await_turn();
            answer(&kernels::time_all(&request)?)
        }
    }
}

/// Lets the other children have their turns.
pub fn pass() {
    println!();
    await_turn();
}

fn await_turn() {
    if !matches!(io::stdin().read_line(&mut String::new()), Ok(1..)) {
        // The parent has given up, and says why.
        std::process::exit(1);
    }
}

fn answer(value: &impl Serialize) -> Result<()> {
    println!("{}", serde_json::to_string(value)?);
    Ok(())
}

impl Visitor for Start {
    type Output = ();

    fn visit<P: Peer>(self) -> Result<()> {
        let code = self.input.read()?;
        let peer = P::open(self.address)?;
        let [a, b] = programs::inputs().map(|input| peer.upload(&input));
        let (a, b, mut out) = (a?, b?, peer.upload(&[0.0; programs::LEN])?);

        let start = Instant::now();
        let (program, allocated_by_load) = heap::watch(|| peer.load(&code));
        let (program, load) = (program?, start.elapsed());
        // SAFETY: the parent's calls suit its programs, with buffers of this length.
        unsafe { peer.call(&program, &self.call, [&a, &b], &mut out)? };
        let output = peer.download(&out)?;
        let first_result = start.elapsed();

        let origin = P::origin(&program);
        answer(&Started {
            load,
            first_result,
            allocated_by_load,
            origin,
            output,
        })?;
        match &self.save_to {
            Some(path) => crate::write(path, peer.binary(&program)?),
            None => Ok(()),
        }
    }
}
