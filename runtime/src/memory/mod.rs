//! Buffers, images and samplers.
