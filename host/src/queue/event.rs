//! Events and their times.

use std::{fmt, mem, sync::Arc, time::Duration};

use opencl3::event as cl;

use super::{Context, Queue, QueueState, failures::failure};
use crate::{
    error::{Error, ErrorKind, Result},
    ffi::OwnedEvent,
};

/// The end of one command. Dropping it neither waits for the command nor stops it.
///
/// It can be cloned, and awaited on any executor, by value or by reference.
pub struct Event {
    /// A clone for which the driver refused a reference has that error, and fails at each use.
    handle: Result<OwnedEvent>,
    /// An adopted event has none, and was flushed when it was adopted.
    queue: Option<Arc<QueueState>>,
    context: Context,
}

/// When a command passed each stage, on the device's clock; from [`Event::profile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// When the host enqueued it.
    pub queued: Duration,
    /// When the driver handed it to the device.
    pub submitted: Duration,
    /// When it began to run.
    pub started: Duration,
    /// When it was done.
    pub ended: Duration,
}

impl Profile {
    /// How long the command ran.
    pub fn duration(&self) -> Duration {
        self.ended.saturating_sub(self.started)
    }
}

impl Event {
    pub(crate) fn new(handle: OwnedEvent, context: &Context, queue: &Arc<QueueState>) -> Self {
        Self {
            handle: Ok(handle),
            queue: Some(queue.clone()),
            context: context.clone(),
        }
    }

    /// Waits for the command.
    ///
    /// # Errors
    /// The command or an earlier launch has failed.
    pub fn wait(&self) -> Result<()> {
        self.conclude()?;
        self.context.after_wait()
    }

    /// Like [`wait`](Self::wait), without the context's deferred work, which a task has no time for.
    /// A future calls it when the command has ended, since only a wait makes its writes visible.
    pub(super) fn conclude(&self) -> Result<()> {
        let waited = self.block();
        self.context.abandoned().sweep();
        // The status says more than the wait's own error.
        self.outcome(self.handle()?.status()?).and(waited)
    }

    /// Whether the command is done, without waiting for it.
    ///
    /// # Errors
    /// The command or an earlier launch has failed.
    pub fn is_done(&self) -> Result<bool> {
        self.flush()?;
        let status = self.handle()?.status()?;
        if status > cl::CL_COMPLETE {
            return self.context.failures().check_ended().map(|()| false);
        }
        self.outcome(status).map(|()| true)
    }

    /// Waits for the command, and returns its times.
    ///
    /// # Errors
    /// The command has failed, its queue is not [profiled](Queue::profiled), or the driver keeps
    /// no times.
    pub fn profile(&self) -> Result<Profile> {
        // Oclgrind and rusticl answer for any queue, so a program would work only there.
        if let Some(queue) = &self.queue
            && !queue.is_profiled()?
        {
            return Err(Error::invalid(
                "only commands on a `Queue::profiled` have times",
            ));
        }
        self.wait()?;
        let device = self
            .queue
            .as_ref()
            .map_or(self.context.device(), |queue| queue.device());
        let Some([queued, submitted, started, ended]) = self.handle()?.times(device.clock())?
        else {
            let message = format!("{device} does not time its commands");
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        Ok(Profile {
            queued,
            submitted,
            started,
            ended,
        })
    }

    /// Adopts an event of `opencl3`, which stays usable there.
    ///
    /// # Errors
    /// The event belongs to another context.
    pub fn from_opencl3(context: &Context, event: &cl::Event) -> Result<Self> {
        let handle = OwnedEvent::from_opencl3(event)?;
        if handle.info(cl::CL_EVENT_CONTEXT).value::<usize>()? != context.handle().address() {
            return Err(Error::invalid(
                "cannot adopt an event that belongs to another context",
            ));
        }
        handle.flush_its_queue()?;
        Ok(Self {
            handle: Ok(handle),
            queue: None,
            context: context.clone(),
        })
    }

    /// This event as `opencl3` wraps it, with a reference of its own.
    ///
    /// # Errors
    /// `opencl3` cannot load the OpenCL library that clbake uses.
    pub fn to_opencl3(&self) -> Result<cl::Event> {
        self.flush()?;
        self.handle()?.to_opencl3()
    }

    /// Waits, and says whether the command is known to have ended, well or badly.
    pub(crate) fn wait_until_ended(&self) -> bool {
        self.block().is_ok() || self.handle().is_ok_and(OwnedEvent::has_ended)
    }

    /// Has the context keep the command's queue, and `memory`, for as long as the command needs them.
    pub(crate) fn abandon(&self, memory: Option<Box<dyn Send>>) {
        let Some(queue) = &self.queue else {
            return mem::forget(memory);
        };
        match self.handle().and_then(OwnedEvent::try_clone) {
            Ok(event) => self.context.abandoned().keep(event, queue.clone(), memory),
            // There is no telling when the driver is done with it.
            Err(_) => mem::forget(memory),
        }
    }

    pub(super) fn handle(&self) -> Result<&OwnedEvent> {
        self.handle.as_ref().map_err(Error::clone)
    }

    pub(super) fn context(&self) -> &Context {
        &self.context
    }

    /// The event, ready for a wait list on `queue`.
    pub(crate) fn awaited_by(&self, queue: &Queue) -> Result<&OwnedEvent> {
        if self.context != *queue.context() {
            return Err(Error::invalid(
                "cannot wait for an event of another context on the device. Use `Event::wait`.",
            ));
        }
        if self
            .queue
            .as_ref()
            .is_some_and(|own| !Arc::ptr_eq(own, queue.state()))
        {
            self.flush()?;
        }
        self.handle()
    }

    pub(super) fn flush(&self) -> Result<()> {
        self.queue
            .as_ref()
            .map_or(Ok(()), |queue| queue.handle().flush())
    }

    fn block(&self) -> Result<()> {
        self.flush()?;
        self.handle()?.wait()
    }

    fn outcome(&self, status: i32) -> Result<()> {
        let failures = self.context.failures();
        if status < 0 {
            // If the command was a watched launch, that error is better: it names the kernel.
            failures.check()?;
            failures.record(failure("a command", status));
        }
        failures.check()
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self {
            handle: self.handle().and_then(OwnedEvent::try_clone),
            queue: self.queue.clone(),
            context: self.context.clone(),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
