//! Decides whether a launch from safe code may go ahead, by the proof of its kernel.

use std::ptr;

use clbake_interface::{
    DefineValue, Scalar,
    proof::{GROUP_LIMIT, GuardedCopy, ID_LIMIT, Input, Plan},
};
use clbake_lean::Collect;

use super::{Arg, Range, arg::Value, limits::Limits, param::Param, range::Dims};
use crate::{
    device::{Device, DeviceType},
    error::{Error, ErrorKind, Result},
    ffi::{Shape, usual_stack_size},
    program::Program,
};

/// The most work-items in a group whose size is not given.
const USUAL_GROUP: usize = 256;
/// A CPU's compiler gives room to at least this many work-items at once, to fill its vectors.
const WIDEST_VECTOR: usize = 64;
/// A compiler keeps more than the variables of the source: it is allowed as much again, and this.
const SPARE_PRIVATE_BYTES: u64 = 256;

/// The plans of one kernel on one device.
pub(super) struct Admission {
    candidates: Vec<Candidate>,
    /// The most work-items whose private memory surely fits at once.
    most_items: usize,
    /// The range of the latest launch as it was given, and as it is launched.
    latest: Option<[Range; 2]>,
    is_empty: bool,
}

struct Candidate {
    plan: &'static Plan,
    /// The inputs come first, and keep their values from one launch to the next.
    slots: Box<[i128]>,
    /// The inputs that come from arguments: the slot, the parameter, and what is read of it.
    arguments: Box<[(usize, usize, &'static Input)]>,
    /// Whether the conditions hold for the inputs in `slots`; `None` until that is worked out.
    holds: Option<bool>,
}

impl Admission {
    pub(super) fn new(program: &Program, kernel: &str, device: &Device) -> Result<Self> {
        let (plans, defines) = program.plans(kernel)?;
        if device.address_bits() != Some(64) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!(
                    "its proof holds only where `size_t` has 64 bits, and on {device} it has fewer. Use `launch`."
                ),
            ));
        }
        let private_bytes = plans.iter().map(|plan| plan.private_bytes).max();
        let per_item = private_bytes
            .unwrap_or(0)
            .saturating_mul(2)
            .saturating_add(SPARE_PRIVATE_BYTES);
        let most_items = match device.device_type() {
            // A GPU's driver refuses a launch that has too little room, and a CPU's overflows its stack.
            DeviceType::Gpu => usize::MAX,
            _ => (usual_stack_size() as u64 / 4 * 3 / per_item) as usize,
        };
        Ok(Self {
            candidates: plans
                .iter()
                .map(|plan| Candidate::new(plan, defines))
                .collect_ok()?,
            most_items,
            latest: None,
            is_empty: false,
        })
    }

    /// The range to launch over, and the guarded copy of the first plan that covers the launch.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    #[inline]
    pub(super) unsafe fn admit(
        &mut self,
        range: &Range,
        args: &[Arg<'_>],
        params: &[Param],
        limits: &Limits,
    ) -> Result<(Range, Option<&'static GuardedCopy>)> {
        let range = match &self.latest {
            Some([given, launched]) if given == range => *launched,
            _ => self.take_range(range, limits)?,
        };
        if self.is_empty {
            return Ok((range, None));
        }
        for candidate in &mut self.candidates {
            // SAFETY: the caller's promise.
            if unsafe { candidate.covers(args) } && overlap(candidate.plan, args).is_none() {
                return Ok((range, candidate.plan.guarded.as_ref()));
            }
        }
        Err(self.refusal(args, params))
    }

    fn take_range(&mut self, given: &Range, limits: &Limits) -> Result<Range> {
        self.latest = None;
        let (mut range, mut shape) = (*given, limits.shape(given)?);
        self.is_empty = shape.is_empty();
        if !self.is_empty {
            let plans = || self.candidates.iter().map(|candidate| candidate.plan);
            let needs_local_size = plans().any(|plan| plan.needs_local_size);
            if shape.local.is_none() && (needs_local_size || self.most_items < limits.largest_group)
            {
                range.local = Some(self.choose_local_size(range.global, limits));
                shape = limits.shape(&range)?;
            }
            plans().try_for_each(|plan| check_shape(plan, &shape))?;
            let items = shape.local.map_or(1, |local| local.iter().product());
            if items.max(WIDEST_VECTOR) > self.most_items {
                return Err(self.too_much_private_memory(items));
            }
            for candidate in &mut self.candidates {
                candidate.set_shape(&shape);
            }
        }
        self.latest = Some([*given, range]);
        Ok(range)
    }

    /// The largest sizes that divide `global` and fit, the first dimension first.
    fn choose_local_size(&self, global: Dims, limits: &Limits) -> Dims {
        let mut room = USUAL_GROUP.min(limits.work_group_size).min(self.most_items);
        let mut local = global;
        for (size, most) in local.sizes.iter_mut().zip(limits.largest_local) {
            let mut divisors = (1..=room.min(most).min(*size)).rev();
            *size = divisors.find(|divisor| *size % divisor == 0).unwrap_or(1);
            room /= *size;
        }
        local
    }

    #[cold]
    fn too_much_private_memory(&self, items: usize) -> Error {
        let bytes = self.candidates[0].plan.private_bytes;
        let advice = match self.most_items {
            most if most >= WIDEST_VECTOR => format!("Use at most {most} work-items in a group."),
            _ => "Move its large arrays to a buffer.".to_owned(),
        };
        Error::invalid(format!(
            "each work-item has {bytes} bytes of private variables, and a group of {items} might \
             overflow the stack of the driver's threads. {advice}"
        ))
    }

    /// Says why the last plan, which asks least, does not cover the launch.
    #[cold]
    fn refusal(&mut self, args: &[Arg<'_>], params: &[Param]) -> Error {
        let last = self.candidates.len() - 1;
        let Candidate { plan, slots, .. } = &mut self.candidates[last];
        match (plan.check(slots), overlap(plan, args)) {
            (Err(failure), _) if failure.is_out_of_bounds() => {
                Error::new(ErrorKind::OutOfBounds, failure.to_string())
            }
            (Err(failure), _) => Error::invalid(failure.to_string()),
            (Ok(()), Some([read, written])) => Error::invalid(format!(
                "the arguments {} and {} share memory. The kernel writes the second, and relies on \
                 what it reads from the first to stay in bounds. Pass a copy.",
                params[read], params[written]
            )),
            (Ok(()), None) => {
                Error::invalid("its arguments are not of the types of its parameters")
            }
        }
    }
}

impl Candidate {
    fn new(plan: &'static Plan, defines: &[(String, DefineValue)]) -> Result<Self> {
        let (mut slots, mut arguments) = (plan.slots(), Vec::new());
        for (slot, input) in plan.inputs.iter().enumerate() {
            match *input {
                Input::Argument { param, .. }
                | Input::Bytes(param)
                | Input::ImageSize(param, _)
                | Input::Sampler(param) => arguments.push((slot, param as usize, input)),
                Input::Define(ref name) => {
                    let value = defines.iter().find_map(|define| match define {
                        (own, DefineValue::Number(number)) if own == name => number.integer(),
                        _ => None,
                    });
                    let missing = || Error::invalid(format!("its proof needs the define `{name}`"));
                    slots[slot] = value.ok_or_else(missing)?;
                }
                _ => {}
            }
        }
        Ok(Self {
            plan,
            slots: slots.into(),
            arguments: arguments.into(),
            holds: None,
        })
    }

    fn set_shape(&mut self, shape: &Shape) {
        self.holds = None;
        for (slot, input) in self.slots.iter_mut().zip(&self.plan.inputs) {
            *slot = match *input {
                Input::Dimensions => shape.dimensions,
                Input::GlobalSize(axis) => shape.global[usize::from(axis)],
                Input::GlobalOffset(axis) => offset(shape, axis.into()),
                Input::LocalSize(axis) => shape.local.map_or(1, |local| local[usize::from(axis)]),
                _ => continue,
            } as i128;
        }
    }

    /// # Safety
    /// Each argument has the type of its parameter.
    #[inline]
    unsafe fn covers(&mut self, args: &[Arg<'_>]) -> bool {
        for &(slot, param, input) in &self.arguments {
            // SAFETY: the caller's promise.
            let Some(value) = args.get(param).and_then(|arg| unsafe { read(arg, input) }) else {
                return false;
            };
            if self.slots[slot] != value {
                (self.slots[slot], self.holds) = (value, None);
            }
        }
        *self
            .holds
            .get_or_insert_with(|| self.plan.check(&mut self.slots).is_ok())
    }
}

/// What a proof reads of an argument; `None` if that is of another kind.
///
/// # Safety
/// It has the type of its parameter.
#[inline]
unsafe fn read(arg: &Arg<'_>, input: &Input) -> Option<i128> {
    Some(match (input, arg.value) {
        (Input::Bytes(_), Value::Buffer(_, region)) => region.bytes().len() as i128,
        (Input::Bytes(_), Value::Local { len, element }) => len.saturating_mul(element) as i128,
        (&Input::Argument { offset, scalar, .. }, Value::Bytes { data, size, .. })
            if u64::from(offset) + scalar.size() <= size as u64 =>
        {
            let at = data.wrapping_byte_add(offset as usize);
            // SAFETY: the bytes lie within the borrowed argument. They are initialised, because it
            // has its parameter's type, and a proof reads only integers that are in no union.
            unsafe {
                match scalar {
                    Scalar::Char => at.cast::<i8>().read().into(),
                    Scalar::Uchar => at.cast::<u8>().read().into(),
                    Scalar::Short => at.cast::<i16>().read_unaligned().into(),
                    Scalar::Ushort => at.cast::<u16>().read_unaligned().into(),
                    Scalar::Int => at.cast::<i32>().read_unaligned().into(),
                    Scalar::Uint => at.cast::<u32>().read_unaligned().into(),
                    Scalar::Long => at.cast::<i64>().read_unaligned().into(),
                    Scalar::Ulong => at.cast::<u64>().read_unaligned().into(),
                    Scalar::Half | Scalar::Float | Scalar::Double => return None,
                }
            }
        }
        (&Input::ImageSize(_, axis), Value::Image(image)) => image.size[usize::from(axis)] as i128,
        (Input::Sampler(_), Value::Sampler(sampler)) => sampler.edges() as i128,
        _ => return None,
    })
}

fn offset(shape: &Shape, axis: usize) -> usize {
    let offset = shape.offset.filter(|_| axis < shape.dimensions);
    offset.map_or(0, |offset| offset[axis])
}

/// Checks what every proof takes for granted of a range.
fn check_shape(plan: &Plan, shape: &Shape) -> Result<()> {
    let required = plan
        .required_size
        .map(|sizes| sizes.map(|size| size as usize));
    if let Some(required) = required.filter(|&required| shape.local != Some(required)) {
        return Err(Error::invalid(format!(
            "it requires the local size {required:?}"
        )));
    }
    for axis in 0..shape.dimensions {
        let (global, local) = (
            shape.global[axis],
            shape.local.map_or(1, |local| local[axis]),
        );
        let problem = if offset(shape, axis).saturating_add(global) as u64 > ID_LIMIT {
            format!("its proof holds for global ids below {ID_LIMIT}. Use more dimensions")
        } else if local as u64 > GROUP_LIMIT {
            format!("its proof holds for local sizes up to {GROUP_LIMIT}. Use smaller groups")
        } else if plan.needs_local_size && global % local != 0 {
            format!(
                "its proof holds for full work-groups, and {local} does not divide {global}. Use \
                 `Range::round_up`"
            )
        } else {
            continue;
        };
        return Err(Error::invalid(format!("{problem}, or `launch`.")));
    }
    Ok(())
}

/// A parameter whose memory must not change, and one that is written and shares that memory.
#[inline]
fn overlap(plan: &Plan, args: &[Arg<'_>]) -> Option<[usize; 2]> {
    let bytes = |arg: &Arg<'_>| match arg.value {
        Value::Buffer(_, region) => region.bytes(),
        _ => 0..usize::MAX,
    };
    for &read in &plan.unchanging {
        for &written in &plan.written {
            let pair = [read as usize, written as usize];
            if let [Some(read), Some(written)] = pair.map(|index| args.get(index))
                && let Some((own, theirs)) = read.allocation().zip(written.allocation())
                && ptr::eq(own, theirs)
                && bytes(read).start.max(bytes(written).start)
                    < bytes(read).end.min(bytes(written).end)
            {
                return Some(pair);
            }
        }
    }
    None
}
