//! How Intel's GPU driver tells chips apart.

use std::fmt;

/// A value of `CL_DEVICE_IP_VERSION_INTEL`. From the top, it has 10 bits of architecture, 8 of
/// release, 8 that are reserved and 6 of revision. It displays as `12.55.8`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IpVersion(pub u32);

impl IpVersion {
    /// Reads `12.55.8`.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('.');
        let mut field = |bits: u32| {
            let digits = parts.next().filter(|digits| !digits.starts_with('+'))?;
            digits
                .parse::<u32>()
                .ok()
                .filter(|value| *value < 1 << bits)
        };
        let value = field(10)? << 22 | field(8)? << 14 | field(6)?;
        parts.next().is_none().then_some(Self(value))
    }

    /// `None` unless `device` is this chip; otherwise how many revisions apart they are.
    ///
    /// Among the members of a fat binary, Intel's driver likewise prefers its own revision and then
    /// tries another. It refuses a binary that does not suit.
    pub(crate) fn machine_code_fit(self, device: Self) -> Option<u32> {
        (self.chip() == device.chip()).then(|| self.0.abs_diff(device.0))
    }

    /// `None` if `device` is an older chip; otherwise lower for a closer one.
    pub(crate) fn portable_fit(self, device: Self) -> Option<u32> {
        device.chip().checked_sub(self.chip())
    }

    /// All but the revision.
    fn chip(self) -> u32 {
        self.0 >> 6
    }
}

impl fmt::Display for IpVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (architecture, release, revision) = (self.0 >> 22, self.0 >> 14 & 0xff, self.0 & 0x3f);
        write!(f, "{architecture}.{release}.{revision}")
    }
}
