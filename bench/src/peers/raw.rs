//! The least that a C program would do: calls straight into the loader, with no events, and with
//! only those arguments set again that have changed.

use std::{
    ffi::{CString, c_void},
    ptr::{self, null, null_mut},
};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use cl3::{
    OpenCl,
    device::CL_DEVICE_TYPE_ALL,
    memory::CL_MEM_READ_WRITE,
    program::CL_PROGRAM_BINARIES,
    types::{CL_BLOCKING, cl_device_id},
};

use super::{Address, Code, Peer};
use crate::programs::{Call, OPTIONS};

pub struct Raw {
    cl: &'static OpenCl,
    device: cl_device_id,
    queue: Object,
    context: Object,
}

/// An OpenCL object, and the function that releases it.
pub struct Object(*mut c_void, unsafe fn(*mut c_void) -> Result<(), i32>);

pub struct Buffer(Object, usize);

/// Makes a call that returns a status.
macro_rules! call {
    ($cl:expr, $name:ident($($argument:expr),*)) => {{
        let status = $cl.$name($($argument),*);
        ensure!(status == Some(0), "{} gave {status:?}", stringify!($name));
    }};
}

/// Makes a call that returns an object, and takes the place for its status last.
macro_rules! create {
    ($cl:expr, $name:ident($($argument:expr),*), $release:path) => {{
        let mut status = -1;
        let object = $cl.$name($($argument,)* &mut status);
        ensure!(status == 0, "{} gave {status}", stringify!($name));
        Object(object.unwrap_or(null_mut()), $release)
    }};
}

impl Raw {
    fn kernel(&self, program: &Object, name: &str) -> Result<Object> {
        let name = CString::new(name)?;
        Ok(create!(
            self.cl,
            clCreateKernel(program.0, name.as_ptr()),
            cl3::kernel::release_kernel
        ))
    }

    #[inline]
    fn set<T>(&self, kernel: &Object, index: u32, value: &T) -> Result<()> {
        call!(
            self.cl,
            clSetKernelArg(kernel.0, index, size_of::<T>(), ptr::from_ref(value).cast())
        );
        Ok(())
    }

    #[inline]
    fn enqueue(&self, kernel: &Object, global: &[usize], local: *const usize) -> Result<()> {
        let (queue, dimensions, global) = (self.queue.0, global.len() as u32, global.as_ptr());
        call!(
            self.cl,
            clEnqueueNDRangeKernel(
                queue,
                kernel.0,
                dimensions,
                null(),
                global,
                local,
                0,
                null(),
                null_mut()
            )
        );
        Ok(())
    }

    /// A kernel that takes two inputs, an output and then sizes, with its second input set.
    pub fn kernel_with_second_input(
        &self,
        program: &Object,
        name: &str,
        input: &Buffer,
    ) -> Result<Object> {
        let kernel = self.kernel(program, name)?;
        self.set(&kernel, 1, &input.0.0)?;
        Ok(kernel)
    }

    /// Sets the other arguments of [such a kernel](Self::kernel_with_second_input), and enqueues it.
    /// Sizes that are not given stay as they were.
    ///
    /// # Safety
    /// The kernel takes these arguments, and stays within the buffers.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Object,
        [input, out]: [&Buffer; 2],
        sizes: &[u32],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<()> {
        self.set(kernel, 0, &input.0.0)?;
        self.set(kernel, 2, &out.0.0)?;
        for (index, size) in (3..).zip(sizes) {
            self.set(kernel, index, size)?;
        }
        self.enqueue(kernel, global, local.map_or(null(), <[usize]>::as_ptr))
    }

    /// # Safety
    /// `to` has room for the buffer.
    unsafe fn read_to(&self, buffer: &Buffer, to: *mut f32) -> Result<()> {
        let (queue, memory, size) = (self.queue.0, buffer.0.0, buffer.1 * size_of::<f32>());
        call!(
            self.cl,
            clEnqueueReadBuffer(
                queue,
                memory,
                CL_BLOCKING,
                0,
                size,
                to.cast(),
                0,
                null(),
                null_mut()
            )
        );
        Ok(())
    }
}

impl Peer for Raw {
    type Program = Object;
    type Buffer = Buffer;
    type Adder = Object;

    fn open([platform, device]: Address) -> Result<Self> {
        let cl: &OpenCl = cl3::load_library()
            .as_ref()
            .map_err(|error| anyhow!("{error}"))?;
        let platforms = cl3::platform::get_platform_ids().map_err(failed)?;
        let platform = *platforms.get(platform).context("no such platform")?;
        let devices = cl3::device::get_device_ids(platform, CL_DEVICE_TYPE_ALL).map_err(failed)?;
        let device = *devices.get(device).context("no such device")?;
        let context = create!(
            cl,
            clCreateContext(null(), 1, &device, None, null_mut()),
            cl3::context::release_context
        );
        let queue = create!(
            cl,
            clCreateCommandQueue(context.0, device, 0),
            cl3::command_queue::release_command_queue
        );
        Ok(Self {
            cl,
            device,
            queue,
            context,
        })
    }

    fn load(&self, code: &Code) -> Result<Object> {
        use cl3::program::release_program;
        let (cl, context, device) = (self.cl, self.context.0, &self.device);
        let program = match code {
            Code::Source(text) => {
                let (text, len) = (&text.as_ptr().cast(), &text.len());
                create!(
                    cl,
                    clCreateProgramWithSource(context, 1, text, len),
                    release_program
                )
            }
            Code::Binary(bytes) => {
                let (bytes, len) = (&bytes.as_ptr(), &bytes.len());
                create!(
                    cl,
                    clCreateProgramWithBinary(context, 1, device, len, bytes, null_mut()),
                    release_program
                )
            }
            Code::Embedded { .. } => bail!("only clbake loads embedded programs"),
        };
        let options = CString::new(OPTIONS)?;
        call!(
            cl,
            clBuildProgram(program.0, 1, device, options.as_ptr(), None, null_mut())
        );
        Ok(program)
    }

    fn binary(&self, program: &Object) -> Result<Vec<u8>> {
        let info = cl3::program::get_program_info(program.0, CL_PROGRAM_BINARIES);
        Ok(Vec::<Vec<u8>>::from(info.map_err(failed)?).concat())
    }

    /// NVIDIA's `CL_MEM_COPY_HOST_PTR` copies to the host, and to the device only at the first use.
    fn upload(&self, data: &[f32]) -> Result<Buffer> {
        use cl3::memory::release_mem_object;
        let (context, size) = (self.context.0, size_of_val(data));
        let memory = create!(
            self.cl,
            clCreateBuffer(context, CL_MEM_READ_WRITE, size, null_mut()),
            release_mem_object
        );
        let mut buffer = Buffer(memory, data.len());
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    fn download(&self, buffer: &Buffer) -> Result<Vec<f32>> {
        let mut data = Vec::with_capacity(buffer.1);
        // SAFETY: there is room for the buffer, and the read writes all of it.
        unsafe {
            self.read_to(buffer, data.as_mut_ptr())?;
            data.set_len(buffer.1);
        }
        Ok(data)
    }

    fn write(&self, buffer: &mut Buffer, data: &[f32]) -> Result<()> {
        let (queue, memory, size, from) =
            (self.queue.0, buffer.0.0, size_of_val(data), data.as_ptr());
        call!(
            self.cl,
            clEnqueueWriteBuffer(
                queue,
                memory,
                CL_BLOCKING,
                0,
                size,
                from.cast(),
                0,
                null(),
                null_mut()
            )
        );
        Ok(())
    }

    fn read(&self, buffer: &Buffer, data: &mut [f32]) -> Result<()> {
        assert_eq!(data.len(), buffer.1);
        // SAFETY: the lengths are equal.
        unsafe { self.read_to(buffer, data.as_mut_ptr()) }
    }

    unsafe fn call(
        &self,
        program: &Object,
        call: &Call,
        [a, b]: [&Buffer; 2],
        out: &mut Buffer,
    ) -> Result<()> {
        let kernel = self.kernel_with_second_input(program, &call.kernel, b)?;
        let local = call.local.as_ref().map(|local| &local[..]);
        // SAFETY: the caller keeps the same contract.
        unsafe { self.launch(&kernel, [a, out], &call.sizes, &call.global, local) }
    }

    fn adder(&self, program: &Object, step: &Buffer, len: usize) -> Result<Object> {
        let kernel = self.kernel_with_second_input(program, "vec_add", step)?;
        self.set(&kernel, 3, &(len as u32))?;
        Ok(kernel)
    }

    #[inline]
    unsafe fn add(
        &self,
        adder: &mut Object,
        a: &Buffer,
        _: &Buffer,
        out: &mut Buffer,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the lengths.
        unsafe { self.launch(adder, [a, out], &[], &[len], None) }
    }

    fn finish(&self) -> Result<()> {
        call!(self.cl, clFinish(self.queue.0));
        Ok(())
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this holds the reference that the object was created with.
        let _ = unsafe { self.1(self.0) };
    }
}

fn failed(status: i32) -> anyhow::Error {
    anyhow!("OpenCL gave {status}")
}
