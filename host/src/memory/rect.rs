//! Rectangles of buffers: reading, writing and copying rows that are not next to each other.

use std::{array, fmt, sync::Arc};

use bytemuck::AnyBitPattern;

use super::{Access, Buffer, Region};
use crate::{
    error::{Error, Result},
    ffi::{Host, Layout},
};

/// A rectangle or a box of elements, in memory that holds an array row by row.
///
/// Sizes and positions are `[x, y]` or `[x, y, z]`, in elements, and `x` runs along a row.
///
/// ```
/// use clbake::{Context, Rect};
///
/// let matrix = Context::new()?.upload(&[
///     0, 1, 2, 3,
///     4, 5, 6, 7,
///     8, 9, 10, 11,
/// ])?;
/// let mut tile = [0; 4];
/// matrix.read_rect(Rect::new([2, 2]).at([1, 1]).within([4, 3]), &mut tile, Rect::new([2, 2]))?;
/// assert_eq!(tile, [5, 6, 9, 10]);
/// # Ok::<(), clbake::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Rect<const N: usize> {
    size: [usize; N],
    origin: [usize; N],
    array: [usize; N],
}

impl<const N: usize> Rect<N> {
    /// All of an array of this `size`, until [`within`](Self::within) names a larger one.
    pub const fn new(size: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a `Rect` has one to three dimensions") };
        Self {
            size,
            origin: [0; N],
            array: size,
        }
    }

    /// Sets the position of the first element in the array.
    pub const fn at(self, origin: [usize; N]) -> Self {
        Self { origin, ..self }
    }

    /// Sets the size of the whole array. Its width is the distance from one row to the next, so it
    /// counts any padding. The memory may end straight after the rectangle's last element.
    pub const fn within(self, array: [usize; N]) -> Self {
        Self { array, ..self }
    }

    fn widen(self) -> AnyRect {
        let widen =
            |given: [usize; N], unused| array::from_fn(|axis| *given.get(axis).unwrap_or(&unused));
        AnyRect {
            dimensions: N,
            size: widen(self.size, 1),
            origin: widen(self.origin, 0),
            array: widen(self.array, 1),
        }
    }
}

impl<T: AnyBitPattern> Buffer<T> {
    /// Waits for the commands that write the buffer, and copies its rectangle `from` to the rectangle
    /// `to` of `into`. The rest of `into` stays as it is.
    ///
    /// # Errors
    /// The rectangles differ in size, one does not lie within its array or its memory, or the
    /// transfer or an earlier launch has failed.
    pub fn read_rect<const N: usize, const M: usize>(
        &self,
        from: Rect<N>,
        into: &mut [T],
        to: Rect<M>,
    ) -> Result<()> {
        self.region
            .transfer_rect(from.widen(), Host::destination(into), to.widen())
    }

    /// Replaces the buffer's rectangle `to` with the rectangle `from` of `data`.
    ///
    /// # Errors
    /// As for [`read_rect`](Self::read_rect).
    pub fn write_rect<const N: usize, const M: usize>(
        &mut self,
        to: Rect<N>,
        data: &[T],
        from: Rect<M>,
    ) -> Result<()> {
        self.region
            .transfer_rect(to.widen(), Host::source(data), from.widen())
    }

    /// Replaces the buffer's rectangle `to` with the rectangle `from` of `source`, on the device and
    /// without waiting. The two may overlap.
    ///
    /// # Errors
    /// The rectangles differ in size, one does not lie within its array or its buffer, or the
    /// contexts differ.
    pub fn copy_rect_from<const N: usize, const M: usize>(
        &mut self,
        to: Rect<N>,
        source: &Self,
        from: Rect<M>,
    ) -> Result<()> {
        self.region
            .copy_rect(to.widen(), &source.region, from.widen())
    }
}

impl Region {
    #[inline]
    fn transfer_rect(&self, rect: AnyRect, host: Host<'_>, host_rect: AnyRect) -> Result<()> {
        rect.check_same_size(host_rect)?;
        let in_buffer = self.layout_of(rect, "buffer")?;
        let in_host = host_rect.layout("slice", host.len(), self.element)?;
        let result = in_buffer
            .zip(in_host)
            .map_or(Ok(()), |(in_buffer, in_host)| {
                self.allocation
                    .enqueue(&self.transfer_queue(), Access::of(host), |queue| {
                        let size = rect.size_in_bytes(self.element);
                        let is_whole =
                            in_buffer.fits_with_whole_pitches(size, self.allocation.size);
                        Part::all(size, is_whole).try_for_each(|part| {
                            let buffer = (self.start().0, part.within(in_buffer));
                            queue.transfer_rect(buffer, (host, part.within(in_host)), part.size)
                        })
                    })
            });
        self.context().after_wait().and(result)
    }

    /// `source` has the same element size.
    #[inline]
    fn copy_rect(&self, rect: AnyRect, source: &Self, source_rect: AnyRect) -> Result<()> {
        rect.check_same_size(source_rect)?;
        let to = self.layout_of(rect, "buffer")?;
        let Some((to, from)) = to.zip(source.layout_of(source_rect, "source")?) else {
            return Ok(());
        };
        if Arc::ptr_eq(&self.allocation, &source.allocation) {
            // Within one buffer, OpenCL refuses rectangles that overlap or whose pitches differ.
            let packed = AnyRect {
                origin: [0; 3],
                array: rect.size,
                ..rect
            };
            let mut between =
                Self::undefined(self.context(), rect.size.iter().product(), self.element)?;
            between.queue.clone_from(&self.queue);
            between.copy_rect(packed, source, source_rect)?;
            return self.copy_rect(rect, &between, packed);
        }
        self.allocation
            .enqueue_copy(&self.transfer_queue(), &source.allocation, |queue| {
                let size = rect.size_in_bytes(self.element);
                let is_whole = from.fits_with_whole_pitches(size, source.allocation.size)
                    && to.fits_with_whole_pitches(size, self.allocation.size);
                Part::all(size, is_whole).try_for_each(|part| {
                    let source = (source.start().0, part.within(from));
                    queue.copy_rect(source, (self.start().0, part.within(to)), part.size)
                })
            })
    }

    #[inline]
    fn layout_of(&self, rect: AnyRect, what: &str) -> Result<Option<Layout>> {
        let layout = rect.layout(what, self.len, self.element)?;
        Ok(layout.map(|layout| Layout {
            offset: self.offset + layout.offset,
            ..layout
        }))
    }
}

/// A [`Rect`] in three dimensions, of which the application gave `dimensions`.
#[derive(Clone, Copy)]
struct AnyRect {
    dimensions: usize,
    size: [usize; 3],
    origin: [usize; 3],
    array: [usize; 3],
}

impl AnyRect {
    #[inline]
    fn check_same_size(self, other: Self) -> Result<()> {
        if self.size == other.size {
            return Ok(());
        }
        Err(Error::invalid(format!("{self} and {other} differ in size")))
    }

    /// Where it is in `what`, which has `len` elements of `element` bytes. `None` if it has no bytes.
    #[inline]
    fn layout(self, what: &str, len: usize, element: usize) -> Result<Option<Layout>> {
        let Self {
            size,
            origin,
            array,
            ..
        } = self;
        let ends = |axis: usize| origin[axis].checked_add(size[axis]);
        if (0..3).any(|axis| ends(axis).is_none_or(|end| end > array[axis])) {
            return Err(Error::invalid(format!(
                "{self} does not lie within its array of {:?}. Give the size of the whole {what} \
                 with `Rect::within`.",
                &array[..self.dimensions]
            )));
        }
        if size.contains(&0) || element == 0 {
            return Ok(None);
        }
        let index_of = |[x, y, z]: [usize; 3]| {
            let row = z.checked_mul(array[1])?.checked_add(y)?;
            row.checked_mul(array[0])?.checked_add(x)
        };
        let last = index_of(array::from_fn(|axis| origin[axis] + size[axis] - 1));
        let Some(first) = index_of(origin).filter(|_| last.is_some_and(|last| last < len)) else {
            return Err(Error::invalid(format!(
                "{self} in an array of {:?} reaches past the end of the {what}, which has {len} elements",
                &array[..self.dimensions]
            )));
        };
        // A pitch that is never stepped over may be too large to compute, so it is the least that fits.
        let row_len = if size[1] > 1 || size[2] > 1 {
            array[0]
        } else {
            size[0]
        };
        let rows = if size[2] > 1 { array[1] } else { size[1] };
        Ok(Some(Layout {
            offset: first * element,
            row_pitch: row_len * element,
            plane_pitch: (row_len * element).saturating_mul(rows),
        }))
    }

    #[inline]
    fn size_in_bytes(self, element: usize) -> [usize; 3] {
        let [width, rows, planes] = self.size;
        [width * element, rows, planes]
    }
}

impl fmt::Display for AnyRect {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, origin) = (
            &self.size[..self.dimensions],
            &self.origin[..self.dimensions],
        );
        write!(f, "the rectangle of {size:?} at {origin:?}")
    }
}

/// The part of a box that one command moves.
///
/// NVIDIA's driver refuses a box unless its last row and plane have room for a whole pitch, which
/// they may lack at the end of a buffer. Moved apart from the rest, a last row needs no pitch.
#[derive(Clone, Copy)]
struct Part {
    first_row: usize,
    first_plane: usize,
    /// The bytes in a row, the rows in a plane, and the planes.
    size: [usize; 3],
}

impl Part {
    /// The whole box, or else its leading planes, the last plane's leading rows, and the last row.
    #[inline]
    fn all([width, rows, planes]: [usize; 3], is_whole: bool) -> impl Iterator<Item = Self> {
        let part = |first_row, first_plane, rows, planes| Self {
            first_row,
            first_plane,
            size: [width, rows, planes],
        };
        let parts = [
            part(0, 0, rows, if is_whole { planes } else { planes - 1 }),
            part(0, planes - 1, rows - 1, 1),
            part(rows - 1, planes - 1, 1, 1),
        ];
        let parts = parts.into_iter().take(if is_whole { 1 } else { 3 });
        parts.filter(|part| !part.size.contains(&0))
    }

    /// Where it is, given where the box is. A pitch that it never steps over is the least that fits.
    #[inline]
    fn within(self, whole: Layout) -> Layout {
        let [width, rows, planes] = self.size;
        let row_pitch = if rows > 1 || planes > 1 {
            whole.row_pitch
        } else {
            width
        };
        Layout {
            offset: whole.offset
                + self.first_plane * whole.plane_pitch
                + self.first_row * whole.row_pitch,
            row_pitch,
            plane_pitch: if planes > 1 {
                whole.plane_pitch
            } else {
                row_pitch.saturating_mul(rows)
            },
        }
    }
}
