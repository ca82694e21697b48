//! Contexts: the devices that share buffers and programs.

use std::{
    any::Any,
    fmt, mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use clbake_lean::Collect;
use opencl3::command_queue::{CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CommandQueue};

use super::{Failures, Queue, QueueState, abandoned::Abandoned, check_in_order, exit};
use crate::{
    device::Device,
    error::{Error, Result},
    ffi::{self, OwnedContext, OwnedQueue},
};

/// One or more devices, with the buffers and programs made for them and an in-order queue.
///
/// Cheap to clone, and shared freely between threads. Whatever was made from a context keeps it
/// alive. Two contexts are equal if one is a clone of the other.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

/// Fields drop in order. Every further queue has finished by then, since it holds the context, or
/// else it is among the abandoned. They and the context's own queue go first, so all that follows
/// them outlasts every command.
struct Inner {
    abandoned: Abandoned,
    queue: Arc<QueueState>,
    /// Keeps the context's own queue [open](QueueState::is_open).
    open: Arc<()>,
    failures: Arc<Failures>,
    deferred: Mutex<Vec<Arc<dyn Deferred>>>,
    /// At most one value of each type; see [`Context::attached`].
    attached: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    handle: OwnedContext,
    /// The queue's device comes first.
    devices: Vec<Device>,
}

/// Work of a higher layer that can be done only once some commands have finished.
pub(crate) trait Deferred: Send + Sync {
    /// Does the work if its time has come. Returns false to be asked again after the next wait.
    fn try_now(&self) -> bool;
}

impl Context {
    /// A context on the best device, or on the one that `CLBAKE_DEVICE` names; see
    /// [`Device::best`].
    ///
    /// # Errors
    /// There is no library, platform or matching device, or the driver refuses the context.
    pub fn new() -> Result<Self> {
        Self::from_device(&Device::best()?)
    }

    /// A context on `device`.
    ///
    /// # Errors
    /// The driver refuses the context or its queue.
    pub fn from_device(device: &Device) -> Result<Self> {
        Self::from_devices(std::slice::from_ref(device))
    }

    /// A context on several devices of one platform. Programs are built for each of them, and the
    /// context's own queue is on the first.
    ///
    /// # Errors
    /// The list is empty, repeats a device or spans platforms, or the driver refuses it.
    pub fn from_devices(devices: &[Device]) -> Result<Self> {
        let first = check_devices(devices)?;
        let failed = |error: Error| error.context(format!("cannot create a context on {first}"));
        prepare_for(first).map_err(failed)?;
        let handles = devices.iter().map_vec(Device::handle);
        let handle = OwnedContext::create(first.platform().handle(), &handles).map_err(failed)?;
        let queue = handle.create_queue(first.handle(), 0).map_err(failed)?;
        Ok(Self::assemble(handle, queue, devices.to_vec()))
    }

    /// Adopts a context and a queue of `opencl3`, which stay usable there. What is enqueued on
    /// either side runs in order, on that one queue.
    ///
    /// # Errors
    /// The queue is out-of-order or belongs to another context, or `opencl3` has loaded another
    /// OpenCL library than [`load_library`](crate::load_library) did.
    #[inline]
    pub fn from_opencl3(context: &opencl3::context::Context, queue: &CommandQueue) -> Result<Self> {
        let handle = OwnedContext::from_opencl3(context)?;
        let queue = OwnedQueue::from_opencl3(queue)?;
        if queue.info(CL_QUEUE_CONTEXT).value::<usize>()? != handle.address() {
            return Err(Error::invalid(
                "cannot adopt a queue that belongs to another context",
            ));
        }
        check_in_order(&queue)?;
        let first: usize = queue.info(CL_QUEUE_DEVICE).value()?;
        let mut addresses = handle.device_addresses()?;
        addresses.retain(|&address| address != first);
        addresses.insert(0, first);
        let device = |address| Device::of_context(&handle, address);
        let devices = addresses.into_iter().map(device).collect_ok()?;
        prepare_for(&devices[0])?;
        Ok(Self::assemble(handle, queue, devices))
    }

    /// This context as `opencl3` wraps it, with a reference of its own.
    ///
    /// # Errors
    /// `opencl3` cannot load the OpenCL library that clbake uses.
    pub fn to_opencl3(&self) -> Result<opencl3::context::Context> {
        let devices = self.devices().iter().map_vec(Device::handle);
        self.handle().to_opencl3(&devices)
    }

    /// The device of the context's own queue.
    pub fn device(&self) -> &Device {
        &self.0.devices[0]
    }

    /// All devices, starting with [`device`](Self::device).
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// The context's own queue, on which kernels start out.
    pub fn queue(&self) -> Queue {
        Queue {
            state: self.0.queue.clone(),
            _open: self.0.open.clone(),
            context: self.clone(),
        }
    }

    /// Waits for every command on the context's own queue. Reading a buffer needs no such call.
    ///
    /// # Errors
    /// A command has failed.
    pub fn finish(&self) -> Result<()> {
        self.queue().finish()
    }

    #[inline]
    pub(crate) fn handle(&self) -> &OwnedContext {
        &self.0.handle
    }

    #[inline]
    pub(crate) fn own_queue(&self) -> &Arc<QueueState> {
        &self.0.queue
    }

    #[inline]
    pub(crate) fn failures(&self) -> &Failures {
        &self.0.failures
    }

    /// Has `work` tried after each wait for the device, and a last time when the context is dropped.
    pub(crate) fn defer(&self, work: Arc<dyn Deferred>) {
        self.0.deferred().push(work);
    }

    /// Call this whenever the application's thread has been blocked on the device, with no lock held.
    /// It fails if a launch has, and otherwise does the work that was deferred, which can take a while.
    pub(crate) fn after_wait(&self) -> Result<()> {
        self.abandoned().sweep();
        self.failures().check()?;
        self.0.try_deferred();
        Ok(())
    }

    pub(crate) fn abandoned(&self) -> &Abandoned {
        &self.0.abandoned
    }

    /// This context's one `T`, in which a higher layer keeps what it needs for each context. It is
    /// made on first use, and dropped with the context, after the last command has finished. It must
    /// not hold the context, or neither is ever dropped.
    pub(crate) fn attached<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut all = self
            .0
            .attached
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for one in all.iter() {
            if let Ok(found) = one.clone().downcast() {
                return found;
            }
        }
        let new = Arc::<T>::default();
        all.push(new.clone());
        new
    }

    fn assemble(handle: OwnedContext, queue: OwnedQueue, devices: Vec<Device>) -> Self {
        let (open, failures) = (Arc::new(()), Arc::new(Failures::new(&devices)));
        if devices[0].quirks().compiles_each_shape {
            exit::add_context(&failures);
        }
        Self(Arc::new(Inner {
            abandoned: Abandoned::default(),
            queue: QueueState::own(queue, &devices[0], &open),
            open,
            failures,
            deferred: Mutex::default(),
            attached: Mutex::default(),
            handle,
            devices,
        }))
    }
}

impl Inner {
    fn try_deferred(&self) {
        let mut work = mem::take(&mut *self.deferred());
        work.retain(|work| !work.try_now());
        if !work.is_empty() {
            self.deferred().append(&mut work);
        }
    }

    fn deferred(&self) -> MutexGuard<'_, Vec<Arc<dyn Deferred>>> {
        self.deferred.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if !self.deferred().is_empty() && self.queue.handle().finish().is_ok() {
            self.try_deferred();
        }
    }
}

/// Gives the first device, if the devices can share a context.
fn check_devices(devices: &[Device]) -> Result<&Device> {
    let first = devices.first();
    let first = first.ok_or_else(|| Error::invalid("a context needs at least one device"))?;
    for (index, device) in devices.iter().enumerate() {
        if device.platform() != first.platform() {
            return Err(Error::invalid(format!(
                "{first} and {device} are of different platforms, so they cannot share a context. \
                 Create one for each."
            )));
        }
        if devices[..index].contains(device) {
            return Err(Error::invalid(format!(
                "{device} is listed twice for one context"
            )));
        }
    }
    Ok(first)
}

/// Turns on the restrictions that the device's driver needs from its first context on.
fn prepare_for(device: &Device) -> Result<()> {
    if device.quirks().fails_after_fork {
        if device.platform().is_inherited() {
            return Err(ffi::fork_error());
        }
        ffi::refuse_calls_after_fork();
    }
    if device.quirks().crashes_on_concurrent_calls {
        ffi::serialise_calls();
    }
    Ok(())
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("devices", &self.devices())
            .finish_non_exhaustive()
    }
}
