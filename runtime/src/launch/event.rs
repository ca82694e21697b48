//! Events and their times.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;

use opencl3::event as cl;

use super::watch::failure;
use super::{Line, Queue};
use crate::ffi::{self, OwnedEvent, cl_command_queue, library};
use crate::{Context, Error, ErrorKind, Result};

/// The end of one command. Dropping it neither waits for the command nor stops it.
pub struct Event {
    handle: OwnedEvent,
    /// An adopted event has none, and was flushed when it was adopted.
    line: Option<Arc<Line>>,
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
    pub(crate) fn new(handle: OwnedEvent, context: &Context, line: &Arc<Line>) -> Self {
        Self {
            handle,
            line: Some(line.clone()),
            context: context.clone(),
        }
    }

    /// Waits for the command.
    ///
    /// # Errors
    /// The command or an earlier launch has failed.
    pub fn wait(&self) -> Result<()> {
        let waited = self.block();
        // The status says more than the wait's own error.
        self.outcome(status(&self.handle)?).and(waited)
    }

    /// Whether the command is done, without waiting for it.
    ///
    /// # Errors
    /// The command or an earlier launch has failed.
    pub fn is_done(&self) -> Result<bool> {
        self.flush()?;
        let status = status(&self.handle)?;
        self.outcome(status).map(|()| status == cl::CL_COMPLETE)
    }

    /// Waits for the command, and returns its times.
    ///
    /// # Errors
    /// The command has failed, its queue is not [profiled](Queue::profiled), or the driver keeps
    /// no times.
    pub fn profile(&self) -> Result<Profile> {
        // Oclgrind and rusticl answer for any queue, so a program would work only there.
        if let Some(line) = &self.line
            && !line.is_profiled()?
        {
            return Err(Error::invalid(
                "only commands on a `Queue::profiled` have times",
            ));
        }
        self.wait()?;
        let time = |name| {
            // SAFETY: the event is live, and `query` describes its own buffer.
            ffi::query("clGetEventProfilingInfo", &|room, value, size| unsafe {
                ffi::clGetEventProfilingInfo(self.handle.raw(), name, room, value, size)
            })
            .map(Duration::from_nanos)
        };
        let profile = Profile {
            queued: time(cl::CL_PROFILING_COMMAND_QUEUED)?,
            submitted: time(cl::CL_PROFILING_COMMAND_SUBMIT)?,
            started: time(cl::CL_PROFILING_COMMAND_START)?,
            ended: time(cl::CL_PROFILING_COMMAND_END)?,
        };
        // rusticl 22.3 gives every command the times 0, 1, 2 and 3.
        if profile.queued.is_zero() && profile.ended == Duration::from_nanos(3) {
            let message = format!("{} does not time its commands", self.context.device());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(profile)
    }

    /// Adopts an event of `opencl3`, which stays usable there.
    ///
    /// # Errors
    /// The event belongs to another context.
    pub fn from_opencl3(context: &Context, event: &cl::Event) -> Result<Self> {
        library::check_shared_with_opencl3()?;
        // SAFETY: the wrapper keeps its event alive.
        let handle = unsafe { OwnedEvent::retain(event.get())? };
        if info::<usize>(&handle, cl::CL_EVENT_CONTEXT)? != context.raw() as usize {
            return Err(Error::invalid(
                "cannot adopt an event that belongs to another context",
            ));
        }
        let queue: usize = info(&handle, cl::CL_EVENT_COMMAND_QUEUE)?;
        if queue != 0 && status(&handle)? == cl::CL_QUEUED {
            // SAFETY: a queue lives for as long as it holds a command.
            ffi::check("clFlush", unsafe {
                ffi::clFlush(queue as cl_command_queue)
            })?;
        }
        Ok(Self {
            handle,
            line: None,
            context: context.clone(),
        })
    }

    /// This event as `opencl3` wraps it, with a reference of its own.
    ///
    /// # Errors
    /// `opencl3` cannot load the OpenCL library that clbake uses.
    pub fn to_opencl3(&self) -> Result<cl::Event> {
        library::check_shared_with_opencl3()?;
        self.flush()?;
        // SAFETY: the event is live. The wrapper releases the reference that is taken here.
        ffi::check("clRetainEvent", unsafe {
            ffi::clRetainEvent(self.handle.raw())
        })?;
        Ok(cl::Event::new(self.handle.raw()))
    }

    /// Waits, and says whether the command is known to have ended, well or badly.
    pub(crate) fn outlast(&self) -> bool {
        self.block().is_ok() || status(&self.handle).is_ok_and(|status| status <= cl::CL_COMPLETE)
    }

    /// The event, ready for a wait list on `queue`.
    pub(super) fn awaited_by(&self, queue: &Queue) -> Result<&OwnedEvent> {
        if self.context != *queue.context() {
            return Err(Error::invalid(
                "cannot wait for an event of another context on the device. Use `Event::wait`.",
            ));
        }
        if self
            .line
            .as_ref()
            .is_some_and(|line| !Arc::ptr_eq(line, queue.line()))
        {
            self.flush()?;
        }
        Ok(&self.handle)
    }

    fn flush(&self) -> Result<()> {
        self.line.as_ref().map_or(Ok(()), |line| line.flush())
    }

    fn block(&self) -> Result<()> {
        self.flush()?;
        wait(&self.handle)
    }

    fn outcome(&self, status: i32) -> Result<()> {
        let watch = self.context.watch();
        if status < 0 {
            // A watched launch, which has a name, makes the better error.
            watch.check()?;
            watch.fail(failure("a command", status));
        }
        watch.check()
    }
}

/// Blocks the host until the command, which is flushed, has ended.
pub(super) fn wait(event: &OwnedEvent) -> Result<()> {
    // SAFETY: the event is live.
    ffi::check("clWaitForEvents", unsafe {
        ffi::clWaitForEvents(1, &event.raw())
    })
}

/// Positive while the command is under way, zero when it is done, and negative if it failed.
pub(super) fn status(event: &OwnedEvent) -> Result<i32> {
    info(event, cl::CL_EVENT_COMMAND_EXECUTION_STATUS)
}

fn info<T: Pod>(event: &OwnedEvent, name: u32) -> Result<T> {
    // SAFETY: the event is live, and `query` describes its own buffer.
    ffi::query("clGetEventInfo", &|room, value, size| unsafe {
        ffi::clGetEventInfo(event.raw(), name, room, value, size)
    })
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
