//! The six image types.

use std::fmt;

use super::host::reserve;
use super::region::Host;
use super::texels::{Area, Pixels, Texels};
use super::{AnyBuffer, Buffer, ImageFormat, Pixel, kind};
use crate::{Arg, Context, Queue, Result};

macro_rules! image {
    ($(#[$doc:meta])* $name:ident, $kind:ident, $size:ty) => {
        $(#[$doc])*
        pub struct $name(Texels);

        impl $name {
            /// The formats in which the context can make this kind of image.
            ///
            /// # Errors
            /// The driver fails to list them.
            pub fn formats(context: &Context) -> Result<Vec<ImageFormat>> {
                kind::$kind.formats(context)
            }

            /// The size in pixels.
            pub fn size(&self) -> $size {
                Size::narrow(self.0.size)
            }

            /// The format of the pixels.
            pub fn format(&self) -> ImageFormat {
                self.0.format
            }
        }

        impl<'a> From<&'a $name> for Arg<'a> {
            fn from(image: &'a $name) -> Self {
                Arg::image(&image.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

/// An image with memory of its own.
macro_rules! owning_image {
    ($(#[$doc:meta])* $name:ident, $kind:ident, $size:ty) => {
        image!($(#[$doc])* $name, $kind, $size);

        impl $name {
            /// An image that holds a copy of `pixels`, which run along the first dimension first.
            ///
            /// # Errors
            /// The device lacks the size or the format, or `pixels` does not match them.
            pub fn upload<P: Pixel>(
                context: &Context,
                size: $size,
                format: ImageFormat,
                pixels: &[P],
            ) -> Result<Self> {
                let texels = Texels::undefined(context, &kind::$kind, size.widen(1), format)?;
                write(&texels, texels.whole(), pixels).map(|()| Self(texels))
            }

            /// An image with every channel zero.
            ///
            /// # Errors
            /// The device lacks the size or the format.
            pub fn zeros(context: &Context, size: $size, format: ImageFormat) -> Result<Self> {
                let texels = Texels::undefined(context, &kind::$kind, size.widen(1), format)?;
                texels.paint(Default::default()).map(|()| Self(texels))
            }

            /// Waits for the commands that write the image, and returns its pixels.
            ///
            /// # Errors
            /// `P` does not match the format, or the transfer or an earlier launch has failed.
            pub fn to_vec<P: Pixel>(&self) -> Result<Vec<P>> {
                to_vec(&self.0)
            }

            /// Like [`to_vec`](Self::to_vec), into memory that exists.
            ///
            /// # Errors
            /// As for `to_vec`, or the slice has another length.
            pub fn read<P: Pixel>(&self, into: &mut [P]) -> Result<()> {
                read(&self.0, self.0.whole(), into)
            }

            /// Reads the `size` pixels that start at `origin`.
            ///
            /// # Errors
            /// As for [`read`](Self::read), or they do not lie within the image.
            pub fn read_region<P: Pixel>(
                &self,
                origin: $size,
                size: $size,
                into: &mut [P],
            ) -> Result<()> {
                read(&self.0, area(origin, size), into)
            }

            /// Replaces all pixels.
            ///
            /// # Errors
            /// `pixels` does not match the size and the format, or the transfer has failed.
            pub fn write<P: Pixel>(&mut self, pixels: &[P]) -> Result<()> {
                write(&self.0, self.0.whole(), pixels)
            }

            /// Replaces the `size` pixels that start at `origin`.
            ///
            /// # Errors
            /// As for [`write`](Self::write), or they do not lie within the image.
            pub fn write_region<P: Pixel>(
                &mut self,
                origin: $size,
                size: $size,
                pixels: &[P],
            ) -> Result<()> {
                write(&self.0, area(origin, size), pixels)
            }

            /// Replaces all pixels with those of `source`, on the device and without waiting.
            ///
            /// # Errors
            /// The sizes, formats or contexts differ.
            pub fn copy_from(&mut self, source: &Self) -> Result<()> {
                self.0.copy_from(&source.0)
            }

            /// Replaces all pixels with the elements of `source`, on the device and without waiting.
            ///
            /// # Errors
            /// The buffer does not match the size and the format, or the contexts differ.
            pub fn copy_from_buffer<P: Pixel>(&mut self, source: &Buffer<P>) -> Result<()> {
                self.0.copy_from_buffer(&source.region, Pixels::of::<P>())
            }

            /// Copies all pixels to `target`, on the device and without waiting.
            ///
            /// # Errors
            /// The buffer does not match the size and the format, or the contexts differ.
            pub fn copy_to_buffer<P: Pixel>(&self, target: &mut Buffer<P>) -> Result<()> {
                self.0.copy_to_buffer(&target.region, Pixels::of::<P>())
            }

            /// Sets every pixel to a red, green, blue and alpha, without waiting. They are as a
            /// kernel would write them: `u32` or `i32` for the integer formats, and else `f32`.
            ///
            /// # Errors
            /// `C` does not match the format.
            pub fn fill<C: Pixel>(&mut self, color: [C; 4]) -> Result<()> {
                self.0.fill(bytemuck::bytes_of(&color), Pixels::of::<C>())
            }

            /// Runs the image's transfers on `queue`. Otherwise they go to the queue that last
            /// wrote it.
            ///
            /// # Errors
            /// The queue belongs to another context.
            pub fn on(mut self, queue: &Queue) -> Result<Self> {
                self.0.queue = Some(queue.within(&self.0.allocation.context, "image")?);
                Ok(self)
            }
        }
    };
}

owning_image! {
    /// OpenCL C's `image1d_t`. Its size is its width.
    Image1d, IMAGE_1D, usize
}

owning_image! {
    /// OpenCL C's `image1d_array_t`. Its size is `[width, layers]`.
    Image1dArray, IMAGE_1D_ARRAY, [usize; 2]
}

owning_image! {
    /// OpenCL C's `image2d_t`. Its size is `[width, height]`.
    ///
    /// ```
    /// use clbake::{Context, Image2d, ImageFormat};
    ///
    /// let ctx = Context::new()?;
    /// let red = [255u8, 0, 0, 255];
    /// let image = Image2d::upload(&ctx, [4, 2], ImageFormat::RGBA_UNORM8, &[red; 8])?;
    /// assert_eq!(image.to_vec::<[u8; 4]>()?[7], red);
    /// # Ok::<(), clbake::Error>(())
    /// ```
    Image2d, IMAGE_2D, [usize; 2]
}

owning_image! {
    /// OpenCL C's `image2d_array_t`. Its size is `[width, height, layers]`.
    Image2dArray, IMAGE_2D_ARRAY, [usize; 3]
}

owning_image! {
    /// OpenCL C's `image3d_t`. Its size is `[width, height, depth]`.
    Image3d, IMAGE_3D, [usize; 3]
}

image! {
    /// OpenCL C's `image1d_buffer_t`: a buffer's memory, seen as a row of pixels. The host reads
    /// and writes it through the buffer.
    Image1dBuffer, IMAGE_1D_BUFFER, usize
}

impl Image1dBuffer {
    /// An image over all of `buffer`. It shares the memory, as an [alias](crate::Buffer::alias) does.
    ///
    /// # Errors
    /// The device lacks the size or the format, or the buffer is a slice or is not a whole number
    /// of pixels.
    pub fn new(buffer: &dyn AnyBuffer, format: ImageFormat) -> Result<Self> {
        Texels::over(buffer.region(), format).map(Self)
    }
}

fn to_vec<P: Pixel>(image: &Texels) -> Result<Vec<P>> {
    let (area, pixels) = (image.whole(), Pixels::of::<P>());
    let len = image.len_of(area, pixels)?;
    let mut data = Vec::<P>::new();
    reserve(&mut data, len)?;
    // SAFETY: there is room for the elements, and whatever bytes arrive are valid ones.
    unsafe {
        image.transfer(area, Host::To(data.as_mut_ptr().cast()), len, pixels)?;
        data.set_len(len);
    }
    Ok(data)
}

fn read<P: Pixel>(image: &Texels, area: Area, into: &mut [P]) -> Result<()> {
    // SAFETY: the pointer and the length are those of a slice that takes any bytes.
    unsafe {
        image.transfer(
            area,
            Host::To(into.as_mut_ptr().cast()),
            into.len(),
            Pixels::of::<P>(),
        )
    }
}

fn write<P: Pixel>(image: &Texels, area: Area, from: &[P]) -> Result<()> {
    // SAFETY: the pointer and the length are those of a slice.
    unsafe {
        image.transfer(
            area,
            Host::From(from.as_ptr().cast()),
            from.len(),
            Pixels::of::<P>(),
        )
    }
}

fn area<S: Size>(origin: S, size: S) -> Area {
    Area {
        origin: origin.widen(0),
        size: size.widen(1),
    }
}

/// A size or a position, in as many dimensions as an image has.
trait Size {
    fn widen(self, unused: usize) -> [usize; 3];
    fn narrow(size: [usize; 3]) -> Self;
}

impl Size for usize {
    fn widen(self, unused: usize) -> [usize; 3] {
        [self, unused, unused]
    }

    fn narrow(size: [usize; 3]) -> Self {
        size[0]
    }
}

impl<const N: usize> Size for [usize; N] {
    fn widen(self, unused: usize) -> [usize; 3] {
        std::array::from_fn(|axis| self.get(axis).copied().unwrap_or(unused))
    }

    fn narrow(size: [usize; 3]) -> Self {
        std::array::from_fn(|axis| size[axis])
    }
}
