//! Handles made from the wrappers of `opencl3`, and the reverse. Each side has a reference of its own.

use clbake_lean::Collect;
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    event::Event,
    memory::{Buffer, ClMem},
};

use super::{
    DeviceHandle, OwnedContext, OwnedEvent, OwnedMem, OwnedQueue,
    library::check_shared_with_opencl3,
};
use crate::error::Result;

macro_rules! from_opencl3 {
    ($($handle:ident: $wrapper:ident $(<$element:ident>)?;)*) => {$(
        impl $handle {
            pub(crate) fn from_opencl3$(<$element>)?(theirs: &$wrapper$(<$element>)?) -> Result<Self> {
                check_shared_with_opencl3()?;
                // SAFETY: the wrapper keeps its object alive, and the object is of our library.
                unsafe { Self::retain(theirs.get()) }
            }
        }
    )*};
}

from_opencl3! {
    OwnedContext: Context;
    OwnedQueue: CommandQueue;
    OwnedEvent: Event;
    OwnedMem: Buffer<T>;
}

impl OwnedContext {
    pub(crate) fn to_opencl3(&self, devices: &[&DeviceHandle]) -> Result<Context> {
        check_shared_with_opencl3()?;
        let ids = devices.iter().map_vec(|device| device.raw());
        Ok(Context::new(self.try_clone()?.into_raw(), &ids))
    }
}

impl OwnedQueue {
    pub(crate) fn to_opencl3(&self, max_dimensions: u32) -> Result<CommandQueue> {
        check_shared_with_opencl3()?;
        Ok(CommandQueue::new(
            self.try_clone()?.into_raw(),
            max_dimensions,
        ))
    }
}

impl OwnedEvent {
    pub(crate) fn to_opencl3(&self) -> Result<Event> {
        check_shared_with_opencl3()?;
        Ok(Event::new(self.try_clone()?.into_raw()))
    }
}

impl OwnedMem {
    pub(crate) fn to_opencl3<T>(&self) -> Result<Buffer<T>> {
        check_shared_with_opencl3()?;
        Ok(Buffer::new(self.try_clone()?.into_raw()))
    }
}
