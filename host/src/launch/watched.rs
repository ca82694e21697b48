//! Decides which launches get an event, so that a failure after the enqueue is noticed.

use crate::{device::Device, ffi::Shape};

/// The shapes at which a kernel has had a launch with an event.
pub(super) struct WatchedShapes {
    /// The latest comes first.
    shapes: [Option<Shape>; 8],
    compiles_each_shape: bool,
}

impl WatchedShapes {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            shapes: [None; 8],
            compiles_each_shape: device.quirks().compiles_each_shape,
        }
    }

    /// Whether a launch of this shape can fail only in ways that an earlier one would have shown.
    #[inline]
    pub(super) fn covers(&self, shape: &Shape) -> bool {
        match self.compiles_each_shape {
            true => self.shapes.contains(&Some(*shape)),
            false => self.shapes[0].is_some(),
        }
    }

    pub(super) fn add(&mut self, shape: Shape) {
        self.shapes.rotate_right(1);
        self.shapes[0] = Some(shape);
    }
}
