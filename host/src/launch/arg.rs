//! The arguments of a launch.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, ptr};

use bytemuck::AnyBitPattern;

use crate::{
    memory::{
        Access, Allocation, AnyBuffer, Buffer, Image1d, Image1dArray, Image1dBuffer, Image2d,
        Image2dArray, Image3d, Region, Sampler, UntypedImage,
    },
    types::Number,
};

/// One argument of a launch, borrowed until the launch is enqueued.
///
/// Typed handles make these themselves, and [`args!`](crate::args) makes them for a kernel that
/// was asked for by name. Images and samplers convert with `From`.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub(super) value: Value<'a>,
    pub(super) access: Access,
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    /// Borrowed for `'a`. Unless it is a word, it may hold uninitialised bytes.
    Bytes {
        data: *const c_void,
        size: usize,
        number: fn() -> Option<Number>,
        /// A scalar of 4 or 8 bytes.
        is_word: bool,
    },
    /// With its region, which spares a launch the dynamic calls.
    Buffer(&'a dyn AnyBuffer, &'a Region),
    Local {
        len: usize,
        element: usize,
    },
    Image(&'a UntypedImage),
    Sampler(&'a Sampler),
}

impl<'a> Arg<'a> {
    /// A scalar, a vector or a struct, passed by value.
    #[inline]
    pub fn value<T: AnyBitPattern>(value: &'a T) -> Self {
        Self::new(Value::Bytes {
            data: ptr::from_ref(value).cast(),
            size: size_of::<T>(),
            number: Number::of::<T>,
            is_word: matches!(size_of::<T>(), 4 | 8) && Number::of::<T>().is_some(),
        })
    }

    /// A `global` or `constant` pointer.
    #[inline]
    pub fn buffer(buffer: &'a dyn AnyBuffer) -> Self {
        Self::new(Value::Buffer(buffer, buffer.region()))
    }

    /// A `local` pointer.
    #[inline]
    pub fn local<T>(local: Local<T>) -> Self {
        Self::new(Value::Local {
            len: local.len,
            element: size_of::<T>(),
        })
    }

    /// Says that the kernel does not write this buffer or image, so that launches on other queues
    /// may read it at the same time.
    #[inline]
    #[must_use]
    pub fn read_only(self) -> Self {
        Self {
            access: Access::Read,
            ..self
        }
    }

    #[inline]
    fn new(value: Value<'a>) -> Self {
        Self {
            value,
            access: Access::Write,
        }
    }

    #[inline]
    pub(super) fn allocation(&self) -> Option<&'a Allocation> {
        match self.value {
            Value::Buffer(_, region) => Some(&region.allocation),
            Value::Image(image) => Some(&image.allocation),
            _ => None,
        }
    }
}

macro_rules! from_images {
    ($($image:ty),*) => {$(
        impl<'a> From<&'a $image> for Arg<'a> {
            fn from(image: &'a $image) -> Self {
                Self::new(Value::Image(&image.0))
            }
        }
    )*};
}

from_images!(
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d
);

impl<'a> From<&'a Sampler> for Arg<'a> {
    fn from(sampler: &'a Sampler) -> Self {
        Self::new(Value::Sampler(sampler))
    }
}

/// Says what was passed, such as `a value of 8 bytes`.
impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Value::Bytes { size, number, .. } => match number() {
                Some(number) => write!(f, "a value of type `{}`", number.rust),
                None => write!(f, "a value of {size} bytes"),
            },
            Value::Buffer(buffer, _) => write!(f, "a {buffer:?}"),
            Value::Local { .. } => f.write_str("local memory"),
            Value::Image(image) => write!(f, "an {image:?}"),
            Value::Sampler(_) => f.write_str("a sampler"),
        }
    }
}

/// The argument for a `local T*`: how many elements each work-group gets. They start undefined.
pub struct Local<T> {
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Local<T> {
    /// Room for this many elements. The launch checks that the device has it.
    pub const fn new(elements: usize) -> Self {
        Self {
            len: elements,
            element: PhantomData,
        }
    }
}

impl<T> Copy for Local<T> {}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Local<{}> of {}", std::any::type_name::<T>(), self.len)
    }
}

/// The arguments of a kernel that was asked for by name, in the order of its parameters.
///
/// Each is a value, a [`Local`], an [`Arg`], or a reference to a buffer, an image or a sampler.
/// Write it inside the call to [`launch`](crate::Kernel::launch), since it borrows temporaries.
///
/// ```
/// # fn scale(kernel: &mut clbake::Kernel, data: &mut clbake::Buffer<f32>) -> clbake::Result<()> {
/// use clbake::{Local, args};
///
/// // SAFETY: the kernel touches `data` at its global id only.
/// unsafe { kernel.launch(data.len(), args![data, 2.0f32, Local::<f32>::new(64)]) }
/// # }
/// ```
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => {
        &[$($crate::AsArg::as_arg(&$arg)),*]
    };
}

/// What [`args!`] takes.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass numbers, vectors and `bytemuck` structs by value, and buffers, images and samplers by reference"
)]
pub trait AsArg {
    fn as_arg(&self) -> Arg<'_>;
}

impl<T: AnyBitPattern> AsArg for T {
    fn as_arg(&self) -> Arg<'_> {
        Arg::value(self)
    }
}

impl<T> AsArg for Local<T> {
    fn as_arg(&self) -> Arg<'_> {
        Arg::local(*self)
    }
}

impl AsArg for Arg<'_> {
    fn as_arg(&self) -> Arg<'_> {
        *self
    }
}

macro_rules! by_reference {
    ($($(for <$element:ident>)? => $ty:ty, $make:path;)*) => {$(
        impl$(<$element: AnyBitPattern>)? AsArg for &$ty {
            fn as_arg(&self) -> Arg<'_> {
                $make(&**self)
            }
        }

        impl$(<$element: AnyBitPattern>)? AsArg for &mut $ty {
            fn as_arg(&self) -> Arg<'_> {
                $make(&**self)
            }
        }
    )*};
}

by_reference! {
    for<T> => Buffer<T>, Arg::buffer;
    => dyn AnyBuffer, Arg::buffer;
    => Image1d, Arg::from;
    => Image1dArray, Arg::from;
    => Image1dBuffer, Arg::from;
    => Image2d, Arg::from;
    => Image2dArray, Arg::from;
    => Image3d, Arg::from;
    => Sampler, Arg::from;
}
