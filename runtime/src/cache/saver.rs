//! Saves entries without holding up the application.
//!
//! Most drivers hand over a binary at once, and a thread then writes it straight away. PoCL first
//! compiles every kernel, for seconds, under a lock that each launch needs. Such a *slow* save
//! waits until one of these comes:
//!
//! - the process exits (see [`exit`]), or, where that cannot be seen in time, a context is dropped;
//! - the program, having been dropped, is loaded again;
//! - [`DELAY`] has passed, so that a process that is only ever killed saves too.

use std::{
    any::Any,
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use clbake_bundle::Digest;

use super::{Cache, entry::Entry, exit};
use crate::error::Result;

const DELAY: Duration = Duration::from_secs(10);

/// The longest wait for another thread's save, in case the driver has deadlocked.
pub(super) const PATIENCE: Duration = Duration::from_secs(300);

/// Bounds the memory, and the time at exit, of a process that builds programs without end.
const MAX_WAITING: usize = 256;

type Fetch = Box<dyn FnOnce() -> Result<Vec<Vec<u8>>> + Send>;

/// A program's entries, one for each device.
pub(crate) struct Save {
    pub cache: Cache,
    pub entries: Vec<Entry>,
    /// Gets the binaries, if the entries lack them yet.
    pub fetch: Option<Fetch>,
    /// The program, to tell whether the application still holds it.
    pub program: Weak<dyn Any + Send + Sync>,
}

/// What is known of a save from when it is asked for until it is done.
pub(crate) struct Ticket {
    cache: Cache,
    input_hash: Digest,
    files: Vec<std::path::PathBuf>,
    program: Weak<dyn Any + Send + Sync>,
    due: Instant,
    pub(super) slow: bool,
}

struct State {
    waiting: Vec<(Arc<Ticket>, Save)>,
    running: Vec<Arc<Ticket>>,
    has_thread: bool,
}

static STATE: Mutex<State> = Mutex::new(State {
    waiting: Vec::new(),
    running: Vec::new(),
    has_thread: false,
});
static CHANGED: Condvar = Condvar::new();

/// Has `save` done in due course.
pub(crate) fn submit(save: Save) {
    let Some(first) = save.entries.first() else {
        return;
    };
    let slow = save.fetch.is_some();
    let file = |entry: &Entry| save.cache.path(&entry.input_hash, &entry.driver);
    let ticket = Ticket {
        cache: save.cache.clone(),
        input_hash: first.input_hash,
        files: save.entries.iter().map(file).collect(),
        program: save.program.clone(),
        due: Instant::now() + if slow { DELAY } else { Duration::ZERO },
        slow,
    };
    exit::watch();
    let mut state = lock();
    let repeated = state
        .waiting
        .iter()
        .any(|(old, _)| old.files == ticket.files);
    if repeated || state.waiting.len() >= MAX_WAITING {
        return;
    }
    state.waiting.push((Arc::new(ticket), save));
    if !state.has_thread {
        state.has_thread = spawn(work).is_ok();
    }
    CHANGED.notify_all();
}

/// Makes an earlier build of `input_hash` ready to be read, unless that would hold up its own user.
pub(crate) fn settle(cache: &Cache, input_hash: &Digest) {
    finish(&|ticket| {
        ticket.input_hash == *input_hash
            && ticket.cache == *cache
            && (!ticket.slow || ticket.program.strong_count() == 0)
    });
}

/// Called when a context is dropped, which may be the last chance to save its programs.
pub(crate) fn context_dropped() {
    if !exit::is_seen_early() {
        finish(&|ticket| ticket.program.strong_count() == 0);
    }
}

/// Forgets what was to be saved to `cache`.
pub(super) fn discard(cache: &Cache) {
    let doomed = |(ticket, _): &mut (Arc<Ticket>, Save)| ticket.cache.dir == cache.dir;
    let forgotten: Vec<_> = lock().waiting.extract_if(.., doomed).collect();
    drop(forgotten);
    wait_for(&|ticket| ticket.cache.dir == cache.dir);
}

/// Returns once the chosen saves are done, here or on another thread.
pub(super) fn finish(chosen: &dyn Fn(&Ticket) -> bool) {
    while run_one(chosen) {}
    wait_for(chosen);
}

/// Returns once none of the chosen saves is running.
pub(super) fn wait_for(chosen: &dyn Fn(&Ticket) -> bool) {
    let busy = |state: &mut State| state.running.iter().any(|ticket| chosen(ticket));
    drop(CHANGED.wait_timeout_while(lock(), PATIENCE, busy));
}

#[cfg(unix)]
pub(super) fn is_idle() -> bool {
    let state = lock();
    state.waiting.is_empty() && state.running.is_empty()
}

/// Starts a thread with the stack that a compiler expects of a main thread.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let builder = thread::Builder::new().name("clbake-cache".into());
    builder.stack_size(8 << 20).spawn(work).map(drop)
}

/// The background thread, which lives only while something waits.
fn work() {
    loop {
        while run_one(&|ticket| ticket.due <= Instant::now() && !exit::has_begun()) {}
        let mut state = lock();
        let next = state.waiting.iter().map(|(ticket, _)| ticket.due).min();
        let Some(next) = next.filter(|_| !exit::has_begun()) else {
            state.has_thread = false;
            return;
        };
        drop(CHANGED.wait_timeout(state, next.saturating_duration_since(Instant::now())));
    }
}

fn run_one(chosen: &dyn Fn(&Ticket) -> bool) -> bool {
    let mut state = lock();
    let Some(index) = state.waiting.iter().position(|(ticket, _)| chosen(ticket)) else {
        return false;
    };
    let (ticket, save) = state.waiting.remove(index);
    state.running.push(Arc::clone(&ticket));
    drop(state);

    let name = save.entries[0].name.clone();
    let outcome = save.run();
    lock().running.retain(|other| !Arc::ptr_eq(other, &ticket));
    CHANGED.notify_all();

    // The exiting thread may hold a lock that the application's logger needs.
    if !exit::has_begun() {
        match outcome {
            Ok(()) => log::debug!(target: "clbake", "{name}: saved to the cache"),
            Err(error) => log::warn!(target: "clbake", "{name}: not saved to the cache: {error}"),
        }
    }
    true
}

impl Save {
    fn run(mut self) -> Result<()> {
        if let Some(fetch) = self.fetch {
            // Otherwise every run on a read-only or full disk would compile for nothing.
            self.cache.check_writable(&self.entries[0])?;
            let binaries = exit::holding_off(fetch)?;
            for (entry, binary) in self.entries.iter_mut().zip(binaries) {
                entry.binary = binary;
            }
        }
        self.entries
            .iter()
            .try_for_each(|entry| self.cache.write(entry))
    }
}

fn lock() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
