//! The word in which the guarded copy of a kernel reports a check that has failed.
//!
//! The host reads it only when it has waited for the device anyway, so a launch costs no more than
//! its event. The read goes through a queue of its own, since the launch's queue may by then hold
//! commands that the application has not waited for.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use super::Context;
use crate::{
    error::{Error, ErrorKind, Result},
    ffi::{Host, OwnedMem, OwnedQueue},
};

/// It does not hold the context, which holds it.
pub(crate) struct Report {
    word: OwnedMem,
    reader: Arc<OwnedQueue>,
    kernel: Arc<str>,
    /// What each number but zero means.
    checks: &'static [String],
    is_spent: AtomicBool,
}

/// The queue on which a context reads its reports.
#[derive(Default)]
struct Reader(Mutex<Option<Arc<OwnedQueue>>>);

impl Report {
    /// `word` is a `uint` that is zero before the first launch.
    pub(crate) fn new(
        context: &Context,
        word: &OwnedMem,
        kernel: Arc<str>,
        checks: &'static [String],
    ) -> Result<Self> {
        let shared = context.attached::<Reader>();
        let mut shared = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = match &mut *shared {
            Some(reader) => reader,
            none => none.insert(
                context
                    .handle()
                    .create_queue(context.device().handle(), 0)?
                    .into(),
            ),
        };
        Ok(Self {
            word: word.try_clone()?,
            reader: reader.clone(),
            kernel,
            checks,
            is_spent: AtomicBool::new(false),
        })
    }

    /// Whether it has given an error. It is not cleared, as a launch may still be writing to it.
    pub(crate) fn is_spent(&self) -> bool {
        self.is_spent.load(Ordering::Relaxed)
    }

    /// Fails if a check has.
    pub(super) fn read(&self) -> Result<()> {
        let (kernel, mut number) = (&self.kernel, [0_u32]);
        let read = self
            .reader
            .transfer((&self.word, 0), Host::destination(&mut number));
        read.map_err(|error| {
            error.context(format!(
                "cannot tell whether kernel `{kernel}` stayed in bounds"
            ))
        })?;
        let Some(index) = number[0].checked_sub(1) else {
            return Ok(());
        };
        self.is_spent.store(true, Ordering::Relaxed);
        let what = self
            .checks
            .get(index as usize)
            .map_or("an access is out of bounds", String::as_str);
        let message = format!(
            "a guard in kernel `{kernel}` has failed: {what}. The access was left out, so what that \
             launch and those after it have written cannot be trusted."
        );
        Err(Error::new(ErrorKind::OutOfBounds, message))
    }
}
