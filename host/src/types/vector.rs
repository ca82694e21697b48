//! `float4` and the other vector types: one generic struct, and an alias for each.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use super::Half;
pub(crate) use layout::Lane;

/// An OpenCL C vector of `N` lanes of `T`, with its size and alignment. Name it by its alias:
/// [`Float4`], [`Int3`] and so on.
///
/// It converts, indexes, compares and prints like `[T; N]`, to which it dereferences. A vector of
/// three takes the room of four; the fourth lane is never compared or shown.
///
/// ```
/// use clbake::Float3;
///
/// let mut v = Float3::from([1.0, 2.0, 3.0]);
/// v[2] += 1.0;
/// assert_eq!(v, [1.0, 2.0, 4.0]);
/// assert_eq!((size_of::<Float3>(), align_of::<Float3>()), (16, 16));
/// ```
#[repr(transparent)]
pub struct Vector<T: Lane<N>, const N: usize>(T::Storage);

impl<T: Lane<N>, const N: usize> Vector<T, N> {
    /// The vector with these lanes.
    pub const fn new(lanes: [T; N]) -> Self {
        let mut vector = MaybeUninit::<Self>::zeroed();
        // SAFETY: the storage is an array of at least `N` lanes, and zero is a valid lane.
        unsafe {
            vector.as_mut_ptr().cast::<[T; N]>().write(lanes);
            vector.assume_init()
        }
    }

    /// The vector with `value` in every lane.
    pub const fn splat(value: T) -> Self {
        Self::new([value; N])
    }

    /// The lanes.
    pub const fn to_array(self) -> [T; N] {
        // SAFETY: the storage is an array of at least `N` lanes.
        unsafe { (&raw const self).cast::<[T; N]>().read() }
    }
}

mod layout {
    /// `Self` comes in vectors of `N`. `Storage` is an array of `N` or more of it, aligned to its
    /// own size, and so without padding.
    #[diagnostic::on_unimplemented(message = "OpenCL C has no vector of {N} `{Self}`")]
    pub trait Lane<const N: usize>: bytemuck::Pod {
        type Storage: Copy;
    }

    macro_rules! aligned {
        ($($name:ident $bytes:literal)*) => {$(
            #[derive(Clone, Copy)]
            #[repr(C, align($bytes))]
            pub struct $name<T>(T);
        )*};
    }
    aligned!(A2 2 A4 4 A8 8 A16 16 A32 32 A64 64 A128 128);
}

macro_rules! vectors {
    ($($c:literal $lane:ty: $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident,
       $a2:ident $a4:ident $a8:ident $a16:ident;)*) => {$(
        vectors!($c, $lane, $v2 2 2 $a2, $v3 3 4 $a4, $v4 4 4 $a4, $v8 8 8 $a8, $v16 16 16 $a16);
    )*};
    ($c:literal, $lane:ty, $($name:ident $lanes:literal $room:literal $align:ident),*) => {$(
        impl Lane<$lanes> for $lane {
            type Storage = layout::$align<[$lane; $room]>;
        }
        #[doc = concat!("OpenCL C's `", $c, $lanes, "`.")]
        pub type $name = Vector<$lane, $lanes>;
    )*};
}

vectors! {
    "char" i8: Char2 Char3 Char4 Char8 Char16, A2 A4 A8 A16;
    "uchar" u8: Uchar2 Uchar3 Uchar4 Uchar8 Uchar16, A2 A4 A8 A16;
    "short" i16: Short2 Short3 Short4 Short8 Short16, A4 A8 A16 A32;
    "ushort" u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16, A4 A8 A16 A32;
    "half" Half: Half2 Half3 Half4 Half8 Half16, A4 A8 A16 A32;
    "int" i32: Int2 Int3 Int4 Int8 Int16, A8 A16 A32 A64;
    "uint" u32: Uint2 Uint3 Uint4 Uint8 Uint16, A8 A16 A32 A64;
    "float" f32: Float2 Float3 Float4 Float8 Float16, A8 A16 A32 A64;
    "long" i64: Long2 Long3 Long4 Long8 Long16, A16 A32 A64 A128;
    "ulong" u64: Ulong2 Ulong3 Ulong4 Ulong8 Ulong16, A16 A32 A64 A128;
    "double" f64: Double2 Double3 Double4 Double8 Double16, A16 A32 A64 A128;
}

// SAFETY: an array of `Pod` lanes without padding; see `Lane`.
unsafe impl<T: Lane<N>, const N: usize> bytemuck::Zeroable for Vector<T, N> {}
// SAFETY: as above.
unsafe impl<T: Lane<N>, const N: usize> bytemuck::Pod for Vector<T, N> {}

impl<T: Lane<N>, const N: usize> Copy for Vector<T, N> {}

impl<T: Lane<N>, const N: usize> Clone for Vector<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Lane<N>, const N: usize> Default for Vector<T, N> {
    fn default() -> Self {
        bytemuck::Zeroable::zeroed()
    }
}

impl<T: Lane<N>, const N: usize> Deref for Vector<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        // SAFETY: the storage is an array of at least `N` lanes.
        unsafe { &*(&raw const *self).cast() }
    }
}

impl<T: Lane<N>, const N: usize> DerefMut for Vector<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        // SAFETY: the storage is an array of at least `N` lanes.
        unsafe { &mut *(&raw mut *self).cast() }
    }
}

impl<T: Lane<N>, const N: usize> From<[T; N]> for Vector<T, N> {
    fn from(lanes: [T; N]) -> Self {
        Self::new(lanes)
    }
}

impl<T: Lane<N>, const N: usize> From<Vector<T, N>> for [T; N] {
    fn from(vector: Vector<T, N>) -> Self {
        *vector
    }
}

impl<T: Lane<N>, const N: usize> IntoIterator for Vector<T, N> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, N>;

    fn into_iter(self) -> Self::IntoIter {
        self.to_array().into_iter()
    }
}

impl<T: Lane<N> + PartialEq, const N: usize> PartialEq for Vector<T, N> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Lane<N> + PartialEq, const N: usize> PartialEq<[T; N]> for Vector<T, N> {
    fn eq(&self, other: &[T; N]) -> bool {
        **self == *other
    }
}

impl<T: Lane<N> + PartialEq, const N: usize> PartialEq<Vector<T, N>> for [T; N] {
    fn eq(&self, other: &Vector<T, N>) -> bool {
        *self == **other
    }
}

impl<T: Lane<N> + Eq, const N: usize> Eq for Vector<T, N> {}

impl<T: Lane<N> + PartialOrd, const N: usize> PartialOrd for Vector<T, N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (**self).partial_cmp(&**other)
    }
}

impl<T: Lane<N> + Ord, const N: usize> Ord for Vector<T, N> {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(&**other)
    }
}

impl<T: Lane<N> + Hash, const N: usize> Hash for Vector<T, N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl<T: Lane<N> + fmt::Debug, const N: usize> fmt::Debug for Vector<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(feature = "mint")]
macro_rules! mint_conversions {
    ($($mint:ident $lanes:literal)*) => {$(
        impl<T: Lane<$lanes>> From<mint::$mint<T>> for Vector<T, $lanes> {
            fn from(value: mint::$mint<T>) -> Self {
                Self::new(value.into())
            }
        }

        impl<T: Lane<$lanes>> From<Vector<T, $lanes>> for mint::$mint<T> {
            fn from(vector: Vector<T, $lanes>) -> Self {
                vector.to_array().into()
            }
        }
    )*};
}

#[cfg(feature = "mint")]
mint_conversions!(Vector2 2 Vector3 3 Vector4 4 Point2 2 Point3 3 Quaternion 4);
