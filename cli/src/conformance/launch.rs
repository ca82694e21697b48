//! Runs a program through plain OpenCL calls, since the suite's arguments are untyped bytes.

use std::ptr;

use anyhow::{Result, bail};
use clbake::{
    Context,
    opencl3::{
        self,
        command_queue::CommandQueue,
        kernel::{Kernel, set_kernel_arg},
        memory::*,
        program::Program,
        types::CL_BLOCKING,
    },
};
use clbake_bundle::Entry;
use serde::{Deserialize, Serialize};

use super::suite::{Arg, Launch, SIDE, axes};

/// What a program is made of.
#[derive(Serialize, Deserialize)]
pub enum Code {
    Source(String),
    Spirv(#[serde(with = "serde_bytes")] Vec<u8>),
    Binary(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl Code {
    pub fn of(entry: &Entry<'_>) -> Result<Self> {
        Ok(match entry.target.is_spirv() {
            true => Self::Spirv(entry.unpack()?),
            false => Self::Binary(entry.unpack()?),
        })
    }
}

/// What a launch wrote, or why it could not run.
pub type Output = Result<Vec<u8>, String>;

/// Builds `code`, and gives the output of each launch.
///
/// # Safety
/// A binary is for the context's device. Each launch's arguments fit its kernel, which stays within
/// them, and images have all their pixels.
pub unsafe fn run(
    context: &Context,
    code: &Code,
    options: &str,
    launches: &[Launch],
) -> Result<Vec<Output>> {
    let mut options = options.to_owned();
    // The headers of PoCL 7.1 declare the image functions only under this macro.
    if matches!(code, Code::Source(_))
        && options.contains("CL1.2")
        && context.device().image_support()
    {
        options += " -D__opencl_c_images=1";
    }
    let context = context.to_opencl3()?;
    let mut program = match code {
        Code::Source(text) => Program::create_from_source(&context, text)?,
        Code::Spirv(module) => Program::create_from_il(&context, module)?,
        // SAFETY: the caller's promise.
        Code::Binary(binary) => unsafe {
            Program::create_from_binary(&context, context.devices(), &[binary])?
        },
    };
    if let Err(error) = program.build(context.devices(), &options) {
        let log = program.get_build_log(context.default_device());
        bail!(
            "the driver cannot build it ({error}):\n{}",
            log.unwrap_or_default()
        );
    }
    let queue = CommandQueue::create_default(&context, 0)?;
    let outputs = launches.iter().map(|launch| {
        // SAFETY: the caller's promise.
        unsafe { output(&context, &queue, &program, launch) }.map_err(|error| error.to_string())
    });
    Ok(outputs.collect())
}

/// What has to live until the kernel has run.
enum Object {
    Buffer(Buffer<u8>),
    Image(Image, [usize; 3], #[expect(dead_code)] Option<Buffer<u8>>),
    Sampler(#[expect(dead_code)] Sampler),
}

/// # Safety
/// The arguments fit the kernel, which stays within them, and images have all their pixels.
unsafe fn output(
    context: &opencl3::context::Context,
    queue: &CommandQueue,
    program: &Program,
    launch: &Launch,
) -> Result<Vec<u8>> {
    let kernel = Kernel::create(program, &launch.kernel)?;
    let mut objects = Vec::new();
    // SAFETY: the caller's promise. Reads block, and are of the size that was uploaded.
    unsafe {
        for (index, arg) in (0..).zip(&launch.args) {
            match arg {
                Arg::Value(bytes) => {
                    let value = bytes.as_ptr().cast();
                    set_kernel_arg(kernel.get(), index, bytes.len(), value)
                        .map_err(opencl3::error_codes::ClError)?;
                }
                Arg::Local(len) => kernel.set_arg_local_buffer(index, *len)?,
                Arg::Buffer(bytes) => {
                    let buffer = upload(context, bytes)?;
                    kernel.set_arg(index, &buffer.get())?;
                    objects.push(Object::Buffer(buffer));
                }
                Arg::Image(kind, format, pixels) => {
                    let access = if index as usize == launch.output {
                        CL_MEM_WRITE_ONLY
                    } else {
                        CL_MEM_READ_ONLY
                    };
                    let (image, region, backing) = image(context, access, *kind, *format, pixels)?;
                    kernel.set_arg(index, &image.get())?;
                    objects.push(Object::Image(image, region, backing));
                }
                Arg::Sampler(normalised, addressing, filter) => {
                    let sampler =
                        Sampler::create(context, (*normalised).into(), *addressing, *filter)?;
                    kernel.set_arg(index, &sampler.get())?;
                    objects.push(Object::Sampler(sampler));
                }
            }
        }
        let local = if launch.local.is_empty() {
            ptr::null()
        } else {
            launch.local.as_ptr()
        };
        let (axes, offset) = (launch.global.len() as u32, launch.offset.as_ptr());
        queue
            .enqueue_nd_range_kernel(
                kernel.get(),
                axes,
                offset,
                launch.global.as_ptr(),
                local,
                &[],
            )?
            .wait()?;
        let (Arg::Buffer(bytes) | Arg::Image(.., bytes)) = &launch.args[launch.output] else {
            panic!("the output is a buffer or an image");
        };
        let mut bytes = bytes.clone();
        match &objects[launch.output] {
            Object::Buffer(buffer) => {
                queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut bytes, &[])?
            }
            Object::Image(image, region, _) => {
                let (origin, target) = ([0; 3], bytes.as_mut_ptr().cast());
                queue.enqueue_read_image(
                    image,
                    CL_BLOCKING,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    target,
                    &[],
                )?
            }
            Object::Sampler(_) => unreachable!(),
        };
        Ok(bytes)
    }
}

fn upload(context: &opencl3::context::Context, bytes: &[u8]) -> Result<Buffer<u8>> {
    let source = bytes.as_ptr().cast_mut().cast();
    // SAFETY: the driver only reads `bytes`, and is done when the call returns.
    Ok(unsafe { Buffer::create(context, CL_MEM_COPY_HOST_PTR, bytes.len(), source)? })
}

/// # Safety
/// `pixels` fills the image.
unsafe fn image(
    context: &opencl3::context::Context,
    access: u64,
    kind: u32,
    (image_channel_order, image_channel_data_type): (u32, u32),
    pixels: &[u8],
) -> Result<(Image, [usize; 3], Option<Buffer<u8>>)> {
    let is_buffer = kind == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    let backing = is_buffer.then(|| upload(context, pixels)).transpose()?;
    let format = cl_image_format {
        image_channel_order,
        image_channel_data_type,
    };
    // Sizes that the kind does not have are ignored.
    let description = cl_image_desc {
        image_type: kind,
        image_width: SIDE,
        image_height: SIDE,
        image_depth: SIDE,
        image_array_size: SIDE,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: backing.as_ref().map_or(ptr::null_mut(), ClMem::get),
    };
    let (flags, source) = match backing {
        Some(_) => (access, ptr::null_mut()),
        None => (
            access | CL_MEM_COPY_HOST_PTR,
            pixels.as_ptr().cast_mut().cast(),
        ),
    };
    // SAFETY: the caller's promise; the driver only reads `pixels`.
    let image = unsafe { Image::create(context, flags, &format, &description, source)? };
    let region = [0, 1, 2].map(|axis| if axis < axes(kind) { SIDE } else { 1 });
    Ok((image, region, backing))
}
