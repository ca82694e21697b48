//! Lets one thread at a time into the driver, once a driver that needs it is in use.
//!
//! Oclgrind 21.10 crashes when two threads call it, even on separate queues. Other drivers pay one
//! load and one branch for this.

use std::{
    cell::Cell,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

static SERIAL: AtomicBool = AtomicBool::new(false);
static DRIVER: Mutex<()> = Mutex::new(());

thread_local! {
    /// Set while this thread has the turn, so that a callback may call the driver.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Makes all later calls take turns.
pub(crate) fn serialise_calls() {
    SERIAL.store(true, Ordering::Relaxed);
}

pub(super) struct Turn {
    _guard: MutexGuard<'static, ()>,
}

#[inline]
pub(super) fn turn() -> Option<Turn> {
    if SERIAL.load(Ordering::Relaxed) {
        wait_for_turn()
    } else {
        None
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
