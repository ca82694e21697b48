//! Random launches, whether a plan admits one, and what comes of running it.

use std::ptr;

use clbake_interface::{
    AddressSpace, Interface, Kernel, ParamKind, Scalar, Type,
    proof::{GuardedCopy, Input, Plan},
};
use fastrand::Rng;
use opencl3::{
    kernel,
    memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem},
    program::Program,
    types::CL_BLOCKING,
};

use crate::{oclgrind::Oclgrind, pick};

/// The elements of a buffer before it is cut down.
const MOST_ELEMENTS: usize = 600;
const EXTREMES: &[i64] = &[
    -1,
    -2,
    -7,
    127,
    128,
    255,
    256,
    65536,
    1 << 30,
    (1 << 31) - 1,
    -(1 << 31),
    1 << 32,
    1 << 62,
    i64::MAX,
    i64::MIN,
];

#[derive(Clone)]
enum Argument {
    Value(Vec<u8>),
    Memory {
        /// Local memory has these only for their number.
        bytes: Vec<u8>,
        element: usize,
        is_local: bool,
    },
}

#[derive(Clone)]
pub struct Launch {
    arguments: Vec<Argument>,
    /// Whether an index may be so large that its address wraps round, which Oclgrind cannot see.
    pub has_extremes: bool,
    dimensions: usize,
    offset: [usize; 3],
    global: [usize; 3],
    local: [usize; 3],
}

pub struct Outcome {
    pub buffers: Vec<Vec<u8>>,
    /// What Oclgrind has found.
    pub findings: String,
    /// What a guard has found.
    pub report: Option<String>,
}

/// Makes the bytes of values.
struct Values<'a> {
    rng: &'a mut Rng,
    interface: &'a Interface,
    /// One in this many integers is extreme; none if it is zero.
    odds: usize,
}

impl Values<'_> {
    fn bytes(&mut self, ty: &Type) -> Vec<u8> {
        match *ty {
            Type::Scalar(Scalar::Float) => (self.rng.f32() * 5.0).to_le_bytes().into(),
            Type::Scalar(Scalar::Double) => (self.rng.f64() * 5.0).to_le_bytes().into(),
            Type::Scalar(scalar) => {
                let is_extreme = self.odds > 0 && self.rng.usize(..self.odds) == 0;
                let most = pick(self.rng, &[3, 9, 17]);
                let number = if is_extreme {
                    pick(self.rng, EXTREMES)
                } else {
                    self.rng.i64(0..most)
                };
                number.to_le_bytes()[..scalar.size() as usize].into()
            }
            Type::Vector(scalar, width) => {
                self.repeated(&Type::Scalar(scalar), width.next_power_of_two().into())
            }
            Type::Array(ref element, length) => self.repeated(element, length as usize),
            Type::Enum(index) => self.bytes(&Type::Scalar(self.interface.enums[index].repr)),
            Type::Record(index) => {
                let record = &self.interface.records[index];
                let mut all = vec![0; record.size as usize];
                for field in &record.fields {
                    let own = self.bytes(&field.ty);
                    all[field.offset as usize..][..own.len()].copy_from_slice(&own);
                }
                all
            }
            _ => vec![self.rng.u8(..2)],
        }
    }

    fn repeated(&mut self, ty: &Type, count: usize) -> Vec<u8> {
        (0..count).flat_map(|_| self.bytes(ty)).collect()
    }
}

impl Launch {
    /// A launch with large buffers; `None` if the kernel takes an image or a sampler.
    pub fn random(
        rng: &mut Rng,
        interface: &Interface,
        kernel: &Kernel,
        has_extremes: bool,
    ) -> Option<Self> {
        let odds = if has_extremes {
            pick(rng, &[0, 0, 3, 10])
        } else {
            0
        };
        let mut values = Values {
            rng,
            interface,
            odds,
        };
        let mut arguments = Vec::new();
        for param in &kernel.params {
            arguments.push(match &param.kind {
                ParamKind::Value(ty) => Argument::Value(values.bytes(ty)),
                ParamKind::Pointer { space, pointee, .. } => {
                    let ty = pointee.clone().unwrap_or(Type::Scalar(Scalar::Uchar));
                    let element = values.bytes(&ty).len().max(1);
                    let count = MOST_ELEMENTS.min(8000_usize.div_ceil(element));
                    Argument::Memory {
                        bytes: values.repeated(&ty, count),
                        element,
                        is_local: *space == AddressSpace::Local,
                    }
                }
                _ => return None,
            });
        }
        let (mut dimensions, mut local) = (
            pick(rng, &[1, 1, 2]),
            [pick(rng, &[1, 2, 3, 4, 8]), rng.usize(1..3), 1],
        );
        if let Some(required) = kernel.reqd_work_group_size {
            (dimensions, local) = (3, required.map(|size| size as usize));
        }
        local[dimensions..].fill(1);
        let groups = [
            rng.usize(1..4),
            if dimensions > 1 { rng.usize(1..3) } else { 1 },
            1,
        ];
        Some(Self {
            arguments,
            has_extremes: odds > 0,
            dimensions,
            offset: [pick(rng, &[0, 0, 0, 1, 5]), 0, 0],
            global: [0, 1, 2].map(|axis| groups[axis] * local[axis]),
            local,
        })
    }

    pub fn is_admitted(&self, plan: &Plan) -> bool {
        let mut slots = plan.slots();
        for (slot, input) in slots.iter_mut().zip(&plan.inputs) {
            *slot = match *input {
                Input::Argument {
                    param,
                    offset,
                    scalar,
                } => {
                    let own = &self.bytes(param)[offset as usize..][..scalar.size() as usize];
                    let is_negative = !scalar.name().starts_with('u') && own[own.len() - 1] >= 128;
                    let mut wide = [if is_negative { 255 } else { 0 }; 16];
                    wide[..own.len()].copy_from_slice(own);
                    i128::from_le_bytes(wide)
                }
                Input::Bytes(param) => self.bytes(param).len() as i128,
                Input::Dimensions => self.dimensions as i128,
                Input::GlobalSize(axis) => self.global[usize::from(axis)] as i128,
                Input::GlobalOffset(axis) => self.offset[usize::from(axis)] as i128,
                Input::LocalSize(axis) => self.local[usize::from(axis)] as i128,
                _ => panic!("no case has {input:?}"),
            };
        }
        plan.check(&mut slots).is_ok()
    }

    fn bytes(&self, param: u32) -> &[u8] {
        let (Argument::Value(bytes) | Argument::Memory { bytes, .. }) =
            &self.arguments[param as usize];
        bytes
    }

    /// Cuts each buffer down to the least that `plan` admits, and with `rng` to a random size that
    /// is no smaller.
    pub fn cut_down(&mut self, plan: &Plan, mut rng: Option<&mut Rng>) {
        for index in 0..self.arguments.len() {
            let Argument::Memory {
                bytes,
                element,
                is_local,
            } = self.arguments[index].clone()
            else {
                continue;
            };
            let floor = rng
                .as_mut()
                .map_or(0, |rng| pick(rng, &[0, 3, 10, 20, 40, 600, 600]));
            let mut high = bytes.len() / element;
            let mut low = floor.max(is_local.into()).min(high);
            let mut with = |count: usize| {
                let bytes = bytes[..count * element].to_vec();
                self.arguments[index] = Argument::Memory {
                    bytes,
                    element,
                    is_local,
                };
                self.is_admitted(plan)
            };
            while low < high {
                match (low + high) / 2 {
                    middle if with(middle) => high = middle,
                    middle => low = middle + 1,
                }
            }
            assert!(with(high));
        }
    }

    /// Runs the kernel `name`, or its copy.
    pub fn run(
        &self,
        oclgrind: &Oclgrind,
        program: &Program,
        name: &str,
        copy: Option<&GuardedCopy>,
    ) -> opencl3::Result<Outcome> {
        let mut arguments = self.arguments.clone();
        if let Some(copy) = copy {
            let size = |&param: &u32| {
                Argument::Value((self.bytes(param).len() as u64).to_le_bytes().into())
            };
            arguments.extend(copy.sizes.iter().map(size));
            arguments.push(Argument::Memory {
                bytes: vec![0; copy.report_bytes as usize],
                element: 1,
                is_local: false,
            });
        }
        let kernel = kernel::Kernel::create(program, copy.map_or(name, |copy| &copy.name))?;
        let (mut buffers, mut contents) = (Vec::new(), Vec::new());
        // SAFETY: each argument has the size of its parameter, each buffer is a copy of its bytes,
        // and the reads block. Oclgrind only simulates the kernel's accesses.
        unsafe {
            for (index, argument) in (0..).zip(&mut arguments) {
                match argument {
                    Argument::Value(bytes) => kernel::set_kernel_arg(
                        kernel.get(),
                        index,
                        bytes.len(),
                        bytes.as_ptr().cast(),
                    )?,
                    Argument::Memory {
                        bytes,
                        is_local: true,
                        ..
                    } => kernel.set_arg_local_buffer(index, bytes.len())?,
                    Argument::Memory { bytes, .. } if bytes.is_empty() => {
                        kernel.set_arg(index, &ptr::null::<u8>())?
                    }
                    Argument::Memory { bytes, .. } => {
                        let host = bytes.as_mut_ptr().cast();
                        let buffer = Buffer::<u8>::create(
                            &oclgrind.context,
                            CL_MEM_COPY_HOST_PTR,
                            bytes.len(),
                            host,
                        )?;
                        kernel.set_arg(index, &buffer.get())?;
                        buffers.push(buffer);
                        contents.push(bytes.clone());
                    }
                }
            }
            let [offset, global, local] =
                [&self.offset, &self.global, &self.local].map(|sizes| sizes.as_ptr());
            oclgrind.queue.enqueue_nd_range_kernel(
                kernel.get(),
                self.dimensions as u32,
                offset,
                global,
                local,
                &[],
            )?;
            for (buffer, bytes) in buffers.iter().zip(&mut contents) {
                oclgrind
                    .queue
                    .enqueue_read_buffer(buffer, CL_BLOCKING, 0, bytes, &[])?;
            }
        }
        oclgrind.queue.finish()?;
        let report = copy.and_then(|copy| {
            let number = u32::from_le_bytes(contents.pop()?[..4].try_into().unwrap());
            Some(copy.checks[number.checked_sub(1)? as usize].clone())
        });
        Ok(Outcome {
            buffers: contents,
            findings: oclgrind.findings(),
            report,
        })
    }
}

impl std::fmt::Display for Launch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            offset,
            global,
            local,
            ..
        } = self;
        write!(
            f,
            "global {global:?}, local {local:?}, offset {offset:?}, arguments"
        )?;
        self.arguments
            .iter()
            .try_for_each(|argument| match argument {
                Argument::Value(bytes) => write!(f, " {bytes:?}"),
                Argument::Memory { bytes, element, .. } => {
                    write!(f, " ({} elements)", bytes.len() / element)
                }
            })
    }
}
