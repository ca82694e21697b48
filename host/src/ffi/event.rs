//! Events.

use std::{ffi::c_void, marker::PhantomData, time::Duration};

use opencl3::event::{
    self as cl, CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_COMMAND_QUEUE, CL_QUEUED,
    CL_RUNNING, CL_SUBMITTED,
};

use super::{OwnedEvent, call, keep_code_loaded, recording};
use crate::error::Result;

/// A borrowed event. A slice of these is a wait list as the driver takes it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct EventRef<'a>(*mut c_void, PhantomData<&'a OwnedEvent>);

/// What a device's profiling times count.
#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Nanoseconds,
    /// 24 of them make a microsecond.
    Ticks,
}

impl OwnedEvent {
    pub(crate) fn borrow(&self) -> EventRef<'_> {
        EventRef(self.raw(), PhantomData)
    }

    /// Blocks the host until the command has ended. Its queue must have been flushed.
    pub(crate) fn wait(&self) -> Result<()> {
        let waited = self.wait_unrecorded();
        recording::write_ended();
        waited
    }

    fn wait_unrecorded(&self) -> Result<()> {
        // SAFETY: the list has the one event that is counted.
        unsafe { call!(clWaitForEvents(1, &self.raw())) }
    }

    /// For a driver that completes events late: makes the status final if a wait for a later command
    /// may have covered this one, which has then at least been submitted.
    pub(crate) fn catch_up(&self) {
        if let Ok(CL_SUBMITTED | CL_RUNNING) = self.status() {
            // The status tells if it has failed.
            let _ = self.wait_unrecorded();
        }
    }

    /// When the command, which has ended, was queued, was submitted, started and ended. `None` if the
    /// driver only pretends to know.
    pub(crate) fn times(&self, clock: Clock) -> Result<Option<[Duration; 4]>> {
        let time = |name| self.profiling_info(name).value::<u64>();
        let times = [
            time(cl::CL_PROFILING_COMMAND_QUEUED)?,
            time(cl::CL_PROFILING_COMMAND_SUBMIT)?,
            time(cl::CL_PROFILING_COMMAND_START)?,
            time(cl::CL_PROFILING_COMMAND_END)?,
        ];
        let duration = |count| match clock {
            Clock::Nanoseconds => Duration::from_nanos(count),
            Clock::Ticks => Duration::from_nanos(count) * 125 / 3,
        };
        // rusticl 22.3 gives every command these.
        Ok((times != [0, 1, 2, 3]).then(|| times.map(duration)))
    }

    /// Positive while the command is under way, zero when it is done, and negative if it failed.
    pub(crate) fn status(&self) -> Result<i32> {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value()
    }

    /// Whether the command is known to have ended, well or badly.
    pub(crate) fn has_ended(&self) -> bool {
        self.status().is_ok_and(|status| status <= CL_COMPLETE)
    }

    /// Has the driver run `callback` once the command has ended. The driver may hold its own locks
    /// then, so the callback must not call it or wait for anything. If the command had ended before
    /// this call, the callback may never run.
    pub(crate) fn on_end<F: FnOnce() + Send + 'static>(&self, callback: F) -> Result<()> {
        extern "system" fn run<F: FnOnce()>(_event: *mut c_void, _status: i32, data: *mut c_void) {
            // SAFETY: `data` is the box from below, and the driver makes each callback once.
            unsafe { Box::from_raw(data.cast::<F>())() }
        }
        keep_code_loaded();
        let data = Box::into_raw(Box::new(callback)).cast();
        // SAFETY: `run` matches `data`, and its code stays loaded. A failure leaks the box.
        unsafe { call!(clSetEventCallback(self.raw(), CL_COMPLETE, run::<F>, data)) }
    }

    /// Flushes the command's queue, if the command has not been submitted yet.
    pub(crate) fn flush_its_queue(&self) -> Result<()> {
        let queue: usize = self.info(CL_EVENT_COMMAND_QUEUE).value()?;
        if queue == 0 || self.status()? != CL_QUEUED {
            return Ok(());
        }
        // SAFETY: a queue lives for as long as it holds a command.
        unsafe { call!(clFlush(queue as _)) }
    }
}
