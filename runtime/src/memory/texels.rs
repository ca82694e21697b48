//! An image without its type, and the commands on it.

use std::any::type_name;
use std::sync::Arc;
use std::{fmt, mem, ptr};

use super::kind::{IMAGE_1D_ARRAY, IMAGE_1D_BUFFER, Kind};
use super::region::Host;
use super::{Access, Allocation, Handle, ImageFormat, Pixel, Region};
use crate::ffi::{self, CL_BLOCKING};
use crate::launch::Line;
use crate::types::{Number, Uint4};
use crate::{Context, Error, Queue, Result};

/// An image of any kind.
pub(crate) struct Texels {
    /// An image over a buffer has an object of its own, and shares the buffer's allocation.
    view: Option<Handle>,
    pub(crate) allocation: Arc<Allocation>,
    pub(crate) kind: &'static Kind,
    pub(super) size: [usize; 3],
    pub(super) format: ImageFormat,
    pub(super) queue: Option<Queue>,
}

/// A box of pixels, with unused dimensions at origin 0 and size 1.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub(super) origin: [usize; 3],
    pub(super) size: [usize; 3],
}

/// A slice on the host, without its type.
#[derive(Clone, Copy)]
pub(super) struct Pixels {
    name: &'static str,
    number: Number,
    element: usize,
}

impl Pixels {
    pub(super) fn of<P: Pixel>() -> Self {
        Self {
            name: type_name::<P>(),
            number: P::NUMBER,
            element: size_of::<P>(),
        }
    }
}

impl Texels {
    /// The caller writes every pixel.
    pub(super) fn undefined(
        context: &Context,
        kind: &'static Kind,
        size: [usize; 3],
        format: ImageFormat,
    ) -> Result<Self> {
        let memory = kind.create(context, size, format, ptr::null_mut())?;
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
        let memory = kind.create(region.context(), size, format, allocation.handle.raw())?;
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

    pub(super) fn whole(&self) -> Area {
        Area {
            origin: [0; 3],
            size: self.size,
        }
    }

    fn line(&self) -> Arc<Line> {
        self.allocation.line(self.queue.as_ref())
    }

    /// How many elements of `pixels` hold `area`.
    pub(super) fn len_of(&self, area: Area, pixels: Pixels) -> Result<usize> {
        let Area { origin, size } = area;
        if (0..3).any(|axis| origin[axis].saturating_add(size[axis]) > self.size[axis]) {
            let (size, origin) = (self.kind.show(&size), self.kind.show(&origin));
            return Err(Error::invalid(format!(
                "{size} pixels at {origin} do not lie within an {self:?}"
            )));
        }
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
        Ok(size.iter().product::<usize>() * (pixel / pixels.element))
    }

    /// Copies `area` to or from the host, and waits for that.
    ///
    /// # Safety
    /// `host` points to `len` elements of `pixels`.
    pub(super) unsafe fn transfer(
        &self,
        area: Area,
        host: Host,
        len: usize,
        pixels: Pixels,
    ) -> Result<()> {
        self.check_len(area, pixels, "slice", len)?;
        let (image, origin, size) = (
            self.handle().raw(),
            area.origin.as_ptr(),
            area.size.as_ptr(),
        );
        let (wait, event) = (ptr::null(), ptr::null_mut());
        let result = match host {
            _ if len == 0 => Ok(()),
            Host::To(to) => self
                .allocation
                .enqueue(&self.line(), Access::Read, |queue| {
                    // SAFETY: the area lies within the image, and is as large as the host's memory.
                    ffi::check("clEnqueueReadImage", unsafe {
                        ffi::clEnqueueReadImage(
                            queue,
                            image,
                            CL_BLOCKING,
                            origin,
                            size,
                            0,
                            0,
                            to,
                            0,
                            wait,
                            event,
                        )
                    })
                }),
            Host::From(from) => self
                .allocation
                .enqueue(&self.line(), Access::Write, |queue| {
                    // SAFETY: as above.
                    ffi::check("clEnqueueWriteImage", unsafe {
                        ffi::clEnqueueWriteImage(
                            queue,
                            image,
                            CL_BLOCKING,
                            origin,
                            size,
                            0,
                            0,
                            from,
                            0,
                            wait,
                            event,
                        )
                    })
                }),
        };
        self.allocation.context.watch().check().and(result)
    }

    /// Sets every pixel to `color`, which holds four of `channel`.
    pub(super) fn fill(&self, color: &[u8], channel: Pixels) -> Result<()> {
        let wanted = self.format.channel_type.color();
        if (channel.number, channel.element) != (wanted, wanted.size) {
            return Err(Error::invalid(format!(
                "the colour of an {self:?} is four `{}`, not `{}`",
                wanted.rust, channel.name
            )));
        }
        self.paint(bytemuck::pod_read_unaligned(color))
    }

    /// Sets every pixel to the bits of `color`. Zero has the same as a float and as an integer.
    pub(super) fn paint(&self, color: Uint4) -> Result<()> {
        let (image, Area { origin, size }) = (self.handle().raw(), self.whole());
        self.allocation
            .enqueue(&self.line(), Access::Write, |queue| {
                let (color, wait, event) = (color.as_ptr().cast(), ptr::null(), ptr::null_mut());
                // SAFETY: the area is the image's own, and the driver copies the colour.
                ffi::check("clEnqueueFillImage", unsafe {
                    ffi::clEnqueueFillImage(
                        queue,
                        image,
                        color,
                        origin.as_ptr(),
                        size.as_ptr(),
                        0,
                        wait,
                        event,
                    )
                })
            })
    }

    pub(super) fn copy_from_buffer(&self, source: &Region, pixels: Pixels) -> Result<()> {
        self.check_buffer(source, pixels)?;
        if let Some(mut bytes) = self.detour(source) {
            let (host, len) = (bytes.as_mut_ptr().cast(), source.len);
            // SAFETY: `bytes` is as large as the region, and so as the image.
            return unsafe {
                source.transfer(Host::To(host), len)?;
                self.transfer(self.whole(), Host::From(host), len, pixels)
            };
        }
        let (from, to, whole) = (
            source.allocation.handle.raw(),
            self.handle().raw(),
            self.whole(),
        );
        let (origin, size) = (whole.origin.as_ptr(), whole.size.as_ptr());
        self.allocation
            .enqueue_copy(&self.line(), &source.allocation, |queue| {
                // SAFETY: the region is as large as the image.
                ffi::check("clEnqueueCopyBufferToImage", unsafe {
                    ffi::clEnqueueCopyBufferToImage(
                        queue,
                        from,
                        to,
                        source.offset,
                        origin,
                        size,
                        0,
                        ptr::null(),
                        ptr::null_mut(),
                    )
                })
            })
    }

    pub(super) fn copy_to_buffer(&self, target: &Region, pixels: Pixels) -> Result<()> {
        self.check_buffer(target, pixels)?;
        if let Some(mut bytes) = self.detour(target) {
            let (host, len) = (bytes.as_mut_ptr().cast(), target.len);
            // SAFETY: `bytes` is as large as the region, and so as the image.
            return unsafe {
                self.transfer(self.whole(), Host::To(host), len, pixels)?;
                target.transfer(Host::From(host), len)
            };
        }
        let (from, to, whole) = (
            self.handle().raw(),
            target.allocation.handle.raw(),
            self.whole(),
        );
        let (origin, size) = (whole.origin.as_ptr(), whole.size.as_ptr());
        target
            .allocation
            .enqueue_copy(&target.line(), &self.allocation, |queue| {
                // SAFETY: the region is as large as the image.
                ffi::check("clEnqueueCopyImageToBuffer", unsafe {
                    ffi::clEnqueueCopyImageToBuffer(
                        queue,
                        from,
                        to,
                        origin,
                        size,
                        target.offset,
                        0,
                        ptr::null(),
                        ptr::null_mut(),
                    )
                })
            })
    }

    /// Room on the host, if a copy to or from `buffer` must go through it.
    ///
    /// NVIDIA 580 fails such a copy for an array of 1D images, and may blame any later command.
    fn detour(&self, buffer: &Region) -> Option<Vec<u8>> {
        let context = &self.allocation.context;
        let is_needed = ptr::eq(self.kind, &IMAGE_1D_ARRAY)
            && context.device().platform().is_nvidia()
            && context == buffer.context();
        is_needed.then(|| vec![0; buffer.size()])
    }

    fn check_buffer(&self, buffer: &Region, pixels: Pixels) -> Result<()> {
        self.check_len(self.whole(), pixels, "buffer", buffer.len)
    }

    fn check_len(&self, area: Area, pixels: Pixels, what: &str, len: usize) -> Result<()> {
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

    pub(super) fn copy_from(&self, source: &Self) -> Result<()> {
        if (source.size, source.format) != (self.size, self.format) {
            return Err(Error::invalid(format!(
                "cannot copy an {source:?} to an {self:?}"
            )));
        }
        let (from, to, whole) = (source.handle().raw(), self.handle().raw(), self.whole());
        let (origin, size) = (whole.origin.as_ptr(), whole.size.as_ptr());
        self.allocation
            .enqueue_copy(&self.line(), &source.allocation, |queue| {
                // SAFETY: both images are of this size.
                ffi::check("clEnqueueCopyImage", unsafe {
                    ffi::clEnqueueCopyImage(
                        queue,
                        from,
                        to,
                        origin,
                        origin,
                        size,
                        0,
                        ptr::null(),
                        ptr::null_mut(),
                    )
                })
            })
    }
}

impl Drop for Texels {
    fn drop(&mut self) {
        // PoCL 3.1 holds on to the buffer under an image while a launch waits, but not to the image.
        if self.view.is_some() && self.allocation.context.device().platform().is_pocl() {
            let line = self.line();
            if self
                .allocation
                .enqueue(&line, Access::Write, |_| line.finish())
                .is_err()
            {
                mem::forget(self.view.take());
            }
        }
    }
}

impl fmt::Debug for Texels {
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
