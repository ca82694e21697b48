//! Events.

use std::{ffi::c_void, marker::PhantomData};

use opencl3::event::{CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_COMMAND_QUEUE, CL_QUEUED};

use super::{OwnedEvent, call};
use crate::error::Result;

/// A borrowed event. A slice of these is a wait list as the driver takes it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct EventRef<'a>(*mut c_void, PhantomData<&'a OwnedEvent>);

impl OwnedEvent {
    pub(crate) fn borrow(&self) -> EventRef<'_> {
        EventRef(self.raw(), PhantomData)
    }

    /// Blocks the host until the command has ended. Its queue must have been flushed.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the list has the one event that is counted.
        unsafe { call!(clWaitForEvents(1, &self.raw())) }
    }

    /// Positive while the command is under way, zero when it is done, and negative if it failed.
    pub(crate) fn status(&self) -> Result<i32> {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value()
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
