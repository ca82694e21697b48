//! Copies of what buffers held, to put back later.

use std::collections::HashMap;

use super::Region;
use crate::error::Result;

/// The earlier contents of some buffers. It does not keep the buffers alive, nor count as a handle
/// to them, which would keep them from being mapped.
#[derive(Default)]
pub(crate) struct Snapshots(HashMap<RegionId, Region>);

/// The allocation, and the offset and size in it.
pub(crate) type RegionId = (u64, usize, usize);

impl Region {
    #[inline]
    pub(crate) fn id(&self) -> RegionId {
        (self.allocation.handle.id, self.offset, self.size())
    }
}

impl Snapshots {
    #[inline]
    pub(crate) fn take(&mut self, region: &Region) -> Result<()> {
        let copy = Region::undefined(region.context(), region.len, region.element)?;
        copy.copy_from(region)?;
        self.0.insert(region.id(), copy);
        Ok(())
    }

    /// Puts back what `region` held, if there is a snapshot of it.
    #[inline]
    pub(crate) fn restore(&self, region: &Region) -> Result<()> {
        let copy = self.0.get(&region.id());
        copy.map_or(Ok(()), |copy| region.as_bytes().copy_from(&copy.as_bytes()))
    }

    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&RegionId) -> bool) {
        self.0.retain(|id, _| is_wanted(id));
    }
}
