//! A kernel's parameters: what each takes, and setting it.

use std::borrow::Cow;
use std::ffi::c_void;
use std::{fmt, ptr};

use opencl3::kernel as cl;

use super::Queue;
use super::arg::{Arg, Value};
use crate::ffi::{self, OwnedKernel};
use crate::memory::{Access, Handle};
use crate::types::Number;
use crate::{Context, Error, Result};

pub(super) struct Param {
    index: u32,
    name: Option<Cow<'static, str>>,
    /// What the driver says of a kernel that was asked for by name, if it says anything.
    declared: Option<Declared>,
    held: Held,
}

/// What the kernel object holds for a parameter, so that it need not be set again.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Unknown,
    /// By [`Handle::id`]: a new object may get the address of a released one.
    Memory(u64),
    Local(usize),
}

struct Declared {
    kind: Kind,
    /// Such as `float*`. A typedef keeps its own name, which tells us nothing.
    type_name: String,
    /// The type, or the type pointed to, if it is a scalar.
    number: Option<Number>,
    is_read_only: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Buffer,
    Local,
    Image,
}

impl Param {
    /// A parameter of a typed handle, whose arguments the compiler has checked.
    pub(super) fn typed(index: u32, name: &'static str) -> Self {
        Self {
            index,
            name: Some(name.into()),
            declared: None,
            held: Held::Unknown,
        }
    }

    /// A parameter as the driver describes it. After loading a binary, most drivers do not.
    pub(super) fn described(kernel: &OwnedKernel, index: u32) -> Self {
        const CALL: &str = "clGetKernelArgInfo";
        // SAFETY: the kernel is live, and the queries describe their own buffers.
        let get = |name| {
            move |room, value, size| unsafe {
                ffi::clGetKernelArgInfo(kernel.raw(), index, name, room, value, size)
            }
        };
        let declared = || -> Result<Declared> {
            let space: u32 = ffi::query(CALL, &get(cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER))?;
            let access: u32 = ffi::query(CALL, &get(cl::CL_KERNEL_ARG_ACCESS_QUALIFIER))?;
            let qualifiers: u64 = ffi::query(CALL, &get(cl::CL_KERNEL_ARG_TYPE_QUALIFIER))?;
            let type_name = ffi::query_text(CALL, &get(cl::CL_KERNEL_ARG_TYPE_NAME))?;
            let number = Number::named(type_name.trim_end_matches(['*', ' ']));
            let kind = match space {
                _ if access != cl::CL_KERNEL_ARG_ACCESS_NONE
                    && !type_name.ends_with('*')
                    && number.is_none() =>
                {
                    Kind::Image
                }
                _ if type_name == "sampler_t" => Kind::Value,
                cl::CL_KERNEL_ARG_ADDRESS_GLOBAL | cl::CL_KERNEL_ARG_ADDRESS_CONSTANT => {
                    Kind::Buffer
                }
                cl::CL_KERNEL_ARG_ADDRESS_LOCAL => Kind::Local,
                _ => Kind::Value,
            };
            Ok(Declared {
                kind,
                number,
                type_name,
                is_read_only: access == cl::CL_KERNEL_ARG_ACCESS_READ_ONLY
                    || space == cl::CL_KERNEL_ARG_ADDRESS_CONSTANT
                    || qualifiers & u64::from(cl::CL_KERNEL_ARG_TYPE_CONST) != 0,
            })
        };
        let name = ffi::query_text(CALL, &get(cl::CL_KERNEL_ARG_NAME)).ok();
        // PoCL renames what is called like a built-in function, such as `step`.
        let name = name.map(|name| name.trim_start_matches("_cl_").to_owned());
        let name = name.filter(|name| !name.is_empty());
        let declared = name.as_ref().and_then(|_| declared().ok());
        Self {
            index,
            name: name.map(Cow::Owned),
            declared,
            held: Held::Unknown,
        }
    }

    /// Checks `arg` and hands it to the kernel.
    ///
    /// # Safety
    /// This is a parameter of `kernel`, which no other thread is using. Where the driver has not
    /// described the parameter, `arg` is of the right kind.
    #[inline]
    pub(super) unsafe fn set(
        &mut self,
        kernel: &OwnedKernel,
        arg: &Arg<'_>,
        queue: &Queue,
    ) -> Result<()> {
        if let Some(declared) = &self.declared {
            declared.check(arg)?;
        }
        let mut object = ptr::null_mut();
        let mut memory = |handle: &Handle| {
            object = handle.raw();
            (Held::Memory(handle.id), None)
        };
        let (held, bytes): (_, Option<(*const c_void, usize)>) = match arg.value {
            Value::Bytes { data, size, .. } => (Held::Unknown, Some((data, size))),
            Value::Local { len, element } => {
                let size = local_size(len, element) as usize;
                (Held::Local(size), Some((ptr::null(), size)))
            }
            Value::Buffer(buffer) => {
                let region = buffer.region();
                check_context("buffer", &region.allocation.context, queue)?;
                memory(region.handle(queue.device())?)
            }
            Value::Image(image) => {
                check_context("image", &image.allocation.context, queue)?;
                memory(image.handle())
            }
            Value::Sampler(sampler) => {
                check_context("sampler", &sampler.context, queue)?;
                object = sampler.raw();
                (Held::Unknown, None)
            }
        };
        if held == self.held && held != Held::Unknown {
            return Ok(());
        }
        let (data, size) = bytes.unwrap_or(((&raw const object).cast(), size_of_val(&object)));
        // SAFETY: `data` is null or points to `size` bytes, and the caller vouches for the rest.
        let status = unsafe { ffi::clSetKernelArg(kernel.raw(), self.index, size, data) };
        self.held = if status == 0 { held } else { Held::Unknown };
        ffi::check("clSetKernelArg", status).map_err(|error| self.refused(arg, error))
    }

    /// What the kernel may do to the memory of `arg`.
    #[inline]
    pub(super) fn access(&self, arg: &Arg<'_>) -> Access {
        match &self.declared {
            Some(declared) if declared.is_read_only => Access::Read,
            _ => arg.access,
        }
    }

    #[cold]
    fn refused(&self, arg: &Arg<'_>, error: Error) -> Error {
        match &self.declared {
            Some(declared) => error.context(format!(
                "the driver refuses {arg:?} for a `{}`",
                declared.type_name
            )),
            None => error.context(format!("the driver refuses {arg:?}")),
        }
    }
}

/// The bytes of a `local` argument. OpenCL refuses none at all, so an empty one has one element.
#[inline]
pub(super) fn local_size(len: usize, element: usize) -> u128 {
    len.max(1) as u128 * element.max(1) as u128
}

#[inline]
fn check_context(what: &str, context: &Context, queue: &Queue) -> Result<()> {
    if context == queue.context() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the {what} belongs to another context than the kernel. Make both from the same `Context`."
    )))
}

impl Declared {
    /// Refuses only what is sure to be wrong. A bare `1024` is an `i32`, so the sign of an integer
    /// is let pass, and a pointer to bytes takes any buffer.
    fn check(&self, arg: &Arg<'_>) -> Result<()> {
        let agrees = |given: Option<Number>| match (self.number, given) {
            (Some(a), Some(b)) => (a.size, a.is_float) == (b.size, b.is_float),
            _ => true,
        };
        let name = self.type_name.as_str();
        let fits = match (self.kind, arg.value) {
            (Kind::Value, Value::Bytes { size, number, .. }) => {
                name != "sampler_t"
                    && agrees(number())
                    && self.number.is_none_or(|own| own.size == size)
            }
            (Kind::Value, Value::Sampler(_)) => self.number.is_none(),
            (Kind::Buffer, Value::Buffer(buffer)) => {
                self.number.is_some_and(|own| own.size == 1) || agrees(buffer.number())
            }
            (Kind::Local, Value::Local { .. }) => true,
            (Kind::Image, Value::Image(image)) => {
                let is_builtin = ["image1d", "image2d", "image3d"]
                    .iter()
                    .any(|start| name.starts_with(start));
                name == image.kind.opencl || !is_builtin
            }
            _ => false,
        };
        if fits {
            return Ok(());
        }
        let space = if self.kind == Kind::Local {
            "local "
        } else {
            ""
        };
        Err(Error::invalid(format!(
            "the kernel takes `{space}{name}`, and was given {arg:?}"
        )))
    }
}

/// Writes the name in backticks, or else the index, which counts from 0.
impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}`"),
            None => write!(f, "at index {}", self.index),
        }
    }
}
