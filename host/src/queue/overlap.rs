//! Keeps PoCL before version 6 from aborting over a kernel that is running.
//!
//! On a CPU it keeps several versions of the machine code for one kernel and local size: for larger
//! grids, for offsets, and a generic one that it makes when asked for the binary. It counts the
//! launches that are using each version. But a launch that ends lowers the count of whichever version
//! was used last, and an assertion fails if that count is already zero. The versions are shared by all
//! contexts of the process.
//!
//! So launches of a kernel may overlap only if they have one shape, and none may overlap the fetching
//! of its binary. A queue keeps its own launches apart, so a single queue needs no further command.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use clbake_lean::{Collect, PushAll};
use opencl3::event::CL_COMPLETE;

use super::Queue;
use crate::{
    device::Device,
    error::Result,
    ffi::{OwnedEvent, OwnedQueue, Shape},
};

/// The milliseconds for which a fetch first holds back new launches while it waits for older ones.
const FIRST_HOLD: u32 = 100;

/// By the name of the kernel, since only PoCL knows which programs it treats as one.
static GATES: Mutex<Vec<(String, Arc<Gate>)>> = Mutex::new(Vec::new());

/// Knows where kernels of one name may be running.
#[derive(Default)]
pub(crate) struct Gate(Mutex<Vec<Launches>>);

/// A kernel's launches on one queue, since that was last seen to have none left.
pub(crate) struct Launches {
    /// A [`QueueState`](super::QueueState) finishes its queue before it lets go of it.
    queue: Weak<OwnedQueue>,
    context: usize,
    /// `None` if they have several.
    shape: Option<Shape>,
    /// A marker behind the last of them, once one has been needed.
    end: Option<Arc<OwnedEvent>>,
}

impl Gate {
    /// `None` if the device needs none.
    pub(crate) fn of(device: &Device, kernel: &str) -> Option<Arc<Self>> {
        if !device.quirks().aborts_on_overlapping_launches {
            return None;
        }
        let mut gates = GATES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, gate)) = gates.iter().find(|(name, _)| name == kernel) {
            return Some(gate.clone());
        }
        gates.retain(|(_, gate)| Arc::strong_count(gate) > 1 || !gate.lock().is_empty());
        let gate = Arc::<Self>::default();
        gates.push((kernel.to_owned(), gate.clone()));
        Some(gate)
    }

    /// Puts a launch behind those that it must not overlap. Keep the guard until it is enqueued.
    #[inline(never)]
    pub(crate) fn enter(
        &self,
        queue: &Queue,
        shape: Shape,
    ) -> Result<MutexGuard<'_, Vec<Launches>>> {
        let (context, queue) = (queue.context().handle().address(), queue.state());
        let mut all = self.lock();
        let mut is_listed = false;
        for launches in all.iter_mut() {
            if launches.queue.as_ptr() == Arc::as_ptr(queue.handle()) {
                launches.shape.take_if(|old| *old != shape);
                launches.end = None;
                is_listed = true;
            } else if launches.shape != Some(shape)
                && let Some(end) = launches.end()?
            {
                if launches.context == context {
                    queue.wait_for(&end)?;
                } else {
                    // A failed command is reported to its own context.
                    let _ = end.wait();
                }
            }
        }
        if !is_listed && !queue.device().quirks().runs_commands_on_caller {
            all.push(Launches {
                queue: Arc::downgrade(queue.handle()),
                context,
                shape: Some(shape),
                end: None,
            });
        }
        Ok(all)
    }

    /// The launches that are not known to have ended.
    fn lock(&self) -> MutexGuard<'_, Vec<Launches>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|launches| {
            launches.queue.strong_count() > 0 && !launches.end.as_deref().is_some_and(has_ended)
        });
        all
    }
}

impl Launches {
    /// An event that they all precede, or `None` if their queue is gone.
    fn end(&mut self) -> Result<Option<Arc<OwnedEvent>>> {
        if self.end.is_none()
            && let Some(queue) = self.queue.upgrade()
        {
            self.end = Some(queue.marker()?.into());
        }
        Ok(self.end.clone())
    }
}

/// How long to wait for kernels that are running.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// For [`FIRST_HOLD`].
    Brief,
    Unlimited,
}

/// Calls `fetch` while none of `kernels` runs. Their names are sorted, which orders the locks. It
/// gives `None` if patience runs out.
///
/// A launch may be waiting for a user event, which its thread sets only after a further launch. So
/// new launches are held back for a limited time, which doubles until it covers a queue's backlog.
pub(crate) fn while_idle<T>(
    devices: &[Device],
    kernels: &[String],
    patience: Patience,
    fetch: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let gate = |kernel: &String| devices.iter().find_map(|device| Gate::of(device, kernel));
    let gates = kernels.iter().filter_map(gate).collect_vec();
    let mut hold = FIRST_HOLD;
    loop {
        let mut closed = gates.iter().map_vec(|gate| gate.lock());
        let mut ends = Vec::new();
        for launches in closed.iter_mut().flat_map(|all| all.iter_mut()) {
            ends.push_all(launches.end()?);
        }
        let mut waited = 0u32;
        while !ends.iter().all(|end| has_ended(end)) {
            waited = waited.saturating_add(1);
            if waited == hold {
                if patience == Patience::Brief {
                    return Ok(None);
                }
                closed.clear();
            }
            thread::sleep(Duration::from_millis(1));
        }
        if waited < hold {
            closed.iter_mut().for_each(|all| all.clear());
            return fetch().map(Some);
        }
        hold = hold.saturating_mul(2);
    }
}

/// An event whose status cannot be had would otherwise be awaited for ever.
fn has_ended(event: &OwnedEvent) -> bool {
    !event.status().is_ok_and(|status| status > CL_COMPLETE)
}
