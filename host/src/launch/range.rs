//! The work-items of a launch.

use std::fmt;

/// The work-items of a launch, in one to three dimensions.
///
/// A launch takes a plain `n`, `[x, y]` or `[x, y, z]` too. The local size is then the kernel's
/// `reqd_work_group_size`, or else the driver's choice. A range is checked when it is launched.
///
/// ```
/// use clbake::Range;
///
/// let tiles = Range::new([1000, 600]).local([16, 16]).round_up(); // 1008 by 608
/// let second_half = Range::new(512).offset(512);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Range {
    pub(super) global: Dims,
    pub(super) local: Option<Dims>,
    pub(super) offset: Option<Dims>,
    pub(super) rounds_up: bool,
}

impl Range {
    /// `global` work-items. If there are none, a launch does nothing.
    pub fn new(global: impl Extent) -> Self {
        Self {
            global: global.dims(),
            local: None,
            offset: None,
            rounds_up: false,
        }
    }

    /// Sets the size of a work-group, which must divide the global size.
    ///
    /// It need not in a program of OpenCL C 2.0 or later, on a device that has non-uniform
    /// work-groups. The last group in each dimension is then smaller.
    pub fn local(self, local: impl Extent) -> Self {
        Self {
            local: Some(local.dims()),
            ..self
        }
    }

    /// Sets the first work-item's global id.
    pub fn offset(self, offset: impl Extent) -> Self {
        Self {
            offset: Some(offset.dims()),
            ..self
        }
    }

    /// Rounds the global size up to a multiple of the local size, whether that is set here or
    /// required by the kernel. The kernel must then check its ids against the real size.
    pub fn round_up(self) -> Self {
        Self {
            rounds_up: true,
            ..self
        }
    }
}

impl<E: Extent> From<E> for Range {
    #[inline]
    fn from(global: E) -> Self {
        Self::new(global)
    }
}

/// A size or a position in a [`Range`]: `n`, `[x]`, `[x, y]` or `[x, y, z]`, as `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size of a range",
    note = "use `n`, `[x, y]` or `[x, y, z]`, as `usize`"
)]
pub trait Extent: sealed::ToDims {}

pub(super) use sealed::Dims;

mod sealed {
    /// The first `count` of `sizes`. The others are 1.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Dims {
        pub(crate) sizes: [usize; 3],
        pub(crate) count: usize,
    }

    pub trait ToDims {
        fn dims(self) -> Dims;
    }
}

macro_rules! extents {
    ($($ty:ty: $pattern:pat => $sizes:expr, $count:literal;)*) => {$(
        impl Extent for $ty {}

        impl sealed::ToDims for $ty {
            #[inline]
            fn dims(self) -> Dims {
                let $pattern = self;
                Dims { sizes: $sizes, count: $count }
            }
        }
    )*};
}

// A second integer type would stop `launch(1024, ..)` from inferring.
extents! {
    usize: x => [x, 1, 1], 1;
    [usize; 1]: [x] => [x, 1, 1], 1;
    [usize; 2]: [x, y] => [x, y, 1], 2;
    [usize; 3]: sizes => sizes, 3;
}

/// Writes it as the caller did: `64` or `[8, 8]`.
impl fmt::Debug for Dims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.sizes[..self.count] {
            [size] => write!(f, "{size}"),
            sizes => write!(f, "{sizes:?}"),
        }
    }
}
