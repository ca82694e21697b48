//! Keeps the process from exiting while the driver compiles a kernel for a launch.
//!
//! PoCL compiles on its own threads, after the launch has returned. Dropping a context waits for them.
//! But with `process::exit`, or a context in a static, the C library would destroy the compiler's
//! statics under those threads.
//!
//! An `atexit` handler comes too late: handlers run newest first, and the compiler registers more
//! destructors as it works. The exiting thread's thread-local destructors run before all of them. So
//! each thread that uses such a driver gets one, which waits until the launches have begun to run.

use std::{
    sync::{Arc, Mutex, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use opencl3::event::{CL_QUEUED, CL_SUBMITTED};

use super::Failures;

/// How long a thread waits for a launch that is behind other commands, which may never end.
const WAIT_FOR_QUEUED: Duration = Duration::from_secs(1);

/// How long it waits for one that is being compiled, or for which the driver has no free thread.
const WAIT_FOR_SUBMITTED: Duration = Duration::from_secs(60);

/// The watched launches of each context whose driver compiles in this way.
static CONTEXTS: Mutex<Vec<Weak<Failures>>> = Mutex::new(Vec::new());

thread_local! {
    static GUARD: Guard = const { Guard };
}

struct Guard;

pub(super) fn add_context(failures: &Arc<Failures>) {
    let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    contexts.retain(|other| other.strong_count() > 0);
    contexts.push(Arc::downgrade(failures));
    wait_at_exit();
}

/// Has this thread wait for the driver's compiles when it ends, or ends the process.
pub(crate) fn wait_at_exit() {
    // Windows stops all other threads before it destroys anything.
    if cfg!(unix) {
        let _ = GUARD.try_with(|_| {});
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let contexts = CONTEXTS
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let mut launches = Vec::new();
        for failures in contexts.iter().filter_map(Weak::upgrade) {
            launches.append(&mut failures.new_shapes());
        }
        let start = Instant::now();
        for launch in launches {
            while match launch.status() {
                Ok(CL_QUEUED) => start.elapsed() < WAIT_FOR_QUEUED,
                Ok(CL_SUBMITTED) => start.elapsed() < WAIT_FOR_SUBMITTED,
                _ => false,
            } {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}
