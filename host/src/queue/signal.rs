//! Wakes a future when its command has ended.
//!
//! The driver calls back, and may hold its own locks meanwhile. A waker is the application's code: it
//! may poll its task on the spot, or drop it, and so call the driver. The callback therefore only
//! sends a message, and a thread of the context runs the waker. That thread ends with the context.
//!
//! Neither of them makes the driver do any work, so both are harmless in an exiting process.
//!
//! Two drivers make no callback for a command that fails. Only on those does the thread also read the
//! status of each awaited event, once a second, so that a failure is late but not lost.

use std::{
    panic,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    task::Waker,
    thread,
    time::{Duration, Instant},
};

use super::Context;
use crate::{
    error::{Error, ErrorKind, Result},
    ffi::{self, OwnedEvent},
};

const FAILURE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Tells one future that its command has ended. Wakers are run and dropped outside of the lock.
#[derive(Default)]
pub(super) struct Signal(Mutex<State>);

#[derive(Default)]
struct State {
    is_raised: bool,
    waker: Option<Waker>,
    /// The event, if the driver may let it fail without a callback.
    doubtful: Option<OwnedEvent>,
}

enum Message {
    Raise(Weak<Signal>),
    CheckForFailure(Weak<Signal>),
}

impl Signal {
    /// A signal that is raised when `event` ends, unless it has ended before this returns.
    #[inline]
    pub(super) fn at_end_of(event: &OwnedEvent, context: &Context) -> Result<Arc<Self>> {
        let thread = WakerThread::of(context)?;
        let signal = Arc::<Self>::default();
        if context.device().quirks().skips_callbacks_on_failure {
            signal.lock().doubtful = Some(event.try_clone()?);
            let _ = thread.send(Message::CheckForFailure(Arc::downgrade(&signal)));
        }
        // A callback that is never made must not keep the thread alive.
        let (thread, message) = (
            Arc::downgrade(&thread),
            Message::Raise(Arc::downgrade(&signal)),
        );
        event.on_end(move || drop(thread.upgrade().map(|thread| thread.send(message))))?;
        Ok(signal)
    }

    /// Whether it has been raised. If not, `waker` is woken when it is, and no earlier waker is.
    #[inline]
    pub(super) fn is_raised_or_wakes(&self, waker: &Waker) -> bool {
        let waker = waker.clone();
        let mut state = self.lock();
        let (is_raised, earlier) = (state.is_raised, state.waker.replace(waker));
        drop((state, earlier));
        is_raised
    }

    /// Lets go of the task and the event, on this thread.
    #[inline]
    pub(super) fn cancel(&self) {
        let mut state = self.lock();
        let held = (state.waker.take(), state.doubtful.take());
        drop((state, held));
    }

    #[inline]
    fn raise(&self) {
        let mut state = self.lock();
        state.is_raised = true;
        let waker = state.waker.take();
        drop(state);
        // One task's panic must not leave the others asleep.
        let _ = panic::catch_unwind(|| waker.map(Waker::wake));
    }

    /// Returns whether it has to be checked again.
    #[inline]
    fn raise_if_failed(&self) -> bool {
        let status = self.lock().doubtful.as_ref().map(OwnedEvent::status);
        match status {
            Some(Ok(1..)) => return true,
            Some(Ok(..0) | Err(_)) => self.raise(),
            Some(Ok(0)) | None => {}
        }
        false
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The way to a context's thread, once a future has needed it.
#[derive(Default)]
struct WakerThread(Mutex<Option<Arc<Sender<Message>>>>);

impl WakerThread {
    #[inline]
    fn of(context: &Context) -> Result<Arc<Sender<Message>>> {
        let this = context.attached::<Self>();
        let mut started = this.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sender) = &*started {
            return Ok(sender.clone());
        }
        ffi::keep_code_loaded();
        let (sender, messages) = mpsc::channel();
        let thread = thread::Builder::new().name("clbake-waker".into());
        thread.spawn(move || serve(&messages)).map_err(|error| {
            let message = format!("cannot start the thread that wakes futures: {error}");
            Error::new(ErrorKind::Io, message)
        })?;
        Ok(started.insert(sender.into()).clone())
    }
}

#[inline]
fn serve(messages: &Receiver<Message>) {
    let mut doubtful: Vec<Weak<Signal>> = Vec::new();
    let mut last_check = Instant::now();
    loop {
        let message = match doubtful.is_empty() {
            true => messages.recv().map_err(RecvTimeoutError::from),
            false => messages.recv_timeout(FAILURE_CHECK_INTERVAL),
        };
        match message {
            Ok(Message::Raise(signal)) => signal.upgrade().iter().for_each(|signal| signal.raise()),
            Ok(Message::CheckForFailure(signal)) => doubtful.push(signal),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if last_check.elapsed() >= FAILURE_CHECK_INTERVAL {
            last_check = Instant::now();
            doubtful.retain(|signal| {
                signal
                    .upgrade()
                    .is_some_and(|signal| signal.raise_if_failed())
            });
        }
    }
}
