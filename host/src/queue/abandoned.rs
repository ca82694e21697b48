//! Keeps what the commands of cancelled futures still need, so that cancelling never waits.
//!
//! That is the host's memory, and the queue, which would finish its commands if it were dropped.
//! Neither holds the context, so a context that is dropped still waits for all of its commands.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::QueueState;
use crate::ffi::OwnedEvent;

/// The commands of one context that nobody awaits any more.
#[derive(Default)]
pub(crate) struct Abandoned(Mutex<Vec<Command>>);

struct Command {
    /// The end of the command, or of everything on its queue once `memory` is gone.
    event: OwnedEvent,
    memory: Option<Box<dyn Send>>,
    queue: Arc<QueueState>,
    /// Whether nothing can be on the queue after `event`.
    is_last: bool,
}

impl Abandoned {
    /// Keeps `queue` and `memory` until `event`, which is on that queue and flushed, has ended.
    pub(super) fn keep(
        &self,
        event: OwnedEvent,
        queue: Arc<QueueState>,
        memory: Option<Box<dyn Send>>,
    ) {
        self.sweep();
        self.lock().push(Command {
            event,
            memory,
            queue,
            is_last: false,
        });
    }

    /// Lets go of what is no longer needed, without waiting.
    pub(crate) fn sweep(&self) {
        self.lock().retain_mut(Command::is_needed);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Command>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Command {
    fn is_needed(&mut self) -> bool {
        if !self.event.has_ended() {
            return true;
        }
        self.memory = None;
        if self.is_last || Arc::strong_count(&self.queue) > 1 {
            return false;
        }
        // Dropping the queue now would wait for the commands that came after this one.
        self.is_last = true;
        self.queue
            .handle()
            .marker()
            .map(|end| self.event = end)
            .is_ok()
    }
}

impl Drop for Command {
    fn drop(&mut self) {
        if self.memory.is_some() && self.event.wait().is_err() && !self.event.has_ended() {
            // The driver may yet use it.
            mem::forget(self.memory.take());
        }
    }
}
