//! What all kinds of image have in common.

use std::any::type_name;
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use opencl3::memory as cl;

use super::allocation::checked_size;
use super::region::Host;
use super::{Access, Allocation, Handle, ImageFormat, Pixel, Region};
use crate::ffi::{self, CL_BLOCKING, OwnedMem, cl_image_desc, cl_mem};
use crate::launch::Line;
use crate::types::Number;
use crate::{Context, Device, Error, ErrorKind, Queue, Result};

/// An image of any kind.
pub(crate) struct Texels {
    /// An image over a buffer has an object of its own, and shares the buffer's allocation.
    view: Option<(Handle, Region)>,
    pub(crate) allocation: Arc<Allocation>,
    pub(crate) kind: &'static Kind,
    pub(super) size: [usize; 3],
    pub(super) format: ImageFormat,
    pub(super) queue: Option<Queue>,
}

/// One of OpenCL's image types.
pub(crate) struct Kind {
    pub(crate) rust: &'static str,
    pub(crate) opencl: &'static str,
    code: u32,
    /// The device property that limits each dimension.
    limits: &'static [fn(&Device) -> Option<usize>],
}

macro_rules! kinds {
    ($($name:ident: $rust:literal, $opencl:literal, $code:ident, [$($limit:ident),*];)*) => {$(
        pub(super) static $name: Kind =
            Kind { rust: $rust, opencl: $opencl, code: cl::$code, limits: &[$(Device::$limit),*] };
    )*};
}

kinds! {
    IMAGE_1D: "Image1d", "image1d_t", CL_MEM_OBJECT_IMAGE1D, [image2d_max_width];
    IMAGE_1D_BUFFER: "Image1dBuffer", "image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER,
        [image_max_buffer_size];
    IMAGE_1D_ARRAY: "Image1dArray", "image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY,
        [image2d_max_width, image_max_array_size];
    IMAGE_2D: "Image2d", "image2d_t", CL_MEM_OBJECT_IMAGE2D,
        [image2d_max_width, image2d_max_height];
    IMAGE_2D_ARRAY: "Image2dArray", "image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY,
        [image2d_max_width, image2d_max_height, image_max_array_size];
    IMAGE_3D: "Image3d", "image3d_t", CL_MEM_OBJECT_IMAGE3D,
        [image3d_max_width, image3d_max_height, image3d_max_depth];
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

impl Kind {
    pub(super) fn formats(&self, context: &Context) -> Result<Vec<ImageFormat>> {
        if check_support(context).is_err() {
            return Ok(Vec::new());
        }
        let list = |room, formats, count| {
            // SAFETY: the context is live, and each call below describes its own buffer.
            ffi::check("clGetSupportedImageFormats", unsafe {
                ffi::clGetSupportedImageFormats(
                    context.raw(),
                    cl::CL_MEM_READ_WRITE,
                    self.code,
                    room,
                    formats,
                    count,
                )
            })
        };
        let mut count = 0;
        list(0, ptr::null_mut(), &raw mut count)?;
        let mut formats = vec![[0u32; 2]; count as usize];
        if count > 0 {
            list(count, formats.as_mut_ptr().cast(), ptr::null_mut())?;
        }
        Ok(formats
            .into_iter()
            .filter_map(ImageFormat::from_raw)
            .collect())
    }

    /// Writes the dimensions that this kind has, such as `[640, 480]`.
    fn show(&self, size: &[usize; 3]) -> String {
        format!("{:?}", &size[..self.limits.len()])
    }

    fn check(&self, context: &Context, size: [usize; 3], format: ImageFormat) -> Result<()> {
        check_support(context)?;
        if size.contains(&0) {
            return Err(Error::invalid("OpenCL has no empty images"));
        }
        for device in context
            .devices()
            .iter()
            .filter(|device| device.image_support())
        {
            let mut most = [1; 3];
            for (most, limit) in most.iter_mut().zip(self.limits) {
                *most = limit(device).unwrap_or(usize::MAX);
            }
            if size.iter().zip(&most).any(|(size, most)| size > most) {
                let most = self.show(&most);
                return Err(Error::invalid(format!("{device} allows at most {most}")));
            }
        }
        let pixels = size.into_iter().fold(1, usize::saturating_mul);
        checked_size(context, pixels, format.pixel_size())?;
        if !self.formats(context)?.contains(&format) {
            let (device, name) = (context.device(), self.rust);
            let message =
                format!("{device} lacks this format. `{name}::formats` lists those it has.");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(())
    }

    /// An image with undefined contents, or one over `buffer`.
    fn create(
        &self,
        context: &Context,
        size: [usize; 3],
        format: ImageFormat,
        buffer: cl_mem,
    ) -> Result<OwnedMem> {
        let [width, second, third] = size;
        let (height, depth, layers) = match self.code {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, second),
            cl::CL_MEM_OBJECT_IMAGE2D => (second, 0, 0),
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => (second, 0, third),
            cl::CL_MEM_OBJECT_IMAGE3D => (second, third, 0),
            _ => (0, 0, 0),
        };
        let description = cl_image_desc {
            image_type: self.code,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        };
        let created = self.check(context, size, format).and_then(|()| {
            let (format, flags) = (format.to_raw(), cl::CL_MEM_READ_WRITE);
            // SAFETY: the objects are live, no host memory is named, and the handle takes the
            // reference.
            unsafe {
                ffi::create("clCreateImage", |status| {
                    ffi::clCreateImage(
                        context.raw(),
                        flags,
                        &format,
                        &description,
                        ptr::null_mut(),
                        status,
                    )
                })
                .map(|raw| OwnedMem::from_raw(raw))
            }
        });
        created.map_err(|error| {
            error.context(format!(
                "cannot create an {} of {} in {format}",
                self.rust,
                self.show(&size)
            ))
        })
    }
}

pub(super) fn check_support(context: &Context) -> Result<()> {
    if context
        .devices()
        .iter()
        .any(|device| device.image_support())
    {
        return Ok(());
    }
    let message = format!("{} has no images. Use buffers.", context.device());
    Err(Error::new(ErrorKind::Unsupported, message))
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
        // The image needs a slice's sub-buffer for as long as it lives.
        let region = region.view(region.offset, region.len, region.element);
        let (context, kind, size) = (region.context(), &IMAGE_1D_BUFFER, [bytes / pixel, 1, 1]);
        let memory = kind.create(
            context,
            size,
            format,
            region.handle(context.device())?.raw(),
        )?;
        let (allocation, queue) = (region.allocation.clone(), region.queue.clone());
        Ok(Self {
            view: Some((Handle::new(memory), region)),
            allocation,
            kind,
            size,
            format,
            queue,
        })
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Handle {
        self.view
            .as_ref()
            .map_or(&self.allocation.handle, |(handle, _)| handle)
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
        let needed = self.len_of(area, pixels)?;
        if len != needed {
            return Err(Error::invalid(format!(
                "{} pixels of {} are {needed} elements of `{}`, and the slice has {len}",
                self.kind.show(&area.size),
                self.format,
                pixels.name,
            )));
        }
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

    /// Sets every byte to zero.
    pub(super) fn clear(&self) -> Result<()> {
        let (image, Area { origin, size }) = (self.handle().raw(), self.whole());
        // Zero has the same bits as a float and as an integer.
        let color: *const c_void = ptr::from_ref(&0u128).cast();
        self.allocation
            .enqueue(&self.line(), Access::Write, |queue| {
                let (wait, event) = (ptr::null(), ptr::null_mut());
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

    pub(super) fn copy_from(&self, source: &Self) -> Result<()> {
        if source.allocation.context != self.allocation.context {
            return Err(Error::invalid(
                "cannot copy from an image of another context. Read it to the host and write it \
                 from there.",
            ));
        }
        if (source.size, source.format) != (self.size, self.format) {
            return Err(Error::invalid(format!(
                "cannot copy an {source:?} to an {self:?}"
            )));
        }
        let (from, to, line) = (source.handle().raw(), self.handle().raw(), self.line());
        let whole = self.whole();
        let (origin, size) = (whole.origin.as_ptr(), whole.size.as_ptr());
        self.allocation.enqueue(&line, Access::Write, |_| {
            source.allocation.enqueue(&line, Access::Read, |queue| {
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
        })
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
