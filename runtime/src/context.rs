//! Contexts: the devices that share buffers and programs.

use std::{fmt, ptr, sync::Arc};

use opencl3::{
    command_queue::{
        CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        CL_QUEUE_PROPERTIES, CommandQueue,
    },
    context::context::{CL_CONTEXT_DEVICES, CL_CONTEXT_PLATFORM},
};

use crate::{
    Cache, Device, Error, ErrorKind, Result, cache,
    ffi::{self, OwnedContext, OwnedQueue, cl_command_queue, cl_context, cl_device_id, library},
};

/// One or more devices, with the buffers and programs made for them and an in-order queue.
///
/// Cheap to clone, and shared freely between threads. Whatever was made from a context keeps it
/// alive. Two contexts are equal if one is a clone of the other.
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    // Fields drop in order, and the queue goes before its context.
    pub(crate) queues: crate::launch::Queues,
    handle: OwnedContext,
    /// The queue's device comes first.
    devices: Vec<Device>,
    cache: cache::Choice,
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
        prepare_for(first);
        let failed = |error: Error| error.context(format!("cannot create a context on {first}"));
        let ids: Vec<_> = devices.iter().map(Device::raw).collect();
        let properties = [CL_CONTEXT_PLATFORM, first.platform().raw() as isize, 0];
        // SAFETY: the devices are live, the properties end in 0, and each new object's one
        // reference goes to its handle.
        unsafe {
            let raw = ffi::create("clCreateContext", |status| {
                let (count, ids) = (ids.len() as u32, ids.as_ptr());
                ffi::clCreateContext(
                    properties.as_ptr(),
                    count,
                    ids,
                    ptr::null(),
                    ptr::null_mut(),
                    status,
                )
            });
            let handle = OwnedContext::from_raw(raw.map_err(failed)?);
            let raw = ffi::create("clCreateCommandQueue", |status| {
                ffi::clCreateCommandQueue(handle.raw(), first.raw(), 0, status)
            });
            let queue = OwnedQueue::from_raw(raw.map_err(failed)?);
            Self::assemble(handle, queue, devices.to_vec())
        }
    }

    /// Adopts a context and a queue of `opencl3`, which stay usable there. What is enqueued on
    /// either side runs in order, on that one queue.
    ///
    /// # Errors
    /// The queue is out-of-order or belongs to another context, or `opencl3` has loaded another
    /// OpenCL library than [`load_library`](crate::load_library) did.
    pub fn from_opencl3(context: &opencl3::context::Context, queue: &CommandQueue) -> Result<Self> {
        library::check_shared_with_opencl3()?;
        // SAFETY: the wrappers keep their objects alive, and these are of our library.
        unsafe { Self::adopt(context.get(), queue.get()) }
    }

    /// This context as `opencl3` wraps it, with a reference of its own.
    ///
    /// # Errors
    /// `opencl3` cannot load the OpenCL library that clbake uses.
    pub fn to_opencl3(&self) -> Result<opencl3::context::Context> {
        library::check_shared_with_opencl3()?;
        // SAFETY: the context is live. The wrapper releases the reference that is taken here.
        ffi::check("clRetainContext", unsafe {
            ffi::clRetainContext(self.raw())
        })?;
        let ids: Vec<_> = self.devices().iter().map(Device::raw).collect();
        Ok(opencl3::context::Context::new(self.raw(), &ids))
    }

    /// The device of the context's own queue.
    pub fn device(&self) -> &Device {
        &self.0.devices[0]
    }

    /// All devices, starting with [`device`](Self::device).
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// Chooses the cache for programs that are loaded from now on, or none, whatever the
    /// environment says. An Android application, which has no home folder, gets a cache this way.
    pub fn set_cache(&self, cache: Option<Cache>) {
        self.0.cache.set(cache);
    }

    /// The cache, or why there is none.
    pub(crate) fn cache(&self) -> Result<Cache, String> {
        self.0.cache.get()
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_context {
        self.0.handle.raw()
    }

    /// Takes references of its own to a context and to an in-order queue of it.
    ///
    /// # Safety
    /// Both are live objects of the loaded library.
    pub(crate) unsafe fn adopt(context: cl_context, queue: cl_command_queue) -> Result<Self> {
        const CALL: &str = "clGetCommandQueueInfo";
        let get = |name| {
            // SAFETY: the caller vouches for the queue, and the queries describe their own buffers.
            move |room, value, size| unsafe {
                ffi::clGetCommandQueueInfo(queue, name, room, value, size)
            }
        };
        if ffi::query::<usize>(CALL, &get(CL_QUEUE_CONTEXT))? != context as usize {
            return Err(invalid(
                "cannot adopt a queue that belongs to another context",
            ));
        }
        let properties: u64 = ffi::query(CALL, &get(CL_QUEUE_PROPERTIES))?;
        if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(invalid(
                "cannot adopt an out-of-order queue: clbake relies on commands running in order. \
                 Create one without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE.",
            ));
        }
        let first: usize = ffi::query(CALL, &get(CL_QUEUE_DEVICE))?;
        // SAFETY: the caller vouches for both objects, and the context keeps its devices alive.
        unsafe {
            let mut ids: Vec<usize> = ffi::query_list("clGetContextInfo", &|room, value, size| {
                ffi::clGetContextInfo(context, CL_CONTEXT_DEVICES, room, value, size)
            })?;
            ids.retain(|&id| id != first);
            ids.insert(0, first);
            let devices = ids.iter().map(|&id| Device::adopt(id as cl_device_id));
            let devices = devices.collect::<Result<Vec<_>>>()?;
            prepare_for(&devices[0]);
            Self::assemble(
                OwnedContext::retain(context)?,
                OwnedQueue::retain(queue)?,
                devices,
            )
        }
    }

    fn assemble(handle: OwnedContext, queue: OwnedQueue, devices: Vec<Device>) -> Result<Self> {
        Ok(Self(Arc::new(Inner {
            queues: crate::launch::Queues::new(queue, &devices[0]),
            handle,
            devices,
            cache: cache::Choice::default(),
        })))
    }
}

/// Gives the first device, if the devices can share a context.
fn check_devices(devices: &[Device]) -> Result<&Device> {
    let first = devices.first();
    let first = first.ok_or_else(|| invalid("a context needs at least one device"))?;
    for (index, device) in devices.iter().enumerate() {
        if device.platform() != first.platform() {
            return Err(invalid(format!(
                "{first} and {device} are of different platforms, so they cannot share a context. \
                 Create one for each."
            )));
        }
        if devices[..index].contains(device) {
            return Err(invalid(format!("{device} is listed twice for one context")));
        }
    }
    Ok(first)
}

fn prepare_for(device: &Device) {
    if device.platform().is_oclgrind() {
        ffi::serialise_calls();
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

impl PartialEq for Context {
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
