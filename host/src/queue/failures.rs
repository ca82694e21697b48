//! Finds launches that were accepted and then failed.
//!
//! PoCL 7.1 compiles a kernel for each work shape just before it runs. If that fails, it skips the
//! kernel and only the launch's event says so: the enqueue, the next read and `clFinish` succeed.
//! An event for every launch would slow a GPU down. So a kernel asks for one only when a launch could
//! fail in a new way, and hands it to [`Failures::watch`]. Whatever waits for the device then calls
//! [`Failures::check`], which looks at those events.
//!
//! A failure is final for the context, since there is no telling what data it has spoilt. That is
//! also why it is enough to watch the first launch of each shape.
//!
//! Every launch of a guarded copy is watched too, so that its [`Report`] is read once it has ended.
//! That failure is not final: nothing was touched that the launch could not have written anyway.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clbake_lean::PushAll;
use opencl3::event::CL_COMPLETE;

use super::{QueueState, Report};
use crate::{
    device::Device,
    error::{Code, Error, ErrorKind, Result},
    ffi::OwnedEvent,
};

/// A context's first failure, and the watched launches that may yet fail.
pub(crate) struct Failures {
    state: Mutex<State>,
    events_complete_late: bool,
}

struct State {
    /// One for each queue that has any, and spare ones.
    backlogs: Vec<Backlog>,
    ended: Ended,
}

/// What is left of the launches that have been seen to end.
#[derive(Default)]
struct Ended {
    failure: Option<Error>,
    /// The reports that they may have written, and that have not been read since.
    reports: VecDeque<Arc<Report>>,
}

/// A launch that has an event.
pub(crate) struct WatchedLaunch {
    pub event: OwnedEvent,
    pub kernel: Arc<str>,
    /// Whether the driver may have to compile the kernel for it.
    pub has_new_shape: bool,
    /// Set if it is of a guarded copy.
    pub report: Option<Arc<Report>>,
}

/// The watched launches of one queue that have not been seen to end.
struct Backlog {
    queue: usize,
    /// They end in this order.
    launches: VecDeque<WatchedLaunch>,
}

impl Failures {
    pub(super) fn new(devices: &[Device]) -> Self {
        Self {
            state: Mutex::new(State {
                backlogs: vec![Backlog::new()],
                ended: Ended::default(),
            }),
            events_complete_late: devices[0].quirks().completes_events_late,
        }
    }

    pub(crate) fn watch(&self, queue: &QueueState, launch: WatchedLaunch) {
        let State { backlogs, ended } = &mut *self.lock();
        let queue = queue.handle().address();
        let index = backlogs.iter().position(|backlog| backlog.queue == queue);
        let index = index.or_else(|| backlogs.iter_mut().position(|backlog| backlog.sweep(ended)));
        let index = index.unwrap_or_else(|| {
            backlogs.push(Backlog::new());
            backlogs.len() - 1
        });
        let backlog = &mut backlogs[index];
        if backlog.launches.len() == backlog.launches.capacity() {
            backlog.sweep(ended);
        }
        backlog.queue = queue;
        backlog.launches.push_back(launch);
    }

    /// Fails if any launch has. After a wait, that covers every launch that was waited for.
    pub(crate) fn check(&self) -> Result<()> {
        if self.events_complete_late {
            for event in self.events_of(|launch| launch.report.is_some()) {
                event.catch_up();
            }
        }
        self.check_ended()
    }

    /// Fails if a launch has, of those whose events say that they have ended. It never waits for one.
    pub(super) fn check_ended(&self) -> Result<()> {
        let State { backlogs, ended } = &mut *self.lock();
        for backlog in backlogs {
            backlog.sweep(ended);
        }
        ended.failure.clone().map_or(Ok(()), Err)?;
        while let Some(report) = ended.reports.pop_front() {
            report.read()?;
        }
        Ok(())
    }

    /// The events of the launches at a new shape that have not been seen to end.
    pub(super) fn new_shapes(&self) -> Vec<OwnedEvent> {
        self.events_of(|launch| launch.has_new_shape)
    }

    fn events_of(&self, is_wanted: fn(&&WatchedLaunch) -> bool) -> Vec<OwnedEvent> {
        let mut events = Vec::new();
        for backlog in &self.lock().backlogs {
            for launch in backlog.launches.iter().filter(is_wanted) {
                events.push_all(launch.event.try_clone().ok());
            }
        }
        events
    }

    #[cold]
    pub(crate) fn record(&self, error: Error) {
        self.lock().ended.failure.get_or_insert(error);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backlog {
    fn new() -> Self {
        Self {
            queue: 0,
            launches: VecDeque::with_capacity(64),
        }
    }

    /// Lets go of the events that have ended, and says whether that was all of them.
    fn sweep(&mut self, ended: &mut Ended) -> bool {
        while let Some(WatchedLaunch { event, kernel, .. }) = self.launches.front() {
            let error = match event.status() {
                Ok(CL_COMPLETE) => None,
                Ok(code) if code < 0 => Some(failure(format_args!("kernel `{kernel}`"), code)),
                Ok(_) => return false,
                Err(error) => {
                    Some(error.context(format!("cannot tell whether kernel `{kernel}` ran")))
                }
            };
            ended.failure = ended.failure.take().or(error);
            if let Some(report) = self.launches.pop_front().and_then(|launch| launch.report)
                && !ended.reports.iter().any(|due| Arc::ptr_eq(due, &report))
            {
                ended.reports.push_back(report);
            }
        }
        true
    }
}

/// The error for `what`, whose event has the status `code`.
pub(super) fn failure(what: impl fmt::Display, code: i32) -> Error {
    let how = match code {
        // PoCL's status for any failure, which as a code would read CL_DEVICE_NOT_FOUND.
        -1 => {
            "for a reason that the driver does not give (PoCL prints it with POCL_DEBUG=err)".into()
        }
        _ => format!("with {}", Code(code)),
    };
    let message = format!(
        "{what} was enqueued, and then failed {how}. Nothing in this context can be trusted now: \
         make a new one."
    );
    Error::new(ErrorKind::LaunchFailed, message).with_code(code)
}
