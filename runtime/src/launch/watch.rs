//! Finds launches that were accepted and then failed.
//!
//! PoCL 7.1 compiles a kernel for each work shape just before it runs. If that fails, it skips the
//! kernel and only the launch's event says so: the enqueue, the next read and `clFinish` succeed.
//! An event for every launch would cost a GPU dearly, so a kernel asks for one only when a launch
//! could fail in a new way ([`Tried`]), and whatever waits for the device looks at those events
//! ([`Watch`]).
//!
//! A failure is final for the context, since there is no telling what data it has spoilt. That is
//! also why one watched launch speaks for all later ones of its shape.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl3::event::CL_COMPLETE;

use super::event::status;
use super::limits::Shape;
use crate::error::Code;
use crate::ffi::OwnedEvent;
use crate::{Device, Error, ErrorKind, Result};

/// The watched launches of a context.
pub(crate) struct Watch(Mutex<State>);

struct State {
    /// Events that have not been seen to end, with their kernels' names.
    pending: Vec<(OwnedEvent, Arc<str>)>,
    failure: Option<Error>,
}

impl Watch {
    pub(super) fn new() -> Self {
        Self(Mutex::new(State {
            pending: Vec::with_capacity(64),
            failure: None,
        }))
    }

    pub(super) fn add(&self, event: OwnedEvent, kernel: &Arc<str>) {
        let mut state = self.lock();
        if state.pending.len() == state.pending.capacity() {
            state.sweep();
            // Keeps the sweeps rare when the device lags far behind.
            let left = state.pending.len();
            state.pending.reserve(left);
        }
        state.pending.push((event, kernel.clone()));
    }

    /// Fails if any launch has. Called after a wait, it covers all that the wait was behind.
    pub(crate) fn check(&self) -> Result<()> {
        let mut state = self.lock();
        state.sweep();
        state.failure.clone().map_or(Ok(()), Err)
    }

    #[cold]
    pub(crate) fn fail(&self, error: Error) {
        self.lock().failure.get_or_insert(error);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn sweep(&mut self) {
        self.pending.retain(|(event, kernel)| {
            let error = match status(event) {
                Ok(CL_COMPLETE) => return false,
                Ok(code) if code < 0 => failure(kernel, code),
                Ok(_) => return true,
                Err(error) => error.context(format!("cannot tell whether kernel `{kernel}` ran")),
            };
            self.failure.get_or_insert(error);
            false
        });
    }
}

fn failure(kernel: &str, code: i32) -> Error {
    let message = format!(
        "kernel `{kernel}` was enqueued, and then failed with {}. The driver may have said why on \
         stderr. Nothing in this context can be trusted now: make a new one.",
        Code(code)
    );
    Error::new(ErrorKind::LaunchFailed, message).with_code(code)
}

/// The shapes at which a kernel has had a watched launch.
pub(super) struct Tried {
    /// The latest comes first.
    shapes: [Option<Shape>; 8],
    compiles_each_shape: bool,
}

impl Tried {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            shapes: [None; 8],
            compiles_each_shape: device.platform().is_pocl(),
        }
    }

    #[inline]
    pub(super) fn covers(&self, shape: &Shape) -> bool {
        match self.compiles_each_shape {
            true => self
                .shapes
                .iter()
                .any(|tried| tried.as_ref() == Some(shape)),
            false => self.shapes[0].is_some(),
        }
    }

    pub(super) fn add(&mut self, shape: Shape) {
        self.shapes.rotate_right(1);
        self.shapes[0] = Some(shape);
    }
}
