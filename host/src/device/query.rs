//! Reads a property of a platform or device as one of the types that OpenCL uses for them.

use bytemuck::Pod;
use clbake_lean::Collect;

use super::{
    Device, Platform,
    value::{BitNames, Flags, Version},
};
use crate::ffi::Info;

/// One property of one platform or device. Each reader gives `None` if the driver has no answer.
#[derive(Clone, Copy)]
pub(super) enum Query<'a> {
    Platform(&'a Platform, u32),
    Device(&'a Device, u32),
}

impl<'a> Query<'a> {
    pub(super) fn scalar<T: Pod>(self) -> Option<T> {
        self.info().value().ok()
    }

    pub(super) fn array<T: Pod>(self) -> Option<Vec<T>> {
        self.info().list().ok()
    }

    pub(super) fn text(self) -> Option<String> {
        Some(self.info().text().ok()?.trim().to_owned())
    }

    pub(super) fn boolean(self) -> Option<bool> {
        Some(self.scalar::<u32>()? != 0)
    }

    /// Names with spaces or semicolons between them.
    pub(super) fn words(self) -> Option<Vec<String>> {
        let text = self.text()?.replace(';', " ");
        Some(text.split_whitespace().map_vec(str::to_owned))
    }

    pub(super) fn flags(self, names: BitNames) -> Option<Flags> {
        self.scalar().map(|bits| Flags { bits, names })
    }

    /// A C enum whose constants count up from 0.
    pub(super) fn choice(self, names: &[&'static str]) -> Option<&'static str> {
        names.get(self.scalar::<u32>()? as usize).copied()
    }

    pub(super) fn version(self) -> Option<Version> {
        self.scalar().map(Version::unpack)
    }

    /// An array of `cl_name_version`: a version, then 64 bytes of name.
    pub(super) fn versions(self) -> Option<Vec<(String, Version)>> {
        let item = |item: &[u32; 17]| {
            let name = bytemuck::cast_slice::<_, u8>(&item[1..]);
            let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
            (
                String::from_utf8_lossy(name).into_owned(),
                Version::unpack(item[0]),
            )
        };
        Some(self.array()?.iter().map_vec(item))
    }

    /// The ways to partition a device; a lone 0 means none.
    #[inline]
    pub(super) fn partitions(self) -> Option<Vec<String>> {
        let name = |kind: isize| match kind {
            0x1086 => "CL_DEVICE_PARTITION_EQUALLY".to_owned(),
            0x1087 => "CL_DEVICE_PARTITION_BY_COUNTS".to_owned(),
            0x1088 => "CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN".to_owned(),
            0x4052 => "CL_DEVICE_PARTITION_BY_NAMES_INTEL".to_owned(),
            other => format!("{other:#x}"),
        };
        let kinds = self.array::<isize>()?.into_iter();
        Some(kinds.filter(|&kind| kind != 0).map_vec(name))
    }

    fn info(self) -> Info<'a> {
        match self {
            Self::Platform(platform, name) => platform.handle().info(name),
            Self::Device(device, name) => device.handle().info(name),
        }
    }
}
