//! Rust's side of OpenCL C's value types.
