//! Image formats, and the Rust types that hold their pixels.

use std::fmt;

use opencl3::memory as cl;

use crate::types::{Half, Lane, Number, Vector};

/// The channels of a pixel, and how each is stored.
///
/// Every device with images has [`ChannelOrder::Rgba`] with all types but the `Snorm` and packed
/// ones, and `Bgra` with `Unorm8`. An image type's `formats` lists the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    /// Which channels there are, in the order of memory.
    pub order: ChannelOrder,
    /// How they are stored.
    pub channel_type: ChannelType,
}

impl ImageFormat {
    /// Four `u8`, which kernels see as floats from 0 to 1.
    pub const RGBA_UNORM8: Self = Self::new(ChannelOrder::Rgba, ChannelType::Unorm8);
    /// Four `f32`.
    pub const RGBA_FLOAT: Self = Self::new(ChannelOrder::Rgba, ChannelType::Float);
    /// One `u8`, which kernels see as a float from 0 to 1.
    pub const R_UNORM8: Self = Self::new(ChannelOrder::R, ChannelType::Unorm8);
    /// One `f32`.
    pub const R_FLOAT: Self = Self::new(ChannelOrder::R, ChannelType::Float);

    /// The format with these channels.
    pub const fn new(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self {
            order,
            channel_type,
        }
    }

    /// The bytes that one pixel takes.
    pub fn pixel_size(self) -> usize {
        self.numbers() * self.channel_type.number().size
    }

    /// How many numbers make a pixel.
    pub(super) fn numbers(self) -> usize {
        match self.channel_type {
            ChannelType::Unorm565 | ChannelType::Unorm555 | ChannelType::Unorm101010 => 1,
            _ => self.order.channels(),
        }
    }

    pub(super) fn to_raw(self) -> [u32; 2] {
        [self.order as u32, self.channel_type as u32]
    }

    /// `None` for a vendor's format.
    #[inline]
    pub(super) fn from_raw([order, channel_type]: [u32; 2]) -> Option<Self> {
        Some(Self::new(
            ChannelOrder::from_raw(order)?,
            ChannelType::from_raw(channel_type)?,
        ))
    }
}

/// Writes the order and the type, such as `Rgba/Unorm8`.
impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}/{:?}", self.order, self.channel_type)
    }
}

macro_rules! codes {
    ($(#[$doc:meta])* $name:ident, fn $property:ident -> $ty:ty {
        $($variant:ident = $code:ident, $value:expr, $text:literal;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum $name {
            $(#[doc = concat!("`", stringify!($code), "`: ", $text, ".")]
            $variant = cl::$code,)*
        }

        impl $name {
            #[inline]
            fn from_raw(code: u32) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|&known| known as u32 == code)
            }

            pub(super) fn $property(self) -> $ty {
                match self {
                    $(Self::$variant => $value,)*
                }
            }
        }
    };
}

codes! {
    /// The channels of an [`ImageFormat`].
    ChannelOrder, fn channels -> usize {
        R = CL_R, 1, "red";
        A = CL_A, 1, "alpha";
        Rg = CL_RG, 2, "red and green";
        Ra = CL_RA, 2, "red and alpha";
        Rgb = CL_RGB, 3, "three colours, for the packed types";
        Rgba = CL_RGBA, 4, "red, green, blue and alpha";
        Bgra = CL_BGRA, 4, "blue, green, red and alpha";
        Argb = CL_ARGB, 4, "alpha, red, green and blue";
        Abgr = CL_ABGR, 4, "alpha, blue, green and red";
        Intensity = CL_INTENSITY, 1, "one value, read in all four channels";
        Luminance = CL_LUMINANCE, 1, "one value, read in the three colours";
        Srgba = CL_sRGBA, 4, "red, green, blue and alpha, with the colours stored as sRGB";
    }
}

codes! {
    /// How an [`ImageFormat`] stores a channel.
    ChannelType, fn number -> Number {
        Unorm8 = CL_UNORM_INT8, Number::UCHAR, "`u8`, seen as 0 to 1";
        Unorm16 = CL_UNORM_INT16, Number::USHORT, "`u16`, seen as 0 to 1";
        Snorm8 = CL_SNORM_INT8, Number::CHAR, "`i8`, seen as -1 to 1";
        Snorm16 = CL_SNORM_INT16, Number::SHORT, "`i16`, seen as -1 to 1";
        Uint8 = CL_UNSIGNED_INT8, Number::UCHAR, "`u8`";
        Uint16 = CL_UNSIGNED_INT16, Number::USHORT, "`u16`";
        Uint32 = CL_UNSIGNED_INT32, Number::UINT, "`u32`";
        Int8 = CL_SIGNED_INT8, Number::CHAR, "`i8`";
        Int16 = CL_SIGNED_INT16, Number::SHORT, "`i16`";
        Int32 = CL_SIGNED_INT32, Number::INT, "`i32`";
        Half = CL_HALF_FLOAT, Number::HALF, "[`Half`]";
        Float = CL_FLOAT, Number::FLOAT, "`f32`";
        Unorm565 = CL_UNORM_SHORT_565, Number::USHORT, "three colours packed into a `u16`";
        Unorm555 = CL_UNORM_SHORT_555, Number::USHORT, "three colours packed into a `u16`";
        Unorm101010 = CL_UNORM_INT_101010, Number::UINT, "three colours packed into a `u32`";
    }
}

impl ChannelType {
    /// What kernels see of a channel.
    pub(super) fn color(self) -> Number {
        match self {
            Self::Uint8 | Self::Uint16 | Self::Uint32 => Number::UINT,
            Self::Int8 | Self::Int16 | Self::Int32 => Number::INT,
            _ => Number::FLOAT,
        }
    }
}

/// What image transfers take: a channel such as `u8` or `f32`, or a whole pixel as an array or a
/// vector of channels. They check it against the image's format.
///
/// Cast a slice of your own pixel type with [`bytemuck::cast_slice`].
pub trait Pixel: bytemuck::Pod + sealed::Channels {}

impl<P: bytemuck::Pod + sealed::Channels> Pixel for P {}

mod sealed {
    use super::Number;

    #[diagnostic::on_unimplemented(
        message = "`{Self}` is neither a channel nor a pixel of an image",
        note = "use `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `Half` or `f32`, or an array or vector of them"
    )]
    pub trait Channels {
        const NUMBER: Number;
    }
}

macro_rules! channels {
    ($($ty:ty: $number:ident),*) => {$(
        impl sealed::Channels for $ty {
            const NUMBER: Number = Number::$number;
        }
    )*};
}

channels!(u8: UCHAR, i8: CHAR, u16: USHORT, i16: SHORT, u32: UINT, i32: INT, Half: HALF, f32: FLOAT);
#[cfg(feature = "half")]
channels!(half::f16: HALF);

impl<T: sealed::Channels, const N: usize> sealed::Channels for [T; N] {
    const NUMBER: Number = T::NUMBER;
}

impl<T: sealed::Channels + Lane<N>, const N: usize> sealed::Channels for Vector<T, N> {
    const NUMBER: Number = T::NUMBER;
}
