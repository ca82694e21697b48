//! `ocl`, with a kernel that is built once and has its changing arguments set by index.

use anyhow::{Context as _, Result, bail};
use ocl::{
    Buffer, Context, Device, Kernel, Platform, Program, Queue,
    enums::{ProgramInfo, ProgramInfoResult},
};

use super::{Address, Code, Peer};
use crate::programs::{Call, OPTIONS};

pub struct Ocl {
    queue: Queue,
    context: Context,
}

impl Peer for Ocl {
    type Program = Program;
    type Buffer = Buffer<f32>;
    type Adder = Kernel;

    fn open([platform, device]: Address) -> Result<Self> {
        let platform = *Platform::list().get(platform).context("no such platform")?;
        let device = *Device::list_all(platform)?
            .get(device)
            .context("no such device")?;
        let context = Context::builder()
            .platform(platform)
            .devices(device)
            .build()?;
        Ok(Self {
            queue: Queue::new(&context, device, None)?,
            context,
        })
    }

    fn load(&self, code: &Code) -> Result<Program> {
        let build = |builder: &mut ocl::builders::ProgramBuilder<'_>| {
            Ok(builder
                .devices(self.queue.device())
                .cmplr_opt(OPTIONS)
                .build(&self.context)?)
        };
        match code {
            Code::Source(text) => build(Program::builder().source(text)),
            Code::Binary(bytes) => build(Program::builder().binaries(&[bytes])),
            Code::Embedded { .. } => bail!("only clbake loads embedded programs"),
        }
    }

    fn binary(&self, program: &Program) -> Result<Vec<u8>> {
        match program.info(ProgramInfo::Binaries)? {
            ProgramInfoResult::Binaries(binaries) => Ok(binaries.concat()),
            other => bail!("asked for binaries, ocl gave {other}"),
        }
    }

    fn upload(&self, data: &[f32]) -> Result<Buffer<f32>> {
        let mut buffer = Buffer::builder()
            .queue(self.queue.clone())
            .len(data.len())
            .build()?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    fn download(&self, buffer: &Buffer<f32>) -> Result<Vec<f32>> {
        let mut data = vec![0.0; buffer.len()];
        self.read(buffer, &mut data)?;
        Ok(data)
    }

    fn write(&self, buffer: &mut Buffer<f32>, data: &[f32]) -> Result<()> {
        Ok(buffer.write(data).enq()?)
    }

    fn read(&self, buffer: &Buffer<f32>, data: &mut [f32]) -> Result<()> {
        Ok(buffer.read(data).enq()?)
    }

    unsafe fn call(
        &self,
        program: &Program,
        call: &Call,
        [a, b]: [&Buffer<f32>; 2],
        out: &mut Buffer<f32>,
    ) -> Result<()> {
        let mut builder = Kernel::builder();
        builder
            .program(program)
            .name(&call.kernel)
            .queue(self.queue.clone());
        builder
            .global_work_size(call.global)
            .arg(a)
            .arg(b)
            .arg(&*out);
        for &size in &call.sizes {
            builder.arg(size);
        }
        if let Some(local) = call.local {
            builder.local_work_size(local);
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { builder.build()?.enq()? };
        Ok(())
    }

    fn adder(&self, program: &Program, step: &Buffer<f32>, len: usize) -> Result<Kernel> {
        let mut builder = Kernel::builder();
        builder
            .program(program)
            .name("vec_add")
            .queue(self.queue.clone());
        builder
            .global_work_size(len)
            .arg(step)
            .arg(step)
            .arg(step)
            .arg(len as u32);
        Ok(builder.build()?)
    }

    #[inline]
    unsafe fn add(
        &self,
        adder: &mut Kernel,
        a: &Buffer<f32>,
        _: &Buffer<f32>,
        out: &mut Buffer<f32>,
        _: usize,
    ) -> Result<()> {
        adder.set_arg(0u32, a)?;
        adder.set_arg(2u32, &*out)?;
        // SAFETY: the caller vouches for the lengths.
        unsafe { adder.enq()? };
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }
}
