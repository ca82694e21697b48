//! `opencl3`, launching through `ExecuteKernel` as its documentation does.

use std::ptr;

use anyhow::{Context as _, Result, anyhow, bail};
use clbake::opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device},
    kernel::{ExecuteKernel, Kernel},
    memory::{self, CL_MEM_READ_WRITE},
    platform::get_platforms,
    program::Program,
    types::CL_BLOCKING,
};

use super::{Address, Code, Peer};
use crate::programs::{Call, OPTIONS};

pub struct Opencl3 {
    queue: CommandQueue,
    context: Context,
}

/// `opencl3` does not keep the length.
pub struct Buffer(memory::Buffer<f32>, usize);

impl Peer for Opencl3 {
    type Program = Program;
    type Buffer = Buffer;
    type Adder = Kernel;

    fn open([platform, device]: Address) -> Result<Self> {
        let platform = *get_platforms()?.get(platform).context("no such platform")?;
        let devices = platform.get_devices(CL_DEVICE_TYPE_ALL)?;
        let device = Device::new(*devices.get(device).context("no such device")?);
        let context = Context::from_device(&device)?;
        Ok(Self {
            queue: CommandQueue::create_default(&context, 0)?,
            context,
        })
    }

    fn load(&self, code: &Code) -> Result<Program> {
        match code {
            Code::Source(text) => {
                Program::create_and_build_from_source(&self.context, text, OPTIONS)
                    .map_err(|log| anyhow!(log))
            }
            Code::Binary(bytes) => Ok(Program::create_and_build_from_binary(
                &self.context,
                &[bytes],
                OPTIONS,
            )?),
            Code::Embedded { .. } => bail!("only clbake loads embedded programs"),
        }
    }

    fn binary(&self, program: &Program) -> Result<Vec<u8>> {
        Ok(program.get_binaries()?.concat())
    }

    fn upload(&self, data: &[f32]) -> Result<Buffer> {
        // SAFETY: no host memory is named.
        let buffer = unsafe {
            memory::Buffer::create(
                &self.context,
                CL_MEM_READ_WRITE,
                data.len(),
                ptr::null_mut(),
            )?
        };
        let mut buffer = Buffer(buffer, data.len());
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    fn download(&self, buffer: &Buffer) -> Result<Vec<f32>> {
        let mut data = vec![0.0; buffer.1];
        self.read(buffer, &mut data)?;
        Ok(data)
    }

    fn write(&self, buffer: &mut Buffer, data: &[f32]) -> Result<()> {
        // SAFETY: the call blocks.
        unsafe {
            self.queue
                .enqueue_write_buffer(&mut buffer.0, CL_BLOCKING, 0, data, &[])?
        };
        Ok(())
    }

    fn read(&self, buffer: &Buffer, data: &mut [f32]) -> Result<()> {
        // SAFETY: the call blocks.
        unsafe {
            self.queue
                .enqueue_read_buffer(&buffer.0, CL_BLOCKING, 0, data, &[])?
        };
        Ok(())
    }

    unsafe fn call(
        &self,
        program: &Program,
        call: &Call,
        [a, b]: [&Buffer; 2],
        out: &mut Buffer,
    ) -> Result<()> {
        let kernel = Kernel::create(program, &call.kernel)?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_global_work_sizes(&call.global);
        if let Some(local) = &call.local {
            launch.set_local_work_sizes(local);
        }
        // SAFETY: the caller keeps the same contract.
        unsafe {
            launch.set_arg(&a.0).set_arg(&b.0).set_arg(&out.0);
            for size in &call.sizes {
                launch.set_arg(size);
            }
            launch.enqueue_nd_range(&self.queue)?;
        }
        Ok(())
    }

    fn adder(&self, program: &Program, _: &Buffer, _: usize) -> Result<Kernel> {
        Ok(Kernel::create(program, "vec_add")?)
    }

    #[inline]
    unsafe fn add(
        &self,
        adder: &mut Kernel,
        a: &Buffer,
        step: &Buffer,
        out: &mut Buffer,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the lengths.
        unsafe {
            ExecuteKernel::new(adder)
                .set_arg(&a.0)
                .set_arg(&step.0)
                .set_arg(&out.0)
                .set_arg(&(len as u32))
                .set_global_work_size(len)
                .enqueue_nd_range(&self.queue)?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }
}
