//! A kernel's parameters: what each takes, and setting it.

use std::borrow::Cow;
use std::ffi::c_void;
use std::{fmt, ptr};

use opencl3::error_codes::CL_INVALID_ARG_SIZE;

use super::arg::{Arg, Value};
use super::declared::{self, Declared};
use super::{Queue, Signature};
use crate::ffi::{self, OwnedKernel};
use crate::memory::{Access, Handle};
use crate::{Context, Device, Error, ErrorKind, Result};

/// The size of a memory object or a sampler, as an argument.
const OBJECT: usize = size_of::<*mut c_void>();

pub(super) struct Param {
    index: u32,
    name: Option<Cow<'static, str>>,
    /// What the driver says of a kernel that was asked for by name, if it says anything.
    declared: Option<Declared>,
    /// The size of a struct without the padding at its end, which is what rusticl 22.3 expects.
    unpadded: Option<usize>,
    /// See [`hides_objects`].
    hides_objects: bool,
    held: Held,
}

/// What the kernel object holds for a parameter, so that it need not be set again.
#[derive(Clone, Copy, PartialEq)]
struct Held(Sort, u64);

/// What the number in a [`Held`] is.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Unknown,
    /// The id of a handle: a new object may get the address of a released one.
    Memory,
    LocalSize,
    /// The bits of a scalar. Other values may have padding, which cannot be compared.
    Bits32,
    Bits64,
}

const UNKNOWN: Held = Held(Sort::Unknown, 0);

impl Param {
    /// A parameter of a typed handle, whose arguments the compiler has checked.
    pub(super) fn typed(
        kernel: &OwnedKernel,
        index: u32,
        signature: &Signature,
        device: &Device,
    ) -> Self {
        let mut unpadded = signature.unpadded.iter();
        Self {
            index,
            name: Some(signature.params[index as usize].into()),
            unpadded: unpadded.find(|(at, _)| *at == index).map(|&(_, size)| size),
            declared: None,
            hides_objects: hides_objects(kernel, index, device),
            held: UNKNOWN,
        }
    }

    /// A parameter as the driver describes it. After loading a binary, most drivers do not.
    pub(super) fn described(kernel: &OwnedKernel, index: u32, device: &Device) -> Self {
        let name = declared::name(kernel, index);
        Self {
            index,
            declared: name.as_ref().and_then(|_| Declared::of(kernel, index).ok()),
            name: name.map(Cow::Owned),
            unpadded: None,
            hides_objects: hides_objects(kernel, index, device),
            held: UNKNOWN,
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
        // SAFETY: each pointer has its size, a word is initialised, and the caller vouches for the rest.
        unsafe {
            match arg.value {
                Value::Buffer(_, region) => {
                    check_context("buffer", &region.allocation.context, queue)?;
                    self.set_memory(kernel, arg, region.handle(queue.device())?)
                }
                Value::Bytes {
                    data,
                    size,
                    is_word,
                    ..
                } => {
                    let held = match (is_word, size) {
                        (true, 4) => Held(Sort::Bits32, data.cast::<u32>().read_unaligned().into()),
                        (true, 8) => Held(Sort::Bits64, data.cast::<u64>().read_unaligned()),
                        _ => UNKNOWN,
                    };
                    self.set_raw(kernel, arg, held, data, size)
                }
                _ => self.set_rare(kernel, arg, queue),
            }
        }
    }

    /// The kinds that most launches lack, kept out of their way.
    ///
    /// # Safety
    /// As for [`set`](Self::set).
    #[inline(never)]
    unsafe fn set_rare(
        &mut self,
        kernel: &OwnedKernel,
        arg: &Arg<'_>,
        queue: &Queue,
    ) -> Result<()> {
        // SAFETY: each pointer is null or has its size, and the caller vouches for the rest.
        unsafe {
            match arg.value {
                Value::Local { len, element } => {
                    let size = local_size(len, element) as usize;
                    let held = Held(Sort::LocalSize, size as u64);
                    self.set_raw(kernel, arg, held, ptr::null(), size)
                }
                Value::Image(image) => {
                    self.check_object("image", &image.allocation.context, queue)?;
                    self.set_memory(kernel, arg, image.handle())
                }
                Value::Sampler(sampler) => {
                    self.check_object("sampler", &sampler.context, queue)?;
                    let object = sampler.raw();
                    self.set_raw(kernel, arg, UNKNOWN, (&raw const object).cast(), OBJECT)
                }
                Value::Buffer(..) | Value::Bytes { .. } => unreachable!("`set` has taken these"),
            }
        }
    }

    /// # Safety
    /// As for [`set`](Self::set).
    #[inline]
    unsafe fn set_memory(
        &mut self,
        kernel: &OwnedKernel,
        arg: &Arg<'_>,
        handle: &Handle,
    ) -> Result<()> {
        let (held, object) = (Held(Sort::Memory, handle.id), handle.raw());
        // SAFETY: the pointer is to an object, and the caller vouches for the rest.
        unsafe { self.set_raw(kernel, arg, held, (&raw const object).cast(), OBJECT) }
    }

    /// Calls the driver, unless the kernel holds this already.
    ///
    /// # Safety
    /// As for [`set`](Self::set), and `data` is null or points to `size` bytes.
    #[inline]
    unsafe fn set_raw(
        &mut self,
        kernel: &OwnedKernel,
        arg: &Arg<'_>,
        held: Held,
        data: *const c_void,
        size: usize,
    ) -> Result<()> {
        if held == self.held && held.0 != Sort::Unknown {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let mut status = unsafe { ffi::clSetKernelArg(kernel.raw(), self.index, size, data) };
        if status == CL_INVALID_ARG_SIZE
            && let Some(size) = self.unpadded.filter(|&unpadded| unpadded < size)
        {
            // SAFETY: as above, for fewer bytes.
            status = unsafe { ffi::clSetKernelArg(kernel.raw(), self.index, size, data) };
        }
        self.held = if status == 0 { held } else { UNKNOWN };
        ffi::check("clSetKernelArg", status).map_err(|error| self.refused(arg, error))
    }

    fn check_object(&self, what: &str, context: &Context, queue: &Queue) -> Result<()> {
        if self.hides_objects {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "PoCL does not recognise an image or a sampler behind a typedef. Write the \
                 parameter's own type, or use a `#define`.",
            ));
        }
        check_context(what, context, queue)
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
            None if self.unpadded.is_some() => error
                .context(format!("the driver refuses {arg:?}"))
                .note("It miscounts the struct's padding. Pass the struct in a buffer."),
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
    Err(foreign(what))
}

#[cold]
fn foreign(what: &str) -> Error {
    Error::invalid(format!(
        "the {what} belongs to another context than the kernel. Make both from the same `Context`."
    ))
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
