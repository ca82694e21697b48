//! Awaiting an event, on any executor.

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{self, Poll, Waker},
};

use super::{Event, signal::Signal};
use crate::error::Result;

/// What `.await` makes of an [`Event`]. Its result is that of [`Event::wait`].
///
/// It works on any executor, and is woken by the driver. Dropping it neither waits for the command
/// nor stops it.
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture {
    event: Event,
    /// Set once the driver has been asked to call back.
    signal: Option<Arc<Signal>>,
    has_ended: bool,
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[inline]
    fn into_future(self) -> EventFuture {
        EventFuture {
            event: self,
            signal: None,
            has_ended: false,
        }
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[inline]
    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        if !self.has_ended && !self.check(task.waker())? {
            return Poll::Pending;
        }
        self.has_ended = true;
        Poll::Ready(self.event.conclude())
    }
}

impl EventFuture {
    /// Whether the command has ended. If it has not, `waker` is woken when it does.
    #[inline]
    fn check(&mut self, waker: &Waker) -> Result<bool> {
        let handle = self.event.handle()?;
        let signal = match &self.signal {
            Some(signal) => signal,
            None => {
                self.event.flush()?;
                if handle.has_ended() {
                    return Ok(true);
                }
                self.signal
                    .insert(Signal::at_end_of(handle, self.event.context())?)
            }
        };
        // The status is asked again, since there may be no callback for a command that ended first.
        Ok(signal.is_raised_or_wakes(waker) || handle.has_ended())
    }

    #[inline]
    pub(crate) fn event(&self) -> &Event {
        &self.event
    }
}

impl Drop for EventFuture {
    #[inline]
    fn drop(&mut self) {
        if let Some(signal) = &self.signal {
            signal.cancel();
        }
        if !self.has_ended {
            // A future that was never polled has not flushed its queue.
            let _ = self.event.flush();
            self.event.abandon(None);
        }
    }
}

impl fmt::Debug for EventFuture {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventFuture").finish_non_exhaustive()
    }
}
