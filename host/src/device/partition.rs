//! Sub-devices: parts of a device that have compute units of their own.

use std::iter;

use clbake_lean::Collect;

use super::Device;
use crate::error::{Error, ErrorKind, Result};

/// A way to divide a device, as OpenCL names and numbers it.
struct Scheme(&'static str, isize);

const EQUALLY: Scheme = Scheme("CL_DEVICE_PARTITION_EQUALLY", 0x1086);
const BY_COUNTS: Scheme = Scheme("CL_DEVICE_PARTITION_BY_COUNTS", 0x1087);

impl Device {
    /// Divides the device into as many sub-devices of `compute_units` each as fit.
    ///
    /// A sub-device goes wherever a device does. CPUs have them, and most GPUs do not.
    ///
    /// # Errors
    /// The device cannot be divided ([`ErrorKind::Unsupported`]), or `compute_units` is zero or
    /// more than it has.
    #[doc(alias = "sub_devices")]
    #[inline]
    pub fn partition_equally(&self, compute_units: u32) -> Result<Vec<Device>> {
        let total = self.check_partition(&EQUALLY, &[compute_units])?;
        self.partition(&EQUALLY, &[compute_units], total / compute_units)
    }

    /// Makes one sub-device for each item of `compute_units`, with that many units.
    ///
    /// # Errors
    /// The device cannot be divided ([`ErrorKind::Unsupported`]), or the list is empty, holds a
    /// zero or adds up to more than the device has.
    #[inline]
    pub fn partition_by_counts(&self, compute_units: &[u32]) -> Result<Vec<Device>> {
        self.check_partition(&BY_COUNTS, compute_units)?;
        self.partition(&BY_COUNTS, compute_units, compute_units.len() as u32)
    }

    /// Gives the device's number of compute units.
    #[inline]
    fn check_partition(&self, Scheme(name, _): &Scheme, units: &[u32]) -> Result<u32> {
        let schemes = self.partition_properties().unwrap_or_default();
        if !schemes.iter().any(|scheme| scheme == name) {
            let message = format!(
                "cannot partition {self}: its driver lacks {name}. Use the whole device, with \
                 several queues."
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let total = self.max_compute_units().unwrap_or(1);
        let wanted: u64 = units.iter().copied().map(u64::from).sum();
        if units.is_empty() || units.contains(&0) || wanted > total.into() {
            return Err(Error::invalid(format!(
                "cannot partition {self} into {units:?} compute units: each sub-device needs at \
                 least one, and the device has {total}"
            )));
        }
        Ok(total)
    }

    #[inline]
    fn partition(
        &self,
        &Scheme(_, code): &Scheme,
        units: &[u32],
        count: u32,
    ) -> Result<Vec<Device>> {
        let properties = iter::once(code)
            .chain(units.iter().map(|&n| n as isize))
            .collect_vec();
        let handles = self.handle().partition(&properties, count);
        let handles = handles.map_err(|error| error.context(format!("cannot partition {self}")))?;
        let device = |handle| Self::read(handle, self.platform().clone(), None);
        handles.into_iter().map(device).collect_ok()
    }
}
