//! clbake, called as the code that `cl_program!` generates calls it.
//!
//! The macro itself is not used, since programs are baked after this crate has been compiled.

use anyhow::{Result, bail};
use clbake::{Arg, Buffer, Context, Kernel, Program, Range, Signature};

use super::{Address, Code, Peer};
use crate::programs::Call;

pub struct Clbake(pub Context);

impl Peer for Clbake {
    type Program = Program;
    type Buffer = Buffer<f32>;
    type Adder = Kernel;

    /// The device at the address is the one that this chooses.
    fn open(_: Address) -> Result<Self> {
        Ok(Self(Context::new()?))
    }

    fn load(&self, code: &Code) -> Result<Program> {
        let &Code::Embedded {
            embedded,
            is_cached,
        } = code
        else {
            bail!("clbake is measured with embedded programs");
        };
        if !is_cached {
            self.0.set_cache(None);
        }
        // SAFETY: a bundle here is one that the benchmark has just baked for this device.
        Ok(unsafe { clbake::__private::load(&self.0, embedded, &[])? })
    }

    fn binary(&self, program: &Program) -> Result<Vec<u8>> {
        Ok(program.binaries()?.concat())
    }

    fn origin(program: &Program) -> Option<String> {
        Some(program.origin().to_string())
    }

    fn upload(&self, data: &[f32]) -> Result<Buffer<f32>> {
        Ok(self.0.upload(data)?)
    }

    fn download(&self, buffer: &Buffer<f32>) -> Result<Vec<f32>> {
        Ok(buffer.to_vec()?)
    }

    fn write(&self, buffer: &mut Buffer<f32>, data: &[f32]) -> Result<()> {
        Ok(buffer.write(data)?)
    }

    fn read(&self, buffer: &Buffer<f32>, data: &mut [f32]) -> Result<()> {
        Ok(buffer.read(data)?)
    }

    unsafe fn call(
        &self,
        program: &Program,
        call: &Call,
        [a, b]: [&Buffer<f32>; 2],
        out: &mut Buffer<f32>,
    ) -> Result<()> {
        let mut args = vec![Arg::buffer(a), Arg::buffer(b), Arg::buffer(out)];
        args.extend(call.sizes.iter().map(Arg::value));
        let range = Range::new(call.global);
        let range = call.local.map_or(range, |local| range.local(local));
        // SAFETY: the caller keeps the same contract.
        unsafe { program.kernel(&call.kernel)?.launch(range, &args)? };
        Ok(())
    }

    fn adder(&self, program: &Program, _: &Buffer<f32>, _: usize) -> Result<Kernel> {
        Ok(program.__typed_kernel(&Signature {
            name: "vec_add",
            params: &["a", "b", "out", "n"],
            reqd_work_group_size: None,
            unpadded: &[],
        })?)
    }

    #[inline]
    unsafe fn add(
        &self,
        adder: &mut Kernel,
        a: &Buffer<f32>,
        step: &Buffer<f32>,
        out: &mut Buffer<f32>,
        len: usize,
    ) -> Result<()> {
        let n = len as u32;
        let args = [
            Arg::buffer(a).read_only(),
            Arg::buffer(step).read_only(),
            Arg::buffer(out),
            Arg::value(&n),
        ];
        // SAFETY: the caller vouches for the lengths.
        unsafe { adder.launch(len, &args)? };
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(self.0.finish()?)
    }
}
