//! A kernel's parameters: what each takes, and setting it.

use std::borrow::Cow;
use std::{fmt, slice};

use opencl3::error_codes::CL_INVALID_ARG_SIZE;

use super::arg::{Arg, Value};
use super::declared::{self, Declared};
use super::signature::DeclaredParam;
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    ffi::{ArgValue, OwnedKernel},
    memory::{Access, Handle},
    program::ParameterInfo,
    queue::{Context, Queue},
};

pub(super) struct Param {
    index: u32,
    name: Option<Cow<'static, str>>,
    /// What the driver says of a kernel that was asked for by name, if it says anything.
    declared: Option<Declared>,
    /// The size of a struct without the padding at its end, which is what rusticl 22.3 expects.
    unpadded: Option<usize>,
    /// See [`refuses_images`].
    refuses_images: bool,
    driver_miscounts_structs: bool,
    held: Held,
}

/// What the kernel object holds for a parameter, so that the same need not be set again.
#[derive(Clone, Copy, PartialEq)]
struct Held(HeldKind, u64);

/// What the number in a [`Held`] is.
#[derive(Clone, Copy, PartialEq)]
enum HeldKind {
    Unknown,
    /// The id of a handle: a new object may get the address of a released one.
    Memory,
    LocalSize,
    /// The bits of a scalar. Other values may have padding, which cannot be compared.
    Bits32,
    Bits64,
}

const UNKNOWN: Held = Held(HeldKind::Unknown, 0);

impl Param {
    /// A parameter of a typed handle, whose arguments the compiler has checked.
    pub(super) fn typed(
        kernel: &OwnedKernel,
        index: u32,
        param: &DeclaredParam,
        device: &Device,
    ) -> Self {
        Self {
            index,
            name: Some(param.name.into()),
            unpadded: param.unpadded,
            declared: None,
            refuses_images: refuses_images(kernel, index, device),
            driver_miscounts_structs: device.quirks().miscounts_struct_sizes,
            held: UNKNOWN,
        }
    }

    /// A parameter as the driver describes it, or as it did before the binary was `stored`.
    pub(super) fn described(
        kernel: &OwnedKernel,
        index: u32,
        stored: &[ParameterInfo],
        device: &Device,
    ) -> Self {
        let info = stored.get(index as usize).cloned();
        let info = info.or_else(|| ParameterInfo::ask_driver(kernel, index).ok());
        let info = info.filter(|info| !info.name.is_empty());
        Self {
            index,
            name: info.as_ref().map(|info| info.name.clone().into()),
            declared: info.map(Declared::new),
            unpadded: None,
            refuses_images: refuses_images(kernel, index, device),
            driver_miscounts_structs: device.quirks().miscounts_struct_sizes,
            held: UNKNOWN,
        }
    }

    /// Checks `arg` and hands it to the kernel.
    ///
    /// # Safety
    /// This is a parameter of `kernel`. Where the driver has not described it, `arg` is of its kind.
    #[inline]
    pub(super) unsafe fn set(
        &mut self,
        kernel: &mut OwnedKernel,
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
                        (true, 4) => {
                            Held(HeldKind::Bits32, data.cast::<u32>().read_unaligned().into())
                        }
                        (true, 8) => Held(HeldKind::Bits64, data.cast::<u64>().read_unaligned()),
                        _ => UNKNOWN,
                    };
                    let bytes = slice::from_raw_parts(data.cast(), size);
                    self.set_value(kernel, arg, held, ArgValue::Bytes(bytes))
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
        kernel: &mut OwnedKernel,
        arg: &Arg<'_>,
        queue: &Queue,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match arg.value {
                Value::Local { len, element } => {
                    let size = local_size(len, element) as usize;
                    let held = Held(HeldKind::LocalSize, size as u64);
                    self.set_value(kernel, arg, held, ArgValue::Local(size))
                }
                Value::Image(image) => {
                    self.check_object("image", &image.allocation.context, queue)?;
                    self.set_memory(kernel, arg, image.handle())
                }
                Value::Sampler(sampler) => {
                    self.check_object("sampler", &sampler.context, queue)?;
                    self.set_value(kernel, arg, UNKNOWN, ArgValue::Sampler(sampler.handle()))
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
        kernel: &mut OwnedKernel,
        arg: &Arg<'_>,
        handle: &Handle,
    ) -> Result<()> {
        let held = Held(HeldKind::Memory, handle.id);
        // SAFETY: the caller's promise.
        unsafe { self.set_value(kernel, arg, held, ArgValue::Memory(&handle.memory)) }
    }

    /// Calls the driver, unless the kernel holds this already.
    ///
    /// # Safety
    /// As for [`set`](Self::set).
    #[inline]
    unsafe fn set_value(
        &mut self,
        kernel: &mut OwnedKernel,
        arg: &Arg<'_>,
        held: Held,
        value: ArgValue<'_>,
    ) -> Result<()> {
        if held == self.held && held.0 != HeldKind::Unknown {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let mut outcome = unsafe { kernel.set_arg(self.index, value) };
        if let (Err(error), ArgValue::Bytes(bytes)) = (&outcome, value)
            && error.code() == Some(CL_INVALID_ARG_SIZE)
            && let Some(size) = self.unpadded.filter(|&unpadded| unpadded < bytes.len())
        {
            // SAFETY: as above, for fewer bytes.
            outcome = unsafe { kernel.set_arg(self.index, ArgValue::Bytes(&bytes[..size])) };
        }
        self.held = if outcome.is_ok() { held } else { UNKNOWN };
        outcome.map_err(|error| self.refused(arg, error))
    }

    fn check_object(&self, what: &str, context: &Context, queue: &Queue) -> Result<()> {
        if self.refuses_images {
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
        let may_be_struct = matches!(arg.value, Value::Bytes { number, .. } if number().is_none());
        let may_be_miscounted = self.driver_miscounts_structs
            && may_be_struct
            && error.code() == Some(CL_INVALID_ARG_SIZE);
        let error = error.context(match &self.declared {
            Some(declared) => format!("the driver refuses {arg:?} for a `{}`", declared.type_name),
            None => format!("the driver refuses {arg:?}"),
        });
        if !may_be_miscounted {
            return error;
        }
        error.note(
            "This driver (rusticl) miscounts the size of a struct that has padding or an array of \
             arrays. Pass such a struct in a buffer, as a `global` or `constant` pointer.",
        )
    }
}

/// Whether the driver would not recognise an image or a sampler that is passed for this parameter.
fn refuses_images(kernel: &OwnedKernel, index: u32, device: &Device) -> bool {
    device.quirks().misses_images_behind_typedefs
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
