//! The commands that move a box of rows, which are not next to each other in their memory.

use opencl3::types::CL_BLOCKING;

use super::{Direction, Host, OwnedMem, OwnedQueue, call, queue::enqueue};
use crate::error::{Error, Result};

/// Where the rows of a box are in linear memory. All three are in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// Where the first row starts.
    pub(crate) offset: usize,
    /// From one row to the next. It is not zero.
    pub(crate) row_pitch: usize,
    /// From one plane to the next. It is not zero.
    pub(crate) plane_pitch: usize,
}

impl Layout {
    /// The byte after the last of a box of `size`, which is not empty, or `None` if that overflows.
    #[inline]
    fn end(self, [width, rows, planes]: [usize; 3]) -> Option<usize> {
        let last_row = rows.checked_sub(1)?.checked_mul(self.row_pitch)?;
        let last_plane = planes.checked_sub(1)?.checked_mul(self.plane_pitch)?;
        [last_plane, last_row, width]
            .into_iter()
            .try_fold(self.offset, usize::checked_add)
    }

    /// Whether the box would still fit in `memory` bytes if its last row and plane had a whole pitch.
    #[inline]
    pub(crate) fn fits_with_whole_pitches(
        self,
        [_, rows, planes]: [usize; 3],
        memory: usize,
    ) -> bool {
        let [_, row, plane] = self.origin();
        (row + rows).saturating_mul(self.row_pitch) <= memory
            && (plane + planes).saturating_mul(self.plane_pitch) <= memory
    }

    /// The offset as a byte, a row and a plane.
    #[inline]
    fn origin(self) -> [usize; 3] {
        let in_plane = self.offset % self.plane_pitch;
        [
            in_plane % self.row_pitch,
            in_plane / self.row_pitch,
            self.offset / self.plane_pitch,
        ]
    }
}

impl OwnedQueue {
    /// Copies a box between a buffer and the host, and returns when the driver is done with `host`.
    /// `size` is the bytes in a row, the rows in a plane, and the planes.
    #[inline]
    pub(crate) fn transfer_rect(
        &self,
        (buffer, in_buffer): (&OwnedMem, Layout),
        (host, in_host): (Host<'_>, Layout),
        size: [usize; 3],
    ) -> Result<()> {
        let has_pitches = in_host.row_pitch > 0 && in_host.plane_pitch > 0;
        if !has_pitches || in_host.end(size).is_none_or(|end| end > host.size) {
            return Err(Error::invalid(
                "the rectangle does not lie within the host's memory",
            ));
        }
        let (origin, data) = (
            in_buffer.origin(),
            host.address.wrapping_byte_add(in_host.offset),
        );
        macro_rules! transfer {
            ($kind:literal, $function:ident) => {
                // SAFETY: every row lies within `host`, and a blocking call does not keep it.
                unsafe {
                    enqueue!(
                        self,
                        $kind,
                        bytes_of(size),
                        $function(
                            buffer.raw(),
                            CL_BLOCKING,
                            origin.as_ptr(),
                            [0; 3].as_ptr(),
                            size.as_ptr(),
                            in_buffer.row_pitch,
                            in_buffer.plane_pitch,
                            in_host.row_pitch,
                            in_host.plane_pitch,
                            data
                        )
                    )
                }
            };
        }
        match host.direction() {
            Direction::ToHost => transfer!("read rect", clEnqueueReadBufferRect),
            Direction::ToDevice => transfer!("write rect", clEnqueueWriteBufferRect),
        }
    }

    /// Copies a box from one buffer to another.
    #[inline]
    pub(crate) fn copy_rect(
        &self,
        (source, from): (&OwnedMem, Layout),
        (target, to): (&OwnedMem, Layout),
        size: [usize; 3],
    ) -> Result<()> {
        // SAFETY: the handles are live.
        unsafe {
            enqueue!(
                self,
                "copy rect",
                bytes_of(size),
                clEnqueueCopyBufferRect(
                    source.raw(),
                    target.raw(),
                    from.origin().as_ptr(),
                    to.origin().as_ptr(),
                    size.as_ptr(),
                    from.row_pitch,
                    from.plane_pitch,
                    to.row_pitch,
                    to.plane_pitch
                )
            )
        }
    }
}

#[inline]
fn bytes_of(size: [usize; 3]) -> usize {
    size.into_iter().fold(1, usize::saturating_mul)
}
