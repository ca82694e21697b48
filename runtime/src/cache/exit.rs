//! Finishes the waiting saves when the process exits, without entering a half-destroyed driver.
//!
//! An `atexit` handler comes too late to call the driver. Handlers run newest first, and a driver's
//! compiler registers destructors all through its life, so some have run before ours. But glibc's
//! `exit` runs the calling thread's thread-local destructors before any handler. So:
//!
//! - a thread-local of the main thread does all saves, on return from `main` or `process::exit`;
//! - an `atexit` handler covers an exit from another thread, and other C libraries. It writes the
//!   binaries that are at hand and waits for a driver call that is under way, but starts none.

use std::{
    cell::Cell,
    process,
    sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
};

#[cfg(unix)]
use super::saver;

/// The process that has saves to finish. A forked child has neither our thread nor the driver's.
static OWNER: AtomicU32 = AtomicU32::new(0);
static BEGUN: AtomicBool = AtomicBool::new(false);
static SEEN_EARLY: AtomicBool = AtomicBool::new(false);

thread_local! {
    static FETCHING: Cell<bool> = const { Cell::new(false) };
}

/// Makes sure that the exit is noticed.
pub(super) fn watch() {
    if OWNER.swap(process::id(), SeqCst) == 0 {
        register_handler();
    }
}

/// Whether an ordinary exit can still call the driver.
pub(super) fn is_seen_early() -> bool {
    SEEN_EARLY.load(SeqCst)
}

pub(crate) fn has_begun() -> bool {
    BEGUN.load(SeqCst)
}

/// Calls the driver such that an exit waits before it destroys what the driver has set up so far.
pub(super) fn holding_off<T>(call: impl FnOnce() -> T) -> T {
    if !has_begun() {
        register_handler();
    }
    FETCHING.set(true);
    let result = call();
    FETCHING.set(false);
    result
}

/// A driver that calls `exit` in the middle of a save must not wait for itself.
#[cfg(unix)]
fn has_work() -> bool {
    OWNER.load(SeqCst) == process::id() && !FETCHING.get() && !saver::is_idle()
}

fn register_handler() {
    #[cfg(unix)]
    {
        extern "C" fn late() {
            BEGUN.store(true, SeqCst);
            if has_work() {
                saver::finish(&|ticket| !ticket.slow);
                saver::wait_for(&|_| true);
            }
        }
        // SAFETY: the handler does not unwind. If there is no room for it, a save may be lost.
        unsafe { libc::atexit(late) };
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod early {
    use std::sync::mpsc;

    use super::*;

    struct Watch;

    thread_local! {
        static WATCH: Watch = const { Watch };
    }

    /// Only a constructor is sure to run on the main thread: an application may leave all of its
    /// OpenCL to other threads.
    #[used]
    // SAFETY: the section holds pointers to C functions, and this one needs nothing set up.
    #[unsafe(link_section = ".init_array")]
    static ARM: extern "C" fn() = {
        extern "C" fn arm() {
            WATCH.with(|_| SEEN_EARLY.store(true, SeqCst));
        }
        arm
    };

    impl Drop for Watch {
        fn drop(&mut self) {
            SEEN_EARLY.store(false, SeqCst);
            if !has_work() {
                return;
            }
            // In a plug-in this is the thread that opened it, whose end is not the process's.
            let exiting = BEGUN.swap(true, SeqCst);
            // The driver's own thread-locals on this thread are gone, so another one calls it.
            let (done, wait) = mpsc::channel();
            let _ = saver::spawn(move || {
                saver::finish(&|_| true);
                let _ = done.send(());
            });
            let _ = wait.recv_timeout(saver::PATIENCE);
            BEGUN.store(exiting, SeqCst);
        }
    }
}
