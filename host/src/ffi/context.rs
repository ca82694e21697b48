//! Making contexts, queues and samplers.

use std::ptr;

use clbake_lean::Collect;
use opencl3::{command_queue::CL_QUEUE_PROFILING_ENABLE, context::context::CL_CONTEXT_PLATFORM};

use super::{DeviceHandle, OwnedContext, OwnedQueue, OwnedSampler, PlatformHandle, create};
use crate::{error::Result, trace::profile};

impl OwnedContext {
    pub(crate) fn create(platform: &PlatformHandle, devices: &[&DeviceHandle]) -> Result<Self> {
        let properties = [CL_CONTEXT_PLATFORM, platform.address() as isize, 0];
        let ids = devices.iter().map_vec(|device| device.raw());
        let (count, no_callback, no_data) = (ids.len() as u32, ptr::null(), ptr::null_mut());
        // SAFETY: the properties end in 0, and the handle takes the new reference.
        unsafe {
            create!(clCreateContext(
                properties.as_ptr(),
                count,
                ids.as_ptr(),
                no_callback,
                no_data
            ))
            .map(|raw| Self::from_raw(raw))
        }
    }

    /// While the process is being profiled, every queue times its commands.
    pub(crate) fn create_queue(
        &self,
        device: &DeviceHandle,
        mut properties: u64,
    ) -> Result<OwnedQueue> {
        if profile::is_on() {
            properties |= CL_QUEUE_PROFILING_ENABLE;
        }
        // SAFETY: the handle takes the new reference.
        unsafe {
            create!(clCreateCommandQueue(self.raw(), device.raw(), properties))
                .map(|raw| OwnedQueue::from_raw(raw))
        }
    }

    pub(crate) fn create_sampler(
        &self,
        is_normalized: bool,
        addressing: u32,
        filter: u32,
    ) -> Result<OwnedSampler> {
        // SAFETY: the handle takes the new reference.
        unsafe {
            create!(clCreateSampler(
                self.raw(),
                is_normalized.into(),
                addressing,
                filter
            ))
            .map(|raw| OwnedSampler::from_raw(raw))
        }
    }
}
