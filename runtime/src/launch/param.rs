//! A kernel's parameters: what each takes, and setting it.

use std::borrow::Cow;
use std::ffi::c_void;
use std::{fmt, ptr};

use super::Queue;
use super::arg::{Arg, Value};
use super::declared::{self, Declared};
use crate::ffi::{self, OwnedKernel};
use crate::memory::{Access, Handle};
use crate::{Context, Device, Error, ErrorKind, Result};

pub(super) struct Param {
    index: u32,
    name: Option<Cow<'static, str>>,
    /// What the driver says of a kernel that was asked for by name, if it says anything.
    declared: Option<Declared>,
    /// See [`hides_objects`].
    hides_objects: bool,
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

impl Param {
    /// A parameter of a typed handle, whose arguments the compiler has checked.
    pub(super) fn typed(
        kernel: &OwnedKernel,
        index: u32,
        name: &'static str,
        device: &Device,
    ) -> Self {
        Self {
            index,
            name: Some(name.into()),
            declared: None,
            hides_objects: hides_objects(kernel, index, device),
            held: Held::Unknown,
        }
    }

    /// A parameter as the driver describes it. After loading a binary, most drivers do not.
    pub(super) fn described(kernel: &OwnedKernel, index: u32, device: &Device) -> Self {
        let name = declared::name(kernel, index);
        Self {
            index,
            declared: name.as_ref().and_then(|_| Declared::of(kernel, index).ok()),
            name: name.map(Cow::Owned),
            hides_objects: hides_objects(kernel, index, device),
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
        if self.hides_objects && matches!(arg.value, Value::Image(_) | Value::Sampler(_)) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "PoCL does not recognise an image or a sampler behind a typedef. Write the \
                 parameter's own type, or use a `#define`.",
            ));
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

/// PoCL 3.1 and 7.1 know images and samplers by the name of the type. Behind a typedef, an image
/// reads as zeros and a sampler crashes.
fn hides_objects(kernel: &OwnedKernel, index: u32, device: &Device) -> bool {
    device.platform().is_pocl()
        && declared::type_name(kernel, index)
            .is_ok_and(|name| name != declared::SAMPLER && !declared::is_image(&name))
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

/// Writes the name in backticks, or else the index, which counts from 0.
impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}`"),
            None => write!(f, "at index {}", self.index),
        }
    }
}
