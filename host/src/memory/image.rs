//! The six image types.

use std::fmt;

use super::{
    AnyBuffer, Buffer, ImageFormat, Pixel, UntypedImage, image_kind, untyped_image::PixelType,
};
use crate::{
    error::Result,
    ffi::{Area, Host},
    queue::{Context, Queue},
};

macro_rules! image {
    ($(#[$doc:meta])* $name:ident, $kind:ident, $size:ty) => {
        $(#[$doc])*
        pub struct $name(pub(crate) UntypedImage);

        impl $name {
            /// The formats in which the context can make this kind of image.
            ///
            /// # Errors
            /// The driver fails to list them.
            #[inline]
            pub fn formats(context: &Context) -> Result<Vec<ImageFormat>> {
                image_kind::$kind.formats(context)
            }

            /// The size in pixels.
            #[inline]
            pub fn size(&self) -> $size {
                Size::narrow(self.0.size)
            }

            /// The format of the pixels.
            #[inline]
            pub fn format(&self) -> ImageFormat {
                self.0.format
            }
        }

        impl fmt::Debug for $name {
            #[inline]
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
                let kind = &image_kind::$kind;
                let image = UntypedImage::undefined(context, kind, size.padded(1), format)?;
                write(&image, image.whole(), pixels).map(|()| Self(image))
            }

            /// An image with every channel zero.
            ///
            /// # Errors
            /// The device lacks the size or the format.
            #[inline]
            pub fn zeros(context: &Context, size: $size, format: ImageFormat) -> Result<Self> {
                let kind = &image_kind::$kind;
                let image = UntypedImage::undefined(context, kind, size.padded(1), format)?;
                image.fill_with_bits(Default::default()).map(|()| Self(image))
            }

            /// Waits for the commands that write the image, and returns its pixels.
            ///
            /// # Errors
            /// `P` does not match the format, or the transfer or an earlier launch has failed.
            pub fn to_vec<P: Pixel>(&self) -> Result<Vec<P>> {
                self.0.to_vec()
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
            #[inline]
            pub fn copy_from(&mut self, source: &Self) -> Result<()> {
                self.0.copy_from(&source.0)
            }

            /// Replaces the `size` pixels that start at `origin` with those of `source` that start
            /// at `source_origin`, on the device and without waiting.
            ///
            /// # Errors
            /// The formats or contexts differ, or the pixels do not lie within one of the images.
            #[inline]
            pub fn copy_region_from(
                &mut self,
                origin: $size,
                size: $size,
                source: &Self,
                source_origin: $size,
            ) -> Result<()> {
                self.0.copy_region_from(area(origin, size), &source.0, source_origin.padded(0))
            }

            /// Like [`copy_region_from`](Self::copy_region_from), with this image as the source. The
            /// two regions may overlap.
            ///
            /// # Errors
            /// The pixels do not lie within the image.
            #[inline]
            pub fn copy_region_within(
                &mut self,
                origin: $size,
                size: $size,
                source_origin: $size,
            ) -> Result<()> {
                self.0.copy_region_from(area(origin, size), &self.0, source_origin.padded(0))
            }

            /// Replaces all pixels with the elements of `source`, on the device and without waiting.
            ///
            /// # Errors
            /// The buffer does not match the size and the format, or the contexts differ.
            pub fn copy_from_buffer<P: Pixel>(&mut self, source: &Buffer<P>) -> Result<()> {
                self.0.copy_from_buffer(&source.region, PixelType::of::<P>())
            }

            /// Copies all pixels to `target`, on the device and without waiting.
            ///
            /// # Errors
            /// The buffer does not match the size and the format, or the contexts differ.
            pub fn copy_to_buffer<P: Pixel>(&self, target: &mut Buffer<P>) -> Result<()> {
                self.0.copy_to_buffer(&target.region, PixelType::of::<P>())
            }

            /// Sets every pixel to a red, green, blue and alpha, without waiting. They are as a
            /// kernel would write them: `u32` or `i32` for the integer formats, and else `f32`.
            ///
            /// # Errors
            /// `C` does not match the format.
            pub fn fill<C: Pixel>(&mut self, color: [C; 4]) -> Result<()> {
                self.0.fill(bytemuck::bytes_of(&color), PixelType::of::<C>())
            }

            /// Runs the image's transfers on `queue`. Otherwise they go to the queue that last
            /// wrote it.
            ///
            /// # Errors
            /// The queue belongs to another context.
            #[inline]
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
    #[inline]
    pub fn new(buffer: &dyn AnyBuffer, format: ImageFormat) -> Result<Self> {
        UntypedImage::over(buffer.region(), format).map(Self)
    }
}

fn read<P: Pixel>(image: &UntypedImage, area: Area, into: &mut [P]) -> Result<()> {
    image.transfer(area, Host::destination(into), PixelType::of::<P>())
}

fn write<P: Pixel>(image: &UntypedImage, area: Area, from: &[P]) -> Result<()> {
    image.transfer(area, Host::source(from), PixelType::of::<P>())
}

fn area<S: Size>(origin: S, size: S) -> Area {
    Area {
        origin: origin.padded(0),
        size: size.padded(1),
    }
}

/// A size or a position, in as many dimensions as an image has.
trait Size {
    fn padded(self, unused: usize) -> [usize; 3];
    fn narrow(size: [usize; 3]) -> Self;
}

impl Size for usize {
    #[inline]
    fn padded(self, unused: usize) -> [usize; 3] {
        [self, unused, unused]
    }

    #[inline]
    fn narrow(size: [usize; 3]) -> Self {
        size[0]
    }
}

impl<const N: usize> Size for [usize; N] {
    #[inline]
    fn padded(self, unused: usize) -> [usize; 3] {
        std::array::from_fn(|axis| self.get(axis).copied().unwrap_or(unused))
    }

    #[inline]
    fn narrow(size: [usize; 3]) -> Self {
        std::array::from_fn(|axis| size[axis])
    }
}
