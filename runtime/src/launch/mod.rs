//! Kernels, their arguments, ranges and events.
