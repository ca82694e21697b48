//! What a kernel allows on a device, and the check of a range against it.
//!
//! Drivers cannot be left to do this: a local size of zero is accepted by PoCL 3.1 and rusticl and
//! crashes Oclgrind, and too much local memory crashes PoCL.

use opencl3::kernel as cl;

use super::range::{Dims, Range};
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    ffi::{OwnedKernel, Shape},
    program::Program,
};

pub(super) struct Limits {
    pub(super) work_group_size: usize,
    pub(super) preferred_multiple: usize,
    pub(super) required: Option<[usize; 3]>,
    /// What the kernel takes without its arguments.
    pub(super) local_memory: u64,
    pub(super) private_memory: u64,
    device_local_memory: u64,
    /// The largest work-group that is let through to the driver.
    pub(super) largest_group: usize,
    pub(super) largest_local: [usize; 3],
    /// The largest value of the device's `size_t`.
    largest_id: usize,
    /// The largest global size in one dimension.
    largest_size: usize,
    /// How many work-groups the driver can count.
    most_groups: usize,
    takes_offsets: bool,
    last_groups: LastGroups,
}

/// Whether the last work-group in a dimension may be smaller than the others.
#[derive(Clone, Copy, PartialEq)]
enum LastGroups {
    MayBeSmaller,
    /// The program is older than OpenCL C 2.0, or has `-cl-uniform-work-group-size`.
    FullInThisProgram,
    FullOnThisDevice,
}

impl LastGroups {
    fn of(program: &Program, device: &Device) -> Self {
        let log = program.build_logs().first();
        let options = log.map_or("", |log| log.options());
        let language = options
            .split(' ')
            .find_map(|option| option.strip_prefix("-cl-std="));
        let is_old = language.is_none_or(|language| language.starts_with("CL1."));
        // Every device of OpenCL 2 has them, and only later ones answer the question.
        let has_them = || {
            device
                .non_uniform_work_group_support()
                .unwrap_or(device.opencl_version().major == 2)
        };
        if is_old || options.contains("-cl-uniform-work-group-size") {
            Self::FullInThisProgram
        } else if has_them() {
            Self::MayBeSmaller
        } else {
            Self::FullOnThisDevice
        }
    }
}

impl Limits {
    /// `kernel` has had no argument set, or its local memory would count them. `declared` is the
    /// required size in the source, which baked code may not report.
    pub(super) fn of(
        kernel: &OwnedKernel,
        device: &Device,
        declared: Option<[usize; 3]>,
        program: &Program,
    ) -> Result<Self> {
        let info = |name| kernel.work_group_info(device.handle(), name);
        let reported: [usize; 3] = info(cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value()?;
        let required = Some(reported)
            .filter(|size| !size.contains(&0))
            .or(declared);
        let work_group_size: usize = info(cl::CL_KERNEL_WORK_GROUP_SIZE).value()?;
        let local_memory: u64 = info(cl::CL_KERNEL_LOCAL_MEM_SIZE).value()?;
        let quirks = device.quirks();
        let may_exceed_kernel_limit = quirks.understates_kernel_group_limit || required.is_some();
        let counts_in_32_bits = device.address_bits() == Some(32) || quirks.counts_items_in_32_bits;
        Ok(Self {
            work_group_size,
            preferred_multiple: info(cl::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value()?,
            required,
            local_memory,
            private_memory: info(cl::CL_KERNEL_PRIVATE_MEM_SIZE).value()?,
            device_local_memory: device.local_mem_size(),
            largest_group: if may_exceed_kernel_limit {
                // AMD reports its preferred size as the device's limit, and the kernel's is higher.
                device.max_work_group_size().max(work_group_size)
            } else {
                work_group_size
            },
            largest_local: device.max_work_item_sizes(),
            largest_id: if counts_in_32_bits {
                u32::MAX as usize
            } else {
                usize::MAX
            },
            largest_size: if quirks.truncates_global_sizes {
                u32::MAX as usize
            } else {
                usize::MAX
            },
            most_groups: if quirks.counts_groups_in_32_bits {
                u32::MAX as usize
            } else {
                usize::MAX
            },
            takes_offsets: program.offsets_work(),
            last_groups: LastGroups::of(program, device),
        })
    }

    #[inline]
    pub(super) fn shape(&self, range: &Range) -> Result<Shape> {
        let mut global = range.global;
        let local = self.local_size(range)?;
        if let Some(local) = local {
            for axis in 0..global.count {
                let (size, step) = (global.sizes[axis], local.sizes[axis]);
                global.sizes[axis] = match size.checked_next_multiple_of(step) {
                    Some(rounded) if rounded == size || range.rounds_up => rounded,
                    None if range.rounds_up => return Err(self.too_many(range)),
                    _ if self.last_groups == LastGroups::MayBeSmaller => size,
                    _ => return Err(self.not_dividing(range.global, local)),
                };
            }
        }
        let shape = Shape {
            dimensions: global.count,
            global: global.sizes,
            local: local.map(|local| local.sizes),
            offset: self.offset(range, global)?,
        };
        if !shape.is_empty() && global.sizes.iter().any(|&size| size > self.largest_size) {
            return Err(Error::invalid(format!(
                "the global size {global:?} is more than the {} that this device takes in one \
                 dimension. Use more dimensions, or several launches with `Range::offset`.",
                self.largest_size
            )));
        }
        match product(global.sizes) {
            Some(items) if items <= self.largest_id.min(self.most_groups) => Ok(shape),
            Some(items) if items <= self.largest_id => self.check_groups(shape, global, items),
            _ if shape.is_empty() => Ok(shape),
            _ => Err(self.too_many(range)),
        }
    }

    /// Checks that there is room for `local` arguments of this many bytes.
    #[inline]
    pub(super) fn check_local_memory(&self, arguments: u128) -> Result<()> {
        let (own, room) = (self.local_memory, self.device_local_memory);
        if arguments + u128::from(own) <= room.into() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "too much local memory: {arguments} bytes in arguments and {own} in the kernel itself, \
             where the device has {room}. Use smaller tiles or work-groups."
        )))
    }

    #[inline]
    fn local_size(&self, range: &Range) -> Result<Option<Dims>> {
        let global = range.global;
        let local = match (range.local, self.required) {
            (None, None) => return Ok(None),
            (Some(local), Some(required)) if local.sizes != required => {
                return Err(Error::invalid(format!(
                    "the local size is {local:?}, and the kernel requires {required:?}. Leave it \
                     out, and the required one is used."
                )));
            }
            (Some(local), _) => same_dimensions("local size", local, global)?,
            (None, Some(sizes)) if sizes[global.count..].iter().any(|&size| size != 1) => {
                return Err(Error::invalid(format!(
                    "the kernel requires the local size {sizes:?}, which has more dimensions than \
                     the global size {global:?}"
                )));
            }
            (None, Some(sizes)) => Dims { sizes, ..global },
        };
        let ([x, y, z], most) = (local.sizes, self.largest_local);
        let problem = if x == 0 || y == 0 || z == 0 {
            "makes empty work-groups. Leave it out to let the driver choose.".to_owned()
        } else if product(local.sizes).is_none_or(|items| items > self.largest_group) {
            let most = self.largest_group;
            format!(
                "is too large: this kernel's work-groups hold at most {most} work-items on this device"
            )
        } else if x > most[0] || y > most[1] || z > most[2] {
            format!("is too large: this device allows at most {most:?}")
        } else {
            return Ok(Some(local));
        };
        Err(Error::invalid(format!(
            "the local size {local:?} {problem}"
        )))
    }

    #[inline]
    fn offset(&self, range: &Range, global: Dims) -> Result<Option<[usize; 3]>> {
        let Some(offset) = range.offset else {
            return Ok(None);
        };
        let offset = same_dimensions("offset", offset, global)?;
        let starts = &offset.sizes[..offset.count];
        if starts.iter().all(|&start| start == 0) {
            return Ok(None);
        }
        if !self.takes_offsets {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "this baked binary ignores global offsets. Pass the offset as an argument, or bake \
                 on the device itself.",
            ));
        }
        let fits = |(&start, size): (&usize, usize)| {
            start
                .checked_add(size)
                .is_some_and(|end| end <= self.largest_id)
        };
        if !starts.iter().zip(global.sizes).all(fits) {
            return Err(Error::invalid(format!(
                "the offset {offset:?} plus the global size {global:?} overflows the device's `size_t`"
            )));
        }
        Ok(Some(offset.sizes))
    }

    /// Where the driver chooses the local size, that may be 1.
    #[cold]
    fn check_groups(&self, shape: Shape, global: Dims, items: usize) -> Result<Shape> {
        let most = self.most_groups;
        if items / shape.local.and_then(product).unwrap_or(1) <= most {
            return Ok(shape);
        }
        Err(Error::invalid(format!(
            "the global size {global:?} can make more than the {most} work-groups that this device \
             can count. Set a larger local size."
        )))
    }

    #[cold]
    fn not_dividing(&self, global: Dims, local: Dims) -> Error {
        let whose = if self.required.is_some() {
            "the kernel's required"
        } else {
            "the"
        };
        let error = Error::invalid(format!(
            "{whose} local size {local:?} does not divide the global size {global:?}. Use \
             `Range::round_up`, and check the ids in the kernel."
        ));
        match self.last_groups {
            LastGroups::FullOnThisDevice => error
                .with_kind(ErrorKind::Unsupported)
                .note("The program allows non-uniform work-groups, but this device has none."),
            _ => error,
        }
    }

    #[cold]
    fn too_many(&self, range: &Range) -> Error {
        let (global, most) = (range.global, self.largest_id);
        Error::invalid(format!(
            "the global size {global:?} makes more than the {most} work-items that this device can count"
        ))
    }
}

#[inline]
fn product([x, y, z]: [usize; 3]) -> Option<usize> {
    x.checked_mul(y)?.checked_mul(z)
}

#[inline]
fn same_dimensions(what: &str, dims: Dims, global: Dims) -> Result<Dims> {
    if dims.count == global.count {
        return Ok(dims);
    }
    Err(Error::invalid(format!(
        "the {what} {dims:?} and the global size {global:?} differ in their number of dimensions"
    )))
}
