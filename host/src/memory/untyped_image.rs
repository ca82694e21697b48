//! An image without its type, and the commands on it.

use std::{any::type_name, fmt, mem, ptr, sync::Arc};

use super::{
    Access, Allocation, Handle, ImageFormat, Pixel, Region,
    image_kind::{IMAGE_1D_ARRAY, IMAGE_1D_BUFFER, ImageKind},
};
use crate::{
    error::{Error, Result},
    ffi::{Area, Host},
    queue::{Context, Queue, QueueState},
    types::Number,
};

/// An image of any kind.
pub(crate) struct UntypedImage {
    /// An image over a buffer has an object of its own, and shares the buffer's allocation.
    view: Option<Handle>,
    pub(crate) allocation: Arc<Allocation>,
    pub(crate) kind: &'static ImageKind,
    pub(crate) size: [usize; 3],
    pub(super) format: ImageFormat,
    pub(super) queue: Option<Queue>,
}

/// The Rust type in which the application holds pixels or their channels.
#[derive(Clone, Copy)]
pub(super) struct PixelType {
    name: &'static str,
    number: Number,
    element: usize,
}

impl PixelType {
    pub(super) fn of<P: Pixel>() -> Self {
        Self {
            name: type_name::<P>(),
            number: P::NUMBER,
            element: size_of::<P>(),
        }
    }
}

impl UntypedImage {
    /// The caller writes every pixel.
    #[inline]
    pub(super) fn undefined(
        context: &Context,
        kind: &'static ImageKind,
        size: [usize; 3],
        format: ImageFormat,
    ) -> Result<Self> {
        let memory = kind.create(context, size, format, None)?;
        let allocation = Allocation::new(context, memory, 0);
        Ok(Self {
            view: None,
            allocation,
            kind,
            size,
            format,
            queue: None,
        })
    }

    #[inline]
    pub(super) fn over(region: &Region, format: ImageFormat) -> Result<Self> {
        let (bytes, pixel) = (region.size(), format.pixel_size());
        if bytes % pixel != 0 {
            return Err(Error::invalid(format!(
                "a buffer of {bytes} bytes is not a whole number of {format} pixels, of {pixel} bytes"
            )));
        }
        let allocation = region.allocation.clone();
        if bytes != allocation.size {
            return Err(Error::invalid(
                "cannot create an Image1dBuffer over a slice, which not every driver can do. Use the \
                 whole buffer.",
            ));
        }
        let (kind, size) = (&IMAGE_1D_BUFFER, [bytes / pixel, 1, 1]);
        let memory = kind.create(
            region.context(),
            size,
            format,
            Some(&allocation.handle.memory),
        )?;
        Ok(Self {
            view: Some(Handle::new(memory)),
            allocation,
            kind,
            size,
            format,
            queue: None,
        })
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Handle {
        self.view.as_ref().unwrap_or(&self.allocation.handle)
    }

    #[inline]
    pub(super) fn whole(&self) -> Area {
        Area {
            origin: [0; 3],
            size: self.size,
        }
    }

    #[inline]
    fn transfer_queue(&self) -> Arc<QueueState> {
        self.allocation.transfer_queue(self.queue.as_ref())
    }

    #[inline]
    fn check_area(&self, Area { origin, size }: Area) -> Result<()> {
        if (0..3).any(|axis| origin[axis].saturating_add(size[axis]) > self.size[axis]) {
            let (size, origin) = (self.kind.show(&size), self.kind.show(&origin));
            return Err(Error::invalid(format!(
                "{size} pixels at {origin} do not lie within an {self:?}"
            )));
        }
        Ok(())
    }

    /// How many elements of `pixels` hold `area`.
    #[inline]
    pub(super) fn len_of(&self, area: Area, pixels: PixelType) -> Result<usize> {
        self.check_area(area)?;
        let (number, pixel) = (self.format.channel_type.number(), self.format.pixel_size());
        if pixels.number != number || ![number.size, pixel].contains(&pixels.element) {
            let fits = match (number.rust, self.format.numbers()) {
                (rust, 1) => format!("`{rust}`"),
                (rust, count) => format!("`[{rust}; {count}]` or `{rust}`"),
            };
            return Err(Error::invalid(format!(
                "the pixels of an {self:?} are not `{}`. Use {fits}.",
                pixels.name
            )));
        }
        Ok(area.size.iter().product::<usize>() * (pixel / pixels.element))
    }

    /// Copies `area` to or from the host, whose elements are `pixels`, and waits for that.
    #[inline]
    pub(super) fn transfer(&self, area: Area, host: Host<'_>, pixels: PixelType) -> Result<()> {
        self.check_len(area, pixels, "slice", host.len())?;
        self.transfer_bytes(area, host)
    }

    #[inline]
    fn transfer_bytes(&self, area: Area, host: Host<'_>) -> Result<()> {
        let result = match host.size() {
            0 => Ok(()),
            _ => self
                .allocation
                .enqueue(&self.transfer_queue(), Access::of(host), |queue| {
                    queue.transfer_image(&self.handle().memory, area, host)
                }),
        };
        self.allocation.context.after_wait().and(result)
    }

    /// Sets every pixel to `color`, which holds four of `channel`.
    #[inline]
    pub(super) fn fill(&self, color: &[u8], channel: PixelType) -> Result<()> {
        let wanted = self.format.channel_type.color();
        if (channel.number, channel.element) != (wanted, wanted.size) {
            return Err(Error::invalid(format!(
                "the colour of an {self:?} is four `{}`, not `{}`",
                wanted.rust, channel.name
            )));
        }
        self.fill_with_bits(bytemuck::pod_read_unaligned(color))
    }

    /// Sets every pixel to the bits of `color`. Zero has the same as a float and as an integer.
    #[inline]
    pub(super) fn fill_with_bits(&self, color: [u32; 4]) -> Result<()> {
        self.allocation
            .enqueue(&self.transfer_queue(), Access::Write, |queue| {
                queue.fill_image(&self.handle().memory, self.whole(), &color)
            })
    }

    #[inline]
    pub(super) fn copy_from_buffer(&self, source: &Region, pixels: PixelType) -> Result<()> {
        self.check_buffer(source, pixels)?;
        if self.copies_through_host(source) {
            let bytes = source.as_bytes().to_vec::<u8>()?;
            return self.transfer_bytes(self.whole(), Host::source(&bytes));
        }
        self.allocation
            .enqueue_copy(&self.transfer_queue(), &source.allocation, |queue| {
                queue.copy_buffer_to_image(source.start(), &self.handle().memory, self.whole())
            })
    }

    #[inline]
    pub(super) fn copy_to_buffer(&self, target: &Region, pixels: PixelType) -> Result<()> {
        self.check_buffer(target, pixels)?;
        if self.copies_through_host(target) {
            let mut bytes = vec![0u8; target.size()];
            self.transfer_bytes(self.whole(), Host::destination(&mut bytes))?;
            return target.as_bytes().transfer(Host::source(&bytes));
        }
        target
            .allocation
            .enqueue_copy(&target.transfer_queue(), &self.allocation, |queue| {
                queue.copy_image_to_buffer(&self.handle().memory, self.whole(), target.start())
            })
    }

    /// Whether the driver would fail a copy between this image and `buffer`.
    #[inline]
    fn copies_through_host(&self, buffer: &Region) -> bool {
        let context = &self.allocation.context;
        ptr::eq(self.kind, &IMAGE_1D_ARRAY)
            && context.device().quirks().fails_copies_of_1d_image_arrays
            && context == buffer.context()
    }

    #[inline]
    fn check_buffer(&self, buffer: &Region, pixels: PixelType) -> Result<()> {
        self.check_len(self.whole(), pixels, "buffer", buffer.len)
    }

    #[inline]
    fn check_len(&self, area: Area, pixels: PixelType, what: &str, len: usize) -> Result<()> {
        let needed = self.len_of(area, pixels)?;
        if len == needed {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{} pixels of {} are {needed} elements of `{}`, and the {what} has {len}",
            self.kind.show(&area.size),
            self.format,
            pixels.name,
        )))
    }

    #[inline]
    pub(super) fn copy_from(&self, source: &Self) -> Result<()> {
        if (source.size, source.format) != (self.size, self.format) {
            return Err(Error::invalid(format!(
                "cannot copy an {source:?} to an {self:?}"
            )));
        }
        self.copy_region_from(self.whole(), source, [0; 3])
    }

    /// Copies to `area` from the pixels of `source` that start at `source_origin`.
    #[inline]
    pub(super) fn copy_region_from(
        &self,
        area: Area,
        source: &Self,
        source_origin: [usize; 3],
    ) -> Result<()> {
        let source_area = Area {
            origin: source_origin,
            ..area
        };
        self.check_area(area)?;
        source.check_area(source_area)?;
        if source.format != self.format {
            return Err(Error::invalid(format!(
                "cannot copy from an {source:?} to an {self:?}: their formats differ"
            )));
        }
        if area.size.contains(&0) {
            return Ok(());
        }
        let overlap =
            |axis: usize| area.origin[axis].abs_diff(source_origin[axis]) < area.size[axis];
        if ptr::eq(self, source) && (0..3).all(overlap) {
            // OpenCL refuses regions that overlap.
            let mut between =
                Self::undefined(&self.allocation.context, self.kind, area.size, self.format)?;
            between.queue.clone_from(&self.queue);
            between.copy_region_from(between.whole(), source, source_origin)?;
            return self.copy_region_from(area, &between, [0; 3]);
        }
        let (from, to) = (&source.handle().memory, &self.handle().memory);
        self.allocation
            .enqueue_copy(&self.transfer_queue(), &source.allocation, |queue| {
                queue.copy_image(from, source_area, to, area.origin)
            })
    }
}

impl Drop for UntypedImage {
    #[inline]
    fn drop(&mut self) {
        let quirks = self.allocation.context.device().quirks();
        if self.view.is_some() && quirks.frees_buffer_images_early {
            let queue = self.transfer_queue();
            if self
                .allocation
                .enqueue(&queue, Access::Write, |queue| queue.finish())
                .is_err()
            {
                mem::forget(self.view.take());
            }
        }
    }
}

impl fmt::Debug for UntypedImage {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} in {}",
            self.kind.rust,
            self.kind.show(&self.size),
            self.format
        )
    }
}
