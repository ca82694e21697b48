//! Runs many child processes side by side, under a progress bar.

use std::{
    path::Path,
    process::Command,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    process::{self, Failure},
    protocol::Work,
};
use crate::ui;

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
pub(crate) struct Request<W> {
    /// What the progress bar calls it.
    pub label: String,
    pub work: W,
}

impl Pool {
    /// Runs every request under a progress bar that starts with `verb`. The replies are in the
    /// order of the requests.
    pub fn run<W: Work>(
        &self,
        verb: &'static str,
        requests: &[Request<W>],
    ) -> Vec<Result<W::Reply, Failure>> {
        self.run_with(verb, requests, |_, _, _| {}, |_, _| {})
    }

    /// [`Pool::run`] with two hooks. `prepare` gets a request's index, its command and an empty
    /// folder that lives as long as the child. `replied` gets the label of a request
    /// that has succeeded, and the time that it took.
    pub fn run_with<W: Work>(
        &self,
        verb: &'static str,
        requests: &[Request<W>],
        prepare: impl Fn(usize, &mut Command, &Path) + Sync,
        replied: impl Fn(&str, Duration) + Sync,
    ) -> Vec<Result<W::Reply, Failure>> {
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
                let reply = process::ask(&request.work, limit, |command, scratch| {
                    prepare(index, command, scratch)
                });
                if replies[index].get_or_init(|| reply).is_ok() {
                    replied(&request.label, start.elapsed());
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
