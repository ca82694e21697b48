//! Keeps the uses of one allocation in order across queues.
//!
//! OpenCL orders commands only within a queue. So an allocation remembers the queue that last
//! wrote it and those that have read it since, and a command first *claims* it for its own queue:
//! a reader waits for the writer, and a writer for everyone. To wait for a queue is to put a marker
//! on it and a barrier on one's own, which blocks neither the host nor needs an event from the
//! commands themselves.
//!
//! Two masks say which queues have nothing to wait for, so that a repeated claim is one load.
//! Another thread may take the allocation between that load and the enqueue, with a marker that
//! comes too early. It clears the masks first, so the claim is *confirmed* after the enqueue: if
//! it was lost, claiming again puts the command back on record.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{
    error::Result,
    ffi::{Direction, Host, Mapping, OwnedEvent},
    queue::{Context, QueueState},
};

/// What a command may do to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Access {
    /// What a transfer with `host` does to the device's memory.
    pub(super) fn of(host: Host<'_>) -> Self {
        match host.direction() {
            Direction::ToHost => Self::Read,
            Direction::ToDevice => Self::Write,
        }
    }
}

/// Which queues have used an allocation.
pub(crate) struct Usage {
    /// For each [`Access`], the bits of the queues that may go ahead.
    ready: [AtomicU64; 2],
    users: Mutex<Users>,
}

struct Users {
    writer: Arc<QueueState>,
    /// The marker behind the last write, once a reader has needed it.
    written: Option<OwnedEvent>,
    readers: Vec<Arc<QueueState>>,
    /// What `writer` has mapped.
    mapping: Option<Mapping>,
}

impl Usage {
    pub(super) fn new(queue: &Arc<QueueState>) -> Self {
        Self {
            ready: [queue.bit(); 2].map(AtomicU64::new),
            users: Mutex::new(Users {
                writer: queue.clone(),
                written: None,
                readers: Vec::new(),
                mapping: None,
            }),
        }
    }

    /// Makes the next commands on `queue` wait for the earlier uses that they must follow.
    #[inline]
    pub(crate) fn claim(&self, queue: &Arc<QueueState>, access: Access) -> Result<()> {
        if self.ready[access as usize].load(Ordering::SeqCst) & queue.bit() != 0 {
            return Ok(());
        }
        self.hand_over(queue, access)
    }

    /// Follows the enqueue. The command is under way by now, perhaps into the caller's memory, so
    /// a failure is left for the next read to report.
    #[inline]
    pub(crate) fn confirm(&self, queue: &Arc<QueueState>, access: Access, context: &Context) {
        if let Err(error) = self.claim(queue, access) {
            context.failures().record(error);
        }
    }

    /// The queue that wrote last, unless the application has dropped it.
    pub(super) fn writer(&self) -> Option<Arc<QueueState>> {
        Some(self.lock().writer.clone()).filter(|queue| queue.is_open())
    }

    /// Notes a mapping by the writer, which the next claim ends. The caller makes sure that there
    /// is no claim while the host can reach the mapping.
    pub(super) fn set_mapped(&self, mapping: Mapping) {
        let mut users = self.lock();
        self.set_ready(0, 0);
        users.mapping = Some(mapping);
    }

    /// Waits on the host for every use so far.
    pub(super) fn finish(&self) -> Result<()> {
        let users = self.lock();
        users.writer.handle().finish()?;
        users
            .readers
            .iter()
            .try_for_each(|queue| queue.handle().finish())
    }

    #[cold]
    fn hand_over(&self, queue: &Arc<QueueState>, access: Access) -> Result<()> {
        let mut users = self.lock();
        users.unmap()?;
        let is_alone = Arc::ptr_eq(&users.writer, queue) && users.readers.is_empty();
        if access == Access::Write || is_alone {
            self.set_ready(0, 0);
            for other in users.readers.iter().chain([&users.writer]) {
                queue.follow(other)?;
            }
            users.writer = queue.clone();
            users.written = None;
            users.readers.clear();
            self.set_ready(queue.bit(), queue.bit());
        } else {
            // The writer is not on the list of readers, so it has to ask again even to read.
            let ready = self.ready[Access::Read as usize].load(Ordering::SeqCst);
            let ready = if users.readers.is_empty() { 0 } else { ready };
            // Dropped queues would pile up on memory that is never written again.
            let (open, closed): (Vec<_>, _) =
                users.readers.iter().cloned().partition(|r| r.is_open());
            let ready = closed
                .iter()
                .fold(ready, |ready, reader| ready & !reader.bit());
            self.set_ready(ready, 0);
            closed.iter().try_for_each(|reader| queue.follow(reader))?;
            users.wait_for_write(queue)?;
            users.readers = open;
            if !users
                .readers
                .iter()
                .any(|reader| Arc::ptr_eq(reader, queue))
            {
                users.readers.push(queue.clone());
            }
            self.set_ready(ready | queue.bit(), 0);
        }
        Ok(())
    }

    fn set_ready(&self, to_read: u64, to_write: u64) {
        self.ready[Access::Read as usize].store(to_read, Ordering::SeqCst);
        self.ready[Access::Write as usize].store(to_write, Ordering::SeqCst);
    }

    fn lock(&self) -> MutexGuard<'_, Users> {
        self.users.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Usage {
    fn drop(&mut self) {
        // A failure leaks the mapping, and nothing more.
        let _ = self.lock().unmap();
    }
}

impl Users {
    fn wait_for_write(&mut self, queue: &Arc<QueueState>) -> Result<()> {
        let written = match self.written.take() {
            Some(marker) => marker,
            None => self.writer.handle().marker()?,
        };
        queue.wait_for(self.written.insert(written))
    }

    fn unmap(&mut self) -> Result<()> {
        if let Some(mapping) = &self.mapping {
            self.writer.handle().unmap(mapping)?;
            self.mapping = None;
        }
        Ok(())
    }
}
