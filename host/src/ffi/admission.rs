//! Decides whether a call may enter the driver: at once, one thread at a time, or not at all.
//!
//! Both restrictions are for the whole process, and start when a driver that needs them is first
//! used. Without them a call costs one load and one branch.

use std::{
    cell::Cell,
    sync::{
        Mutex, MutexGuard, Once, PoisonError,
        atomic::{AtomicU8, Ordering},
    },
};

use super::system;

const ONE_AT_A_TIME: u8 = 1;
const FORKED: u8 = 2;

/// The restrictions in force, as a set of the bits above.
static RESTRICTIONS: AtomicU8 = AtomicU8::new(0);
static DRIVER: Mutex<()> = Mutex::new(());

thread_local! {
    /// Set while this thread has the turn, so that a callback may call the driver.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Makes all later calls take turns.
pub(crate) fn serialise_calls() {
    RESTRICTIONS.fetch_or(ONE_AT_A_TIME, Ordering::Relaxed);
}

/// Makes every call fail in any child that this process forks from now on.
pub(crate) fn refuse_calls_after_fork() {
    extern "C" fn in_child() {
        RESTRICTIONS.fetch_or(FORKED, Ordering::Relaxed);
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| system::on_fork_in_child(in_child));
}

/// This process is a forked child, which must not call the driver.
pub(super) struct Forked;

/// Keeps other threads out of the driver until it is dropped.
pub(super) struct Turn {
    _guard: MutexGuard<'static, ()>,
}

/// Call the driver only if this succeeds, and keep what it gives until the call has returned.
#[inline]
pub(super) fn enter() -> Result<Option<Turn>, Forked> {
    match RESTRICTIONS.load(Ordering::Relaxed) {
        0 => Ok(None),
        ONE_AT_A_TIME => Ok(wait_for_turn()),
        _ => Err(Forked),
    }
}

#[cold]
fn wait_for_turn() -> Option<Turn> {
    (!INSIDE.replace(true)).then(|| Turn {
        _guard: DRIVER.lock().unwrap_or_else(PoisonError::into_inner),
    })
}

impl Drop for Turn {
    fn drop(&mut self) {
        INSIDE.set(false);
    }
}
