//! Making buffers and images.

use std::{
    ffi::c_void,
    ptr::{self, NonNull},
};

use opencl3::{
    memory as cl,
    types::{cl_buffer_region, cl_image_desc, cl_image_format},
};

use super::{Host, OwnedContext, OwnedMem, call, create};
use crate::error::Result;

/// A box of pixels. The dimensions that an image lacks have origin 0 and size 1.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub(crate) origin: [usize; 3],
    pub(crate) size: [usize; 3],
}

/// What an image is to be.
pub(crate) struct ImageDescription<'a> {
    /// Such as `CL_MEM_OBJECT_IMAGE2D`.
    pub(crate) kind: u32,
    pub(crate) size: [usize; 3],
    /// The channel order and the channel type.
    pub(crate) format: [u32; 2],
    /// The buffer whose memory it shares, if it has none of its own.
    pub(crate) buffer: Option<&'a OwnedMem>,
}

/// A part of a buffer that is mapped into the host's memory, until a queue unmaps it.
pub(crate) struct Mapping {
    pub(super) buffer: OwnedMem,
    pub(super) start: NonNull<c_void>,
    pub(super) size: usize,
}

impl Mapping {
    /// Where the bytes are. Whoever reads them makes sure that they have not been unmapped.
    pub(crate) fn start(&self) -> NonNull<u8> {
        self.start.cast()
    }
}

// SAFETY: any thread may end a mapping, and this type never reads or writes through its pointer.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl OwnedContext {
    /// A buffer with undefined contents.
    pub(crate) fn create_buffer(&self, flags: u64, size: usize) -> Result<OwnedMem> {
        // SAFETY: no host memory is named, and the handle takes the new reference.
        unsafe {
            create!(clCreateBuffer(self.raw(), flags, size, ptr::null_mut()))
                .map(|raw| OwnedMem::from_raw(raw))
        }
    }

    /// A read-only buffer that holds a copy of `data`.
    pub(crate) fn create_buffer_from(&self, data: Host<'_>) -> Result<OwnedMem> {
        let flags = cl::CL_MEM_READ_ONLY | cl::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver copies the data at once, and the handle takes the new reference.
        unsafe {
            create!(clCreateBuffer(self.raw(), flags, data.size, data.address))
                .map(|raw| OwnedMem::from_raw(raw))
        }
    }

    /// An image with undefined contents, or with those of its buffer.
    pub(crate) fn create_image(&self, image: &ImageDescription<'_>) -> Result<OwnedMem> {
        let [width, second, third] = image.size;
        let (height, depth, layers) = match image.kind {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, second),
            cl::CL_MEM_OBJECT_IMAGE2D => (second, 0, 0),
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => (second, 0, third),
            cl::CL_MEM_OBJECT_IMAGE3D => (second, third, 0),
            _ => (0, 0, 0),
        };
        let description = cl_image_desc {
            image_type: image.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: image.buffer.map_or(ptr::null_mut(), OwnedMem::raw),
        };
        let format = cl_image_format {
            image_channel_order: image.format[0],
            image_channel_data_type: image.format[1],
        };
        let flags = cl::CL_MEM_READ_WRITE;
        // SAFETY: no host memory is named, and the handle takes the new reference.
        unsafe {
            create!(clCreateImage(
                self.raw(),
                flags,
                &format,
                &description,
                ptr::null_mut()
            ))
            .map(|raw| OwnedMem::from_raw(raw))
        }
    }

    /// The channel order and type of each format in which images of this `kind` can be made.
    #[inline]
    pub(crate) fn image_formats(&self, kind: u32) -> Result<Vec<[u32; 2]>> {
        let (context, flags) = (self.raw(), cl::CL_MEM_READ_WRITE);
        // SAFETY: each call below passes room for as many formats as it asks for.
        let list = |room, formats, count| unsafe {
            call!(clGetSupportedImageFormats(
                context, flags, kind, room, formats, count
            ))
        };
        let mut count = 0;
        list(0, ptr::null_mut(), &raw mut count)?;
        let mut formats = vec![[0u32; 2]; count as usize];
        if count > 0 {
            list(count, formats.as_mut_ptr().cast(), ptr::null_mut())?;
        }
        Ok(formats)
    }
}

impl OwnedMem {
    pub(crate) fn create_sub_buffer(&self, origin: usize, size: usize) -> Result<Self> {
        let (kind, region) = (
            cl::CL_BUFFER_CREATE_TYPE_REGION,
            cl_buffer_region { origin, size },
        );
        // SAFETY: the region is of the kind that is named, and the handle takes the new reference.
        unsafe {
            create!(clCreateSubBuffer(
                self.raw(),
                0,
                kind,
                (&raw const region).cast()
            ))
            .map(|raw| Self::from_raw(raw))
        }
    }

    /// The buffer that this is a sub-buffer of, if it is one.
    pub(crate) fn parent(&self) -> Result<Option<Self>> {
        match self
            .info(cl::CL_MEM_ASSOCIATED_MEMOBJECT)
            .value::<usize>()?
        {
            0 => Ok(None),
            // SAFETY: a sub-buffer keeps its parent alive.
            parent => unsafe { Self::retain(parent as _) }.map(Some),
        }
    }
}
