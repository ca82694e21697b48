//! OpenCL's image types: what a device allows of each, and making one.

use clbake_lean::Collect;
use opencl3::memory as cl;

use super::ImageFormat;
use super::allocation::checked_size;
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    ffi::{ImageDescription, OwnedMem},
    queue::Context,
};

/// One of OpenCL's image types.
pub(crate) struct ImageKind {
    pub(crate) rust: &'static str,
    pub(crate) opencl: &'static str,
    code: u32,
    /// The device property that limits each dimension.
    limits: &'static [fn(&Device) -> Option<usize>],
}

macro_rules! kinds {
    ($($name:ident: $rust:literal, $opencl:literal, $code:ident, [$($limit:ident),*];)*) => {$(
        pub(super) static $name: ImageKind =
            ImageKind { rust: $rust, opencl: $opencl, code: cl::$code, limits: &[$(Device::$limit),*] };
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

impl ImageKind {
    #[inline]
    pub(super) fn formats(&self, context: &Context) -> Result<Vec<ImageFormat>> {
        if check_support(context).is_err() {
            return Ok(Vec::new());
        }
        let formats = context.handle().image_formats(self.code)?;
        Ok(formats
            .into_iter()
            .filter_map(ImageFormat::from_raw)
            .collect_vec())
    }

    /// Writes the dimensions that this kind has, such as `[640, 480]`.
    #[inline]
    pub(super) fn show(&self, size: &[usize; 3]) -> String {
        format!("{:?}", &size[..self.limits.len()])
    }

    #[inline]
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
    #[inline]
    pub(super) fn create(
        &self,
        context: &Context,
        size: [usize; 3],
        format: ImageFormat,
        buffer: Option<&OwnedMem>,
    ) -> Result<OwnedMem> {
        let description = ImageDescription {
            kind: self.code,
            size,
            format: format.to_raw(),
            buffer,
        };
        let checked = self.check(context, size, format);
        let created = checked.and_then(|()| context.handle().create_image(&description));
        created.map_err(|error| {
            error.context(format!(
                "cannot create an {} of {} in {format}",
                self.rust,
                self.show(&size)
            ))
        })
    }
}

#[inline]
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
