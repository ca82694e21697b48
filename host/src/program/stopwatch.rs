//! Times the launches of programs that are being tuned, and gives each run the same buffers.
//!
//! A workload often writes to buffers that outlive it. A candidate that computed nothing would find
//! the right result there, left by the one before, and would win. So the first run notes what each
//! buffer holds at the first launch that may write it, and later runs get that back at that launch.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::Program;
use crate::{
    error::Result,
    ffi::OwnedEvent,
    memory::{Region, RegionId, Snapshots},
    queue::{Context, Event, Queue},
};

/// Shared by all candidates of one search.
pub(crate) struct Stopwatch {
    queue: Queue,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The launches of the present run. `None` between runs.
    launches: Option<Vec<Event>>,
    /// The buffers that the present or latest run may have written.
    written: HashSet<RegionId>,
    has_run: bool,
    snapshots: Snapshots,
}

impl Stopwatch {
    #[inline]
    pub(crate) fn new(context: &Context) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            queue: Queue::profiled(context)?,
            state: Mutex::default(),
        }))
    }

    /// The queue on which the candidates' kernels start out.
    pub(crate) fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Starts a run, which is one call of the workload.
    #[inline]
    pub(crate) fn start(&self) {
        let mut state = self.lock();
        state.launches = Some(Vec::new());
        state.written.clear();
    }

    /// Ends the run, and gives its launches.
    #[inline]
    pub(crate) fn stop(&self) -> Vec<Event> {
        let mut state = self.lock();
        state.has_run = true;
        state.launches.take().unwrap_or_default()
    }

    /// Frees the snapshots of the buffers that the latest run has not written.
    #[inline]
    pub(crate) fn forget_unused_buffers(&self) {
        let State {
            written, snapshots, ..
        } = &mut *self.lock();
        snapshots.retain(|id| written.contains(id));
    }

    /// Call this before a launch, with each buffer that it may write.
    pub(crate) fn prepare(&self, buffer: &Region) -> Result<()> {
        let state = &mut *self.lock();
        match state.launches.is_some() && state.written.insert(buffer.id()) {
            false => Ok(()),
            true if state.has_run => state.snapshots.restore(buffer),
            true => (state.snapshots.take(buffer))
                .map_err(|error| error.context("tuning cannot keep a copy of a buffer")),
        }
    }

    pub(crate) fn launched(&self, event: &OwnedEvent, queue: &Queue) -> Result<()> {
        if let Some(launches) = &mut self.lock().launches {
            let event = Event::new(event.try_clone()?, queue.context(), queue.state());
            launches.push(event);
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Program {
    /// Has the launches of the kernels that are made from now on timed.
    #[inline]
    pub(crate) fn time_with(&self, stopwatch: &Arc<Stopwatch>) {
        self.0.stopwatch.get_or_init(|| stopwatch.clone());
    }

    pub(crate) fn stopwatch(&self) -> Option<&Stopwatch> {
        self.0.stopwatch.get().map(|stopwatch| &**stopwatch)
    }

    /// The queue on which its kernels start out.
    pub(crate) fn first_queue(&self) -> Queue {
        let timed = self.stopwatch().map(|stopwatch| stopwatch.queue.clone());
        timed.unwrap_or_else(|| self.context().queue())
    }
}
