//! What a driver says of a kernel's parameters, and the check of an argument against it.

use opencl3::kernel as cl;

use super::arg::{Arg, Value};
use crate::{
    error::{Error, Result},
    ffi::OwnedKernel,
    program::ParameterInfo,
    types::Number,
};

pub(super) struct Declared {
    kind: Kind,
    /// Such as `float*`. A typedef keeps its own name, which tells us nothing.
    pub(super) type_name: String,
    /// The type, or the type pointed to, if it is a scalar.
    number: Option<Number>,
    pub(super) is_read_only: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Buffer,
    Local,
    Image,
}

pub(super) const SAMPLER: &str = "sampler_t";

impl Declared {
    pub(super) fn new(info: ParameterInfo) -> Self {
        let ParameterInfo {
            type_name,
            address_space: space,
            access,
            qualifiers,
            ..
        } = info;
        let number = Number::named(type_name.trim_end_matches(['*', ' ']));
        let may_be_image = number.is_none() && !type_name.ends_with('*');
        let kind = match space {
            _ if type_name == SAMPLER => Kind::Value,
            _ if may_be_image && access != cl::CL_KERNEL_ARG_ACCESS_NONE => Kind::Image,
            cl::CL_KERNEL_ARG_ADDRESS_GLOBAL | cl::CL_KERNEL_ARG_ADDRESS_CONSTANT => Kind::Buffer,
            cl::CL_KERNEL_ARG_ADDRESS_LOCAL => Kind::Local,
            _ => Kind::Value,
        };
        let is_read_only = match kind {
            Kind::Image => access == cl::CL_KERNEL_ARG_ACCESS_READ_ONLY,
            _ => {
                qualifiers & u64::from(cl::CL_KERNEL_ARG_TYPE_CONST) != 0
                    || space == cl::CL_KERNEL_ARG_ADDRESS_CONSTANT
            }
        };
        Self {
            kind,
            type_name,
            number,
            is_read_only,
        }
    }

    /// Refuses only what is sure to be wrong. A bare `1024` is an `i32`, so the sign of an integer
    /// is let pass, and a pointer to bytes takes any buffer.
    pub(super) fn check(&self, arg: &Arg<'_>) -> Result<()> {
        let agrees = |given: Option<Number>| match (self.number, given) {
            (Some(a), Some(b)) => (a.size, a.is_float) == (b.size, b.is_float),
            _ => true,
        };
        let name = self.type_name.as_str();
        let fits = match (self.kind, arg.value) {
            (Kind::Value, Value::Bytes { size, number, .. }) => {
                name != SAMPLER
                    && agrees(number())
                    && self.number.is_none_or(|own| own.size == size)
            }
            (Kind::Value, Value::Sampler(_)) => self.number.is_none(),
            (Kind::Buffer, Value::Buffer(buffer, _)) => {
                self.number.is_some_and(|own| own.size == 1) || agrees(buffer.number())
            }
            (Kind::Local, Value::Local { .. }) => true,
            (Kind::Image, Value::Image(image)) => name == image.kind.opencl || !is_image(name),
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

pub(super) fn type_name(kernel: &OwnedKernel, index: u32) -> Result<String> {
    kernel
        .parameter_info(index, cl::CL_KERNEL_ARG_TYPE_NAME)
        .text()
}

/// Whether this is the name of one of OpenCL C's own image types.
pub(super) fn is_image(type_name: &str) -> bool {
    ["image1d_", "image2d_", "image3d_"]
        .iter()
        .any(|start| type_name.starts_with(start))
}
